"""Exact outcomes of attacks, computed by the rules on every distinct roll and cached for equal situations.

As in `OddsCalculator`, the attack roll, the location and the damage are enumerated separately and then multiplied.
Here the results are the target's resulting states, so that the search can evaluate them. Critical hits are too rare
to affect a choice and would double the number of states, so they count as ordinary hits.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from rules.core.enums import Aim, Cover, FireMode, Light, Part, Presence, Standing
from rules.core.errors import UserError
from rules.dice.sources import ExhaustiveDice
from rules.mechanics import attack_resolution, damage, hit_locations, weapons
from rules.mechanics.attack_resolution import StrayReason, StrikePlan
from rules.mechanics.context import RuleContext
from rules.model.events import Modifier
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter, MovementUsed
from rules.model.manoeuvres import Stance, StanceKind
from rules.model.rulebook import Rulebook
from rules.model.sheet import Item
from rules.model.vehicle import Vehicle

_NO_MOVEMENT = MovementUsed()
# The id of the other fighter in the hold of an interned fighter.
_ABSENT_ID = -1
_SCENES = frozendict(
    ((bool(speed), light), FightState(round=1, vehicles={1: Vehicle(id=1, speed=speed)}, light=light))
    for speed in (0, 1)
    for light in Light
)
"""A first round with one vehicle, keyed by whether that is speeding and by the light."""

type Distribution[T] = tuple[tuple[T, float], ...]
type _AttackRoll = tuple[int, StrayReason | None]


class FighterState:
    """An interned fighter, without its identity, history, position and cover. Equal states are one object.

    `scene` is a `FightState` with only the light and a stand-in for the fighter's vehicle. `lasting` is the state
    without temporary conditions: holds, stances, timed effects, a stun and an improvised weapon.
    """

    __slots__ = ("fighter", "is_fighting", "lasting", "scene")

    def __init__(self, fighter: Fighter, scene: FightState) -> None:
        self.fighter, self.scene = fighter, scene
        self.is_fighting = fighter.is_fighting
        self.lasting = self


class AttackMethod:
    """An interned way to attack: the parts of `plan` that determine the damage, apart from the aim and the target."""

    __slots__ = ("plan",)

    def __init__(self, plan: StrikePlan) -> None:
        self.plan = plan


class AimOutcomes(NamedTuple):
    """The chances to hit and to defeat a target with `aim`, and the `chances` of each of its changed `states`."""

    aim: Aim | None
    hit_chance: float
    stop_chance: float
    states: tuple[FighterState, ...]
    chances: tuple[float, ...]


class OutcomeCache:
    """The outcomes under one rulebook. `work` counts the runs of the rules, and is the unit of every search budget."""

    def __init__(self, rules: Rulebook) -> None:
        self.rules = rules
        self.work = 0
        self._dice = ExhaustiveDice()
        self._context = RuleContext(Fight(rules), self._dice)
        self._states: dict[bytes, FighterState] = {}
        self._derived_states: dict[Hashable, FighterState] = {}
        self._methods: dict[Hashable, AttackMethod] = {}
        self._rolls: dict[Hashable, Distribution[_AttackRoll]] = {}
        self._parts: dict[Hashable, Distribution[Part]] = {}
        self._hit_states: dict[tuple[FighterState, damage.Hit], Distribution[FighterState]] = {}
        self._roll_states: dict[Hashable, Distribution[FighterState]] = {}
        self._aim_modifiers: dict[Hashable, list[tuple[Aim | None, Aim | None, int]]] = {}
        self._tables: dict[Hashable, tuple[AimOutcomes, ...]] = {}

    def intern_fighter(self, fighter: Fighter, state: FightState) -> FighterState:
        """Return the state of `fighter`, whose vehicle, if any, is in `state`."""
        is_speeding = fighter.vehicle_id is not None and state.vehicles[fighter.vehicle_id].is_speeding
        fighter = replace(
            fighter,
            id=0,
            name="",
            group="",
            side="",
            claim=None,
            presence=Presence.PRESENT,
            standing_order=Standing.BEST if fighter.standing_order is Standing.ASK else fighter.standing_order,
            last_acted_round=0,
            movement_used=_NO_MOVEMENT,
            last_attack=None,
            hurt=(),
            position=None,
            vehicle_id=None if fighter.vehicle_id is None else 1,
            cover=Cover.NONE,
            cover_durability=None,
            exposed=False,
            manoeuvre_usage=(),
            targeted_by=(),
            defence_plan=None,
        )
        key = msgpack.encode((fighter, is_speeding, state.light))
        if (interned := self._states.get(key)) is None:
            fighter = _normalize_fighter(fighter)
            interned = self._states[key] = self._states.setdefault(
                msgpack.encode((fighter, is_speeding, state.light)),
                FighterState(fighter, _SCENES[is_speeding, state.light]),
            )
            if (lasting := _remove_conditions(fighter)) != fighter:
                interned.lasting = self.intern_fighter(lasting, interned.scene)
        return interned

    def derive_state(self, state: FighterState, **changes: Hashable) -> FighterState:
        """Return `state` with `changes` to the fields of its fighter."""
        if (derived := self._derived_states.get(key := (state, *changes.items()))) is None:
            derived = self._derived_states[key] = self.intern_fighter(replace(state.fighter, **changes), state.scene)
        return derived

    def intern_method(self, plan: StrikePlan) -> AttackMethod:
        attacker, strike, blow = plan.attacker, plan.strike, plan.manoeuvre and plan.manoeuvre.blow
        key = (
            plan.item.weapon,
            attacker.form.damage_bonus,
            attacker.left_handed,
            strike.mode,
            strike.bullets,
            plan.power_divisor,
            plan.cover_armour,
            blow if blow and (blow.nonlethal or blow.power is not None) else None,
        )
        return self._methods.get(key) or self._methods.setdefault(key, AttackMethod(plan._replace(bystander=None)))

    def get_outcomes(
        self, method: AttackMethod, target: FighterState, margin: int, aims: tuple[Aim | None, ...]
    ) -> tuple[AimOutcomes, ...]:
        """Return the outcomes of each of `aims` that is allowed and can change `target`. `margin` excludes the aim."""
        key = (method, target, margin, aims)
        if (table := self._tables.get(key)) is None:
            rows = []
            for aim, effective_aim, modifier in self._list_aim_modifiers(method, target, aims):
                hit_chance, chances = 0.0, dict[FighterState, float]()
                for roll, roll_chance in self._get_rolls(method, effective_aim, margin + modifier):
                    hit_chance += roll_chance
                    for state, chance in self._get_roll_states(method, target, effective_aim, roll):
                        chances[state] = chances.get(state, 0.0) + roll_chance * chance
                if chances:
                    stop_chance = sum(chance for state, chance in chances.items() if not state.is_fighting)
                    rows.append(AimOutcomes(aim, hit_chance, stop_chance, tuple(chances), tuple(chances.values())))
            self.work += 1 + len(rows) // 4
            table = self._tables[key] = tuple(rows)
        return table

    def _enumerate_outcomes[T: Hashable](self, trial: Callable[[], T]) -> Distribution[T]:
        def count_trial() -> T:
            self.work += 1
            return trial()

        return tuple((result, float(chance)) for result, chance in self._dice.enumerate_outcomes(count_trial).items())

    def _list_aim_modifiers(
        self, method: AttackMethod, target: FighterState, aims: tuple[Aim | None, ...]
    ) -> list[tuple[Aim | None, Aim | None, int]]:
        """Return the requested aim, the effective aim and its modifier, for each distinct one of `aims` allowed."""
        attacker, mode, held_item = method.plan.attacker, method.plan.strike.mode, target.fighter.held_item
        key = (aims, attacker.left_handed, mode is FireMode.AUTO, held_item and held_item.weapon.size)
        if key not in self._aim_modifiers:
            rows: dict[Aim, tuple[Aim | None, Aim | None, int]] = {}
            for aim in aims:
                try:
                    effective_aim = attack_resolution.resolve_aim(self.rules, aim, mode, target.fighter)
                except UserError:
                    continue
                part_aim = effective_aim or Aim.TORSO
                modifier = hit_locations.get_aim_modifier(self.rules, attacker, target.fighter, part_aim).value
                rows.setdefault(part_aim, (aim, effective_aim, modifier if effective_aim else 0))
            self._aim_modifiers[key] = list(rows.values())
        return self._aim_modifiers[key]

    def _get_rolls(self, method: AttackMethod, aim: Aim | None, margin: int) -> Distribution[_AttackRoll]:
        """Return the attack rolls that hit."""
        plan = method.plan
        key = (margin, aim, plan.strike.mode is FireMode.AUTO and plan.strike.bullets, plan.item.weapon.is_thrusting)
        if (rolls := self._rolls.get(key)) is None:
            plan = plan._replace(aim=aim, attack_modifiers=[Modifier("modifier", margin)])

            def roll_attack() -> _AttackRoll:
                check, stray_reason, _ = attack_resolution.roll_to_hit(self._context, plan, [])
                return check.successes, stray_reason

            outcomes = self._enumerate_outcomes(roll_attack)
            rolls = self._rolls[key] = tuple((roll, chance) for roll, chance in outcomes if roll[0] or roll[1])
        return rolls

    def _get_roll_states(
        self, method: AttackMethod, target: FighterState, aim: Aim | None, roll: _AttackRoll
    ) -> Distribution[FighterState]:
        """Return the changed states of `target` after the successful attack `roll`."""
        key = (method, target, aim, roll)
        if (states := self._roll_states.get(key)) is None:
            hit_count, stray_reason = roll
            plan = method.plan._replace(aim=aim, target=target.fighter)
            power = attack_resolution.calculate_power(self._context, plan, hit_count)
            chances: dict[FighterState, float] = {}
            for part, part_chance in self._get_parts(plan, target, stray_reason):
                hit = attack_resolution.build_hit(self._context, plan, part, power, is_critical=False)
                for state, chance in self._get_hit_states(target, hit):
                    if state is not target:
                        chances[state] = chances.get(state, 0.0) + part_chance * chance
            states = self._roll_states[key] = tuple(chances.items())
        return states

    def _get_parts(self, plan: StrikePlan, target: FighterState, stray: StrayReason | None) -> Distribution[Part]:
        key = (plan.aim, stray, plan.attacker.left_handed, target.fighter.held_item is None)
        if (parts := self._parts.get(key)) is None:
            parts = self._parts[key] = self._enumerate_outcomes(
                lambda: attack_resolution.locate_hit(self._context, plan, stray)[0]
            )
        return parts

    def _get_hit_states(self, target: FighterState, hit: damage.Hit) -> Distribution[FighterState]:
        if (states := self._hit_states.get((target, hit))) is None:
            context, fighter = self._context, target.fighter
            context.state = target.scene

            def apply_hit() -> FighterState:
                context.fighters[0] = fighter
                context.events.clear()
                damage.apply_hit(context, fighter, hit)
                after = context.fighters[0]
                return target if after is fighter else self.intern_fighter(after, target.scene)

            states = self._hit_states[target, hit] = self._enumerate_outcomes(apply_hit)
        return states


def _normalize_fighter(fighter: Fighter) -> Fighter:
    """Return `fighter` without the details that no evaluation of a state reads, so that more states are equal."""
    return replace(
        fighter,
        gear=tuple(map(_round_up_ammunition, fighter.gear)),
        spare={calibre: count for calibre, count in fighter.spare.items() if not count},
        holder_id=fighter.holder_id and _ABSENT_ID,
        captive_id=fighter.captive_id and _ABSENT_ID,
        stances=tuple(
            Stance(stance.kind, 0, modifier=stance.modifier)
            for stance in fighter.stances
            if stance.kind in (StanceKind.AIM, StanceKind.DEFENCELESS)
        ),
        effects=tuple(replace(effect, until=effect.until and 1, side="") for effect in fighter.effects),
    )


def _remove_conditions(fighter: Fighter) -> Fighter:
    return replace(
        fighter,
        gear=weapons.remove_improvised(fighter.gear),
        stunned=False,
        holder_id=None,
        captive_id=None,
        stances=(),
        effects=tuple(effect for effect in fighter.effects if effect.until is None),
    )


def _round_up_ammunition(item: Item) -> Item:
    """Return `item` fully loaded if the evaluation cannot distinguish it from that, so that more states are equal."""
    weapon = item.weapon
    is_sufficient = item.loaded > (weapon.capacity // 2 if weapon.modes else 0)
    return replace(item, loaded=weapon.max_loaded) if is_sufficient else item
