"""A rate limit that gives each request its own time slot, in order of arrival."""

import math


class SlotSchedule:
    """Allows `rate` requests a second, and `burst_seconds` of them at once. Every `now` must come from one clock."""

    def __init__(self, rate: float, burst_seconds: float = 0) -> None:
        self._slot_seconds = 1 / rate
        self._burst_seconds = burst_seconds
        self._next_slot_at = -math.inf

    def reserve_slot(self, now: float) -> float:
        """Reserve the next slot, and return its time, which may precede `now`."""
        slot_at = max(now - self._burst_seconds, self._next_slot_at)
        self._next_slot_at = slot_at + self._slot_seconds
        return slot_at

    def try_reserve_slot(self, now: float) -> bool:
        """Reserve a slot only if that needs no wait, and return whether it did."""
        is_available = self._next_slot_at <= now
        if is_available:
            self.reserve_slot(now)
        return is_available
