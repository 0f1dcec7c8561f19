"""Several processes on one PostgreSQL database."""

import asyncio
import socket
import subprocess

import pytest
from sqlalchemy import make_url, text

from tests.support.game import create_test_database
from tests.support.process.audit import open_store
from tests.support.process.fight_driver import get_content, is_accepted

pytestmark = pytest.mark.postgres


async def terminate_connections(database_url):
    async with open_store(database_url) as store:
        condition = "datname = current_database() AND pid <> pg_backend_pid()"
        assert await store.database.fetch_rows(
            text(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {condition}")
        )


async def test_two_processes_serve_one_shard_each(bot):
    discord = bot.discord
    # Start both concurrently, so that they race to migrate the empty database.
    processes = await asyncio.gather(
        *(bot.start_process(shard_count=2, SHARD_COUNT="2", SHARD_IDS=shard_id) for shard_id in "01")
    )
    assert sorted(session.shard for session in discord.gateway.connected_sessions) == [(0, 2), (1, 2)]
    drivers = await bot.start_fights(4)
    assert discord.api.call_counts["sync"] == 1

    conflicting_environments = ({}, {"SHARD_COUNT": "2", "SHARD_IDS": "1"}, {"SHARD_COUNT": "4", "SHARD_IDS": "3"})
    for exit_code, output in await asyncio.gather(
        *(bot.run_cli(**environment) for environment in conflicting_environments)
    ):
        assert exit_code == 1 and output.startswith("Another copy of Jubyo is already running")

    async with bot.generate_load(drivers):
        await asyncio.sleep(0.5)
        processes[1].kill()
        await processes[1].wait()
    for driver in drivers[::2]:
        await driver.assert_playable()
    await bot.start_process(SHARD_COUNT="2", SHARD_IDS="1")
    for driver in drivers[1::2]:
        await driver.assert_playable()

    assert not any(
        "Posted late" in get_content(message) for driver in drivers[::2] for message in driver.list_public_messages()
    )
    await bot.audit_database()
    assert "Traceback" not in bot.log
    assert await bot.stop_process() == 0


async def test_terminated_connections_are_reopened(bot):
    await bot.start_process()
    drivers = await bot.start_fights(4)
    await terminate_connections(bot.database_url)
    assert is_accepted(await drivers[0].run_interaction(drivers[0].build_npc_attack()))

    async with bot.generate_load(drivers):
        for _ in range(10):
            await asyncio.sleep(0.1)
            await terminate_connections(bot.database_url)
    for driver in drivers:
        await driver.assert_playable()
    await bot.audit_database()

    async with open_store(bot.database_url) as store, asyncio.timeout(30):
        while not await store.database.fetch_rows(text("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")):
            await asyncio.sleep(0.1)
    exit_code, output = await bot.run_cli()
    assert exit_code == 1 and "already running" in output
    assert make_url(bot.database_url).password not in bot.log


async def test_unreachable_server_error_omits_the_password(bot):
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        exit_code, output = await bot.run_cli(
            DATABASE_URL=f"postgres://me:hunter2@127.0.0.1:{unlistening_socket.getsockname()[1]}/db"
        )
    assert exit_code == 1 and "cannot be used" in output and "hunter2" not in output
    assert len(output.splitlines()) == 1


async def test_authentication_error_omits_the_password(bot):
    exit_code, output = await bot.run_cli(
        DATABASE_URL=make_url(bot.database_url).set(password="hunter2").render_as_string(False)
    )
    assert exit_code == 1 and "password authentication failed" in output and "hunter2" not in output
    assert len(output.splitlines()) == 1


async def test_backup_restores_a_playable_fight(bot):
    await bot.start_process()
    (driver,) = await bot.start_fights(1)
    await driver.create_prompt()
    assert (await bot.run_cli("backup", bot.directory / "copy.dump"))[0] == 0
    await bot.stop_process()

    async with create_test_database(bot.directory) as empty_database_url:
        subprocess.run(
            ["pg_restore", "--no-owner", "--dbname", empty_database_url, bot.directory / "copy.dump"], check=True
        )
        await bot.start_process(DATABASE_URL=f"{empty_database_url.replace('postgresql:', 'postgres:')}?sslmode=prefer")
        assert is_accepted(await driver.run_interaction(driver.build_defence()))
        await bot.stop_process()
