"""The pictures of a map and of a chase, and their text equivalents."""

from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import combinations, product
from random import Random

import pytest
from msgspec.structs import replace
from PIL import Image, ImageChops

from bot.locales import LANGUAGES, get_localizer
from bot.views.images.battle_map import chase_track, description, labels, picture, terrain
from bot.views.images.battle_map.image_cache import IMAGE_CACHE
from bot.views.images.battle_map.props import PROPS
from bot.views.images.battle_map.scene import MapScene, assign_side_styles, build_scene, get_viewport
from bot.views.images.battle_map.shading import FOG_COLOUR
from bot.views.images.battle_map.textures import TEXTURES
from bot.views.images.battle_map.tokens import SIDE_STYLES, Placement, TokenStyle, draw_tokens
from bot.views.images.battle_map.viewport import MAX_CROP_CELLS, Viewport, choose_viewport
from rules.core.enums import ENEMIES, PLAYERS, Presence, Rank
from rules.core.limits import MAX_SIDES
from rules.mapgen.features import get_feature_terrains
from rules.mapgen.generator import MapStyle, generate_map
from rules.mapgen.presets import get_builtin_maps
from rules.model import actions
from rules.model.battle_map import BattleMap, Door, Feature, MoveTrace, Segment, ShotTrace, Terrain
from rules.model.cells import Cell, parse_cell
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter
from rules.model.rulebook import get_standard_rulebook
from rules.model.sheet import Wound
from rules.model.vehicle import Vehicle
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.support.rules_game import RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

ENGLISH, JAPANESE = get_localizer("en"), get_localizer("ja")
FLOOR = BattleMap("Yard", rows=("." * 8,) * 8)
ALICE = Fighter("Alice", id=1, cell=parse_cell("B2"))
BANDIT = Fighter("**Bandit** 1", id=2, side=ENEMIES, cell=parse_cell("G6"), wounds=(Wound(Rank.LIGHT),))


def encode_png(image):
    buffer = BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def crop_cell(image, scene, cell):
    viewport = get_viewport(scene)
    scale = viewport.cell_pixels
    left, top = image.width - (viewport.right - cell[0]) * scale, image.height - (viewport.bottom - cell[1]) * scale
    return image.crop((left, top, left + scale, top + scale))


def list_changed_cells(before, after, images=picture.NO_IMAGES):
    difference = ImageChops.difference(picture.draw_map(before, images), picture.draw_map(after, images))
    cells = map(Cell._make, product(range(before.battle_map.width), range(before.battle_map.height)))
    return {cell.name for cell in cells if crop_cell(difference, before, cell).getbbox()}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("Dan", "Daniel", "Mary Sue", "X"), ("Da", "Dn", "MS", "X")),
        (("Bandit 1", "Bandit 12", "Boar 1", "Boar 2"), ("B1", "B12", "Bo1", "Bo2")),
        (("山賊1", "山賊２", "山猫1", "ﾀﾛｳ", "タマ"), ("山1", "山2", "山猫1", "タ", "タマ")),
        (("김철수", "иван", "Élodie", "สมชาย", "محمد", "张三"), ("김", "Ив", "Él", "ส", "م", "张")),
        (("🐺 Wolf", "🐺", "🦊", "2", "@everyone"), ("Wo", "?", "?2", "2", "Ev")),
    ],
)
def test_labels(names, expected):
    assert labels.assign_labels(names) == expected


@pytest.mark.parametrize("seed", range(5))
def test_labels_are_distinct_and_unchanged_by_later_names(seed):
    random = Random(seed)
    names = tuple("".join(random.choices("aAb 12山🐺ß-", k=random.randint(1, 4))) for _ in range(200))
    assigned = labels.assign_labels(names)
    assert len(set(assigned)) == 200
    assert labels.assign_labels(names[:50]) == assigned[:50]


def test_every_side_differs_without_hue():
    sides = [f"Side {index}" for index in range(MAX_SIDES - 2)] + [ENEMIES, PLAYERS]
    styles = assign_side_styles(sides)
    assert (styles[PLAYERS], styles[ENEMIES]) == SIDE_STYLES[:2]
    for first, second in combinations(styles.values(), 2):
        greys = [Image.new("L", (1, 1), style.colour).getpixel((0, 0)) for style in (first, second)]
        assert first.shape != second.shape or abs(greys[0] - greys[1]) > 100


