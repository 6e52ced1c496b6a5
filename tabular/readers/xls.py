"""Excel 97-2003 workbooks."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900, from_excel

from tabular.errors import ReadError
from tabular.grid import EMPTY, Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.number_formats import Style, stored_cell
from tabular.readers.rich_text import Run, rich_cell
from tabular.readers.sheets import GridBuilder


def read_xls(content: bytes, wanted: str | None, limits: ReadLimits) -> Iterator[Grid]:
    # A protected xlsx is wrapped in the same container as an xls.
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise ReadError("unreadable_file", "The file has a password. Save a copy without it.")
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        if "Can't find workbook" not in str(error):
            raise
        advice = "The file is an old Office document, such as .doc or .ppt. Save it as docx or PDF."
        raise ReadError("unsupported_format", advice) from error
    builder = GridBuilder(limits)
    for name in builder.sheets(dict(zip(book.sheet_names(), book._sheet_visibility, strict=True)), wanted):
        sheet = book.sheet_by_name(name)
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                builder.put(row, column, _cell(cell, sheet.rich_text_runlist_map.get((row, column)), book))
        builder.grid.hidden_rows = [row for row, info in sheet.rowinfo_map.items() if info.hidden]
        builder.grid.hidden_columns = [column for column, info in sheet.colinfo_map.items() if info.hidden]
        for top, below, left, beyond in sheet.merged_cells:
            builder.merge(top, left, below - 1, beyond - 1)
        yield builder.finish(name)


def _cell(cell: Any, font_changes: list[tuple[int, int]] | None, book: Any) -> Cell:
    value = cell.value
    if cell.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
        return EMPTY
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return Cell(xlrd.error_text_from_code.get(value, "#ERROR"), is_error=True)
    style = book.xf_list[cell.xf_index]
    number_format = book.format_map.get(style.format_key)
    code = (number_format and number_format.format_str) or "General"
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif cell.ctype == xlrd.XL_CELL_DATE:
        epoch = CALENDAR_MAC_1904 if book.datemode else CALENDAR_WINDOWS_1900
        try:
            value = from_excel(value, epoch, timedelta=is_timedelta_format(code))
        except (OverflowError, ValueError):
            return Cell("#VALUE!", is_error=True)
    font = book.font_list[style.font_index]
    own = Style(code, style.alignment.indent_level, font.weight >= 700)
    if not font_changes:
        return stored_cell(value, own._replace(is_struck=bool(font.struck_out)))
    starts = [0, *(start for start, _ in font_changes)]
    fonts = [font, *(book.font_list[index] for _, index in font_changes)]
    runs = [
        Run(value[start:stop], font.escapement == 1, font.struck_out)
        for start, stop, font in zip(starts, [*starts[1:], None], fonts, strict=True)
    ]
    return rich_cell(runs, partial(stored_cell, style=own))
