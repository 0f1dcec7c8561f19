"""Injects disk faults into every SQLite connection of a bot process, as configured by a file that the test writes."""

import functools
import json
import sqlite3
import time
from pathlib import Path
lazy import resource

_FAULTS_FILE = "disk.json"


def set_faults(directory, *, sync_seconds=0.0, is_full=False, fails_after_commit=False):
    """Set the faults of all later commits: a sync delay in seconds, a full disk, or an error after committing."""
    temporary_path = directory / f"{_FAULTS_FILE}.new"
    temporary_path.write_text(json.dumps([sync_seconds, is_full, fails_after_commit]))
    temporary_path.replace(directory / _FAULTS_FILE)


class _FaultyConnection(sqlite3.Connection):
    def commit(self):
        if not self.in_transaction:
            return
        sync_seconds, is_full, fails_after_commit = json.loads(Path(_FAULTS_FILE).read_text())
        # With a file size limit of 0 the kernel fails every write, the log's included, as on a full disk.
        _, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0 if is_full else hard_limit, hard_limit))
        time.sleep(sync_seconds)
        super().commit()
        if fails_after_commit:
            raise sqlite3.OperationalError("disk I/O error")


def install_faults():
    """Patch `sqlite3.connect` in the bot process, if the test has written the faults file."""
    if Path(_FAULTS_FILE).exists():
        sqlite3.connect = functools.partial(sqlite3.connect, factory=_FaultyConnection)
