"""Turn order and action costs (T1 to T3, T6)."""

from collections.abc import Mapping

from rules.core import names
from rules.core.enums import NEUTRAL, Presence
from rules.core.errors import UserError
from rules.core.record import EntityRef
from rules.mechanics.conditions import smoke, stances
from rules.mechanics.context import RuleContext
from rules.mechanics.motion import escape, pursuit
from rules.model.actions import Begin
from rules.model.events import ConditionChanged, EffectChanged, FightBegan, FightDecided, RoundBegan, TurnBegan
from rules.model.fight import FightState
from rules.model.fighter import Fighter


def begin_fight(context: RuleContext, action: Begin) -> None:
    """T1. Order the sides and start round 1.

    Sides are sorted by surprise, then the GM's choice, then the highest visible acrobatics, then join order. The
    neutral side is last, and its turn is always skipped (S2).
    """
    if context.state.round:
        raise UserError("begun")
    if NEUTRAL in (action.first, action.surprise):
        raise UserError("neutral.no_turn")
    visible_fighters = [fighter for fighter in context.iter_on_field() if not (fighter.hidden or fighter.is_neutral)]
    if not visible_fighters:
        raise UserError("nobody_here")
    max_acrobatics: dict[str, int] = {}
    for fighter in visible_fighters:
        max_acrobatics[fighter.side] = max(max_acrobatics.get(fighter.side, 0), fighter.form.acrobatics)
    sides = list(dict.fromkeys((*max_acrobatics, *(fighter.side for fighter in context.iter_on_field()))))
    surprise_side, first_side = _match_side(action.surprise, sides), _match_side(action.first, sides)
    sides.sort(
        key=lambda side: (side == NEUTRAL, side != surprise_side, side != first_side, -max_acrobatics.get(side, -1))
    )
    context.update_state(sides=tuple(sides), round=1, acting_side=sides[0])
    context.emit_event(FightBegan(surprise_side if surprise_side in max_acrobatics else ""))
    context.emit_event(RoundBegan(1))
    if not list_awaited_fighters(context.state, context.fighters):
        _skip_idle_sides(context)
    _announce_turn(context)


def _match_side(query: str | None, sides: list[str]) -> str | None:
    """Return the element of `sides` that `query` names. An empty `query` is returned unchanged."""
    if not query or query in sides:
        return query
    return names.find_match(query, (((side,), side) for side in sides), "side")


def list_awaited_fighters(state: FightState, fighters: dict[int, Fighter]) -> list[Fighter]:
    """Return the fighters that the current turn is still waiting for."""
    return [
        fighter
        for fighter in fighters.values()
        if fighter.side == state.acting_side and fighter.last_acted_round < state.round and fighter.is_awaited
    ]


def require_able_fighter(context: RuleContext, fighter_id: int) -> Fighter:
    """Return the fighter, or raise `UserError` if it is incapacitated or has a pending defence prompt."""
    fighter = context.get_fighter(fighter_id)
    if incapacity := fighter.incapacity:
        raise UserError(f"cannot_act.{incapacity}", who=fighter.ref)
    for prompt in context.state.prompts:
        if prompt.defender_id == fighter_id:
            raise UserError("defend_first", who=fighter.ref, prompt=prompt.id)
    return fighter


def can_act_now(state: FightState, fighters: Mapping[int, Fighter], fighter: Fighter) -> bool:
    """Return whether the turn order lets `fighter` act.

    A hidden fighter may act in any turn. So may one whose side has no awaited fighter, because that side's turns are
    skipped.
    """
    if fighter.side == state.acting_side or fighter.hidden:
        return True
    return not any(other.side == fighter.side and other.is_awaited for other in fighters.values())


def is_ready(state: FightState, fighters: dict[int, Fighter], fighter: Fighter) -> bool:
    """Return whether `fighter` has this round's action, is not incapacitated, and may act now.

    The result is false before the fight begins. Pending defence prompts are not considered.
    """
    return fighter.last_acted_round < state.round and not fighter.incapacity and can_act_now(state, fighters, fighter)


