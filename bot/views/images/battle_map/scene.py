"""What a map picture shows, taken from one viewer's projection. A scene is immutable, so any thread may render it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.views.images.battle_map.labels import assign_labels
from bot.views.images.battle_map.tokens import NEUTRAL_STYLE, SIDE_STYLES, SideStyle, TokenStyle
from bot.views.images.battle_map.viewport import Viewport, choose_viewport, get_explored_viewport
from rules.core.enums import ENEMIES, NEUTRAL, PLAYERS, Light, Posture, Rank
from rules.model.battle_map import BattleMap, MoveTrace, ShotTrace
from rules.model.cells import Cell
from rules.model.fight import FightState
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Area, StanceKind
from rules.visibility.fight_view import FightView


class Token(NamedTuple):
    fighter: Fighter
    style: TokenStyle


class MapScene(NamedTuple):
    """`fighters` are all that the viewer knows, on the map or not. `visible_cells` is None if there is no fog.

    `ready_ids` are highlighted. Each of `destinations` is marked with its cell's name. The crop includes `focus_cells`
    before anything else, and `is_cropped` false shows all that is explored. Equal scenes have equal pictures.
    """

    battle_map: BattleMap
    fighters: tuple[Fighter, ...] = ()
    ready_ids: frozenset[int] = frozenset()
    last_move: MoveTrace | None = None
    last_shot: ShotTrace | None = None
    visible_cells: frozenset[Cell] | None = None
    reachable_cells: frozenset[Cell] = frozenset()
    destinations: tuple[Cell, ...] = ()
    focus_cells: tuple[Cell, ...] = ()
    is_cropped: bool = True
    light: Light = Light.BRIGHT
    smoke: tuple[Area, ...] = ()

    @property
    def image_hashes(self) -> set[str]:
        """The hashes of the stored images that the picture uses."""
        return {self.battle_map.background, *(fighter.portrait for fighter in self.fighters if fighter.cell)} - {""}


def build_scene(
    fight_view: FightView,
    mover: Fighter | None = None,
    reachable_cells: Iterable[Cell] = (),
    destinations: Sequence[Cell] = (),
    *,
    is_cropped: bool = True,
) -> MapScene | None:
    """Return the scene of `fight_view`, or None if it has no map. With a `mover`, only that fighter is highlighted."""
    state = fight_view.state
    if state.battle_map is None:
        return None
    return MapScene(
        state.battle_map,
        tuple(fight_view.fighters),
        frozenset({mover.id}) if mover else get_ready_ids(fight_view),
        state.last_move,
        state.last_shot,
        fight_view.get_visible_cells(),
        frozenset(reachable_cells),
        tuple(destinations),
        (mover.cell,) if mover and mover.cell else (),
        is_cropped,
        state.light,
        list_smoke_areas(state),
    )


def list_smoke_areas(state: FightState) -> tuple[Area, ...]:
    """Return the distinct areas of smoke that are on the map."""
    return tuple(dict.fromkeys(smoke.area for smoke in state.smoke if smoke.area.cell))


def list_holds(fighters: Sequence[Fighter]) -> list[tuple[Cell, Cell]]:
    """Return the cells of each holder and its captive, if both are among `fighters` and on the map."""
    cells = {fighter.id: fighter.cell for fighter in fighters if fighter.cell and fighter.holder_id is not None}
    return [
        (fighter.cell, cells[fighter.captive_id])
        for fighter in fighters
        if fighter.cell and fighter.captive_id in cells
    ]


def is_watching(fighter: Fighter) -> bool:
    return fighter.get_stance(StanceKind.WATCH) is not None and fighter.is_fighting


def get_viewport(scene: MapScene) -> Viewport:
    """Return the cells that the picture of `scene` shows."""
    width, height = scene.battle_map.width, scene.battle_map.height
    if not scene.is_cropped or not any(fighter.cell for fighter in scene.fighters):
        return get_explored_viewport(scene.battle_map)
    cells = [*scene.focus_cells, *scene.destinations]
    if scene.last_shot:
        cells += (scene.last_shot.target, scene.last_shot.origin)
    if scene.last_move:
        cells += reversed(scene.last_move.path)
    cells += [fighter.cell for fighter in scene.fighters if fighter.cell and fighter.id in scene.ready_ids]
    other_cells = [fighter.cell for fighter in scene.fighters if fighter.cell]
    if cells:
        column, row = cells[0]
        other_cells.sort(key=lambda cell: abs(cell[0] - column) + abs(cell[1] - row))
    return choose_viewport(width, height, cells + other_cells)


def get_ready_ids(fight_view: FightView) -> frozenset[int]:
    """Return the ids of the fighters that have yet to act in this turn."""
    acting_side = "" if fight_view.is_over else fight_view.state.acting_side
    return frozenset(
        fighter.id for fighter in fight_view.fighters if fighter.side == acting_side and fight_view.can_act(fighter)
    )


def assign_side_styles(sides: Iterable[str]) -> dict[str, SideStyle]:
    """Return the style of each of `sides`. The players and the enemies always have the first two."""
    sides = dict.fromkeys(sides)
    default_styles = {
        side: style for side, style in zip((PLAYERS, ENEMIES), SIDE_STYLES, strict=False) if side in sides
    }
    default_styles[NEUTRAL] = NEUTRAL_STYLE
    free_styles = (style for style in SIDE_STYLES if style not in default_styles.values())
    return {side: default_styles.get(side) or next(free_styles, SIDE_STYLES[-1]) for side in sides}


def is_fallen(fighter: Fighter) -> bool:
    return fighter.out or fighter.unconscious or fighter.worst_rank.level >= Rank.DYING.level


def build_tokens(fighters: Sequence[Fighter], ready_ids: frozenset[int]) -> list[Token]:
    """Return a token for each of `fighters`."""
    # The order of joining, unlike the turn order, does not change when the fight starts.
    side_styles = assign_side_styles(fighter.side for fighter in fighters)
    labels = assign_labels(tuple([fighter.name for fighter in fighters]))
    return [
        Token(
            fighter,
            TokenStyle(
                label,
                side_styles[fighter.side],
                fighter.portrait,
                fighter.worst_rank,
                is_prone=fighter.posture is not Posture.STANDING,
                is_fallen=is_fallen(fighter),
                is_ready=fighter.id in ready_ids,
                is_hidden=fighter.hidden,
                is_watching=is_watching(fighter),
            ),
        )
        for fighter, label in zip(fighters, labels, strict=True)
    ]
