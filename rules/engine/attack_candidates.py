"""The choices that make up an attack: target, weapon, fire mode and aim. Search and the attack panel share them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from rules.core import limits
from rules.core.enums import Aim, Cover, FireMode, ItemLocation, WeaponClass
from rules.core.errors import UserError
from rules.mechanics import attack_resolution, shooting, turns, weapons
from rules.mechanics.maps import queries
from rules.model.actions import Attack
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook
from rules.model.sheet import Item
from rules.model.vehicle import Vehicle

_PRESET_BULLET_COUNTS = (3, 5, 10, 20)


class FireOption(NamedTuple):
    """A fire mode and, for full auto, its bullet count."""

    mode: FireMode
    bullets: int | None = None


def generate_attacks(fight: Fight, attacker: Fighter) -> Iterator[Attack]:
    """Yield an attack for each held weapon, target, fire option and aim, both past and through any cover.

    Full auto split between several targets is not enumerated.
    """
    if not turns.is_ready(fight.state, fight.fighters, attacker):
        return
    targets = list_targets(fight, attacker)
    for item in list_usable_weapons(fight.rules, attacker):
        if item.place is not ItemLocation.HELD:
            continue
        for target, (mode, bullets) in product(targets, list_fire_options(fight.rules, item)):
            aims = (None, *list_aims(fight.rules, mode, [target]))
            pierce_values = (False, True) if can_shoot_through_cover(attacker, item, target, fight.state) else (False,)
            for pierce, aim in product(pierce_values, aims):
                yield Attack(attacker.id, (target.id,), item.weapon.name, aim, mode, bullets, pierce=pierce)


def generate_tyre_shots(attacker: Fighter, target: Vehicle) -> Iterator[Attack]:
    """V9. Yield a single shot at a tyre of `target`, if `attacker` holds a ranged weapon."""
    if (item := attacker.held_item) and item.weapon.kind is not WeaponClass.MELEE:
        yield Attack(attacker.id, (target.id,), item.weapon.name, Aim.TYRE)


def list_targets(fight: Fight, attacker: Fighter | None) -> list[Fighter | Vehicle]:
    """Return the possible targets in this order: fighting enemies, vehicles, other enemies, neutrals, allies."""
    others = [
        fighter
        for fighter in fight.fighters.values()
        if fighter.is_on_field
        and not fighter.is_dead
        and (attacker is None or (fighter.id != attacker.id and attacker.side not in fighter.unseen_by))
    ]
    enemies = [fighter for fighter in others if _is_default_target(fighter, attacker)]
    return [
        *(enemy for enemy in enemies if enemy.is_fighting),
        *(vehicle for vehicle in fight.state.vehicles.values() if not vehicle.is_wrecked),
        *(enemy for enemy in enemies if not enemy.is_fighting),
        *(fighter for fighter in others if fighter.is_neutral),
        *(fighter for fighter in others if attacker and fighter.side == attacker.side and not fighter.is_neutral),
    ]


def _is_default_target(fighter: Fighter, attacker: Fighter | None) -> bool:
    """Return whether `fighter` is an enemy of `attacker`. Without a side to oppose, any but a neutral one counts."""
    return not fighter.is_neutral and (attacker is None or fighter.side != attacker.side)


def list_distinct_weapons(rules: Rulebook, fighter: Fighter) -> list[Item]:
    """Return the first item of each weapon name, in the order of `weapons.list_weapons`."""
    items: dict[str, Item] = {}
    for item in weapons.list_weapons(rules, fighter):
        items.setdefault(item.weapon.name, item)
    return list(items.values())


def list_usable_weapons(rules: Rulebook, fighter: Fighter) -> list[Item]:
    """Return the weapons that `fighter` can use on one target, now or after drawing them or picking them up."""
    return [
        item
        for item in list_distinct_weapons(rules, fighter)
        if item.place is not ItemLocation.BROKEN
        and not weapons.get_unusable_reason(rules, fighter, item.weapon)
        and not weapons.is_area_weapon(rules, item.weapon)
    ]


def list_fire_modes(item: Item) -> list[FireMode]:
    is_held_gun = item.weapon.kind is WeaponClass.GUN and item.place is ItemLocation.HELD
    return [mode for mode in FireMode if mode is FireMode.SINGLE or (is_held_gun and mode in item.weapon.modes)]


def list_fire_options(
    rules: Rulebook, item: Item, target_count: int = 1, extra_bullet_count: int | None = None
) -> list[FireOption]:
    """Return the fire modes of `item`, with full auto at the preset, default, maximum and extra bullet counts."""
    modes = list_fire_modes(item)
    options = [FireOption(mode) for mode in modes if mode is not FireMode.AUTO]
    if FireMode.AUTO in modes:
        max_per_target = rules.switches.auto_max or limits.MAX_BULLETS
        max_count = min(item.loaded, limits.MAX_BULLETS, max_per_target * target_count)
        counts = {count for count in (*_PRESET_BULLET_COUNTS, max_count) if 1 < count <= max_count}
        counts.add(get_default_bullet_count(rules, item, target_count))
        if extra_bullet_count:
            counts.add(extra_bullet_count)
        options += (FireOption(FireMode.AUTO, count) for count in sorted(counts))
    return options


def get_default_bullet_count(rules: Rulebook, item: Item, target_count: int) -> int:
    """G5. Return the bullets that full auto fires at `target_count` targets when the attack gives no count."""
    # The allocation depends on the number of targets, not on their ids.
    action = Attack(0, tuple(range(target_count)), mode=FireMode.AUTO)
    try:
        return sum(shooting.allocate_bullets(rules, item, action))
    except UserError:
        return shooting.get_default_auto_rounds(rules)


def list_aims(rules: Rulebook, mode: FireMode, targets: Sequence[Fighter | Vehicle]) -> list[Aim]:
    """Return the aims that are allowed in `mode` against all of `targets`, or none if `targets` is empty."""
    aims = []
    for aim in Aim if targets else ():
        with suppress(UserError):
            for target in targets:
                attack_resolution.resolve_aim(rules, aim, mode, target)
            aims.append(aim)
    return aims


def can_shoot_through_cover(
    attacker: Fighter, item: Item, target: Fighter | Vehicle, state: FightState | None = None
) -> bool:
    """G2, V5. Return whether `item` is ranged, and `target` is behind cover or inside another vehicle.

    With `state`, cover on its map counts too (M5).
    """
    if state and state.battle_map and item.weapon.kind is not WeaponClass.MELEE:
        return queries.get_cover(state, attacker, target) in (Cover.PARTIAL, Cover.FULL)
    return (
        item.weapon.kind is not WeaponClass.MELEE
        and isinstance(target, Fighter)
        and (target.cover is not Cover.NONE or target.vehicle_id not in (None, attacker.vehicle_id))
    )
