"""The part of a projection that fog determines (M7)."""

from functools import reduce
from operator import and_, or_

from msgspec.structs import asdict, replace

from rules.map import memory
from rules.map.geometry import get_geometry
from rules.mechanics.maps import vision
from rules.model.battle_map import BattleMap, SideMemory
from rules.model.cells import Cell
from rules.model.fight import Fight
from rules.model.fighter import ConditionSnapshot, Fighter
from rules.visibility.redaction import Viewer, redact_fighter

_TRANSIENT_FIELDS = "cell posture movement_used exposed stunned gear stances effects holder_id captive_id targeted_by"
_TRANSIENT_DEFAULTS = frozendict((name, getattr(Fighter(), name)) for name in _TRANSIENT_FIELDS.split())
"""The fields that are reset, instead of remembered, while a fighter is out of sight."""


class FogView:
    """What `viewer`, who is not a GM, sees of a `fight` with fog.

    A viewer has the sight of the sides of its fighters. One with no fighter, such as the channel, has that of the
    players' side. If the players are on several sides, it has only the fighters that all of them see, in their cells:
    even the terrain that they have in common would tell each side where the other has been.
    """

    def __init__(self, fight: Fight, viewer: Viewer) -> None:
        assert fight.state.battle_map
        assert fight.state.fog
        self._fight, self._map, self._fog = fight, fight.state.battle_map, fight.state.fog
        self._viewer = viewer
        self._player_sides = vision.list_player_sides(fight.fighters)
        owned = (fight.fighters.get(fighter_id) for fighter_id in viewer.owned_ids)
        self._sides = sorted({fighter.side for fighter in owned if fighter and fighter.is_on_field})
        if not self._sides and len(self._player_sides) == 1:
            self._sides = self._player_sides

    def _is_on_map(self, fighter: Fighter) -> bool:
        if self._sides:
            return any(side not in fighter.unseen_by for side in self._sides)
        return not fighter.is_unseen

    def redact_fighter(self, fighter: Fighter) -> Fighter:
        """Return the allowlisted copy of `fighter`. Out of sight, it has no cell and its condition as last seen."""
        if self._is_on_map(fighter):
            unseen_by = tuple(side for side in self._sides if side in fighter.unseen_by)
            return replace(redact_fighter(fighter, self._viewer), unseen_by=unseen_by)
        remembered = replace(
            fighter,
            **asdict(self._find_snapshot(fighter)) | {"side": fighter.side},
            **_TRANSIENT_DEFAULTS,
        )
        unseen_by = tuple(self._sides or self._player_sides)
        return replace(redact_fighter(remembered, self._viewer), unseen_by=unseen_by, is_unseen=True)

    def _find_snapshot(self, fighter: Fighter) -> ConditionSnapshot:
        """Return the newest snapshot of the viewer's sides or, if it has no side, the oldest of the players' sides."""
        sides = self._sides or [side for side in self._player_sides if side in fighter.unseen_by]
        snapshots = [snapshot for snapshot in fighter.last_seen if snapshot.side in sides]
        if not snapshots or (not self._sides and len(snapshots) < len(sides)):
            return ConditionSnapshot()
        return snapshots[-1 if self._sides else 0]

    def get_map(self) -> BattleMap:
        """Return the remembered map. A side that has no memory knows the terrain."""
        if not self._sides:
            return memory.recall_map(self._map, memory.build_memory(self._find_visible_set()))
        memories: list[SideMemory] = []
        for side in self._sides:
            if side not in self._fog.memories:
                return self._map
            memories.append(self._fog.memories[side])
        explored_set = reduce(or_, map(memory.get_explored_set, memories))
        stale_doors = reduce(and_, (side_memory.stale_doors for side_memory in memories))
        return memory.recall_map(self._map, memory.build_memory(explored_set, stale_doors))

    def list_visible_cells(self) -> list[Cell]:
        geometry, cell_set = get_geometry(self._map), self._find_visible_set()
        return geometry.list_cells(geometry.add_adjacent_walls(cell_set) if self._sides else cell_set)

    def _find_visible_set(self) -> int:
        fighters = self._fight.fighters.values()
        if self._sides:
            return vision.find_visible_set(self._map, (fighter for fighter in fighters if fighter.side in self._sides))
        cells = {fighter.cell for fighter in fighters if fighter.cell and not fighter.ref.hidden}
        return sum(1 << get_geometry(self._map).get_index(cell) for cell in cells)
