"""The game's enums. Their values are stored in the database and in exported files, so they must never change."""

from enum import StrEnum

ABILITIES = ("brawl", "shoot", "acrobatics")
PLAYERS = "Players"
ENEMIES = "Enemies"
NEUTRAL = "neutral_side_without_turns_or_enemies"
"""The neutral side (S2). It exceeds `MAX_NAME_LENGTH`, so it cannot equal a side that a user has named."""


class Rank(StrEnum):
    """The severity of a wound, in ascending order (W1).

    `level` is the index in that order. `is_promotable` is whether two wounds of this rank merge into the next (W2).
    """

    UNHURT = "unhurt"
    SCRATCH = "scratch"
    LIGHT = "light"
    MEDIUM = "medium"
    SERIOUS = "serious"
    DYING = "dying"
    DEAD = "dead"

    def __init__(self, value: str) -> None:
        self.level = len(type(self).__members__)
        self.is_promotable = value not in ("unhurt", "scratch", "dead")

    @property
    def next_rank(self) -> Rank:
        return RANKS[self.level + 1]


RANKS = tuple(Rank)


class Part(StrEnum):
    """A hit location (L1).

    `side` is `left`, `right` or empty. `kind` is the value without its side, such as `arm`. `zone` is the field of
    `Armour` that protects the part.
    """

    TORSO = "torso"
    HEAD = "head"
    VITALS = "vitals"
    BRAIN = "brain"
    LEFT_ARM = "left_arm"
    RIGHT_ARM = "right_arm"
    LEFT_HAND = "left_hand"
    RIGHT_HAND = "right_hand"
    LEFT_LEG = "left_leg"
    RIGHT_LEG = "right_leg"
    LEFT_FOOT = "left_foot"
    RIGHT_FOOT = "right_foot"
    LEFT_EYE = "left_eye"
    RIGHT_EYE = "right_eye"
    WEAPON = "weapon"

    def __init__(self, value: str) -> None:
        self.side, _, self.kind = value.rpartition("_")
        self.is_limb = self.kind in ("arm", "hand", "leg", "foot")
        self.zone = "limbs" if self.is_limb else "head" if self.kind in ("head", "brain", "eye") else "body"


class Aim(StrEnum):
    """The location that an attack is aimed at (L1).

    `part` is the targeted `Part`, or None if it is rolled or a vehicle's (V9). `slit` is whether the aim is at a
    helmet's eye slit. Posted buttons depend on the order of the members.
    """

    TORSO = "torso"
    RANDOM = "random"
    HEAD = "head"
    VITALS = "vitals"
    BRAIN = "brain"
    LEFT_ARM = "left_arm"
    RIGHT_ARM = "right_arm"
    LEFT_HAND = "left_hand"
    RIGHT_HAND = "right_hand"
    LEFT_LEG = "left_leg"
    RIGHT_LEG = "right_leg"
    LEFT_FOOT = "left_foot"
    RIGHT_FOOT = "right_foot"
    LEFT_EYE = "left_eye"
    RIGHT_EYE = "right_eye"
    LEFT_EYE_SLIT = "left_eye_slit"
    RIGHT_EYE_SLIT = "right_eye_slit"
    WEAPON = "weapon"
    TYRE = "tyre"

    def __init__(self, value: str) -> None:
        self.slit = value.endswith("_slit")
        self.part = None if value in ("random", "tyre") else Part(value.removesuffix("_slit"))


BODY_AIMS = tuple(aim for aim in Aim if aim is not Aim.TYRE)
"""The aims that apply to a fighter."""


class Posture(StrEnum):
    """A fighter's posture, which affects its modifiers (C3) and movement (T4)."""

    STANDING = "standing"
    PROPPED = "propped"
    SITTING = "sitting"
    PRONE = "prone"


class Defence(StrEnum):
    """The defence that a target uses against one attack (A2, X9)."""

    DODGE = "dodge"
    PARRY = "parry"
    BLOCK = "block"
    NONE = "none"
    DIVE = "dive"
    COUNTER = "counter"


class Standing(StrEnum):
    """A standing order: the defence that a fighter uses without a prompt.

    `ASK` prompts for each attack. `BEST` selects the strongest available defence.
    """

    ASK = "ask"
    BEST = "best"
    DODGE = "dodge"
    PARRY = "parry"
    BLOCK = "block"
    NONE = "none"
    DIVE = "dive"
    COUNTER = "counter"


class Temperament(StrEnum):
    """The behaviour profile of a computer-controlled fighter, which weights its evaluation of actions."""

    BRUTE = "brute"
    SOLDIER = "soldier"
    COWARD = "coward"
    BOSS = "boss"


