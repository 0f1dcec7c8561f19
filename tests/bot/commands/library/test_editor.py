"""The editor panel: entries and characters are created and changed with buttons and forms alone."""

import json

import pytest
from msgspec.structs import replace

from bot.locales import LANGUAGES, get_localizer
from bot.store.library import ENTRY_TYPES
from bot.views.pages.editor import SECTIONS
from rules.core.enums import DamageType, FireMode, WeaponClass
from rules.model.catalogue import get_builtin_catalogue
from rules.model.sheet import Armour
from tests.support.forms import get_initial_values, submit_changes
from tests.support.game import get_text


async def load_library(user):
    return await user.game.sessions.store.library.load_owned(user.game.guild.id, user.id)


async def load_npc(user):
    (npc,) = (await load_library(user)).npcs
    return npc


async def edit_section(user, label, **changes):
    return await submit_changes(user, await user.click_button(label), **changes)


async def open_copy(user, template, **changes):
    await user("library show", name=template)
    return await edit_section(user, "Copy and edit", **changes)


async def test_two_form_boss_made_by_tapping_equals_one_made_by_commands(game):
    await game.ben("library create", kind="npc", name="Baron", from_="Bandit", brawl=6, weapon="rapier, pistol")
    for field, value in {"armour": "mail", "vitality": "14", "temperament": "boss", "finishes_fallen": "yes"}.items():
        await game.ben("library edit", name="Baron", field=field, value=value)
    wolf_fields = {"brawl": "9", "natural": "claws, bite", "damage_bonus": "2", "thresholds": "2/4/10/17/28/40"}
    for field, value in wolf_fields.items():
        await game.ben("library edit", name="Baron", field=field, value=value, form="wolf")

    await game.gm("library list")
    await game.gm.click_button("New")
    await submit_changes(game.gm, await game.gm.select_options("Start from", "Bandit"), name="Baron", brawl="6")
    await edit_section(game.gm, "Weapons", melee=["rapier"], ranged=["pistol"])
    await edit_section(game.gm, "Protection", armour_pieces=["mail"], vitality="14")
    await edit_section(game.gm, "Traits", temperament=["boss"], flags=["finishes_fallen"])
    await game.restart_bot()
    await edit_section(game.gm, "Add form", form_name="wolf", brawl="9", natural=["claws", "bite"])
    await edit_section(game.gm, "Abilities", damage_bonus="2")
    await edit_section(game.gm, "Body", thresholds="2 4 10 17 28 40")

    boss = await load_npc(game.gm)
    assert boss == await load_npc(game.ben)
    assert [(form.name, form.brawl, form.damage_bonus) for form in boss.forms] == [("human", 6, 0), ("wolf", 9, 2)]
    assert boss.forms[1].thresholds == (2, 4, 10, 17, 28, 40)
    (panel,) = game.gm.get_history()
    assert "wolf" in get_text(panel) and "brawl **9**" in get_text(panel) and panel.flags.ephemeral


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    "template", ["Tigerkin", "Commando", "Getaway car", "assault rifle", "claws", "mail", "buckler", "truck"]
)
async def test_unchanged_forms_change_nothing(game, language, template):
    localizer, gm = get_localizer(language), game.gm.set_locale({"en": "en-US", "ja": "ja"}[language])
    await gm("library show", name=template)
    await edit_section(gm, localizer("editor.copy"), name="Copy")
    catalogue = get_builtin_catalogue()
    kind, original = next(
        (kind, entry) for kind in ENTRY_TYPES for entry in getattr(catalogue, kind) if entry.name == template
    )
    for section in SECTIONS[type(original)]:
        assert "⛔" not in (await edit_section(gm, localizer.translate_enum(section))).private
    assert getattr(await load_library(gm), kind) == (replace(original, name="Copy", ja=""),)


