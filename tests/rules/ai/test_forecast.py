import pickle
from itertools import count

import msgspec
import pytest

from rules.ai.forecast import Forecast, get_margin_of_error, run_forecast
from rules.ai.levels import Level
from rules.core.enums import ENEMIES, PLAYERS, Aim
from rules.core.errors import UserError
from rules.model.actions import ApplyDamage, Attack, Begin
from rules.model.catalogue import Troop
from rules.model.vehicle import VehicleModel
from tests.support.sample_fights import apply_actions, build_fight, get_builtin_sheet, make_sheet, update_fighter


def build_party_fight(*enemies, **switches):
    return build_fight(
        [get_builtin_sheet(name) for name in ("Duellist", "Guardian", "Archer", "Gunslinger")], enemies, **switches
    )


def test_counts_are_consistent_and_serializable():
    fight, ids = build_party_fight(Troop(get_builtin_sheet("Guard"), 9))
    result = run_forecast(fight, 1, playouts=30)
    assert sum(result.wins.values()) == sum(result.round_histogram) == result.playout_count - result.undecided_count
    assert result.playout_count == 30
    assert [risk.fighter.id for risk in result.risks] == ids[:4]
    assert all(risk.death_count <= risk.defeat_count >= result.wins[ENEMIES] > 0 for risk in result.risks)
    assert (
        run_forecast(pickle.loads(pickle.dumps(fight)), 1, playouts=30) == result != run_forecast(fight, 2, playouts=30)
    )
    assert pickle.loads(pickle.dumps(result)) == result
    assert msgspec.json.decode(msgspec.json.encode(result), type=Forecast) == result


def test_duel_matches_the_analytic_result():
    # Each hit kills and each attack hits half the time, so the first to strike wins 2 in 3, and 3 in 4 last one round.
    fight, ids = build_fight([make_sheet("Aki", "sword")], [make_sheet("Foe", "sword")], manoeuvres=False)
    for id_ in ids:
        fight = update_fighter(fight, id_, forms=(msgspec.structs.replace(fight.fighters[id_].form, damage_bonus=50),))
    result = run_forecast(fight, 1, Level.EASY, 1500)
    assert result.get_fraction(result.wins[PLAYERS]) == pytest.approx(2 / 3, abs=0.03)
    assert result.get_fraction(result.round_histogram[0]) == pytest.approx(3 / 4, abs=0.03)
    assert (result.median, result.risks[0].death_count) == (1, result.wins[ENEMIES])


def test_escape_is_not_a_win():
    quarry = Troop(make_sheet("Foe"), position=900, vehicle=VehicleModel("car", cruise=80), speed=80, escape_gap=100)
    fight, ids = build_fight([make_sheet("Aki")], [quarry])
    result = run_forecast(update_fighter(fight, ids[0], position=0), 1, playouts=5)
    assert (result.wins, result.undecided_count) == ({PLAYERS: 0, ENEMIES: 0}, 5)


def test_level_is_reported_and_the_margin_of_error_shrinks():
    fight, _ = build_fight([get_builtin_sheet("Duellist")], [get_builtin_sheet("Knight")])
    small, large = (run_forecast(fight, 1, Level.HARD, playouts) for playouts in (10, 90))
    assert small.level is Level.HARD
    assert small.margin_of_error > large.margin_of_error > 0
    assert get_margin_of_error(500, 1000) == pytest.approx(0.031, abs=0.0005)


def test_undecided_playout_stops_at_max_rounds():
    fight, _ = build_fight([make_sheet("Aki", "sword")], [Troop(get_builtin_sheet("Guard"), position=5000)])
    result = run_forecast(update_fighter(fight, next(iter(fight.fighters)), position=0), 1, playouts=5, max_rounds=4)
    assert (result.undecided_count, result.round_histogram, result.median) == (5, (), None)


def test_aborted_playout_is_not_counted():
    fight, _ = build_party_fight(Troop(get_builtin_sheet("Guard"), 6))
    call_counter = count()
    result = run_forecast(fight, 1, should_continue=lambda: next(call_counter) < 100)
    assert 0 < result.playout_count < 50
    assert result == run_forecast(fight, 1, playouts=result.playout_count)
    assert run_forecast(fight, 1, should_continue=lambda: False).playout_count == 0


def test_pending_attack_resolves_and_hidden_fighter_takes_part():
    fight, (aki, sniper) = build_fight([make_sheet("Aki")], [Troop(get_builtin_sheet("Sniper"), hidden=True)])
    assert run_forecast(fight, 1, playouts=100).wins[ENEMIES] > 90
    fight = apply_actions(fight, Begin(), Attack(sniper, (aki,), aim=Aim.BRAIN, modifier=20))
    assert fight.state.prompts
    assert 80 <= run_forecast(fight, 1, playouts=100, max_rounds=1).risks[0].death_count < 100


def test_one_side_has_nothing_to_forecast():
    fight, (_, thug) = build_fight([make_sheet("Aki")], [get_builtin_sheet("Thug")])
    with pytest.raises(UserError, match=r"forecast\.one_side"):
        run_forecast(apply_actions(fight, ApplyDamage((thug,), 99)), 1)
