"""Excel workbooks. A formula is never evaluated: its saved result is read."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import column_index_from_string, coordinate_to_tuple, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.xml.constants import SHARED_STRINGS
from openpyxl.xml.functions import fromstring
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from tabular.addresses import Positions
from tabular.description import TableWarning
from tabular.grid import Cell, Grid, TableObject
from tabular.limits import ReadLimits
from tabular.readers.long_rows import LongRows
from tabular.readers.number_formats import Style, stored_cell
from tabular.readers.rich_text import Run, rich_cell
from tabular.readers.sheets import GridBuilder

# Past this size, calamine reads the values. It is many times faster than openpyxl, but sees no styles.
_LARGE_SHEET_BYTES = 2**21
_LEAST_BYTES_A_CELL = 20
_DIMENSION = re.compile(rb'dimension ref="([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"')
# openpyxl's streaming mode passes over these, and its other mode makes an object for each merged cell.
_MERGE = re.compile(rb"""mergeCell [^>]*?ref=["']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)""")
_FORMULA_WITHOUT_RESULT = re.compile(
    rb'<c r="([A-Z]{1,3}\d+)"(?![^>]*t="(?:str|inlineStr)")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>()'
)
_ERROR = re.compile(rb'<c r="([A-Z]{1,3}\d+)"[^>]* t="e"[^>]*>(?:<f[^<]*(?:</f>)?)?<v>([^<]*)')
_HIDDEN = re.compile(rb"""hidden=["'][1t]""")
_MARKED_RUN = re.compile(rb'strike(?: ?/>|></| val="[1t])|superscript"')
_CELL_HEAD = r'^c r="(?P<letters>[A-Z]{1,3})(?P<row>[1-9]\d{0,8})"(?P<attributes>[^>]*)'


def read_xlsx(content: bytes, wanted: str | None, limits: ReadLimits) -> Iterator[Grid]:
    builder = GridBuilder(limits)
    with warnings.catch_warnings(action="ignore"):
        book = _Book(content)
        for name in builder.sheets(book.is_hidden, wanted):
            markup = book.markup(name, builder)
            merges = [
                _corners(area.decode()) for area in _MERGE.findall(markup, markup.rfind(b"sheetData") + 1)
            ]
            is_long = len(markup) > _LARGE_SHEET_BYTES and not (
                book.strings_have_marked_runs or book.has_marked_runs(markup)
            )
            if not (is_long and _place_quickly(book, name, markup, merges, builder)):
                _place_with_styles(book, markup, builder)
            for merge in merges:
                builder.merge(*merge)
            _mark_hidden(markup, builder)
            builder.grid.objects = sorted(book.objects(name))
            yield builder.finish(name)


