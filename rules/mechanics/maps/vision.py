"""Fog: which side sees which fighter, and what each side remembers (M7)."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import combinations
from operator import or_

from msgspec.structs import replace

from rules.core.enums import Posture
from rules.map import lines, memory
from rules.map.geometry import MapGeometry, get_geometry
from rules.mechanics import roster
from rules.mechanics.context import RuleContext
from rules.model.battle_map import BattleMap, Fog, SideMemory
from rules.model.cells import Cell
from rules.model.fighter import ConditionSnapshot, Fighter

type _Team = Sequence[tuple[Cell, Fighter]]


def list_player_sides(fighters: Mapping[int, Fighter]) -> list[str]:
    return sorted({fighter.side for fighter in fighters.values() if not fighter.npc and fighter.is_on_field})


def are_cells_public(context: RuleContext, *fighters: Fighter) -> bool:
    """Return whether every side of players sees all of `fighters`, so that a public event may name their cells."""
    if context.state.fog is None:
        return True
    return {*fighter.unseen_by for fighter in fighters}.isdisjoint(list_player_sides(context.fighters))


def find_visible_set(battle_map: BattleMap, observers: Iterable[Fighter]) -> int:
    """Return the cell set that the conscious ones among `observers` see."""
    geometry = get_geometry(battle_map)
    cell_sets = (
        _find_prone_set(geometry, fighter.cell)
        if fighter.posture is Posture.PRONE
        else geometry.find_visible_set(fighter.cell)
        for fighter in observers
        if fighter.cell and _is_conscious(fighter)
    )
    return reduce(or_, cell_sets, 0)


@lru_cache(maxsize=32)
def _find_prone_set(geometry: MapGeometry, origin: Cell) -> int:
    """M5. Return the visible cell set of a prone fighter, which does not see past its shelter."""
    cell_set = geometry.find_visible_set(origin)
    for cell in geometry.list_cells(cell_set):
        if lines.list_shelters(geometry.battle_map, origin, cell):
            cell_set ^= 1 << geometry.get_index(cell)
    return cell_set


def _is_conscious(fighter: Fighter) -> bool:
    return not (fighter.unconscious or fighter.is_dead)


def update_vision(context: RuleContext) -> None:
    """Recompute each fighter's `unseen_by` and `is_unseen` and each side's memory, and reveal the newly discovered."""
    fog, battle_map = context.state.fog, context.state.battle_map
    if fog is None or fog.is_frozen or battle_map is None:
        return
    teams: dict[str, list[tuple[Cell, Fighter]]] = {}
    for fighter in context.fighters.values():
        if fighter.cell:
            teams.setdefault(fighter.side, []).append((fighter.cell, fighter))
    player_sides = list_player_sides(context.fighters)
    memories = {
        side: memory.update_memory(
            battle_map,
            fog.memories.get(side, SideMemory()),
            find_visible_set(battle_map, (fighter for _, fighter in teams.get(side, ()))),
        )
        for side in player_sides
    }
    if fog.memories | memories != fog.memories:
        context.update_state(fog=Fog(fog.memories | memories))

    sightings: set[tuple[str, int]] = set()
    # A line is blocked both ways or neither, so each pair of sides needs the visible cells of only one of them.
    for first, second in combinations(sorted(teams, key=lambda side: (side not in player_sides, len(teams[side]))), 2):
        _add_sightings(get_geometry(battle_map), teams[first], teams[second], sightings)
    engaged_ids = {
        fighter_id
        for prompt in context.state.prompts
        for strike in prompt.strikes
        for fighter_id in (strike.attacker_id, strike.target_id)
    }
    for _, fighter in (*team for team in teams.values()):
        unseen_by = tuple(
            sorted(side for side in teams if side != fighter.side and (side, fighter.id) not in sightings)
        )
        is_unseen = fighter.id not in engaged_ids and (not player_sides or not set(player_sides).isdisjoint(unseen_by))
        if (unseen_by, is_unseen) != (fighter.unseen_by, fighter.is_unseen):
            last_seen = _update_snapshots(fighter, unseen_by)
            context.update_fighter(fighter, unseen_by=unseen_by, is_unseen=is_unseen, last_seen=last_seen)
    for fighter in context.iter_on_field():
        if fighter.is_undiscovered and not set(player_sides).issubset(fighter.unseen_by):
            roster.reveal_entity(context, context.fighters[fighter.id])


def _update_snapshots(fighter: Fighter, unseen_by: Sequence[str]) -> tuple[ConditionSnapshot, ...]:
    """Return `fighter.last_seen` for the sides `unseen_by`. A side that has just lost sight gets a new snapshot."""
    kept = tuple(snapshot for snapshot in fighter.last_seen if snapshot.side in unseen_by)
    current = ConditionSnapshot(
        wounds=fighter.wounds,
        disabled=fighter.disabled,
        hurt=fighter.hurt,
        scars=fighter.scars,
        unconscious=fighter.unconscious,
        out=fighter.out,
        form_index=fighter.form_index,
    )
    if current == ConditionSnapshot():
        return kept
    return (*kept, *(replace(current, side=side) for side in unseen_by if side not in fighter.unseen_by))


def _add_sightings(geometry: MapGeometry, first: _Team, second: _Team, sightings: set[tuple[str, int]]) -> None:
    """Add to `sightings` each pair of a side and the id of a fighter of the other team that it sees."""
    indexes = [geometry.get_index(cell) for cell, _ in second]
    occupied_set = reduce(or_, (1 << index for index in indexes), 0)
    for origin, observer in first:
        if not (visible_set := geometry.find_visible_set(origin) & occupied_set):
            continue
        for index, (cell, other) in zip(indexes, second, strict=True):
            forward, backward = (observer.side, other.id), (other.side, observer.id)
            if (forward in sightings and backward in sightings) or not visible_set >> index & 1:
                continue
            prone_cells = [at for at, who in ((origin, observer), (cell, other)) if who.posture is Posture.PRONE]
            is_blocked = lines.is_blocked_by_shelter(geometry.battle_map, origin, cell, prone_cells)
            for sighting, seer, seen in ((forward, observer, other), (backward, other, observer)):
                # G2. An attacker that lies down again stays in sight of those who are not lying behind cover.
                is_exposed = seen.exposed and seer.posture is not Posture.PRONE
                if _is_conscious(seer) and (is_exposed or not is_blocked):
                    sightings.add(sighting)
