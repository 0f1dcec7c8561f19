"""Queued actions, through commands and buttons."""

import asyncio
from unittest.mock import Mock

import pytest
from msgspec.structs import replace
from sqlalchemy import select

from bot.locales import LANGUAGES, get_localizer
from bot.sessions.post import queue
from bot.sessions.requests import Requester
from bot.store.fights.journal import Journal
from bot.store.play_by_post import PlayByPostStore, QueueEntry
from bot.store.schema import queued_actions
from rules.engine.action_queue import build_queued_action
from rules.engine.action_specs import ACTION_SPECS
from rules.model.actions import Defend, FighterAction, Leave, LoadMap, MoveTo, PlaceFighters, UseManoeuvre
from rules.model.battle_map import BattleMap
from rules.model.cells import Cell
from tests.support.game import get_text, read_files


async def start_enemy_turn(game, **bandit_options):
    await game.start_skirmish(begin=False, **bandit_options)
    await game.gm("gm begin", first="Enemies")


async def queue_action(user, command="attack", **options):
    """Run `command` out of turn, accept the offer, and return the response with the queue panel."""
    assert "Queue it" in (await user(command, **options)).error
    return await user.click_button("Queue")


async def list_steps_by(game, user):
    """Return the journal entries that `user` has authored since joining."""
    record = await game.load_record()
    entries = await game.sessions.store.journal.read_entries(record.id, 1, record.fight.step)
    return [entry for entry in entries if entry.author_id == user.id][1:]


async def get_target_names(game, name):
    fighters, last_attack = (await game.load_record()).fight.fighters, (await game.get_fighter(name)).last_attack
    return [fighters[target_id].name for target_id in last_attack.targets] if last_attack else []


async def count_rows(game):
    return len(await game.sessions.store.database.fetch_rows(select(queued_actions)))


def get_public_text(game):
    return "\n".join(get_text(message) for message in game.channel.history() if not message.flags.ephemeral)


async def test_queued_attack_is_private_and_runs_once_when_the_turn_opens(game):
    await start_enemy_turn(game)
    step, public_text = (await game.load_record()).fight.step, get_public_text(game)
    response = await queue_action(game.aki, target="Bandit 2", aim="head", say="For the baron!")
    assert "**Attack** → Bandit 2 (head)" in response.private and "For the baron!" in response.private
    assert ((await game.load_record()).fight.step, get_public_text(game)) == (step, public_text)
    assert "nothing queued" in (await game.ben("queue")).private
    assert "somebody else" in (await game.ben("queue", as_="Aki")).error
    assert "Bandit 2 (head)" not in (await game.gm("queue", as_="Aki")).private

    assert "For the baron!" in (await game.gm("gm next")).public
    assert await get_target_names(game, "Aki") == ["Bandit 2"]
    await game.gm("gm next")
    await game.gm("gm next")
    assert len(await list_steps_by(game, game.aki)) == 1 and await count_rows(game) == 0


async def test_unconfirmed_offer_never_runs_and_a_newer_offer_replaces_it(game):
    await start_enemy_turn(game)
    await game.aki("attack", target="Bandit 1")
    message, button = game.aki.find_component("Queue")
    await game.aki("do pass")
    result = await game.aki.actor.click(message, custom_id=button.custom_id)
    assert "replaced or cancelled" in get_text(result.response.message)
    await game.gm("gm next")
    assert await list_steps_by(game, game.aki) == []


async def test_offer_and_queued_action_survive_restarts(game):
    await start_enemy_turn(game)
    await game.aki("do other", text="Swings from the chandelier. " * 7)
    await game.restart_bot()
    await game.aki.click_button("Queue")
    await game.restart_bot()
    assert "chandelier" in (await game.gm("gm next")).public


async def test_action_that_was_due_at_a_crash_runs_after_the_restart(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, "do pass")
    await game.sessions.post.close()
    await game.gm("gm next")
    assert await list_steps_by(game, game.aki) == []
    await game.restart_bot()
    assert len(await list_steps_by(game, game.aki)) == 1


