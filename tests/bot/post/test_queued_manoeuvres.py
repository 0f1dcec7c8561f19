"""Queued manoeuvres and area attacks."""

from rules.core.enums import Posture
from tests.bot.post.test_queue import queue_action
from tests.support.manoeuvre_fights import count_grenades, start_brawl, start_grenade_fight


async def test_two_free_manoeuvres_and_an_action_run_in_order(game, dice):
    await start_brawl(game)
    await game.gm("gm next")
    await game.gm("do pass", as_="Thug 1")
    await queue_action(game.ben, "manoeuvre", name="holster")
    await queue_action(game.ben, "manoeuvre", name="chair")
    panel = await queue_action(game.ben, "manoeuvre", name="subdue", target="Thug 1")
    assert "1. **Holster**\n2. **Improvise: chair**\n3. **Subdue** → Thug 1" in panel.private
    dice.queue_rolls(attack=100)
    await game.gm("gm next")
    ben = await game.get_fighter("Ben")
    assert (ben.held_item.weapon.name, ben.last_acted_round) == ("chair", 2)


async def test_tapped_manoeuvre_falls_back_to_the_nearest_enemy(game, dice):
    await start_brawl(game)
    await game.gm("gm next")
    await game.aki.click_button("Manoeuvre")
    await game.aki.select_options("Pick a manoeuvre", "Shove")
    assert "**Shove** → Thug 1" in (await game.aki.click_button("Queue")).private
    await game.aki.select_options("If", "The nearest")
    await game.gm("gm remove", target="Thug 1")
    dice.queue_rolls(attack=1)
    await game.gm("gm next")
    assert (await game.get_fighter("Thug 2")).posture is Posture.PRONE


async def test_enemy_never_replaces_the_target_of_a_friendly_manoeuvre(game):
    await start_brawl(game)
    await game.gm("gm next")
    await queue_action(game.aki, target="Thug 1")
    await game.aki.select_options("If", "The nearest")
    await queue_action(game.aki, "manoeuvre", name="guard", target="Ben")
    assert len(game.aki.find_component("If")[1].options) == 2
    await game.gm("gm remove", target="Ben")
    await game.gm("gm next")
    aki = await game.get_fighter("Aki")
    assert not aki.stances and aki.last_acted_round < 2


async def test_grenade_is_queued_at_a_cell_by_command_and_replaced_by_tap(game, dice):
    await start_grenade_fight(game, has_map=True)
    await game.gm("gm next")
    assert "**Grenade** (H3)" in (await queue_action(game.ben, weapon="grenade", target="H3")).private
    assert "**Grenade** → Thug 1" in (await game.ben.click_buttons("Attack", "Grenade", "Queue")).private
    assert await count_grenades(game) == 1
    dice.queue_rolls(area=1, blast_dodge=[100, 100])
    await game.gm("gm next")
    assert await count_grenades(game) == 0 and (await game.get_fighter("Thug 1")).wounds
