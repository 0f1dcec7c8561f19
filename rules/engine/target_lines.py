"""How each target stands to a fighter on a map, and the order in which a user is offered them."""

import math
from typing import NamedTuple

from rules.core.enums import Cover, WeaponClass
from rules.engine.attack_candidates import list_targets
from rules.mechanics import movement, shooting
from rules.mechanics.maps import queries
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.sheet import Weapon

MAX_MEASURED_TARGETS = 25


class TargetLine(NamedTuple):
    """The straight distance to a target, and its `cover` from a ranged weapon (M2, M4).

    For a melee weapon, `cover` is None, and `path_metres` is the move into reach: 0 in reach, None without a path.
    """

    metres: int
    cover: Cover | None = None
    path_metres: int | None = None
    is_in_range: bool = True


def measure_targets(
    fight: Fight, attacker: Fighter, weapon: Weapon | None = None, required_ids: tuple[int, ...] = ()
) -> dict[int, TargetLine]:
    """Return the lines to the nearest fighting enemies and to `required_ids` by id, the easiest to attack first.

    Without a `weapon`, they are lines of fire of any length. The result is empty without a map.
    """
    state = fight.state
    if state.battle_map is None or attacker.cell is None:
        return {}
    navigator = queries.Navigator(state, fight.fighters, attacker)
    geometry, start = navigator.geometry, navigator.start
    cells = {
        target.id: target.cell
        for target in list_targets(fight, attacker)
        if isinstance(target, Fighter) and target.cell
    }
    enemy_ids = [key for key in cells if fight.fighters[key].is_enemy_of(attacker) and fight.fighters[key].is_fighting]
    enemy_ids.sort(key=lambda key: math.dist(start, cells[key]))
    is_melee = weapon is not None and weapon.kind is WeaponClass.MELEE
    field = navigator.find_paths() if is_melee else None
    if is_melee:
        max_metres: float = movement.get_remaining_distance(fight.rules, state, attacker)
    else:
        max_metres = shooting.get_maximum_range(fight.rules, weapon) if weapon else math.inf

    def measure_target(target_id: int) -> TargetLine:
        metres = geometry.get_distance(start, cells[target_id])
        if field is None:
            cover = queries.get_cover(state, attacker, fight.fighters[target_id])
            return TargetLine(metres, cover, is_in_range=metres <= max_metres)
        goals = (cell for cell in geometry.list_cells_in_reach(cells[target_id]) if cell not in navigator.occupants)
        path_metres = min((cost for cell in goals if (cost := field.get_metres(cell)) is not None), default=None)
        return TargetLine(metres, None, path_metres, path_metres is not None and path_metres <= max_metres)

    target_ids = (*enemy_ids[:MAX_MEASURED_TARGETS], *filter(cells.__contains__, required_ids))
    target_lines = {target_id: measure_target(target_id) for target_id in target_ids}
    return dict(sorted(target_lines.items(), key=lambda item: _get_sort_key(item[1])))


def is_attackable(line: TargetLine) -> bool:
    return line.is_in_range and line.cover is not Cover.FULL


def _get_sort_key(line: TargetLine) -> tuple[float, ...]:
    path_metres = math.inf if line.path_metres is None else line.path_metres
    return not is_attackable(line), line.cover is Cover.FULL, line.cover is Cover.PARTIAL, path_metres, line.metres
