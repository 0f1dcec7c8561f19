"""`/gm auto`: automatic turns, their pauses, and their fallbacks."""

import os
from functools import partial

import pytest

from bot.locales import get_localizer
from bot.sessions.opponent import runner, workers
from bot.sessions.requests import TIMER_REQUESTER, PauseAuto
from bot.views.events.explanations import render_explanation
from rules.core.errors import UserError
from rules.model.actions import PlayTurn, SetScene
from rules.model.events import TurnExplained
from tests.support.game import get_text

HIGH_THRESHOLDS = "100 200 300 400 500 600"


async def start_auto_skirmish(game, **options):
    await game.start_skirmish()
    return await game.gm("gm auto", **options)


async def list_explanations(game):
    record = await game.load_record()
    entries = await game.sessions.store.journal.read_entries(record.id, 1, record.fight.step)
    return [event for entry in entries for event in entry.events if isinstance(event, TurnExplained)]


async def list_reasons(game):
    return [choice.reason for explanation in await list_explanations(game) for choice in explanation.choices]


async def test_an_automatic_side_plays_its_turn_as_one_step(game):
    response = await start_auto_skirmish(game, level="hard")
    assert response.public == "🤖 The computer now plays **Enemies** (hard)."
    assert "**Enemies** · 🤖 hard" in game.get_board_text()
    step = (await game.load_record()).fight.step
    await game.aki.click_button("Pass")
    response = await game.ben.click_button("Pass")
    fight = (await game.load_record()).fight
    assert fight.step == step + 3
    defender_ids = [prompt.defender_id for prompt in fight.state.prompts]
    assert defender_ids and len(set(defender_ids)) == len(defender_ids)
    (explanation,) = await list_explanations(game)
    assert (explanation.level, len(explanation.choices)) == ("hard", 2)
    assert "fallback" not in await list_reasons(game)
    assert f"<@{game.gm.id}>" not in response.public


async def test_a_fighter_that_a_user_owns_is_not_played(game):
    await start_auto_skirmish(game)
    await game.gm("gm assign", fighter="Bandit 2", user=game.aki)
    await game.gm("gm next")
    assert [(await game.get_fighter(name)).last_acted_round for name in ("Bandit 1", "Bandit 2")] == [1, 0]


async def test_turning_it_off_leaves_the_turn_to_the_gm(game):
    await start_auto_skirmish(game)
    assert "no longer plays **Enemies**" in (await game.gm("gm auto", level="off")).public
    assert "Enemies to act" in (await game.gm("gm next")).public
    assert not await list_explanations(game) and "🤖" not in game.get_board_text()


async def test_refusals_name_their_cause(game):
    await game.start_skirmish()
    assert "not playing that side" in (await game.gm("gm auto", level="off")).error
    assert "never plays a player's fighter" in (await game.gm("gm auto", side="Players")).error
    assert "GM" in (await game.aki("gm auto")).error
    await game.gm("gm auto")
    assert "already playing" in (await game.gm("gm auto")).error


async def test_undo_pauses_until_a_gm_resumes(game):
    await start_auto_skirmish(game)
    await game.gm("gm next")
    response = await game.gm("gm undo")
    assert "The computer is paused, so that" in response.public and not response.private
    assert (await game.get_fighter("Bandit 1")).last_acted_round == 0
    assert "🤖 normal, paused" in game.get_board_text()
    await game.gm("gm redo")
    assert (await game.get_fighter("Bandit 1")).last_acted_round == 1
    await game.gm("gm undo")
    assert "GM" in (await game.aki.click_button("Resume")).error
    assert "plays again" in (await game.gm.click_button("Resume")).public
    assert (await game.get_fighter("Bandit 1")).last_acted_round == 1
    assert "not paused" in (await game.gm.click_button("Resume")).error


@pytest.mark.parametrize("timers", [{}, {"turn_timer": 60}])
async def test_gm_pause_pauses_and_resumes_it(game, timers):
    if timers:
        await game.admin("setup timers", **timers)
    await start_auto_skirmish(game)
    assert "The computer is paused" in (await game.gm("gm pause")).public
    await game.gm("gm next")
    assert not await list_explanations(game)
    assert "plays again" in (await game.gm("gm pause")).public
    assert len(await list_explanations(game)) == 1


async def test_it_plays_after_a_turn_times_out(game):
    await game.admin("setup timers", turn_timer=60)
    await start_auto_skirmish(game)
    await game.env.advance_time(62)
    assert len(await list_explanations(game)) == 1


async def test_a_hidden_side_is_not_revealed_until_it_attacks(game):
    await game.start_skirmish(begin=False)
    await game.gm("gm add", name="Lurker", side="Cult", shoot=5, weapon="pistol", hidden=True)
    response = await game.gm("gm auto", side="Cult")
    assert "Cult" in response.private and not response.public
    response = await game.gm("gm pause")
    assert "Resume" in response.labels and not response.public
    await game.gm("gm auto")
    assert not any("Cult" in get_text(message) or "🤖" in get_text(message) for message in game.aki.get_history())
    await game.gm("gm begin", first="Players")
    assert (await game.get_fighter("Lurker")).last_acted_round == 1


