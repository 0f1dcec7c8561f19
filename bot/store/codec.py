"""Versioned JSON documents, stored as `[format_version, value]`."""

from typing import Any, Literal

import msgspec

FORMAT_VERSION = 1
_encode_json = msgspec.json.Encoder().encode


def encode_document(value: object) -> str:
    return _encode_json((FORMAT_VERSION, value)).decode()


class DocumentCodec[T]:
    """Decodes documents of `value_type`. An unknown format version or field raises; it never becomes a default."""

    def __init__(self, value_type: Any) -> None:
        self._decode_json = msgspec.json.Decoder(tuple[Literal[1], value_type]).decode

    def decode(self, document: str) -> T:
        value: T = self._decode_json(document)[1]
        return value
