"""The board: its content, its buttons, and its replacement."""

import discord
import pytest

from bot.store.guild_settings import GuildSettings
from bot.views.common import layout
from bot.views.common.message import File, Message
from bot.views.fight import board
from tests.support.game import get_components, get_text, is_board


def list_board_labels(game):
    return [button.label for button in get_components(game.get_board())]


async def test_board_is_reposted_after_deletion(game):
    await game.start_skirmish()
    game.env.backend.delete_message(game.channel.id, game.get_board().id)
    await game.aki("do pass")
    assert "✅ Aki" in get_text(game.channel.history()[-1])


@pytest.mark.parametrize("code", [30046, 50083])
async def test_board_is_reposted_after_a_failed_edit(game, code):
    await game.start_skirmish()
    game.env.inject_error("PATCH", "/channels/*/messages/*", status=400, code=code)
    await game.aki("do pass")
    assert "✅ Aki" in get_text(game.channel.history()[-1])


async def test_board_shows_wound_tracks_and_folds_a_group(game):
    await game.start_skirmish(name="Thug", count=12)
    await game.gm("gm set", target="Thug 3, Thug 7", field="wounds", value="light")
    await game.gm("gm set", target="Thug 9", field="out", value="yes")
    await game.gm("gm set", target="Ben", field="wounds", value="medium")
    text = game.get_board_text()
    assert "Thug ×12: 9 unhurt, 2 light, 1 out\n-# └ knife · 🩸 Thug 7, Thug 3" in text
    assert "▶️ Aki ▱▱▱▱▱" in text and "▶️ Ben ▰▰▰▱▱ 🩸 medium" in text and text.count("Round 1") == 1


async def test_hidden_members_are_not_counted_in_a_group(game):
    await game.start_skirmish(count=4)
    await game.gm("gm add", name="Bandit", count=3, hidden=True)
    assert "Bandit ×4: 4 unhurt" in game.get_board_text()


@pytest.mark.parametrize("side_count", [1, 9])
async def test_board_of_many_distinct_fighters_fits_and_counts_the_omitted(game, side_count):
    await game.start_skirmish(begin=False, count=1, side="Players")
    for index in range(65):
        side = f"{'*' * 30}{index % side_count}"
        await game.gm("gm add", name=f"{index}{'_🐺' * 13}", count=3, side=side, weapon="submachine gun")
    await game.gm("gm begin", first="Players")
    text = game.get_board_text()
    assert "Players to act" in text and "▶️ Ben" in text and text.count("more: press **Status**") == side_count


async def test_buttons_follow_the_state_of_the_fight(game):
    await game.start_skirmish(begin=False)
    assert list_board_labels(game) == ["Join", "Begin", "GM"]
    await game.gm.click_button("Begin")
    assert list_board_labels(game) == ["Attack", "Manoeuvre", "Other action", "Pass", "Status", "Menu", "GM"]
    await game.gm("gm next")
    assert list_board_labels(game) == ["Attack", "Manoeuvre", "Other action", "Queue", "Status", "Menu", "GM"]
    await game.gm("attack", as_="Bandit 1", target="Aki")
    assert list_board_labels(game) == ["Defend", "Attack", "Manoeuvre", "Other action", "Queue", "Menu", "GM"]
    assert (await game.admin.click_button("Menu")).labels == ["Status", "Join", "Nudge"]
    assert (await game.aki.click_button("Menu")).labels == ["Status", "Join", "Say", "Queue", "Nudge"]
    assert "Stand aside" in (await game.aki.submit_form(await game.aki.click_button("Say"), say="Stand aside")).public


async def test_only_the_latest_board_has_buttons_or_a_countdown(game):
    await game.sessions.save_guild_settings(game.guild.id, GuildSettings(turn_timer=600))
    await game.start_skirmish()
    for command in ("gm next", "gm next", "gm undo", "gm undo"):
        await game.gm(command)
        *older_messages, latest_message = game.channel.history()
        assert is_board(latest_message) and "<t:" in get_text(latest_message)
        assert not [message for message in older_messages if get_components(message) or "<t:" in get_text(message)]
    assert "Players to act\n⏱ Round 1" in game.get_board_text()
    assert "-# ⏱ Round 2 · 0:10 · Players" in map(get_text, game.channel.history())


async def test_turn_notice_is_plain_text_for_the_push_notification(game):
    await game.start_skirmish()
    await game.gm("gm next")
    _, notice, _ = (await game.gm("gm next")).messages
    assert notice.content == f"🔔 <@{game.aki.id}> <@{game.ben.id}> Your move: Aki, Ben"
    assert {user.id for user in notice.mentions} == {game.aki.id, game.ben.id}


async def test_board_with_content_and_an_embed_is_edited_and_then_closed(game):
    await game.start_skirmish()
    channel = game.env.bot.get_partial_messageable(game.channel.id)
    old_board = await channel.send("The fight so far", embed=discord.Embed(description="Old roster"))
    await game.get_board().delete()
    (await game.sessions.get_session(game.guild.id, game.channel.id)).board.set_message(old_board.id)
    await game.aki("do pass")
    edited = game.get_board()
    assert (edited.id, edited.content, edited.embeds) == (old_board.id, "", []) and "✅ Aki" in get_text(edited)
    await game.ben("do pass")
    assert old_board.id not in [message.id for message in game.channel.history()]


@pytest.mark.parametrize("may_attach", [True, False])
async def test_board_carries_its_files_where_the_bot_may_attach_them(game, monkeypatch, may_attach):
    def render_with_picture(context, picture):
        name = f"step{context.fight_view.fight.step}.png"
        section = layout.build_section("Legend", layout.build_thumbnail(name))
        message = render_board(context)
        card = layout.build_card(section, layout.build_picture(name))
        return Message(rows=message.rows, files=[File(name, b"png", "Map")], layout=[*message.layout, card])

    render_board = board.render_board
    monkeypatch.setattr(board, "render_board", render_with_picture)
    overwrites = {game.guild.default_role: discord.PermissionOverwrite(attach_files=may_attach)}
    channel = game.guild.create_text_channel("maps", overwrites=overwrites)
    gm = game.gm.in_channel(channel)
    await gm("fight start")
    await gm("gm add", name="Bandit")
    await gm("gm add", name="Guard", side="Players")
    for step, command in ((4, "gm begin"), (5, "gm scene")):
        await gm(command, **({"weather": "rain"} if command == "gm scene" else {}))
        message = game.get_board(channel)
        assert [file.filename for file in message.attachments] == ([f"step{step}.png"] if may_attach else [])
        assert "Legend" in get_text(message)


async def test_private_reply_says_what_was_done(game):
    await game.start_skirmish()
    assert "**Wolf** enters" in (await game.gm("gm add", name="Wolf")).private
    await game.aki.click_button("Attack")
    response = await game.aki.click_button("Attack!")
    assert "Aki → Bandit 1" in response.private and "Attack!" not in response.labels
