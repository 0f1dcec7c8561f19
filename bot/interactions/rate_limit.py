"""A per-user rate limit."""

import asyncio
from collections import Counter

from rules.core.errors import UserError


class RateLimiter:
    """Counts calls in fixed one-minute windows, so it stores only the users who are active."""

    def __init__(self, max_per_minute: int) -> None:
        self._max_per_minute = max_per_minute
        self._counts: Counter[int] = Counter()
        self._window_start = float("-inf")

    def check_limit(self, user_id: int) -> None:
        now = asyncio.get_running_loop().time()
        if now - self._window_start >= 60:
            self._counts, self._window_start = Counter(), now
        self._counts[user_id] += 1
        if self._counts[user_id] > self._max_per_minute:
            raise UserError("too_fast", seconds=int(self._window_start + 61 - now))
