"""The chase actions, by command and on the driving panel."""

import pytest

from tests.support.forms import submit_changes
from tests.support.game import read_files


async def start_chase(game, *, gap=0, first="Players"):
    """Aki drives Van with Ben aboard, and Bandit 1 drives Sedan `gap` metres ahead. Both are cars at 80 km/h."""
    await game.start_skirmish(begin=False, acrobatics=7)
    await game.gm("gm vehicle", model="car", name="Van", driver="Aki", crew="Ben", speed=80, position=0)
    await game.gm("gm vehicle", model="car", name="Sedan", driver="Bandit 1", crew="Bandit 2", speed=80, position=gap)
    await game.gm("gm begin", first=first)


async def get_vehicle(game, name):
    return next(vehicle for vehicle in (await game.load_record()).fight.state.vehicles.values() if vehicle.name == name)


async def test_panel_offers_only_legal_options(game):
    await start_chase(game, gap=40)
    panel = await game.aki.click_button("Drive")
    assert panel.labels == ["Stop", "120 km/h", "Race"]
    assert "**Sedan** is 40 m ahead" in panel.private and "gain up to 48 m" in panel.private
    assert (await game.ben.click_button("Drive")).labels == ["Shoot"]


async def test_panel_stays_open_after_a_speed_change(game):
    await start_chase(game)
    await game.aki.click_button("Drive")
    response = await game.aki.click_button("120 km/h")
    assert "120 km/h" in response.public
    assert "Win: deal 15, take 4" in response.private and "Lose: deal 6, take 11" in response.private
    assert "keeps pace with Sedan at **80 km/h**" in (await game.aki.click_button("Keep pace")).public


async def test_ram_odds_and_result_hide_the_npc_driver_numbers(game, dice):
    await start_chase(game)
    assert "Ram Sedan **90%**" in (await game.aki.click_button("Drive")).private
    assert await game.aki.get_suggestions("vehicle ram", "target") == ["Sedan · about 90%"]
    assert await game.gm.get_suggestions("vehicle ram", "target", as_="Aki") == ["Sedan · 20%"]
    dice.queue_rolls(check=[5, 1])
    result = (await game.aki.click_button("Ram")).public
    assert "A solid ram" in result and "Sedan takes **11** (11/30)" in result and "Van takes **4** (4/30)" in result
    assert "Control 🎲 1: kept." in result and "%" not in result


async def test_wrecking_ram_is_undone_whole(game, dice):
    await start_chase(game)
    await game.gm("gm damage", target="Sedan", power=30)
    before = (await game.load_record()).fight
    dice.queue_rolls(check=5, location=[10, 10])
    result = (await game.aki("vehicle ram")).public
    assert "Sedan is wrecked" in result and "**Bandit 2**, torso" in result
    assert not (await game.get_fighter("Bandit 1")).is_fighting
    await game.gm("gm undo")
    after = (await game.load_record()).fight
    assert (after.state.vehicles, after.fighters) == (before.state.vehicles, before.fighters)


async def test_tyre_by_command_and_panel(game, dice):
    await start_chase(game, gap=10)
    assert await game.ben.get_suggestions("attack", "aim", target="Sedan") == ["tyre −4"]
    assert "tyre −4" not in await game.ben.get_suggestions("attack", "aim", target="Bandit 1")
    assert "Bursts the tyre" in (await game.ben("odds", target="Sedan", aim="tyre")).private
    assert "Only a vehicle has tyres" in (await game.ben("attack", target="Bandit 1", aim="tyre")).error
    await game.ben.click_button("Drive")
    dice.queue_rolls(attack=1, check=100)
    result = (await game.ben.click_button("Shoot")).public
    assert "Tyre burst" in result and "Sedan is out of control" in result
    assert "flat tyre" in game.get_board_text()


async def test_leap_lands_or_falls(game, dice):
    await start_chase(game)
    await game.gm("vehicle escape", vehicle="Sedan", gap=300)
    assert "`/vehicle leap`" in (await game.ben("vehicle board", vehicle="Sedan")).error
    dice.queue_rolls(check=100, location=10)
    assert "Falls to the road" in (await game.ben("vehicle leap")).public
    assert (await game.get_fighter("Ben")).vehicle_id is None
    await game.gm("gm undo")
    assert "Leap to Sedan **30%**" in (await game.ben.click_button("Drive")).private
    dice.queue_rolls(check=30)
    await game.ben.click_button("Leap")
    assert (await game.get_fighter("Ben")).vehicle_id == (await get_vehicle(game, "Sedan")).id


async def test_ram_is_queued_from_the_menu(game, dice):
    await start_chase(game, first="Enemies")
    await game.aki.click_buttons("Menu", "Drive")
    assert "**Ram** (Sedan)" in (await game.aki.click_button("Ram")).private
    dice.queue_rolls(check=[5, 1])
    await game.gm("gm next")
    assert (await get_vehicle(game, "Sedan")).damage == 11


async def test_escape_gap_by_command_and_gm_panel(game):
    await start_chase(game, gap=100)
    assert "GM" in (await game.aki("vehicle escape", vehicle="Sedan", gap=100)).error
    await game.gm("vehicle escape", vehicle="Sedan", gap=500)
    assert "escape gap 500 m" in game.get_board_text()
    await game.gm("gm panel")
    await game.gm.click_buttons("More", "Driving")
    await submit_changes(game.gm, await game.gm.click_button("Escape gap"), gap="100")
    await game.gm("gm next")
    result = (await game.gm("gm next")).public
    assert "Sedan gets away" in result and "are gone with it" in result
    assert (await game.get_fighter("Bandit 2")).out


async def test_hidden_vehicle_is_neither_offered_nor_announced(game):
    await game.start_skirmish(begin=False)
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm("gm vehicle", model="car", name="Van", driver="Aki", speed=80, position=0)
    await game.gm("gm vehicle", model="car", name="Ghost", driver="Lurker", speed=60, position=0)
    await game.gm("gm begin", first="Players")
    assert not (await game.gm("vehicle escape", vehicle="Ghost", gap=100)).public
    assert "Ghost" not in (await game.aki.click_button("Drive")).private
    assert await game.aki.get_suggestions("vehicle ram", "target") == []
    assert "no other vehicle" in (await game.aki("vehicle ram")).error
    result = (await game.gm("vehicle pace", target="Ghost", as_="Aki")).public
    assert "60 km/h" in result and "Ghost" not in result


@pytest.mark.parametrize("log_format", ["md", "html"])
async def test_log_records_a_ram_in_japanese(game, dice, log_format):
    await start_chase(game)
    dice.queue_rolls(check=[5, 100])
    await game.aki("vehicle ram")
    game.switch_to_japanese()
    (log,) = (await read_files(await game.aki("fight log", format=log_format))).values()
    assert "体当たり成功" in log.decode() and "Sedanは制御不能" in log.decode()