async def test_action_whose_row_outlives_a_crash_does_not_run_again(game, monkeypatch):
    await start_enemy_turn(game)
    await queue_action(game.aki, "do posture", posture="sitting")
    with monkeypatch.context() as patch:
        patch.setattr(PlayByPostStore, "write_entries", lambda *_: asyncio.sleep(0))
        await game.gm("gm next")
    await game.aki("do posture", posture="prone")
    assert await count_rows(game) == 1
    await game.restart_bot()
    assert (await game.get_fighter("Aki")).posture == "prone" and await count_rows(game) == 0


async def test_new_action_replaces_the_queued_one_and_free_actions_run_first(game):
    await start_enemy_turn(game)
    await queue_action(game.ben, target="Bandit 1", say="Freeze!")
    assert "Freeze!" in (await queue_action(game.ben, target="Bandit 2")).private
    text = (await queue_action(game.ben, "do posture", posture="prone")).private
    assert "1. **Change posture** (prone)\n2. **Attack** → Bandit 2" in text and "Freeze!" not in text
    await game.gm("gm next")
    assert (await game.get_fighter("Ben")).posture == "prone" and await get_target_names(game, "Ben") == ["Bandit 2"]


async def test_cancelling_returns_the_speech(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, target="Bandit 1", say="A long speech. " * 99)
    assert ("A long speech. " * 99).strip() in (await game.aki.click_button("Cancel")).private
    await queue_action(game.aki, "do pass")
    assert "nothing queued" in (await game.aki("queue", cancel=True)).private
    assert "has nothing queued" in (await game.aki("queue", cancel=True)).error
    await game.gm("gm next")
    assert await list_steps_by(game, game.aki) == []


async def test_fighter_who_has_acted_queues_for_the_next_round(game):
    await game.start_skirmish()
    await game.aki("do pass")
    await queue_action(game.aki, target="Bandit 1")
    await game.ben("do pass")
    assert await get_target_names(game, "Aki") == []
    await game.gm("gm next")
    assert await get_target_names(game, "Aki") == ["Bandit 1"]


async def test_players_run_in_the_order_that_they_queued(game):
    await start_enemy_turn(game)
    await queue_action(game.ben, "do pass")
    await queue_action(game.aki, "do pass")
    await game.gm("gm next")
    (ben_step,), (aki_step,) = await list_steps_by(game, game.ben), await list_steps_by(game, game.aki)
    assert aki_step.number == ben_step.number + 1
    assert (await game.load_record()).fight.state.round == 2


@pytest.mark.parametrize(
    ("fallback", "expected_targets"), [("The nearest", ["Bandit 2"]), ("Bandit 3", ["Bandit 3"]), ("Pass", [])]
)
async def test_fallback_replaces_a_target_that_is_gone(game, fallback, expected_targets):
    await start_enemy_turn(game, count=3)
    await game.gm("gm add", name="Lurker", hidden=True)
    await queue_action(game.aki, target="Bandit 1")
    assert "Lurker" not in repr(game.aki.find_component("If the target")[1].options)
    await game.aki.select_options("If the target", fallback)
    await game.gm("do yield", as_="Bandit 1")
    await game.gm("gm next")
    assert await get_target_names(game, "Aki") == expected_targets
    assert len(await list_steps_by(game, game.aki)) == 1


async def test_nearest_fallback_never_selects_a_hidden_enemy(game):
    await start_enemy_turn(game, count=1)
    await game.gm("gm add", name="Lurker", hidden=True)
    await queue_action(game.aki, target="Bandit")
    await game.aki.select_options("If the target", "The nearest")
    assert "could not run" in (await game.gm("do yield", as_="Bandit")).public
    assert await list_steps_by(game, game.aki) == []


async def test_failure_is_reported_once_without_the_action_and_the_turn_waits(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, target="Bandit 1", aim="head")
    await game.gm("do yield", as_="Bandit 1")
    assert f"<@{game.aki.id}> Your queued action could not run" in (await game.gm("gm next")).public
    await game.ben("do pass")
    await game.restart_bot()
    assert get_public_text(game).count("could not run") == 1
    assert (await game.load_record()).fight.state.acting_side == "Players"
    assert "nothing queued" in (await game.ben.click_button("See why")).private
    assert "target is out of the fight" in (await game.aki.click_button("See why")).private
    await game.aki.select_options("If the target", "Bandit 2")
    assert await get_target_names(game, "Aki") == ["Bandit 2"]