def test_every_state_of_a_token_differs_in_greyscale():
    plain = TokenStyle("B1", SIDE_STYLES[1])
    styles = [
        *(plain._replace(rank=rank, is_fallen=rank.level >= Rank.DYING.level) for rank in Rank),
        *(plain._replace(**{flag: True}) for flag in ("is_prone", "is_fallen", "is_ready", "is_hidden")),
        *(plain._replace(label=label, portrait=portrait) for label in ("B2", "B11") for portrait in ("", "face")),
    ]
    images = {"face": encode_png(Image.new("RGBA", (8, 8), "green"))}
    pictures = set()
    for style in styles:
        image = Image.new("RGB", (80, 80), "grey")
        draw_tokens(image, [Placement(style, (40, 40), 48)], images)
        pictures.add(image.convert("L").tobytes())
    assert len(pictures) == len(styles)


def test_missing_images_are_drawn_without_until_they_exist():
    scene = MapScene(replace(FLOOR, background="floor"), (replace(ALICE, portrait="face"),))
    assert scene.image_hashes == {"floor", "face"}
    assert picture.render_map(scene) == picture.render_map(MapScene(FLOOR, (ALICE,)))
    images = {
        "floor": encode_png(Image.new("RGB", (3, 3), "red")),
        "face": encode_png(Image.new("RGB", (9, 9), "lime")),
    }
    image = picture.draw_map(scene, images)
    assert crop_cell(image, scene, ALICE.cell).getpixel((36, 36)) == (0, 255, 0)
    assert crop_cell(image, scene, Cell(7, 7)).getpixel((36, 36)) == (255, 0, 0)


def test_marks_are_drawn_on_their_cells():
    scene = MapScene(FLOOR)
    path = tuple(map(parse_cell, ("B2", "B4", "D4")))
    assert list_changed_cells(scene, scene._replace(last_move=MoveTrace(1, path))) == {"B2", "B3", "B4", "C4", "D4"}
    shot = ShotTrace(1, parse_cell("A7"), parse_cell("E7"), is_hit=True)
    assert list_changed_cells(scene, scene._replace(last_shot=shot)) - {"A7", "E7"} == {"B7", "C7", "D7"}
    assert list_changed_cells(scene, scene._replace(reachable_cells=frozenset(path))) == {"B2", "B4", "D4"}
    assert "F6" in list_changed_cells(scene, scene._replace(destinations=(parse_cell("F6"),)))
    visible_cells = frozenset(FLOOR.find_cells(".")) - {parse_cell("H1")}
    assert list_changed_cells(scene, scene._replace(visible_cells=visible_cells)) == {"H1"}


@pytest.mark.parametrize("has_background", [False, True])
def test_nothing_in_unexplored_cells_affects_a_pixel(has_background):
    explored = BattleMap(rows=("..#.????", "....????", ".=..????", "????????"), background="plain" * has_background)
    explored = replace(explored, walls=(Segment(1, 1, 4, 1),))
    furnished = replace(
        explored,
        walls=(Segment(1, 1, 7, 1), Segment(4.03, 0, 4.03, 3)),
        doors=(Door(Segment(1, 3.02, 2, 3.02)),),
        features=(Feature("tree", 4, 1), Feature("car", 0, 3, 2), Feature("water", 4, 2), Feature("dirt", 2, 3)),
        background="marked" * has_background,
    )
    plain = Image.new("RGB", (80, 40), "grey")
    marked = Image.new("RGB", plain.size, "red")
    marked.paste("grey", (0, 0, 40, 30))
    images, scene = {"plain": encode_png(plain), "marked": encode_png(marked)}, MapScene(explored)
    assert list_changed_cells(scene, MapScene(furnished), images) == set()
    unexplored = crop_cell(picture.draw_map(scene, images), scene, Cell(4, 1))
    assert unexplored == Image.new("RGB", unexplored.size, FOG_COLOUR)


def test_player_picture_and_text_are_identical_wherever_an_unseen_enemy_is():
    battle_map = BattleMap(rows=("1...#" + "." * 34 + "2", *("....#" + "." * 35,) * 5))

    def render_outputs(viewer, enemy_cell):
        game = RulesFixture(make_sheet("Alice"), begin=False).apply_action(actions.LoadMap(battle_map, True))
        if enemy_cell:
            game.apply_action(actions.AddNpcs((make_troop("Archer"),)))
            game.apply_action(actions.PlaceFighters(("Archer",), parse_cell(enemy_cell)))
        scene = build_scene(FightView(game.fight, viewer))
        return picture.render_map(scene), description.render_alt_text(scene, ENGLISH)

    assert len({render_outputs(Viewer(), cell) for cell in (None, "F2", "X5")}) == 1
    assert len({render_outputs(Viewer(is_gm=True), cell)[0] for cell in (None, "F2", "X5")}) == 3


