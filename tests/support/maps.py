"""Random battle maps, map files, and fights on a map that is drawn as text."""

import base64
import json

from rules.model import actions
from rules.model.battle_map import BattleMap, Door, Segment
from rules.model.cells import parse_cell
from tests.support.pictures import create_picture
from tests.support.rules_game import RulesFixture


def generate_random_map(rng, max_size=9):
    """Return a map whose segments mostly end on multiples of 1/8 cell, so that many lines only just touch them."""
    width, height = rng.randint(6, max_size), rng.randint(5, max_size)

    def generate_segment():
        divisor = rng.choice((1, 1, 2, 8, 1000))
        x, y = (rng.randint(0, size * divisor) for size in (width, height))
        end_x, end_y = (max(0, start + rng.randint(-2 * divisor, 2 * divisor)) for start in (x, y))
        return Segment(x / divisor, y / divisor, end_x / divisor, end_y / divisor)

    characters, weights = ".#+/=~12", (40, rng.choice((0, 4, 8)), 1, 1, 4, 3, 1, 1)
    return BattleMap(
        "Random",
        rows=tuple("".join(rng.choices(characters, weights, k=width)) for _ in range(height)),
        cell_size=rng.choice((1, 1.5, 2, 2, 5)),
        walls=tuple(generate_segment() for _ in range(rng.choice((0, width * height // 8)))),
        doors=tuple(Door(generate_segment(), rng.random() < 0.5) for _ in range(rng.choice((0, 3)))),
    )


def start_map_fight(rows, *entrants, has_fog=False, **cell_names):
    """Return a `RulesFixture` in round 1, on the map `rows`, with each named fighter in its cell."""
    game = RulesFixture(*entrants, begin=False).apply_action(actions.LoadMap(BattleMap(rows=tuple(rows))))
    # The second pass places a fighter whose cell was another's start.
    for name, cell_name in (*cell_names.items(), *cell_names.items()):
        if all(other.cell != parse_cell(cell_name) for other in game.fight.fighters.values()):
            game.apply_action(actions.PlaceFighters((name,), parse_cell(cell_name)))
    assert {name: game[name].cell.name for name in cell_names} == cell_names
    return game.apply_action(*([actions.SetFog(True)] if has_fog else []), actions.Begin(first="Players"))


def create_vtt_file():
    """Return a blue 10 × 10 Universal VTT map with one wall and one door."""
    document = {
        "resolution": {"map_origin": {"x": 0, "y": 0}, "map_size": {"x": 10, "y": 10}, "pixels_per_grid": 40},
        "line_of_sight": [[{"x": 5, "y": 0}, {"x": 5, "y": 4}]],
        "portals": [{"bounds": [{"x": 5, "y": 4}, {"x": 5, "y": 5}], "closed": True}],
        "image": base64.b64encode(create_picture("blue")).decode(),
    }
    return json.dumps(document).encode()


async def load_stored_map(game):
    return (await game.load_record()).fight.state.battle_map
