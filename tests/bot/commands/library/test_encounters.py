"""Encounters with vehicles, cover and descriptions, and NPC temperaments, through commands."""

from rules.core.enums import Cover, Temperament
from tests.support.characters import load_library


async def test_crewed_encounter_is_added_and_undone_in_one_step(game):
    await game.start_skirmish(begin=False)
    before = (await game.load_record()).fight
    await game.gm("gm add", template="Getaway car")
    (car,) = (await game.load_record()).fight.state.vehicles.values()
    assert car.driver == (await game.get_fighter("Wheelman")).id
    assert (await game.get_fighter("Triggerman")).vehicle_id == car.id
    assert (await game.get_fighter("Aki")).position == 0

    await game.gm("gm undo")
    after = (await game.load_record()).fight
    assert (after.fighters, after.state.vehicles) == (before.fighters, {})


async def test_encounter_is_added_in_the_fight_language(game):
    game.switch_to_japanese()
    await game.gm("fight start")
    await game.gm("gm add", template="逃走車", count=2)
    fight = (await game.load_record()).fight
    assert [vehicle.name for vehicle in fight.state.vehicles.values()] == ["乗用車", "乗用車 2"]
    assert [fighter.group for fighter in fight.fighters.values()].count("逃がし屋") == 1


async def test_editing_troops_keeps_cover_and_vehicles(game):
    gm = game.gm
    await gm("library create", kind="encounter", name="Heist", from_="Getaway car")
    shown = (await gm("library edit", name="Heist", field="troops", value="Wheelman, Gangster x4")).private
    assert "Wheelman ×1 (📍20 m, aboard: car, leader)" in shown and "Gangster ×4 (📍20 m, aboard: car)" in shown
    assert "> The alarm is still ringing" in shown and "players' position 📍0 m" in shown

    await gm("library create", kind="encounter", name="Docks", from_="Warehouse shootout", troops="Enforcer x2")
    assert "partial cover, cover's durability 4" in (await gm("library show", name="Docks")).private
    await gm("fight start")
    await gm("gm add", template="Docks")
    enforcer = await game.get_fighter("Enforcer 2")
    assert (enforcer.cover, enforcer.cover_durability) == (Cover.PARTIAL, 4)


async def test_editing_a_description_replaces_both_languages(game):
    await game.gm("library create", kind="encounter", name="Cellar", from_="Vermin")
    await game.gm("library edit", name="Cellar", field="opening line", value="Rats,\n everywhere.")
    await game.gm("library edit", name="Cellar", field="プレイヤーの位置", value="-5")
    assert "200" in (await game.gm("library edit", name="Cellar", field="opening line", value="x" * 201)).error
    (encounter,) = (await load_library(game.gm)).encounters
    assert (encounter.get_description("ja"), encounter.player_position) == ("Rats, everywhere.", -5)


async def test_temperament_is_created_and_edited_in_the_library(game):
    gm = game.gm
    response = await gm("library create", kind="npc", name="Ghoul", temperament="brute", finishes_fallen=True)
    assert "Temperament: brute\nFinishes the fallen" in response.private
    assert "coward" in await gm.get_suggestions("library edit", "value", name="Ghoul", field="temperament")
    assert "soldier" in (await gm("library edit", name="Ghoul", field="temperament", value="sleepy")).error
    await gm("library edit", name="Ghoul", field="戦闘傾向", value="臆病")
    await gm("library edit", name="Ghoul", field="finishes the fallen", value="no")
    (ghoul,) = (await load_library(gm)).npcs
    assert (ghoul.temperament, ghoul.finishes_fallen) == (Temperament.COWARD, False)


async def test_temperament_set_in_a_fight_is_shown_only_to_the_gm(game):
    await game.start_skirmish()
    for field, value in (("temperament", "boss"), ("finishes the fallen", "yes")):
        response = await game.gm("gm set", target="Bandit 1", field=field, value=value)
        assert field in response.private and value in response.private and field not in response.public
    assert (
        "Temperament: boss\nOut at a serious wound\nFinishes the fallen"
        in (await game.gm("status", fighter="Bandit 1")).private
    )
    player_status = (await game.aki("status", fighter="Bandit 1")).private
    assert "Bandit 1" in player_status and "boss" not in player_status and "fallen" not in player_status

    await game.gm("gm set", target="Bandit 1", field="temperament", value="none")
    assert (await game.get_fighter("Bandit 1")).temperament is None
