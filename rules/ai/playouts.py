"""Plays a fight to its end, with the same plans and the same `apply_action` as live play."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai.levels import Level
from rules.core.record import Action
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.mechanics import roster, turns
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import placement, setup
from rules.model.actions import Begin, EndTurn, PlayTurn, SetFog
from rules.model.fight import Fight
lazy from rules.ai.planner import plan_turn
lazy from rules.ai.search_cache import SearchCache

MAX_ROUNDS = 30
# The caches are discarded after this much work, which limits them to some tens of megabytes.
_MAX_CACHED_WORK = 400_000


class Playout(NamedTuple):
    """The final state of a playout, and the round of its last step."""

    fight: Fight
    last_round: int


def prepare_fight(fight: Fight) -> Fight:
    """Return `fight` begun, with every fighter revealed, none away, and no fog, which a projection cannot update."""
    context = RuleContext(fight, RandomDice(Random(0)))
    if fight.state.fog:
        setup.set_fog(context, SetFog(enabled=False))
        # A frozen `Fog` also suspends the placement of the fighters that were added to the projection.
        placement.place_at_start(context, [fighter for fighter in context.iter_on_field() if fighter.cell is None])
    for fighter in context.iter_on_field():
        roster.reveal_entity(context, context.fighters[fighter.id])
        context.update_fighter(fighter, away=False)
    if not context.state.round and turns.get_fighting_sides(context.fighters):
        turns.begin_fight(context, Begin())
    return replace(context.build_fight(), state=replace(context.state, previous_turn=None))


class PlayoutRunner:
    """Runs playouts of fights under one rulebook. `get_level` returns the level at which a side plays."""

    def __init__(
        self,
        fight: Fight,
        seed: int,
        get_level: Callable[[str], Level],
        *,
        open_numbers: bool = False,
        cache: SearchCache | None = None,
    ) -> None:
        self._rules, self._get_level, self._open_numbers = fight.rules, get_level, open_numbers
        self._rng = Random(seed)
        self._dice = RandomDice(self._rng)
        self.cache = cache or SearchCache(fight.rules)
        self._work_offset = -self.cache.work

    @property
    def work(self) -> int:
        """The work so far."""
        return self._work_offset + self.cache.work

    def run_playout(self, fight: Fight, max_rounds: int, should_continue: Callable[[], bool]) -> Playout | None:
        """Return the prepared `fight` once decided or after `max_rounds`, or None if `should_continue` is false."""
        last_round, end_round = fight.state.round, fight.state.round + max_rounds
        while len(turns.get_fighting_sides(fight.fighters)) > 1 and fight.state.round < end_round:
            if not should_continue():
                return None
            last_round = fight.state.round
            fight, _ = apply_action(fight, self.choose_action(fight), self._dice)
        return Playout(fight, last_round)

    def choose_action(self, fight: Fight) -> Action:
        if fight.state.prompts:
            return PlayTurn(tuple(prompt.defender_id for prompt in fight.state.prompts))
        fighter_ids = [fighter.id for fighter in turns.list_awaited_fighters(fight.state, fight.fighters)]
        if not fighter_ids:
            return EndTurn()
        if self.cache.work > _MAX_CACHED_WORK:
            self._work_offset, self.cache = self.work, SearchCache(self._rules)
        level, seed = self._get_level(fight.state.acting_side), self._rng.getrandbits(63)
        return plan_turn(fight, fighter_ids, level, seed, open_numbers=self._open_numbers, cache=self.cache)
