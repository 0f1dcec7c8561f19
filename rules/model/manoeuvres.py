"""Combat manoeuvres (X1): the data that defines one, and the state that it leaves in a fight.

Field names and effect tags are stored, and are the keys of library files.
"""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from rules.core import limits
from rules.core.enums import DamageType, EffectScope, LimbRequirement, Posture, Size
from rules.core.errors import UserError
from rules.core.limits import Description, NonNegativeInt
from rules.core.record import NamedRecord, Record
from rules.model.cells import Cell

CheckModifier = Annotated[int, Meta(ge=-100, le=100)]
Duration = Annotated[int, Meta(ge=1, le=100)]
Radius = Annotated[int, Meta(ge=0, le=limits.MAX_BLAST_RADIUS)]
AbilityNames = Annotated[
    tuple[Annotated[str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH)], ...], Meta(max_length=5)
]


class Cost(StrEnum):
    """Whether a manoeuvre spends the round's action. A free one may be used once a round."""

    ACTION = "action"
    FREE = "free"


class Opposition(StrEnum):
    """What opposes a manoeuvre's check. With `NONE`, there is no check."""

    NONE = "none"
    DEFENCE = "defence"
    ABILITY = "ability"
    DIFFICULTY = "difficulty"


class Affects(StrEnum):
    """The targets of a manoeuvre.

    `ALLIES` and `ENEMIES` are all those in range. `HOLDER` is the fighter that holds the user, and `CAPTIVE` is the one
    that the user holds.
    """

    SELF = "self"
    ALLY = "ally"
    ENEMY = "enemy"
    ALLIES = "allies"
    ENEMIES = "enemies"
    AREA = "area"
    HOLDER = "holder"
    CAPTIVE = "captive"


class StanceKind(StrEnum):
    """A temporary state of a fighter. `COUNTERED` records that it has used this round's counter."""

    PROTECT = "protect"
    AIM = "aim"
    WATCH = "watch"
    DEFENCELESS = "defenceless"
    COUNTERED = "countered"


class BaseEffect(Record, frozen=True, tag_field="effect"):
    """The base class of a manoeuvre's effects. The encoded `effect` field holds the subclass's tag."""


class BlowEffect(BaseEffect, frozen=True, tag="blow"):
    """A blow of `power` and `type` or, if `power` is None, of the user's weapon. A `nonlethal` one follows X5."""

    power: NonNegativeInt | None = None
    type: DamageType = DamageType.CRUSHING
    nonlethal: bool = False


class ModifierEffect(BaseEffect, frozen=True, tag="modifier"):
    """An `Effect` named after the manoeuvre, until the user's turn `rounds` rounds later."""

    modifier: CheckModifier
    scope: EffectScope | None = None
    rounds: Duration = 1


class PostureEffect(BaseEffect, frozen=True, tag="posture"):
    """The target takes `posture`, if its legs allow."""

    posture: Posture = Posture.PRONE


class HoldEffect(BaseEffect, frozen=True, tag="hold"):
    """The user holds the target (X2)."""


class ReleaseEffect(BaseEffect, frozen=True, tag="release"):
    """Any hold on or by the target ends."""


class PushEffect(BaseEffect, frozen=True, tag="push"):
    """The target is pushed `cells` cells away. It falls prone instead if it cannot be moved or there is no map."""

    cells: Annotated[int, Meta(ge=1, le=10)] = 1


class DisarmEffect(BaseEffect, frozen=True, tag="disarm"):
    """The target drops its weapon."""


class StunEffect(BaseEffect, frozen=True, tag="stun"):
    """The target is stunned (T6)."""


class TreatEffect(BaseEffect, frozen=True, tag="treat"):
    """The target's dying wound becomes a serious one (W1), or else it wakes."""


class SurrenderEffect(BaseEffect, frozen=True, tag="surrender"):
    """The target goes out (T8). It must be an NPC that is wounded or outnumbered, and not fight to the death."""


class ImproviseEffect(BaseEffect, frozen=True, tag="improvise"):
    """The empty-handed target takes up a crushing weapon, which breaks on its first hit and ends with the fight."""

    name: Annotated[str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH)]
    power: NonNegativeInt
    ja: Annotated[str, Meta(max_length=limits.MAX_NAME_LENGTH)] = ""
    size: Size = Size.LONG
    needs: LimbRequirement = LimbRequirement.ONE_HAND


class HolsterEffect(BaseEffect, frozen=True, tag="holster"):
    """The target puts its weapon away."""


class ProtectEffect(BaseEffect, frozen=True, tag="protect"):
    """Until its next turn, the user takes the blows meant for the target while that is in reach."""


class AimEffect(BaseEffect, frozen=True, tag="aim"):
    """The user's next ranged attack on the target gets `modifier`, unless the user moves or is wounded first."""

    modifier: CheckModifier = 3


class WatchEffect(BaseEffect, frozen=True, tag="watch"):
    """Until its next turn, the target shoots the first enemy that moves, leaves cover or attacks in view."""


class DefencelessEffect(BaseEffect, frozen=True, tag="defenceless"):
    """The target has no defence until its next turn."""


class SmokeEffect(BaseEffect, frozen=True, tag="smoke"):
    """Smoke fills the area for `rounds` rounds."""

    rounds: Duration = 3


ManoeuvreEffect = (
    BlowEffect
    | ModifierEffect
    | PostureEffect
    | HoldEffect
    | ReleaseEffect
    | PushEffect
    | DisarmEffect
    | StunEffect
    | TreatEffect
    | SurrenderEffect
    | ImproviseEffect
    | HolsterEffect
    | ProtectEffect
    | AimEffect
    | WatchEffect
    | DefencelessEffect
    | SmokeEffect
)
ManoeuvreEffects = Annotated[tuple[ManoeuvreEffect, ...], Meta(max_length=limits.MAX_MANOEUVRE_EFFECTS)]

