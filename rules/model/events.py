"""Events: the results of actions, with their calculations. Cards, details and the log are rendered from them.

A value is None if it is hidden from the viewer (see `rules.visibility`). Tags and encoded field names are stored.
"""

from typing import Any, Literal

from msgspec import field

from rules.core.enums import (
    Aim,
    Cover,
    CriticalResult,
    DamageType,
    Defence,
    EffectScope,
    FireMode,
    Light,
    Manoeuvre,
    Part,
    Rank,
    RecoveryStatus,
    Surface,
    Temperament,
    Weather,
)
from rules.core.record import EntityRef, NamedRecord, Record
from rules.model.battle_map import Terrain
from rules.model.cells import Cell
from rules.model.fight import Reaction
from rules.model.manoeuvres import Area, StanceKind


class Modifier(Record, frozen=True, array_like=True):
    """One term of a sum. `reason` is a phrase key; `label` and `ja` name an effect, manoeuvre or custom ability."""

    reason: str
    value: int
    label: str = ""
    ja: str = ""


class CheckResult(Record, frozen=True):
    """A rolled check (C1). `margin` is `modifiers` minus `opposing_modifiers`; `chance` is its percentage.

    `successes` is the hit count of full auto. `rolls` has one element, except in an `AttackRolled` without `bullets`.
    """

    modifiers: tuple[Modifier, ...] | None = field(name="own")
    opposing_modifiers: tuple[Modifier, ...] | None = field(name="against")
    margin: int | None
    chance: int | None
    rolls: tuple[int, ...]
    successes: int


class PowerCalculation(Record, frozen=True):
    """The power of an attack (D1, step 1): `total` = (`weapon` + `bonus`) × `times` ÷ `divisor`."""

    total: int
    weapon: int | None
    bonus: int = 0
    times: float = 1
    divisor: int = 1


class DamageCalculation(Record, frozen=True):
    """The damage of a blow (D1, steps 2 to 5): `raw` = (power − `armour` − `cover` − `skull`) × `multiplier`.

    `damage` is `raw` after the hit location's cap. `threshold` is the most damage that gives the same rank.
    """

    raw: int
    damage: int
    threshold: int | None
    armour: int = 0
    cover: int = 0
    skull: int = 0
    multiplier: float = 1


class BaseEvent(Record, frozen=True, tag_field="event"):
    """The base class of events. The encoded `event` field holds the subclass's tag."""


class EntityEvent(BaseEvent, frozen=True):
    """An event about one fighter or vehicle. It is hidden from viewers who cannot see `subject`."""

    subject: EntityRef = field(name="who")


class FightOpened(BaseEvent, frozen=True, tag="opened"):
    """A fight was created and its lobby opened."""

    title: str = ""


class EntityAdded(EntityEvent, frozen=True, tag="arrived"):
    """A fighter or vehicle entered the fight or was revealed. A `how` of `asked` is a pending join request."""

    how: Literal["joined", "added", "returned", "asked", "revealed", "vehicle"]
    side: str = ""


class EntityRemoved(EntityEvent, frozen=True, tag="departed"):
    """A fighter or vehicle left the fight, or its join request was declined."""

    how: Literal["left", "removed", "declined", "stayed_home"]


class FightBegan(BaseEvent, frozen=True, tag="begun"):
    """The lobby closed and play began. `surprise` is the side that has surprise, if any."""

    surprise: str = ""


class RoundBegan(BaseEvent, frozen=True, tag="round_began"):
    """A new round began."""

    round: int


class TurnBegan(BaseEvent, frozen=True, tag="turn_began"):
    """The turn of `side` began. `fighters` are those that may act in it."""

    side: str
    fighters: tuple[EntityRef, ...]


class TurnEndedEarly(BaseEvent, frozen=True, tag="turn_cut"):
    """A turn was ended before `fighters` had acted: by the timer if `timed`, otherwise by a GM."""

    fighters: tuple[EntityRef, ...]
    timed: bool = False


class FightDecided(BaseEvent, frozen=True, tag="decided"):
    """Only `side` is still fighting. An empty `side` means that no side is.

    If `escaped` lists any fighter of another side (V11), nobody has won.
    """

    side: str
    escaped: tuple[EntityRef, ...] = ()


class FightEnded(BaseEvent, frozen=True, tag="ended"):
    """The fight ended after `rounds` rounds."""

    rounds: int


class AttackDeclared(EntityEvent, frozen=True, tag="threatened"):
    """An attack was declared, and is pending until `target` chooses a defence."""

    target: EntityRef
    weapon: NamedRecord
    manoeuvre: NamedRecord | None = None


