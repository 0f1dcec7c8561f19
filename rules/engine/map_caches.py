"""Tells a caller with an event loop which work on a map belongs in a thread."""

from collections.abc import Sequence

from rules.core.record import Action
from rules.map import geometry
from rules.mechanics.maps import queries, vision
from rules.model import actions
from rules.model.fight import Fight

_FAST_ACTION_TYPES = (actions.FighterAction, actions.EndTurn, actions.Begin, actions.ApplyDamage, actions.Heal)


def may_be_slow(fight: Fight, sequence: Sequence[Action]) -> bool:
    """Return whether the map may make the actions of `sequence` take more than a few milliseconds."""
    if (battle_map := fight.state.battle_map) is None:
        return any(isinstance(action, actions.LoadMap | actions.AddNpcs) and action.battle_map for action in sequence)
    return (
        fight.state.fog is not None
        or battle_map.width * battle_map.height > geometry.LARGE_MAP_CELL_COUNT
        or not geometry.is_cached(battle_map)
        or not all(isinstance(action, _FAST_ACTION_TYPES) for action in sequence)
        or any(isinstance(action, actions.Move) for action in sequence)
    )


def warm_geometry(fight: Fight) -> None:
    """Build the geometry of the map of `fight`, if any, so that `may_be_slow` can be false for its next action."""
    if (battle_map := fight.state.battle_map) and not geometry.is_cached(battle_map):
        map_geometry = geometry.get_geometry(battle_map)
        map_geometry.find_paths(map_geometry.get_cell(0), max_metres=0)


def warm_caches(fight: Fight) -> None:
    """Build what the next action and the players' projections of `fight` need, and import the libraries."""
    if (battle_map := fight.state.battle_map) is None:
        return
    warm_geometry(fight)
    for side in vision.list_player_sides(fight.fighters) if fight.state.fog else ():
        geometry.get_geometry(queries.get_known_map(fight.state, side))
        vision.find_visible_set(battle_map, (fighter for fighter in fight.fighters.values() if fighter.side == side))
