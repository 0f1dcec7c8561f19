"""Renders a prepared `MapScene` for one interaction."""

from functools import partial

from bot.interactions.context import InteractionContext
from bot.sessions.maps.pictures import load_images, run_picture_job
from bot.views.common.message import File
from bot.views.images.battle_map import description, picture
from bot.views.images.battle_map.scene import MapScene


async def render_scene(ctx: InteractionContext, scene: MapScene) -> File:
    images = await load_images(ctx.store.images, ctx.scope_id, scene.image_hashes)
    return await run_picture_job(ctx.queue_id, partial(_render_file, ctx, scene, images))


def _render_file(ctx: InteractionContext, scene: MapScene, images: dict[str, bytes]) -> File:
    return File(picture.FILENAME, picture.render_map(scene, images), description.render_alt_text(scene, ctx.localizer))
