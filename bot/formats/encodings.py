"""Decoding an uploaded text file, whose encoding is not declared."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from itertools import islice

from bot.formats.import_result import make_excerpt
from rules.core.errors import UserError

AMBIGUOUS_ENCODING = "file.ambiguous_encoding"
_SAMPLE_COUNT = 5
_NON_ASCII_FIELD = re.compile(r'[^,;\t\n"]{0,32}[^\0-\x7f][^,;\t\n"]*')
# In Windows-1252, lower-case accented letters inside a word. Shift_JIS would make them rare kanji inside that word.
_INNER_ACCENTS = re.compile(rb"(?<=[A-Za-z])[\xe0-\xff]+")
# Text copied from a chat message comes in its code block.
_CODE_BLOCK = re.compile(r"\s*```[a-z]{0,4}(.*)```\s*", re.DOTALL)


class LegacyEncoding(StrEnum):
    """A non-Unicode encoding that spreadsheet programs write. Each value is a codec name."""

    SHIFT_JIS = "cp932"
    WESTERN = "cp1252"


def parse_text[T](data: bytes, parse: Callable[[str], T], encoding: LegacyEncoding | None = None) -> T:
    """Return `parse` of the decoded `data`.

    If both legacy encodings are valid and the choice affects the result, the error is `AMBIGUOUS_ENCODING`, with
    samples of the text under each encoding's codec name. The caller then passes the user's choice as `encoding`.
    """
    texts = _decode_strictly(data, encoding)
    results: list[T] = []
    all_errors: list[UserError] = []
    for text in texts.values():
        try:
            results.append(parse(_normalize_text(text)))
        except UserError as error:
            all_errors.append(error)
    # A header is only recognized in the right encoding, so its absence is the one error that rules an encoding out.
    errors = [error for error in all_errors if error.reason != "file.no_header"]
    if not results:
        raise (errors or all_errors)[0]
    if errors or results[0] != results[-1]:
        raise UserError(
            AMBIGUOUS_ENCODING, suggested_action=None, **{name: _extract_samples(text) for name, text in texts.items()}
        )
    return results[0]


def _decode_strictly(data: bytes, encoding: LegacyEncoding | None) -> dict[str, str]:
    """Return the text under each candidate codec that accepts `data`."""
    with suppress(UnicodeDecodeError):
        return {"utf-8": data.decode()}
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        candidates = ["utf-16"]
    elif data.startswith(codecs.BOM_UTF8):
        candidates = []
    elif encoding:
        candidates = [encoding.value]
    elif _INNER_ACCENTS.sub(b"", data).isascii():
        candidates = [LegacyEncoding.WESTERN.value]
    else:
        candidates = [candidate.value for candidate in LegacyEncoding]
    texts = {}
    for candidate in candidates:
        with suppress(UnicodeDecodeError):
            texts[candidate] = data.decode(candidate)
    if not texts:
        raise UserError("file.not_text")
    return texts


def _normalize_text(text: str) -> str:
    if "\0" in text:
        raise UserError("file.not_text")
    text = text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise UserError("file.empty")
    return match[1] if (match := _CODE_BLOCK.fullmatch(text)) else text


def _extract_samples(text: str) -> list[str]:
    matches = _NON_ASCII_FIELD.finditer(text.replace("\r", "\n"))
    return [make_excerpt(match[0]) for match in islice(matches, _SAMPLE_COUNT)]
