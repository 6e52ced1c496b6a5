"""Excel workbooks. A formula is never evaluated: its saved result is read."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.cell import column_index_from_string, coordinate_to_tuple, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from python_calamine import CalamineWorkbook

from tabular.description import TableWarning
from tabular.grid import Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.number_formats import stored_cell
from tabular.readers.sheets import GridBuilder, chosen_sheets
from tabular.readers.superscripts import raised_text

# Past this size, calamine reads the values. It is many times faster than openpyxl, but sees no styles.
_LARGE_SHEET_BYTES = 2**23
# openpyxl's streaming mode passes over these, and its other mode makes an object for each merged cell.
_MERGE = re.compile(rb"""mergeCell [^>]*?ref=["']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)""")
_FORMULA_WITHOUT_RESULT = re.compile(
    rb'<c r="([A-Z]{1,3}\d+)"(?![^>]*t="(?:str|inlineStr)")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_ERROR = re.compile(rb'<c r="([A-Z]{1,3}\d+)"[^>]* t="e"[^>]*>(?:<f[^<]*(?:</f>)?)?<v>([^<]*)')
_STYLED = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"(?: s="(\d+)")?[^>]*(?<!/)>')


def read_xlsx(content: bytes, wanted: str | None, limits: ReadLimits) -> Iterator[Grid]:
    builder = GridBuilder(limits)
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        book = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False, rich_text=True
        )
        styles = _Styles(book)
        for name in chosen_sheets((sheet.title for sheet in book.worksheets), wanted):
            sheet = book[name]
            markup = archive.read(sheet._worksheet_path)
            if len(markup) <= _LARGE_SHEET_BYTES or not _place_quickly(
                content, name, markup, styles, builder
            ):
                _place_with_styles(markup, sheet, styles, builder)
            for place in _FORMULA_WITHOUT_RESULT.findall(markup) if b"<f" in markup else ():
                _place_error(builder, place, b"")
            for area in _MERGE.findall(markup):
                left, top, right, bottom = range_boundaries(area.decode())
                builder.merge(top - 1, left - 1, bottom - 1, right - 1)
            yield builder.finish(name)


class _Styles(dict[int, tuple[str, int, bool]]):
    """Each style's number format, indent and boldness, looked up once."""

    def __init__(self, book: Any) -> None:
        self._book = book

    def __missing__(self, style: int) -> tuple[str, int, bool]:
        cell = ReadOnlyCell(self._book.worksheets[0], 1, 1, None, style_id=style)
        try:
            self[style] = cell.number_format or "General", int(cell.alignment.indent or 0), bool(cell.font.b)
        except IndexError:
            # Some exporters refer to styles that they never wrote.
            self[style] = "General", 0, False
        return self[style]

    def cell(self, value: object, style: int) -> Cell:
        code, indent, bold = self[style]
        return stored_cell(value, code, indent=indent, bold=bold)


def _place_with_styles(markup: bytes, sheet: Any, styles: _Styles, builder: GridBuilder) -> None:
    book = sheet.parent
    # `iter_rows` wraps this parser, but trusts the size that a sheet declares and drops raised text.
    parser = WorkSheetParser(
        io.BytesIO(markup),
        sheet._shared_strings,
        data_only=True,
        epoch=book.epoch,
        date_formats=book._date_formats,
        timedelta_formats=book._timedelta_formats,
        rich_text=True,
    )
    for _, row in parser.parse():
        for found in row:
            if (value := found["value"]) is not None:
                is_error = found["data_type"] == "e"
                cell = (
                    Cell(str(value), is_error=True)
                    if is_error
                    else _styled_cell(value, found["style_id"], styles)
                )
                builder.put(found["row"] - 1, found["column"] - 1, cell)


def _styled_cell(value: Any, style: int, styles: _Styles) -> Cell:
    if not isinstance(value, CellRichText):
        return styles.cell(unescape(value) if isinstance(value, str) else value, style)
    shown, whole = "", str(value)
    for run in value:
        is_raised = not isinstance(run, str) and run.font is not None and run.font.vertAlign == "superscript"
        shown += raised_text(shown, str(run)) if is_raised else str(run)
    result = styles.cell(unescape(shown), style)
    return result if shown == whole else replace(result, original=whole.strip())


def _place_quickly(content: bytes, name: str, markup: bytes, styles: _Styles, builder: GridBuilder) -> bool:
    """False, with nothing placed, if the sheet does not write its cells in the usual way."""
    style_of_cell: dict[bytes, dict[int, int]] = {}
    height = count = 0
    for found in _STYLED.finditer(markup):
        letters, row, style = found.groups()
        column_styles = style_of_cell.setdefault(letters, {})
        height, count = max(height, int(row)), count + 1
        if style:
            column_styles[int(row) - 1] = int(style)
    if not count or re.search(rb'<c (?!r=)|<c>|<c r="\w+" [^s>][^>]* s="', markup):
        return False
    by_column = {
        column_index_from_string(letters.decode()) - 1: rows for letters, rows in style_of_cell.items()
    }
    # calamine sets aside room for the whole rectangle.
    builder.reserve(height, max(by_column) + 1)
    columns = [by_column.get(column, {}) for column in range(max(by_column) + 1)]
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_name(name)
    for number, row in enumerate(sheet.to_python(skip_empty_area=False)):
        cells = [styles.cell(value, rows.get(number, 0)) for value, rows in zip(row, columns, strict=False)]
        builder.put_row(number, cells)
    for place, text in _ERROR.findall(markup) if b't="e"' in markup else ():
        _place_error(builder, place, text)
    return True


def _place_error(builder: GridBuilder, place: bytes, text: bytes) -> None:
    row, column = coordinate_to_tuple(place.decode())
    builder.put(row - 1, column - 1, Cell(text.decode(), is_error=True))


def read_xlsb(content: bytes, wanted: str | None, limits: ReadLimits) -> Iterator[Grid]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    builder = GridBuilder(limits)
    for name in chosen_sheets(book.sheet_names, wanted):
        sheet = book.get_sheet_by_name(name)
        builder.reserve(sheet.total_height, sheet.total_width)
        for number, row in enumerate(sheet.to_python(skip_empty_area=False)):
            builder.put_row(number, list(map(stored_cell, row)))
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            builder.merge(top, left, bottom, right)
        grid = builder.finish(name)
        message = "In xlsb, 12.5% reads as 0.125, and an error as an empty cell. Save the file as xlsx."
        grid.warnings.append(TableWarning(code="formats_not_read", message=message))
        yield grid
