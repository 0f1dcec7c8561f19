"""/check."""

from tests.support.game import get_text


async def test_check_works_with_and_without_a_fight(game, dice):
    dice.queue_rolls(check=[50, 50, 31, 7])
    assert "ability 5 vs difficulty 5 → 50%" in (await game.aki("check", ability="５", difficulty=5)).public
    assert "Success" in get_text((await game.aki.actor.user.slash("check", ability="3", against="3")).response.message)
    assert "as a number" in (await game.aki("check", ability="brawl")).error
    await game.start_skirmish()
    opposed = (await game.aki("check", ability="軽業", against="Bandit 1", their_ability="brawl", action=True)).public
    assert "acrobatics 4 vs ?" in opposed and (await game.get_fighter("Aki")).last_acted_round == 1
    secret = await game.ben("check", ability="shoot", secret=True)
    assert "🎲 7" in secret.private and not secret.public
    await game.restart_bot()
    assert "🎲 7" in (await game.ben.click_button("Reveal")).public
