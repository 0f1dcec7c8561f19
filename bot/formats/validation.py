"""Normalization and validation of imported entries."""

import re
from collections.abc import Iterable
from typing import cast

from msgspec.structs import replace

from bot.formats.coercion import matches_phrase
from bot.formats.effect_text import get_tag_label
from bot.formats.import_result import annotate_field
from rules.core import limits
from rules.core.enums import ItemLocation, RecoveryStatus
from rules.core.errors import UserError
from rules.core.names import normalize_name, sanitize_text
from rules.core.record import NamedRecord
from rules.mechanics import checks, wounds
from rules.model.battle_map import BattleMap, validate_map
from rules.model.catalogue import Encounter, Troop
from rules.model.manoeuvres import CombatManoeuvre, ImproviseEffect, ManoeuvreEffect, validate_manoeuvre
from rules.model.rulebook import Rulebook
from rules.model.sheet import Form, Injury, Item, Sheet, Weapon, Wound

MAX_CALIBRES = 30
_COLUMNS_BY_REASON = frozendict(
    {
        "manoeuvre.invalid.no_ability": "check_abilities",
        "manoeuvre.invalid.blast": "blast",
        "manoeuvre.invalid.opposition": "opposition",
    }
)
"""The column that each error of `validate_manoeuvre` refers to, unless that is `effects`."""
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def normalize_entry[L: NamedRecord](entry: L, rules: Rulebook) -> L:
    """Return `entry` with its text sanitized and its defaults filled in. Raise `UserError` if it is inconsistent."""
    entry = _sanitize_names(entry)
    if isinstance(entry, Sheet):
        return replace(entry, **_normalize_sheet_fields(entry, rules))
    if isinstance(entry, Weapon):
        with annotate_field("calibre"):
            return replace(entry, calibre=_sanitize_optional_text(entry.calibre))
    if isinstance(entry, CombatManoeuvre):
        return cast(L, _normalize_manoeuvre(entry))
    if isinstance(entry, Encounter):
        with annotate_field("troops"):
            return replace(
                entry,
                troops=_normalize_troops(entry.troops, rules),
                description=_collapse_whitespace(entry.description),
                description_ja=_collapse_whitespace(entry.description_ja),
            )
    return entry


def normalize_entry_map[L: NamedRecord](entry: L) -> L:
    """Return `entry` with its map, if any, validated. This is slow for a large map."""
    if isinstance(entry, Encounter) and entry.battle_map:
        with annotate_field("battle_map"):
            battle_map = validate_map(_sanitize_names(entry.battle_map, is_name_required=False))
        return replace(entry, battle_map=battle_map)
    return cast(L, validate_map(entry)) if isinstance(entry, BattleMap) else entry


def _collapse_whitespace(text: str) -> str:
    return " ".join(_CONTROL_CHARACTERS.sub(" ", text).split())


def _sanitize_optional_text(text: str) -> str:
    return text and sanitize_text(text)


def _sanitize_names[L: NamedRecord](entry: L, *, is_name_required: bool = True) -> L:
    with annotate_field("name"):
        name = sanitize_text(entry.name) if is_name_required else _sanitize_optional_text(entry.name)
    with annotate_field("ja"):
        return replace(entry, name=name, ja=_sanitize_optional_text(entry.ja))


def check_distinct(names: Iterable[str]) -> None:
    """Raise `UserError` if two of `names` are equal after normalization."""
    seen_keys = set()
    for name in names:
        if normalize_name(name) in seen_keys:
            raise UserError("file.twice", name=name) if name else UserError("text.blank")
        seen_keys.add(normalize_name(name))


def _normalize_sheet_fields(sheet: Sheet, rules: Rulebook) -> dict[str, object]:
    changes: dict[str, object] = {"notes": _CONTROL_CHARACTERS.sub(" ", sheet.notes.replace("\r\n", "\n")).strip()}
    forms = tuple(_normalize_form(form, rules) for form in sheet.forms)
    with annotate_field("forms"):
        check_distinct(form.name for form in forms)
    with annotate_field("gear"):
        changes["gear"] = _normalize_gear(sheet.gear, rules)
    with annotate_field("manoeuvres"):
        manoeuvres = tuple(normalize_entry(manoeuvre, rules) for manoeuvre in sheet.manoeuvres)
        check_distinct(manoeuvre.name for manoeuvre in manoeuvres)
    with annotate_field("spare"):
        if len(sheet.spare) > MAX_CALIBRES:
            raise UserError("field.too_long", limit=MAX_CALIBRES)
        check_distinct(map(_sanitize_optional_text, sheet.spare))
        changes["spare"] = {_sanitize_optional_text(calibre): rounds for calibre, rounds in sheet.spare.items()}
    with annotate_field("wounds"):
        changes["wounds"] = _normalize_wounds(sheet.wounds, rules)
    with annotate_field("disabled"):
        _check_injuries(sheet.disabled)
    return {**changes, "forms": forms, "manoeuvres": manoeuvres, "hurt": tuple(dict.fromkeys(sheet.hurt))}


