"""Speed, distances, movement and posture (T4, T7, L7)."""

from collections.abc import Mapping

from msgspec.structs import replace

from rules.core.enums import Cover, Posture, Rank
from rules.core.errors import UserError
from rules.map.geometry import get_geometry
from rules.mechanics import turns
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.model.actions import Move, TakePosture
from rules.model.events import ActionPerformed, Moved
from rules.model.fight import FightState, get_entity_ref, get_position
from rules.model.fighter import Fighter, MovementUsed
from rules.model.rulebook import Rulebook
from rules.model.vehicle import Vehicle


def get_speed(rules: Rulebook, fighter: Fighter) -> int:
    """T4. Return the speed of `fighter` in km/h, which equals the metres that it can move and still act."""
    if fighter.stunned or fighter.unconscious or fighter.worst_rank.level >= Rank.DYING.level:
        return 0
    if fighter.posture in (Posture.SITTING, Posture.PRONE) or fighter.count_disabled("leg"):
        return rules.movement.crawling
    if fighter.posture is Posture.PROPPED or fighter.count_disabled("foot"):
        return rules.movement.propped
    return rules.movement.base + fighter.form.acrobatics


def get_running_distance(rules: Rulebook, fighter: Fighter) -> int:
    return rules.movement.run * get_speed(rules, fighter)


def get_offset(state: FightState, source: Fighter | Vehicle, target: Fighter | Vehicle) -> int | None:
    """T7. Return the signed metres from `source` to `target`, or None if either has no position."""
    start, end = get_position(state, source), get_position(state, target)
    return None if start is None or end is None else end - start


def get_distance(state: FightState, source: Fighter | Vehicle, target: Fighter | Vehicle) -> int | None:
    """T7, M2. Return the metres between `source` and `target`, or None if either has no position or cell."""
    if state.battle_map and isinstance(source, Fighter) and isinstance(target, Fighter) and source.cell and target.cell:
        return get_geometry(state.battle_map).get_distance(source.cell, target.cell)
    offset = get_offset(state, source, target)
    return None if offset is None else abs(offset)


def get_movement_used(state: FightState, fighter: Fighter) -> MovementUsed:
    """Return the movement of `fighter` in the round that its next move counts against.

    That is the round of its side's previous turn, until the next side's first action.
    """
    round_number = state.round
    # A hidden fighter may act in any turn, so it always moves in the current round.
    if state.previous_turn and state.previous_turn[0] == fighter.side != state.acting_side and not fighter.hidden:
        round_number = max(state.previous_turn[1], fighter.movement_used.round)
    return fighter.movement_used if fighter.movement_used.round == round_number else MovementUsed(round_number)


def get_remaining_distance(rules: Rulebook, state: FightState, fighter: Fighter) -> int:
    """Return the metres that `fighter` can still move without spending its action."""
    if fighter.vehicle_id is not None or fighter.holder_id is not None:
        return 0
    return max(0, get_speed(rules, fighter) - get_movement_used(state, fighter).metres)


def get_move_limits(
    rules: Rulebook, state: FightState, fighters: Mapping[int, Fighter], fighter: Fighter
) -> tuple[int, int]:
    """T4. Return the metres that `fighter` can still move for free, and the metres that it can move by running."""
    used, free_distance = get_movement_used(state, fighter), get_remaining_distance(rules, state, fighter)
    if fighter.holder_id is not None:
        return 0, 0
    can_run = used.ran or (
        fighter.last_acted_round < used.round == state.round and turns.can_act_now(state, fighters, fighter)
    )
    return free_distance, max(0, get_running_distance(rules, fighter) - used.metres) if can_run else free_distance


def get_default_distance(fighter: Fighter, max_distance: int) -> int:
    """Return the metres to move when the action specifies none.

    An NPC rounds `max_distance` down to a multiple of 10, because the exact value would disclose its acrobatics.
    """
    return max_distance - max_distance % 10 if fighter.npc and max_distance > 10 else max_distance


