"""Splits a stream of items into files within Discord's upload limit, holding one file in memory at a time."""

from collections.abc import AsyncIterator, Callable, Iterable
from typing import NamedTuple

MAX_CHUNK_BYTES = 9_500_000
"""Discord accepts 10 MiB. The remainder is reserved for a file's header and footer."""


class FileChunk[T](NamedTuple):
    items: list[T]
    number: int
    is_last: bool

    @property
    def is_only_chunk(self) -> bool:
        return self.is_last and self.number == 1

    def get_file_name(self, stem: str, suffix: str) -> str:
        return f"{stem}.{suffix}" if self.is_only_chunk else f"{stem}-{self.number}.{suffix}"


async def split_chunks[T](
    batches: AsyncIterator[Iterable[T]], get_size: Callable[[T], int], reserved_bytes: int = 0
) -> AsyncIterator[FileChunk[T]]:
    """Yield the items of `batches` in chunks. A chunk's list is cleared when the next chunk is requested.

    `reserved_bytes` of each file are left free for what the caller adds.
    """
    items: list[T] = []
    chunk_number, byte_count = 1, 0
    async for batch in batches:
        for item in batch:
            if items and byte_count + get_size(item) > MAX_CHUNK_BYTES - reserved_bytes:
                yield FileChunk(items, chunk_number, is_last=False)
                items.clear()
                chunk_number, byte_count = chunk_number + 1, 0
            items.append(item)
            byte_count += get_size(item)
    yield FileChunk(items, chunk_number, is_last=True)
