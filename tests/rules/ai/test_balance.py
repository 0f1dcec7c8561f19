"""Small seeded samples of `python -m benchmarks.balance`."""

from benchmarks import balance
from benchmarks.degenerate_strategies import STRATEGIES, play_strategy
from rules.core.enums import Defence

MATCH_COUNT = 4


def test_self_play_uses_varied_manoeuvres_and_defences():
    counts = balance.count_choices(seed=1, fights_per_encounter=3, has_maps=False)
    manoeuvre_counts = [counts.actions[name] for name in balance.list_manoeuvre_names()]
    assert sum(map(bool, manoeuvre_counts)) >= 15
    assert max(manoeuvre_counts) < sum(manoeuvre_counts) / 2
    defences = counts.prompted_defences
    assert defences[Defence.DIVE] + defences[Defence.COUNTER] >= defences.total() / 10
    assert (counts.fight_count, counts.undecided_count) == (48, 0)
    assert f"| Grab | {counts.actions['Grab']} (" in balance.format_report({"no map": counts})


def test_degenerate_strategies_never_stall_and_mostly_lose():
    results = {name: play_strategy(name, seed, MATCH_COUNT) for seed, name in enumerate(STRATEGIES)}
    assert [name for name, result in results.items() if result.undecided_count] == []
    assert sum(result.win_count for result in results.values()) < 0.4 * MATCH_COUNT * len(results)
