"""Character sheets (F): the data that persists between fights. Characters and NPC templates are both sheets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from msgspec import Meta, field
from msgspec.structs import force_setattr, replace

from rules.core import limits
from rules.core.enums import (
    DamageType,
    FireMode,
    ItemLocation,
    LimbRequirement,
    Motion,
    Part,
    Payload,
    Rank,
    RecoveryStatus,
    Size,
    Temperament,
    WeaponClass,
)
from rules.core.errors import UserError
from rules.core.limits import AbilityScore, NonNegativeInt, PositiveInt, SignedInt
from rules.core.record import NamedRecord, Record
from rules.model.manoeuvres import CombatManoeuvre, Radius

Thresholds = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]


def validate_thresholds(thresholds: Sequence[int]) -> None:
    """Raise `UserError` if any of `thresholds` is lower than the one before it."""
    if any(low > high for low, high in pairwise(thresholds)):
        raise UserError("thresholds_fall", thresholds=list(thresholds))


class Weapon(NamedRecord, frozen=True):
    """A weapon's definition.

    `kind` is its class, `type` its damage type and `needs` the limbs that it requires. `natural` marks a body part,
    such as claws. `range` is its effective range in metres. `calibre`, `capacity`, `modes` and `ep`, its weight in
    equipment points, apply only to guns. A ranged weapon with a `blast` radius attacks an area with its `payload`.
    """

    kind: WeaponClass = field(default=WeaponClass.MELEE, name="class")
    power: NonNegativeInt = 0
    type: DamageType = DamageType.CRUSHING
    motion: Motion = Motion.SWING
    size: Size = Size.LONG
    needs: LimbRequirement = LimbRequirement.ONE_HAND
    natural: bool = False
    durability: NonNegativeInt | None = None
    range: NonNegativeInt = 0
    calibre: Annotated[str, Meta(max_length=limits.MAX_NAME_LENGTH)] = ""
    capacity: NonNegativeInt = 0
    ep: NonNegativeInt = 0
    modes: Annotated[tuple[FireMode, ...], Meta(max_length=len(FireMode))] = ()
    shotgun: bool = False
    blast: Radius = 0
    payload: Payload = Payload.DAMAGE

    @property
    def is_thrusting(self) -> bool:
        return self.motion is Motion.THRUST or self.kind in (WeaponClass.BOW, WeaponClass.GUN)

    @property
    def required_limbs(self) -> LimbRequirement:
        return LimbRequirement.TWO_HANDS if self.kind is WeaponClass.BOW else self.needs

    @property
    def max_loaded(self) -> int:
        """The number of shots when fully loaded: a gun's capacity, 1 for a bow, otherwise 0."""
        return {WeaponClass.GUN: self.capacity, WeaponClass.BOW: 1}.get(self.kind, 0)


class Item(Record, frozen=True):
    """An owned weapon. `place` is its location. `loaded` counts a gun's rounds, and is 1 for a nocked bow.

    An improvised weapon breaks on its first hit, and stays behind when the fight ends (X4).
    """

    weapon: Weapon
    place: ItemLocation = ItemLocation.CARRIED
    loaded: NonNegativeInt = 0
    is_improvised: bool = False


class Armour(Record, frozen=True):
    """The armour value of each zone of the body (see `Part.zone`)."""

    head: NonNegativeInt = 0
    body: NonNegativeInt = 0
    limbs: NonNegativeInt = 0


class Form(NamedRecord, frozen=True):
    """The abilities of one of a character's physical forms (F1).

    `further` holds custom abilities by name. `thresholds` holds the damage threshold of each rank from unhurt to dying.
    `natural` lists the natural weapons. If `thresholds` or `natural` is unset, the rulebook's default applies.
    An `animal` cannot use the built-in manoeuvres that are for people only.
    """

    brawl: AbilityScore = 0
    shoot: AbilityScore = 0
    acrobatics: AbilityScore = 0
    further: Annotated[dict[str, AbilityScore], Meta(max_length=limits.MAX_FURTHER_ABILITIES)] = {}
    thresholds: Thresholds | None = None
    damage_bonus: SignedInt = 0
    natural: Annotated[tuple[Weapon, ...], Meta(max_length=limits.MAX_WEAPONS)] = ()
    animal: bool = False

    def __post_init__(self) -> None:
        if self.thresholds:
            validate_thresholds(self.thresholds)


