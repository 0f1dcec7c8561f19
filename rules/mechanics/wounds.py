"""Wound ranks, promotion and penalties (W1 to W3)."""

from bisect import bisect_left
from collections.abc import Iterable

from rules.core.enums import RANKS, Rank
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet, Thresholds, Wound


def get_rank(damage: int, thresholds: Thresholds) -> Rank:
    """Return the first rank whose threshold `damage` does not exceed, or `Rank.DEAD` if it exceeds them all."""
    return RANKS[bisect_left(thresholds, damage)]


def create_wound(rules: Rulebook, rank: Rank) -> Wound:
    """Return a wound of `rank` with its full healing time remaining."""
    return Wound(rank, rules.ranks[rank].days if rank in rules.ranks else 0)


def sort_wounds(wounds: Iterable[Wound]) -> tuple[Wound, ...]:
    """Return the last of `wounds` of each rank, in ascending rank order. `Rank.DEAD` replaces all others."""
    wounds_by_rank = {wound.rank: wound for wound in wounds if wound.rank is not Rank.UNHURT}
    if Rank.DEAD in wounds_by_rank:
        return (wounds_by_rank[Rank.DEAD],)
    return tuple(wounds_by_rank[rank] for rank in RANKS if rank in wounds_by_rank)


def add_wound(rules: Rulebook, wounds: tuple[Wound, ...], rank: Rank) -> tuple[tuple[Wound, ...], Rank]:
    """Return `wounds` with a wound of `rank` added, and that wound's rank after promotion.

    Two wounds of one rank merge into one of the next rank. Scratches never merge.
    """
    wounds_by_rank = {wound.rank: wound for wound in wounds}
    while rank in wounds_by_rank and rank.is_promotable:
        del wounds_by_rank[rank]
        rank = rank.next_rank
    return sort_wounds((*wounds_by_rank.values(), create_wound(rules, rank))), rank


def stabilize_wounds(rules: Rulebook, wounds: Iterable[Wound]) -> tuple[Wound, ...]:
    """W1. Return `wounds` with a serious wound, which is never promoted, in place of a dying one."""
    return sort_wounds(create_wound(rules, Rank.SERIOUS) if wound.rank is Rank.DYING else wound for wound in wounds)


def remove_scratches(wounds: Iterable[Wound]) -> tuple[Wound, ...]:
    return tuple(wound for wound in wounds if wound.rank is not Rank.SCRATCH)


def get_wound_penalty(rules: Rulebook, sheet: Sheet) -> int:
    if not sheet.wounds or sheet.is_dead:
        return 0
    if rules.switches.wound_penalty == "worst":
        return rules.ranks[sheet.worst_rank].penalty
    return sum(rules.ranks[wound.rank].penalty for wound in sheet.wounds)
