"""The heuristic that chooses actions without a search: in a volley, and when a plan has no legal option."""

from contextlib import suppress

from rules.core.enums import Cover, FireMode, ItemLocation, Posture, WeaponClass
from rules.core.errors import UserError
from rules.engine import map_policy
from rules.mechanics import attack_resolution, attacks, movement, shooting, weapons
from rules.mechanics.conditions import smoke
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import areas, usage
from rules.mechanics.manoeuvres import lookup
from rules.mechanics.maps import queries
from rules.model.actions import Attack, Draw, FighterAction, Move, Nock, Pass, PickUp, Reload, TakePosture, UseManoeuvre
from rules.model.fight import Strike
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, Cost, ReleaseEffect, find_effect
from rules.model.sheet import Weapon
from rules.model.vehicle import Vehicle

_MAX_TRACED_TARGETS = 12


def choose_action(context: RuleContext, fighter: Fighter, target_id: int) -> FighterAction:
    """Return an unaimed attack on `target_id` (a burst if possible), or an action that enables one next round.

    Weapons are tried in turn, natural ones last; if none works, the fighter passes. A fighter that can stand up does so
    before melee. Against full cover, a ranged weapon is used only if it can do damage through the cover. On a
    map, the fighter moves to get a line of fire instead. An area attack comes after every other carried weapon.
    A held fighter that cannot attack tries to end the hold.
    """
    target = context.get_entity(target_id)
    items = weapons.list_weapons(context.rules, fighter)
    for item in sorted(items, key=lambda item: item.weapon.natural) if fighter.gear else items:
        was_thrown = item.place is ItemLocation.DROPPED and item.weapon.kind is WeaponClass.THROWN
        if was_thrown or item.place is ItemLocation.BROKEN or weapons.is_area_weapon(context.rules, item.weapon):
            continue
        if item.weapon.natural and fighter.gear and (area_attack := _find_area_attack(context, fighter, target_id)):
            return area_attack
        if item.weapon.kind is WeaponClass.MELEE and _can_stand_up(fighter):
            return TakePosture(fighter.id, Posture.STANDING)
        pierce = item.weapon.kind is not WeaponClass.MELEE and _get_cover(target) is Cover.FULL
        if pierce and not _can_penetrate(context, fighter, item.weapon, target):
            continue
        if item.place is not ItemLocation.HELD and not _can_reach(context, fighter, item.weapon, target):
            continue
        has_burst = item.weapon.kind is WeaponClass.GUN and FireMode.BURST in item.weapon.modes
        mode = (
            FireMode.BURST if has_burst and item.loaded >= shooting.get_burst_rounds(context.rules) else FireMode.SINGLE
        )
        action = Attack(fighter.id, (target_id,), item.weapon.name, mode=mode, pierce=pierce)
        try:
            attack_resolution.plan_strike(context, attacks.declare_strikes(context, fighter, action)[0])
        except UserError as error:
            match error.suggested_action:
                case Move() if context.state.battle_map and isinstance(target, Fighter):
                    if approach := map_policy.choose_approach(context, fighter, target, item.weapon):
                        return approach
                case Move():
                    if move := _build_run(context, fighter, target_id):
                        return move
                case Reload() | Nock():
                    return error.suggested_action
                case Draw() | PickUp() if (
                    item.loaded or weapons.can_refill(fighter, item) or not item.weapon.max_loaded
                ):
                    return error.suggested_action
        else:
            return action
    return _find_area_attack(context, fighter, target_id) or _find_escape(context, fighter) or Pass(fighter.id)


def _find_area_attack(context: RuleContext, fighter: Fighter, target_id: int) -> UseManoeuvre | None:
    """X7. Return a damaging area attack on `target_id` that is legal and reaches only enemies, if there is one."""
    for manoeuvre in lookup.list_manoeuvres(context.rules, fighter):
        if manoeuvre.affects is Affects.AREA and manoeuvre.blow and manoeuvre.cost is Cost.ACTION:
            action = UseManoeuvre(fighter.id, manoeuvre.name, (target_id,))
            with suppress(UserError):
                _, plan = usage.plan_manoeuvre(context, action)
                assert isinstance(plan, areas.AreaPlan)
                reached = (entity for entity, _ in areas.iter_targets(context, plan, plan.area))
                known = (
                    other
                    for other in reached
                    if isinstance(other, Fighter) and (not other.hidden or other.side == fighter.side)
                )
                if all(other.is_enemy_of(fighter) for other in known):
                    return action
    return None


