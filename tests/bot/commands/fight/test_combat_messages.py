"""The text and buttons of cards, odds, refusals and vehicle controls."""

import pytest
from msgspec import json

from bot.locales import get_localizer
from bot.views.events import details, event_text
from rules.model.events import Event
from tests.support.game import get_components
from tests.support.rendering import get_rendered_text


async def start_fight(game, weapon):
    await game.gm("fight start")
    await game.aki("fight join", name="Aki", shoot=3, weapon=weapon)
    await game.gm("gm add", name="Thug", thresholds="0 5 20 40 60 80")
    await game.gm("gm begin", first="Players")


async def test_full_auto_card_shows_the_roll_rounds_and_hits(game, dice):
    await start_fight(game, "submachine gun")
    dice.queue_rolls(attack=75)
    card = (await game.aki("attack", target="Thug", mode="auto", bullets=12)).public
    assert "full auto ×12" in card and "🎯 **2 hits" in card and "🎲 75 · low enough" in card
    assert "up to 4 for 12 rounds (G5). Hits: **2**" in (await game.aki.click_button("Details")).private


def test_stored_full_auto_with_a_roll_for_each_round_is_displayed_as_rolled():
    stored = """{"event": "attacked", "who": {"id": 1, "name": "Aki"}, "target": {"id": 2, "name": "Thug"},
        "weapon": {"name": "gun"}, "defence": "dodge", "hit": true, "part": "torso", "mode": "auto", "check":
        {"own": [["shoot", 2]], "against": [], "margin": 2, "chance": 70, "rolls": [12, 88, 3], "successes": 2}}"""
    events = [json.decode(stored, type=Event)]
    card, details_text = (
        event_text.join_blocks(event_text.render_events(events, get_localizer("en"))),
        get_rendered_text(details.render_details(events, get_localizer("en"))),
    )
    assert "full auto ×3" in card and "🎲 12 88 3 · 🎯 **2 hits" in card
    assert "succeeds: 🎲 12 88 3" in details_text and "G5" not in details_text


async def test_card_labels_the_total_penalty_and_the_limb_cap(game):
    await start_fight(game, "sword")
    await game.gm("gm damage", target="Aki", power=15)
    card = (await game.gm("gm damage", target="Aki", power=1)).public
    assert "**Scratch**" in card and "Total wound penalty **−5**" in card
    card = (await game.gm("gm damage", target="Aki", power=12, part="left_arm")).public
    assert "power 12 → 12 damage, capped at 10" in card


async def test_empty_gun_without_spare_rounds_offers_no_reload(game):
    await start_fight(game, "pistol")
    await game.gm("gm set", target="Aki", field="loaded", value="0")
    assert (await game.aki("attack", target="Thug")).labels == ["Reload"]
    await game.gm("gm set", target="Aki", field="spare", value="0")
    response = await game.aki("attack", target="Thug")
    assert "no spare rounds" in response.error and response.labels == []


async def test_refusal_omits_a_button_that_would_be_refused(game):
    await start_fight(game, "sword, knife")
    assert (await game.aki("odds", target="Thug", weapon="knife")).labels == ["Draw"]
    await game.aki("do pass")
    response = await game.aki("odds", target="Thug", weapon="knife")
    assert "not in hand" in response.error and response.labels == []


@pytest.mark.parametrize(
    ("weapon", "loaded", "options", "note"),
    [
        ("pistol", "0", {}, "once it is loaded"),
        ("submachine gun", "0", {"mode": "auto"}, "once it is loaded"),
        ("submachine gun", "2", {"mode": "burst"}, "once it is loaded"),
        ("bow", "0", {}, "once one is nocked"),
    ],
)
async def test_odds_of_an_unloaded_weapon_are_those_once_loaded(game, weapon, loaded, options, note):
    await start_fight(game, weapon)
    expected = (await game.aki("odds", target="Thug", **options)).private.split("\n")
    await game.gm("gm set", target="Aki", field="loaded", value=loaded)
    heading, note_line, *rest = (await game.aki("odds", target="Thug", **options)).private.split("\n")
    assert note in note_line and [heading, *rest] == expected
    assert (await game.get_fighter("Aki")).held_item.loaded == int(loaded)


async def test_driver_overtakes_by_command_or_panel(game):
    await start_fight(game, "sword")
    await game.gm("gm vehicle", model="car", driver="Aki", speed=80, position=0)
    await game.gm("gm vehicle", model="van", driver="Thug", speed=40, position=20)
    assert "will overtake" in (await game.aki("vehicle overtake")).public
    assert "will stay level" in (await game.aki("vehicle overtake", cancel=True)).public
    await game.gm("gm next")
    assert "**car** stays level with van" in (await game.gm("gm next")).public
    await game.aki.click_button("Other action")
    await game.aki.select_options(get_localizer("en")("panel.moves"), "Overtake")
    assert "overtaking" in game.get_board_text()
    await game.gm("gm next")
    await game.gm("gm next")
    assert "car leads van by **120 m**" in game.get_board_text() and "overtaking" not in game.get_board_text()


async def test_hidden_passenger_does_not_affect_player_output(game):
    async def read_panels_and_board():
        panel = await game.aki.click_button("Other action")
        menu_labels = [
            [option.label for option in getattr(item, "options", ())] for item in get_components(panel.messages[0])
        ]
        status = (await game.aki("status", fighter="motorcycle")).private
        return menu_labels, status, (await game.aki("vehicle board", drive=False)).public

    await start_fight(game, "sword")
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm("gm vehicle", model="motorcycle", driver="Thug")
    expected = await read_panels_and_board()
    assert "**Aki** aboard motorcycle" in expected[-1]
    await game.gm("gm undo")
    await game.gm("vehicle board", as_="Lurker", drive=False)
    lurker = await game.get_fighter("Lurker")
    assert lurker.hidden and lurker.vehicle_id
    assert await read_panels_and_board() == expected


async def test_ephemeral_messages_use_the_user_locale_and_public_ones_the_fight_language(game):
    game.aki.set_locale("ja")
    await game.start_skirmish()
    assert "見つかりません" in (await game.aki("attack", target="Nobody")).error
    assert "passes" in (await game.aki("do pass")).public
