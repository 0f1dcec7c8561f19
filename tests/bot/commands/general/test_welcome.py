import discord

from bot.locales import get_localizer
from tests.support.game import get_text


async def join_guild(game, guild):
    await game.env.settle()
    await game.env.bot.on_guild_join(game.env.bot.get_guild(guild.id))
    await game.env.settle()


async def test_the_welcome_is_posted_once_and_its_button_opens_a_fight(game):
    second_channel = game.guild.create_text_channel("second")
    await game.env.settle()
    welcome_count = len(game.channel.history())
    await join_guild(game, game.guild)
    assert len(game.channel.history()) == welcome_count + 1 and not second_channel.history()
    await game.restart_bot()
    assert len(game.channel.history()) == welcome_count + 1
    assert f"<@{game.aki.id}> is the GM" in (await game.aki.click_button("Run a game")).public


async def test_the_welcome_skips_read_only_channels_and_uses_the_guild_locale(game):
    guild = game.env.create_guild(preferred_locale="ja")
    overwrites = {guild.default_role: discord.PermissionOverwrite(send_messages=False)}
    rules_channel = guild.create_text_channel("rules", overwrites=overwrites)
    chat_channel = guild.create_text_channel("chat")
    await join_guild(game, guild)
    assert not rules_channel.history()
    assert get_localizer("ja")("match.welcome") in get_text(chat_channel.history()[-1])
