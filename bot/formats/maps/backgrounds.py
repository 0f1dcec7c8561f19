"""The background images in a JSON library file. Each is listed once, with the names of the entries that use it."""

from collections.abc import Mapping
from typing import Any

from bot.formats.images import decode_image, encode_image
from bot.formats.import_result import Background, annotate_field
from bot.formats.maps.importing import MAX_BACKGROUND_PIXELS
from bot.formats.uploads import MAX_BYTES_WITH_BACKGROUNDS, MIB
from rules.core.errors import UserError
from rules.core.limits import convert_value
from rules.model.catalogue import Catalogue, get_entry_map

BACKGROUNDS_KEY = "backgrounds"
MAX_BACKGROUNDS = 16


def check_background_limits(image_count: int, file_bytes: int = 0) -> None:
    """Raise `UserError` if an export with `image_count` backgrounds and `file_bytes` could not be imported."""
    if image_count > MAX_BACKGROUNDS or file_bytes > MAX_BYTES_WITH_BACKGROUNDS:
        raise UserError("file.too_many_backgrounds", limit=MAX_BACKGROUNDS, size=MAX_BYTES_WITH_BACKGROUNDS // MIB)


def list_background_hashes(library: Catalogue) -> list[str]:
    battle_maps = map(get_entry_map, (*library.maps, *library.encounters))
    return list(dict.fromkeys(item.background for item in battle_maps if item and item.background))


def build_backgrounds(library: Catalogue, images: Mapping[str, bytes]) -> list[Background]:
    """Return a `Background` for each of `images`, which is keyed by hash."""
    return [
        Background(
            tuple(entry.name for entry in library.maps if entry.background == image_hash),
            tuple(
                entry.name
                for entry in library.encounters
                if entry.battle_map and entry.battle_map.background == image_hash
            ),
            data,
        )
        for image_hash, data in images.items()
    ]


def parse_backgrounds(value: Any) -> tuple[Background, ...]:
    """Return the backgrounds in the JSON `value`, without decoding their images."""
    with annotate_field(BACKGROUNDS_KEY):
        backgrounds = convert_value(value, tuple[Background, ...])
        if len(backgrounds) > MAX_BACKGROUNDS:
            raise UserError("field.too_long", limit=MAX_BACKGROUNDS)
    return backgrounds


def reencode_background(background: Background) -> Background:
    """Return `background` as a WebP image within the size limit. Call this only in a child process."""
    try:
        image = encode_image(decode_image(background.image, MAX_BACKGROUND_PIXELS))
    except UserError:
        name = next(iter((*background.maps, *background.encounters)), BACKGROUNDS_KEY)
        raise UserError("file.bad_background", name=name) from None
    return Background(background.maps, background.encounters, image.data)
