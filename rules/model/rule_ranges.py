"""The permitted range of each house-rule value whose stored type allows more.

The types in `rules.model.rulebook` stay wide so that every stored document decodes.
"""

from collections.abc import Callable, Mapping
from typing import Any

from rules.core import limits
from rules.core.errors import UserError

_MODIFIER_RANGE = (-100, 100)
_AMOUNT_RANGE = (0, 1000)
_DIVISOR_RANGE = (1, 1000)
# Keyed by a field's name, else by the name of the nearest table that contains it.
_RANGES = frozendict(
    {
        **dict.fromkeys(("difficulties", "states", "ease", "aims", "surfaces", "weather", "light"), _MODIFIER_RANGE),
        **dict.fromkeys(("to_hit", "cover", "auto", "penalty"), _MODIFIER_RANGE),
        **dict.fromkeys(("movement", "body", "strength_per_ep"), _AMOUNT_RANGE),
        **dict.fromkeys(("times", "divisor", "crash_divisor"), _DIVISOR_RANGE),
        **dict.fromkeys(("auto_max", "auto_bullets"), (1, limits.MAX_BULLETS)),
        "burst_rounds": (1, 100),
        "run": (1, 100),
        "days": (0, 10_000),
    }
)

type _Visitor = Callable[[int, int, int, str], int]


def check_ranges(tables: Mapping[str, Any]) -> None:
    """Raise a `UserError` with the field and limit of the first out-of-range value in `tables`."""

    def check_value(value: int, minimum: int, maximum: int, path: str) -> int:
        if value > maximum:
            raise UserError("field.too_big", field=path[:80], limit=maximum)
        if value < minimum:
            raise UserError("field.too_small", field=path[:80], limit=minimum)
        return value

    _map_bounded_values(tables, check_value)


def clamp_to_ranges(tables: Mapping[str, Any]) -> dict[str, Any]:
    """Return the complete, valid `tables` with each out-of-range value replaced by the nearest limit."""
    clamped: dict[str, Any] = _map_bounded_values(
        tables, lambda value, minimum, maximum, _: max(minimum, min(value, maximum))
    )
    # Range bands must strictly increase, so only the first of those clamped to the same `times` is kept.
    bands = {band["times"]: band for band in reversed(clamped["ranges"])}
    return clamped | {"ranges": [bands[times] for times in sorted(bands)]}


def _map_bounded_values(data: Any, visit: _Visitor, path: str = "", bounds: tuple[int, int] | None = None) -> Any:
    """Return `data` with each integer that has a range replaced by `visit(value, minimum, maximum, path)`."""
    match data:
        case dict():
            return {
                key: _map_bounded_values(value, visit, f"{path}.{key}".lstrip("."), _RANGES.get(key, bounds))
                for key, value in data.items()
            }
        case list() | tuple():
            return [_map_bounded_values(value, visit, f"{path}[{index}]", bounds) for index, value in enumerate(data)]
        case int() if bounds:
            return visit(data, *bounds, path)
    return data
