"""The manoeuvres that a fighter has, and the weapons and abilities that they use (X1, X7)."""

from collections.abc import Sequence
from functools import lru_cache

from rules.core.enums import ABILITIES, ItemLocation, LimbRequirement, Payload, Size, WeaponClass
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.mechanics import checks, shooting, weapons
from rules.model.catalogue import get_builtin_catalogue
from rules.model.events import Modifier
from rules.model.fighter import Fighter
from rules.model.manoeuvres import (
    Affects,
    BlowEffect,
    CombatManoeuvre,
    ManoeuvreEffect,
    Opposition,
    SmokeEffect,
    StunEffect,
)
from rules.model.rulebook import Rulebook
from rules.model.sheet import Item, Weapon


def require_enabled(rules: Rulebook) -> None:
    if not rules.switches.manoeuvres:
        raise UserError("manoeuvres_off")


def list_manoeuvres(rules: Rulebook, fighter: Fighter) -> list[CombatManoeuvre]:
    """Return one manoeuvre for each area weapon of `fighter`, then those of its sheet, then the built-in ones."""
    if not rules.switches.manoeuvres:
        return []
    thrown = (
        _convert_area_weapon(item.weapon, shooting.get_maximum_range(rules, item.weapon))
        for item in _list_area_items(rules, fighter)
    )
    builtins = (
        manoeuvre
        for manoeuvre in get_builtin_catalogue().manoeuvres
        if not (manoeuvre.people_only and fighter.form.animal)
    )
    manoeuvres: dict[str, CombatManoeuvre] = {}
    for manoeuvre in (*thrown, *fighter.manoeuvres, *builtins):
        if not (manoeuvre.ja and manoeuvre.ja in manoeuvres):
            manoeuvres.setdefault(manoeuvre.name.casefold(), manoeuvre)
    return list(manoeuvres.values())


def find_manoeuvre(rules: Rulebook, fighter: Fighter, name: str) -> CombatManoeuvre:
    """Return the manoeuvre of `fighter` that is called exactly `name`, or raise `UserError`."""
    require_enabled(rules)
    for manoeuvre in list_manoeuvres(rules, fighter):
        if manoeuvre.name == name:
            return manoeuvre
    raise UserError("manoeuvre.unknown", who=fighter.ref)


def _list_area_items(rules: Rulebook, fighter: Fighter) -> list[Item]:
    """Return the area weapons that `fighter` holds or carries. A thrown one needs no drawing."""
    return [
        item
        for item in weapons.list_weapons(rules, fighter)
        if weapons.is_area_weapon(rules, item.weapon) and item.place in (ItemLocation.HELD, ItemLocation.CARRIED)
    ]


def find_area_item(rules: Rulebook, fighter: Fighter, name: str) -> Item | None:
    return next((item for item in _list_area_items(rules, fighter) if item.weapon.name == name), None)


@lru_cache(maxsize=256)
def _convert_area_weapon(weapon: Weapon, max_range: int) -> CombatManoeuvre:
    effects: list[ManoeuvreEffect] = [BlowEffect(weapon.power, weapon.type)] if weapon.power else []
    if weapon.payload is not Payload.DAMAGE:
        effects.append(StunEffect() if weapon.payload is Payload.STUN else SmokeEffect())
    return CombatManoeuvre(
        weapon.name,
        weapon.ja,
        affects=Affects.AREA,
        opposition=Opposition.DIFFICULTY,
        abilities=("shoot",),
        range=max_range,
        blast=weapon.blast,
        effects=tuple(effects),
    )


def select_item(rules: Rulebook, fighter: Fighter, manoeuvre: CombatManoeuvre, weapon_name: str | None) -> Item:
    """Return the weapon with which `fighter` strikes in `manoeuvre`: its own, or one that stands for the manoeuvre.

    A manoeuvre without a range takes a melee weapon, and any other a ranged one.
    """
    if not manoeuvre.uses_weapon:
        blow = manoeuvre.blow or BlowEffect()
        weapon = Weapon(
            manoeuvre.name,
            manoeuvre.ja,
            WeaponClass.THROWN if manoeuvre.range else WeaponClass.MELEE,
            blow.power or 0,
            blow.type,
            size=Size.SMALL,
            needs=LimbRequirement.NOTHING,
            natural=True,
            range=manoeuvre.range,
        )
        return Item(weapon, ItemLocation.HELD)
    is_melee = not manoeuvre.range
    if weapon_name is None:
        return weapons.require_ready_weapon(rules, fighter, is_melee=is_melee)
    item = weapons.select_weapon(rules, fighter, weapon_name)
    if (item.weapon.kind is WeaponClass.MELEE) != is_melee:
        raise UserError("needs_weapon.melee" if is_melee else "needs_weapon.ranged", who=fighter.ref)
    return item


def get_best_ability(rules: Rulebook, fighter: Fighter, ability_names: Sequence[str]) -> Modifier:
    """Return the highest of the named abilities of `fighter`. One that its sheet lacks counts as 0."""
    owned_names = {normalize_name(name): name for name in (*fighter.form.further, *checks.COMMON_ABILITIES)}
    abilities = [
        checks.get_ability(rules, fighter, owned_name)
        for name in ability_names
        if (owned_name := name if name in ABILITIES else owned_names.get(normalize_name(name)))
    ]
    japanese_name = next((name for name in ability_names if not name.isascii()), "")
    missing = Modifier("further", 0, ability_names[0], japanese_name)
    return max(abilities, key=lambda ability: ability.value, default=missing)


def get_own_modifiers(rules: Rulebook, fighter: Fighter, manoeuvre: CombatManoeuvre) -> list[Modifier]:
    """Return the ability that `fighter` uses for `manoeuvre`, and the manoeuvre's own modifier."""
    modifiers = [get_best_ability(rules, fighter, manoeuvre.abilities)]
    if manoeuvre.modifier:
        modifiers.append(Modifier("effect", manoeuvre.modifier, manoeuvre.name, manoeuvre.ja))
    return modifiers
