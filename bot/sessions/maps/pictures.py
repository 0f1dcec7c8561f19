"""Renders the picture of a map or a chase in a worker thread, through a cache of encoded pictures."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from threading import Lock

import msgspec
from cachetools import LRUCache, cached

from bot.jobs.threads import ThreadRunner
from bot.locales import Localizer
from bot.store.images import ImageStore
from bot.views.common.context import RenderContext
from bot.views.common.message import File
from bot.views.images.battle_map import chase_track, description, picture
from bot.views.images.battle_map.chase_track import TrackScene
from bot.views.images.battle_map.scene import MapScene, build_scene, build_tokens
from rules.core.errors import UserError
from rules.model.cells import Cell
from rules.model.fighter import Fighter
from rules.visibility.fight_view import FightView

MAX_CACHE_BYTES = 8 * 2**20

_log = logging.getLogger(__name__)
# Steps, queries and pictures each have a pool and queues of their own, so that only a picture waits behind another.
_query_runner = ThreadRunner("map-queries", thread_count=2, max_jobs=16, busy_reason="map.busy")
_picture_runner = ThreadRunner("pictures", thread_count=2, max_jobs=16, busy_reason="map.busy", is_background=True)


async def run_map_job[T](queue_id: int, job: Callable[[], T]) -> T:
    """Return `job()`, called in a thread. The guild or user `queue_id` occupies at most one thread at a time."""
    return await _query_runner.run_job(queue_id, job)


async def run_picture_job[T](queue_id: int, job: Callable[[], T]) -> T:
    """As `run_map_job`, for a `job` that draws."""
    return await _picture_runner.run_job(queue_id, job)


def has_picture(fight_view: FightView) -> bool:
    """Return whether `fight_view` has a map or a chase."""
    is_chase = any(vehicle.position is not None for vehicle in fight_view.vehicles.values())
    return is_chase or fight_view.state.battle_map is not None


async def render_picture(
    images: ImageStore,
    guild_id: int,
    queue_id: int,
    context: RenderContext,
    mover: Fighter | None = None,
    reachable_cells: Iterable[Cell] = (),
    destinations: Sequence[Cell] = (),
    *,
    is_cropped: bool = True,
) -> File | None:
    """Return the map or chase as the viewer of `context` sees it, or None if there is neither or rendering fails.

    The arguments from `mover` on are those of `build_scene`. Raise `UserError` if the queue of `queue_id` is full.
    """
    fight_view = context.fight_view
    if not has_picture(fight_view):
        return None

    def render_file() -> File:
        if map_scene := build_scene(fight_view, mover, reachable_cells, destinations, is_cropped=is_cropped):
            data = _render_map(map_scene, loaded_images)
            return File(picture.FILENAME, data, description.render_alt_text(map_scene, context.localizer))
        track = chase_track.build_track_scene(fight_view)
        assert track
        data = _render_track(track, context.localizer, loaded_images)
        return File(chase_track.FILENAME, data, chase_track.render_alt_text(track, context.localizer))

    try:
        image_hashes = {fighter.portrait for fighter in fight_view.fighters}
        image_hashes.add(battle_map.background if (battle_map := fight_view.state.battle_map) else "")
        loaded_images = await load_images(images, guild_id, image_hashes)
        return await run_picture_job(queue_id, render_file)
    except UserError:
        raise
    except Exception:
        _log.exception("Failed to render the picture of fight %s", context.fight_id)
        return None


async def load_images(images: ImageStore, guild_id: int, image_hashes: Iterable[str]) -> dict[str, bytes]:
    """Return the data of each of `image_hashes` that is stored for `guild_id`."""
    return {
        image_hash: data
        for image_hash in filter(None, image_hashes)
        if (data := await images.load_image(guild_id, image_hash))
    }


def _compute_digest(*values: object) -> bytes:
    return hashlib.blake2b(msgspec.msgpack.encode(values, order="deterministic"), digest_size=16).digest()


def _build_map_key(scene: MapScene, images: Mapping[str, bytes]) -> bytes:
    """Return a digest of what is drawn, which omits such fields of a fighter as its ammunition."""
    tokens = [(fighter.id, fighter.cell, style) for fighter, style in build_tokens(scene.fighters, scene.ready_ids)]
    return _compute_digest(scene._replace(fighters=()), tokens, sorted(images))


def _build_track_key(scene: TrackScene, localizer: Localizer, images: Mapping[str, bytes]) -> bytes:
    lanes = [(lane.position, lane.vehicle, lane.names, [token.style for token in lane.tokens]) for lane in scene.lanes]
    return _compute_digest(lanes, localizer.language, sorted(images))


PICTURE_CACHE: LRUCache[bytes, bytes] = LRUCache(MAX_CACHE_BYTES, len)
_cache_lock = Lock()


@cached(PICTURE_CACHE, _build_map_key, _cache_lock)
def _render_map(scene: MapScene, images: Mapping[str, bytes]) -> bytes:
    return picture.render_map(scene, images)


@cached(PICTURE_CACHE, _build_track_key, _cache_lock)
def _render_track(scene: TrackScene, localizer: Localizer, images: Mapping[str, bytes]) -> bytes:
    return chase_track.render_track(scene, localizer, images)
