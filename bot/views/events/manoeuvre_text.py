"""Text for manoeuvres and area attacks, with a line for each entity affected. The log and the result cards share it."""

from collections import Counter
from collections.abc import Sequence

from bot.locales import Localizer
from bot.views.common import anatomy
from bot.views.common.condition import RANK_MARKS
from bot.views.common.text import append_remarks, format_name, format_name_list, format_number
from bot.views.events import calculations, cards, grouping
from bot.views.events.cards import TextBlock
from rules.core.enums import Defence, Rank
from rules.core.record import EntityRef
from rules.model.events import (
    ActionPerformed,
    AreaPlaced,
    BlastResolved,
    BlowLanded,
    CheckResult,
    ConditionChanged,
    EntityEvent,
    Event,
    HoldChanged,
    ManoeuvreUsed,
    StanceChanged,
)


def format_stance(event: StanceChanged, localizer: Localizer) -> str:
    return localizer(
        "manoeuvre_result.aim_lost" if event.is_lost else f"stance_taken.{event.kind}",
        who=format_name(event.subject, localizer),
        target=format_name(event.target, localizer) if event.target else "",
    )


def format_hold(event: HoldChanged, localizer: Localizer) -> str:
    return localizer(
        "manoeuvre_result.hold_ended" if event.ended else "manoeuvre_result.hold_began",
        who=format_name(event.subject, localizer),
        holder=format_name(event.holder, localizer),
    )


def format_participants(user: EntityRef, target: EntityRef | None, localizer: Localizer) -> str:
    return f"**{' → '.join(format_name(entity, localizer) for entity in (user, target) if entity)}**"


def has_several_rolls(group: Sequence[Event]) -> bool:
    return sum(isinstance(event, ManoeuvreUsed | BlastResolved) for event in group) > 1


def find_self_describing_effect(event: ManoeuvreUsed, consequences: Sequence[Event]) -> Event | None:
    """Return the sole effect of a built-in manoeuvre without a check, if its own line makes `event` redundant."""
    match consequences:
        case [StanceChanged() | ActionPerformed() | HoldChanged() as effect] if event.check is None:
            return effect if grouping.is_builtin_manoeuvre(event.manoeuvre) else None
    return None


def render_manoeuvre(event: ManoeuvreUsed, consequences: Sequence[Event], localizer: Localizer) -> TextBlock:
    group, name = (event, *consequences), format_name(event.manoeuvre, localizer)
    if has_several_rolls(group):
        heading = f"{format_participants(event.subject, None, localizer)} · {name}"
        return TextBlock([heading, *format_target_lines(group, localizer)])
    heading = f"{format_participants(event.subject, event.target, localizer)} · {name}"
    effect_lines = format_effect_lines(consequences, event.target or event.subject, localizer)
    if event.check is None:
        if len(effect_lines) == 1 and grouping.is_builtin_manoeuvre(event.manoeuvre):
            return TextBlock([localizer("story.about", who=f"✨ {heading}", what=effect_lines[0])])
        return TextBlock([heading, *effect_lines])
    result = localizer("card.success" if event.check.successes else "card.failure")
    outcome = f"{calculations.format_rolls(event.check)} · {result}"
    return TextBlock([heading, outcome, *effect_lines], _list_check_notes(event.check, localizer))


def format_effect_lines(events: Sequence[Event], target: EntityRef, localizer: Localizer) -> list[str]:
    """Return the effects on `target` without its name, then a line for each other result with the names it concerns."""
    own_events, other_events = cards.partition_by_subject(events, target.id)
    if len({event.subject.id for event in other_events}) > 1:
        return cards.format_named_effects(events, localizer)
    return [
        *cards.list_effect_lines(own_events, localizer),
        *cards.format_named_effects(other_events, localizer),
    ]


def _list_check_notes(check: CheckResult | None, localizer: Localizer) -> list[str]:
    return [text] if check and (text := calculations.format_check(check, localizer)) else []


def render_area(event: AreaPlaced, consequences: Sequence[Event], localizer: Localizer) -> TextBlock:
    heading = f"{format_area_subject(event, localizer)} · {format_name(event.source, localizer)}"
    outcome = format_landing(event, localizer)
    if event.check:
        outcome = f"{calculations.format_rolls(event.check)} · {outcome}"
    lines = [heading, outcome, *format_smoke_lines(event, localizer), *format_target_lines(consequences, localizer)]
    return TextBlock(lines, _list_check_notes(event.check, localizer))


def format_area_subject(event: AreaPlaced, localizer: Localizer) -> str:
    if event.target is None and event.target_cell:
        return f"**{format_name(event.subject, localizer)} → {event.target_cell.name}**"
    return format_participants(event.subject, event.target, localizer)


