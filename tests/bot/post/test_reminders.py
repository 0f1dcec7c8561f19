"""Reminders by direct message."""

from tests.bot.post.test_queue import queue_action, start_enemy_turn
from tests.support.game import get_components, get_text


def list_messages(user):
    """Return the direct messages to `user`, after the one that confirmed the subscription."""
    return user.actor.user.dm_channel.history()[1:]


def count_posts(game, user):
    path = f"/channels/{user.actor.user.dm_channel.id}/messages"
    return sum((request.method, request.path) == ("POST", path) for request in game.env.http_requests)


def close_direct_messages(game, user):
    path = f"/channels/{user.actor.user.dm_channel.id}/messages"
    game.env.inject_error("POST", path, status=403, code=50007, times=None)


async def subscribe_aki(game):
    await start_enemy_turn(game)
    assert "You will get a DM" in (await game.aki("fight reminders")).private


async def test_turn_sends_one_message_to_each_subscriber(game):
    await subscribe_aki(game)
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm("fight timers", turn="2 days")
    await game.gm("gm next")
    await game.ben("do pass")
    await game.restart_bot()
    await game.gm("gm undo")
    await game.gm("gm redo")
    (text,) = map(get_text, list_messages(game.aki))
    assert "Your turn: Aki" in text and f"/channels/{game.guild.id}/{game.channel.id})" in text and "<t:" in text
    assert "Lurker" not in text and count_posts(game, game.ben) == 0
    await game.gm("gm next")
    await game.gm("gm next")
    assert len(list_messages(game.aki)) == 2


async def test_undo_that_reopens_a_turn_sends_another_message(game):
    await subscribe_aki(game)
    await game.gm("gm next")
    await game.aki("do pass")
    assert len(list_messages(game.aki)) == 1
    await game.gm("gm undo")
    assert ["Your turn: Aki" in get_text(message) for message in list_messages(game.aki)] == [True, True]


async def test_undo_that_reopens_a_prompt_sends_another_message(game, dice):
    await subscribe_aki(game)
    await game.gm("attack", target="Aki", as_="Bandit 1")
    dice.queue_rolls(attack=99)
    await game.aki("defend", how="dodge")
    await game.gm("gm undo")
    assert ["Choose a defence" in get_text(message) for message in list_messages(game.aki)] == [True, True]


async def test_prompt_sends_one_message_in_the_users_language(game):
    await start_enemy_turn(game)
    await game.aki.set_locale("ja")("fight reminders")
    await game.gm("attack", target="Aki", as_="Bandit 1")
    await game.gm("do pass", as_="Bandit 2")
    (message,) = list_messages(game.aki)
    assert "防御を選んでください：Aki" in get_text(message)


async def test_wait_that_the_user_caused_sends_nothing(game, dice):
    await subscribe_aki(game)
    await game.gm("attack", target="Aki", as_="Bandit 1")
    await game.gm("do pass", as_="Bandit 2")
    dice.queue_rolls(attack=99)
    await game.aki("defend", how="dodge")
    await game.ben("do pass")
    assert (await game.load_record()).fight.state.acting_side == "Players"
    assert ["Choose a defence" in get_text(message) for message in list_messages(game.aki)] == [True]


async def test_turn_with_a_queued_action_sends_a_message_only_if_it_fails(game):
    await subscribe_aki(game)
    await queue_action(game.aki, "do pass")
    await game.gm("gm next")
    await queue_action(game.aki, "do reload")
    await game.ben("do pass")
    assert list_messages(game.aki) == []
    await game.gm("gm next")
    assert len(list_messages(game.aki)) == 1


async def test_stop_button_ends_the_reminders(game):
    await subscribe_aki(game)
    user = game.aki.actor.user
    (message,) = user.dm_channel.history()
    result = await user.click(message, custom_id=get_components(message)[0].custom_id)
    assert "No more DMs" in get_text(result.response.message)
    await game.gm("gm next")
    assert count_posts(game, game.aki) == 1
    assert "DM me on my turn" in (await game.aki("queue")).labels


async def test_closed_direct_messages_get_one_attempt(game):
    await subscribe_aki(game)
    close_direct_messages(game, game.aki)
    for _ in range(3):
        await game.gm("gm next")
        await game.gm("gm next")
        await game.restart_bot()
    assert "Your DMs were closed" in (await game.aki("queue")).private
    assert "cannot send you a DM" in (await game.aki.click_button("DM me")).error
    assert count_posts(game, game.aki) == 2
    await game.env.advance_time(61)
    assert "cannot send you a DM" in (await game.aki("fight reminders")).error
    assert count_posts(game, game.aki) == 3


async def test_spectator_cannot_subscribe(game):
    await start_enemy_turn(game)
    assert "Join" in (await game.admin("fight reminders")).error.replace("join", "Join")


async def test_erasure_deletes_the_subscription(game):
    await subscribe_aki(game)
    assert "send you reminders: **1**" in (await game.aki("privacy show")).private
    await game.aki("privacy erase")
    await game.aki.click_button("Erase")
    assert await game.sessions.store.play_by_post.list_channels() == []
