"""Light and the neutral side, by command and from the GM panel."""

import pytest
from PIL import ImageStat

from bot.formats.exporting import write_library
from bot.views.images.battle_map.picture import draw_map
from bot.views.images.battle_map.scene import MapScene, assign_side_styles
from bot.views.images.battle_map.tokens import NEUTRAL_STYLE, SIDE_STYLES
from rules.core.enums import ENEMIES, NEUTRAL, PLAYERS, Light
from rules.model.battle_map import BattleMap
from rules.model.catalogue import Catalogue, Encounter, Troop
from rules.model.sheet import Sheet
from tests.bot.commands.gm.test_panel import SELECT, PanelUser, add_entry, list_option_labels
from tests.support.files import import_file
from tests.support.forms import submit_changes
from tests.support.game import get_components, read_files
from tests.support.map_game import YARD

DARK_LINE = "🌙 Darkness: −3 to every attack"
SIDE_MENU = "Move to another side"


async def start_with_hostage(game, *, begin=True, **hostage_options):
    await game.start_skirmish(begin=begin)
    return await game.gm("gm add", template="Civilian", name="Hostage", side="Neutral", **hostage_options)


async def open_panel(game):
    await game.gm("gm panel")
    return PanelUser(game, game.gm.actor, game.gm.channel)


async def get_light(game):
    return (await game.load_record()).fight.state.light


async def test_light_is_announced_shown_on_the_board_and_undone(game):
    await game.start_skirmish()
    assert DARK_LINE in (await game.gm("gm scene", light="dark")).public
    assert DARK_LINE in game.get_board_text()
    await game.gm("gm undo")
    assert await get_light(game) is Light.BRIGHT
    assert "Darkness" not in game.get_board_text()


async def test_light_is_in_the_odds_the_calculation_and_the_log(game, dice):
    await game.start_skirmish()
    await game.gm("gm scene", light="dark")
    assert "40%" in (await game.gm("odds", as_="Aki", target="Bandit 1")).private
    dice.queue_rolls(attack=41)
    await game.aki("attack", target="Bandit 1")
    assert not (await game.get_fighter("Bandit 1")).wounds
    assert "darkness −3" in (await game.aki.click_button("Details")).private
    (log,) = (await read_files(await game.aki("fight log", format="md"))).values()
    assert DARK_LINE in log.decode()


async def test_only_a_gm_sets_the_light(game):
    await game.start_skirmish()
    assert "GM" in (await game.aki("gm scene", light="dark")).error


async def test_panel_sets_the_light(game):
    await game.start_skirmish()
    gm = await open_panel(game)
    await gm.click_button("More")
    assert DARK_LINE in (await gm.select_options("Lighting", "🌙")).private
    assert await get_light(game) is Light.DARK


@pytest.mark.parametrize("name", ["Neutral", "nEUTRAL", "Ｎｅｕｔｒａｌ", "中立"])
async def test_neutral_side_has_a_name_in_each_language(game, name):
    await game.start_skirmish()
    await game.gm("gm add", name="Hostage", side=name)
    assert (await game.get_fighter("Hostage")).is_neutral
    assert "**Neutral** · takes no turn" in game.get_board_text()


async def test_japanese_board_shows_the_light_and_the_neutral_side(game):
    game.switch_to_japanese()
    await start_with_hostage(game)
    await game.gm("gm scene", light="dim")
    assert "🕯️ 薄暗い：すべての攻撃に−1" in game.get_board_text()
    assert "**中立** · 手番なし" in game.get_board_text()


async def test_neutral_side_is_suggested_only_where_it_is_allowed(game):
    await start_with_hostage(game, begin=False)
    assert await game.gm.get_suggestions("gm add", "side") == ["Players", "Enemies", "Neutral"]
    for command, option in (("fight join", "side"), ("gm begin", "first"), ("gm auto", "side")):
        assert await game.gm.get_suggestions(command, option) == ["Players", "Enemies"]
    assert "takes no turn" in (await game.gm("gm begin", first="Neutral")).error
    assert "takes no turn" in (await game.gm("gm auto", side="Neutral")).error


async def test_player_cannot_join_as_neutral(game):
    await game.gm("fight start")
    assert "Nobody can join as Neutral" in (await game.aki("fight join", name="Aki", brawl=1, side="中立")).error


async def test_saved_side_that_is_named_neutral_stays_an_ordinary_side(game):
    library = Catalogue(encounters=(Encounter("Border", troops=(Troop(Sheet("Swiss"), side="Neutral"),)),))
    await game.gm("library import", file=("library.json", write_library(library, "json", "en")))
    await game.start_skirmish()
    await game.gm("gm add", template="Border")
    await game.gm("gm add", name="Reserve", side="neutral")
    assert [(await game.get_fighter(name)).side for name in ("Swiss", "Reserve")] == ["Neutral", "Neutral"]


