"""Fight membership: joining, adding, naming, revealing and leaving."""

from collections.abc import Iterator

from msgspec.structs import asdict, replace

from rules.core import limits, names
from rules.core.enums import NEUTRAL, PLAYERS, Posture, Presence, Rank, Standing
from rules.core.errors import UserError
from rules.mechanics import healing, weapons, wounds
from rules.mechanics.context import RuleContext
from rules.model.actions import AddNpcs, AnswerJoinRequest, Join, Leave, RemoveEntities, RevealEntities
from rules.model.events import EntityAdded, EntityRemoved
from rules.model.fight import get_entity_ref
from rules.model.fighter import Fighter
from rules.model.sheet import Sheet
from rules.model.vehicle import Vehicle


def join_fight(context: RuleContext, action: Join) -> None:
    """Add a player's fighter, or restore the one with id `action.returning`.

    The fighter waits for a GM's approval if `_needs_approval` is true, unless `action.approved` is set.
    """
    _check_fighter_limits(context, 1)
    if action.side == NEUTRAL:
        raise UserError("neutral.cannot_join")
    side, departed = action.side or PLAYERS, None
    if action.returning is not None:
        departed = context.fighters.get(action.returning)
        if departed is None or departed.presence is not Presence.GONE:
            raise UserError("gone")
        if action.claim and not context.state.round:
            # A fight stored by release 0.1.0 can hold a saved character that left before the fight began.
            context.delete_fighter(departed)
            side, departed = action.side or departed.side, None
    is_waiting = not action.approved and _needs_approval(context, departed.side if departed else side)
    presence = Presence.WAITING if is_waiting else Presence.PRESENT
    if departed is None:
        if action.sheet.is_dead:
            raise UserError("cannot_act.dead", who=action.sheet.label)
        name = next(generate_available_names(context, action.sheet.name, is_hidden=False, is_numbered=False))
        fighter = _add_fighter(context, action.sheet, name, side, presence=presence, claim=action.claim, out_at=None)
        _resolve_name_collisions(context, fighter)
    else:
        departed = (
            healing.merge_into_fighter(departed, action.sheet, action.claim)
            if action.claim
            else replace(departed, claim=None)
        )
        fighter = context.put_fighter(replace(departed, presence=presence, was_visible_before=True))
        add_side(context, fighter.side)
    _announce_arrival(context, fighter)


def _needs_approval(context: RuleContext, side: str) -> bool:
    """Return whether the fight has begun, or fog (M7) is on and joining `side` could disclose another side's view."""
    if context.state.round or context.state.fog is None:
        return bool(context.state.round)
    return side != PLAYERS or any(not fighter.npc and fighter.side != PLAYERS for fighter in context.iter_on_field())


def _announce_arrival(context: RuleContext, fighter: Fighter) -> None:
    if fighter.presence is Presence.WAITING:
        context.emit_event(EntityAdded(fighter.ref, "asked", fighter.side))
    else:
        context.emit_event(
            EntityAdded(fighter.ref, "returned" if fighter.was_visible_before else "joined", fighter.side)
        )


def answer_join_request(context: RuleContext, action: AnswerJoinRequest) -> None:
    fighter = context.fighters.get(action.fighter)
    if fighter is None or fighter.presence is not Presence.WAITING:
        raise UserError("stale.request")
    if action.welcome:
        # Under fog, a request can predate the turn order, which lists only the sides that were on the field.
        add_side(context, fighter.side)
        _announce_arrival(context, context.update_fighter(fighter, presence=Presence.PRESENT))
    else:
        context.emit_event(EntityRemoved(fighter.ref, "declined"))
        _delete_or_mark_gone(context, fighter)


def add_npcs(context: RuleContext, action: AddNpcs) -> list[list[Fighter]]:
    """Add and return the fighters of each troop in `action.troops`."""
    _check_fighter_limits(context, sum(troop.count for troop in action.troops))
    if not action.troops:
        raise UserError("nobody_named")
    npcs_by_troop = []
    for troop in action.troops:
        # M7. Under fog, an NPC arrives hidden, and is revealed when a player's side first sees it.
        is_hidden = troop.hidden or context.state.fog is not None
        available_names = generate_available_names(
            context, troop.sheet.name, is_hidden=is_hidden, is_numbered=troop.count > 1
        )
        first_npc = _add_fighter(
            context,
            troop.sheet,
            next(available_names),
            troop.effective_side,
            npc=True,
            presence=Presence.HIDDEN if is_hidden else Presence.PRESENT,
            is_undiscovered=is_hidden and not troop.hidden,
            standing_order=Standing.BEST,
            out_at=troop.sheet.out_at or Rank.SERIOUS,
            position=troop.position,
            cover=troop.cover,
            cover_durability=troop.cover_durability,
        )
        arrivals = [
            first_npc,
            *(
                context.put_fighter(replace(first_npc, id=context.allocate_id(), name=next(available_names)))
                for _ in range(troop.count - 1)
            ),
        ]
        _resolve_name_collisions(context, *arrivals)
        context.events.extend(EntityAdded(npc.ref, "added", npc.side) for npc in arrivals)
        npcs_by_troop.append(arrivals)
    return npcs_by_troop


