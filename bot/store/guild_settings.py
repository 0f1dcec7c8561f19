"""Per-guild settings and their cache."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

from msgspec import field
from sqlalchemy import select

from bot.store.codec import DocumentCodec, encode_document
from bot.store.database import Database
from bot.store.schema import servers
from rules.core.record import Record
from rules.model import rulebook


class GuildSettings(Record, frozen=True):
    """Timers are in seconds. `tables` is the uploaded house-rule file, and `switches` overrides it.

    `legacy_reactions` is only decoded. Release 0.1.0 omitted it when false, so it cannot express an opt-out.
    """

    language: str | None = None
    gm_role: int | None = None
    open_numbers: bool = False
    legacy_reactions: bool = field(default=False, name="reactions")
    defence_timer: int | None = None
    turn_timer: int | None = None
    switches: dict[str, Any] = {}
    tables: dict[str, Any] = {}
    narration: bool = True
    are_reactions_disabled: bool = False

    @property
    def reactions(self) -> bool:
        return not self.are_reactions_disabled

    def build_rulebook(self) -> rulebook.Rulebook:
        if not (self.tables or self.switches):
            return rulebook.get_standard_rulebook()
        return rulebook.build_rulebook([self.tables, {"switches": self.switches}])


_SETTINGS_CODEC: DocumentCodec[GuildSettings] = DocumentCodec(GuildSettings)
_DEFAULT_SETTINGS = GuildSettings()


class GuildSettingsStore:
    """Caches settings once they are read, which is safe because one process serves each guild."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: dict[int, GuildSettings] = {}
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def load_settings(self, guild_id: int) -> GuildSettings:
        if guild_id not in self._cache:
            rows = await self._database.fetch_rows(select(servers.c.settings).where(servers.c.guild == guild_id))
            self._cache.setdefault(guild_id, _SETTINGS_CODEC.decode(rows[0].settings) if rows else _DEFAULT_SETTINGS)
        return self._cache[guild_id]

    def get_cached(self, guild_id: int) -> GuildSettings:
        """Return the settings of a guild that `load_settings` has loaded."""
        return self._cache[guild_id]

    @asynccontextmanager
    async def lock_settings(self, guild_id: int) -> AsyncIterator[GuildSettings]:
        """Yield the settings while holding the guild's lock, so that concurrent updates are not lost."""
        async with self._locks.setdefault(guild_id, asyncio.Lock()):
            yield await self.load_settings(guild_id)

    def reset_cached(self, guild_id: int) -> None:
        """Reset the cached settings to the defaults, after the guild has been erased."""
        self._cache[guild_id] = _DEFAULT_SETTINGS

    async def save_settings(self, guild_id: int, settings: GuildSettings) -> None:
        columns = {"settings": encode_document(settings)}
        upsert = self._database.build_insert(servers).values(guild=guild_id, **columns)
        await self._database.execute_write(upsert.on_conflict_do_update(index_elements=["guild"], set_=columns))
        self._cache[guild_id] = settings
