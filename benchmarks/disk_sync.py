"""Measures disk sync latency, which every commit waits for."""

import os
import statistics
import tempfile
import time
from pathlib import Path


def measure_sync_ms(directory: Path, sample_count: int = 200) -> float:
    """Return the median time to append one database page to a file in `directory` and sync it."""
    page = os.urandom(4096)
    durations = []
    with tempfile.TemporaryFile(dir=directory, buffering=0) as file:
        for _ in range(sample_count):
            start_time = time.perf_counter()
            file.write(page)
            os.fsync(file.fileno())
            durations.append(time.perf_counter() - start_time)
    return 1000 * statistics.median(durations)
