"""The limit on the encoded size of a fight's fighters, which bounds what one step can store."""

from msgspec import json

from rules.core import limits
from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.model.fight import Fight

_MIB = 1024 * 1024


def check_growth(before: Fight, after: Fight) -> None:
    """Raise `UserError` if `after` exceeds a size limit and is larger than `before`."""
    present_size, total_size = _measure_fighters(after)
    if present_size > limits.MAX_SHEET_MIB * _MIB and present_size > _measure_fighters(before)[0]:
        raise UserError("too_many.sheet_bytes", limit=limits.MAX_SHEET_MIB)
    if total_size > limits.MAX_SHEET_MIB_EVER * _MIB and total_size > _measure_fighters(before)[1]:
        raise UserError("too_many.sheet_bytes_ever", limit=limits.MAX_SHEET_MIB_EVER)


def _measure_fighters(fight: Fight) -> tuple[int, int]:
    """Return the bytes taken by the fighters that have not left, and by all fighters."""
    present_size = total_size = 0
    for fighter in fight.fighters.values():
        size = len(json.encode(fighter))
        total_size += size
        present_size += size if fighter.presence is not Presence.GONE else 0
    return present_size, total_size
