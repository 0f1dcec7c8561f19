"""The rate at which one fighter defeats another: the expected fraction of the target's remaining health per round.

This is the only approximation of attacks. It is used to evaluate states, never to decide what is legal or what happens.
"""

from math import sumprod
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai.outcomes import AttackMethod, FighterState, OutcomeCache
from rules.core.enums import Aim, Cover, FireMode, ItemLocation, Rank, WeaponClass
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.engine import attack_candidates
from rules.mechanics import attack_resolution, checks, defences, movement, shooting, weapons
from rules.mechanics.attack_resolution import StrikePlan
from rules.model.actions import Attack
from rules.model.fight import FightState, Strike, get_position
from rules.model.fighter import Fighter
from rules.model.manoeuvres import StanceKind
from rules.model.sheet import Form, Item, Weapon

_PROBE_AIMS = (None, Aim.TORSO, Aim.VITALS, Aim.BRAIN, Aim.LEFT_LEG, Aim.LEFT_EYE_SLIT)
_PROBE_STRIKE = Strike(0, 0, NamedRecord())
# A weapon that is usable after n rounds has 1 / (1 + n × this) of its rate.
_DELAY_COST = 0.6
# The share of its rate that a weapon sustains if it must be loaded or picked up after each attack.
_SINGLE_USE_SHARE = 0.65
# The delays, in rounds, for having to approach at all. The time that running takes is added to them.
_MELEE_APPROACH_DELAY = 0.7
_RANGED_APPROACH_DELAY = 0.2


type _Methods = tuple[tuple[tuple[AttackMethod, int], ...], ...]
type Placement = tuple[int | None, Cover, int | None]
"""The position, effective cover and vehicle id of a fighter."""


class Geometry(NamedTuple):
    """The `distance` to a target, and the `cover` that it has against the attacker."""

    distance: int
    cover: Cover


class Combatant(NamedTuple):
    """A fighter's state and placement. `fighter` and `scene` are their source, and are used only for `Geometry`."""

    state: FighterState
    placement: Placement
    fighter: Fighter
    scene: FightState


class Reach(NamedTuple):
    """The `rate` of an attacker's best weapon at close quarters, its effective `range`, and the attacker's `speed`."""

    rate: float
    is_melee: bool
    range: int
    speed: int


class _Armament(NamedTuple):
    """A usable weapon. `methods` has its fire modes for each range band, and `delay` is the actions to ready it."""

    weapon: Weapon
    skill: int
    delay: float
    share: float
    methods: _Methods


class _Attacker(NamedTuple):
    """`free_distance` is the greatest distance at which none of `armaments` has a penalty or a delay."""

    armaments: list[_Armament]
    speed: int
    free_distance: int


class _Target(NamedTuple):
    """`body` has only the fields that determine wounds. `defences` is the total defence against each weapon class."""

    body: FighterState
    defences: dict[WeaponClass, int]


