"""Timing shared by the bot and the baselines, so that their results are comparable."""

import math
import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fake_discord.api import Exchange


@dataclass
class Timing:
    latencies: list[float] = field(default_factory=list)
    """Seconds from each interaction to its first response."""
    seconds: float = 0
    cpu_seconds: float = 0

    @classmethod
    def merge_all(cls, timings: Iterable[Timing]) -> Timing:
        total = cls()
        for timing in timings:
            total.latencies += timing.latencies
            total.seconds += timing.seconds
            total.cpu_seconds += timing.cpu_seconds
        return total

    def add_exchange(self, exchange: Exchange) -> None:
        assert exchange.latency is not None
        self.latencies.append(exchange.latency)

    @contextmanager
    def measure_time(self) -> Iterator[Timing]:
        start_time, cpu_start_time = time.perf_counter(), time.process_time()
        yield self
        self.seconds += time.perf_counter() - start_time
        self.cpu_seconds += time.process_time() - cpu_start_time

    @property
    def median_ms(self) -> float:
        return 1000 * statistics.median(self.latencies)

    @property
    def p99_ms(self) -> float:
        return 1000 * sorted(self.latencies)[math.ceil(0.99 * len(self.latencies)) - 1]

    @property
    def cpu_ms(self) -> float:
        """CPU time per action, summed over all threads."""
        return 1000 * self.cpu_seconds / len(self.latencies)

    @property
    def per_second(self) -> float:
        return len(self.latencies) / self.seconds

    def build_summary(self) -> dict[str, float]:
        metrics = {name: round(getattr(self, name), 3) for name in ("median_ms", "p99_ms", "cpu_ms", "per_second")}
        return {"count": len(self.latencies), **metrics}


def compute_median_ratio(pairs: Iterable[tuple[float, float]]) -> float:
    """Return the median ratio of `pairs`. Each pair was measured consecutively, so background load cancels out."""
    return statistics.median(numerator / denominator for numerator, denominator in pairs)
