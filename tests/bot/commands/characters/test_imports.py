"""Uploads through the commands: encodings, replacement, name resolution and house-rule ranges."""

import pytest
from sqlalchemy import func, update

from bot.store.guild_settings import GuildSettings
from bot.store.schema import rulebooks
from tests.support.characters import (
    create_wounded_character,
    get_saved_character,
    list_saved_sheets,
    load_library,
    read_exported_file,
)
from tests.support.files import create_piece, create_shared_string_workbook


def create_csv(names, encoding):
    return "party.csv", ("name,brawl\r\n" + "".join(f"{name},3\r\n" for name in names)).encode(encoding)


async def test_cp1252_is_detected_without_a_prompt(game):
    names = ["Estêvão", "João", "Léa", "Thérèse"]
    await game.aki("character import", file=create_csv(names, "cp1252"))
    assert [sheet.name for sheet in await list_saved_sheets(game.aki)] == names


@pytest.mark.parametrize(
    ("name", "encoding", "mojibake", "label"),
    [("騎士", "cp932", "‹RŽm", "Japanese (Shift_JIS)"), ("Éric", "cp1252", "ﾉric", "Western (Windows-1252)")],
)
async def test_ambiguous_encoding_is_chosen_with_a_button(game, name, encoding, mojibake, label):
    question = (await game.aki("character import", file=create_csv([name], encoding))).private
    assert name in question and mojibake in question
    assert await list_saved_sheets(game.aki) == []
    await game.aki.click_button(label)
    assert [sheet.name for sheet in await list_saved_sheets(game.aki)] == [name]


async def test_library_and_house_rule_uploads_prompt_for_an_encoding(game):
    await game.gm("library import", file=create_csv(["翔"], "cp932"))
    await game.gm.click_button("Japanese (Shift_JIS)")
    assert [npc.name for npc in (await load_library(game.gm)).npcs] == ["翔"]
    await game.admin("setup tables", file=("a.toml", '[ordinary]\nnatural = [{ name = "牙" }]'.encode("cp932")))
    await game.admin.click_button("Japanese (Shift_JIS)")
    guild_settings = await game.sessions.store.guild_settings.load_settings(game.guild.id)
    assert [weapon.name for weapon in guild_settings.build_rulebook().ordinary.natural] == ["牙"]


async def test_workbook_over_the_expansion_limit_is_refused(game):
    data = create_shared_string_workbook(f"<t>{'a' * 2_000_000}</t>", 30, 50)
    assert "over 20 MiB" in (await game.aki("character import", file=("a.xlsx", data))).error


async def test_import_that_heals_is_announced(game):
    await create_wounded_character(game, wounds="serious")
    backup = await read_exported_file(await game.aki("character export"))
    assert not (await game.aki("character import", file=backup, replace=True)).public
    response = await game.aki("character import", file=("a.csv", b"name,brawl\nAki,5\n"), replace=True)
    assert "**aki**: serious" in response.public.lower() and f"<@{game.aki.id}>" in response.public
    assert (await get_saved_character(game.aki, "Aki")).sheet.wounds == ()
    assert not (await game.aki("character import", file=backup, replace=True)).public
    assert [wound.rank for wound in (await get_saved_character(game.aki, "Aki")).sheet.wounds] == ["serious"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [("light (1),left arm (5),1", "light"), ("light (9),,1", "left arm"), ("light (9),left arm (5),0", "scars")],
)
async def test_each_kind_of_healing_is_announced(game, cells, expected):
    header = "name,wounds,disabled parts,scars\nAki,"
    await game.aki("character import", file=("a.csv", f"{header}light (9),left arm (5),1".encode()))
    response = await game.aki("character import", file=("a.csv", f"{header}{cells}".encode()), replace=True)
    assert response.public.lower().endswith(f"**aki**: {expected}")


async def test_import_prefers_own_entries_and_names_the_owner_of_shared_ones(game):
    await game.gm("library create", kind="weapon", name="katana", power=14)
    for name in ("whip", "private whip"):
        await game.aki("library create", kind="weapon", name=name, power=2)
    await game.aki("library share", name="whip")
    response = await game.gm("library import", file=("b.csv", b"name,weapons\nB,katana; whip\n"))
    assert [item.weapon.power for item in (await load_library(game.gm)).npcs[0].gear] == [14, 2]
    assert "Shared by @\u200bAki: whip" in response.private and "not the catalogue: katana" in response.private
    for name in ("private whip", "Zxqv"):
        error = (await game.gm("library import", file=("c.csv", f"name,weapons\nC,{name}".encode()))).error
        assert f"no weapon called “{name}”" in error and "as you type" not in error


@pytest.mark.parametrize("npc", ["Ogre lord", "Ogre lord [catalogue]", "Spy"])
async def test_player_in_a_fight_cannot_import_an_npc_into_an_encounter(game, npc):
    await game.gm("library create", kind="npc", name="Spy")
    await game.gm("library share", name="Spy")
    await game.start_skirmish()
    file = ("a.csv", f"name,troops\nPeek,{npc}".encode())
    assert "hidden numbers" in (await game.aki("library import", file=file)).error
    assert (await load_library(game.aki)).encounters == ()
    assert "Imported 1" in (await game.gm("library import", file=file)).private


async def test_foreign_piece_import_lists_the_omitted_fields(game):
    piece = create_piece(status=[{"label": "防御力", "value": 1, "max": 50}], commands="CC<=45 【回避】")
    response = await game.aki("character import", file=("piece.json", piece.encode()))
    assert "Left out: the chat palette, 防御力" in response.private


async def test_out_of_range_house_rule_is_refused(game):
    response = await game.admin("setup tables", file=("a.toml", b"[shooting]\nauto_bullets = 1500\n"))
    assert "bullets” can be at most 1000" in response.error


async def test_stored_out_of_range_house_rule_is_clamped(game):
    await game.sessions.save_guild_settings(game.guild.id, GuildSettings(tables={"shooting": {"auto_bullets": 1500}}))
    await game.start_skirmish()
    rules = (await game.load_record()).fight.rules
    assert rules.shooting.auto_bullets == 1000
    statement = update(rulebooks).values(
        tables=func.replace(rulebooks.c.tables, '"burst_rounds":3', '"burst_rounds":5000')
    )
    await game.sessions.store.database.writer.run_transaction(lambda connection: connection.execute(statement))
    await game.restart_bot()
    assert (await game.load_record()).fight.rules.shooting.burst_rounds == 100
