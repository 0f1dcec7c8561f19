"""Applies a planned strike to the fight: movement, ammunition, damage, effects and any counter (A, X9)."""

from rules.core.enums import Aim, Cover, Defence, FireMode, ItemLocation, Part, WeaponClass
from rules.mechanics import attack_resolution, damage, defences, movement, weapons
from rules.mechanics.attack_resolution import StrikePlan
from rules.mechanics.conditions import stances
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvres import effects
from rules.mechanics.maps import moves, queries, vision
from rules.mechanics.motion import control
from rules.model.battle_map import ShotTrace
from rules.model.cells import Cell
from rules.model.events import AttackRolled, Modifier
from rules.model.fight import Strike, get_entity_ref
from rules.model.fighter import Fighter
from rules.model.manoeuvres import StanceKind
from rules.model.vehicle import Vehicle


def resolve_strike(context: RuleContext, plan: StrikePlan, defence: Defence, *, is_unaware: bool = False) -> None:
    """Roll `plan` against `defence`, emit the result, and apply any damage."""
    strike, attacker, target = plan.strike, plan.attacker, plan.target
    defender, defence, against = attack_resolution.get_opposition(context, plan, defence)
    intended = context.get_entity(strike.protected_id) if strike.protected_id else target
    if attack_resolution.needs_route(context, plan) and isinstance(intended, Fighter):
        moves.close_in(context, attacker, intended)
    elif plan.approach_distance and context.state.battle_map is None:
        movement.approach_target(context, attacker, intended, plan.approach_distance)
    remaining_rounds = _consume_ammunition(context, plan)
    check, stray_reason, is_critical = attack_resolution.roll_to_hit(context, plan, against)
    hit, power, location_roll = None, None, None
    is_hit = bool(check.successes or stray_reason)
    bystander = (
        plan.bystander
        if not is_hit and check.rolls[0] <= attack_resolution.get_bystander_threshold(context, plan, against)
        else None
    )
    if (is_hit or bystander) and plan.has_blow:
        power = attack_resolution.calculate_power(context, plan, check.successes or 1)
        part, location_roll = (
            (Part.TORSO, None) if bystander else attack_resolution.locate_hit(context, plan, stray_reason)
        )
        hit = attack_resolution.build_hit(context, plan, part, power, is_critical=is_critical)
    shot_cells, map_cover = _record_shot(context, plan, is_hit=is_hit)
    context.emit_event(
        AttackRolled(
            attacker.ref,
            get_entity_ref(target),
            strike.weapon,
            defence,
            check,
            is_hit,
            plan.aim,
            hit.damaged_part if hit and is_hit and isinstance(target, Fighter) else None,
            location_roll,
            stray_reason,
            hit is not None and hit.is_critical and hit.part is Part.HEAD,
            power,
            strike.mode,
            plan.distance,
            remaining_rounds,
            _list_overrides(plan),
            is_unaware,
            defender.ref if defender and defender is not target else None,
            strike.bullets if strike.mode is FireMode.AUTO else None,
            shot_cells=shot_cells,
            map_cover=map_cover,
            manoeuvre=strike.manoeuvre,
            reaction=strike.reaction,
            protected=get_entity_ref(intended) if strike.protected_id else None,
            bystander=bystander.ref if hit and bystander else None,
        )
    )
    if hit and isinstance(target, Fighter):
        damage.apply_hit(context, bystander or target, hit)
    elif hit and isinstance(target, Vehicle) and plan.aim is Aim.TYRE and control.can_puncture(context.rules, hit):
        control.puncture_tyre(context, target, attack_resolution.get_able_driver(context, target))
    elif hit and isinstance(target, Vehicle):
        damage.damage_vehicle(context, target, hit)
    _apply_consequences(context, plan, defence, is_hit=is_hit)


def resolve_unprompted(context: RuleContext, plan: StrikePlan) -> None:
    """Resolve `plan` against the defence that its target's standing order selects, or else its best."""
    defence = Defence.DODGE
    if isinstance(target := plan.target, Fighter):
        defence = defences.resolve_standing_order(target, target.standing_order, plan.item.weapon.kind)
        if defence is Defence.COUNTER and plan.strike.reaction:
            defence = defences.choose_best_defence(target, plan.item.weapon.kind)
    resolve_strike(context, plan, defence)


