"""The computer opponent's reasons in Details."""

from random import Random

import pytest

from bot.locales import get_localizer
from bot.views.events.details import render_details
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.model.actions import Begin
from rules.visibility.redaction import Viewer, redact_events
from tests.support.rendering import get_rendered_text
from tests.support.sample_fights import apply_actions, build_fight, get_builtin_sheet


@pytest.mark.parametrize(
    ("language", "expected_texts"),
    [
        ("en", ("level: hard", "**Guard** (soldier", "Guardian · sword", "takes down", "beast")),
        ("ja", ("強さ：むずかしい", "**Guard**（冷静", "Guardian · 剣", "戦闘不能", "獣")),
    ],
)
def test_details_gives_a_gm_the_alternatives_and_a_player_nothing(language, expected_texts):
    fight, ids = build_fight([get_builtin_sheet("Guardian")], map(get_builtin_sheet, ("Guard", "Wolfkin")))
    fight = apply_actions(fight, Begin(first="Enemies"))
    _, events = apply_action(fight, plan_turn(fight, ids[1:], Level.HARD, 0), RandomDice(Random(0)))
    localizer = get_localizer(language)
    text = get_rendered_text(render_details(redact_events(events, Viewer(is_gm=True)), localizer))
    assert [expected for expected in expected_texts if expected not in text] == []
    assert (text.count("\n- `+"), text.count("✅")) == (6, 2)
    player_events = redact_events(events, Viewer(owned_ids=frozenset(ids[:1]), open_numbers=True))
    assert get_rendered_text(render_details(player_events, localizer)) == localizer("details.nothing")


@pytest.mark.parametrize(("language", "expected_name"), [("en", "Fire breath"), ("ja", "炎のブレス")])
def test_details_names_a_chosen_manoeuvre(language, expected_name):
    party = [get_builtin_sheet(name) for name in ("Duellist", "Archer", "Gunslinger")]
    fight, ids = build_fight(party, [get_builtin_sheet("Fire drake")])
    fight = apply_actions(fight, Begin(first="Enemies"))
    _, events = apply_action(fight, plan_turn(fight, ids[3:], Level.HARD, 0), RandomDice(Random(0)))
    text = get_rendered_text(render_details(redact_events(events, Viewer(is_gm=True)), get_localizer(language)))
    (chosen_line,) = (line for line in text.splitlines() if line.startswith("- `+") and line.endswith("✅"))
    assert expected_name in chosen_line
