"""Templates for custom manoeuvres, and consistency between the fields of one that a user writes."""

import tomllib
from collections.abc import Collection
from functools import cache

from msgspec.structs import replace

from rules.core.enums import EffectScope
from rules.core.limits import convert_value
from rules.model import manoeuvres as model
from rules.model.catalogue import Catalogue, get_builtin_catalogue
from rules.model.manoeuvres import Affects, CombatManoeuvre, Opposition
from rules.model.rulebook import read_data_file

SAMPLE_EFFECTS: tuple[model.ManoeuvreEffect, ...] = (
    model.BlowEffect(8),
    model.BlowEffect(),
    model.BlowEffect(nonlethal=True),
    model.PostureEffect(),
    model.StunEffect(),
    model.ModifierEffect(-2, EffectScope.ATTACK, 2),
    model.ModifierEffect(2, EffectScope.DEFENCE),
    model.PushEffect(),
    model.HoldEffect(),
    model.DisarmEffect(),
    model.TreatEffect(),
    model.SmokeEffect(),
    model.SurrenderEffect(),
    model.DefencelessEffect(),
    model.ProtectEffect(),
    model.AimEffect(),
    model.WatchEffect(),
    model.ReleaseEffect(),
    model.HolsterEffect(),
    model.ImproviseEffect("club", 5, "棍棒"),
)
"""At least one effect of each type, with typical values, for menus and autocomplete."""
_DEFAULT_BLAST_RADIUS = 2
_DEFAULT_OPPOSITIONS = frozendict(
    {
        Affects.ENEMY: Opposition.DEFENCE,
        Affects.AREA: Opposition.DIFFICULTY,
        **dict.fromkeys((Affects.ENEMIES, Affects.HOLDER, Affects.CAPTIVE), Opposition.ABILITY),
    }
)


@cache
def get_manoeuvre_templates() -> tuple[CombatManoeuvre, ...]:
    """Return the shipped manoeuvres that a fighter has only if its sheet lists them."""
    return convert_value(tomllib.loads(read_data_file("manoeuvre_templates.toml")), Catalogue).manoeuvres


def list_shipped_manoeuvres() -> tuple[CombatManoeuvre, ...]:
    return (*get_manoeuvre_templates(), *get_builtin_catalogue().manoeuvres)


def reconcile_fields(manoeuvre: CombatManoeuvre, given_fields: Collection[str], *, is_new: bool) -> CombatManoeuvre:
    """Return `manoeuvre` with `affects`, `blast`, `opposition` and `abilities` made consistent with `given_fields`.

    A given field never changes, so the result may still be invalid. If `is_new`, the others are inferred from the
    effects instead of being kept where possible.
    """
    if "affects" not in given_fields:
        manoeuvre = replace(manoeuvre, affects=_infer_affects(manoeuvre, given_fields, is_new=is_new))
    if "blast" not in given_fields:
        radius = manoeuvre.blast or _DEFAULT_BLAST_RADIUS
        manoeuvre = replace(manoeuvre, blast=radius if manoeuvre.affects is Affects.AREA else 0)
    if "opposition" not in given_fields:
        manoeuvre = replace(manoeuvre, opposition=_infer_opposition(manoeuvre, given_fields, is_new=is_new))
    if manoeuvre.opposition is not Opposition.NONE and not manoeuvre.abilities and "abilities" not in given_fields:
        manoeuvre = replace(manoeuvre, abilities=("shoot" if manoeuvre.range else "brawl",))
    return manoeuvre


def _infer_affects(manoeuvre: CombatManoeuvre, given_fields: Collection[str], *, is_new: bool) -> Affects:
    effects = manoeuvre.effects
    if "blast" in given_fields and manoeuvre.blast:
        return Affects.AREA
    if model.find_effect(effects, model.SmokeEffect):
        return Affects.AREA
    if "blast" in given_fields and manoeuvre.affects is Affects.AREA:
        return Affects.ENEMY
    if not is_new and all(model.can_affect(effect, manoeuvre.affects) for effect in effects):
        return manoeuvre.affects
    if any(isinstance(effect, model.TreatEffect | model.ProtectEffect) for effect in effects):
        return Affects.ALLY
    return Affects.SELF if all(map(_benefits_user, effects)) else Affects.ENEMY


def _benefits_user(effect: model.ManoeuvreEffect) -> bool:
    if isinstance(effect, model.ModifierEffect):
        return effect.modifier > 0
    return isinstance(effect, model.WatchEffect | model.HolsterEffect | model.ImproviseEffect)


def _infer_opposition(manoeuvre: CombatManoeuvre, given_fields: Collection[str], *, is_new: bool) -> Opposition:
    opposition, affects = manoeuvre.opposition, manoeuvre.affects
    if manoeuvre.uses_weapon and affects is Affects.ENEMY:
        return Opposition.DEFENCE
    if "against" in given_fields and manoeuvre.against and model.can_oppose(Opposition.ABILITY, affects):
        return Opposition.ABILITY
    if "difficulty" in given_fields and manoeuvre.difficulty and opposition is not Opposition.ABILITY:
        return Opposition.DIFFICULTY
    if "abilities" in given_fields and not manoeuvre.abilities:
        return Opposition.NONE
    has_new_check = opposition is Opposition.NONE and any(
        field in given_fields and getattr(manoeuvre, field) for field in ("abilities", "modifier")
    )
    if has_new_check or not model.can_oppose(opposition, affects):
        return _DEFAULT_OPPOSITIONS.get(affects, Opposition.DIFFICULTY)
    return _DEFAULT_OPPOSITIONS.get(affects, opposition) if is_new else opposition
