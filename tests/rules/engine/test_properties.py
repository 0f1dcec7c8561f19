"""Invariants that hold after any action, over seeded random fights. JUBYO_FIGHTS sets the fight count."""

import os

import pytest

from rules.core.errors import UserError
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.support.invariants import ActionTracker, check_error, check_step
from tests.support.random_actions import find_leaks, play_random_fight

FIGHT_COUNT = int(os.environ.get("JUBYO_FIGHTS", "30"))


@pytest.mark.parametrize("seed", range(FIGHT_COUNT))
def test_invariants_hold_in_a_random_fight(seed):
    tracker = ActionTracker()
    for before, action, after, events in play_random_fight(seed):
        if isinstance(events, UserError):
            check_error(before, action, events)
            continue
        check_step(before, action, after, events)
        tracker.record_step(before, action, after, events)


def test_find_leaks_detects_secrets_in_a_gm_view():
    fights = (after for seed in range(4) for _, _, after, _ in play_random_fight(seed))
    leaks = {leak for after in fights for leak in find_leaks(FightView(after, Viewer(is_gm=True)).fighters, after)}
    assert {"brawl=83", "strength=91004", "afraid of geese"} <= leaks
    assert any(leak.startswith("Lurker") for leak in leaks)
