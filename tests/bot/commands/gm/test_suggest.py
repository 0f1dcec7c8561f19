"""`/gm suggest`: rated encounters, and the button that adds one."""

import re

import pytest

from bot import simulation_worker
from bot.locales import get_localizer
from rules.ai.difficulty import Rating, scale_encounter


async def start_party(game):
    await game.gm("fight start")
    await game.aki("fight join", character="Duellist")


@pytest.fixture
def win_counts(game, monkeypatch):
    """Run the job in this process. Each encounter has 3 NPCs, and wins the next count of 100 playouts, or else 60."""
    counts = []

    def rate_encounter(fight, encounters, *arguments):
        encounter = scale_encounter(encounters[0], 3)
        return [Rating(encounter, counts.pop(0) if counts else 60, 100)]

    async def run_job(queue_key, job):
        return job()

    monkeypatch.setattr(simulation_worker, "suggest_encounters", rate_encounter)
    monkeypatch.setattr(game.sessions.opponent.workers, "run_job", run_job)
    return counts


async def test_the_button_adds_the_rated_head_count(game):
    game.env.settle_timeout = 120
    game.settings.forecast_seconds = 0.01
    await start_party(game)
    response = await game.gm("gm suggest", difficulty="easy")
    assert not response.public
    head_count = int(re.search(r"The party wins \*\*\d+%.*\n-# └ (\d+) NPC", response.private)[1])
    await game.gm.click_button("Add ")
    fighters = (await game.load_record()).fight.fighters.values()
    assert sum(fighter.npc and not fighter.is_neutral for fighter in fighters) == head_count


async def test_only_encounters_of_the_difficulty_are_offered(game, win_counts):
    await start_party(game)
    win_counts += [95, 61, 10, 62, 63]
    response = await game.gm("gm suggest")
    assert re.findall(r"\*\*(\d+)%", response.private) == ["61", "62", "63"]
    assert len(response.labels) == 3


async def test_it_says_when_no_encounter_matches(game, win_counts):
    await start_party(game)
    response = await game.gm("gm suggest", difficulty="deadly")
    assert "None of the encounters tried came out deadly" in response.private and "(fair)" in response.private


async def test_it_needs_a_party(game):
    await game.gm("fight start")
    assert "no party" in (await game.gm("gm suggest")).error


async def test_a_restricted_gm_gets_only_their_own_encounters(game, win_counts):
    channel = game.guild.create_text_channel("other")
    aki = game.aki.in_channel(channel)
    await aki("fight start")
    await game.ben.in_channel(channel)("fight join", character="Archer")
    await aki("gm suggest")
    await start_party(game)
    assert "only your own NPCs, encounters and saved maps" in (await aki.click_button("Add ")).error
    assert "only your own NPCs, encounters and saved maps" in (await aki("gm suggest")).error
    await aki("library create", kind="npc", name="Pet")
    await aki("library create", kind="encounter", name="Pack", troops="Pet")
    assert (await aki("gm suggest")).labels == ["Add Pack"]
    assert "Pet 1, Pet 2, Pet 3" in (await aki.click_button("Add Pack")).public


async def test_the_button_of_a_deleted_encounter_is_refused(game, win_counts, monkeypatch):
    await start_party(game)
    monkeypatch.setattr("bot.inputs.entry_lookup.list_builtin_entries", lambda kinds, language: [])
    await game.gm("library create", kind="npc", name="Pet")
    await game.gm("library create", kind="encounter", name="Pack", troops="Pet")
    await game.gm("gm suggest")
    await game.gm("library delete", name="Pack")
    await game.gm.click_button("Delete")
    assert get_localizer("en")("refusal.library.gone") in (await game.gm.click_button("Add Pack")).error
