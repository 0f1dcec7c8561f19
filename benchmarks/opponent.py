"""The computer opponent's strength in mirror matches, with and without maps."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import product

from benchmarks.baselines import simple_baseline
from benchmarks.baselines.greedy_baseline import GreedyPlayer
from benchmarks.mirror_matches import Player, count_wins, create_computer_player
from benchmarks.report import BenchmarkResults
from rules.ai.forecast import get_margin_of_error
from rules.ai.levels import Level

MATCH_COUNT = 1000
_MAP_SUFFIXES = frozendict({True: "_on_maps", False: ""})


def _create_player(name: str, seed: int) -> Player:
    match name:
        case "simple":
            return simple_baseline.play_turn
        case "greedy":
            return GreedyPlayer().play_turn
        case "hard_without_numbers":
            return create_computer_player(Level.HARD, seed, open_numbers=False)
        case _:
            return create_computer_player(Level(name), seed)


def _count_pairing_wins(pairing: str, seed: int, match_count: int, *, has_maps: bool) -> int:
    challenger, defender = (_create_player(name, seed) for name in pairing.split("_vs_"))
    return count_wins(challenger, defender, seed, match_count, has_maps=has_maps)


def _play_pairings(pairings: Sequence[str], seed: int, match_count: int) -> dict[str, int]:
    """Return the challenger's win count in each of `pairings`, with and without maps. They run in parallel."""
    with ProcessPoolExecutor() as executor:
        futures = {
            pairing + suffix: executor.submit(_count_pairing_wins, pairing, seed, match_count, has_maps=has_maps)
            for (has_maps, suffix), pairing in product(_MAP_SUFFIXES.items(), pairings)
        }
    return {name: future.result() for name, future in futures.items()}


def measure_strength(seed: int, match_count: int = MATCH_COUNT) -> BenchmarkResults:
    results = BenchmarkResults()
    for name, win_count in _play_pairings(("hard_vs_greedy", "hard_vs_simple"), seed, match_count).items():
        key = name.replace("hard", "ai_wins")
        results.metrics[key] = 100 * win_count / match_count
        results.details[f"{key}_margin"] = 100 * get_margin_of_error(win_count, match_count)
    return results


def compare_levels(seed: int, match_count: int = MATCH_COUNT) -> BenchmarkResults:
    """Play each level against the one below it, and give context for the figures of `measure_strength`."""
    pairings = (
        "hard_vs_normal",
        "normal_vs_easy",
        "easy_vs_simple",
        "greedy_vs_simple",
        "hard_without_numbers_vs_greedy",
    )
    return BenchmarkResults(
        details={
            name: f"{win_count / match_count:.1%} ± {get_margin_of_error(win_count, match_count):.1%}"
            for name, win_count in _play_pairings(pairings, seed, match_count).items()
        }
    )
