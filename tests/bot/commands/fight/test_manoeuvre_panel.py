"""The manoeuvre panel, and the prompts that manoeuvres and areas raise."""

import pytest

from bot.sessions.requests import Requester
from rules.core.enums import Posture
from rules.core.errors import UserError
from rules.map import layout
from rules.model.actions import UseManoeuvre
from tests.bot.commands.arena.test_duel import start_duel
from tests.support.game import get_components, get_text
from tests.support.manoeuvre_fights import count_grenades, start_brawl, start_grenade_fight

MENU = "Pick a manoeuvre"


def list_options(user, placeholder=MENU):
    return [option.label for option in user.find_component(placeholder)[1].options]


async def enter_cell(user, cell):
    """Submit `cell` in the area page's form, and return the text of the page."""
    await user.submit_form(await user.click_button("Cell"), cell=cell)
    return get_text(user.find_component("Cell")[0])


async def test_chair_is_picked_up_and_swung_by_taps_after_a_punch(game, dice):
    await start_brawl(game)
    dice.queue_rolls(attack=[100, 1])
    await game.aki("attack", target="Thug 1")
    await game.gm("gm next")
    await game.gm("gm next")
    await game.aki.click_button("Manoeuvre")
    assert "**Aki → Thug 1** · chair" in (await game.aki.select_options(MENU, "Improvise: chair")).private
    await game.aki.click_button("Attack!")
    assert (await game.get_fighter("Thug 1")).wounds


async def test_free_manoeuvre_returns_to_the_updated_list(game):
    await start_brawl(game)
    await game.ben.click_button("Manoeuvre")
    assert list_options(game.ben)[-1] == "Holster · Free"
    await game.ben.select_options(MENU, "Holster")
    assert list_options(game.ben)[-1].startswith("Improvise: bench")


async def test_target_page_shows_odds_and_survives_a_restart(game, dice):
    await start_brawl(game)
    await game.aki.click_button("Manoeuvre")
    page = await game.aki.select_options(MENU, "Grab")
    assert "Thug 1 · about 80%" in page.private and "Hold the target" in page.private
    await game.restart_bot()
    dice.queue_rolls(attack=1)
    await game.aki.click_button("Choose")
    assert (await game.get_fighter("Thug 1")).holder_id == (await game.get_fighter("Aki")).id


async def test_sole_target_is_named_in_the_list_and_needs_no_page(game, dice):
    await start_brawl(game, count=1)
    await game.aki.click_button("Manoeuvre")
    dice.queue_rolls(attack=1)
    await game.aki.select_options(MENU, "Shove → Thug · about 80%")
    assert (await game.get_fighter("Thug")).posture is Posture.PRONE


async def test_every_target_of_a_large_fight_is_reachable_by_paging(game, dice):
    await start_brawl(game, count=40)
    await game.aki.click_button("Manoeuvre")
    await game.aki.select_options(MENU, "Shove")
    await game.aki.select_options("Target", "More")
    dice.queue_rolls(attack=1)
    await game.aki.select_options("Target", "Thug 40")
    assert (await game.get_fighter("Thug 40")).posture is Posture.PRONE


@pytest.mark.parametrize("entry_point", ["Manoeuvre", "Attack", "Other action", "refusal"])
async def test_npc_grabs_by_taps_and_the_captive_finds_break_free(game, dice, entry_point):
    await start_brawl(game, count=1)
    await game.gm("gm next")
    await game.gm.click_button("Manoeuvre")
    await game.gm.select_options(MENU, "Grab")
    assert "Thug tries Grab on Aki" in (await game.gm.click_button("Choose")).public
    dice.queue_rolls(attack=1, manoeuvre=1)
    await game.aki.click_button("Dodge")
    if entry_point == "refusal":
        response = await game.aki("manoeuvre", name="grab")
        assert "is held" in response.error
    else:
        response = await game.aki.click_button(entry_point)
    assert response.labels.count("Break free") == 1
    await game.aki.click_button("Break free")
    assert (await game.get_fighter("Aki")).holder_id is None


