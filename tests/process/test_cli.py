"""The `jubyo` command line: startup errors, backup, restore, transfer, erase and doctor."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.app import PERMISSIONS
from fake_discord.api import CallKind
from tests.support.game import create_test_database
from tests.support.process.fight_driver import get_refusal, is_accepted
from tests.support.process.loopback_discord import ApiFault


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / '十秒 #1' / 'jubyo.db'}"


def get_error_line(result):
    """Return the only error line of `result`, an (exit code, output) pair, asserting that the exit code is 1."""
    exit_code, output = result
    (line,) = (line for line in output.splitlines() if not line.startswith("Database: "))
    assert exit_code == 1
    return line


async def test_startup_failure_prints_one_line(bot, tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database, whatever it is called. " * 10)
    with closing(sqlite3.connect(tmp_path / "newer.db")) as connection:
        connection.executescript(
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('9999')"
        )
    cases = {
        "DISCORD_TOKEN is not set": {"DISCORD_TOKEN": ""},
        "does not accept this DISCORD_TOKEN": {"DISCORD_TOKEN": "wrong.token"},
        "SHARD_COUNT: write a number": {"SHARD_COUNT": "two"},
        "file is not a database": {"DATABASE_URL": f"sqlite:///{tmp_path / 'notes.txt'}"},
        "from a newer version": {"DATABASE_URL": f"sqlite:///{tmp_path / 'newer.db'}"},
    }
    results = await asyncio.gather(*(bot.run_cli(**environment) for environment in cases.values()))
    for expected, result in zip(cases, results, strict=True):
        assert expected in get_error_line(result)

    bot.discord.inject_fault(ApiFault(CallKind.FETCH, status=503))
    assert "Discord cannot be reached" in get_error_line(await bot.run_cli())


@pytest.mark.parametrize("sharding", [{}, {"SHARD_COUNT": "2"}], ids=["unsharded", "sharded"])
async def test_sigterm_during_startup_exits_cleanly(bot, sharding):
    fault = bot.discord.inject_fault(ApiFault(CallKind.SYNC, delay=600))
    bot.process = await bot.discord.launch_bot(bot.directory, **sharding)
    await bot.discord.wait_until(lambda: not fault.remaining_count)
    assert await bot.stop_process() == 0
    assert "Traceback" not in bot.log and "Unclosed" not in bot.log


async def test_online_backup_restores_a_playable_fight(bot, tmp_path):
    await bot.start_process()
    prompted_driver, *other_drivers = await bot.start_fights(4)
    assert f"Database: {tmp_path / '十秒 #1' / 'jubyo.db'}" in bot.log
    assert f"scope=bot+applications.commands&permissions={PERMISSIONS.value}" in bot.log
    await prompted_driver.create_prompt()
    defence, backup_path = prompted_driver.build_defence(), tmp_path / "copy.db"
    async with bot.generate_load(other_drivers):
        assert (await bot.run_cli("backup", backup_path))[0] == 0
    assert is_accepted(await prompted_driver.run_interaction(defence))
    assert "That attack is over" in get_refusal(await prompted_driver.run_interaction(defence))

    for result in await asyncio.gather(bot.run_cli(), bot.run_cli("restore", backup_path)):
        assert "Another copy of Jubyo is already running" in get_error_line(result)

    # A crash leaves a write-ahead log behind, which must not be replayed into the restored database.
    bot.process.kill()
    await bot.process.wait()
    assert (await bot.run_cli("restore", backup_path))[0] == 0
    await bot.start_process()
    assert is_accepted(await prompted_driver.run_interaction(defence))
    for driver in other_drivers:
        await driver.assert_playable()


async def test_only_the_process_with_shard_0_makes_daily_backups(bot, tmp_path):
    directory = tmp_path / "backups"
    for environment in ({"BACKUP_COUNT": "0"}, {"SHARD_COUNT": "2", "SHARD_IDS": "1"}):
        await bot.start_process(**environment)
        assert await bot.stop_process() == 0
    assert not directory.exists()

    await bot.start_process()
    await bot.discord.wait_until(lambda: "Created the daily backup" in bot.log)
    (backup_path,) = directory.iterdir()
    exit_code, output = await bot.run_cli("doctor")
    assert exit_code == 0 and f"The last daily backup is {backup_path}" in output


@pytest.mark.postgres
async def test_a_fight_continues_after_a_transfer(bot, tmp_path):
    await bot.start_process()
    (driver,) = await bot.start_fights(1)
    await driver.create_prompt()
    await bot.stop_process()
    async with create_test_database(tmp_path) as url:
        exit_code, output = await bot.run_cli("transfer", url)
        assert exit_code == 0 and "Transferred and verified" in output
        await bot.start_process(DATABASE_URL=url, BACKUP_COUNT="0")
        assert is_accepted(await driver.run_interaction(driver.build_defence()))
        await driver.assert_playable()
        await bot.stop_process()


async def test_erase_requires_confirmation_and_works_with_or_without_a_running_bot(bot):
    await bot.start_process()
    *erased_drivers, other_driver = await bot.start_fights(3)
    offline_guild_id, online_guild_id = (driver.gm.guild_id for driver in erased_drivers)
    await bot.stop_process()

    exit_code, output = await bot.run_cli("erase", offline_guild_id)
    assert exit_code == 1 and "[y/N]" in output
    assert (await bot.run_cli("erase", offline_guild_id, "--yes"))[0] == 0

    await bot.start_process()
    await erased_drivers[1].assert_playable()
    assert (await bot.run_cli("erase", online_guild_id, "--yes"))[0] == 0
    for driver in erased_drivers:
        assert "No fight is open" in get_refusal(await driver.run_interaction(driver.build_npc_attack()))
    await other_driver.assert_playable()


async def test_doctor_reports_permission_and_token_problems(bot, tmp_path):
    exit_code, output = await bot.run_cli("doctor")
    assert exit_code == 0 and "PROBLEM" not in output and "first start" in output
    assert not (tmp_path / "十秒 #1").exists()

    await bot.start_process()
    await bot.start_fights(2)
    bot.discord.guilds[0]["roles"][0]["permissions"] = str(PERMISSIONS.value & ~0xC00)
    missing_permissions, wrong_token = await asyncio.gather(
        bot.run_cli("doctor"), bot.run_cli("doctor", DISCORD_TOKEN="wrong.token")
    )
    assert missing_permissions[0] == 1 and "lacks View Channel, Send Messages." in missing_permissions[1]
    assert wrong_token[0] == 1 and "does not accept" in wrong_token[1] and "open fights: 2" in wrong_token[1]
