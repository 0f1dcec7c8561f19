"""Watch (X6): the shots that an enemy's action provokes, before that action is resolved."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from rules.core.enums import Cover, Posture
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.dice.sources import MaximumDice
from rules.map.geometry import get_geometry
from rules.map.paths import expand_path
from rules.mechanics import attack_resolution, attacks, checks, roster, strike_execution, weapons
from rules.mechanics.conditions import holds, stances
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import queries, vision
from rules.model.actions import FighterAction
from rules.model.events import AreaPlaced, AttackDeclared, AttackRolled, ConditionChanged, Event, Moved
from rules.model.fight import Strike
from rules.model.fighter import Fighter
from rules.model.manoeuvres import StanceKind

_COVER_ORDER = tuple(Cover)
_MAX_TRACED_WATCHERS = 16
"""With more watchers, one visible cell set for each cell of a path is faster than one line for each watcher."""


def run_under_watch[A: FighterAction](
    handler: Callable[[RuleContext, A], None], context: RuleContext, action: A
) -> None:
    """Let each enemy on watch shoot the fighter of `action`, and then apply `action` if that is still possible."""
    watchers = [other for other in context.fighters.values() if other.stances and other.get_stance(StanceKind.WATCH)]
    fighter = context.fighters.get(action.by)
    if not (
        fighter and (watchers := [other for other in watchers if other.is_on_field and other.is_enemy_of(fighter)])
    ):
        handler(context, action)
        return
    # A trial run raises for an illegal action before any shot is rolled, and shows what the fighter would do.
    trial = context.fork(MaximumDice())
    handler(trial, action)
    intended = trial.fighters[fighter.id]
    if fighter.captive_id is not None and _has_moved(fighter, intended):
        # X2. A holder lets go before it moves, so its captive is no cover along the path.
        holds.release_captive(context, fighter)
        fighter = context.fighters[fighter.id]
    shots = _list_shots(context, watchers, fighter, _list_exposures(context, fighter, intended, trial.events))
    if not shots:
        handler(context, action)
        return
    for watcher_id, exposure in shots:
        _copy_location(context, exposure)
        _fire_shot(context, watcher_id, fighter.id)
        target = context.fighters[fighter.id]
        is_defeated = queries.is_able(fighter) and not queries.is_able(target)
        if is_defeated or target.incapacity or target.posture is not exposure.posture:
            _interrupt_action(context, fighter, intended)
            return
    _copy_location(context, fighter)
    acting_side = context.state.acting_side
    if fighter.hidden:
        # The shot has revealed a fighter that could act in any turn, which must not make its action illegal.
        context.update_state(acting_side=fighter.side)
    is_applied = context.try_change(partial(handler, context, action))
    context.update_state(acting_side=acting_side)
    if not is_applied:
        _interrupt_action(context, fighter, intended)


def _has_moved(before: Fighter, after: Fighter) -> bool:
    return (before.cell, before.position) != (after.cell, after.position)


def _list_shots(
    context: RuleContext, watchers: Sequence[Fighter], fighter: Fighter, exposures: Sequence[Fighter]
) -> list[tuple[int, Fighter]]:
    """Return the id of each of `watchers` that has a shot, with its best of `exposures`, in the order of the path."""
    if not exposures:
        return []
    trial, shots = context.fork(context.dice), []
    is_rising = exposures[0].posture is not fighter.posture
    for watcher, candidates in zip(watchers, _filter_by_sight(context, watchers, exposures), strict=True):
        # Rising provokes only a watcher that had no shot at the prone fighter.
        if is_rising and _find_best_exposure(trial, watcher, {0: fighter}) is not None:
            continue
        if (index := _find_best_exposure(trial, watcher, candidates)) is not None:
            shots.append((index, watcher.id))
    return [(watcher_id, exposures[index]) for index, watcher_id in sorted(shots)]


def _filter_by_sight(
    context: RuleContext, watchers: Sequence[Fighter], exposures: Sequence[Fighter]
) -> list[dict[int, Fighter]]:
    """Return the `exposures`, by index, to plan a shot at for each of `watchers`. Those behind walls may be omitted."""
    battle_map = context.state.battle_map
    if battle_map is None or len(watchers) <= _MAX_TRACED_WATCHERS:
        return [dict(enumerate(exposures))] * len(watchers)
    geometry = get_geometry(battle_map)
    visible_sets = [geometry.find_visible_set(exposure.cell) if exposure.cell else 0 for exposure in exposures]
    cell_masks = (1 << geometry.get_index(watcher.cell) if watcher.cell else 0 for watcher in watchers)
    return [
        {index: exposure for index, exposure in enumerate(exposures) if visible_sets[index] & mask}
        for mask in cell_masks
    ]


def _list_exposures(
    context: RuleContext, fighter: Fighter, intended: Fighter, events: Sequence[Event]
) -> list[Fighter]:
    """Return `fighter` at each point of the action of `events`, or nothing if that action provokes no shot."""
    own_events = [
        event for event in events if (subject := getattr(event, "subject", None)) and subject.id == fighter.id
    ]
    is_attacking = any(isinstance(event, AttackDeclared | AttackRolled | AreaPlaced) for event in own_events)
    moves = [event for event in own_events if isinstance(event, Moved)]
    is_leaving_cover = _COVER_ORDER.index(intended.cover) < _COVER_ORDER.index(fighter.cover)
    if fighter.hidden and not (is_attacking or fighter.is_undiscovered):
        return []
    if not (is_attacking or moves or is_leaving_cover):
        is_rising = fighter.posture is Posture.PRONE and intended.posture is not Posture.PRONE
        return [replace(fighter, posture=intended.posture)] if is_rising else []
    exposed = replace(fighter, cover=intended.cover, exposed=fighter.exposed or is_attacking)
    if fighter.cell is None:
        return [
            replace(exposed, position=position) for position in dict.fromkeys((fighter.position, intended.position))
        ]
    occupied = {other.cell for other in context.fighters.values() if other is not fighter and queries.is_able(other)}
    cells = dict.fromkeys((fighter.cell, *(cell for move in moves for cell in expand_path(move.path))))
    return [replace(exposed, cell=cell) for cell in cells if cell not in occupied]


def _find_best_exposure(trial: RuleContext, watcher: Fighter, exposures: Mapping[int, Fighter]) -> int | None:
    """Return the key of the first of `exposures` that gives `watcher` its best shot, if any. This modifies `trial`."""
    modifiers = {}
    for index, exposure in exposures.items():
        trial.put_fighter(exposure)
        with suppress(UserError):
            plan = _plan_shot(trial, watcher.id, exposure.id)
            modifiers[index] = checks.sum_modifiers(plan.attack_modifiers)
            if not any(modifier.reason in ("range", "cover") for modifier in plan.attack_modifiers):
                break
    return max(modifiers, key=modifiers.__getitem__, default=None)


def _plan_shot(context: RuleContext, watcher_id: int, target_id: int) -> attack_resolution.StrikePlan:
    item = weapons.require_ready_weapon(context.rules, context.fighters[watcher_id], is_melee=False)
    return attack_resolution.plan_strike(context, Strike(watcher_id, target_id, item.weapon.label, reaction="watch"))


def _copy_location(context: RuleContext, source: Fighter) -> None:
    """Give the current version of `source` the location, cover and posture that `source` has."""
    context.update_fighter(
        source,
        cell=source.cell,
        position=source.position,
        cover=source.cover,
        posture=source.posture,
        exposed=source.exposed,
    )


def _fire_shot(context: RuleContext, watcher_id: int, target_id: int) -> None:
    """Resolve the shot at once, so the target is not prompted. An earlier shot may have made it impossible."""
    with suppress(UserError):
        _plan_shot(context, watcher_id, target_id)
        for fighter_id in (watcher_id, target_id):
            roster.reveal_entity(context, context.fighters[fighter_id])
        attacks.mark_seen(context, (watcher_id, target_id))
        stances.remove_stance(context, context.fighters[watcher_id], StanceKind.WATCH)
        strike_execution.resolve_unprompted(context, _plan_shot(context, watcher_id, target_id))


def _interrupt_action(context: RuleContext, original: Fighter, intended: Fighter) -> None:
    """Leave the fighter where it was shot. It loses the action and the movement that it would have spent."""
    fighter = context.update_fighter(
        original, last_acted_round=intended.last_acted_round, movement_used=intended.movement_used
    )
    cell_name = None
    if _has_moved(original, fighter):
        holds.apply_displacement(context, fighter)
        vision.update_vision(context)
        if fighter.cell and vision.are_cells_public(context, context.fighters[fighter.id]):
            cell_name = NamedRecord(fighter.cell.name)
    context.emit_event(ConditionChanged(fighter.ref, "interrupted", item=cell_name))
