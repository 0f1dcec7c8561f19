"""Imports of hand-written CSV, xlsx and JSON files."""

import io
import json
import re
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from bot.formats.columns import ALL_COLUMNS, KINDS, find_column, get_header
from bot.formats.entry_index import NameSources
from bot.formats.exporting import write_blank_csv
from bot.formats.import_result import ImportResult
from bot.formats.importing import read_characters, read_pasted_characters
from bot.formats.uploads import MAX_FILE_BYTES, MAX_ROWS, MAX_UNPACKED_BYTES
from bot.locales import LANGUAGES, get_aliases
from rules.core.enums import DamageType, Part, Rank, RecoveryStatus
from rules.model.catalogue import Catalogue
from rules.model.sheet import Armour, Form, Injury, Item, Sheet, Weapon, Wound
from tests.support.files import WEAPONS, create_workbook, get_import_error, import_file

CANONICAL_CSV = "名前,格闘,武器,ダメージ修正\n太郎,5,剣、ナイフ,-1\n"
TARO = Sheet("太郎", forms=(Form(brawl=5, damage_bonus=-1),), gear=(Item(WEAPONS["sword"]), Item(WEAPONS["knife"])))


def create_workbook_with_markup(markup):
    """Return a workbook with the raw XML `markup` after its header row."""
    source = zipfile.ZipFile(io.BytesIO(create_workbook(Party=[["name"]])))
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"</sheetData>", markup + b"</sheetData>"))
    return output.getvalue()


FILE_VARIANTS = {
    **{encoding: CANONICAL_CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "cp932", "utf-16")},
    "semicolons": "sep=;\n" + CANONICAL_CSV.replace(",", ";"),
    "tabs": CANONICAL_CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "a title and empty rows": "第3話のPC,,,\n\n" + CANONICAL_CSV.replace("\n", "\n,,,\n"),
    "wide digits": "名前,格闘,武器,ダメージ修正\n 太郎　,５,剣，ﾅｲﾌ,ー１\n",
    "English": 'Weapons,DAMAGE_BONUS, Name ,Brawl\n"Sword, knife",−1,太郎,5.0\n',
    "a total and a note": CANONICAL_CSV + "合計,5,,-1\n※ 暫定\n",
    "a repeated header": CANONICAL_CSV + CANONICAL_CSV.splitlines()[0],
    "a code block": f"```csv\n{CANONICAL_CSV}```\n",
    "xlsx": create_workbook(
        Party=[["PC"], [], ["名前", "格闘", "武器", "ダメージ修正"], ["太郎", "5", "剣\nナイフ", -1.0]]
    ),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variant_imports_like_the_canonical_csv(variant):
    assert import_file(FILE_VARIANTS[variant]).content == Catalogue(npcs=(TARO,))


@pytest.mark.parametrize("name", ["狼", "花子", "ﾀﾛｳ", "アリス", "髙橋①"])
@pytest.mark.parametrize("encoding", ["cp932", "utf-8", "utf-16"])
def test_encoding_of_a_short_japanese_file_is_detected(name, encoding):
    assert import_file(f"名前\r\n{name}\r\n".encode(encoding)).content.npcs == (Sheet(name),)


def test_windows_1252_file_is_decoded():
    assert import_file("name;brawl\nRené;0\n".encode("cp1252")).content.npcs == (Sheet("René"),)


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("armour", "mail", {"armour": Armour(2, 4, 3)}),
        ("armor", "ヘルメット、革鎧", {"armour": Armour(4, 2, 1)}),
        ("防御力,頭", "2,5", {"armour": Armour(5, 2, 2)}),
        ("armour", "1/2/3", {"armour": Armour(1, 2, 3)}),
        ("盾,左利き,装備力", "大盾,○,なし", {"shield": 3, "left_handed": True}),
        ("無傷,カス,軽傷,中傷,重傷,瀕死", "1,2,3,4,5,6", {"forms": (Form(thresholds=(1, 2, 3, 4, 5, 6)),)}),
        ("thresholds", "1 2 3 4 5 6", {"forms": (Form(thresholds=(1, 2, 3, 4, 5, 6)),)}),
        ("weapons", "claws", {"forms": (Form(natural=(WEAPONS["claws"],)),)}),
        ("武器,予備弾", "拳銃（7）,9mm 30", {"gear": (Item(WEAPONS["pistol"], loaded=7),), "spare": {"9mm": 30}}),
        ("その他の能力", "隠密3、運転：4", {"forms": (Form(further={"隠密": 3, "運転": 4}),)}),
        ("wounds", "serious (3); light", {"wounds": (Wound(Rank.LIGHT, 1), Wound(Rank.SERIOUS, 3))}),
        ("disabled", "右腕 (4)", {"disabled": (Injury(Part.RIGHT_ARM, RecoveryStatus.DAYS, 4),)}),
    ],
)
def test_cell_short_forms_are_parsed(columns, cells, expected):
    assert import_file(f"name,{columns}\nAnn,{cells}").content.npcs == (Sheet("Ann", **expected),)


