"""What a channel receives after a crash between the commit of a step and its delivery."""

from unittest.mock import AsyncMock, patch

from bot.sessions.publisher import ResultPublisher
from bot.sessions.requests import TIMER_REQUESTER
from rules.model.actions import EndFight, EndTurn
from tests.bot.post.test_queue import get_public_text, start_enemy_turn


async def commit_and_crash(game, action):
    with patch.object(ResultPublisher, "publish_step", AsyncMock()):
        await game.sessions.submit_request(game.guild.id, game.channel.id, TIMER_REQUESTER, action)
        await game.env.settle()
    await game.restart_bot()


async def test_late_turn_mentions_its_players_once(game):
    await start_enemy_turn(game)
    await commit_and_crash(game, EndTurn())
    await game.restart_bot()
    assert get_public_text(game).count(f"<@{game.aki.id}> <@{game.ben.id}> Your move") == 1


async def test_late_aftermath_names_the_winner(game):
    await game.start_skirmish()
    await game.gm("gm set", target="Enemies", field="unconscious", value="yes")
    await commit_and_crash(game, EndFight())
    assert "Victory for Players" in get_public_text(game)
