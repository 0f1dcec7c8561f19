"""Inference of a weapon's class from its other fields."""

import pytest

from rules.core import limits
from rules.core.errors import UserError
from rules.model import catalogue
from rules.model.sheet import Weapon
from rules.model.weapon_classes import classify_weapon, find_unused_fields


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"power": 3}, ("melee", "crushing")),
        ({"range": 0, "capacity": 0}, ("melee", "crushing")),
        ({"range": 20, "capacity": 6}, ("gun", "bullet")),
        ({"range": 20, "capacity": 6, "type": "impaling"}, ("gun", "impaling")),
        ({"class": "bow", "range": 20}, ("bow", "impaling")),
    ],
)
def test_class_and_damage_type_are_inferred(given, expected):
    weapon = classify_weapon(limits.convert_value(given, Weapon), given)
    assert (weapon.kind, weapon.type) == expected


@pytest.mark.parametrize(
    ("given", "reason", "field"),
    [
        ({"range": 20}, "library.class_required", None),
        ({"capacity": 6}, "library.no_range", None),
        ({"range": 20, "calibre": "9mm"}, "library.no_capacity", None),
        ({"class": "melee", "range": 20}, "library.unused_field", "range"),
        ({"class": "bow", "range": 20, "capacity": 6}, "library.unused_field", "capacity"),
    ],
)
def test_ambiguous_or_contradictory_fields_are_refused(given, reason, field):
    with pytest.raises(UserError) as raised:
        classify_weapon(limits.convert_value(given, Weapon), given)
    assert (raised.value.reason, raised.value.params.get("field")) == (reason, field)


def test_no_catalogue_weapon_has_unused_fields():
    assert [weapon.name for weapon in catalogue.get_builtin_catalogue().weapons if find_unused_fields(weapon)] == []
