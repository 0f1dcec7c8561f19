"""The scope of a GM's effects, and the warning about one that cancels itself."""

import pytest

from rules.analysis.odds import OddsCalculator
from rules.model.actions import Attack
from tests.support.forms import submit_changes


async def get_hit_chances(game):
    """Return the chances of Aki's melee attack and of Ben's shot against Bandit 1."""
    fight, target = (await game.load_record()).fight, await game.get_fighter("Bandit 1")
    attackers = [await game.get_fighter(name) for name in ("Aki", "Ben")]
    return [OddsCalculator(fight, Attack(attacker.id, (target.id,))).hit_chances[0] for attacker in attackers]


def are_all_lower(chances, initial_chances):
    return all(chance < initial for chance, initial in zip(chances, initial_chances, strict=True))


async def test_unscoped_effect_on_opposing_sides_warns_and_offers_attacks_only(game):
    await game.start_skirmish(acrobatics=4)
    initial_chances = await get_hit_chances(game)
    response = await game.gm("gm effect", target="Players, Enemies", name="darkness", modifier=-3, rounds=2)
    assert "every roll, defences too" in response.public and "darkness cancels itself out" in response.private
    assert await get_hit_chances(game) == initial_chances
    assert "(attacks, 2 rounds)" in (await game.gm.click_button("Apply to attacks only")).public
    assert are_all_lower(await get_hit_chances(game), initial_chances)


async def test_warning_covers_sides_that_got_the_effect_separately(game):
    await game.start_skirmish(acrobatics=4)
    assert "cancels" not in (await game.gm("gm effect", target="Players", name="fog", modifier=-2)).private
    assert "cancels" in (await game.gm("gm effect", target="Enemies", name="Fog", modifier=-2)).private
    await game.gm("gm effect", target="Players, Enemies", name="fog")
    assert "changed or removed" in (await game.gm.click_button("Apply to attacks only")).error


@pytest.mark.parametrize(
    ("scope", "expected"),
    [("attack", [True, True]), ("melee", [True, False]), ("ranged", [False, True]), ("check", [False, False])],
)
async def test_scope_selects_the_attacks_that_change(game, scope, expected):
    await game.start_skirmish(acrobatics=4)
    initial_chances = await get_hit_chances(game)
    response = await game.gm("gm effect", target="Players, Enemies", name="darkness", modifier=-3, applies=scope)
    assert "cancels" not in response.private
    assert [new < old for new, old in zip(await get_hit_chances(game), initial_chances, strict=True)] == expected


async def test_panel_applies_an_effect_to_attacks_by_default_and_removes_it(game):
    await game.start_skirmish(acrobatics=4)
    initial_chances = await get_hit_chances(game)
    await game.gm("gm panel")
    await game.gm.select_options("Damage, heal, effects", "Everyone")
    await submit_changes(game.gm, await game.gm.click_button("Add effect"), name="darkness", modifier="−3")
    assert are_all_lower(await get_hit_chances(game), initial_chances)
    assert "darkness −3 (attacks)" in (await game.aki("status", fighter="Aki")).private
    assert "darkness ends" in (await game.gm.select_options("End an effect", "darkness")).public
    assert await get_hit_chances(game) == initial_chances
