"""The Move panel, /move, and attacks on a map."""

import pytest

from tests.support.game import get_components, list_alt_texts
from tests.support.map_game import YARD, start_map_skirmish

CELLS = {"Aki": "A5", "Ben": "A3", "Bandit 1": "H3", "Bandit 2": "P3"}


async def get_cell_name(game, name):
    return (await game.get_fighter(name)).cell.name


def list_options(user, placeholder):
    return [(option.label, option.description) for option in user.find_component(placeholder)[1].options]


async def test_move_panel_offers_destinations_by_purpose_and_leads_on_to_attack(game):
    await start_map_skirmish(game, YARD, CELLS)
    panel = await game.ben.click_button("Move")
    assert not panel.public and "Behind the crates\n-# 4 m · cover from 2 of 2" in panel.private
    assert "Next to Bandit 1" in panel.private and "C3" in list_alt_texts(game)[-1]
    response = await game.ben.click_button("C3")
    assert "**Ben** moves 4 m to C3" in response.public and "Ben → Bandit 1" in response.private
    assert "📍C3 → H3" in (await game.ben.click_button("Attack!")).public


async def test_run_says_that_it_takes_the_action_and_offers_no_attack(game):
    await start_map_skirmish(game, YARD, CELLS | {"Bandit 1": "P10"})
    panel = await game.aki.click_button("Move")
    assert "takes your action" in panel.private
    form = await game.aki.click_button("Another cell")
    response = await game.aki.submit_form(form, cell="ｌ１０", say="Wait for me!")
    assert "to L10" in response.public and "Wait for me!" in response.public and "Attack!" not in response.labels
    assert "✅ Aki" in game.get_board_text()


async def test_bad_cell_in_the_form_keeps_the_input(game):
    await start_map_skirmish(game, YARD, CELLS)
    form = await game.aki.click_buttons("Move", "Another cell")
    assert "“north” is not a cell" in (await game.aki.submit_form(form, cell="north")).error


async def test_menu_holds_the_other_destinations(game):
    await start_map_skirmish(game, YARD, CELLS)
    await game.ben.click_button("Move")
    label, description = list_options(game.ben, "More places")[0]
    await game.ben.select_options("More places", label)
    assert await get_cell_name(game, "Ben") == description.partition(" · ")[0]


async def test_door_in_reach_has_a_button(game):
    await start_map_skirmish(game, YARD, CELLS | {"Ben": "H4", "Bandit 1": "P4"})
    response = await game.ben.click_buttons("Move", "Open I4")
    assert "opens the door at I4" in response.public and "Attack!" in response.labels
    assert "closes the door" in (await game.ben.click_buttons("Move", "Close I4")).public


@pytest.mark.parametrize("text", ["C7", "c7", "Ｃ７", "C7 · Behind the crates · 4 m"])
async def test_move_takes_a_cell_in_any_form(game, text):
    await start_map_skirmish(game, YARD, CELLS)
    assert "Go!" in (await game.aki("move", to=text, say="Go!")).public
    assert await get_cell_name(game, "Aki") == "C7"


async def test_move_takes_a_fighter_and_its_released_options(game):
    await start_map_skirmish(game, YARD, CELLS)
    assert "moves 4 m toward Bandit 1" in (await game.ben("move", toward="Bandit 1", metres=4)).public
    assert "toward Bandit 1" in (await game.aki("move", to="bandit 1")).public
    assert "Ben · C3" in (await game.ben("move")).private


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"to": "C7", "toward": "Ben"}, "not both"),
        ({"to": "C7", "metres": 2}, "Leave out `metres`"),
        ({"to": "Z9"}, "Z9 is off the map"),
        ({"to": "I1"}, "Nobody can stand at I1"),
        ({"to": "A3"}, "Ben is at A3"),
    ],
)
async def test_move_refuses_by_cause(game, options, expected):
    await start_map_skirmish(game, YARD, CELLS)
    assert expected in (await game.aki("move", **options)).error


async def test_move_to_a_cell_needs_a_map(game):
    await game.start_skirmish()
    assert "no map" in (await game.aki("move", to="C7")).error
    assert (await game.aki.get_suggestions("move", "to"))[0].startswith("Bandit 1")


async def test_move_suggests_destinations_fighters_and_the_typed_cell(game):
    await start_map_skirmish(game, YARD, CELLS)
    suggestions = await game.ben.get_suggestions("move", "to")
    assert "C3 · Behind the crates · 4 m · cover from 2 of 2" in suggestions and "Bandit 2 · Enemies" in suggestions
    for query, expected in {"a6": "A6 · 6 m", "k1": "K1 · no way there", "crates": "C3 · Behind the crates"}.items():
        assert (await game.ben.get_suggestions("move", "to", query))[0].startswith(expected)


