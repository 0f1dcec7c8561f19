"""/map show and /map measure. Both read only the user's projection, and reply ephemerally."""

from functools import partial

from bot.inputs.maps import cell_options
from bot.inputs.maps.pictures import render_scene
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.maps.pictures import run_map_job
from bot.views.images.battle_map.scene import MapScene, build_scene
from rules.map.paths import simplify_path
from rules.mechanics import movement
from rules.mechanics.maps import moves, queries
from rules.mechanics.maps.measurement import Endpoint, Measurement, measure_between
from rules.model.battle_map import MoveTrace
from rules.model.cells import Cell
from rules.model.fighter import Fighter
from rules.visibility.fight_view import FightView
lazy from bot.views.pages.maps import render_measurement, render_overview

router = Router()


@router.command("map show", allow_dm=True)
async def show_map(ctx: CommandContext) -> None:
    await refresh_map(ctx, None, is_cropped=True)


@router.component("map_show")
async def refresh_map(ctx: CommandContext, fight_id: int | None, is_cropped: bool) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    fight_view = fight_context.fight_view
    mover = _select_mover(fight_view)
    scene = await run_map_job(ctx.queue_id, partial(_build_overview_scene, fight_view, mover, is_cropped))
    picture = await render_scene(ctx, scene)
    await ctx.responder.show_panel(render_overview(fight_context.render_context, scene, picture, mover))


def _select_mover(fight_view: FightView) -> Fighter | None:
    """Return the viewer's first fighter that can act, or else the first that is still fighting."""
    owned = (fight_view.get_fighter(fighter_id) for fighter_id in sorted(fight_view.viewer.owned_ids))
    fighters = [fighter for fighter in owned if fighter and fighter.cell and queries.is_able(fighter)]
    return max(fighters, key=fight_view.can_act, default=None)


def _build_overview_scene(fight_view: FightView, mover: Fighter | None, is_cropped: bool) -> MapScene:
    queries.require_map(fight_view.state)
    scene = build_scene(fight_view, mover, _list_walkable_cells(fight_view, mover), is_cropped=is_cropped)
    assert scene
    return scene


def _list_walkable_cells(fight_view: FightView, mover: Fighter | None) -> list[Cell]:
    if mover is None:
        return []
    rules, state, fighters = fight_view.rules, fight_view.state, fight_view.fight.fighters
    navigator = queries.Navigator(state, fighters, mover)
    walk_metres, _ = movement.get_move_limits(rules, state, fighters, mover)
    return [] if moves.is_halted(state, navigator, mover) else navigator.list_reachable_cells(walk_metres)


@router.command("map measure", allow_dm=True, from_=cell_options.suggest_endpoints, to=cell_options.suggest_endpoints)
async def measure_distance(ctx: CommandContext, from_: str, to: str) -> None:
    fight_context = await ctx.get_fight_context()
    fight_view = fight_context.fight_view
    queries.require_map(fight_view.state)
    origin, target = (cell_options.resolve_endpoint(fight_context, text) for text in (from_, to))
    measurement, scene = await run_map_job(ctx.queue_id, partial(_measure_with_scene, fight_view, origin, target))
    picture = await render_scene(ctx, scene)
    await ctx.send_ephemeral(render_measurement(fight_context.render_context, origin, target, measurement, picture))


def _measure_with_scene(fight_view: FightView, origin: Endpoint, target: Endpoint) -> tuple[Measurement, MapScene]:
    """Return the measurement, and a scene that draws its path and marks each endpoint that is not a fighter."""
    measurement = measure_between(fight_view.fight, origin, target)
    scene = build_scene(fight_view, destinations=[cell for cell in (origin, target) if isinstance(cell, Cell)])
    assert scene
    path = measurement.route.path if measurement.route else []
    return measurement, scene._replace(
        ready_ids=frozenset(endpoint.id for endpoint in (origin, target) if isinstance(endpoint, Fighter)),
        last_move=MoveTrace(origin.id if isinstance(origin, Fighter) else -1, simplify_path(path))
        if path[1:]
        else None,
        last_shot=None,
        focus_cells=(measurement.origin, measurement.target),
    )
