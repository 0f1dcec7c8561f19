"""The computer opponent's choices on small maps."""

from random import Random

import pytest

from rules.ai import planner
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.ai.playouts import PlayoutRunner, prepare_fight
from rules.ai.search_cache import SearchCache
from rules.core.enums import ENEMIES, PLAYERS, Cover, Posture, Rank, Standing, Temperament
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.mapgen.generator import MapStyle, generate_map
from rules.mapgen.presets import get_builtin_maps
from rules.mechanics import movement, turns
from rules.mechanics.maps import queries
from rules.model import actions
from rules.model.battle_map import BattleMap
from rules.model.catalogue import get_builtin_catalogue
from rules.model.cells import Cell
from rules.model.events import AttackCancelled, AttackRolled, Moved, TurnExplained
from rules.model.sheet import Wound
from tests.support.maps import generate_random_map
from tests.support.sample_fights import apply_actions, build_fight, get_builtin_sheet, update_fighter


def begin_fight(text, players, enemies, *, has_fog=False, has_prompts=False, **map_fields):
    """Return a fight at the enemies' turn, and the fighter ids. Sides start in the cells `1` and `2` of `text`."""
    fight, ids = build_fight(*([get_builtin_sheet(name) for name in names] for names in (players, enemies)))
    for fighter_id in ids[: len(players)]:
        fight = update_fighter(fight, fighter_id, standing_order=Standing.ASK if has_prompts else Standing.BEST)
    battle_map = BattleMap("Test", rows=tuple(text.split()), **map_fields)
    fight = apply_actions(fight, actions.LoadMap(battle_map), actions.Begin(first=ENEMIES))
    return apply_actions(fight, actions.SetFog(enabled=True)) if has_fog else fight, ids


def plan_side(fight, level=Level.HARD, **options):
    fighter_ids = [fighter.id for fighter in turns.list_awaited_fighters(fight.state, fight.fighters)]
    return plan_turn(fight, fighter_ids, level, 0, **options)


def play_side(fight, level=Level.HARD):
    return apply_action(fight, plan_side(fight, level), RandomDice(Random(0)))


def list_events(events, event_type):
    return [event for event in events if isinstance(event, event_type)]


def list_purposes(events):
    (explanation,) = list_events(events, TurnExplained)
    return [move.purpose for choice in explanation.choices for move in choice.moves]


def play_against_idle_players(fight, max_rounds):
    """Return the events up to the first attack or yield, while the players only end their turns."""
    all_events = []
    while fight.state.round <= max_rounds and not list_events(all_events, AttackRolled):
        if len(turns.get_fighting_sides(fight.fighters)) < 2:
            break
        is_idle = fight.state.acting_side == PLAYERS
        fight, events = (apply_actions(fight, actions.EndTurn()), ()) if is_idle else play_side(fight)
        all_events += events
    return fight, all_events


@pytest.mark.parametrize(("level", "expected_cover"), [(Level.EASY, Cover.PARTIAL), (Level.NORMAL, Cover.NONE)])
def test_shooter_flanks_a_sheltered_target_except_on_easy(level, expected_cover):
    fight, _ = begin_fight("........ 1=.....2 ........", ["Gunslinger"], ["Triggerman"])
    _, events = play_side(fight, level)
    (attack,) = list_events(events, AttackRolled)
    assert attack.map_cover is expected_cover
    assert ("flank" in list_purposes(events)) is (level is Level.NORMAL)


def test_shooter_takes_cover_from_which_it_can_fire():
    fight, (player_id, npc_id) = begin_fight("1........... ........=... ...........2", ["Gunslinger"], ["Gangster"])
    fight, events = play_side(fight, Level.NORMAL)
    assert list_events(events, AttackRolled)[0].map_cover is Cover.NONE
    assert queries.get_cover(fight.state, fight.fighters[player_id], fight.fighters[npc_id]) is Cover.PARTIAL
    assert list_purposes(events) == ["cover"]


def test_hard_shooter_leaves_a_wall_fires_and_returns():
    text = "............ .........#.. 1........#2. .........#.. .........#.."
    fight, (player_id, npc_id) = begin_fight(text, ["Gunslinger"], ["Gangster"])
    fight, events = play_side(fight)
    assert [type(event) for event in events if isinstance(event, Moved | AttackRolled)] == [Moved, AttackRolled, Moved]
    assert queries.get_cover(fight.state, fight.fighters[player_id], fight.fighters[npc_id]) is not Cover.NONE


def test_shooter_stays_in_its_line_until_a_prompt_is_answered():
    text = "............ .........#.. 1........#2. .........#.. .........#.."
    fight, (player_id, _) = begin_fight(text, ["Gunslinger"], ["Gangster"], has_prompts=True)
    fight, _ = play_side(fight)
    _, events = apply_action(fight, actions.Defend(player_id, Standing.BEST), RandomDice(Random(0)))
    assert list_events(events, AttackRolled)
    assert not list_events(events, AttackCancelled)


def test_archer_shoots_from_beyond_the_walk_of_a_melee_enemy():
    fight, (player_id, npc_id) = begin_fight("1.......2............", ["Guardian"], ["Longbowman"])
    fight, events = play_side(fight, Level.NORMAL)
    assert list_events(events, AttackRolled)
    assert movement.get_distance(fight.state, fight.fighters[player_id], fight.fighters[npc_id]) > 23
    assert list_purposes(events) == ["distance"]