def test_result_lists_ignored_columns_and_skipped_rows():
    result = import_file("name,brwal,,power,shoot\nAnn,3,x,4,1\nTotal,3,,4\n")
    assert (result.format, result.ignored, result.skipped) == ("csv", ("brwal", "C", "power"), ("Total 3 4",))


def test_cells_may_refer_to_the_users_library():
    whip = Weapon("whip", power=2)
    assert import_file("name,weapons\nAnn,Whip", sources=NameSources(Catalogue(weapons=(whip,)))).content.npcs[
        0
    ].gear == (Item(whip),)


def test_worksheet_kinds_are_inferred_and_cross_references_resolve():
    data = create_workbook(
        Fights=[["name", "troops"], ["Ambush", "Ann x3, 狼"]],
        Notes=[["Bring snacks"]],
        Guns=[["name", "class", "capacity"], ["musket", "gun", 1]],
        People=[["name", "weapons"], ["Ann", "musket"], ["Bob"]],
        merged=["B2:B3"],
    )
    result = import_file(data, "campaign.xlsx")
    (musket,), (ann, bob), (ambush,) = result.content.weapons, result.content.npcs, result.content.encounters
    assert musket.type is DamageType.BULLET
    assert ann.gear == bob.gear == (Item(musket, loaded=1),)
    assert [(troop.sheet.name, troop.count) for troop in ambush.troops] == [("Ann", 3), ("Wolf", 1)]
    assert read_characters(data, "campaign.xlsx").skipped == ("Notes", "musket", "Ambush")


def test_json_numbers_may_be_strings():
    document = {"format": "1", "characters": [{"name": " Ann", "forms": [{"brawl": "３"}], "shield": None}]}
    assert import_file(json.dumps(document)).content.npcs == (Sheet("Ann", forms=(Form(brawl=3),)),)


def test_ccfolia_piece_is_imported():
    params = [{"label": "格闘", "value": "5"}, {"label": "隠密", "value": 3}, {"label": "DB", "value": "1D4"}]
    status = [{"label": "生命力", "value": 12, "max": "12"}, {"label": "MP", "value": 3, "max": 3}]
    data = {"name": "太郎", "memo": "元傭兵", "params": params, "status": status, "iconUrl": None}
    sheet = Sheet("太郎", forms=(Form(brawl=5, further={"隠密": 3}),), vitality=12, notes="元傭兵")
    result = read_pasted_characters(json.dumps({"kind": "character", "data": data}))
    assert result == ImportResult((sheet,), "ccfolia", ("DB", "MP"))


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        ("格闘", "強い", "file.bad_number"),
        ("brawl", "1.5", "file.bad_number"),
        ("vitality", "1.000", "file.bad_number"),
        ("brawl", "100", "field.too_big"),
        ("shield", "-1", "field.too_small"),
        ("left-handed", "maybe", "file.bad_flag"),
        ("weapons", "swrod", "unknown"),
        ("weapons", "pistol (16)", "file.overloaded"),
        ("weapons", "knife;" * 13, "field.too_long"),
        ("wounds", "grave", "file.bad_term"),
        ("wounds", "light;light", "file.twice"),
        ("disabled", "torso", "file.cannot_disable"),
        ("disabled", "left eye (3)", "file.bad_mending"),
        ("spare rounds", "9mm", "file.bad_pair"),
        ("spare rounds", ";".join(f"c{number}: 1" for number in range(31)), "field.too_long"),
        ("other abilities", "stealth: 100", "field.too_big"),
        ("other forms", "wolf", "file.bad_form"),
        ("other forms", '{"name":"a"};{"name":"A"}', "file.twice"),
        ("thresholds", "1 2 3", "file.six_thresholds"),
        ("thresholds", "1 2 3 4 5 0", "thresholds_fall"),
        ("notes", "x" * 1001, "field.too_long"),
        ("kind", "spell", "file.bad_kind"),
    ],
)
def test_invalid_cell_error_has_its_location(column, cell, reason):
    error = get_import_error(f"Party\nname,{column}\n\nAnn,\nBob,{cell}\n")
    assert (error.reason, error.params["row"], error.params["column"]) == (reason, 5, column)


