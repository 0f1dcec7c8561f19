"""The computer plays whole fights on random maps, while every legal action is tried at each of its turns.

JUBYO_SEEDS sets the fight count.
"""

import os
from collections import Counter
from random import Random

from msgspec.structs import replace

from bot.sessions.requests import RewindSteps, StartFight
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.core.enums import NEUTRAL, PLAYERS
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.engine.legal_actions import generate_legal_actions
from rules.mapgen.generator import MapStyle, generate_map
from rules.mechanics import turns
from rules.model import actions
from rules.model.catalogue import Troop, get_builtin_catalogue
from rules.model.sheet import Item
from tests.support import invariants
from tests.support.maps import generate_random_map
from tests.support.sample_fights import get_builtin_sheet

FIGHT_COUNT = int(os.environ.get("JUBYO_SEEDS", "2"))
MAX_ROUNDS = 6
EXPECTED_KINDS = {"Attack", "Defend", "MoveTo", "TakePosture", "Pass", "Guard", "Grab", "Shove", "Holster"}


def get_kind(action):
    return action.name if isinstance(action, actions.UseManoeuvre) else type(action).__name__


def get_game_state(fight):
    return fight.state, list(fight.fighters.items())


def list_setup_actions(rng):
    catalogue = get_builtin_catalogue()
    grenades = [Item(weapon) for weapon in catalogue.weapons if weapon.blast]

    def choose_sheet():
        sheet = rng.choice((*catalogue.ready_made, *catalogue.npcs))
        return replace(sheet, gear=(*sheet.gear, rng.choice(grenades)))

    generated_map = generate_map(rng.choice(list(MapStyle)), rng.randrange(10_000), (12, 10))
    troops = (Troop(choose_sheet()), Troop(choose_sheet()), Troop(get_builtin_sheet("Civilian"), side=NEUTRAL))
    return [
        actions.LoadMap(rng.choice((generated_map, generate_random_map(rng, 12))), has_fog=rng.random() < 0.4),
        actions.Join(choose_sheet(), approved=True),
        actions.Join(choose_sheet(), approved=True),
        actions.AddNpcs(troops),
        actions.Begin(first=PLAYERS),
    ]


async def check_undo(session_fixture, action):
    """Commit `action` and undo it, and assert that the fight is as before, both in memory and on disk."""
    before = (await session_fixture.get_record()).fight
    change = await session_fixture.submit_request(action)
    invariants.check_step(before, action, change.after.fight, change.entry.events)
    restored = (await session_fixture.submit_request(RewindSteps(1))).after
    assert get_game_state(restored.fight) == get_game_state(before), action
    assert await session_fixture.load_record() == restored


async def try_legal_actions(session_fixture, fighter_id, rng, counts):
    """Apply every legal action to a copy of the fight, and commit and undo one of each kind."""
    fight, actions_by_kind = (await session_fixture.get_record()).fight, {}
    for action in generate_legal_actions(fight, fighter_id):
        invariants.check_step(fight, action, *apply_action(fight, action, RandomDice(rng)))
        actions_by_kind.setdefault(get_kind(action), []).append(action)
        counts[get_kind(action)] += 1
    for candidates in actions_by_kind.values():
        await check_undo(session_fixture, rng.choice(candidates))
        counts["undo"] += 1


async def play_fight(session_fixture, seed, counts):
    rng = Random(seed)
    for action in list_setup_actions(rng):
        fight = (await session_fixture.submit_request(action)).after.fight
    while fight.state.round <= MAX_ROUNDS:
        awaited_ids = [fighter.id for fighter in turns.list_awaited_fighters(fight.state, fight.fighters)]
        fighter_ids = [prompt.defender_id for prompt in fight.state.prompts][:1] or awaited_ids[:1]
        if (
            len(
                {fighter.side for fighter in fight.fighters.values() if fighter.hidden or fighter.is_belligerent}
                - {NEUTRAL}
            )
            < 2
        ):
            return
        if not fighter_ids:
            return
        await try_legal_actions(session_fixture, fighter_ids[0], rng, counts)
        fight = (await session_fixture.get_record()).fight
        action = plan_turn(fight, fighter_ids, Level.HARD, rng.randrange(10_000))
        change = await session_fixture.submit_request(action)
        invariants.check_step(fight, action, change.after.fight, change.entry.events)
        fight = change.after.fight
        counts["computer turn"] += 1


async def test_every_legal_action_keeps_the_invariants_and_is_undone_exactly(session_fixture):
    counts = Counter()
    for seed in range(FIGHT_COUNT):
        await play_fight(session_fixture, seed, counts)
        await session_fixture.submit_request(actions.EndFight())
        await session_fixture.submit_request(StartFight("", "en"))
    print(f"{counts.total() - counts['undo'] - counts['computer turn']} legal actions: {dict(counts)}")
    assert counts.keys() >= EXPECTED_KINDS
