"""Actions: immutable requests to change a fight. They refer to fighters and vehicles by id.

Each has an `ActionSpec` in `rules.engine.action_specs`. Posted components depend on class names, field names and
field order, so these must not change.
"""

from typing import Annotated, Any

from msgspec import Meta

from rules.core import limits
from rules.core.enums import (
    Aim,
    Cover,
    DamageType,
    Defence,
    EffectScope,
    FireMode,
    Light,
    Manoeuvre,
    Part,
    Posture,
    Rank,
    Standing,
    Surface,
    Weather,
)
from rules.core.limits import NonNegativeInt, PositiveInt, SignedInt
from rules.core.record import Action, Record
from rules.model.battle_map import BattleMap, Terrain
from rules.model.catalogue import Troop
from rules.model.cells import Cell
from rules.model.events import Choice
from rules.model.fighter import Claim, DefencePlan
from rules.model.sheet import Sheet
from rules.model.vehicle import VehicleModel


class FighterAction(Action, frozen=True):
    """An action performed by the fighter with id `by`."""

    by: int


class Join(Action, frozen=True):
    """`returning` is the id of a fighter that this player left earlier. `approved` is true when a GM joins."""

    sheet: Sheet
    side: str | None = None
    claim: Claim | None = None
    returning: int | None = None
    approved: bool = False


class Leave(FighterAction, frozen=True):
    pass


class Attack(FighterAction, frozen=True):
    """`pierce` shoots through the target's cover, and `through` through cover of the given durability.

    `distance` and `cover` override the fight's values. `defence` forces the target's defence, as for an unaware one.
    """

    targets: tuple[int, ...]
    weapon: str | None = None
    aim: Aim | None = None
    mode: FireMode = FireMode.SINGLE
    bullets: Annotated[int, Meta(ge=0, le=limits.MAX_BULLETS)] | None = None
    distance: NonNegativeInt | None = None
    cover: Cover | None = None
    through: NonNegativeInt | None = None
    pierce: bool = False
    modifier: SignedInt = 0
    defence: Defence | None = None


class UseManoeuvre(FighterAction, frozen=True):
    """X1. Use the manoeuvre, or the weapon with a blast radius, that is called `name`.

    An area is centred on `cell` or else on the first of `target_ids`. `weapon` and `aim` apply to a weapon's blow.
    """

    name: str
    target_ids: Annotated[tuple[int, ...], Meta(max_length=limits.MAX_FIGHTERS)] = ()
    cell: Cell | None = None
    modifier: SignedInt = 0
    weapon: str | None = None
    aim: Aim | None = None


class Defend(FighterAction, frozen=True):
    """Answer the prompt with id `prompt`, or else the oldest one. `always` also sets `how` as the standing order."""

    how: Standing
    always: bool = False
    prompt: int | None = None


class MakeCheck(FighterAction, frozen=True):
    """An ability check (C). With `opponent`, the difficulty is its `against` ability, or else its `ability`."""

    __test__ = False

    ability: str
    difficulty: SignedInt = 0
    opponent: int | None = None
    against: str | None = None
    modifier: SignedInt = 0
    secret: bool = False
    action: bool = False


class Reload(FighterAction, frozen=True):
    pass


class Nock(FighterAction, frozen=True):
    pass


class Draw(FighterAction, frozen=True):
    weapon: str | None = None


class Drop(FighterAction, frozen=True):
    weapon: str | None = None


class PickUp(FighterAction, frozen=True):
    """Pick up a weapon dropped by the fighter with id `owner`, which defaults to `by`."""

    weapon: str | None = None
    owner: int | None = None


class TakePosture(FighterAction, frozen=True):
    posture: Posture


class TakeCover(FighterAction, frozen=True):
    cover: Cover
    durability: NonNegativeInt | None = None


class Transform(FighterAction, frozen=True):
    form: str | None = None


class Yield(FighterAction, frozen=True):
    pass


class Other(FighterAction, frozen=True):
    text: str


class Pass(FighterAction, frozen=True):
    pass


class Move(FighterAction, frozen=True):
    """Negative `metres` move away from the entity `toward`, or toward lower positions if it is None."""

    metres: SignedInt | None = None
    toward: int | None = None


class MoveTo(FighterAction, frozen=True):
    """M3. Move to `cell` of the map."""

    cell: Cell


class UseDoor(FighterAction, frozen=True):
    """M3. Toggle the door at `cell`, or else the nearest in reach. `is_open` is the required result, if any."""

    cell: Cell | None = None
    is_open: bool | None = None


class Embark(FighterAction, frozen=True):
    """If `drive` is None, the fighter becomes the driver only if the vehicle has none."""

    vehicle: int
    drive: bool | None = None


class Disembark(FighterAction, frozen=True):
    pass


class SetSpeed(FighterAction, frozen=True):
    speed: NonNegativeInt


class Drive(FighterAction, frozen=True):
    """A driving check (V2), or a chase check (V6) if `rival` is a vehicle id."""

    manoeuvre: Manoeuvre = Manoeuvre.STEADY
    difficulty: SignedInt = 0
    rival: int | None = None
    modifier: SignedInt = 0


class Overtake(FighterAction, frozen=True):
    """V6. Pass the chased vehicle on reaching it, or stay level with it if `enabled` is false."""

    enabled: bool = True


