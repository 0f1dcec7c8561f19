"""/manoeuvre, its autocomplete, and area weapons in /attack and /odds."""

import pytest

from rules.core.enums import Posture
from rules.model.manoeuvres import StanceKind
from tests.support.manoeuvre_fights import count_grenades, start_brawl, start_grenade_fight


@pytest.mark.parametrize("name", ["Grab", "ＧＲＡＢ", "gra", "grapple", "組みつき", "組み付き", "Grab · about 90%"])
async def test_name_is_accepted_in_any_spelling_and_a_sole_target_is_the_default(game, dice, name):
    await start_brawl(game, count=1)
    dice.queue_rolls(attack=1)
    await game.aki("manoeuvre", name=name)
    assert (await game.get_fighter("Thug")).holder_id == (await game.get_fighter("Aki")).id


@pytest.mark.parametrize("name", ["chair", "improvise chair", "Improvise: chair", "椅子", "即席武器:椅子"])
async def test_improvised_weapon_is_named_with_or_without_its_prefix(game, name):
    await start_brawl(game)
    await game.aki("manoeuvre", name=name)
    assert (await game.get_fighter("Aki")).held_item.weapon.name == "chair"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"name": "improvise"}, "Improvise: bottle, Improvise: chair, Improvise: bench"),
        ({"name": "grab"}, "Pick a `target` for “Grab”: Thug 1, Thug 2"),
        ({"name": "grab", "target": "Thug 1", "aim": "head"}, "Leave out `weapon` and `aim`"),
        ({"name": "watch"}, "needs a usable ranged weapon"),
        ({"name": "take aim"}, "needs a usable ranged weapon"),
        ({"name": "break free"}, "Nobody is holding Aki"),
        ({"name": "first aid", "target": "Ben"}, "neither dying nor unconscious"),
        ({"name": "first aid"}, "First aid is for an ally who is dying or unconscious"),
        ({"name": "surrender"}, "neither wounded nor outnumbered"),
        ({"name": "holster", "target": "Ben"}, "Leave out `target`"),
        ({"name": "zzzz"}, "no manoeuvre called"),
        ({"name": "guard", "as_": "Ben"}, "somebody else's"),
    ],
)
async def test_refusal_names_its_cause_and_changes_nothing(game, options, expected):
    await start_brawl(game)
    fight = (await game.load_record()).fight
    assert expected in (await game.aki("manoeuvre", **options)).error
    assert (await game.load_record()).fight == fight


async def test_guard_with_an_ally_as_target_protects_it(game):
    await start_brawl(game)
    assert await game.aki.get_suggestions("manoeuvre", "target", name="guard") == ["Ben · Players"]
    await game.aki("manoeuvre", name="guard", target="Ben", say="Stay behind me")
    stance = (await game.get_fighter("Aki")).get_stance(StanceKind.PROTECT)
    assert stance.target_id == (await game.get_fighter("Ben")).id


async def test_modifier_applies_and_undo_restores_the_target(game, dice):
    await start_brawl(game)
    dice.queue_rolls(attack=[60, 60])
    await game.aki("manoeuvre", name="shove", target="Thug 1", modifier=-5)
    assert (await game.get_fighter("Thug 1")).posture is Posture.STANDING
    await game.gm("gm undo")
    await game.aki("manoeuvre", name="shove", target="Thug 1")
    assert (await game.get_fighter("Thug 1")).posture is Posture.PRONE
    await game.gm("gm undo")
    assert (await game.get_fighter("Thug 1")).posture is Posture.STANDING


async def test_autocomplete_offers_legal_manoeuvres_with_odds(game):
    await start_brawl(game)
    suggestions = await game.aki.get_suggestions("manoeuvre", "name")
    assert suggestions[:2] == ["Grab · about 80%", "Shove · about 80%"]
    assert "Improvise: chair · Free · 1 left" in suggestions
    assert not [label for label in suggestions if label.startswith(("Watch", "Break free", "First aid", "Holster"))]
    assert (await game.gm.get_suggestions("manoeuvre", "name", "grab", as_="Aki"))[0] == "Grab · 60%"
    game.switch_to_japanese()
    assert await game.aki.get_suggestions("manoeuvre", "name", "grab") == ["組みつき · 約80%"]