class AttackRolled(EntityEvent, frozen=True, tag="attacked"):
    """An attack by `subject` was rolled.

    `part` is the hit location, and `stray` is why it differs from `aim`. `rounds_left` is the weapon's remaining
    ammunition. `overrides` lists the user-entered values that replaced those of the fight's state.

    `bullets` is the number of rounds of full auto. Full auto stored without it has one roll for each round.

    A ranged attack on a map has `shot_cells`, the attacker's and the target's, and the `map_cover` between them. The
    map then gave the distance and the cover, unless `overrides` replaces them.

    A `manoeuvre` without a blow has no `part` or `power`. `protected` is the intended target, whose guard took the
    attack. `bystander` is the target's captive, which the shot hit instead (X2).
    """

    target: EntityRef
    weapon: NamedRecord
    defence: Defence
    check: CheckResult
    hit: bool
    aim: Aim | None = None
    part: Part | None = None
    location_roll: int | None = None
    stray: Literal["near_miss", "lucky", "strayed"] | None = None
    critical: bool = False
    power: PowerCalculation | None = None
    mode: FireMode = FireMode.SINGLE
    distance: int | None = None
    rounds_left: int | None = field(default=None, name="left")
    overrides: tuple[Modifier, ...] = field(default=(), name="typed")
    unaware: bool = False
    driver: EntityRef | None = None
    bullets: int | None = None
    shot_cells: tuple[Cell, Cell] | None = None
    map_cover: Cover | None = None
    manoeuvre: NamedRecord | None = None
    reaction: Reaction | None = None
    protected: EntityRef | None = None
    bystander: EntityRef | None = None

    @property
    def bullet_count(self) -> int:
        """The number of rounds of full auto fired at `target`, in either stored form."""
        return self.bullets or len(self.check.rolls)


class AttackCancelled(EntityEvent, frozen=True, tag="called_off"):
    """A pending attack was cancelled. `refunded` is whether the attacker got its action back."""

    target: EntityRef
    reason: str
    refunded: bool


class ManoeuvreUsed(EntityEvent, frozen=True, tag="manoeuvre"):
    """`subject` used a `manoeuvre` that is neither an attack nor an area. `check` is None if it needs none."""

    manoeuvre: NamedRecord
    target: EntityRef | None = None
    check: CheckResult | None = None
    is_opposed: bool = False


class AreaPlaced(EntityEvent, frozen=True, tag="area"):
    """An area attack with the weapon or manoeuvre `source` landed in `area`. It scattered if `check` failed (X7)."""

    source: NamedRecord
    area: Area
    check: CheckResult | None = None
    target: EntityRef | None = None
    target_cell: Cell | None = None
    smoke_rounds: int = 0


class BlastResolved(EntityEvent, frozen=True, tag="blast"):
    """An area attack with `source` reached `subject`. `check` is its roll to dodge, which halves the blow.

    `power` is that of the blow, if any, after dividing by `divisor` for the distance, and after the dodge.
    """

    source: NamedRecord
    defence: Defence
    check: CheckResult | None = None
    divisor: int = 1
    power: int | None = None
    part: Part | None = None
    location_roll: int | None = None
    attacker_id: int | None = None


class SmokeCleared(BaseEvent, frozen=True, tag="smoke_cleared"):
    """A cloud of smoke expired."""


class HoldChanged(EntityEvent, frozen=True, tag="hold"):
    """`holder` began to hold `subject` or, if `ended`, stopped (X2)."""

    holder: EntityRef
    ended: bool = False


class StanceChanged(EntityEvent, frozen=True, tag="stance"):
    """`subject` took a stance toward `target`, if any. If `is_lost`, the stance ended before its time."""

    kind: StanceKind
    target: EntityRef | None = None
    is_lost: bool = False


class DamageApplied(EntityEvent, frozen=True, tag="damaged"):
    """Damage was applied without an attack roll (L12)."""

    power: int
    type: DamageType
    part: Part | None = None
    location_roll: int | None = None


class BlowLanded(EntityEvent, frozen=True, tag="struck"):
    """One blow hit `subject`.

    `rank` is the rank of this blow alone, and `merged_rank` is the result of merging it with existing wounds (W2).
    `penalty` is the fighter's total wound penalty after the blow (W3).
    """

    part: Part
    type: DamageType
    power: int
    calculation: DamageCalculation | None = field(name="harm")
    rank: Rank
    merged_rank: Rank = field(name="became")
    penalty: int


