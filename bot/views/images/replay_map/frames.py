"""The map of an HTML replay, as one frame for each step.

A frame is a flat JSON object that holds only the keys that differ from the previous frame, with null for a removed one:

- `map`: the index of the terrain picture, or absent without a map
- `view`: the left, top, right and bottom of the cells shown
- `r<index>`: a row of terrain, of which `?` is unexplored and `+` is a closed door
- `doors`: the segments of the closed doors that are not cells
- `t<index>`: a token, as `_encode_token` returns it
- `moves`, `shots`: the paths and the shots of this step
- `blasts`, `smoke`: the centre and the radius, in cells, of this step's area attacks and of each cloud
- `holds`: the cells of each holder and its captive
- `light`: `dim` or `dark`, or absent in bright light
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from bot.views.images.battle_map import picture
from bot.views.images.battle_map.scene import (
    MapScene,
    Token,
    build_tokens,
    get_ready_ids,
    get_viewport,
    list_holds,
    list_smoke_areas,
)
from rules.core.enums import Light
from rules.map.layout import open_all_doors
from rules.model.battle_map import BattleMap, Segment, Terrain
from rules.model.events import AreaPlaced, AttackRolled, Event, Moved
from rules.model.manoeuvres import Area
from rules.visibility.fight_view import FightView

MAX_PICTURES = 12
MAX_PICTURE_BYTES = 2_000_000
"""The total for one file. A map without a picture is drawn from its rows."""
_UNEXPLORED = Terrain.UNEXPLORED.character

type Frame = dict[str, object]


class FrameEncoder:
    """Encodes the projections of one reader, in order.

    Maps that differ only in their doors and in what is explored share a terrain picture, which has every door open.
    """

    def __init__(self) -> None:
        self._previous: Frame = {}
        self._last_map: BattleMap | None = None
        self._map_index = 0
        self._maps: dict[int, BattleMap] = {}
        self._frame_counts: Counter[int] = Counter()
        self._terrain: Frame = {}
        # A fighter's id is not published, because a gap in the ids would reveal a hidden step.
        self._token_keys: dict[int, str] = {}

    def encode_step(self, fight_view: FightView, events: Sequence[Event]) -> Frame | None:
        """Return the changes after the step with `events`, or None if neither it nor the previous one has a map."""
        frame = self._build_frame(fight_view, events)
        if not (frame or self._previous):
            return None
        changes = {key: value for key, value in frame.items() if self._previous.get(key) != value}
        changes |= dict.fromkeys(sorted(self._previous.keys() - frame.keys()))
        self._previous = frame
        return changes

    def _build_frame(self, fight_view: FightView, events: Sequence[Event]) -> Frame:
        state = fight_view.state
        if (battle_map := state.battle_map) is None:
            return {}
        if battle_map is not self._last_map:
            self._record_map(battle_map)
        self._frame_counts[self._map_index] += 1
        scene = MapScene(
            battle_map, tuple(fight_view.fighters), get_ready_ids(fight_view), state.last_move, state.last_shot
        )
        frame = self._terrain | {"view": get_viewport(scene)}
        for token in build_tokens(scene.fighters, scene.ready_ids):
            if token.fighter.cell:
                key = self._token_keys.setdefault(token.fighter.id, f"t{len(self._token_keys)}")
                frame[key] = _encode_token(token)
        frame["moves"] = [event.path for event in events if isinstance(event, Moved) and len(event.path) > 1]
        frame["shots"] = [
            (*event.shot_cells, event.hit) for event in events if isinstance(event, AttackRolled) and event.shot_cells
        ]
        blasts = (event.area for event in events if isinstance(event, AreaPlaced) and not event.smoke_rounds)
        marks = {
            "blasts": _encode_areas(blasts, battle_map),
            "smoke": _encode_areas(list_smoke_areas(state), battle_map),
            "holds": list_holds(scene.fighters),
            "light": state.light is not Light.BRIGHT and state.light.value,
        }
        return frame | {key: value for key, value in marks.items() if value}

    def _record_map(self, battle_map: BattleMap) -> None:
        opened_map, known_map = (
            open_all_doors(replace(battle_map, locked_doors=frozenset())),
            self._maps.get(self._map_index),
        )
        if not (merged_map := known_map and _merge_maps(known_map, opened_map)):
            self._map_index += 1
            self._maps = {index: self._maps[index] for index in self._rank_maps(self._maps)}
        self._maps[self._map_index], self._last_map = merged_map or opened_map, battle_map
        self._terrain = {
            "map": self._map_index,
            "doors": [
                door.segment for door in battle_map.doors if not door.is_open and _is_explored(battle_map, door.segment)
            ],
            **{f"r{index}": row for index, row in enumerate(battle_map.rows)},
        }

    def _rank_maps(self, indexes: Iterable[int]) -> list[int]:
        """Return up to `MAX_PICTURES` of `indexes`, the longest used first."""
        return sorted(sorted(indexes), key=self._frame_counts.__getitem__, reverse=True)[:MAX_PICTURES]

    @property
    def image_hashes(self) -> set[str]:
        """The hashes of the backgrounds of the terrain pictures so far."""
        return {battle_map.background for battle_map in self._maps.values()}

    def render_pictures(self, indexes: set[object], images: Mapping[str, bytes]) -> Iterator[tuple[int, bytes]]:
        """Yield each of `indexes` with its terrain picture, as far as the limits allow."""
        remaining_bytes = MAX_PICTURE_BYTES
        for index in self._rank_maps(index for index in self._maps if index in indexes):
            if len(data := picture.render_terrain(self._maps[index], images)) <= remaining_bytes:
                remaining_bytes -= len(data)
                yield index, data


def _encode_areas(areas: Iterable[Area], battle_map: BattleMap) -> list[tuple[object, float]]:
    return [(area.cell, round(area.radius / battle_map.cell_size, 2)) for area in areas if area.cell]


def _encode_token(token: Token) -> tuple[object, ...]:
    style, side = token.style, token.style.side
    flags = {"prone": style.is_prone, "fallen": style.is_fallen, "ready": style.is_ready, "hidden": style.is_hidden}
    flags["watching"] = style.is_watching
    css_classes = " ".join(name for name, is_set in flags.items() if is_set)
    appearance = (side.shape, side.colour, side.text_colour, style.rank.level, css_classes)
    return token.fighter.cell, token.fighter.name, style.label, *appearance


def _is_explored(battle_map: BattleMap, segment: Segment) -> bool:
    """Return whether a cell at the middle of `segment` is explored."""
    x, y = (segment.x1 + segment.x2) / 2, (segment.y1 + segment.y2) / 2
    return any(
        battle_map.rows[row][column] != _UNEXPLORED
        for row in (math.floor(y), math.ceil(y) - 1)
        for column in (math.floor(x), math.ceil(x) - 1)
        if 0 <= row < battle_map.height and 0 <= column < battle_map.width
    )


def _merge_maps(first: BattleMap, second: BattleMap) -> BattleMap | None:
    """Return a map with the explored cells of both, or None unless they are views of the same terrain."""
    first_base, second_base = (replace(battle_map, rows=(), features=()) for battle_map in (first, second))
    if (first.width, first.height, first_base) != (second.width, second.height, second_base):
        return None
    rows = []
    for first_row, second_row in zip(first.rows, second.rows, strict=True):
        if first_row == second_row:
            rows.append(first_row)
            continue
        pairs = list(zip(first_row, second_row, strict=True))
        if any(old != new and _UNEXPLORED not in (old, new) for old, new in pairs):
            return None
        rows.append("".join(old if new == _UNEXPLORED else new for old, new in pairs))
    features = first.features if first.features == second.features else (*first.features, *second.features)
    return replace(first, rows=tuple(rows), features=tuple(dict.fromkeys(features)))
