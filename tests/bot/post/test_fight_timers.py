"""The pace and timers of one fight, on simcord's virtual clock."""

import pytest

from bot.inputs.durations import parse_duration
from bot.locales import LANGUAGES, get_localizer
from bot.store.fights.timers import Timers
from bot.views.common.durations import format_duration
from rules.core.errors import UserError
from tests.bot.sessions.test_timers import advance_clock
from tests.support.forms import get_initial_values, submit_changes

HOUR, DAY = 3600, 86400


async def start_timed_fight(game, **timers):
    await game.start_skirmish()
    await game.gm("fight timers", **timers)


def evict_session(game):
    session = game.sessions.cache.find_session(game.channel.id)
    assert session.is_evictable
    game.sessions.cache._sessions.clear()


@pytest.mark.parametrize(
    ("seconds", "texts"),
    [
        (0, "0|off|None|なし|オフ"),
        (90, "90s|90 seconds|1m30s|1.5 min|９０秒|1分半|1分30秒"),
        (1800, "half an hour|30 MIN|三十分|30分間"),
        (5400, "1h30|1h 30m|1 hour and 30 minutes|an hour and a half|1時間半|一時間半"),
        (12 * HOUR, "12h|twelve hours|half a day|半日|十二時間"),
        (36 * HOUR, "1 day, 12 hours|1日半|1日と12時間|三十六時間"),
        (7 * DAY, "a week|1w|7 days|1週間|一週間|７日　"),
    ],
)
def test_durations_are_parsed_as_people_type_them(seconds, texts):
    assert {text: parse_duration(text) for text in texts.split("|")} == dict.fromkeys(texts.split("|"), seconds)


@pytest.mark.parametrize("text", ["", "30", "-5m", "soon", "1 month", "2 days ago", "1:30", "3時", "9" * 200 + "s"])
def test_ambiguous_duration_is_refused(text):
    with pytest.raises(UserError, match=r"duration\.unreadable"):
        parse_duration(text)


@pytest.mark.parametrize("language", LANGUAGES)
def test_formatted_duration_parses_to_itself(language):
    for seconds in (0, *range(1, 7 * DAY, 4567), 7 * DAY):
        assert parse_duration(format_duration(seconds, get_localizer(language))) == seconds


@pytest.mark.parametrize(
    ("pace", "expected_timers", "expected_text"),
    [("live", Timers(300, 60), "Turn: 5 minutes"), ("post", Timers(2 * DAY, DAY), "Turn: 2 days. Defence: 1 day")],
)
async def test_pace_sets_the_timers(game, pace, expected_timers, expected_text):
    assert expected_text in (await game.gm("fight start", pace=pace)).public
    assert (await game.load_record()).access.timers == expected_timers


async def test_own_timers_override_the_guilds_until_they_are_reset(game):
    await game.admin("setup timers", turn_timer=60)
    await start_timed_fight(game, turn="off")
    assert await advance_clock(game, DAY) == (1, "Players", 0)
    await game.gm("fight timers")
    assert "server's timers" in (await game.gm.select_options("Choose a pace", "The server's")).public
    assert await advance_clock(game, 59) == (1, "Players", 0)
    assert await advance_clock(game, 3) == (1, "Enemies", 0)


async def test_only_a_gm_sets_timers_and_only_within_the_limits(game):
    await game.start_skirmish()
    assert "GM" in (await game.aki("fight timers", turn="1h")).error
    for text in ("8 days", "9s"):
        assert "from 10 seconds to one week" in (await game.gm("fight timers", defence=text)).error
    assert (await game.load_record()).access.timers is None


async def test_form_is_prefilled_and_names_the_invalid_input(game):
    await start_timed_fight(game, turn="36h")
    await game.gm("fight timers")
    form = await game.gm.click_button("Set my own")
    assert get_initial_values(form) == {"turn": "1 day 12 hours", "defence": "off"}
    assert "Time to choose a defence" in (await submit_changes(game.gm, form, defence="12")).error
    await submit_changes(game.gm, await game.gm.click_button("Set my own"), defence="半日")
    assert (await game.load_record()).access.timers == Timers(36 * HOUR, 12 * HOUR)


async def test_restart_keeps_the_deadlines_and_posts_nothing(game, dice):
    await start_timed_fight(game, turn="a week", defence="2 days")
    await game.ben("attack", target="Aki")
    await game.env.advance_time(DAY)
    message_count = len(game.channel.history())
    await game.restart_bot()
    assert game.sessions.cache.find_session(game.channel.id) is None
    assert await advance_clock(game, DAY - 5) == (1, "Players", 1)
    assert len(game.channel.history()) == message_count
    dice.queue_rolls(attack=99)
    assert await advance_clock(game, 10) == (1, "Players", 0)
    await game.restart_bot()
    assert await advance_clock(game, 5 * DAY - 10) == (1, "Players", 0)
    assert await advance_clock(game, 10) == (1, "Enemies", 0)
    assert "Enemies" in game.get_board_text()


async def test_deadline_that_expired_during_an_outage_leaves_five_minutes(game):
    await start_timed_fight(game, turn="1 day")
    await game.env.bot.on_disconnect()
    assert await advance_clock(game, 2 * DAY) == (1, "Players", 0)
    evict_session(game)
    game.env.backend.emit("RESUMED", {})
    await game.env.settle()
    assert await advance_clock(game, 295) == (1, "Players", 0)
    assert await advance_clock(game, 10) == (1, "Enemies", 0)


async def test_evicted_fight_times_out_and_pauses_after_an_idle_round(game):
    await start_timed_fight(game, turn="a week")
    for expected in ((1, "Enemies", 0), (2, "Players", 0), (2, "Enemies", 0), (2, "Enemies", 0)):
        evict_session(game)
        assert await advance_clock(game, 7 * DAY + 2) == expected
        await game.sessions.get_session(game.guild.id, game.channel.id)
    assert (await game.load_record()).access.pause_reason == "idle"
    await game.gm("gm next")
    assert await advance_clock(game, 7 * DAY + 2) == (3, "Enemies", 0)


async def test_board_over_an_hour_old_is_replaced(game):
    await start_timed_fight(game, turn="2 days")
    old_board = game.get_board()
    await game.env.advance_time(2 * HOUR)
    await game.aki("do pass")
    assert game.get_board().id != old_board.id


@pytest.mark.parametrize("has_own_timers", [False, True])
@pytest.mark.parametrize(("is_hidden", "expected_side"), [(False, "Players"), (True, "Enemies")])
async def test_only_a_public_undo_restarts_the_timer_of_the_same_turn(game, has_own_timers, is_hidden, expected_side):
    await game.start_skirmish()
    await (game.gm("fight timers", turn="10 min") if has_own_timers else game.admin("setup timers", turn_timer=600))
    await game.gm("gm add", name="Lurker", hidden=is_hidden)
    await game.env.advance_time(590)
    await game.gm("gm undo")
    assert await advance_clock(game, 500) == (1, expected_side, 0)
