"""Weapon selection, ammunition and weapon handling actions (A4, G6, G7, T3)."""

from msgspec.structs import replace

from rules.core import limits
from rules.core.enums import ItemLocation, LimbRequirement, Size, WeaponClass
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.mechanics import turns
from rules.mechanics.context import RuleContext
from rules.model.actions import Draw, Drop, Nock, PickUp, Reload
from rules.model.events import ActionPerformed
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook
from rules.model.sheet import Item, Sheet, Weapon

_LOCATION_ORDER = (ItemLocation.HELD, ItemLocation.CARRIED, ItemLocation.DROPPED, ItemLocation.BROKEN)


def list_weapons(rules: Rulebook, fighter: Fighter) -> list[Item]:
    """Return the gear and natural weapons of `fighter`, sorted by location. Natural weapons are held and loaded."""
    natural_items = [
        Item(weapon if weapon.natural else replace(weapon, natural=True), ItemLocation.HELD, weapon.max_loaded)
        for weapon in rules.get_natural_weapons(fighter.form)
    ]
    return sorted((*fighter.gear, *natural_items), key=lambda item: _LOCATION_ORDER.index(item.place))


def get_unusable_reason(rules: Rulebook, sheet: Sheet, weapon: Weapon) -> str | None:
    """A4, G6. Return the reason key if `sheet` cannot use `weapon`, and otherwise None."""
    if sheet.disabled:
        required_limbs = weapon.required_limbs
        if required_limbs is LimbRequirement.LEGS and sheet.count_disabled("leg", "foot"):
            return "no_legs"
        if required_limbs is LimbRequirement.TWO_HANDS and len(sheet.usable_hands) < 2:
            return "no_hand.both"
        if required_limbs is LimbRequirement.ONE_HAND and not sheet.usable_hands:
            return "no_hand"
    if isinstance(sheet, Fighter) and (reason := _get_hold_restriction(sheet, weapon)):
        return reason
    if weapon.kind is WeaponClass.GUN and sheet.strength is not None:
        return "too_heavy" if sheet.strength < rules.shooting.strength_per_ep * weapon.ep else None
    return None


def _get_hold_restriction(fighter: Fighter, weapon: Weapon) -> str | None:
    """X2. A held fighter uses only small or natural weapons, and a hold takes one of the holder's hands."""
    if fighter.holder_id is not None and not (weapon.natural or weapon.size is Size.SMALL):
        return "held.weapon"
    if fighter.captive_id is None:
        return None
    hand_count = {LimbRequirement.ONE_HAND: 1, LimbRequirement.TWO_HANDS: 2}.get(weapon.required_limbs, 0)
    return "held.hand" if hand_count and hand_count >= len(fighter.usable_hands) else None


def is_area_weapon(rules: Rulebook, weapon: Weapon) -> bool:
    """X7. Return whether `weapon` attacks an area. Without the manoeuvre rules, it attacks one target."""
    return bool(weapon.blast) and weapon.kind is not WeaponClass.MELEE and rules.switches.manoeuvres


def is_grenade(rules: Rulebook, weapon: Weapon) -> bool:
    """X7. Return whether `weapon` is a thrown area weapon, which is used up and needs no drawing."""
    return weapon.kind is WeaponClass.THROWN and is_area_weapon(rules, weapon)


def find_ready_weapon(rules: Rulebook, fighter: Fighter, *, is_melee: bool) -> Item | None:
    """Return the first held or natural weapon that `fighter` can use on one target, in melee or at range."""
    for item in list_weapons(rules, fighter):
        weapon = item.weapon
        if (
            item.place is ItemLocation.HELD
            and (weapon.kind is WeaponClass.MELEE) == is_melee
            and not (is_area_weapon(rules, weapon) or get_unusable_reason(rules, fighter, weapon))
        ):
            return item
    return None


def require_ready_weapon(rules: Rulebook, fighter: Fighter, *, is_melee: bool) -> Item:
    """As `find_ready_weapon`, but raise `UserError` if there is none."""
    if (item := find_ready_weapon(rules, fighter, is_melee=is_melee)) is None:
        raise UserError("needs_weapon.melee" if is_melee else "needs_weapon.ranged", who=fighter.ref)
    return item


def check_usable(rules: Rulebook, sheet: Sheet, weapon: Weapon) -> None:
    if reason := get_unusable_reason(rules, sheet, weapon):
        raise UserError(reason, who=sheet.label, weapon=weapon.label, needs=rules.shooting.strength_per_ep * weapon.ep)


