import base64
import json

import pytest
from sqlalchemy import select

from bot.store import image_cleanup, images
from bot.store.schema import images as image_table
from rules.core.errors import UserError
from tests.support.characters import end_fight, get_saved_character, load_library, read_exported_file
from tests.support.game import read_files
from tests.support.guilds import dump_tables
from tests.support.pictures import create_picture, get_dominant_channel


async def upload_portrait(user, colour="red", **options):
    return await user("portrait set", picture=("face.png", create_picture(colour)), **options)


async def get_spoken_colour(user, **options):
    """Return the colour of the portrait on the speech card of `user`, or None if it has none."""
    data = (await read_files(await user("say", text="Hello", **options))).get("portrait.webp")
    return data and get_dominant_channel(data)


async def list_hashes(game):
    return {row.hash for row in await game.sessions.store.database.fetch_rows(select(image_table.c.hash))}


async def test_a_characters_portrait_is_set_replaced_and_removed_even_during_a_fight(game):
    await game.aki("character create", name="Hero")
    assert "saved character" in (await upload_portrait(game.aki)).private
    await game.gm("fight start")
    await game.aki("fight join")
    assert await get_spoken_colour(game.aki) == "red"
    response = await upload_portrait(game.aki.in_channel(game.guild.create_text_channel("other")), "blue")
    assert not response.public
    await game.restart_bot()
    assert await get_spoken_colour(game.aki) == "blue"
    await end_fight(game.gm)
    assert await get_spoken_colour(game.aki) == "blue"
    assert "removed" in (await game.aki("portrait remove")).private
    assert await get_spoken_colour(game.aki) is None


async def test_a_portrait_survives_undo_and_does_not_break_a_claim(game):
    await game.aki("character create", name="Hero")
    await game.gm("fight start")
    await game.aki("fight join")
    await game.gm("gm set", target="Hero", field="wounds", value="light")
    await upload_portrait(game.aki)
    await game.gm("gm undo")
    assert await get_spoken_colour(game.aki) == "red"
    await game.gm("gm undo")
    assert (await get_saved_character(game.aki, "Hero")).fight_id is None
    await game.gm("gm redo", steps=2)
    assert (await get_saved_character(game.aki, "Hero")).fight_id is not None
    assert (await game.get_fighter("Hero")).wounds


async def test_npcs_take_a_portrait_in_the_library_or_as_a_group(game):
    await game.start_skirmish()
    assert "Bandit" in (await upload_portrait(game.gm)).error
    assert "2 fighters" in (await upload_portrait(game.gm, name="Bandit")).private
    await game.gm("library create", kind="npc", name="Boss")
    await upload_portrait(game.gm, "blue", name="Boss")
    await game.gm("gm add", template="Boss")
    assert [await get_spoken_colour(game.gm, as_=name) for name in ("Bandit 2", "Boss")] == ["red", "blue"]


async def test_a_player_changes_only_their_own_and_a_gm_removes_any(game):
    await game.start_skirmish()
    assert await game.aki.get_suggestions("portrait set", "name") == ["Aki"]
    assert "Bandit" in (await upload_portrait(game.aki, name="Bandit")).error
    await upload_portrait(game.aki)
    await game.gm("portrait remove", name="Aki")
    assert await get_spoken_colour(game.aki) is None


async def test_a_damaged_upload_keeps_the_old_portrait(game):
    await game.aki("character create", name="Hero")
    await upload_portrait(game.aki)
    assert "damaged" in (await game.aki("portrait set", picture=("face.png", create_picture()[:200]))).error
    assert await get_spoken_colour(game.aki) == "red"


@pytest.mark.parametrize("file_format", ["json", "csv"])
async def test_files_hold_no_portrait_and_importing_over_an_entry_keeps_it(game, file_format):
    await game.gm("character create", name="Hero")
    await game.gm("library create", kind="npc", name="Boss")
    for name in ("Hero", "Boss"):
        await upload_portrait(game.gm, name=name)
    await game.gm("library create", kind="encounter", name="Lair", troops="Boss")
    (portrait,) = await list_hashes(game)
    for group in ("character", "library"):
        file = await read_exported_file(await game.gm(f"{group} export", format=file_format))
        assert portrait.encode() not in file[1]
        assert "⛔" not in (await game.gm(f"{group} import", file=file, replace=True)).private
    assert [await get_spoken_colour(game.gm, as_=name) for name in ("Hero", "Boss")] == ["red", "red"]


