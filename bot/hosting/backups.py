"""Creates backups, which is safe while the bot runs, and restores them."""

import glob
import os
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path, PurePath
from urllib.parse import quote, urlencode

from sqlalchemy import URL

from bot.hosting.errors import HostingError, summarize_error
from bot.settings import get_data_directory
from bot.store.atomic_file import write_atomically
from bot.store.database import Database, list_revisions
from bot.store.postgres_url import CONNECT_TIMEOUT_SECONDS
from bot.store.sqlite_connection import LOG_SUFFIXES

_SQLITE_SUFFIXES = ("", *LOG_SUFFIXES)


def create_backup(database: Database, target: Path, *, overwrite: bool = False) -> None:
    """Copy `database` to `target`. Raise `HostingError` if `target` is unsuitable or the copy fails."""
    try:
        _check_backup_target(database, target, overwrite=overwrite)
        with write_atomically(target) as temporary_path:
            if database.is_sqlite:
                _copy_sqlite(database.file, temporary_path)
            else:
                _dump_postgres(database.url, temporary_path)
    except (OSError, sqlite3.Error) as error:
        raise HostingError(f"The backup to {target} failed ({summarize_error(error)}).") from None


def _check_backup_target(database: Database, target: Path, *, overwrite: bool) -> None:
    if database.is_sqlite:
        database_paths = [Path(f"{database.file}{suffix}") for suffix in (*_SQLITE_SUFFIXES, ".lock")]
        if target.resolve() in database_paths:
            raise HostingError(f"{target} belongs to the database itself; name another file.")
    if target.is_dir():
        raise HostingError(f"{target} is a directory; name a file in it.")
    if not target.parent.is_dir():
        raise HostingError(f"There is no directory {target.parent}.")
    if target.exists() and not overwrite:
        raise HostingError(f"{target} already exists; name another file, or add --force to replace it.")


def get_copy_directory(database: Database) -> Path:
    """Return the directory that holds the copies made before a migration or a restore."""
    return database.file.parent if database.is_sqlite else get_data_directory()


def list_retained_copies(database: Database) -> list[Path]:
    """Return the copies made before a migration or a restore, which only the operator deletes."""
    name = glob.escape(database.file.name) if database.is_sqlite else "jubyo"
    patterns = (f"{name}.*.*.bak", f"{name}.*.replaced") if database.is_sqlite else (f"{name}.*.*.dump",)
    paths = (path for pattern in patterns for path in get_copy_directory(database).glob(pattern))
    return sorted(path for path in paths if ".daily." not in path.name)


def create_migration_backup(database: Database, revision: str) -> Path:
    """Back up `database`, which is at `revision`, to a timestamped file, and return its path."""
    directory = get_copy_directory(database)
    directory.mkdir(0o700, parents=True, exist_ok=True)
    name, extension = (database.file.name, "bak") if database.is_sqlite else ("jubyo", "dump")
    target = directory / f"{name}.{revision}.{_format_timestamp()}.{extension}"
    try:
        create_backup(database, target)
    except HostingError as error:
        raise HostingError(
            f"{summarize_error(error)}, so the database was not upgraded"
            " (with a backup of your own, run jubyo --no-backup)."
        ) from None
    return target


def restore_backup(database: Database, source: Path) -> Path | None:
    """Replace a SQLite database with `source`, and return the new path of the replaced file, if there was one.

    The caller must hold the exclusive lock.
    """
    replaced_path, has_database = Path(f"{database.file}.{_format_timestamp()}.replaced"), database.file.exists()
    try:
        with write_atomically(database.file) as temporary_path:
            _copy_sqlite(source, temporary_path)
            _check_backup_revision(temporary_path)
            for suffix in _SQLITE_SUFFIXES:
                if (old_path := Path(f"{database.file}{suffix}")).exists():
                    old_path.rename(f"{replaced_path}{suffix}")
    except (OSError, sqlite3.Error) as error:
        raise HostingError(f"{source} could not be restored ({summarize_error(error)}).") from None
    return replaced_path if has_database else None


def _format_timestamp() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"


def build_read_only_uri(path: PurePath) -> str:
    """Return SQLite's URI for the absolute `path`. `Path.as_uri` makes a UNC server the host, which SQLite rejects."""
    return f"file:///{quote(os.fsencode(path.as_posix().removeprefix('/')), safe='/:')}?mode=ro"


def _copy_sqlite(source: Path, target: Path) -> None:
    """Copy the live rows of `source` to the empty file `target`, and verify the copy.

    A file copy would miss commits in the write-ahead log, and SQLite's backup API would copy deleted data too.
    """
    with closing(sqlite3.connect(build_read_only_uri(source.resolve()), uri=True)) as connection:
        connection.execute("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(target.resolve())])
    with closing(sqlite3.connect(target)) as connection:
        if (check_result := connection.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(check_result)
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'fights'").fetchone():
            raise sqlite3.DatabaseError("it is not a Jubyo database")


def _check_backup_revision(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        revisions = {revision for (revision,) in connection.execute("SELECT version_num FROM alembic_version")}
    if not revisions <= set(list_revisions()):
        raise sqlite3.DatabaseError("it is from a newer version of Jubyo; upgrade Jubyo first")


def _dump_postgres(url: URL, target: Path) -> None:
    """Write an archive of the database at `url` to `target`, and verify that all of it can be read."""
    # Every user of the machine can read a process's arguments, so the password is passed in the environment.
    password = url.password or next(iter(url.normalized_query.get("password", ())), None)
    base_url = URL.create("postgresql", url.username, None, url.host, url.port, url.database).render_as_string()
    # libpq does not decode + as a space, which is how SQLAlchemy encodes one.
    query = urlencode(url.difference_update_query(["password"]).query, doseq=True, quote_via=quote)
    environment = {"PGCONNECT_TIMEOUT": str(CONNECT_TIMEOUT_SECONDS), **os.environ}
    if password:
        environment["PGPASSWORD"] = password
    dump_options = ["--format=custom", "--no-password", f"--file={target}", f"--dbname={base_url}?{query}"]
    _run_postgres_tool(["pg_dump", *dump_options], environment)
    _run_postgres_tool(["pg_restore", "--file=-", str(target.resolve())], environment)


def _run_postgres_tool(command: list[str], environment: dict[str, str]) -> None:
    try:
        subprocess.run(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace", check=True
        )
    except FileNotFoundError:
        raise OSError(f"{command[0]} is not on the PATH; install PostgreSQL's client programs") from None
    except subprocess.CalledProcessError as error:
        raise OSError(error.stderr) from None