def _find_escape(context: RuleContext, fighter: Fighter) -> UseManoeuvre | None:
    """X2. Return a legal manoeuvre against the holder of `fighter` that ends the hold, if there is one."""
    for manoeuvre in lookup.list_manoeuvres(context.rules, fighter) if fighter.holder_id is not None else ():
        is_escape = manoeuvre.affects is Affects.HOLDER and find_effect(manoeuvre.effects, ReleaseEffect)
        if is_escape and manoeuvre.cost is Cost.ACTION and usage.get_remaining_uses(fighter, manoeuvre) != 0:
            return UseManoeuvre(fighter.id, manoeuvre.name)
    return None


def choose_target(context: RuleContext, fighter: Fighter, pick_counts: dict[int, int], rotation: int) -> int:
    """Return the id of the best target for the weapon in hand. `pick_counts` maps ids to their attacker counts.

    Of the targets that can be attacked now, it is the least picked, then the easiest to hit or, in melee, the nearest.
    If there is none, it is the nearest. `rotation` is the index, modulo their count, among tied targets. A held fighter
    attacks its holder.
    """
    if fighter.holder_id is not None and fighter.holder_id in pick_counts:
        return fighter.holder_id
    rules, held_item = context.rules, fighter.held_item
    weapon = held_item.weapon if held_item else rules.get_natural_weapons(fighter.form)[0]
    is_melee = weapon.kind is WeaponClass.MELEE
    reach = (
        movement.get_remaining_distance(rules, context.state, fighter)
        if is_melee
        else shooting.get_maximum_range(rules, weapon)
    )

    def get_priority(target_id: int) -> tuple[int, int, int]:
        target = context.get_entity(target_id)
        distance = _get_distance(context, fighter, target)
        cover = Cover.NONE if is_melee else queries.get_cover(context.state, fighter, target) or _get_cover(target)
        if not is_melee and context.state.smoke and smoke.is_line_blocked(context.state, fighter, target):
            cover = Cover.FULL
        if cover is Cover.FULL or distance > reach:
            return 2 if cover is Cover.FULL else 1, distance, pick_counts[target_id]
        if is_melee:
            return 0, pick_counts[target_id], distance
        modifier = shooting.get_range_band(rules, weapon, distance, None).to_hit
        return 0, pick_counts[target_id], -modifier - (rules.shooting.cover if cover is Cover.PARTIAL else 0)

    target_ids = list(pick_counts)
    if context.state.battle_map and len(target_ids) > _MAX_TRACED_TARGETS:
        target_ids.sort(key=lambda target_id: _get_distance(context, fighter, context.get_entity(target_id)))
        del target_ids[_MAX_TRACED_TARGETS:]
    priorities = {target_id: get_priority(target_id) for target_id in target_ids}
    best_priority = min(priorities.values())
    tied_ids = [target_id for target_id, priority in priorities.items() if priority == best_priority]
    return tied_ids[rotation % len(tied_ids)]


def _get_cover(target: Fighter | Vehicle) -> Cover:
    return target.effective_cover if isinstance(target, Fighter) else Cover.NONE


def _get_distance(context: RuleContext, fighter: Fighter, target: Fighter | Vehicle) -> int:
    """T7. Return the distance in metres, or 0 if either has no position."""
    return movement.get_distance(context.state, fighter, target) or 0


def _can_penetrate(context: RuleContext, fighter: Fighter, weapon: Weapon, target: Fighter | Vehicle) -> bool:
    """Return whether one shot of `weapon` exceeds the known durability of the cover plus the body armour behind it."""
    try:
        strike = Strike(fighter.id, target.id, weapon.label, pierce=True)
        _, durability = shooting.resolve_cover(context.state, fighter, target, strike)
        band = shooting.get_range_band(context.rules, weapon, _get_distance(context, fighter, target), None)
    except UserError:
        return False
    armour = target.armour.body if isinstance(target, Fighter) else target.armour
    return weapon.power // band.divisor > durability + armour


def _can_reach(context: RuleContext, fighter: Fighter, weapon: Weapon, target: Fighter | Vehicle) -> bool:
    """Return whether `target` is within the range of `weapon`, or `fighter` is able to move toward it."""
    reach = 0 if weapon.kind is WeaponClass.MELEE else shooting.get_maximum_range(context.rules, weapon)
    is_mobile = fighter.vehicle_id is None and movement.get_speed(context.rules, fighter) > 0
    return is_mobile or _get_distance(context, fighter, target) <= reach


def _can_stand_up(fighter: Fighter) -> bool:
    return (
        fighter.posture is not Posture.STANDING
        and fighter.vehicle_id is None
        and not fighter.count_disabled("leg", "foot")
    )


def _build_run(context: RuleContext, fighter: Fighter, target_id: int) -> Move | None:
    metres = (
        movement.get_running_distance(context.rules, fighter)
        - movement.get_movement_used(context.state, fighter).metres
    )
    return Move(fighter.id, movement.get_default_distance(fighter, metres), target_id) if metres > 0 else None
