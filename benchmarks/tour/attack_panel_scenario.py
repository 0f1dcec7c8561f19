"""The part of the command scenario that attacks an ally, and attacks with speech, from the attack panel."""

from benchmarks.timing_client import TimingClient
from fake_discord.payloads import UserContext


async def run_attack_panel_commands(
    client: TimingClient, gm: UserContext, player: UserContext, hero: str, ally: str
) -> None:
    """Attack as the player's `hero`, and undo each attack."""
    await _open_panel(client, gm, player, hero)
    await client.select_option(player, "draft", "aim", index=1, note="melee aim")
    await client.submit_modal(player, await client.click_button(player, "attack_form"), say="Stand aside.")
    await client.run_command(gm, "gm undo")

    await _open_panel(client, gm, player, hero)
    while not client.has_option(player, "draft", "at", label=ally):
        await client.select_option(player, "draft", "at", index=-1, note="next page")
    await client.select_option(player, "draft", "at", label=ally, note="ally")
    await client.click_button(player, "draft", "go", note="ally")
    await client.click_button(player, "draft", "back")
    await client.click_button(player, "draft", "go", note="ally")
    await client.click_button(player, "draft", "sure")
    await client.run_command(gm, "gm undo")


async def _open_panel(client: TimingClient, gm: UserContext, player: UserContext, hero: str) -> None:
    await client.run_command(gm, "fight board")
    await client.click_button(player, "attack")
    await client.select_option(player, "draft", "by", label=hero)
