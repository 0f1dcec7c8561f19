from statistics import mean

import pytest
from msgspec.structs import replace

from rules.ai.difficulty import rate_encounter
from rules.ai.first_stage import MAX_NPC_COUNT, DefaultPlayerRunner, build_arena_fight, choose_default_action
from rules.ai.ladder import select_encounter
from rules.ai.levels import Level
from rules.core.enums import PLAYERS
from rules.mechanics import turns
from rules.model.actions import Attack, Join
from rules.model.catalogue import get_builtin_catalogue
from rules.model.encounters import get_builtin_encounter
from rules.model.fight import Fight
from rules.model.rulebook import get_standard_rulebook
from rules.model.sheet import Armour
from tests.support.sample_fights import apply_actions, get_builtin_sheet

SHEET = get_builtin_sheet("Duellist")


def measure_win_chance(stage, seed):
    """Select an encounter, and rate it again with independent dice."""
    encounters = get_builtin_catalogue().encounters
    encounter = select_encounter(get_standard_rulebook(), SHEET, encounters, Level.NORMAL, stage, seed).encounter
    fight = apply_actions(Fight(get_standard_rulebook()), Join(SHEET))
    return rate_encounter(fight, encounter, Level.NORMAL, seed=99, budget=8_000).win_chance


def test_a_later_stage_is_harder():
    first_chance, later_chance = (mean(measure_win_chance(stage, seed) for seed in range(2)) for stage in (1, 8))
    assert first_chance > 0.6 > later_chance


def test_a_stronger_sheet_meets_more_npcs():
    weak_sheet = replace(SHEET, forms=(replace(SHEET.forms[0], brawl=0, acrobatics=0),))
    weak_count, strong_count = (
        select_encounter(
            get_standard_rulebook(), sheet, [get_builtin_encounter("Back alley")], Level.NORMAL, 1, 1
        ).encounter.npc_count
        for sheet in (weak_sheet, SHEET)
    )
    assert weak_count < strong_count


def test_an_encounter_that_is_always_won_gets_the_most_npcs():
    sheet = replace(SHEET, armour=Armour(99, 99, 99), forms=(replace(SHEET.forms[0], brawl=30, acrobatics=30),))
    rating = select_encounter(get_standard_rulebook(), sheet, [get_builtin_encounter("Vermin")], Level.NORMAL, 2, 1)
    assert (rating.win_chance, rating.encounter.npc_count) == (1, 8)


@pytest.mark.parametrize(("level", "min_win_count", "max_win_count"), [(Level.EASY, 75, 95), (Level.NORMAL, 58, 82)])
def test_first_stage_is_fair_for_a_player_who_accepts_the_defaults(level, min_win_count, max_win_count):
    rules, win_count = get_standard_rulebook(), 0
    for seed in range(4):
        encounter = select_encounter(rules, SHEET, get_builtin_catalogue().encounters, level, 1, seed).encounter
        assert encounter.npc_count <= MAX_NPC_COUNT
        fight = build_arena_fight(rules, SHEET, encounter)
        runner = DefaultPlayerRunner(fight, 99 + seed, lambda _: level)
        playouts = [runner.run_playout(fight, 30, lambda: True) for _ in range(25)]
        win_count += sum(turns.get_fighting_sides(playout.fight.fighters) == {PLAYERS} for playout in playouts)
    assert min_win_count <= win_count <= max_win_count


@pytest.mark.parametrize("name", ["Duellist", "Guardian", "Wolfkin"])
def test_first_stage_lets_a_melee_fighter_attack_in_the_first_turn(name):
    rules, sheet = get_standard_rulebook(), get_builtin_sheet(name)
    encounters = [get_builtin_encounter("Arrows from the ridge"), get_builtin_encounter("Stampede")]
    encounter = select_encounter(rules, sheet, encounters, Level.EASY, 1, 0).encounter
    fight = build_arena_fight(rules, sheet, encounter)
    assert encounter.name == "Stampede"
    assert isinstance(choose_default_action(fight, fight.fighters[min(fight.fighters)]), Attack)
