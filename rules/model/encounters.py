"""Scaling and recounting the troops of an encounter, and building the action that adds it to a fight."""

from collections.abc import Sequence

from msgspec.structs import replace

from rules.core import limits
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.model.actions import AddNpcs
from rules.model.catalogue import Encounter, Troop, get_builtin_catalogue


def get_builtin_encounter(name: str) -> Encounter:
    """Return the built-in encounter with the English `name`. Stored arena fights refer to it by that name."""
    return {encounter.name: encounter for encounter in get_builtin_catalogue().encounters}[name]


def build_add_action(encounter: Encounter, language: str, scale: float = 1) -> AddNpcs:
    """Return the action that adds `encounter`, with its names in `language` and `npc_count` multiplied by `scale`.

    The scaled count is rounded, and is at least 1. Raise `UserError` if it exceeds `limits.MAX_FIGHTERS`.
    """
    npc_count = max(1, round(encounter.npc_count * scale))
    if npc_count > limits.MAX_FIGHTERS:
        raise UserError("too_many.fighters", limit=limits.MAX_FIGHTERS)
    troops = tuple(
        replace(
            troop,
            sheet=_localize_name(troop.sheet, language),
            vehicle=troop.vehicle and _localize_name(troop.vehicle, language),
        )
        for troop in _scale_troops(encounter, npc_count)
    )
    return AddNpcs(
        troops,
        encounter.player_position,
        encounter.battle_map,
        encounter.has_fog,
        encounter.player_cells,
        encounter.light,
    )


def _scale_troops(encounter: Encounter, npc_count: int) -> list[Troop]:
    """Return `npc_count` NPCs of `encounter.scalable_troops`, followed by the other troops unchanged."""
    troops = encounter.scalable_troops
    counts = _apportion_npcs(troops, npc_count)
    return [
        *(replace(troop, count=count) for troop, count in zip(troops, counts, strict=True) if count),
        *(troop for troop in encounter.troops if troop.is_neutral != troops[0].is_neutral),
    ]


def _localize_name[L: NamedRecord](entry: L, language: str) -> L:
    return replace(entry, name=entry.get_name(language))


def _apportion_npcs(troops: Sequence[Troop], npc_count: int) -> list[int]:
    """Return each troop's share of `npc_count`: leaders first, then by the Sainte-Laguë method, ties in list order."""
    counts = [0] * len(troops)
    for _ in range(npc_count):
        priorities = {
            index: (troop.is_leader, troop.count / (2 * counts[index] + 1))
            for index, troop in enumerate(troops)
            if not troop.is_leader or counts[index] < troop.count
        }
        if priorities:
            counts[max(priorities, key=priorities.__getitem__)] += 1
    return counts


def recount_troops(troops: Sequence[Troop], counts: Sequence[int]) -> list[Troop]:
    """Return `troops`, which share a name, with new `counts` and with their other fields unchanged.

    Counts apply in order. The last count is the total of all remaining troops: an increase goes to the first of
    them and a decrease comes from the last. Each surplus count becomes a new troop with default placement.
    """
    padded = [*troops, *(Troop(troops[0].sheet) for _ in counts[len(troops) :])]
    *leading_counts, remainder = counts
    remaining = padded[len(leading_counts) :]
    increase = max(0, remainder - sum(troop.count for troop in remaining))
    result = [replace(troop, count=count) for troop, count in zip(padded, leading_counts, strict=False)]
    for troop in remaining:
        if count := min(troop.count + increase, remainder):
            result.append(replace(troop, count=count))
        remainder, increase = remainder - count, 0
    return result
