"""Recovery from API, gateway and disk faults."""

import asyncio
import signal
from dataclasses import replace

import pytest
from discord import Permissions
from sqlalchemy import update

from bot.store.schema import fights
from fake_discord import interactions
from fake_discord.api import CallKind
from tests.support.game import is_internal_error
from tests.support.process import disk_faults
from tests.support.process.audit import open_store
from tests.support.process.fight_driver import get_content, get_refusal, is_accepted, is_error
from tests.support.process.loopback_discord import ApiFault

LATE_NOTICE = "Posted late"
FAULT_OPTIONS = {
    "429": {"status": 429, "remaining_count": 2},
    "429 that outlasts the retries": {"status": 429, "remaining_count": 6, "retry_after": 0.01},
    "502": {"status": 502},
    "502 after the call took effect": {"status": 502, "is_after_effect": True},
    "503": {"status": 503},
    "dropped connection": {"drops_connection": True},
    "dropped connection after the call took effect": {"drops_connection": True, "is_after_effect": True},
    "response after the deadline": {"delay": 3.1},
}


@pytest.fixture
def faulty_disk(bot):
    bot.database_url = f"sqlite:///{bot.directory / 'jubyo.db'}"
    disk_faults.set_faults(bot.directory)


async def test_results_and_boards_are_delivered_despite_api_faults(bot):
    """Inject each fault into replies, posts and edits. Each case has its own channel, and all run concurrently."""
    cases = [
        (kind, fault_options)
        for kind in (CallKind.REPLY, CallKind.POST, CallKind.EDIT)
        for fault_options in FAULT_OPTIONS.values()
    ]
    cases.append((CallKind.REPLY, {"delay": 600}))
    await bot.start_process()
    discord, drivers = bot.discord, await bot.start_fights(len(cases))

    async def play_with_fault(driver, kind, fault_options):
        await driver.create_prompt()
        fault = discord.inject_fault(ApiFault(kind, driver.channel_id, **fault_options))
        # A defence by reaction has no interaction, so its result is a post.
        if kind is CallKind.POST:
            await discord.send_reaction(interactions.build_reaction(driver.player, driver.list_prompts()[-1], "💨"))
        else:
            await discord.run_interaction(driver.build_defence())
        await discord.wait_until(lambda: driver.has_public_message("🎲") and not driver.list_prompts())
        await driver.add_npc("Latecomer")
        await driver.wait_for_board("Latecomer")
        await discord.wait_until(lambda: fault.remaining_count <= 0)

    results = await asyncio.gather(
        *(play_with_fault(driver, *case) for driver, case in zip(drivers, cases, strict=True)), return_exceptions=True
    )
    assert [(case, result) for case, result in zip(cases, results, strict=True) if result] == []
    assert (await bot.audit_database())["AttackRolled"] == len(cases)
    assert "Traceback" not in bot.log


async def test_reaction_is_handled_before_the_prompt_response_returns(bot):
    await bot.start_process()
    discord, (driver,) = bot.discord, await bot.start_fights(1)
    discord.inject_fault(
        ApiFault(CallKind.REPLY, driver.channel_id, remaining_count=99, is_after_effect=True, delay=0.5)
    )
    await discord.send_reaction(interactions.build_reaction(driver.player, await driver.create_prompt(), "💨"))
    await discord.wait_until(lambda: driver.has_public_message("🎲"))
    assert (await bot.audit_database())["AttackRolled"] == 1


async def test_permission_lost_during_a_fight_is_reported_and_not_retried(bot):
    await bot.start_process()
    discord, (driver,) = bot.discord, await bot.start_fights(1)
    prompt = await driver.create_prompt()
    discord.forbidden_channel_ids.add(driver.channel_id)
    driver.gm = replace(driver.gm, bot_permissions=driver.gm.bot_permissions & ~Permissions.send_messages.flag)

    await discord.send_reaction(interactions.build_reaction(driver.player, prompt, "💨"))
    await discord.wait_until(lambda: discord.error_responses)
    await asyncio.sleep(0.5)
    assert len(discord.error_responses) <= 3

    exchange = await driver.run_interaction(driver.build_damage())
    await discord.wait_until(lambda: "Send Messages" in get_content(exchange))
    assert not exchange.original.is_ephemeral

    assert driver.has_public_message("🎲", "Bandit → Aki")
    await driver.assert_playable()
    await bot.audit_database()