@pytest.mark.parametrize(
    ("label", "changes", "expected_label"),
    [
        ("Abilities", {"brawl": "7", "shoot": "x"}, "Shoot"),
        ("Body", {"natural": ["bite"], "thresholds": "1 2"}, "Thresholds"),
        ("Weapons", {"melee": ["axe", "maul"], "other_weapons": "zzz"}, "Add weapons by name"),
        ("Traits", {"flags": ["left_handed"], "temperament": ["boss"], "strength": "-1"}, "Strength"),
        ("Add form", {"form_name": "Human", "natural": ["tail"]}, "Name of the form"),
    ],
)
async def test_refusal_names_the_input_and_keeps_every_value(game, label, changes, expected_label):
    await open_copy(game.gm, "Bandit")
    before, form = await load_npc(game.gm), await game.gm.click_button(label)
    assert f"Check the box **{expected_label}**" in (await submit_changes(game.gm, form, **changes)).error
    assert await load_npc(game.gm) == before
    reopened_values = get_initial_values(await game.gm.click_button("Reopen"))
    assert reopened_values == get_initial_values(form) | changes


async def test_concurrent_edit_of_the_same_section_is_refused_until_resubmitted(game):
    await open_copy(game.gm, "Bandit", name="Boss")
    form = await game.gm.click_button("Abilities")
    await game.gm("library edit", name="Boss", field="brawl", value="8")
    assert "changed while the form was open" in (await submit_changes(game.gm, form, brawl="9")).error
    assert (await load_npc(game.gm)).forms[0].brawl == 8
    await edit_section(game.gm, "Reopen")
    assert (await load_npc(game.gm)).forms[0].brawl == 9


async def test_concurrent_edits_of_different_sections_are_both_kept(game):
    await open_copy(game.gm, "Bandit", name="Boss")
    form = await game.gm.click_button("Abilities")
    await game.gm("library edit", name="Boss", field="vitality", value="15")
    await submit_changes(game.gm, form, further="stealth 3")
    npc = await load_npc(game.gm)
    assert (npc.vitality, npc.forms[0].further) == (15, {"stealth": 3})


async def test_cleared_inputs_reset_their_fields(game):
    await open_copy(game.gm, "Knight")
    await edit_section(game.gm, "Abilities", further="stealth 3, lore 2")
    await edit_section(game.gm, "Abilities", further="lore 4")
    await edit_section(game.gm, "Weapons", melee=[], ranged=[])
    await edit_section(game.gm, "Protection", armour="", shield=["none"], vitality="")
    npc = await load_npc(game.gm)
    assert (npc.forms[0].further, npc.gear, npc.armour, npc.shield, npc.vitality) == (
        {"lore": 4},
        (),
        Armour(),
        None,
        None,
    )


async def test_weapon_menus_list_own_weapons_and_keep_carried_copies(game):
    await game.gm("library create", kind="weapon", name="cutlass", power=7)
    await game.gm("library create", kind="npc", name="Pirate", weapon="cutlass, knife, knife")
    await game.gm("library edit", name="cutlass", field="power", value="1")
    await game.gm("library create", kind="weapon", name="hook", power=2)
    await game.gm("library editor", name="Pirate")
    await edit_section(game.gm, "Weapons", melee=["cutlass", "knife", "hook"], first_weapon=["knife"])
    gear = (await load_npc(game.gm)).gear
    assert [item.weapon.name for item in gear] == ["knife", "knife", "cutlass", "hook"] and gear[2].weapon.power == 7


async def test_forms_are_renamed_reordered_and_removed(game):
    await open_copy(game.gm, "Tigerkin")
    await game.gm.select_options("Form to edit", "Editing the form: beast")
    await edit_section(game.gm, "Body", form_name="tiger", first_form=True)
    assert [form.name for form in (await load_npc(game.gm)).forms] == ["tiger", "human", "half-beast"]
    form = await game.gm.click_button("Abilities")
    assert "Remove the form **tiger**" in (await game.gm.click_button("Remove form")).private
    await game.gm.click_button("Remove form")
    assert "renamed or removed" in (await submit_changes(game.gm, form, brawl="1")).error
    assert [(form.name, form.brawl) for form in (await load_npc(game.gm)).forms] == [("human", 4), ("half-beast", 6)]


async def test_entry_is_duplicated_shared_and_deleted(game):
    await open_copy(game.gm, "Wolf", name="Alpha")
    assert "already has one" in (await edit_section(game.gm, "Duplicate")).error
    await edit_section(game.gm, "Reopen", name="Beta")
    alpha, beta = (await load_library(game.gm)).npcs
    assert beta == replace(alpha, name="Beta")
    assert "Make private" in (await game.gm.click_button("Share")).labels
    assert (await game.aki("library show", name="Beta")).labels == ["Copy and edit"]
    await game.gm.click_button("Delete")
    await game.gm.click_button("Delete")
    assert await load_npc(game.gm) == alpha