async def test_illegal_action_is_flagged_and_is_dropped_once_the_player_acts(game):
    await start_enemy_turn(game)
    assert "this would fail" in (await queue_action(game.aki, "do reload")).private
    assert "could not run" in (await game.gm("gm next")).public
    await game.aki("do pass")
    assert await count_rows(game) == 0


async def test_failure_is_reported_when_a_blocked_channel_has_a_token_again(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, "do reload")
    await game.gm("fight timers", turn="1 hour")
    game.env.inject_error("POST", "/channels/*/messages", status=403, code=50013, times=None)
    await game.env.advance_time(3601)
    assert "could not run" not in get_public_text(game)
    await game.ben("status")
    assert get_public_text(game).count("could not run") == 1


async def test_action_waits_for_the_open_prompt_of_its_target(game, dice):
    await start_enemy_turn(game)
    await game.gm("defend", how="ask", as_="Bandit 1")
    await queue_action(game.ben, target="Bandit 1")
    await queue_action(game.aki, target="Bandit 1")
    await game.gm("gm next")
    assert (await get_target_names(game, "Ben"), await get_target_names(game, "Aki")) == (["Bandit 1"], [])
    dice.queue_rolls(attack=99)
    await game.gm("defend", how="dodge", as_="Bandit 1")
    assert await get_target_names(game, "Aki") == ["Bandit 1"]


async def test_turn_timeout_answers_the_prompt_that_blocks_an_action(game, dice):
    await start_enemy_turn(game)
    await game.gm("defend", how="ask", as_="Bandit 1")
    await queue_action(game.ben, target="Bandit 1")
    await queue_action(game.aki, target="Bandit 1")
    await game.gm("fight timers", turn="1 hour")
    await game.gm("gm next")
    dice.queue_rolls(attack=99)
    await game.env.advance_time(3601)
    assert await get_target_names(game, "Aki") == ["Bandit 1"]


async def test_undo_does_not_repeat_an_action_that_has_run(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, target="Bandit 1")
    await game.gm("gm next")
    await game.gm("gm undo", steps=2)
    await game.gm("gm next")
    assert await get_target_names(game, "Aki") == []


async def test_undo_holds_an_action_that_it_makes_due(game):
    await game.start_skirmish()
    await game.gm("gm next")
    await queue_action(game.aki, target="Bandit 1")
    await game.gm("gm undo")
    await game.restart_bot()
    assert await get_target_names(game, "Aki") == []
    assert "On hold" in (await game.aki("queue")).private
    await game.aki.click_button("Run now")
    assert await get_target_names(game, "Aki") == ["Bandit 1"]


async def test_gm_pause_holds_actions_until_it_ends(game):
    await game.admin("setup timers", turn_timer=600)
    await start_enemy_turn(game)
    await queue_action(game.aki, target="Bandit 1")
    await game.gm("gm pause")
    await game.gm("gm next")
    assert await get_target_names(game, "Aki") == []
    await game.gm("gm pause")
    assert await get_target_names(game, "Aki") == ["Bandit 1"]


async def test_queued_action_prevents_the_idle_pause(game):
    await game.admin("setup timers", turn_timer=600)
    await game.start_skirmish()
    await game.env.advance_time(601)
    await queue_action(game.aki, "do pass")
    await game.env.advance_time(601)
    assert len(await list_steps_by(game, game.aki)) == 1
    assert (await game.load_record()).access.pause_reason is None and "⏸️" not in get_public_text(game)


async def test_queueing_ends_the_idle_pause_but_an_offer_does_not(game):
    await start_enemy_turn(game)
    await game.gm("fight timers", turn="1 hour")
    await game.gm("gm next")
    await game.gm("gm next")
    await game.env.advance_time(6 * 3600)
    await game.aki("do pass")
    record = await game.load_record()
    assert (record.access.pause_reason, record.fight.state.acting_side) == ("idle", "Enemies")
    assert (await game.aki.click_button("Queue")).public.startswith("▶️ The timers are running again.")
    await game.env.advance_time(3602)
    assert len(await list_steps_by(game, game.aki)) == 1


