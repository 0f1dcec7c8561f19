"""The defence prompt, by button, reaction, command and standing order."""

from rules.core.enums import Rank
from tests.support.game import get_components


async def declare_attack(game, target="Aki", attacker="Bandit 1"):
    if (await game.load_record()).fight.state.acting_side != "Enemies":
        await game.gm("gm next")
    return (await game.gm("attack", as_=attacker, target=target)).messages[0]


def refetch_message(game, message):
    return next(current for current in game.channel.history() if current.id == message.id)


async def test_reaction_resolves_a_prompt_after_a_restart(game, dice):
    await game.start_skirmish()
    prompt = await declare_attack(game)
    await game.restart_bot()
    assert not (await game.ben.add_reaction(prompt, "💨")).messages
    dice.queue_rolls(attack=99)
    assert "Dodged" in (await game.aki.add_reaction(prompt, "💨")).public
    assert not get_components(refetch_message(game, prompt))
    assert not (await game.aki.add_reaction(prompt, "⚔️")).messages


async def test_only_the_owner_or_a_gm_can_defend(game, dice):
    await game.start_skirmish()
    await declare_attack(game)
    assert "somebody else's" in (await game.ben.click_button("Dodge")).error
    assert "No attack is waiting" in (await game.ben("defend", how="dodge")).error
    assert "no shield" in (await game.aki("defend", how="block")).error
    dice.queue_rolls(attack=99)
    assert "Parried" in (await game.gm("defend", how="parry")).public


async def test_always_my_best_resolves_later_attacks_without_a_prompt(game, dice):
    await game.start_skirmish()
    await declare_attack(game)
    dice.queue_rolls(attack=[99, 99])
    assert "Parried" in (await game.aki.click_button("Always my best")).public
    assert "Parried" in (await game.gm("attack", as_="Bandit 2", target="Aki")).public
    assert "Ask me each time" in (await game.aki("defend", how="ask")).public


async def test_pending_prompt_blocks_actions_and_opens_from_the_board(game, dice):
    await game.start_skirmish()
    await game.ben("attack", target="Aki")
    refusal = await game.aki("attack", target="Bandit 1")
    assert "answer first" in refusal.error and refusal.labels[0].startswith("Dodge")
    assert "Waiting for a defence: Aki" in game.get_board_text()
    assert (await game.aki.click_button("Defend")).labels == ["Dodge 4", "Dive 7", "Take it", "Always my best"]
    dice.queue_rolls(attack=99)
    assert "Dodged" in (await game.aki.click_button("Dodge")).public
    assert "That attack is over" in (await game.aki.click_button("Dodge")).error


async def test_attack_is_cancelled_when_its_weapon_is_dropped(game):
    await game.start_skirmish()
    await declare_attack(game)
    await game.gm("do drop", as_="Bandit 1")
    response = await game.aki.click_button("Dodge")
    assert "called off: the weapon is no longer in hand" in response.public and "may act again" in response.public
    assert "punch" in (await game.gm("attack", as_="Bandit 1", target="Aki")).public


async def test_next_resolves_a_prompt_with_the_best_defence(game, dice):
    await game.start_skirmish()
    await declare_attack(game)
    dice.queue_rolls(attack=1)
    response = await game.gm("gm next")
    assert "Parry (brawl 5)" in response.public and "Round 2" in response.public
    assert (await game.get_fighter("Aki")).worst_rank is Rank.LIGHT


async def test_undo_restores_a_prompt_and_redo_resolves_it(game, dice):
    await game.start_skirmish()
    first_prompt = await declare_attack(game)
    dice.queue_rolls(attack=1)
    await game.aki.click_button("Dodge")
    assert (await game.gm.get_suggestions("gm undo", "steps"))[0] == "1: Bandit 1 → Aki · knife"
    undo_response = await game.gm("gm undo")
    assert (
        "takes back a step" in undo_response.public
        and undo_response.messages[-1].id != first_prompt.id
        and "Dodge 4" in undo_response.labels
    )
    assert not (await game.get_fighter("Aki")).wounds
    await game.gm("gm redo")
    assert (await game.get_fighter("Aki")).worst_rank is Rank.LIGHT
    assert not get_components(refetch_message(game, undo_response.messages[-1]))
    assert "nothing to redo" in (await game.gm("gm redo")).error
    assert "only 7 from here" in (await game.gm("gm undo", steps=50)).error


async def test_unaware_target_gets_no_prompt(game, dice):
    await game.start_skirmish()
    assert "Only a GM" in (await game.aki("attack", target="Bandit 1", unaware=True)).error
    await game.gm("gm next")
    dice.queue_rolls(attack=80)
    assert "Hit: torso** (unaware)" in (await game.gm("attack", as_="Bandit 1", target="Aki", unaware=True)).public


async def test_attack_takes_one_request_or_two_with_a_prompt(game, dice):
    async def count_requests(operation):
        start = len(game.env.http_requests)
        await operation
        # Board edits and a prompt's emoji are sent in the background.
        requests = game.env.http_requests[start:]
        return sum(request.method != "PATCH" and "/reactions/" not in request.path for request in requests)

    await game.start_skirmish()
    dice.queue_rolls(attack=[99, 99])
    assert await count_requests(game.aki("attack", target="Bandit 1")) == 1
    await game.gm("gm next")
    assert await count_requests(declare_attack(game)) + await count_requests(game.aki.click_button("Dodge")) == 2
