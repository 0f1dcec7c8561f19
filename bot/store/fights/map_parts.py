"""Splits a fight's map and fog into small keyed parts, so that a step stores only the parts that it changes.

`base` is the map without anything that changes in play. The other parts are text: `row:<index>`, `door:<index>` for
each open door segment, `locked`, `fog`, and for each side `stale:<side>` and `explored:<offset>:<side>`.
"""

from functools import lru_cache

from msgspec import json
from msgspec.structs import replace

from rules.model.battle_map import BattleMap, Door, Fog, SideMemory
from rules.model.cells import Cell, parse_cell
from rules.model.fight import FightState

type MapPart = BattleMap | str | None
type MapParts = dict[str, MapPart]

_EXPLORED_PART_BYTES = 32
decode_part = json.Decoder(BattleMap | str | None).decode


def remove_map(state: FightState) -> FightState:
    """Return `state` without the fields that are stored as parts."""
    return state if state.battle_map is None else replace(state, battle_map=None, fog=None)


def split_map(state: FightState) -> MapParts:
    if (battle_map := state.battle_map) is None:
        return {}
    parts: MapParts = {
        "base": replace(battle_map, rows=(), doors=_close_doors(battle_map.doors), locked_doors=frozenset()),
        "locked": _format_cells(battle_map.locked_doors),
        **{f"row:{index}": text for index, text in enumerate(battle_map.rows)},
        **{f"door:{index}": "open" for index, door in enumerate(battle_map.doors) if door.is_open},
    }
    if state.fog:
        parts["fog"] = "on"
        for side, memory in state.fog.memories.items():
            parts[f"stale:{side}"] = _format_cells(memory.stale_doors)
            for offset in range(0, len(memory.explored), _EXPLORED_PART_BYTES):
                parts[f"explored:{offset}:{side}"] = memory.explored[offset : offset + _EXPLORED_PART_BYTES].hex()
    return parts


def join_map(state: FightState, parts: MapParts) -> FightState:
    """Return `state` with the map and fog that `split_map` made `parts` from."""
    base = parts.get("base")
    if not isinstance(base, BattleMap):
        return remove_map(state)
    texts = {key: value for key, value in parts.items() if isinstance(value, str)}
    battle_map = replace(
        base,
        rows=tuple(texts[f"row:{index}"] for index in range(sum(key.startswith("row:") for key in texts))),
        doors=tuple(Door(door.segment, f"door:{index}" in texts) for index, door in enumerate(base.doors)),
        locked_doors=_parse_cells(texts["locked"]),
    )
    sides = [key.removeprefix("stale:") for key in texts if key.startswith("stale:")]
    fog = Fog({side: _join_memory(texts, side) for side in sides}) if "fog" in texts else None
    return replace(state, battle_map=battle_map, fog=fog)


def diff_maps(before: FightState, after: FightState) -> tuple[MapParts, MapParts]:
    """Return the old and the new values of the parts that differ. An absent part is None."""
    if before.battle_map is after.battle_map and before.fog is after.fog:
        return {}, {}
    old, new = split_map(before), split_map(after)
    keys = [key for key in old | new if old.get(key) != new.get(key)]
    return {key: old.get(key) for key in keys}, {key: new.get(key) for key in keys}


def _join_memory(texts: dict[str, str], side: str) -> SideMemory:
    explored = b""
    while part := texts.get(f"explored:{len(explored)}:{side}"):
        explored += bytes.fromhex(part)
    return SideMemory(explored, _parse_cells(texts[f"stale:{side}"]))


@lru_cache(maxsize=64)
def _close_doors(doors: tuple[Door, ...]) -> tuple[Door, ...]:
    return tuple(Door(door.segment) for door in doors)


def _format_cells(cells: frozenset[Cell]) -> str:
    return " ".join(cell.name for cell in sorted(cells))


def _parse_cells(text: str) -> frozenset[Cell]:
    return frozenset(map(parse_cell, text.split()))
