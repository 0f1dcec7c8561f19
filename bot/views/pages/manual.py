"""The pages of /help and /rules. Every number in a rule is read from the active rulebook."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum, auto
from itertools import groupby

from msgspec.structs import asdict

from bot.locales import Localizer
from bot.views.common.buttons import build_start_rows
from bot.views.common.layout import build_text_cards, wrap_in_card
from bot.views.common.manoeuvres import describe_manoeuvre
from bot.views.common.message import Component, MenuOption, Message, build_custom_id, build_menu
from bot.views.common.text import capitalize_first, format_name, format_number, format_signed
from bot.views.pages.house_rules import HOUSE_RULE_MARK, describe_switches, list_changed_tables
from rules.core.enums import RANKS, DamageType, Rank, TerrainGrade
from rules.model import rulebook
from rules.model.catalogue import get_builtin_catalogue
from rules.model.manoeuvres import Opposition
from rules.model.rulebook import Rulebook

_MINUS = re.compile(r"-(?=\d)")


class HelpPage(StrEnum):
    START = auto()
    PLAYER = auto()
    GM = auto()
    MAP = auto()
    ROLEPLAY = auto()
    CAMPAIGN = auto()
    SERVER = auto()


class Topic(StrEnum):
    CHECKS = auto()
    TURNS = auto()
    ATTACKS = auto()
    SHOOTING = auto()
    MANOEUVRES = auto()
    STANCES = auto()
    HOLDS = auto()
    AREAS = auto()
    DAMAGE = auto()
    WOUNDS = auto()
    AIMING = auto()
    INJURIES = auto()
    DICE = auto()
    VEHICLES = auto()
    CHASES = auto()
    HOUSE = auto()


_MANOEUVRE_TOPICS = (Topic.MANOEUVRES, Topic.STANCES, Topic.HOLDS, Topic.AREAS)


def render_help_page(page: HelpPage, localizer: Localizer) -> Message:
    menu = _build_navigation_menu("help", localizer("help.pick"), page, localizer)
    if page is HelpPage.START:
        cards = build_text_cards((localizer("match.welcome"), f"-# {localizer('help.start')}"))
        return Message(layout=cards, rows=[*build_start_rows(localizer), menu])
    return wrap_in_card(Message(localizer(f"help.{page}"), [menu]))


def render_welcome(localizer: Localizer) -> Message:
    """Render the bot's first message in a guild."""
    cards = build_text_cards((localizer("match.welcome"), f"-# {localizer('match.welcome_hint')}"))
    return Message(layout=cards, rows=build_start_rows(localizer))


def render_rules_page(rules: Rulebook, topic: Topic, localizer: Localizer) -> Message:
    lines_by_topic = _render_marked_topics(rules, localizer)
    if topic is Topic.HOUSE:
        lines = describe_switches(rules, localizer, only_changed=True)
        if tables := list_changed_tables(rules, localizer):
            lines.append(localizer("house_rules.tables", tables=localizer.join_list(tables)))
        for other_topic, topic_lines in lines_by_topic.items():
            if changed_lines := [line for line in topic_lines if line.endswith(HOUSE_RULE_MARK)]:
                lines += (f"__{localizer.translate_enum(other_topic)}__", *changed_lines)
    else:
        lines = lines_by_topic[topic]
    notes = [localizer("manual.legend")] if lines else []
    notes += [localizer("manual.changed")] if any(line.endswith(HOUSE_RULE_MARK) for line in lines) else []
    text = (
        f"### 📖 {localizer.translate_enum(topic)}",
        *(lines or [localizer("manual.no_house_rules")]),
        *(f"-# {note}" for note in notes),
    )
    menu = _build_navigation_menu("rules", localizer("manual.pick"), topic, localizer)
    return wrap_in_card(Message("\n".join(text), [menu]))


def _build_navigation_menu[E: StrEnum](
    route: str, placeholder: str, current_page: E, localizer: Localizer
) -> Component:
    """Return the menu of the pages other than `current_page`. Nothing is preselected, so `placeholder` is shown."""
    return build_menu(
        build_custom_id(route),
        placeholder,
        (MenuOption(localizer.translate_enum(page), page) for page in type(current_page) if page is not current_page),
    )


def _render_marked_topics(rules: Rulebook, localizer: Localizer) -> dict[Topic, list[str]]:
    """Return the lines of each topic, marking those that differ from the standard rules."""
    standard = _render_topics(rulebook.get_standard_rulebook(), localizer)
    return {
        topic: [line if line in standard[topic] else f"{line} {HOUSE_RULE_MARK}" for line in lines]
        for topic, lines in _render_topics(rules, localizer).items()
    }


def _render_topics(rules: Rulebook, localizer: Localizer) -> dict[Topic, list[str]]:
    params = asdict(rules) | _format_switches(rules, localizer) | _format_tables(rules, localizer)
    lines_by_topic: dict[Topic, list[str]] = {
        topic: _MINUS.sub("−", localizer(f"manual.{topic}", **params)).split("\n")
        for topic in Topic
        if topic is not Topic.HOUSE
    }
    if not rules.switches.manoeuvres:
        lines_by_topic |= {topic: [localizer("manual.manoeuvres_off")] for topic in _MANOEUVRE_TOPICS}
        lines_by_topic[Topic.CHASES] = lines_by_topic[Topic.AREAS]
    return lines_by_topic