def _apply_consequences(context: RuleContext, plan: StrikePlan, defence: Defence, *, is_hit: bool) -> None:
    """X. Apply what follows a strike's blow: a manoeuvre's other effects, a dive's fall and a counter."""
    attacker, target, manoeuvre = plan.attacker, plan.target, plan.manoeuvre
    # The strikes of full auto are resolved in any order, so only the one at the aim's target consumes the aim.
    if (aim := attacker.get_stance(StanceKind.AIM)) and (
        plan.strike.mode is not FireMode.AUTO or aim.target_id == plan.strike.intended_target_id
    ):
        stances.remove_stance(context, attacker, StanceKind.AIM)
    if is_hit and plan.item.is_improvised:
        damage.release_weapon(context, attacker, "broke")
    if not isinstance(target, Fighter):
        return
    if is_hit and manoeuvre:
        other_effects = [effect for effect in manoeuvre.effects if effect is not manoeuvre.blow]
        effects.apply_effects(context, manoeuvre.label, other_effects, attacker.id, target.id)
    if manoeuvre:
        effects.apply_self_effects(context, manoeuvre, attacker.id)
    if defence is Defence.DIVE and not context.fighters[target.id].is_dead:
        damage.knock_down(context, target)
    elif defence is Defence.COUNTER:
        stances.add_stance(context, target, StanceKind.COUNTERED)
        can_counter = not (is_hit or context.fighters[attacker.id].is_dead)
        if can_counter and (item := weapons.find_ready_weapon(context.rules, target, is_melee=True)):
            strike = Strike(target.id, attacker.id, item.weapon.label, reaction="counter")
            resolve_unprompted(context, attack_resolution.plan_strike(context, strike))


def _record_shot(
    context: RuleContext, plan: StrikePlan, *, is_hit: bool
) -> tuple[tuple[Cell, Cell] | None, Cover | None]:
    """Keep a ranged attack on a map as the last shot. Return its two cells and the cover that the map gives."""
    attacker, target = plan.attacker, plan.target
    if (
        not (attacker.cell and isinstance(target, Fighter) and target.cell)
        or plan.item.weapon.kind is WeaponClass.MELEE
    ):
        return None, None
    if not vision.are_cells_public(context, attacker, target):
        context.update_state(last_shot=None)
        return None, queries.get_cover(context.state, attacker, target)
    context.update_state(last_shot=ShotTrace(attacker.id, attacker.cell, target.cell, is_hit))
    return (attacker.cell, target.cell), queries.get_cover(context.state, attacker, target)


def _consume_ammunition(context: RuleContext, plan: StrikePlan) -> int | None:
    """G6, G7. Consume the ammunition or thrown weapon, hit or miss. Return a gun's remaining rounds, else None."""
    attacker, item = plan.attacker, plan.item
    kind = item.weapon.kind
    if kind is WeaponClass.MELEE or item.weapon.natural:
        return None
    if kind is WeaponClass.THROWN:
        context.update_fighter(attacker, gear=attacker.replace_item(item, place=ItemLocation.DROPPED))
        return None
    remaining_rounds = item.loaded - plan.strike.bullets
    context.update_fighter(attacker, gear=attacker.replace_item(item, loaded=remaining_rounds))
    return remaining_rounds if kind is WeaponClass.GUN else None


def _list_overrides(plan: StrikePlan) -> tuple[Modifier, ...]:
    """Return the values that the action specified in place of, or in addition to, the fight's state."""
    strike = plan.strike
    overrides = [Modifier("modifier", strike.modifier)] if strike.modifier else []
    if strike.distance is not None:
        overrides.append(Modifier("distance", strike.distance))
    if strike.cover is not None:
        overrides.append(Modifier(f"cover.{strike.cover}", 0))
    if strike.cover_durability is not None:
        overrides.append(Modifier("through", strike.cover_durability))
    elif strike.pierce and plan.cover_armour:
        overrides.append(Modifier("through", plan.cover_armour))
    return tuple(overrides)
