"""OpenDocument spreadsheets, read from their XML, which holds each cell's value and its shown text."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lxml import etree

from tabular.errors import ReadError
from tabular.grid import Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.number_formats import Style, stored_cell
from tabular.readers.rich_text import Run, rich_cell
from tabular.readers.sheets import GridBuilder, text_cell

_OFFICE, _TABLE, _TEXT, _STYLE, _FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "xsl-fo-compatible")
)
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SPACES_A_UNIT = {"cm": 6, "mm": 0.6, "in": 15, "pt": 0.2}
_CURRENCY_SIGN = re.compile("[$€£¥￥₹₩₽]")
_LONGEST_GAP = 1000


class _Look(NamedTuple):
    indent: int = 0
    bold: bool = False
    is_struck: bool | None = None
    is_raised: bool = False
    is_hidden: bool = False


Looks = dict[str | None, _Look]


def read_ods(content: bytes, wanted: str | None, limits: ReadLimits) -> Iterator[Grid]:
    builder, looks, is_hidden = GridBuilder(limits), Looks(), {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "META-INF/manifest.xml" in archive.namelist() and b"encryption-data" in archive.read(
            "META-INF/manifest.xml"
        ):
            raise ReadError("unreadable_file", "The workbook has a password. Save a copy without it.")
        for element in _elements(archive):
            if element.tag == f"{_STYLE}style":
                looks[element.get(f"{_STYLE}name")] = _look(element)
            elif element.tag == f"{_TABLE}table":
                look = looks.get(element.get(f"{_TABLE}style-name"), _Look())
                is_hidden[element.get(f"{_TABLE}name", "")] = look.is_hidden
        elements = _elements(archive)
        for name in builder.sheets(is_hidden, wanted):
            top, columns = 0, list[_Look]()
            for element in elements:
                table = next(element.iterancestors(f"{_TABLE}table"), element)
                if table.get(f"{_TABLE}name", "") != name or element.tag == f"{_STYLE}style":
                    continue
                if element is table:
                    break
                is_unseen = element.get(f"{_TABLE}visibility", "visible") != "visible"
                if element.tag == f"{_TABLE}table-row":
                    height = _place_row(element, top, looks, columns, builder)
                    builder.grid.hidden_rows += range(
                        top, min(top + height, len(builder.grid.rows)) * is_unseen
                    )
                    top += height
                else:
                    stop = min(len(columns) + _count(element, "columns-repeated"), limits.columns)
                    builder.grid.hidden_columns += range(len(columns), stop * is_unseen)
                    columns += [looks.get(element.get(f"{_TABLE}default-cell-style-name"), _Look())] * (
                        stop - len(columns)
                    )
            yield builder.finish(name)


def _elements(archive: zipfile.ZipFile) -> Iterator[etree._Element]:
    tags = (f"{_STYLE}style", f"{_TABLE}table-column", f"{_TABLE}table-row", f"{_TABLE}table")
    for _, element in etree.iterparse(archive.open("content.xml"), tag=tags, resolve_entities=False):
        yield element
        element.clear()


def _look(style: etree._Element) -> _Look:
    properties = {name: value for child in style for name, value in child.attrib.items()}
    margin = re.fullmatch(r"(\d+\.?\d*)(cm|mm|in|pt)", properties.get(f"{_FO}margin-left", ""))
    lines = {properties.get(f"{_STYLE}text-line-through-{part}") for part in ("style", "type")} - {None}
    return _Look(
        indent=round(float(margin[1]) * _SPACES_A_UNIT[margin[2]]) if margin else 0,
        bold=properties.get(f"{_FO}font-weight") == "bold",
        is_struck="none" not in lines if lines else None,
        is_raised=bool(re.match("super|[1-9]", properties.get(f"{_STYLE}text-position", ""))),
        is_hidden=properties.get(f"{_TABLE}display") == "false",
    )


def _count(element: etree._Element, attribute: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{attribute}", 1)), 1)


def _place_row(
    row: etree._Element, top: int, looks: Looks, columns: list[_Look], builder: GridBuilder
) -> int:
    """Gives the number of rows that the element stands for. Repeats of nothing cost nothing."""
    height, left = _count(row, "rows-repeated"), 0
    for element in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
        width = _count(element, "columns-repeated")
        usual = columns[left] if left < len(columns) else _Look()
        cell = _cell(element, looks.get(element.get(f"{_TABLE}style-name"), usual), looks)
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


def _cell(element: etree._Element, look: _Look, looks: Looks) -> Cell:
    runs = [
        run for line in element.iterchildren(f"{_TEXT}p") for run in (Run("\n"), *_runs(line, look, looks))
    ][1:]
    shown = "".join(run.text for run in runs)
    kind = element.get(f"{_OFFICE}value-type")
    if element.get(_CALC_TYPE) == "error" or (element.get(f"{_TABLE}formula") and not (kind or shown)):
        return Cell(shown, is_error=True)
    if kind in ("float", "percentage", "currency") and not re.fullmatch(r"0\d+", shown):
        cell = stored_cell(
            float(element.get(f"{_OFFICE}value")), Style("%" if kind == "percentage" else "General")
        )
        if kind == "currency":
            sign = _CURRENCY_SIGN.search(shown)
            cell = replace(cell, unit=sign[0] if sign else element.get(f"{_OFFICE}currency"))
    elif kind == "date":
        cell = stored_cell(datetime.datetime.fromisoformat(element.get(f"{_OFFICE}date-value")))
    elif kind == "boolean":
        cell, shown = stored_cell(element.get(f"{_OFFICE}boolean-value", "").lower() == "true"), ""
    else:
        runs = runs if shown else [Run(element.get(f"{_OFFICE}string-value", ""))]
        return rich_cell(runs, partial(text_cell, indent=look.indent, bold=look.bold))
    return replace(
        cell,
        text=shown.strip() or cell.text,
        indent=look.indent,
        bold=look.bold,
        is_struck=bool(look.is_struck),
    )


def _runs(element: etree._Element, look: _Look, looks: Looks) -> Iterator[Run]:
    own = looks.get(element.get(f"{_TEXT}style-name"), look)
    look = own._replace(is_struck=look.is_struck) if own.is_struck is None else own
    text = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}.get(element.tag, element.text or "")
    if element.tag == f"{_TEXT}s":
        text = " " * min(int(element.get(f"{_TEXT}c", 1)), _LONGEST_GAP)
    yield Run(text, look.is_raised, bool(look.is_struck))
    for child in element:
        yield from _runs(child, look, looks)
        yield Run(child.tail or "", look.is_raised, bool(look.is_struck))