async def test_panel_refuses_an_ended_turn_and_a_user_without_a_fighter(game):
    await start_brawl(game)
    await game.aki.click_button("Manoeuvre")
    await game.aki.select_options(MENU, "Grab")
    await game.gm("gm next")
    assert "turn" in (await game.aki.click_button("Choose")).error
    assert "Join" in (await game.admin.click_button("Manoeuvre")).labels


async def test_grenade_warns_of_an_ally_who_then_gets_a_blast_prompt(game, dice):
    await start_grenade_fight(game)
    assert "Catches **Thug 1**" in (await game.ben.click_buttons("Attack", "Grenade")).private
    page = await game.ben.select_options("Who stands in it", "Thug 1", "Thug 2", "Aki")
    assert "Friendly fire: **Aki**" in page.private
    dice.queue_rolls(area=1)
    await game.ben.click_button("Use it anyway")
    prompt, _ = game.aki.find_component("Dive")
    assert "Aki is in the blast: grenade" in prompt.content
    assert [button.label for button in get_components(prompt)] == ["Dodge 2", "Dive 5", "Take it", "Always my best"]
    assert "cannot be parried" in (await game.aki("defend", how="parry")).error
    await game.aki.click_button("Dive")
    assert (await game.get_fighter("Aki")).posture is Posture.PRONE and await count_grenades(game) == 0


async def test_area_on_a_map_is_moved_by_arrows_and_by_form(game, dice):
    await start_grenade_fight(game, has_map=True)
    await game.ben.click_button("Manoeuvre")
    page = await game.ben.select_options(MENU, "Grenade")
    assert "to land on H2" in page.private and "Catches **Thug 1, Thug 2**" in page.private
    assert page.messages[0].attachments and "Use it!" in page.labels
    assert "Friendly fire: **Ben**" in (await game.ben.click_button("←")).private
    form = await game.ben.click_button("Cell")
    assert "off the map" in (await game.ben.submit_form(form, cell="Z9")).error
    assert "to land on I3" in await enter_cell(game.ben, "i3")
    dice.queue_rolls(area=1)
    assert "I3" in (await game.ben.click_button("Use it!")).public


async def test_panel_omits_fighters_that_fog_hides(game):
    await start_grenade_fight(game, has_map=True)
    await game.gm("map paint", cells="E1:E6", terrain="wall")
    await game.gm("map fog", enabled=True)
    await game.ben.click_button("Manoeuvre")
    assert not [label for label in list_options(game.ben) if label.startswith(("Grab", "Take aim"))]
    await game.ben.select_options(MENU, "Grenade")
    text = await enter_cell(game.ben, "D2")
    assert "to land on D2" in text and "Thug" not in text
    assert list_options(game.ben, "Where it lands") == ["Aki", "Ben"]


@pytest.mark.parametrize("method", ["button", "reaction", "command"])
@pytest.mark.parametrize(("defence", "emoji"), [("Dive", "🤸"), ("Counter", "🗡️")])
async def test_dive_and_counter_answer_a_prompt(game, dice, method, defence, emoji):
    await start_brawl(game)
    await game.gm("gm next")
    prompt = (await game.gm("attack", as_="Thug 1", target="Aki")).messages[0]
    assert [button.label for button in get_components(prompt) if button.style.name == "primary"] == ["Parry 3"]
    assert f"**{defence}**" in prompt.embeds[0].description
    dice.queue_rolls(attack=[100, 1])
    if method == "button":
        await game.aki.click_button(defence)
    elif method == "reaction":
        await game.aki.add_reaction(prompt, emoji)
    else:
        await game.aki("defend", how=defence.lower())
    is_prone = (await game.get_fighter("Aki")).posture is Posture.PRONE
    assert (is_prone, bool((await game.get_fighter("Thug 1")).wounds)) == (defence == "Dive", defence == "Counter")


async def test_blast_prompt_shows_the_divisor_of_an_outer_band(game, dice):
    await start_grenade_fight(game, has_map=True)
    dice.queue_rolls(area=1)
    await game.ben("manoeuvre", name="grenade", target="F2")
    assert "grenade, power ÷ 4" in get_text(game.ben.find_component("Dive")[0])


