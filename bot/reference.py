"""Generates the command reference from the command tree. `python -m bot.reference` rewrites it in `docs/`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from discord.app_commands import Command, Group, Parameter

from bot.commands import registry
from bot.interactions.router import Router
from bot.interactions.slash import build_commands, get_option_types
from bot.locales import Localizer, get_enum_key, get_localizer

PAGES = frozendict(en=Path("docs/commands.md"), ja=Path("docs/ja/commands.md"))
_LEADING_COMMANDS = (
    "arena",
    "duel",
    "fight",
    "attack",
    "defend",
    "do",
    "move",
    "check",
    "odds",
    "status",
    "vehicle",
    "roll",
    "rules",
    "help",
    "gm",
)


def render_reference(language: str) -> str:
    localizer, router = get_localizer(language), registry.build_router()
    top_levels = sorted(build_commands(router, registry.GROUP_PERMISSIONS), key=_get_sort_key)
    links = (f"[/{top_level.name}](#{top_level.name})" for top_level in top_levels)
    lines = [localizer("reference.heading"), "", " · ".join(links)]
    for top_level in top_levels:
        lines += ("", f"## /{top_level.name}")
        if isinstance(top_level, Group):
            lines += ("", _translate_key(f"command.{top_level.name}", localizer))
            for command in sorted(top_level.commands, key=lambda subcommand: subcommand.name):
                assert isinstance(command, Command)
                lines += ("", f"### /{command.qualified_name}", *_render_command(command, router, localizer))
        else:
            lines += _render_command(top_level, router, localizer)
    return "\n".join(lines) + "\n"


def _get_sort_key(command: Command[Any, ..., None] | Group) -> tuple[int, str]:
    return _LEADING_COMMANDS.index(command.name) if command.name in _LEADING_COMMANDS else len(
        _LEADING_COMMANDS
    ), command.name


def _render_command(command: Command[Any, ..., None], router: Router, localizer: Localizer) -> Iterator[str]:
    spec = router.commands[command.qualified_name]
    option_types = get_option_types(spec)
    yield from ("", _translate_key(f"command.{spec.path.replace(' ', '.')}", localizer))
    if command.parameters:
        yield from ("", localizer("reference.columns"), "|---|---|---|")
        for option in command.parameters:
            assert option.locale_description
            name = f"**`{option.display_name}`**" if option.required else f"`{option.display_name}`"
            description = _translate_key(option.locale_description.extras["key"], localizer)
            yield f"| {name} | {description} | {_describe_values(option, option_types[option.name], localizer)} |"


def _describe_values(option: Parameter, option_type: Any, localizer: Localizer) -> str:
    if option.choices:
        return localizer.join_list(_translate_key(get_enum_key(member), localizer) for member in option_type)
    if option.type.name == "integer" and option.min_value is not None:
        return localizer("reference.span", least=f"{option.min_value:,}", most=f"{option.max_value:,}")
    return localizer("reference.suggested" if option.autocomplete else f"reference.{option.type.name}")


def _translate_key(key: str, localizer: Localizer) -> str:
    """Return the phrase for `key`, escaped for a Markdown table."""
    return localizer(key).replace("|", "\\|")


if __name__ == "__main__":
    for _language, _path in PAGES.items():
        _path.write_text(render_reference(_language), encoding="utf-8", newline="\n")
