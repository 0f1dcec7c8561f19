"""GM actions that apply damage, healing, effects and absence directly."""

from rules.core import limits, names
from rules.core.enums import Aim, Part
from rules.core.errors import UserError
from rules.mechanics import damage, hit_locations, turns
from rules.mechanics.context import RuleContext
from rules.model.actions import ApplyDamage, Heal, SetAway, SetEffect, SetScene
from rules.model.events import ActionPerformed, DamageApplied, EffectChanged, Healed, LightSet, SceneSet
from rules.model.fight import get_entity_ref
from rules.model.fighter import Effect, Fighter


def apply_damage(context: RuleContext, action: ApplyDamage) -> None:
    """L12. Apply one blow to each target, skipping dead fighters.

    The left side is the near side. The blow counts as a thrust and is never critical.
    """
    named_targets = map(context.get_entity, dict.fromkeys(action.targets))
    targets = [target for target in named_targets if not (isinstance(target, Fighter) and target.is_dead)]
    if not targets:
        raise UserError("target_dead", who=context.get_fighter(action.targets[0]).ref)
    for target in targets:
        if isinstance(target, Fighter):
            hit_locations.check_aim(context.rules, target, action.part)
        elif action.part:
            raise UserError("cannot_aim.vehicle")
    aim = action.part or Aim.TORSO
    for target in targets:
        part, location_roll = aim.part, None
        if part is None and isinstance(target, Fighter):
            part, location_roll = hit_locations.roll_part(context.rules, context.dice, target, "left")
        hit = damage.Hit(part or Part.TORSO, action.power, action.type, is_thrust=True, is_through_slit=aim.slit)
        if isinstance(target, Fighter):
            context.emit_event(DamageApplied(target.ref, action.power, action.type, hit.damaged_part, location_roll))
            damage.apply_hit(context, target, hit)
        else:
            context.emit_event(DamageApplied(get_entity_ref(target), action.power, action.type))
            damage.damage_vehicle(context, target, hit)


def heal_targets(context: RuleContext, action: Heal) -> None:
    """Remove the wound of `action.rank` and the injury of `action.part`, or all damage if both are None."""
    is_full_heal = action.rank is None and action.part is None
    for target in map(context.get_entity, action.targets):
        if not isinstance(target, Fighter):
            healed: object = (
                context.update_vehicle(target, damage=0, crash_speed=0, out_of_control=False, flat_tyres=0)
                if is_full_heal
                else target
            )
        elif is_full_heal:
            healed = context.update_fighter(
                target, wounds=(), disabled=(), stunned=False, unconscious=False, out=False, has_escaped=False
            )
        else:
            healed = context.update_fighter(
                target,
                wounds=tuple(wound for wound in target.wounds if wound.rank is not action.rank),
                disabled=tuple(injury for injury in target.disabled if injury.part is not action.part),
            )
        if healed != target:
            context.emit_event(Healed(get_entity_ref(target), action.rank, action.part))
    if not context.events:
        raise UserError("nothing_to_heal", who=get_entity_ref(context.get_entity(action.targets[0])))


def set_effect(context: RuleContext, action: SetEffect) -> None:
    """Add or replace a named effect, or remove it if `action.modifier` is None.

    A timed effect expires at the start of the acting side's turn, `action.rounds` rounds later.
    """
    name, state, side = names.sanitize_text(action.name), context.state, turns.get_visible_acting_side(context)
    for fighter in map(context.get_fighter, action.targets):
        other_effects = tuple(
            effect for effect in fighter.effects if names.normalize_name(effect.name) != names.normalize_name(name)
        )
        if action.modifier is None:
            if other_effects != fighter.effects:
                context.emit_event(
                    EffectChanged(context.update_fighter(fighter, effects=other_effects).ref, name, ended=True)
                )
            continue
        if len(other_effects) >= limits.MAX_EFFECTS:
            raise UserError("too_many.effects", limit=limits.MAX_EFFECTS)
        end_round = None if action.rounds is None else max(1, state.round) + action.rounds
        context.update_fighter(
            fighter, effects=(*other_effects, Effect(name, action.modifier, action.column, end_round, side))
        )
        context.emit_event(EffectChanged(fighter.ref, name, action.modifier, action.column, action.rounds))
    if not context.events:
        raise UserError("no_effect", name=name)


def set_away(context: RuleContext, action: SetAway) -> None:
    for fighter in map(context.get_fighter, action.targets):
        context.emit_event(
            ActionPerformed(context.update_fighter(fighter, away=action.away).ref, "away" if action.away else "back")
        )


def set_scene(context: RuleContext, action: SetScene) -> None:
    """Set the fields that `action` gives. The driving conditions are announced unless it gives only `light`."""
    if action.light is None or action != SetScene(light=action.light):
        state = context.state
        context.update_state(surface=action.surface or state.surface, weather=action.weather or state.weather)
        context.emit_event(SceneSet(context.state.surface, context.state.weather))
    if action.light:
        context.update_state(light=action.light)
        context.emit_event(LightSet(action.light, context.rules.light[action.light]))
