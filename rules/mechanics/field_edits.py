"""GM edits to individual fields of a fighter or vehicle."""

from typing import Annotated, Any

from msgspec import Meta, to_builtins
from msgspec.structs import replace

from rules.core import limits, names
from rules.core.enums import (
    NEUTRAL,
    Cover,
    ItemLocation,
    Part,
    Posture,
    Presence,
    Rank,
    Standing,
    Temperament,
    WeaponClass,
)
from rules.core.errors import UserError
from rules.core.limits import AbilityScore, NonNegativeInt, PositiveInt, SignedInt
from rules.mechanics import damage, defences, roster, weapons, wounds
from rules.mechanics.context import RuleContext
from rules.model.actions import EditField
from rules.model.events import FieldEdited
from rules.model.fight import get_entity_ref
from rules.model.fighter import Fighter, MovementUsed
from rules.model.manoeuvres import CombatManoeuvre, validate_manoeuvre
from rules.model.sheet import Armour, Injury, Item, Thresholds, Weapon
from rules.model.vehicle import Vehicle

FIGHTER_FIELDS: frozendict[str, Any] = frozendict(
    {
        "brawl": AbilityScore,
        "shoot": AbilityScore,
        "acrobatics": AbilityScore,
        "wounds": tuple[Rank, ...],
        "disabled": tuple[Part, ...],
        "weapon": Weapon,
        "armour": Armour,
        "shield": NonNegativeInt | None,
        "thresholds": Thresholds,
        "damage_bonus": SignedInt,
        "vitality": PositiveInt,
        "strength": NonNegativeInt | None,
        "position": SignedInt | None,
        "posture": Posture,
        "cover": Cover,
        "cover_durability": NonNegativeInt | None,
        "stunned": bool,
        "unconscious": bool,
        "out": bool,
        "acted": bool,
        "hidden": bool,
        "loaded": NonNegativeInt,
        "spare": NonNegativeInt | None,
        "side": str,
        "name": str,
        "standing_order": Standing,
        "out_at": Rank | None,
        "temperament": Temperament | None,
        "finishes_fallen": bool,
        "left_handed": bool,
        "npc": bool,
        "further": AbilityScore | None,
        "manoeuvres": Annotated[tuple[CombatManoeuvre, ...], Meta(max_length=limits.MAX_MANOEUVRES)],
        "is_animal": bool,
    }
)
VEHICLE_FIELDS: frozendict[str, Any] = frozendict(
    {
        "speed": NonNegativeInt,
        "position": SignedInt | None,
        "damage": NonNegativeInt,
        "out_of_control": bool,
        "name": str,
        "cruise": NonNegativeInt,
        "seats": PositiveInt,
        "load": NonNegativeInt,
        "acceleration": SignedInt,
        "braking": SignedInt,
        "turning": SignedInt,
        "durability": NonNegativeInt,
        "armour": NonNegativeInt,
    }
)
_FORM_FIELDS = ("brawl", "shoot", "acrobatics", "damage_bonus", "thresholds")


def edit_field(context: RuleContext, action: EditField) -> None:
    """Validate `action.value` against the type of `action.field`, and assign it to each target."""
    values_by_type: dict[type, tuple[Any, Any]] = {}
    for entity_id in action.targets:
        entity = context.get_entity(entity_id)
        field_types = FIGHTER_FIELDS if isinstance(entity, Fighter) else VEHICLE_FIELDS
        if action.field not in field_types:
            raise UserError("field.unknown", field=action.field)
        if context.state.battle_map and action.field in ("position", "cover", "cover_durability"):
            raise UserError("map.decides_position" if action.field == "position" else "map.decides_cover")
        if type(entity) not in values_by_type:
            values_by_type[type(entity)] = _convert_field_value(action, field_types[action.field])
        value, stored_value = values_by_type[type(entity)]
        old_value = (
            _get_fighter_field(context, entity, action)
            if isinstance(entity, Fighter)
            else getattr(entity, action.field)
        )
        context.emit_event(
            FieldEdited(
                get_entity_ref(entity),
                action.field,
                _to_stored_value(old_value),
                stored_value,
                action.label,
            )
        )
        if action.field == "name":
            roster.rename_entity(context, entity, names.sanitize_text(value))
        elif isinstance(entity, Fighter):
            _set_fighter_field(context, entity, action, value)
        else:
            _set_vehicle_field(context, entity, action.field, value)