def _format_switches(rules: Rulebook, localizer: Localizer) -> dict[str, str]:
    switches = asdict(rules.switches)
    auto_max = switches.pop("auto_max")
    del switches["manoeuvres"]
    phrases = {switch: localizer(f"manual.{switch}.{value}") for switch, value in switches.items()}
    return phrases | {
        "auto_max": localizer("manual.auto_max", most=auto_max) if auto_max else localizer("manual.no_auto_max")
    }


def _format_tables(rules: Rulebook, localizer: Localizer) -> dict[str, str]:
    def format_modifiers[E: StrEnum](table: Mapping[E, int]) -> str:
        text = localizer.join_list(
            f"{localizer.translate_enum(member)} {format_signed(value)}" for member, value in table.items() if value
        )
        return text or localizer("manual.nothing")

    def format_part(key: str) -> str:
        return (
            localizer.phrases.get(f"term.aim.{key}")
            or localizer.phrases.get(f"part.{key}")
            or localizer(f"manual.part.{key}")
        )

    def format_manoeuvres(*, has_check: bool) -> str:
        return "\n".join(
            f"- **{format_name(manoeuvre, localizer)}**: {describe_manoeuvre(manoeuvre, localizer)}"
            for manoeuvre in get_builtin_catalogue().manoeuvres
            if (manoeuvre.opposition is not Opposition.NONE) == has_check
        )

    def format_grip(value: int | str) -> str:
        return format_number(value) if isinstance(value, int) else localizer("manual.impassable")

    return {
        "difficulties": localizer.join_list(
            f"{localizer(f'difficulty.{key}')} {format_number(value)}" for key, value in rules.difficulties.items()
        ),
        "states": _format_rows(
            ((localizer(f"term.{state}"), format_modifiers(row)) for state, row in rules.states.items()), localizer
        ),
        "checked_manoeuvres": format_manoeuvres(has_check=True),
        "unchecked_manoeuvres": format_manoeuvres(has_check=False),
        "dive": format_signed(rules.manoeuvres.dive),
        "counter": format_signed(rules.manoeuvres.counter),
        "ease": format_modifiers(rules.ease),
        "natural": localizer.join_list(
            f"{format_name(weapon, localizer)} {localizer.translate_enum(weapon.type)} {weapon.power}"
            for weapon in rules.ordinary.natural
        ),
        "ranges": "\n".join(
            f"- {localizer('manual.band', times=band.times, to_hit=format_number(band.to_hit), divisor=band.divisor)}"
            for band in rules.ranges
        ),
        "types": " / ".join(map(localizer.translate_enum, DamageType)),
        "multipliers": _format_rows(
            (
                (format_part(key), " / ".join(f"×{format_number(row[damage_type])}" for damage_type in DamageType))
                for key, row in rules.multipliers.items()
            ),
            localizer,
        ),
        "ranks": "\n".join(f"- {_format_rank(rules, rank, localizer)}" for rank in RANKS[1:]),
        "aims": _format_rows(
            ((localizer(f"term.aim.{key}"), format_number(value)) for key, value in rules.aims.items()), localizer
        ),
        "spots": _format_rows(
            ((_format_range(rolls), format_part(location)) for rolls, location in _group_rolls(rules.location_results)),
            localizer,
        ),
        "criticals": _format_rows(
            (
                (_format_range(rolls), localizer.translate_enum(result))
                for rolls, result in _group_rolls(rules.critical_results)
            ),
            localizer,
        ),
        "grades": " / ".join(map(localizer.translate_enum, TerrainGrade)),
        "surfaces": _format_rows(
            (
                (localizer.translate_enum(key), " / ".join(format_grip(row[grade]) for grade in TerrainGrade))
                for key, row in rules.surfaces.items()
            ),
            localizer,
        ),
        "light": format_modifiers(rules.light),
        "weather": format_modifiers(rules.weather),
    }


def _format_rows(rows: Iterable[tuple[str, str]], localizer: Localizer) -> str:
    return "\n".join(
        f"- {localizer('manual.row', label=capitalize_first(label), value=value)}" for label, value in rows
    )


def _group_rolls[T](table: Mapping[int, T]) -> list[tuple[list[int], T]]:
    """Return `(rolls, result)` for each run of consecutive rolls in `table` that share a result."""
    return [(list(rolls), result) for result, rolls in groupby(sorted(table), table.__getitem__)]


def _format_range(numbers: Sequence[int]) -> str:
    if not numbers:
        return "—"
    return str(numbers[0]) if len(numbers) == 1 else f"{numbers[0]}–{numbers[-1]}"


def _format_rank(rules: Rulebook, rank: Rank, localizer: Localizer) -> str:
    thresholds, label = rules.ordinary.thresholds, capitalize_first(localizer.translate_enum(rank))
    min_damage = thresholds[rank.level - 1] + 1
    if rank is Rank.DEAD:
        return f"{label} {min_damage}+"
    row = rules.ranks[rank]
    duration = localizer.pluralize("manual.days", row.days) if row.days else localizer("manual.until_treated")
    return localizer(
        "manual.rank",
        rank=label,
        span=_format_range(range(min_damage, thresholds[rank.level] + 1)),
        penalty=format_number(row.penalty),
        lasts=localizer("manual.until_over") if rank is Rank.SCRATCH else duration,
    )