class _Book(dict[int, Style]):
    """Each style, looked up once, and the workbook's other parts. `load_workbook` would read them all."""

    def __init__(self, content: bytes) -> None:
        self._content, self.reader = (
            content,
            ExcelReader(io.BytesIO(content), keep_links=False, rich_text=True),
        )
        self.reader.read_manifest()
        self.reader.read_workbook()
        self._archive, self._parts = self.reader.archive, set(self.reader.valid_files)
        apply_stylesheet(self._archive, self.reader.wb)
        sheets = [
            (sheet, link.target)
            for sheet, link in self.reader.parser.find_sheets()
            if link.target in self._parts and "chartsheet" not in link.Type
        ]
        self._paths = {sheet.name: path for sheet, path in sheets}
        self.is_hidden = {sheet.name: sheet.state not in (None, "visible") for sheet, _ in sheets}

    def __missing__(self, style: int) -> Style:
        cell = ReadOnlyCell(Worksheet(self.reader.wb), 1, 1, None, style_id=style)
        try:
            indent, font = int(cell.alignment.indent or 0), cell.font
            self[style] = Style(cell.number_format or "General", indent, bool(font.b), bool(font.strike))
        except IndexError:
            # Some exporters refer to styles that they never wrote.
            self[style] = Style()
        return self[style]

    @cached_property
    def strings(self) -> Any:
        self.reader.read_strings()
        return self.reader.shared_strings

    @cached_property
    def calamine(self) -> CalamineWorkbook:
        return CalamineWorkbook.from_filelike(io.BytesIO(self._content))

    @cached_property
    def strings_have_marked_runs(self) -> bool:
        part = self.reader.package.find(SHARED_STRINGS)
        return part is not None and self.has_marked_runs(self._archive.read(part.PartName[1:]))

    def has_marked_runs(self, markup: bytes) -> bool:
        """Raised or struck out, which calamine would join to the rest. A run may take its cell's font."""
        has_struck_font = any(font.strike for font in self.reader.wb._fonts)
        return b"rPr>" in markup and (has_struck_font or _MARKED_RUN.search(markup) is not None)

    def markup(self, name: str, builder: GridBuilder) -> bytes:
        part = self._archive.getinfo(self._paths[name])
        with self._archive.open(part) as file:
            # A declared size may count styled blanks, so it is believed only of a part that long.
            if part.file_size > _LEAST_BYTES_A_CELL * builder.limits.grid_cells and (
                found := _DIMENSION.search(file.read(4096))
            ):
                *_, bottom, right = _corners(found[1].decode())
                builder.reserve(bottom + 1, right + 1)
        return bytes(self._archive.read(part))

    def objects(self, name: str) -> Iterator[TableObject]:
        links = get_rels_path(self._paths[name])
        for link in get_dependents(self._archive, links) if links in self._parts else ():
            if link.Type.endswith("/table") and link.target in self._parts:
                own = fromstring(self._archive.read(link.target)).attrib
                header_rows, has_totals = int(own.get("headerRowCount", 1)), own.get("totalsRowCount") == "1"
                yield TableObject(
                    *_corners(own["ref"]), own.get("displayName", "Table1"), header_rows, has_totals
                )


def _corners(area: str) -> tuple[int, int, int, int]:
    left, top, right, bottom = range_boundaries(area)
    return top - 1, left - 1, bottom - 1, right - 1


def _errors(markup: bytes, *patterns: re.Pattern[bytes]) -> Iterator[tuple[int, int, Cell]]:
    for place, text in (found for pattern in patterns for found in pattern.findall(markup)):
        row, column = coordinate_to_tuple(place.decode())
        yield row - 1, column - 1, Cell(text.decode(), is_error=True)


def _mark_hidden(markup: bytes, builder: GridBuilder) -> None:
    row = 0
    for tag, text in re.findall(rb"<(?:\w+:)?(row|col)\b([^>]*)", markup) if _HIDDEN.search(markup) else ():
        numbers = dict(re.findall(rb"""\s(r|min|max)=["'](\d+)""", text))
        row = int(numbers.get(b"r", row + (tag == b"row")))
        if tag == b"row" and _HIDDEN.search(text):
            builder.grid.hidden_rows.append(row - 1)
        elif _HIDDEN.search(text):
            builder.grid.hidden_columns += range(builder.limits.columns)[
                int(numbers[b"min"]) - 1 : int(numbers[b"max"])
            ]


def _place_with_styles(book: _Book, markup: bytes, builder: GridBuilder) -> None:
    workbook = book.reader.wb
    # `iter_rows` wraps this parser, but trusts the size that a sheet declares and drops raised text.
    parser = WorkSheetParser(
        io.BytesIO(markup),
        book.strings,
        True,
        workbook.epoch,
        workbook._date_formats,
        workbook._timedelta_formats,
        rich_text=True,
    )
    for found in (found for _, row in parser.parse() for found in row if found["value"] is not None):
        value, style = found["value"], book[found["style_id"] or 0]
        if isinstance(value, CellRichText):
            fonts = [getattr(run, "font", None) for run in value]
            runs = [
                Run(
                    unescape(str(run)),
                    font is not None and font.vertAlign == "superscript",
                    bool(font.strike) if font else style.is_struck,
                )
                for run, font in zip(value, fonts, strict=True)
            ]
            value = rich_cell(runs, partial(stored_cell, style=style._replace(is_struck=False)))
        elif isinstance(value, str):
            value = Cell(value, is_error=True) if found["data_type"] == "e" else unescape(value)
        builder.put(found["row"] - 1, found["column"] - 1, stored_cell(value, style))
    for error in _errors(markup, _FORMULA_WITHOUT_RESULT) if b"<f" in markup else ():
        builder.put(*error)


