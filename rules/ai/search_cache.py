"""The caches that searches under one rulebook share. They affect a search's cost, not its scores."""

from collections.abc import Hashable, Sequence

from rules.ai.action_options import SelfActionCache
from rules.ai.attack_options import AttackCache
from rules.ai.evaluation import Evaluator
from rules.ai.levels import LEVEL_SETTINGS
from rules.ai.manoeuvres.conditions import ConditionEvaluator
from rules.ai.manoeuvres.prospects import ProspectCache
from rules.ai.map_fields import MapFields
from rules.ai.outcomes import OutcomeCache
from rules.ai.rates import Combatant, RateCache
from rules.map.geometry import MapGeometry, get_geometry
from rules.model.battle_map import BattleMap
from rules.model.rulebook import Rulebook

_MAX_EVALUATORS = 2000
_MAX_MAP_STATES = 16


class SearchCache:
    def __init__(self, rules: Rulebook) -> None:
        self.rates = RateCache(OutcomeCache(rules))
        self.self_actions = SelfActionCache(self.rates)
        self.prospects = ProspectCache(self.rates.outcomes)
        self.attacks = {level: AttackCache(self.rates, settings) for level, settings in LEVEL_SETTINGS.items()}
        self._evaluators: dict[Hashable, Evaluator] = {}
        self._conditions: dict[Evaluator, ConditionEvaluator] = {}
        self._map_fields: dict[MapGeometry, MapFields] = {}

    @property
    def work(self) -> int:
        """The work so far, in units of about one run of a rule."""
        return self.rates.outcomes.work

    def get_map_fields(self, battle_map: BattleMap) -> MapFields:
        if (fields := self._map_fields.get(geometry := get_geometry(battle_map))) is None:
            if len(self._map_fields) >= _MAX_MAP_STATES:
                self._map_fields.clear()
            fields = self._map_fields[geometry] = MapFields(battle_map, self.rates.outcomes)
        return fields

    def get_evaluator(self, allies: Sequence[Combatant], enemies: Sequence[Combatant]) -> Evaluator:
        key = (tuple(ally[:2] for ally in allies), tuple(enemy[:2] for enemy in enemies))
        self.rates.outcomes.work += 2 * (len(allies) + len(enemies))
        if (evaluator := self._evaluators.get(key)) is None:
            if len(self._evaluators) >= _MAX_EVALUATORS:
                self._evaluators.clear()
                self._conditions.clear()
            evaluator = self._evaluators[key] = Evaluator(self.rates, allies, enemies)
        return evaluator

    def get_condition_evaluator(self, evaluator: Evaluator) -> ConditionEvaluator:
        if (conditions := self._conditions.get(evaluator)) is None:
            conditions = self._conditions[evaluator] = ConditionEvaluator(self.rates, evaluator)
        return conditions
