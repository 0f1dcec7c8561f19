"""Applies an action to a fight."""

from collections.abc import Sequence

from rules.core.errors import UserError
from rules.core.limits import validate_record
from rules.core.record import Action
from rules.dice.sources import Dice, MaximumDice
from rules.engine import fight_size
from rules.engine.action_specs import run_handler
from rules.mechanics import prompt_resolution, turns
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import placement
from rules.mechanics.vehicles import driving
from rules.model import actions
from rules.model.events import Event
from rules.model.fight import Fight


def apply_action(fight: Fight, action: Action, dice: Dice) -> tuple[Fight, tuple[Event, ...]]:
    """Return the fight after `action` and its consequences, and the emitted events. Raise `UserError` if illegal."""
    return apply_actions(fight, (action,), dice)


def apply_actions(fight: Fight, sequence: Sequence[Action], dice: Dice) -> tuple[Fight, tuple[Event, ...]]:
    """As `apply_action`, for a non-empty `sequence` that forms one step. The turn advances only after the last one."""
    context = _execute_action(fight, sequence[0], dice)
    for action in sequence[1:]:
        if context.state.battle_map:
            placement.synchronize_map(context)
        run_handler(context, validate_record(action))
    _resolve_pending(context)
    result = context.build_fight()
    if isinstance(sequence[0], actions.AddNpcs | actions.Join | actions.EditField):
        fight_size.check_growth(fight, result)
    return result, tuple(context.events)


def simulate_action(fight: Fight, action: Action) -> RuleContext:
    """Return a working copy of `fight` after the handler of `action`, or raise the `UserError` that play would.

    The dice are fixed, which does not affect legality: handlers raise before they roll. The turn does not advance.
    """
    return _execute_action(fight, action, MaximumDice())


def is_allowed(fight: Fight, action: Action) -> bool:
    """Return whether the rules accept `action` in `fight`."""
    try:
        simulate_action(fight, action)
    except UserError:
        return False
    return True


def _execute_action(fight: Fight, action: Action, dice: Dice) -> RuleContext:
    if fight.state.is_over:
        raise UserError("stale.fight")
    if getattr(action, "targets", None) == () and not isinstance(action, actions.Volley | actions.PlayTurn):
        raise UserError("nobody_named")
    context = RuleContext(fight, dice)
    # An out-of-range value would be stored, and then fail to load. `PlayTurn` validates each nested action.
    run_handler(context, action if isinstance(action, actions.PlayTurn) else validate_record(action))
    return context


def _resolve_pending(context: RuleContext) -> None:
    """Resolve obsolete prompts, update the map, handle vehicles that lost their driver, and advance a turn."""
    if context.state.prompts:
        prompt_resolution.resolve_stale_prompts(context)
        holds.end_broken_holds(context)
    if context.state.battle_map:
        placement.synchronize_map(context)
    if context.state.vehicles:
        driving.check_lost_drivers(context)
    turns.advance_if_finished(context)
    if context.state.fog and context.state.turn == context.step:
        # A new turn ends its side's exposure (G2), which can take a prone fighter out of sight.
        placement.synchronize_map(context)