def _place_quickly(
    book: _Book, name: str, markup: bytes, merges: list[tuple[int, int, int, int]], builder: GridBuilder
) -> bool:
    """False, with nothing placed, if the sheet does not write its cells in the usual way."""
    heads = pc.extract_regex(_cut_at_cells(markup), _CELL_HEAD).drop_null()
    letters, rows, attributes = heads.filter(
        pc.invert(pc.ends_with(heads.field("attributes"), "/"))
    ).flatten()
    if not len(rows) or len(rows) != markup.count(b"</c>"):
        return False
    rows = rows.cast(pa.int32()).to_numpy() - 1
    columns = _each(letters, lambda text: column_index_from_string(text.decode()) - 1)
    # calamine sets aside room for the whole rectangle.
    builder.reserve(*(shape := (int(rows.max()) + 1, int(columns.max()) + 1)))
    values, style_ids = np.full(shape, "", object), np.zeros(shape, np.int64)
    style_ids[rows, columns] = _each(attributes, lambda text: int([*re.findall(rb'\ss="(\d+)"', text), 0][0]))
    patterns = [_ERROR] * (b't="e"' in markup) + [_FORMULA_WITHOUT_RESULT] * (b"<f" in markup)
    del heads, letters, attributes
    pa.default_memory_pool().release_unused()
    for number, line in enumerate(book.calamine.get_sheet_by_name(name).to_python(skip_empty_area=False)):
        values[number, : len(line)] = line
    for row, column, cell in _errors(markup, *patterns):
        values[row, column] = cell
    for top, left, bottom, right in merges:
        values[top : bottom + 1, left : right + 1].flat[1:] = ""
    struck = [style for style in pc.unique(style_ids.ravel()).to_pylist() if book[style].is_struck]
    builder.grid.struck = [(row, column) for row, column in np.argwhere(np.isin(style_ids, struck)).tolist()]
    builder.grid.rows = LongRows(values, style_ids, book)
    return True


def _cut_at_cells(markup: bytes) -> pa.Array:
    """From each tag that starts with "c" to the next. Nothing is copied."""
    codes = np.frombuffer(markup, np.uint8)
    starts = np.flatnonzero(codes == ord("c"))
    offsets = np.append(starts[codes[starts - 1] == ord("<")], len(markup))
    return pa.Array.from_buffers(
        pa.large_binary(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, markup))]
    )


def _each(texts: pa.Array, number_of: Callable[[bytes], int]) -> Positions:
    encoded = texts.dictionary_encode()
    return np.array(list(map(number_of, encoded.dictionary.to_pylist()))).take(np.asarray(encoded.indices))


def read_xlsb(content: bytes, wanted: str | None, limits: ReadLimits) -> Iterator[Grid]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    builder = GridBuilder(limits)
    is_hidden = {sheet.name: sheet.visible != SheetVisibleEnum.Visible for sheet in book.sheets_metadata}
    for name in builder.sheets(is_hidden, wanted):
        sheet = book.get_sheet_by_name(name)
        builder.reserve(sheet.total_height, sheet.total_width)
        for number, row in enumerate(sheet.to_python(skip_empty_area=False)):
            builder.put_row(number, list(map(stored_cell, row)))
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            builder.merge(top, left, bottom, right)
        grid = builder.finish(name)
        message = (
            "In xlsb, 12.5% reads as 0.125, an error as an empty cell, and hidden or struck-out cells "
            "like the others. Save the file as xlsx."
        )
        grid.warnings.append(TableWarning(code="formats_not_read", message=message))
        yield grid
