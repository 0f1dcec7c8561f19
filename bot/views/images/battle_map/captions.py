"""One-line descriptions of a map, a cell and a door."""

from bot.locales import Localizer
from bot.views.common.text import escape_markdown, format_name_list
from bot.views.images.battle_map import description
from bot.views.images.battle_map.scene import MapScene
from rules.map import doors
from rules.mechanics.maps.queries import require_map
from rules.model.battle_map import BattleMap
from rules.model.cells import Cell
from rules.visibility.fight_view import FightView


def describe_map(battle_map: BattleMap, localizer: Localizer) -> str:
    """Return the name, size and scale of `battle_map`, escaped."""
    return escape_markdown(description.describe_extent(MapScene(battle_map), localizer))


def describe_cell(fight_view: FightView, cell: Cell, localizer: Localizer) -> str:
    """Return the unescaped names of the fighters in `cell`, or else its terrain."""
    occupant_names = [fighter.name for fighter in fight_view.fighters if fighter.cell == cell]
    terrain = require_map(fight_view.state).get_terrain(cell)
    return format_name_list(occupant_names, localizer, 3) if occupant_names else localizer.translate_enum(terrain)


def describe_door(battle_map: BattleMap, door: Cell, localizer: Localizer, *, shows_lock: bool) -> str:
    if shows_lock and door in battle_map.locked_doors:
        return localizer("map_report.door_locked")
    return localizer("terrain.open_door" if doors.get_door_state(battle_map, door) else "terrain.closed_door")