def apply_movement(context: RuleContext, fighter: Fighter, metres: int, *, has_run: bool = False) -> Fighter:
    """Add the signed `metres` to the position of `fighter`, if it has one, and to its movement used."""
    used = get_movement_used(context.state, fighter)
    holds.apply_displacement(context, fighter)
    return context.update_fighter(
        fighter,
        movement_used=replace(used, metres=used.metres + abs(metres), ran=has_run) if used.round else used,
        position=None if fighter.position is None else fighter.position + metres,
    )


def leave_cover(context: RuleContext, fighter: Fighter) -> None:
    """G2. Remove the cover of `fighter`, which has just moved."""
    if fighter.cover is not Cover.NONE:
        fighter = context.update_fighter(fighter, cover=Cover.NONE, cover_durability=None)
        context.emit_event(ActionPerformed(fighter.ref, "cover", variant=Cover.NONE))


def approach_target(context: RuleContext, fighter: Fighter, target: Fighter | Vehicle, max_distance: int) -> None:
    """T7. Move `fighter` up to `max_distance` metres toward `target`, and never past it."""
    offset = get_offset(context.state, fighter, target)
    if metres := max_distance if offset is None else min(max_distance, abs(offset)):
        fighter = apply_movement(context, fighter, -metres if offset and offset < 0 else metres)
        context.emit_event(Moved(fighter.ref, metres, fighter.position, get_entity_ref(target)))
        leave_cover(context, fighter)


def move_along_line(context: RuleContext, action: Move) -> None:
    """T4. Move the fighter. A move beyond its remaining free distance is a run, which spends its action."""
    fighter = turns.require_free_action(context, action.by)
    rules, state = context.rules, context.state
    if fighter.vehicle_id is not None:
        raise UserError("aboard", who=fighter.ref)
    holds.check_not_held(fighter)
    target = None if action.toward is None else context.get_entity(action.toward)
    offset = get_offset(state, fighter, target) if target else None
    used = get_movement_used(state, fighter)
    free_distance, max_distance = get_move_limits(rules, state, context.fighters, fighter)
    metres = get_default_distance(fighter, free_distance or max_distance) if action.metres is None else action.metres
    if offset is not None:
        metres = min(metres, abs(offset))
    if not metres:
        raise UserError("too_far.no_move" if not max_distance else "no_distance", who=fighter.ref)
    if abs(metres) > max_distance and state.round:
        raise UserError("too_far", who=fighter.ref, most=max_distance)
    is_running = bool(state.round) and abs(metres) > free_distance
    if is_running and not used.ran:
        turns.spend_action(context, action.by)
    fighter = apply_movement(
        context, fighter, -metres if offset and offset < 0 else metres, has_run=is_running or used.ran
    )
    context.emit_event(
        Moved(fighter.ref, metres, fighter.position, get_entity_ref(target) if target else None, is_running)
    )
    leave_cover(context, fighter)


def take_posture(context: RuleContext, action: TakePosture) -> None:
    """T3, L7. Change posture. Standing or propping oneself up spends the action, and other postures are free."""
    fighter, posture = turns.require_free_action(context, action.by), action.posture
    if posture is fighter.posture:
        raise UserError("same_posture", who=fighter.ref, posture=posture)
    if posture in (Posture.STANDING, Posture.PROPPED):
        if fighter.count_disabled("leg"):
            raise UserError("cannot_stand.leg", who=fighter.ref)
        if posture is Posture.STANDING and fighter.count_disabled("foot"):
            suggested_action = None if fighter.posture is Posture.PROPPED else TakePosture(action.by, Posture.PROPPED)
            raise UserError("cannot_stand.foot", suggested_action=suggested_action, who=fighter.ref)
        turns.spend_action(context, action.by)
    context.emit_event(
        ActionPerformed(context.update_fighter(fighter, posture=posture).ref, "posture", variant=posture)
    )
