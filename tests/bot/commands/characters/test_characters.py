"""/character: creation, editing, export and import."""

import discord
import pytest

from bot.formats.uploads import MAX_FILE_BYTES
from rules.model.sheet import Armour
from tests.support.characters import click_copied_button, get_saved_character, list_saved_sheets, read_exported_file
from tests.support.game import SimulatedUser, read_files


async def test_create_use_and_delete(game):
    aki = game.aki
    created = await aki.submit_form(await aki("character create"), name="Rin", brawl="５", gear="剣、盾")
    assert "⭐ **Rin**" in created.private and "brawl **5**" in created.private and not created.public
    await aki("character create", from_="Gunslinger")
    assert "already have" in (await aki("character create", name="ＲＩＮ")).error
    assert "brawl" in (await aki.submit_form(await aki("character create"), name="X", brawl="-1")).error
    assert "⭐ **Rin**" in (await aki("character list")).private

    await aki("character use", character="gun")
    response = await aki("character show")
    assert "⭐ **Gunslinger**" in response.private and (await read_files(response))["body.png"].startswith(b"\x89PNG")
    await aki("character delete", character="Gunslinger")
    assert len(await list_saved_sheets(aki)) == 2
    await aki.click_button("Delete")
    assert (await get_saved_character(aki, "Rin")).is_current and len(await list_saved_sheets(aki)) == 1


async def create_detailed_character(user):
    await user("library create", kind="weapon", name="=Fang, Jr", class_="gun", power=9, range=30, capacity=2)
    for command, options in (
        ("create", {"name": "@everyone **x", "weapon": "sword, knife, pistol", "abilities": "stealth 4, lore: 2"}),
        (
            "edit",
            {"thresholds": "1 3 7 13 21 31", "armour": "1/2/3", "vitality": 12, "strength": 9, "damage_bonus": -1},
        ),
        ("edit", {"left_handed": True, "spare": "9mm 30, .357: 6", "notes": "  =1+1 ```  ", "abilities": "lore none"}),
        ("equip", {"weapon": "=Fang, Jr", "remove": "sword", "first": "pistol", "shield": "buckler"}),
        ("form", {"name": "wolf", "brawl": 9, "natural": "claws, knife", "damage_bonus": 1}),
        ("form", {"name": "bat"}),
        ("form", {"name": "bat", "remove": True}),
        ("form", {"name": "wolf", "rename": "#beast", "first": True}),
    ):
        assert (await user(f"character {command}", **options)).private.startswith("✅")
    (sheet,) = await list_saved_sheets(user)
    return sheet


async def test_every_field_is_editable(game):
    sheet = await create_detailed_character(game.aki)
    beast, human = sheet.forms
    assert (beast.name, beast.brawl, [weapon.name for weapon in beast.natural]) == ("#beast", 9, ["claws", "knife"])
    assert (human.name, human.brawl, human.further, human.damage_bonus) == ("human", 0, {"stealth": 4}, -1)
    assert [item.weapon.name for item in sheet.gear] == ["pistol", "knife", "=Fang, Jr"]
    assert (sheet.armour, sheet.vitality, sheet.strength, sheet.left_handed) == (Armour(1, 2, 3), 12, 9, True)
    assert (sheet.spare, sheet.notes) == ({"9mm": 30, ".357": 6}, "=1+1 ```") and sheet.shield is not None

    await game.aki("character edit", name="Rin", clear="strength", spare=".357 なし")
    await game.aki("character equip", shield="none", remove="claws")
    sheet = (await get_saved_character(game.aki, "Rin")).sheet
    assert (sheet.strength, sheet.shield, sheet.spare, len(sheet.forms[0].natural)) == (None, None, {"9mm": 30}, 1)


@pytest.mark.parametrize(
    ("command", "options", "reason"),
    [
        ("edit", {}, "at least one option"),
        ("edit", {"name": "Other"}, "already have"),
        ("edit", {"strength": 1}, "needs a strength"),
        ("edit", {"abilities": "stealth"}, "a name and a number"),
        ("edit", {"abilities": "stealth 100"}, "“stealth” can be at most 99"),
        ("edit", {"abilities": "lore none"}, "not on the sheet"),
        ("edit", {"abilities": ",".join(f"a{index}:1" for index in range(31))}, "30"),
        ("edit", {"spare": ",".join(f"c{index}:1" for index in range(31))}, "30"),
        ("edit", {"thresholds": "9 8 7 6 5 4"}, "at least the one before"),
        ("equip", {"weapon": "rifle"}, "needs a strength"),
        ("equip", {"weapon": ",".join(["knife"] * 12)}, "at most 12"),
        ("equip", {"remove": "axe"}, "no weapon called"),
        ("form", {"name": "human", "remove": True}, "only form"),
        ("form", {"name": "wolf", "rename": "Human"}, "twice"),
    ],
)
async def test_invalid_edit_changes_nothing(game, command, options, reason):
    await game.aki("character create", name="Aki", weapon="pistol", strength=6)
    await game.aki("character create", name="Other")
    before = await list_saved_sheets(game.aki)
    assert reason in (await game.aki(f"character {command}", **options)).error
    assert await list_saved_sheets(game.aki) == before


