"""The aftermath of a fight, and saving a fighter from it."""

from rules.core.enums import Rank
from tests.support.game import get_text, is_board


async def end_fight(game):
    await game.gm("gm end")
    return await game.gm.click_button("End the fight")


async def list_sheets(game, user):
    return [saved.sheet for saved in await game.sessions.store.characters.list_characters(game.guild.id, user.id)]


async def test_aftermath_names_the_winner_although_the_loser_wakes(game):
    await game.start_skirmish()
    await game.gm("gm set", target="Enemies", field="unconscious", value="yes")
    await game.gm("gm add", name="Lurker", hidden=True)
    text = (await end_fight(game)).public
    assert "Victory for Players" in text and "Lurker" not in text
    assert not any(map(is_board, game.channel.history()))


async def test_undecided_fight_has_no_winner(game):
    await game.start_skirmish()
    assert (await end_fight(game)).public.startswith("## 🏁 The fight is over")


async def test_best_blow_ignores_undone_steps_and_gm_damage(game, dice):
    await game.start_skirmish()
    dice.queue_rolls(attack=[10, 10])
    await game.aki("attack", target="Bandit 1", aim="head")
    await game.gm("gm undo")
    await game.aki("attack", target="Bandit 2", aim="left leg")
    await game.gm("gm damage", target="Bandit 1", power=30)
    await game.restart_bot()
    text = (await end_fight(game)).public
    assert text.count("Best blow") == 1 and "Best blow: **medium** on Bandit 2\n-# └ sword to the left leg" in text


async def test_reopening_deletes_the_aftermath(game):
    await game.start_skirmish()
    await end_fight(game)
    await game.gm("gm undo")
    assert not [message for message in game.channel.history() if "Goes home" in get_text(message)]


async def test_dying_fighter_is_saved_by_its_player_and_treated_by_the_gm(game):
    await game.start_skirmish()
    await game.gm("gm set", target="Aki", field="wounds", value="dying")
    await game.gm("gm set", target="Ben", field="disabled", value="left eye")
    text = (await end_fight(game)).public
    assert "**Aki** will not recover without treatment. Press **Save" in text and "For **Ben**, sight" in text
    assert "no fighter to save" in (await game.gm.click_button("Save as a")).error

    assert "**Aki** is now one of your characters" in (await game.aki.click_button("Save as a")).private
    assert "saved this fighter already" in (await game.aki.click_button("Save as a")).error
    (sheet,) = await list_sheets(game, game.aki)
    assert (sheet.forms[0].brawl, sheet.gear[0].weapon.name, sheet.worst_rank) == (5, "sword", Rank.DYING)
    await game.gm("party treat")
    assert (await list_sheets(game, game.aki))[0].worst_rank is Rank.SERIOUS


async def test_name_clash_keeps_the_existing_characters(game):
    for name in ("aki", "Aki 2"):
        await game.aki("character create", name=name, brawl=1)
    await game.start_skirmish()
    await end_fight(game)
    assert (await game.aki.click_button("Save as a")).labels == ["Save as Aki 3"]
    await game.aki.click_button("Save as Aki 3")
    sheets = await list_sheets(game, game.aki)
    assert [(sheet.name, sheet.forms[0].brawl) for sheet in sheets] == [("aki", 1), ("Aki 2", 1), ("Aki 3", 5)]


async def test_player_of_several_fighters_selects_one_unless_the_fight_has_reopened(game):
    await game.start_skirmish(begin=False)
    await game.aki("fight join", character="Archer", name="Second")
    await end_fight(game)
    await game.aki.click_button("Save as a")
    await game.gm("gm undo")
    assert "open again" in (await game.aki.select_options("Save…", "Second")).error
    await end_fight(game)
    await game.aki.select_options("Save…", "Second")
    assert [(sheet.name, sheet.ja) for sheet in await list_sheets(game, game.aki)] == [("Second", "")]


async def test_aftermath_of_many_players_is_one_message(game):
    await game.gm("fight start")
    for user_index in range(10):
        user = game.create_user(f"Player {user_index}")
        for index in range(6):
            await user("fight join", name=f"{'_' * 29}{user_index}{index}")
    assert "more: press **Log**" in get_text((await end_fight(game)).messages[-1])


async def test_escape_is_not_a_victory(game):
    await game.start_skirmish()
    await game.gm("gm set", target="Aki", field="position", value="0")
    await game.gm("gm vehicle", model="car", name="Sedan", driver="Bandit 1", speed=60, position=100)
    await game.gm("gm damage", target="Bandit 2", power=25)
    await game.gm("vehicle escape", vehicle="Sedan", gap=100)
    await game.gm("gm next")
    assert "The chase is over: Bandit 1 got away." in (await game.gm("gm next")).public
    assert (await end_fight(game)).public.startswith("## 🏁 Bandit 1 got away")
