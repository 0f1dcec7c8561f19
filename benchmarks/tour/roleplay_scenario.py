"""The part of the command scenario that uses speech and portraits."""

from io import BytesIO

from PIL import Image

from benchmarks.timing_client import TimingClient
from fake_discord.payloads import UserContext
from rules.core import limits

_LONGEST_SPEECH = ("「そこをどけ」*Stand aside*, @all.\n" * 60)[: limits.MAX_SPEECH_LENGTH]


async def run_roleplay_commands(
    client: TimingClient, gm: UserContext, player: UserContext, hero: str, group: str, enemy: str
) -> None:
    """Speak as the player's `hero`, without and with a portrait, then give the NPCs of `group` one."""
    await _run_speech_commands(client, gm, player, hero, enemy)
    await client.click_button(player, "other")
    form = await client.click_button(player, "say_form")
    await client.submit_modal(player, form, **{"say": _LONGEST_SPEECH, "as": hero})
    await client.run_command(player, "say", "form", as_=hero)
    await client.run_rejected_command(player, "attack", "speech kept", as_=hero, target="?", say=_LONGEST_SPEECH)
    await client.click_button(player, "say_form", note="kept speech")

    Image.radial_gradient("L").resize((3000, 4000)).save(output := BytesIO(), "JPEG")
    picture = client.fake_discord.api.add_upload("portrait.jpg", output.getvalue())
    await client.run_command(player, "portrait set", picture=picture, name=hero)
    await _run_speech_commands(client, gm, player, hero, enemy)
    await client.run_command(player, "portrait remove", name=hero)
    await client.run_command(gm, "portrait set", "group", picture=picture, name=group)
    await client.run_command(gm, "portrait remove", "group", name=group)


async def _run_speech_commands(
    client: TimingClient, gm: UserContext, player: UserContext, hero: str, enemy: str
) -> None:
    await client.run_command(player, "say", as_=hero, text="Stand aside.")
    await client.run_command(player, "say", "longest", as_=hero, text=_LONGEST_SPEECH)
    await client.run_command(player, "attack", "speech", as_=hero, target=enemy, say=_LONGEST_SPEECH)
    await client.run_command(gm, "gm undo")