async def test_deleted_messages_and_channels_do_not_block_play(bot):
    await bot.start_process()
    discord, (driver, deleted_driver, archived_driver) = bot.discord, await bot.start_fights(3)

    await driver.create_prompt()
    for message in driver.list_boards() + driver.list_prompts():
        message.is_deleted = True
    assert is_accepted(await driver.run_interaction(interactions.build_command(driver.player, "defend", how="dodge")))
    await driver.add_npc("Latecomer")
    await driver.wait_for_board("Latecomer")

    prompt = await deleted_driver.create_prompt()
    discord.deleted_channel_ids.add(deleted_driver.channel_id)
    await discord.send_reaction(interactions.build_reaction(deleted_driver.player, prompt, "💨"))
    await discord.wait_until(
        lambda: any(channel_id == deleted_driver.channel_id for _, channel_id, *_ in discord.error_responses)
    )

    # Simulate an archived thread that also rejects new messages.
    prompt = await archived_driver.create_prompt()
    fault = discord.inject_fault(
        ApiFault(CallKind.POST, archived_driver.channel_id, remaining_count=1000, status=400, code=50083)
    )
    await discord.send_reaction(interactions.build_reaction(archived_driver.player, prompt, "💨"))
    await asyncio.sleep(0.7)
    assert 1 <= 1000 - fault.remaining_count <= 3
    assert sum(channel_id == deleted_driver.channel_id for _, channel_id, *_ in discord.error_responses) <= 3

    fault.remaining_count = 0
    await driver.assert_playable()
    await archived_driver.assert_playable()
    assert (await bot.audit_database())["AttackRolled"] == 5


async def test_rejected_result_does_not_block_later_messages(bot):
    await bot.start_process()
    discord, (driver,) = bot.discord, await bot.start_fights(1)
    prompt = await driver.create_prompt()
    fault = discord.inject_fault(ApiFault(CallKind.POST, driver.channel_id, remaining_count=2, status=400, code=200000))
    await discord.send_reaction(interactions.build_reaction(driver.player, prompt, "💨"))
    await discord.wait_until(lambda: fault.remaining_count == 0)
    await driver.add_npc("Latecomer")
    await driver.wait_for_board("Latecomer")
    assert not driver.has_public_message(LATE_NOTICE)


async def test_defence_before_the_prompt_response_returns_keeps_its_result(bot):
    await bot.start_process()
    discord, (driver,) = bot.discord, await bot.start_fights(1)
    discord.inject_fault(ApiFault(CallKind.REPLY, is_after_effect=True, delay=1.3))
    prompt = (await driver.run_interaction(driver.build_npc_attack())).original
    assert is_accepted(await driver.run_interaction(driver.build_defence()))
    await asyncio.sleep(0.6)
    assert driver.has_public_message("🎲") and prompt not in driver.list_prompts()


async def test_gateway_resume_and_reconnect_apply_each_interaction_once(bot):
    await bot.start_process()
    discord, (driver,) = bot.discord, await bot.start_fights(1)
    await driver.create_prompt()

    discord.gateway.drop_connections()
    exchange = await discord.send_interaction(driver.build_defence())
    await discord.wait_until(lambda: is_accepted(exchange))
    assert discord.gateway.sessions[0].resume_count == 1

    # Dispatch one interaction twice, as a resume can.
    damage_command = driver.build_damage()
    exchange = await driver.run_interaction(damage_command)
    await discord.gateway.dispatch_event(
        "INTERACTION_CREATE", damage_command | {"id": str(exchange.id), "token": f"t{exchange.id}"}
    )
    await discord.wait_until(lambda: any(error_code == 40060 for *_, error_code in discord.error_responses))

    discord.gateway.drop_connections(is_resumable=False)
    await discord.wait_until(lambda: len(discord.gateway.sessions) == 2 and discord.gateway.connected_sessions)
    await driver.assert_playable()
    counts = await bot.audit_database()
    assert (counts["AttackRolled"], counts["DamageApplied"]) == (2, 1)


