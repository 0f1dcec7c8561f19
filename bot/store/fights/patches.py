"""Patches: the values, before and after, of the fields that one step changed."""

from collections.abc import Iterable
from itertools import compress
from operator import is_not
from typing import Any

import msgspec
from msgspec import field
from msgspec.structs import astuple, replace

from bot.store.fights import map_parts
from rules.core.record import Record
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter

type Fields = dict[str, Any]


class CharacterState(Record, frozen=True):
    """A saved character's stored sheet document, and whether this fight has claimed it."""

    document: str
    is_claimed: bool


class StatePatch[V](Record, frozen=True):
    """One side of a step. Keys are encoded field names, and a fighter that is None is not in the fight.

    `characters` has the saved characters that the step claimed or released. `adjustment` is set on an undo or redo
    that had to remove fighters whose characters were unavailable, and holds that removal alone.
    `map_parts` has the changed parts of the map (see `map_parts`), with null for an absent one.
    """

    state: dict[str, V] = field(default={}, name="stage")
    fighters: dict[int, dict[str, V] | None] = {}
    characters: dict[int, CharacterState] = {}
    adjustment: StatePatch[V] | None = None
    map_parts: dict[str, V] = {}


type PatchPair = tuple[StatePatch[Any], StatePatch[Any]]
NO_PATCHES: PatchPair = (StatePatch(), StatePatch())


def find_changed_fighters(before: Fight, after: Fight) -> list[int]:
    """Return the ids of the fighters that were added, replaced or removed. Fighters are compared by identity."""
    old_fighters = before.fighters
    changed_ids = [
        fighter_id for fighter_id, fighter in after.fighters.items() if old_fighters.get(fighter_id) is not fighter
    ]
    added_count = sum(fighter_id not in old_fighters for fighter_id in changed_ids)
    if len(old_fighters) + added_count > len(after.fighters):
        changed_ids += old_fighters.keys() - after.fighters.keys()
    return changed_ids


def compute_patches(before: Fight, after: Fight, changed_ids: Iterable[int]) -> PatchPair:
    """Return the patches that restore `before` and `after`, for the state and the fighters in `changed_ids`."""
    old: dict[int, Fields | None] = {}
    new: dict[int, Fields | None] = {}
    for fighter_id in changed_ids:
        old_fighter, new_fighter = before.fighters.get(fighter_id), after.fighters.get(fighter_id)
        if old_fighter is None or new_fighter is None:
            old[fighter_id], new[fighter_id] = msgspec.to_builtins(old_fighter), msgspec.to_builtins(new_fighter)
        else:
            old[fighter_id], new[fighter_id] = _diff_fields(old_fighter, new_fighter)
    old_state, new_state = _diff_fields(map_parts.remove_map(before.state), map_parts.remove_map(after.state))
    old_parts, new_parts = map_parts.diff_maps(before.state, after.state)
    return StatePatch(old_state, old, map_parts=old_parts), StatePatch(new_state, new, map_parts=new_parts)


def _diff_fields[R: (FightState, Fighter)](before: R, after: R) -> tuple[Fields, Fields]:
    """Return the old and the new values of the fields that differ, keyed by encoded name."""
    old, new = {}, {}
    if before is not after:
        old_values, new_values = astuple(before), astuple(after)
        # Most fields are the same object, so an identity check skips them without a comparison.
        for index in compress(range(len(old_values)), map(is_not, old_values, new_values, strict=True)):
            if old_values[index] != new_values[index]:
                name = before.__struct_encode_fields__[index]
                old[name], new[name] = old_values[index], new_values[index]
    return old, new


class PatchAccumulator:
    """Merges patches over `fight`. Values stay encoded until `build_fight`, so overwritten ones are never decoded."""

    def __init__(self, fight: Fight) -> None:
        self._fight = fight
        self._state: Fields = msgspec.to_builtins(map_parts.remove_map(fight.state))
        self._map_parts: Fields = {}
        self._fighters: dict[int, Fields | None] = {}

    def apply_patch(self, patch: StatePatch[msgspec.Raw]) -> None:
        self._state |= _copy_values(patch.state)
        self._map_parts |= _copy_values(patch.map_parts)
        for fighter_id, fields in patch.fighters.items():
            if fighter_id not in self._fighters:
                self._fighters[fighter_id] = msgspec.to_builtins(self._fight.fighters.get(fighter_id))
            self._fighters[fighter_id] = (
                None if fields is None else (self._fighters[fighter_id] or {}) | _copy_values(fields)
            )

    def build_fight(self) -> Fight:
        """Return the patched fight, with its step number unchanged."""
        fight = self._fight
        fighters = {
            fighter_id: fighter for fighter_id, fighter in fight.fighters.items() if fighter_id not in self._fighters
        }
        fighters |= {
            fighter_id: _decode_fields(fields, Fighter)
            for fighter_id, fields in self._fighters.items()
            if fields is not None
        }
        return Fight(fight.rules, self._build_state(), dict(sorted(fighters.items())), fight.step)

    def _build_state(self) -> FightState:
        state, old_state = _decode_fields(self._state, FightState), self._fight.state
        if not self._map_parts:
            return replace(state, battle_map=old_state.battle_map, fog=old_state.fog)
        changes = {key: map_parts.decode_part(value) for key, value in self._map_parts.items()}
        return map_parts.join_map(state, map_parts.split_map(old_state) | changes)


def _copy_values(fields: dict[str, msgspec.Raw]) -> Fields:
    """Copy the values of `fields`, because a `Raw` is a view that keeps its whole document in memory."""
    return {name: value.copy() for name, value in fields.items()}


def _decode_fields[R: (FightState, Fighter)](fields: Fields, struct_type: type[R]) -> R:
    return msgspec.json.decode(msgspec.json.encode(fields), type=struct_type)
