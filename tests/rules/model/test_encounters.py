"""Recounting and scaling the troops of an encounter."""

import pytest

from rules.core.errors import UserError
from rules.model.catalogue import Encounter, Troop
from rules.model.encounters import build_add_action, recount_troops
from rules.model.sheet import Sheet


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([5], [(2, 10), (3, 20)]),
        ([7], [(4, 10), (3, 20)]),
        ([3], [(2, 10), (1, 20)]),
        ([1], [(1, 10)]),
        ([1, 9], [(1, 10), (9, 20)]),
        ([1, 1, 4], [(1, 10), (1, 20), (4, None)]),
    ],
)
def test_recounting_keeps_each_position(counts, expected):
    troops = [Troop(Sheet("Wolf"), 2, position=10), Troop(Sheet("Wolf"), 3, position=20)]
    assert [(troop.count, troop.position) for troop in recount_troops(troops, counts)] == expected


PATROL = (Troop(Sheet("Guard"), 3), Troop(Sheet("Dog")), Troop(Sheet("Scout"), 2))
WARBAND = (Troop(Sheet("Imp"), 3), Troop(Sheet("Ogre"), is_leader=True))


@pytest.mark.parametrize(
    ("troops", "scale", "expected"),
    [
        (PATROL, 0, {"Guard": 1}),
        (PATROL, 1 / 3, {"Guard": 1, "Scout": 1}),
        (PATROL, 1, {"Guard": 3, "Dog": 1, "Scout": 2}),
        (PATROL, 7, {"Guard": 21, "Dog": 7, "Scout": 14}),
        (WARBAND, 0.25, {"Ogre": 1}),
        (WARBAND, 2, {"Imp": 7, "Ogre": 1}),
        (WARBAND[1:], 3, {"Ogre": 1}),
    ],
)
def test_scaling_apportions_the_npc_count(troops, scale, expected):
    action = build_add_action(Encounter(troops=troops), "en", scale)
    assert {troop.sheet.name: troop.count for troop in action.troops} == expected


def test_scaling_past_the_fighter_limit_is_refused():
    with pytest.raises(UserError, match=r"too_many\.fighters"):
        build_add_action(Encounter(troops=PATROL), "en", 34)
