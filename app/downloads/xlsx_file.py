"""A workbook of typed cells. What Excel would round or misread is text, and nothing is a formula."""

import datetime as dt
import functools
import re
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from app.downloads.number_formats import number_format
from app.downloads.sheets import Column, Sheet
from app.problems import ServiceError

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARS = 1_048_575, 16_384, 32_767
"""Excel's limits, less the header's row."""
_EXACT_BELOW = 10**15
_FIRST_DAY = dt.date(1900, 3, 1)  # Excel has no earlier year, and takes 1900 for a leap year.
_DATE, _MOMENT, _TEXT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "@"
_NOT_IN_A_TITLE = re.compile(r"[\[\]:*?/\\\x00-\x1f\ufffe-\U0010ffff]")


def _past_excel(what: str) -> ServiceError:
    return ServiceError("too_large", f"{what} Download it with format=csv or format=parquet.")


def check_size(rows: int, columns: int) -> None:
    for count, most, things in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > most:
            raise _past_excel(f"The result has {count:,} {things}, and an Excel sheet holds {most:,}.")


def write_xlsx(sheets: list[Sheet], file: IO[bytes], scratch: Path) -> None:
    for sheet in sheets:
        check_size(sheet.row_count, len(sheet.columns))
    with tempfile.TemporaryDirectory(dir=scratch) as folder, ExitStack() as rows_on_disk:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True, "remove_timezone": True}
        book = xlsxwriter.Workbook(file, options)
        style = functools.cache(lambda code, bold=False: book.add_format({"num_format": code, "bold": bold}))
        for sheet in sheets:
            page = book.add_worksheet(_title(sheet, book))
            rows_on_disk.callback(page.row_data_fh.close)  # After a failure, it would keep its disk space.
            _SheetWriter(page, style).write(sheet)
        try:
            book.close()
        except FileCreateError as error:  # It wraps the OSError that tells of a full disk.
            raise error.args[0] from None


def _title(sheet: Sheet, book: xlsxwriter.Workbook) -> str:
    stem = _NOT_IN_A_TITLE.sub(" ", sheet.title or "")[:28].strip(" '") or "Result"
    taken = {"history", *(each.name.lower() for each in book.worksheets())}  # Excel keeps one for itself.
    titles = (stem, *(f"{stem} {number}" for number in range(2, 100)))
    return next(title for title in titles if title.lower() not in taken)


def _width(column: Column) -> int:
    longest = max((len(str(cell)) for cell in column.sample), default=0)
    if column.kind in ("integer", "number"):
        whole = max(len(f"{round(cell):,}") for cell in (*column.sample, column.largest_integer))
        longest = max(whole + 5, min(longest, 11)) + len(column.unit or "")
    return min(max(longest, len(column.name), 19 * (column.kind == "moment"), 8) + 3, 60)


class _SheetWriter:
    def __init__(self, page: Any, style: Callable[..., Any]) -> None:
        self._page, self._style = page, style

    def write(self, sheet: Sheet) -> None:
        for place, column in enumerate(sheet.columns):
            self._page.set_column(place, place, _width(column))
            self._text(0, place, column.name, bold=True)
        self._page.freeze_panes(1, 0)
        if sheet.row_count > 1 and sheet.columns:
            self._page.autofilter(0, 0, sheet.row_count, len(sheet.columns) - 1)
        numbers = [(self._style(number_format(column)), column.unit == "%") for column in sheet.columns]
        for row, cells in enumerate(sheet.typed_rows(), 1):
            for place, cell in enumerate(cells):
                if isinstance(cell, str):
                    self._text(row, place, cell)
                elif isinstance(cell, bool):
                    self._page.write_boolean(row, place, cell)
                elif isinstance(cell, dt.date):
                    self._date(row, place, cell)
                elif cell is not None:
                    self._number(row, place, cell, *numbers[place])

    def _number(self, row: int, place: int, number: float, style: Any, is_percentage: bool) -> None:
        if isinstance(number, int) and abs(number) >= _EXACT_BELOW:
            self._text(row, place, str(number))
        else:
            # Excel holds 12.5% as 0.125. Dividing a float would make 0.011000000000000001 of 1.1%.
            number = float(Decimal(repr(number)).scaleb(-2)) if is_percentage else number
            self._page.write_number(row, place, number, style)

    def _date(self, row: int, place: int, moment: dt.date) -> None:
        if moment.toordinal() < _FIRST_DAY.toordinal():
            self._text(row, place, str(moment))
        else:
            code = _MOMENT if isinstance(moment, dt.datetime) else _DATE
            self._page.write_datetime(row, place, moment, self._style(code))

    def _text(self, row: int, place: int, text: str, *, bold: bool = False) -> None:
        if len(text) > MAX_CELL_CHARS // 2 and len(text.encode("utf-16-le")) // 2 > MAX_CELL_CHARS:
            raise _past_excel(
                f"The text in row {row + 1:,}, column {place + 1:,} is longer than the "
                f"{MAX_CELL_CHARS:,} characters that an Excel cell holds."
            )
        self._page.write_string(row, place, text, self._style(_TEXT, bold))
