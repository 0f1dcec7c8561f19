"""One channel's cached queued actions and reminders."""

from dataclasses import dataclass, field

from bot.store.fights.journal import StepChange
from bot.store.play_by_post import QueueEntry, Reminder


@dataclass(slots=True)
class PostState:
    """Only `bot.sessions.post` changes this.

    Attributes:
        entries: The stored entries, oldest first.
        running_entry: The entry that is being submitted, which can no longer be changed.
        reminders: The subscriptions by user id. One may since have been deleted from the database.
        last_author_id: The last user who submitted a request in person, at the Unix time `last_authored_at`.
    """

    entries: tuple[QueueEntry, ...] = ()
    running_entry: QueueEntry | None = None
    reminders: frozendict[int, Reminder] = field(default_factory=frozendict)
    last_author_id: int = 0
    last_authored_at: float = 0.0

    def is_queued_step(self, change: StepChange) -> bool:
        """Return whether `change` is the step of `running_entry`, whose author need not be present."""
        return self.running_entry is not None and self.running_entry.id == change.interaction_id
