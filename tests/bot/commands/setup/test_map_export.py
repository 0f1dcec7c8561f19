import json

from bot.sessions.requests import Requester
from rules.model.actions import LoadMap
from rules.model.battle_map import BattleMap, Segment
from tests.support.game import read_files


async def export_map(game):
    (data,) = (await read_files(await game.admin("setup export"))).values()
    (record,) = (record for record in map(json.loads, data.splitlines()) if record["record"] == "map")
    return record["map"]["rows"], record["map"].get("walls", [])


async def test_export_has_the_whole_map_only_for_a_gm(game):
    await game.start_skirmish()
    battle_map = BattleMap(rows=("1..#...2",), walls=(Segment(5, 0, 6, 0),))
    requester = Requester(0, is_privileged=True)
    await game.sessions.submit_request(game.guild.id, game.channel.id, requester, LoadMap(battle_map, has_fog=True))
    assert await export_map(game) == (["1..#????"], [])
    await game.admin("setup takeover")
    assert await export_map(game) == (["1..#...2"], [[5, 0, 6, 0]])
