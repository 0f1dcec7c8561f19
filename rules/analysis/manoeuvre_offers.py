"""The manoeuvres and targets to offer a user, with their chances.

Pass a viewer's projection, so that no result depends on a hidden number, a hidden fighter or an unseen cell.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from rules.core.enums import ItemLocation, Rank, WeaponClass
from rules.core.errors import UserError
from rules.dice.sources import MaximumDice
from rules.engine.action_queue import project_next_turn
from rules.engine.attack_candidates import list_targets
from rules.mechanics import attack_resolution, checks, defences, movement
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import areas, usage
from rules.mechanics.manoeuvres import lookup
from rules.model.actions import UseManoeuvre
from rules.model.cells import Cell
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.manoeuvres import (
    Affects,
    CombatManoeuvre,
    Cost,
    HoldEffect,
    Opposition,
    SurrenderEffect,
    TreatEffect,
    find_effect,
)

_MAX_REFUSED_TARGETS = 12
"""The list of manoeuvres omits one after this many refusals. The likeliest targets are tried first."""
_LINE_SAMPLE_COUNT = 8


class Offer(NamedTuple):
    """A legal `action`, and the `chance` that its check succeeds, or None if it has no check.

    `opponent` is the fighter whose numbers oppose the check. `remaining_uses` is None if there is no limit.
    `is_only_target`, which `OfferFinder.list_offers` sets, is whether the one target of `action` has no alternative.
    """

    action: UseManoeuvre
    manoeuvre: CombatManoeuvre
    plan: usage.ManoeuvrePlan
    chance: Fraction | None
    opponent: Fighter | None
    remaining_uses: int | None
    is_only_target: bool = False


def takes_target(manoeuvre: CombatManoeuvre) -> bool:
    return manoeuvre.affects in (Affects.ALLY, Affects.ENEMY, Affects.AREA)


def is_treatment(manoeuvre: CombatManoeuvre) -> bool:
    """Return whether `manoeuvre` primarily treats one ally, and so is offered only for the dying or unconscious."""
    return manoeuvre.affects is Affects.ALLY and find_effect(manoeuvre.effects[:1], TreatEffect) is not None


class OfferFinder:
    """Plans the manoeuvres of one fighter without resolving them: now or, out of turn, as of its next turn."""

    def __init__(self, fight: Fight, fighter_id: int) -> None:
        self.fight = project_next_turn(fight, fighter_id)
        self.fighter = self.fight.fighters[fighter_id]
        self.context = RuleContext(self.fight, MaximumDice())

    def list_offers(self) -> list[Offer]:
        """Return each usable manoeuvre on its first legal target. Urgent ones are first, and free ones last."""
        offers: list[Offer] = []
        for manoeuvre in lookup.list_manoeuvres(self.fight.rules, self.fighter) if self.fight.state.round else ():
            with suppress(UserError):
                usage.pay_cost(RuleContext(self.fight, MaximumDice()), self.fighter, manoeuvre.name)
                candidates = self.iter_offers(manoeuvre, _MAX_REFUSED_TARGETS)
                if manoeuvre.affects is Affects.AREA:
                    offer = next(candidates, None) or self.find_untargeted_offer(manoeuvre)
                    offers += [offer] if offer else []
                elif first_offers := list(islice(candidates, 2)):
                    offers.append(first_offers[0]._replace(is_only_target=len(first_offers) == 1))
        return sorted(
            offers,
            key=lambda offer: (
                offer.manoeuvre.affects is not Affects.HOLDER,
                not is_treatment(offer.manoeuvre),
                offer.manoeuvre.cost is Cost.FREE,
            ),
        )

    def find_untargeted_offer(self, manoeuvre: CombatManoeuvre) -> Offer | None:
        """On a map, return an area on the farthest legal cell toward the nearest enemy, or else the map's centre."""
        start, battle_map = self.fighter.cell, self.fight.state.battle_map
        if not (start and battle_map):
            return None
        enemy_cell = self._enemies[0].cell if self._enemies else None
        end = enemy_cell or Cell(battle_map.width // 2, battle_map.height // 2)
        max_fraction = min(1, manoeuvre.range / battle_map.cell_size / (math.dist(start, end) or 1))
        fractions = (max_fraction * index / _LINE_SAMPLE_COUNT for index in range(_LINE_SAMPLE_COUNT, -1, -1))
        cells = (
            Cell(*(round(a + (b - a) * fraction) for a, b in zip(start, end, strict=True))) for fraction in fractions
        )
        for cell in dict.fromkeys(cells):
            with suppress(UserError):
                return self.build_offer(UseManoeuvre(self.fighter.id, manoeuvre.name, cell=cell))
        return None

    def list_area_candidates(self, manoeuvre: CombatManoeuvre) -> list[Fighter]:
        """Return the fighters that an area may name: fighting enemies, then the others in view, then its user."""
        if not manoeuvre.range and self._has_location:
            return []
        enemy_ids = {enemy.id for enemy in self._enemies}
        others = (other for other in self._others if other.id not in enemy_ids)
        return [*self._enemies, *others, *([self.fighter] if manoeuvre.range else ())]

    @property
    def _has_location(self) -> bool:
        return self.fighter.cell is not None or self.fighter.position is not None

    def iter_offers(self, manoeuvre: CombatManoeuvre, max_refusals: int | None = None) -> Iterator[Offer]:
        """Lazily yield `manoeuvre` on each sensible, legal target, nearest first, until `max_refusals` are refused."""
        refusal_count = 0
        for target_ids in self._iter_target_ids(manoeuvre):
            try:
                yield self.build_offer(UseManoeuvre(self.fighter.id, manoeuvre.name, target_ids))
            except UserError:
                if (refusal_count := refusal_count + 1) == max_refusals:
                    return

    def _iter_target_ids(self, manoeuvre: CombatManoeuvre) -> Iterator[tuple[int, ...]]:
        is_around_user = manoeuvre.affects is Affects.AREA and not manoeuvre.range
        if not takes_target(manoeuvre) or (is_around_user and self._has_location):
            yield ()
            return
        rules, state = self.fight.rules, self.fight.state
        # On a map, a diagonal neighbour is in reach, and is less than two cells away.
        reach = 2 * state.battle_map.cell_size if state.battle_map else rules.manoeuvres.reach
        max_metres = manoeuvre.range or movement.get_remaining_distance(rules, state, self.fighter) + reach
        for target in self.list_sensible_targets(manoeuvre):
            if (self.get_distance(target) or 0) <= max_metres:
                yield (target.id,)

    def list_sensible_targets(self, manoeuvre: CombatManoeuvre) -> list[Fighter]:
        """Return the plausible targets of `manoeuvre`, legal or not, nearest first. A hold may take a neutral."""
        user, effects = self.fighter, manoeuvre.effects
        if manoeuvre.affects is Affects.ALLY:
            allies = [other for other in self._others if not other.is_enemy_of(user)]
            if is_treatment(manoeuvre):
                return [ally for ally in allies if ally.unconscious or ally.worst_rank is Rank.DYING]
            return allies
        targets = self._enemies
        if manoeuvre.once_per_target:
            targets = [target for target in targets if manoeuvre.name not in target.targeted_by]
        if find_effect(effects, SurrenderEffect):
            # If one unwounded enemy refuses, all do, and each check counts every fighter.
            unwounded = [target for target in targets if not target.wounds]
            if unwounded and not self._is_legal(UseManoeuvre(user.id, manoeuvre.name, (unwounded[0].id,))):
                return [target for target in targets if target.wounds] or unwounded[:1]
        if find_effect(effects, HoldEffect):
            return [*targets, *(other for other in self._others if other.is_neutral and not user.is_neutral)]
        return targets

    def _is_legal(self, action: UseManoeuvre) -> bool:
        with suppress(UserError):
            usage.plan_manoeuvre(self.context, action)
            return True
        return False

    @cached_property
    def _others(self) -> list[Fighter]:
        """The other fighters in view, nearest first. Targeting a hidden one would reveal it, so it must be named."""
        others = [
            other for other in list_targets(self.fight, self.fighter) if isinstance(other, Fighter) and not other.hidden
        ]
        if start := self.fighter.cell:
            distances = {other.id: math.dist(start, other.cell) for other in others if other.cell}
            return sorted((other for other in others if other.cell), key=lambda other: distances[other.id])
        if self.fighter.position is None:
            return others
        return sorted(others, key=lambda other: self.get_distance(other) or 0)

    @cached_property
    def _enemies(self) -> list[Fighter]:
        return [other for other in self._others if other.is_enemy_of(self.fighter) and other.is_fighting]

    def get_distance(self, target: Fighter) -> int | None:
        return movement.get_distance(self.fight.state, self.fighter, target)

    def build_offer(self, action: UseManoeuvre) -> Offer:
        """Return the offer of `action`, or raise the `UserError` that it would, apart from its cost."""
        manoeuvre, plan = usage.plan_manoeuvre(self.context, action)
        opponent, check = None, None
        if isinstance(plan, areas.AreaPlan):
            check = plan.check
        elif isinstance(plan, usage.TargetedPlan):
            target, check = plan.targets[0]
            opponent = target if manoeuvre.opposition is Opposition.ABILITY else None
        elif isinstance(plan.target, Fighter):
            defence = defences.resolve_standing_order(plan.target, plan.target.standing_order, plan.item.weapon.kind)
            opponent, _, against = attack_resolution.get_opposition(self.context, plan, defence)
            check = checks.build_check(self.fight.rules, plan.attack_modifiers, against)
        chance = None if check is None else Fraction(check.chance, 100)
        return Offer(action, manoeuvre, plan, chance, opponent, self._count_uses(manoeuvre, plan))

    def _count_uses(self, manoeuvre: CombatManoeuvre, plan: usage.ManoeuvrePlan) -> int | None:
        """Return the uses left of `manoeuvre`, which for an area weapon are its rounds or the grenades carried."""
        if not (isinstance(plan, areas.AreaPlan) and plan.item) or plan.item.weapon.natural:
            return usage.get_remaining_uses(self.fighter, manoeuvre)
        if plan.item.weapon.kind is not WeaponClass.THROWN:
            return plan.item.loaded
        return sum(
            item.weapon == plan.item.weapon and item.place in (ItemLocation.HELD, ItemLocation.CARRIED)
            for item in self.fighter.gear
        )
