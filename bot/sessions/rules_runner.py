"""Applies actions without blocking the event loop."""

from collections.abc import Callable, Sequence

from bot.jobs.threads import ThreadRunner
from bot.store.fights.record import FightRecord
from rules.core.record import Action
from rules.engine import map_caches

_thread_runner = ThreadRunner("maps", thread_count=4, max_jobs=16, busy_reason="map.busy")


async def run_rules[T](record: FightRecord, actions: Sequence[Action], apply_actions: Callable[[], T]) -> T:
    """Return `apply_actions()`, which applies `actions` to the fight of `record`.

    If a map may make that slow, it runs in a thread, of which a guild occupies at most one.
    """
    if not map_caches.may_be_slow(record.fight, actions):
        return apply_actions()

    def warm_and_apply() -> T:
        map_caches.warm_geometry(record.fight)
        return apply_actions()

    return await run_fight_job(record, warm_and_apply)


async def run_fight_job[T](record: FightRecord, job: Callable[[], T]) -> T:
    """Return `job()`, which reads or advances the fight of `record`, after its guild's earlier jobs."""
    return await _thread_runner.run_job(record.guild_id or record.channel_id, job)
