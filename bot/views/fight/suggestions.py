"""The encounters that `/gm suggest` offers."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bot.locales import Localizer
from bot.views.common.layout import wrap_in_card
from bot.views.common.message import ButtonStyle, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import escape_markdown, format_name_list
from rules.ai.levels import Level
lazy from rules.ai.difficulty import PARTY_LEVEL, EncounterDifficulty, Rating

_MAX_LISTED_TROOPS = 5


class Suggestion(NamedTuple):
    """`source_key` identifies the unscaled encounter in a `custom_id`."""

    source_key: str
    rating: Rating


def render_suggestions(
    fight_id: int,
    suggestions: Sequence[Suggestion],
    difficulty: EncounterDifficulty,
    level: Level,
    localizer: Localizer,
) -> Message:
    has_match = any(rating.difficulty is difficulty for _, rating in suggestions)
    heading_key = "suggest.heading" if has_match else "suggest.no_match"
    lines = [
        localizer(heading_key, difficulty=localizer.translate_enum(difficulty)),
        *(_format_rating(rating, localizer) for _, rating in suggestions),
        localizer(
            "suggest.tactics", level=localizer.translate_enum(level), party=localizer.translate_enum(PARTY_LEVEL)
        ),
    ]
    buttons = (
        build_button(
            localizer("suggest.add", name=rating.encounter.get_name(localizer.language)),
            build_custom_id("add_suggested", fight_id, rating.head_count, source_key),
            ButtonStyle.PRIMARY,
        )
        for source_key, rating in suggestions
    )
    return wrap_in_card(Message("\n".join(lines), build_rows(*buttons)))


def _format_rating(rating: Rating, localizer: Localizer) -> str:
    counts: Counter[str] = Counter()
    for troop in rating.encounter.troops:
        counts[escape_markdown(troop.sheet.get_name(localizer.language))] += troop.count
    return localizer.pluralize(
        "suggest.encounter",
        rating.head_count,
        name=escape_markdown(rating.encounter.get_name(localizer.language)),
        difficulty=localizer.translate_enum(rating.difficulty),
        chance=round(100 * rating.win_chance),
        margin=round(100 * rating.margin_of_error),
        troops=format_name_list([f"{name} ×{count}" for name, count in counts.items()], localizer, _MAX_LISTED_TROOPS),
    )
