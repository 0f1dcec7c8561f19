"""The part of the command scenario that uses queued actions, reminders and a fight's own timers."""

from dataclasses import replace

from benchmarks.timing_client import TimingClient
from fake_discord.payloads import UserContext
from rules.core import limits


async def run_post_commands(client: TimingClient, gm: UserContext, player: UserContext, hero: str, enemy: str) -> None:
    """Start in the players' turn, and return to it with the guild's timers."""
    await client.run_command(gm, "fight timers", turn="1 day and 12 hours", defence="1時間半")
    await client.run_command(gm, "fight timers", "panel")
    await client.submit_modal(gm, await client.click_button(gm, "timers_form"), turn="a week", defence="12h")
    await client.run_command(player, "fight reminders")
    await client.run_command(gm, "gm next", "own timers")
    await _run_queue_commands(client, player, hero, enemy)
    await client.run_command(gm, "gm next", "queued action")
    await client.sessions.post.wait_for_updates(await client.sessions.get_session(gm.guild_id, gm.channel_id))
    # The fake's direct message channel has the id of its user.
    await client.click_button(replace(player, channel_id=player.user_id), "reminder_stop")
    await client.run_command(gm, "gm undo", "queued action", steps=3)
    await client.run_command(gm, "fight timers", "panel")
    await client.select_option(gm, "timers_preset", index=-1)


async def _run_queue_commands(client: TimingClient, player: UserContext, hero: str, enemy: str) -> None:
    await client.run_command(player, "queue", "empty", as_=hero)
    await client.click_button(player, "attack", note="out of turn")
    await client.click_button(player, "draft", "go", note="queue")
    await client.click_button(player, "queue_edit", "cancel")
    await client.click_button(player, "other", note="out of turn")
    await client.run_command(player, "queue", "empty", as_=hero)
    await client.click_button(player, "queue_edit", "pass")
    await client.run_command(player, "queue", "cancel", as_=hero, cancel=True)
    speech = "あ" * limits.MAX_SPEECH_LENGTH
    await client.run_rejected_command(player, "attack", "out of turn", as_=hero, target=enemy, say=speech)
    await client.click_button(player, "queue_offer")
    await client.select_option(player, "queue_edit", "fallback", index=1)
    await client.select_option(player, "queue_edit", "fighter")
    await client.run_command(player, "queue")
    await client.run_command(player, "fight board")
    await client.click_button(player, "queue")