def require_free_action(context: RuleContext, fighter_id: int) -> Fighter:
    """Return the fighter, or raise `UserError` if it may not take a free action now.

    A side keeps its free actions after its turn, until the next side's first action.
    """
    fighter, state = require_able_fighter(context, fighter_id), context.state
    had_previous_turn = state.previous_turn is not None and state.previous_turn[0] == fighter.side
    if state.round and not (had_previous_turn or can_act_now(state, context.fighters, fighter)):
        raise UserError("not_your_turn", who=fighter.ref, side=state.acting_side)
    return fighter


def spend_action(context: RuleContext, fighter_id: int) -> Fighter:
    """T3. Spend the fighter's one action of this round and return the fighter. Actions are free before round 1."""
    fighter, state = require_able_fighter(context, fighter_id), context.state
    if not state.round:
        return fighter
    if not is_ready(state, context.fighters, fighter):
        if can_act_now(state, context.fighters, fighter):
            raise UserError("already_acted", who=fighter.ref)
        raise UserError("not_your_turn", who=fighter.ref, side=state.acting_side)
    if state.previous_turn and not (fighter.hidden or fighter.is_neutral):
        context.update_state(previous_turn=None)
    return context.update_fighter(fighter, last_acted_round=state.round, away=False)


def refund_action(context: RuleContext, fighter: Fighter) -> None:
    context.update_fighter(fighter, last_acted_round=context.state.round - 1)


def require_fight_begun(context: RuleContext) -> None:
    if not context.state.round:
        raise UserError("not_begun", suggested_action=Begin())


def advance_if_finished(context: RuleContext) -> None:
    """After each action, announce whether the fight is decided, and pass the turn if no fighter is awaited."""
    state = context.state
    if not state.round or state.is_over:
        return
    _announce_decision(context)
    if state.prompts:
        return
    for fighter in context.fighters.values():
        if fighter.last_acted_round < state.round and fighter.side == state.acting_side and fighter.is_awaited:
            return
    if _has_active_fighter(context):
        pass_turn(context)


def pass_turn(context: RuleContext) -> None:
    """T2. Advance to the next side that has an awaited fighter."""
    context.update_state(previous_turn=(context.state.acting_side, context.state.round))
    _advance_side(context)
    _skip_idle_sides(context)
    _announce_turn(context)


def _has_active_fighter(context: RuleContext) -> bool:
    return any(fighter.is_belligerent and not fighter.away for fighter in context.fighters.values())


def _skip_idle_sides(context: RuleContext) -> None:
    # With no active fighter, the loop would never end, so it stops at the next visible side or the next round.
    start_round = context.state.round
    while not list_awaited_fighters(context.state, context.fighters):
        can_stop = not _has_active_fighter(context) and context.state.acting_side != NEUTRAL
        if can_stop and (context.state.round > start_round or get_visible_acting_side(context)):
            return
        _advance_side(context)


def get_visible_acting_side(context: RuleContext) -> str:
    """Return the acting side, or an empty string if it has no visible fighter."""
    acting_side = context.state.acting_side
    is_visible = any(
        fighter.side == acting_side and fighter.presence is Presence.PRESENT for fighter in context.fighters.values()
    )
    return acting_side if is_visible else ""


def _advance_side(context: RuleContext) -> None:
    """End the acting side's turn and start the next side's, with a new round after the last side."""
    state = context.state
    _end_stun(context)
    next_index = state.sides.index(state.acting_side) + 1
    if next_index == len(state.sides):
        move_vehicles(context)
        if state.vehicles and escape.resolve_escapes(context):
            _announce_decision(context)
        context.update_state(round=state.round + 1, acting_side=state.sides[0])
        context.emit_event(RoundBegan(state.round + 1))
    else:
        context.update_state(acting_side=state.sides[next_index])
    _expire_effects(context)
    _end_exposure(context)
    _expire_defence_plans(context)
    stances.expire_stances(context)
    if context.state.smoke:
        smoke.expire_smoke(context)