def format_landing(event: AreaPlaced, localizer: Localizer) -> str:
    """Format whether the area scattered, its centre and its radius: `Off target · 📍D6 · radius 3 m`."""
    area, texts = event.area, []
    if event.check:
        texts.append(localizer("area.on_target" if event.check.successes else "area.off_target"))
    if area.cell:
        # Without a target, the subject line names the intended cell.
        texts += [f"📍{area.cell.name}"] if event.target or area.cell != event.target_cell else []
    elif area.position is not None:
        texts.append(f"📍{format_number(area.position)} m")
    return " · ".join((*texts, localizer("manoeuvre_figure.blast", metres=area.radius)))


def format_smoke_lines(event: AreaPlaced, localizer: Localizer) -> list[str]:
    return [localizer.pluralize("area.smoke", event.smoke_rounds)] if event.smoke_rounds else []


def render_blast(event: BlastResolved, consequences: Sequence[Event], localizer: Localizer) -> TextBlock:
    """Render the results of an area attack that waited for a defence."""
    group = (event, *consequences)
    names = dict.fromkeys(format_name(other.subject, localizer) for other in group if isinstance(other, BlastResolved))
    heading = localizer(
        "area.caught", who=format_name_list(list(names), localizer, 4), source=format_name(event.source, localizer)
    )
    return TextBlock([heading, *format_target_lines(group, localizer)])


def format_blast_power(event: BlastResolved, localizer: Localizer) -> str:
    """Format the power of the blow with the reductions that it includes: `power 5 (÷ 2 for distance)`."""
    remarks = [localizer("area.distance_divisor", divisor=event.divisor)] if event.divisor > 1 else []
    remarks += [localizer("area.dodge_divisor")] if is_dodged(event) else []
    return append_remarks(localizer("working.power", sum=event.power), remarks, localizer)


def is_dodged(event: BlastResolved) -> bool:
    return bool(event.check and event.check.successes)


def format_target_lines(events: Sequence[Event], localizer: Localizer, max_count: int | None = None) -> list[str]:
    """Return a line for each entity in `events`.

    Past `max_count`, players' fighters and the worst wounds keep their lines, and one more line counts the others.
    """
    events_by_id: dict[int, list[Event]] = {}
    refs_by_id: dict[int, EntityRef] = {}
    for event in events:
        assert isinstance(event, EntityEvent)
        ref = event.target if isinstance(event, ManoeuvreUsed) and event.target else event.subject
        refs_by_id[ref.id] = ref
        events_by_id.setdefault(ref.id, []).append(event)
    entity_ids, tally_lines = list(events_by_id), []
    if max_count and len(entity_ids) > max_count:
        ranks = {entity_id: cards.get_resulting_rank(own) or Rank.UNHURT for entity_id, own in events_by_id.items()}
        entity_ids.sort(key=lambda entity_id: (refs_by_id[entity_id].npc, -ranks[entity_id].level))
        tally_lines = [_format_tally([ranks[entity_id] for entity_id in entity_ids[max_count - 1 :]], localizer)]
        del entity_ids[max_count - 1 :]
    lines = (_format_target_line(refs_by_id[entity_id], events_by_id[entity_id], localizer) for entity_id in entity_ids)
    return [*lines, *tally_lines]


def _format_tally(ranks: Sequence[Rank], localizer: Localizer) -> str:
    counts = sorted(Counter(ranks).items(), key=lambda entry: -entry[0].level)
    remarks = [f"{localizer.translate_enum(rank)} ×{count}" for rank, count in counts]
    text = localizer("area.omitted", count=len(ranks))
    return text if set(ranks) == {Rank.UNHURT} else append_remarks(text, remarks, localizer)


def _format_target_line(target: EntityRef, events: Sequence[Event], localizer: Localizer) -> str:
    """Format the result for one entity: `🩸 Thug: **Light wound** (left arm, dodged). Falls prone.`."""
    localizer = anatomy.select_localizer(localizer, target.animal)
    rank, blow = cards.get_resulting_rank(events), cards.find_worst_blow(events)
    blast = next((event for event in events if isinstance(event, BlastResolved)), None)
    check = next((event.check for event in events if isinstance(event, ManoeuvreUsed)), None)
    has_dodged = blast is not None and is_dodged(blast)
    mark, sentences = "▫️", []
    if rank and blow:
        is_part_lost = any(isinstance(event, ConditionChanged) and event.part is blow.part for event in events)
        remarks = [] if rank is Rank.UNHURT or is_part_lost else [localizer.translate_enum(blow.part)]
        if blast and has_dodged:
            remarks.append(localizer("area.dived" if blast.defence is Defence.DIVE else "area.dodged"))
        wound = append_remarks(localizer(f"wound.{rank}"), remarks, localizer)
        mark, sentences = RANK_MARKS[rank], [localizer("area.sentence", text=wound)]
    elif has_dodged:
        mark, sentences = "💨", [localizer("area.escaped")]
    elif check:
        mark = "✅" if check.successes else "❌"
    sentences += cards.list_effect_lines([event for event in events if not isinstance(event, BlowLanded)], localizer)
    text = localizer("joiner.sentences").join(sentences) or localizer("area.unaffected")
    line = f"{mark} {localizer('story.about', who=format_name(target, localizer), what=text)}"
    return f"{line} {calculations.format_rolls(check)}" if check else line
