"""Short descriptions of the current state of a fighter or a vehicle."""

from bot.locales import Localizer
from bot.views.common import anatomy, tactics
from bot.views.common.effects import format_effect
from bot.views.common.text import (
    append_remarks,
    escape_markdown,
    format_name,
    format_number,
    format_signed,
    get_side_label,
)
from rules.core.enums import Cover, ItemLocation, Posture, Rank, RecoveryStatus, WeaponClass
from rules.mechanics import wounds
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook
from rules.model.sheet import Armour, Injury, Item, Sheet, Wound
from rules.model.vehicle import Vehicle
from rules.visibility.fight_view import FightView

INCAPACITY_FLAGS = ("unconscious", "stunned", "out")
RANK_MARKS = frozendict(
    {
        Rank.UNHURT: "🛡️",
        Rank.SCRATCH: "🩹",
        Rank.LIGHT: "🩸",
        Rank.MEDIUM: "🩸",
        Rank.SERIOUS: "🩸",
        Rank.DYING: "🆘",
        Rank.DEAD: "💀",
    }
)


def format_wound_track(sheet: Sheet) -> str:
    """Return a cell for each rank from scratch to dying, filled up to the worst wound of `sheet`."""
    filled_count = min(sheet.worst_rank.level, Rank.DYING.level)
    return "▰" * filled_count + "▱" * (Rank.DYING.level - filled_count)


def format_armour(armour: Armour, localizer: Localizer) -> str:
    return localizer("condition.armour", head=armour.head, body=armour.body, limbs=armour.limbs)


def _format_wound(wound: Wound, localizer: Localizer, *, show_recovery: bool) -> str:
    remarks = [localizer.pluralize("condition.days", wound.days)] if show_recovery and wound.days else []
    return append_remarks(localizer.translate_enum(wound.rank), remarks, localizer)


def _format_injury(injury: Injury, localizer: Localizer, *, show_recovery: bool) -> str:
    part = localizer.translate_enum(injury.part)
    if not show_recovery or injury.mending is RecoveryStatus.UNROLLED:
        return part
    recovery = (
        localizer.pluralize("condition.days", injury.days) if injury.days else localizer.translate_enum(injury.mending)
    )
    return append_remarks(part, [recovery], localizer)


def describe_health(rules: Rulebook, sheet: Sheet, localizer: Localizer, *, show_recovery: bool = False) -> list[str]:
    """Return the wounds of `sheet` with their penalty, then its disabled parts; empty if it is unhurt.

    `show_recovery` adds the recovery time of each.
    """
    if sheet.is_dead:
        return [f"💀 {localizer('rank.dead')}"]
    descriptions = []
    if sheet.wounds:
        wound_list = "+".join(
            [_format_wound(wound, localizer, show_recovery=show_recovery) for wound in reversed(sheet.wounds)]
        )
        descriptions.append(
            f"{RANK_MARKS[sheet.worst_rank]} {wound_list} **{format_signed(wounds.get_wound_penalty(rules, sheet))}**"
        )
    if sheet.disabled:
        form = sheet.form if isinstance(sheet, Fighter) else sheet.forms[0]
        localizer = anatomy.select_localizer(localizer, form.animal)
        injuries = [_format_injury(injury, localizer, show_recovery=show_recovery) for injury in sheet.disabled]
        descriptions.append(f"🚫 {localizer.join_list(injuries)}")
    return descriptions


def describe_health_or_unhurt(
    rules: Rulebook, sheet: Sheet, localizer: Localizer, *, show_recovery: bool = False
) -> list[str]:
    """Return `describe_health`, or the phrase for unhurt if that is empty."""
    return describe_health(rules, sheet, localizer, show_recovery=show_recovery) or [localizer("rank.unhurt")]


def format_weapon(item: Item, localizer: Localizer) -> str:
    """Return the weapon's name and load state, such as `pistol 12/15`."""
    label = format_name(item.weapon, localizer)
    if item.weapon.kind is WeaponClass.GUN:
        return f"{label} {item.loaded}/{item.weapon.capacity}"
    if item.weapon.kind is WeaponClass.BOW:
        return localizer("condition.nocked" if item.loaded else "condition.not_nocked", weapon=label)
    return label


