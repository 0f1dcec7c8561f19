"""Text for events, shared by results, Details and the log."""

from collections.abc import Sequence
from typing import Any

from msgspec import convert

from bot.locales import Localizer
from bot.views.common import condition
from bot.views.common.durations import format_timers
from bot.views.common.effects import format_scope
from bot.views.common.light import format_light
from bot.views.common.text import (
    append_remarks,
    escape_markdown,
    format_clock,
    format_mention,
    format_name,
    format_name_list,
    format_number,
    format_side,
    format_signed,
)
from bot.views.events import cards, chase_cards, manoeuvre_text, map_text, speech
from bot.views.events.cards import TextBlock
from bot.views.events.grouping import group_events, select_group_localizer
from rules.core.enums import RecoveryStatus
from rules.core.record import NamedRecord
from rules.model.events import (
    AccessChanged,
    ActionPerformed,
    AreaPlaced,
    AttackCancelled,
    AttackDeclared,
    AttackRolled,
    AutoPlayChanged,
    BlastResolved,
    CheckRolled,
    ConditionChanged,
    DamageApplied,
    EffectChanged,
    EntityAdded,
    EntityEvent,
    EntityRemoved,
    Event,
    FieldEdited,
    FightBegan,
    FightDecided,
    FightEnded,
    FightOpened,
    Healed,
    HoldChanged,
    LightSet,
    ManoeuvreUsed,
    MapChanged,
    Moved,
    RecoveryRolled,
    RoundBegan,
    SceneSet,
    SmokeCleared,
    Spoke,
    StanceChanged,
    StepsRewound,
    StepSummary,
    TimersChanged,
    TurnBegan,
    TurnEndedEarly,
)
from rules.model.fight import get_elapsed_seconds
from rules.model.matches import DUEL_SIDES
from rules.model.sheet import Armour

_MAX_FULL_CARDS = 3
_MAX_JOINED_NOTES_LENGTH = 64
_LOCALE_TABLE_BY_FIELD = frozendict(
    {
        "wounds": "rank",
        "out_at": "rank",
        "disabled": "part",
        "posture": "posture",
        "cover": "cover",
        "standing_order": "standing",
        "temperament": "temperament",
    }
)


def render_events(events: Sequence[Event], localizer: Localizer) -> list[TextBlock]:
    return [render_group(group, localizer) for group in group_events(events)]


def render_group(group: Sequence[Event], localizer: Localizer) -> TextBlock:
    """Render one `group` of `group_events`."""
    first_event, *other_events = group
    localizer = select_group_localizer(group, localizer)
    match first_event:
        case AttackRolled():
            return cards.render_attack(first_event, other_events, localizer)
        case DamageApplied():
            return cards.render_damage(first_event, other_events, localizer)
        case CheckRolled() if first_event.vehicle:
            return chase_cards.render_check(first_event, other_events, localizer)
        case CheckRolled():
            return cards.render_check(first_event, other_events, localizer)
        case ManoeuvreUsed() if effect := manoeuvre_text.find_self_describing_effect(first_event, other_events):
            return render_group([effect], localizer)
        case ManoeuvreUsed():
            return manoeuvre_text.render_manoeuvre(first_event, other_events, localizer)
        case AreaPlaced():
            return manoeuvre_text.render_area(first_event, other_events, localizer)
        case BlastResolved():
            return manoeuvre_text.render_blast(first_event, other_events, localizer)
        case StepsRewound():
            return _render_rewind(first_event, localizer)
        case Spoke():
            return TextBlock(speech.format_speech_lines(first_event))
        case EntityEvent():
            names = [format_name(event.subject, localizer) for event in group if isinstance(event, EntityEvent)]
            return TextBlock(
                [_format_entity_event(first_event, format_name_list(names, localizer), len(names), localizer)]
            )
    return TextBlock([_format_fight_event(first_event, localizer)])


def join_blocks(blocks: Sequence[TextBlock]) -> str:
    """Join `blocks` into one text. With more than `_MAX_FULL_CARDS` cards, each takes one line and omits its notes."""
    if len(blocks) == 1:
        return _format_block(blocks[0])
    if sum(len(block.lines) > 1 for block in blocks) > _MAX_FULL_CARDS:
        return "\n".join(" · ".join(block.lines) for block in blocks)
    return "\n".join(map(_format_block, blocks))


def _format_block(block: TextBlock) -> str:
    joined_notes = " · ".join(block.notes)
    notes = [joined_notes] if joined_notes and len(joined_notes) <= _MAX_JOINED_NOTES_LENGTH else block.notes
    return "\n".join((*block.lines, *(f"-# {note}" for note in notes)))


