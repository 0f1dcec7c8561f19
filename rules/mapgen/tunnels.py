"""Connects the open regions of a generated map.

A cell set is an `int` with one bit for each cell in reading order. Each row ends in a solid cell that is not on the
map, so a shift by one bit never wraps to the next row.
"""

import re
from collections.abc import Sequence

from rules.mapgen.features import load_map_data


def _flood_fill(seed_set: int, open_set: int, stride: int) -> int:
    """Return the cells of `open_set` that are orthogonally connected to `seed_set`."""
    remaining_set, frontier = open_set, seed_set & open_set
    while frontier:
        remaining_set ^= frontier
        frontier = (frontier << 1 | frontier >> 1 | frontier << stride | frontier >> stride) & remaining_set
    return open_set ^ remaining_set


def connect_regions(rows: Sequence[str]) -> list[str]:
    """Return `rows` with a tunnel from each region that is cut off towards the first cell of start area 1."""
    text, stride = "\n".join(rows), len(rows[0]) + 1
    solid_symbols = {"\n", "#", *load_map_data().symbols["#"]}
    bits = text.translate({ord(symbol): "0" if symbol in solid_symbols else "1" for symbol in set(text)})
    symbols, origin, open_set = list(text), text.index("1"), int(bits[::-1], 2)
    origin_y, origin_x = divmod(origin, stride)

    def get_distance(index: int) -> int:
        y, x = divmod(index, stride)
        return (x - origin_x) ** 2 + (y - origin_y) ** 2

    connected_set = _flood_fill(1 << origin, open_set, stride)
    isolated_indexes = [match.start() for match in re.finditer("1", f"{open_set ^ connected_set:b}"[::-1])]
    # A region's nearest cell comes first, which keeps its tunnel short.
    for index in sorted(isolated_indexes, key=get_distance):
        tunnel_set, position = 0, index
        while not connected_set & 1 << position:
            if symbols[position] in solid_symbols:
                symbols[position] = "."
            tunnel_set |= 1 << position
            y, x = divmod(position, stride)
            steps = ((-stride, y > origin_y), (-1, x > origin_x), (1, x < origin_x), (stride, y < origin_y))
            position = min((position + step for step, is_towards in steps if is_towards), key=get_distance)
        if tunnel_set:
            open_set |= tunnel_set
            connected_set |= _flood_fill(tunnel_set, open_set & ~connected_set, stride)
    return "".join(symbols).split("\n")
