"""Dice sources. The rules receive one as an argument, so play, tests, odds and forecasts run the same code."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import pairwise, product
from operator import mul
from random import Random

type _Branches = tuple[tuple[int, Fraction], ...]
"""The distinguishable totals of one roll, each with its probability."""


class Dice(ABC):
    """A source of dice rolls."""

    @abstractmethod
    def roll_total(self, purpose: str, count: int = 1, sides: int = 100, breakpoints: Sequence[int] = ()) -> int:
        """Return the total of `count` dice with `sides` faces. `purpose` identifies the roll.

        If `breakpoints` is not empty, the caller may only test whether the total is at most one of them.
        """


class RandomDice(Dice):
    """Dice rolled with a pseudorandom `generator`."""

    def __init__(self, generator: Random) -> None:
        self._generator = generator

    def roll_total(self, purpose: str, count: int = 1, sides: int = 100, breakpoints: Sequence[int] = ()) -> int:
        total = count
        for _ in range(count):
            total += self._generator.randrange(sides)
        return total


class MaximumDice(Dice):
    """Always rolls the maximum, so that a simulated attack normally misses and skips the cost of damage."""

    def roll_total(self, purpose: str, count: int = 1, sides: int = 100, breakpoints: Sequence[int] = ()) -> int:
        return count * sides


class ExhaustiveDice(Dice):
    """Dice that enumerate every distinguishable sequence of rolls, one sequence per run of a trial.

    A roll whose purpose is in `ignored_purposes` always returns its minimum, and so adds no runs.
    """

    def __init__(self, ignored_purposes: Collection[str] = ()) -> None:
        self._ignored_purposes = ignored_purposes
        self._path: list[tuple[_Branches, int]] = []
        self._depth = 0

    def enumerate_outcomes[T: Hashable](self, trial: Callable[[], T]) -> dict[T, Fraction]:
        """Return the probability of each result of `trial`, which must be deterministic apart from these dice."""
        probabilities: dict[T, Fraction] = {}
        path = self._path = []
        while True:
            self._depth = 0
            outcome = trial()
            # Starting from the first factor saves a multiplication of fractions in the innermost loop.
            factors = [branches[branch_index][1] for branches, branch_index in path]
            probability = reduce(mul, factors) if factors else Fraction(1)
            probabilities[outcome] = probabilities[outcome] + probability if outcome in probabilities else probability
            # Backtrack to the last roll that has an unvisited branch.
            while path:
                branches, branch_index = path.pop()
                if branch_index + 1 < len(branches):
                    path.append((branches, branch_index + 1))
                    break
            else:
                return probabilities

    def _select_branch(self, branches: _Branches) -> int:
        if self._depth == len(self._path):
            self._path.append((branches, 0))
        _, branch_index = self._path[self._depth]
        self._depth += 1
        return branches[branch_index][0]

    def roll_total(self, purpose: str, count: int = 1, sides: int = 100, breakpoints: Sequence[int] = ()) -> int:
        return (
            count
            if purpose in self._ignored_purposes
            else self._select_branch(_compute_branches(count, sides, tuple(breakpoints)))
        )


@lru_cache(maxsize=1024)
def _compute_branches(count: int, sides: int, breakpoints: tuple[int, ...]) -> _Branches:
    """Return the highest total and probability of each interval between `breakpoints`, or else of each total."""
    total_counts = Counter(map(sum, product(range(1, sides + 1), repeat=count)))
    upper_bounds = sorted({count * sides, *(cut for cut in breakpoints or total_counts if cut in total_counts)})
    return tuple(
        (upper, Fraction(sum(total_counts[total] for total in range(lower + 1, upper + 1)), sides**count))
        for lower, upper in pairwise((0, *upper_bounds))
    )
