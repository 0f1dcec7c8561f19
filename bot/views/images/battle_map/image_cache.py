"""One memory budget for every texture, sprite and terrain chunk. Cached images are shared, so never mutate one."""

from collections.abc import Callable, Hashable
from threading import Lock

from cachetools import LRUCache, cached
from cachetools.keys import hashkey
lazy from PIL import Image

MAX_CACHE_BYTES = 40 * 2**20
_ENTRY_OVERHEAD_BYTES = 2048


def _get_byte_count(image: Image.Image) -> int:
    # Pillow stores an RGB pixel in 4 bytes.
    return image.width * image.height * (1 if image.mode == "L" else 4) + _ENTRY_OVERHEAD_BYTES


IMAGE_CACHE: LRUCache[Hashable, Image.Image] = LRUCache(MAX_CACHE_BYTES, _get_byte_count)
_lock = Lock()


def cache_image[**P](draw: Callable[P, Image.Image]) -> Callable[P, Image.Image]:
    """Cache the results of `draw` by its positional arguments. Keyword arguments are not part of the key."""

    def build_key(*args: Hashable, **_: object) -> Hashable:
        return hashkey(draw, *args)

    return cached(IMAGE_CACHE, build_key, _lock)(draw)
