"""An LRU cache of channel sessions."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterator

from bot.sessions.session import ChannelSession
from bot.settings import Settings
from bot.store.guild_settings import GuildSettingsStore

_MAX_EVICTIONS_PER_INSERT = 8


class SessionCache:
    """Holds at most one session per channel, and evicts only those whose `is_evictable` is true."""

    def __init__(self, settings: Settings, settings_store: GuildSettingsStore) -> None:
        self._settings = settings
        self._settings_store = settings_store
        self._sessions: OrderedDict[int, ChannelSession] = OrderedDict()

    def __iter__(self) -> Iterator[ChannelSession]:
        return iter(list(self._sessions.values()))

    def find_session(self, channel_id: int) -> ChannelSession | None:
        return self._sessions.get(channel_id)

    def get_or_create(self, guild_id: int, channel_id: int) -> ChannelSession:
        """Return the session of `channel_id`. Pin it before the next `await`, or it may be evicted and replaced."""
        now = asyncio.get_running_loop().time()
        session = self._sessions.get(channel_id)
        if session is None:
            self._evict_sessions(now)
            session = self._sessions[channel_id] = ChannelSession(guild_id, channel_id, self._settings_store)
        else:
            self._sessions.move_to_end(channel_id)
        session.last_used_at = now
        return session

    def _evict_sessions(self, now: float) -> None:
        """Evict idle sessions, and the least recently used ones while the cache is full."""
        for _ in range(min(len(self._sessions), _MAX_EVICTIONS_PER_INSERT)):
            channel_id, session = next(iter(self._sessions.items()))
            is_full = len(self._sessions) >= self._settings.cached_fights
            if not is_full and now - session.last_used_at < self._settings.idle_seconds:
                return
            if session.is_evictable:
                del self._sessions[channel_id]
            else:
                self._sessions.move_to_end(channel_id)
