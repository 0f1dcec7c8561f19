"""The figures of a manoeuvre in words, built from its data so that a custom one reads like a built-in one."""

from collections.abc import Iterator, Sequence

from bot.locales import Localizer
from bot.views.common.effects import format_scope
from bot.views.common.text import append_remarks, escape_markdown, format_name, format_number, format_signed
from rules.core import limits
from rules.core.record import NamedRecord
from rules.model import manoeuvres as model
from rules.model.manoeuvres import Affects, CombatManoeuvre, Cost, ManoeuvreEffect, Opposition


def describe_manoeuvre(manoeuvre: CombatManoeuvre, localizer: Localizer) -> str:
    """Return one line: `brawl −1 against the defence → a blow that never kills (once a fight)`."""
    results = localizer.join_list(
        (
            *(describe_effect(effect, localizer) for effect in manoeuvre.effects),
            *(
                localizer("manoeuvre_figure.own", effect=describe_effect(effect, localizer))
                for effect in manoeuvre.self_effects
            ),
        )
    )
    if manoeuvre.opposition is not Opposition.NONE:
        results = f"{describe_check(manoeuvre, localizer)} → {results}"
    return append_remarks(results, list(_iter_limits(manoeuvre, localizer)), localizer)


def describe_check(manoeuvre: CombatManoeuvre, localizer: Localizer) -> str:
    ability = _format_abilities(manoeuvre.abilities, localizer)
    against = _format_abilities(manoeuvre.against or manoeuvre.abilities, localizer)
    return localizer(
        f"manoeuvre_check.{manoeuvre.opposition}",
        ability=f"{ability} {format_signed(manoeuvre.modifier)}" if manoeuvre.modifier else ability,
        against=f"{against} {format_signed(manoeuvre.difficulty)}" if manoeuvre.difficulty else against,
        difficulty=format_number(manoeuvre.difficulty),
    )


def _format_abilities(names: Sequence[str], localizer: Localizer) -> str:
    """Join `names`. Of custom names in both languages, only those in the reader's are shown."""
    labels = [localizer.phrases.get(f"ability.{name}") or escape_markdown(name) for name in names]
    own_labels = [label for label in labels if label.isascii() == (localizer.language == "en")]
    return localizer("manoeuvre_figure.or").join(own_labels or labels)


def _iter_limits(manoeuvre: CombatManoeuvre, localizer: Localizer) -> Iterator[str]:
    if manoeuvre.affects in (Affects.ALLY, Affects.ALLIES, Affects.ENEMIES):
        yield localizer.translate_enum(manoeuvre.affects)
    if 0 < manoeuvre.range < limits.MAX_NUMBER:
        yield localizer("manoeuvre_figure.range", metres=manoeuvre.range)
    if manoeuvre.blast:
        yield localizer("manoeuvre_figure.blast", metres=manoeuvre.blast)
    if manoeuvre.cost is Cost.FREE:
        yield localizer.translate_enum(manoeuvre.cost)
    if manoeuvre.uses:
        yield localizer.pluralize("manoeuvre_figure.uses", manoeuvre.uses)
    if manoeuvre.once_per_target:
        yield localizer("manoeuvre_figure.once_per_target")


def describe_effect(effect: ManoeuvreEffect, localizer: Localizer) -> str:
    key = f"manoeuvre_effect.{model.get_effect_tag(effect)}"
    match effect:
        case model.BlowEffect(power, damage_type, is_nonlethal):
            text = (
                localizer("manoeuvre_figure.weapon_blow")
                if power is None
                else localizer(key, power=power, type=localizer.translate_enum(damage_type))
            )
            return localizer("manoeuvre_figure.nonlethal", blow=text) if is_nonlethal else text
        case model.ModifierEffect(modifier, scope, rounds):
            return localizer.pluralize(
                key, rounds, modifier=format_signed(modifier), scope=format_scope(scope, localizer)
            )
        case model.PostureEffect(posture):
            return localizer(key, posture=localizer.translate_enum(posture))
        case model.PushEffect(count) | model.SmokeEffect(count):
            return localizer.pluralize(key, count)
        case model.ImproviseEffect(name, power, japanese_name):
            return localizer(key, weapon=format_name(NamedRecord(name, japanese_name), localizer), power=power)
        case model.AimEffect(modifier):
            return localizer(key, modifier=format_signed(modifier))
    return localizer(key)
