"""The text equivalents of a map picture, and the names of what is on a map."""

from collections import defaultdict

from bot.locales import Localizer
from bot.views.common import text
from bot.views.common.message import MAX_ALT_TEXT_LENGTH
from bot.views.images.battle_map.scene import (
    MapScene,
    assign_side_styles,
    get_viewport,
    is_fallen,
    is_watching,
    list_holds,
)
from bot.views.images.battle_map.terrain import get_theme
from rules.core.enums import Posture
from rules.mapgen.features import get_feature_terrains, is_feature_intact
from rules.model.battle_map import BattleMap, Terrain
from rules.model.cells import Cell, format_cell_range
from rules.model.fighter import Fighter


def get_map_name(battle_map: BattleMap, localizer: Localizer) -> str:
    """Return the unescaped name of `battle_map`."""
    return battle_map.get_name(localizer.language) or localizer("map_picture.unnamed")


def get_feature_name(battle_map: BattleMap, cell: Cell, localizer: Localizer) -> str:
    """Return what the picture shows at `cell`, with its article: "the crates", "the bar", "the wall"."""
    terrain, theme = battle_map.get_terrain(cell), get_theme(battle_map)
    kinds = (
        feature.kind
        for feature in battle_map.features
        if feature.contains_cell(cell)
        and get_feature_terrains().get(feature.kind) is terrain
        and is_feature_intact(battle_map, feature)
    )
    default_kind = {Terrain.OBSTACLE: theme.obstacle, Terrain.DIFFICULT: theme.difficult}.get(terrain, terrain.value)
    return localizer(f"map_feature.{next(kinds, default_kind)}")


def describe_extent(scene: MapScene, localizer: Localizer) -> str:
    """Return the map's unescaped name, size and scale, and the cells shown if the picture is cropped."""
    battle_map, viewport = scene.battle_map, get_viewport(scene)
    description = localizer(
        "map_picture.extent",
        name=get_map_name(battle_map, localizer),
        width=battle_map.width,
        height=battle_map.height,
        metres=text.format_number(battle_map.cell_size),
    )
    if viewport == (0, 0, battle_map.width, battle_map.height):
        return description
    cells = format_cell_range(Cell(viewport.left, viewport.top), Cell(viewport.right - 1, viewport.bottom - 1))
    return localizer("map_picture.cropped", extent=description, cells=cells)


def _group_by_side(scene: MapScene) -> dict[str, list[tuple[Fighter, Cell]]]:
    groups = defaultdict(list)
    for fighter in scene.fighters:
        if fighter.cell:
            groups[fighter.side].append((fighter, fighter.cell))
    return groups


def render_listing(scene: MapScene, localizer: Localizer, max_count: int = 12) -> list[str]:
    """Return a Markdown line for each side: its shape, and the name and cell of up to `max_count` fighters."""
    lines, side_styles = [], assign_side_styles(fighter.side for fighter in scene.fighters)
    for side, members in _group_by_side(scene).items():
        entries = [f"{text.escape_markdown(fighter.name)} `{cell.name}`" for fighter, cell in members]
        fighters = text.format_name_list(entries, localizer, max_count)
        lines.append(f"{side_styles[side].symbol} **{text.format_side(side, localizer)}** {fighters}")
    return lines


def _describe_fighter(fighter: Fighter, cell: Cell, localizer: Localizer) -> str:
    remarks = [localizer.translate_enum(fighter.worst_rank)] if fighter.wounds else []
    if not is_fallen(fighter) and fighter.posture is not Posture.STANDING:
        remarks.append(localizer.translate_enum(fighter.posture))
    elif is_fallen(fighter) and not fighter.is_dead:
        remarks.append(localizer("map_picture.fallen"))
    if is_watching(fighter):
        remarks.append(localizer("map_picture.watching"))
    return text.append_remarks(f"{fighter.name} {cell.name}", remarks, localizer)


def render_alt_text(scene: MapScene, localizer: Localizer) -> str:
    """Return the picture's alt text. Discord parses no markup in it, so names are not escaped."""
    sentences = [localizer("map_picture.alt", extent=describe_extent(scene, localizer))]
    if move := scene.last_move:
        sentences.append(localizer("map_picture.move", start=move.path[0].name, end=move.path[-1].name))
    if (shot := scene.last_shot) and shot.blast:
        sentences.append(localizer("map_picture.blast", cell=shot.target.name, metres=shot.blast))
    elif shot:
        key = "map_picture.hit" if shot.is_hit else "map_picture.miss"
        sentences.append(localizer(key, start=shot.origin.name, end=shot.target.name))
    sentences += (
        localizer("map_picture.smoke", cell=area.cell.name, metres=area.radius) for area in scene.smoke if area.cell
    )
    sentences += (
        localizer("map_picture.hold", holder=holder.name, captive=captive.name)
        for holder, captive in list_holds(scene.fighters)
    )
    if scene.destinations:
        cells = localizer.join_list(cell.name for cell in scene.destinations)
        sentences.append(localizer("map_picture.destinations", cells=cells))
    for side, members in _group_by_side(scene).items():
        fighters = localizer.join_list(_describe_fighter(fighter, cell, localizer) for fighter, cell in members)
        sentences.append(localizer("map_picture.side", side=text.get_side_label(side, localizer), fighters=fighters))
    return text.truncate_text(localizer("joiner.sentences").join(sentences), MAX_ALT_TEXT_LENGTH)