_SINGLE_TARGET_EFFECTS = (HoldEffect, ProtectEffect, AimEffect)
_OTHER_TARGET_EFFECTS = (*_SINGLE_TARGET_EFFECTS, PushEffect, SurrenderEffect)


class CombatManoeuvre(NamedRecord, frozen=True):
    """A manoeuvre's definition.

    Its check uses the best of `abilities` plus `modifier`. An opposing ability is the target's best of `against`, which
    defaults to `abilities`. `range` is in metres, and 0 means reach, into which the user closes as for melee. `blast`
    is an area's radius. `uses` limits it in each fight. `effects` apply to each target on a success, and `self_effects`
    to the user in any case. A form that is an animal cannot use a built-in manoeuvre that is `people_only`.
    """

    cost: Cost = Cost.ACTION
    affects: Affects = Affects.ENEMY
    opposition: Opposition = Opposition.NONE
    abilities: AbilityNames = ()
    modifier: CheckModifier = 0
    against: AbilityNames = ()
    difficulty: CheckModifier = 0
    range: NonNegativeInt = 0
    blast: Radius = 0
    uses: Annotated[int, Meta(ge=1, le=100)] | None = None
    once_per_target: bool = False
    people_only: bool = False
    effects: ManoeuvreEffects = ()
    self_effects: ManoeuvreEffects = ()
    description: Description = ""
    description_ja: Description = ""

    @property
    def blow(self) -> BlowEffect | None:
        return find_effect(self.effects, BlowEffect)

    @property
    def uses_weapon(self) -> bool:
        return (blow := self.blow) is not None and blow.power is None

    def get_description(self, language: str) -> str:
        return NamedRecord(self.description, self.description_ja).get_name(language)


def find_effect[E: BaseEffect](effects: tuple[ManoeuvreEffect, ...], effect_type: type[E]) -> E | None:
    """Return the first of `effects` that has `effect_type`, if any."""
    for effect in effects:
        if isinstance(effect, effect_type):
            return effect
    return None


def get_effect_tag(effect: BaseEffect) -> str:
    return str(effect.__struct_config__.tag)


def validate_manoeuvre(manoeuvre: CombatManoeuvre) -> CombatManoeuvre:
    """Return a validated copy of `manoeuvre`, or raise a `UserError` that names the fields that contradict."""
    manoeuvre = limits.validate_record(manoeuvre)
    affects, opposition = manoeuvre.affects, manoeuvre.opposition
    if not (manoeuvre.effects or manoeuvre.self_effects):
        raise UserError("manoeuvre.invalid.no_effect")
    if opposition is not Opposition.NONE and not manoeuvre.abilities:
        raise UserError("manoeuvre.invalid.no_ability")
    if (affects is Affects.AREA) != bool(manoeuvre.blast):
        raise UserError("manoeuvre.invalid.blast")
    if not can_oppose(opposition, affects):
        raise UserError("manoeuvre.invalid.opposition", opposition=opposition, affects=affects)
    if sum(isinstance(effect, BlowEffect) for effect in manoeuvre.effects) > 1:
        raise UserError("manoeuvre.invalid.several_blows")
    if manoeuvre.uses_weapon and opposition is not Opposition.DEFENCE:
        raise UserError("manoeuvre.invalid.no_power")
    for effects, recipient in ((manoeuvre.effects, affects), (manoeuvre.self_effects, Affects.SELF)):
        for effect in effects:
            if not can_affect(effect, recipient):
                raise UserError("manoeuvre.invalid.effect", effect=get_effect_tag(effect), affects=recipient)
    return manoeuvre


def can_oppose(opposition: Opposition, affects: Affects) -> bool:
    if opposition is Opposition.DEFENCE:
        return affects is Affects.ENEMY
    return opposition is not Opposition.ABILITY or affects not in (Affects.SELF, Affects.AREA)


def can_affect(effect: ManoeuvreEffect, recipient: Affects) -> bool:
    match recipient:
        case Affects.SELF if isinstance(effect, BlowEffect):
            return effect.power is not None
        case Affects.SELF:
            return not isinstance(effect, (*_OTHER_TARGET_EFFECTS, SmokeEffect))
        case Affects.AREA:
            return not isinstance(effect, _SINGLE_TARGET_EFFECTS)
        case Affects.ALLIES | Affects.ENEMIES:
            return not isinstance(effect, (*_SINGLE_TARGET_EFFECTS, SmokeEffect))
    return not isinstance(effect, SmokeEffect)


class Stance(Record, frozen=True):
    """A fighter's `kind` of stance, until its side's turn in round `until`. An aim has a `modifier`."""

    kind: StanceKind
    until: int
    target_id: int | None = None
    modifier: int = 0


class ManoeuvreUsage(Record, frozen=True, array_like=True):
    """How often a fighter has used the manoeuvre called `name`, and the last round in which it did."""

    name: str
    count: int
    round: int


class Area(Record, frozen=True):
    """The area within `radius` metres of `cell` or `position`. `entity_ids` lists those in it that have neither."""

    radius: int
    cell: Cell | None = None
    position: int | None = None
    entity_ids: tuple[int, ...] = ()


class Smoke(Record, frozen=True):
    """Smoke in `area`, until the turn of `side` in round `until`."""

    area: Area
    until: int
    side: str


class Blast(Record, frozen=True):
    """The `effects` of an area attack on one target, whose `power` is divided by `divisor` (X7).

    `origin` is the cell that it pushes away from.
    """

    effects: tuple[ManoeuvreEffect, ...]
    divisor: int = 1
    origin: Cell | None = None
