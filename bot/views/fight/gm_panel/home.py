"""The first page of the GM panel: the state of the fight, and the controls that apply to it now."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from bot.views.common import sheet
from bot.views.common.context import RenderContext
from bot.views.common.layout import build_card, build_separator, build_text
from bot.views.common.light import list_light_lines
from bot.views.common.message import ButtonStyle, Component, Message, build_custom_id, build_rows
from bot.views.common.tactics import list_smoke_lines
from bot.views.common.text import escape_markdown, format_mention, format_name_list, format_side
from bot.views.fight.gm_panel import selection
from bot.views.fight.gm_panel.frame import PANEL_COLOUR, build_route_button, join_entries, render_outcome
from rules.ai.levels import Level
from rules.core.enums import NEUTRAL, Presence
from rules.mechanics import turns
from rules.model.events import Event
from rules.model.fighter import Fighter

_BUTTONS_PER_ROW = 4
"""A phone wraps a row after every second button, so an even count leaves no gaps."""
_MAX_LISTED_GROUPS = 6
_MAX_SIDES_LENGTH = 1200


class SessionControls(NamedTuple):
    """Which controls apply, among those that depend on state outside the `RenderContext`."""

    can_undo: bool
    can_redo: bool
    has_timers: bool


def _has_unowned_fighters(context: RenderContext) -> bool:
    """Return whether a fighter that is not neutral has no owner."""
    owner_ids = context.owner_ids_by_fighter
    return any(not (fighter.is_neutral or fighter.id in owner_ids) for fighter in context.fight_view.fighters)


def render_home(
    context: RenderContext, controls: SessionControls, events: Sequence[Event] = (), menu_page: int = 0
) -> Message:
    """Render the first page, below the outcome of `events`. `menu_page` is the page of the menu of fighters."""
    localizer = context.localizer
    if context.fight_view.is_over:
        reopen_button = build_route_button(context, localizer("gm_panel.undo"), "↩️", "gm_history", 0)
        body = [
            build_text(f"### {localizer('gm_panel.title')}", localizer("gm_panel.over")),
            *build_rows(reopen_button),
        ]
    else:
        body = _render_open_fight(context, controls, menu_page)
    return Message(layout=[*render_outcome(context, events), build_card(*body, colour=PANEL_COLOUR)])


def _render_open_fight(context: RenderContext, controls: SessionControls, menu_page: int) -> list[Component]:
    localizer, fight_view = context.localizer, context.fight_view
    title = (
        localizer("gm_panel.title_round", round=fight_view.round) if fight_view.round else localizer("gm_panel.title")
    )
    awaited_fighters = turns.list_awaited_fighters(fight_view.state, fight_view.fight.fighters)
    is_decided = bool(fight_view.round) and len(turns.get_fighting_sides(fight_view.fight.fighters)) < 2
    body = [
        build_text(
            f"### {title}",
            *_describe_turn(context, awaited_fighters, is_decided=is_decided),
            *list_light_lines(fight_view, localizer),
            *list_smoke_lines(fight_view, localizer),
        ),
        *build_rows(*_build_turn_buttons(context, awaited_fighters, is_decided=is_decided)),
        *_render_join_request(context),
        build_separator(),
    ]
    if fight_view.fighters:
        body.append(build_text(_format_sides(context)))
    if fight_view.fighters or fight_view.vehicles:
        custom_id = build_custom_id("gm_select", context.fight_id)
        body.append(selection.build_selection_menu(context, custom_id, localizer("gm_panel.select"), page=menu_page))
    buttons = [*_build_page_buttons(context), *_build_session_buttons(context, controls)]
    rows = [*build_rows(*row) for row in batched(buttons, _BUTTONS_PER_ROW, strict=False)]
    return [*body, *rows]


def _build_page_buttons(context: RenderContext) -> Iterator[Component]:
    localizer = context.localizer
    is_next_step = not (context.fight_view.round or _has_unowned_fighters(context))
    style = ButtonStyle.SUCCESS if is_next_step else ButtonStyle.SECONDARY
    yield build_route_button(context, localizer("gm_panel.add"), "➕", "gm_library", style=style)
    if not context.fight_view.vehicles:
        yield build_route_button(context, localizer("gm_map.title"), "🗺️", "gm_map")
    if context.auto_levels or _has_unowned_fighters(context):
        yield build_route_button(context, localizer("gm_panel.computer"), "🤖", "gm_auto")
    if any(fighter.hidden for fighter in context.fight_view.fighters):
        yield build_route_button(context, localizer("gm_panel.reveal"), "👁️", "gm_hidden")


def _format_groups(context: RenderContext, fighters: Sequence[Fighter]) -> str:
    labels = [escape_markdown(selection.get_group_label(members)) for members in selection.group_fighters(fighters)]
    return format_name_list(labels, context.localizer, _MAX_LISTED_GROUPS)


def _describe_turn(context: RenderContext, awaited_fighters: Sequence[Fighter], *, is_decided: bool) -> list[str]:
    localizer, fight_view = context.localizer, context.fight_view
    if not fight_view.round:
        has_npcs = any(fighter.npc and not fighter.is_neutral for fighter in fight_view.fighters)
        hints = [] if fight_view.state.battle_map or fight_view.vehicles else [localizer("gm_map.lobby_hint")]
        return [localizer("gm_panel.lobby" if has_npcs else "gm_panel.lobby_without_npcs"), *hints]
    lines = [localizer("gm_panel.decided")] if is_decided else []
    if awaited_fighters:
        side = format_side(fight_view.state.acting_side, localizer)
        lines.append(localizer("gm_panel.to_act", side=side, names=_format_groups(context, awaited_fighters)))
    if defenders := [fight_view.fight.fighters[prompt.defender_id] for prompt in fight_view.prompts]:
        unique_defenders = list({defender.id: defender for defender in defenders}.values())
        lines.append(localizer("gm_panel.to_defend", names=_format_groups(context, unique_defenders)))
    if context.is_paused or context.is_auto_paused:
        lines.append(localizer("gm_panel.paused"))
    return lines


def _format_sides(context: RenderContext) -> str:
    localizer, entries = context.localizer, []
    for side in sorted(context.fight_view.state.sides, key=NEUTRAL.__eq__):
        members = [fighter for fighter in context.fight_view.fighters if fighter.side == side]
        heading = f"**{format_side(side, localizer)}**"
        if level := context.auto_levels.get(side):
            heading += f" 🤖 {localizer.translate_enum(Level(level))}"
        fighting = [fighter for fighter in members if fighter.is_fighting]
        lines = [
            localizer("gm_panel.side", side=heading, names=_format_groups(context, fighting)) if fighting else heading
        ]
        if hidden := [fighter for fighter in members if fighter.hidden]:
            lines.append(localizer("gm_panel.hidden", names=_format_groups(context, hidden)))
        if defeated := [fighter for fighter in members if not (fighter.is_fighting or fighter.hidden)]:
            lines.append(localizer("gm_panel.defeated", names=_format_groups(context, defeated)))
        entries.append("\n".join(lines))
    return join_entries(entries, len(entries), _MAX_SIDES_LENGTH, localizer)


def _build_turn_buttons(
    context: RenderContext, awaited_fighters: Sequence[Fighter], *, is_decided: bool
) -> list[Component]:
    localizer, fight_view = context.localizer, context.fight_view
    if not fight_view.round:
        if all(fighter.hidden or fighter.is_neutral for fighter in fight_view.fighters):
            return []
        return [build_route_button(context, localizer("button.begin"), "▶️", "gm_begin_form", style=ButtonStyle.PRIMARY)]
    buttons = (
        [build_route_button(context, localizer("button.end"), "🏁", "gm_end", style=ButtonStyle.PRIMARY)]
        if is_decided
        else []
    )
    has_awaited_npcs = any(fighter.id not in context.owner_ids_by_fighter for fighter in awaited_fighters)
    if has_awaited_npcs and not (is_decided or context.is_auto_turn):
        label = localizer("button.volley")
        buttons.append(
            build_route_button(context, label, "🏹", "gm_volley", fight_view.turn, "", style=ButtonStyle.PRIMARY)
        )
    if has_awaited_npcs and not context.is_auto_turn:
        buttons += (
            build_route_button(context, localizer("button.attack"), "⚔️", "attack"),
            *(
                [build_route_button(context, localizer("button.move"), "👣", "move")]
                if fight_view.state.battle_map
                else ()
            ),
            *(
                [build_route_button(context, localizer("button.manoeuvre"), "🤼", "manoeuvre")]
                if fight_view.rules.switches.manoeuvres
                else ()
            ),
            build_route_button(context, localizer("button.other"), "", "other"),
        )
    elif ambusher := next(
        (
            fighter
            for fighter in fight_view.fighters
            if fighter.hidden
            and not fighter.is_neutral
            and fight_view.can_act(fighter)
            and fighter.id not in context.owner_ids_by_fighter
        ),
        None,
    ):
        buttons.append(build_route_button(context, localizer("gm_panel.ambush"), "🥷", "attack_as", ambusher.id))
    return [*buttons, build_route_button(context, localizer("gm_panel.next"), "⏭️", "gm_next", fight_view.turn)]


def _render_join_request(context: RenderContext) -> list[Component]:
    """Return the oldest pending join request with its buttons, or an empty list."""
    localizer, applicants = context.localizer, context.fight_view.list_absent(Presence.WAITING)
    if not applicants:
        return []
    applicant = applicants[0]
    entry = localizer(
        "gm_panel.join_request",
        who=escape_markdown(applicant.name),
        user=format_mention(context.owner_ids_by_fighter.get(applicant.id, 0)),
        sheet=escape_markdown(sheet.summarize_sheet(applicant, localizer)),
    )
    return [
        build_text(join_entries([entry], len(applicants), 400, localizer)),
        *build_rows(
            build_route_button(
                context, localizer("button.admit"), "✅", "gm_admit", applicant.id, 1, style=ButtonStyle.SUCCESS
            ),
            build_route_button(context, localizer("button.decline"), "", "gm_admit", applicant.id, 0),
        ),
    ]


def _build_session_buttons(context: RenderContext, controls: SessionControls) -> list[Component]:
    localizer, buttons = context.localizer, []
    if controls.can_undo or controls.can_redo:
        label = localizer("gm_panel.undo_or_redo" if controls.can_redo else "gm_panel.undo")
        buttons.append(build_route_button(context, label, "↩️", "gm_history", 0))
    if context.is_paused or context.is_auto_paused:
        buttons.append(
            build_route_button(context, localizer("button.resume"), "▶️", "gm_pause", 0, style=ButtonStyle.SUCCESS)
        )
    elif context.fight_view.round and (controls.has_timers or context.auto_levels):
        buttons.append(build_route_button(context, localizer("gm_panel.pause"), "⏸️", "gm_pause", 1))
    buttons.append(build_route_button(context, localizer("gm_panel.refresh"), "🔄", "gm_panel"))
    return [*buttons, build_route_button(context, localizer("gm_panel.more"), "🧰", "gm_more")]
