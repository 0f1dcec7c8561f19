"""Monte Carlo forecast of a fight's outcome, with the computer opponent playing every side.

Hidden and away fighters take part from the start, and fog is off. A prompted fighter uses its best defence.
"""

from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from math import sqrt

from rules.ai.levels import Level
from rules.core.errors import UserError
from rules.core.record import EntityRef, Record
from rules.mechanics import turns
from rules.model.fight import Fight
lazy from rules.ai.playouts import MAX_ROUNDS, PlayoutRunner, prepare_fight

PLAYOUT_COUNT = 1000
_Z_SCORE_95 = 1.96


class FighterRisk(Record, frozen=True):
    """The number of playouts in which a player's fighter was defeated (`downed`), and in which it died."""

    fighter: EntityRef
    defeat_count: int
    death_count: int


class Forecast(Record, frozen=True):
    """Playout counts. `wins` has each fighting side, and its values plus `undecided` sum to `playout_count`.

    `lengths[n]` playouts were won in n + 1 rounds, including the current one. An undecided playout exceeded
    `max_rounds`, left no side fighting, or ended with an escape (V11).
    """

    playout_count: int
    max_rounds: int
    wins: dict[str, int]
    undecided_count: int
    round_histogram: tuple[int, ...]
    risks: tuple[FighterRisk, ...]
    level: Level = Level.NORMAL

    @property
    def margin_of_error(self) -> float:
        """The largest margin of error among the sides' win chances, at 95% confidence."""
        return max(get_margin_of_error(count, self.playout_count) for count in self.wins.values())

    def get_fraction(self, count: int) -> float:
        return count / self.playout_count if self.playout_count else 0.0

    def get_round_percentile(self, fraction: float) -> int | None:
        """Return the round count within which `fraction` of the playouts were won, or None if too few were."""
        totals = enumerate(accumulate(self.round_histogram), 1)
        return next((rounds for rounds, total in totals if total >= fraction * self.playout_count), None)

    @property
    def median(self) -> int | None:
        return self.get_round_percentile(0.5)


def validate_fight(fight: Fight) -> None:
    """Raise `UserError` if `fight` cannot be forecast. This is cheap enough to call before starting a worker."""
    if fight.state.is_over:
        raise UserError("stale.fight")
    if len(turns.get_fighting_sides(prepare_fight(fight).fighters)) < 2:
        raise UserError("forecast.one_side")


def run_forecast(
    fight: Fight,
    seed: int,
    level: Level = Level.NORMAL,
    playouts: int = PLAYOUT_COUNT,
    should_continue: Callable[[], bool] = lambda: True,
    max_rounds: int = MAX_ROUNDS,
    *,
    open_numbers: bool = False,
) -> Forecast:
    """Run up to `playouts` playouts. `should_continue` is called before each step; an aborted playout is discarded."""
    validate_fight(fight)
    fight = prepare_fight(fight)
    runner = PlayoutRunner(fight, seed, lambda _: level, open_numbers=open_numbers)
    players = [fighter for fighter in fight.fighters.values() if fighter.is_fighting and not fighter.npc]
    winners: Counter[str | None] = Counter()
    lengths: Counter[int] = Counter()
    downed: Counter[int] = Counter()
    died: Counter[int] = Counter()
    for _ in range(playouts):
        result = runner.run_playout(fight, max_rounds, should_continue)
        if result is None:
            break
        winner = turns.get_winning_side(result.fight.fighters)
        winners[winner] += 1
        if winner is not None:
            lengths[result.last_round - fight.state.round] += 1
        for player in players:
            downed[player.id] += not result.fight.fighters[player.id].is_fighting
            died[player.id] += result.fight.fighters[player.id].is_dead
    fighting = turns.get_fighting_sides(fight.fighters)
    return Forecast(
        winners.total(),
        max_rounds,
        {side: winners[side] for side in fight.state.sides if side in fighting},
        winners[None],
        tuple(lengths[rounds] for rounds in range(max(lengths, default=-1) + 1)),
        tuple(FighterRisk(fighter.ref, downed[fighter.id], died[fighter.id]) for fighter in players),
        level,
    )


def get_margin_of_error(success_count: int, trial_count: int) -> float:
    """Return the half-width of the 95% Agresti-Coull interval, which stays positive at 0 and at `trial_count`."""
    adjusted_count = trial_count + _Z_SCORE_95**2
    fraction = (success_count + _Z_SCORE_95**2 / 2) / adjusted_count
    return _Z_SCORE_95 * sqrt(fraction * (1 - fraction) / adjusted_count)