async def test_custom_manoeuvre_of_an_npc_is_offered_to_the_gm_until_it_is_used_up(game, dice):
    await game.gm("library create", kind="manoeuvre", name="**Frost", effects="prone", range_=10, blast=3)
    await game.gm("library edit", name="**Frost", field="uses", value="1")
    await game.gm("library create", kind="npc", name="Drake")
    await game.gm("library edit", name="Drake", field="manoeuvres", value="**Frost")
    await start_brawl(game, before_begin=lambda: game.gm("gm add", template="Drake"))
    await game.gm("gm next")
    await game.gm.click_buttons("GM", "Manoeuvre")
    await game.gm.select_options("Who acts", "Drake")
    assert r"\*\*Frost · 1 left" in (await game.gm.select_options(MENU, "**Frost · 50% · 1 left")).private
    dice.queue_rolls(area=1)
    await game.gm.click_button("Use it!")
    await game.aki.click_button("Take it")
    assert (await game.get_fighter("Aki")).posture is Posture.PRONE
    await game.gm("gm next")
    await game.gm("gm next")
    assert not any("Frost" in label for label in await game.gm.get_suggestions("manoeuvre", "name", as_="Drake"))
    assert "no use of" in (await game.gm("manoeuvre", name="**Frost", target="Ben", as_="Drake")).error


async def test_duel_allows_manoeuvres_but_no_modifier(game):
    await start_duel(game)
    assert "GM" in (await game.aki("manoeuvre", name="guard", modifier=5)).error
    await game.aki.click_button("Manoeuvre")
    await game.aki.select_options(MENU, "Guard")
    fighter = (await game.load_record()).find_owned_fighter(game.aki.id)
    assert [effect.name for effect in fighter.effects] == ["Guard"]


async def test_match_limits_the_named_targets_of_an_area(game):
    await start_duel(game)
    action = UseManoeuvre((await game.load_record()).find_owned_fighter(game.aki.id).id, "grenade", (1, 2, 3, 4))
    with pytest.raises(UserError) as raised:
        await game.sessions.submit_request(game.guild.id, game.channel.id, Requester(game.aki.id), action)
    assert raised.value.reason == "match.too_many_targets"


@pytest.mark.parametrize(("shoot", "is_warned"), [(0, True), (16, False)])
async def test_attack_panel_and_odds_give_the_chance_of_hitting_a_human_shield(game, dice, shoot, is_warned):
    await game.gm("fight start")
    await game.ben("fight join", name="Ben", shoot=shoot, weapon="pistol")
    await game.gm("gm add", name="Thug")
    await game.gm("gm add", name="Hostage", side="Neutral")
    await game.gm("gm begin", first="Enemies")
    dice.queue_rolls(attack=1)
    await game.gm("manoeuvre", name="grab", target="Hostage")
    for response in (await game.ben.click_button("Attack"), await game.ben("odds", target="Thug")):
        assert ("**10%** to hit **Hostage**" in response.private) is is_warned


async def test_first_aid_is_listed_first_when_an_ally_needs_it(game):
    await start_brawl(game)
    await game.gm("gm set", target="Ben", field="unconscious", value="yes")
    await game.aki.click_button("Manoeuvre")
    assert list_options(game.aki)[0] == "First aid → Ben · 50%"


async def test_area_with_no_enemy_in_range_starts_at_its_range_toward_the_nearest(game):
    await start_grenade_fight(game)
    await game.gm("map load", size="60x6")
    for name, cell in {"Ben": "A2", "Aki": "A6", "Thug 1": "BH2", "Thug 2": "BH6"}.items():
        await game.gm("map place", fighter=name, cell=cell)
    await game.ben.click_button("Manoeuvre")
    page = (await game.ben.select_options(MENU, "Grenade")).private
    assert "to land on AE2" in page and "It catches nobody" in page


@pytest.mark.parametrize("preset", ["Warehouse", "Tavern"])
async def test_neutral_added_before_the_players_does_not_take_their_start_area(game, preset):
    await game.gm("fight start")
    await game.gm("gm add", name="Hostage", side="Neutral")
    await game.gm("map load", preset=preset)
    battle_map = (await game.load_record()).fight.state.battle_map
    assert (await game.get_fighter("Hostage")).cell not in layout.list_start_cells(battle_map, 1)
