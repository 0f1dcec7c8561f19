"""The parts that every page of the GM panel shares."""

from collections.abc import Sequence

from bot.locales import Localizer
from bot.views.common.context import RenderContext
from bot.views.common.layout import build_card, build_text
from bot.views.common.message import ButtonStyle, Component, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import get_utf16_length, truncate_text
from bot.views.events import event_text, grouping
from rules.model.events import AttackDeclared, AttackRolled, EntityEvent, Event, RoundBegan, StepsRewound, TurnBegan

PANEL_COLOUR = 0x9B59B6
_MAX_OUTCOME_BLOCKS = 4
_MAX_OUTCOME_LENGTH = 900


def build_route_button(
    context: RenderContext,
    label: str,
    emoji: str,
    route: str,
    *arguments: int | str | None,
    style: ButtonStyle = ButtonStyle.SECONDARY,
) -> Component:
    """Return a button for `route`, whose arguments are the fight's id and `arguments`."""
    return build_button(label, build_custom_id(route, context.fight_id, *arguments), style, emoji)


def build_back_button(context: RenderContext) -> Component:
    return build_route_button(context, context.localizer("gm_panel.back"), "◀️", "gm_panel")


def join_entries(entries: Sequence[str], total_count: int, max_length: int, localizer: Localizer) -> str:
    """Join as many of `entries` as fit in `max_length`, then state how many of `total_count` were omitted."""
    lines: list[str] = []
    for entry in entries:
        if lines and get_utf16_length(entry) > max_length:
            break
        lines.append(truncate_text(entry, max_length))
        max_length -= get_utf16_length(entry) + 1
    if omitted_count := total_count - len(lines):
        lines.append(localizer("gm_panel.omitted", count=omitted_count))
    return "\n".join(lines)


def format_step(events: Sequence[Event], max_blocks: int, max_length: int, localizer: Localizer) -> str:
    """Format the first `max_blocks` blocks of one step's `events`, with outcomes but without calculations."""
    rolled_ids = {event.subject.id for event in events if isinstance(event, AttackRolled)}
    main_events = [
        event
        for event in events
        if not isinstance(event, TurnBegan | RoundBegan)
        and not grouping.is_routine_expiry(event)
        and not (isinstance(event, AttackDeclared) and event.subject.id in rolled_ids)
    ]
    groups = grouping.group_events(main_events or events)
    entries = []
    for group in groups[:max_blocks]:
        block = event_text.render_group(group, localizer)
        heading, *outcomes = block.lines
        # The notes of `StepsRewound` are the summaries of its steps.
        details = block.notes if isinstance(group[0], StepsRewound) else filter(None, [" ".join(outcomes)])
        hidden_mark = "👁️ " if isinstance(group[0], EntityEvent) and group[0].subject.hidden else ""
        entries.append("\n-# ".join((hidden_mark + heading, *details)))
    return join_entries(entries, len(groups), max_length, localizer)


def render_outcome(context: RenderContext, events: Sequence[Event]) -> list[Component]:
    """Return a card that summarizes `events`, or an empty list if there are none."""
    text = format_step(events, _MAX_OUTCOME_BLOCKS, _MAX_OUTCOME_LENGTH, context.localizer)
    return [build_card(build_text(text))] if text else []


def render_page(
    context: RenderContext,
    title: str,
    *body: Component,
    buttons: Sequence[Component] = (),
    events: Sequence[Event] = (),
) -> Message:
    """Return a page: the outcome of `events`, then a card of `title`, `body`, `buttons` and the Back button."""
    card = build_card(
        build_text(f"### {title}"), *body, *build_rows(*buttons, build_back_button(context)), colour=PANEL_COLOUR
    )
    return Message(layout=[*render_outcome(context, events), card])
