"""Fights in threads, voice channels and channels where the bot lacks a permission."""

import discord


async def test_thread_and_voice_channel_have_separate_fights(game):
    await game.start_skirmish()
    await game.env.bot.get_channel(game.channel.id).create_thread(name="side", type=discord.ChannelType.public_thread)
    await game.env.settle()
    for channel in (game.channel.threads[0], game.guild.create_voice_channel("voice")):
        assert "No fight is open" in (await game.aki.in_channel(channel)("do pass")).error
        await game.aki.in_channel(channel)("fight start")
        await game.aki.in_channel(channel)("gm add", name="Rat")
        assert "Rat" in game.get_board_text(channel) and "Bandit" not in game.get_board_text(channel)
    assert "Rat" not in game.get_board_text()


async def test_missing_permission_is_reported_and_the_action_is_saved(game):
    read_only_channel = game.guild.create_text_channel(
        "closed", overwrites={game.env.bot.user: discord.PermissionOverwrite(send_messages=False)}
    )
    gm = game.gm.in_channel(read_only_channel)
    assert "**Send Messages**" in (await gm("fight start")).private
    response = await gm("gm add", name="Rat")
    assert "Send Messages" not in response.private and "Rat" in response.public
    assert "Rat" in game.get_board_text(read_only_channel)
    assert await game.get_fighter("Rat", read_only_channel)
