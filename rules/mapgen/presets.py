"""The built-in maps."""

from functools import cache

from rules.mapgen.features import MapLayout, expand_symbols, load_map_data
from rules.model.battle_map import BattleMap, Feature, validate_map
from rules.model.cells import parse_cell_range


@cache
def get_builtin_maps() -> frozendict[str, BattleMap]:
    """Return the built-in maps by English name."""
    return frozendict((layout.name, _build_map(layout)) for layout in load_map_data().maps)


def _build_map(layout: MapLayout) -> BattleMap:
    rows, features = expand_symbols(layout.rows.split())
    ground = []
    for kind, cell_range in layout.ground:
        (left, top), (right, bottom) = parse_cell_range(cell_range)
        ground.append(Feature(kind, left, top, right - left + 1, bottom - top + 1))
    return validate_map(BattleMap(layout.name, layout.ja, rows, theme=layout.theme, features=(*ground, *features)))
