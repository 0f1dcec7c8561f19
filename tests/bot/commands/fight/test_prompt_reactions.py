"""The defence emoji that the bot adds to a prompt."""

import discord
import pytest

from bot.sessions.prompt_reactions import ReactionBudget
from bot.store.privacy.user_tables import DM_GUILD_ID
from bot.store.schema import servers
from tests.bot.commands.arena.test_arena import DirectMessageActor, DirectMessageUser
from tests.bot.commands.fight.test_defence import declare_attack, refetch_message
from tests.support.game import get_components


def list_emojis(game, message):
    return [str(reaction.emoji) for reaction in refetch_message(game, message).reactions]


ANSWERS = {
    "button": lambda game, _: game.aki.click_button("Dodge"),
    "reaction": lambda game, prompt: game.aki.add_reaction(prompt, "💨"),
    "command": lambda game, _: game.aki("defend", how="dodge"),
    "undo": lambda game, _: game.gm("gm undo"),
    "end": lambda game, _: game.admin("setup close"),
}


@pytest.mark.parametrize("should_restart", [False, True])
@pytest.mark.parametrize("answer", ANSWERS)
async def test_prompt_has_emoji_by_default_until_it_closes(game, answer, should_restart):
    await game.start_skirmish()
    prompt = await declare_attack(game)
    assert list_emojis(game, prompt) == ["💨", "⚔️", "🤸", "🗡️"]
    if should_restart:
        await game.restart_bot()
    await ANSWERS[answer](game, prompt)
    closed = refetch_message(game, prompt)
    assert list_emojis(game, prompt) == (["💨"] if answer == "reaction" else []) and not closed.embeds
    assert all(reaction.count == 1 for reaction in closed.reactions), "only the player's own reaction may remain"
    assert not [button for button in get_components(closed) if button.custom_id.startswith("defend:")]


@pytest.mark.parametrize("document", ['[1,{"open_numbers":true}]', '[1,{"reactions":true}]'])
async def test_settings_of_release_0_1_have_emoji_until_the_guild_disables_them(game, document):
    insert = servers.insert().values(guild=game.guild.id, settings=document)
    await game.sessions.store.database.writer.run_transaction(lambda connection: connection.execute(insert))
    await game.start_skirmish()
    assert list_emojis(game, await declare_attack(game)) == ["💨", "⚔️", "🤸", "🗡️"]
    await game.gm("gm undo")
    await game.admin("setup reactions", enabled=False)
    await game.restart_bot()
    await game.gm("gm redo")
    assert list_emojis(game, game.aki.find_component("Dodge")[0]) == []


async def test_reaction_answers_a_prompt_in_a_direct_message(game, dice):
    game.env.settle_timeout = 60
    account = game.aki.actor.user
    user = DirectMessageUser(game, DirectMessageActor(account), account.dm_channel)
    await user("arena")
    await user("do pass")
    await game.sessions.opponent.wait_for_turns(await game.sessions.get_session(DM_GUILD_ID, user.channel.id))
    await game.env.settle()
    prompts = (await game.load_record(user.channel)).fight.state.prompts
    await account.set_reaction(user.find_component("Dodge")[0], "💨", reacted=True)
    assert game.env.bot.intents.dm_reactions
    assert prompts[-1] not in (await game.load_record(user.channel)).fight.state.prompts


async def test_changing_another_setting_keeps_emoji_on(game):
    await game.admin("setup numbers", numbers="open")
    await game.restart_bot()
    await game.start_skirmish()
    assert list_emojis(game, await declare_attack(game)) == ["💨", "⚔️", "🤸", "🗡️"]


async def test_missing_permission_causes_no_request_and_no_notice(game):
    overwrites = {game.guild.default_role: discord.PermissionOverwrite(add_reactions=False)}
    channel = game.guild.create_text_channel("quiet", overwrites=overwrites)
    gm, aki = game.gm.in_channel(channel), game.aki.in_channel(channel)
    responses = [await gm("fight start"), await aki("fight join", name="Aki")]
    await gm("gm add", name="Bandit")
    responses += [await gm("gm begin", first="Enemies"), await gm("attack", as_="Bandit", target="Aki")]
    responses.append(await aki.click_button("Dodge"))
    assert not any(response.private for response in responses)
    assert not [request for request in game.env.http_requests if "/reactions" in request.path]


def test_budget_refuses_prompts_beyond_its_rate_until_the_window_has_passed():
    budget = ReactionBudget(board_edits_per_second=5)
    assert [budget.try_acquire(now) for now in (0, 1, 2, 10, 10.5, 11)] == [True, True, False, True, False, True]
