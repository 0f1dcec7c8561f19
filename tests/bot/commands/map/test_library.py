"""Maps, and encounters that have one, in the library."""

import base64
import json

import pytest
from msgspec.structs import replace

from bot.store import image_cleanup
from tests.support.characters import end_fight, load_library
from tests.support.game import read_files
from tests.support.guilds import dump_tables
from tests.support.maps import create_vtt_file, load_stored_map
from tests.support.pictures import get_dominant_channel


@pytest.fixture(autouse=True)
async def load_imported_map(game):
    await game.start_skirmish(begin=False)
    await game.gm("map load", file=("Inn.dd2vtt", create_vtt_file()))
    await game.gm("map place", fighter="Bandit 1", cell="H2")
    await game.gm("map place", fighter="Aki", cell="B7")
    await game.gm("map door", cell=(await game.gm.get_suggestions("map door", "cell"))[0], action="lock")


async def has_background(response):
    return get_dominant_channel((await read_files(response))["map.webp"], (60, 330)) == "blue"


async def export_file(user, **options):
    (file,) = (await read_files(await user("library export", **options))).items()
    return file


async def test_saved_map_is_listed_shown_loaded_and_deleted(game):
    expected_map = await load_stored_map(game)
    assert "**Inn** is in your library" in (await game.gm("map save")).private
    assert "already has a map called Inn" in (await game.gm("map save")).error
    assert "Inn" in (await game.gm("library list", kind="map")).private
    response = await game.gm("library show", name="inn")
    assert "10 × 10 cells of 2 m" in response.private
    assert await has_background(response)
    await game.gm("map load", preset="Tavern")
    await game.restart_bot()
    assert (await game.gm.get_suggestions("map load", "preset"))[:2] == ["Inn", "Tavern"]
    await game.gm("map load", preset="inn")
    assert await load_stored_map(game) == expected_map
    await game.gm("library delete", name="Inn")
    await game.gm.click_button("Delete")
    assert (await load_library(game.gm)).maps == ()


async def test_names_resolve_to_own_then_builtin_then_shared(game):
    await game.gm("map save", name="Tavern")
    await game.gm("map save", name="Cave 42")
    await game.gm("library share", name="Tavern")
    for preset in ("Tavern", "cave 42"):
        await game.gm("map load", preset=preset)
        assert (await load_stored_map(game)).walls
    other_gm = game.admin.in_channel(game.guild.create_text_channel("other"))
    await other_gm("fight start")
    await other_gm("map load", preset="Tavern")
    assert not (await game.load_record(other_gm.channel)).fight.state.battle_map.walls
    (shared_label,) = (label for label in await other_gm.get_suggestions("map load", "preset", "Tav") if "#" in label)
    await other_gm("map load", preset=shared_label)
    assert await has_background(await other_gm("map show"))
    assert "Cave 42" not in await other_gm.get_suggestions("map load", "preset")


async def test_player_cannot_read_a_shared_map_during_a_fight(game):
    await game.gm("map save")
    await game.gm("library share", name="Inn")
    for command in ("library show", "library export"):
        assert "You are a player" in (await game.aki(command, name="Inn")).error
    assert "16 × 16" in (await game.aki("library show", name="Tavern")).private


async def test_map_is_edited_and_copied(game):
    await game.gm("library create", kind="map", name="Inn")
    assert await game.gm.get_suggestions("library edit", "field", name="Inn") == ["name", "metres per cell"]
    assert "1" in (await game.gm("library edit", name="Inn", field="cell_size", value="0")).error
    await game.gm("library editor", name="Inn")
    await game.gm.submit_form(await game.gm.click_button("Figures"), name="Lodge", cell_size="１．５")
    expected_map = replace(await load_stored_map(game), name="Lodge", cell_size=1.5)
    assert (await load_library(game.gm)).maps == (expected_map,)
    await game.gm("library editor")
    await game.gm.select_options("Kind", "🗺️")
    await game.gm.submit_form(await game.gm.click_button("Start blank"), name="Empty")
    assert [entry.width for entry in (await load_library(game.gm)).maps] == [16, 10]


async def save_map_and_encounter(game):
    await game.gm("map fog")
    await game.gm("map save")
    await game.gm("library create", kind="encounter", name="Raid")
    return await load_library(game.gm)


