import tracemalloc

from bot.sessions.requests import RewindSteps
from rules.model import actions
from rules.model.catalogue import Troop
from rules.model.sheet import Sheet

MIB = 1024 * 1024


async def test_undo_memory_does_not_grow_with_the_step_count(session_fixture):
    """The 36 steps store about 22 MiB. It runs without simcord, which keeps the result of every future."""
    troop = Troop(Sheet(name="Heavy", notes="注" * 1000), count=200, hidden=True)
    for _ in range(18):
        change = await session_fixture.submit_request(actions.AddNpcs((troop,)))
        await session_fixture.submit_request(actions.RemoveEntities(tuple(change.after.fight.fighters)))
    tracemalloc.start()
    change = await session_fixture.submit_request(RewindSteps(36))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(change.entry.events[0].steps) == 36
    assert peak < 8 * MIB
