"""The part of the command scenario that saves fighters from the aftermath of a fight."""

from benchmarks.timing_client import TimingClient
from fake_discord.payloads import UserContext


async def run_aftermath_commands(client: TimingClient, gm: UserContext, player: UserContext) -> None:
    await client.run_command(player, "character create", "copy", name="Namesake", from_="Archer")
    await client.run_command(gm, "fight start")
    for name in ("Namesake", "Newcomer"):
        await client.run_command(player, "fight join", "on the spot", name=name, brawl=5, weapon="club")
    await client.run_command(gm, "gm end", "empty")
    await client.click_button(gm, "finish", note="empty")
    await client.click_button(player, "save_fighter")
    await client.select_option(player, "save_selected", label="Namesake")
    await client.click_button(player, "save_renamed")
