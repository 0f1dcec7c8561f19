"""The text form of one manoeuvre effect, such as `blow 12 crushing` or `修正 -2 攻撃 2ラウンド`.

It is a sequence of keywords and numbers, in any order and either language, with optional spaces.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, get_args

from bot.formats.import_result import make_excerpt
from bot.locales import LANGUAGES, Localizer, get_aliases, get_enum_key, get_localizer
from rules.core import limits
from rules.core.enums import DamageType, EffectScope, LimbRequirement, Posture, Size
from rules.core.errors import UserError
from rules.core.names import normalize_characters, normalize_name
from rules.core.record import NamedRecord
from rules.model import manoeuvres as model
from rules.model.manoeuvres import ManoeuvreEffect

EFFECT_TYPES: frozendict[str, type[model.BaseEffect]] = frozendict(
    {effect_type.__struct_config__.tag: effect_type for effect_type in get_args(ManoeuvreEffect)}
)
"""Each effect's type, by tag."""
_NUMBER_FIELDS: frozendict[str, tuple[str, ...]] = frozendict(
    blow=("power",),
    modifier=("modifier", "rounds"),
    push=("cells",),
    improvise=("power",),
    aim=("modifier",),
    smoke=("rounds",),
)
"""The fields that numbers without a unit fill, in order, by tag."""
_ENUMS_BY_FIELD = frozendict(type=DamageType, scope=EffectScope, posture=Posture, size=Size, needs=LimbRequirement)
_IMPLIED_TAGS = frozendict(type="blow", nonlethal="blow", posture="posture", scope="modifier")
_NUMBER = re.compile(r"([+-]?[0-9]{1,12})")
_IGNORED_PUNCTUATION = re.compile(r"[():=・]|[.。]$")
_IMPROVISED_WEAPON = re.compile(r"(?P<keyword>[^\s:：]+)[\s:：]+(?P<name>.+?)\s*(?P<arguments>\d+\D*)")


class _Keyword(NamedTuple):
    """A keyword that sets `field` to `value`. A `unit` assigns the preceding number to the field `value`."""

    field: str
    value: Any = None


@cache
def _get_keywords() -> dict[str, _Keyword]:
    """Return each keyword by its normalized text."""
    keywords_by_phrase = {
        "effect_word.filler": _Keyword("filler"),
        "effect_word.nonlethal": _Keyword("nonlethal", value=True),
        "effect_word.all": _Keyword("scope"),
        "effect_word.rounds": _Keyword("unit", "rounds"),
        "effect_word.cells": _Keyword("unit", "cells"),
        **{
            get_enum_key(member): _Keyword(field, member)
            for field, enum_type in _ENUMS_BY_FIELD.items()
            for member in enum_type
        },
        **{f"effect_tag.{tag}": _Keyword("effect", tag) for tag in EFFECT_TYPES},
    }
    return {normalize_name(alias): keyword for key, keyword in keywords_by_phrase.items() for alias in get_aliases(key)}


@cache
def _get_keyword_pattern() -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(_get_keywords(), key=len, reverse=True))))


def get_tag_label(tag: str) -> NamedRecord:
    """Return the keyword of the effect `tag` in both languages."""
    return NamedRecord(*(get_localizer(language)(f"effect_tag.{tag}") for language in LANGUAGES))


def parse_effect(text: str) -> ManoeuvreEffect:
    """Return the effect that `text` describes, or raise a `UserError` that shows the expected syntax."""
    values: dict[str, Any] = {}
    arguments, match = text, _IMPROVISED_WEAPON.fullmatch(text)
    if match and _get_keywords().get(normalize_name(match["keyword"])) == _Keyword("effect", "improvise"):
        name, _, japanese_name = match["name"].partition("|")
        values, arguments = (
            {"effect": "improvise", "name": name.strip(), "ja": japanese_name.strip()},
            match["arguments"],
        )
    tokens = list(_iter_tokens(arguments))
    tag = values.get("effect") or _infer_tag(tokens)
    if tag is None:
        raise UserError("effect_text.unknown", text=make_excerpt(text), choices=list(map(get_tag_label, EFFECT_TYPES)))
    with suppress(ValueError):
        return _build_effect(text, tag, values | {"effect": tag}, tokens)
    example = NamedRecord(*(get_localizer(language).phrases.get(f"effect_example.{tag}", "") for language in LANGUAGES))
    raise UserError(
        "effect_text.invalid", text=make_excerpt(text), example=example if example.name else get_tag_label(tag)
    )


