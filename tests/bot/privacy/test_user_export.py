"""/privacy show and /privacy export."""

import json

from bot.store.privacy import user_tables
from tests.support.game import read_files


async def export_records(user):
    response = await user("privacy export")
    assert not response.public
    (data,) = (await read_files(response)).values()
    return [json.loads(line) for line in data.splitlines()]


async def test_show_counts_only_the_users_data_in_a_guild_and_in_a_dm(game):
    await game.aki("character create", name="Hero")
    await game.ben("character create", name="Rival")
    await game.aki.actor.user.slash("roll", dice="1d6", secret=True)
    await game.start_skirmish()

    text = (await game.aki("privacy show")).private

    for expected in ("servers: 1", "Characters: **1**", "entries: **0**", "rolls: **1**", "id: **1**", "30 days"):
        assert expected in text
    assert (await game.aki.actor.user.slash("privacy show")).response.content == text
    assert "servers: 0" in (await game.admin("privacy show")).private


async def test_export_holds_every_page_of_the_users_rows(game, monkeypatch):
    monkeypatch.setattr(user_tables, "PAGE_SIZE", 1)
    await game.aki("fight start")
    for user, name in ((game.aki, "First"), (game.aki, "Second"), (game.ben, "Rival")):
        await user("character create", name=name, notes=f"note of {name}")
        await user("fight join", character=name)
    await game.aki("gm begin", first="Players")
    await game.admin("setup close")
    await game.aki("library create", kind="npc", name="Ogre")
    await game.aki("roll", dice="1d6", secret=True)

    records = await export_records(game.aki)

    rows = [record for record in records if record["record"] not in ("user", "step", "fighter")]
    assert [row["record"] for row in rows] == [*["character"] * 2, *["party"] * 3, "library", "secret_roll", "fight"]
    assert {row["server"] for row in rows} == {str(game.guild.id)}
    assert [row["sheet"]["notes"] for row in rows[:2]] == ["note of First", "note of Second"]
    assert "note of Rival" not in str(records)


async def test_export_omits_what_is_hidden_from_the_user(game):
    await game.start_skirmish(acrobatics=17)
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.aki("attack", target="Bandit 1")

    records = await export_records(game.aki)

    assert [record["fighter"]["name"] for record in records if record["record"] == "fighter"] == ["Aki"]
    steps = [record for record in records if record["record"] == "step"]
    assert [step["author"] for step in steps] == [str(game.aki.id)] * 2
    assert steps[1]["events"][0]["check"]["against"] is None
    assert "Lurker" not in str(records) and str(game.gm.id) not in str(records)


async def test_export_omits_a_fighter_that_was_only_assigned(game):
    await game.start_skirmish()
    await game.gm("gm assign", fighter="Bandit 1", user=game.admin)
    assert [record["record"] for record in await export_records(game.admin)] == ["user", "fight"]
