"""Text for a whole sheet: a fighter, a character or a template. The caller checks that the viewer may read it."""

from collections.abc import Mapping, Sequence
from itertools import batched, dropwhile
from operator import not_

from bot.locales import Localizer
from bot.views.common import condition, layout, outcome_style
from bot.views.common.manoeuvres import describe_manoeuvre
from bot.views.common.message import Component, File
from bot.views.common.text import append_remarks, capitalize_first, escape_markdown, format_name, format_signed
from rules.core.enums import ABILITIES, RANKS, ItemLocation, LimbRequirement, Payload, Rank, WeaponClass
from rules.mechanics import weapons
from rules.model.rulebook import Rulebook
from rules.model.sheet import Form, Item, Sheet, Weapon
from rules.model.vehicle import VehicleModel

VEHICLE_MODIFIER_FIELDS = ("acceleration", "braking", "turning")
VEHICLE_CAPACITY_FIELDS = ("durability", "armour", "seats", "load")
_THRESHOLDS_PER_LINE = 2


def render_sheet_lines(rules: Rulebook, sheet: Sheet, localizer: Localizer) -> list[str]:
    """Return the stats, gear and notes of `sheet` as titled sections. For wounds, see `condition.describe_health`."""
    has_one_form = len(sheet.forms) == 1
    sections = [
        (_format_form_title(form, localizer), _render_form(rules, form, localizer, is_only=has_one_form))
        for form in sheet.forms
    ]
    weapon_lines = [*_render_item(sheet, item, localizer) for item in sheet.gear]
    weapon_lines += [f"- {_format_natural_weapons(rules, sheet.forms[0], localizer)}"] if has_one_form else []
    sections += (
        (localizer("sheet.weapons"), [*weapon_lines, *_render_other_spare_rounds(sheet, localizer)]),
        (localizer("sheet.manoeuvres"), _render_manoeuvres(sheet, localizer)),
        (localizer("sheet.protection"), _render_protection(rules, sheet, localizer)),
        (localizer("sheet.thresholds"), _render_thresholds(rules, sheet.forms[0], localizer) if has_one_form else []),
        (localizer("sheet.traits"), _render_traits(sheet, localizer)),
        (localizer("sheet.notes"), [f"> {escape_markdown(line)}" for line in sheet.notes.splitlines() if line.strip()]),
    )
    return [*("", title, *lines) for title, lines in sections if lines]


def build_sheet_cards(
    sheet: Sheet, header_lines: Sequence[str], body_lines: Sequence[str], diagram: File, portrait: File | None = None
) -> list[Component]:
    """Return a card in the colour of the worst wound of `sheet`, with the header and `diagram`, then the body."""
    title, *other_lines = header_lines
    text = "\n".join((f"### {title}", *other_lines))
    header = (
        layout.build_section(text, layout.build_thumbnail(portrait.name, portrait.alt_text))
        if portrait
        else layout.build_text(text)
    )
    colour = outcome_style.RANK_COLOURS[sheet.worst_rank] if sheet.wounds else outcome_style.SUCCESS_COLOUR
    return [
        layout.build_card(header, layout.build_picture(diagram.name, diagram.alt_text), colour=colour),
        *layout.build_text_cards(dropwhile(not_, body_lines), colour),
    ]


def summarize_sheet(sheet: Sheet, localizer: Localizer) -> str:
    """Return the abilities and weapons of `sheet` as one plain-text line, for a menu or an autocomplete list."""
    abilities = (f"{localizer(f'ability.{ability}')} {getattr(sheet.forms[0], ability)}" for ability in ABILITIES)
    labels = [item.weapon for item in sheet.gear] or sheet.forms[1:]
    return " · ".join(
        filter(None, (*abilities, localizer.join_list(label.get_name(localizer.language) for label in labels)))
    )


def _format_stat(label: str, value: object, localizer: Localizer) -> str:
    return localizer("sheet.stat", label=label, value=value)


def format_labelled_line(label: str, value: object, localizer: Localizer) -> str:
    return localizer("sheet.line", label=capitalize_first(label), value=value)


def _format_form_title(form: Form, localizer: Localizer) -> str:
    return localizer("sheet.form", name=format_name(form, localizer)) if form.name else localizer("sheet.abilities")


def _render_form(rules: Rulebook, form: Form, localizer: Localizer, *, is_only: bool) -> list[str]:
    """Return the abilities of `form`. Unless `is_only`, add its natural weapons and thresholds."""
    abilities = (_format_stat(localizer(f"ability.{name}"), getattr(form, name), localizer) for name in ABILITIES)
    lines = [localizer.join_list(abilities)]
    if form.further:
        further = (_format_stat(escape_markdown(name), value, localizer) for name, value in form.further.items())
        lines.append(localizer.join_list(further))
    if form.damage_bonus:
        lines.append(_format_stat(localizer("field.damage_bonus"), format_signed(form.damage_bonus), localizer))
    if form.animal:
        lines.append(localizer("sheet.animal"))
    if not is_only:
        lines.append(_format_natural_weapons(rules, form, localizer))
        lines += (f"-# {line}" for line in _render_thresholds(rules, form, localizer))
    return lines


def _format_natural_weapons(rules: Rulebook, form: Form, localizer: Localizer) -> str:
    names = (f"{format_name(weapon, localizer)} {weapon.power}" for weapon in rules.get_natural_weapons(form))
    return localizer("sheet.natural", weapons=localizer.join_list(names))