def _end_stun(context: RuleContext) -> None:
    """T6. Clear `stunned` for each fighter of the acting side, at the cost of its unspent action."""
    state = context.state
    for fighter in [fighter for fighter in context.fighters.values() if fighter.stunned and fighter.is_on_field]:
        if fighter.side == state.acting_side and fighter.last_acted_round < state.round and not fighter.is_dead:
            context.update_fighter(fighter, stunned=False, last_acted_round=state.round)
            context.emit_event(ConditionChanged(fighter.ref, "stun_over"))


def move_vehicles(context: RuleContext) -> None:
    """V3. Move each vehicle by this round's distance, and record its speed as the next round's starting speed."""
    moving_vehicles = [vehicle for vehicle in context.state.vehicles.values() if vehicle.round_distance]
    if moving_vehicles:
        pursuit.advance_vehicles(context, {vehicle.id: vehicle.round_distance for vehicle in moving_vehicles})
    for vehicle in moving_vehicles:
        context.update_vehicle(vehicle, round_start_speed=vehicle.speed)


def _end_exposure(context: RuleContext) -> None:
    """G2. Clear `exposed` for the acting side, except for an ambusher that has already spent this round's action."""
    state = context.state
    for fighter in [fighter for fighter in context.fighters.values() if fighter.exposed]:
        if fighter.side == state.acting_side and fighter.last_acted_round < state.round:
            context.update_fighter(fighter, exposed=False)


def _expire_defence_plans(context: RuleContext) -> None:
    for fighter in [fighter for fighter in context.fighters.values() if fighter.defence_plan]:
        if fighter.side == context.state.acting_side:
            context.update_fighter(fighter, defence_plan=None)


def _expire_effects(context: RuleContext) -> None:
    state = context.state
    for fighter in [fighter for fighter in context.fighters.values() if fighter.effects and fighter.is_on_field]:
        expired = [
            effect
            for effect in fighter.effects
            if effect.until is not None and state.has_reached(effect.until, effect.side)
        ]
        if expired:
            context.update_fighter(
                fighter, effects=tuple(effect for effect in fighter.effects if effect not in expired)
            )
            context.events.extend(
                EffectChanged(fighter.ref, effect.name, ended=True, ja=effect.ja) for effect in expired
            )


def _announce_turn(context: RuleContext) -> None:
    context.update_state(turn=context.step)
    awaited_refs = tuple(fighter.ref for fighter in list_awaited_fighters(context.state, context.fighters))
    context.emit_event(TurnBegan(get_visible_acting_side(context), awaited_refs))


def get_fighting_sides(fighters: dict[int, Fighter]) -> set[str]:
    return {fighter.side for fighter in fighters.values() if fighter.is_belligerent}


def list_escaped_refs(fighters: dict[int, Fighter]) -> tuple[EntityRef, ...]:
    """V11. Return the visible fighters that have escaped, and whose side is no longer fighting."""
    fighting_sides = get_fighting_sides(fighters)
    escaped = (fighter for fighter in fighters.values() if fighter.has_escaped and fighter.side not in fighting_sides)
    return tuple(fighter.ref for fighter in escaped if not (fighter.ref.hidden or fighter.is_dead))


def get_winning_side(fighters: dict[int, Fighter]) -> str | None:
    """Return the only side that is still fighting, or None if there is no such side or an enemy of it has escaped."""
    fighting_sides = get_fighting_sides(fighters)
    return fighting_sides.pop() if len(fighting_sides) == 1 and not list_escaped_refs(fighters) else None


def _announce_decision(context: RuleContext) -> None:
    """Emit `FightDecided` if this action reduced the number of fighting sides to fewer than two."""
    for fighter_id in context.changed_ids:
        before, after = context.before.fighters.get(fighter_id), context.fighters.get(fighter_id)
        if before and before.is_belligerent and not (after and after.side == before.side and after.is_fighting):
            remaining_sides = get_fighting_sides(context.fighters)
            is_announced = any(isinstance(event, FightDecided) for event in context.events)
            if not is_announced and len(remaining_sides) < 2 <= len(get_fighting_sides(context.before.fighters)):
                context.emit_event(FightDecided(next(iter(remaining_sides), ""), list_escaped_refs(context.fighters)))
            return
