"""Builders for uploaded files, and shortcuts for importing them."""

import io
import json
import zipfile

import openpyxl
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from bot.formats.importing import read_library
from bot.locales import LANGUAGES, get_localizer
from rules.core.errors import UserError
from rules.model.catalogue import get_builtin_catalogue

WEAPONS = {weapon.name: weapon for weapon in get_builtin_catalogue().weapons}
WORKSHEET = "xl/worksheets/sheet1.xml"


def import_file(data, filename="party.csv", **options):
    return read_library(data.encode() if isinstance(data, str) else data, filename, **options)


def get_import_error(data, filename="party.csv"):
    """Return the `UserError` that importing `data` raises, and check that a file error has a complete phrase."""
    with pytest.raises(UserError) as caught:
        import_file(data, filename)
    error = caught.value
    if error.category == "file":
        for language in LANGUAGES:
            assert "{" not in get_localizer(language)(
                f"refusal.{error.reason}", **dict.fromkeys([*error.params, "_"], "")
            )
    return error


def create_workbook(merged=(), **worksheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in worksheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cell_range in merged:
        sheet.merge_cells(cell_range)
    workbook.save(output := io.BytesIO())
    return output.getvalue()


def create_zip(parts):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return output.getvalue()


def replace_in_part(data, name, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {member: archive.read(member).decode() for member in archive.namelist()}
    assert old in parts[name]
    return create_zip(parts | {name: parts[name].replace(old, new)})


def create_shared_string_workbook(string_markup, row_count, column_count):
    """Every row has a name and `column_count` cells that refer to one shared string."""
    cells = '<c t="s"><v>0</v></c>' * column_count
    rows = "".join(f'<row><c t="inlineStr"><is><t>N{index}</t></is></c>{cells}</row>' for index in range(row_count))
    data = replace_in_part(create_workbook(Party=[["name", "notes"]]), WORKSHEET, "</sheetData>", f"{rows}</sheetData>")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    content_type = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", f"{content_type}</Types>")
    return create_zip(parts | {"xl/sharedStrings.xml": f'<sst xmlns="{SHEET_MAIN_NS}"><si>{string_markup}</si></sst>'})


def create_piece(**data):
    return json.dumps({"kind": "character", "data": {"name": "見習い", **data}})
