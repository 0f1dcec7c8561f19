"""Token labels and text sprites, in any script that the bundled name fonts cover."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

lazy from PIL import Image, ImageDraw, ImageFont

from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.pen import INK

_FONT_FILES = ("names.ttf", "names-cjk.otf")
_UNASSIGNED_CHARACTER = "\U0010ffff"
_NUMBERED_NAME = re.compile(r"(.*?)([0-9]{0,3})", re.DOTALL)
_MIN_FONT_SIZE = 7


@lru_cache(maxsize=32)
def _load_font(filename: str, size: int) -> ImageFont.FreeTypeFont:
    # FreeType maps a path into memory, whereas each font loaded from bytes holds its own copy.
    path = files("bot.views.images").joinpath("font", filename)
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=4096)
def _find_font_file(character: str) -> str | None:
    """Return the first font that has a glyph for `character`, if any."""
    for filename in _FONT_FILES:
        font = _load_font(filename, 16)
        if bytes(font.getmask(character)) != bytes(font.getmask(_UNASSIGNED_CHARACTER)):
            return filename
    return None


def _is_paired_letter(character: str) -> bool:
    """Return whether `character` is narrow and needs no shaping, so that two such letters fit a token."""
    return character.lower() != character.upper()


def _generate_prefixes(stem: str, *, is_numbered: bool) -> Iterator[str]:
    """Yield the abbreviations of `stem`, best first."""
    words = [
        "".join(character for character in word if character.isalnum() and _find_font_file(character))
        for word in stem.split()
    ]
    words = [word for word in words if word]
    if not words:
        yield "" if is_numbered else "?"
        return
    letters = "".join(words)
    initial = letters[0].upper()[0] if _is_paired_letter(letters[0]) else letters[0]
    if is_numbered or len(letters) == 1 or not _is_paired_letter(initial):
        yield initial
    yield from (initial + word[0].upper()[0] for word in words[1:])
    yield from (initial + letter for letter in letters[1:])
    yield initial


@lru_cache(maxsize=64)
def assign_labels(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return a distinct short label for each of `names`. Appending a name never changes the earlier labels.

    Names that differ only in a final number share a prefix, such as B1 and B2.
    """
    labels: dict[str, None] = {}
    stems_by_prefix: dict[str, str] = {}
    for name in names:
        match = _NUMBERED_NAME.fullmatch(unicodedata.normalize("NFKC", name).strip())
        assert match
        stem, number = match[1].strip(), match[2]
        prefixes = list(_generate_prefixes(stem, is_numbered=bool(number)))
        prefix = next((prefix for prefix in prefixes if stems_by_prefix.setdefault(prefix, stem) == stem), prefixes[0])
        label, suffix = prefix + number, 1
        while label in labels:
            suffix += 1
            label = f"{prefix}{number}{'-' if number else ''}{suffix}"
        labels[label] = None
    return tuple(labels)


def remove_missing_glyphs(text: str) -> str:
    """Return `text` without the characters that no font has, or that need shaping or right-to-left layout."""
    return "".join(
        character
        for character in unicodedata.normalize("NFKC", text)
        if character == " "
        or (_find_font_file(character) and unicodedata.bidirectional(character) not in ("R", "AL", "NSM"))
    ).strip()


@cache_image
def draw_text(text: str, size: int, colour: str, max_width: int = 1000, outline_width: int = 0) -> Image.Image:
    """Return a sprite of `text`, centred on its capitals. It is condensed, then shrunk, to fit `max_width`."""
    fonts = [_load_font(_find_font_file(character) or _FONT_FILES[0], size) for character in text]
    advances = [font.getlength(character) for font, character in zip(fonts, text, strict=True)]
    width = math.ceil(sum(advances)) + 2 * outline_width + 2
    if width * 0.75 > max_width and size > _MIN_FONT_SIZE:
        smaller_size = max(_MIN_FONT_SIZE, min(size - 1, int(size * max_width / (width * 0.75))))
        return draw_text(text, smaller_size, colour, max_width, outline_width)
    sprite = Image.new("RGBA", (width, 2 * size), (INK if outline_width else colour) + "00")
    draw = ImageDraw.Draw(sprite)
    for fill, stroke_width in ((INK, outline_width), (colour, 0)) if outline_width else ((colour, 0),):
        x = outline_width + 1.0
        for character, font, advance in zip(text, fonts, advances, strict=True):
            draw.text((x, round(size * 1.36)), character, fill, font, "ls", stroke_width=stroke_width)
            x += advance
    return sprite.resize((min(width, max_width), sprite.height), Image.Resampling.LANCZOS)