def summarize_event(event: Event, localizer: Localizer) -> str:
    """Return the first line of the text for `event`."""
    return render_group([event], localizer).lines[0]


def _render_rewind(event: StepsRewound, localizer: Localizer) -> TextBlock:
    heading = localizer.pluralize("story.redone" if event.redo else "story.undone", len(event.steps))
    return TextBlock([heading], [summarize_event(summary, localizer) for summary in event.summaries])


def _format_fight_event(event: Event, localizer: Localizer) -> str:
    match event:
        case FightOpened():
            return localizer(
                "story.opened_titled" if event.title else "story.opened", title=escape_markdown(event.title)
            )
        case FightBegan():
            return (
                localizer("story.surprise", side=format_side(event.surprise, localizer))
                if event.surprise
                else localizer("story.begun")
            )
        case RoundBegan():
            key = "story.first_round" if event.round == 1 else "story.round"
            return localizer(key, round=event.round, time=format_clock(get_elapsed_seconds(event.round)))
        case TurnBegan(fighters=[fighter]) if event.side in DUEL_SIDES:
            return localizer("match.duel_turn", who=format_name(fighter, localizer))
        case TurnBegan():
            names = format_name_list([format_name(fighter, localizer) for fighter in event.fighters], localizer)
            return localizer(
                "story.turn" if names else "story.idle_turn", side=format_side(event.side, localizer), names=names
            )
        case TurnEndedEarly():
            names = format_name_list([format_name(fighter, localizer) for fighter in event.fighters], localizer)
            return localizer("story.timed_out" if event.timed else "story.cut", names=names)
        case FightDecided() if event.escaped:
            names = format_name_list([format_name(fighter, localizer) for fighter in event.escaped], localizer)
            return localizer("story.escaped", names=names)
        case FightDecided():
            return (
                localizer("story.decided", side=format_side(event.side, localizer))
                if event.side
                else localizer("story.nobody_left")
            )
        case FightEnded() if event.rounds:
            return localizer(
                "story.ended", round=event.rounds, time=format_clock(get_elapsed_seconds(event.rounds + 1))
            )
        case StepSummary(example=None):
            names = format_name_list([format_name(fighter, localizer) for fighter in event.fighters], localizer, 6)
            return localizer("undo.actions", count=len(event.fighters), names=names)
        case StepSummary(example=example) if example:
            names = format_name_list([format_name(fighter, localizer) for fighter in event.fighters[1:]], localizer, 6)
            return localizer("undo.likewise", example=summarize_event(example, localizer), names=names)
        case MapChanged():
            return map_text.format_map_change(event, localizer)
        case SceneSet():
            return localizer(
                "story.scene",
                surface=localizer.translate_enum(event.surface),
                weather=localizer.translate_enum(event.weather),
            )
        case SmokeCleared():
            return localizer("area.smoke_cleared")
        case LightSet():
            return format_light(event.light, event.modifier, localizer)
        case AutoPlayChanged():
            level = localizer(f"level.{event.level}") if event.level else ""
            return localizer(f"auto.{event.change}", side=format_side(event.side, localizer), level=level)
        case TimersChanged(is_default=True):
            return localizer("timers.reset")
        case TimersChanged():
            summary = format_timers(event.turn_seconds, event.defence_seconds, localizer)
            return localizer("timers.changed", summary=summary)
        case AccessChanged():
            return localizer(
                f"seated.{event.change}",
                user=format_mention(event.user),
                who=format_name(event.fighter, localizer) if event.fighter else "",
            )
        case _:
            return localizer("story.closed")


