"""The built-in catalogue's encounters."""

from random import Random

import pytest

from rules.core.enums import Standing
from rules.core.names import normalize_name
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.mechanics import turns
from rules.model.actions import Begin, EditField, Join, Volley
from rules.model.catalogue import get_builtin_catalogue
from rules.model.encounters import build_add_action
from rules.model.events import FightDecided
from tests.support.rules_game import RulesFixture

CATALOGUE = get_builtin_catalogue()
MAX_ROUNDS = 60
each_encounter = pytest.mark.parametrize("encounter", CATALOGUE.encounters, ids=lambda encounter: encounter.name)


def test_template_names_are_translated_and_unique():
    templates = (*CATALOGUE.npcs, *CATALOGUE.encounters, *CATALOGUE.ready_made)
    assert len({normalize_name(name) for entry in templates for name in entry.aliases}) == 2 * len(templates)


@each_encounter
def test_encounter_has_a_description_in_each_language(encounter):
    assert encounter.get_description("en") and not encounter.get_description("ja").isascii()


@each_encounter
@pytest.mark.parametrize(("party_size", "npc_count"), [(1, 1), (1, 2), (3, 4), (6, 12)])
def test_volley_plays_the_encounter_to_a_decision(encounter, party_size, npc_count):
    rng = Random(f"{encounter.name} {npc_count}")
    game = RulesFixture(begin=False).apply_action(*map(Join, rng.choices(CATALOGUE.ready_made, k=party_size)))
    game.apply_action(
        *(EditField((fighter.name,), "standing_order", Standing.BEST) for fighter in game.fight.fighters.values()),
        build_add_action(encounter, "ja", npc_count / encounter.npc_count),
        Begin(),
    )
    fight, events, dice = game.fight, (), RandomDice(rng)
    assert sum(not fighter.is_neutral for fighter in fight.fighters.values()) == party_size + npc_count
    assert len(turns.get_fighting_sides(fight.fighters)) == 2

    while not any(isinstance(event, FightDecided) for event in events):
        assert fight.state.round < MAX_ROUNDS
        ambushers = [
            fighter
            for fighter in fight.fighters.values()
            if fighter.hidden and turns.is_ready(fight.state, fight.fighters, fighter)
        ]
        attackers = ambushers or turns.list_awaited_fighters(fight.state, fight.fighters)
        fight, events = apply_action(fight, Volley(tuple(fighter.id for fighter in attackers)), dice)
