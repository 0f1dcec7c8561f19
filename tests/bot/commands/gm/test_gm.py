"""/gm commands and their permissions."""

import pytest

from rules.core.enums import Part, Presence, Rank
from rules.model.sheet import Armour
from tests.support.game import get_components, get_text

GM_COMMAND_OPTIONS = {
    "add": {"name": "X"},
    "remove": {"target": "Bandit"},
    "damage": {"target": "Ben", "power": 9},
    "heal": {"target": "Aki"},
    "set": {"target": "Aki", "field": "brawl", "value": "9"},
    "effect": {"target": "Aki", "name": "Luck", "modifier": 5},
    "away": {"target": "Ben"},
    "auto": {},
    "suggest": {},
    "panel": {},
    "vehicle": {"model": "car"},
    **{name: {} for name in ("begin", "next", "volley", "pause", "undo", "redo", "reveal", "scene", "end", "forecast")},
}


async def test_gm_commands_refuse_a_player(game):
    await game.start_skirmish()
    before = await game.load_record()
    user_commands = {
        "share": {"user": game.aki},
        "kick": {"user": game.ben},
        "assign": {"fighter": "Ben", "user": game.aki},
    }
    available_commands = {
        name[3:] for name in game.aki.actor.available_commands(game.channel) if name.startswith("gm ")
    }
    assert available_commands == {*GM_COMMAND_OPTIONS, *user_commands}
    for name, options in {**GM_COMMAND_OPTIONS, **user_commands}.items():
        assert "Only a GM" in (await game.aki(f"gm {name}", **options)).error
    assert "Only a GM" in (await game.aki.click_button("GM")).error
    assert await game.aki.get_suggestions("gm undo", "steps") == []
    assert await game.load_record() == before


@pytest.mark.parametrize(
    ("field", "value", "get_actual", "expected"),
    [
        ("格闘", "９", lambda fighter: fighter.form.brawl, 9),
        ("damage bonus", "ー2", lambda fighter: fighter.form.damage_bonus, -2),
        ("position", "−15", lambda fighter: fighter.position, -15),
        ("armor", "mail", lambda fighter: fighter.armour, Armour(2, 4, 3)),
        ("armour", "1/2/3", lambda fighter: fighter.armour, Armour(1, 2, 3)),
        ("thresholds", "1、2、3、4、5、6", lambda fighter: fighter.form.thresholds, (1, 2, 3, 4, 5, 6)),
        ("wounds", "軽傷, medium", lambda fighter: [wound.rank for wound in fighter.wounds], [Rank.LIGHT, Rank.MEDIUM]),
        ("disabled", "left_leg", lambda fighter: [injury.part for injury in fighter.disabled], [Part.LEFT_LEG]),
        ("stunned", "はい", lambda fighter: fighter.stunned, True),
        ("weapon", "spear", lambda fighter: fighter.held_item.weapon.name, "spear"),
        ("shield", "none", lambda fighter: fighter.shield, None),
        ("other ability", "stealth 4", lambda fighter: fighter.form.further, {"stealth": 4}),
        ("side", "敵", lambda fighter: fighter.side, "Enemies"),
    ],
)
async def test_set_parses_each_value_type(game, field, value, get_actual, expected):
    await game.start_skirmish()
    assert "✏️ GM · Aki" in (await game.gm("gm set", target="Aki", field=field, value=value)).public
    assert get_actual(await game.get_fighter("Aki")) == expected


async def test_set_refuses_an_invalid_value(game):
    await game.start_skirmish()
    for field, value, reason in [
        ("brawl", "100", "at most 99"),
        ("brawl", "lots", "whole number"),
        ("thresholds", "5 4 3 2 1 0", "at least the one before"),
        ("colour", "red", "no field"),
        ("loaded", "3", "no gun"),
    ]:
        assert reason in (await game.gm("gm set", target="Aki", field=field, value=value)).error


async def test_damage_heal_and_effect_accept_groups(game, dice):
    await game.start_skirmish()
    assert (await game.gm("gm damage", target="Bandit", power=5)).public.count("Light wound") == 2
    assert "Bandit 1, Bandit 2 healed: light" in (await game.gm("gm heal", target="Enemies", wound="light")).public
    await game.gm("gm effect", target="Aki, Ben", name="Blessed", modifier=2, rounds=1)
    dice.queue_rolls(check=70)
    assert (
        "brawl 5, Blessed +2 vs difficulty 5 → 70%" in (await game.aki("check", ability="brawl", difficulty=5)).public
    )
    await game.gm("gm next")
    assert "Blessed ends" in (await game.gm("gm next")).public


