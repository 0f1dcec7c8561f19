"""Makes a SQLite database, its side files and its directory private to their owner."""

import logging
import os
import stat
from pathlib import Path

from bot.settings import DEFAULT_BACKUP_DIRECTORY_NAME, get_data_directory
from bot.store.atomic_file import TEMPORARY_PREFIX

_log = logging.getLogger(__name__)
_GROUP_AND_OTHER_BITS = stat.S_IRWXG | stat.S_IRWXO


def restrict_permissions(database_path: Path) -> None:
    """Remove all group and other permissions. A directory that also holds unrelated files is left as it is.

    SQLite gives a new write-ahead log the mode of its database. On Windows, files inherit their directory's ACL.
    """
    if os.name == "nt":
        return
    directory, name = database_path.parent, database_path.name
    entries = list(directory.iterdir())
    paths = [path for path in entries if path.name == name or path.name.startswith((f"{name}-", f"{name}."))]
    is_dedicated = all(
        path in paths or path.name in (".env", DEFAULT_BACKUP_DIRECTORY_NAME) or path.name.startswith(TEMPORARY_PREFIX)
        for path in entries
    )
    # The sticky bit marks a shared directory such as /tmp, however empty it is.
    if (is_dedicated or directory == get_data_directory().resolve()) and not directory.stat().st_mode & stat.S_ISVTX:
        paths.append(directory)
    for path in paths:
        try:
            if (mode := stat.S_IMODE(path.stat().st_mode)) & _GROUP_AND_OTHER_BITS:
                path.chmod(mode & ~_GROUP_AND_OTHER_BITS)
        except OSError as error:
            _log.warning("Failed to make %s private: %s", path, error.strerror)