async def test_queued_action_that_opens_its_authors_next_turn_mentions_them(game):
    await game.start_skirmish()
    await game.gm("gm assign", fighter="Bandit 1", user=game.aki)
    await game.aki("do pass", as_="Aki")
    await game.ben("do pass")
    await queue_action(game.aki, "do pass", as_="Aki")
    await game.ben("fight leave")
    text = (await game.gm("gm next")).public
    assert text.count(f"<@{game.aki.id}>") == 2 and "Your move: Bandit 1" in text


async def test_stun_postpones_the_action(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, target="Bandit 1")
    await game.gm("gm set", target="Aki", field="stunned", value="yes")
    await game.gm("gm next")
    await game.ben("do pass")
    await game.restart_bot()
    assert await get_target_names(game, "Aki") == []
    await game.gm("gm next")
    assert await get_target_names(game, "Aki") == ["Bandit 1"]


async def test_stun_postpones_the_action_despite_a_crash_after_its_step(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, target="Bandit 1")
    await game.gm("gm set", target="Aki", field="stunned", value="yes")
    await game.gm("gm next")
    await game.sessions.post.close()
    await game.ben("do pass")
    await game.restart_bot()
    await game.gm("gm next")
    assert await get_target_names(game, "Aki") == ["Bandit 1"]


async def test_earlier_stun_does_not_postpone_an_action_that_the_player_has_replaced(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, "do reload")
    await game.gm("gm set", target="Aki", field="stunned", value="yes")
    for _ in range(3):
        await game.gm("gm next")
    assert await count_rows(game) == 1
    await game.aki("do pass")
    assert await count_rows(game) == 0


async def test_free_action_that_is_illegal_at_present_keeps_the_main_action(game):
    await start_enemy_turn(game)
    await queue_action(game.ben, target="Bandit 1")
    await queue_action(game.ben, "do drop", weapon="knife")
    await game.gm("gm set", target="Ben", field="posture", value="prone")
    text = (await queue_action(game.ben, "do posture", posture="prone")).private
    assert "2. **Change posture** (prone)\n3. **Attack** → Bandit 1" in text and "this would fail" in text


async def test_failed_commit_is_retried_after_a_delay(game, monkeypatch):
    await start_enemy_turn(game)
    await queue_action(game.aki, "do pass")
    append_step, failed_changes = Journal.append_step, []

    async def fail_first_commits(journal, change, *arguments):
        if change.entry.author_id == game.aki.id and len(failed_changes) < 2:
            failed_changes.append(change)
            raise OSError("disk full")
        await append_step(journal, change, *arguments)

    monkeypatch.setattr(Journal, "append_step", fail_first_commits)
    await game.gm("gm next")
    assert len(failed_changes) == 1
    await game.env.advance_time(31)
    assert len(await list_steps_by(game, game.aki)) == 1


@pytest.mark.parametrize("change", ["leave", "assign", "kick", "end", "erase"])
async def test_action_is_deleted_when_the_player_loses_the_fighter(game, change):
    await start_enemy_turn(game)
    await queue_action(game.aki, target="Bandit 1")
    match change:
        case "leave":
            await game.aki("fight leave")
        case "assign":
            await game.gm("gm assign", fighter="Aki", user=game.ben)
        case "kick":
            await game.gm("gm kick", user=game.aki)
        case "end":
            await game.gm("gm end")
            await game.gm.click_button("End")
        case "erase":
            await game.aki("privacy erase")
            await game.aki.click_button("Erase")
    assert await count_rows(game) == 0


async def test_only_its_author_exports_a_queued_action(game):
    await start_enemy_turn(game)
    await queue_action(game.aki, "do other", text="secret-plan")
    assert "Queued actions: **1**" in (await game.aki("privacy show")).private
    for user, command in ((game.aki, "privacy export"), (game.gm, "privacy export"), (game.gm, "fight log")):
        files = await read_files(await user(command))
        assert files and any(b"secret-plan" in data for data in files.values()) is (user is game.aki)


async def test_gm_queues_for_an_npc_but_not_for_a_players_fighter(game):
    await game.start_skirmish()
    await queue_action(game.gm, "do pass", as_="Bandit 1")
    await game.gm("gm next")
    assert (await game.get_fighter("Bandit 1")).last_acted_round == 1
    assert "Queue" not in (await game.gm("do pass", as_="Aki")).labels


