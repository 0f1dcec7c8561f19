"""The part of the command scenario that runs a fight of its own from the GM panel."""

from benchmarks.timing_client import TimingClient
from fake_discord.payloads import UserContext

_OTHER_FIGHTER_COUNT = 4
"""The player's fighter, an applicant and two hidden NPCs."""


async def run_gm_panel(
    client: TimingClient, gm: UserContext, player: UserContext, guest: UserContext, fighter_count: int
) -> None:
    await client.run_command(gm, "fight start")
    await client.run_command(player, "fight join", "on the spot", name="Visitor", brawl=5, weapon="club")
    await client.run_command(gm, "gm panel")
    await _add_npcs(client, gm, fighter_count - _OTHER_FIGHTER_COUNT)
    await client.submit_modal(gm, await client.click_button(gm, "gm_begin_form"), first=["Players"])
    await client.run_command(guest, "fight join", "on the spot", name="Latecomer", brawl=5, weapon="club")
    await client.click_button(gm, "gm_panel")
    await client.click_button(gm, "gm_admit")
    await _run_rulings(client, gm)
    await _run_turn_controls(client, gm)
    await _run_vehicle_controls(client, gm)
    await _open_links(client, gm)
    await client.click_button(gm, "timers")
    await client.click_button(gm, "gm_end")
    await client.click_button(gm, "gm_finish")


async def _add_npcs(client: TimingClient, gm: UserContext, count: int) -> None:
    await client.click_button(gm, "gm_library")
    await client.select_option(gm, "gm_entry", "npcs", index=-1, note="next page")
    await client.run_command(gm, "gm add", "hidden", template="Sniper", name="Sniper", count=2, hidden=True)
    await client.submit_modal(gm, await client.select_option(gm, "gm_entry", "npcs", index=1), count="1")
    await client.click_button(gm, "gm_library")
    await client.click_button(gm, "gm_suggest")
    await client.click_button(gm, "gm_forecast")
    form = await client.select_option(gm, "gm_entry", "encounters", index=0)
    await client.submit_modal(gm, form, count=str(count - 1))


async def _open_links(client: TimingClient, gm: UserContext) -> None:
    await client.run_command(gm, "gm panel")
    await client.click_button(gm, "gm_more")


async def _undo_step(client: TimingClient, gm: UserContext, note: str = "") -> None:
    await client.run_command(gm, "gm panel")
    await client.click_button(gm, "gm_history", note=note)
    await client.click_button(gm, "gm_rewind", note=note)


async def _run_rulings(client: TimingClient, gm: UserContext) -> None:
    await client.click_button(gm, "gm_hidden")
    await client.select_option(gm, "gm_reveal_menu", index=-1)
    await client.select_option(gm, "gm_select", index=0, note="everyone")
    await client.click_button(gm, "gm_reveal")
    await client.select_option(gm, "gm_select", index=0, note="everyone")
    await client.select_option(gm, "gm_member", label="Visitor")
    await client.submit_modal(gm, await client.click_button(gm, "gm_damage_form"), power="5")
    await client.select_option(gm, "gm_heal")
    await client.submit_modal(gm, await client.click_button(gm, "gm_manoeuvres_form"), manoeuvre_menu=["Howl"])
    await client.submit_modal(
        gm, await client.click_button(gm, "gm_effect_form"), name="Fog", modifier="-3", scope="all"
    )
    await client.run_command(gm, "gm effect", "cancelling", target="Sniper", name="Fog", modifier=-3)
    await client.select_option(gm, "gm_end_effect")
    await client.click_button(gm, "effect_on_attacks")
    await client.click_button(gm, "gm_away")
    await client.click_button(gm, "gm_remove")
    await _undo_step(client, gm)
    await _open_links(client, gm)
    await client.submit_modal(gm, await client.click_button(gm, "gm_scene_form"), surface="snow", weather="rain")
    await _open_links(client, gm)
    await client.select_option(gm, "gm_light", index=-1)
    await client.select_option(gm, "gm_select", index=0, note="everyone")
    await client.select_option(gm, "gm_side", index=-1, note="everyone")
    await _undo_step(client, gm, "side")


async def _run_turn_controls(client: TimingClient, gm: UserContext) -> None:
    await client.click_button(gm, "gm_auto")
    await client.select_option(gm, "gm_level", index=1)
    await client.click_button(gm, "gm_pause")
    await client.click_button(gm, "gm_auto")
    await client.select_option(gm, "gm_level", index=0)
    await client.click_button(gm, "gm_next")
    await client.select_option(gm, "gm_select", label="Sniper 1")
    await client.click_button(gm, "attack_as")
    await client.click_button(gm, "gm_panel")
    await client.select_option(gm, "gm_select", label="Sniper 1")
    await client.click_button(gm, "gm_volley")
    await _undo_step(client, gm, "volley")


async def _run_vehicle_controls(client: TimingClient, gm: UserContext) -> None:
    for _ in range(6):
        await client.run_command(gm, "gm vehicle", model="van")
    await _open_links(client, gm)
    await client.click_button(gm, "gm_driving")
    await client.select_option(gm, "gm_occupants", label="Sniper")
    await client.submit_modal(gm, await client.select_option(gm, "gm_model"), speed="60")
    await client.run_command(gm, "gm vehicle", model="car", name="Wreck", driver="Visitor", speed=60)
    await client.run_command(gm, "gm damage", "vehicle", target="Wreck", power=1000)
    await _open_links(client, gm)
    await client.click_button(gm, "gm_driving")
    await client.click_button(gm, "gm_vehicles")
    await client.click_button(gm, "gm_crash")
    await _open_links(client, gm)
    await client.click_button(gm, "gm_driving")
    await client.submit_modal(gm, await client.click_button(gm, "gm_escape_form"), gap="300")
    await _open_links(client, gm)
    await client.click_button(gm, "gm_driving")
    await client.click_button(gm, "gm_vehicles")
    await client.click_button(gm, "drive_as")
