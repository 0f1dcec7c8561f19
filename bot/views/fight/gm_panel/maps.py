"""The GM panel's pages for the battle map. The GM selects cells with two menus, and the next action applies to them."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.views.common import menus
from bot.views.common.context import RenderContext
from bot.views.common.layout import build_picture, build_text
from bot.views.common.message import (
    ButtonStyle,
    Component,
    File,
    MenuOption,
    Message,
    build_custom_id,
    build_menu,
    build_rows,
)
from bot.views.common.text import capitalize_first, escape_markdown
from bot.views.fight.gm_panel.frame import build_route_button, render_page
from bot.views.fight.gm_panel.selection import build_selection_menu
from bot.views.images.battle_map.captions import describe_cell, describe_door, describe_map
from bot.views.images.battle_map.scene import MapScene, build_scene
from rules.map import doors
from rules.mechanics.maps.queries import require_map
from rules.model.battle_map import EDITABLE_TERRAINS, BattleMap
from rules.model.cells import Cell, format_cell_range, format_column
from rules.model.events import Event

MAX_LISTED_DOORS = 200


class Cursor(NamedTuple):
    """The selected columns and rows, as sorted indexes. Each is empty, one index, or the two ends of a range."""

    columns: tuple[int, ...] = ()
    rows: tuple[int, ...] = ()

    @classmethod
    def decode(cls, text: str, battle_map: BattleMap) -> Cursor:
        """Return the cursor whose `encoded` is `text`, without any index that is not on `battle_map`."""
        columns, _, rows = text.partition("-")
        return cls(
            select_indexes(columns.split("."), battle_map.width), select_indexes(rows.split("."), battle_map.height)
        )

    @property
    def encoded(self) -> str:
        return "-".join(".".join(map(str, indexes)) for indexes in self)

    @property
    def corners(self) -> tuple[Cell, Cell] | None:
        """The top left and bottom right cells, or None unless both axes have a selection."""
        if not (self.columns and self.rows):
            return None
        return Cell(self.columns[0], self.rows[0]), Cell(self.columns[-1], self.rows[-1])


def select_indexes(values: Sequence[str], count: int) -> tuple[int, ...]:
    """Return the lowest and highest of the indexes below `count` that `values` holds in decimal."""
    indexes = [index for index in range(count) if str(index) in values]
    return tuple(dict.fromkeys((*indexes[:1], *indexes[-1:])))


def build_cursor_scene(context: RenderContext, cursor: Cursor) -> MapScene:
    """Return the scene with the cells of `cursor` shaded. An axis without a selection is shaded whole."""
    battle_map = require_map(context.fight_view.state)
    columns = range(cursor.columns[0], cursor.columns[-1] + 1) if cursor.columns else range(battle_map.width)
    rows = range(cursor.rows[0], cursor.rows[-1] + 1) if cursor.rows else range(battle_map.height)
    cells = [Cell(column, row) for column in columns for row in rows] if any(cursor) else []
    corners = tuple(dict.fromkeys(cursor.corners or ()))
    scene = build_scene(context.fight_view, None, cells, corners, is_cropped=len(corners) == 1)
    assert scene
    return scene._replace(last_move=None, last_shot=None)


def render_source_page(
    context: RenderContext, options: Sequence[MenuOption], menu_page: int = 0, events: Sequence[Event] = ()
) -> Message:
    localizer = context.localizer
    custom_id = build_custom_id("gm_map_source", context.fight_id)
    return render_page(
        context,
        f"🗺️ {localizer('gm_map.title')}",
        build_text(localizer("gm_map.replace_hint" if context.fight_view.state.battle_map else "gm_map.intro")),
        menus.build_paged_menu(custom_id, localizer("gm_map.choose"), options, localizer, menu_page),
        buttons=[build_route_button(context, localizer("gm_map.upload"), "📎", "gm_map_file_form")],
        events=events,
    )


def render_map_page(
    context: RenderContext,
    cursor: Cursor,
    picture: File,
    menu_page: tuple[str, int] = ("", 0),
    events: Sequence[Event] = (),
) -> Message:
    """Render the map with the controls for `cursor`. `menu_page` is the route and page of the menu that was paged."""
    localizer, battle_map = context.localizer, require_map(context.fight_view.state)
    has_fog = context.fight_view.state.fog is not None
    fog_label = localizer("gm_map.fog_off" if has_fog else "gm_map.fog_on")
    page = render_page(
        context,
        f"🗺️ {localizer('gm_map.title')}",
        build_picture(picture.name, picture.alt_text),
        build_text(f"-# {describe_map(battle_map, localizer)}", _describe_cursor(context, cursor)),
        *_build_axis_menus(context, cursor, menu_page),
        *_build_cursor_controls(context, cursor, menu_page),
        *_build_door_menu(context, menu_page),
        *build_rows(
            build_route_button(context, fog_label, "🌫️", "gm_map_fog", not has_fog),
            build_route_button(context, localizer("gm_map.save"), "💾", "gm_map_save_form"),
            build_route_button(context, localizer("gm_map.change"), "🗺️", "gm_map_sources"),
            build_route_button(context, localizer("gm_map.clear"), "🧹", "gm_map_clear"),
        ),
        events=events,
    )
    return replace(page, files=[picture])


def _describe_cursor(context: RenderContext, cursor: Cursor) -> str:
    if cursor.corners is None:
        return context.localizer("gm_map.cursor_hint")
    first, last = cursor.corners
    battle_map = require_map(context.fight_view.state)
    if first != last:
        return f"📍 **{format_cell_range(first, last)}**"
    if doors.get_door_state(battle_map, first) is not None:
        return f"📍 **{first.name}** {describe_door(battle_map, first, context.localizer, shows_lock=True)}"
    return f"📍 **{first.name}** {escape_markdown(describe_cell(context.fight_view, first, context.localizer))}"


def _build_axis_menus(context: RenderContext, cursor: Cursor, menu_page: tuple[str, int]) -> list[Component]:
    """Return the menus of columns and rows. Nothing is preselected, so that a new choice replaces the old one."""
    localizer, battle_map = context.localizer, require_map(context.fight_view.state)
    axes = (
        ("gm_map_column", "gm_map.column", cursor.columns, list(map(format_column, range(battle_map.width)))),
        ("gm_map_row", "gm_map.row", cursor.rows, [str(row + 1) for row in range(battle_map.height)]),
    )
    return [
        menus.build_paged_menu(
            build_custom_id(route, context.fight_id, cursor.encoded),
            f"{localizer(label_key)} {'–'.join(labels[index] for index in indexes)}".rstrip(),
            [MenuOption(label, str(index)) for index, label in enumerate(labels)],
            localizer,
            menus.get_page_index(route, menu_page),
            max_values=2,
        )
        for route, label_key, indexes, labels in axes
    ]


def _build_cursor_controls(context: RenderContext, cursor: Cursor, menu_page: tuple[str, int]) -> list[Component]:
    if cursor.corners is None:
        return []
    localizer, battle_map = context.localizer, require_map(context.fight_view.state)
    first, last = cursor.corners
    terrain_options = (
        MenuOption(capitalize_first(localizer.translate_enum(terrain)), terrain.value) for terrain in EDITABLE_TERRAINS
    )
    controls = []
    if first == last and context.fight_view.fighters:
        custom_id = build_custom_id("gm_map_place", context.fight_id, cursor.encoded)
        page = menus.get_page_index("gm_map_place", menu_page)
        controls.append(build_selection_menu(context, custom_id, localizer("gm_map.place", cell=first.name), page=page))
    paint_id = build_custom_id("gm_map_paint", context.fight_id, cursor.encoded)
    controls.append(
        build_menu(paint_id, localizer("gm_map.paint", cells=format_cell_range(first, last)), terrain_options)
    )
    if first == last and (is_open := doors.get_door_state(battle_map, first)) is not None:
        is_locked, primary = first in battle_map.locked_doors, ButtonStyle.PRIMARY
        open_label = localizer("gm_map.close_door" if is_open else "gm_map.open_door")
        lock_label = localizer("gm_map.unlock_door" if is_locked else "gm_map.lock_door")
        controls += build_rows(
            build_route_button(context, open_label, "🚪", "gm_map_open", not is_open, cursor.encoded, style=primary),
            build_route_button(context, lock_label, "🔑", "gm_map_lock", not is_locked, cursor.encoded, style=primary),
        )
    return controls


def _build_door_menu(context: RenderContext, menu_page: tuple[str, int]) -> list[Component]:
    localizer, battle_map = context.localizer, require_map(context.fight_view.state)
    options = [
        MenuOption(
            f"{door.name} · {describe_door(battle_map, door, localizer, shows_lock=True)}",
            Cursor((door.column,), (door.row,)).encoded,
        )
        for door in sorted(doors.list_doors(battle_map))[:MAX_LISTED_DOORS]
    ]
    custom_id, page = build_custom_id("gm_map_door", context.fight_id), menus.get_page_index("gm_map_door", menu_page)
    return [menus.build_paged_menu(custom_id, localizer("gm_map.doors"), options, localizer, page)] if options else []
