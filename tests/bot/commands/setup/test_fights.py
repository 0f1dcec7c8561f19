"""/setup takeover and /setup close."""

from tests.support.game import get_text
from tests.support.guilds import create_other_guild


async def test_takeover_is_announced_and_grants_gm_access(game):
    assert "no open fight" in (await game.admin("setup takeover")).error
    await game.start_skirmish()
    assert "Only a GM" in (await game.admin("gm next")).error
    assert f"<@{game.admin.id}>" in (await game.admin("setup takeover")).public
    assert "Enemies" in (await game.admin("gm next")).public


async def test_close_works_from_another_channel(game):
    await game.gm("fight start", title="**Duel")
    admin_in_other_channel = game.admin.in_channel(game.guild.create_text_channel("office"))
    (suggestion,) = await admin_in_other_channel.get_suggestions("setup close", "fight")
    assert suggestion.startswith("**Duel · #table")

    response = await admin_in_other_channel("setup close", fight="#table")

    assert not response.public and game.channel.mention in response.private
    assert any(
        f"<@{game.admin.id}>, who manages the server, closes" in get_text(message) for message in game.channel.history()
    )
    assert await game.sessions.store.journal.load_fight(game.channel.id) is None


async def test_close_works_for_a_deleted_channel(game):
    deleted_channel = game.guild.create_text_channel("doomed")
    await game.gm.in_channel(deleted_channel)("fight start", title="Lost")
    await game.env.bot.get_channel(deleted_channel.id).delete()
    await game.env.settle()

    (label,) = await game.admin.get_suggestions("setup close", "fight")
    assert label.startswith("deleted") and "Lost" not in label
    assert "could not be announced" in (await game.admin("setup close", fight=label)).private
    assert await game.sessions.store.journal.load_fight(deleted_channel.id) is None


async def test_close_refuses_an_ambiguous_title(game):
    for name in ("east", "west"):
        await game.gm.in_channel(game.guild.create_text_channel(name))("fight start", title="Raid")
    assert "more than one" in (await game.admin("setup close", fight="Raid")).error


async def test_close_and_takeover_are_scoped_to_the_guild(game):
    _, other_manager = create_other_guild(game)
    await game.gm("fight start", title="Ours")
    assert await other_manager.get_suggestions("setup close", "fight") == []
    for command in ("setup close", "setup takeover"):
        assert "no fight called" in (await other_manager(command, fight=f"{(await game.load_record()).id:x}")).error
