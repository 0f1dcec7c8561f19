"""Attack declaration, and the defence prompts that it creates."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from rules.core.enums import Aim, Defence, FireMode, WeaponClass
from rules.core.errors import UserError
from rules.map import lines
from rules.mechanics import attack_resolution, defences, roster, shooting, strike_execution, turns, weapons
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvres import blasts
from rules.mechanics.maps import moves, queries
from rules.model.actions import Attack
from rules.model.events import AttackDeclared
from rules.model.fight import Prompt, Strike
from rules.model.fighter import Fighter, LastAttack
from rules.model.manoeuvres import StanceKind
from rules.model.rulebook import Rulebook


def start_attack(context: RuleContext, action: Attack) -> None:
    """Spend the attacker's action, then resolve each strike or add it to a defence prompt."""
    turns.require_fight_begun(context)
    attacker = turns.spend_action(context, action.by)
    if action.defence:
        defences.check_enabled(context.rules, action.defence)
    strikes = declare_strikes(context, attacker, action)
    if engage_targets(context, strikes):
        last_attack = LastAttack(action.targets, strikes[0].weapon.name, action.aim, action.mode, action.bullets)
        context.update_fighter(attacker, last_attack=last_attack)
        launch_strikes(context, strikes, action.defence)


def engage_targets(context: RuleContext, strikes: Sequence[Strike]) -> bool:
    """Make the attack of `strikes` public and, on a map, close in for melee.

    Return false, and refund any action spent, if the attacker was stopped on its way (M7). It moves now rather than
    when the defence is chosen, so that two pending attacks never need the same cell.
    """
    attacker = context.fighters[strikes[0].attacker_id]
    entity_ids = [attacker.id, *(entity_id for strike in strikes for entity_id in strike.involved_target_ids)]
    for entity_id in entity_ids:
        roster.reveal_entity(context, context.get_entity(entity_id))
    if attacker.hidden:
        context.update_state(previous_turn=None)
    if context.state.battle_map:
        plan = attack_resolution.plan_strike(context, strikes[0])
        target = context.get_fighter(strikes[0].intended_target_id)
        if attack_resolution.needs_route(context, plan) and not moves.close_in(context, plan.attacker, target):
            if strikes[0].refundable:
                turns.refund_action(context, attacker)
            return False
        mark_seen(context, entity_ids)
    # G2. Every attacker is exposed: otherwise one could leave full cover, attack and take it again, all in one turn.
    context.update_fighter(attacker, exposed=True)
    return True


def mark_seen(context: RuleContext, entity_ids: Iterable[int]) -> None:
    """M7. Make the rest of this step's events about `entity_ids` public."""
    for fighter in map(context.fighters.get, entity_ids):
        if fighter and fighter.is_unseen:
            context.update_fighter(fighter, is_unseen=False)


def launch_strikes(context: RuleContext, strikes: Sequence[Strike], forced_defence: Defence | None = None) -> None:
    """Resolve each of the `strikes` of one attack, or add it to a defence prompt."""
    if len(strikes) == 1:
        _resolve_or_prompt(context, attack_resolution.plan_strike(context, strikes[0]), forced_defence)
        return
    # Validate every strike before the first is rolled.
    for strike in strikes:
        plan = attack_resolution.plan_strike(context, strike)
        attack_resolution.get_opposition(context, plan, forced_defence or Defence.NONE)
    for strike in strikes:
        # An earlier strike may have killed this target, as its ally's guard or as a captive.
        if not getattr(context.get_entity(strike.target_id), "is_dead", False):
            _resolve_or_prompt(context, attack_resolution.plan_strike(context, strike), forced_defence)
    if not all(_will_prompt(context, strike, forced_defence) for strike in strikes):
        mark_strikes_non_refundable(context, strikes[0].attacker_id)


def redirect_to_guard(context: RuleContext, strike: Strike) -> Strike:
    """X6. Return `strike` against the fighter that guards its target, if one is able and in reach."""
    for guard in [fighter for fighter in context.fighters.values() if fighter.stances]:
        stance = guard.get_stance(StanceKind.PROTECT)
        if not (stance and stance.target_id == strike.target_id and guard.id != strike.attacker_id):
            continue
        is_able = guard.is_fighting and not guard.stunned and guard.holder_id is None
        if is_able and holds.is_in_reach(context, guard, context.get_fighter(strike.target_id)):
            aim = None if strike.aim is Aim.WEAPON else strike.aim
            return replace(strike, target_id=guard.id, protected_id=strike.target_id, aim=aim)
    return strike


