"""M7: what each viewer sees, and that nothing betrays an unseen fighter."""

from random import Random

import pytest
from msgspec.structs import replace

from rules.core.enums import Posture, Rank
from rules.core.errors import UserError
from rules.dice.sources import RandomDice
from rules.engine.destinations import list_destinations
from rules.engine.dispatch import apply_action
from rules.engine.legal_actions import generate_legal_actions
from rules.map import doors
from rules.map.geometry import get_geometry
from rules.model import actions
from rules.model.battle_map import BattleMap
from rules.model.cells import parse_cell as cell
from rules.model.events import AttackRolled, EntityAdded, Moved
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer, redact_events
from tests.support.maps import generate_random_map, start_map_fight
from tests.support.rules_game import MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

AKI, BANDIT = make_sheet("Aki", "pistol"), make_troop("Bandit", "pistol")
TWO_ROOMS = ("1..#..2", "...+...", "...#...")
CORNER = ("1......", "######.", "2......")


def get_view(game, *names):
    return FightView(game.fight, Viewer(owned_ids=frozenset(game[name].id for name in names)))


def get_cells(view):
    return {fighter.name: fighter.cell and fighter.cell.name for fighter in view.fighters}


def get_public_events(game):
    return redact_events(game.last_events, Viewer())


def test_side_sees_its_room_and_discovers_an_enemy_by_opening_the_door():
    game = start_map_fight(TWO_ROOMS, AKI, BANDIT, has_fog=True, Aki="C2")
    for view in (get_view(game, "Aki"), get_view(game)):
        assert (view.state.battle_map.rows, get_cells(view)) == (("1..#???", "...+???", "...#???"), {"Aki": "C2"})
    gm_view = FightView(game.fight, Viewer(is_gm=True))
    assert (gm_view.state.battle_map.rows, gm_view.get_visible_cells()) == (TWO_ROOMS, None)
    assert game.get_error_reason(actions.MoveTo("Aki", cell("G1"))) == "map.unexplored"
    game.apply_action(actions.UseDoor("Aki"))
    assert [event.how for event in get_public_events(game) if isinstance(event, EntityAdded)] == ["revealed"]
    assert get_cells(get_view(game)) == {"Aki": "C2", "Bandit": "G1"}

    game.apply_action(actions.UseDoor("Aki"))
    view = get_view(game)
    assert (view.state.battle_map.rows, get_cells(view)) == (TWO_ROOMS, {"Aki": "C2", "Bandit": None})
    assert cell("G1") not in view.get_visible_cells()
    assert view.list_targets(view.get_fighter(game["Aki"].id)) == []
    assert game.get_error_reason(actions.Attack("Aki", ("Bandit",), pierce=True)) == "map.unseen"


def test_npc_added_out_of_sight_is_not_announced():
    game = start_map_fight(TWO_ROOMS, AKI, has_fog=True).apply_action(actions.AddNpcs((BANDIT,)))
    assert get_public_events(game) == ()
    assert get_cells(get_view(game.apply_action(actions.SetFog(False)))) == {"Aki": "A1", "Bandit": "G1"}


def test_unseen_enemy_moves_and_opens_a_remembered_door_without_a_trace():
    game = start_map_fight(("1......", "######.", "2.+...."), AKI, BANDIT, Aki="G3")
    game.apply_action(actions.SetFog(True), actions.MoveTo("Aki", cell("G1")), actions.MoveTo("Aki", cell("C1")))
    before = get_view(game.apply_action(actions.EndTurn()), "Aki")
    game.apply_action(actions.MoveTo("Bandit", cell("B3")), actions.UseDoor("Bandit"))
    game.apply_action(actions.MoveTo("Bandit", cell("D3")), actions.TakePosture("Bandit", Posture.SITTING))
    after = get_view(game, "Aki")
    assert (get_public_events(game), after.state, after.fighters) == ((), before.state, before.fighters)
    game.apply_action(actions.PlaceFighters(("Aki",), cell("G3")))
    assert get_view(game, "Aki").state.battle_map.rows[2] == "2./...."


