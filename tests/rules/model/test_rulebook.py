"""House rules."""

import pytest

from rules.core.enums import DamageType
from rules.core.errors import UserError
from rules.mechanics import checks
from rules.model import rulebook


def test_an_override_changes_only_what_it_names():
    rules = rulebook.build_rulebook([{"chance": {"most": 95}, "multipliers": {"torso": {"cutting": 2}}}])
    assert (checks.get_chance(rules, 9), checks.get_chance(rules, -9)) == (95, 10)
    assert [rules.multipliers["torso"][kind] for kind in DamageType] == [1, 2, 2, 1]
    assert rulebook.get_standard_rulebook().chance.most == 90


def test_roll_table_is_replaced_not_merged():
    rules = rulebook.build_rulebook([{"locations": {"３〜１７": "torso", "18": "head"}}])
    assert set(rules.location_results.values()) == {"torso", "head"}


@pytest.mark.parametrize(
    ("overrides", "reason", "params"),
    [
        ({"locations": {"3-16": "torso"}}, "table.gap", {"table": "locations", "rolls": [17, 18]}),
        ({"criticals": {"3-9": "dies", "9-18": "scar"}}, "table.overlap", {"table": "criticals", "rolls": [9]}),
        ({"locations": {"2-18": "torso"}}, "table.span", {"table": "locations", "span": "2-18"}),
        ({"aims": {"nose": -1}}, "field.unknown", {"field": "aims.nose"}),
        ({"switches": {"unaimed": "head"}}, "field.wrong", {"field": "switches.unaimed"}),
        ({"chance": {"most": 101}}, "field.too_big", {"field": "chance.most", "limit": 100}),
        ({"chance": {"least": 95}}, "table.disorder", {"table": "chance"}),
        ({"ranges": [{"times": 1}]}, "field.missing", {"field": "ranges[0].to_hit"}),
        ({"shooting": {"burst_power": float("nan")}}, "field.too_small", {"field": "shooting.burst_power", "limit": 0}),
        ({"aims": {"head": "hard"}}, "field.wrong", {"field": "aims.head"}),
        ({"multipliers": {"eye": {"bullet": 101}}}, "field.too_big", {"field": "multipliers.eye.bullet", "limit": 100}),
        ({"ranks": {"light": {"days": -1}}}, "field.too_small", {"field": "ranks.light.days", "limit": 0}),
    ],
)
def test_invalid_override_error_names_the_field(overrides, reason, params):
    with pytest.raises(UserError) as raised:
        rulebook.build_rulebook([overrides])
    assert (raised.value.reason, raised.value.params) == (reason, params)


def test_stored_values_out_of_range_are_clamped():
    bands = [{"times": times, "to_hit": -index, "divisor": 1} for index, times in enumerate((1, 2000, 3000))]
    rules = rulebook.build_rulebook([{"ranges": bands, "aims": {"eye": -5000}, "shooting": {"burst_rounds": 5000}}])
    assert [(band.times, band.to_hit) for band in rules.ranges] == [(1, 0), (1000, -1)]
    assert (rules.aims["eye"], rules.shooting.burst_rounds) == (-100, 100)
