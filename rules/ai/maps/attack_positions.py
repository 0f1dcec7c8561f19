"""Chooses the cell from which a fighter attacks, and the cell in which it ends its turn."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace
lazy import numpy as np

from rules.ai.attack_options import AttackCache, AttackOption
from rules.ai.evaluation import Evaluator
from rules.ai.levels import LevelSettings
from rules.ai.map_fields import Indexes
from rules.ai.maps.positions import Opponent, PositionValues, evaluate_positions
from rules.ai.maps.routes import Mover
from rules.ai.rates import Combatant, RateCache
from rules.ai.turn_search import is_anchored
from rules.core.enums import Cover, ItemLocation, WeaponClass
from rules.map.segments import Floats
from rules.mechanics import defences, weapons
from rules.mechanics.conditions import smoke
from rules.mechanics.maps import queries
from rules.model.cells import Cell
from rules.model.events import MovePurpose
from rules.model.fight import Fight

# Estimates rank the cells. The rules then score the best ones, until enough have an attack.
_MAX_CHECKED_CELLS = 10
_MAX_SCORED_CELLS = 3
_COVER_FACTORS = (1.0, 0.6, 0.0)
_RANGE_BAND_FACTOR = 0.35
# The score that a move costs, which keeps a fighter from moving for a negligible gain.
_COST_PER_MOVE = 0.002
_COST_PER_METRE = 0.0001
# An advance may end this many metres short of the nearest reachable cell, to gain cover.
_ADVANCE_TOLERANCE = 6
_TIE_BREAK_PER_METRE = 1e-6


class AttackPosition(NamedTuple):
    """The `attacks` on each target from `cell`, best first, after which the fighter is in `end_cell`.

    `value` is that of `end_cell`, relative to the fighter's present cell. A melee attack closes in by itself.
    """

    cell: Cell
    attacks: list[list[AttackOption]]
    end_cell: Cell
    value: float = 0.0


class Scoring(NamedTuple):
    """The caches that score attacks. `threat` is the weight of that name in the actor's temperament.

    `threat_weight` converts an incoming rate to a score. `factors` multiplies the scores of attacks on each target, by
    id, when they are ranked.
    """

    rates: RateCache
    attacks: AttackCache
    evaluator: Evaluator
    threat: float
    threat_weight: float
    factors: Mapping[int, float]


class AttackPositionSearch:
    """The search for one fighter. `actor` and the combatants of `opponents` belong to `line_fight`."""

    def __init__(
        self,
        mover: Mover,
        line_fight: Fight,
        actor: Combatant,
        opponents: Sequence[Opponent],
        settings: LevelSettings,
        scoring: Scoring,
    ) -> None:
        self._mover, self._line_fight, self._actor, self._opponents = mover, line_fight, actor, opponents
        self._settings, self._scoring = settings, scoring
        self._factors, self._threat_weight = scoring.factors, scoring.threat_weight
        self._geometry = mover.fields.geometry
        rules = line_fight.rules
        self._ranged_weapons = [
            item.weapon
            for item in weapons.list_weapons(rules, actor.fighter)
            if item.weapon.kind is not WeaponClass.MELEE and item.place is ItemLocation.HELD
        ]
        self._band_limits = sorted(
            {band.times * weapon.range for weapon in self._ranged_weapons for band in rules.ranges}
        )
        self._options: dict[tuple[int, int, Cover, int | None], list[AttackOption]] = {}

    @cached_property
    def indexes(self) -> Indexes:
        """The cells within walking distance. The first is the fighter's own."""
        return self._mover.list_free_indexes(self._mover.walk_paths, self._mover.walk_metres)

    @cached_property
    def values(self) -> PositionValues:
        return evaluate_positions(self._mover.fields, self.indexes, self._opponents, self._threat_weight)

    @cached_property
    def _gains(self) -> Floats:
        """The value of each of `indexes` relative to the first, less the cost of moving there."""
        totals = self.values.total
        gains: Floats = totals - totals[0] - _COST_PER_METRE * self._mover.walk_paths.metres[self.indexes]
        gains[1:] -= _COST_PER_MOVE
        return gains

    def choose_position(self) -> AttackPosition | None:
        """Return the position with the best sum of attack score and value, or None if the fighter cannot attack."""
        melee_position, positions = self._find_melee_position(), list(self._iter_ranged_positions())
        if melee_position and positions:
            index = np.array([self._geometry.get_index(melee_position.end_cell)])
            value = evaluate_positions(self._mover.fields, index, self._opponents, self._threat_weight).total[0]
            positions.append(melee_position._replace(value=value - self.values.total[0]))
        return max(positions, key=self._get_total, default=melee_position)

    def get_ideal_score(self) -> float:
        """Return the best score of an attack on an adjacent target with no cover."""
        return max(
            (options[0].score for target in self._opponents if (options := self._score_attacks(target, 0))), default=0
        )

    def choose_end_cell(self) -> Cell:
        """Return the best cell within walking distance, for a fighter that does not attack."""
        return self._geometry.get_cell(int(self.indexes[self._gains.argmax()]))

    def choose_advance_cell(self, goal: Opponent) -> Cell:
        """Return the best nearer cell within running distance from which `goal` can be attacked next turn.

        If there is none, it is about the nearest to `goal`, which may be the fighter's own.
        """
        mover = self._mover
        indexes = mover.list_free_indexes(mover.find_paths(mover.cell, mover.run_metres), mover.run_metres)
        field, remaining = goal.field, goal.field.path_metres[indexes]
        is_near = remaining <= max(remaining.min() + _ADVANCE_TOLERANCE, mover.walk_metres)
        if not goal.outgoing.is_melee:
            is_near |= (field.covers[1][indexes] == 0) & (field.distances[indexes] <= goal.outgoing.range)
        if not (indexes := indexes[is_near & (remaining < remaining[0])]).size:
            return mover.cell
        totals = evaluate_positions(mover.fields, indexes, self._opponents, self._threat_weight).total
        index = indexes[np.argmax(totals - _TIE_BREAK_PER_METRE * field.path_metres[indexes])]
        return self._geometry.get_cell(int(index))

    @property
    def _is_outnumbered_in_melee(self) -> bool:
        return sum(opponent.incoming.is_melee and opponent.incoming.rate > 0 for opponent in self._opponents) > 1

    def choose_chokepoint(self, position: AttackPosition | None) -> Cell | None:
        """Return the best chokepoint within walking distance, if waiting there is worth more than `position`."""
        if not (self._threat_weight and self._is_outnumbered_in_melee):
            return None
        fields = self._mover.fields
        offsets = np.flatnonzero(fields.is_chokepoint[self.indexes])
        if not offsets.size or self._gains[offset := offsets[self._gains[offsets].argmax()]] < self._gains.max():
            return None
        if position:
            index = np.array([self._geometry.get_index(position.end_cell)])
            value = evaluate_positions(fields, index, self._opponents, self._threat_weight).total[0]
            if position.attacks[0][0].score + value >= self.values.total[offset]:
                return None
        return self._geometry.get_cell(int(self.indexes[offset]))

    def get_purpose(self, start: Cell, end: Cell) -> MovePurpose:
        """Return the term of the value that gains most by a move from `start` to `end`."""
        fields = self._mover.fields
        indexes = np.array([self._geometry.get_index(start), self._geometry.get_index(end)])
        offence, threat, melee_threat = (
            float(after - before)
            for before, after in evaluate_positions(fields, indexes, self._opponents, self._threat_weight)
        )
        gains: dict[MovePurpose, float] = {
            "advance": offence,
            "cover": melee_threat - threat,
            "chokepoint"
            if self._is_outnumbered_in_melee and fields.is_chokepoint[indexes[1]]
            else "distance": -melee_threat,
        }
        return max(gains, key=gains.__getitem__)

    def get_attack_purpose(self, position: AttackPosition) -> MovePurpose:
        """Return the reason for the move to `position.cell`."""
        best = position.attacks[0][0]
        target = next(target for target in self._opponents if target.combatant.fighter.id == best.target.id)
        previous_options = self._score_shots(self._mover.cell, target)
        if not previous_options or previous_options[0].target.cover is Cover.FULL is not best.target.cover:
            return "line"
        if previous_options[0].score < best.score:
            return "advance" if previous_options[0].target.cover is best.target.cover else "flank"
        return self.get_purpose(self._mover.cell, position.cell)

    def _get_total(self, position: AttackPosition) -> float:
        best = position.attacks[0][0]
        # The level's noise ranks the targets. It must not change the scale on which positions are compared.
        return best.score * self._factors[best.target.id] / (max(self._factors.values()) or 1) + position.value

    def _sort_attacks(self, attacks: list[list[AttackOption]]) -> list[list[AttackOption]]:
        return sorted(
            filter(None, attacks), key=lambda options: -options[0].score * self._factors[options[0].target.id]
        )

    def _score_attacks(
        self, target: Opponent, distance: int, cover: Cover = Cover.NONE, durability: int | None = None
    ) -> list[AttackOption]:
        """Return the best attacks on `target` at `distance`. Melee is possible only at 0."""
        combatant, actor, scoring = target.combatant, self._actor, self._scoring
        if (options := self._options.get(key := (combatant.fighter.id, distance, cover, durability))) is None:
            fighter = replace(combatant.fighter, position=distance, cover=cover, cover_durability=durability)
            fight = replace(self._line_fight, fighters={actor.fighter.id: actor.fighter, fighter.id: fighter})
            placed = scoring.rates.build_combatant(fighter, combatant.scene, combatant.state)
            get_value = scoring.attacks.get_value_function(combatant, scoring.evaluator, scoring.threat)
            options = self._options[key] = scoring.attacks.score_target(fight, actor, placed, get_value)
        return options

    def _find_melee_position(self) -> AttackPosition | None:
        mover, attacks, end_cells = self._mover, [], {}
        for target in self._opponents:
            options = [option for option in self._score_attacks(target, 0) if option.is_melee]
            if options and (cell := self._find_approach_cell(target.field.origin)):
                attacks.append(options)
                end_cells[options[0].target.id] = cell
        attacks = self._sort_attacks(attacks)
        return AttackPosition(mover.cell, attacks, end_cells[attacks[0][0].target.id]) if attacks else None

    def _find_approach_cell(self, target_cell: Cell) -> Cell | None:
        """Return the cell in which a melee attack on `target_cell` would end, or None if it is too far."""
        mover, geometry = self._mover, self._geometry
        if geometry.is_in_reach(mover.cell, target_cell):
            return mover.cell
        if (math.dist(mover.cell, target_cell) - 1.5) * geometry.battle_map.cell_size > mover.approach_metres + 1:
            return None
        cells = [cell for cell in geometry.list_cells_in_reach(target_cell) if cell not in mover.navigator.occupants]
        cell = min(cells, key=mover.walk_paths.get_exact_metres, default=None)
        return cell if cell and mover.walk_paths.get_metres(cell) is not None else None

    def _score_shots(self, cell: Cell, target: Opponent) -> list[AttackOption]:
        """Return the best ranged attacks on `target` from `cell`. Distances in equal range bands share their scores."""
        mover = self._mover
        band_index = bisect_left(self._band_limits, max(1, self._geometry.get_distance(cell, target.field.origin)))
        if band_index == len(self._band_limits):
            return []
        mover.fields.outcomes.work += mover.fields.line_work
        state, attacker = mover.fight.state, replace(mover.fighter, cell=cell)
        defender = mover.fight.fighters[target.combatant.fighter.id]
        if state.smoke and smoke.is_line_blocked(state, attacker, defender):
            return []
        cover, durability = queries.get_cover(state, attacker, defender) or Cover.NONE, None
        if cover is not Cover.NONE and self._settings.shoots_through_cover:
            mover.fields.outcomes.work += 3 * mover.fields.line_work
            durability = queries.measure_durability(state, attacker, defender)
            if all(durability >= weapon.power for weapon in self._ranged_weapons):
                durability = None
        if cover is Cover.FULL and durability is None:
            return []
        return self._score_attacks(target, self._band_limits[band_index], cover, durability)

    def _iter_ranged_positions(self) -> Iterator[AttackPosition]:
        """Yield the position in the fighter's own cell, and in the other cells with the best estimates."""
        targets = [
            target
            for target in self._opponents
            if self._band_limits and self._score_attacks(target, self._band_limits[0])
        ]
        if not targets:
            return
        max_count = _MAX_SCORED_CELLS if self._settings.uses_free_actions else 1
        for offset in self._iter_candidate_offsets(targets):
            cell = self._geometry.get_cell(int(self.indexes[offset]))
            if attacks := self._sort_attacks([self._score_shots(cell, target) for target in targets]):
                position = AttackPosition(cell, attacks, cell, float(self._gains[offset]))
                if not offset and is_anchored(self._actor.fighter):
                    yield position
                    return
                yield self._add_withdrawal(position)
                if not (max_count := max_count - 1):
                    return

    def _iter_candidate_offsets(self, targets: Sequence[Opponent]) -> Iterator[int]:
        """Yield offsets into `indexes`: 0, and then those of cells that may have a line of fire, best first."""
        yield 0
        indexes, max_factor = self.indexes, max(self._factors.values()) or 1
        estimates = np.zeros(len(indexes))
        band_factors = np.array([_RANGE_BAND_FACTOR**index for index in range(len(self._band_limits))] + [0])
        for target in targets:
            score = self._score_attacks(target, self._band_limits[0])[0].score
            score *= max(self._factors[target.combatant.fighter.id] / max_factor, 1e-9)
            bands = np.searchsorted(self._band_limits, np.floor(target.field.distances[indexes]))
            factors = np.array(_COVER_FACTORS)[target.field.covers[1][indexes]] * band_factors[bands]
            for cloud in self._mover.fight.state.smoke:
                factors[target.field.find_lines_through(cloud.area, indexes)] = 0
            np.maximum(estimates, score * factors, out=estimates)
        offsets = np.flatnonzero(estimates[1:]) + 1
        if self._settings.uses_free_actions:
            offsets = offsets[np.argsort(-(estimates + self._gains)[offsets], kind="stable")]
        yield from offsets[: _MAX_CHECKED_CELLS - 1].tolist()
        # Every estimated line so far may have been blocked, so the last candidate is the best estimate alone.
        if offsets.size >= _MAX_CHECKED_CELLS:
            yield int(estimates.argmax())

    def _add_withdrawal(self, position: AttackPosition) -> AttackPosition:
        """Return `position` with the best move after its attack.

        A prompted strike is resolved from the attacker's cell at the time of the answer, so it allows no such move.
        """
        mover, gains = self._mover, self._gains
        metres = mover.walk_metres - (mover.walk_paths.get_metres(position.cell) or 0)
        if not self._settings.moves_after_attack or gains.max() <= position.value + _COST_PER_MOVE or metres <= 0:
            return position
        is_halted = position.cell != mover.cell and any(
            cell in mover.navigator.enemies for cell in self._geometry.list_cells_in_reach(position.cell)
        )
        if is_halted or any(defences.needs_prompt(options[0].target) for options in position.attacks):
            return position
        paths = mover.walk_paths if position.cell == mover.cell else mover.find_paths(position.cell, metres)
        gains = np.where(paths.metres[self.indexes] <= metres, gains, -math.inf)
        if gains[offset := gains.argmax()] <= position.value + _COST_PER_MOVE:
            return position
        return position._replace(
            end_cell=self._geometry.get_cell(int(self.indexes[offset])), value=float(gains[offset])
        )
