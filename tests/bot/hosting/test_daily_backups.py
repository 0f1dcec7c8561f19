import asyncio
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.hosting import backups, daily_backups, maintenance
from bot.hosting.daily_backups import DailyBackups
from bot.hosting.doctor import check_daily_backups, run_checks

START_TIME = datetime(2027, 1, 1, tzinfo=UTC)


def list_backup_hours(database, settings):
    listed_backups = DailyBackups(database, settings).list_backups()
    return [(backup.created_at - START_TIME) / timedelta(hours=1) for backup in listed_backups]


async def back_up_at_hours(database, settings, *hours):
    """Simulate a restart at each of `hours` after `START_TIME`."""
    for hour in hours:
        await DailyBackups(database, settings).back_up_if_due(START_TIME + timedelta(hours=hour))


async def test_frequent_restarts_make_one_backup_a_day_and_rotate_only_daily_backups(database, settings, tmp_path):
    settings.backup_count, settings.backup_directory = 2, tmp_path / "十秒 [1]"
    await back_up_at_hours(database, settings, 0, 12, 23)
    assert list_backup_hours(database, settings) == [0]
    (first_path,) = settings.backup_directory.iterdir()
    manual_path = first_path.copy(first_path.with_stem(f"{first_path.stem}-keep"))
    await back_up_at_hours(database, settings, 24, 36, 50, 60)
    assert list_backup_hours(database, settings) == [24, 50]
    assert manual_path.read_bytes().startswith((b"SQLite", b"PGDMP"))
    assert len(list(settings.backup_directory.iterdir())) == 3


async def test_doctor_lists_the_daily_backups_that_are_not_rotated(database, settings, tmp_path):
    async def list_reported_paths():
        diagnostics = await run_checks(settings)
        (message,) = (message for _, message in diagnostics if "not rotated" in message)
        return set(map(Path, message.partition(": ")[2].split(", ")))

    settings.discord_token = None
    await back_up_at_hours(database, settings, 0)
    (own_path,) = (tmp_path / "backups").iterdir()
    other_path = own_path.copy(own_path.with_name(f"previous-{own_path.name}"))
    assert await list_reported_paths() == {other_path}
    settings.backup_count = 0
    assert await list_reported_paths() == {own_path, other_path}


async def test_backups_continue_after_the_clock_is_set_back(database, settings):
    settings.backup_count = 1
    await back_up_at_hours(database, settings, 1000, 0)
    assert list_backup_hours(database, settings) == [0]


async def test_a_failure_keeps_old_backups_and_is_reported_until_a_retry_succeeds(
    database, settings, monkeypatch, caplog
):
    def raise_disk_full(_):
        raise OSError("No space left on device")

    settings.backup_count = 1
    await back_up_at_hours(database, settings, 0)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        await back_up_at_hours(database, settings, 24)
    assert list_backup_hours(database, settings) == [0]
    assert "will be retried" in caplog.text
    is_ok, message = await check_daily_backups(database, settings, START_TIME + timedelta(hours=24))
    assert not is_ok and "No space left" in message

    await back_up_at_hours(database, settings, 25)
    is_ok, message = await check_daily_backups(database, settings, START_TIME + timedelta(hours=26))
    assert is_ok and "2027-01-02 01:00 UTC" in message
    is_ok, message = await check_daily_backups(database, settings, START_TIME + timedelta(days=4))
    assert not is_ok and "over two days old" in message


async def test_the_schedule_survives_an_unexpected_error(database, settings, monkeypatch, caplog):
    errors, create_backup = [RuntimeError("unexpected")], backups.create_backup

    def fail_once(*arguments):
        if errors:
            raise errors.pop()
        create_backup(*arguments)

    monkeypatch.setattr(backups, "create_backup", fail_once)
    monkeypatch.setattr(daily_backups, "_POLL_INTERVAL_SECONDS", 0.01)
    task = asyncio.create_task(DailyBackups(database, settings).run_schedule())
    async with asyncio.timeout(30):
        while not list_backup_hours(database, settings):
            await asyncio.sleep(0.01)
    assert task.cancel()
    await asyncio.wait([task])
    assert "RuntimeError: unexpected" in caplog.text


async def test_a_backup_deletes_the_partial_copy_of_a_killed_process(database, settings, tmp_path):
    for name, age_days in ((".jubyo-stale", 2), (".jubyo-active", 0)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "draft").touch()
        os.utime(tmp_path / name / "draft", (0, (START_TIME - timedelta(days=age_days)).timestamp()))
    await back_up_at_hours(database, settings, 0)
    assert [path.name for path in tmp_path.glob(".jubyo-*")] == [".jubyo-active"]


async def test_a_sqlite_backup_does_not_fill_the_disk(sqlite_settings, monkeypatch, caplog):
    monkeypatch.setattr(daily_backups.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    async with maintenance.connect_database(sqlite_settings) as database:
        await maintenance.upgrade_database(database)
        await back_up_at_hours(database, sqlite_settings, 0)
        assert list_backup_hours(database, sqlite_settings) == []
    assert "bytes of free space" in caplog.text


@pytest.mark.postgres
async def test_a_truncated_dump_is_not_kept(database, settings, monkeypatch, caplog):
    run_process = subprocess.run

    def truncate_before_check(command, **options):
        if command[0] == "pg_restore":
            os.truncate(command[-1], Path(command[-1]).stat().st_size - 50)
        return run_process(command, **options)

    monkeypatch.setattr(subprocess, "run", truncate_before_check)
    await back_up_at_hours(database, settings, 0)
    assert list_backup_hours(database, settings) == []
    assert "pg_restore: error" in caplog.text
