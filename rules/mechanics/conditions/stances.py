"""Stances, which last until a later turn of their fighter's side (X6)."""

from rules.mechanics.context import RuleContext
from rules.model.events import StanceChanged
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Stance, StanceKind


def add_stance(
    context: RuleContext, fighter: Fighter, kind: StanceKind, target_id: int | None = None, modifier: int = 0
) -> None:
    """Give `fighter` a stance until its next turn begins. An aim lasts through that turn."""
    until = get_next_turn_round(context, fighter) + (kind is StanceKind.AIM)
    fighter = remove_stance(context, fighter, kind)
    context.update_fighter(fighter, stances=(*fighter.stances, Stance(kind, until, target_id, modifier)))


def get_next_turn_round(context: RuleContext, fighter: Fighter) -> int:
    """Return the round in which the side of `fighter` next begins a turn in which `fighter` has its action."""
    state = context.state
    later_sides = state.sides[state.sides.index(state.acting_side) + 1 :] if state.round else ()
    has_turn_left = fighter.side in later_sides and context.fighters[fighter.id].last_acted_round < state.round
    return state.round if has_turn_left else state.round + 1


def remove_stance(context: RuleContext, fighter: Fighter, kind: StanceKind) -> Fighter:
    """Remove the stance of `kind`, if any, and return the current version of `fighter`."""
    fighter = context.fighters[fighter.id]
    if fighter.get_stance(kind) is None:
        return fighter
    return context.update_fighter(fighter, stances=tuple(other for other in fighter.stances if other.kind is not kind))


def lose_aim(context: RuleContext, fighter: Fighter) -> None:
    """End any aim of `fighter`, which has just moved or been wounded."""
    if context.fighters[fighter.id].get_stance(StanceKind.AIM):
        fighter = remove_stance(context, fighter, StanceKind.AIM)
        context.emit_event(StanceChanged(fighter.ref, StanceKind.AIM, is_lost=True))


def expire_stances(context: RuleContext) -> None:
    """Remove the stances that end with the start of the current turn."""
    for fighter in [fighter for fighter in context.fighters.values() if fighter.stances]:
        stances = tuple(
            stance for stance in fighter.stances if not context.state.has_reached(stance.until, fighter.side)
        )
        if stances != fighter.stances:
            context.update_fighter(fighter, stances=stances)