class Wound(Record, frozen=True):
    """A wound. `days` is its remaining healing time (W4), or 0 if it does not heal with time."""

    rank: Rank
    days: NonNegativeInt = 0


class Injury(Record, frozen=True):
    """A disabled part (L11). `mending` is its recovery status, and `days` its remaining healing time."""

    part: Part
    mending: RecoveryStatus = RecoveryStatus.UNROLLED
    days: NonNegativeInt = 0


class Sheet(NamedRecord, frozen=True):
    """A character or NPC template.

    `shield` is the shield's bonus, or None for no shield. `out_at` is the wound rank that takes it out of a fight.
    `spare` counts spare rounds by calibre; an unlisted calibre is unlimited (G6). `wounds` is in ascending order of
    rank. `hurt` lists the parts that have been wounded since `wounds` was last empty.

    `temperament` and `finishes_fallen` apply when the computer controls the fighter. `finishes_fallen` is whether it
    attacks targets that can no longer fight.

    `portrait` is the hash of an uploaded image, or empty. `manoeuvres` are in addition to the built-in ones.
    """

    forms: Annotated[tuple[Form, ...], Meta(min_length=1, max_length=limits.MAX_FORMS)] = (Form(),)
    armour: Armour = Armour()
    shield: NonNegativeInt | None = None
    vitality: PositiveInt | None = None
    strength: NonNegativeInt | None = None
    left_handed: bool = False
    out_at: Rank | None = None
    gear: Annotated[tuple[Item, ...], Meta(max_length=limits.MAX_WEAPONS)] = ()
    spare: dict[str, NonNegativeInt] = {}
    wounds: tuple[Wound, ...] = ()
    disabled: tuple[Injury, ...] = ()
    scars: NonNegativeInt = 0
    notes: Annotated[str, Meta(max_length=limits.MAX_NOTES_LENGTH)] = ""
    hurt: Annotated[tuple[Part, ...], Meta(max_length=len(Part))] = ()
    temperament: Temperament | None = None
    finishes_fallen: bool = False
    portrait: str = ""
    manoeuvres: Annotated[tuple[CombatManoeuvre, ...], Meta(max_length=limits.MAX_MANOEUVRES)] = ()

    def __post_init__(self) -> None:
        # This also runs on `replace`, so no healing code has to clear `hurt`.
        if self.hurt and not self.wounds:
            force_setattr(self, "hurt", ())

    @property
    def worst_rank(self) -> Rank:
        return self.wounds[-1].rank if self.wounds else Rank.UNHURT

    @property
    def is_dead(self) -> bool:
        return bool(self.wounds) and self.wounds[-1].rank is Rank.DEAD

    @property
    def off_hand_side(self) -> str:
        """The side of the non-dominant hand."""
        return "right" if self.left_handed else "left"

    @property
    def usable_hands(self) -> tuple[str, ...]:
        """The sides of the usable hands, dominant hand first (A4)."""
        sides = ("left", "right") if self.left_handed else ("right", "left")
        if not self.disabled:
            return sides
        disabled_sides = {injury.part.side for injury in self.disabled if injury.part.kind in ("arm", "hand")}
        return tuple(side for side in sides if side not in disabled_sides)

    @property
    def held_item(self) -> Item | None:
        for item in self.gear:
            if item.place is ItemLocation.HELD:
                return item
        return None

    def count_disabled(self, *kinds: str) -> int:
        """Return the number of disabled parts whose `Part.kind` is in `kinds`."""
        return sum(injury.part.kind in kinds for injury in self.disabled)

    def is_disabled(self, part: Part) -> bool:
        return any(injury.part is part for injury in self.disabled)

    def replace_item(self, item: Item, **changes: object) -> tuple[Item, ...]:
        """Return `gear` with `changes` applied to the first item that equals `item`."""
        index = self.gear.index(item)
        return (*self.gear[:index], replace(item, **changes), *self.gear[index + 1 :])
