"""The handler of `UseManoeuvre`: cost, limits, targets and the check (X1)."""

from typing import NamedTuple

from rules.core.enums import Cover, FireMode, ModifierColumn
from rules.core.errors import UserError
from rules.mechanics import attack_resolution, attacks, checks, movement, roster, turns, weapons
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import areas
from rules.mechanics.manoeuvres import effects, lookup, usage_limits
from rules.mechanics.maps import moves, queries
from rules.model.actions import Attack, Move, UseManoeuvre
from rules.model.events import ManoeuvreUsed, Modifier
from rules.model.fight import Strike
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, AimEffect, CombatManoeuvre, Cost, Opposition


class TargetedPlan(NamedTuple):
    """A validated manoeuvre that is neither a strike nor an area: each target, with its check if there is one."""

    targets: list[tuple[Fighter, checks.Check | None]]
    approach_distance: int


type ManoeuvrePlan = TargetedPlan | areas.AreaPlan | attack_resolution.StrikePlan


def convert_area_attack(context: RuleContext, action: Attack) -> UseManoeuvre | None:
    """Return the `UseManoeuvre` that `action` amounts to, or None unless its weapon has a blast radius."""
    attacker = context.fighters.get(action.by)
    if attacker is None or not (
        any(item.weapon.blast for item in attacker.gear) or any(weapon.blast for weapon in attacker.form.natural)
    ):
        return None
    name = action.weapon or weapons.select_weapon(context.rules, attacker, None).weapon.name
    if (item := lookup.find_area_item(context.rules, attacker, name)) is None:
        return None
    has_override = action.pierce or (action.distance, action.cover, action.through) != (None, None, None)
    if has_override or action.aim or action.mode is not FireMode.SINGLE:
        raise UserError("manoeuvre.area_weapon", weapon=item.weapon.label)
    return UseManoeuvre(action.by, name, action.targets, modifier=action.modifier)


def handle_attack(context: RuleContext, action: Attack) -> None:
    """Handle `Attack`, as an area attack if its weapon has a blast radius."""
    if area_action := convert_area_attack(context, action):
        use_manoeuvre(context, area_action)
    else:
        attacks.start_attack(context, action)


def plan_manoeuvre(context: RuleContext, action: UseManoeuvre) -> tuple[CombatManoeuvre, ManoeuvrePlan]:
    """Validate `action`, apart from the turn order, and return its plan, or raise `UserError`. Modify nothing."""
    user = context.get_fighter(action.by)
    manoeuvre = lookup.find_manoeuvre(context.rules, user, action.name)
    if get_remaining_uses(user, manoeuvre) == 0:
        raise UserError("manoeuvre.used_up", who=user.ref, manoeuvre=manoeuvre.label)
    if len(set(action.target_ids)) < len(action.target_ids):
        raise UserError("bad_targets")
    if (action.weapon or action.aim) and not manoeuvre.uses_weapon:
        raise UserError("manoeuvre.no_weapon_option", manoeuvre=manoeuvre.label)
    if manoeuvre.affects is Affects.AREA:
        return manoeuvre, areas.plan_area(context, user, manoeuvre, action)
    if action.cell:
        raise UserError("manoeuvre.no_cell_option", manoeuvre=manoeuvre.label)
    targets = _select_targets(context, user, manoeuvre, action.target_ids)
    if manoeuvre.opposition is Opposition.DEFENCE:
        item = lookup.select_item(context.rules, user, manoeuvre, action.weapon)
        strike = Strike(
            user.id,
            targets[0].id,
            item.weapon.label,
            action.aim,
            modifier=action.modifier,
            refundable=manoeuvre.cost is Cost.ACTION,
            manoeuvre=manoeuvre.label,
            weapon_class=item.weapon.kind,
        )
        return manoeuvre, attack_resolution.plan_strike(
            context, attacks.redirect_to_guard(context, strike) if manoeuvre.blow else strike
        )
    is_closing_in = manoeuvre.affects in (Affects.ALLY, Affects.ENEMY) and not manoeuvre.range
    approach_distance = _plan_approach(context, user, targets[0]) if is_closing_in else 0
    checked_targets = [(target, _build_check(context, user, manoeuvre, target, action.modifier)) for target in targets]
    return manoeuvre, TargetedPlan(checked_targets, approach_distance)


def get_remaining_uses(fighter: Fighter, manoeuvre: CombatManoeuvre) -> int | None:
    """Return how many more times `fighter` may use `manoeuvre` in this fight, or None if there is no limit."""
    if manoeuvre.uses is None:
        return None
    return max(0, manoeuvre.uses - usage_limits.get_usage(fighter, manoeuvre.name).count)