async def test_late_join_needs_approval_and_restores_the_fighter(game):
    await game.start_skirmish()
    await game.gm("gm damage", target="Aki", power=10)
    await game.aki("do pass")
    await game.aki("fight leave")
    assert "asks to join" in (await game.aki("fight join", name="Aki", brawl=20)).public
    assert "waiting for a GM" in (await game.aki("attack", target="Bandit 1")).error
    assert "Only a GM" in (await game.aki.click_button("Let in")).error
    assert "is back" in (await game.gm.click_button("Let in")).public
    aki = await game.get_fighter("Aki")
    assert (aki.form.brawl, aki.worst_rank, aki.presence) == (5, Rank.MEDIUM, Presence.PRESENT)
    assert "already acted" in (await game.aki("attack", target="Bandit 1")).error


async def test_undo_keeps_access_changes(game):
    await game.start_skirmish()
    await game.aki("do pass")
    await game.gm("gm assign", fighter="Bandit 1", user=game.aki)
    await game.gm("gm share", user=game.admin)
    await game.admin("gm kick", user=game.ben)
    assert "leads this fight" in (await game.admin("gm kick", user=game.gm)).error
    assert "Aki" in (await game.admin("gm undo")).public
    assert "barred" in (await game.ben("do pass")).error
    assert "barred" in (await game.ben("fight join", name="Neb")).error
    await game.gm("gm next")
    assert "Bandit 1" in (await game.aki("do pass")).public


async def test_removing_the_last_awaited_fighter_advances_once(game):
    await game.start_skirmish()
    await game.aki("do pass")
    assert (await game.gm("gm remove", target="Ben")).public.count("to act") == 1
    state = (await game.load_record()).fight.state
    assert (state.round, state.acting_side) == (1, "Enemies")


async def test_last_side_standing_is_announced_with_an_end_button(game):
    await game.start_skirmish()
    response = await game.gm("gm damage", target="Bandit", power=15)
    assert "One side is left: Players" in response.public and "End" in response.labels
    await game.gm.click_button("End")
    assert "Victory for Players" in (await game.gm.click_button("End the fight")).public
    assert "End" not in [button.label for message in game.channel.history() for button in get_components(message)]
    assert "Join" in (await game.aki("fight start")).labels


async def test_away_fighter_passes_and_defends_until_it_acts(game, dice):
    await game.start_skirmish()
    await game.gm("gm away", target="Ben")
    assert "Enemies" in (await game.aki("do pass")).public
    dice.queue_rolls(attack=99)
    assert "Dodged" in (await game.gm("attack", as_="Bandit 1", target="Ben")).public
    await game.gm("gm next")
    await game.ben("do pass")
    assert not (await game.get_fighter("Ben")).away


async def test_join_request_names_the_user_and_previous_fighter(game):
    await game.start_skirmish()
    await game.aki("fight leave")
    response = await game.aki("fight join", name="Fresh", brawl=9)
    assert f"<@{game.aki.id}> · brawl 9" in response.public and "Aki (left)" in response.public


@pytest.mark.parametrize("label", ["Let in", "Decline"])
async def test_result_replaces_the_answered_join_request(game, label):
    await game.start_skirmish()
    await game.aki("fight join", name="Fresh")
    request_id = next(message.id for message in game.channel.history() if "asks to join" in get_text(message))
    await game.gm.click_button(label)
    result = next(message for message in game.channel.history() if message.id == request_id)
    assert "Fresh" in get_text(result) and "asks to join" not in get_text(result)
    assert not get_components(result)


async def test_refusal_suggestions_depend_on_the_role(game):
    await game.gm("fight start")
    assert "**Add NPCs**" in (await game.gm("do pass")).error
    await game.aki("fight join", name="Aki")
    assert (await game.aki("do pass")).labels == []
    assert (await game.gm("gm next")).labels == ["Begin"]


async def test_gm_defaults_to_own_fighter_on_its_turn(game):
    await game.start_skirmish()
    await game.gm("fight join", name="Me")
    await game.gm("attack", target="Bandit 1")
    assert "Me" in (await game.gm("do posture", posture="prone")).public


async def test_cancelled_attack_of_a_dead_fighter_grants_no_action(game):
    await game.start_skirmish()
    await game.gm("gm next")
    await game.gm("attack", as_="Bandit 1", target="Aki")
    card = (await game.gm("gm damage", target="Bandit 1", power=99)).public
    assert "called off" in card and "act again" not in card


async def test_undo_announces_the_current_turn(game):
    await game.start_skirmish()
    await game.gm("gm next")
    await game.gm("gm next")
    assert "Enemies to act\n⏱ Round 1 · 0:00" in (await game.gm("gm undo")).public
