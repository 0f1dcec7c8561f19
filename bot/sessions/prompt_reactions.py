"""The defence emoji that the bot adds to a prompt, and removes once the prompt is answered."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterable, Sequence

from bot.transport import http_errors
from bot.transport.channel_client import ChannelClient
from bot.transport.circuit_breaker import ChannelCircuitBreaker

_WINDOW_SECONDS = 10.0
_PROMPTS_PER_WINDOW_PER_EDIT = 0.4
"""A prompt's emoji cost up to 8 requests, so this keeps their rate below a third of that of board edits."""


class ReactionBudget:
    """Limits the prompts that get emoji across the bot, because reactions count toward Discord's global rate limit."""

    def __init__(self, board_edits_per_second: float) -> None:
        self._max_count = board_edits_per_second * _PROMPTS_PER_WINDOW_PER_EDIT
        self._times: deque[float] = deque()

    def try_acquire(self, now: float) -> bool:
        """Return whether one more prompt may get emoji at the event loop time `now`, and count it if so."""
        while self._times and self._times[0] <= now - _WINDOW_SECONDS:
            self._times.popleft()
        if len(self._times) >= self._max_count:
            return False
        self._times.append(now)
        return True


class PromptReactions:
    """The bot's reactions on one message. Removal waits for the addition in flight, and cancels those after it."""

    def __init__(self, message_id: int, added_emojis: Iterable[str] = ()) -> None:
        self._message_id = message_id
        self._added_emojis = list(added_emojis)
        self._lock = asyncio.Lock()
        self._is_closed = False

    async def add_emojis(self, client: ChannelClient, access: ChannelCircuitBreaker, emojis: Sequence[str]) -> None:
        async with self._lock:
            with contextlib.suppress(*http_errors.HTTP_ERRORS):
                for emoji in emojis:
                    if self._is_closed:
                        return
                    self._added_emojis.append(emoji)
                    await client.add_reaction(access, self._message_id, emoji)

    async def remove_emojis(self, client: ChannelClient, access: ChannelCircuitBreaker) -> None:
        self._is_closed = True
        async with self._lock:
            for emoji in self._added_emojis:
                # Removing an emoji that was never added fails, and must not keep the others.
                with contextlib.suppress(*http_errors.HTTP_ERRORS):
                    await client.remove_reaction(access, self._message_id, emoji)