def declare_strikes(context: RuleContext, attacker: Fighter, action: Attack) -> list[Strike]:
    """Return one strike for each target of `action`."""
    if not action.targets or len(set(action.targets)) < len(action.targets):
        raise UserError("bad_targets")
    if context.state.battle_map:
        cells = [queries.require_cell(context.get_entity(target_id), attacker) for target_id in action.targets]
        if action.mode is FireMode.AUTO and not lines.is_within_arc(queries.require_cell(attacker, attacker), cells):
            raise UserError("bad_mode.arc")
    item = weapons.select_weapon(context.rules, attacker, action.weapon)
    bullet_counts = shooting.allocate_bullets(context.rules, item, action)
    shooting.check_loaded(attacker, item, sum(bullet_counts))
    strikes = (
        Strike(
            action.by,
            target_id,
            item.weapon.label,
            action.aim,
            action.mode,
            bullet_count,
            action.distance,
            action.cover,
            action.through,
            action.pierce,
            action.modifier,
        )
        for target_id, bullet_count in zip(action.targets, bullet_counts, strict=True)
    )
    return [redirect_to_guard(context, strike) for strike in strikes]


def _will_prompt(context: RuleContext, strike: Strike, forced_defence: Defence | None) -> bool:
    target = context.before.fighters.get(strike.target_id)
    return forced_defence is None and target is not None and defences.needs_prompt(target)


def _resolve_or_prompt(
    context: RuleContext, plan: attack_resolution.StrikePlan, forced_defence: Defence | None
) -> None:
    """Resolve `plan` now, unless its target must first choose a defence."""
    target = plan.target
    if forced_defence or not isinstance(target, Fighter):
        strike_execution.resolve_strike(
            context, plan, forced_defence or Defence.DODGE, is_unaware=forced_defence is Defence.NONE
        )
    elif defences.needs_prompt(target):
        _add_to_prompt(context, plan.strike)
        context.emit_event(AttackDeclared(plan.attacker.ref, target.ref, plan.strike.weapon, plan.strike.manoeuvre))
    else:
        strike_execution.resolve_unprompted(context, plan)


def resolve_or_prompt_blast(context: RuleContext, strike: Strike) -> None:
    """Resolve the blast of `strike` now, unless its target must first choose a defence.

    A target that is hidden or unseen (M7) is not prompted, because a prompt is public.
    """
    target = context.fighters[strike.target_id]
    if defences.needs_prompt(target) and not target.ref.hidden:
        _add_to_prompt(context, strike)
    else:
        blasts.resolve_blast(context, strike, target.standing_order)


def _add_to_prompt(context: RuleContext, strike: Strike) -> None:
    """Add `strike` to its target's prompt. All strikes of one action on one defender share a prompt."""
    prompts = list(context.state.prompts)
    for index, prompt in enumerate(prompts):
        if prompt.defender_id == strike.target_id and context.is_new_id(prompt.id):
            prompts[index] = replace(prompt, strikes=(*prompt.strikes, strike))
            break
    else:
        prompts.append(Prompt(context.allocate_id(), strike.target_id, (strike,)))
    context.update_state(prompts=tuple(prompts))


def list_weapon_classes(rules: Rulebook, fighters: dict[int, Fighter], prompt: Prompt) -> list[WeaponClass | None]:
    """Return the weapon class of each strike of `prompt`, or None for a blast."""
    return [
        None
        if strike.blast
        else strike.weapon_class or _get_weapon_class(rules, fighters[strike.attacker_id], strike.weapon.name)
        for strike in prompt.strikes
    ]


def _get_weapon_class(rules: Rulebook, attacker: Fighter, weapon_name: str) -> WeaponClass:
    """Return the class of the named weapon. If `attacker` no longer has it, return melee, which allows any defence."""
    items = weapons.list_weapons(rules, attacker)
    return next((item.weapon.kind for item in items if item.weapon.name == weapon_name), WeaponClass.MELEE)


def list_allowed_defences(rules: Rulebook, fighters: dict[int, Fighter], prompt: Prompt) -> list[Defence]:
    """Return the defences that are allowed against at least one strike of `prompt`."""
    defender, kinds = fighters[prompt.defender_id], list_weapon_classes(rules, fighters, prompt)
    return [
        defence
        for defence in defences.list_enabled_defences(rules)
        if not all(defences.get_disallowed_reason(defender, defence, kind) for kind in kinds)
    ]


def mark_strikes_non_refundable(context: RuleContext, attacker_id: int) -> None:
    """Mark the attacker's pending strikes as non-refundable, because another strike of the attack was rolled."""
    if not has_pending_strike(context, attacker_id):
        return
    prompts = []
    for prompt in context.state.prompts:
        strikes = tuple(
            replace(strike, refundable=False) if strike.attacker_id == attacker_id else strike
            for strike in prompt.strikes
        )
        prompts.append(replace(prompt, strikes=strikes))
    context.update_state(prompts=tuple(prompts))


def has_pending_strike(context: RuleContext, attacker_id: int) -> bool:
    return any(strike.attacker_id == attacker_id for prompt in context.state.prompts for strike in prompt.strikes)
