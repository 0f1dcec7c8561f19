"""Renders the public messages of a step once, which may be while the step is being synced to disk."""

import contextlib
from functools import cached_property

from bot.sessions.session import ChannelSession
from bot.store.fights.journal import StepChange
from bot.views.common.context import RenderContext
from bot.views.events import speech
from bot.views.fight import results
from rules.model.events import Event, TurnExplained
from rules.visibility.redaction import redact_events


class StepRenderer:
    """Each property is computed on first use. That may precede the step's deadlines, which no result shows."""

    def __init__(self, session: ChannelSession, change: StepChange) -> None:
        self._session = session
        self.change = change

    @cached_property
    def render_context(self) -> RenderContext:
        return self._session.get_public_render_context(self.change.after)

    @cached_property
    def public_events(self) -> tuple[Event, ...]:
        return redact_events(self.change.entry.events, self.render_context.fight_view.viewer)

    @cached_property
    def messages(self) -> results.StepMessages:
        """The messages for the public events other than speech."""
        before, entry = self.change.before, self.change.entry
        return results.render_step(
            self.render_context,
            entry.number,
            speech.split_speech(self.public_events)[1],
            0 if self._session.post.is_queued_step(self.change) else entry.author_id,
            is_explained=TurnExplained in map(type, entry.events),
            is_reopened=before is not None and before.fight.state.is_over,
        )

    def prerender_messages(self) -> None:
        """Compute `messages`. An exception is not cached, so it is raised again when the step is published."""
        with contextlib.suppress(Exception):
            _ = self.messages