async def test_json_export_carries_maps_backgrounds_and_positions_to_another_user(game):
    await save_map_and_encounter(game)
    original_map, file = await load_stored_map(game), await export_file(game.gm)
    assert original_map.background.encode() not in file[1]
    assert len(json.loads(file[1])["backgrounds"]) == 1
    await end_fight(game.gm)
    await game.admin("library import", file=file)
    await game.admin("library edit", name="Raid", field="troops", value="Bandit x3")
    assert await has_background(await game.admin("library show", name="Inn"))
    await game.admin("fight start")
    await game.aki("fight join", name="Aki")
    await game.ben("fight join", name="Ben")
    await game.admin("gm add", template="Raid")
    assert replace(await load_stored_map(game), background=original_map.background) == original_map
    assert (await game.load_record()).fight.state.fog
    cells = {(fighter.group, fighter.cell.name) for fighter in (await game.load_record()).fight.fighters.values()}
    assert cells >= {("Aki", "B7"), ("Bandit", "H2")}
    assert await has_background(await game.admin("map show"))


@pytest.mark.parametrize("locale", ["en-US", "ja"])
async def test_csv_import_over_an_entry_keeps_its_map_and_background(game, locale):
    expected_library = await save_map_and_encounter(game)
    response = await game.gm.set_locale(locale)("library export", format="csv")
    assert "JSON" in response.private
    await game.gm("library import", file=next(iter((await read_files(response)).items())), replace=True)
    assert await load_library(game.gm) == expected_library


async def test_csv_cell_may_hold_a_text_map(game):
    await game.gm("library import", file=("maps.csv", b'name,map\nHall,"1..#\n...2"\n'))
    assert (await load_library(game.gm)).maps[0].rows == ("1..#", "...2")


@pytest.mark.parametrize(
    ("document", "expected_error"),
    [
        ({"maps": [{"name": "A", "rows": ["..", "."]}]}, "Row 2 of the map has 1 cells"),
        ({"maps": [{"name": "A"}]}, "no cells"),
        ({"encounters": [{"name": "A", "battle_map": {"rows": [".x"]}}]}, "at B1 is not a kind of terrain"),
        (
            {"maps": [{"name": "A", "rows": [".."]}], "backgrounds": [{"maps": ["A"], "image": "AAAA"}]},
            "background of A is damaged",
        ),
        ({"backgrounds": [{}] * 17}, "16"),
        ({"backgrounds": [], "maps": [{"name": "x" * 2**20}]}, "over 1 MiB"),
        ({"backgrounds": [{"image": base64.b64encode(bytes(7 * 2**20)).decode()}]}, "over 8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_invalid_map_in_a_library_file_is_refused(game, document, expected_error):
    file = ("library.json", json.dumps({"format": 1, **document}).encode())
    assert expected_error in (await game.gm("library import", file=file)).error
    assert (await load_library(game.gm)).maps == ()


async def clean_up_images(game):
    database, timestamp = game.sessions.store.database, 2**40
    for guild_id, image_hash in await image_cleanup.list_candidates(database, timestamp):
        await image_cleanup.delete_if_unused(database, guild_id, image_hash, timestamp)
    game.sessions.store.images.clear_cache()


async def test_cleanup_keeps_a_background_that_only_an_undone_or_past_step_has(game):
    image_hash = (await load_stored_map(game)).background
    await game.gm("map clear")
    await end_fight(game.gm)
    await clean_up_images(game)
    assert await game.sessions.store.images.load_image(game.guild.id, image_hash)


@pytest.mark.parametrize("name", ["Inn", "Raid"])
async def test_cleanup_keeps_a_background_until_its_last_entry_is_deleted(game, name):
    await save_map_and_encounter(game)
    await game.admin("library import", file=await export_file(game.gm, name=name))
    library = await load_library(game.admin)
    (battle_map,) = library.maps or [library.encounters[0].battle_map]
    await clean_up_images(game)
    assert await game.sessions.store.images.load_image(game.guild.id, battle_map.background)
    await game.admin("library delete", name=name)
    await game.admin.click_button("Delete")
    await clean_up_images(game)
    assert await game.sessions.store.images.load_image(game.guild.id, battle_map.background) is None


async def export_records(user, command):
    files = await read_files(await user(command))
    return [json.loads(line) for data in files.values() for line in data.splitlines()]


async def test_server_export_has_only_shared_maps(game):
    await game.gm("map save", name="Secret")
    await game.gm("map save", name="Shared")
    await game.gm("library share", name="Shared")
    records = await export_records(game.admin, "setup export")
    assert [record["entry"]["name"] for record in records if record["record"] == "library"] == ["Shared"]


async def test_privacy_exports_and_erases_a_map_and_its_background(game):
    await game.gm("map save")
    records = {record["record"]: record for record in await export_records(game.gm, "privacy export")}
    assert records["library"]["entry"]["background"] == records["image"]["hash"]
    await game.gm("privacy erase")
    await game.gm.click_button("Erase")
    assert (await load_library(game.gm)).maps == ()
    assert str(game.gm.id) not in str(await dump_tables(game))
    assert not await has_background(await game.aki("map show"))
