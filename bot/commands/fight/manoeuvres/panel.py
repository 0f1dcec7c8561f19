"""The Manoeuvre button and its panel."""

from functools import partial
from itertools import islice

from msgspec.structs import replace

from bot.commands.fight import attack_panel, panels
from bot.commands.fight.manoeuvres.area_draft import build_area_draft
from bot.commands.fight.queue import submit_or_queue
from bot.interactions.component_dispatch import get_form_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.sessions.maps import pictures
from bot.views.common import manoeuvre_buttons, menus
from bot.views.common.forms import FormLayout
from bot.views.common.message import Message, build_text_input
from bot.views.fight.manoeuvres import area_page, panel
from rules.analysis import area_odds
from rules.analysis.manoeuvre_offers import OfferFinder, takes_target
from rules.core import limits
from rules.core.errors import UserError
from rules.engine.dispatch import is_allowed
from rules.mechanics.manoeuvres import lookup
from rules.mechanics.maps import queries
from rules.model.actions import UseManoeuvre
from rules.model.cells import Cell, parse_cell
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, CombatManoeuvre, Cost, ImproviseEffect, find_effect

router = Router()


@router.component("manoeuvre")
async def open_panel(ctx: CommandContext, fight_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    ready_fighters = panels.require_ready_fighters(fight_context, panels.list_controlled_fighters(fight_context))
    await _show_list(ctx, fight_context, ready_fighters[0])


@router.component("manoeuvre_as")
async def open_panel_as(ctx: CommandContext, fight_id: int, fighter_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    await _show_list(ctx, fight_context, panels.require_controlled_fighter(fight_context, fighter_id))


@router.component("manoeuvre_menu")
async def handle_list_menu(ctx: CommandContext, fight_id: int, turn: int, fighter_id: int, key: str) -> None:
    """Handle the menu `key`. A manoeuvre that leaves no choice of target is used at once."""
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    values, page = get_menu_selection(ctx)
    if not values:
        await _show_list(ctx, fight_context, panels.require_controlled_fighter(fight_context, fighter_id), (key, page))
    elif key == "by":
        await open_panel_as(ctx, fight_id, parse_argument(int, values[0]))
    else:
        manoeuvre, action = _decode_action(fight_context, values[0])
        if action.target_ids or not takes_target(manoeuvre):
            await _submit_action(ctx, fight_context, manoeuvre, action)
        else:
            await _show_targets(ctx, fight_context, manoeuvre, action)


@router.component("manoeuvre_use")
async def handle_control(ctx: CommandContext, fight_id: int, turn: int, control: str, encoded_action: str) -> None:
    """Handle `control`: "go" submits, "open" shows the targets, and "target" and "centre" are their menus."""
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    manoeuvre, action = _decode_action(fight_context, encoded_action)
    values, page = get_menu_selection(ctx) if control in ("target", "centre") else ([], 0)
    if values:
        target_ids = tuple(parse_argument(int, value) for value in values[: manoeuvre_buttons.MAX_TARGETS])
        action = UseManoeuvre(action.by, action.name, target_ids)
    if any(fight_context.fight_view.get_fighter(target_id) is None for target_id in action.target_ids):
        raise UserError("gone")
    if control == "go" or (control == "target" and values):
        await _submit_action(ctx, fight_context, manoeuvre, action)
    else:
        await _show_targets(ctx, fight_context, manoeuvre, action, page)


async def _build_cell_layout(ctx: CommandContext, *_: object) -> FormLayout:
    label = ctx.localizer("move_panel.cell")
    cell_input = build_text_input("cell", label, hint="C7", max_length=limits.MAX_NAME_LENGTH, required=True)
    return FormLayout(ctx.localizer("manoeuvre_panel.centre"), [cell_input])


@router.form("manoeuvre_form", _build_cell_layout)
async def submit_cell(ctx: CommandContext, fight_id: int, turn: int, encoded_action: str) -> None:
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    manoeuvre, action = _decode_action(fight_context, encoded_action)
    with attribute_errors_to_input("cell"):
        cell = parse_cell(get_form_values(ctx).get("cell", "").strip())
        queries.require_map(fight_context.fight_view.state, cell)
    await _show_targets(ctx, fight_context, manoeuvre, replace(action, cell=cell))


def _decode_action(fight_context: FightContext, text: str) -> tuple[CombatManoeuvre, UseManoeuvre]:
    """Invert `encode_action`. Raise `UserError` if `text` is malformed, or its user or manoeuvre is gone."""
    rules = fight_context.fight_view.rules
    try:
        name_hash, cell_name, *fields = text.split(".")
        user_id, *target_ids = (parse_argument(int, field) for field in fields)
    except ValueError:
        raise UserError("stale.button") from None
    user = panels.require_controlled_fighter(fight_context, user_id)
    lookup.require_enabled(rules)
    for manoeuvre in lookup.list_manoeuvres(rules, user):
        if menus.hash_value(manoeuvre.name) == name_hash:
            cell = parse_cell(cell_name) if cell_name else None
            return manoeuvre, UseManoeuvre(user_id, manoeuvre.name, tuple(target_ids), cell)
    raise UserError("manoeuvre.unknown", who=user.ref)


async def _submit_action(
    ctx: CommandContext, fight_context: FightContext, manoeuvre: CombatManoeuvre, action: UseManoeuvre
) -> None:
    """Submit or queue `action`. After a free one, show the attack panel if it gives a weapon, or else the list."""
    turn = fight_context.fight_view.turn
    if manoeuvre.cost is Cost.FREE and await fight_context.run_query(
        lambda: is_allowed(fight_context.fight_view.fight, action)
    ):
        gives_weapon = find_effect(manoeuvre.effects, ImproviseEffect) is not None
        render_next = attack_panel.render_default_panel if gives_weapon else _render_list
        render_panel = partial(panels.render_follow_up, fight_context, action.by, render_next)
        await ctx.submit_request(action, turn=turn, render_panel=render_panel)
    else:
        await submit_or_queue(ctx, fight_context, action, turn)


def _render_list(fight_context: FightContext, fighter: Fighter, open_page: tuple[str, int] = ("", 0)) -> Message:
    lookup.require_enabled(fight_context.fight_view.rules)
    panels.require_ready_fighters(fight_context, [fighter])
    ready_fighters = panels.require_ready_fighters(fight_context, panels.list_controlled_fighters(fight_context))
    offers = OfferFinder(fight_context.fight_view.fight, fighter.id).list_offers()
    return panel.render_manoeuvre_list(fight_context.render_context, fighter, ready_fighters, offers, open_page)


async def _show_list(
    ctx: CommandContext, fight_context: FightContext, fighter: Fighter, open_page: tuple[str, int] = ("", 0)
) -> None:
    await ctx.responder.show_panel(
        await fight_context.run_query(partial(_render_list, fight_context, fighter, open_page))
    )


async def _show_targets(
    ctx: CommandContext, fight_context: FightContext, manoeuvre: CombatManoeuvre, action: UseManoeuvre, page: int = 0
) -> None:
    context, finder = fight_context.render_context, OfferFinder(fight_context.fight_view.fight, action.by)
    if manoeuvre.affects is Affects.AREA:
        await _show_area(ctx, fight_context, finder, manoeuvre, action, page)
        return
    limit = menus.get_option_limit(page)
    offers = await fight_context.run_query(lambda: list(islice(finder.iter_offers(manoeuvre), limit)))
    if not offers:
        raise UserError("manoeuvre.no_candidate", manoeuvre=manoeuvre.label)
    await ctx.responder.show_panel(panel.render_target_page(context, finder.fighter, offers, page))


async def _show_area(
    ctx: CommandContext,
    fight_context: FightContext,
    finder: OfferFinder,
    manoeuvre: CombatManoeuvre,
    action: UseManoeuvre,
    page: int,
) -> None:
    context, picture = fight_context.render_context, None
    draft = await fight_context.run_query(partial(build_area_draft, finder, manoeuvre, action, page))
    if (battle_map := finder.fight.state.battle_map) and draft.centre and battle_map.contains_cell(draft.centre):
        cells: set[Cell] = await fight_context.run_query(
            partial(area_odds.list_area_cells, finder.fight, draft.centre, manoeuvre.blast)
        )
        picture = await pictures.render_picture(
            ctx.store.images, ctx.scope_id, ctx.queue_id, context, draft.user, cells, [draft.centre]
        )
    await ctx.responder.show_panel(area_page.render_area_page(context, draft, picture, page))
