"""Custom manoeuvres: authoring them in the library, and putting them on sheets and fighters."""

import json

import pytest
from msgspec.structs import replace

from bot.locales import LANGUAGES, get_localizer
from bot.views.pages.editor import SECTIONS
from rules.core.enums import Payload, WeaponClass
from rules.mechanics.manoeuvres.lookup import list_manoeuvres
from rules.model import manoeuvres as model
from rules.model.manoeuvre_authoring import get_manoeuvre_templates, list_shipped_manoeuvres
from rules.model.manoeuvres import Affects, CombatManoeuvre, Opposition
from tests.bot.commands.library.test_editor import edit_section, load_library, load_npc, open_copy
from tests.support.forms import submit_changes
from tests.support.game import get_text

BREATH = CombatManoeuvre(
    "Frost",
    affects=Affects.AREA,
    opposition=Opposition.DIFFICULTY,
    abilities=("shoot",),
    range=10,
    blast=3,
    effects=(model.BlowEffect(12), model.PostureEffect()),
)


async def create_breath(user):
    return await user("library create", kind="manoeuvre", name="Frost", effects="blow 12, prone", range_=10, blast=3)


async def load_manoeuvre(user):
    (manoeuvre,) = (await load_library(user)).manoeuvres
    return manoeuvre


def list_names(sheet):
    return [manoeuvre.name for manoeuvre in sheet.manoeuvres]


async def test_manoeuvre_made_by_tapping_equals_one_made_by_command(game):
    response = await create_breath(game.ben)
    assert "A crushing blow of 12" in response.private and "Blast radius: **3 m**" in response.private
    await game.gm("library editor")
    await game.gm.select_options("Kind", "🌀")
    await edit_section(game.gm, "Start blank", name="Frost", effects="一撃 12 叩き", range="10", blast="3")
    await edit_section(game.gm, "Effects", added_effects=["prone"])
    assert await load_manoeuvre(game.gm) == await load_manoeuvre(game.ben) == BREATH


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", ["Howl", "First aid", "Improvise: bench", "All-out attack"])
async def test_unchanged_forms_change_nothing(game, language, name):
    localizer, gm = get_localizer(language), game.gm.set_locale({"en": "en-US", "ja": "ja"}[language])
    await gm("library show", name=name)
    await edit_section(gm, localizer("editor.copy"), name="Copy")
    for section in SECTIONS[CombatManoeuvre]:
        assert "⛔" not in (await edit_section(gm, localizer.translate_enum(section))).private
    (original,) = (manoeuvre for manoeuvre in list_shipped_manoeuvres() if manoeuvre.name == name)
    assert await load_manoeuvre(gm) == replace(original, name="Copy", ja="")


async def test_editor_reaches_every_field(game):
    await open_copy(game.gm, "Disarm", name="Hex", effects="stun", range="5")
    await edit_section(game.gm, "Effects", self_effects="no defence")
    response = await edit_section(
        game.gm, "Check", check_abilities="magic, 射撃", modifier="1", opposing_abilities="vitality", difficulty="2"
    )
    assert "“magic” is not a standard ability" in response.private
    await edit_section(game.gm, "Uses", cost=["free"], uses="3", once_per_target=True)
    await edit_section(game.gm, "Name", summary="An evil eye.")
    assert await load_manoeuvre(game.gm) == CombatManoeuvre(
        "Hex",
        cost=model.Cost.FREE,
        opposition=Opposition.ABILITY,
        abilities=("magic", "shoot"),
        modifier=1,
        against=("vitality",),
        difficulty=2,
        range=5,
        uses=3,
        once_per_target=True,
        effects=(model.StunEffect(),),
        self_effects=(model.DefencelessEffect(),),
        description="An evil eye.",
    )


async def test_single_field_edit_adjusts_the_fields_that_would_contradict_it(game):
    await game.gm("library create", kind="manoeuvre", name="Trick", effects="stun")
    for field, value, expected, adjusted_label in [
        ("affects", "area", (Affects.AREA, 2, Opposition.DIFFICULTY), "blast radius"),
        ("affects", "all enemies", (Affects.ENEMIES, 0, Opposition.DIFFICULTY), "blast radius"),
        ("blast radius", "4", (Affects.AREA, 4, Opposition.DIFFICULTY), "affects"),
        ("blast radius", "none", (Affects.ENEMY, 0, Opposition.DIFFICULTY), "affects"),
        ("effects", "blow", (Affects.ENEMY, 0, Opposition.DEFENCE), "opposed by"),
        ("effects", "smoke", (Affects.AREA, 2, Opposition.DIFFICULTY), "affects"),
        ("effects", "hold", (Affects.ENEMY, 0, Opposition.DIFFICULTY), "affects"),
        ("ability rolled", "none", (Affects.ENEMY, 0, Opposition.NONE), "opposed by"),
        ("opposed by", "defence", (Affects.ENEMY, 0, Opposition.DEFENCE), "ability rolled"),
    ]:
        response = await game.gm("library edit", name="Trick", field=field, value=value)
        manoeuvre = await load_manoeuvre(game.gm)
        assert (manoeuvre.affects, manoeuvre.blast, manoeuvre.opposition) == expected
        assert f"Also set “{adjusted_label}”" in response.private