def test_scene_highlights_the_side_to_act_or_else_the_mover():
    game = RulesFixture(make_sheet("Alice"), make_sheet("Bob"), make_troop("Thug"))
    assert build_scene(FightView(game.fight, Viewer())) is None
    fight_view = FightView(game.apply_action(actions.LoadMap(get_builtin_maps()["Cave"], False)).fight, Viewer())
    assert build_scene(fight_view).ready_ids == {game["Alice"].id, game["Bob"].id}
    assert build_scene(fight_view, game["Bob"]).ready_ids == {game["Bob"].id}


@pytest.mark.parametrize("seed", range(5))
def test_crop_stays_on_the_map_and_holds_every_cell_that_fits(seed):
    random = Random(seed)
    for _ in range(300):
        width, height, spread = random.randint(1, 100), random.randint(1, 100), random.choice((5, 14, 21, 100))
        left, top = random.randrange(width), random.randrange(height)
        cells = [
            Cell(min(width - 1, left + random.randrange(spread)), min(height - 1, top + random.randrange(spread)))
            for _ in range(6)
        ]
        viewport = choose_viewport(width, height, cells)
        assert 0 <= viewport.left < viewport.right <= min(width, viewport.left + MAX_CROP_CELLS + 2)
        assert 0 <= viewport.top < viewport.bottom <= min(height, viewport.top + MAX_CROP_CELLS + 2)
        assert all(map(viewport.contains_cell, cells[:1] if spread == 100 else cells))


def test_crop_follows_the_last_move_and_points_at_the_rest():
    far_bandit = replace(BANDIT, cell=parse_cell("CA90"))
    scene = MapScene(generate_map(MapStyle.BLANK, 0, (100, 100)), (ALICE, far_bandit))
    scene = scene._replace(last_move=MoveTrace(2, (parse_cell("CA88"), far_bandit.cell)))
    assert description.describe_extent(scene, ENGLISH) == "Map, 100 × 100 cells of 2 m, showing BS81:CJ98"
    assert picture.render_map(scene) != picture.render_map(scene._replace(fighters=(far_bandit,)))
    assert get_viewport(scene._replace(is_cropped=False)) == (0, 0, 100, 100)


def test_uncropped_view_shows_what_is_explored():
    rows = tuple("?" * 40 + ("." if 50 <= row < 56 else "?") * 30 + "?" * 30 for row in range(100))
    assert get_viewport(MapScene(BattleMap(rows=rows), is_cropped=False)) == (38, 44, 72, 62)


def test_overlapping_features_draw_only_the_first():
    scene = MapScene(BattleMap(rows=("====",) * 2, features=(Feature("car", 0, 0, 2),)))
    stacked = replace(scene.battle_map, features=(*scene.battle_map.features, *[Feature("table", 1, 0)] * 1999))
    assert list_changed_cells(scene, MapScene(stacked)) == set()


def test_picture_does_not_depend_on_the_cache_or_on_other_threads():
    scenes = [MapScene(get_builtin_maps()[name], (ALICE, BANDIT)) for name in ("Tavern", "Street")]
    expected = list(map(picture.render_map, scenes))
    IMAGE_CACHE.clear()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(picture.render_map, scenes * 2)) == expected * 2


def test_opening_a_door_changes_only_nearby_chunks():
    closed = get_builtin_maps()["Warehouse"]
    opened = replace(closed, rows=tuple(row.replace("+", "/") for row in closed.rows))
    before, after = (set(terrain.split_viewport(item, get_viewport(MapScene(item)), "")) for item in (closed, opened))
    assert (len(before), len(after - before)) == (9, 2)


@pytest.mark.parametrize("name", get_builtin_maps())
def test_builtin_map_is_drawn_with_every_feature(name):
    battle_map = get_builtin_maps()[name]
    assert battle_map.theme in terrain.THEMES
    assert {feature.kind for feature in battle_map.features} <= PROPS.keys() | TEXTURES.keys()
    image = Image.open(BytesIO(picture.render_terrain(battle_map)))
    assert (image.format, image.size) == ("WEBP", (48 * battle_map.width, 48 * battle_map.height))


def test_every_feature_kind_has_a_drawing_and_names():
    for kind, language in product(get_feature_terrains(), LANGUAGES):
        assert kind in PROPS or kind in TEXTURES
        assert f"map_feature.{kind}" in get_localizer(language)


