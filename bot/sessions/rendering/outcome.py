"""Reads the outcome of an ended fight from its journal."""

import asyncio
from collections.abc import Iterator

from bot.store import Store
from bot.store.fights.log_reader import LogReader
from bot.store.fights.record import FightRecord
from bot.views.fight.aftermath import FightOutcome
from rules.analysis.best_blows import Blow, generate_blows, select_best_blows
from rules.mechanics import turns
from rules.model.events import AttackRolled, BlastResolved, BlowLanded, DamageApplied, Event, ManoeuvreUsed

_SPECTATOR_ID = -1
"""A user id that has no role in any fight."""


async def load_outcome(store: Store, record: FightRecord) -> FightOutcome:
    """Return the public outcome of `record`.

    The winner is the one before the last step, because the end of a fight wakes the unconscious.
    """
    reader = LogReader(store.journal, record, _SPECTATOR_ID, asyncio.to_thread)
    await reader.scan_steps()
    batches = reader.map_events(
        _select_from_steps, BlowLanded, AttackRolled, DamageApplied, BlastResolved, ManoeuvreUsed
    )
    blows = [*batch.values() async for batch in batches]
    previous_fight = await store.undo_history.load_previous_fight(record)
    fighters = previous_fight.fighters
    escaped = turns.list_escaped_refs(fighters) if len(turns.get_fighting_sides(fighters)) < 2 else ()
    return FightOutcome(select_best_blows(blows), turns.get_winning_side(fighters), escaped)


def _select_from_steps(steps: Iterator[tuple[Event, ...]]) -> dict[int, Blow]:
    return select_best_blows([*generate_blows(events) for events in steps])
