import os
import sqlite3
import stat
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from bot.hosting import backups, locks, maintenance
from bot.hosting.errors import HostingError
from bot.store import sqlite_connection
from bot.store.metadata import MetadataStore

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")


@pytest.fixture
def database_path(sqlite_settings, tmp_path):
    return tmp_path / "data" / "jubyo.db"


async def start_database(settings):
    """Open and write to the database as a starting bot does. Return the mode of its directory and of each file."""
    async with (
        maintenance.connect_database(settings) as database,
        maintenance.hold_lock(locks.create_shard_lock(database, settings)),
    ):
        await maintenance.upgrade_database(database)
        await MetadataStore(database).set_value("started", "yes")
        directory = database.file.parent
        return {path.name: stat.S_IMODE(path.stat().st_mode) for path in (directory, *directory.iterdir())}


def run_sql(path, sql):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.executescript(sql)


@posix_only
async def test_new_and_existing_files_are_private(sqlite_settings, database_path):
    expected = {"data": 0o700} | {f"jubyo.db{suffix}": 0o600 for suffix in ("", "-wal", "-shm", ".lock")}
    assert await start_database(sqlite_settings) == expected
    database_path.with_suffix(".db.1.replaced").touch()
    for path in (database_path.parent, *database_path.parent.iterdir()):
        path.chmod(0o755 if path.is_dir() else 0o644)
    assert await start_database(sqlite_settings) == expected | {"jubyo.db.1.replaced": 0o600}


@posix_only
async def test_a_directory_with_unrelated_files_keeps_its_mode(sqlite_settings, database_path):
    (unrelated_path := database_path.with_name("index.html")).touch()
    unrelated_path.chmod(0o644)
    database_path.parent.chmod(0o755)
    modes = await start_database(sqlite_settings)
    assert (modes["data"], modes["index.html"], modes["jubyo.db"]) == (0o755, 0o644, 0o600)


@pytest.mark.parametrize("content", [b"", b"\n"])
async def test_an_empty_file_is_refused_untouched_and_can_be_restored(
    sqlite_settings, database_path, tmp_path, content
):
    await start_database(sqlite_settings)
    await maintenance.back_up_database(sqlite_settings, tmp_path / "copy", overwrite=False)
    database_path.write_bytes(content)
    (log_path := Path(f"{database_path}-wal")).write_bytes(b"log")
    with pytest.raises(HostingError, match="is an empty file"):
        await start_database(sqlite_settings)
    assert (database_path.read_bytes(), log_path.read_bytes()) == (content, b"log")
    await maintenance.restore_database(sqlite_settings, tmp_path / "copy")
    assert "jubyo.db" in await start_database(sqlite_settings)


@pytest.mark.parametrize(
    "function_name", ["bot.store.sqlite_connection.apply_pragmas", "bot.store.database.apply_pragmas"]
)
async def test_a_failure_in_the_first_start_does_not_prevent_the_second(sqlite_settings, monkeypatch, function_name):
    def raise_io_error(_):
        raise sqlite3.OperationalError("disk I/O error")

    with monkeypatch.context() as patch:
        patch.setattr(function_name, raise_io_error)
        with pytest.raises(HostingError, match="disk I/O error"):
            await start_database(sqlite_settings)
    assert "jubyo.db" in await start_database(sqlite_settings)


def test_a_leftover_log_is_not_replayed_into_a_new_database(database_path):
    log_path = Path(f"{database_path}-wal")
    with closing(sqlite3.connect(database_path)) as connection:
        connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE old (id)")
        log = log_path.read_bytes()
    database_path.unlink()
    log_path.write_bytes(log)
    sqlite_connection.create_database_file(database_path)
    with closing(sqlite3.connect(database_path)) as connection:
        assert connection.execute("SELECT name FROM sqlite_master").fetchall() == []


async def test_an_old_sqlite_library_is_refused(sqlite_settings, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(HostingError, match=r"needs SQLite 3\.35 or later.* 3\.34\.1"):
        await start_database(sqlite_settings)


async def test_a_backup_from_a_newer_version_is_not_restored(sqlite_settings, database_path, tmp_path):
    await start_database(sqlite_settings)
    original_bytes = database_path.read_bytes()
    run_sql(newer_path := database_path.copy(tmp_path / "newer"), "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(HostingError, match="from a newer version"):
        await maintenance.restore_database(sqlite_settings, newer_path)
    assert database_path.read_bytes() == original_bytes


async def test_a_backup_omits_deleted_text(sqlite_settings, database_path, tmp_path):
    await start_database(sqlite_settings)
    run_sql(database_path, "PRAGMA secure_delete=OFF; INSERT INTO notes VALUES ('a', 'erased-text'); DELETE FROM notes")
    await maintenance.back_up_database(sqlite_settings, tmp_path / "copy", overwrite=False)
    assert b"erased-text" in database_path.read_bytes()
    assert b"erased-text" not in (tmp_path / "copy").read_bytes()


async def test_an_offline_erasure_purges_the_file(sqlite_settings, database_path, monkeypatch):
    monkeypatch.setattr("bot.store.sqlite_purge._MAX_ONLINE_VACUUM_BYTES", 0)
    await start_database(sqlite_settings)
    insert_sql = "INSERT INTO servers VALUES (1, 'erased-text'), (2, 'erased-text')"
    run_sql(database_path, f"PRAGMA secure_delete=OFF; {insert_sql}; DELETE FROM servers WHERE guild = 2")
    await maintenance.erase_guild(sqlite_settings, 1)
    assert b"erased-text" not in database_path.read_bytes()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"\\nas\share\a b#.db", "file:////nas/share/a%20b%23.db?mode=ro"),
        (r"C:\data\jubyo.db", "file:///C:/data/jubyo.db?mode=ro"),
    ],
)
def test_a_windows_path_has_an_empty_uri_authority(path, expected):
    assert backups.build_read_only_uri(PureWindowsPath(path)) == expected
