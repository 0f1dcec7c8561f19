"""The ephemeral panel of a fighter's legal actions other than attacks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.views.common import condition, menus
from bot.views.common.context import RenderContext
from bot.views.common.layout import wrap_in_card
from bot.views.common.manoeuvre_buttons import build_escape_buttons, build_panel_buttons
from bot.views.common.message import ButtonStyle, MenuOption, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import escape_markdown
from bot.views.events.speech import SPEECH_FORM
from bot.views.fight import errors
from bot.views.fight.action_labels import format_action_label, format_distance_change
from rules.core.errors import UserError
from rules.engine.action_specs import PanelMenu, get_spec
from rules.model.actions import Defend, FighterAction
from rules.model.fighter import Fighter
lazy from bot.views.fight.gm_panel.frame import build_back_button


class ActionOption(NamedTuple):
    """A legal action, whether it spends the fighter's action for the round, and whether it waits for the next turn."""

    action: FighterAction
    costs_action: bool
    is_queued: bool = False


def render_action_panel(
    context: RenderContext,
    fighter: Fighter,
    controlled_fighters: Sequence[Fighter],
    options_by_menu: Mapping[PanelMenu, Sequence[ActionOption]],
    menu_page: tuple[str, int] = ("", 0),
    action_error: UserError | None = None,
) -> Message:
    """Render the panel of `fighter`.

    `menu_page` is the key and page index of the menu that was paged, if any. `action_error` is the reason why `fighter`
    cannot spend an action now.
    """
    localizer = context.localizer
    menu_options: dict[str, list[MenuOption]] = {}
    if len(controlled_fighters) > 1:
        menu_options["fighter"] = menus.build_entity_options(controlled_fighters, localizer, [fighter.id])
    for menu, action_options in options_by_menu.items():
        menu_options[menu.value] = [_build_menu_option(context, fighter, option) for option in action_options]
    controls = [
        menus.build_paged_menu(
            _build_control_id(context, fighter, key),
            localizer(f"panel.{key}"),
            options,
            localizer,
            page := menus.get_page_index(key, menu_page),
            is_truncated=len(options) == menus.get_option_limit(page),
        )
        for key, options in menu_options.items()
        if options
    ]
    controls += build_rows(*build_escape_buttons(context, fighter), *build_panel_buttons(context, fighter))
    is_npc_of_gm = context.fight_view.viewer.is_gm and fighter.id not in context.owner_ids_by_fighter
    back_buttons = [build_back_button(context)] if is_npc_of_gm else []
    controls += build_rows(build_button(localizer("speech.button"), SPEECH_FORM, emoji="💬"), *back_buttons)
    conditions = condition.describe_fighter(context.fight_view, fighter, localizer)
    lines = [f"### {localizer('panel.heading', who=escape_markdown(fighter.name))}"]
    if conditions:
        lines.append(" · ".join(conditions))
    if action_error:
        lines.append(f"-# {errors.format_error(action_error, localizer)}")
    return wrap_in_card(Message("\n".join(lines), controls))


def render_confirmation(context: RenderContext, fighter: Fighter, action: FighterAction) -> Message:
    localizer, key = context.localizer, get_spec(type(action)).key
    label = format_action_label(context.fight_view.fight, action, localizer)
    confirm_button = build_button(label, _build_control_id(context, fighter, key), ButtonStyle.DANGER)
    back_button = build_button(localizer("panel.back"), _build_control_id(context, fighter, "back"))
    question = localizer(
        "match.sure_to_quit" if context.match else f"panel.sure.{key}", who=escape_markdown(fighter.name)
    )
    return wrap_in_card(Message(question, build_rows(confirm_button, back_button)))


def _build_control_id(context: RenderContext, fighter: Fighter, control: str) -> str:
    return build_custom_id("deed", context.fight_id, context.fight_view.turn, fighter.id, control)


def _build_menu_option(context: RenderContext, fighter: Fighter, option: ActionOption) -> MenuOption:
    fight, action = context.fight_view.fight, option.action
    label, value = format_action_label(fight, action, context.localizer), menus.hash_value(action)
    if isinstance(action, Defend):
        return MenuOption(label, value, is_selected=action.how is fighter.standing_order)
    cost = context.localizer("panel.costs_action" if option.costs_action else "panel.free")
    timing = context.localizer("queue.next_turn") if option.is_queued else ""
    return MenuOption(label, value, " · ".join(filter(None, (timing, format_distance_change(fight, action), cost))))
