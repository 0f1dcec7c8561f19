"""Text for modifiers, rolls and damage calculations, used in a card's notes and in Details."""

from collections.abc import Sequence

from bot.locales import Localizer
from bot.views.common.text import format_name, format_number, format_signed
from rules.core.enums import Defence
from rules.core.record import NamedRecord
from rules.model.events import AttackRolled, BlowLanded, CheckResult, Modifier, PowerCalculation

_UNSIGNED_REASONS = ("brawl", "shoot", "acrobatics", "vitality", "further", "number", "difficulty", "no_defence")
MAX_ROLLS_SHOWN = 30


def format_reason(modifier: Modifier, localizer: Localizer) -> str:
    """Return the name of `modifier`. Its reason is a name in the `term` or `ability` table, or a whole phrase key."""
    if modifier.label:
        return format_name(NamedRecord(modifier.label, modifier.ja), localizer)
    if (key := f"term.{modifier.reason}") in localizer:
        return localizer(key)
    return localizer(modifier.reason if "." in modifier.reason else f"ability.{modifier.reason}")


def format_modifier(modifier: Modifier, localizer: Localizer) -> str:
    """Return the name and value of `modifier`. The value is signed unless it is an ability or a difficulty."""
    value = format_number(modifier.value) if modifier.reason in _UNSIGNED_REASONS else format_signed(modifier.value)
    return f"{format_reason(modifier, localizer)} {value}"


def format_modifiers(modifiers: Sequence[Modifier], localizer: Localizer) -> str:
    return localizer.join_list([format_modifier(modifier, localizer) for modifier in modifiers])


def format_check(check: CheckResult, localizer: Localizer, defence: Defence = Defence.NONE) -> str:
    """Format the unredacted parts of `check`: `brawl 5, far arm −4 vs Dodge (acrobatics 2) → 30%`."""
    line = localizer("working.hidden") if check.modifiers is None else format_modifiers(check.modifiers, localizer)
    if check.opposing_modifiers != ():
        against = (
            format_modifiers(check.opposing_modifiers, localizer)
            if check.opposing_modifiers
            else localizer("working.hidden")
        )
        if defence is not Defence.NONE:
            key = "working.defended" if check.opposing_modifiers else "working.defended_hidden"
            against = localizer(key, defence=localizer.translate_enum(defence), terms=against)
        line = localizer("working.versus", own=line, against=against)
    if check.chance is None:
        return line if check.modifiers or check.opposing_modifiers else ""
    return f"{line} → {check.chance}%"


def format_rolls(check: CheckResult) -> str:
    return format_roll_values(check.rolls)


def format_roll_values(rolls: Sequence[int]) -> str:
    text = " ".join(map(str, rolls[:MAX_ROLLS_SHOWN]))
    return f"🎲 {text} …" if len(rolls) > MAX_ROLLS_SHOWN else f"🎲 {text}"


def format_power(power: PowerCalculation, localizer: Localizer) -> str:
    """Format `power`, omitting steps that change nothing: `power (8 + 1) × 1.5 ÷ 2 = 6`."""
    if power.weapon is None or (not power.bonus and power.times == 1 and power.divisor == 1):
        return localizer("working.power", sum=power.total)
    steps = str(power.weapon)
    if power.bonus:
        steps = localizer("working.bonus", weapon=steps, sign=format_signed(power.bonus)[0], bonus=abs(power.bonus))
        steps = steps if power.times == 1 and power.divisor == 1 else f"({steps})"
    steps += f" × {format_number(power.times)}" if power.times != 1 else ""
    steps += f" ÷ {power.divisor}" if power.divisor != 1 else ""
    return localizer("working.power", sum=f"{steps} = {power.total}")


def format_damage(power_text: str, blow: BlowLanded, localizer: Localizer) -> str:
    """Format the damage of `blow`, starting from `power_text`: `power 8 → armour −2 → cutting ×1.5 → 9 damage`."""
    calculation = blow.calculation
    if calculation is None:
        return power_text
    steps = [power_text]
    for key, reduction in (
        ("working.armour", calculation.armour),
        ("working.cover", calculation.cover),
        ("working.skull", calculation.skull),
    ):
        if reduction:
            steps.append(localizer(key, taken=reduction))
    if calculation.multiplier != 1:
        cause = localizer.translate_enum(blow.part if blow.part.kind == "brain" else blow.type)
        steps.append(f"{cause} ×{format_number(calculation.multiplier)}")
    key = "working.damage" if calculation.damage == calculation.raw else "working.capped"
    return " → ".join((*steps, localizer(key, raw=calculation.raw, damage=calculation.damage)))


def format_overrides(attack: AttackRolled, localizer: Localizer) -> str:
    descriptions = [
        localizer(modifier.reason)
        if "." in modifier.reason
        else localizer(
            f"typed.{modifier.reason}", value=format_number(modifier.value), signed=format_signed(modifier.value)
        )
        for modifier in attack.overrides
    ]
    return localizer("typed.list", marks=localizer.join_list(descriptions))
