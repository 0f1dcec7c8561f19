"""The messages for a step: its public result and turn notice, and its private confirmation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.views.common import buttons, layout, sheet
from bot.views.common.context import RenderContext
from bot.views.common.message import Component, Message, build_rows
from bot.views.common.text import escape_markdown, format_mention, format_name, format_name_list
from bot.views.events import event_text, grouping, result_cards
from bot.views.fight import matches
from rules.core.enums import Presence
from rules.model.events import (
    AccessChanged,
    AreaPlaced,
    AttackDeclared,
    AttackRolled,
    AutoPlayChanged,
    BlastResolved,
    BlowLanded,
    CheckRolled,
    ConditionChanged,
    EntityAdded,
    EntityEvent,
    Event,
    FightBegan,
    FightDecided,
    FightEnded,
    FightOpened,
    ManoeuvreUsed,
    RoundBegan,
    Spoke,
    StepsRewound,
    TurnBegan,
)

_EVENTS_WITH_DETAILS = (AttackRolled, CheckRolled, BlowLanded, BlastResolved)
_MAX_MENTIONS = 25
_MAX_NOTICE_NAMES = 6
_MAX_SUMMARY_LINES = 3


class StepMessages(NamedTuple):
    """The public messages for one step. `needs_board` is whether a new board must follow them."""

    result: Message | None
    turn_notice: Message | None = None
    needs_board: bool = False


def render_step(
    context: RenderContext,
    step: int,
    events: Sequence[Event],
    author_id: int,
    *,
    is_explained: bool = False,
    is_reopened: bool = False,
) -> StepMessages:
    """Render the result of `step` and the notice of the next turn, which never mentions `author_id`.

    `is_explained` says that the step holds the computer's reasons, which a GM reads through Details. `is_reopened` says
    that it undid the end of the fight.
    """
    if events and isinstance(events[0], FightOpened):
        opening = matches.render_opening(context) if context.match else _render_result(context, step, events[1:])
        return StepMessages(opening, needs_board=True)
    result = _render_result(context, step, events, has_details=is_explained and not context.match)
    if result and is_reopened:
        result = replace(result, layout=[*result.layout, layout.build_text(context.localizer("undo.reopened"))])
    turn = next((event for event in reversed(events) if isinstance(event, TurnBegan)), None)
    if context.fight_view.is_over or turn is None:
        # The board has the End button, so it follows the result that decides the fight.
        return StepMessages(result, needs_board=any(isinstance(event, StepsRewound | FightDecided) for event in events))
    awaited = [
        fighter for fighter in turn.fighters if fighter.id in context.owner_ids_by_fighter or not context.is_auto_turn
    ]
    # The computer's turn is over within seconds, so it gets a board of its own only if it begins a round.
    needs_board = (
        bool(awaited)
        or not context.is_auto_turn
        or any(isinstance(event, RoundBegan | FightDecided) for event in events)
    )
    owner_ids = context.get_owner_ids(fighter.id for fighter in awaited)
    user_ids = [user_id for user_id in owner_ids if user_id not in (author_id, 0)][:_MAX_MENTIONS]
    if not user_ids:
        return StepMessages(result, needs_board=needs_board)
    names = [format_name(fighter, context.localizer) for fighter in awaited]
    notice = context.localizer(
        "nudge.act",
        player=" ".join(map(format_mention, user_ids)),
        names=format_name_list(names, context.localizer, _MAX_NOTICE_NAMES),
    )
    return StepMessages(result, Message(notice, mentioned_user_ids=user_ids), needs_board)


def render_late_result(context: RenderContext, step: int, events: Sequence[Event]) -> Message | None:
    """Render the result of a `step` whose first delivery may have failed, or return None if it has no `events`."""
    if not events:
        return None
    footnote = layout.build_text(f"-# {context.localizer('story.belated')}")
    return Message(
        rows=build_rows(*_build_result_buttons(context, step, events)),
        layout=[*result_cards.render_result_cards(context, events), footnote],
    )


def render_confirmation(context: RenderContext, events: Sequence[Event]) -> Message:
    """Render `events`, of which the public result omits some, for the user who submitted the action.

    If any concern hidden entities, only those are included, because the public result has the others.
    """
    hidden_events: list[Event] = [event for event in events if isinstance(event, EntityEvent) and event.subject.hidden]
    text = _format_events(context, hidden_events or _select_main_events(events))
    return Message(text, build_rows(*_build_resume_buttons(context, events)))


def render_summary(context: RenderContext, events: Sequence[Event]) -> Message:
    """Render the gist of `events`, which the public result shows in full, for the user who submitted the action."""
    blocks = event_text.render_events(_select_main_events(events), context.localizer)
    lines = [block.lines[0] for block in blocks[:_MAX_SUMMARY_LINES]] or [context.localizer("receipt.unchanged")]
    if len(blocks) > _MAX_SUMMARY_LINES:
        lines.append(context.localizer("receipt.more", count=len(blocks) - _MAX_SUMMARY_LINES))
    return Message("\n".join(f"-# {line}" for line in lines))


def _select_main_events(events: Sequence[Event]) -> Sequence[Event]:
    """Return `events` without speech and the start of a turn or a round, unless there is nothing else."""
    return [
        event
        for event in events
        if not (isinstance(event, TurnBegan | RoundBegan | Spoke) or grouping.is_routine_expiry(event))
    ] or events


def _format_events(context: RenderContext, events: Sequence[Event]) -> str:
    return event_text.join_blocks(event_text.render_events(events, context.localizer))


def _render_result(
    context: RenderContext, step: int, events: Sequence[Event], *, has_details: bool = False
) -> Message | None:
    """Render `events`, but for those that a prompt, the board or the aftermath reports."""
    omitted_types: tuple[type[Event], ...] = (AttackDeclared, TurnBegan)
    if context.fight_view.is_over:
        omitted_types += (FightDecided, FightEnded)
    events = [event for event in events if not (isinstance(event, omitted_types) or grouping.is_routine_expiry(event))]
    rows = build_rows(*_build_result_buttons(context, step, events, has_details=has_details))
    if user_ids := _get_notified_user_ids(events):
        return Message(_format_events(context, events), rows, mentioned_user_ids=user_ids)
    components = list(_generate_components(context, step, events))
    return Message(rows=rows, layout=components) if components else None


def _generate_components(context: RenderContext, step: int, events: Sequence[Event]) -> Iterator[Component]:
    """Yield the cards of `events`, with a line at the end of a round. The board shows the new round's number."""
    round_index = next((index for index, event in enumerate(events) if isinstance(event, RoundBegan)), len(events))
    yield from result_cards.render_result_cards(context, events[:round_index])
    if rolls := matches.format_first_move_rolls(context, step):
        yield layout.build_text(rolls)
    if round_index < len(events) and not any(isinstance(event, FightBegan) for event in events):
        yield layout.build_text(context.localizer("board.round_over"))
    if later_events := [event for event in events[round_index:] if not isinstance(event, RoundBegan)]:
        yield from result_cards.render_result_cards(context, later_events)
    match events:
        case [EntityAdded(how="asked", subject=applicant), *_]:
            yield layout.build_text(*(f"-# {line}" for line in _describe_applicant(context, applicant.id)))


