"""The ephemeral panel on which a user picks a destination, and the one that follows a move."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from bot.views.common import layout, menus, move_buttons, outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import (
    ButtonStyle,
    Component,
    File,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_menu,
    build_rows,
)
from bot.views.common.text import escape_markdown
from bot.views.fight import errors
from bot.views.fight.movement import labels
from rules.engine.destinations import Destination
from rules.engine.move_options import MoveOptions
from rules.model.actions import MoveTo
from rules.model.cells import Cell
from rules.model.fighter import Fighter
lazy from bot.views.fight.gm_panel.fighters import build_action_panel_button
lazy from bot.views.fight.gm_panel.frame import build_back_button, build_route_button

_MAX_FEATURED = 5
_MAX_FEATURED_PER_PURPOSE = 2
_MAX_DOOR_BUTTONS = 3
_PURPOSE_EMOJIS = frozendict(cover="🛡️", melee="⚔️", shot="🎯", away="↩️", door="🚪", explore="🔦")


def select_featured(destinations: Sequence[Destination]) -> list[Destination]:
    """Return those of `destinations` that get a button, each in its own cell.

    The best of each purpose precedes the second best, and a walk precedes a run, unless that is the first destination.
    """
    by_purpose: dict[str, list[Destination]] = {}
    for destination in destinations:
        by_purpose.setdefault(destination.purpose, []).append(destination)
    ranks = islice(zip_longest(*by_purpose.values()), _MAX_FEATURED_PER_PURPOSE)
    candidates = [*filter(None, rank) for rank in ranks]
    by_cell: dict[Cell, Destination] = {}
    for destination in sorted(candidates, key=lambda candidate: candidate.is_run and candidate != destinations[0]):
        by_cell.setdefault(destination.cell, destination)
    return sorted(list(by_cell.values())[:_MAX_FEATURED], key=destinations.index)


def render_move_panel(
    context: RenderContext,
    fighter: Fighter,
    controlled_fighters: Sequence[Fighter],
    options: MoveOptions,
    picture: File | None,
    fighter_page: int = 0,
) -> Message:
    """Render the panel of `fighter`. `fighter_page` is the page of the menu of `controlled_fighters`."""
    localizer, featured = context.localizer, select_featured(options.destinations)
    body = [layout.build_text(*_generate_heading_lines(context, fighter, options))]
    body += [layout.build_picture(picture.name, picture.alt_text)] if picture else []
    body += (_build_section(context, fighter, destination, is_queued=options.is_queued) for destination in featured)
    if other_destinations := [destination for destination in options.destinations if destination not in featured]:
        body.append(_build_destination_menu(context, fighter, other_destinations, is_queued=options.is_queued))
    if len(controlled_fighters) > 1:
        fighter_options = menus.build_entity_options(controlled_fighters, localizer, [fighter.id])
        custom_id, title = build_custom_id("move_who", context.fight_id), localizer("panel.fighter")
        body.append(menus.build_paged_menu(custom_id, title, fighter_options, localizer, fighter_page))
    body += build_rows(*(move_buttons.build_door_button(context, use) for use in options.door_uses[:_MAX_DOOR_BUTTONS]))
    body += build_rows(*_generate_buttons(context, fighter, options))
    colour = outcome_style.WARNING_COLOUR if options.error else outcome_style.NEUTRAL_COLOUR
    return Message(files=[picture] if picture else (), layout=[layout.build_card(*body, colour=colour)])


def _generate_heading_lines(context: RenderContext, fighter: Fighter, options: MoveOptions) -> Iterator[str]:
    localizer = context.localizer
    yield f"### 👣 {escape_markdown(fighter.name)}" + (f" · {fighter.cell.name}" if fighter.cell else "")
    if options.error:
        reason = errors.format_error(options.error, localizer)
        yield f"-# {reason}" if options.is_queued else f"⛔ {reason}"
    if options.is_queued:
        yield localizer("move_panel.queued")
    if not context.fight_view.round:
        yield localizer("move_panel.lobby")
        return
    if options.walk_metres:
        yield localizer("move_panel.walk", metres=options.walk_metres)
    if options.run_metres > options.walk_metres:
        yield f"-# {localizer('move_panel.run_limit', metres=options.run_metres)}"


def _build_section(context: RenderContext, fighter: Fighter, destination: Destination, *, is_queued: bool) -> Component:
    purpose = escape_markdown(labels.format_purpose(context, destination))
    details = " · ".join(labels.list_details(destination, context.localizer))
    action = MoveTo(fighter.id, destination.cell)
    custom_id = move_buttons.build_move_id(context, action, destination.target_id, is_queued=is_queued)
    style = ButtonStyle.SECONDARY if destination.is_run else ButtonStyle.PRIMARY
    button = build_button(destination.cell.name, custom_id, style, "⏳" if is_queued else "")
    return layout.build_section(f"{_PURPOSE_EMOJIS[destination.purpose]} {purpose}\n-# {details}", button)


def _build_destination_menu(
    context: RenderContext, fighter: Fighter, destinations: Sequence[Destination], *, is_queued: bool
) -> Component:
    """Return a menu whose values are an index that makes them unique, a target id and a cell name."""
    localizer = context.localizer
    options = (
        MenuOption(
            f"{_PURPOSE_EMOJIS[destination.purpose]} {labels.format_purpose(context, destination)}",
            build_custom_id(str(index), destination.target_id, destination.cell.name),
            " · ".join((destination.cell.name, *labels.list_details(destination, localizer))),
        )
        for index, destination in enumerate(destinations)
    )
    custom_id = build_custom_id("move_menu", context.fight_id, context.fight_view.turn, fighter.id, is_queued)
    return build_menu(custom_id, localizer("move_panel.more"), options)


def _generate_buttons(context: RenderContext, fighter: Fighter, options: MoveOptions) -> Iterator[Component]:
    localizer, fight_view = context.localizer, context.fight_view
    if options.is_queued or not options.error:
        label = localizer("move_panel.type_cell")
        yield build_route_button(context, label, "📍", "move_form", fight_view.turn, fighter.id, options.is_queued)
    if fight_view.round and not fighter.incapacity:
        yield build_route_button(context, localizer("button.attack"), "⚔️", "attack_as", fighter.id)
    if fight_view.viewer.is_gm:
        yield build_back_button(context)


def render_next_steps(context: RenderContext, fighter: Fighter) -> Message:
    """Render the buttons with which `fighter`, who has moved and has no target to attack, continues its turn."""
    localizer = context.localizer
    buttons = [
        move_buttons.build_panel_button(context, fighter.id, ButtonStyle.PRIMARY),
        build_action_panel_button(context, localizer("button.other"), fighter.id),
        *([build_back_button(context)] if context.fight_view.viewer.is_gm else ()),
    ]
    text = layout.build_text(localizer("move_panel.no_enemy", who=escape_markdown(fighter.name)))
    return Message(layout=[layout.build_card(text, *build_rows(*buttons), colour=outcome_style.NEUTRAL_COLOUR)])
