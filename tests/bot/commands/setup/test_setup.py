"""/setup: permissions and guild settings."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from bot.commands.setup import house_rules, settings
from bot.locales import get_localizer
from bot.store.guild_settings import GuildSettings
from tests.support.guilds import dump_tables, load_guild_settings

COMMAND_OPTIONS = {
    "show": {},
    "language": {"language": "ja"},
    "role": {},
    "timers": {"turn_timer": 30},
    "reactions": {"enabled": True},
    "narration": {"enabled": True},
    "numbers": {"numbers": "open"},
    "rules": {"locations": False},
    "tables": {"download": "present"},
    "takeover": {},
    "close": {},
    "export": {},
    "erase": {},
}


async def test_commands_require_manage_server_despite_a_permission_override(game):
    (declared,) = (command for command in game.env.bot.tree.get_commands() if command.name == "setup")
    assert declared.default_permissions.manage_guild and {command.name for command in declared.commands} == set(
        COMMAND_OPTIONS
    )
    (synced,) = (command for command in await game.env.bot.tree.fetch_commands() if command.name == "setup")
    game.guild.set_command_permissions(synced, {game.guild.default_role: True})
    await game.gm("fight start", title="Secret")
    before = await dump_tables(game)

    for command, options in COMMAND_OPTIONS.items():
        assert "Manage Server" in (await game.gm(f"setup {command}", **options)).error

    assert await game.gm.get_suggestions("setup close", "fight") == []
    assert await dump_tables(game) == before


@pytest.mark.parametrize("language", ["en", "ja"])
async def test_commands_respond_to_a_manager(game, language):
    game.admin.set_locale(language)
    await game.start_skirmish()
    for command, options in COMMAND_OPTIONS.items():
        response = await game.admin(f"setup {command}", **options)
        assert not response.private.startswith("⛔"), response
        assert bool(response.public) == (command in ("takeover", "close")), response
    text = (await game.admin("setup show")).private
    assert {"en": "Turn timer: **30 s**", "ja": "手番の制限時間：**30秒**"}[language] in text


async def test_language_applies_to_the_open_fight_and_survives_a_restart(game):
    await game.start_skirmish()
    await game.admin("setup language", language="ja")
    assert "ラウンド" in game.get_board_text()
    await game.restart_bot()
    assert "手番" in (await game.gm("gm next")).public
    await game.admin("setup language", language="auto")
    assert "Round 2" in (await game.gm("gm next")).public


async def test_gm_role_restricts_fight_start(game):
    role = game.guild.create_role("Referees")
    assert role.mention in (await game.admin("setup role", role=role)).private
    assert "GM role" in (await game.aki("fight start")).error
    assert (await game.create_user("Ref", roles=[role])("fight start")).public
    await game.admin("setup close")
    await game.admin("setup role")
    assert (await game.aki("fight start")).public


async def test_timers_are_set_and_disabled_independently(game):
    await game.start_skirmish()
    assert "at least 10" in (await game.admin("setup timers", defence_timer=20, turn_timer=9)).error
    assert await load_guild_settings(game) == GuildSettings()
    await game.admin("setup timers", defence_timer=600)
    await game.admin("setup timers", turn_timer=60)
    assert await load_guild_settings(game) == GuildSettings(defence_timer=600, turn_timer=60)
    await game.env.advance_time(62)
    assert (await game.load_record()).fight.state.acting_side == "Enemies"
    await game.admin("setup timers", turn_timer=0)
    await game.env.advance_time(120)
    assert (await game.load_record()).fight.state.acting_side == "Enemies"
    assert await load_guild_settings(game) == GuildSettings(defence_timer=600)


async def test_confirmation_names_the_changed_setting(game):
    assert (await game.admin("setup reactions", enabled=False)).private.startswith("✔️ Emoji on prompts: **off**")
    assert "nothing has changed" in (await game.admin("setup reactions", enabled=False)).private


async def test_open_numbers_show_npc_abilities(game):
    await game.start_skirmish(acrobatics=37)
    assert "37" not in (await game.aki("attack", target="Bandit 1")).public
    await game.admin("setup numbers", numbers="open")
    assert "acrobatics 37" in (await game.ben("attack", target="Bandit 2")).public


async def test_concurrent_changes_are_all_saved(game):
    # simcord runs one operation at a time, so the handlers are called directly.
    scope = {"guild_id": game.guild.id, "sessions": game.sessions, "store": game.sessions.store}
    ctx = SimpleNamespace(**scope, can_manage_guild=True, localizer=get_localizer("en"), send_ephemeral=AsyncMock())
    await asyncio.gather(
        settings.set_reactions(ctx, False),
        settings.set_timers(ctx, turn_timer=30),
        house_rules.set_switches(ctx, locations=False),
    )
    assert await load_guild_settings(game) == GuildSettings(
        are_reactions_disabled=True, turn_timer=30, switches={"locations": False}
    )