async def test_move_out_of_turn_is_queued_from_the_panel(game):
    await start_map_skirmish(game, YARD, CELLS)
    for user in (game.aki, game.ben):
        await user("do pass")
    await game.gm("do pass", as_="Bandit 1")
    assert "for your next turn" in (await game.ben.click_button("Move")).private
    assert not (await game.ben.click_button("C3")).public and await get_cell_name(game, "Ben") == "A3"
    await game.gm("do pass", as_="Bandit 2")
    assert await get_cell_name(game, "Ben") == "C3"


async def test_gm_moves_an_npc_from_the_gm_panel(game):
    await start_map_skirmish(game, YARD, CELLS)
    for user in (game.aki, game.ben):
        await user("do pass")
    assert "Move" in (await game.gm.click_button("GM")).labels
    await game.gm.click_button("Move")
    panel = await game.gm.select_options("Who acts", "Bandit 2")
    assert "Bandit 2 · P3" in panel.private and "To the door at I4" in panel.private
    await game.gm.click_button("J4")
    assert await get_cell_name(game, "Bandit 2") == "J4"


async def test_panel_buttons_work_only_for_the_fighters_player(game):
    await start_map_skirmish(game, YARD, CELLS)
    (panel,) = (await game.ben.click_button("Move")).messages
    await game.gm("gm assign", fighter="Ben", user=game.aki)
    assert (await game.ben.click_button(get_components(panel)[0].label)).error
    assert await get_cell_name(game, "Ben") == "A3"


async def test_attack_panel_prefers_a_target_in_the_line_of_fire(game):
    await start_map_skirmish(game, YARD, {"Aki": "A5", "Ben": "H2", "Bandit 1": "J2", "Bandit 2": "C10"})
    panel = await game.ben.click_button("Attack")
    assert "Ben → Bandit 2" in panel.private and "📏 18 m · clear line" in panel.private
    assert list_options(game.ben, "Target")[:2] == [
        ("Bandit 2", "18 m · clear line · Enemies"),
        ("Bandit 1", "4 m · no line of fire · Enemies"),
    ]


async def test_odds_and_status_show_the_distance_and_cover(game):
    await start_map_skirmish(game, YARD, CELLS | {"Bandit 1": "E3"})
    assert "📏 8 m · partly hidden" in (await game.ben("odds", target="Bandit 1")).private
    assert "📏 8 m · partly hidden" in (await game.ben("status", fighter="Bandit 1")).private
    assert "📏 30 m · no line of fire" in (await game.ben.click_buttons("Menu", "Status")).private
    assert "📏" not in (await game.gm("odds", target="Bandit 1", as_="Ben", cover="none")).private


async def test_attack_panel_shoots_through_cover(game):
    await start_map_skirmish(game, YARD, CELLS | {"Bandit 1": "E3"})
    assert "Through the cover" in (await game.ben.click_buttons("Attack", "Shoot through cover")).private
    game.dice.queue_rolls(attack=1)
    card = (await game.ben.click_button("Attack!")).public
    assert "Ben → Bandit 1" in card and "through cover of 3" in card


@pytest.mark.parametrize("command", ["attack", "odds"])
async def test_refusal_for_no_line_of_fire_offers_the_move_that_gives_one(game, command):
    await start_map_skirmish(game, YARD, {"Aki": "A5", "Ben": "H4", "Bandit 1": "A1", "Bandit 2": "M7"})
    refusal = await game.ben(command, target="Bandit 2")
    assert "no line of fire" in refusal.error
    panel = await game.ben.click_button("Move to ")
    assert "Ben → Bandit 2" in panel.private and "clear line" in panel.private and "Attack!" in panel.labels


async def test_prone_shooter_behind_an_obstacle_is_offered_to_rise(game):
    await start_map_skirmish(game, YARD, CELLS | {"Ben": "C3"})
    await game.ben("do posture", posture="prone")
    assert "Sit up" in (await game.ben("attack", target="Bandit 1")).labels


async def test_melee_fighter_who_only_taps_the_attack_panel_reaches_an_enemy_behind_a_door(game):
    await start_map_skirmish(game, YARD, {"Aki": "A10", "Ben": "A1", "Bandit 1": "P1", "Bandit 2": "P2"})
    tapped_labels = []
    for _ in range(4):
        response = await game.aki.click_button("Attack")
        while "Move" in response.labels and "Attack!" not in tapped_labels:
            tapped_labels.append(response.labels[0])
            response = await game.aki.click_button(response.labels[0])
        if "Attack!" in tapped_labels:
            break
        await game.ben("do pass")
        await game.gm("gm next")
    assert [label.partition(" ")[0] for label in tapped_labels][-1] == "Attack!" and "Open I4" in tapped_labels
    assert "Aki → Bandit" in response.public


async def test_attack_panel_summary_omits_the_selected_weapon(game):
    await start_map_skirmish(game, YARD, CELLS)
    assert "** · sword\n-# 📍A5\n" in (await game.aki.click_button("Attack")).private
