"""Holds (X2), and the reach that a hold or a guard requires."""

from rules.core.enums import Posture
from rules.core.errors import UserError
from rules.map.geometry import get_geometry
from rules.mechanics.conditions import stances
from rules.mechanics.context import RuleContext
from rules.model.events import HoldChanged
from rules.model.fighter import Fighter


def is_in_reach(context: RuleContext, first: Fighter, second: Fighter) -> bool:
    """Return whether the fighters can touch. Two on foot can unless their cells or positions say otherwise."""
    if first.vehicle_id is not None or second.vehicle_id is not None:
        return first.vehicle_id == second.vehicle_id
    if (battle_map := context.state.battle_map) and first.cell and second.cell:
        return get_geometry(battle_map).is_in_reach(first.cell, second.cell)
    if first.position is None or second.position is None:
        return True
    return abs(first.position - second.position) <= context.rules.manoeuvres.reach


def check_can_hold(holder: Fighter, target: Fighter) -> None:
    """Raise `UserError` unless `holder` may begin to hold `target`."""
    check_not_held(holder)
    if holder.captive_id is not None:
        raise UserError("manoeuvre.already_holding", who=holder.ref)
    if holder.posture is Posture.PRONE or not holder.usable_hands:
        raise UserError("manoeuvre.cannot_hold", who=holder.ref)
    if target.holder_id is not None:
        raise UserError("manoeuvre.already_held", who=target.ref)
    if holder.vehicle_id != target.vehicle_id:
        raise UserError("manoeuvre.out_of_reach", who=holder.ref, target=target.ref)


def begin_hold(context: RuleContext, holder: Fighter, captive: Fighter) -> None:
    """Let `holder` hold `captive`, which loses any hold of its own."""
    release_captive(context, captive)
    context.update_fighter(holder, captive_id=captive.id)
    context.update_fighter(captive, holder_id=holder.id)
    context.emit_event(HoldChanged(captive.ref, holder.ref))


def release_captive(context: RuleContext, holder: Fighter) -> None:
    """End the hold that `holder` has, if any."""
    if (captive_id := context.fighters[holder.id].captive_id) is not None:
        _end_hold(context, holder.id, captive_id)


def end_holds(context: RuleContext, fighter: Fighter) -> None:
    """End any hold on or by `fighter`."""
    release_captive(context, fighter)
    if (holder_id := context.fighters[fighter.id].holder_id) is not None:
        _end_hold(context, holder_id, fighter.id)


def _end_hold(context: RuleContext, holder_id: int, captive_id: int) -> None:
    """Either fighter may have been deleted."""
    if holder := context.fighters.get(holder_id):
        context.update_fighter(holder, captive_id=None)
    if captive := context.fighters.get(captive_id):
        context.update_fighter(captive, holder_id=None)
    if holder and captive and not captive.is_dead:
        context.emit_event(HoldChanged(captive.ref, holder.ref, ended=True))


def apply_displacement(context: RuleContext, fighter: Fighter) -> None:
    """End the holds and the aim of `fighter`, which has just moved or been moved."""
    end_holds(context, fighter)
    stances.lose_aim(context, fighter)


def check_not_held(fighter: Fighter) -> None:
    if fighter.holder_id is not None:
        raise UserError("held", who=fighter.ref)


def end_broken_holds(context: RuleContext) -> None:
    """End each hold that this step has made impossible, as by felling the holder or removing either fighter."""
    for fighter_id in list(context.changed_ids):
        fighter = context.fighters.get(fighter_id) or context.before.fighters.get(fighter_id)
        if fighter is None:
            continue
        if fighter.captive_id is not None and not _is_intact(context, fighter_id, fighter.captive_id):
            _end_hold(context, fighter_id, fighter.captive_id)
        if fighter.holder_id is not None and not _is_intact(context, fighter.holder_id, fighter_id):
            _end_hold(context, fighter.holder_id, fighter_id)


def _is_intact(context: RuleContext, holder_id: int, captive_id: int) -> bool:
    holder, captive = context.fighters.get(holder_id), context.fighters.get(captive_id)
    if holder is None or captive is None:
        return False
    can_hold = holder.is_fighting and not holder.stunned and holder.posture is not Posture.PRONE
    is_captive_present = captive.is_on_field and not (captive.hidden or captive.is_dead)
    return can_hold and bool(holder.usable_hands) and is_captive_present and is_in_reach(context, holder, captive)
