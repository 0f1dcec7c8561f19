"""The board: the one public message that shows the current state of a fight and holds its buttons."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.views.common import condition, layout, outcome_style, tactics
from bot.views.common.context import RenderContext
from bot.views.common.light import list_light_lines
from bot.views.common.message import File, Message
from bot.views.common.text import (
    escape_markdown,
    format_clock,
    format_countdown,
    format_mention,
    format_name,
    format_name_list,
    format_number,
    format_side,
    get_utf16_length,
)
from bot.views.fight import board_buttons, board_roster
from bot.views.images.battle_map.description import get_map_name
from rules.core.enums import Presence, Surface, Weather
from rules.mechanics import turns
from rules.model.fight import get_elapsed_seconds
from rules.model.fighter import Fighter
from rules.model.matches import DUEL_SIDES

_MAX_FOOTER_LENGTH = layout.MAX_LAYOUT_LENGTH // 4
_MAX_LISTED_NAMES = 4


def render_board(context: RenderContext, picture: File | None = None) -> Message:
    """Render the board of an open fight. It always fits in one message, and mentions nobody.

    `picture` shows its map or chase. The text is complete without it.
    """
    fight_view = context.fight_view
    awaited_fighters = turns.list_awaited_fighters(fight_view.state, fight_view.fight.fighters)
    header = "\n".join((*_generate_heading_lines(context, awaited_fighters), *_generate_pending_lines(context)))
    footer = board_roster.join_entries(list(_generate_footer_lines(context)), _MAX_FOOTER_LENGTH, context.localizer)
    roster_length = layout.MAX_LAYOUT_LENGTH - get_utf16_length(header) - get_utf16_length(footer)
    sides = board_roster.format_sides(context, {fighter.id for fighter in awaited_fighters}, roster_length)
    sides = sides or [context.localizer("board.empty")]
    card = layout.build_card(
        layout.build_text(header),
        *([layout.build_picture(picture.name, picture.alt_text)] if picture else ()),
        *(*(layout.build_separator(), layout.build_text(text)) for text in (*sides, footer) if text),
        colour=_get_colour(context, awaited_fighters),
    )
    rows = board_buttons.build_board_rows(context, awaited_fighters)
    return Message(rows=rows, files=[picture] if picture else (), layout=[card])


def format_caption(context: RenderContext) -> str:
    """Return the line that remains of the current board once a newer one has replaced it."""
    localizer, state = context.localizer, context.fight_view.state
    if not state.round:
        return f"-# {_format_title(context)}"
    side = [format_side(state.acting_side, localizer)] if state.acting_side else []
    return f"-# {' · '.join((_format_round(context), *side))}"


def _format_title(context: RenderContext) -> str:
    title = context.fight_view.state.title
    if context.match:
        return f"🤺 {context.localizer('match.duel')}"
    return f"⚔️ {escape_markdown(title) if title else context.localizer('board.waiting')}"


def _format_round(context: RenderContext) -> str:
    round_number = context.fight_view.round
    return context.localizer("board.fighting", round=round_number, time=format_clock(get_elapsed_seconds(round_number)))


def _get_colour(context: RenderContext, awaited_fighters: Sequence[Fighter]) -> int:
    if not context.fight_view.round:
        return outcome_style.INFO_COLOUR
    awaits_player = any(fighter.id in context.owner_ids_by_fighter for fighter in awaited_fighters)
    return outcome_style.SUCCESS_COLOUR if awaits_player else outcome_style.WARNING_COLOUR


def _generate_heading_lines(context: RenderContext, awaited_fighters: Sequence[Fighter]) -> Iterator[str]:
    localizer, state = context.localizer, context.fight_view.state
    if not state.round:
        yield f"### {_format_title(context)}"
        if not context.match:
            yield localizer("board.invitation", gm=format_mention(context.gm_ids[0]))
        return
    if state.acting_side in DUEL_SIDES and awaited_fighters:
        yield f"### {localizer('board.turn', who=escape_markdown(awaited_fighters[0].name))}"
    elif state.acting_side:
        yield f"### {localizer('board.turn', who=format_side(state.acting_side, localizer))}"
    else:
        yield f"### {localizer('board.idle')}"
    yield " · ".join((_format_round(context), *([escape_markdown(state.title)] if state.title else [])))
    if context.turn_deadline:
        yield localizer("board.deadline", due=format_countdown(context.turn_deadline))


def _generate_pending_lines(context: RenderContext) -> Iterator[str]:
    localizer, fight_view = context.localizer, context.fight_view
    if defenders := dict.fromkeys(
        format_name(fight_view.get_prompt_view(prompt).defender, localizer) for prompt in fight_view.prompts
    ):
        yield localizer("board.awaited", names=format_name_list(list(defenders), localizer, _MAX_LISTED_NAMES))
    if applicant_names := [escape_markdown(fighter.name) for fighter in fight_view.list_absent(Presence.WAITING)]:
        yield localizer("board.asking", names=format_name_list(applicant_names, localizer, _MAX_LISTED_NAMES))
    if context.is_paused:
        yield localizer("board.paused")


def _generate_footer_lines(context: RenderContext) -> Iterator[str]:
    """Yield the map's name, the scene unless it is the default, then each vehicle and the gaps between them."""
    localizer, state = context.localizer, context.fight_view.state
    if battle_map := state.battle_map:
        yield localizer(
            "board.fog_map" if state.fog else "board.map",
            name=escape_markdown(get_map_name(battle_map, localizer)),
            metres=format_number(battle_map.cell_size),
        )
    yield from list_light_lines(context.fight_view, localizer)
    yield from tactics.list_smoke_lines(context.fight_view, localizer)
    if (state.surface, state.weather) != (Surface.ROAD, Weather.CLEAR):
        yield localizer(
            "story.scene",
            surface=localizer.translate_enum(state.surface),
            weather=localizer.translate_enum(state.weather),
        )
    for vehicle in state.vehicles.values():
        speed, *details = condition.describe_vehicle(vehicle, localizer)
        yield board_roster.format_entry(f"🚗 {escape_markdown(vehicle.name)} {speed}", details)
    positions = [
        (vehicle.position, vehicle.name) for vehicle in state.vehicles.values() if vehicle.position is not None
    ]
    for (front, front_name), (rear, rear_name) in pairwise(sorted(positions, reverse=True)):
        yield localizer(
            "board.gap" if front > rear else "board.level",
            ahead=escape_markdown(front_name),
            behind=escape_markdown(rear_name),
            gap=front - rear,
        )