class KeepPace(FighterAction, frozen=True):
    """V7. Match the speed of the vehicle with id `vehicle`."""

    vehicle: int


class Ram(FighterAction, frozen=True):
    """V8. Ram the vehicle with id `vehicle`."""

    vehicle: int
    modifier: SignedInt = 0


class Leap(FighterAction, frozen=True):
    """V10. Leap aboard the vehicle with id `vehicle`."""

    vehicle: int
    modifier: SignedInt = 0


class Load(FighterAction, frozen=True):
    ep: SignedInt
    vehicle: int | None = None


class AddNpcs(Action, frozen=True):
    """`player_position` is assigned to each player's fighter that has no position.

    A `battle_map` is loaded first, and the players' fighters are placed in `player_cells`, in order. A `light`
    replaces the scene's.
    """

    troops: tuple[Troop, ...]
    player_position: SignedInt | None = None
    battle_map: BattleMap | None = None
    has_fog: bool = False
    player_cells: tuple[Cell, ...] = ()
    light: Light | None = None


class AnswerJoinRequest(Action, frozen=True):
    fighter: int
    welcome: bool = True


class RemoveEntities(Action, frozen=True):
    targets: tuple[int, ...]


class RevealEntities(Action, frozen=True):
    targets: tuple[int, ...]


class Begin(Action, frozen=True):
    first: str | None = None
    surprise: str | None = None


class EndTurn(Action, frozen=True):
    timed: bool = False


class SetAway(Action, frozen=True):
    targets: tuple[int, ...]
    away: bool = True


class Volley(Action, frozen=True):
    """`attackers` defaults to the acting side's awaited NPCs, and `targets` to the other sides' fighters."""

    attackers: tuple[int, ...] = ()
    targets: tuple[int, ...] = ()
    count: PositiveInt | None = None


class FighterPlan(Record, frozen=True):
    """The turn of the fighter with id `by`: the free actions `before`, the first legal one of `options`, and `after`.

    `choice.alternatives` describes the leading `options`, in the same order. The fighter keeps `defence_plan` until its
    next turn.
    """

    by: int
    before: tuple[FighterAction, ...] = ()
    options: tuple[FighterAction, ...] = ()
    after: tuple[FighterAction, ...] = ()
    choice: Choice | None = None
    defence_plan: DefencePlan | None = None


class PlayTurn(Action, frozen=True):
    """Play `attackers` in one step: by their `plans`, made at `level`, or else by the default policy.

    `attackers` and `targets` have the defaults of `Volley`. A pending prompt of a listed fighter is answered first, by
    its element of `defences` or else with its best defence.
    """

    attackers: tuple[int, ...] = ()
    targets: tuple[int, ...] = ()
    plans: tuple[FighterPlan, ...] = ()
    defences: tuple[Defend, ...] = ()
    level: str = ""


class ApplyDamage(Action, frozen=True):
    targets: tuple[int, ...]
    power: NonNegativeInt
    type: DamageType = DamageType.CRUSHING
    part: Aim | None = None


class Heal(Action, frozen=True):
    """Heal the wound of `rank` or the disabled `part`, or everything if both are None."""

    targets: tuple[int, ...]
    rank: Rank | None = None
    part: Part | None = None


class EditField(Action, frozen=True):
    """`value` is built-in data of the field's type (see `field_edits`). `label` names a custom ability."""

    targets: tuple[int, ...]
    field: str
    value: Any
    label: str = ""


class SetEffect(Action, frozen=True):
    """Add the effect `name`, or remove it if `modifier` is None."""

    targets: tuple[int, ...]
    name: str
    modifier: SignedInt | None = None
    rounds: PositiveInt | None = None
    column: EffectScope | None = None


class AddVehicle(Action, frozen=True):
    model: VehicleModel
    driver: int | None = None
    crew: tuple[int, ...] = ()
    speed: NonNegativeInt = 0
    position: SignedInt | None = None


class ApplyCrashDamage(Action, frozen=True):
    vehicle: int


class SetEscapeGap(Action, frozen=True):
    """V11. Let `vehicle` escape once it leads every enemy by `metres`, or never if that is 0."""

    vehicle: int
    metres: NonNegativeInt


class SetScene(Action, frozen=True):
    surface: Surface | None = None
    weather: Weather | None = None
    light: Light | None = None


class LoadMap(Action, frozen=True):
    """The players' fighters are placed in `player_cells`, in order, and all others in their start areas."""

    battle_map: BattleMap
    has_fog: bool = False
    player_cells: tuple[Cell, ...] = ()


class ClearMap(Action, frozen=True):
    pass


class PlaceFighters(Action, frozen=True):
    """Place one fighter in `cell`, or several around it."""

    targets: tuple[int, ...]
    cell: Cell


class PaintTerrain(Action, frozen=True):
    """Fill the rectangle with the opposite corners `first` and `last`."""

    terrain: Terrain
    first: Cell
    last: Cell


class SetDoor(Action, frozen=True):
    """Set the state of the door at `cell`. If both `is_open` and `is_locked` are None, toggle it."""

    cell: Cell
    is_open: bool | None = None
    is_locked: bool | None = None


class SetFog(Action, frozen=True):
    enabled: bool


class EndFight(Action, frozen=True):
    pass
