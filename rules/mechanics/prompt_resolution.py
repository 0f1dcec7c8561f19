"""Resolves a defence prompt with the chosen defence, or cancels it once it is stale."""

from msgspec.structs import replace

from rules.core.enums import Defence, Presence, Standing
from rules.core.errors import UserError
from rules.mechanics import attack_resolution, attacks, defences, strike_execution, turns
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvres import blasts, usage_limits
from rules.model.actions import Defend, EndTurn
from rules.model.events import ActionPerformed, AttackCancelled, TurnEndedEarly
from rules.model.fight import Prompt, Strike, get_entity_ref


def choose_defence(context: RuleContext, action: Defend) -> None:
    """Answer a pending prompt, set the defender's standing order, or both."""
    matching_prompts = (
        prompt
        for prompt in context.state.prompts
        if prompt.defender_id == action.by and action.prompt in (None, prompt.id)
    )
    prompt = next(matching_prompts, None)
    if prompt is None and action.prompt is not None:
        raise UserError("stale.prompt")
    defender = context.get_fighter(action.by)
    defences.check_enabled(context.rules, action.how)
    if action.always or action.how is Standing.ASK:
        context.update_fighter(defender, standing_order=action.how)
        context.emit_event(ActionPerformed(defender.ref, "standing_order", variant=action.how))
    elif prompt is None:
        raise UserError("nothing_to_defend", who=defender.ref)
    if prompt and action.how is not Standing.ASK:
        _check_defence_choice(context, prompt, action.how)
        _resolve_prompt(context, prompt, action.how)


def _check_defence_choice(context: RuleContext, prompt: Prompt, choice: Standing) -> None:
    if choice is not Standing.BEST and Defence(choice) not in attacks.list_allowed_defences(
        context.rules, context.fighters, prompt
    ):
        kind = attacks.list_weapon_classes(context.rules, context.fighters, prompt)[0]
        defences.check_allowed(context.fighters[prompt.defender_id], Defence(choice), kind)


def _resolve_prompt(context: RuleContext, prompt: Prompt, choice: Standing) -> None:
    """Remove `prompt` and resolve its strikes against the current state. Cancel any that are no longer valid.

    Once one strike defeats the defender, the rest are withheld unless their attacker finishes off the fallen.
    """
    was_fighting = context.fighters[prompt.defender_id].is_fighting
    context.update_state(prompts=tuple(other for other in context.state.prompts if other.id != prompt.id))
    for strike in prompt.strikes:
        if strike.blast:
            blasts.resolve_blast(context, strike, choice)
            continue
        try:
            plan = attack_resolution.plan_strike(context, strike)
        except UserError as error:
            _cancel_strike(context, strike, error.category)
        else:
            defender = context.fighters[prompt.defender_id]
            if was_fighting and not (defender.is_fighting or plan.attacker.finishes_fallen):
                _cancel_strike(context, replace(strike, refundable=False), "target_down")
                continue
            strike_execution.resolve_strike(
                context, plan, defences.resolve_standing_order(defender, choice, plan.item.weapon.kind)
            )
            attacks.mark_strikes_non_refundable(context, strike.attacker_id)


def _cancel_strike(context: RuleContext, strike: Strike, reason: str) -> None:
    """Emit the cancellation of `strike`. Refund the action if this was the attacker's last, refundable strike."""
    attacker, target = (
        context.fighters.get(fighter_id) or context.before.fighters[fighter_id]
        for fighter_id in (strike.attacker_id, strike.target_id)
    )
    is_refunded = (
        strike.refundable
        and strike.attacker_id in context.fighters
        and not attacks.has_pending_strike(context, strike.attacker_id)
    )
    if is_refunded:
        turns.refund_action(context, attacker)
        if strike.manoeuvre:
            usage_limits.refund_use(context, attacker.id, strike.manoeuvre.name, strike.intended_target_id)
    context.emit_event(
        AttackCancelled(get_entity_ref(attacker), get_entity_ref(target), reason, is_refunded and not attacker.is_dead)
    )


def resolve_stale_prompts(context: RuleContext) -> None:
    """Resolve or cancel each prompt whose answer is no longer possible or no longer needed."""
    while prompt := next((pending for pending in context.state.prompts if _is_stale(context, pending)), None):
        if any(_is_void(context, strike) for strike in prompt.strikes):
            _cancel_stale_strikes(context, prompt)
        else:
            _resolve_prompt(context, prompt, context.fighters[prompt.defender_id].standing_order)


def _has_left(context: RuleContext, fighter_id: int) -> bool:
    fighter = context.fighters.get(fighter_id)
    return fighter is None or fighter.presence is not Presence.PRESENT or fighter.is_dead


def _is_void(context: RuleContext, strike: Strike) -> bool:
    """Return whether `strike` must be cancelled. A blast outlasts its attacker, unless that was deleted or hidden."""
    if context.state.is_over or _has_left(context, strike.target_id):
        return True
    attacker = context.fighters.get(strike.attacker_id)
    return (attacker is None or attacker.hidden) if strike.blast else _has_left(context, strike.attacker_id)


def _is_stale(context: RuleContext, prompt: Prompt) -> bool:
    if any(_is_void(context, strike) for strike in prompt.strikes):
        return True
    return not defences.needs_prompt(context.fighters[prompt.defender_id])


def _cancel_stale_strikes(context: RuleContext, prompt: Prompt) -> None:
    """Cancel the void strikes of `prompt`."""
    kept_strikes = tuple(strike for strike in prompt.strikes if not _is_void(context, strike))
    prompts = (
        replace(other, strikes=kept_strikes) if other.id == prompt.id else other for other in context.state.prompts
    )
    context.update_state(prompts=tuple(other for other in prompts if other.strikes))
    for strike in prompt.strikes:
        if strike not in kept_strikes:
            _cancel_strike(context, strike, "ended" if context.state.is_over else "gone")


def end_turn(context: RuleContext, action: EndTurn) -> None:
    """End the acting side's turn. Each pending prompt is resolved with the best defence."""
    turns.require_fight_begun(context)
    while context.state.prompts:
        _resolve_prompt(context, context.state.prompts[0], Standing.BEST)
    if awaited_fighters := turns.list_awaited_fighters(context.state, context.fighters):
        context.emit_event(TurnEndedEarly(tuple(fighter.ref for fighter in awaited_fighters), action.timed))
    turns.pass_turn(context)
