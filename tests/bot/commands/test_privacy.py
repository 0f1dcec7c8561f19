"""Access to the notes on a sheet, and to the fights of other channels."""

import json
import re

import discord
import pytest

from bot.inputs import channel_visibility
from tests.support.characters import end_fight
from tests.support.game import read_files


async def get_export(user):
    response = await user("setup export")
    return response.private, b"".join((await read_files(response)).values()).decode()


async def get_exported_titles(user):
    """Return the titles of the exported fights, and the count of omitted fights that the message gives."""
    message, data = await get_export(user)
    titles = {record["title"] for record in map(json.loads, data.splitlines()) if record["record"] == "fight"}
    return titles, int(match[1]) if (match := re.search(r"checked: (\d+)", message)) else 0


async def create_fight_with_notes(game):
    await game.aki("character create", name="Aki", notes="AKI-NOTE")
    await game.gm("library create", kind="npc", name="Spy")
    await game.gm("library edit", name="Spy", field="notes", value="SPY-NOTE")
    await game.gm("fight start")
    await game.aki("fight join")
    await game.gm("gm add", template="Spy")


async def get_visible_notes(user):
    statuses = [(await user("status", fighter=name)).private for name in ("Aki", "Spy")]
    return re.findall(r"\w+-NOTE", "".join(statuses))


@pytest.mark.parametrize("numbers", ["open", "hidden"])
async def test_status_shows_notes_only_to_the_owner_and_the_gm(game, numbers):
    await game.admin("setup numbers", numbers=numbers)
    await create_fight_with_notes(game)
    assert await get_visible_notes(game.gm) == ["AKI-NOTE", "SPY-NOTE"]
    assert await get_visible_notes(game.aki) == ["AKI-NOTE"]
    assert await get_visible_notes(game.ben) == []
    assert (await game.gm("gm assign", fighter="Aki, Spy", user=game.ben)).public
    assert await get_visible_notes(game.ben) == []
    assert await get_visible_notes(game.aki) == ["AKI-NOTE"]


async def test_party_sheet_omits_notes(game):
    await create_fight_with_notes(game)
    await game.gm("gm begin", first="Players")
    await end_fight(game.gm)
    text = (await game.gm("party show", character="Aki")).private
    assert "brawl" in text and "AKI-NOTE" not in text
    assert "AKI-NOTE" in (await game.aki("character show")).private


async def test_export_has_only_the_managers_own_notes(game):
    await create_fight_with_notes(game)
    await game.gm("library create", kind="encounter", name="Ambush", troops="Spy")
    for name in ("Spy", "Ambush"):
        await game.gm("library share", name=name)
    await game.admin("character create", name="Mine", notes="OWN-NOTE")
    await game.admin("setup numbers", numbers="open")
    _, data = await get_export(game.admin)
    assert "Ambush" in data and re.findall(r"\w+-NOTE", data) == ["OWN-NOTE"]


async def test_export_omits_shared_npcs_while_the_manager_plays_with_hidden_numbers(game):
    await game.gm("library create", kind="npc", name="Spy")
    await game.gm("library share", name="Spy")
    await game.gm("fight start")
    assert "Spy" in (await get_export(game.admin))[1]
    await game.admin("fight join", name="Mine")
    assert "Spy" not in (await get_export(game.admin))[1]


@pytest.fixture
async def threads(game):
    """Start a fight, titled as its channel is named, in each kind of channel. Return the threads by name."""
    hidden = discord.PermissionOverwrite(view_channel=False)
    staff = game.guild.create_text_channel("staff", overwrites={game.admin.actor: hidden})
    deleted = game.guild.create_text_channel("deleted")
    threads = {}
    for parent, name, thread_type in (
        (game.channel, "public", discord.ChannelType.public_thread),
        (game.channel, "archived", discord.ChannelType.public_thread),
        (game.channel, "joined", discord.ChannelType.private_thread),
        (game.channel, "unjoined", discord.ChannelType.private_thread),
        (staff, "nested", discord.ChannelType.public_thread),
    ):
        threads[name] = await game.env.bot.get_channel(parent.id).create_thread(name=name, type=thread_type)
        await threads[name].add_user(discord.Object(game.gm.id))
    await threads["joined"].add_user(discord.Object(game.admin.id))
    await game.env.settle()
    for channel in (game.channel, staff, deleted, *game.channel.threads, *staff.threads):
        assert (await game.gm.in_channel(channel)("fight start", title=f"Title-{channel.name}")).public
    await threads["archived"].edit(archived=True)
    await game.env.bot.get_channel(deleted.id).delete()
    await game.env.settle()
    return threads


async def test_export_has_only_the_channels_that_the_manager_can_view(game, threads, monkeypatch):
    expected = {"Title-table", "Title-public", "Title-archived", "Title-joined"}
    assert await get_exported_titles(game.admin) == (expected, 4)
    monkeypatch.setattr(channel_visibility, "MAX_FETCHED_CHANNELS", 0)
    assert await get_exported_titles(game.admin) == ({"Title-table", "Title-public"}, 6)


async def test_export_has_every_channel_for_an_administrator(game, threads):
    role = game.guild.create_role("Owners", permissions=discord.Permissions(administrator=True))
    titles, omitted_count = await get_exported_titles(game.create_user("Owner", roles=[role]))
    assert (len(titles), omitted_count) == (8, 0)


@pytest.mark.parametrize("command", ["setup close", "setup takeover"])
async def test_suggestions_omit_the_titles_and_names_of_channels_that_are_not_viewable(game, threads, command):
    labels = await game.admin.get_suggestions(command, "fight")
    assert len(labels) == 8
    assert set(re.findall(r"Title-\w+|#\w+", " ".join(labels))) == {"Title-table", "Title-public", "#public"}
    assert "no fight called" in (await game.admin(command, fight="Title-staff")).error
    (label,) = (label for label in labels if str(threads["unjoined"].id) in label)
    assert "announced there" in (await game.admin(command, fight=label)).private