@pytest.mark.parametrize("size", [(1, 1), (1, 3), (3, 3), (100, 100)])
def test_every_prop_is_drawn_at_any_size(size):
    viewport = Viewport(0, 0, 8, 1)
    for kind in PROPS:
        character = get_feature_terrains().get(kind, Terrain.FLOOR).character
        bare = BattleMap(rows=(character * 100,) * 100, theme="tavern" if kind in ("crates", "rubble") else "")
        furnished = replace(bare, features=(Feature(kind, 0, 0, *size),))
        chunks = [terrain.split_viewport(battle_map, viewport, "")[0] for battle_map in (bare, furnished)]
        assert terrain.draw_chunk(chunks[0], images={}) != terrain.draw_chunk(chunks[1], images={}), kind


def test_drawn_name_keeps_spaces_and_long_vowel_marks():
    assert labels.remove_missing_glyphs("🚗 ｽﾎﾟｰﾂｶｰ　No. 2") == "スポーツカー No. 2"


def test_feature_names_follow_painting():
    tavern = get_builtin_maps()["Tavern"]
    names = [description.get_feature_name(tavern, parse_cell(cell), ENGLISH) for cell in ("C4", "A1", "K3", "F9", "B7")]
    assert names == ["the bar", "the wall", "the door", "the pillar", "the floor"]
    painted = replace(tavern, rows=(*tavern.rows[:3], "#.=.......#....#", *tavern.rows[4:]))
    assert description.get_feature_name(painted, parse_cell("C4"), JAPANESE) == "樽"


def test_text_equivalents():
    scene = MapScene(
        FLOOR, (ALICE, BANDIT, Fighter("Unseen", id=3)), last_shot=ShotTrace(1, ALICE.cell, BANDIT.cell, True)
    )
    assert description.render_alt_text(scene, ENGLISH) == (
        "Yard, 8 × 8 cells of 2 m. Last shot: B2 to G6, a hit. Players: Alice B2. Enemies: **Bandit** 1 G6 (light)."
    )
    assert description.render_listing(scene, JAPANESE) == [
        "● **プレイヤー** Alice `B2`",
        r"◇ **敵** \*\*Bandit\*\* 1 `G6`",
    ]
    crowd = scene._replace(fighters=tuple(replace(ALICE, name="𠮷" * 32, id=index) for index in range(200)))
    assert len(description.render_alt_text(crowd, JAPANESE).encode("utf-16-le")) <= 2 * 1024


def build_chase(vehicles, fighters=()):
    state = FightState(vehicles={vehicle.id: vehicle for vehicle in vehicles})
    fight = Fight(get_standard_rulebook(), state, {fighter.id: fighter for fighter in fighters})
    return chase_track.build_track_scene(FightView(fight, Viewer()))


def test_chase_lists_gaps_from_the_front_and_omits_what_is_hidden():
    vehicles = [
        Vehicle("Van", id=10, position=20, speed=80, driver=1),
        Vehicle("Coupé", id=11, position=65, speed=95, out_of_control=True),
        Vehicle("Bike", id=12, position=20, damage=1),
    ]
    fighters = [Fighter("Alice", id=1, vehicle_id=10), Fighter("Bob", id=2, position=-5)]
    scene = build_chase(vehicles, fighters)
    assert chase_track.render_alt_text(scene, ENGLISH) == (
        "The chase, from the front: Coupé (95 km/h, out of control), Van (80 km/h, 45 m behind), "
        "Bike (wrecked, level), Bob (on foot, 25 m behind)."
    )
    ambusher = Fighter("Sniper", id=3, position=90, presence=Presence.HIDDEN)
    assert build_chase([*vehicles, Vehicle("Tail", id=13, position=0, hidden=True)], [*fighters, ambusher]) == scene
    assert build_chase([Vehicle("Parked", id=10)]) is None


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("vehicle_count", [1, 20])
def test_chase_picture_has_a_bounded_size(language, vehicle_count):
    vehicles = [
        Vehicle("🚗" if index else "車" * 32, id=index + 50, position=index**4) for index in range(vehicle_count)
    ]
    fighters = [Fighter(f"Thug {index}", id=index, vehicle_id=50) for index in range(1, 9)]
    data = chase_track.render_track(build_chase(vehicles, fighters), get_localizer(language))
    assert Image.open(BytesIO(data)).size == (780, 220 if vehicle_count == 1 else 864)