@pytest.mark.parametrize("level", Level)
def test_melee_fighter_opens_doors_and_walks_around_walls(level):
    fight, _ = begin_fight("1#...#2 .+.#.+. .#...#.", ["Guardian"], ["Guard"])
    fight, events = play_side(fight, level)
    assert "+" not in "".join(fight.state.battle_map.rows)
    assert list_purposes(events) == ["door", "door"]
    assert list_events(events, AttackRolled)


@pytest.mark.parametrize("level", Level)
def test_distant_fighter_runs(level):
    fight, _ = begin_fight("1" + "." * 60 + "2", ["Guardian"], ["Guard"])
    _, events = play_side(fight, level)
    (move,) = list_events(events, Moved)
    assert move.ran
    assert move.metres > 40


DOORWAY = "11..#.... 1.../.2.. 1...#...."


def test_outnumbered_guard_holds_a_doorway_but_not_indefinitely():
    fight, ids = begin_fight(DOORWAY, ["Duellist"] * 4, ["Guard"])
    held, events = play_side(fight)
    assert held.fighters[ids[-1]].cell == Cell(4, 1)
    assert list_purposes(events) == ["chokepoint"]
    fight, events = play_against_idle_players(fight, 3)
    assert list_events(events, AttackRolled)


def test_beaten_coward_moves_away_and_yields():
    fight, ids = begin_fight("1112........", ["Duellist"] * 3, ["Thug"])
    fight = update_fighter(fight, ids[-1], wounds=(Wound(Rank.LIGHT),), temperament=Temperament.COWARD)
    fight, events = play_side(fight)
    assert list_purposes(events) == ["flee"]
    assert list_events(events, Moved)[0].path[-1].column > 8
    assert not fight.fighters[ids[-1]].is_fighting


def test_prone_shooter_sits_up_to_fire_over_its_shelter():
    fight, (_, npc_id) = begin_fight("1.....=2", ["Gunslinger"], ["Gangster"])
    fight = update_fighter(fight, npc_id, posture=Posture.PRONE)
    assert plan_side(fight).plans[0].before[0] == actions.TakePosture(npc_id, Posture.SITTING)


def test_fighter_behind_a_locked_door_waits_and_then_yields():
    fight, _ = begin_fight("1.+.2", ["Guardian"], ["Guard"], locked_doors=frozenset({Cell(2, 0)}))
    fight, events = play_against_idle_players(fight, 30)
    assert fight.state.round == 21
    assert list_events(events, TurnExplained)[-1].choices[0].reason == "stalemate"


ROOMS = "1..#...#... ...+...+... #+###+###+# ...#...#... ...#...#..2"


@pytest.mark.parametrize("cell", [Cell(0, 0), Cell(0, 4), Cell(4, 4)])
def test_fighter_finds_an_enemy_that_fog_hides(cell):
    fight, (player_id, _) = begin_fight(ROOMS, ["Guardian"], ["Guard"], has_fog=True)
    fight = apply_actions(fight, actions.PlaceFighters((player_id,), cell))
    _, events = play_against_idle_players(fight, 20)
    assert list_events(events, TurnExplained)[0].choices[0].reason == "search"
    assert list_events(events, AttackRolled)


def test_searching_fighter_attacks_an_enemy_that_it_finds_within_its_walk():
    fight, _ = begin_fight("1.+.2", ["Guardian"], ["Guard"], has_fog=True)
    assert list_events(play_side(fight)[1], AttackRolled)


@pytest.mark.parametrize("visible_count", [0, 1])
def test_plan_is_independent_of_the_cell_of_an_unseen_enemy(visible_count):
    fight, ids = begin_fight(ROOMS, ["Guardian"] * (1 + visible_count), ["Gangster", "Guard"], has_fog=True)
    if visible_count:
        fight = apply_actions(fight, actions.PlaceFighters((ids[1],), Cell(8, 3)))
    first, second = (
        plan_side(apply_actions(fight, actions.PlaceFighters((ids[0],), cell))) for cell in (Cell(0, 0), Cell(9, 0))
    )
    assert len(first.plans) == 2
    assert first == second


@pytest.mark.parametrize("seed", range(24))
def test_fight_on_any_map_is_decided(seed):
    rng, catalogue = Random(seed), get_builtin_catalogue()
    maps = (
        generate_random_map(rng),
        rng.choice(list(get_builtin_maps().values())),
        generate_map(rng.choice(list(MapStyle)), seed, (30, 24)),
    )
    fight, _ = build_fight(rng.choices(catalogue.ready_made, k=2), rng.choices(catalogue.npcs, k=3))
    fight = apply_actions(fight, actions.LoadMap(maps[seed % 3], has_fog=seed % 2 == 1))
    level = rng.choice(list(Level))
    playout = PlayoutRunner(fight, seed, lambda _: level).run_playout(prepare_fight(fight), 60, lambda: True)
    assert len(turns.get_fighting_sides(playout.fight.fighters)) < 2


def test_search_on_a_large_map_stops_at_the_budget(monkeypatch):
    monkeypatch.setattr(planner, "TURN_BUDGET", 5000)
    fight, _ = build_fight([get_builtin_sheet("Archer")] * 10, [get_builtin_sheet("Gangster")] * 40)
    battle_map = generate_map(MapStyle.WAREHOUSE, 1, (100, 100))
    fight = apply_actions(fight, actions.LoadMap(battle_map), actions.Begin(first=ENEMIES))
    cache = SearchCache(fight.rules)
    action = plan_side(fight, cache=cache)
    assert 0 < len(action.plans) < 40
    assert cache.work < 4 * planner.TURN_BUDGET
    assert all(
        apply_actions(fight, action).fighters[fighter_id].last_acted_round for fighter_id in action.attackers[-1:]
    )
