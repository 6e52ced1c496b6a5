"""OpenDocument spreadsheets, read from their XML, which holds each cell's value and its shown text."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from tabular.errors import ReadError
from tabular.grid import Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.number_formats import stored_cell
from tabular.readers.sheets import GridBuilder, chosen_sheets, text_cell

_OFFICE, _TABLE, _TEXT, _STYLE, _FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "xsl-fo-compatible")
)
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SPACES_A_UNIT = {"cm": 6, "mm": 0.6, "in": 15, "pt": 0.2}
_CURRENCY_SIGN = re.compile("[$€£¥￥₹₩₽]")
_LONGEST_GAP = 1000

Styles = dict[str | None, tuple[int, bool]]


def read_ods(content: bytes, wanted: str | None, limits: ReadLimits) -> Iterator[Grid]:
    builder = GridBuilder(limits)
    styles: Styles = {}
    grids, top = [], 0
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "META-INF/manifest.xml" in archive.namelist() and b"encryption-data" in archive.read(
            "META-INF/manifest.xml"
        ):
            raise ReadError("unreadable_file", "The workbook has a password. Save a copy without it.")
        tags = (f"{_STYLE}style", f"{_TABLE}table-row", f"{_TABLE}table")
        for _, element in etree.iterparse(archive.open("content.xml"), tag=tags, resolve_entities=False):
            if element.tag == f"{_STYLE}style":
                styles[element.get(f"{_STYLE}name")] = _indent_and_bold(element)
            elif element.tag == f"{_TABLE}table-row":
                top += _place_row(element, top, styles, builder)
            else:
                grids.append(builder.finish(element.get(f"{_TABLE}name")))
                top = 0
            element.clear()
    names = chosen_sheets((grid.sheet or "" for grid in grids), wanted)
    return (grid for grid in grids if (grid.sheet or "") in names)


def _indent_and_bold(style: etree._Element) -> tuple[int, bool]:
    properties = {name: value for child in style for name, value in child.attrib.items()}
    margin = re.fullmatch(r"(\d+\.?\d*)(cm|mm|in|pt)", properties.get(f"{_FO}margin-left", ""))
    indent = round(float(margin[1]) * _SPACES_A_UNIT[margin[2]]) if margin else 0
    return indent, properties.get(f"{_FO}font-weight") == "bold"


def _count(element: etree._Element, attribute: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{attribute}", 1)), 1)


def _place_row(row: etree._Element, top: int, styles: Styles, builder: GridBuilder) -> int:
    """Gives the number of rows that the element stands for. Repeats of nothing cost nothing."""
    height, left = _count(row, "rows-repeated"), 0
    for element in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
        width = _count(element, "columns-repeated")
        cell = _cell(element, *styles.get(element.get(f"{_TABLE}style-name"), (0, False)))
        if cell.text or cell.is_error:
            builder.reserve(top + height, left + width)
            for number in range(top, top + height):
                for column in range(left, left + width):
                    builder.put(number, column, cell)
        bottom, right = (
            top + _count(element, "rows-spanned") - 1,
            left + _count(element, "columns-spanned") - 1,
        )
        builder.merge(top, left, bottom, right)
        left += width
    return height


def _cell(element: etree._Element, indent: int, bold: bool) -> Cell:
    shown = "\n".join(map(_text, element.iterchildren(f"{_TEXT}p")))
    kind = element.get(f"{_OFFICE}value-type")
    if element.get(_CALC_TYPE) == "error" or (element.get(f"{_TABLE}formula") and not (kind or shown)):
        return Cell(shown, is_error=True)
    if kind in ("float", "percentage", "currency") and not re.fullmatch(r"0\d+", shown):
        cell = stored_cell(float(element.get(f"{_OFFICE}value")), "%" if kind == "percentage" else "General")
        if kind == "currency":
            sign = _CURRENCY_SIGN.search(shown)
            cell = replace(cell, unit=sign[0] if sign else element.get(f"{_OFFICE}currency"))
    elif kind == "date":
        cell = stored_cell(datetime.datetime.fromisoformat(element.get(f"{_OFFICE}date-value")))
    elif kind == "boolean":
        cell, shown = stored_cell(element.get(f"{_OFFICE}boolean-value", "").lower() == "true"), ""
    else:
        return text_cell(shown or element.get(f"{_OFFICE}string-value", ""), indent=indent, bold=bold)
    return replace(cell, text=shown.strip() or cell.text, indent=indent, bold=bold)


def _text(element: etree._Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), _LONGEST_GAP)
    if element.tag in (f"{_TEXT}tab", f"{_TEXT}line-break"):
        return "\t" if element.tag == f"{_TEXT}tab" else "\n"
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
