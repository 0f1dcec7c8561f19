"""A server's settings and house rules, as shown to its managers."""

from typing import Protocol

from bot.locales import Localizer
from bot.views.pages.house_rules import describe_switches, format_boolean, list_changed_tables
from rules.model.rulebook import Rulebook


class DisplayedSettings(Protocol):
    @property
    def language(self) -> str | None: ...
    @property
    def gm_role(self) -> int | None: ...
    @property
    def open_numbers(self) -> bool: ...
    @property
    def reactions(self) -> bool: ...
    @property
    def narration(self) -> bool: ...
    @property
    def defence_timer(self) -> int | None: ...
    @property
    def turn_timer(self) -> int | None: ...


def describe_settings(settings: DisplayedSettings, localizer: Localizer) -> list[str]:
    def format_timer(seconds: int | None) -> str:
        return localizer("setup.seconds", count=seconds) if seconds else localizer("setup.off")

    rows = (
        ("setup.language", localizer(f"guild_language.{settings.language or 'auto'}"), "language"),
        ("setup.role", f"<@&{settings.gm_role}>" if settings.gm_role else localizer("setup.anyone"), "role"),
        ("setup.defence_timer", format_timer(settings.defence_timer), "timers"),
        ("setup.turn_timer", format_timer(settings.turn_timer), "timers"),
        ("setup.reactions", format_boolean(settings.reactions, localizer), "reactions"),
        ("setup.narration", format_boolean(settings.narration, localizer), "narration"),
        ("setup.numbers", localizer("npc_numbers.open" if settings.open_numbers else "npc_numbers.hidden"), "numbers"),
    )
    return [localizer("setup.heading"), *(_format_setting(*row, localizer) for row in rows)]


def describe_house_rules(rules: Rulebook, localizer: Localizer) -> list[str]:
    changed = list_changed_tables(rules, localizer)
    tables = localizer("setup.changed", tables=localizer.join_list(changed)) if changed else localizer("setup.standard")
    return [
        localizer("setup.rules_heading"),
        *describe_switches(rules, localizer),
        _format_setting("setup.tables", tables, "tables", localizer),
        localizer("house_rules.legend"),
    ]


def _format_setting(label_key: str, value: str, command: str, localizer: Localizer) -> str:
    return localizer("setup.line", name=localizer(label_key), value=value, command=command)
