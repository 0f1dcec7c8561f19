"""The GM panel's controls for selected fighters and vehicles: damage, healing, effects, revealing and removal."""

from collections.abc import Sequence

from bot.commands.gm import effects
from bot.commands.gm.panel.base import (
    Panel,
    build_enum_options,
    get_panel,
    open_panel,
    read_enum,
    read_integer,
    require_integer,
)
from bot.interactions.component_dispatch import get_form_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.gm_panel import render_session_home
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.views.common.context import RenderContext
from bot.views.common.forms import FormLayout
from bot.views.common.message import MenuOption, Message, build_radio_input, build_select_input, build_text_input
from bot.views.common.text import capitalize_first
from rules.core import limits, names
from rules.core.enums import BODY_AIMS, Aim, DamageType, EffectScope, Part, Rank
from rules.core.errors import UserError
from rules.core.record import Action
from rules.model import actions
from rules.model.events import Event
lazy from bot.views.fight.gm_panel import fighters as views
lazy from bot.views.fight.gm_panel.selection import KEY_SEPARATOR, Selection, resolve_selection

router = Router()

_ALL_ROLLS_VALUE = "all"


async def submit_for_selection(panel: Panel, selection: Selection, action: Action) -> None:
    """Submit `action`, then show the page of `selection`, or the first page if it has become empty."""

    def render_page(context: RenderContext, events: Sequence[Event]) -> Message:
        if (remaining := resolve_selection(context, selection.encoded_keys)).entities:
            return views.render_selection(context, remaining, events)
        return render_session_home(panel.fight_context.session, context, events)

    await panel.submit_request(action, render_page)


