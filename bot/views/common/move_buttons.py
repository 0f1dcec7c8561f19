"""The buttons that move a fighter on a map."""

from bot.views.common.context import RenderContext
from bot.views.common.message import ButtonStyle, Component, build_button, build_custom_id
from rules.model.actions import MoveTo, UseDoor


def build_move_id(context: RenderContext, action: MoveTo, target_id: int | None, *, is_queued: bool = False) -> str:
    """Return the `custom_id` that submits or queues `action`, and then offers to attack `target_id`."""
    turn = context.fight_view.turn
    return build_custom_id("move_to", context.fight_id, turn, action.by, is_queued, target_id, action.cell.name)


def build_door_button(context: RenderContext, action: UseDoor, style: ButtonStyle = ButtonStyle.SECONDARY) -> Component:
    assert action.cell
    name = action.cell.name
    label = context.localizer("move_panel.open_door" if action.is_open else "move_panel.close_door", cell=name)
    custom_id = build_custom_id("move_door", context.fight_id, context.fight_view.turn, action.by, action.is_open, name)
    return build_button(label, custom_id, style, "🚪")


def build_panel_button(
    context: RenderContext, fighter_id: int, style: ButtonStyle = ButtonStyle.SECONDARY
) -> Component:
    """Return a button that opens the Move panel of `fighter_id`."""
    custom_id = build_custom_id("move_as", context.fight_id, fighter_id)
    return build_button(context.localizer("button.move"), custom_id, style, "👣")
