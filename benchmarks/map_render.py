"""The cost of a map's picture after one move, relative to merely encoding that picture."""

import statistics
import time
from io import BytesIO
from random import Random

from msgspec.structs import replace

from benchmarks.report import BenchmarkResults
from benchmarks.timing import compute_median_ratio
from bot.views.images.battle_map import picture
from bot.views.images.battle_map.scene import build_scene
from rules.core.enums import ENEMIES, PLAYERS
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.map.geometry import get_geometry
from rules.map.paths import simplify_path
from rules.mapgen.generator import MapStyle, generate_map
from rules.mapgen.presets import get_builtin_maps
from rules.model import actions
from rules.model.battle_map import MAX_WALLS, BattleMap, MoveTrace, Segment
from rules.model.catalogue import Troop, get_builtin_catalogue
from rules.model.fight import Fight
from rules.model.rulebook import get_standard_rulebook
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer

_MOVE_METRES = 16


def build_largest_map(random: Random) -> BattleMap:
    """Return a forest of 100 × 100 cells with `MAX_WALLS` walls, each on one side of a cell."""
    battle_map = generate_map(MapStyle.FOREST, random.getrandbits(32), (100, 100))
    corners = [divmod(index, 100) for index in random.sample(range(100 * 100), MAX_WALLS)]
    walls = (Segment(x, y, *random.choice(((x + 1, y), (x, y + 1)))) for x, y in corners)
    return replace(battle_map, walls=tuple(walls))


def _start_fight(battle_map: BattleMap, fighter_count: int, random: Random, *, has_fog: bool) -> Fight:
    catalogue, fight, player_count = get_builtin_catalogue(), Fight(get_standard_rulebook()), fighter_count // 4
    troops = (
        Troop(random.choice(catalogue.npcs), fighter_count // 2 - player_count, PLAYERS),
        Troop(random.choice(catalogue.npcs), fighter_count // 2, ENEMIES),
    )
    for action in (
        *(actions.Join(replace(catalogue.ready_made[0], name=f"Hero {index + 1}")) for index in range(player_count)),
        actions.AddNpcs(troops),
        actions.LoadMap(battle_map, has_fog),
        actions.Begin(first=PLAYERS),
    ):
        fight, _ = apply_action(fight, action, RandomDice(random))
    return fight


def _move_fighter(fight: Fight, random: Random) -> Fight:
    """Return `fight` after a random fighter of the players' side has moved, whether or not it has movement left."""
    fighter = random.choice([fighter for fighter in fight.fighters.values() if fighter.side == PLAYERS])
    assert fight.state.battle_map
    assert fighter.cell
    paths = get_geometry(fight.state.battle_map).find_paths(fighter.cell)
    occupied_cells = {other.cell for other in fight.fighters.values() if other is not fighter}
    cell = random.choice([cell for cell in paths.list_cells(_MOVE_METRES) if cell not in occupied_cells])
    fight, _ = apply_action(fight, actions.PlaceFighters((fighter.id,), cell), RandomDice(random))
    last_move = MoveTrace(fighter.id, simplify_path(paths.get_path(cell)))
    return replace(fight, state=replace(fight.state, last_move=last_move))


def _measure_moves(fight: Fight, random: Random, move_count: int) -> dict[str, float]:
    """Time the whole path from the fight to the encoded picture. The first picture fills the caches."""
    samples = []
    for _ in range(1 + move_count):
        fight = _move_fighter(fight, random)
        start_time = time.perf_counter()
        scene = build_scene(FightView(fight, Viewer()))
        assert scene
        data = picture.render_map(scene)
        render_seconds = time.perf_counter() - start_time
        image = picture.draw_map(scene)
        start_time = time.perf_counter()
        picture.encode_picture(image)
        encode_seconds = time.perf_counter() - start_time
        start_time = time.perf_counter()
        image.save(BytesIO(), "JPEG", quality=85, subsampling=0)
        samples.append((render_seconds, encode_seconds, time.perf_counter() - start_time, len(data)))
    renders, encodes, jpeg_encodes, byte_counts = zip(*samples[1:], strict=True)
    figures = {
        "vs_encode": compute_median_ratio(zip(renders, encodes, strict=True)),
        "first_ms": 1000 * samples[0][0],
        "render_ms": 1000 * statistics.median(renders),
        "encode_ms": 1000 * statistics.median(encodes),
        "jpeg_encode_ms": 1000 * statistics.median(jpeg_encodes),
        "kib": statistics.median(byte_counts) / 1024,
    }
    return {name: round(value, 2) for name, value in figures.items()}


def measure_map_render(seed: int, move_count: int = 40) -> BenchmarkResults:
    """The metric is for 20 fighters on a built-in map. The details add fog, and the largest map and fight."""
    random = Random(seed)
    builtin_map, largest_map = random.choice(list(get_builtin_maps().values())), build_largest_map(random)
    details = {
        name: _measure_moves(_start_fight(battle_map, fighter_count, random, has_fog=has_fog), random, move_count)
        for name, battle_map, fighter_count, has_fog in (
            ("map_render", builtin_map, 20, False),
            ("map_render_fog", builtin_map, 20, True),
            ("map_render_largest", largest_map, 200, False),
            ("map_render_largest_fog", largest_map, 200, True),
        )
    }
    return BenchmarkResults({"map_render_vs_encode": details["map_render"]["vs_encode"]}, details=details)