@pytest.mark.parametrize("locale", ["en-US", "ja"])
@pytest.mark.parametrize("format_", ["json", "csv", "ccfolia"])
async def test_export_and_import_round_trip(game, format_, locale):
    sheet = await create_detailed_character(game.aki.set_locale(locale))
    await game.ben(
        "character import", file=await read_exported_file(await game.aki("character export", format=format_))
    )
    assert await list_saved_sheets(game.ben) == [sheet]


async def test_ccfolia_export_message_can_be_pasted(game):
    sheet = await create_detailed_character(game.aki)
    response = (await game.aki("character export", format="ccfolia")).private
    await game.ben.submit_form(await game.ben("character import"), text=response.partition("\n")[2])
    assert await list_saved_sheets(game.ben) == [sheet]


async def test_import_is_atomic_and_overwrites_only_with_replace(game):
    aki = game.aki
    _, blank = await read_exported_file(await aki("character export", format="blank"))
    await aki("character import", file=("a.csv", blank + b"Aki,1\n"))
    before = await get_saved_character(aki, "Aki")
    assert "Row 3" in (await aki("character import", file=("a.csv", b"name,brawl\nBo,1\nCy,lots\n"))).error
    conflicting_file = ("a.csv", b"name,brawl\nBo,1\n# a remark\naki,7\n")
    assert "replace:True" in (await aki("character import", file=conflicting_file)).error
    assert await list_saved_sheets(aki) == [before.sheet]
    response = (await aki("character import", file=conflicting_file, replace=True)).private
    assert "Replaced: Aki" in response and "a remark" in response
    after = await get_saved_character(aki, "aki")
    assert (after.id, after.is_current, after.revision, after.sheet.forms[0].brawl) == (before.id, True, 2, 7)


@pytest.mark.parametrize("locale", ["en-US", "ja"])
async def test_hundred_characters_with_markup_names_are_listed(game, locale):
    aki, tags = game.aki.set_locale(locale), [f"N{index:02}" for index in range(100)]
    rows = "".join(f'{tag}{"*_|~`@" * 4}<@&1>,"light, serious",left arm (5)\n' for tag in tags)
    imported = await aki("character import", file=("a.csv", f"name,wounds,disabled parts\n{rows}".encode()))
    for response in (imported, await aki("character list")):
        assert [tag for tag in tags if tag not in response.private] == [] and "<@&1>" not in response.private
    assert len(await aki.get_suggestions("character show", "character")) == 25
    assert "100" in (await aki("character create", name="One more")).error
    assert "100" in (await aki("character import", file=("a.csv", b"name,brawl\nMore,1\n"))).error
    assert len(await list_saved_sheets(aki)) == 100


async def test_character_is_scoped_to_its_owner_and_guild(game):
    await game.aki("character create", name="Secret", weapon="katana")
    await game.aki("character delete", character="Secret")
    before = await get_saved_character(game.aki, "Secret")
    other_guild = game.env.create_guild()
    aki_in_other_guild = SimulatedUser(
        game, other_guild.add_member(game.aki.actor.user), other_guild.create_text_channel("table")
    )
    commands = {name: {} for name in ("show", "use", "withdraw", "export", "delete")}
    commands |= {"edit": {"brawl": 1}, "equip": {"weapon": "axe"}, "form": {"name": "wolf"}, "rest": {"days": 1}}
    for other_user in (game.admin, aki_in_other_guild):
        await other_user("character create", name="Mine")
        await other_user("fight start")
        for command, options in commands.items():
            assert "no character" in (await other_user(f"character {command}", character="Secret", **options)).error
            assert await other_user.get_suggestions(f"character {command}", "character") == ["Mine"]
        assert await other_user.get_suggestions("character equip", "remove", character="Secret") == []
        assert await other_user.get_suggestions("character form", "name", character="Secret") == []
        assert "no character" in (await other_user("character create", from_="Secret")).error
        assert "no character" in (await other_user("fight join", character="Secret")).error
        assert "no longer exists" in (await click_copied_button(other_user, game.aki, "Delete")).error
        assert "Secret" not in (await other_user("character list")).private
        assert b"Secret" not in (await read_exported_file(await other_user("character export")))[1]
    assert await get_saved_character(game.aki, "Secret") == before


@pytest.mark.parametrize("command", ["character import", "library import"])
async def test_oversized_upload_is_refused(game, monkeypatch, command):
    rows = "name,brawl\n" + "".join(f"N{index},1\n" for index in range(2001))
    assert "2000 rows" in (await game.aki(command, file=("a.csv", rows.encode()))).error
    monkeypatch.delattr(discord.Attachment, "read")
    assert "1 MiB" in (await game.aki(command, file=("a.csv", b"x" * (MAX_FILE_BYTES + 1)))).error
