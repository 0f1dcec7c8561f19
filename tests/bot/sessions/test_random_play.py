"""Seeded random actions through the session manager, interleaved with undo, redo and reloads."""

import os
import re
from random import Random

import pytest

from bot.locales import LANGUAGES, get_localizer
from bot.sessions.requests import RewindSteps, StartFight
from bot.views.events import details, event_text
from bot.views.fight import errors, results
from rules.core.errors import UserError
from rules.mechanics import turns
from rules.model import actions
from rules.visibility.redaction import redact_events
from tests.bot.sessions.conftest import CHANNEL_ID, GM_ID, GUILD_ID
from tests.support.game import get_body_text
from tests.support.maps import generate_random_map
from tests.support.random_actions import SECRET_NOTE, SECRET_NUMBERS, choose_random_action
from tests.support.rendering import get_rendered_text

PLAYER_ID = 99
SECRETS = re.compile("|".join((*map(str, SECRET_NUMBERS), SECRET_NOTE, r"(brawl|shoot|acrobatics) (83|86|89)\b")))


def get_game_state(record):
    return record.fight.state, list(record.fight.fighters.items())


def assert_no_leaks(texts, *records):
    hidden_names = set.intersection(
        *(
            {
                fighter.name
                for fighter in record.fight.fighters.values()
                if fighter.hidden and not fighter.was_visible_before
            }
            for record in records
        )
    )
    known_groups = {
        fighter.group
        for record in records
        for fighter in record.fight.fighters.values()
        if fighter.name not in hidden_names
    }
    for text in texts:
        assert not SECRETS.search(text), text
        assert not [
            name
            for name in hidden_names
            if name.startswith("Lurker") and name in text and name.split(" ")[0] not in known_groups
        ]


def assert_error_formats(error):
    assert all(errors.format_error(error, get_localizer(language)) for language in LANGUAGES)


def list_payload_texts(payloads):
    return list(map(get_body_text, payloads))


async def render_for_every_viewer(session_fixture, change):
    session = await session_fixture.sessions.get_session(GUILD_ID, CHANNEL_ID)
    for language in LANGUAGES:
        for user_id in (GM_ID, PLAYER_ID):
            render_context = session.get_private_render_context(change.after, user_id, get_localizer(language))
            visible_events = redact_events(change.entry.events, render_context.fight_view.viewer)
            texts = [
                event_text.join_blocks(event_text.render_events(visible_events, render_context.localizer)),
                get_rendered_text(details.render_details(visible_events, render_context.localizer)),
            ]
            results.render_step(render_context, change.entry.number, visible_events, user_id)
            if user_id == PLAYER_ID:
                assert_no_leaks(texts, change.before, change.after)


@pytest.mark.parametrize("seed", range(int(os.environ.get("JUBYO_SEEDS", "4"))))
async def test_random_play(session_fixture, seed):
    rng, history, accepted_count = Random(seed), [], 0
    for _ in range(300):
        before = await session_fixture.get_record()
        if before.fight.state.is_over:
            await session_fixture.submit_request(StartFight("", "en"))
            history.clear()
            continue
        action = choose_random_action(before.fight, rng)
        if seed % 2 and not (before.fight.state.battle_map or before.fight.state.vehicles):
            action = actions.LoadMap(generate_random_map(rng, max_size=14), has_fog=seed % 4 == 1)
        session_fixture.channel.posts.clear()
        session_fixture.channel.edits.clear()
        try:
            change = await session_fixture.submit_request(action)
        except UserError as error:
            assert_error_formats(error)
            assert await session_fixture.get_record() is before
            continue
        accepted_count += 1
        history.append(get_game_state(before))
        after, state = change.after, change.after.fight.state
        await session_fixture.wait_for_board()
        assert_no_leaks(
            list_payload_texts(session_fixture.channel.posts + session_fixture.channel.edits), before, after
        )
        await render_for_every_viewer(session_fixture, change)
        assert await session_fixture.load_record() == after
        if state.round and not (
            state.is_over or state.prompts or turns.list_awaited_fighters(state, after.fight.fighters)
        ):
            assert not any(fighter.is_belligerent and not fighter.away for fighter in after.fight.fighters.values()), (
                "no fighter can act, but the turn did not advance"
            )
        if not isinstance(action, actions.EndFight) and rng.random() < 0.25:
            depth = rng.randint(1, min(len(history), 12))
            undone = await session_fixture.submit_request(RewindSteps(depth))
            assert (
                get_game_state(undone.after) == history[-depth] and await session_fixture.load_record() == undone.after
            )
            await render_for_every_viewer(session_fixture, undone)
            redo_count = rng.choice((depth, rng.randint(1, depth)))
            redone = (await session_fixture.submit_request(RewindSteps(redo_count, is_redo=True))).after
            assert get_game_state(redone) == (
                get_game_state(after) if redo_count == depth else history[redo_count - depth]
            )
            del history[len(history) - depth + redo_count :]
            await session_fixture.wait_for_board()
    assert accepted_count > 100