async def test_refused_form_names_the_cause_and_saves_nothing(game):
    await create_breath(game.gm)
    await game.gm.click_button("Edit")
    response = await edit_section(game.gm, "Effects", effects="blow 12 fire")
    assert "Effects" in response.error and "“blow 12 crushing”" in response.error
    assert "cannot be opposed by the defence" in (await edit_section(game.gm, "Check", opposition=["defence"])).error
    game.switch_to_japanese()
    await game.gm("library create", kind="manoeuvre", name="締め", effects="組みつき")
    assert (
        "「組みつき」は「敵全員」には"
        in (await game.gm("library edit", name="締め", field="対象", value="敵全員")).error
    )
    assert BREATH in (await load_library(game.gm)).manoeuvres


async def test_npc_holds_a_copy_until_it_is_given_again(game):
    await create_breath(game.gm)
    await game.gm.click_button("Edit")
    assert "no NPC yet" in (await game.gm.click_button("Give to NPCs")).error
    await open_copy(game.gm, "Wolf", name="Drake")
    await edit_section(game.gm, "Manoeuvres", manoeuvre_menu=["Frost"], manoeuvre_names="howl")
    assert "a crushing blow of 12" in get_text(game.gm.get_history()[-1])
    await game.gm("library edit", name="Frost", field="uses", value="2")
    assert (await load_npc(game.gm)).manoeuvres == (BREATH, get_manoeuvre_templates()[1])

    await game.gm.click_button("Edit")
    form = await game.gm.click_button("Give to NPCs")
    (option,) = form.result.modal["components"][0]["component"]["options"]
    assert "Gave **Frost** to Drake" in (await submit_changes(game.gm, form, npcs=[option["value"]])).private
    assert (await load_npc(game.gm)).manoeuvres == (replace(BREATH, uses=2), get_manoeuvre_templates()[1])

    await game.gm("library delete", name="Frost")
    await game.gm.click_button("Delete")
    await game.gm("library edit", name="Drake", field="manoeuvres", value="Frost, Pounce")
    assert list_names(await load_npc(game.gm)) == ["Frost", "Pounce"]
    await game.gm.click_button("Edit")
    await edit_section(game.gm, "Manoeuvres", manoeuvre_menu=["Pounce"])
    await edit_section(game.gm, "Body", is_animal=True)
    drake = await load_npc(game.gm)
    assert list_names(drake) == ["Pounce"] and drake.forms[0].animal


async def test_player_equips_only_own_shared_or_shipped_manoeuvres(game):
    await create_breath(game.gm)
    await game.aki("character create", name="Aki")
    assert "no manoeuvre called “Frost”" in (await game.aki("character equip", manoeuvre="Frost")).error
    await game.gm("library share", name="Frost")
    assert (await game.aki.get_suggestions("character equip", "manoeuvre", "fro"))[0].startswith("Frost")
    assert "radius 3 m" in (await game.aki("character equip", manoeuvre="Frost, Rally")).private
    assert (
        "at most 8"
        in (await game.aki("character equip", manoeuvre="Howl, Disarm, Pounce, Grab, Shove, Subdue, Watch")).error
    )
    await game.aki("character equip", remove="Frost")
    assert "An animal" in (await game.aki("character form", name="wolf", is_animal=True)).private
    await game.gm("fight start")
    await game.aki("fight join")
    assert list_names(await game.get_fighter("Aki")) == ["Rally"]


async def test_gm_changes_manoeuvres_in_a_fight_without_disclosing_them(game):
    await create_breath(game.gm)
    await game.start_skirmish()
    await game.gm("gm panel")
    await game.gm.select_options("Damage, heal, effects", "Bandit ×2")
    response = await edit_section(game.gm, "Manoeuvres", manoeuvre_menu=["Frost"], manoeuvre_names="Howl")
    assert "Frost" not in response.public
    assert not any("Frost" in get_text(message) for message in game.aki.get_history())
    assert list_names(await game.get_fighter("Bandit 2")) == ["Frost", "Howl"]
    assert "Frost" in (await game.gm("status", fighter="Bandit 1")).private
    assert "Frost" not in (await game.aki("status", fighter="Bandit 1")).private
    await game.gm("gm set", target="Bandit 1", field="manoeuvres", value="none")
    assert list_names(await game.get_fighter("Bandit 1")) == []
    await game.gm("gm undo")
    assert (await game.get_fighter("Bandit 1")).manoeuvres[0] == BREATH
    await game.gm("gm set", target="Bandit 1", field="is an animal", value="yes")
    assert (await game.get_fighter("Bandit 1")).form.animal


