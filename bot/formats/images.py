"""Decodes and scales uploaded images. The input is untrusted, so call these functions only in a child process."""

import warnings
from io import BytesIO
from typing import NamedTuple

lazy from PIL import Image, ImageOps

from bot.formats.uploads import MIB
from rules.core.errors import UserError

MAX_IMAGE_BYTES = 25 * MIB
MAX_MEGAPIXELS = 36
PORTRAIT_SIZE = 256
_INPUT_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_WEBP_QUALITY = 85
# In a tall image, the face is usually near the top.
_TOP_CROP_FRACTION = 0.15


class EncodedImage(NamedTuple):
    """`data` is a WebP file without metadata."""

    data: bytes
    width: int
    height: int


def check_image_size(byte_count: int) -> None:
    if byte_count > MAX_IMAGE_BYTES:
        raise UserError("image.too_big", limit=MAX_IMAGE_BYTES // MIB)


def decode_image(data: bytes, max_side: int) -> Image.Image:
    """Return the first frame of `data` as RGB or RGBA, with its EXIF orientation applied, within `max_side` pixels."""
    check_image_size(len(data))
    try:
        with warnings.catch_warnings(action="ignore"):
            image = _load_frame(data, max_side)
    except Image.DecompressionBombError:
        raise UserError("image.too_many_pixels", limit=MAX_MEGAPIXELS) from None
    except OSError, SyntaxError, ValueError, EOFError:
        raise UserError("image.damaged" if has_image_signature(data) else "image.format") from None
    image.info.clear()
    return image


def _load_frame(data: bytes, max_side: int) -> Image.Image:
    image: Image.Image = Image.open(BytesIO(data), formats=_INPUT_FORMATS)
    # A JPEG decodes directly at a fraction of its size, so the limit applies to that fraction.
    image.draft(None, (max_side, max_side))
    if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
        raise Image.DecompressionBombError
    if image.mode == "I;16":
        # `convert` would clip 16-bit values instead of scaling them.
        image = image.point(lambda value: value / 257)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if (scale := max_side / max(image.size)) < 1:
        # `thumbnail` rounds the short side of a very thin image to 0.
        size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    return ImageOps.exif_transpose(image)


def has_image_signature(data: bytes) -> bool:
    return data.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8")) or data[8:12] == b"WEBP"


def encode_image(image: Image.Image) -> EncodedImage:
    output = BytesIO()
    image.save(output, "WEBP", quality=_WEBP_QUALITY)
    return EncodedImage(output.getvalue(), *image.size)


def build_portrait(data: bytes) -> EncodedImage:
    """Crop the image in `data` to a square of `PORTRAIT_SIZE` pixels."""
    image = decode_image(data, 4 * PORTRAIT_SIZE)
    side = min(image.size)
    left, top = (image.width - side) // 2, int((image.height - side) * _TOP_CROP_FRACTION)
    square = image.crop((left, top, left + side, top + side))
    return encode_image(square.resize((PORTRAIT_SIZE, PORTRAIT_SIZE), Image.Resampling.LANCZOS))
