"""The part of the command scenario that moves and attacks on a map, which at the large size has every limit reached."""

from random import Random

from msgspec.structs import replace

from benchmarks.map_cost import generate_walled_map
from benchmarks.timing_client import TimingClient
from bot.sessions.requests import Requester
from fake_discord.payloads import UserContext
from rules.core import limits
from rules.core.record import Action
from rules.model import actions
from rules.model.battle_map import MAX_WALLS, BattleMap
from rules.model.cells import MAX_MAP_SIZE, parse_cell

_CLEARING_ROWS = (".1+.....", "1.......", "...=....", *("........",) * 3)
"""The top left corner of the map, which has no walls, so that the scripted moves are legal at every size."""


def _generate_map(size: int, wall_count: int) -> BattleMap:
    battle_map, width, height = generate_walled_map(Random(0), size, size, 2 * wall_count), 8, len(_CLEARING_ROWS)
    walls = [wall for wall in battle_map.walls if wall.x1 > width or wall.y1 > height][:wall_count]
    rows = (*(row.ljust(size, ".") for row in _CLEARING_ROWS), *battle_map.rows[height:])
    rows = (*rows[:-1], "2" * size)
    return replace(battle_map, rows=rows, walls=tuple(walls))


async def run_move_commands(client: TimingClient, gm: UserContext, player: UserContext, fighter_count: int) -> None:
    """Play the first turn of a new fight on a map, without fog and with it, and end the fight."""
    run_command, click_button = client.run_command, client.click_button

    async def submit_action(action: Action) -> None:
        await client.sessions.submit_request(gm.guild_id, gm.channel_id, Requester(gm.user_id), action)

    await run_command(gm, "fight start")
    for name in ("Scout", "Spotter"):
        await run_command(player, "fight join", character="Gunslinger", name=name)
    await run_command(gm, "gm add", template="Gangster", name="Raider", count=fighter_count - 2)
    is_large = fighter_count == limits.MAX_FIGHTERS
    await submit_action(actions.LoadMap(_generate_map(*((MAX_MAP_SIZE, MAX_WALLS) if is_large else (16, 40)))))
    session = await client.sessions.get_session(gm.guild_id, gm.channel_id)
    assert session.record
    _, _, raider_id, *_ = session.record.fight.fighters
    await submit_action(actions.PlaceFighters((raider_id,), parse_cell("F1")))
    await run_command(gm, "gm begin", first="Players")

    for note in ("map", "fog"):
        if note == "fog":
            await submit_action(actions.SetFog(True))
        await run_command(gm, "fight board", note)
        await click_button(player, "move", note=note)
        await client.select_option(player, "move_who", label="Scout", note=note)
        await click_button(player, "move_door", note=note)
        await click_button(player, "move_as", note=note)
        await click_button(player, "move_to", note=note)
        await run_command(gm, "gm undo", note, steps=2)
        # With the action spent, no attack panel follows, which could report that the cell has no line of fire.
        await run_command(player, "do pass", note, as_="Scout")
        await run_command(player, "move", f"panel, {note}", as_="Scout")
        await client.select_option(player, "move_menu", note=note)
        await run_command(gm, "gm undo", note, steps=2)
        await run_command(player, "move", f"panel, {note}", as_="Scout")
        await client.submit_modal(player, await click_button(player, "move_form", note=note), cell="B2")
        await run_command(player, "move", f"cell, {note}", as_="Scout", to="C2")
        await run_command(player, "move", f"fighter, {note}", as_="Scout", to="Raider 1", metres=2)
        await run_command(gm, "fight board", note)
        await click_button(player, "attack", note=note)
        await click_button(player, "other", note=note)
        await run_command(player, "odds", note, as_="Scout", target="Raider 1")
        await run_command(player, "status", note)
        await run_command(player, "attack", note, as_="Scout", target="Raider 1")
        await run_command(gm, "gm undo", note, steps=4)
    await run_command(player, "fight log", "map")
    await run_command(gm, "gm end", "map")
    await click_button(gm, "finish", note="map")
