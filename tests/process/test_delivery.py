"""Delivery in channels that the bot cannot see, nonces, rejected tokens and shards."""

import asyncio
import signal
from dataclasses import replace

import pytest

from bot.store.guild_settings import GuildSettings
from fake_discord import interactions
from fake_discord.api import CallKind
from tests.support.process.audit import open_store
from tests.support.process.fight_driver import FightDriver, create_gm_contexts, get_content, is_accepted
from tests.support.process.loopback_discord import ApiFault


async def save_settings(bot, guild_count=1, **settings):
    async with open_store(bot.database_url) as store:
        await store.database.open()
        for gm in create_gm_contexts(guild_count):
            await store.guild_settings.save_settings(gm.guild_id, GuildSettings(**settings))


async def start_forbidden_fight(bot, **context_fields):
    """Start the bot and a fight in a channel that is not in the bot's cache, and whose routes all return 403."""
    await bot.start_process()
    gm = replace(create_gm_contexts(1)[0], channel_id=5 << 50, **context_fields)
    bot.discord.forbidden_channel_ids.add(gm.channel_id)
    return await FightDriver(bot.discord, gm).start_fight()


def list_notices(discord):
    """Return the index of the interaction and the text of each notice of missing access."""
    return [
        (index, get_content(message))
        for index, exchange in enumerate(discord.api.exchanges)
        for message in exchange.messages
        if message.is_ephemeral and get_content(message).startswith("⚠️")
    ]


def count_rolls(driver):
    return sum(
        "🎲" in get_content(message) and "→" in get_content(message) for message in driver.list_public_messages()
    )


@pytest.mark.parametrize(
    ("context_fields", "expected_notice"),
    [
        ({"bot_permissions": 0}, "**View Channel, Send Messages, Attach Files"),
        ({"is_private_thread": True}, "Mention it here"),
        ({"is_locked_thread": True}, "This thread is locked"),
        ({}, "Discord refused a message"),
    ],
)
async def test_forbidden_channel_is_played_through_tokens(bot, context_fields, expected_notice):
    discord, driver = bot.discord, await start_forbidden_fight(bot, **context_fields)
    for _ in range(15):
        await driver.play_next_action()
        await discord.wait_until(lambda: len(driver.list_boards()) == 1)
    await driver.create_prompt()
    assert is_accepted(await driver.run_interaction(interactions.build_command(driver.player, "defend", how="dodge")))
    await discord.wait_until(lambda: not driver.list_prompts(), timeout=5)
    await driver.add_npc("Latecomer")
    await driver.wait_for_board("Latecomer")

    ((interaction_index, notice),) = list_notices(discord)
    assert expected_notice in notice
    if context_fields:
        assert (interaction_index, discord.error_responses) == (0, [])
    else:
        assert [status for _, _, status, _ in discord.error_responses] == [403]
    assert not driver.has_public_message("Posted late")
    await bot.audit_database()


async def test_timer_result_is_posted_with_the_latest_token(bot):
    await save_settings(bot, defence_timer=1)
    driver = await start_forbidden_fight(bot, bot_permissions=0)
    await driver.create_prompt()
    await bot.discord.wait_until(lambda: count_rolls(driver) == 1 and not driver.list_prompts(), timeout=10)
    assert bot.discord.error_responses == []


async def test_rejected_token_is_dropped_and_the_result_waits_for_any_interaction(bot):
    await save_settings(bot, defence_timer=1)
    discord, driver = bot.discord, await start_forbidden_fight(bot, bot_permissions=0)
    await driver.create_prompt()
    fault = discord.inject_fault(ApiFault(CallKind.FOLLOWUP, remaining_count=100, status=404, code=10015))
    await discord.wait_until(lambda: discord.error_responses, timeout=10)
    await asyncio.sleep(0.5)
    assert (fault.remaining_count, count_rolls(driver)) == (99, 0)

    fault.remaining_count = 0
    await driver.run_interaction(interactions.build_command(driver.player, "status"))
    await discord.wait_until(lambda: driver.has_public_message("Posted late", "🎲"), timeout=10)


async def test_expired_interaction_gets_no_followup(bot):
    await bot.start_process()
    discord, (driver,) = bot.discord, await bot.start_fights(1)
    await driver.wait_for_board("Enemies to act")
    discord.inject_fault(ApiFault(CallKind.REPLY, status=404, code=10062))
    discord.inject_fault(ApiFault(CallKind.POST, status=403, code=50001))
    await discord.send_interaction(driver.build_damage())
    await discord.wait_until(lambda: len(discord.error_responses) >= 2)
    await asyncio.sleep(0.3)
    assert [code for *_, code in discord.error_responses] == [10062, 50001]


async def test_deferred_command_posts_publicly_in_a_forbidden_channel(bot):
    await bot.start_process(DEFER_AFTER="0")
    gm = replace(create_gm_contexts(1)[0], bot_permissions=0)
    bot.discord.forbidden_channel_ids.add(gm.channel_id)
    driver = await FightDriver(bot.discord, gm).start_fight()
    await driver.wait_for_board("Enemies to act")
    assert driver.has_public_message("The fight begins") and not driver.has_public_message("Posted late")
    assert bot.discord.error_responses == []


@pytest.mark.parametrize("failure", ["502", "503", "kill"])
async def test_post_that_took_effect_is_not_repeated(bot, failure):
    """discord.py retries a 502 itself. After a 503 or a restart, the bot posts the late result."""
    await bot.start_process()
    discord, (driver,) = bot.discord, await bot.start_fights(1)
    prompt = await driver.create_prompt()
    fault_options = {"delay": 5} if failure == "kill" else {"status": int(failure)}
    discord.inject_fault(ApiFault(CallKind.POST, is_after_effect=True, **fault_options))
    post_count = discord.api.call_counts[CallKind.POST]
    await discord.send_reaction(interactions.build_reaction(driver.player, prompt, "💨"))
    await discord.wait_until(lambda: count_rolls(driver))
    if failure == "kill":
        await bot.stop_process(signal.SIGKILL)
        await bot.start_process()
    await discord.wait_until(lambda: discord.api.call_counts[CallKind.POST] >= post_count + 2)
    await asyncio.sleep(0.3)
    assert count_rolls(driver) == 1


async def test_timers_stay_suspended_until_their_own_shard_connects(bot):
    """discord.py connects the second shard 5 seconds after the first, which is longer than the timer."""
    await save_settings(bot, guild_count=2, defence_timer=2)
    await bot.start_process()
    first_driver, second_driver = drivers = await bot.start_fights(2)
    for driver in drivers:
        await driver.create_prompt()
    await bot.stop_process()

    await bot.start_process(shard_count=2, SHARD_COUNT="2", LOOPBACK_KEEPS_SHARD_DELAY="1")
    assert (count_rolls(first_driver), count_rolls(second_driver)) == (1, 0)
    await bot.discord.wait_until(lambda: count_rolls(second_driver))