def _normalize_manoeuvre(manoeuvre: CombatManoeuvre) -> CombatManoeuvre:
    with annotate_field("check_abilities"):
        abilities = tuple(map(normalize_ability_name, manoeuvre.abilities))
    with annotate_field("opposing_abilities"):
        against = tuple(map(normalize_ability_name, manoeuvre.against))
    with annotate_field("effects"):
        manoeuvre = replace(
            manoeuvre,
            abilities=abilities,
            against=against,
            effects=tuple(map(_normalize_effect, manoeuvre.effects)),
            self_effects=tuple(map(_normalize_effect, manoeuvre.self_effects)),
            description=_collapse_whitespace(manoeuvre.description),
            description_ja=_collapse_whitespace(manoeuvre.description_ja),
        )
    try:
        return validate_manoeuvre(manoeuvre)
    except UserError as error:
        error.params.setdefault("field", _COLUMNS_BY_REASON.get(error.reason, "effects"))
        if "effect" in error.params:
            error.params["effect"] = get_tag_label(str(error.params["effect"]))
        raise


def _normalize_effect(effect: ManoeuvreEffect) -> ManoeuvreEffect:
    if isinstance(effect, ImproviseEffect):
        return replace(effect, name=sanitize_text(effect.name), ja=_sanitize_optional_text(effect.ja))
    return effect


def normalize_ability_name(text: str) -> str:
    """Return the identifier of the standard ability that `text` names in any language, or else `text` sanitized."""
    matches = (name for name in checks.COMMON_ABILITIES if matches_phrase(text, f"ability.{name}"))
    return next(matches, None) or sanitize_text(text)


def _normalize_form(form: Form, rules: Rulebook) -> Form:
    with annotate_field("further"):
        check_distinct(map(sanitize_text, form.further))
    with annotate_field("natural"):
        natural = normalize_natural_weapons(form.natural, rules)
    with annotate_field("forms"):
        form = _sanitize_names(form, is_name_required=False)
    return replace(form, further={sanitize_text(name): value for name, value in form.further.items()}, natural=natural)


def normalize_natural_weapons(weapons: Iterable[Weapon], rules: Rulebook) -> tuple[Weapon, ...]:
    return tuple(replace(normalize_entry(weapon, rules), natural=True) for weapon in weapons)


def _normalize_gear(gear: tuple[Item, ...], rules: Rulebook) -> tuple[Item, ...]:
    gear = tuple(replace(item, weapon=normalize_entry(item.weapon, rules)) for item in gear)
    for item in gear:
        if item.loaded > item.weapon.max_loaded:
            raise UserError("file.overloaded", weapon=item.weapon.label, limit=item.weapon.max_loaded)
    if sum(item.place is ItemLocation.HELD for item in gear) > 1:
        raise UserError("file.two_in_hand")
    return gear


def _normalize_wounds(sheet_wounds: tuple[Wound, ...], rules: Rulebook) -> tuple[Wound, ...]:
    ranks = [wound.rank for wound in sheet_wounds]
    for index, rank in enumerate(ranks):
        if rank in ranks[:index]:
            raise UserError("file.twice", name=rank)
    return wounds.sort_wounds(wound if wound.days else wounds.create_wound(rules, wound.rank) for wound in sheet_wounds)


def _check_injuries(injuries: tuple[Injury, ...]) -> None:
    for index, injury in enumerate(injuries):
        if not injury.part.side:
            raise UserError("file.cannot_disable", part=injury.part)
        if any(other.part is injury.part for other in injuries[:index]):
            raise UserError("file.twice", name=injury.part)
        rolled_statuses = (
            (RecoveryStatus.DAYS, RecoveryStatus.TREATMENT) if injury.part.is_limb else (RecoveryStatus.BLIND,)
        )
        is_valid_status = injury.mending in (RecoveryStatus.UNROLLED, *rolled_statuses)
        requires_days = injury.mending is RecoveryStatus.DAYS
        if not is_valid_status or requires_days != bool(injury.days):
            raise UserError("file.bad_mending", part=injury.part)


def _normalize_troops(troops: tuple[Troop, ...], rules: Rulebook) -> tuple[Troop, ...]:
    if sum(troop.count for troop in troops) > limits.MAX_FIGHTERS:
        raise UserError("too_many.fighters", limit=limits.MAX_FIGHTERS)
    for troop in troops:
        if troop.vehicle and troop.speed > 2 * troop.vehicle.cruise:
            raise UserError("bad_speed", slowest=0, fastest=2 * troop.vehicle.cruise)
    return tuple(
        replace(
            troop,
            sheet=normalize_entry(troop.sheet, rules),
            side=sanitize_text(troop.side) if troop.side else None,
            vehicle=troop.vehicle and normalize_entry(troop.vehicle, rules),
        )
        for troop in troops
    )
