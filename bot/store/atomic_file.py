"""Creates a file atomically, so that a crash leaves either the whole file or none."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TEMPORARY_PREFIX = ".jubyo-"


@contextmanager
def write_atomically(target: Path) -> Iterator[Path]:
    """Yield a temporary file that only its owner can read. On success, sync it and rename it to `target`."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=TEMPORARY_PREFIX) as directory:
        temporary_path = Path(directory, "draft")
        temporary_path.touch(0o600)
        yield temporary_path
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        temporary_path.replace(target)
