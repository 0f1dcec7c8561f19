"""The allowlist for viewers who are not GMs. An event type, action key or field that is not listed is hidden."""

from typing import Any

from msgspec import NODEFAULT
from msgspec.structs import FieldInfo, fields, replace

from rules.core.record import Record
from rules.engine.action_specs import ACTION_SPECS
from rules.model import events
from rules.model.fight import FightState
from rules.model.fighter import Effect, Fighter
from rules.model.sheet import Item, Weapon
from rules.model.vehicle import Vehicle


class FieldPolicy:
    """Who may read each field of `record_type`. Each keyword lists field names, separated by spaces.

    `public` is for anyone who can see the record, `numbers` for those who know its fighter's numbers, and `gm_only`
    for GMs alone. `computed` fields pass through, and `redaction` or `fight_view` redacts their values.
    """

    def __init__(
        self, record_type: type[Record], *, public: str = "", numbers: str = "", computed: str = "", gm_only: str = ""
    ) -> None:
        self.record_type = record_type
        self.declared_fields = f"{public} {numbers} {computed} {gm_only}".split()
        allowed = f"{public} {computed}".split()
        self._unknown_overrides = {
            field.name: _get_default(field) for field in fields(record_type) if field.name not in allowed
        }
        self._known_overrides = {
            name: value for name, value in self._unknown_overrides.items() if name not in numbers.split()
        }

    def redact_record[R: Record](self, record: R, *, knows_numbers: bool = False) -> R:
        """Return `record` with each hidden field reset to its default, or to None if it has none."""
        overrides = self._known_overrides if knows_numbers else self._unknown_overrides
        return replace(record, **overrides) if overrides else record


def _get_default(field: FieldInfo) -> Any:
    if field.default_factory is not NODEFAULT:
        return field.default_factory()
    return None if field.default is NODEFAULT else field.default


FIGHTER = FieldPolicy(
    Fighter,
    public="""id name ja group side npc presence was_visible_before claim left_handed wounds disabled scars hurt
        posture stunned unconscious out away cover cover_durability position vehicle_id last_acted_round
        movement_used exposed cell portrait targeted_by holder_id captive_id has_escaped""",
    numbers="""form_index armour vitality strength spare last_attack temperament finishes_fallen manoeuvres
        manoeuvre_usage defence_plan""",
    computed="forms shield out_at gear standing_order effects stances",
    gm_only="unseen_by is_unseen is_undiscovered last_seen notes",
)
ITEM = FieldPolicy(Item, public="place loaded is_improvised", computed="weapon")
WEAPON = FieldPolicy(
    Weapon,
    public="name ja kind type motion size needs natural range calibre capacity ep modes shotgun blast payload",
    numbers="power durability",
)
EFFECT = FieldPolicy(Effect, public="name ja column until side", computed="modifier")
VEHICLE = FieldPolicy(
    Vehicle,
    public="""id name ja group hidden cruise load seats acceleration braking turning durability armour grade speed
        round_start_speed position cargo damage out_of_control crash_speed quarry overtaking flat_tyres
        escape_gap""",
    computed="driver",
)
FIGHT_STATE = FieldPolicy(
    FightState,
    public="title round turn prompts surface weather is_over last_move last_shot light",
    computed="sides acting_side previous_turn vehicles battle_map fog smoke",
)

PUBLIC_ACTION_KEYS = frozenset(*spec.public_events for spec in ACTION_SPECS)
RESTRICTED_ACTION_KEYS = frozenset(*spec.restricted_events for spec in ACTION_SPECS)

EVENTS = frozendict(
    (policy.record_type, policy)
    for policy in (
        FieldPolicy(events.FightOpened, public="title"),
        FieldPolicy(events.EntityAdded, public="subject how side"),
        FieldPolicy(events.EntityRemoved, public="subject how"),
        FieldPolicy(events.FightBegan, public="surprise"),
        FieldPolicy(events.RoundBegan, public="round"),
        FieldPolicy(events.TurnBegan, public="side fighters"),
        FieldPolicy(events.TurnEndedEarly, public="fighters timed"),
        FieldPolicy(events.FightDecided, public="side escaped"),
        FieldPolicy(events.FightEnded, public="rounds"),
        FieldPolicy(events.AttackDeclared, public="subject target weapon manoeuvre"),
        FieldPolicy(
            events.AttackRolled,
            public="""subject target weapon defence hit aim part location_roll critical mode distance rounds_left
                overrides unaware driver bullets shot_cells map_cover manoeuvre reaction protected bystander""",
            computed="check stray power",
        ),
        FieldPolicy(events.AttackCancelled, public="subject target reason refunded"),
        FieldPolicy(events.ManoeuvreUsed, public="subject manoeuvre target is_opposed", computed="check"),
        FieldPolicy(events.AreaPlaced, public="subject source area target target_cell smoke_rounds", computed="check"),
        FieldPolicy(
            events.BlastResolved,
            public="subject source defence divisor power part location_roll attacker_id",
            computed="check",
        ),
        FieldPolicy(events.SmokeCleared),
        FieldPolicy(events.HoldChanged, public="subject holder ended"),
        FieldPolicy(events.StanceChanged, public="subject kind target is_lost"),
        FieldPolicy(events.DamageApplied, public="subject power type part location_roll"),
        FieldPolicy(
            events.BlowLanded, public="subject part type power rank merged_rank penalty", numbers="calculation"
        ),
        FieldPolicy(events.ConditionChanged, public="subject condition part item"),
        FieldPolicy(events.CriticalRolled, public="subject roll result"),
        FieldPolicy(
            events.CheckRolled, public="subject purpose opponent manoeuvre secret vehicle", computed="ability check"
        ),
        FieldPolicy(events.ActionPerformed, public="subject action_key item amount variant"),
        FieldPolicy(
            events.Moved, public="subject position ran is_path_hidden", computed="metres toward path is_interrupted"
        ),
        FieldPolicy(events.VehicleDamaged, public="subject power armour damage total durability"),
        FieldPolicy(events.SceneSet, public="surface weather"),
        FieldPolicy(events.LightSet, public="light modifier"),
        FieldPolicy(events.Spoke, public="subject text portrait"),
        FieldPolicy(events.MapChanged, public="change label cells terrain is_hidden", computed="fighters"),
        FieldPolicy(events.Healed, public="subject rank part"),
        FieldPolicy(events.FieldEdited, public="subject field old new label"),
        FieldPolicy(events.EffectChanged, public="subject name ja column rounds ended", numbers="modifier"),
        FieldPolicy(events.RecoveryRolled, public="subject part mending roll days", numbers="vitality"),
        FieldPolicy(events.AccessChanged, public="change user fighter"),
        FieldPolicy(events.AutoPlayChanged, public="change side level is_hidden"),
        FieldPolicy(events.TimersChanged, public="turn_seconds defence_seconds is_default"),
        FieldPolicy(events.StepsRewound, public="steps redo", computed="summaries", gm_only="public"),
        FieldPolicy(events.StepSummary, computed="fighters example"),
        FieldPolicy(events.TurnExplained, gm_only="level choices"),
    )
)
