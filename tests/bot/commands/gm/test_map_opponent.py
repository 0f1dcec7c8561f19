"""Volley and /gm suggest in a fight that has a map."""

import pytest

from bot import simulation_worker
from bot.locales import LANGUAGES, get_localizer
from rules.ai.difficulty import EncounterDifficulty
from rules.ai.forecast import run_forecast
from rules.ai.levels import Level
from rules.model.encounters import get_builtin_encounter
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.support.map_game import YARD, start_map_skirmish


async def start_mapped_fight(game):
    await game.gm("fight start")
    await game.aki("fight join", character="Duellist")
    await game.gm("map load", preset="Warehouse")


@pytest.mark.parametrize("language", LANGUAGES)
async def test_details_gives_the_gm_the_reason_for_a_move(game, language):
    localizer = game.switch_to_japanese() if language == "ja" else get_localizer("en")
    await start_mapped_fight(game)
    await game.gm("gm add", template="Guard")
    await game.gm("gm begin")
    await game.gm("gm next")
    await game.gm("gm volley")
    (guard,) = (fighter for fighter in (await game.load_record()).fight.fighters.values() if fighter.npc)
    expected = localizer("explain.move", cell=guard.cell.name, purpose=localizer("move_purpose.advance"))
    assert expected in (await game.gm.click_button(localizer("button.details"))).private


async def test_ratings_use_the_map_and_skip_encounters_with_vehicles(game):
    await start_mapped_fight(game)
    fight = (await game.load_record()).fight
    encounters = [get_builtin_encounter(name) for name in ("Getaway car", "Vermin")]
    ratings = simulation_worker.rate_encounters(fight, encounters, EncounterDifficulty.EASY, Level.EASY, 0, 2, 60)
    assert list(ratings) == [1]
    assert ratings[1].playout_count


async def test_forecast_under_fog_decides_a_fight_whose_sides_start_out_of_sight(game):
    await start_map_skirmish(game, YARD, {"Aki": "H4", "Bandit 1": "K2"}, has_fog=True)
    fight = FightView((await game.load_record()).fight, Viewer(is_gm=True)).fight
    forecast = run_forecast(fight, 0, Level.EASY, playouts=3)
    assert (sum(forecast.wins.values()), forecast.undecided_count) == (3, 0)


async def test_ratings_under_fog_equal_those_without_it(game):
    await start_mapped_fight(game)

    async def rate_vermin():
        fight = FightView((await game.load_record()).fight, Viewer(is_gm=True)).fight
        encounters = [get_builtin_encounter("Vermin")]
        return simulation_worker.rate_encounters(fight, encounters, EncounterDifficulty.EASY, Level.EASY, 0, 2, 60)

    expected = await rate_vermin()
    await game.gm("map fog")
    assert await rate_vermin() == expected
