"""The GM panel's form that changes the manoeuvres of the selected fighters."""

from bot.commands.gm.panel.base import get_panel, open_panel
from bot.commands.gm.panel.fighters import submit_for_selection
from bot.inputs import manoeuvre_options
from bot.inputs.manoeuvre_options import MENU_INPUT, NAMES_INPUT, Manoeuvres
from bot.interactions.component_dispatch import get_form_selections, get_form_values
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router
from bot.views.common.forms import FormLayout
from rules.core.errors import UserError
from rules.model.actions import EditField
lazy from bot.views.fight.gm_panel import fighters as views
lazy from bot.views.fight.gm_panel.selection import Selection

router = Router()


def _get_common_manoeuvres(selection: Selection) -> Manoeuvres:
    if not views.have_same_manoeuvres(selection):
        raise UserError("stale.button")
    return selection.fighters[0].manoeuvres


async def _build_layout(ctx: CommandContext, fight_id: int, encoded_keys: str) -> FormLayout:
    panel = await get_panel(ctx, fight_id)
    selection = panel.require_selection(encoded_keys)
    section, names = ctx.localizer("editor_section.manoeuvres"), views.format_selection(panel.context, selection)
    menu = await manoeuvre_options.build_menu_input(ctx, _get_common_manoeuvres(selection))
    title = ctx.localizer("editor.title", section=section, name=names)
    return FormLayout(title, [menu, manoeuvre_options.build_names_input(ctx)])


@router.form("gm_manoeuvres_form", _build_layout)
async def set_manoeuvres(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        selection = panel.require_selection(encoded_keys)
        current, selected_names = _get_common_manoeuvres(selection), get_form_selections(ctx, MENU_INPUT)
        with attribute_errors_to_input(MENU_INPUT):
            manoeuvres = await manoeuvre_options.select_manoeuvres(ctx, current, selected_names)
        if text := get_form_values(ctx).get(NAMES_INPUT):
            with attribute_errors_to_input(NAMES_INPUT):
                added = await manoeuvre_options.parse_manoeuvres(ctx, text)
                manoeuvres = manoeuvre_options.merge_manoeuvres(manoeuvres, added)
        fighter_ids = tuple(fighter.id for fighter in selection.fighters)
        await submit_for_selection(panel, selection, EditField(fighter_ids, "manoeuvres", manoeuvres))
