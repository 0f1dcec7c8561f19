"""The delivery status of a channel's step results and defence prompts."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager

from bot.sessions.prompt_reactions import PromptReactions
from bot.store.fights.record import DeliveryState

_ORDERING_TIMEOUT_SECONDS = 1.0
_MAX_CLAIMED_MESSAGES = 64


class DeliveryQueue:
    """A step is pending from its commit until its result is posted. A pending step is failed unless it is in flight."""

    def __init__(self) -> None:
        self._last_delivered_step = 0
        self._pending_steps: set[int] = set()
        self._failed_steps: set[int] = set()
        self._latest_delivery: asyncio.Future[None] | None = None
        self._prompt_message_ids: dict[int, int] = {}
        self.join_message_ids: dict[int, int] = {}
        """The message id of each posted join request, by fighter id."""
        self._claimed_message_ids: list[int] = []
        self.reactions_by_message_id: dict[int, PromptReactions] = {}
        """The reactions on each open prompt that this process has posted."""
        self._needs_prompt_repost = False

    @property
    def last_delivered_step(self) -> int:
        """The highest step number up to which every result has been posted."""
        return self._last_delivered_step

    @property
    def prompt_message_ids(self) -> Mapping[int, int]:
        """The message id of each posted prompt, by prompt id."""
        return self._prompt_message_ids

    @property
    def has_pending_steps(self) -> bool:
        return bool(self._pending_steps)

    @property
    def has_failed_steps(self) -> bool:
        return bool(self._failed_steps)

    @property
    def has_steps_in_flight(self) -> bool:
        return self._pending_steps != self._failed_steps

    @property
    def needs_resend(self) -> bool:
        """Whether failed steps or open prompts must be posted again."""
        return self.has_failed_steps or self._needs_prompt_repost

    def is_pending(self, step: int) -> bool:
        return step in self._pending_steps

    def is_failed(self, step: int) -> bool:
        return step in self._failed_steps

    def list_failed_steps(self) -> list[int]:
        return sorted(self._failed_steps)

    def restore_state(self, state: DeliveryState) -> None:
        """Discard the previous fight's steps and prompts, and continue from `state`."""
        self._last_delivered_step = state.last_delivered_step
        self._prompt_message_ids = dict(state.prompt_message_ids)
        self.join_message_ids = dict(state.join_message_ids)
        self._pending_steps.clear()
        self._failed_steps.clear()

    def add_pending_step(self, step: int) -> None:
        self._pending_steps.add(step)

    def add_failed_steps(self, steps: range) -> None:
        self._pending_steps.update(steps)
        self._failed_steps.update(steps)

    def mark_delivered(self, steps: Iterable[int], latest_step: int) -> None:
        """Record that `steps` were posted. `latest_step` is the number of the fight's last committed step."""
        self._pending_steps.difference_update(steps)
        self._failed_steps &= self._pending_steps
        self._last_delivered_step = min(self._pending_steps) - 1 if self._pending_steps else latest_step

    @asynccontextmanager
    async def deliver_in_order(self, step: int) -> AsyncIterator[None]:
        """Wait, with a timeout, for the previous delivery. On exit, mark `step` as failed if it is still pending."""
        previous_delivery, delivery = self._latest_delivery, asyncio.get_running_loop().create_future()
        self._latest_delivery = delivery
        try:
            if previous_delivery and not previous_delivery.done():
                await asyncio.wait([previous_delivery], timeout=_ORDERING_TIMEOUT_SECONDS)
            yield
        finally:
            delivery.set_result(None)
            if step in self._pending_steps:
                self._failed_steps.add(step)

    async def wait_for_delivery(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for the most recently started delivery to finish."""
        if self._latest_delivery:
            await asyncio.wait([self._latest_delivery], timeout=timeout)

    def set_prompt_message(self, prompt_id: int, message_id: int) -> None:
        self._prompt_message_ids[prompt_id] = message_id

    def pop_prompt_message(self, prompt_id: int) -> int | None:
        return self._prompt_message_ids.pop(prompt_id, None)

    def claim_prompt_message(self, message_id: int) -> bool:
        """Return true only for the first claim, so that a prompt is replaced by its result or closed, never both."""
        if message_id in self._claimed_message_ids:
            return False
        self._claimed_message_ids.append(message_id)
        del self._claimed_message_ids[:-_MAX_CLAIMED_MESSAGES]
        return True

    def request_prompt_repost(self) -> None:
        self._needs_prompt_repost = True

    def clear_prompt_repost(self) -> None:
        self._needs_prompt_repost = False
