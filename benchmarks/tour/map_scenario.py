"""The part of the command scenario that loads, edits and saves a map, by command and from the GM panel."""

import base64
import json
from io import BytesIO
from random import Random

from PIL import Image

from benchmarks.map_cost import generate_walled_map
from benchmarks.timing_client import TimingClient
from fake_discord.payloads import Attachment, UserContext
from rules.core import limits
from rules.model.battle_map import MAX_WALLS
from rules.model.cells import MAX_MAP_SIZE, Cell

_CLEARING_SIZE = 6
"""The top left corner has no walls, so that the scripted changes are legal at every size."""


def _upload_map(client: TimingClient, size: int, wall_count: int, seed: int) -> Attachment:
    """Upload a Universal VTT file of `size` × `size` cells, with a background and `wall_count` distinct walls."""
    scattered_walls = dict.fromkeys(generate_walled_map(Random(seed), size, size, 2 * wall_count).walls)
    walls = [wall for wall in scattered_walls if max(wall.x1, wall.y1) > _CLEARING_SIZE][:wall_count]
    Image.effect_mandelbrot((10 * size, 10 * size), (-2, -1.5, 1, 1.5), 20).save(image := BytesIO(), "PNG")
    document = {
        "resolution": {"map_origin": {"x": 0, "y": 0}, "map_size": {"x": size, "y": size}, "pixels_per_grid": 10},
        "line_of_sight": [[{"x": x1, "y": y1}, {"x": x2, "y": y2}] for x1, y1, x2, y2 in walls],
        "image": base64.b64encode(image.getvalue()).decode(),
    }
    return client.fake_discord.api.add_upload("Maze.dd2vtt", json.dumps(document).encode())


async def run_map_commands(client: TimingClient, gm: UserContext, player: UserContext, fighter_count: int) -> None:
    """Run a fight of its own, which at the large size has every limit of a map reached. `gm` needs library space."""
    run_command = client.run_command
    size, wall_count = (MAX_MAP_SIZE, MAX_WALLS) if fighter_count == limits.MAX_FIGHTERS else (16, 40)
    await run_command(gm, "fight start")
    await run_command(player, "fight join", character="Gunslinger", name="Scout")
    await run_command(gm, "gm add", template="Gangster", name="Raider", count=fighter_count - 1)
    # Each tour has its own guild, and so its own maps, which no earlier tour has cached.
    preset = f"Random dungeon {Random(gm.guild_id).randrange(1000)}"
    await run_command(gm, "map load", "generated", preset=preset, size=f"{size}x{size}")
    await run_command(gm, "map load", "file", file=_upload_map(client, size, wall_count, gm.guild_id))
    await run_command(gm, "map save", replace=True)
    await run_command(gm, "library show", "map", name="Maze")
    await run_command(gm, "library edit", "map", name="Maze", field="cell_size", value="2")
    await run_command(gm, "map load", "saved", preset="Maze")
    await run_command(gm, "map place", "a side", fighter="Enemies", cell=Cell(size - 3, size - 3).name)
    await run_command(gm, "map place", fighter="Scout", cell="B2")
    await run_command(gm, "map paint", terrain="closed door", cells="C2")
    await run_command(gm, "gm begin", first="Players")
    for note in ("", "fog"):
        await run_command(player, "map show", note)
        await client.click_button(player, "map_show", note=note)
        await run_command(player, "map measure", note, from_="Scout", to="A5")
        await run_command(player, "map door", note)
        await run_command(gm, "map door", f"GM {note}".strip(), cell="C2")
        await run_command(gm, "map fog", "off" if note else "on")
    await _run_panel_controls(client, gm)
    await run_command(gm, "map clear")
    await _run_panel_sources(client, gm, size, wall_count)
    await run_command(gm, "gm panel")
    for route in ("gm_more", "gm_end", "gm_finish"):
        await client.click_button(gm, route)


async def _run_panel_controls(client: TimingClient, gm: UserContext) -> None:
    await client.run_command(gm, "gm panel")
    await client.click_button(gm, "gm_map")
    await client.select_option(gm, "gm_map_door")
    await client.click_button(gm, "gm_map_open")
    await client.click_button(gm, "gm_map_lock")
    await client.select_option(gm, "gm_map_column", index=3)
    await client.select_option(gm, "gm_map_row", index=3)
    await client.select_option(gm, "gm_map_paint", index=-1)
    await client.select_option(gm, "gm_map_place", label="Scout")
    await client.click_button(gm, "gm_map_fog")
    await client.submit_modal(gm, await client.click_button(gm, "gm_map_save_form"), name="Maze", replace="✓")


async def _run_panel_sources(client: TimingClient, gm: UserContext, size: int, wall_count: int) -> None:
    await client.run_command(gm, "gm panel")
    await client.click_button(gm, "gm_map", note="no map")
    await client.submit_modal(gm, await client.select_option(gm, "gm_map_source", label="Maze"))
    await client.click_button(gm, "gm_map_sources")
    form = await client.click_button(gm, "gm_map_file_form")
    await client.submit_modal(gm, form, file=[_upload_map(client, size, wall_count, gm.guild_id)])
    await client.click_button(gm, "gm_map_clear")
