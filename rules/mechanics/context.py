"""The mutable working copy of a fight, used while one action is applied."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from rules.core.errors import UserError
from rules.dice.sources import Dice
from rules.model.events import Event
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle

_IDS_PER_STEP = 256


def get_creation_step(entity_id: int) -> int:
    """Return the step that allocated the id of a fighter, vehicle or prompt."""
    return entity_id // _IDS_PER_STEP


class RuleContext:
    """Accumulates the state changes and events of one action. It is discarded if a handler raises `UserError`.

    `before` is the unmodified fight. `changed_ids` holds the ids of the fighters that were added, updated or deleted.
    """

    __slots__ = ("_last_id", "before", "changed_ids", "dice", "events", "fighters", "rules", "state", "step")

    def __init__(self, fight: Fight, dice: Dice) -> None:
        self.before = fight
        self.rules = fight.rules
        self.dice = dice
        self.state: FightState = fight.state
        self.fighters = fight.fighters.copy()
        self.step = fight.step + 1
        self.events: list[Event] = []
        self.changed_ids: set[int] = set()
        self._last_id = self.step * _IDS_PER_STEP

    def build_fight(self) -> Fight:
        return Fight(self.rules, self.state, self.fighters, self.step)

    def fork(self, dice: Dice) -> RuleContext:
        """Return a separate working copy of the current state, with no events, for a trial with `dice`."""
        trial = RuleContext(Fight(self.rules, self.state, self.fighters, self.before.step), dice)
        trial._last_id = self._last_id
        return trial

    def try_change(self, change: Callable[[], None]) -> bool:
        """Call `change` and return true, or revert its changes and return false if it raises `UserError`."""
        state, fighters, event_count = self.state, self.fighters.copy(), len(self.events)
        try:
            change()
        except UserError:
            self.state, self.fighters = state, fighters
            del self.events[event_count:]
            return False
        return True

    def emit_event(self, event: Event) -> None:
        self.events.append(event)

    def allocate_id(self) -> int:
        """Return a new id from the range that is reserved for this step."""
        self._last_id += 1
        return self._last_id

    def is_new_id(self, entity_id: int) -> bool:
        """Return whether `entity_id` was allocated during this step."""
        return get_creation_step(entity_id) == self.step

    def get_fighter(self, fighter_id: int) -> Fighter:
        """Return the fighter with `fighter_id`. Raise `UserError` unless it is on the field."""
        fighter = self.fighters.get(fighter_id)
        if fighter is None or not fighter.is_on_field:
            raise UserError("gone")
        return fighter

    def get_vehicle(self, vehicle_id: int) -> Vehicle:
        if vehicle_id not in self.state.vehicles:
            raise UserError("gone")
        return self.state.vehicles[vehicle_id]

    def get_entity(self, entity_id: int) -> Fighter | Vehicle:
        return self.state.vehicles.get(entity_id) or self.get_fighter(entity_id)

    def iter_on_field(self) -> Iterator[Fighter]:
        return (fighter for fighter in list(self.fighters.values()) if fighter.is_on_field)

    def get_crew(self, vehicle: Vehicle) -> list[Fighter]:
        return [fighter for fighter in self.iter_on_field() if fighter.vehicle_id == vehicle.id]

    def put_fighter(self, fighter: Fighter) -> Fighter:
        self.fighters[fighter.id] = fighter
        self.changed_ids.add(fighter.id)
        return fighter

    def update_fighter(self, fighter: Fighter, **changes: object) -> Fighter:
        """Apply `changes` to the current version of `fighter`, which may be a stale copy, and return the result."""
        return self.put_fighter(replace(self.fighters[fighter.id], **changes))

    def delete_fighter(self, fighter: Fighter) -> None:
        del self.fighters[fighter.id]
        self.changed_ids.add(fighter.id)

    def put_vehicle(self, vehicle: Vehicle) -> Vehicle:
        self.update_state(vehicles={**self.state.vehicles, vehicle.id: vehicle})
        return vehicle

    def update_vehicle(self, vehicle: Vehicle, **changes: object) -> Vehicle:
        return self.put_vehicle(replace(self.state.vehicles[vehicle.id], **changes))

    def update_state(self, **changes: object) -> None:
        self.state = replace(self.state, **changes)
