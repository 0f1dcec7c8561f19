"""A defence prompt or a join request loses its buttons however it is closed."""

import pytest

from bot.locales import get_localizer
from bot.views.fight import results
from tests.support.game import get_components, get_text


def get_public_message(game, message_id):
    return next(message for message in game.channel.history() if message.id == message_id)


async def request_to_join(game):
    await game.start_skirmish()
    await game.admin("fight join", name="Ren")
    message, _ = game.admin.find_component("Let in")
    return message.id


def assert_request_is_closed(game, message_id):
    message = get_public_message(game, message_id)
    assert (get_text(message), get_components(message)) == (get_localizer("en")("prompt.join_closed"), [])


@pytest.mark.parametrize(("label", "should_restart"), [("Let in", False), ("Let in", True), ("Decline", False)])
async def test_join_request_answered_from_the_panel_loses_its_buttons(game, label, should_restart):
    message_id = await request_to_join(game)
    if should_restart:
        await game.restart_bot()
    await game.gm("gm panel")
    assert game.gm.find_component(label)[0].flags.ephemeral
    await game.gm.click_button(label)
    assert_request_is_closed(game, message_id)


@pytest.mark.parametrize(
    ("command", "options"), [("gm remove", {"target": "Ren"}), ("gm undo", {}), ("setup close", {})]
)
async def test_obsolete_join_request_loses_its_buttons(game, command, options):
    message_id = await request_to_join(game)
    await (game.admin if command == "setup close" else game.gm)(command, **options)
    assert_request_is_closed(game, message_id)


async def test_join_request_outlasts_other_steps_and_is_replaced_by_its_own_answer(game):
    message_id = await request_to_join(game)
    await game.aki("do pass")
    await game.gm.click_button("Let in")
    assert "joins Players" in get_text(get_public_message(game, message_id))


async def test_clicked_prompt_loses_its_buttons_if_its_result_fails_to_render(game, monkeypatch):
    await game.start_skirmish()
    await game.gm("gm next")
    await game.gm("attack", target="Aki", as_="Bandit 1")
    prompt_message, _ = game.aki.find_component("Dodge")
    monkeypatch.setattr(results, "render_step", lambda *_, **__: 1 / 0)
    await game.aki.click_button("Dodge")
    message = get_public_message(game, prompt_message.id)
    assert (get_text(message), get_components(message)) == (get_localizer("en")("prompt.closed"), [])
