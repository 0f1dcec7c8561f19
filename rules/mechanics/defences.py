"""Allowed defences and their modifiers (A1, A2, X9)."""

from rules.core.enums import Defence, ModifierColumn, Part, Posture, Standing, WeaponClass
from rules.core.errors import UserError
from rules.mechanics import checks
from rules.model.events import Modifier
from rules.model.fight import FightState
from rules.model.fighter import Fighter
from rules.model.manoeuvres import StanceKind
from rules.model.rulebook import Rulebook

OPTIONAL_DEFENCES = (Defence.DIVE, Defence.COUNTER)
"""X9. The defences that trade one thing for another, which "my best" never picks."""

_DEFENCE_BY_STANDING_ORDER = frozendict({Standing(defence): defence for defence in Defence})


def get_disallowed_reason(target: Fighter, defence: Defence, weapon_class: WeaponClass | None) -> str | None:
    """Return the reason key if `target` cannot use `defence` against `weapon_class`, and otherwise None.

    A `weapon_class` of None is a blast.
    """
    if defence is Defence.NONE:
        return None
    if target.unconscious:
        return "unconscious"
    if target.stances and target.get_stance(StanceKind.DEFENCELESS):
        return "defenceless"
    if defence is Defence.DODGE:
        return None
    if defence is Defence.DIVE:
        is_free = target.posture in (Posture.STANDING, Posture.PROPPED) and target.holder_id is None
        return None if is_free and target.vehicle_id is None else "dive"
    if weapon_class is None:
        return "blast"
    if defence is Defence.COUNTER and weapon_class is not WeaponClass.MELEE:
        return "not_melee"
    if defence is Defence.COUNTER and (target.incapacity or target.get_stance(StanceKind.COUNTERED)):
        return "counter"
    if weapon_class is WeaponClass.GUN:
        return "gun"
    if defence is not Defence.BLOCK:
        return None if target.usable_hands else "no_hand"
    if target.shield is None:
        return "no_shield"
    return "shield_arm" if target.is_disabled(Part(f"{target.off_hand_side}_arm")) else None


def list_enabled_defences(rules: Rulebook) -> tuple[Defence, ...]:
    return tuple(defence for defence in Defence if rules.switches.manoeuvres or defence not in OPTIONAL_DEFENCES)


def check_enabled(rules: Rulebook, defence: Defence | Standing) -> None:
    if defence in OPTIONAL_DEFENCES and not rules.switches.manoeuvres:
        raise UserError("manoeuvres_off")


def check_allowed(target: Fighter, defence: Defence, weapon_class: WeaponClass | None) -> None:
    if reason := get_disallowed_reason(target, defence, weapon_class):
        raise UserError(f"cannot_defend.{reason}", who=target.ref)


def get_defence_ability(rules: Rulebook, target: Fighter, defence: Defence) -> list[Modifier]:
    form = target.form
    match defence:
        case Defence.DODGE:
            return [Modifier("acrobatics", form.acrobatics)]
        case Defence.PARRY:
            return [Modifier("brawl", form.brawl)]
        case Defence.BLOCK:
            return [Modifier("brawl", form.brawl), Modifier("shield", target.shield or 0)]
        case Defence.NONE:
            return [Modifier("no_defence", 0)]
        case Defence.DIVE:
            return [Modifier("acrobatics", form.acrobatics), Modifier("dive", rules.manoeuvres.dive)]
        case Defence.COUNTER:
            return [Modifier("brawl", form.brawl), Modifier("counter", rules.manoeuvres.counter)]


def get_defence_modifiers(rules: Rulebook, state: FightState, target: Fighter, defence: Defence) -> list[Modifier]:
    ability = get_defence_ability(rules, target, defence)
    return ability + checks.get_modifiers(rules, state, target, ModifierColumn.DEFENCE)


def choose_best_defence(target: Fighter, weapon_class: WeaponClass | None) -> Defence:
    """Return the allowed defence with the highest ability. Ties prefer dodge, then parry."""
    if get_disallowed_reason(target, Defence.DODGE, weapon_class):
        return Defence.NONE
    form = target.form
    if (
        target.shield
        and form.brawl + target.shield > form.acrobatics
        and not get_disallowed_reason(target, Defence.BLOCK, weapon_class)
    ):
        return Defence.BLOCK
    if form.brawl > form.acrobatics:
        for defence in (Defence.PARRY, Defence.BLOCK):
            if not get_disallowed_reason(target, defence, weapon_class):
                return defence
    return Defence.DODGE


def resolve_standing_order(target: Fighter, standing_order: Standing, weapon_class: WeaponClass | None) -> Defence:
    """Return the defence that `standing_order` names if it is allowed, and otherwise the best defence.

    For `Standing.BEST`, the `defence_plan` of `target` names it.
    """
    defence = _DEFENCE_BY_STANDING_ORDER.get(standing_order)
    if (plan := target.defence_plan) and standing_order is Standing.BEST:
        defence = plan.melee if weapon_class is WeaponClass.MELEE else plan.ranged if weapon_class else plan.blast
    return (
        defence
        if defence and not get_disallowed_reason(target, defence, weapon_class)
        else choose_best_defence(target, weapon_class)
    )


def needs_prompt(target: Fighter) -> bool:
    """Return whether `target` asks to choose its defence, and has any choice."""
    return target.standing_order is Standing.ASK and not (
        target.away or get_disallowed_reason(target, Defence.DODGE, None)
    )
