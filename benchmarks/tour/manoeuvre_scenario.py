"""The part of the command scenario that uses manoeuvres and grenades, without a map and with one."""

from benchmarks.timing_client import TimingClient
from bot.locales import get_language
from bot.views.common.text import capitalize_first
from fake_discord.payloads import UserContext
from rules.model.catalogue import get_builtin_catalogue


async def run_manoeuvre_commands(
    client: TimingClient, gm: UserContext, player: UserContext, fighter_count: int
) -> None:
    """Play the first turn of a new fight of `fighter_count` fighters, undo each step, and end the fight."""
    run_command = client.run_command
    await run_command(gm, "fight start")
    await run_command(player, "fight join", name="Brawler", brawl=5, shoot=4, weapon="knife, grenade")
    await run_command(gm, "gm add", template="Gangster", name="Raider", count=fighter_count - 1)
    await run_command(gm, "gm begin", first="Players")
    await _use_manoeuvres(client, gm, player, "")
    await _answer_prompts(client, gm, player)

    await run_command(gm, "map load", "blank", size="30x20")
    await run_command(gm, "map place", "side", fighter="Enemies", cell="P10")
    await run_command(gm, "map place", fighter="Brawler", cell="A1")
    for name, cell in (("Raider 1", "C1"), ("Raider 2", "C2")):
        await run_command(gm, "map place", fighter=name, cell=cell)
    await _use_manoeuvres(client, gm, player, ", map")
    await run_command(gm, "gm end")
    await client.click_button(gm, "finish")


async def _use_manoeuvres(client: TimingClient, gm: UserContext, player: UserContext, suffix: str) -> None:
    run_command, click_button = client.run_command, client.click_button

    async def select_manoeuvre(name: str) -> None:
        catalogue = get_builtin_catalogue()
        record = next(entry for entry in (*catalogue.manoeuvres, *catalogue.weapons) if entry.name == name)
        label = capitalize_first(record.get_name(get_language(player.locale)))
        await client.select_option(player, "manoeuvre_menu", "pick", label=label, note=f"{name.lower()}{suffix}")

    async def open_and_select(name: str) -> None:
        await run_command(gm, "fight board")
        await click_button(player, "manoeuvre", note=f"list{suffix}")
        await select_manoeuvre(name)

    for name in ("grab", "grenade"):
        await run_command(player, "manoeuvre", f"{name}{suffix}", name=name, target="Raider 1")
        await run_command(gm, "gm undo")
    await run_command(player, "odds", f"grenade{suffix}", weapon="grenade", target="Raider 1")
    await run_command(player, "attack", f"grenade{suffix}", weapon="grenade", target="Raider 1")
    await run_command(gm, "gm undo")

    await open_and_select("Holster")
    await select_manoeuvre("Improvise: chair")
    await click_button(player, "manoeuvre_as", note=f"list{suffix}")
    await run_command(gm, "gm undo", steps=2)

    await open_and_select("Shove")
    if suffix:
        await click_button(player, "manoeuvre_use", "go", note=f"target{suffix}")
    else:
        await client.select_option(player, "manoeuvre_use", "target")
    await run_command(gm, "gm undo")

    await open_and_select("grenade")
    await client.select_option(player, "manoeuvre_use", "centre", label="Raider 2", note=f"centre{suffix}")
    if suffix:
        await click_button(player, "manoeuvre_use", "open", note="arrow")
        await client.submit_modal(player, await click_button(player, "manoeuvre_form"), cell="F2")
    await click_button(player, "manoeuvre_use", "go", note=f"grenade{suffix}")
    await run_command(gm, "gm undo")


async def _answer_prompts(client: TimingClient, gm: UserContext, player: UserContext) -> None:
    await client.run_command(gm, "gm next")
    await client.run_command(gm, "manoeuvre", "prompted", name="grab", target="Brawler", as_="Raider 1")
    for defence in ("dive", "counter"):
        await client.run_command(player, "defend", defence, how=defence)
        await client.run_command(gm, "gm undo")
    await client.run_command(gm, "gm undo", steps=2)
