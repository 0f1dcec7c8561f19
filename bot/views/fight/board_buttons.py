"""The board's buttons, and the private menu that holds those which are rarely needed."""

from collections.abc import Sequence
from itertools import batched

from bot.views.common import buttons, layout
from bot.views.common.context import RenderContext
from bot.views.common.message import ButtonStyle, Component, Message, build_button, build_custom_id, build_rows
from bot.views.events import speech
from bot.views.fight import matches
from rules.mechanics import turns
from rules.model.fighter import Fighter
from rules.model.matches import MAX_ARENA_PLAYERS, ArenaMatch, DuelMatch

_MAX_BUTTONS = 6
_MAX_BUTTONS_PER_ROW = 3


def build_board_rows(context: RenderContext, awaited_fighters: Sequence[Fighter]) -> list[Component]:
    """Return the buttons for the current turn, then the general ones. The menu always has Status and Join too."""
    if not context.fight_view.round:
        if context.match:
            return matches.build_challenge_rows(context)
        return build_rows(*(buttons.build_named_button(context, name) for name in ("join", "begin", "gm_panel")))
    turn_buttons = _build_turn_buttons(context, awaited_fighters)
    if not context.match:
        required_names = [*(["end"] if _appears_decided(context) else []), "menu", "gm_panel"]
    else:
        required_names = ["menu"] if len(context.owner_ids_by_fighter) > 1 else []
    # The menu has Pass and Queue too, which are last.
    del turn_buttons[_MAX_BUTTONS - len(required_names) :]
    optional_names = ["status", "join"] if context.match and _is_joinable(context) else ["status"]
    names = [*optional_names[: _MAX_BUTTONS - len(turn_buttons) - len(required_names)], *required_names]
    # No general button may draw attention from those of the turn.
    general_buttons = [
        buttons.build_named_button(context, name) | {"style": int(ButtonStyle.SECONDARY)} for name in names
    ]
    other_button = buttons.build_named_button(context, "other")
    if context.fight_view.rules.switches.manoeuvres and other_button in turn_buttons:
        manoeuvre_button = build_button(
            context.localizer("button.manoeuvre"), build_custom_id("manoeuvre", context.fight_id), emoji="🤼"
        )
        turn_buttons.insert(turn_buttons.index(other_button), manoeuvre_button)
        # It adds no row: the last three labels are short.
        all_buttons = [*turn_buttons, *general_buttons]
        return [*build_rows(*all_buttons[:2]), *build_rows(*all_buttons[2:4]), *build_rows(*all_buttons[4:])]
    has_move_button = _has_movement_button(context, awaited_fighters) and len(turn_buttons) >= _MAX_BUTTONS_PER_ROW
    if has_move_button or len(turn_buttons) > _MAX_BUTTONS_PER_ROW:
        # At a width of 390 px, Other action wraps if its row has two more buttons with emoji.
        button_pairs = batched((*turn_buttons, *general_buttons), 2, strict=False)
        return [row for pair in button_pairs for row in build_rows(*pair)]
    return [*build_rows(*turn_buttons), *build_rows(*general_buttons)]


def _has_movement_button(context: RenderContext, awaited_fighters: Sequence[Fighter]) -> bool:
    """Return whether the turn's buttons include Move, on a map, or else Drive."""
    is_aboard = any(fighter.vehicle_id is not None for fighter in awaited_fighters)
    return is_aboard or context.fight_view.state.battle_map is not None


def _appears_decided(context: RenderContext) -> bool:
    """Return whether a visible side has been defeated, and at most one is still fighting."""
    fighters = context.fight_view.fight.fighters
    fighting_sides = turns.get_fighting_sides(fighters)
    return len(fighting_sides) < 2 and any(
        not (fighter.is_neutral or fighter.side in fighting_sides) for fighter in context.fight_view.fighters
    )


def _build_turn_buttons(context: RenderContext, awaited_fighters: Sequence[Fighter]) -> list[Component]:
    fight_view = context.fight_view
    turn_buttons = [buttons.build_named_button(context, "guard")] if fight_view.prompts else []
    if context.match and fight_view.state.acting_side in context.auto_levels:
        return (
            [*turn_buttons, buttons.build_named_button(context, "resume")] if context.is_auto_paused else turn_buttons
        )
    turn_buttons.append(buttons.build_named_button(context, "attack"))
    if fight_view.state.battle_map:
        turn_buttons.append(buttons.build_named_button(context, "move"))
    elif _has_movement_button(context, awaited_fighters):
        turn_buttons.append(buttons.build_named_button(context, "drive"))
    turn_buttons.append(buttons.build_named_button(context, "other"))
    if any(fighter.id in context.owner_ids_by_fighter for fighter in awaited_fighters):
        turn_buttons.append(buttons.build_named_button(context, "pass", fight_view.turn))
    elif context.owner_ids_by_fighter and not context.is_auto_turn:
        # With its emoji, the row would wrap on a phone.
        turn_buttons.append(build_button(context.localizer("button.queue"), build_custom_id("queue", context.fight_id)))
    return turn_buttons


def _is_joinable(context: RenderContext) -> bool:
    if isinstance(context.match, ArenaMatch):
        return not context.is_direct_message and len(context.owner_ids_by_fighter) < MAX_ARENA_PLAYERS
    return context.match is None


def render_menu(context: RenderContext) -> Message:
    """Render the general buttons that the viewer of `context` can use, each with a description."""
    localizer, fight_view = context.localizer, context.fight_view
    awaited_fighters = turns.list_awaited_fighters(fight_view.state, fight_view.fight.fighters)
    is_player = bool(fight_view.viewer.owned_ids)
    is_match_player = is_player and context.match is not None
    options = (
        (True, buttons.build_named_button(context, "status"), localizer("menu.status")),
        (
            _is_joinable(context) and not is_match_player,
            buttons.build_named_button(context, "join"),
            localizer("menu.join_again" if is_player else "menu.join"),
        ),
        (
            fight_view.viewer.is_gm
            and any(fighter.id not in context.owner_ids_by_fighter for fighter in awaited_fighters),
            buttons.build_named_button(context, "pass", fight_view.turn),
            localizer("menu.pass"),
        ),
        (
            _has_movement_button(context, awaited_fighters)
            and bool(fight_view.prompts or _appears_decided(context))
            and not fight_view.viewer.is_gm
            and any(fighter.id in fight_view.viewer.owned_ids for fighter in awaited_fighters),
            buttons.build_named_button(context, "pass", fight_view.turn),
            localizer("menu.pass_own"),
        ),
        (
            is_player or fight_view.viewer.is_gm,
            build_button(localizer("speech.button"), speech.SPEECH_FORM, emoji="💬"),
            localizer("menu.say"),
        ),
        (
            is_player and bool(fight_view.vehicles),
            buttons.build_named_button(context, "drive") | {"style": int(ButtonStyle.SECONDARY)},
            localizer("menu.drive"),
        ),
        (is_player, buttons.build_named_button(context, "queue"), localizer("menu.queue")),
        (True, buttons.build_named_button(context, "nudge"), localizer("menu.nudge")),
        (
            is_player and isinstance(context.match, DuelMatch),
            buttons.build_named_button(context, "ask_undo"),
            localizer("menu.ask_undo"),
        ),
        (is_match_player, buttons.build_named_button(context, "forfeit"), localizer("menu.forfeit")),
    )
    sections = (layout.build_section(description, button) for applies, button, description in options if applies)
    return Message(layout=[layout.build_card(layout.build_text(f"### {localizer('menu.heading')}"), *sections)])
