"""Text for attacks, checks and damage, with calculations as notes. The log and the result cards share it."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.locales import Localizer
from bot.views.common.condition import RANK_MARKS
from bot.views.common.text import append_remarks, format_name, format_name_list, format_signed
from bot.views.events import calculations, changes
from rules.core.enums import Aim, CriticalResult, FireMode, Rank
from rules.core.record import NamedRecord
from rules.model.events import (
    AttackRolled,
    BaseEvent,
    BlowLanded,
    CheckRolled,
    CriticalRolled,
    DamageApplied,
    EntityEvent,
    Event,
    VehicleDamaged,
)


class TextBlock(NamedTuple):
    """Lines of Discord markup, and the notes that explain them in small text."""

    lines: list[str]
    notes: Sequence[str] = ()


def format_attack_method(
    weapon: NamedRecord, aim: Aim | None, mode: FireMode, bullet_count: int, localizer: Localizer
) -> str:
    """Format the weapon, fire mode and aim of an attack: `sword at the right arm`."""
    text = format_name(weapon, localizer)
    if mode is not FireMode.SINGLE:
        text = localizer(f"card.{mode}", weapon=text, bullets=bullet_count)
    if aim is None:
        return text
    return localizer(
        "card.random" if aim is Aim.RANDOM else "card.aimed", weapon=text, aim=localizer.translate_enum(aim)
    )


def format_means(weapon: NamedRecord, manoeuvre: NamedRecord | None, method: str, localizer: Localizer) -> str:
    """Return `method`, which describes the use of `weapon`, after the name of any `manoeuvre` that uses that weapon."""
    if manoeuvre is None or manoeuvre.name == weapon.name:
        return method
    return localizer("attack_context.manoeuvre", manoeuvre=format_name(manoeuvre, localizer), method=method)


def format_attack_means(event: AttackRolled, method: str, localizer: Localizer) -> str:
    """Return `method` after the manoeuvre and the reaction of `event`, if it has any."""
    means = format_means(event.weapon, event.manoeuvre, method, localizer)
    if event.reaction is None:
        return means
    return localizer("attack_context.watch" if event.reaction == "watch" else "attack_context.counter", method=means)


def format_attack_subject(event: AttackRolled, localizer: Localizer) -> str:
    method = format_attack_method(event.weapon, event.aim, event.mode, event.bullet_count, localizer)
    method = format_attack_means(event, method, localizer)
    text = f"**{format_name(event.subject, localizer)} → {format_name(event.target, localizer)}** · {method}"
    return f"{text} · {event.distance} m" if event.distance else text


def list_redirection_lines(event: AttackRolled, localizer: Localizer) -> list[str]:
    """Return a line for a guard who took the attack, and one for a captive whom it hit."""
    lines = []
    if event.protected:
        guard, ally = format_name(event.target, localizer), format_name(event.protected, localizer)
        lines.append(localizer("attack_context.protected", guard=guard, ally=ally))
    if event.bystander:
        lines.append(localizer("attack_context.bystander", who=format_name(event.bystander, localizer)))
    return lines


def partition_by_subject(events: Sequence[Event], entity_id: int) -> tuple[list[Event], list[EntityEvent]]:
    """Return the `events` about `entity_id`, including its driver's control check, and those about other entities."""
    own_events: list[Event] = []
    other_events: list[EntityEvent] = []
    for event in events:
        if isinstance(event, EntityEvent) and event.subject.id != entity_id and not isinstance(event, CheckRolled):
            other_events.append(event)
        else:
            own_events.append(event)
    return own_events, other_events


def format_named_effects(events: Sequence[BaseEvent], localizer: Localizer) -> list[str]:
    """Return a line for each distinct result in `events`, after the names of the entities that had it."""
    events_by_name: dict[str, list[BaseEvent]] = {}
    for event in events:
        assert isinstance(event, EntityEvent)
        events_by_name.setdefault(format_name(event.subject, localizer), []).append(event)
    names_by_text: dict[str, list[str]] = {}
    for name, own_events in events_by_name.items():
        text = localizer("joiner.sentences").join(list_effect_lines(own_events, localizer))
        names_by_text.setdefault(text, []).append(name)
    return [
        localizer("story.about", who=format_name_list(names, localizer), what=text)
        for text, names in names_by_text.items()
    ]


def render_attack(event: AttackRolled, consequences: Sequence[Event], localizer: Localizer) -> TextBlock:
    own_events, other_events = partition_by_subject(consequences, (event.bystander or event.target).id)
    lines = [
        format_attack_subject(event, localizer),
        f"{calculations.format_rolls(event.check)} · {format_attack_outcome(event, localizer)}",
        *list_redirection_lines(event, localizer),
        *list_effect_lines(own_events, localizer),
        *format_named_effects(other_events, localizer),
    ]
    if event.overrides:
        lines.append(calculations.format_overrides(event, localizer))
    return TextBlock(lines, list_attack_notes(event, own_events, localizer))


def list_attack_notes(event: AttackRolled, consequences: Sequence[Event], localizer: Localizer) -> list[str]:
    """Return the calculations of the check and the damage, the cells of a shot, and the remaining ammunition."""
    power_text = calculations.format_power(event.power, localizer) if event.power else ""
    notes = list_damage_notes(consequences, power_text, localizer)
    if check_text := calculations.format_check(event.check, localizer, event.defence):
        notes.insert(0, check_text)
    if event.shot_cells:
        cover = [localizer.translate_enum(event.map_cover)] if event.map_cover else []
        notes.append(append_remarks(f"📍{' → '.join(cell.name for cell in event.shot_cells)}", cover, localizer))
    if event.rounds_left is not None:
        notes.append(localizer("card.left", left=event.rounds_left))
    return notes


