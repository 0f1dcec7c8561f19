"""The private replies of /map show and /map measure, and the scene of a library entry."""

from bot.views.common import layout, move_buttons
from bot.views.common.context import RenderContext
from bot.views.common.message import ButtonStyle, File, Message, build_button, build_custom_id, build_rows, pack_lines
from bot.views.common.outcome_style import FAILURE_COLOUR, SUCCESS_COLOUR, WARNING_COLOUR
from bot.views.common.text import escape_markdown, format_number
from bot.views.images.battle_map import description
from bot.views.images.battle_map.scene import MapScene, get_viewport
from rules.core.enums import Cover, Light
from rules.core.record import NamedRecord
from rules.map.paths import simplify_path
from rules.mechanics.maps.measurement import Endpoint, Measurement
from rules.model.catalogue import Encounter, get_entry_map
from rules.model.cells import Cell
from rules.model.fighter import Fighter

_COLOURS_BY_COVER = frozendict({Cover.NONE: SUCCESS_COLOUR, Cover.PARTIAL: WARNING_COLOUR, Cover.FULL: FAILURE_COLOUR})
_MAX_LISTING_LENGTH = 3000
_MAX_WAYPOINTS = 20


def build_entry_scene(entry: NamedRecord, language: str) -> MapScene | None:
    """Return the whole map of a library entry, with an encounter's saved positions, or None if it has no map."""
    if (battle_map := get_entry_map(entry)) is None:
        return None
    if not isinstance(entry, Encounter):
        return MapScene(battle_map)
    fighters = [
        Fighter(
            name=f"{troop.sheet.get_name(language)} {number}" if troop.count > 1 else troop.sheet.get_name(language),
            portrait=troop.sheet.portrait,
            side=troop.effective_side,
            cell=cell,
        )
        for troop in entry.troops
        for number, cell in enumerate(troop.cells[: troop.count], 1)
        if battle_map.contains_cell(cell)
    ]
    player_cells = frozenset(filter(battle_map.contains_cell, entry.player_cells))
    return MapScene(
        battle_map, tuple(fighters), reachable_cells=player_cells, is_cropped=False, light=entry.light or Light.BRIGHT
    )


def render_overview(context: RenderContext, scene: MapScene, picture: File, mover: Fighter | None) -> Message:
    """Render `scene`, which shades the reachable cells of `mover`, with a button that toggles its crop."""
    localizer = context.localizer
    notes = [escape_markdown(description.describe_extent(scene, localizer))]
    if mover and scene.reachable_cells:
        notes.append(localizer("map_report.shaded", who=escape_markdown(mover.name)))
    if context.fight_view.state.fog:
        notes.append(localizer("map_report.fog_gm" if context.fight_view.viewer.is_gm else "map_report.fog"))
    listing = pack_lines(description.render_listing(scene, localizer), _MAX_LISTING_LENGTH)[:1]
    buttons = [
        build_button(
            localizer("gm_panel.refresh"), build_custom_id("map_show", context.fight_id, scene.is_cropped), emoji="🔄"
        )
    ]
    if get_viewport(scene) != get_viewport(scene._replace(is_cropped=not scene.is_cropped)):
        label = localizer("map_report.zoom_out" if scene.is_cropped else "map_report.zoom_in")
        buttons.append(
            build_button(label, build_custom_id("map_show", context.fight_id, not scene.is_cropped), emoji="🔍")
        )
    if mover and scene.reachable_cells:
        buttons.insert(0, move_buttons.build_panel_button(context, mover.id, ButtonStyle.PRIMARY))
    card = layout.build_card(
        layout.build_picture(picture.name, picture.alt_text),
        layout.build_text(*listing, *(f"-# {note}" for note in notes)),
        *build_rows(*buttons),
        colour=SUCCESS_COLOUR,
    )
    return Message(layout=[card], files=[picture])


def _format_endpoint(endpoint: Endpoint, cell: Cell) -> str:
    return f"{escape_markdown(endpoint.name)} `{cell.name}`" if isinstance(endpoint, Fighter) else f"`{cell.name}`"


def render_measurement(
    context: RenderContext, origin: Endpoint, target: Endpoint, measurement: Measurement, picture: File
) -> Message:
    localizer, route = context.localizer, measurement.route
    line_of_fire = localizer(f"map_line.{measurement.cover}")
    lines = [
        f"### 📏 {localizer('map_report.distance', metres=format_number(measurement.metres), line=line_of_fire)}",
        f"{_format_endpoint(origin, measurement.origin)} → {_format_endpoint(target, measurement.target)}",
    ]
    if measurement.needs_open_doors:
        lines.append(localizer("map_report.closed_doors"))
    if route is None:
        lines.append(localizer("map_report.no_path"))
    elif len(route.path) == 1:
        lines.append(localizer("map_report.in_reach"))
    else:
        key = "map_report.path" if route.path[-1] == measurement.target else "map_report.path_into_reach"
        waypoints = [cell.name for cell in simplify_path(route.path)]
        if len(waypoints) > _MAX_WAYPOINTS:
            waypoints[_MAX_WAYPOINTS - 1 : -1] = ["…"]
        lines += (localizer(key, metres=format_number(route.metres)), f"-# {' → '.join(waypoints)}")
    if context.fight_view.state.fog and not context.fight_view.viewer.is_gm:
        lines.append(f"-# {localizer('map_report.known_only')}")
    card = layout.build_card(
        layout.build_text(*lines),
        layout.build_picture(picture.name, picture.alt_text),
        colour=_COLOURS_BY_COVER[measurement.cover],
    )
    return Message(layout=[card], files=[picture])
