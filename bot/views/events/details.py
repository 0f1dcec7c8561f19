"""The Details message: every calculation of a step, one per line."""

from collections.abc import Iterator, Sequence

from bot.locales import Localizer
from bot.views.common import layout
from bot.views.common.message import Message
from bot.views.common.text import format_name, format_number
from bot.views.events import calculations, event_text, explanations, grouping, manoeuvre_text
from rules.mechanics import shooting
from rules.model.events import (
    AreaPlaced,
    AttackRolled,
    BlastResolved,
    BlowLanded,
    CheckResult,
    CheckRolled,
    DamageCalculation,
    Event,
    ManoeuvreUsed,
    Modifier,
    TurnExplained,
)


def render_details(events: Sequence[Event], localizer: Localizer) -> Message:
    """Render a card for each roll in `events`, and one for the computer's reasons."""
    cards = [*layout.build_text_cards(lines) for lines in _generate_blocks(events, localizer)]
    return Message(layout=cards) if cards else Message(localizer("details.nothing"))


def _generate_blocks(events: Sequence[Event], localizer: Localizer) -> Iterator[list[str]]:
    for group in grouping.group_events(events):
        if calculation_lines := [
            *_render_calculations(event, grouping.select_group_localizer([event], localizer)) for event in group
        ]:
            yield [*event_text.render_group(group, localizer).lines, *calculation_lines]
    for event in events:
        if isinstance(event, TurnExplained):
            yield list(explanations.render_explanation(event, localizer))


def _render_calculations(event: Event, localizer: Localizer) -> Iterator[str]:
    match event:
        case AttackRolled():
            defender = format_name(event.driver or event.target, localizer)
            defence = localizer("details.defence", who=defender, defence=localizer.translate_enum(event.defence))
            yield from _render_check(event.check, format_name(event.subject, localizer), defence, localizer)
            if event.bullets and event.hit:
                limit, hit_count = shooting.get_hit_limit(event.bullets), event.check.successes
                yield f"- {localizer('details.auto', bullets=event.bullets, limit=limit, hits=hit_count)}"
            if event.stray in ("near_miss", "lucky"):
                yield f"- {localizer(f'details.{event.stray}')}"
            if event.bystander:
                yield f"- {localizer('details.bystander')}"
            if event.critical:
                yield f"- {localizer('details.critical')}"
            if event.power and event.power.weapon not in (None, event.power.total):
                yield f"- {calculations.format_power(event.power, localizer)}"
        case CheckRolled():
            opponent = format_name(event.opponent, localizer) if event.opponent else localizer("term.difficulty")
            yield from _render_check(event.check, format_name(event.subject, localizer), opponent, localizer)
        case ManoeuvreUsed(check=CheckResult() as check):
            target = event.target if event.is_opposed else None
            opposing_title = format_name(target, localizer) if target else localizer("term.difficulty")
            yield from _render_check(check, format_name(event.subject, localizer), opposing_title, localizer)
        case AreaPlaced(check=CheckResult() as check):
            yield from _render_check(
                check, format_name(event.subject, localizer), localizer("term.difficulty"), localizer
            )
        case BlastResolved():
            name = format_name(event.subject, localizer)
            title = localizer("details.defence", who=name, defence=localizer.translate_enum(event.defence))
            yield f"**{title}**"
            if event.check:
                yield from _render_check(event.check, localizer.translate_enum(event.defence), "", localizer)
            if event.part and event.location_roll:
                part, roll = localizer.translate_enum(event.part), event.location_roll
                yield f"- {localizer('card.location', roll=roll)} → {part}"
            if event.power is not None and (event.divisor > 1 or manoeuvre_text.is_dodged(event)):
                yield f"- {manoeuvre_text.format_blast_power(event, localizer)}"
        case BlowLanded():
            power_text = localizer("working.power", sum=event.power)
            yield f"- {calculations.format_damage(power_text, event, localizer)}"
            if event.calculation:
                yield f"- {_format_rank(event, event.calculation, localizer)}"
            else:
                yield f"- {localizer('details.harm_hidden')}"


def _format_modifier_sum(title: str, modifiers: Sequence[Modifier] | None, localizer: Localizer) -> str:
    if modifiers is None:
        return localizer("details.half_hidden", title=title)
    return localizer(
        "details.half",
        title=title,
        terms=calculations.format_modifiers(modifiers, localizer),
        total=format_number(sum(modifier.value for modifier in modifiers)),
    )


def _render_check(check: CheckResult, own_title: str, opposing_title: str, localizer: Localizer) -> Iterator[str]:
    yield f"- {_format_modifier_sum(own_title, check.modifiers, localizer)}"
    if check.opposing_modifiers != ():
        yield f"- {_format_modifier_sum(opposing_title, check.opposing_modifiers, localizer)}"
    rolls = " ".join(map(str, check.rolls))
    if check.chance is None or check.margin is None:
        yield f"- {localizer('details.roll_hidden', rolls=rolls)}"
    else:
        yield f"- {localizer('details.roll', margin=format_number(check.margin), chance=check.chance, rolls=rolls)}"


def _format_rank(blow: BlowLanded, calculation: DamageCalculation, localizer: Localizer) -> str:
    if calculation.threshold is None:
        return localizer("details.kills", damage=calculation.damage)
    return localizer(
        "details.rank",
        damage=calculation.damage,
        rank=localizer.translate_enum(blow.rank),
        threshold=calculation.threshold,
    )