async def test_a_hash_in_an_imported_file_is_ignored(game):
    await game.aki("character create", name="Hero")
    await upload_portrait(game.aki)
    (portrait,) = await list_hashes(game)
    sheet = {"name": "Copy", "portrait": portrait}
    document = {"format": 1, "npcs": [sheet], "encounters": [{"name": "Lair", "troops": [{"sheet": sheet}]}]}
    await game.ben("library import", file=("library.json", json.dumps(document).encode()))
    library = await load_library(game.ben)
    assert (library.npcs[0].portrait, library.encounters[0].troops[0].sheet.portrait) == ("", "")
    store = game.sessions.store.images
    assert await store.load_image(game.guild.id, portrait)
    assert await store.load_image(game.guild.id + 1, portrait) is None


async def test_quotas_count_each_image_once(game, monkeypatch):
    monkeypatch.setattr(images, "MAX_USER_BYTES", 2 * images.MIN_CHARGED_BYTES)
    monkeypatch.setattr(images, "MAX_GUILD_BYTES", 3 * images.MIN_CHARGED_BYTES)
    add_image = game.sessions.store.images.add_image
    for guild_id, owner_id, data in ((1, 1, b"a"), (1, 1, b"b"), (1, 1, b"a"), (1, 2, b"a"), (2, 1, b"c")):
        await add_image(guild_id, owner_id, data, 0)
    for owner_id, reason in ((1, "image.user_quota"), (2, "image.guild_quota")):
        with pytest.raises(UserError, match=reason):
            await add_image(1, owner_id, b"c", 0)
    assert len(await list_hashes(game)) == 4


async def test_cleanup_keeps_recent_images_and_those_of_sheets_and_old_fights(game):
    await game.start_skirmish()
    await upload_portrait(game.ben)
    await game.ben("portrait remove")
    await end_fight(game.gm)
    await game.gm("library create", kind="npc", name="Boss")
    await upload_portrait(game.gm, name="Boss")
    await game.aki("character create", name="Hero")
    await upload_portrait(game.aki)
    replaced = (await get_saved_character(game.aki, "Hero")).sheet.portrait
    await upload_portrait(game.aki, "blue")
    all_hashes = await list_hashes(game)
    await game.env.bot.privacy.delete_unused_images()
    assert await list_hashes(game) == all_hashes and len(all_hashes) == 4
    await game.env.advance_time(image_cleanup.GRACE_PERIOD_SECONDS + 1)
    await game.env.bot.privacy.delete_unused_images()
    assert await list_hashes(game) == all_hashes - {replaced}
    assert await game.sessions.store.images.load_image(game.guild.id, replaced) is None


async def test_a_users_images_and_speech_are_counted_exported_and_erased(game):
    await game.start_skirmish()
    data = (await read_files(await upload_portrait(game.aki)))["portrait.webp"]
    portrait = (await game.get_fighter("Aki")).portrait
    await upload_portrait(game.ben)
    await game.ben("say", text="Kept")
    await game.aki("say", text="Private one")
    await game.aki("do pass", say="Private two")
    await game.gm("gm undo")
    assert "pictures: **1**" in (await game.aki("privacy show")).private
    _, export = await read_exported_file(await game.aki("privacy export"))
    assert all(text in export for text in (base64.b64encode(data), b"Private one", b"Private two"))
    await game.aki("privacy erase")
    await game.aki.click_button("Erase my data")
    stored = repr(await dump_tables(game))
    assert "Private" not in stored and portrait not in stored and "Kept" in stored
    assert await game.sessions.store.images.load_image(game.guild.id, portrait) is None
    assert await get_spoken_colour(game.ben) == "red"
    assert "⛔" not in (await game.gm("gm redo")).private


async def test_a_servers_export_has_only_the_readers_images_and_its_erasure_removes_all(game):
    for user in (game.admin, game.aki):
        await user("character create", name="Hero")
        await upload_portrait(user)
    hashes = await list_hashes(game)
    _, export = await read_exported_file(await game.admin("setup export"))
    records = [record for record in map(json.loads, export.splitlines()) if record["record"] == "image"]
    assert [record["owner"] for record in records] == [str(game.admin.id)]
    await game.admin("setup erase")
    await game.admin.click_button("Erase")
    assert [await game.sessions.store.images.load_image(game.guild.id, key) for key in hashes] == [None, None]
