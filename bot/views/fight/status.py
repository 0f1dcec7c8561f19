"""Status messages: the paginated roster of a fight, and one fighter or vehicle in full."""

from collections.abc import Mapping
from itertools import groupby

from bot.locales import Localizer
from bot.views.common import anatomy, condition, layout, menus, outcome_style, sheet, tactics
from bot.views.common.context import RenderContext
from bot.views.common.message import (
    MAX_CONTENT_LENGTH,
    Component,
    File,
    Message,
    build_button,
    build_custom_id,
    build_menu,
    build_rows,
)
from bot.views.common.text import (
    capitalize_first,
    escape_markdown,
    format_mention,
    format_name_list,
    format_side,
    get_utf16_length,
)
from bot.views.fight.movement.labels import format_target_line
from rules.engine.target_lines import TargetLine
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle

_MAX_LINES_PER_PAGE = 15
_MAX_PAGE_LENGTH = MAX_CONTENT_LENGTH - 100
type _Page = list[tuple[Fighter | Vehicle, str]]


def _format_title(entity: Fighter | Vehicle) -> str:
    return f"{'🚗 ' if isinstance(entity, Vehicle) else ''}**{escape_markdown(entity.name)}**"


def _describe_entity(context: RenderContext, entity: Fighter | Vehicle) -> list[str]:
    localizer = context.localizer
    hidden_marks = [f"👻 {localizer('field.hidden')}"] if entity.hidden else []
    if isinstance(entity, Vehicle):
        return [*hidden_marks, *condition.describe_vehicle(entity, localizer)]
    return [*hidden_marks, *condition.describe_fighter(context.fight_view, entity, localizer)]


def _get_group_title(entity: Fighter | Vehicle, localizer: Localizer) -> str:
    return localizer("status.vehicles") if isinstance(entity, Vehicle) else format_side(entity.side, localizer)


def _paginate_roster(context: RenderContext, target_lines: Mapping[int, TargetLine]) -> list[_Page]:
    fight_view = context.fight_view
    pages: list[_Page] = []
    remaining_length = 0
    player_sides = {fighter.side for fighter in fight_view.fighters if not fighter.npc}
    entities: list[Fighter | Vehicle] = [
        *sorted(
            fight_view.fighters,
            key=lambda fighter: (fighter.is_neutral, fighter.side not in player_sides, fighter.side),
        ),
        *fight_view.vehicles.values(),
    ]
    for entity in entities:
        line = " · ".join((_format_title(entity), *_describe_entity(context, entity)))
        if target_line := target_lines.get(entity.id):
            line += f"\n-# 📏 {format_target_line(target_line, context.localizer)}"
        remaining_length -= get_utf16_length(line) + 1
        if remaining_length < 0 or len(pages[-1]) == _MAX_LINES_PER_PAGE:
            pages.append([])
            remaining_length = _MAX_PAGE_LENGTH - get_utf16_length(line)
        pages[-1].append((entity, line))
    return pages


def render_roster(context: RenderContext, page: int, target_lines: Mapping[int, TargetLine]) -> Message:
    """Render `page` of the roster. `target_lines` are those from the viewer's fighter on a map."""
    localizer, pages = context.localizer, _paginate_roster(context, target_lines)
    if not pages:
        return Message(localizer("board.empty"))
    page = min(page, len(pages) - 1)
    heading, page_buttons = localizer("status.heading"), []
    if len(pages) > 1:
        heading += f" · {localizer('panel.page', page=page + 1, pages=len(pages))}"
        # Pagination wraps around. With two pages both buttons would share a `custom_id`, which Discord rejects.
        label_key_by_page = {
            (page + offset) % len(pages): key for key, offset in (("panel.previous", -1), ("panel.more", 1))
        }
        page_buttons = [
            build_button(localizer(key), build_custom_id("roll_call", context.fight_id, target_page))
            for target_page, key in label_key_by_page.items()
        ]
    options = menus.build_entity_options((entity for entity, _ in pages[page]), localizer)
    menu = build_menu(build_custom_id("look", context.fight_id, page), localizer("status.pick"), options)
    lines = [f"### {heading}", *tactics.list_smoke_lines(context.fight_view, localizer)]
    for title, entries in groupby(pages[page], lambda entry: _get_group_title(entry[0], localizer)):
        lines += (f"-# {title}", *(line for _, line in entries))
    return Message(
        layout=layout.build_text_cards(lines, outcome_style.NEUTRAL_COLOUR), rows=[menu, *build_rows(*page_buttons)]
    )


def _build_back_row(context: RenderContext, page: int) -> list[Component]:
    return build_rows(
        build_button(
            context.localizer("status.everyone"), build_custom_id("roll_call", context.fight_id, page), emoji="📋"
        )
    )


def render_fighter(
    context: RenderContext,
    fighter: Fighter,
    diagram: File,
    portrait: File | None,
    page: int,
    target_line: TargetLine | None,
) -> Message:
    localizer, fight_view = context.localizer, context.fight_view
    roles = [sheet.format_labelled_line(localizer("field.side"), format_side(fighter.side, localizer), localizer)]
    if fighter.id in context.owner_ids_by_fighter:
        roles.append(localizer("status.player", user=format_mention(context.owner_ids_by_fighter[fighter.id])))
    header_lines = [_format_title(fighter), f"-# {' · '.join(roles)}"]
    if descriptions := _describe_entity(context, fighter):
        header_lines.append(" · ".join(descriptions))
    if target_line:
        header_lines.append(f"📏 {format_target_line(target_line, localizer)}")
    if fighter.hurt:
        parts = localizer.join_list(
            map(anatomy.select_localizer(localizer, fighter.form.animal).translate_enum, fighter.hurt)
        )
        header_lines.append(localizer("figure.hurt", parts=parts))
    body_lines = []
    if fight_view.viewer.knows_numbers(fighter):
        standing_order = localizer("deed.Defend", thing=localizer.translate_enum(fighter.standing_order))
        body_lines = [*sheet.render_sheet_lines(fight_view.rules, fighter, localizer), "", f"-# {standing_order}"]
    else:
        header_lines.append(f"-# {localizer('status.veiled')}")
    return Message(
        layout=sheet.build_sheet_cards(fighter, header_lines, body_lines, diagram, portrait),
        rows=_build_back_row(context, page),
        files=[diagram, *filter(None, [portrait])],
    )


def render_vehicle(context: RenderContext, vehicle: Vehicle, page: int) -> Message:
    localizer = context.localizer
    lines = [f"### {_format_title(vehicle)}", " · ".join(_describe_entity(context, vehicle))]
    if occupant_names := [
        escape_markdown(fighter.name) for fighter in context.fight_view.fighters if fighter.vehicle_id == vehicle.id
    ]:
        lines.append(localizer("status.crew", names=format_name_list(occupant_names, localizer)))
    lines += ("", *(f"- {capitalize_first(stat)}" for stat in sheet.describe_vehicle_model(vehicle, localizer)))
    return Message(
        layout=layout.build_text_cards(lines, outcome_style.NEUTRAL_COLOUR), rows=_build_back_row(context, page)
    )