class WeaponClass(StrEnum):
    """How a weapon is used, which determines its attack ability and the defences against it."""

    MELEE = "melee"
    THROWN = "thrown"
    BOW = "bow"
    GUN = "gun"


class DamageType(StrEnum):
    """The type of a weapon's damage, which selects the multiplier for each hit location (D2)."""

    CRUSHING = "crushing"
    CUTTING = "cutting"
    IMPALING = "impaling"
    BULLET = "bullet"


class Payload(StrEnum):
    """What a weapon with a blast radius does to those in it (X7, X8)."""

    DAMAGE = "damage"
    STUN = "stun"
    SMOKE = "smoke"


class Motion(StrEnum):
    """Whether a weapon is swung or thrust."""

    SWING = "swing"
    THRUST = "thrust"


class Size(StrEnum):
    """A weapon's size category."""

    LONG = "long"
    SMALL = "small"


class LimbRequirement(StrEnum):
    """The usable limbs that a weapon requires (A4)."""

    ONE_HAND = "one_hand"
    TWO_HANDS = "two_hands"
    LEGS = "legs"
    NOTHING = "nothing"


class FireMode(StrEnum):
    """A gun's fire mode. Posted buttons depend on the order of the members."""

    SINGLE = "single"
    BURST = "burst"
    AUTO = "auto"


class ItemLocation(StrEnum):
    """Where an owned weapon is. At most one is `HELD`; `CARRIED` is on the body but not in hand."""

    CARRIED = "carried"
    HELD = "held"
    DROPPED = "dropped"
    BROKEN = "broken"


class Cover(StrEnum):
    """How much of a fighter is behind cover (G2)."""

    NONE = "none"
    PARTIAL = "partial"
    FULL = "full"


class Presence(StrEnum):
    """Whether a fighter is on the field.

    `HIDDEN` is on the field but not visible to players. `WAITING` has asked to join and awaits a GM's approval. `GONE`
    has left the fight.
    """

    PRESENT = "present"
    HIDDEN = "hidden"
    WAITING = "waiting"
    GONE = "gone"


class RecoveryStatus(StrEnum):
    """The result of a disabled part's recovery roll (L11).

    `DAYS` heals after a number of days, `TREATMENT` does not heal with time alone, and `BLIND` is an eye that failed
    its roll.
    """

    UNROLLED = "unrolled"
    RESTORED = "restored"
    DAYS = "days"
    TREATMENT = "treatment"
    BLIND = "blind"


class CriticalResult(StrEnum):
    """A result of the critical hit table (L9)."""

    DIES = "dies"
    UNCONSCIOUS = "unconscious"
    BOTH_EYES = "both_eyes"
    ONE_EYE = "one_eye"
    PRONE = "prone"
    NOTHING = "nothing"
    SCAR = "scar"
    DROPS = "drops"
    STUNNED = "stunned"


class ModifierColumn(StrEnum):
    """A column of the modifier table (C3): the kind of roll that a modifier applies to."""

    CHECK = "check"
    MELEE = "melee"
    RANGED = "ranged"
    DRIVING = "driving"
    DEFENCE = "defence"


class EffectScope(StrEnum):
    """The rolls that a GM's effect applies to: one `ModifierColumn`, or both attack columns."""

    ATTACK = "attack"
    MELEE = "melee"
    RANGED = "ranged"
    DEFENCE = "defence"
    CHECK = "check"
    DRIVING = "driving"

    @property
    def columns(self) -> tuple[ModifierColumn, ...]:
        return (ModifierColumn.MELEE, ModifierColumn.RANGED) if self is EffectScope.ATTACK else (ModifierColumn(self),)


class TerrainGrade(StrEnum):
    """A vehicle's terrain capability, which selects its modifier on each `Surface` (V2)."""

    ALL_TERRAIN = "all_terrain"
    OFF_ROAD = "off_road"
    ROAD_ONLY = "road_only"


class Surface(StrEnum):
    """The surface that vehicles drive on (V2)."""

    ROAD = "road"
    BAD_ROAD = "bad_road"
    DIRT = "dirt"
    SNOW = "snow"
    ICE = "ice"


class Light(StrEnum):
    """The scene's light, which modifies every attack (S1)."""

    BRIGHT = "bright"
    DIM = "dim"
    DARK = "dark"


class Weather(StrEnum):
    """The weather, which modifies driving checks (V2)."""

    CLEAR = "clear"
    RAIN = "rain"
    HEAVY_RAIN = "heavy_rain"


class Manoeuvre(StrEnum):
    """The purpose of a driving check. `RECOVER` regains control of the vehicle."""

    STEADY = "steady"
    ACCELERATE = "accelerate"
    BRAKE = "brake"
    TURN = "turn"
    RECOVER = "recover"
