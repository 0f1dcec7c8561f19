"""The state of a channel's board message."""

import asyncio
import contextlib
import math

_MAX_OLD_BOARDS = 10


class BoardState:
    """Tracks the current board message, whether it is stale, and replaced boards that have yet to be closed."""

    def __init__(self) -> None:
        self._message_id: int | None = None
        self._caption = ""
        self.picture_hash: int | None = None
        """The hash of the picture that is attached to the message, if any."""
        self.edit_slot_at: float | None = None
        """The time of the reserved edit, which is kept if a repost interrupts the wait for it."""
        self._is_stale = False
        self._repost_step: int | None = None
        self._repost_requested = asyncio.Event()
        self._is_updating = False
        self._updated_at = -math.inf
        self._old_messages: list[tuple[int, str]] = []

    @property
    def message_id(self) -> int | None:
        return self._message_id

    @property
    def is_stale(self) -> bool:
        return self._is_stale or self.needs_repost

    @property
    def needs_repost(self) -> bool:
        return self._repost_step is not None

    @property
    def is_updating(self) -> bool:
        """Whether an update task is running for this board."""
        return self._is_updating

    @property
    def updated_at(self) -> float:
        """The `time.perf_counter` value of the last update attempt."""
        return self._updated_at

    @property
    def has_old_messages(self) -> bool:
        return bool(self._old_messages)

    def set_message(self, message_id: int | None, caption: str = "") -> None:
        """Use `message_id` as the board, and leave the previous message as it is.

        `caption` is the text that remains of the message once it is replaced. Without one, it is then deleted.
        """
        self._message_id, self._caption, self.picture_hash = message_id, caption, None

    def replace_message(self, message_id: int | None, caption: str = "") -> None:
        """Use `message_id` as the board, and queue the previous message to be closed."""
        if self._message_id and self._message_id != message_id:
            self.add_old_message(self._message_id, self._caption)
        self.set_message(message_id, caption)

    def add_old_message(self, message_id: int, caption: str) -> None:
        """Queue the board `message_id` to be reduced to `caption`."""
        self._old_messages.append((message_id, caption))
        del self._old_messages[:-_MAX_OLD_BOARDS]

    def request_repost(self, step: int) -> None:
        """Have the next update post a new board of `step` or later, without waiting for the update interval."""
        self._repost_step = step
        self._repost_requested.set()

    def complete_repost(self, step: float = math.inf) -> None:
        """Withdraw the request for a new board if one of `step` satisfies it."""
        if self._repost_step is not None and self._repost_step <= step:
            self._repost_step = None
            self._repost_requested.clear()

    async def wait_for_repost(self, timeout: float) -> None:
        """Wait until `needs_repost` is true, for at most `timeout` seconds."""
        if timeout > 0:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._repost_requested.wait()

    def pop_old_message(self) -> tuple[int, str]:
        """Return the id and caption of the oldest replaced board."""
        return self._old_messages.pop(0)

    def set_stale(self, is_stale: bool) -> None:
        self._is_stale = is_stale

    def discard_updates(self) -> None:
        self._is_stale = False
        self.complete_repost()
        self._old_messages.clear()

    def start_updating(self) -> None:
        self._is_updating = True

    def stop_updating(self) -> None:
        self._is_updating, self.edit_slot_at = False, None

    def record_attempt(self, now: float) -> None:
        self._updated_at = now
