"""The default maps of matches, and the cells in which their fighters start."""

import pytest

from rules.ai.first_stage import build_arena_fight
from rules.core.enums import Cover
from rules.map import lines
from rules.map.geometry import get_geometry
from rules.mapgen.match_maps import find_duel_cells, get_arena_map_name, has_vehicles, place_encounter
from rules.mapgen.presets import get_builtin_maps
from rules.mechanics import movement
from rules.model.catalogue import get_builtin_catalogue
from rules.model.encounters import build_add_action, get_builtin_encounter
from rules.model.rulebook import get_standard_rulebook
from tests.support.sample_fights import get_builtin_sheet


@pytest.mark.parametrize("encounter", get_builtin_catalogue().encounters, ids=lambda encounter: encounter.name)
def test_encounter_has_a_map_only_in_the_arena_and_only_without_vehicles(encounter):
    assert (get_arena_map_name(encounter, None) in get_builtin_maps()) is not has_vehicles(encounter)
    assert build_add_action(encounter, "en").battle_map is None


@pytest.mark.parametrize("map_name", get_builtin_maps())
def test_troops_start_at_about_their_distances(map_name):
    encounter = place_encounter(get_builtin_encounter("Highway robbery"), map_name)
    fight = build_arena_fight(get_standard_rulebook(), get_builtin_sheet("Guardian"), encounter)
    player, bandit, _, javelineer = fight.fighters.values()
    assert 6 <= movement.get_distance(fight.state, player, bandit) <= 10
    assert 12 <= movement.get_distance(fight.state, player, javelineer) <= 18


@pytest.mark.parametrize("map_name", get_builtin_maps())
def test_duel_cells_have_clear_lines_and_are_within_one_walk(map_name):
    geometry = get_geometry(get_builtin_maps()[map_name])
    cells = find_duel_cells(geometry.battle_map)
    for start, end in (cells, cells[::-1]):
        assert lines.get_line_cover(geometry, start, end) is Cover.NONE
        assert 14 <= geometry.find_paths(start).get_metres(end) <= 20