async def test_slow_commit_defers_the_response(bot, faulty_disk):
    await bot.start_process(DEFER_AFTER="0.2")
    (driver,) = await bot.start_fights(1)
    prompt = await driver.create_prompt()

    disk_faults.set_faults(bot.directory, sync_seconds=0.6)
    exchange = await driver.run_interaction(driver.build_defence())
    assert exchange.reply["type"] == 6 and exchange.messages == [prompt] and "🎲" in get_content(prompt)
    exchange = await driver.run_interaction(driver.build_damage())
    assert exchange.reply["type"] == 5 and exchange.original.is_ephemeral and is_accepted(exchange)

    disk_faults.set_faults(bot.directory)
    await bot.discord.wait_until(lambda: not driver.list_prompts())
    assert (await bot.audit_database())["AttackRolled"] == 1


async def test_full_disk_reports_an_error_and_changes_nothing(bot, faulty_disk):
    await bot.start_process()
    (driver,) = await bot.start_fights(1)
    prompt = await driver.create_prompt()
    messages_before = driver.list_public_messages()

    disk_faults.set_faults(bot.directory, is_full=True)
    for _ in range(3):
        exchange = await driver.run_interaction(driver.build_defence())
        assert is_error(exchange) and is_internal_error(get_content(exchange))
        await asyncio.sleep(0.1)
    assert driver.list_public_messages() == messages_before and driver.list_prompts() == [prompt]

    disk_faults.set_faults(bot.directory)
    await bot.discord.send_reaction(interactions.build_reaction(driver.player, prompt, "💨"))
    await bot.discord.wait_until(lambda: not driver.list_prompts())
    assert (await bot.audit_database())["AttackRolled"] == 1


async def test_commit_that_succeeds_but_raises_is_applied_once(bot, faulty_disk):
    await bot.start_process()
    driver, ending_driver = await bot.start_fights(2)
    prompt = await driver.create_prompt()
    defence = driver.build_defence()
    end_confirmation = await ending_driver.request_end()

    disk_faults.set_faults(bot.directory, fails_after_commit=True)
    assert is_internal_error(get_content(await driver.run_interaction(defence)))
    assert is_internal_error(get_content(await ending_driver.run_interaction(end_confirmation)))
    await bot.discord.wait_until(
        lambda: driver.has_public_message(LATE_NOTICE) and ending_driver.has_public_message(LATE_NOTICE)
    )

    disk_faults.set_faults(bot.directory)
    await bot.discord.wait_until(lambda: prompt not in driver.list_prompts())
    assert "That attack is over" in get_refusal(await driver.run_interaction(defence))
    counts = await bot.audit_database()
    assert (counts["AttackRolled"], counts["FightEnded"]) == (1, 1)


async def test_corrupt_fight_does_not_block_recovery_of_others(bot):
    await bot.start_process(BOARD_INTERVAL="600")
    drivers = await bot.start_fights(3)
    for driver in drivers:
        await driver.add_npc("Latecomer")
    await bot.stop_process(signal.SIGKILL)
    async with open_store(bot.database_url) as store:
        corruption = update(fights).where(fights.c.channel == drivers[0].channel_id).values(stage="?", started=0)
        await store.database.writer.run_transaction(lambda connection: connection.execute(corruption))

    await bot.start_process()
    for driver in drivers[1:]:
        await driver.wait_for_board("Latecomer")


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
async def test_shutdown_finishes_steps_in_progress(bot, faulty_disk, signal_number):
    await bot.start_process()
    drivers = await bot.start_fights(8)
    disk_faults.set_faults(bot.directory, sync_seconds=0.05)
    async with bot.generate_load(drivers):
        await asyncio.sleep(0.3)
        assert await bot.stop_process(signal_number) == 0

    # The audit waits for every result, and no bot is running to post a late one.
    counts = await bot.audit_database()
    assert counts["steps"] == counts["announced"] > 32
    assert "Traceback" not in bot.log and "Unclosed" not in bot.log
