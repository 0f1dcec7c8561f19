"""The part of the command scenario that plays arena fights and duels."""

from unittest.mock import patch

from benchmarks.timing_client import TimingClient
from bot.sessions.modes import matches
from bot.sessions.requests import TIMER_REQUESTER
from fake_discord.interactions import User
from fake_discord.payloads import UserContext
from rules.model.actions import RemoveEntities
from rules.model.fight import Fight
from rules.model.matches import DUEL_SIDES


async def run_match_commands(client: TimingClient, player: UserContext, guest: UserContext) -> None:
    await _run_arena_commands(client, player)
    await _run_duel_commands(client, player, guest)
    await client.run_command(player, "help")
    await client.click_button(player, "run_game")
    await client.run_command(player, "gm end", "empty")
    await client.click_button(player, "finish", note="empty")


async def _get_fight(client: TimingClient, user: UserContext) -> Fight:
    record = (await client.sessions.get_session(user.guild_id, user.channel_id)).record
    assert record
    return record.fight


async def _remove_npcs(client: TimingClient, user: UserContext) -> None:
    """End the arena fight as a win, whatever the dice."""
    npc_ids = tuple(fighter.id for fighter in (await _get_fight(client, user)).fighters.values() if fighter.npc)
    await client.sessions.submit_request(user.guild_id, user.channel_id, TIMER_REQUESTER, RemoveEntities(npc_ids))


async def _run_arena_commands(client: TimingClient, player: UserContext) -> None:
    await client.run_command(player, "arena", character="Duellist")
    for route in ("rematch", "next_stage"):
        await _remove_npcs(client, player)
        await client.click_button(player, route)
    await _remove_npcs(client, player)
    await client.click_button(player, "arena_setup")
    await client.select_option(player, "arena_as", index=-1)
    await _remove_npcs(client, player)
    await client.run_command(player, "help")
    await client.click_button(player, "arena")
    await _remove_npcs(client, player)


async def _run_duel_commands(client: TimingClient, player: UserContext, guest: UserContext) -> None:
    await client.run_command(player, "help")
    await client.click_button(player, "duel")
    await client.select_user(player, "duel_with", User(guest.user_id))
    await client.click_button(guest, "refuse")
    await client.run_command(player, "duel", opponent=User(guest.user_id), character="Duellist")
    await client.click_button(guest, "accept")
    await client.run_command(guest, "do yield", "duel")
    await client.click_button(player, "duel_again")
    await client.select_option(guest, "accept_as")
    state = (await _get_fight(client, player)).state
    first, second = (player, guest) if state.acting_side == DUEL_SIDES[0] else (guest, player)
    await client.run_command(first, "do pass", "duel")
    await client.run_command(first, "fight board", "duel")
    await client.click_button(first, "menu", note="duel")
    await client.click_button(first, "ask_undo")
    await client.click_button(second, "allow_undo")
    with patch.object(matches, "FORFEIT_TIMEOUT_SECONDS", 0):
        await client.click_button(second, "forfeit")