class ConditionChanged(EntityEvent, frozen=True, tag="suffered"):
    """The condition of a fighter or vehicle changed. `part` or `item` is set if the change concerns one.

    The `item` of a push names the cell that it ends in.
    """

    condition: Literal[
        "disabled",
        "blinded",
        "dropped",
        "broke",
        "fell",
        "out",
        "stun_over",
        "out_of_control",
        "in_control",
        "wrecked",
        "stunned",
        "knocked_out",
        "woke",
        "treated",
        "pushed",
        "surrendered",
        "defiant",
        "interrupted",
        "flat_tyre",
    ] = field(name="what")
    part: Part | None = None
    item: NamedRecord | None = field(default=None, name="thing")


class CriticalRolled(EntityEvent, frozen=True, tag="critical_rolled"):
    """A roll on the critical hit table (L9)."""

    roll: int
    result: CriticalResult


class CheckRolled(EntityEvent, frozen=True, tag="checked"):
    """A check other than an attack was rolled. `opponent` is set if it was opposed.

    `vehicle` is the target of a ram or a leap. A `control` check is a driver's recovery check that costs no action.
    """

    purpose: Literal["check", "footing", "drive", "ram", "leap", "control"]
    ability: Modifier
    check: CheckResult
    opponent: EntityRef | None = None
    manoeuvre: Manoeuvre | None = None
    secret: bool = False
    vehicle: EntityRef | None = None


class ActionPerformed(EntityEvent, frozen=True, tag="did"):
    """An action without a roll was performed. `action_key` and `variant`, such as a posture, select its phrase."""

    action_key: str = field(name="deed")
    item: NamedRecord | None = field(default=None, name="thing")
    amount: int | None = None
    variant: str = field(default="", name="shade")


class Moved(EntityEvent, frozen=True, tag="moved"):
    """The `subject` moved by `metres`. `position` is its new position, if it has one.

    On a map, `path` is that of a `MoveTrace`, and `is_interrupted` is whether something unseen ended the move early.
    If `is_path_hidden`, viewers who do not own `subject` get only the last cell, and 0 metres (M7).
    """

    metres: int
    position: int | None = None
    toward: EntityRef | None = None
    ran: bool = False
    path: tuple[Cell, ...] = ()
    is_interrupted: bool = False
    is_path_hidden: bool = False


class VehicleDamaged(EntityEvent, frozen=True, tag="dented"):
    """A blow hit a vehicle (V5). `total` is its accumulated damage, including this blow's `damage`."""

    power: int
    armour: int
    damage: int
    total: int
    durability: int


class SceneSet(BaseEvent, frozen=True, tag="scene_set"):
    """The surface and weather were set."""

    surface: Surface
    weather: Weather


class LightSet(BaseEvent, frozen=True, tag="light_set"):
    """The scene's light was set. `modifier` is added to every attack."""

    light: Light
    modifier: int


class MapChanged(BaseEvent, frozen=True, tag="map_changed"):
    """A GM changed the map called `label`, or its `cells`, such as `C3:F3`. If `is_hidden`, only GMs may know."""

    change: Literal[
        "loaded", "cleared", "placed", "painted", "fog_on", "fog_off", "opened", "closed", "locked", "unlocked"
    ]
    label: NamedRecord = NamedRecord()
    cells: str = ""
    terrain: Terrain = Terrain.FLOOR
    fighters: tuple[EntityRef, ...] = ()
    is_hidden: bool = False


class Healed(EntityEvent, frozen=True, tag="healed"):
    """The wound of `rank` or the disabled `part` was healed. If both are None, everything was."""

    rank: Rank | None = None
    part: Part | None = None


class FieldEdited(EntityEvent, frozen=True, tag="edited"):
    """A GM changed `field` from `old` to `new`. `label` names the ability or item concerned, if any."""

    field: str
    old: Any
    new: Any
    label: str = ""


class EffectChanged(EntityEvent, frozen=True, tag="affected"):
    """The `Effect` called `name` was added or, if `ended`, removed. `rounds` is its duration."""

    name: str
    modifier: int | None = None
    column: EffectScope | None = None
    rounds: int | None = None
    ended: bool = False
    ja: str = ""


class RecoveryRolled(EntityEvent, frozen=True, tag="recovered"):
    """The recovery of a disabled `part` was resolved (L11). `mending` is the result, and `days` the healing time."""

    part: Part
    mending: RecoveryStatus
    roll: int | None = None
    vitality: int | None = None
    days: int = 0


