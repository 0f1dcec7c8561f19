"""/map place, /map paint, /map fog and /map door.

Under fog each is answered ephemerally, because Discord shows the options of a command that has a public response.
"""

from enum import StrEnum
from functools import partial

from bot.inputs import autocomplete
from bot.inputs.maps import cell_options
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router, Suggestions
from bot.locales import Localizer
from bot.sessions.maps.pictures import run_map_job
from bot.views.common.message import MAX_OPTIONS
from bot.views.images.battle_map.captions import describe_door
from rules.core import names
from rules.core.errors import UserError
from rules.core.record import Action
from rules.map import doors
from rules.mechanics.maps.queries import require_map
from rules.model import actions
from rules.model.cells import Cell
from rules.visibility.fight_view import FightView

router = Router()


class DoorChange(StrEnum):
    OPEN = "open"
    CLOSE = "close"
    LOCK = "lock"
    UNLOCK = "unlock"


async def _get_map_context(ctx: CommandContext) -> FightContext:
    """Return the open fight, or raise `UserError` unless it has a map and the user is its GM."""
    fight_context = await ctx.get_gm_context()
    require_map(fight_context.fight_view.state)
    return fight_context


async def _submit_action(ctx: CommandContext, fight_context: FightContext, action: Action) -> None:
    await ctx.submit_request(action, has_private_options=fight_context.fight_view.state.fog is not None)


@router.command("map place", allow_dm=True, fighter=autocomplete.suggest_groups, cell=cell_options.suggest_cells)
async def place_fighters(ctx: CommandContext, fighter: str, cell: str) -> None:
    fight_context = await _get_map_context(ctx)
    action = actions.PlaceFighters(fight_context.resolve_entity_ids(fighter), cell_options.parse_cell(cell))
    await _submit_action(ctx, fight_context, action)


@router.command(
    "map paint", allow_dm=True, terrain=cell_options.suggest_terrains, cells=cell_options.suggest_cell_ranges
)
async def paint_terrain(ctx: CommandContext, terrain: str, cells: str) -> None:
    fight_context = await _get_map_context(ctx)
    parsed_terrain = cell_options.parse_terrain(terrain, ctx.localizer.language)
    await _submit_action(
        ctx, fight_context, actions.PaintTerrain(parsed_terrain, *cell_options.parse_cell_range(cells))
    )


@router.command("map fog", allow_dm=True)
async def set_fog(ctx: CommandContext, enabled: bool | None = None) -> None:
    fight_context = await _get_map_context(ctx)
    await ctx.submit_request(actions.SetFog(fight_context.fight_view.state.fog is None if enabled is None else enabled))


async def _suggest_doors(ctx: InteractionContext, query: str) -> Suggestions:
    """Suggest every door to a GM who has not chosen a fighter, and otherwise the doors in the fighter's reach."""
    fight_context = await ctx.get_fight_context()
    fight_view = fight_context.fight_view
    is_remote = fight_view.viewer.is_gm and autocomplete.get_option_value(ctx, "as") is None
    origin = None if is_remote else autocomplete.get_selected_actor(ctx, fight_context).cell
    if not (is_remote or origin):
        return []
    return await run_map_job(ctx.queue_id, partial(_list_door_suggestions, fight_view, origin, query, ctx.localizer))


def _list_door_suggestions(fight_view: FightView, origin: Cell | None, query: str, localizer: Localizer) -> Suggestions:
    battle_map, prefix = require_map(fight_view.state), names.normalize_name(query)
    cells = doors.iter_doors_in_reach(battle_map, origin) if origin else doors.list_doors(battle_map)
    matches = sorted(cell for cell in cells if cell.name.casefold().startswith(prefix))
    return [
        (f"{cell.name} · {describe_door(battle_map, cell, localizer, shows_lock=fight_view.viewer.is_gm)}", cell.name)
        for cell in matches[:MAX_OPTIONS]
    ]


@router.command("map door", allow_dm=True, cell=_suggest_doors, as_=autocomplete.suggest_actors)
async def use_door(
    ctx: CommandContext, cell: str | None = None, action: DoorChange | None = None, as_: str | None = None
) -> None:
    """A fighter uses a door in its reach. A GM who names a `cell` and no fighter changes that door from anywhere."""
    fight_context = await ctx.get_fight_context()
    is_lock_change = action in (DoorChange.LOCK, DoorChange.UNLOCK)
    require_map((fight_context.require_gm() if is_lock_change else fight_context).fight_view.state)
    door = None if cell is None else cell_options.parse_cell(cell)
    is_open = None if action is None else action is DoorChange.OPEN
    request: Action
    if is_lock_change:
        if door is None:
            raise UserError("map.needs_door")
        request = actions.SetDoor(door, is_locked=action is DoorChange.LOCK)
    elif door and as_ is None and fight_context.fight_view.viewer.is_gm:
        request = actions.SetDoor(door, is_open)
    else:
        request = actions.UseDoor(fight_context.resolve_actor(as_).id, door, is_open)
    await _submit_action(ctx, fight_context, request)
