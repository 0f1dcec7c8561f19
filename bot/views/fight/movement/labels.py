"""The wording of a destination, and of the line to a target."""

from bot.locales import Localizer
from bot.views.common.context import RenderContext
from bot.views.images.battle_map.description import get_feature_name
from rules.core.enums import Cover
from rules.engine.destinations import Destination
from rules.engine.target_lines import TargetLine
from rules.map import doors

_COVER_KEYS = frozendict({Cover.NONE: "map_line.none", Cover.PARTIAL: "map_line.partial", Cover.FULL: "map_line.full"})


def format_purpose(context: RenderContext, destination: Destination) -> str:
    """Return the unescaped purpose of `destination`, such as "Behind the crates"."""
    localizer, fight_view, landmark = context.localizer, context.fight_view, destination.landmark
    battle_map = fight_view.state.battle_map
    assert battle_map
    if destination.target_id is not None:
        key = "move_panel.melee" if destination.purpose == "melee" else "move_panel.shot"
        return localizer(key, target=fight_view.fight.fighters[destination.target_id].name)
    match destination.purpose:
        case "cover" if landmark:
            return localizer("move_panel.behind", feature=get_feature_name(battle_map, landmark, localizer))
        case "cover":
            return localizer("move_panel.cover")
        case "door" if landmark:
            key = "move_panel.doorway" if doors.get_door_state(battle_map, landmark) else "move_panel.door"
            return localizer(key, cell=landmark.name)
        case "explore":
            return localizer("move_panel.explore")
    return localizer("move_panel.away")


def list_details(destination: Destination, localizer: Localizer) -> list[str]:
    """Return the length of the move to `destination`, its cover, and whether it spends the action."""
    details = [f"{destination.metres} m"]
    if destination.enemy_count == 1:
        details.append(localizer("move_panel.covered_from_only"))
    elif destination.covered_count:
        details.append(
            localizer("move_panel.covered", covered=destination.covered_count, count=destination.enemy_count)
        )
    return [*details, localizer("move_panel.run")] if destination.is_run else details


def format_target_line(line: TargetLine, localizer: Localizer) -> str:
    """Return the distance to a target, and its cover or the move into its reach: "24 m · partly hidden"."""
    if line.cover:
        details = [f"{line.metres} m", localizer(_COVER_KEYS[line.cover])]
        return " · ".join(details if line.is_in_range else (*details, localizer("map_line.out_of_range")))
    if line.path_metres == 0:
        return localizer("map_line.in_reach")
    if line.path_metres is None:
        return f"{line.metres} m · {localizer('move_panel.no_path')}"
    return localizer("map_line.approach", metres=line.path_metres)