def test_enemy_that_comes_into_sight_shows_only_where_it_stops():
    game = start_map_fight(CORNER, AKI, BANDIT).apply_action(actions.SetFog(True), actions.EndTurn())
    (event,) = get_public_events(game.apply_action(actions.MoveTo("Bandit", cell("G1"))))
    assert (event.path, event.metres, game.state.last_move) == ((cell("G1"),), 0, None)


@pytest.mark.parametrize("has_fog", [False, True])
def test_move_that_runs_into_an_ambusher_stops_and_reveals_it(has_fog):
    game = start_map_fight(("1......",), AKI, replace(BANDIT, hidden=True), has_fog=has_fog, Bandit="E1")
    moved, revealed = get_public_events(game.apply_action(actions.MoveTo("Aki", cell("G1"))))
    assert (moved.path[-1].name, moved.metres, moved.is_interrupted, revealed.how) == ("D1", 6, True, "revealed")


def test_interrupted_charge_keeps_its_action():
    entrants = (make_sheet("Aki", "sword"), BANDIT, make_troop("Wolf", hidden=True))
    game = start_map_fight(("1......",), *entrants, Bandit="G1", Wolf="D1")
    game.apply_action(actions.Attack("Aki", ("Bandit",)))
    assert (game["Aki"].cell.name, game.turn, game.get_events(AttackRolled)) == ("C1", (1, ["Aki"]), [])


def test_prone_fighter_behind_an_obstacle_neither_sees_nor_is_seen():
    game = start_map_fight(("1=...2",), AKI, BANDIT, has_fog=True)
    game.apply_action(actions.TakePosture("Aki", Posture.PRONE))
    assert (game["Aki"].unseen_by, get_cells(get_view(game))["Bandit"]) == (("Enemies",), None)
    assert cell("F1") not in get_view(game).get_visible_cells()


def test_public_view_of_a_duel_shows_neither_side_what_the_other_knows():
    game = RulesFixture(begin=False).apply_action(actions.Join(AKI, "Red"), actions.Join(make_sheet("Ren"), "Blue"))
    battle_map = start_map_fight(CORNER, AKI).state.battle_map
    game.apply_action(actions.LoadMap(battle_map, has_fog=True), actions.Begin("Red"))
    before = get_view(game)
    game.apply_action(actions.MoveTo("Aki", cell("C1")))
    assert (get_public_events(game), get_view(game).state, get_view(game).fighters) == (
        (),
        before.state,
        before.fighters,
    )
    assert redact_events(game.last_events, get_view(game, "Aki").viewer) == tuple(game.get_events(Moved))
    assert get_cells(get_view(game, "Ren")) == {"Aki": None, "Ren": "A3"}
    game.apply_action(actions.PlaceFighters(("Ren",), cell("F1")), actions.Attack("Aki", ("Ren",)))
    assert get_cells(get_view(game)) == {"Aki": "C1", "Ren": "F1"}
    assert get_view(game).state.battle_map.rows == ("??.??.?", "???????", "???????")


def test_attack_by_an_enemy_that_the_side_cannot_see_is_reported():
    game = start_map_fight(("1....2",), AKI, BANDIT, has_fog=True).set_fields("Aki", unconscious=True)
    assert get_cells(get_view(game))["Bandit"] is None
    game.apply_action(actions.Attack("Bandit", ("Aki",)), attack=[MISS])
    assert any(isinstance(event, AttackRolled) for event in get_public_events(game))


def describe_knowledge(fight, fighter_id):
    """Return all that the player of `fighter_id` can learn without moving: projections, options and refusals."""
    views = [FightView(fight, Viewer(owned_ids=frozenset(ids))) for ids in ([fighter_id], [])]
    geometry, refusals = get_geometry(fight.state.battle_map), {}
    for goal in map(geometry.get_cell, range(geometry.width * geometry.height)):
        try:
            apply_action(fight, actions.MoveTo(fighter_id, goal), RandomDice(Random(0)))
        except UserError as error:
            refusals[goal] = error.reason, error.params
    return (
        [(view.state, view.fighters, view.get_visible_cells()) for view in views],
        list(generate_legal_actions(views[0].fight, fighter_id)),
        list_destinations(fight, fight.fighters[fighter_id]),
        refusals,
    )


