"""The preconditions and results of each effect of a manoeuvre (X1 to X6)."""

import math
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from rules.core import limits
from rules.core.enums import ItemLocation, Part, Posture, Rank, WeaponClass
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.map.geometry import get_geometry
from rules.mechanics import damage, shooting, weapons, wounds
from rules.mechanics.conditions import holds, stances
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import queries, vision
from rules.model import manoeuvres as model
from rules.model.cells import Cell
from rules.model.events import ActionPerformed, ConditionChanged, DamageApplied, EffectChanged, StanceChanged
from rules.model.fighter import Effect, Fighter
from rules.model.manoeuvres import CombatManoeuvre, ManoeuvreEffect, StanceKind
from rules.model.sheet import Item, Weapon


def check_first_effect(context: RuleContext, manoeuvre: CombatManoeuvre, user: Fighter, target: Fighter) -> None:
    """Raise `UserError` if the first effect of `manoeuvre` cannot apply. Later ones are skipped if they cannot."""
    for effect in manoeuvre.effects[:1]:
        _check_effect(context, effect, user, target)


def _check_effect(context: RuleContext, effect: ManoeuvreEffect, user: Fighter, target: Fighter) -> None:
    """Raise `UserError` if `effect` cannot apply to `target`. No reason depends on what `user` cannot know."""
    match effect:
        case model.HoldEffect():
            holds.check_can_hold(user, target)
        case model.PushEffect() if target.vehicle_id is not None:
            raise UserError("aboard", who=target.ref)
        case model.PushEffect() if target.posture is Posture.PRONE and context.state.battle_map is None:
            raise UserError("same_posture", who=target.ref, posture=target.posture)
        case model.PostureEffect(posture) if posture is target.posture:
            raise UserError("same_posture", who=target.ref, posture=posture)
        case model.DisarmEffect() | model.HolsterEffect() if target.held_item is None:
            raise UserError("manoeuvre.empty_handed", who=target.ref)
        case model.TreatEffect() if not (target.unconscious or target.worst_rank is Rank.DYING):
            raise UserError("manoeuvre.nothing_to_treat", who=target.ref)
        case model.SurrenderEffect():
            _check_can_surrender(context, target)
        case model.ImproviseEffect():
            _check_can_improvise(context, target, effect)
        case model.AimEffect():
            weapons.require_ready_weapon(context.rules, user, is_melee=False)
        case model.WatchEffect():
            shooting.check_loaded(target, weapons.require_ready_weapon(context.rules, target, is_melee=False), 1)


def _check_can_surrender(context: RuleContext, target: Fighter) -> None:
    if not (target.npc and target.is_belligerent):
        raise UserError("manoeuvre.cannot_surrender", who=target.ref)
    fighting = [fighter for fighter in context.fighters.values() if fighter.is_belligerent]
    ally_count = sum(fighter.side == target.side for fighter in fighting)
    if not target.wounds and ally_count >= len(fighting) - ally_count:
        raise UserError("manoeuvre.not_shaken", who=target.ref)


def _check_can_improvise(context: RuleContext, fighter: Fighter, effect: model.ImproviseEffect) -> None:
    if item := fighter.held_item:
        raise UserError("manoeuvre.hands_full", who=fighter.ref, weapon=item.weapon.label)
    if fighter.vehicle_id is not None:
        raise UserError("aboard", who=fighter.ref)
    if len(weapons.remove_improvised(fighter.gear)) >= limits.MAX_WEAPONS:
        raise UserError("too_many.weapons", limit=limits.MAX_WEAPONS)
    weapons.check_usable(context.rules, fighter, build_improvised_weapon(effect))


def build_improvised_weapon(effect: model.ImproviseEffect) -> Weapon:
    return Weapon(effect.name, effect.ja, WeaponClass.MELEE, effect.power, size=effect.size, needs=effect.needs)


def apply_effects(
    context: RuleContext,
    source: NamedRecord,
    effects: Iterable[ManoeuvreEffect],
    user_id: int,
    target_id: int,
    origin: Cell | None = None,
) -> None:
    """Apply those of the `effects` of `source` that can apply, in order. A push is away from `origin` or the user."""
    for effect in effects:
        user, target = context.fighters[user_id], context.fighters[target_id]
        if target.is_dead:
            return
        with suppress(UserError):
            _check_effect(context, effect, user, target)
            _apply_effect(context, source, effect, user, target, origin or user.cell)


def apply_self_effects(context: RuleContext, manoeuvre: CombatManoeuvre, user_id: int) -> None:
    """Apply the `self_effects` of `manoeuvre`. Call it after building the check, which they must not modify."""
    apply_effects(context, manoeuvre.label, manoeuvre.self_effects, user_id, user_id)


