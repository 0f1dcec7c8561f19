"""Uploaded images, stored outside the journal. Documents refer to an image by its hash."""

import hashlib

from cachetools import LRUCache
from sqlalchemy import bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.database import Database
from bot.store.schema import images
from rules.core.errors import UserError
lazy from bot.formats.uploads import MIB

MAX_USER_BYTES = 50 * MIB
"""The quota of one user in one guild."""
MAX_GUILD_BYTES = 500 * MIB
MAX_CACHE_BYTES = 4 * MIB
MIN_CHARGED_BYTES = 16 * 1024
"""The least that an image counts towards a quota or the cache, so that both also bound the number of images."""

_MATCHES_IMAGE = (images.c.guild == bindparam("guild_id")) & (images.c.hash == bindparam("image_hash"))
_SELECT_DATA = select(images.c.data).where(_MATCHES_IMAGE)


def _get_charged_bytes(data: bytes) -> int:
    return max(len(data), MIN_CHARGED_BYTES)


class ImageStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: LRUCache[tuple[int, str], bytes] = LRUCache(MAX_CACHE_BYTES, _get_charged_bytes)
        self._cache_generation = 0

    async def add_image(self, guild_id: int, owner_id: int, data: bytes, timestamp: int) -> str:
        """Store `data` unless its owner already has, and return its hash. Raise `UserError` if a quota is exceeded.

        The hash covers `guild_id` and `owner_id`, so erasing one user's image never affects another's copy.
        """
        image_hash = hashlib.sha256(f"{guild_id}:{owner_id}:".encode() + data).hexdigest()[:32]
        size = _get_charged_bytes(data)
        row = {"guild": guild_id, "hash": image_hash, "owner": owner_id, "size": size, "at": timestamp, "data": data}
        upsert = self._database.build_insert(images).on_conflict_do_update(
            index_elements=list(images.primary_key), set_={"at": timestamp}
        )
        guild_usage = select(func.sum(images.c.size)).where(images.c.guild == guild_id)
        quotas = (
            ("image.user_quota", guild_usage.where(images.c.owner == owner_id), MAX_USER_BYTES),
            ("image.guild_quota", guild_usage, MAX_GUILD_BYTES),
        )

        async def execute_writes(connection: AsyncConnection) -> None:
            await connection.execute(upsert, row)
            for reason, usage_query, max_bytes in quotas:
                if (await connection.execute(usage_query)).scalar_one() > max_bytes:
                    raise UserError(reason, limit=max_bytes // MIB)

        await self._database.writer.run_transaction(execute_writes)
        return image_hash

    async def load_image(self, guild_id: int, image_hash: str) -> bytes | None:
        """Return the WebP file, or None if it has been erased or belongs to another guild."""
        key, generation = (guild_id, image_hash), self._cache_generation
        if key in self._cache:
            return self._cache[key]
        rows = await self._database.fetch_rows(_SELECT_DATA, guild_id=guild_id, image_hash=image_hash)
        data: bytes | None = rows[0].data if rows else None
        if data is not None and len(data) <= MAX_CACHE_BYTES and generation == self._cache_generation:
            self._cache[key] = data
        return data

    def clear_cache(self) -> None:
        """Call after deleting images. A read in progress is not cached either."""
        self._cache.clear()
        self._cache_generation += 1
