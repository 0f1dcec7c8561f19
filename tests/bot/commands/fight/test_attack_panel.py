"""The attack panel's chances, its confirmation of an attack on an ally, and its speech form."""

from tests.support.game import get_components


def get_descriptions(user, placeholder):
    return {option.label: option.description for option in user.find_component(placeholder)[1].options}


def list_selected_targets(user):
    return [option.label for option in user.find_component("Target")[1].options if option.default]


async def advance_round(game):
    await game.gm("gm next")
    await game.gm("gm next")


async def test_each_aim_shows_the_chance_that_the_attack_rolls_against(game, dice):
    await game.admin("setup numbers", numbers="open")
    await game.start_skirmish()
    await game.aki.click_button("Attack")
    descriptions = get_descriptions(game.aki, "Aim")
    # Brawl 5 against a parry of 3, at 10% a point.
    assert (descriptions["No aim"], descriptions["Right arm −4"]) == ("70% to hit", "30% to hit")
    assert all(descriptions.values())
    await game.aki.select_options("Aim", "Right arm")
    dice.queue_rolls(attack=99)
    assert "30%" in (await game.aki.click_button("Attack!")).public


async def test_chances_are_labelled_and_do_not_depend_on_hidden_numbers(game):
    async def read_panel():
        response = await game.aki.click_button("Attack")
        return response.private, [component.to_dict() for component in get_components(response.messages[0])]

    await game.start_skirmish()
    before = await read_panel()
    assert "ordinary opponent" in before[0]
    assert get_descriptions(game.aki, "Aim")["Right arm −4"] == "60% to hit an ordinary opponent"
    for field, value in {"brawl": "12", "acrobatics": "9", "armour": "7", "standing_order": "none"}.items():
        assert not (await game.gm("gm set", target="Bandit", field=field, value=value)).private.startswith("⛔")
    await game.aki("fight board")
    assert await read_panel() == before


async def test_attack_on_an_ally_needs_confirmation(game):
    await game.start_skirmish()
    step = (await game.load_record()).fight.step
    await game.aki.click_button("Attack")
    assert "On Aki's own side: **Ben**" in (await game.aki.select_options("Target", "Ben")).private
    response = await game.aki.click_button("Attack!")
    assert "Attack your own side?" in response.private and not response.public
    assert "Attack!" in (await game.aki.click_button("Go back")).labels
    assert list_selected_targets(game.aki) == ["Ben"] and (await game.load_record()).fight.step == step
    await game.aki.click_button("Attack!")
    assert "Aki → Ben" in (await game.aki.click_button("Attack anyway")).public


async def test_typed_attack_on_an_ally_is_immediate_and_does_not_become_the_default(game, dice):
    await game.start_skirmish()
    dice.queue_rolls(attack=100)
    assert "Aki → Ben" in (await game.aki("attack", target="Ben")).public
    await game.ben.click_button("Dodge")
    await advance_round(game)
    await game.aki.click_button("Attack")
    assert list_selected_targets(game.aki) == ["Bandit 1"]


async def test_vehicle_that_carries_an_ally_needs_confirmation(game):
    await game.start_skirmish()
    await game.gm("gm vehicle", model="car", driver="Ben")
    await game.aki.click_button("Attack")
    await game.aki.select_options("Target", "car")
    assert "Attack your own side?" in (await game.aki.click_button("Attack!")).private


async def test_speech_form_submits_the_attack(game):
    await game.start_skirmish()
    await game.aki.click_button("Attack")
    response = await game.aki.submit_form(await game.aki.click_button("Say and attack"), say="En garde")
    assert "En garde" in response.public and "Aki → Bandit 1" in response.public


async def test_narration_follows_the_server_setting(game, dice):
    await game.start_skirmish()
    dice.queue_rolls(attack=[100, 100])
    assert "\n> " in (await game.aki("attack", target="Bandit 1")).public
    assert "Descriptions of attacks: **off**" in (await game.admin("setup narration", enabled=False)).private
    await game.restart_bot()
    card = (await game.ben("attack", target="Bandit 1")).public
    assert "Ben → Bandit 1" in card and "\n> " not in card


async def test_aim_shows_the_chance_on_the_part_if_a_hit_can_stray(game):
    await game.start_skirmish()
    await game.gm("gm set", target="Ben", field="shoot", value="0")
    await game.ben.click_button("Attack")
    # Shoot 0 − 3 against a gun's −5 is 70%, and a failure by 1 hits the torso (L3).
    assert get_descriptions(game.ben, "Aim")["Vitals −3"] == "80% to hit an ordinary opponent (70% on this part)"