class RateCache:
    def __init__(self, outcomes: OutcomeCache) -> None:
        self.outcomes = outcomes
        self._rules = outcomes.rules
        self._geometries: dict[tuple[Placement, Placement], Geometry] = {}
        self._rates: dict[tuple[FighterState, FighterState, Geometry], float] = {}
        self._reaches: dict[tuple[FighterState, FighterState], Reach] = {}
        self._attackers: dict[FighterState, _Attacker] = {}
        self._targets: dict[FighterState, _Target] = {}
        self._methods: dict[object, _Methods] = {}
        self._progress: dict[tuple[AttackMethod, FighterState, int], float] = {}

    def build_combatant(self, fighter: Fighter, scene: FightState, state: FighterState | None = None) -> Combatant:
        """Return `fighter` as a `Combatant`. `state` is its interned state, if that is already known."""
        placement = (get_position(scene, fighter), fighter.effective_cover, fighter.vehicle_id)
        return Combatant(state or self.outcomes.intern_fighter(fighter, scene), placement, fighter, scene)

    def get_geometry(self, attacker: Combatant, target: Combatant) -> Geometry:
        if (geometry := self._geometries.get(key := (attacker.placement, target.placement))) is None:
            # Smoke is temporary, and no part of a placement.
            scene = replace(attacker.scene, smoke=())
            if (vehicle_id := target.fighter.vehicle_id) is not None and vehicle_id != attacker.fighter.vehicle_id:
                scene = replace(scene, vehicles=scene.vehicles | {vehicle_id: target.scene.vehicles[vehicle_id]})
            try:
                has_penalty, _ = shooting.resolve_cover(scene, attacker.fighter, target.fighter, _PROBE_STRIKE)
                cover = Cover.PARTIAL if has_penalty else Cover.NONE
            except UserError:
                cover = Cover.FULL
            distance = movement.get_distance(scene, attacker.fighter, target.fighter) or 0
            geometry = self._geometries[key] = Geometry(distance, cover)
        return geometry

    def get_rate(self, attacker: FighterState, target: FighterState, geometry: Geometry) -> float:
        """Return the rate of the best weapon of `attacker`, discounted for the rounds until it can be used."""
        if (rate := self._rates.get(key := (attacker, target, geometry))) is None:
            if 0 < geometry.distance <= self._get_attacker(attacker).free_distance:
                rate = self.get_rate(attacker, target, Geometry(0, geometry.cover))
            else:
                rate = max(self.get_weapon_rates(attacker, target, geometry).values(), default=0.0)
            self._rates[key] = rate
        return rate

    def get_reach(self, attacker: FighterState, target: FighterState) -> Reach:
        if (reach := self._reaches.get((attacker, target))) is None:
            armaments, speed, _ = self._get_attacker(attacker)
            rates = self.get_weapon_rates(attacker, target, Geometry(0, Cover.NONE))
            reach = Reach(0.0, True, 0, speed)
            if armaments and attacker.is_fighting:
                weapon = max((armament.weapon for armament in armaments), key=lambda weapon: rates[weapon.name])
                reach = Reach(rates[weapon.name], weapon.kind is WeaponClass.MELEE, weapon.range, speed)
            self._reaches[attacker, target] = reach
        return reach

    def get_weapon_rates(self, attacker: FighterState, target: FighterState, geometry: Geometry) -> dict[str, float]:
        """Return the rate of each usable weapon of `attacker`, by name."""
        self.outcomes.work += 1
        rules, (distance, cover) = self._rules, geometry
        armaments, speed, _ = self._get_attacker(attacker)
        run_distance = speed * max(1, rules.movement.run)
        body, defence_totals = self._get_target(target)
        rates = {}
        for weapon, skill, delay, share, methods in armaments:
            margin = skill - defence_totals[weapon.kind]
            if weapon.kind is WeaponClass.MELEE:
                gap = distance - (speed if attacker.fighter.vehicle_id is None else 0)
                total_delay = delay + _MELEE_APPROACH_DELAY + gap / run_distance if gap > 0 else delay
                progress = self._get_progress(methods[0][0][0], body, margin)
                rates[weapon.name] = share * progress / (1 + _DELAY_COST * total_delay)
                continue
            if cover is not Cover.NONE or target.fighter.captive_id is not None:
                margin += rules.shooting.cover
            best_rate, base_delay = 0.0, delay + (cover is Cover.FULL)
            for band, band_methods in zip(rules.ranges, methods, strict=True):
                gap = distance - band.times * weapon.range
                total_delay = base_delay + _RANGED_APPROACH_DELAY + gap / run_distance if gap > 0 else base_delay
                for method, mode_modifier in band_methods:
                    progress = self._get_progress(method, body, margin + band.to_hit + mode_modifier)
                    best_rate = max(best_rate, share * progress / (1 + _DELAY_COST * total_delay))
                if gap <= 0:
                    break
            rates[weapon.name] = best_rate
        return rates

    def _get_progress(self, method: AttackMethod, body: FighterState, margin: int) -> float:
        """Return the expected fraction of the health of `body` that one attack removes, with the best probe aim."""
        if (progress := self._progress.get((method, body, margin))) is None:
            health = _get_health(body)
            rows = self.outcomes.get_outcomes(method, body, margin, _PROBE_AIMS)
            losses = (sumprod(row.chances, [health - _get_health(state) for state in row.states]) for row in rows)
            progress = self._progress[method, body, margin] = max(0.0, *losses, 0.0) / max(1, health)
        return progress

    def _get_target(self, state: FighterState) -> _Target:
        if (target := self._targets.get(state)) is None:
            self.outcomes.work += 2
            rules, fighter = self._rules, state.fighter
            body = Fighter(
                forms=(Form(thresholds=fighter.form.thresholds),),
                armour=fighter.armour,
                vitality=fighter.vitality,
                out_at=fighter.out_at,
                wounds=tuple(wound for wound in fighter.wounds if wound.rank.is_promotable),
            )
            totals = {}
            for kind in WeaponClass:
                defence = defences.resolve_standing_order(fighter, fighter.standing_order, kind)
                modifiers = defences.get_defence_modifiers(rules, state.scene, fighter, defence)
                totals[kind] = checks.sum_modifiers(modifiers) + rules.ease[kind]
            target = self._targets[state] = _Target(self.outcomes.intern_fighter(body, state.scene), totals)
        return target

    def _get_attacker(self, state: FighterState) -> _Attacker:
        if (attacker := self._attackers.get(state)) is None:
            self.outcomes.work += 2
            rules, fighter = self._rules, state.fighter
            armaments, speed = [], max(1, movement.get_speed(rules, fighter))
            free_distance = speed if fighter.vehicle_id is None else 0
            for item in attack_candidates.list_usable_weapons(rules, fighter):
                weapon = item.weapon
                is_melee = weapon.kind is WeaponClass.MELEE
                is_empty = weapon.kind in (WeaponClass.BOW, WeaponClass.GUN) and not item.loaded
                if is_empty and not weapons.can_refill(fighter, item):
                    continue
                skill = checks.sum_modifiers(
                    attack_resolution.get_attacker_modifiers(rules, state.scene, fighter, is_melee=is_melee)
                )
                if not is_melee and (aim := fighter.get_stance(StanceKind.AIM)):
                    skill += aim.modifier
                delay = (item.place is not ItemLocation.HELD) + is_empty + fighter.stunned
                is_single_use = not (is_melee or weapon.natural) and weapon.max_loaded <= 1
                methods = self._list_methods(fighter, item, weapon.max_loaded if is_empty else item.loaded)
                armaments.append(_Armament(weapon, skill, delay, _SINGLE_USE_SHARE if is_single_use else 1.0, methods))
                if not is_melee:
                    free_distance = min(free_distance, rules.ranges[0].times * weapon.range)
            attacker = self._attackers[state] = _Attacker(armaments, speed, free_distance)
        return attacker

    def _list_methods(self, fighter: Fighter, item: Item, loaded: int) -> _Methods:
        """Return, for each range band, each fire mode that `loaded` rounds allow and its modifier."""
        rules, weapon = self._rules, item.weapon
        key = (weapon, loaded, fighter.form.damage_bonus, fighter.left_handed)
        if (methods := self._methods.get(key)) is None:
            item = Item(weapon, ItemLocation.HELD, loaded)
            strikes = []
            for mode in attack_candidates.list_fire_modes(item):
                try:
                    (bullets,) = shooting.allocate_bullets(rules, item, Attack(0, (0,), mode=mode))
                    shooting.check_loaded(fighter, item, bullets)
                except UserError:
                    continue
                strikes.append(Strike(0, 0, weapon.label, mode=mode, bullets=bullets))
            divisors = [1] if weapon.kind is WeaponClass.MELEE else [band.divisor for band in rules.ranges]
            methods = self._methods[key] = tuple(
                tuple(
                    (
                        self.outcomes.intern_method(
                            StrikePlan(strike, fighter, fighter, item, [], None, None, 0, divisor, 0)
                        ),
                        rules.shooting.auto if strike.mode is FireMode.AUTO else 0,
                    )
                    for strike in strikes
                )
                for divisor in divisors
            )
        return methods


def count_wound_points(state: FighterState) -> int:
    """W2. Return the wounds of `state` as a number of light wounds. Each rank is worth two of the rank below it."""
    return sum(get_rank_points(wound.rank) for wound in state.fighter.wounds if wound.rank is not Rank.SCRATCH)


def get_rank_points(rank: Rank) -> int:
    return 1 << max(0, rank.level - Rank.LIGHT.level)


def _get_health(state: FighterState) -> int:
    """Return the wound points that would defeat `state`."""
    if not state.is_fighting:
        return 0
    capacity = min(get_rank_points(state.fighter.out_at or Rank.DYING), get_rank_points(Rank.DYING))
    return max(1, capacity - count_wound_points(state))