async def test_copy_of_a_shared_npc_omits_its_notes(game):
    await open_copy(game.gm, "Wolf", name="Alpha")
    await edit_section(game.gm, "Name", notes="Secret")
    await game.gm.click_button("Share")
    await open_copy(game.aki, "Alpha")
    assert [(await load_npc(user)).notes for user in (game.gm, game.aki)] == ["Secret", ""]


async def test_player_in_a_fight_cannot_read_a_template(game):
    await game.aki("library editor")
    form = await game.aki.select_options("Start from", "Bandit")
    await game.start_skirmish()
    assert "numbers are hidden" in (await submit_changes(game.aki, form)).error
    assert "numbers are hidden" in (await game.aki.select_options("Start from", "Wolf")).error
    await edit_section(game.aki, "Start blank", name="Pet", brawl="2")
    assert (await load_npc(game.aki)).name == "Pet"


async def test_blank_weapon_becomes_a_gun(game):
    await game.gm("library editor")
    await game.gm.select_options("Kind", "🗡️")
    await edit_section(game.gm, "Start blank", name="Musket", power="12")
    await edit_section(game.gm, "Figures", **{"class": ["gun"], "range": "50", "capacity": "1"})
    await edit_section(game.gm, "Gun", modes=[mode.value for mode in list(FireMode)[:2]], shotgun=True)
    (weapon,) = (await load_library(game.gm)).weapons
    assert (weapon.kind, weapon.type, weapon.power, weapon.range) == (WeaponClass.GUN, DamageType.BULLET, 12, 50)
    assert weapon.shotgun and weapon.modes == tuple(FireMode)[:2]


async def test_encounter_keeps_its_troops_when_recounted(game):
    await game.gm("library editor")
    await game.gm.select_options("Kind", "⚔️")
    await edit_section(game.gm, "Start blank", name="Raid", troops="Bandit x3\nWolf")
    await edit_section(game.gm, "Figures", troops="Bandit x5\nWolf x1", description="Hoofbeats")
    (encounter,) = (await load_library(game.gm)).encounters
    assert [(troop.sheet.name, troop.count) for troop in encounter.troops] == [("Bandit", 5), ("Wolf", 1)]


async def test_character_is_edited_unless_a_fight_has_claimed_it(game):
    await game.aki("character create", name="Rin", brawl=4)
    labels = (await game.aki.click_button("Edit")).labels
    assert "Share" not in labels and labels == (await game.aki("character editor")).labels
    await edit_section(game.aki, "Weapons", melee=["katana"])
    form = await game.aki.click_button("Traits")
    assert set(get_initial_values(form)) == {"flags", "strength"}
    await game.gm("fight start")
    await game.aki("fight join")
    assert "Rin is fighting" in (await submit_changes(game.aki, form, flags=["left_handed"])).error
    assert [item.weapon.name for item in (await game.get_fighter("Rin")).gear] == ["katana"]


async def test_list_opens_an_entry_on_any_page_of_its_menu(game):
    await game.gm("library list")
    await game.gm.select_options("Kind", "👹")
    await game.gm.select_options("Open an entry", get_localizer("en")("panel.more"))
    page = await game.gm.select_options("Open an entry", "Commando")
    assert page.private.startswith("### 👹 Commando") and page.labels == ["Copy and edit"]


async def test_largest_sheet_fits_every_form_and_is_unchanged(game):
    guns = [{"name": "🔫" * 31 + letter, "class": "gun", "range": 9, "capacity": 9} for letter in "abcdefghijkl"]
    further = {f"{'🎲' * 30}{index:02}": 99 for index in range(30)}
    forms = [{"name": f"{'🐺' * 31}{index}", "further": further, "natural": guns} for index in range(8)]
    npc = {"name": "👹" * 32, "notes": "📝" * 1000, "forms": forms, "gear": [{"weapon": gun} for gun in guns]}
    await game.gm("library import", file=("npc.json", json.dumps({"format": "1", "npcs": [npc]}).encode()))
    before = await load_npc(game.gm)
    assert "Add form" not in (await game.gm("library editor", name=before.name)).labels
    for section in SECTIONS[type(before)]:
        assert "⛔" not in (await edit_section(game.gm, get_localizer("en").translate_enum(section))).private
    assert await load_npc(game.gm) == before