@pytest.mark.parametrize("seed", range(6))
def test_player_learns_the_same_with_and_without_an_unseen_enemy(seed):
    rng = Random(seed)
    while True:
        game = RulesFixture(AKI, BANDIT, begin=False)
        game.apply_action(actions.LoadMap(generate_random_map(rng)), actions.Begin("Players"), actions.SetFog(True))
        geometry, fighter_id = get_geometry(game.state.battle_map), game["Aki"].id
        visible_cells = get_view(game).get_visible_cells()
        cells = [other for other in geometry.battle_map.find_cells(".") if geometry.is_enterable(other)]
        if unseen_cells := sorted(set(cells) - visible_cells - {game["Bandit"].cell}):
            break
    # A side that remembers the whole map can plan a move through the unseen enemy's cell.
    memory = replace(game.state.fog.memories["Players"], explored=b"\xff" * (geometry.width * geometry.height // 8))
    if seed % 2:
        game.fight = replace(
            game.fight, state=replace(game.state, fog=replace(game.state.fog, memories={"Players": memory}))
        )
        game.apply_action(actions.SetScene())
    expected = describe_knowledge(game.fight, fighter_id)
    troop = replace(make_troop("Lurker", "sword"), hidden=True)
    game.apply_action(actions.AddNpcs((troop,)), actions.PlaceFighters(("Lurker",), rng.choice(unseen_cells)))
    assert get_public_events(game) == ()
    assert describe_knowledge(game.fight, fighter_id) == expected


@pytest.mark.parametrize("seed", range(20))
def test_door_changes_a_side_s_view_only_if_the_side_sees_the_change(seed):
    game = RulesFixture(AKI, begin=False).apply_action(actions.LoadMap(generate_random_map(Random(seed)), has_fog=True))
    for door in doors.list_doors(game.state.battle_map):
        before = get_view(game)
        after = get_view(game.apply_action(actions.SetDoor(door)))
        if door in game.state.fog.memories["Players"].stale_doors and before.fighters == after.fighters:
            assert doors.get_door_state(after.state.battle_map, door) == doors.get_door_state(
                before.state.battle_map, door
            )
            assert door not in before.get_visible_cells() or door in doors.get_segment_indexes(game.state.battle_map)


def test_side_of_a_request_from_the_lobby_gets_a_turn_once_approved():
    game = RulesFixture(make_sheet("Aki"), begin=False)
    game.apply_action(
        actions.LoadMap(BattleMap(rows=("1..2",)), has_fog=True), actions.Join(make_sheet("Ren"), "Rivals")
    )
    game.apply_action(actions.Begin(), actions.AnswerJoinRequest("Ren"), actions.Pass("Aki"))
    assert game.turn == (1, ["Ren"])


def test_unseen_enemy_keeps_the_condition_in_which_it_was_last_seen():
    game = start_map_fight(TWO_ROOMS, AKI, BANDIT, has_fog=True, Aki="C2").apply_action(actions.UseDoor("Aki"))
    game.apply_action(actions.EditField(("Bandit",), "wounds", ["light"]), actions.UseDoor("Aki"))
    bandit_id = game["Bandit"].id
    before = [view.get_fighter(bandit_id) for view in (get_view(game, "Aki"), get_view(game))]
    assert [fighter.worst_rank for fighter in before] == [Rank.LIGHT, Rank.LIGHT]

    for field, value in (("stunned", True), ("disabled", ["left_arm"]), ("wounds", ["dying"]), ("unconscious", True)):
        game.apply_action(actions.EditField(("Bandit",), field, value))
        assert [view.get_fighter(bandit_id) for view in (get_view(game, "Aki"), get_view(game))] == before, field

    game.apply_action(actions.UseDoor("Aki"))
    assert (get_view(game).get_fighter(bandit_id).worst_rank, game["Bandit"].last_seen) == (Rank.DYING, ())
    game.apply_action(actions.UseDoor("Aki"))
    assert not get_view(game).get_fighter(bandit_id).is_fighting