class AccessChanged(BaseEvent, frozen=True, tag="seated"):
    """The fight's access control or pause state changed. `user` is a user ID, which the rules do not interpret."""

    change: Literal[
        "shared",
        "assigned",
        "kicked",
        "taken_over",
        "closed",
        "paused",
        "resumed",
        "idle",
        "abandoned",
        "declined",
        "withdrawn",
        "forfeited",
    ] = field(name="what")
    user: int = 0
    fighter: EntityRef | None = None


class AutoPlayChanged(BaseEvent, frozen=True, tag="auto"):
    """The computer started or stopped playing `side`, or paused or resumed every side that it plays.

    `is_hidden` is whether only GMs may know.
    """

    change: Literal["started", "stopped", "paused", "rewound", "limit", "resumed"]
    side: str = ""
    level: str = ""
    is_hidden: bool = False


class TimersChanged(BaseEvent, frozen=True, tag="timers"):
    """The fight has its own timers, of which 0 is off, or with `is_default` those of its guild again."""

    turn_seconds: int = 0
    defence_seconds: int = 0
    is_default: bool = False


class StepsRewound(BaseEvent, frozen=True, tag="rewound"):
    """Steps were undone or redone. `summaries` has one event for each of the first few.

    If any of the steps had hidden events, `public` is the same event computed from the public ones alone.
    """

    steps: tuple[int, ...]
    summaries: tuple[Event, ...] = field(name="gists")
    redo: bool = False
    public: StepsRewound | None = None


class StepSummary(BaseEvent, frozen=True, tag="batch"):
    """The summary of a step that concerned several fighters. `example` is set if the same happened to each."""

    fighters: tuple[EntityRef, ...]
    example: Event | None = None


class AttackEstimate(Record, frozen=True):
    """An attack that the computer opponent considered, with its chances to hit and to defeat `target`."""

    target: EntityRef
    weapon: NamedRecord
    hit_percent: int
    stop_percent: int
    aim: Aim | None = None
    mode: FireMode = FireMode.SINGLE
    bullets: int = 1


class Alternative(Record, frozen=True):
    """An action that the computer opponent considered: an `attack`, or else one that would emit `example`.

    `score` is the expected change in the ratio of the sides' strengths, in percent.
    """

    score: float
    attack: AttackEstimate | None = None
    example: Event | None = None


MovePurpose = Literal["advance", "line", "flank", "cover", "distance", "chokepoint", "door", "search", "flee"]


class PlannedMove(Record, frozen=True):
    """The reason for a move to `cell` on a map, or for opening the door in it."""

    purpose: MovePurpose
    cell: Cell
    is_after_action: bool = False


class Choice(Record, frozen=True):
    """The reason for the action of `fighter`. `win_percent` is its estimate of its side's chance to win.

    `alternatives` are in order of preference, and `chosen_index` is the one that was applied, if any.
    """

    fighter: EntityRef
    reason: Literal["best", "idle", "beaten", "stalemate", "search", "fallback"]
    temperament: Temperament | None = None
    win_percent: int | None = None
    alternatives: tuple[Alternative, ...] = ()
    chosen_index: int | None = None
    moves: tuple[PlannedMove, ...] = ()


class TurnExplained(BaseEvent, frozen=True, tag="explained"):
    """The reasons for the choices that the computer opponent made at `level`. Only GMs see it."""

    level: str
    choices: tuple[Choice, ...]


class Spoke(EntityEvent, frozen=True, tag="spoke"):
    """A user's `text`, in character. It is the first event of its step. `portrait` is the speaker's at that time."""

    text: str
    portrait: str = ""


Event = (
    FightOpened
    | EntityAdded
    | EntityRemoved
    | FightBegan
    | RoundBegan
    | TurnBegan
    | TurnEndedEarly
    | FightDecided
    | FightEnded
    | AttackDeclared
    | AttackRolled
    | AttackCancelled
    | ManoeuvreUsed
    | AreaPlaced
    | BlastResolved
    | SmokeCleared
    | HoldChanged
    | StanceChanged
    | DamageApplied
    | BlowLanded
    | ConditionChanged
    | CriticalRolled
    | CheckRolled
    | ActionPerformed
    | Moved
    | VehicleDamaged
    | SceneSet
    | LightSet
    | MapChanged
    | Healed
    | FieldEdited
    | EffectChanged
    | RecoveryRolled
    | AccessChanged
    | AutoPlayChanged
    | TimersChanged
    | StepsRewound
    | StepSummary
    | TurnExplained
    | Spoke
)