def _format_entity_event(event: EntityEvent, subject_names: str, subject_count: int, localizer: Localizer) -> str:
    """Format `event` for `subject_count` subjects, whose formatted names are `subject_names`."""
    match event:
        case EntityAdded():
            return localizer.pluralize(
                f"arrived.{event.how}", subject_count, who=subject_names, side=format_side(event.side, localizer)
            )
        case EntityRemoved():
            return localizer.pluralize(f"departed.{event.how}", subject_count, who=subject_names)
        case AttackDeclared():
            return localizer(
                "story.threatened",
                who=subject_names,
                target=format_name(event.target, localizer),
                weapon=cards.format_means(
                    event.weapon, event.manoeuvre, format_name(event.weapon, localizer), localizer
                ),
            )
        case AttackCancelled():
            reason = localizer(key if (key := f"called_off.{event.reason}") in localizer else "called_off.other")
            line = localizer(
                "story.called_off", who=subject_names, target=format_name(event.target, localizer), why=reason
            )
            if event.refunded:
                line += localizer("joiner.sentences") + localizer("story.refunded", who=subject_names)
            return line
        case ActionPerformed():
            return _format_action(event, subject_names, subject_count, localizer)
        case Moved() if event.path:
            return map_text.format_map_move(event, subject_names, localizer)
        case Moved():
            return _format_move(event, subject_names, localizer)
        case Healed():
            healed = localizer.join_list(
                localizer.translate_enum(member) for member in (event.rank, event.part) if member
            )
            return localizer("story.healed" if healed else "story.healed_all", who=subject_names, what=healed)
        case FieldEdited():
            field = escape_markdown(event.label) if event.label else localizer(f"field.{event.field}")
            old, new = (_format_field_value(event.field, value, localizer) for value in (event.old, event.new))
            return localizer("story.edited", who=subject_names, field=field, old=old, new=new)
        case EffectChanged():
            return _format_effect(event, subject_names, localizer)
        case HoldChanged():
            return manoeuvre_text.format_hold(event, localizer)
        case StanceChanged():
            return manoeuvre_text.format_stance(event, localizer)
        case RecoveryRolled():
            return _format_recovery(event, subject_names, localizer)
        case ConditionChanged() if event.condition in ("stun_over", "out_of_control", "wrecked"):
            return localizer(f"story.{event.condition}", who=subject_names)
        case _:
            lines = cards.list_effect_lines([event], localizer)
            return localizer("story.about", who=subject_names, what=" ".join(lines))


def _format_action(event: ActionPerformed, subject_names: str, subject_count: int, localizer: Localizer) -> str:
    key, variant = f"did.{event.action_key}", ""
    if event.action_key == "standing_order":
        variant = localizer(f"standing.{event.variant}")
    elif event.variant:
        key = f"{key}.{event.variant}"
    line = localizer.pluralize(
        key,
        subject_count,
        who=subject_names,
        thing=format_name(event.item or NamedRecord(), localizer),
        amount=event.amount,
        shade=variant,
    )
    if event.action_key == "cover" and event.amount is not None:
        line += localizer("did.cover_durability", amount=event.amount)
    return line


def _format_move(event: Moved, subject_names: str, localizer: Localizer) -> str:
    key = "moved.plain" if event.toward is None else "moved.toward" if event.metres >= 0 else "moved.away"
    toward = format_name(event.toward, localizer) if event.toward else ""
    line = localizer(key, who=subject_names, metres=abs(event.metres), toward=toward)
    remarks = [localizer("moved.ran")] if event.ran else []
    if event.position is not None:
        remarks.append(localizer("moved.at", position=format_number(event.position)))
    return append_remarks(line, remarks, localizer)


def _format_effect(event: EffectChanged, subject_names: str, localizer: Localizer) -> str:
    name = format_name(NamedRecord(event.name, event.ja), localizer)
    if event.ended:
        return localizer("story.effect_over", who=subject_names, name=name)
    effect = name + ("" if event.modifier is None else f" {format_signed(event.modifier)}")
    remarks = [format_scope(event.column, localizer)]
    remarks.append(
        localizer.pluralize("story.rounds", event.rounds) if event.rounds else localizer("story.until_removed")
    )
    return append_remarks(localizer("story.effect", who=subject_names, effect=effect), remarks, localizer)


def _format_recovery(event: RecoveryRolled, subject_names: str, localizer: Localizer) -> str:
    outcome = (
        localizer.pluralize("condition.days", event.days)
        if event.mending is RecoveryStatus.DAYS
        else localizer.translate_enum(event.mending)
    )
    roll_text = "" if event.roll is None else f"🎲 {event.roll}"
    if event.vitality is not None:
        roll_text = localizer("story.against_vitality", rolled=roll_text, vitality=event.vitality)
    line = localizer("story.recovered", who=subject_names, part=localizer.translate_enum(event.part), outcome=outcome)
    return f"{line} · {roll_text}" if roll_text else line


def _format_field_value(field: str, value: Any, localizer: Localizer) -> str:
    match value:
        case None | []:
            return localizer("value.none")
        case bool():
            return localizer("value.yes" if value else "value.no")
        case int():
            return format_number(value)
        case list():
            return localizer.join_list(_format_field_value(field, element, localizer) for element in value)
        case dict() if field == "armour":
            return condition.format_armour(convert(value, Armour), localizer)
        case dict():
            return format_name(convert(value, NamedRecord), localizer)
        case _ if field in _LOCALE_TABLE_BY_FIELD:
            return localizer(f"{_LOCALE_TABLE_BY_FIELD[field]}.{value}")
    return format_side(value, localizer) if field == "side" else escape_markdown(value)