def _iter_tokens(text: str) -> Iterator[_Keyword | int]:
    """Yield the keywords and numbers of `text`. Other text yields the keyword `unknown`."""
    for index, segment in enumerate(_NUMBER.split(_IGNORED_PUNCTUATION.sub(" ", normalize_characters(text)))):
        if index % 2:
            yield int(segment)
            continue
        words = _get_keyword_pattern().findall(normalized := normalize_name(segment))
        if "".join(words) != normalized:
            # Only a leading keyword is kept, to select the example in the error.
            words = [word for word in words[:1] if normalized.startswith(word)]
            yield _Keyword("unknown")
        yield from (keyword for word in words if (keyword := _get_keywords()[word]).field != "filler")


def _infer_tag(tokens: list[_Keyword | int]) -> str | None:
    """Return the tag that `tokens` name or else imply, as `prone` implies `posture`."""
    keywords = [token for token in tokens if isinstance(token, _Keyword)]
    tags = (
        *(keyword.value for keyword in keywords if keyword.field == "effect"),
        *(_IMPLIED_TAGS[keyword.field] for keyword in keywords if keyword.field in _IMPLIED_TAGS),
    )
    return next(iter(tags), None)


def _build_effect(text: str, tag: str, values: dict[str, Any], tokens: list[_Keyword | int]) -> ManoeuvreEffect:
    """Return the effect `tag` with `values` and `tokens` as its fields. Raise `ValueError` if they do not fit it."""
    assignments: list[tuple[str, Any]] = []
    numbers: list[int] = []
    for previous, token in zip((None, *tokens), tokens, strict=False):
        if isinstance(token, int):
            numbers.append(token)
        elif token.field == "unit" and isinstance(previous, int):
            assignments.append((token.value, numbers.pop()))
        else:
            assignments.append(token)
    unassigned_fields = [field for field in _NUMBER_FIELDS.get(tag, ()) if field not in dict(assignments)]
    assignments += zip(unassigned_fields[: len(numbers)], numbers, strict=True)
    for field, value in assignments:
        if values.setdefault(field, value) != value:
            raise ValueError(f"{field} has two values")
    if "type" in values and "power" not in values:
        raise ValueError("a damage type requires a power")
    try:
        effect: ManoeuvreEffect = limits.convert_value(values, EFFECT_TYPES[tag])  # type: ignore[assignment]
    except UserError as error:
        if "limit" not in error.params:
            raise ValueError(f"the fields {list(values)} do not fit {tag}") from None
        raise UserError("effect_text.out_of_range", text=make_excerpt(text), limit=error.params["limit"]) from None
    return effect


def format_effect(effect: ManoeuvreEffect, localizer: Localizer) -> str:
    """Return the text that `parse_effect` reads as `effect`."""
    words: list[object] = [localizer(f"effect_tag.{model.get_effect_tag(effect)}")]
    match effect:
        case model.BlowEffect(power, damage_type, is_nonlethal):
            words += () if power is None else (power, localizer.translate_enum(damage_type))
            words += [localizer("effect_word.nonlethal")] if is_nonlethal else []
        case model.ModifierEffect(modifier, scope, rounds):
            words.append(f"{modifier:+}")
            words.append(localizer.translate_enum(scope) if scope else localizer("effect_word.all"))
            words.append(localizer.pluralize("effect_amount.rounds", rounds))
        case model.PostureEffect(posture):
            words = [localizer.translate_enum(posture)]
        case model.PushEffect(cells):
            words.append(localizer.pluralize("effect_amount.cells", cells))
        case model.SmokeEffect(rounds):
            words.append(localizer.pluralize("effect_amount.rounds", rounds))
        case model.AimEffect(modifier):
            words.append(f"{modifier:+}")
        case model.ImproviseEffect(name, power, japanese_name, size, needs):
            words += (f"{name}|{japanese_name}" if japanese_name else name, power)
            words += (localizer.translate_enum(size), localizer.translate_enum(needs))
    return " ".join(map(str, words))
