"""The placement of an area attack, and who is in it (X7, X8)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from rules.core.enums import Cover, ItemLocation, Part, WeaponClass
from rules.core.errors import UserError
from rules.map.geometry import get_geometry
from rules.map.wall_index import DIRECTIONS
from rules.mechanics import attack_resolution, attacks, checks, damage, movement, shooting, weapons
from rules.mechanics.conditions import smoke
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvres import lookup
from rules.mechanics.maps import queries, vision
from rules.model.actions import UseManoeuvre
from rules.model.battle_map import ShotTrace, Terrain
from rules.model.cells import Cell
from rules.model.events import AreaPlaced, DamageApplied, Modifier
from rules.model.fight import Strike, get_entity_ref, get_position
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Area, Blast, CombatManoeuvre, Opposition, SmokeEffect, find_effect
from rules.model.sheet import Item
from rules.model.vehicle import Vehicle


class AreaPlan(NamedTuple):
    """A validated area attack on `area`. `item` is the weapon, if any, and `check` is None if it cannot miss."""

    user: Fighter
    manoeuvre: CombatManoeuvre
    item: Item | None
    area: Area
    check: checks.Check | None


def plan_area(context: RuleContext, user: Fighter, manoeuvre: CombatManoeuvre, action: UseManoeuvre) -> AreaPlan:
    """Validate the area attack of `action` and return its plan, or raise `UserError`. Modify nothing."""
    rules, state = context.rules, context.state
    if item := lookup.find_area_item(rules, user, manoeuvre.name):
        if item.weapon.kind is WeaponClass.THROWN:
            weapons.check_usable(rules, user, item.weapon)
        else:
            shooting.check_loaded(user, weapons.select_weapon(rules, user, manoeuvre.name), 1)
    area, distance = _locate_area(context, user, manoeuvre, action)
    if distance is not None and distance > manoeuvre.range:
        raise UserError("out_of_range", weapon=manoeuvre.label, distance=distance, most=manoeuvre.range)
    if manoeuvre.opposition is Opposition.NONE:
        return AreaPlan(user, manoeuvre, item, area, None)
    own = lookup.get_own_modifiers(rules, user, manoeuvre)
    own += attack_resolution.get_attacker_modifiers(rules, state, user, is_melee=False)[1:]
    if item:
        own += checks.make_nonzero_modifier("range", shooting.get_range_band(rules, item.weapon, distance, None).to_hit)
    own += checks.make_nonzero_modifier("modifier", action.modifier)
    against = [Modifier("difficulty", manoeuvre.difficulty + rules.manoeuvres.area_difficulty)]
    return AreaPlan(user, manoeuvre, item, area, checks.build_check(rules, own, against))


def _locate_area(
    context: RuleContext, user: Fighter, manoeuvre: CombatManoeuvre, action: UseManoeuvre
) -> tuple[Area, int | None]:
    """Return the intended area, and its distance from `user` if that is known. With no range, it surrounds `user`."""
    state, radius = context.state, manoeuvre.blast
    targets = [context.get_entity(target_id) for target_id in action.target_ids]
    centre = next(iter(targets), None) if manoeuvre.range else user
    if state.battle_map or action.cell:
        # M7. Every named target is made public, even if `action.cell` places the area.
        for target in targets if state.battle_map else ():
            queries.require_cell(target, user)
        cell = action.cell
        if centre and not (cell and manoeuvre.range):
            cell = queries.require_cell(centre, user)
        return _locate_on_map(context, user, cell, radius)
    if centre is None or (get_position(state, centre) is None and not targets):
        raise UserError("manoeuvre.needs_target", manoeuvre=manoeuvre.label)
    position = get_position(state, centre)
    named_ids = tuple(target.id for target in targets if position is None or get_position(state, target) is None)
    return Area(radius, position=position, entity_ids=named_ids), movement.get_distance(state, user, centre)


def _locate_on_map(context: RuleContext, user: Fighter, cell: Cell | None, radius: int) -> tuple[Area, int]:
    geometry = get_geometry(queries.require_map(context.state, *([cell] if cell else [])))
    if cell is None:
        raise UserError("manoeuvre.needs_target_or_cell")
    start = queries.require_cell(user, user)
    is_unexplored = queries.get_known_map(context.state, user.side).get_terrain(cell) is Terrain.UNEXPLORED
    if is_unexplored or geometry.get_cover(start, cell) is Cover.FULL:
        raise UserError("manoeuvre.no_line", cell=cell.name)
    return Area(radius, cell), geometry.get_distance(start, cell)


def launch_area(context: RuleContext, plan: AreaPlan, action: UseManoeuvre) -> None:
    """Roll to place the area of `plan`, then resolve it or prompt each of its targets."""
    user, manoeuvre, area = plan.user, plan.manoeuvre, plan.area
    _consume_item(context, user, plan.item)
    check = plan.check and plan.check.roll_result(context.dice, "area")
    is_scattered = check is not None and not check.successes
    if is_scattered:
        area = scatter_area(context, area)
    smoke_effect = find_effect(manoeuvre.effects, SmokeEffect)
    first_target = get_entity_ref(context.get_entity(action.target_ids[0])) if action.target_ids else None
    smoke_rounds = smoke_effect.rounds if smoke_effect else 0
    context.emit_event(AreaPlaced(user.ref, manoeuvre.label, area, check, first_target, plan.area.cell, smoke_rounds))
    if smoke_effect:
        smoke.add_smoke(context, replace(area, entity_ids=()) if is_scattered else area, smoke_rounds, user.side)
    if area.cell and user.cell and not smoke_effect:
        # M7. The trace is public, so it starts in the area if a side of players does not see the user.
        origin = user.cell if vision.are_cells_public(context, user) else area.cell
        context.update_state(last_shot=ShotTrace(user.id, origin, area.cell, not is_scattered, area.radius))
    blast_effects = tuple(effect for effect in manoeuvre.effects if effect is not smoke_effect)
    for target, divisor in list(iter_targets(context, plan, area, is_scattered=is_scattered)):
        if isinstance(target, Fighter):
            blast = Blast(blast_effects, divisor, area.cell)
            attacks.resolve_or_prompt_blast(
                context, Strike(user.id, target.id, manoeuvre.label, refundable=False, blast=blast)
            )
        elif blow := manoeuvre.blow:
            power = (blow.power or 0) // divisor
            context.emit_event(DamageApplied(get_entity_ref(target), power, blow.type))
            damage.damage_vehicle(context, target, damage.Hit(Part.TORSO, power, blow.type, is_thrust=True))


def _consume_item(context: RuleContext, user: Fighter, item: Item | None) -> None:
    """Use up a thrown weapon, or one round of any other. A natural weapon has no ammunition."""
    user = context.fighters[user.id]
    if item is None or item.weapon.natural:
        return
    if item.weapon.kind is WeaponClass.THROWN:
        index = user.gear.index(item)
        context.update_fighter(user, gear=user.gear[:index] + user.gear[index + 1 :])
    else:
        context.update_fighter(user, gear=user.replace_item(item, place=ItemLocation.HELD, loaded=item.loaded - 1))


def scatter_area(context: RuleContext, area: Area) -> Area:
    """Return `area` moved in a random direction. On a map, a wall stops it."""
    metres = area.radius * context.rules.manoeuvres.scatter
    if (battle_map := context.state.battle_map) and area.cell:
        direction = DIRECTIONS[context.dice.roll_total("scatter", count=1, sides=len(DIRECTIONS)) - 1]
        step_count = max(1, int(metres / (battle_map.cell_size * math.hypot(*direction))))
        return replace(area, cell=get_geometry(battle_map).follow_direction(area.cell, direction, step_count))
    if area.position is None:
        return area
    sign = 1 if context.dice.roll_total("scatter", count=1, sides=2) == 1 else -1
    return replace(area, position=area.position + sign * metres)


def iter_targets(
    context: RuleContext, plan: AreaPlan, area: Area, *, is_scattered: bool = False
) -> Iterator[tuple[Fighter | Vehicle, int]]:
    """Yield each entity that the attack of `plan` reaches from `area`, with the divisor of its blow (G1).

    Without a blow it reaches no farther than its radius. It spares its user unless it comes from a weapon.
    """
    manoeuvre, state = plan.manoeuvre, context.state
    if all(isinstance(effect, SmokeEffect) for effect in manoeuvre.effects):
        return
    bands = context.rules.ranges if manoeuvre.blow else context.rules.ranges[:1]
    named_distance = area.radius * context.rules.manoeuvres.scatter if is_scattered else 0
    spared_id = None if plan.item and not plan.item.weapon.natural else plan.user.id
    fighters = (fighter for fighter in context.iter_on_field() if not fighter.is_dead and fighter.id != spared_id)
    entities: tuple[Fighter | Vehicle, ...] = (
        *fighters,
        *(vehicle for vehicle in state.vehicles.values() if not vehicle.is_wrecked),
    )
    for entity in entities:
        is_named = entity.id in area.entity_ids or (
            isinstance(entity, Fighter) and entity.vehicle_id in area.entity_ids
        )
        distance = named_distance if is_named else _measure_distance(context, area, entity)
        if distance is None:
            continue
        band = next((band for band in bands if distance <= band.times * area.radius), None)
        if band and not _is_behind_wall(context, area, entity):
            yield entity, band.divisor


def _measure_distance(context: RuleContext, area: Area, entity: Fighter | Vehicle) -> int | None:
    if (battle_map := context.state.battle_map) and area.cell and isinstance(entity, Fighter) and entity.cell:
        return get_geometry(battle_map).get_distance(area.cell, entity.cell)
    position = get_position(context.state, entity)
    return None if position is None or area.position is None else abs(position - area.position)


def _is_behind_wall(context: RuleContext, area: Area, entity: Fighter | Vehicle) -> bool:
    if not ((battle_map := context.state.battle_map) and area.cell and isinstance(entity, Fighter) and entity.cell):
        return False
    return get_geometry(battle_map).get_cover(area.cell, entity.cell) is Cover.FULL
