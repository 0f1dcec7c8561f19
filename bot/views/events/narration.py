"""A line of prose for an attack. It depends only on redacted events and a seed, and uses no dice."""

from collections.abc import Sequence
from functools import cache

from bot.locales import Localizer
from bot.views.common.text import format_name
from bot.views.events import cards
from rules.core.enums import CriticalResult, FireMode, Part, Rank
from rules.model.events import AttackRolled, BlowLanded, ConditionChanged, CriticalRolled, Event, HoldChanged

_RANGED_REASONS = frozenset({"shoot", "ease.thrown", "ease.bow", "ease.gun"})


def narrate_attack(attack: AttackRolled, consequences: Sequence[Event], seed: int, localizer: Localizer) -> str:
    """Describe `attack` in up to two sentences. Consecutive values of `seed` visit every combination of variants."""
    blow = cards.find_worst_blow(consequences)
    params = {
        "attacker": format_name(attack.subject, localizer),
        "target": format_name(attack.bystander or attack.target, localizer),
        "part": _format_part(blow.part, localizer) if blow else "",
    }
    sentences, variant_index = [], 0
    for name in _select_phrase_names(attack, blow, consequences):
        variants = _list_variants(name, localizer)
        seed, remainder = divmod(seed, len(variants))
        # Adding the previous index makes every sentence change between consecutive seeds.
        variant_index = (variant_index + remainder) % len(variants)
        sentences.append(variants[variant_index].format_map(params))
    return localizer("joiner.sentences").join(sentences)


@cache
def _list_variants(name: str, localizer: Localizer) -> tuple[str, ...]:
    return tuple(localizer(f"narration.{name}").splitlines())


def _select_phrase_names(attack: AttackRolled, blow: BlowLanded | None, consequences: Sequence[Event]) -> list[str]:
    # A manoeuvre that uses no weapon may be anything, so only its known effects are described.
    is_weaponless = attack.manoeuvre is not None and attack.manoeuvre.name == attack.weapon.name
    if attack.bystander and blow:
        return ["impact.bystander", f"reaction.{_select_reaction(blow, consequences)}"]
    if not attack.hit:
        defence = f"defence.{'swerve' if attack.driver else attack.defence}"
        return [defence] if is_weaponless else [f"opening.{_infer_weapon_style(attack)}", defence]
    if is_weaponless and blow:
        return [f"reaction.{_select_reaction(blow, consequences)}"]
    if is_weaponless:
        return _select_effect_phrase_names(consequences)
    if blow is None:
        return ["impact.weapon" if attack.part else "impact.vehicle"]
    severity = "major" if blow.rank.level >= Rank.MEDIUM.level else "minor"
    return [f"impact.{blow.type}.{severity}", f"reaction.{_select_reaction(blow, consequences)}"]


def _select_effect_phrase_names(consequences: Sequence[Event]) -> list[str]:
    for event in consequences:
        match event:
            case HoldChanged(ended=False):
                return ["impact.hold"]
            case ConditionChanged(condition="pushed" | "fell"):
                return ["impact.push"]
    return []


def _infer_weapon_style(attack: AttackRolled) -> str:
    """Infer the class of the weapon, which `attack` does not record, from its ammunition and unredacted modifiers."""
    if attack.mode is not FireMode.SINGLE:
        return "automatic"
    if attack.rounds_left is not None:
        return "gun"
    modifiers = (*(attack.check.modifiers or ()), *(attack.check.opposing_modifiers or ()))
    if not modifiers:
        return "unknown"
    return "missile" if any(modifier.reason in _RANGED_REASONS for modifier in modifiers) else "melee"


def _select_reaction(blow: BlowLanded, consequences: Sequence[Event]) -> str:
    rank = cards.get_resulting_rank(consequences) or blow.merged_rank
    if rank.level >= Rank.DYING.level:
        return rank
    conditions = {event.condition for event in consequences if isinstance(event, ConditionChanged)}
    critical_results = {event.result for event in consequences if isinstance(event, CriticalRolled)}
    if "knocked_out" in conditions:
        return "knocked_out"
    if "out" in conditions or CriticalResult.UNCONSCIOUS in critical_results:
        return "out"
    if "disabled" in conditions and blow.part.is_limb:
        return "arm" if blow.part.kind in ("arm", "hand") else "leg"
    return rank


def _format_part(part: Part, localizer: Localizer) -> str:
    """Return the name of `part`, or of a visible area near it that animals have too."""
    if part.kind in ("arm", "hand"):
        return localizer(f"narration.part.{part}")
    if part.kind in ("vitals", "eye"):
        return localizer(f"narration.part.{part.kind}")
    return localizer.translate_enum(Part.HEAD if part is Part.BRAIN else part)