def _check_fighter_limits(context: RuleContext, added_count: int) -> None:
    current_count = sum(fighter.presence is not Presence.GONE for fighter in context.fighters.values())
    if current_count + added_count > limits.MAX_FIGHTERS:
        raise UserError("too_many.fighters", limit=limits.MAX_FIGHTERS)
    if len(context.fighters) + added_count > limits.MAX_FIGHTERS_EVER:
        raise UserError("too_many.arrivals", limit=limits.MAX_FIGHTERS_EVER)


def _add_fighter(context: RuleContext, sheet: Sheet, name: str, side: str, **overrides: object) -> Fighter:
    """Add and return a fighter that is built from `sheet`, with the field values in `overrides`."""
    add_side(context, side)
    posture = Posture.STANDING
    if sheet.count_disabled("leg"):
        posture = Posture.SITTING
    elif sheet.count_disabled("foot"):
        posture = Posture.PROPPED
    fighter = Fighter(**asdict(sheet), id=context.allocate_id(), group=sheet.name, side=side, posture=posture)
    fighter = replace(fighter, name=name, ja="", wounds=wounds.remove_scratches(sheet.wounds), **overrides)
    return context.put_fighter(weapons.ready_weapons(context.rules, fighter))


def add_side(context: RuleContext, side: str) -> None:
    """Append `side` to the turn order if it is new. At `limits.MAX_SIDES`, empty sides are removed first."""
    sides = context.state.sides
    if side in sides:
        return
    if len(sides) >= limits.MAX_SIDES:
        occupied_sides = {
            fighter.side for fighter in context.fighters.values() if fighter.presence is not Presence.GONE
        }
        sides = tuple(other for other in sides if other in occupied_sides or other == context.state.acting_side)
    if len(sides) >= limits.MAX_SIDES:
        raise UserError("too_many.sides", limit=limits.MAX_SIDES)
    context.update_state(sides=(*sides, side))


def generate_available_names(
    context: RuleContext, base_name: str, *, is_hidden: bool, is_numbered: bool
) -> Iterator[str]:
    """Yield unused names from `base_name`. Visible entities ignore provisional names, so numbering leaks nothing."""
    used_names = [entity.name for entity in _list_entities(context) if is_hidden or not _is_provisional(entity)]
    return names.generate_unique_names(base_name, used_names, is_numbered=is_numbered)


def _is_provisional(entity: Fighter | Vehicle) -> bool:
    """Return whether the name of `entity` has never been public. One that was hidden again keeps its name."""
    return entity.hidden and not (isinstance(entity, Fighter) and entity.was_visible_before)


def _list_entities(context: RuleContext) -> list[Fighter | Vehicle]:
    return [*context.fighters.values(), *context.state.vehicles.values()]


def _resolve_name_collisions(context: RuleContext, *newly_named: Fighter | Vehicle) -> None:
    """Rename each hidden entity whose name collides with that of a visible entity in `newly_named`."""
    visible_names = {names.normalize_name(entity.name) for entity in newly_named if not entity.hidden}
    for other in _list_entities(context):
        if other.hidden and names.normalize_name(other.name) in visible_names:
            _set_name(
                context, other, next(generate_available_names(context, other.group, is_hidden=True, is_numbered=True))
            )


def _set_name(context: RuleContext, entity: Fighter | Vehicle, name: str, **changes: object) -> Fighter | Vehicle:
    if isinstance(entity, Fighter):
        return context.update_fighter(entity, name=name, **changes)
    return context.update_vehicle(entity, name=name, **changes)