def format_attack_outcome(event: AttackRolled, localizer: Localizer) -> str:
    if not event.hit:
        return localizer("card.missed.none" if event.bystander else f"card.missed.{event.defence}")
    if event.mode is FireMode.AUTO:
        outcome = localizer.pluralize("card.hits", event.check.successes)
    else:
        outcome = localizer("card.critical" if event.critical else "card.hit")
    remarks = []
    if event.part:
        outcome = localizer("card.hit_on", hit=outcome, part=localizer.translate_enum(event.part))
    if event.stray:
        remarks.append(localizer(f"card.{event.stray}"))
    if event.location_roll:
        remarks.append(localizer("card.location", roll=event.location_roll))
    if event.unaware:
        remarks.append(localizer("card.unaware"))
    return append_remarks(f"🎯 **{outcome}**", remarks, localizer)


def render_damage(event: DamageApplied, consequences: Sequence[Event], localizer: Localizer) -> TextBlock:
    heading = localizer(
        "card.damaged",
        who=format_name(event.subject, localizer),
        type=localizer.translate_enum(event.type),
        power=event.power,
    )
    if event.part:
        heading += f" · {localizer.translate_enum(event.part)}"
    if event.location_roll:
        heading = append_remarks(heading, [localizer("card.location", roll=event.location_roll)], localizer)
    own_events, other_events = partition_by_subject(consequences, event.subject.id)
    lines = [heading, *list_effect_lines(own_events, localizer), *format_named_effects(other_events, localizer)]
    return TextBlock(lines, list_damage_notes(own_events, localizer("working.power", sum=event.power), localizer))


def render_check(event: CheckRolled, consequences: Sequence[Event], localizer: Localizer) -> TextBlock:
    check_name = (
        localizer.translate_enum(event.manoeuvre)
        if event.manoeuvre
        else calculations.format_reason(event.ability, localizer)
    )
    heading = localizer(
        f"card.{event.purpose}_against" if event.opponent else f"card.{event.purpose}",
        who=format_name(event.subject, localizer),
        what=check_name,
        opponent=format_name(event.opponent, localizer) if event.opponent else "",
    )
    result = localizer("card.success" if event.check.successes else "card.failure")
    outcome = f"{calculations.format_rolls(event.check)} · {result}"
    lines = list_effect_lines(consequences, localizer)
    check_text = calculations.format_check(event.check, localizer)
    return TextBlock([f"{'🤫 ' if event.secret else ''}{heading}", outcome, *lines], [check_text] if check_text else [])


def list_damage_notes(events: Sequence[BaseEvent], power_text: str, localizer: Localizer) -> list[str]:
    """Return each distinct damage calculation in `events`, starting from `power_text`, or else `power_text` alone."""
    notes = []
    for event in events:
        if isinstance(event, BlowLanded):
            notes.append(calculations.format_damage(power_text, event, localizer))
        elif isinstance(event, VehicleDamaged):
            steps = localizer("working.armour", taken=event.armour), localizer("working.damage", damage=event.damage)
            notes.append(" → ".join((power_text, *steps)))
    return list(filter(None, dict.fromkeys(notes or [power_text])))


def list_effect_lines(events: Sequence[BaseEvent], localizer: Localizer) -> list[str]:
    """Return the effects of a hit or a manoeuvre on its target, whom they do not name."""
    lines: list[str] = []
    for event in events:
        match event:
            case BlowLanded():
                lines.append(_format_wound(event, localizer))
            case VehicleDamaged():
                lines.append(
                    localizer("card.dented", damage=event.damage, total=event.total, durability=event.durability)
                )
            case CriticalRolled():
                lines.append(
                    localizer("card.head_table", roll=event.roll, result=localizer.translate_enum(event.result))
                )
            case CheckRolled():
                chance = "" if event.check.chance is None else f" / {event.check.chance}%"
                if event.purpose == "control":
                    key = "card.control.kept" if event.check.successes else "card.control.lost"
                else:
                    key = "card.footing.kept" if event.check.successes else "card.footing.lost"
                lines.append(localizer(key, roll=f"{event.check.rolls[0]}{chance}"))
            case _ if isinstance(event, changes.Change):
                text = changes.format_change(event, localizer)
                lines[-1:] = [localizer("joiner.sentences").join((*lines[-1:], text))]
    return lines


def find_worst_blow(events: Sequence[Event]) -> BlowLanded | None:
    blows = (event for event in events if isinstance(event, BlowLanded))
    return max(blows, key=lambda blow: blow.merged_rank.level, default=None)


def get_resulting_rank(events: Sequence[Event]) -> Rank | None:
    """Return the worst rank that `events` report, including death by a critical hit, or None if no blow landed."""
    if any(isinstance(event, CriticalRolled) and event.result is CriticalResult.DIES for event in events):
        return Rank.DEAD
    blow = find_worst_blow(events)
    return blow.merged_rank if blow else None


def _format_wound(blow: BlowLanded, localizer: Localizer) -> str:
    wound = localizer(f"wound.{blow.merged_rank}")
    if blow.merged_rank is not blow.rank:
        wound = localizer("wound.promoted", rank=localizer.translate_enum(blow.rank), became=wound)
    if blow.penalty and blow.rank is not Rank.UNHURT:
        wound = localizer("wound.penalty", wound=wound, penalty=format_signed(blow.penalty))
    return localizer("wound.line", mark=RANK_MARKS[blow.merged_rank], wound=wound)
