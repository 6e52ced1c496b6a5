"""Excel 97-2003 workbooks."""

import io
from collections.abc import Iterator
from typing import Any

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900, from_excel

from tabular.errors import ReadError
from tabular.grid import EMPTY, Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.number_formats import stored_cell
from tabular.readers.sheets import GridBuilder, chosen_sheets


def read_xls(content: bytes, wanted: str | None, limits: ReadLimits) -> Iterator[Grid]:
    # A protected xlsx is wrapped in the same container as an xls.
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise ReadError("unreadable_file", "The workbook has a password. Save a copy without it.")
    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
    )
    builder = GridBuilder(limits)
    for name in chosen_sheets(book.sheet_names(), wanted):
        sheet = book.sheet_by_name(name)
        for number in range(sheet.nrows):
            builder.put_row(number, [_cell(cell, book) for cell in sheet.row(number)])
        for top, below, left, beyond in sheet.merged_cells:
            builder.merge(top, left, below - 1, beyond - 1)
        yield builder.finish(name)


def _cell(cell: Any, book: Any) -> Cell:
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
    bold = bool(book.font_list[style.font_index].weight >= 700)
    return stored_cell(value, code, indent=style.alignment.indent_level, bold=bold)
