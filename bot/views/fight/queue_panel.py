"""The offer to queue an action, the ephemeral panel of a fighter's queued actions, and the notice of a failure."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import asdict, replace

from bot.locales import Localizer
from bot.views.common import menus
from bot.views.common.context import RenderContext
from bot.views.common.layout import build_card, build_separator, build_text
from bot.views.common.manoeuvre_buttons import build_panel_buttons
from bot.views.common.message import (
    ButtonStyle,
    Component,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_rows,
)
from bot.views.common.outcome_style import INFO_COLOUR, WARNING_COLOUR
from bot.views.common.text import (
    capitalize_first,
    escape_markdown,
    format_mention,
    format_name,
    format_signed,
    truncate_text,
)
from bot.views.fight.errors import format_error
from rules.core.errors import UserError
from rules.engine import action_queue
from rules.engine.action_queue import Fallback, QueuedAction
from rules.mechanics import weapons
from rules.mechanics.manoeuvres import lookup
from rules.model.actions import FighterAction, UseManoeuvre
from rules.model.cells import Cell
from rules.model.fighter import Fighter

_SPEECH_PREVIEW_LENGTH = 120


class QueuePanel(NamedTuple):
    """One fighter's `sequence`, and the `error` that it would raise in the present state.

    `is_waiting` is whether the turn is open and the sequence needs the user to run it. `has_reminders` is None where
    reminders are unavailable, and `are_reminders_refused` is whether closed direct messages have suspended them.
    """

    fighter: Fighter
    controlled_fighters: Sequence[Fighter]
    sequence: Sequence[QueuedAction]
    error: UserError | None
    is_waiting: bool
    has_reminders: bool | None
    are_reminders_refused: bool


def add_offer(refusal: Message, context: RenderContext, entry_id: int, queued: QueuedAction) -> Message:
    """Return `refusal` with a button that confirms `queued`, which is stored as the entry `entry_id`."""
    localizer = context.localizer
    custom_id = build_custom_id("queue_offer", context.fight_id, entry_id)
    return replace(
        refusal,
        content=f"{refusal.content}\n{localizer('queue.offer', action=format_action(context, queued))}",
        rows=[
            *build_rows(build_button(localizer("button.queue"), custom_id, ButtonStyle.PRIMARY, "⏳")),
            *refusal.rows,
        ],
    )


def render_failure_notice(context: RenderContext, user_id: int) -> Message:
    button = build_button(context.localizer("queue.see_why"), build_custom_id("queue", context.fight_id), emoji="⏳")
    return Message(
        context.localizer("queue.notice", player=format_mention(user_id)),
        build_rows(button),
        mentioned_user_ids=[user_id],
    )


def render_queue_panel(context: RenderContext, panel: QueuePanel, open_page: tuple[str, int] = ("", 0)) -> Message:
    """`open_page` is the `(key, page)` of the menu that shows a page other than its first."""
    localizer, fighter = context.localizer, panel.fighter

    def build_control_id(control: str) -> str:
        return build_custom_id("queue_edit", context.fight_id, fighter.id, control)

    def build_control_menu(control: str, placeholder: str, options: list[MenuOption]) -> Component:
        page = menus.get_page_index(control, open_page)
        return menus.build_paged_menu(build_control_id(control), placeholder, options, localizer, page)

    components = [build_text(*_iter_lines(context, panel))]
    if fallback_options := _build_fallback_options(context, panel):
        components += (
            build_text(localizer("queue.fallback_label")),
            build_control_menu("fallback", localizer("queue.fallback"), fallback_options),
        )
    sequence_buttons = []
    if panel.is_waiting and not panel.error:
        sequence_buttons.append(build_button(localizer("queue.run"), build_control_id("run"), ButtonStyle.SUCCESS))
    if panel.sequence:
        sequence_buttons.append(build_button(localizer("queue.cancel"), build_control_id("cancel"), ButtonStyle.DANGER))
    components += (*build_rows(*sequence_buttons), build_separator())
    if len(panel.controlled_fighters) > 1:
        options = menus.build_entity_options(panel.controlled_fighters, localizer, [fighter.id])
        components.append(build_control_menu("fighter", localizer("panel.fighter"), options))
    components += build_rows(
        build_button(localizer("button.attack"), build_custom_id("attack", context.fight_id), emoji="⚔️"),
        *build_panel_buttons(context, fighter),
    )
    components += build_rows(
        build_button(localizer("button.other"), build_custom_id("other", context.fight_id)),
        build_button(localizer("button.pass"), build_control_id("pass")),
    )
    if panel.are_reminders_refused:
        components.append(build_text(localizer("reminder.suspended")))
    if panel.has_reminders is not None:
        components += build_rows(
            build_button(localizer("reminder.stop"), build_control_id("mute"), emoji="🔕")
            if panel.has_reminders
            else build_button(localizer("reminder.start"), build_control_id("remind"), emoji="🔔")
        )
    colour = WARNING_COLOUR if panel.error or panel.is_waiting else INFO_COLOUR if panel.sequence else None
    return Message(layout=[build_card(*components, colour=colour)])


def _iter_lines(context: RenderContext, panel: QueuePanel) -> Iterator[str]:
    localizer, who = context.localizer, escape_markdown(panel.fighter.name)
    if not panel.sequence:
        yield localizer("queue.empty", who=who)
        return
    has_failed = panel.sequence[0].has_failed
    yield localizer("queue.heading_failed" if has_failed else "queue.heading", who=who)
    for number, queued in enumerate(panel.sequence, 1):
        yield (f"{number}. " if len(panel.sequence) > 1 else "") + format_action(context, queued)
        if queued.speech:
            yield f"-# 💬 {escape_markdown(truncate_text(' '.join(queued.speech.split()), _SPEECH_PREVIEW_LENGTH))}"
    if panel.error:
        yield localizer("queue.reason" if has_failed else "queue.warning", reason=format_error(panel.error, localizer))
    if has_failed:
        yield localizer("queue.failed")
    else:
        yield localizer("queue.held" if panel.is_waiting else "queue.private")


def _build_fallback_options(context: RenderContext, panel: QueuePanel) -> list[MenuOption]:
    """Return the fallbacks for the last action that has a target, or none if no action has one."""
    targeted = [queued for queued in panel.sequence if action_queue.list_target_ids(queued.decode_action())]
    if not targeted:
        return []
    queued, localizer = targeted[-1], context.localizer
    target_ids = action_queue.list_target_ids(queued.decode_action())
    is_for_ally = action_queue.is_for_ally(context.fight_view.fight, queued.decode_action())
    enemies = [
        enemy
        for enemy in action_queue.list_enemies(context.fight_view.fight, panel.fighter)
        if not (is_for_ally or enemy.id in target_ids)
    ]
    is_named = queued.fallback_target_id is not None
    return [
        *(
            MenuOption(localizer.translate_enum(fallback), fallback, "", fallback is queued.fallback and not is_named)
            for fallback in Fallback
            if not (is_for_ally and fallback is Fallback.NEAREST)
        ),
        *menus.build_entity_options(enemies, localizer, [queued.fallback_target_id or 0]),
    ]


def format_action(context: RenderContext, queued: QueuedAction) -> str:
    """Describe an action of any type, legal or not: its name, its targets, and the other fields that the user set."""
    localizer, action = context.localizer, queued.decode_action()
    if isinstance(action, UseManoeuvre):
        text = f"**{capitalize_first(_format_record_name(context, action.by, action.name, localizer))}**"
    else:
        text = f"**{localizer.phrases.get(f'queued_action.{queued.key}', queued.key)}**"
    if target_ids := action_queue.list_target_ids(action):
        text += f" → {localizer.join_list(_format_entity(context, target_id) for target_id in target_ids)}"
    details = [
        detail
        for field, value in asdict(action).items()
        if field in queued.fields and (detail := _format_field(context, action, field, value))
    ]
    return text + localizer("queue.details", details=localizer.join_list(details)) if details else text


def _format_entity(context: RenderContext, entity_id: int) -> str:
    entity = context.fight_view.get_entity(entity_id)
    return escape_markdown(entity.name) if entity else context.localizer("queue.absent")


def _format_field(context: RenderContext, action: FighterAction, field: str, value: object) -> str:
    localizer = context.localizer
    match field, value:
        case _, StrEnum():
            return localizer.translate_enum(value)
        case _, Cell():
            return value.name
        case "weapon" | "form", str():
            return _format_record_name(context, action.by, value, localizer)
        case "ability" | "against", str():
            return localizer.phrases.get(f"ability.{value}") or escape_markdown(value)
        case "text", str():
            return escape_markdown(value)
        case "vehicle" | "rival", int():
            return _format_entity(context, value)
        case "metres" | "distance", int():
            return f"{value} m"
        case "speed", int():
            return f"{value} km/h"
        case "bullets", int():
            return f"×{value}"
        case "modifier", int():
            return format_signed(value)
    return ""


def _format_record_name(context: RenderContext, fighter_id: int, name: str, localizer: Localizer) -> str:
    """Return the localized `name` of one of the fighter's weapons, forms or manoeuvres."""
    fighter = context.fight_view.get_fighter(fighter_id) or Fighter()
    rules = context.fight_view.rules
    records = (
        *(item.weapon for item in weapons.list_weapons(rules, fighter)),
        *fighter.forms,
        *lookup.list_manoeuvres(rules, fighter),
    )
    return next((format_name(record, localizer) for record in records if record.name == name), escape_markdown(name))
