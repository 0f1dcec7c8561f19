"""A saved character leaves a fight and rejoins it."""

import pytest

from tests.support.characters import create_wounded_character, end_fight


async def start_fight_and_shoot(game):
    await game.aki("character create", name="Aki", shoot=5, weapon="pistol", spare="9mm 10")
    await game.gm("fight start")
    await game.aki("fight join")
    await game.ben("fight join", name="Ben")
    await game.gm("gm add", name="Bandit", count=2)
    await game.gm("gm begin", first="Players")
    await game.aki("attack", target="Bandit 1")


async def test_rejoining_after_equipping_restores_no_rounds(game):
    await start_fight_and_shoot(game)
    await game.aki("fight leave")
    await game.aki("character equip", remove="pistol")
    await game.aki("character equip", weapon="pistol, rifle")
    await game.aki("character edit", shoot=20, spare="9mm 99")
    assert "pistol, rifle" in (await game.aki("fight join", side="Enemies")).public
    await game.gm.click_button("Let in")
    aki = await game.get_fighter("Aki")
    assert [(item.weapon.name, item.loaded) for item in aki.gear] == [("pistol", 14), ("rifle", 0)]
    assert (aki.held_item.weapon.name, aki.spare, aki.form.shoot, aki.last_acted_round) == ("pistol", {"9mm": 10}, 5, 1)


@pytest.mark.parametrize("scenario", ["by name", "deleted", "its player", "its owner"])
async def test_rejoining_restores_the_same_fighter(game, scenario):
    await start_fight_and_shoot(game)
    if scenario.startswith("its"):
        await game.gm("gm assign", fighter="Aki", user=game.ben)
        assert "played by somebody else" in (await game.aki("fight join")).error
    await game.gm("gm remove", target="Aki")
    if scenario == "deleted":
        await game.aki("character delete", character="Aki")
        await game.aki.click_button("Delete")
    player = game.ben if scenario == "its player" else game.aki
    await player("fight join", **({"name": "aki", "brawl": 9} if scenario == "by name" else {}))
    assert "**Aki** is back" in (await game.gm.click_button("Let in")).public
    aki = await game.get_fighter("Aki")
    assert (aki.held_item.loaded, aki.last_acted_round, aki.form.brawl) == (14, 1, 0)
    assert (await game.load_record()).access.owners[aki.id] == player.id
    assert (aki.claim is not None) == (scenario in ("by name", "its owner"))
    assert "over" in (await end_fight(game.gm)).public


async def test_weapon_equipped_before_the_fight_begins_is_loaded(game):
    await create_wounded_character(game, wounds="medium")
    await game.gm("fight start")
    await game.aki("fight join")
    await game.aki("fight leave")
    await game.aki("character equip", weapon="rifle")
    await game.aki("fight join")
    assert [item.loaded for item in (await game.get_fighter("Aki")).gear] == [15, 5]
