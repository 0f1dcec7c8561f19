"""Erasure requests, recorded in the database so that any process can make one.

A bot process caches the fights and settings of its guilds, so only that process may erase them. Each request therefore
names one guild. The process that serves the guild polls the queue, applies the request under its own locks (see
`bot.privacy.erasure_worker`) and then removes it. Applying a request is idempotent, so one that a crash interrupts, or
whose shard is down, is completed at the next start.

To erase a guild from outside the bot:

    queue = ErasureQueue(database)
    request_keys = await queue.add_requests([ErasureRequest(guild_id)])
    is_complete = await queue.wait_for_completion(request_keys, timeout_seconds=30)
"""

import asyncio
from collections.abc import Collection, Iterable
from uuid import uuid7

from msgspec import Struct

from bot.store.codec import DocumentCodec, encode_document
from bot.store.database import Database
from bot.store.metadata import MetadataStore

_KEY_PREFIX = "erasure."
_POLL_INTERVAL_SECONDS = 0.25


class ErasureRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """Erase the data of `user_id` in `guild_id`, or all of the guild's data if `user_id` is None."""

    guild_id: int
    user_id: int | None = None


_REQUEST_CODEC: DocumentCodec[ErasureRequest] = DocumentCodec(ErasureRequest)


class ErasureQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._metadata = MetadataStore(database)

    async def add_requests(self, requests: Iterable[ErasureRequest]) -> list[str]:
        """Record all of `requests` in one transaction, and return their keys."""
        documents = {str(uuid7()): encode_document(request) for request in requests}
        await self._metadata.set_values({_KEY_PREFIX + key: document for key, document in documents.items()})
        return list(documents)

    async def list_requests(self) -> dict[str, ErasureRequest]:
        """Return the pending requests by key, oldest first."""
        documents = await self._metadata.list_values(_KEY_PREFIX)
        return {key: _REQUEST_CODEC.decode(document) for key, document in documents.items()}

    async def remove_request(self, request_key: str) -> None:
        """Remove an applied request. If the process stops before its purge, the next start runs that."""
        await self._database.mark_purge_pending()
        await self._metadata.delete_value(_KEY_PREFIX + request_key)

    async def wait_for_completion(self, request_keys: Collection[str], timeout_seconds: float) -> bool:
        """Return whether all of `request_keys` were applied within `timeout_seconds`. The others stay queued."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + timeout_seconds
        while (await self.list_requests()).keys() & request_keys:
            if loop.time() >= deadline:
                return False
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
        return True