def _convert_field_value(action: EditField, field_type: Any) -> tuple[Any, Any]:
    """Return `action.value` validated as `field_type`, and the form in which `FieldEdited` stores it."""
    try:
        value = limits.convert_value(to_builtins(action.value), field_type)
    except UserError as error:
        error.params["field"] = action.field
        raise
    if action.field == "manoeuvres":
        return value, _to_stored_value([validate_manoeuvre(manoeuvre).label for manoeuvre in value])
    return value, _to_stored_value(value.label if isinstance(value, Weapon) else value)


def _to_stored_value(value: object) -> Any:
    """Return `value` as it is decoded from a stored event, with a list in place of a tuple."""
    data = to_builtins(value)
    return list(data) if isinstance(data, tuple) else data


def _require_loadable_item(fighter: Fighter) -> Item:
    """Return the held gun or bow, or else the first in the gear. Raise `UserError` if there is none."""
    items = [item for item in fighter.gear if item.weapon.kind in (WeaponClass.GUN, WeaponClass.BOW)]
    if not items:
        raise UserError("cannot_reload", who=fighter.ref)
    return next((item for item in items if item.place is ItemLocation.HELD), items[0])


def _get_calibre(fighter: Fighter) -> str:
    weapon = _require_loadable_item(fighter).weapon
    return weapons.find_spare_calibre(fighter, weapon) or weapon.calibre


def _get_fighter_field(context: RuleContext, fighter: Fighter, action: EditField) -> object:
    match action.field:
        case "thresholds":
            return context.rules.get_thresholds(fighter.form)
        case "vitality":
            return context.rules.get_vitality(fighter)
        case "further":
            return fighter.form.further.get(action.label)
        case "wounds":
            return tuple(wound.rank for wound in fighter.wounds)
        case "disabled":
            return tuple(injury.part for injury in fighter.disabled)
        case "weapon":
            return fighter.held_item and fighter.held_item.weapon.label
        case "manoeuvres":
            return tuple(manoeuvre.label for manoeuvre in fighter.manoeuvres)
        case "is_animal":
            return fighter.form.animal
        case "acted":
            return 0 < context.state.round <= fighter.last_acted_round
        case "cover":
            return fighter.effective_cover
        case "loaded":
            return _require_loadable_item(fighter).loaded
        case "spare":
            return fighter.spare.get(_get_calibre(fighter))
        case field:
            return getattr(fighter.form if field in _FORM_FIELDS else fighter, field)