async def test_player_output_is_independent_of_npc_numbers_and_hidden_fighters(game):
    async def collect_output():
        return [
            await game.ben.get_suggestions("manoeuvre", "name"),
            await game.ben.get_suggestions("manoeuvre", "target", name="grab"),
            await game.ben.get_suggestions("manoeuvre", "target", name="grenade"),
            (await game.ben("manoeuvre", name="surrender", target="Thug 1")).error,
            (await game.ben("manoeuvre", name="grab")).error,
            (await game.ben("odds", weapon="grenade", target="Enemies")).private,
            (await game.ben.click_button("Manoeuvre")).private,
            (await game.ben.select_options("Pick a manoeuvre", "Grenade")).private,
        ]

    await start_grenade_fight(game)
    expected = await collect_output()
    await game.gm("gm set", target="Thug 1", field="acrobatics", value="9")
    await game.gm("gm add", name="Lurker", hidden=True, side="Players")
    await game.gm("gm add", name="Sniper", hidden=True)
    assert (await game.get_fighter("Thug 1")).form.acrobatics == 9
    assert await collect_output() == expected


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("manoeuvre", {"name": "手榴弾", "target": "Thug 1、Thug 2"}),
        ("manoeuvre", {"name": "grenade", "target": "Thug"}),
        ("attack", {"weapon": "grenade", "target": "Thug 1", "target2": "Thug 2"}),
    ],
)
async def test_area_without_positions_catches_the_named_fighters(game, dice, command, options):
    await start_grenade_fight(game)
    dice.queue_rolls(area=1, blast_dodge=[100, 100])
    await game.ben(command, **options)
    assert [bool((await game.get_fighter(name)).wounds) for name in ("Thug 1", "Thug 2", "Aki")] == [True, True, False]
    assert await count_grenades(game) == 0


@pytest.mark.parametrize(("command", "option"), [("manoeuvre", "name"), ("attack", "weapon")])
async def test_area_on_a_map_takes_one_cell(game, dice, command, option):
    await start_grenade_fight(game, has_map=True)
    options = {option: "grenade"}
    assert "one centre" in (await game.ben(command, target="Thug 1, Thug 2", **options)).error
    assert "off the map" in (await game.ben(command, target="Z99", **options)).error
    dice.queue_rolls(area=1, blast_dodge=[100, 100])
    assert "H2" in (await game.ben(command, target="ｈ２", **options)).public
    assert (await game.get_fighter("Thug 1")).wounds


async def test_area_weapon_refuses_the_options_of_a_shot(game):
    await start_grenade_fight(game)
    for options in ({"aim": "head"}, {"distance": 3}, {"bullets": 2}):
        assert "strikes an area" in (await game.ben("attack", weapon="grenade", target="Thug 1", **options)).error


async def test_odds_of_a_grenade_list_each_target_and_cost_nothing(game):
    await start_grenade_fight(game)
    text = (await game.ben("odds", weapon="grenade", target="Thug 1", target2="Aki")).private
    assert "**90%** to land on target" in text and "Catches **Aki, Thug 1**" in text
    assert "Friendly fire: **Aki**" in text and "Ends their fight" in text and "ordinary opponent" in text
    assert await count_grenades(game) == 1


async def test_house_rule_turns_every_entry_point_off(game):
    await game.admin("setup rules", manoeuvres=False)
    await start_brawl(game)
    assert "turn manoeuvres off" in (await game.aki("manoeuvre", name="grab", target="Thug 1")).error
    assert await game.aki.get_suggestions("manoeuvre", "name") == []
    assert "Manoeuvre" not in (await game.aki.click_button("Other action")).labels
    assert "Manoeuvre" not in (await game.aki("fight board")).labels
