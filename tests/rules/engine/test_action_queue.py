"""Queued actions in seeded random fights."""

from contextlib import suppress
from random import Random

import msgspec

from rules.core.errors import UserError
from rules.dice.sources import RandomDice
from rules.engine import action_queue
from rules.engine.dispatch import apply_action, simulate_action
from rules.engine.legal_actions import generate_legal_actions
from rules.model.actions import Defend
from rules.model.fight import Fight
from rules.model.rulebook import get_standard_rulebook
from tests.support.random_actions import choose_random_action


def iter_random_fights(seed):
    rng, fight = Random(seed), Fight(get_standard_rulebook())
    for index in range(150):
        with suppress(UserError):
            fight, _ = apply_action(fight, choose_random_action(fight, rng), RandomDice(rng))
        if index % 15 == 0 and fight.state.round and not (fight.state.is_over or fight.state.prompts):
            yield fight


def test_every_action_of_a_next_turn_is_stored_whole_and_stays_legal():
    queued_keys = set()
    for fight in (*iter_random_fights(seed) for seed in range(3)):
        for fighter_id, fighter in list(fight.fighters.items())[:3]:
            next_turn = action_queue.project_next_turn(fight, fighter_id)
            for action in generate_legal_actions(next_turn, fighter_id):
                if isinstance(action, Defend):
                    continue
                document = msgspec.json.encode(action_queue.build_queued_action(fight, action))
                queued = msgspec.json.decode(document, type=action_queue.QueuedAction)
                assert action_queue.resolve_action(fight, queued) == action
                assert action_queue.find_error(fight, [queued]) is None
                fighter_after = simulate_action(next_turn, action).fighters.get(fighter_id, fighter)
                assert queued.is_free == (fighter_after.last_acted_round == fighter.last_acted_round), action
                queued_keys.add(queued.key)
    assert {"Attack", "Pass", "TakePosture"} <= queued_keys