async def test_duellist_queues_during_the_opponents_turn(game):
    await game.aki("duel", opponent=game.ben)
    await game.ben.click_button("Accept")
    is_aki_first = (await game.get_fighter("Aki")).side == (await game.load_record()).fight.state.acting_side
    first, second = (game.aki, game.ben) if is_aki_first else (game.ben, game.aki)
    await queue_action(second, "do pass")
    await first("do pass")
    assert (await game.load_record()).fight.state.round == 2


async def test_attack_panel_queues_out_of_turn(game):
    await start_enemy_turn(game)
    await game.aki("queue")
    assert "Attack" not in (await game.aki.click_button("Attack")).labels
    assert "**Attack** → Bandit 1 (sword)" in (await game.aki.click_button("Queue")).private
    await game.gm("gm next")
    assert await get_target_names(game, "Aki") == ["Bandit 1"]


async def test_action_panel_queues_out_of_turn(game):
    await start_enemy_turn(game)
    await game.ben("queue")
    await game.ben.click_button("Other")
    response = await game.ben.select_options(get_localizer("en")("panel.deeds"), "Draw the knife")
    assert "**Draw a weapon** (knife)" in response.private and not response.public
    assert "knife" in (await game.gm("gm next")).public
    assert len(await list_steps_by(game, game.ben)) == 1


async def test_panel_queues_a_pass_in_japanese(game):
    await start_enemy_turn(game)
    game.switch_to_japanese()
    await game.aki("queue")
    assert "Akiの予約\n**パス**" in (await game.aki.click_button("パス")).private


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_action_that_can_be_out_of_turn_has_a_name(language):
    specs = [spec for spec in ACTION_SPECS if issubclass(spec.action_type, FighterAction)]
    unnamed_types = {spec.action_type for spec in specs if f"queued_action.{spec.key}" not in get_localizer(language)}
    assert unnamed_types == {Defend, Leave, UseManoeuvre}, "a manoeuvre is shown by its own name"


async def test_unexpected_exception_fails_the_action_without_a_retry(game, monkeypatch, caplog):
    await start_enemy_turn(game)
    await queue_action(game.aki, "do pass")
    with monkeypatch.context() as patch:
        patch.setattr(queue, "resolve_action", Mock(side_effect=RuntimeError))
        assert "could not run" in (await game.gm("gm next")).public
    assert caplog.text.count("A queued action in channel") == 1
    await game.aki.click_buttons("See why", "Run now")
    assert len(await list_steps_by(game, game.aki)) == 1


async def test_arena_player_queues_for_the_turn_after_the_computers(game):
    game.env.settle_timeout = 60
    await game.aki("arena")
    await game.ben("fight join")
    await game.aki("defend", how="best", always=True)
    await game.ben("defend", how="best", always=True)
    await game.aki("do pass")
    await queue_action(game.aki, "do other", text="Waves a torch")
    await game.ben("do pass")
    await game.sessions.opponent.wait_for_turns(await game.sessions.get_session(game.guild.id, game.channel.id))
    await game.env.settle()
    assert get_public_text(game).count("Waves a torch") == 1


async def test_move_on_a_map_runs_before_the_attack(game):
    await start_enemy_turn(game)
    ben, bandit = await game.get_fighter("Ben"), await game.get_fighter("Bandit 1")
    for request in (
        LoadMap(BattleMap("Hall", rows=("." * 12,) * 6)),
        PlaceFighters((ben.id,), Cell(3, 3)),
        PlaceFighters((bandit.id,), Cell(6, 3)),
    ):
        await game.sessions.submit_request(game.guild.id, game.channel.id, Requester(game.gm.id), request)
    await queue_action(game.ben, target="Bandit 1")
    session = await game.sessions.get_session(game.guild.id, game.channel.id)
    move = replace(build_queued_action(session.record.fight, MoveTo(ben.id, Cell(5, 3))), status="queued")
    entry = QueueEntry(2**62, session.record.id, game.ben.id, move)
    await game.sessions.post.queue.edit_entries(session, session.record.id, lambda entries: (*entries, entry))
    await game.restart_bot()
    assert "1. **Move** (F4)\n2. **Attack**" in (await game.ben("queue")).private
    await game.gm("gm next")
    assert (await game.get_fighter("Ben")).cell.column == 5 and await get_target_names(game, "Ben") == ["Bandit 1"]
