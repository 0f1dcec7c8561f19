"""Workbooks with unusual formatting or expensive content."""

import datetime
import tracemalloc

import pytest

from rules.model.sheet import Form, Sheet
from tests.support.files import (
    WORKSHEET,
    create_shared_string_workbook,
    create_workbook,
    create_zip,
    get_import_error,
    import_file,
    replace_in_part,
)


@pytest.mark.parametrize(
    ("length", "row_count", "column_count"), [(10**6, 300, 1), (2 * 10**6, 30, 50), (30_000, 900, 1)]
)
def test_a_shared_string_counts_once_for_each_cell(length, row_count, column_count):
    data = create_shared_string_workbook(f'<t xml:space="preserve">{"a" * length} </t>', row_count, column_count)
    tracemalloc.start()
    try:
        error = get_import_error(data)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (error.reason, error.params) == ("file.too_big_unpacked", {"limit": 20})
    assert peak_bytes < 50 * 2**20


def test_a_merged_string_counts_once_for_each_row():
    rows = [["name", "notes"], ["Ann", "a" * 30_000], *([f"N{index}"] for index in range(900))]
    assert get_import_error(create_workbook(Party=rows, merged=["B2:B902"])).reason == "file.too_big_unpacked"


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("xl/styles.xml", 'family val="2"', 'family val="18"'),
        ("xl/styles.xml", 'family val="2"', 'family val="34"'),
        ("xl/styles.xml", '<color theme="1"', '<color rgb="red"'),
        ("xl/styles.xml", 'patternType="gray125"', 'patternType="plaid"'),
        (WORKSHEET, "<sheetPr", '<sheetPr synchVertical="1"'),
    ],
)
@pytest.mark.filterwarnings("error")
def test_unusual_formatting_is_ignored(part, old, new):
    data = replace_in_part(create_workbook(Party=[["name", "brawl"], ["Scout", 2]]), part, old, new)
    assert import_file(data).content.npcs == (Sheet("Scout", forms=(Form(brawl=2),)),)


def test_an_unusual_font_inside_a_cell_is_ignored():
    data = create_shared_string_workbook('<r><rPr><family val="34"/></rPr><t>sly</t></r><r><t> fox</t></r>', 1, 1)
    assert import_file(data).content.npcs == (Sheet("N0", notes="sly fox"),)


def test_a_date_is_not_read_as_its_serial_number():
    error = get_import_error(create_workbook(Party=[["name", "vitality"], ["Ann", datetime.date(2003, 1, 2)]]))
    assert (error.reason, error.params["text"]) == ("file.bad_number", "2003-01-02")


def test_another_kind_of_zip_is_not_called_a_workbook():
    assert get_import_error(create_zip({"data.xml": "<character/>"}), "scout.zip").reason == "file.not_workbook"
