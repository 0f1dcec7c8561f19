"""Behaviour of the real Discord that simcord does not model."""

import discord
import pytest

from bot.sessions.board_updater import BoardUpdater
from bot.store.guild_settings import GuildSettings
from bot.transport.responder import Responder
from bot.views.common.message import Message
from bot.views.common.text import escape_markdown
from bot.views.fight import board, results
from rules.model.actions import Join
from rules.model.catalogue import get_builtin_catalogue
from rules.model.sheet import Sheet
from tests.support.discord_limits import build_payload


async def test_suggestion_label_resolves_like_its_value(game):
    await game.start_skirmish()
    (actor,) = await game.aki.get_suggestions("attack", "as")
    (target,) = await game.aki.get_suggestions("attack", "target", "Bandit 2")
    assert " · " in actor and " · " in target
    assert await game.aki.get_suggestions("attack", "target", target) == [target]
    assert "Aki → Bandit 2" in (await game.aki("attack", target=target, as_=actor)).public


async def test_label_list_allows_a_separator_inside_a_name(game):
    await game.start_skirmish()
    await game.gm("gm add", name="Aki · Shade")
    labels = await game.gm.get_suggestions("gm remove", "target", "Bandit 1 · Enemies, Aki · Sh")
    assert "Bandit 1, Aki · Shade · Enemies" in labels
    await game.gm("gm remove", target="Bandit 1 · Enemies · light, Aki · Shade · Enemies")
    remaining_names = {label.partition(" · ")[0] for label in await game.gm.get_suggestions("status", "fighter")}
    assert remaining_names == {"Aki", "Ben", "Bandit 2"}


async def test_secret_roll_is_revealed_by_its_label(game):
    await game.aki("roll", dice="3d6", secret=True)
    (label,) = await game.aki.get_suggestions("roll", "reveal")
    assert "3d6" in (await game.aki("roll", reveal=label)).public.lower()


async def test_form_after_a_deferral_reports_an_error(game, monkeypatch):
    show_form = Responder.show_form

    async def show_form_after_deferral(responder, form):
        responder.defer_response()
        await show_form(responder, form)

    monkeypatch.setattr(Responder, "show_form", show_form_after_deferral)
    assert "too slow" in (await game.aki("character create")).error


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Act 2: Ambush", "Act 2: Ambush"), (":smile:", r"\:smile\:"), ("https://a.example", r"https\://a.example")],
)
def test_colon_is_escaped_only_where_it_could_be_markup(text, expected):
    """A notification shows the backslash."""
    assert escape_markdown(text) == expected


def test_allowed_mentions_have_no_duplicates():
    assert build_payload(Message("Hi", mentioned_user_ids=(7, 8, 7)))["allowed_mentions"]["users"] == ["7", "8"]


async def test_channel_posts_enforce_unique_nonces(session_fixture):
    await session_fixture.submit_request(Join(Sheet(name="Aki")))
    posts = session_fixture.channel.posts
    assert all(post["enforce_nonce"] for post in posts)
    assert len({post["nonce"] for post in posts}) == len(posts) > 1


def raise_render_error(*_, **__):
    raise KeyError("missing phrase")


@pytest.mark.parametrize("should_restart", [False, True])
async def test_unrenderable_step_does_not_freeze_the_board(game, monkeypatch, should_restart):
    await game.start_skirmish()
    monkeypatch.setattr(results, "render_late_result", raise_render_error)
    with monkeypatch.context() as patch:
        patch.setattr(results, "render_step", raise_render_error)
        if should_restart:
            patch.setattr(BoardUpdater, "schedule_update", lambda *_: None)
        await game.gm("gm add", name="Latecomer")
    if should_restart:
        await game.restart_bot()
    assert "Latecomer" in game.get_board_text()
    await game.gm("gm add", name="Straggler")
    assert "Straggler" in game.get_board_text()
    assert sum("could not be shown" in message.content for message in game.channel.history()) == 1


async def test_unrenderable_board_is_updated_at_the_next_step(game, monkeypatch):
    await game.start_skirmish()
    with monkeypatch.context() as patch:
        patch.setattr(board, "render_board", raise_render_error)
        assert "Latecomer" in (await game.gm("gm add", name="Latecomer")).public
    await game.aki("do pass")
    assert "Latecomer" in game.get_board_text()


@pytest.mark.parametrize(("age_seconds", "is_reposted"), [(3500, False), (3601, True)])
async def test_board_over_an_hour_old_is_reposted_without_an_edit(game, age_seconds, is_reposted):
    await game.start_skirmish()
    board_text = game.get_board_text()
    await game.env.advance_time(age_seconds)
    request_count = len(game.env.http_requests)
    await game.aki("do pass")
    methods = [request.method for request in game.env.http_requests[request_count:] if "/channels/" in request.path]
    assert methods == (["POST", "DELETE"] if is_reposted else ["PATCH"])
    assert game.get_board_text() != board_text


async def test_result_waits_for_an_interaction_once_the_token_has_expired(game):
    await game.sessions.save_guild_settings(game.guild.id, GuildSettings(turn_timer=1000))
    channel = game.guild.create_text_channel(
        "secret", overwrites={game.guild.default_role: discord.PermissionOverwrite(send_messages=False)}
    )
    gm = game.gm.in_channel(channel)
    await gm("fight start")
    await gm("gm add", name="Bandit")
    await gm("gm add", name="Guard", side="Players")
    await gm("gm begin", first="Players")
    request_count = len(game.env.http_requests)
    await game.env.advance_time(1010)
    assert len(game.env.http_requests) == request_count
    assert "Time is up for" in (await gm("roll", dice="1d6")).public


async def test_deferred_button_keeps_its_message_and_is_refused_privately(game):
    await game.start_skirmish()
    board_text = game.get_board_text()
    game.settings.defer_after = 0
    assert "GM" in (await game.aki.click_button("GM")).error
    assert game.get_board_text() == board_text


async def test_aims_are_suggested_for_a_target_with_a_separator_inside_its_name(game):
    await game.start_skirmish()
    await game.gm("gm vehicle", model=get_builtin_catalogue().vehicles[0].name, name="Van · Red")
    (label,) = await game.ben.get_suggestions("attack", "target", "Van · Red")
    (aim,) = await game.ben.get_suggestions("attack", "aim", target=label)
    assert aim.startswith("tyre")