def describe_fighter(fight_view: FightView, fighter: Fighter, localizer: Localizer) -> list[str]:
    """Return a description of each attribute of `fighter` that changes during a fight."""
    return [*describe_health(fight_view.rules, fighter, localizer), *describe_situation(fight_view, fighter, localizer)]


def describe_situation(fight_view: FightView, fighter: Fighter, localizer: Localizer) -> list[str]:
    """Return the part of `describe_fighter` that does not concern wounds and disabled parts."""
    descriptions: list[str] = []
    if fighter.is_dead:
        return descriptions
    if fighter.incapacity or fighter.away:
        descriptions += (
            localizer(f"condition.{flag}") for flag in (*INCAPACITY_FLAGS, "away") if getattr(fighter, flag)
        )
    if fighter.stances or fighter.holder_id or fighter.captive_id:
        descriptions += tactics.iter_state_labels(fight_view, fighter, localizer)
    if fighter.posture is not Posture.STANDING:
        descriptions.append(localizer.translate_enum(fighter.posture))
    if fighter.form.name:
        descriptions.append(format_name(fighter.form, localizer))
    if held_item := fighter.held_item:
        descriptions.append(format_weapon(held_item, localizer))
    elif any(item.place is ItemLocation.DROPPED for item in fighter.gear):
        descriptions.append(localizer("condition.disarmed"))
    if fighter.cover is not Cover.NONE:
        descriptions.append(localizer.translate_enum(fighter.effective_cover))
    if fighter.effects:
        knows_numbers = fight_view.viewer.knows_numbers(fighter)
        descriptions += (format_effect(effect, localizer, knows_numbers=knows_numbers) for effect in fighter.effects)
    if fighter.vehicle_id in fight_view.vehicles:
        vehicle = fight_view.vehicles[fighter.vehicle_id]
        descriptions.append(
            localizer(
                "condition.driving" if vehicle.driver == fighter.id else "condition.aboard",
                vehicle=escape_markdown(vehicle.name),
            )
        )
    elif fighter.cell:
        descriptions.append(f"📍{fighter.cell.name}")
    elif fighter.unseen_by and fight_view.state.battle_map:
        descriptions.append(localizer("condition.out_of_sight"))
    elif fighter.position is not None:
        descriptions.append(f"📍{format_number(fighter.position)} m")
    return descriptions


def list_status_labels(entity: Fighter | Vehicle, localizer: Localizer) -> list[str]:
    """Return plain-text descriptions that distinguish `entity` in a menu or an autocomplete list."""
    descriptions = [localizer("field.hidden")] if entity.hidden else []
    if isinstance(entity, Vehicle):
        return [*descriptions, localizer("condition.wrecked") if entity.is_wrecked else f"{entity.speed} km/h"]
    descriptions += [
        get_side_label(entity.side, localizer),
        *([localizer.translate_enum(entity.worst_rank)] if entity.wounds else []),
    ]
    return descriptions + [localizer(f"condition.{flag}") for flag in INCAPACITY_FLAGS if getattr(entity, flag)]


def describe_vehicle(vehicle: Vehicle, localizer: Localizer) -> list[str]:
    descriptions = [localizer("condition.wrecked") if vehicle.is_wrecked else f"{vehicle.speed} km/h"]
    if vehicle.is_speeding:
        descriptions.append(localizer("condition.speeding"))
    if vehicle.out_of_control:
        descriptions.append(localizer("condition.out_of_control"))
    if vehicle.overtaking:
        descriptions.append(localizer("condition.overtaking"))
    if vehicle.flat_tyres:
        descriptions.append(localizer.pluralize("condition.flat_tyres", vehicle.flat_tyres))
    if vehicle.escape_gap and not vehicle.is_wrecked:
        descriptions.append(localizer("condition.escape_gap", gap=vehicle.escape_gap))
    if vehicle.damage:
        descriptions.append(localizer("condition.dents", damage=vehicle.damage, durability=vehicle.durability))
    if vehicle.cargo:
        descriptions.append(f"{vehicle.cargo}/{vehicle.load} EP")
    if vehicle.position is not None:
        descriptions.append(f"📍{format_number(vehicle.position)} m")
    return descriptions