def _apply_effect(
    context: RuleContext,
    source: NamedRecord,
    effect: ManoeuvreEffect,
    user: Fighter,
    target: Fighter,
    origin: Cell | None,
) -> None:
    match effect:
        case model.BlowEffect(int(power), damage_type, is_nonlethal):
            context.emit_event(DamageApplied(target.ref, power, damage_type, Part.TORSO))
            damage.apply_hit(
                context, target, damage.Hit(Part.TORSO, power, damage_type, True, is_nonlethal=is_nonlethal)
            )
        case model.ModifierEffect():
            _add_modifier(context, source, effect, user, target)
        case model.PostureEffect(posture):
            _change_posture(context, target, posture)
        case model.HoldEffect():
            holds.begin_hold(context, user, target)
        case model.ReleaseEffect():
            holds.end_holds(context, target)
        case model.PushEffect(cell_count):
            _push_fighter(context, target, origin, cell_count)
        case model.DisarmEffect():
            damage.release_weapon(context, target)
        case model.StunEffect() if not (target.stunned or target.unconscious):
            context.emit_event(ConditionChanged(context.update_fighter(target, stunned=True).ref, "stunned"))
        case model.TreatEffect() if target.worst_rank is Rank.DYING:
            context.update_fighter(target, wounds=wounds.stabilize_wounds(context.rules, target.wounds))
            context.emit_event(ConditionChanged(target.ref, "treated"))
        case model.TreatEffect():
            context.emit_event(ConditionChanged(context.update_fighter(target, unconscious=False).ref, "woke"))
        case model.SurrenderEffect() if target.out_at is None or target.out_at.level >= Rank.DYING.level:
            context.emit_event(ConditionChanged(target.ref, "defiant"))
        case model.SurrenderEffect():
            context.emit_event(ConditionChanged(context.update_fighter(target, out=True).ref, "surrendered"))
        case model.ImproviseEffect():
            item = Item(build_improvised_weapon(effect), ItemLocation.HELD, is_improvised=True)
            context.update_fighter(target, gear=(*weapons.remove_improvised(target.gear), item))
            context.emit_event(ActionPerformed(target.ref, "improvise", item.weapon.label))
        case model.HolsterEffect() if held_item := target.held_item:
            context.update_fighter(target, gear=weapons.hold_item(target.gear, None))
            context.emit_event(ActionPerformed(target.ref, "holster", held_item.weapon.label))
        case model.ProtectEffect():
            _take_stance(context, user, StanceKind.PROTECT, target)
        case model.AimEffect(modifier):
            _take_stance(context, user, StanceKind.AIM, target, modifier)
        case model.WatchEffect():
            # G2. A watcher looks out of its cover. Otherwise, two sides could watch each other for ever.
            _take_stance(context, context.update_fighter(target, exposed=True), StanceKind.WATCH)
        case model.DefencelessEffect():
            _take_stance(context, target, StanceKind.DEFENCELESS)


def _take_stance(
    context: RuleContext, fighter: Fighter, kind: StanceKind, target: Fighter | None = None, modifier: int = 0
) -> None:
    stances.add_stance(context, fighter, kind, target.id if target else None, modifier)
    context.emit_event(StanceChanged(fighter.ref, kind, target.ref if target else None))


def _add_modifier(
    context: RuleContext, source: NamedRecord, effect: model.ModifierEffect, user: Fighter, target: Fighter
) -> None:
    """Add `effect`, or renew it. It does not stack with itself, and is not added past `limits.MAX_EFFECTS`."""
    others = tuple(other for other in target.effects if (other.name, other.column) != (source.name, effect.scope))
    if len(others) < limits.MAX_EFFECTS:
        until = stances.get_next_turn_round(context, user) + effect.rounds - 1
        added = Effect(source.name, effect.modifier, effect.scope, until, user.side, source.ja)
        context.update_fighter(target, effects=(*others, added))
        context.emit_event(
            EffectChanged(target.ref, source.name, effect.modifier, effect.scope, effect.rounds, ja=source.ja)
        )


def _change_posture(context: RuleContext, target: Fighter, posture: Posture) -> None:
    if posture is Posture.PRONE:
        damage.knock_down(context, target)
    elif not (target.unconscious or target.count_disabled("leg", "foot")):
        context.update_fighter(target, posture=posture)
        context.emit_event(ActionPerformed(target.ref, "posture", variant=posture))


def _push_fighter(context: RuleContext, target: Fighter, origin: Cell | None, cell_count: int) -> None:
    """X3. Push `target` away from `origin`. It falls if there is no map, or if a wall or a fighter stops it."""
    battle_map, start = context.state.battle_map, target.cell
    if not (battle_map and start and origin) or origin == start:
        damage.knock_down(context, target)
        return
    angle = round(math.atan2(start.row - origin.row, start.column - origin.column) / (math.pi / 4)) * math.pi / 4
    direction = round(math.cos(angle)), round(math.sin(angle))
    occupied = {other.cell for other in context.fighters.values() if other.cell and queries.is_able(other)}
    cell = get_geometry(battle_map).follow_direction(start, direction, cell_count, occupied)
    if cell != start:
        ref = target.ref if vision.are_cells_public(context, target) else replace(target.ref, hidden=True)
        context.emit_event(ConditionChanged(ref, "pushed", item=NamedRecord(cell.name)))
        holds.apply_displacement(context, context.update_fighter(target, cell=cell))
    if max(abs(cell.column - start.column), abs(cell.row - start.row)) < cell_count:
        damage.knock_down(context, target)
