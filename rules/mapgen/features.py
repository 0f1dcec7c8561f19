"""Features: the rectangles that say what a map's terrain is, such as crates or a tree."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache

import msgspec

from rules.core.record import NamedRecord, Record
from rules.model.battle_map import TERRAIN_BY_CHARACTER, BattleMap, Feature, Terrain
from rules.model.rulebook import read_data_file


class MapLayout(NamedRecord, frozen=True):
    """A map as `rules/data/maps.toml` writes it. Each item of `ground` is a feature kind and a range of cells."""

    theme: str = ""
    rows: str = ""
    ground: tuple[tuple[str, str], ...] = ()


class MapData(Record, frozen=True):
    """`symbols` maps a terrain character to the symbols that stand for it, and each of those to its feature kind."""

    symbols: dict[str, dict[str, str]]
    maps: tuple[MapLayout, ...]


@cache
def load_map_data() -> MapData:
    return msgspec.convert(tomllib.loads(read_data_file("maps.toml")), MapData)


@cache
def get_feature_terrains() -> frozendict[str, Terrain]:
    """Return the terrain of each feature kind. A kind that is absent is a floor covering."""
    symbols = load_map_data().symbols
    return frozendict(
        (kind, TERRAIN_BY_CHARACTER[character]) for character, kinds in symbols.items() for kind in kinds.values()
    )


def get_feature_box(feature: Feature) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom edges of `feature`."""
    return feature.x, feature.y, feature.x + feature.width, feature.y + feature.height


def is_feature_intact(battle_map: BattleMap, feature: Feature) -> bool:
    """Return whether no explored cell of `feature` has been painted with another terrain."""
    if (terrain := get_feature_terrains().get(feature.kind)) is None:
        return True
    left, top, right, bottom = get_feature_box(feature)
    characters = terrain.character + Terrain.UNEXPLORED.character
    return not any(row[left:right].strip(characters) for row in battle_map.rows[top:bottom])


def expand_symbols(rows: Sequence[str]) -> tuple[tuple[str, ...], tuple[Feature, ...]]:
    """Return `rows` with each symbol replaced by its terrain's character, and the features that the symbols form."""
    symbols = load_map_data().symbols
    kinds = {**kinds for kinds in symbols.values()}
    table = {ord(symbol): character for character, kinds in symbols.items() for symbol in kinds}
    return tuple(row.translate(table) for row in rows), tuple(_merge_rectangles(rows, kinds))


def _merge_rectangles(rows: Sequence[str], kinds: dict[str, str]) -> Iterator[Feature]:
    """Yield a feature for each rectangle of one symbol, extending it first to the right and then down."""
    grid = [list(row) for row in rows]
    pattern = re.compile(f"[{re.escape(''.join(kinds))}]")
    for y, row in enumerate(grid):
        for match in pattern.finditer(rows[y]):
            if (symbol := row[x := match.start()]) == ".":
                continue
            right, bottom = x + 1, y + 1
            while row[right : right + 1] == [symbol]:
                right += 1
            while bottom < len(grid) and set(grid[bottom][x:right]) == {symbol}:
                bottom += 1
            for covered_row in grid[y:bottom]:
                covered_row[x:right] = "." * (right - x)
            yield Feature(kinds[symbol], x, y, right - x, bottom - y)
