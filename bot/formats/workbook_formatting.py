"""Removes a workbook's formatting, which openpyxl validates more strictly than spreadsheet programs write it."""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import fromstring
from openpyxl.xml.constants import ARC_STYLE, SHEET_MAIN_NS

_RUN_PROPERTIES = re.compile(rb"<(\w{1,9}:|)rPr>(?:\s*+<[^<>]*/>)*+\s*+</\1rPr>")
_WORKSHEET = re.compile(
    rb"(?P<start>(?>.*?<(?P<prefix>\w{1,9}:|)worksheet\b[^<>]*>))(?>.*?(?=<(?P=prefix)sheetData\b))"
    rb"(?P<cells>.*</(?P=prefix)sheetData>)",
    re.DOTALL,
)


def strip_formatting(name: str, part: bytes) -> bytes:
    """Return the archive member `name` with only what determines the values of cells."""
    if name == ARC_STYLE:
        return _extract_number_formats(part)
    if match := _WORKSHEET.match(part):
        part = b"%b%b</%bworksheet>" % match.group("start", "cells", "prefix")
    return _RUN_PROPERTIES.sub(b"", part)


def _extract_number_formats(stylesheet: bytes) -> bytes:
    """Number formats are kept because they alone distinguish a date from a number."""
    source, result = fromstring(stylesheet), Element("styleSheet", xmlns=SHEET_MAIN_NS)
    for table, tag, attributes in (("numFmts", "numFmt", ("numFmtId", "formatCode")), ("cellXfs", "xf", ("numFmtId",))):
        target = SubElement(result, table)
        for element in source.iterfind(f"{{*}}{table}/{{*}}{tag}"):
            SubElement(target, tag, {key: element.get(key, "0") for key in attributes})
    # openpyxl warns unless there is a default style, which needs a font, a fill and a border.
    for table, tag in (("fonts", "font"), ("borders", "border"), ("cellStyleXfs", "xf")):
        SubElement(SubElement(result, table), tag)
    SubElement(SubElement(SubElement(result, "fills"), "fill"), "patternFill")
    SubElement(SubElement(result, "cellStyles"), "cellStyle", name="Normal", xfId="0")
    return tostring(result)
