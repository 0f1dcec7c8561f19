"""The part of the command scenario that uses the chase commands and the driving panel."""

from benchmarks.timing_client import TimingClient
from fake_discord.payloads import UserContext


async def run_chase_commands(
    client: TimingClient, gm: UserContext, player: UserContext, hero: str, gunner: str, quarry: str
) -> None:
    """The player's `hero` drives at 20 km/h, behind the faster vehicle `quarry`. Every step is undone."""
    await client.run_command(gm, "gm set", target=quarry, field="position", value="0")
    await client.run_command(gm, "vehicle escape", vehicle=quarry, gap=300)
    await client.run_command(player, "vehicle pace", as_=hero, target=quarry)
    for path in ("vehicle ram", "vehicle leap"):
        await client.run_command(player, path, as_=hero, target=quarry)
        await client.run_command(gm, "gm undo")
    await client.run_command(player, "attack", "tyre", as_=gunner, target=quarry, aim="tyre")
    await client.run_command(gm, "gm undo")

    await client.click_button(player, "menu")
    await client.click_button(player, "drive")
    await client.select_option(player, "drive_who", label=hero)
    await client.click_button(player, "drive_do", note="speed")
    await client.run_command(gm, "gm undo", steps=4)
