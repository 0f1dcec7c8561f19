"""How the default policy moves on a map."""

from rules.core.enums import ENEMIES, PLAYERS, Cover, Posture, WeaponClass
from rules.engine.destinations import DestinationFinder
from rules.map import doors, layout, lines
from rules.map.geometry import get_geometry
from rules.mechanics import movement
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import moves, queries
from rules.mechanics.maps.queries import Navigator
from rules.model.actions import FighterAction, MoveTo, TakePosture, UseDoor
from rules.model.cells import Cell
from rules.model.fighter import Fighter
from rules.model.sheet import Weapon


def choose_approach(context: RuleContext, fighter: Fighter, target: Fighter, weapon: Weapon) -> FighterAction | None:
    """Return a step toward attacking `target` with `weapon`: rising, a move to a clear shot, a door, or an advance."""
    cell = queries.require_cell(target, fighter)
    if weapon.kind is not WeaponClass.MELEE:
        battle_map, start = queries.require_map(context.state), queries.require_cell(fighter, fighter)
        if fighter.posture is Posture.PRONE and lines.list_shelters(battle_map, start, cell):
            return TakePosture(fighter.id, Posture.SITTING)
        finder = DestinationFinder(context.rules, context.state, context.fighters, fighter)
        is_blocked = queries.get_cover(context.state, fighter, target) is Cover.FULL
        if is_blocked and cell in finder.enemies and (shot := finder.find_shot(cell)):
            return MoveTo(fighter.id, shot.cell)
    return _choose_advance(context, fighter, cell)


def choose_search(context: RuleContext, fighter: Fighter) -> FighterAction | None:
    """M7. Return a step toward the opposing start area, for a `fighter` whose side sees no enemy."""
    battle_map = queries.require_map(context.state)
    area = {PLAYERS: 2, ENEMIES: 1}.get(fighter.side, 1)
    return _choose_advance(context, fighter, layout.list_start_cells(battle_map, area)[0])


def _choose_advance(context: RuleContext, fighter: Fighter, goal: Cell) -> FighterAction | None:
    """Return a move toward `goal` or, if the fighter can get no nearer, the opening of a door that is in the way."""
    navigator = Navigator(context.state, context.fighters, fighter)
    if moves.is_halted(context.state, navigator, fighter):
        return None
    _, max_metres = movement.get_move_limits(context.rules, context.state, context.fighters, fighter)
    route = navigator.find_route_toward(goal)
    if (shortened := navigator.shorten_route(route, movement.get_default_distance(fighter, max_metres))).metres:
        return MoveTo(fighter.id, shortened.path[-1])
    battle_map = queries.require_map(context.state)
    if get_geometry(battle_map).is_in_reach(navigator.start, goal):
        return None
    for door in doors.iter_doors_in_reach(battle_map, navigator.start):
        if not (doors.get_door_state(battle_map, door) or door in battle_map.locked_doors):
            return UseDoor(fighter.id, door, is_open=True)
    return None