def _select_targets(
    context: RuleContext, user: Fighter, manoeuvre: CombatManoeuvre, target_ids: tuple[int, ...]
) -> list[Fighter]:
    """Return the valid targets of `manoeuvre`. A group is everyone of its kind who is a valid target."""
    affects = manoeuvre.affects
    if affects in (Affects.ALLIES, Affects.ENEMIES):
        if target_ids:
            raise UserError("manoeuvre.no_target_option", manoeuvre=manoeuvre.label)
        group = [
            other for other in _list_group(context, user, affects) if _is_valid_target(context, user, manoeuvre, other)
        ]
        if not group:
            raise UserError("manoeuvre.nobody_in_range", manoeuvre=manoeuvre.label)
        return group
    if affects in (Affects.ALLY, Affects.ENEMY):
        if len(target_ids) != 1 or target_ids[0] in context.state.vehicles:
            raise UserError("manoeuvre.needs_target", manoeuvre=manoeuvre.label)
        if target_ids[0] == user.id:
            raise UserError("manoeuvre.not_self", manoeuvre=manoeuvre.label)
        target_id: int | None = target_ids[0]
    else:
        target_id = {Affects.HOLDER: user.holder_id, Affects.CAPTIVE: user.captive_id}.get(affects, user.id)
    if target_id is None:
        raise UserError(f"manoeuvre.no_hold.{affects}", who=user.ref)
    if target_ids not in ((), (target_id,)):
        raise UserError("manoeuvre.no_target_option", manoeuvre=manoeuvre.label)
    target = context.get_fighter(target_id)
    _check_target(context, user, manoeuvre, target)
    return [target]


def _list_group(context: RuleContext, user: Fighter, affects: Affects) -> list[Fighter]:
    visible = [other for other in context.iter_on_field() if not other.hidden or other.id == user.id]
    if affects is Affects.ALLIES:
        return [other for other in visible if other.side == user.side]
    return [other for other in visible if other.is_enemy_of(user) and other.is_fighting]


def _is_valid_target(context: RuleContext, user: Fighter, manoeuvre: CombatManoeuvre, target: Fighter) -> bool:
    try:
        _check_target(context, user, manoeuvre, target)
    except UserError:
        return False
    return bool(manoeuvre.range) or holds.is_in_reach(context, user, target)


def _check_target(context: RuleContext, user: Fighter, manoeuvre: CombatManoeuvre, target: Fighter) -> None:
    """Raise `UserError` if `target` is dead, unseen or out of range, or if the first effect cannot apply to it."""
    state = context.state
    if target.is_dead:
        raise UserError("target_dead", who=target.ref)
    if state.battle_map:
        queries.require_cell(target, user)
    if manoeuvre.once_per_target and manoeuvre.name in target.targeted_by:
        raise UserError("manoeuvre.once_per_target", who=target.ref, manoeuvre=manoeuvre.label)
    if manoeuvre.range and target.id != user.id:
        distance = movement.get_distance(state, user, target)
        if distance is not None and distance > manoeuvre.range:
            suggested_move = None if user.vehicle_id else Move(user.id, toward=target.id)
            raise UserError(
                "out_of_range",
                suggested_action=suggested_move,
                weapon=manoeuvre.label,
                distance=distance,
                most=manoeuvre.range,
            )
        if queries.get_cover(state, user, target) is Cover.FULL:
            raise UserError("no_line.map", suggested_action=Move(user.id, toward=target.id), target=target.label)
    effects.check_first_effect(context, manoeuvre, user, target)


def _plan_approach(context: RuleContext, user: Fighter, target: Fighter) -> int:
    """Return the metres that `user` must move to reach `target`. Raise `UserError` if it cannot."""
    if holds.is_in_reach(context, user, target):
        return 0
    if user.vehicle_id is not None or target.vehicle_id is not None:
        raise UserError("manoeuvre.out_of_reach", who=user.ref, target=target.ref)
    return attack_resolution.plan_melee_approach(context, user, target, None) or 0


