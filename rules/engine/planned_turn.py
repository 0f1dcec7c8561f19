"""The handler of `PlayTurn`: applies a computer opponent's plans in one step, with the default policy as a fallback."""

from collections.abc import Iterable
from functools import partial
from itertools import takewhile

from msgspec.structs import replace

from rules.core.enums import Standing
from rules.core.errors import UserError
from rules.core.limits import validate_record
from rules.engine import volley
from rules.engine.volley import Handler
from rules.mechanics import turns
from rules.mechanics.context import RuleContext
from rules.model.actions import Attack, Defend, FighterAction, FighterPlan, Pass, PlayTurn, UseManoeuvre
from rules.model.events import Choice, TurnExplained
from rules.model.fighter import are_hostile


def play_turn(run_handler: Handler, context: RuleContext, action: PlayTurn) -> None:
    """Answer the prompts of the listed fighters, then spend the action of each one that is ready.

    Planned fighters act first, in the order of `action.plans`. Those left once no target remains keep their action.
    """
    turns.require_fight_begun(context)
    _answer_prompts(run_handler, context, action)
    attacker_ids = _list_ready_ids(context, action.attackers)
    plans = {plan.by: plan for plan in action.plans if plan.by in attacker_ids}
    allocator = volley.TargetAllocator(context, action.targets)
    choices = []
    for fighter_id in dict.fromkeys((*plans, *attacker_ids)):
        if not volley.can_attack(context, context.fighters[fighter_id]):
            continue
        plan = plans.get(fighter_id) or FighterPlan(fighter_id)
        if plan.defence_plan:
            context.update_fighter(context.fighters[fighter_id], defence_plan=plan.defence_plan)
        _apply_legal_actions(run_handler, context, takewhile(partial(_is_current, context, plan), plan.before))
        chosen_index = _apply_first_option(run_handler, context, plan, action.targets)
        if chosen_index is not None:
            _apply_legal_actions(run_handler, context, plan.after)
        elif not _apply_fallback(run_handler, context, allocator, fighter_id):
            continue
        choice = plan.choice or Choice(context.fighters[fighter_id].ref, "fallback")
        choices.append(replace(choice, chosen_index=chosen_index))
    if not context.events:
        raise UserError("no_target")
    if choices and action.level:
        context.emit_event(TurnExplained(action.level, tuple(choices)))


def _answer_prompts(run_handler: Handler, context: RuleContext, action: PlayTurn) -> None:
    _apply_legal_actions(run_handler, context, action.defences)
    for prompt in context.state.prompts:
        if prompt.defender_id in action.attackers:
            run_handler(context, Defend(prompt.defender_id, Standing.BEST, prompt=prompt.id))


def _list_ready_ids(context: RuleContext, attacker_ids: tuple[int, ...]) -> list[int]:
    """Return the fighters that can act. Raise the reason why none can, unless this step has answered a prompt."""
    on_field_ids = [
        fighter_id
        for fighter_id in attacker_ids
        if (fighter := context.fighters.get(fighter_id)) and fighter.is_on_field
    ]
    try:
        return [fighter.id for fighter in volley.list_attackers(context, on_field_ids or attacker_ids)]
    except UserError:
        if context.events:
            return []
        raise


def _try_action(run_handler: Handler, context: RuleContext, action: FighterAction) -> bool:
    """Apply `action` and return true, or leave `context` unchanged and return false if it is illegal."""
    return context.try_change(lambda: run_handler(context, validate_record(action)))


def _apply_legal_actions(run_handler: Handler, context: RuleContext, actions: Iterable[FighterAction]) -> None:
    for action in actions:
        _try_action(run_handler, context, action)


def _apply_first_option(
    run_handler: Handler, context: RuleContext, plan: FighterPlan, named_ids: tuple[int, ...]
) -> int | None:
    """Apply the first option of `plan` that is valid, and return its index, or None if the action is still unspent."""
    for index, option in enumerate(plan.options):
        is_valid = _is_current(context, plan, option) and not _has_obsolete_target(context, option, named_ids)
        if is_valid and _try_action(run_handler, context, option):
            return None if volley.can_attack(context, context.fighters[plan.by]) else index
    return None


def _is_current(context: RuleContext, plan: FighterPlan, action: FighterAction) -> bool:
    """M7. Return whether `action` of `plan` still applies. A search ends once its side sees one more enemy."""
    if plan.choice is None or plan.choice.reason != "search":
        return True
    side = context.fighters[action.by].side
    return not any(
        are_hostile(other.side, side)
        and other.is_fighting
        and side not in other.unseen_by
        and side in context.before.fighters[other.id].unseen_by
        for other in context.fighters.values()
    )


def _has_obsolete_target(context: RuleContext, action: FighterAction, named_ids: tuple[int, ...]) -> bool:
    """Return whether `action` attacks a fighter that is no longer a fighting enemy, and that it should spare."""
    attacker = context.fighters[action.by]
    if isinstance(action, UseManoeuvre):
        enemies = [
            target for target in map(context.fighters.get, action.target_ids) if target and target.is_enemy_of(attacker)
        ]
        return bool(enemies) and not any(enemy.is_fighting for enemy in enemies)
    if not isinstance(action, Attack):
        return False
    for target_id in action.targets:
        target = context.fighters.get(target_id)
        if target is None:
            continue
        if target_id not in named_ids and (target.hidden or not target.is_enemy_of(attacker)):
            return True
        if not (target.is_fighting or attacker.finishes_fallen):
            return True
    return False


def _apply_fallback(
    run_handler: Handler, context: RuleContext, allocator: volley.TargetAllocator, fighter_id: int
) -> bool:
    """Apply the default policy, or pass if the step began with no enemy. Return whether the fighter acted."""
    fighter = context.fighters[fighter_id]
    has_acted = False
    for action in allocator.iter_actions(fighter_id):
        if not _try_action(run_handler, context, action):
            return _try_action(run_handler, context, Pass(fighter_id))
        has_acted = True
    if has_acted or turns.get_fighting_sides(context.before.fighters) - {fighter.side}:
        return has_acted
    return _try_action(run_handler, context, Pass(fighter_id))
