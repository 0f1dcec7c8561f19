"""The outcomes of manoeuvres, reactions and blasts, computed by the rules and cached for equal states."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai.outcomes import AimOutcomes, AttackMethod, Distribution, FighterState, OutcomeCache
from rules.ai.rates import Geometry
from rules.core.enums import ENEMIES, PLAYERS, Aim, Standing
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.dice.sources import ExhaustiveDice, MaximumDice
from rules.mechanics import attack_resolution, checks, defences, weapons
from rules.mechanics.attack_resolution import StrikePlan
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import usage
from rules.mechanics.manoeuvres import blasts, effects, lookup
from rules.model import manoeuvres as model
from rules.model.actions import UseManoeuvre
from rules.model.fight import Fight, Strike
from rules.model.manoeuvres import Affects, Blast, CombatManoeuvre, Cost, ManoeuvreEffect, StanceKind

# The ids in a probe fight. Id 1 is the vehicle of a `FighterState.scene`.
USER_ID, TARGET_ID, _ALLY_ID = 2, 3, 4
# The expected duration of a hold, since either fighter may end it.
_HOLD_ROUNDS = 2
# A longer duration is worth no more, since the fight may be decided by then.
_MAX_ROUNDS = 2.5
# Only this many targets of a manoeuvre on a group are evaluated.
_MAX_GROUP_SIZE = 8
_VALUED_STANCES = (StanceKind.PROTECT, StanceKind.WATCH)
_PROBED_RECIPIENTS = (Affects.SELF, Affects.ALLY, Affects.ENEMY)


class Change(NamedTuple):
    """With `chance`, the fighter `fighter_id` changes to `state` and gains `stances`, which no state records."""

    chance: float
    fighter_id: int
    state: FighterState
    stances: tuple[model.Stance, ...]


class Blow(NamedTuple):
    """A strike by `method` at `margin`, which excludes the aim."""

    method: AttackMethod
    margin: int


class Prospect(NamedTuple):
    """The results of `manoeuvre`: its `blow`, if any, and the `changes` of its other effects, which last `rounds`."""

    manoeuvre: CombatManoeuvre
    changes: tuple[Change, ...]
    blow: Blow | None
    rounds: float


class Repertoire(NamedTuple):
    """A fighter's manoeuvres. The prospects of those in `probed` depend only on the states of the user and the target.

    `own_names` are the names of those that come from its sheet or its weapons.
    """

    probed: tuple[CombatManoeuvre, ...]
    probed_kinds: frozenset[tuple[Affects, Cost]]
    areas: tuple[CombatManoeuvre, ...]
    others: tuple[CombatManoeuvre, ...]
    own_names: frozenset[str]


class ProspectCache:
    def __init__(self, outcomes: OutcomeCache) -> None:
        self._outcomes, self._rules = outcomes, outcomes.rules
        self._repertoires: dict[FighterState, Repertoire] = {}
        self._prospects: dict[Hashable, list[Prospect]] = {}
        self._reactions: dict[Hashable, AimOutcomes | None] = {}
        self._blast_states: dict[Hashable, Distribution[FighterState]] = {}

    def get_repertoire(self, state: FighterState) -> Repertoire:
        if (repertoire := self._repertoires.get(state)) is None:
            self._outcomes.work += 1
            manoeuvres = lookup.list_manoeuvres(self._rules, state.fighter)
            areas = tuple(manoeuvre for manoeuvre in manoeuvres if manoeuvre.affects is Affects.AREA)
            repertoire = self._repertoires[state] = Repertoire(
                tuple(manoeuvre for manoeuvre in manoeuvres if manoeuvre.affects in _PROBED_RECIPIENTS),
                frozenset((manoeuvre.affects, manoeuvre.cost) for manoeuvre in manoeuvres),
                areas,
                tuple(item for item in manoeuvres if item.affects not in (*_PROBED_RECIPIENTS, Affects.AREA)),
                frozenset(manoeuvre.name for manoeuvre in (*areas, *state.fighter.manoeuvres)),
            )
        return repertoire

    def list_prospects(
        self, user: FighterState, target: FighterState, affects: Affects, cost: Cost, weapon_name: str | None
    ) -> list[Prospect]:
        """Return the prospects on `target` of the manoeuvres with `affects` and `cost`, in a probe fight.

        One that uses a weapon uses `weapon_name`, and is omitted if that is None.
        """
        if (prospects := self._prospects.get(key := (user, target, affects, cost, weapon_name))) is None:
            prospects = self._prospects[key] = []
            context = None
            for manoeuvre in self.get_repertoire(user).probed:
                if (
                    manoeuvre.affects is affects
                    and manoeuvre.cost is cost
                    and (weapon_name or not manoeuvre.uses_weapon)
                ):
                    context = context or self._create_probe(user, target, is_hostile=affects is Affects.ENEMY)
                    target_ids = () if affects is Affects.SELF else (TARGET_ID,)
                    action = UseManoeuvre(
                        USER_ID, manoeuvre.name, target_ids, weapon=weapon_name if manoeuvre.uses_weapon else None
                    )
                    with suppress(UserError):
                        prospects.append(self.build_prospect(context, action))
        return prospects

    def _create_probe(self, user: FighterState, target: FighterState, *, is_hostile: bool) -> RuleContext:
        """Return a fight in which `target` is in reach of `user`, has no cover and, if hostile, is outnumbered."""
        fighters = {
            USER_ID: replace(user.fighter, id=USER_ID, side=PLAYERS),
            TARGET_ID: replace(target.fighter, id=TARGET_ID, side=ENEMIES if is_hostile else PLAYERS),
            _ALLY_ID: replace(user.fighter, id=_ALLY_ID, side=PLAYERS),
        }
        state = replace(user.scene, sides=(PLAYERS, ENEMIES), acting_side=PLAYERS)
        return RuleContext(Fight(self._rules, state, fighters), MaximumDice())

    def build_prospect(self, context: RuleContext, action: UseManoeuvre) -> Prospect:
        """Return the prospect of `action`, which has no area, in `context`. Raise `UserError` if it is illegal."""
        self._outcomes.work += 2
        manoeuvre, plan = usage.plan_manoeuvre(context, action)
        changes = list(self.iter_changes(context, manoeuvre, manoeuvre.self_effects, action.by, action.by))
        blow, target_effects, chances = None, manoeuvre.effects, {}
        if isinstance(plan, StrikePlan):
            margin = self._get_margin(context, plan)
            chances[plan.target.id] = checks.get_chance(self._rules, margin) / 100
            if plan.has_blow:
                blow = Blow(self._outcomes.intern_method(plan), margin)
                target_effects = tuple(effect for effect in target_effects if effect is not manoeuvre.blow)
        elif isinstance(plan, usage.TargetedPlan):
            chances = {
                target.id: check.chance / 100 if check else 1.0 for target, check in plan.targets[:_MAX_GROUP_SIZE]
            }
        for target_id, chance in chances.items():
            target_changes = self.iter_changes(context, manoeuvre, target_effects, action.by, target_id)
            changes += (change._replace(chance=chance) for change in target_changes)
        return Prospect(manoeuvre, tuple(changes), blow, get_rounds(manoeuvre))

    def iter_changes(
        self,
        context: RuleContext,
        manoeuvre: CombatManoeuvre,
        applied_effects: Sequence[ManoeuvreEffect],
        user_id: int,
        target_id: int,
    ) -> Iterator[Change]:
        """Yield the certain changes that `applied_effects` of `manoeuvre` make when `target_id` receives them."""
        if not applied_effects:
            return
        self._outcomes.work += 2
        trial = context.fork(MaximumDice())
        effects.apply_effects(trial, manoeuvre.label, applied_effects, user_id, target_id)
        for fighter_id in sorted(trial.changed_ids):
            before, after = context.fighters[fighter_id], trial.fighters[fighter_id]
            stances = tuple(
                stance for stance in after.stances if stance.kind in _VALUED_STANCES and stance not in before.stances
            )
            yield Change(1.0, fighter_id, self._outcomes.intern_fighter(after, trial.state), stances)

    @staticmethod
    def _get_margin(context: RuleContext, plan: StrikePlan) -> int:
        """Return the margin of `plan` against the defence that the standing order of its target selects."""
        target = replace(context.fighters[plan.target.id], defence_plan=None)
        defence = defences.resolve_standing_order(target, target.standing_order, plan.item.weapon.kind)
        _, _, against = attack_resolution.get_opposition(context, plan, defence)
        return checks.sum_modifiers(plan.attack_modifiers) - checks.sum_modifiers(against)

    def get_blow_outcomes(self, blow: Blow, target: FighterState, aim: Aim | None) -> AimOutcomes | None:
        """Return the outcomes of `blow` with `aim`, or None if it is not allowed or cannot change `target`."""
        return next(iter(self._outcomes.get_outcomes(blow.method, target.lasting, blow.margin, (aim,))), None)

    def get_reaction(self, attacker: FighterState, target: FighterState, shot: Geometry | None) -> AimOutcomes | None:
        """Return the outcomes of a watcher's `shot` or, if that is None, of a counter. None means no effect."""
        if (key := (attacker, target, shot)) not in self._reactions:
            self._outcomes.work += 2
            self._reactions[key] = None
            context = self._create_probe(attacker, target, is_hostile=True)
            with suppress(UserError):
                item = weapons.require_ready_weapon(self._rules, attacker.fighter, is_melee=shot is None)
                distance, cover = shot or (0, None)
                strike = Strike(USER_ID, TARGET_ID, item.weapon.label, distance=distance, cover=cover)
                plan = attack_resolution.plan_strike(context, strike)
                blow = Blow(self._outcomes.intern_method(plan), self._get_margin(context, plan))
                self._reactions[key] = self.get_blow_outcomes(blow, target, None)
        return self._reactions[key]

    def get_blast_states(
        self, source: NamedRecord, blast: Blast, target: FighterState, order: Standing
    ) -> Distribution[FighterState]:
        """Return the states of `target` after `blast` from `source`, if it defends by the standing `order`."""
        if (states := self._blast_states.get(key := (source.name, blast, target, order))) is None:
            probe, dice = self._create_probe(target, target, is_hostile=True), ExhaustiveDice(("footing", "side"))
            strike = Strike(USER_ID, TARGET_ID, source, blast=blast)

            def resolve_blast() -> FighterState:
                self._outcomes.work += 1
                context = probe.fork(dice)
                blasts.resolve_blast(context, strike, order)
                return self._outcomes.intern_fighter(context.fighters[TARGET_ID], context.state)

            chances = dice.enumerate_outcomes(resolve_blast)
            states = self._blast_states[key] = _merge_similar_states(chances)
        return states


def _merge_similar_states(chances: dict[FighterState, Fraction]) -> Distribution[FighterState]:
    """Merge each state into the likeliest with the same wounds, posture and stun, since each is costly to evaluate."""
    groups: dict[Hashable, tuple[FighterState, float]] = {}
    for state, chance in sorted(chances.items(), key=lambda item: -item[1]):
        fighter = state.fighter
        key = (state.is_fighting, fighter.wounds, fighter.posture, fighter.stunned)
        representative, total = groups.get(key, (state, 0.0))
        groups[key] = representative, total + float(chance)
    return tuple(groups.values())


def get_rounds(manoeuvre: CombatManoeuvre) -> float:
    """Return the number of enemy turns for which the longest temporary effect of `manoeuvre` is worth counting."""
    rounds = 1
    for effect in (*manoeuvre.effects, *manoeuvre.self_effects):
        match effect:
            case model.ModifierEffect() | model.SmokeEffect():
                rounds = max(rounds, effect.rounds)
            case model.HoldEffect() | model.ReleaseEffect():
                rounds = max(rounds, _HOLD_ROUNDS)
    return min(rounds, _MAX_ROUNDS)