def _build_check(
    context: RuleContext, user: Fighter, manoeuvre: CombatManoeuvre, target: Fighter, modifier: int
) -> checks.Check | None:
    """C1, C2. Return the check of `user` on `target`, or None if `manoeuvre` needs none."""
    rules, state = context.rules, context.state
    if manoeuvre.opposition is Opposition.NONE:
        return None
    own = lookup.get_own_modifiers(rules, user, manoeuvre)
    own += checks.get_modifiers(rules, state, user, ModifierColumn.CHECK)
    own += checks.make_nonzero_modifier("modifier", modifier)
    if manoeuvre.opposition is Opposition.DIFFICULTY:
        return checks.build_check(rules, own, [Modifier("difficulty", manoeuvre.difficulty)])
    against = [
        lookup.get_best_ability(rules, target, manoeuvre.against or manoeuvre.abilities),
        *checks.get_modifiers(rules, state, target, ModifierColumn.CHECK),
        *checks.make_nonzero_modifier("difficulty", manoeuvre.difficulty),
    ]
    return checks.build_check(rules, own, against)


def use_manoeuvre(context: RuleContext, action: UseManoeuvre) -> None:
    """Pay the cost of the manoeuvre, then resolve it or add it to defence prompts."""
    turns.require_fight_begun(context)
    pay_cost(context, context.get_fighter(action.by), action.name)
    manoeuvre, plan = plan_manoeuvre(context, action)
    if isinstance(plan, attack_resolution.StrikePlan):
        if not attacks.engage_targets(context, [plan.strike]):
            return
        usage_limits.record_use(context, action.by, manoeuvre, [plan.strike.intended_target_id])
        attacks.launch_strikes(context, [plan.strike])
    elif isinstance(plan, areas.AreaPlan):
        _reveal_participants(context, action.by, *action.target_ids)
        usage_limits.record_use(context, action.by, manoeuvre, [])
        effects.apply_self_effects(context, manoeuvre, action.by)
        areas.launch_area(context, plan._replace(user=context.update_fighter(plan.user, exposed=True)), action)
    else:
        _resolve_targeted(context, action.by, manoeuvre, plan)


def pay_cost(context: RuleContext, user: Fighter, name: str) -> None:
    """Spend what the manoeuvre `name` costs, or raise `UserError` if `user` cannot pay it now."""
    manoeuvre = lookup.find_manoeuvre(context.rules, user, name)
    if manoeuvre.cost is Cost.ACTION:
        turns.spend_action(context, user.id)
        return
    turns.require_free_action(context, user.id)
    if usage_limits.get_usage(user, name).round >= movement.get_movement_used(context.state, user).round:
        raise UserError("manoeuvre.once_per_round", who=user.ref, manoeuvre=manoeuvre.label)


def _reveal_participants(context: RuleContext, *entity_ids: int) -> None:
    for entity_id in entity_ids:
        roster.reveal_entity(context, context.get_entity(entity_id))
    attacks.mark_seen(context, entity_ids)


def _resolve_targeted(context: RuleContext, user_id: int, manoeuvre: CombatManoeuvre, plan: TargetedPlan) -> None:
    targets = [target for target, _ in plan.targets]
    participants = [context.fighters[user_id], *targets]
    if plan.approach_distance and not _close_in(context, participants[0], targets[0], plan.approach_distance):
        if manoeuvre.cost is Cost.ACTION:
            turns.refund_action(context, participants[0])
        return
    # Aiming is silent. Otherwise, a fighter that deals with a visible one must be visible too.
    is_silent = all(isinstance(effect, AimEffect) for effect in manoeuvre.effects) and not targets[0].hidden
    if not (is_silent or all(fighter.ref.hidden for fighter in participants)):
        _reveal_participants(context, *(fighter.id for fighter in participants))
    is_opposed = manoeuvre.opposition is Opposition.ABILITY
    user_ref = context.fighters[user_id].ref
    if is_announced_once := manoeuvre.opposition is Opposition.NONE and len(targets) > 1:
        context.emit_event(ManoeuvreUsed(user_ref, manoeuvre.label))
    for target, check in plan.targets:
        result = check and check.roll_result(context.dice, "manoeuvre")
        target_ref = None if target.id == user_id else context.fighters[target.id].ref
        if not is_announced_once:
            context.emit_event(ManoeuvreUsed(user_ref, manoeuvre.label, target_ref, result, is_opposed))
        if result is None or result.successes:
            effects.apply_effects(context, manoeuvre.label, manoeuvre.effects, user_id, target.id)
    usage_limits.record_use(context, user_id, manoeuvre, [target.id for target in targets])
    effects.apply_self_effects(context, manoeuvre, user_id)


def _close_in(context: RuleContext, user: Fighter, target: Fighter, metres: int) -> bool:
    """Move `user` into reach of `target`. Return false if something that it had not seen stopped it first (M7)."""
    if context.state.battle_map:
        return moves.close_in(context, user, target)
    movement.approach_target(context, user, target, metres)
    return True
