"""Text for effects, which always states the rolls that an effect applies to."""

from bot.locales import Localizer
from bot.views.common.text import append_remarks, format_name, format_signed
from rules.core.enums import EffectScope
from rules.core.record import NamedRecord
from rules.model.fighter import Effect


def format_scope(scope: EffectScope | None, localizer: Localizer) -> str:
    return localizer.translate_enum(scope) if scope else localizer("effect_scope.all")


def format_effect(effect: Effect, localizer: Localizer, *, knows_numbers: bool = True) -> str:
    """Return the name, modifier and scope of `effect`: `✨ darkness −3 (attacks)`."""
    name = format_name(NamedRecord(effect.name, effect.ja), localizer)
    text = f"✨ {name}" + (f" {format_signed(effect.modifier)}" if knows_numbers else "")
    return append_remarks(text, [format_scope(effect.column, localizer)], localizer)
