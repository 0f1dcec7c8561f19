"""Size limits of uploaded files."""

from rules.core.errors import UserError

MIB = 1024 * 1024
MAX_FILE_BYTES = MIB
MAX_BYTES_WITH_BACKGROUNDS = 8 * MIB
"""The limit of a JSON library, which may exceed `MAX_FILE_BYTES` only by its map backgrounds."""
MAX_UNPACKED_BYTES = 20 * MIB
MAX_ROWS = 2000
MAX_COLUMNS = 200


def check_file_size(byte_count: int, max_bytes: int = MAX_FILE_BYTES) -> None:
    if byte_count > max_bytes:
        raise UserError("file.too_big", limit=max_bytes // MIB)


def get_max_library_bytes(filename: str) -> int:
    return MAX_BYTES_WITH_BACKGROUNDS if filename.lower().endswith(".json") else MAX_FILE_BYTES


def check_row_count(row_count: int) -> None:
    if row_count > MAX_ROWS:
        raise UserError("file.too_many_rows", limit=MAX_ROWS)


def check_unpacked_size(byte_count: int) -> None:
    if byte_count > MAX_UNPACKED_BYTES:
        raise UserError("file.too_big_unpacked", limit=MAX_UNPACKED_BYTES // MIB)