INVALID_ENTRIES = {
    "file.twice": ("名前\nAnn\nANN", 3, "名前"),
    "text.blank": ("name,brawl\n,3", 2, "name"),
    "text.too_long": ("name\n" + "x" * 33, 2, "name"),
    "too_heavy": ("name,strength,weapons\nAnn,3,rifle", 2, "weapons"),
    "too_many.fighters": ("name,troops\nHorde,Wolf x150; Bear x51", 2, "troops"),
    "file.stray_cell": ("name,weapons\nAnn,sword,knife", 2, "C"),
    "file.column_twice": ("name,brawl,格闘\nAnn,1,2", 1, "格闘"),
    "file.uncalculated": (create_workbook(Party=[["name", "brawl"], ["Ann", "=1+1"]]), 2, "B"),
    "file.cell_error": (create_workbook(Party=[["name"], ["#REF!"]]), 2, "A"),
    "field.unknown": ('{"format":1,"npcs":[{"name":"a"},{"name":"b","hp":3}]}', 2, "npcs.hp"),
}


@pytest.mark.parametrize("reason", INVALID_ENTRIES)
def test_invalid_entry_error_has_its_location(reason):
    data, row, column = INVALID_ENTRIES[reason]
    error = get_import_error(data)
    assert (error.reason, error.params["row"], error.params["column"]) == (reason, row, column)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ("", "file.empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "file.not_text"),
        (b"PK\x03\x04 and no more", "file.bad_workbook"),
        ("Ann,3", "file.no_header"),
        ('name,notes\nAnn,"open\nBob,', "file.bad_quotes"),
        ('{"format": 1,', "file.bad_json"),
        ('{"name": "Ann"}', "file.foreign_json"),
        ('{"format": 2}', "file.other_format"),
        ('{"format": 1, "npcs": [], "npcs": []}', "file.twice"),
    ],
)
def test_invalid_file_is_refused(data, reason):
    assert get_import_error(data).reason == reason


def create_numbered_csv(row_count):
    return "name\n" + "".join(f"N{number}\n" for number in range(row_count))


def test_row_limit_is_inclusive():
    assert len(import_file(create_numbered_csv(MAX_ROWS)).content.npcs) == MAX_ROWS


OVERSIZED_FILES = {
    "bytes": (lambda: b"x" * (MAX_FILE_BYTES + 1), "file.too_big"),
    "rows": (lambda: create_numbered_csv(MAX_ROWS + 1), "file.too_many_rows"),
    "columns": (lambda: "name" + ",x" * 100_000, "file.too_many_columns"),
    "entries": (lambda: json.dumps({"format": 1, "npcs": [{}] * 2001}), "file.too_many_rows"),
    "nesting": (lambda: "[" * 500_000, "file.too_complex"),
    "digits": (lambda: '{"format":' + "9" * 10_000 + "}", "file.too_complex"),
    "unpacked": (lambda: create_workbook_with_markup(b" " * MAX_UNPACKED_BYTES), "file.too_big_unpacked"),
    "cells": (lambda: create_workbook_with_markup(b"<row>" + b"<c/>" * 400_000 + b"</row>"), "file.too_complex"),
}


@pytest.mark.parametrize("limit", OVERSIZED_FILES)
def test_oversized_file_is_refused_in_bounded_memory(limit):
    create_data, reason = OVERSIZED_FILES[limit]
    data = create_data()
    tracemalloc.start()
    try:
        assert get_import_error(data).reason == reason
        assert tracemalloc.get_traced_memory()[1] < MAX_UNPACKED_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "markup", [b'<row r="999999999999"/>', b'<row><c r="XFD2"/></row>' * 2000], ids=["tall", "wide"]
)
def test_huge_sparse_worksheet_is_refused(markup):
    assert get_import_error(create_workbook_with_markup(markup)).reason == "file.too_complex"


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("kind", KINDS)
def test_filled_template_imports_as_its_kind(kind, language):
    template = write_blank_csv(kind, language)
    collection = {"character": "npcs", "armour": "armour"}.get(kind, f"{kind}s")
    assert get_import_error(template).reason == "file.no_entries"
    row = {"map": b"Thing,1..2", "manoeuvre": b"Thing,stun"}.get(kind, b"Thing")
    assert [entry.name for entry in getattr(import_file(template + row).content, collection)] == ["Thing"]


def test_no_two_columns_share_a_header():
    for column in ALL_COLUMNS:
        assert {find_column(get_header(column, language)) for language in LANGUAGES} == {column}
    assert {find_column(alias) for alias in get_aliases("header.gear")} == {"gear"}


@pytest.mark.parametrize(("page", "language"), [("files.md", "en"), ("ja/files.md", "ja")])
def test_the_manual_lists_every_column_and_its_examples_import(page, language):
    text = (Path(__file__).parents[3] / "docs" / page).read_text(encoding="utf-8")
    assert [column for column in ALL_COLUMNS if f"`{get_header(column, language)}`" not in text] == []
    examples = re.findall(r"```(csv|json)\n(.*?)```", text, re.DOTALL)
    assert len(examples) == 3
    for file_format, example in examples:
        result = import_file(example)
        assert (result.format, result.ignored, result.skipped) == (file_format, (), ())