@router.component("gm_select")
async def select_entities(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, page = get_menu_selection(ctx)
        if values:
            await panel.show_page(
                views.render_selection(panel.context, panel.require_selection(KEY_SEPARATOR.join(values)))
            )
        else:
            await panel.show_home(page)


async def _get_value_or_show_page(ctx: CommandContext, panel: Panel, selection: Selection, route: str) -> str | None:
    """Return the value selected in the menu `route`. If it is a page link, show that page and return None."""
    values, page = get_menu_selection(ctx)
    if values:
        return values[0]
    await panel.show_page(views.render_selection(panel.context, selection, menu_page=(route, page)))
    return None


@router.component("gm_member")
async def select_member(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        if key := await _get_value_or_show_page(ctx, panel, panel.require_selection(encoded_keys), "gm_member"):
            await panel.show_page(views.render_selection(panel.context, panel.require_selection(key)))


async def _build_damage_layout(ctx: CommandContext, fight_id: int, encoded_keys: str) -> FormLayout:
    localizer, panel = ctx.localizer, await get_panel(ctx, fight_id)
    selection = panel.require_selection(encoded_keys)
    type_options = build_enum_options(DamageType, DamageType.CRUSHING, localizer)
    inputs = [
        build_text_input(
            "power",
            localizer("gm_panel.power"),
            description=localizer("gm_panel.power_hint"),
            max_length=6,
            required=True,
        ),
        build_select_input("type", localizer("gm_panel.damage_type"), type_options, required=True),
    ]
    if panel.context.fight_view.rules.switches.locations and len(selection.fighters) == len(selection.entities):
        inputs.append(
            build_select_input("part", localizer("gm_panel.part"), build_enum_options(BODY_AIMS, Aim.TORSO, localizer))
        )
    return FormLayout(
        localizer("gm_panel.damage_title", names=views.format_selection(panel.context, selection)), inputs
    )


@router.form("gm_damage_form", _build_damage_layout)
async def apply_damage(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        selection, power = panel.require_selection(encoded_keys), require_integer(ctx, "power", 0)
        damage_type = read_enum(ctx, "type", DamageType) or DamageType.CRUSHING
        action = actions.ApplyDamage(selection.entity_ids, power, damage_type, read_enum(ctx, "part", Aim))
        await submit_for_selection(panel, selection, action)


@router.component("gm_heal")
async def heal_selection(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        selection = panel.require_selection(encoded_keys)
        if value := await _get_value_or_show_page(ctx, panel, selection, "gm_heal"):
            rank = Rank(value) if value in Rank else None
            part = None if rank or value == views.HEAL_ALL_VALUE else parse_argument(Part, value)
            await submit_for_selection(panel, selection, actions.Heal(selection.entity_ids, rank, part))


async def _build_effect_layout(ctx: CommandContext, fight_id: int, encoded_keys: str) -> FormLayout:
    localizer, panel = ctx.localizer, await get_panel(ctx, fight_id)
    scope_options = build_enum_options(EffectScope, EffectScope.ATTACK, localizer)
    all_option = MenuOption(
        capitalize_first(localizer("effect_scope.all")), _ALL_ROLLS_VALUE, localizer("gm_panel.all_rolls_hint")
    )
    return FormLayout(
        localizer(
            "gm_panel.effect_title", names=views.format_selection(panel.context, panel.require_selection(encoded_keys))
        ),
        [
            build_text_input(
                "name",
                localizer("gm_panel.effect_name"),
                hint=localizer("gm_panel.effect_name_hint"),
                max_length=limits.MAX_NAME_LENGTH,
                required=True,
            ),
            build_text_input("modifier", localizer("gm_panel.modifier"), hint="-3", max_length=7, required=True),
            build_radio_input("scope", localizer("gm_panel.scope"), [*scope_options, all_option]),
            build_text_input(
                "rounds", localizer("gm_panel.rounds"), hint=localizer("story.until_removed"), max_length=6
            ),
        ],
    )


@router.form("gm_effect_form", _build_effect_layout)
async def add_effect(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        selection, values = panel.require_selection(encoded_keys), get_form_values(ctx)
        with attribute_errors_to_input("name"):
            name = names.sanitize_text(values.get("name", ""))
        action = actions.SetEffect(
            _get_fighter_ids(selection),
            name,
            require_integer(ctx, "modifier", -limits.MAX_NUMBER),
            read_integer(ctx, "rounds", 1),
            None if values.get("scope") == _ALL_ROLLS_VALUE else read_enum(ctx, "scope", EffectScope),
        )
        await submit_for_selection(panel, selection, action)
        await effects.warn_if_cancelling(ctx, panel.fight_context, action)


def _get_fighter_ids(selection: Selection) -> tuple[int, ...]:
    return tuple(fighter.id for fighter in selection.fighters)


@router.component("gm_end_effect")
async def remove_effect(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        selection = panel.require_selection(encoded_keys)
        if value := await _get_value_or_show_page(ctx, panel, selection, "gm_end_effect"):
            effects_by_value = views.get_effects_by_value(selection)
            if value not in effects_by_value:
                raise UserError("stale.button")
            await submit_for_selection(
                panel, selection, actions.SetEffect(_get_fighter_ids(selection), effects_by_value[value].name)
            )


@router.component("gm_side")
async def set_side(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        selection = panel.require_selection(encoded_keys)
        if side := await _get_value_or_show_page(ctx, panel, selection, "gm_side"):
            if all(option.value != side for option in views.list_side_options(panel.context, selection)):
                raise UserError("stale.button")
            fighter_ids = tuple(fighter.id for fighter in selection.fighters if fighter.side != side)
            # The keys of a group or a side change with the side, so the first page is shown instead of `selection`.
            await panel.submit_request(actions.EditField(fighter_ids, "side", side))


@router.component("gm_away")
async def set_away(ctx: CommandContext, fight_id: int, is_away: bool, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        selection = panel.require_selection(encoded_keys)
        if not (fighter_ids := tuple(fighter.id for fighter in selection.fighters if fighter.away != is_away)):
            raise UserError("stale.button")
        await submit_for_selection(panel, selection, actions.SetAway(fighter_ids, is_away))


@router.component("gm_remove")
async def remove_selection(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.submit_request(actions.RemoveEntities(panel.require_selection(encoded_keys).entity_ids))


@router.component("gm_hidden")
async def open_reveal_menu(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await _show_reveal_menu(panel, 0)


async def _show_reveal_menu(panel: Panel, page: int) -> None:
    if not any(entity.hidden for entity in panel.fight_context.list_entities()):
        raise UserError("nobody_hidden")
    await panel.show_page(views.render_hidden(panel.context, page))


@router.component("gm_reveal_menu")
async def handle_reveal_menu(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, page = get_menu_selection(ctx)
        if values:
            await reveal_selection(ctx, fight_id, KEY_SEPARATOR.join(values))
        else:
            await _show_reveal_menu(panel, page)


@router.component("gm_reveal")
async def reveal_selection(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.submit_request(actions.RevealEntities(panel.require_selection(encoded_keys).entity_ids))