async def test_improvised_weapon_is_not_saved_in_an_encounter(game):
    await game.gm("fight start")
    await game.aki("fight join", name="Aki", brawl=5)
    await game.gm("gm add", name="Drunk", brawl=3)
    await game.gm("gm begin", first="Enemies")
    await game.gm("manoeuvre", name="Improvise: chair", as_="Drunk")
    assert (await game.get_fighter("Drunk")).held_item.is_improvised
    await game.gm("library create", kind="encounter", name="Brawl")
    assert (await load_library(game.gm)).encounters[0].troops[0].sheet.gear == ()


async def test_grenade_is_created_edited_and_shown_with_its_radius(game):
    response = await game.gm("library create", kind="weapon", name="flask", power=6, range_=10, blast=2)
    assert "radius 2 m" in response.private
    await game.gm.click_button("Edit")
    await edit_section(game.gm, "Blast", blast="5", payload=["smoke"])
    (flask,) = (await load_library(game.gm)).weapons
    assert (flask.kind, flask.blast, flask.payload) == (WeaponClass.THROWN, 5, Payload.SMOKE)
    sheet_text = (await game.gm("library create", kind="npc", name="Alchemist", weapon="flask")).private
    assert "crushing 6, smoke" in sheet_text and "radius 5 m" in sheet_text


async def test_effect_autocomplete_keeps_typed_numbers(game):
    assert (await game.gm.get_suggestions("library create", "effects", "blow 12, pro"))[0] == "blow 12, prone"
    assert (await game.gm.get_suggestions("library create", "effects", "blow 12"))[0] == "blow 12"


async def test_house_rule_switch_and_table_reach_a_fight(game):
    assert "Manoeuvres: **off**" in (await game.admin("setup rules", manoeuvres=False)).private
    await game.admin("setup tables", file=("rules.toml", b"[switches]\nmanoeuvres = true\n[manoeuvres]\ndive = 5"))
    await game.gm("fight start")
    rules = (await game.load_record()).fight.rules
    assert (rules.switches.manoeuvres, rules.manoeuvres.dive, rules.manoeuvres.held) == (True, 5, -3)
    response = await game.admin("setup tables", file=("rules.toml", b"[manoeuvres]\nscatter = 11"))
    assert "manoeuvres.scatter" in response.error and "at most 10" in response.error


async def test_npc_keeps_the_name_that_it_shares_with_a_standard_manoeuvre(game):
    assert "NPC" in (await game.gm("library show", name="Guard")).private
    assert "Defend better" in (await game.gm("library show", name="Guard (manoeuvre)")).private


async def test_japanese_name_replaces_the_shipped_manoeuvre_of_that_name(game):
    await game.gm("library create", kind="npc", name="Ogre")
    await game.gm("library edit", name="Ogre", field="manoeuvres", value="Howl")
    for name in ("遠吠え", "組みつき"):
        await game.gm("library create", kind="manoeuvre", name=name, effects="朦朧")
    await game.gm("library editor", name="Ogre")
    await edit_section(game.gm, "Manoeuvres", manoeuvre_names="遠吠え、組みつき")
    await game.gm("fight start")
    await game.gm("gm add", template="Ogre")
    ogre, rules = await game.get_fighter("Ogre"), (await game.load_record()).fight.rules
    assert list_names(ogre) == ["遠吠え", "組みつき"]
    assert [manoeuvre.get_name("ja") for manoeuvre in list_manoeuvres(rules, ogre)].count("組みつき") == 1


async def test_largest_manoeuvres_fit_every_panel_and_form(game):
    effects = [{"effect": "improvise", "name": "*" * 32, "ja": "~" * 32, "power": 100_000}] * 5
    fields = {"effects": effects, "self_effects": effects, "abilities": ["|" * 32] * 5, "opposition": "ability"}
    manoeuvres = [{"name": f"{'*' * 31}{index}", "description": "*" * 200, **fields} for index in range(8)]
    document = {"format": 1, "manoeuvres": manoeuvres, "npcs": [{"name": "Titan", "manoeuvres": manoeuvres}]}
    await game.gm("library import", file=("library.json", json.dumps(document).encode()))
    library = await load_library(game.gm)
    for name, label in (("Titan", "Manoeuvres"), (manoeuvres[0]["name"], "Effects")):
        await game.gm("library editor", name=name)
        assert "⛔" not in (await edit_section(game.gm, label)).private
    assert await load_library(game.gm) == library and len(library.manoeuvres) == 8


async def test_server_export_holds_a_shared_manoeuvre(game):
    await create_breath(game.gm)
    await game.gm("library share", name="Frost")
    (message,) = (await game.admin("setup export")).messages
    assert b"Frost" in await message.attachments[0].read()
