"""A map is stored once, and later steps store only what they change."""

from sqlalchemy import func, select

from bot.sessions.requests import RewindSteps
from bot.store.schema import fight_map_parts, fights, steps
from rules.model import actions
from rules.model.battle_map import BattleMap, Door, Segment, Terrain
from rules.model.cells import Cell
from tests.support.sample_fights import make_sheet

WALLS = tuple(Segment(x, y, x + 1, y) for x in range(60) for y in range(3, 60, 2))
LARGE_MAP = BattleMap(rows=("1" + "." * 59, *("." * 60,) * 59), walls=WALLS, doors=(Door(Segment(1, 0, 1, 1)),))


async def test_steps_store_only_their_changes_and_undo_restores_them(session_fixture):
    database = session_fixture.sessions.store.database
    await session_fixture.submit_request(actions.Join(make_sheet("Scout")))
    loaded = (await session_fixture.submit_request(actions.LoadMap(LARGE_MAP, has_fog=True))).after.fight
    (fighter_id,) = loaded.fighters
    edits = (
        actions.UseDoor(fighter_id),
        actions.MoveTo(fighter_id, Cell(5, 1)),
        actions.PaintTerrain(Terrain.OBSTACLE, Cell(7, 1), Cell(9, 1)),
        actions.SetDoor(Cell(0, 0), is_locked=True),
    )
    for action in edits:
        record = (await session_fixture.submit_request(action)).after
        query = select(func.length(steps.c.images) + func.length(fights.c.stage)).join(fights)
        ((size,),) = await database.fetch_rows(query.where(steps.c.number == record.fight.step))
        assert size < 600
        assert await session_fixture.load_record() == record

    undone = (await session_fixture.submit_request(RewindSteps(len(edits)))).after.fight
    assert (undone.state, undone.fighters) == (loaded.state, loaded.fighters)
    await session_fixture.submit_request(RewindSteps(1))
    assert not await database.fetch_rows(select(fight_map_parts))
    await session_fixture.submit_request(RewindSteps(len(edits) + 1, is_redo=True))
    assert (await session_fixture.load_record()).fight.state == record.fight.state
