"""The map of an arena fight or a duel."""

import pytest

from bot.locales import get_localizer
from rules.mechanics import movement


async def load_fight(game):
    return (await game.load_record()).fight


async def get_map_name(game):
    battle_map = (await load_fight(game)).state.battle_map
    return battle_map and battle_map.name


async def defeat_rat(user):
    user.game.dice.queue_rolls(attack=10)
    await user("attack", target="Cellar rat")


@pytest.mark.parametrize(
    ("options", "first_name", "next_name"),
    [({}, "Tavern", "Street"), ({"map": "洞窟"}, "Cave", "Cave"), ({"map": "no map"}, None, None)],
)
async def test_arena_map_option_applies_to_rematches_and_later_stages(
    game, set_encounter, options, first_name, next_name
):
    await game.aki("arena", character="Guardian", **options)
    assert await get_map_name(game) == first_name
    await defeat_rat(game.aki)
    await game.aki.click_button("Rematch")
    assert await get_map_name(game) == first_name
    await defeat_rat(game.aki)
    set_encounter("Back alley", 1)
    await game.aki.click_button("Next fight")
    assert await get_map_name(game) == next_name
    assert set_encounter.jobs[-1].keywords == {"map_choice": (next_name or "") if options else None}


async def test_chase_has_no_map_and_refuses_one(game, set_encounter):
    set_encounter("Getaway car", 1)
    assert "is a chase" in (await game.aki("arena", encounter="Getaway car", map="Street")).error
    await game.aki("arena", encounter="Getaway car")
    assert await get_map_name(game) is None
    set_encounter("Vermin", 1)
    await game.aki("arena", map="Street")
    assert "Getaway car" not in [encounter.name for encounter in set_encounter.jobs[-1].args[2]]


async def test_late_join_keeps_the_cells_of_the_other_fighters(game, set_encounter):
    await game.aki("arena")
    cells = [fighter.cell for fighter in (await load_fight(game)).fighters.values()]
    await game.ben.click_button("Join")
    await game.ben.select_options(get_localizer("en")("panel.play_as"), "Archer")
    later_cells = [fighter.cell for fighter in (await load_fight(game)).fighters.values()]
    assert later_cells[:2] == cells
    assert len(set(filter(None, later_cells))) == 4


@pytest.mark.parametrize(("options", "expected_name"), [({}, "Bridge"), ({"map": "office"}, "Office")])
async def test_duel_starts_within_one_walk_and_its_rematch_keeps_the_map(game, options, expected_name):
    assert f"Map: {expected_name}" in (await game.aki("duel", opponent=game.ben, **options)).public
    await game.ben.click_button("Accept")
    fight = await load_fight(game)
    assert fight.state.battle_map.name == expected_name
    assert 14 <= movement.get_distance(fight.state, *fight.fighters.values()) <= 20
    await game.ben("fight leave")
    await game.aki.click_button("Rematch")
    await game.ben.click_button("Accept")
    assert await get_map_name(game) == expected_name


async def test_map_option_suggests_no_map_first_and_refuses_an_unknown_name(game):
    assert list(await game.aki.get_suggestions("duel", "map", ""))[:2] == ["No map", "Tavern"]
    assert "Atlantis" in (await game.aki("duel", opponent=game.ben, map="Atlantis")).error