def rename_entity(context: RuleContext, entity: Fighter | Vehicle, name: str) -> Fighter | Vehicle:
    """Rename `entity` to `name`, with a number appended if `name` is in use, and return it."""
    _set_name(context, entity, "")
    entity = _set_name(
        context,
        entity,
        next(generate_available_names(context, name, is_hidden=entity.hidden, is_numbered=False)),
        group=name,
    )
    _resolve_name_collisions(context, entity)
    return entity


def reveal_entities(context: RuleContext, action: RevealEntities) -> None:
    hidden_entities = [entity for entity in map(context.get_entity, action.targets) if entity.hidden]
    if not hidden_entities:
        raise UserError("nobody_hidden")
    for entity in hidden_entities:
        reveal_entity(context, context.get_entity(entity.id))


def reveal_entity(context: RuleContext, entity: Fighter | Vehicle) -> None:
    """Reveal `entity`, and its vehicle or driver. A provisional name is replaced with the next public one."""
    if not entity.hidden:
        return
    name = entity.name
    if _is_provisional(entity):
        name = next(
            generate_available_names(context, entity.group, is_hidden=False, is_numbered=entity.name != entity.group)
        )
    if isinstance(entity, Fighter):
        entity = context.update_fighter(entity, name=name, presence=Presence.PRESENT, is_undiscovered=False)
        context.emit_event(EntityAdded(replace(entity.ref, hidden=False), "revealed", entity.side))
        linked_entity = None if entity.vehicle_id is None else context.get_entity(entity.vehicle_id)
    else:
        entity = context.update_vehicle(entity, name=name, hidden=False)
        context.emit_event(EntityAdded(get_entity_ref(entity), "revealed"))
        linked_entity = None if entity.driver is None else context.get_entity(entity.driver)
    _resolve_name_collisions(context, entity)
    if linked_entity:
        reveal_entity(context, context.get_entity(linked_entity.id))


def leave_fight(context: RuleContext, action: Leave) -> None:
    _remove_fighter(context, action.by, is_voluntary=True)


def remove_entities(context: RuleContext, action: RemoveEntities) -> None:
    for entity_id in dict.fromkeys(action.targets):
        if vehicle := context.state.vehicles.get(entity_id):
            for fighter in context.get_crew(vehicle):
                exit_vehicle(context, fighter)
            context.update_state(
                vehicles={other.id: other for other in context.state.vehicles.values() if other.id != entity_id}
            )
            context.emit_event(EntityRemoved(get_entity_ref(vehicle), "removed"))
        else:
            _remove_fighter(context, entity_id, is_voluntary=False)


def _remove_fighter(context: RuleContext, fighter_id: int, *, is_voluntary: bool) -> None:
    fighter = context.fighters.get(fighter_id)
    if fighter is None or fighter.presence is Presence.GONE:
        raise UserError("gone")
    context.emit_event(
        EntityRemoved(replace(fighter.ref, hidden=fighter.hidden), "left" if is_voluntary else "removed")
    )
    _delete_or_mark_gone(context, exit_vehicle(context, fighter))


def _delete_or_mark_gone(context: RuleContext, fighter: Fighter) -> None:
    """Mark `fighter` as gone if it has participated, so that its name and wounds persist. Otherwise delete it."""
    is_unchanged = not (context.state.round or fighter.npc or fighter.wounds or fighter.disabled)
    # Before the fight begins, a saved character's sheet is its whole state, so it can be edited and join afresh.
    is_saved_in_lobby = fighter.claim is not None and not context.state.round
    if is_saved_in_lobby or (
        not fighter.was_visible_before and (is_unchanged or fighter.presence is not Presence.PRESENT)
    ):
        context.delete_fighter(fighter)
    else:
        context.update_fighter(fighter, presence=Presence.GONE)


def exit_vehicle(context: RuleContext, fighter: Fighter) -> Fighter:
    """Move `fighter` out of its vehicle, if any, to the vehicle's position, and return the fighter."""
    if fighter.vehicle_id is None:
        return fighter
    vehicle = context.state.vehicles[fighter.vehicle_id]
    if vehicle.driver == fighter.id:
        context.update_vehicle(vehicle, driver=None)
    # T6, L7. Nobody falls while seated, so a fighter that cannot keep its posture falls now.
    should_fall = (
        fighter.unconscious
        or (fighter.posture is Posture.STANDING and fighter.count_disabled("leg", "foot"))
        or (fighter.posture is Posture.PROPPED and fighter.count_disabled("leg"))
    )
    return context.update_fighter(
        fighter, vehicle_id=None, position=vehicle.position, posture=Posture.PRONE if should_fall else fighter.posture
    )
