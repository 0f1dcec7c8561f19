"""Consistency between a weapon's class and its other fields."""

from collections.abc import Collection

from msgspec.structs import replace

from rules.core.enums import DamageType, WeaponClass
from rules.core.errors import UserError
from rules.model.sheet import Weapon

DEFAULT_DAMAGE_TYPES = frozendict({WeaponClass.GUN: DamageType.BULLET, WeaponClass.BOW: DamageType.IMPALING})
_GUN_FIELDS = ("capacity", "calibre", "modes", "ep")


def find_unused_fields(weapon: Weapon) -> list[str]:
    """Return the fields that are set on `weapon` but have no effect for its class."""
    if weapon.kind is WeaponClass.GUN:
        return []
    fields = ("range", "blast", *_GUN_FIELDS) if weapon.kind is WeaponClass.MELEE else _GUN_FIELDS
    return [field for field in fields if getattr(weapon, field)]


def check_required_fields(weapon: Weapon) -> None:
    """Raise `UserError` if `weapon` is ranged and has no range, or is a gun and has no capacity."""
    if weapon.kind is not WeaponClass.MELEE and not weapon.range:
        raise UserError("library.no_range")
    if weapon.kind is WeaponClass.GUN and not weapon.capacity:
        raise UserError("library.no_capacity")


def classify_weapon(weapon: Weapon, given_fields: Collection[str]) -> Weapon:
    """Return a new `weapon` with its class and damage type inferred. Raise `UserError` on a contradiction.

    `given_fields` are the columns that the user filled in, such as `class`, `type` and `range`. With no class, a
    capacity, calibre, fire mode or EP implies a gun, and otherwise a blast implies a thrown weapon. A range alone fits
    three classes and is refused.
    """
    unused = [field for field in find_unused_fields(weapon) if field in given_fields]
    is_inferred = bool(unused) and "class" not in given_fields and weapon.kind is WeaponClass.MELEE
    if is_inferred:
        if unused == ["range"]:
            raise UserError("library.class_required")
        weapon = replace(weapon, kind=WeaponClass.GUN if set(unused) & set(_GUN_FIELDS) else WeaponClass.THROWN)
    elif unused:
        raise UserError("library.unused_field", field=unused[0], weapon_class=weapon.kind)
    if (is_inferred or "class" in given_fields) and "type" not in given_fields:
        weapon = replace(weapon, type=DEFAULT_DAMAGE_TYPES.get(weapon.kind, weapon.type))
    check_required_fields(weapon)
    return weapon


def reclassify_weapon(weapon: Weapon, given_fields: Collection[str]) -> Weapon:
    """Return a saved `weapon` after an edit of `given_fields`, as a gun if the edit completed a range and a capacity.

    Unused fields are accepted, since a change of class takes several edits. The caller must report them.
    """
    is_gun = weapon.kind is WeaponClass.MELEE and weapon.range and weapon.capacity
    return classify_weapon(
        weapon, [field for field in given_fields if is_gun or field not in find_unused_fields(weapon)]
    )
