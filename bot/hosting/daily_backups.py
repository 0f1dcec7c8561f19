"""Creates and rotates a backup every day. The file names hold the schedule, so it survives restarts."""

import asyncio
import logging
import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple, NoReturn

from bot.hosting import backups
from bot.hosting.errors import HostingError, summarize_error
from bot.settings import DEFAULT_BACKUP_DIRECTORY_NAME, Settings
from bot.store.atomic_file import TEMPORARY_PREFIX
from bot.store.database import Database
from bot.store.metadata import MetadataStore

_log = logging.getLogger(__name__)
BACKUP_INTERVAL = timedelta(days=1)
_POLL_INTERVAL_SECONDS = 600.0
_TIMESTAMP_FORMAT = "%Y%m%d-%H%M%S"
_TIMESTAMP_GLOB = f"{'[0-9]' * 8}-{'[0-9]' * 6}"
_LAST_ERROR_KEY = "backup.last_error"
_FREE_SPACE_FACTOR = 2
"""The free space that a SQLite backup requires, as a multiple of the database's size."""


class DailyBackup(NamedTuple):
    created_at: datetime
    path: Path


class DailyBackups:
    """The daily backups of `database`."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._metadata = MetadataStore(database)
        self._max_count = settings.backup_count
        default_directory = backups.get_copy_directory(database) / DEFAULT_BACKUP_DIRECTORY_NAME
        self.directory = (settings.backup_directory or default_directory).expanduser().resolve()
        name = database.file.name if database.is_sqlite else f"{database.url.host or 'local'}-{database.url.database}"
        self._prefix = re.sub(r"[^\w.-]", "_", name) + ".daily."
        self._suffix = ".bak" if database.is_sqlite else ".dump"

    def list_backups(self) -> list[DailyBackup]:
        """Return the backups, oldest first. Other files in the directory are never listed, and so never deleted."""
        paths = self.directory.glob(f"{self._prefix}{_TIMESTAMP_GLOB}{self._suffix}")
        return sorted(DailyBackup(_parse_timestamp(path.stem.removeprefix(self._prefix)), path) for path in paths)

    def list_unrotated_backups(self) -> list[Path]:
        """Return the daily backups that are never deleted: those of another database, or all if `backup_count` is 0."""
        rotated_paths = {backup.path for backup in self.list_backups()} if self._max_count else set()
        return sorted(set(self.directory.glob(f"*.daily.{_TIMESTAMP_GLOB}.*")) - rotated_paths)

    async def get_last_error(self) -> str | None:
        """Return the cause of the last attempt's failure, or None if it succeeded."""
        return await self._metadata.get_value(_LAST_ERROR_KEY) or None

    async def run_schedule(self) -> NoReturn:
        """Create each backup that is due, until cancelled. A failed one is retried at the next poll."""
        while True:
            try:
                await self.back_up_if_due(datetime.now(UTC))
            except Exception:
                _log.exception("Unexpected error in the daily backup")
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)

    async def back_up_if_due(self, now: datetime) -> None:
        """Create a backup unless one was made in the day before `now`. Log and record a failure."""
        try:
            if path := await asyncio.to_thread(self._create_due_backup, now):
                _log.info("Created the daily backup %s", path)
        except (HostingError, OSError) as error:
            _log.warning("The daily backup failed, and will be retried: %s", summarize_error(error))
            await self._metadata.set_value(_LAST_ERROR_KEY, summarize_error(error))
        else:
            if await self.get_last_error():
                await self._metadata.set_value(_LAST_ERROR_KEY, "")

    def _create_due_backup(self, now: datetime) -> Path | None:
        old_backups = self.list_backups()
        if any(now - BACKUP_INTERVAL < backup.created_at <= now for backup in old_backups):
            return None
        self.directory.mkdir(0o700, parents=True, exist_ok=True)
        self._delete_stale_temporary_directories(now)
        self._check_free_space()
        path = self.directory / f"{self._prefix}{now:{_TIMESTAMP_FORMAT}}{self._suffix}"
        backups.create_backup(self._database, path)
        for backup in old_backups[::-1][self._max_count - 1 :]:
            backup.path.unlink(missing_ok=True)
        return path

    def _delete_stale_temporary_directories(self, now: datetime) -> None:
        """Delete the partial copies that killed processes left behind."""
        for directory in (self.directory, backups.get_copy_directory(self._database)):
            for path in directory.glob(f"{TEMPORARY_PREFIX}*/draft"):
                if path.stat().st_mtime < (now - BACKUP_INTERVAL).timestamp():
                    shutil.rmtree(path.parent)

    def _check_free_space(self) -> None:
        """Raise `HostingError` if a backup could fill the disk, which would also stop the bot's writes."""
        if self._database.is_sqlite:
            required_bytes = self._database.file.stat().st_size * _FREE_SPACE_FACTOR
            if shutil.disk_usage(self.directory).free < required_bytes:
                raise HostingError(f"{self.directory} has less than {required_bytes:,} bytes of free space.")


def _parse_timestamp(timestamp: str) -> datetime:
    return datetime.strptime(timestamp, _TIMESTAMP_FORMAT).replace(tzinfo=UTC)
