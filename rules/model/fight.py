"""The immutable state of a fight."""

from typing import Literal

from msgspec import Struct, field

from rules.core.enums import Aim, Cover, FireMode, Light, Surface, WeaponClass, Weather
from rules.core.record import EntityRef, NamedRecord, Record
from rules.model.battle_map import BattleMap, Fog, MoveTrace, ShotTrace
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Blast, Smoke
from rules.model.rulebook import Rulebook
from rules.model.vehicle import Vehicle

ROUND_SECONDS = 10

Reaction = Literal["counter", "watch"]


class Strike(Record, frozen=True):
    """A declared attack on one target.

    `distance` and `cover` override the fight's state, and `modifier` is added to the roll. `pierce` shoots through the
    target's cover, and `cover_durability` overrides that cover's. `refundable` is true until any strike of the same
    attack has been rolled.

    A strike of a `manoeuvre` has its `weapon_class`, and is named after it unless it uses a weapon. `blast` is set for
    each target of an area attack. `protected_id` is the intended target, whose guard takes the strike instead (X6).
    """

    attacker_id: int = field(name="by")
    target_id: int = field(name="target")
    weapon: NamedRecord
    aim: Aim | None = None
    mode: FireMode = FireMode.SINGLE
    bullets: int = 1
    distance: int | None = None
    cover: Cover | None = None
    cover_durability: int | None = field(default=None, name="through")
    pierce: bool = False
    modifier: int = 0
    refundable: bool = True
    manoeuvre: NamedRecord | None = None
    weapon_class: WeaponClass | None = None
    blast: Blast | None = None
    protected_id: int | None = None
    reaction: Reaction | None = None

    @property
    def intended_target_id(self) -> int:
        return self.protected_id or self.target_id

    @property
    def involved_target_ids(self) -> tuple[int, ...]:
        return (self.protected_id, self.target_id) if self.protected_id else (self.target_id,)


class Prompt(Record, frozen=True):
    """The strikes that are pending until one fighter chooses a defence."""

    id: int
    defender_id: int = field(name="defender")
    strikes: tuple[Strike, ...]


class FightState(Record, frozen=True):
    """The state of a fight apart from its fighters. `round` is 0 in the lobby, and `sides` is in turn order.

    `turn` is the step at which the acting side's turn began. `previous_turn` is the side and round whose unused
    movement may still be spent.

    `battle_map` is the map as it is now, with its paint and open doors. `last_move` and `last_shot` are the latest that
    every viewer saw on it.
    """

    title: str = ""
    round: int = 0
    sides: tuple[str, ...] = ()
    acting_side: str = field(default="", name="acting")
    turn: int = 0
    previous_turn: tuple[str, int] | None = field(default=None, name="lingering")
    prompts: tuple[Prompt, ...] = ()
    vehicles: dict[int, Vehicle] = {}
    surface: Surface = Surface.ROAD
    weather: Weather = Weather.CLEAR
    is_over: bool = field(default=False, name="over")
    battle_map: BattleMap | None = None
    fog: Fog | None = None
    last_move: MoveTrace | None = None
    last_shot: ShotTrace | None = None
    light: Light = Light.BRIGHT
    smoke: tuple[Smoke, ...] = ()

    def has_reached(self, round_number: int, side: str) -> bool:
        """Return whether the turn that is now beginning is that of `side` in `round_number`, or in a later round.

        An empty `side` stands for every side.
        """
        return round_number < self.round or (round_number == self.round and side in ("", self.acting_side))


class Fight(Struct, frozen=True):
    """A complete fight: its rulebook, its state and its fighters by ID.

    `step` counts every change, including an undo. IDs are derived from it, so that none is reused.
    """

    rules: Rulebook
    state: FightState = FightState()
    fighters: dict[int, Fighter] = {}
    step: int = 0


def get_entity_ref(entity: Fighter | Vehicle) -> EntityRef:
    return entity.ref if isinstance(entity, Fighter) else EntityRef(entity.id, entity.name, hidden=entity.hidden)


def get_position(state: FightState, entity: Fighter | Vehicle) -> int | None:
    if isinstance(entity, Fighter) and entity.vehicle_id is not None:
        return state.vehicles[entity.vehicle_id].position
    return entity.position


def get_elapsed_seconds(round_number: int) -> int:
    """Return the game time in seconds at the start of round `round_number`."""
    return max(0, round_number - 1) * ROUND_SECONDS