def _describe_applicant(context: RenderContext, fighter_id: int) -> Iterator[str]:
    """Yield what a GM needs to decide a join request: the user, the sheet, and the user's other fighters."""
    localizer, fight_view, user_id = context.localizer, context.fight_view, context.owner_ids_by_fighter[fighter_id]
    for applicant in (fighter for fighter in fight_view.list_absent(Presence.WAITING) if fighter.id == fighter_id):
        yield localizer(
            "arrived.asked_by",
            user=format_mention(user_id),
            sheet=escape_markdown(sheet.summarize_sheet(applicant, localizer)),
        )
    other_names = [
        escape_markdown(fighter.name)
        if fighter.is_on_field
        else localizer("arrived.has_left", who=escape_markdown(fighter.name))
        for fighter in (*fight_view.fighters, *fight_view.list_absent(Presence.GONE))
        if context.owner_ids_by_fighter.get(fighter.id) == user_id
    ]
    if other_names:
        yield localizer("arrived.asked_again", names=format_name_list(other_names, localizer, 6))


def _get_notified_user_ids(events: Sequence[Event]) -> tuple[int, ...]:
    """Return the ids of the users whom `events` assign a fighter or make a GM."""
    return tuple(
        event.user for event in events if isinstance(event, AccessChanged) and event.change in ("shared", "assigned")
    )


def _build_resume_buttons(context: RenderContext, events: Sequence[Event]) -> list[Component]:
    has_paused = context.is_auto_paused and any(isinstance(event, AutoPlayChanged) for event in events)
    return [buttons.build_named_button(context, "resume")] if has_paused else []


def _build_result_buttons(
    context: RenderContext, step: int, events: Sequence[Event], *, has_details: bool = False
) -> list[Component]:
    result_buttons = _build_resume_buttons(context, events)
    for event in events:
        if isinstance(event, _EVENTS_WITH_DETAILS) or (isinstance(event, ManoeuvreUsed | AreaPlaced) and event.check):
            has_details = True
        elif isinstance(event, EntityAdded) and event.how == "asked":
            result_buttons += (
                buttons.build_named_button(context, "admit", event.subject.id),
                buttons.build_named_button(context, "decline", event.subject.id),
            )
        elif isinstance(event, ConditionChanged) and event.condition == "wrecked":
            wreck = context.fight_view.vehicles.get(event.subject.id)
            result_buttons += (
                [buttons.build_named_button(context, "crash", wreck.id)]
                if wreck and wreck.crash_speed and not context.match
                else []
            )
    return [buttons.build_named_button(context, "details", step), *result_buttons] if has_details else result_buttons