def select_weapon(rules: Rulebook, fighter: Fighter, name: str | None) -> Item:
    """Return the weapon called `name`, or else the held weapon, or else the first usable natural weapon.

    Raise `UserError` if the weapon is missing, unusable or not held.
    """
    item = fighter.held_item
    if item and name is None and _get_hold_restriction(fighter, item.weapon):
        item = None
    if item is None or (name is not None and item.weapon.name != name):
        items = list_weapons(rules, fighter)
        if name is None:
            held_items = [candidate for candidate in items if candidate.place is ItemLocation.HELD]
            item = next(
                (candidate for candidate in held_items if not get_unusable_reason(rules, fighter, candidate.weapon)),
                held_items[0],
            )
        elif (item := next((candidate for candidate in items if candidate.weapon.name == name), None)) is None:
            raise UserError("no_weapon", who=fighter.ref)
    check_usable(rules, fighter, item.weapon)
    if item.place is not ItemLocation.HELD:
        action_type = {ItemLocation.CARRIED: Draw, ItemLocation.DROPPED: PickUp}.get(item.place)
        raise UserError(
            f"not_in_hand.{item.place}",
            suggested_action=action_type(fighter.id, name) if action_type else None,
            who=fighter.ref,
            weapon=item.weapon.label,
        )
    return item


def add_weapon[S: Sheet](rules: Rulebook, sheet: S, weapon: Weapon, *, form_index: int = 0) -> S:
    """Return `sheet` with `weapon` added and loaded. A natural weapon becomes the first of form `form_index`."""
    if weapon.natural:
        forms = list(sheet.forms)
        other_weapons = (other for other in forms[form_index].natural if other.name != weapon.name)
        forms[form_index] = limits.validate_record(replace(forms[form_index], natural=(weapon, *other_weapons)))
        return replace(sheet, forms=tuple(forms))
    check_usable(rules, replace(sheet, disabled=()), weapon)
    if len(sheet.gear) >= limits.MAX_WEAPONS:
        raise UserError("too_many.weapons", limit=limits.MAX_WEAPONS)
    return replace(sheet, gear=(*sheet.gear, Item(weapon, loaded=weapon.max_loaded)))


def refill_weapon[S: Sheet](sheet: S, item: Item) -> S:
    """G6, G7. Return `sheet` with `item` reloaded from the spare rounds of its calibre, or with an arrow nocked."""
    added_rounds = max(0, item.weapon.max_loaded - item.loaded)
    spare = sheet.spare
    if item.weapon.kind is WeaponClass.GUN and (calibre := find_spare_calibre(sheet, item.weapon)) is not None:
        added_rounds = min(added_rounds, spare[calibre])
        spare = {**spare, calibre: spare[calibre] - added_rounds}
    return replace(sheet, gear=sheet.replace_item(item, loaded=item.loaded + added_rounds), spare=spare)


def can_refill(sheet: Sheet, item: Item) -> bool:
    """Return whether reloading or nocking would add at least one round to `item`."""
    return item in sheet.gear and refill_weapon(sheet, item).gear != sheet.gear


def find_spare_calibre(sheet: Sheet, weapon: Weapon) -> str | None:
    """Return the key of `sheet.spare` for the calibre of `weapon`. None means that its ammunition is unlimited."""
    return next((calibre for calibre in sheet.spare if normalize_name(calibre) == normalize_name(weapon.calibre)), None)


def ready_weapons(rules: Rulebook, fighter: Fighter) -> Fighter:
    """Return `fighter` with every unbroken weapon loaded, and the first usable one held."""
    fighter = replace(fighter, gear=stow_gear(fighter.gear))
    unbroken_indexes = [index for index, item in enumerate(fighter.gear) if item.place is not ItemLocation.BROKEN]
    for index in unbroken_indexes:
        fighter = refill_weapon(fighter, fighter.gear[index])
    for index in unbroken_indexes:
        item = fighter.gear[index]
        if not (is_grenade(rules, item.weapon) or get_unusable_reason(rules, fighter, item.weapon)):
            return replace(fighter, gear=fighter.replace_item(item, place=ItemLocation.HELD))
    return fighter


def stow_gear(gear: tuple[Item, ...]) -> tuple[Item, ...]:
    """Return `gear` with every unbroken item carried and no improvised one, as it is between fights."""
    return tuple(
        item if item.place is ItemLocation.BROKEN else replace(item, place=ItemLocation.CARRIED)
        for item in remove_improvised(gear)
    )


def remove_improvised(gear: tuple[Item, ...]) -> tuple[Item, ...]:
    return tuple(item for item in gear if not item.is_improvised)