async def test_it_answers_the_prompts_of_its_fighters(game):
    await start_auto_skirmish(game)
    await game.gm("gm set", target="Bandit 1", field="standing_order", value="ask")
    await game.aki("attack", target="Bandit 1")
    fight = (await game.load_record()).fight
    assert not fight.state.prompts and fight.state.acting_side == "Players"
    assert (await game.get_fighter("Bandit 1")).last_acted_round == 0


async def add_two_automatic_sides(game):
    await game.gm("fight start")
    for side in ("Red", "Blue"):
        await game.gm("gm add", name=side, side=side, brawl=3, weapon="knife", thresholds=HIGH_THRESHOLDS)
    await game.gm("gm auto", level="easy")


async def test_consecutive_automatic_steps_are_paced(game, monkeypatch):
    monkeypatch.setattr(game.sessions.opponent, "_interval", 60)
    await add_two_automatic_sides(game)
    await game.gm("gm begin")
    assert len(await list_explanations(game)) == 1
    await game.env.advance_time(61)
    assert len(await list_explanations(game)) == 2


async def test_a_player_can_resume_an_arena(game):
    await game.aki("arena")
    await game.sessions.submit_request(game.guild.id, game.channel.id, TIMER_REQUESTER, PauseAuto(is_at_limit=True))
    assert get_localizer("en")("refusal.match.not_playing") in (await game.ben.click_button("Resume")).error
    assert "plays again" in (await game.aki.click_button("Resume")).public


async def test_two_automatic_sides_pause_at_the_limit(game, monkeypatch):
    monkeypatch.setattr(runner, "MAX_UNATTENDED_STEPS", 3)
    await add_two_automatic_sides(game)
    assert "played on its own for a while" in (await game.gm("gm begin")).public
    assert len(await list_explanations(game)) == 3
    await game.gm.click_button("Resume")
    assert len(await list_explanations(game)) == 6


async def test_it_does_nothing_once_no_enemy_is_left(game):
    await start_auto_skirmish(game)
    await game.gm("gm remove", target="Players")
    assert (await game.load_record()).fight.state.acting_side == "Enemies"
    assert not await list_explanations(game)


async def test_a_restart_resumes_a_due_turn(game):
    await start_auto_skirmish(game)
    await game.sessions.opponent.close()
    await game.gm("gm next")
    assert not await list_explanations(game)
    await game.restart_bot()
    await game.env.settle()
    assert len(await list_explanations(game)) == 1


async def test_a_dead_worker_falls_back_to_the_default_policy(game, monkeypatch):
    await start_auto_skirmish(game)
    monkeypatch.setattr(workers, "partial", lambda *arguments, **options: partial(os._exit, 1))
    await game.gm("gm next")
    assert await list_reasons(game) == ["fallback"] * 2


@pytest.mark.parametrize(("stale_count", "expected_fallback"), [(1, False), (2, True)])
async def test_a_stale_search_is_repeated_once(game, monkeypatch, stale_count, expected_fallback):
    await start_auto_skirmish(game)
    plan_turn, searched_steps = game.sessions.opponent.workers.plan_turn, []

    async def plan_stale_turn(session, fight, *arguments):
        searched_steps.append(fight.step)
        if len(searched_steps) <= stale_count:
            await game.sessions.submit_request(session.guild_id, session.channel_id, TIMER_REQUESTER, SetScene())
        return await plan_turn(session, fight, *arguments)

    monkeypatch.setattr(game.sessions.opponent.workers, "plan_turn", plan_stale_turn)
    await game.gm("gm next")
    assert len(searched_steps) == 2
    assert [reason == "fallback" for reason in await list_reasons(game)] == [expected_fallback] * 2


async def test_a_refused_turn_becomes_a_pass(game, monkeypatch):
    await start_auto_skirmish(game)
    submit_request = game.sessions.submit_request

    async def refuse_turns(guild_id, channel_id, requester, request, *arguments, **options):
        if isinstance(request, PlayTurn):
            raise UserError("no_target")
        return await submit_request(guild_id, channel_id, requester, request, *arguments, **options)

    monkeypatch.setattr(game.sessions, "submit_request", refuse_turns)
    await game.gm("gm next")
    assert (await game.load_record()).fight.state.round == 2


async def test_volley_uses_the_opponent(game):
    await game.start_skirmish()
    await game.gm("gm next")
    assert "→" in (await game.gm.click_buttons("GM", "Volley")).public
    assert [explanation.level for explanation in await list_explanations(game)] == ["normal"]
    assert "fallback" not in await list_reasons(game)


async def test_details_of_an_answered_attack_gives_only_the_gm_the_reasons(game):
    await game.start_skirmish(count=1)
    await game.gm("gm remove", target="Ben")
    await game.gm("gm next")
    await game.gm("gm volley")
    await game.aki.click_button("Dodge")
    (explanation,) = await list_explanations(game)
    expected = "\n".join(render_explanation(explanation, get_localizer("en"))).strip()
    assert expected in (await game.gm.click_button("Details")).private
    assert expected.splitlines()[0] not in (await game.aki.click_button("Details")).private


async def test_a_turn_without_a_roll_has_details_for_the_gm(game):
    await game.start_skirmish(position=500)
    await game.gm("gm set", target="Players", field="position", value="0")
    await game.gm("gm next")
    assert "Details" in (await game.gm("gm volley")).labels
    (explanation,) = await list_explanations(game)
    expected = "\n".join(render_explanation(explanation, get_localizer("en"))).strip()
    assert (await game.gm.click_button("Details")).private.strip() == expected
