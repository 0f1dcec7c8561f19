"""Vehicle definitions and their state in a fight (V1, V3)."""

from msgspec import field

from rules.core.enums import TerrainGrade
from rules.core.limits import NonNegativeInt, PositiveInt, SignedInt
from rules.core.record import NamedRecord


class VehicleModel(NamedRecord, frozen=True):
    """A vehicle's definition.

    `cruise` is its cruising speed in km/h, and `load` its cargo limit in equipment points. `acceleration`, `braking`
    and `turning` are the modifiers for those manoeuvres.
    """

    cruise: NonNegativeInt = 0
    load: NonNegativeInt = 0
    seats: PositiveInt = 1
    acceleration: SignedInt = 0
    braking: SignedInt = 0
    turning: SignedInt = 0
    durability: NonNegativeInt = 0
    armour: NonNegativeInt = 0
    grade: TerrainGrade = TerrainGrade.ROAD_ONLY


class Vehicle(VehicleModel, frozen=True):
    """A vehicle in a fight. Speeds are in km/h.

    `group` is its name without a numeric suffix, and `driver` is a fighter ID. `crash_speed` is the speed at which it
    was wrecked, until the crash damage has been applied.

    `quarry` is the ID of the vehicle that it pursues. `overtaking` lets it pass, and is cleared once it has (V6).
    Each of `flat_tyres` halves its cruising speed (V9). It escapes at a lead of `escape_gap` metres, unless 0 (V11).
    """

    id: int = 0
    group: str = ""
    driver: int | None = None
    hidden: bool = False
    speed: int = 0
    round_start_speed: int = field(default=0, name="was")
    position: int | None = None
    cargo: int = 0
    damage: int = 0
    out_of_control: bool = False
    crash_speed: int = field(default=0, name="crash")
    quarry: int | None = None
    overtaking: bool = False
    flat_tyres: int = 0
    escape_gap: int = 0

    @property
    def cruising_speed(self) -> int:
        return self.cruise >> self.flat_tyres

    @property
    def top_speed(self) -> int:
        return 2 * self.cruising_speed

    @property
    def is_wrecked(self) -> bool:
        return self.damage > self.durability

    @property
    def is_speeding(self) -> bool:
        return self.speed > self.cruising_speed

    @property
    def max_speed(self) -> int:
        if self.round_start_speed <= self.cruising_speed:
            return self.cruising_speed + self.round_start_speed // 2
        return min(self.round_start_speed + self.cruising_speed // 2, self.top_speed)

    @property
    def min_speed(self) -> int:
        return max(0, self.round_start_speed - max(0, self.braking * 10 + 100))

    @property
    def round_distance(self) -> int:
        """The distance in metres that this vehicle travels in the current round."""
        return 3 * (self.round_start_speed + self.speed) // 2