async def test_gm_moves_a_fighter_into_and_out_of_the_neutral_side(game):
    await game.start_skirmish()
    assert "Enemies → **Neutral**" in (await game.gm("gm set", target="Bandit 1", field="side", value="Neutral")).public
    gm = await open_panel(game)
    await gm.select_options(SELECT, "Bandit 1")
    assert list_option_labels(gm, SIDE_MENU) == ["Players", "Enemies"]
    await gm.select_options(SIDE_MENU, "Players")
    assert (await game.get_fighter("Bandit 1")).side == PLAYERS
    await gm.select_options(SELECT, "Bandit 2")
    assert "One side is left: Players" in (await gm.select_options(SIDE_MENU, "Neutral")).public
    await game.gm("gm undo")
    assert (await game.get_fighter("Bandit 2")).side == ENEMIES


async def test_panel_adds_a_neutral(game):
    await game.start_skirmish()
    await add_entry(await open_panel(game), "Thug", side=[NEUTRAL])
    assert (await game.get_fighter("Thug")).is_neutral


async def test_hidden_neutral_side_is_not_disclosed(game):
    assert not (await start_with_hostage(game, hidden=True)).public
    assert "Neutral" not in game.get_board_text()
    assert "Ambush" not in (await game.gm("gm panel")).labels


async def test_board_does_not_offer_the_end_because_of_a_neutral(game):
    await game.gm("fight start")
    await game.aki("fight join", name="Aki", brawl=1)
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm("gm begin")
    labels = [component.label for component in get_components(game.get_board())]
    await game.gm("gm add", name="Hostage", side="Neutral")
    assert [component.label for component in get_components(game.get_board())] == labels


async def test_tapped_attack_on_a_neutral_needs_confirmation(game):
    await start_with_hostage(game)
    suggestions = await game.aki.get_suggestions("attack", "target")
    assert suggestions[2:] == ["Hostage · Neutral", "Ben · Players"]
    await game.aki.click_button("Attack")
    assert "no enemy of Aki: **Hostage**" in (await game.aki.select_options("Target", "Hostage")).private
    response = await game.aki.click_button("Attack!")
    assert "Attack a neutral?" in response.private and not response.public
    assert "Aki → Hostage" in (await game.aki.click_button("Attack anyway")).public


async def test_neutral_is_not_the_default_actor_of_a_gm(game):
    await start_with_hostage(game)
    await game.gm("gm remove", target="Bandit 2")
    await game.gm("gm next")
    assert "Bandit 1 → Hostage" in (await game.gm("attack", target="Hostage")).public


async def test_auto_plays_every_npc_side_but_the_neutral_one(game):
    await start_with_hostage(game)
    await game.gm("gm auto")
    assert (await game.load_record()).access.auto_levels.keys() == {ENEMIES}


async def test_encounter_saved_from_a_fight_keeps_its_light_and_neutrals(game):
    await start_with_hostage(game)
    await game.gm("gm scene", light="dark")
    page = (await game.gm("library create", kind="encounter", name="Bank")).private
    assert "Hostage ×1 (Neutral)" in page and "🌙 Darkness" in page
    await game.gm.click_button("Edit")
    await submit_changes(game.gm, await game.gm.click_button("Scene"), lighting=["dim"])
    await game.gm("gm remove", target="Hostage")
    await game.gm("gm add", template="Bank")
    assert await get_light(game) is Light.DIM
    fighters = (await game.load_record()).fight.fighters.values()
    assert [fighter.group for fighter in fighters if fighter.is_neutral and fighter.is_on_field] == ["Hostage"]


@pytest.mark.parametrize(("file_format", "language"), [("json", "en"), ("csv", "en"), ("csv", "ja")])
def test_light_and_neutral_troops_survive_an_export(file_format, language):
    troops = Troop(Sheet("Clerk"), 2, is_neutral=True), Troop(Sheet("Swiss"), side="Neutral")
    library = Catalogue(npcs=(Sheet("Clerk"),), encounters=(Encounter("Bank", troops=troops, light=Light.DIM),))
    assert import_file(write_library(library, file_format, language), f"library.{file_format}").content == library


def test_map_picture_darkens_with_the_light():
    scenes = (MapScene(BattleMap("Yard", rows=YARD), light=light) for light in Light)
    bright, dim, dark = (ImageStat.Stat(draw_map(scene).convert("L")).mean[0] for scene in scenes)
    assert bright > dim > dark


def test_neutral_side_has_its_own_token_style():
    styles = assign_side_styles([NEUTRAL, PLAYERS, ENEMIES, "Wildlife"])
    assert list(styles.values()) == [NEUTRAL_STYLE, *SIDE_STYLES[:3]]
