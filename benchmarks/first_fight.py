"""Prints how often a player who takes every default wins the arena's first fight, for each ready-made character."""

import statistics
import time

from rules.ai.first_stage import TARGET_WIN_CHANCES, DefaultPlayerRunner, build_arena_fight
from rules.ai.ladder import select_encounter
from rules.ai.levels import Level
from rules.ai.playouts import MAX_ROUNDS
from rules.core.enums import PLAYERS
from rules.mechanics import turns
from rules.model.catalogue import get_builtin_catalogue
from rules.model.fight import Fight
from rules.model.rulebook import get_standard_rulebook
from rules.model.sheet import Sheet

_SELECTION_COUNT = 6
_FIGHTS_PER_SELECTION = 30


def measure_first_fight(sheet: Sheet, level: Level) -> tuple[float, float]:
    """Return the win rate of `sheet`, on other dice than those of the selection, and its median CPU seconds."""
    rules, win_count, selection_seconds = get_standard_rulebook(), 0, []
    for seed in range(_SELECTION_COUNT):
        start_time = time.process_time()
        rating = select_encounter(rules, sheet, get_builtin_catalogue().encounters, level, 1, seed)
        selection_seconds.append(time.process_time() - start_time)
        fight = build_arena_fight(rules, sheet, rating.encounter)
        runner = DefaultPlayerRunner(Fight(rules), _SELECTION_COUNT + seed, lambda _: level)
        for _ in range(_FIGHTS_PER_SELECTION):
            playout = runner.run_playout(fight, MAX_ROUNDS, lambda: True)
            win_count += playout is not None and turns.get_fighting_sides(playout.fight.fighters) == {PLAYERS}
    return win_count / (_SELECTION_COUNT * _FIGHTS_PER_SELECTION), statistics.median(selection_seconds)


if __name__ == "__main__":
    for first_level in TARGET_WIN_CHANCES:
        for character in get_builtin_catalogue().ready_made:
            win_rate, seconds = measure_first_fight(character, first_level)
            print(f"{first_level} {character.name}: {win_rate:.0%} won, chosen in {seconds:.1f} s", flush=True)