def hold_item(gear: tuple[Item, ...], index: int | None) -> tuple[Item, ...]:
    """Return `gear` with any held item put away, and the item at `index` held unless `index` is None."""
    items = [replace(item, place=ItemLocation.CARRIED) if item.place is ItemLocation.HELD else item for item in gear]
    if index is not None:
        items[index] = replace(gear[index], place=ItemLocation.HELD)
    return tuple(items)


def reload_gun(context: RuleContext, action: Reload) -> None:
    _refill_held_weapon(context, action.by, WeaponClass.GUN, "reload")


def nock_arrow(context: RuleContext, action: Nock) -> None:
    _refill_held_weapon(context, action.by, WeaponClass.BOW, "nock")


def _refill_held_weapon(context: RuleContext, fighter_id: int, weapon_class: WeaponClass, action_key: str) -> None:
    fighter = turns.spend_action(context, fighter_id)
    item = fighter.held_item
    if item is None or item.weapon.kind is not weapon_class:
        carried_items = (other for other in fighter.gear if other.place is ItemLocation.CARRIED)
        carried_item = next((other for other in carried_items if other.weapon.kind is weapon_class), None)
        raise UserError(
            f"cannot_{action_key}",
            suggested_action=Draw(fighter_id, carried_item.weapon.name) if carried_item else None,
            who=fighter.ref,
        )
    check_usable(context.rules, fighter, item.weapon)
    if item.loaded >= item.weapon.max_loaded:
        raise UserError(f"cannot_{action_key}.full", weapon=item.weapon.label)
    refilled_fighter = refill_weapon(fighter, item)
    if refilled_fighter.gear == fighter.gear:
        raise UserError("cannot_reload.no_spare", who=fighter.ref, weapon=item.weapon.label)
    context.put_fighter(refilled_fighter)
    context.emit_event(
        ActionPerformed(
            fighter.ref, action_key, item.weapon.label, refilled_fighter.gear[fighter.gear.index(item)].loaded
        )
    )


def _find_item(fighter: Fighter, name: str | None, *locations: ItemLocation) -> Item | None:
    """Return the first item called `name`, or of any name if it is None, searching `locations` in order."""
    items = (item for location in locations for item in fighter.gear if item.place is location)
    return next((item for item in items if name in (None, item.weapon.name)), None)


def draw_weapon(context: RuleContext, action: Draw) -> None:
    fighter = turns.spend_action(context, action.by)
    item = _find_item(fighter, action.weapon, ItemLocation.CARRIED)
    if item is None:
        dropped = _find_item(fighter, action.weapon, ItemLocation.DROPPED)
        raise UserError(
            "cannot_draw", suggested_action=PickUp(action.by, dropped.weapon.name) if dropped else None, who=fighter.ref
        )
    _hold_weapon(context, fighter, fighter.gear, fighter.gear.index(item), "draw")


def pick_up_weapon(context: RuleContext, action: PickUp) -> None:
    fighter = turns.spend_action(context, action.by)
    owner = fighter if action.owner is None else context.get_fighter(action.owner)
    item = _find_item(owner, action.weapon, ItemLocation.DROPPED)
    if item is None:
        raise UserError("cannot_pick_up", who=fighter.ref)
    index = owner.gear.index(item)
    if owner.id == fighter.id:
        _hold_weapon(context, fighter, fighter.gear, index, "pickup")
        return
    if len(fighter.gear) >= limits.MAX_WEAPONS:
        raise UserError("too_many.weapons", limit=limits.MAX_WEAPONS)
    context.update_fighter(owner, gear=owner.gear[:index] + owner.gear[index + 1 :])
    _hold_weapon(context, fighter, (*fighter.gear, item), len(fighter.gear), "pickup")


def _hold_weapon(context: RuleContext, fighter: Fighter, gear: tuple[Item, ...], index: int, action_key: str) -> None:
    check_usable(context.rules, fighter, gear[index].weapon)
    context.update_fighter(fighter, gear=hold_item(gear, index))
    context.emit_event(ActionPerformed(fighter.ref, action_key, gear[index].weapon.label))


def drop_weapon(context: RuleContext, action: Drop) -> None:
    fighter = turns.require_free_action(context, action.by)
    item = (
        _find_item(fighter, action.weapon, ItemLocation.HELD, ItemLocation.CARRIED)
        if action.weapon
        else fighter.held_item
    )
    if item is None:
        raise UserError("cannot_drop", who=fighter.ref)
    context.update_fighter(fighter, gear=fighter.replace_item(item, place=ItemLocation.DROPPED))
    context.emit_event(ActionPerformed(fighter.ref, "drop", item.weapon.label))
