"""The Map page of the GM panel."""

from tests.support.characters import load_library
from tests.support.game import get_text
from tests.support.maps import create_vtt_file, load_stored_map


async def open_map_page(game):
    await game.gm("gm panel")
    return await game.gm.click_button("Map")


async def select_cells(game, columns, rows):
    await game.gm.select_options("Column", *columns)
    return await game.gm.select_options("Row", *rows)


async def test_lobby_offers_maps_and_loads_one_with_fog(game):
    await game.start_skirmish(begin=False)
    assert "a **Map** works out" in (await game.gm("gm panel")).private
    await game.gm.click_button("Map")
    form = await game.gm.select_options("Choose a map", "Warehouse")
    await game.gm.submit_form(form, fog=True, cell_size="１．５")
    page, _ = game.gm.find_component("Turn fog off")
    assert page.flags.ephemeral
    assert "Warehouse, 16 × 17 cells of 1.5 m" in get_text(page)
    assert [file.filename for file in page.attachments] == ["map.webp"]
    await game.gm.click_button("Turn fog off")
    assert (await game.load_record()).fight.state.fog is None


async def test_generator_form_takes_a_size_and_a_seed(game):
    await game.start_skirmish(begin=False)
    await game.gm("map load", preset="cave 7", size="12x10")
    expected_map = await load_stored_map(game)
    await open_map_page(game)
    await game.gm.click_button("Clear map")
    assert await load_stored_map(game) is None
    form = await game.gm.select_options("Choose a map", "Random cave")
    assert "at least 1" in (await game.gm.submit_form(form, cell_size="0.5")).error
    await game.gm.submit_form(await game.gm.select_options("Choose a map", "Random cave"), size="12×10", seed="7")
    assert await load_stored_map(game) == expected_map


async def test_uploaded_map_is_saved_and_chosen_again(game):
    await game.start_skirmish(begin=False)
    await open_map_page(game)
    form = await game.gm.click_button("Upload")
    assert "cut short" in (await game.gm.submit_form(form, file=[("Inn.dd2vtt", create_vtt_file()[:200])])).error
    await game.gm.submit_form(await game.gm.click_button("Upload"), file=[("Inn.dd2vtt", create_vtt_file())])
    await game.gm.submit_form(await game.gm.click_button("Save"), name="Lodge")
    assert "**Lodge** is in your library" in get_text(game.gm.find_component("Save")[0])
    await game.gm.click_button("Change map")
    await game.gm.submit_form(await game.gm.select_options("Choose a map", "Lodge"))
    assert (await load_library(game.gm)).maps == (await load_stored_map(game),)


async def test_selected_cells_are_painted_and_take_fighters_after_a_restart(game, start_map_fight):
    await start_map_fight()
    await open_map_page(game)
    assert "**A1:C1**" in (await select_cells(game, "CA", "1")).private
    await game.restart_bot()
    assert "A1:C1: wall" in (await game.gm.select_options("🖌️", "Wall")).public
    assert (await load_stored_map(game)).rows[0] == "###.#....."
    await game.gm.select_options("Column", "B")
    response = await game.gm.select_options("📍", "Ben")
    assert "Nobody can stand at B1" in response.private
    await game.gm.select_options("Row", "5")
    assert "**B5** Ben" in (await game.gm.select_options("📍", "Ben")).private


async def test_door_is_opened_and_locked(game, start_map_fight):
    await start_map_fight()
    await open_map_page(game)
    await game.gm.select_options("🚪", "E2")
    assert "Close" in (await game.gm.click_button("Open")).labels
    response = await game.gm.click_button("Lock")
    assert "**E2** locked door" in response.private
    assert "Unlock" in response.labels
    assert "is locked" in (await game.aki("map door")).error


async def test_axis_of_a_large_map_is_paged(game):
    await game.start_skirmish()
    await game.gm("map load", size="100x100")
    await open_map_page(game)
    await game.gm.select_options("Column", "More")
    assert "**AB3**" in (await select_cells(game, ["AB"], "3")).private


async def test_cursor_that_is_off_a_replaced_map_paints_nothing(game, start_map_fight):
    await start_map_fight()
    await open_map_page(game)
    await select_cells(game, "AJ", "1")
    await game.gm("map load", size="4x4")
    expected_map = await load_stored_map(game)
    assert (await game.gm.select_options("🖌️", "Wall")).private.startswith("⛔")
    assert await load_stored_map(game) == expected_map


async def test_former_gm_cannot_use_the_page(game, start_map_fight):
    await start_map_fight(has_fog=True)
    await open_map_page(game)
    await game.admin("setup takeover")
    await game.admin("gm kick", user=game.gm)
    for label in ("Turn fog off", "Save", "Change map", "Clear map"):
        assert "Only a GM" in (await game.gm.click_button(label)).error
    assert "Only a GM" in (await game.gm.select_options("Column", "A")).error
