"""M7. Everything that a player receives is identical with and without an enemy whom their side has never seen."""

import re

import pytest

from rules.model import actions
from rules.model.battle_map import BattleMap
from tests.support.game import get_components, get_text, read_files
from tests.support.map_game import YARD, place_fighters, start_map_skirmish, submit_gm_action

_SNOWFLAKE = re.compile(r"\d{17,}")
_ROWS = (*YARD[:4], YARD[4][:-1] + "3", *YARD[5:])
"""Every side but the first starts in the closed room."""


async def describe_message(message):
    """Return all that a client shows of `message`. A `custom_id` holds step numbers, so only its route counts."""
    controls = [
        (
            control.custom_id.partition(":")[0],
            getattr(control, "label", None),
            [(option.label, option.description, option.default) for option in getattr(control, "options", ())],
        )
        for control in get_components(message)
    ]
    # A log states its start to the minute.
    files = [re.sub(rb"\d\d:\d\d UTC", b"", await file.read()) for file in message.attachments]
    return _SNOWFLAKE.sub("", get_text(message)), controls, files


def list_uploaded_alt_texts(requests):
    bodies = (request.json.get("data", request.json) for request in requests if isinstance(request.json, dict))
    return [file.get("description") for body in bodies for file in body.get("attachments", ())]


async def record_fight(game, channel_name, lurker_side):
    """Play one fight, with a lurker in the closed room if `lurker_side` is set, and return what Ben receives."""
    channel = game.guild.create_text_channel(channel_name)
    gm, ben = game.gm.in_channel(channel), game.ben.in_channel(channel)
    await gm("fight start")
    await ben("fight join", name="Ben", shoot=4, weapon="pistol")
    await gm("gm add", name="Bandit", weapon="knife")
    await submit_gm_action(game, actions.LoadMap(BattleMap("Yard", rows=_ROWS)), channel)
    await place_fighters(game, {"Ben": "H4", "Bandit": "A10"}, channel)
    await submit_gm_action(game, actions.SetFog(True), channel)
    if lurker_side:
        await gm("gm add", name="Lurker", weapon="pistol", side=lurker_side)
        await place_fighters(game, {"Lurker": "J4"}, channel)
    await gm("gm begin", first="Players")
    transcript = {}

    async def record(label, operation):
        request_count = len(game.env.http_requests)
        response = await operation
        transcript[label] = [await describe_message(message) for message in response.messages]
        transcript[f"{label}: alt text"] = list_uploaded_alt_texts(game.env.http_requests[request_count:])
        transcript[f"{label}: board"] = await describe_message(game.get_board(channel))

    for label in ("Move", "Attack", "Other action", "Menu", "Status"):
        await record(label, ben.click_button(label))
    commands = [
        ("status", {"fighter": "Bandit"}),
        ("odds", {"target": "Bandit"}),
        ("say", {"text": "Anyone there?"}),
        *((command, {option: "Lurker"}) for command, option in (("status", "fighter"), ("attack", "target"))),
        *(("move", {"to": text}) for text in ("Lurker", "Lur", "J4", "K4", "G3")),
    ]
    for command, options in commands:
        await record(f"{command} {options}", ben(command, **options))
    for command, option in (("move", "to"), ("move", "toward"), ("attack", "target"), ("status", "fighter")):
        for query in ("", "L", "J4"):
            transcript[command, option, query] = await ben.get_suggestions(command, option, query)

    if lurker_side:
        await gm("move", to="P1", as_="Lurker")
    game.dice.queue_rolls(attack=100)
    await record("attack", ben("attack", target="Bandit", say="Halt!"))
    if lurker_side == "Enemies":
        assert not (await gm("move", to="N2", as_="Lurker")).public
        transcript["unseen move: board"] = await describe_message(game.get_board(channel))
    else:
        transcript["unseen move: board"] = transcript["attack: board"]
    await record("enemy's turn", gm("do pass", as_="Bandit"))
    await gm("gm end")
    await gm.click_button("End the fight")
    transcript["channel"] = [await describe_message(message) for message in channel.history(viewer=ben.actor)]
    for log_format in ("html", "md"):
        response = await ben("fight log", format=log_format)
        transcript[log_format] = [await describe_message(message) for message in response.messages]
    return transcript


@pytest.mark.parametrize("lurker_side", ["Enemies", "Cultists"])
async def test_player_receives_the_same_with_and_without_an_unseen_enemy(game, lurker_side):
    expected = await record_fight(game, "without", None)
    actual = await record_fight(game, "with", lurker_side)
    assert expected["Move"][0][2] and b"data:image/webp" in expected["html"][0][2][0]
    for key, value in expected.items():
        assert actual[key] == value, key


@pytest.mark.parametrize("side", ["Enemies", "Scouts"])
async def test_joining_another_side_under_fog_needs_approval_before_the_fight_begins(game, side):
    await game.start_skirmish(begin=False)
    await submit_gm_action(game, actions.LoadMap(BattleMap("Yard", rows=_ROWS), has_fog=True))
    assert "joins Players" in (await game.aki("fight join", name="Ren")).public
    assert f"asks to join {side}" in (await game.ben("fight join", name="Spy", side=side)).public
    assert "Bandit" not in (await game.ben("map show")).private + game.get_board_text()
    await game.gm.click_button("Let in")
    assert "Bandit" in (await game.ben("map show")).private
    assert "asks to join Players" in (await game.ben("fight join", name="Mole")).public


async def test_shot_between_npcs_out_of_sight_does_not_disclose_their_cells(game):
    await game.start_skirmish(begin=False, weapon="pistol")
    await game.gm("gm add", name="Cultist", side="Cultists")
    await submit_gm_action(game, actions.LoadMap(BattleMap("Yard", rows=_ROWS)))
    await place_fighters(game, {"Bandit 1": "K2", "Cultist": "N4"})
    await game.gm("gm begin", first="Enemies")
    await game.gm("map fog")
    response = await game.gm("attack", target="Cultist", as_="Bandit 1")
    assert "Bandit 1 → Cultist" in response.public
    assert not re.search("K2|N4", response.public + game.get_board_text())
    assert (await game.load_record()).fight.state.last_shot is None


async def test_board_status_suggestions_and_replay_omit_wounds_taken_out_of_sight(game):
    await start_map_skirmish(game, _ROWS, {"Bandit 1": "K2"}, has_fog=True)
    await place_fighters(game, {"Bandit 1": "B2"})
    await game.gm("gm set", target="Bandit 1", field="wounds", value="light")
    await place_fighters(game, {"Bandit 1": "K2"})
    await game.gm("gm set", target="Bandit 1", field="wounds", value="medium")
    assert "medium" in (await game.gm("status", fighter="Bandit 1")).private
    (replay,) = (await read_files(await game.ben("fight log", format="html"))).values()
    for text in (
        game.get_board_text(),
        (await game.admin("status")).private,
        (await game.ben("status", fighter="Bandit 1")).private,
        *await game.ben.get_suggestions("status", "fighter", "Bandit 1"),
        replay.decode().rpartition("</style>")[2],
    ):
        assert "light" in text and "medium" not in text
