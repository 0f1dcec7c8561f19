"""Timers that outlast an interaction. They start here so that the demo can run them on its simulated clock."""

import asyncio
from collections.abc import Callable
from typing import Protocol


class Timer(Protocol):
    def cancel(self) -> object: ...


def start_timer(delay: float, callback: Callable[[], None]) -> Timer:
    """Call `callback` after `delay` seconds, unless the returned timer is cancelled."""
    return asyncio.get_running_loop().call_later(delay, callback)