def _render_thresholds(rules: Rulebook, form: Form, localizer: Localizer) -> list[str]:
    """Return the highest damage of each rank, in rows of `_THRESHOLDS_PER_LINE`."""
    entries = (
        localizer("sheet.threshold", rank=localizer.translate_enum(rank), damage=threshold)
        for rank, threshold in zip(RANKS, rules.get_thresholds(form), strict=False)
    )
    return [localizer.join_list(row) for row in batched(entries, _THRESHOLDS_PER_LINE, strict=False)]


def _render_manoeuvres(sheet: Sheet, localizer: Localizer) -> list[str]:
    return [
        *(f"- {format_name(manoeuvre, localizer)}", f"-# {describe_manoeuvre(manoeuvre, localizer)}")
        for manoeuvre in sheet.manoeuvres
    ]


def _render_protection(rules: Rulebook, sheet: Sheet, localizer: Localizer) -> list[str]:
    values_by_label = {
        localizer("field.armour"): condition.format_armour(sheet.armour, localizer),
        localizer("field.shield"): sheet.shield,
        localizer("field.vitality"): rules.get_vitality(sheet),
    }
    return [
        format_labelled_line(label, value, localizer) for label, value in values_by_label.items() if value is not None
    ]


def _render_traits(sheet: Sheet, localizer: Localizer) -> list[str]:
    values_by_label = {
        localizer("field.strength"): sheet.strength,
        localizer("field.scars"): sheet.scars or None,
        localizer("field.temperament"): sheet.temperament and localizer.translate_enum(sheet.temperament),
    }
    lines = [
        format_labelled_line(label, value, localizer) for label, value in values_by_label.items() if value is not None
    ]
    flags = [localizer("field.left_handed")] if sheet.left_handed else []
    if sheet.out_at:
        key = "sheet.to_the_death" if sheet.out_at is Rank.DEAD else "sheet.out_at"
        flags.append(localizer(key, rank=localizer.translate_enum(sheet.out_at)))
    flags += [localizer("field.finishes_fallen")] if sheet.finishes_fallen else []
    return [*lines, *map(capitalize_first, flags)]


def _render_item(sheet: Sheet, item: Item, localizer: Localizer) -> list[str]:
    """Return a line with the name, location and damage of `item`, and any other properties as small text."""
    damage, *properties = describe_weapon(item.weapon, localizer)
    if item.weapon.kind is WeaponClass.GUN and (calibre := weapons.find_spare_calibre(sheet, item.weapon)) is not None:
        properties.append(f"{localizer('field.spare')} {sheet.spare[calibre]}")
    remarks = [] if item.place is ItemLocation.CARRIED else [localizer.translate_enum(item.place)]
    line = localizer("sheet.line", label=condition.format_weapon(item, localizer), value=f"**{damage}**")
    return [
        f"- {append_remarks(line, remarks, localizer)}",
        *([f"-# {localizer.join_list(properties)}"] if properties else []),
    ]


def _render_other_spare_rounds(sheet: Sheet, localizer: Localizer) -> list[str]:
    """Return a line for the spare rounds that fit none of the guns of `sheet`, if there are any."""
    gun_calibres = {
        weapons.find_spare_calibre(sheet, item.weapon) for item in sheet.gear if item.weapon.kind is WeaponClass.GUN
    }
    spare = {calibre: rounds for calibre, rounds in sheet.spare.items() if calibre not in gun_calibres}
    return describe_spare_rounds(spare, localizer)


def describe_spare_rounds(spare: Mapping[str, int], localizer: Localizer) -> list[str]:
    rounds_text = localizer.join_list(f"{escape_markdown(calibre)} ×{rounds}" for calibre, rounds in spare.items())
    return [f"{localizer('field.spare')} {rounds_text}"] if rounds_text else []


def describe_weapon(weapon: Weapon, localizer: Localizer) -> list[str]:
    """Return the damage (`cutting 8`) or payload of `weapon`, then its notable properties."""
    has_payload = bool(weapon.blast) and weapon.payload is not Payload.DAMAGE
    results = [f"{localizer.translate_enum(weapon.type)} {weapon.power}"] if weapon.power or not has_payload else []
    results += [localizer.translate_enum(weapon.payload)] if has_payload else []
    descriptions = [localizer.join_list(results)]
    descriptions += [localizer("manoeuvre_figure.blast", metres=weapon.blast)] if weapon.blast else []
    if weapon.required_limbs is not LimbRequirement.ONE_HAND and not weapon.natural:
        descriptions.append(localizer.translate_enum(weapon.required_limbs))
    descriptions += [f"{localizer('field.range')} {weapon.range} m"] if weapon.kind is not WeaponClass.MELEE else []
    descriptions += [escape_markdown(weapon.calibre)] if weapon.calibre else []
    descriptions += [localizer("sheet.shotgun")] if weapon.shotgun else []
    return descriptions + [localizer.translate_enum(mode) for mode in weapon.modes]


def describe_vehicle_model(model: VehicleModel, localizer: Localizer) -> list[str]:
    """Return the stats of `model`."""
    descriptions = [f"{localizer('field.cruise')} {model.cruise} km/h"]
    descriptions += (
        f"{localizer(f'field.{field}')} {format_signed(getattr(model, field))}" for field in VEHICLE_MODIFIER_FIELDS
    )
    descriptions += (f"{localizer(f'field.{field}')} {getattr(model, field)}" for field in VEHICLE_CAPACITY_FIELDS)
    return [*descriptions, localizer.translate_enum(model.grade)]