def _set_fighter_field(context: RuleContext, fighter: Fighter, action: EditField, value: Any) -> None:
    match action.field:
        case field if field in _FORM_FIELDS:
            _update_form(context, fighter, **{field: value})
        case "is_animal":
            _update_form(context, fighter, animal=value)
        case "further":
            _update_form(
                context, fighter, further=_replace_entry(fighter.form.further, names.sanitize_text(action.label), value)
            )
        case "wounds":
            wounds_by_rank = {wound.rank: wound for wound in fighter.wounds}
            new_wounds = (wounds_by_rank.get(rank) or wounds.create_wound(context.rules, rank) for rank in value)
            context.update_fighter(fighter, wounds=wounds.sort_wounds(new_wounds))
        case "disabled":
            _set_disabled(context, fighter, value)
        case "weapon":
            _equip_weapon(context, fighter, value)
        case "unconscious" if value:
            damage.knock_out(context, fighter)
        case "acted":
            # Refunding an action that was spent on a run also resets the run, or it would pay for both.
            movement_used = MovementUsed() if fighter.movement_used.ran and not value else fighter.movement_used
            context.update_fighter(
                fighter,
                last_acted_round=context.state.round if value else max(0, context.state.round - 1),
                movement_used=movement_used,
            )
        case "cover" if value is Cover.FULL:
            context.update_fighter(fighter, cover=value, exposed=False)
        case "hidden":
            _set_hidden(context, fighter, is_hidden=value)
        case "loaded":
            item = _require_loadable_item(fighter)
            if value > item.weapon.max_loaded:
                raise UserError("field.too_big", field="loaded", limit=item.weapon.max_loaded)
            context.update_fighter(fighter, gear=fighter.replace_item(item, loaded=value))
        case "spare":
            context.update_fighter(fighter, spare=_replace_entry(fighter.spare, _get_calibre(fighter), value))
        case "position" if fighter.vehicle_id is not None:
            raise UserError("aboard", who=fighter.ref)
        case "out" if not value:
            context.update_fighter(fighter, out=False, has_escaped=False)
        case "standing_order":
            defences.check_enabled(context.rules, value)
            context.update_fighter(fighter, standing_order=value)
        case "side":
            roster.add_side(context, side := value if value == NEUTRAL else names.sanitize_text(value))
            context.update_fighter(fighter, side=side)
        case field:
            context.update_fighter(fighter, **{field: value})


def _replace_entry(numbers: dict[str, int], key: str, value: int | None) -> dict[str, int]:
    """Return a copy of `numbers` with `key` set to `value`, or removed if `value` is None."""
    return {name: number for name, number in {**numbers, key: value}.items() if number is not None}


def _update_form(context: RuleContext, fighter: Fighter, **changes: object) -> None:
    forms = list(fighter.forms)
    forms[fighter.form_index] = limits.validate_record(replace(fighter.form, **changes))
    context.update_fighter(fighter, forms=tuple(forms))


def _set_disabled(context: RuleContext, fighter: Fighter, parts: tuple[Part, ...]) -> None:
    context.update_fighter(fighter, disabled=tuple(injury for injury in fighter.disabled if injury.part in parts))
    for part in parts:
        if not part.side:
            raise UserError("cannot_disable", part=part)
        if Injury(part) not in context.fighters[fighter.id].disabled and not fighter.is_disabled(part):
            damage.disable_part(context, context.fighters[fighter.id], part)


def _equip_weapon(context: RuleContext, fighter: Fighter, weapon: Weapon) -> None:
    """Make `fighter` hold its own weapon of the same name as `weapon`, repaired, or else a new one."""
    index = next((index for index, item in enumerate(fighter.gear) if item.weapon.name == weapon.name), None)
    weapons.check_usable(context.rules, fighter, weapon)
    if index is None:
        # A natural weapon joins the form instead of the gear, and is used when no item is held.
        index = None if weapon.natural else len(fighter.gear)
        fighter = weapons.add_weapon(context.rules, fighter, weapon, form_index=fighter.form_index)
    context.put_fighter(replace(fighter, gear=weapons.hold_item(fighter.gear, index)))


def _set_hidden(context: RuleContext, fighter: Fighter, *, is_hidden: bool) -> None:
    if not is_hidden:
        roster.reveal_entity(context, fighter)
    elif fighter.vehicle_id is not None and not fighter.hidden:
        raise UserError("aboard", who=fighter.ref)
    elif not fighter.hidden:
        context.update_fighter(fighter, presence=Presence.HIDDEN, was_visible_before=True)
    elif fighter.is_undiscovered:
        context.update_fighter(fighter, is_undiscovered=False)


def _set_vehicle_field(context: RuleContext, vehicle: Vehicle, field: str, value: Any) -> None:
    changes = {field: value}
    if field == "speed":
        changes["round_start_speed"] = value
    vehicle = context.update_vehicle(vehicle, **changes)
    if vehicle.speed > vehicle.top_speed:
        raise UserError("bad_speed", slowest=0, fastest=vehicle.top_speed)
    if vehicle.is_wrecked and vehicle.speed:
        damage.wreck_vehicle(context, vehicle)
