"""The board carries the picture of its map or chase, and no result waits for it."""

import asyncio
import threading

import discord
import pytest

from bot.sessions.maps import pictures
from bot.views.images.battle_map import picture
from tests.support.game import get_components, get_text, is_board, list_alt_texts
from tests.support.map_game import YARD, start_map_skirmish

CELLS = {"Aki": "A3", "Ben": "B3", "Bandit 1": "H3", "Bandit 2": "P10"}


@pytest.fixture
def drawn_scenes(monkeypatch):
    """Return a list of each scene that is drawn from now on, after clearing the cache of pictures."""
    scenes, render_map = [], picture.render_map

    def record_scene(scene, images):
        assert threading.current_thread() is not threading.main_thread()
        scenes.append(scene)
        return render_map(scene, images)

    pictures.PICTURE_CACHE.clear()
    monkeypatch.setattr(picture, "render_map", record_scene)
    return scenes


async def read_board_picture(game):
    (attachment,) = game.get_board().attachments
    return await attachment.read()


async def test_board_shows_the_map_and_names_each_cell(game):
    await start_map_skirmish(game, YARD, CELLS)
    _card, *rows = game.get_board().components
    row_labels = [[button.label for button in row.children] for row in rows]
    assert row_labels == [["Attack", "Move"], ["Manoeuvre", "Other action"], ["Pass", "Menu", "GM"]]
    assert all(text in game.get_board_text() for text in ("📍A3", "📍P10", "Yard · 2 m a cell"))
    first_picture = await read_board_picture(game)
    await game.aki("move", to="a5")
    assert "📍A5" in game.get_board_text() and "Last move: A3 to A5" in list_alt_texts(game)[-1]
    assert await read_board_picture(game) != first_picture
    await game.gm("gm undo")
    assert await read_board_picture(game) == first_picture
    assert sum(map(is_board, game.channel.history())) == 1 and is_board(game.channel.history()[-1])


async def test_board_with_a_prompt_has_seven_buttons_and_the_menu_has_pass(game):
    await start_map_skirmish(game, YARD, CELLS)
    await game.ben("attack", target="Aki")
    assert [button.custom_id.partition(":")[0] for button in get_components(game.get_board())] == [
        *("guard", "attack", "move", "manoeuvre", "other", "menu", "gm_panel")
    ]
    assert "Pass" in (await game.aki.click_button("Menu")).labels


async def test_unchanged_picture_is_neither_redrawn_nor_uploaded(game, drawn_scenes):
    await start_map_skirmish(game, YARD, CELLS)
    (attachment,), counts = game.get_board().attachments, (len(drawn_scenes), len(list_alt_texts(game)))
    await game.gm("gm scene", weather="rain")
    assert "rain" in game.get_board_text() and (len(drawn_scenes), len(list_alt_texts(game))) == counts
    assert [file.id for file in game.get_board().attachments] == [attachment.id]


async def test_picture_is_uploaded_again_if_discord_does_not_find_it(game):
    await start_map_skirmish(game, YARD, CELLS)
    expected_picture = await read_board_picture(game)
    view = discord.ui.LayoutView().add_item(discord.ui.TextDisplay("Stripped"))
    await (
        game.env.bot.get_partial_messageable(game.channel.id)
        .get_partial_message(game.get_board().id)
        .edit(view=view, attachments=[], allowed_mentions=discord.AllowedMentions.none())
    )
    await game.gm("gm scene", weather="rain")
    assert "rain" in game.get_board_text() and await read_board_picture(game) == expected_picture


async def test_failed_picture_leaves_a_working_text_board(game, monkeypatch):
    await start_map_skirmish(game, YARD, CELLS)
    pictures.PICTURE_CACHE.clear()
    with monkeypatch.context() as patch:
        patch.setattr(picture, "render_map", lambda scene, images: 1 / 0)
        await game.aki("move", to="A5")
        assert "📍A5" in game.get_board_text() and not game.get_board().attachments
        assert "Behind" in (await game.ben.click_button("Move")).private
    await game.aki("do pass")
    assert game.get_board().attachments


async def test_results_do_not_wait_for_a_picture_and_the_last_state_is_shown(game, monkeypatch):
    await start_map_skirmish(game, YARD, CELLS)
    released, render_picture = asyncio.Event(), pictures.render_picture

    async def render_after_release(*arguments):
        await game.env.external_wait(released.wait(), reason="the picture is held back")
        return await render_picture(*arguments)

    monkeypatch.setattr(pictures, "render_picture", render_after_release)
    assert "to A5" in (await game.aki("move", to="A5")).public
    for user in (game.aki, game.ben):
        assert "pass" in (await user("do pass")).public
    await game.gm("move", to="H5", as_="Bandit 1")
    assert "📍A3" in game.get_board_text()
    released.set()
    await game.env.settle()
    assert "📍H5" in game.get_board_text() and "H3 to H5" in list_alt_texts(game)[-1]
    assert game.get_board().id == game.channel.history()[-1].id


async def test_board_that_is_a_response_gains_its_picture_also_after_a_restart(game):
    await start_map_skirmish(game, YARD, CELLS)
    expected_picture = await read_board_picture(game)
    await game.restart_bot()
    (board,) = (await game.aki("fight board")).messages
    assert game.get_board().id == board.id and await read_board_picture(game) == expected_picture


async def test_chase_board_shows_its_track(game):
    await game.start_skirmish()
    assert not game.get_board().attachments
    await game.gm("gm vehicle", model="car", driver="Aki", position=0)
    assert len(game.get_board().attachments) == 1 and "Move" not in get_text(game.get_board())
    assert "car" in list_alt_texts(game)[-1].lower()
