"""Helpers for tests of saved characters, parties and libraries."""

import discord

from tests.support.game import read_files


async def _list_saved_characters(user):
    return await user.game.sessions.store.characters.list_characters(user.game.guild.id, user.id)


async def get_saved_character(user, name):
    (match,) = (character for character in await _list_saved_characters(user) if character.sheet.name == name)
    return match


async def list_saved_sheets(user):
    return [character.sheet for character in await _list_saved_characters(user)]


async def load_library(user):
    return await user.game.sessions.store.library.load_owned(user.game.guild.id, user.id)


async def read_exported_file(response):
    """Return the only attachment of `response` as (file name, data), which a `file` option accepts."""
    (file,) = (await read_files(response)).items()
    return file


async def click_copied_button(user, recipient, label):
    """Click, as `user`, a copy of the button `label` that only `recipient` was shown."""
    _, button = recipient.find_component(label)
    view = discord.ui.View(timeout=None).add_item(discord.ui.Button(label="Copy", custom_id=button.custom_id))
    view.stop()
    channel = user.game.env.bot.get_channel(user.channel.id)
    await channel.send(
        "A copy",
        view=view,
        allowed_mentions=discord.AllowedMentions(users=[], everyone=False, roles=False, replied_user=False),
    )
    return await user.click_button("Copy")


async def end_fight(gm):
    await gm("gm end")
    return await gm.click_button("End the fight")


async def create_wounded_character(game, **fields):
    """Save the character Aki, and run a fight in which /gm set applies `fields`. Return the /gm end response."""
    await game.aki("character create", name="Aki", brawl=5, weapon="pistol", spare="9mm 4")
    await game.gm("fight start")
    await game.aki("fight join")
    for field, value in fields.items():
        await game.gm("gm set", target="Aki", field=field, value=value)
    return await end_fight(game.gm)
