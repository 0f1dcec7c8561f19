"""Timers, on simcord's virtual clock."""

import pytest

from bot.sessions import transitions
from bot.store.guild_settings import GuildSettings
from rules.core.errors import UserError
from tests.support.game import get_text


async def start_timed_fight(game, **timers):
    await game.sessions.save_guild_settings(game.guild.id, GuildSettings(**timers))
    await game.start_skirmish()


async def advance_clock(game, seconds):
    """Advance by `seconds`, and return the round, the acting side and the number of open prompts."""
    await game.env.advance_time(seconds)
    state = (await game.load_record()).fight.state
    return state.round, state.acting_side, len(state.prompts)


async def test_fight_without_timers_never_times_out(game):
    await start_timed_fight(game)
    await game.ben("attack", target="Aki")
    assert await advance_clock(game, 30 * 86400) == (1, "Players", 1)


async def test_prompt_timeout_chooses_the_best_defence(game, dice):
    await start_timed_fight(game, defence_timer=30)
    assert "<t:" in (await game.ben("attack", target="Aki")).public
    assert await advance_clock(game, 29) == (1, "Players", 1)
    dice.queue_rolls(attack=99)
    assert await advance_clock(game, 2) == (1, "Players", 0)
    assert "Dodged" in get_text(game.channel.history()[-1])


async def test_idle_round_pauses_the_fight(game):
    await start_timed_fight(game, turn_timer=10)
    assert "<t:" in game.get_board_text()
    assert await advance_clock(game, 9) == (1, "Players", 0)
    assert await advance_clock(game, 2) == (1, "Enemies", 0)
    assert await advance_clock(game, 11) == (2, "Players", 0)
    assert await advance_clock(game, 600) == (2, "Players", 0)
    assert "paused" in game.get_board_text()
    await game.aki("do pass")
    assert await advance_clock(game, 11) == (2, "Enemies", 0)
    assert await advance_clock(game, 11) == (3, "Players", 0)
    assert await advance_clock(game, 11) == (3, "Enemies", 0)
    assert await advance_clock(game, 600) == (3, "Enemies", 0)


@pytest.mark.parametrize("timer", ["turn_timer", "defence_timer"])
async def test_restart_resets_deadlines(game, timer):
    await start_timed_fight(game, **{timer: 60})
    await game.ben("attack", target="Aki")
    await game.env.advance_time(50)
    await game.restart_bot()
    assert await advance_clock(game, 59) == (1, "Players", 1)
    assert (await advance_clock(game, 3))[2] == 0


async def test_undo_resets_the_turn_deadline(game):
    await start_timed_fight(game, turn_timer=60)
    assert await advance_clock(game, 61) == (1, "Enemies", 0)
    await game.env.advance_time(50)
    await game.gm("gm undo")
    assert await advance_clock(game, 59) == (1, "Players", 0)
    assert await advance_clock(game, 3) == (1, "Enemies", 0)


async def test_pause_persists_across_actions_and_a_restart(game):
    await start_timed_fight(game, turn_timer=10)
    await game.gm("gm pause")
    await game.aki("do pass")
    await game.restart_bot()
    assert await advance_clock(game, 600) == (1, "Players", 0)
    assert "running again" in (await game.gm("gm pause")).public
    assert await advance_clock(game, 11) == (1, "Enemies", 0)


async def test_timers_are_suspended_while_the_gateway_is_disconnected(game):
    await start_timed_fight(game, turn_timer=10)
    await game.env.bot.on_disconnect()
    assert await advance_clock(game, 300) == (1, "Players", 0)
    game.env.backend.emit("RESUMED", {})
    await game.env.settle()
    assert await advance_clock(game, 9) == (1, "Players", 0)
    assert await advance_clock(game, 2) == (1, "Enemies", 0)


async def test_refused_timer_request_is_retried_with_backoff(game, monkeypatch):
    await start_timed_fight(game, turn_timer=10)
    attempts = []

    def refuse_request(*arguments):
        attempts.append(arguments)
        assert len(attempts) < 100
        raise UserError("stale.turn")

    with monkeypatch.context() as patch:
        patch.setattr(transitions, "apply_game_action", refuse_request)
        assert await advance_clock(game, 120) == (1, "Players", 0)
    assert len(attempts) == 4  # After 10, 25, 55 and 115 seconds.
    assert await advance_clock(game, 120) == (1, "Enemies", 0)
