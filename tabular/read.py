"""From a file to its tables."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from tabular.description import Reading, Source
from tabular.errors import ReadError, blaming_the_file
from tabular.grid import Grid
from tabular.large.read import LargeReader
from tabular.limits import ReadLimits
from tabular.raw_sheet import MAX_TABLES_WITH_RAW, raw_cells
from tabular.readers import formats
from tabular.readers.archives import read_archive
from tabular.readers.arrow_files import read_arrow, read_parquet
from tabular.readers.decoding import to_utf8
from tabular.readers.delimited import read_delimited
from tabular.readers.docx import read_docx
from tabular.readers.flat import tables_from_sheet, with_warnings
from tabular.readers.html import read_html
from tabular.readers.json_files import read_json
from tabular.readers.markdown import read_markdown
from tabular.readers.ods import read_ods
from tabular.readers.pdf import read_pdf
from tabular.readers.records import table_from_records
from tabular.readers.sheets import Records, Sheet, TextSheet, chosen_sheets, described
from tabular.readers.table_objects import tables_from_objects
from tabular.readers.unseen import unseen_warnings
from tabular.readers.xls import read_xls
from tabular.readers.xlsx import read_xlsb, read_xlsx
from tabular.table import Table, column_names

_WORKBOOK_READERS = {"xlsx": read_xlsx, "xlsb": read_xlsb, "xls": read_xls, "ods": read_ods}
_COLUMNAR_READERS = {"parquet": read_parquet, "arrow": read_arrow}
_PAGE_READERS = {"html": read_html, "markdown": read_markdown, "pdf": read_pdf, "docx": read_docx}
_DOCUMENTS = ("pdf", "docx")


@dataclass(frozen=True, slots=True)
class _Opened:
    sheets: list[Sheet]
    format: str
    reading: Reading


def read_tables(
    path: Path,
    *,
    filename: str | None = None,
    format: str | None = None,
    reading: Reading = Reading(),  # noqa: B008
    limits: ReadLimits = ReadLimits(),  # noqa: B008
    large_folder: Path | None = None,
) -> list[Table]:
    """Every table of the file, in reading order, with distinct names. Raises ReadError if there is none.

    `filename` is the name that the user knows the file by. `format` decides between text formats; the
    others are plain from their content. With a `large_folder`, a table too large for memory is read piece by
    piece, and its rows stay in files there.
    """
    limits.check("file_bytes", path.stat().st_size)
    filename = (filename or path.name).encode(errors="replace").decode()
    stated = formats.named_format(format) if format else None
    tables = None
    with LargeReader(large_folder or Path(), limits) as large:
        if large_folder and path.is_file():
            path = large.unpacked(path)
            tables = large.tables(path, stated, *_hint_and_stem(filename), Source(file=filename), reading)
        if tables is None:
            tables = _read_in_memory(path.read_bytes(), filename, reading, stated=stated, limits=limits)
    if not tables:
        place = f"The range {reading.range}" if reading.range else "The file"
        raise ReadError("no_table_found", f"{place} holds no table.")
    names = column_names([[table.description.name] for table in tables])
    return [described(table, name=name) for table, name in zip(tables, names, strict=True)]


def _hint_and_stem(filename: str) -> tuple[str | None, str]:
    plain_name = formats.without_packing_suffix(filename.replace("\\", "/"))
    return formats.format_of_name(plain_name), PurePosixPath(plain_name).stem or "table"


def _read_in_memory(
    content: bytes, filename: str, reading: Reading, *, stated: str | None, limits: ReadLimits
) -> list[Table]:
    hint, stem = _hint_and_stem(filename)
    with blaming_the_file("workbook" if hint in _WORKBOOK_READERS else "archive"):
        content = formats.unpack(content, limits)
        format = formats.binary_format(content)
    if format == "zip":
        return read_archive(
            content, filename, reading, limits, partial(_read_in_memory, stated=stated, limits=limits)
        )
    opened = _open(content, format, stated, hint, reading, limits)
    del content
    limits.check("tables", len(opened.sheets))
    tables: list[Table] = []
    for sheet in opened.sheets:
        is_named = len(opened.sheets) > 1 or opened.format in _DOCUMENTS
        source = Source(file=filename, sheet=_name_of(sheet), format=opened.format)
        tables += _tables_of(
            sheet, source.sheet if source.sheet and is_named else stem, source, opened.reading, limits
        )
        limits.check("tables", len(tables))
    return tables


def _tables_of(sheet: Sheet, name: str, source: Source, reading: Reading, limits: ReadLimits) -> list[Table]:
    if isinstance(sheet, Records):
        return [table_from_records(sheet, name=name, source=source, reading=reading)]
    read = partial(tables_from_sheet, source=source, limits=limits)
    if isinstance(sheet, Grid):
        source.pages, source.hidden_sheets = sheet.pages, sheet.hidden_sheets
        limits.check("tables", len(sheet.objects))
        if sheet.objects and not reading.range:
            found = tables_from_objects(sheet, name, reading, read)
        else:
            found = read(sheet, name=name, reading=reading)
        found = [with_warnings(table, unseen_warnings(table, sheet)) for table in found]
    else:
        found = read(sheet, name=name, reading=reading)
    # Whoever names a range means the rest of the sheet to go unread.
    is_whole = not (reading.range or reading.table)
    raw = raw_cells(sheet) if is_whole and len(found) <= MAX_TABLES_WITH_RAW else None
    return [replace(table, raw=raw) for table in found]


def _name_of(sheet: Sheet) -> str | None:
    return None if isinstance(sheet, TextSheet) else sheet.sheet


def _has_cells(sheet: Sheet) -> bool:
    return bool(sheet.columns if isinstance(sheet, TextSheet | Records) else sheet.rows)


def _open(
    content: bytes,
    format: str | None,
    stated: str | None,
    hint: str | None,
    reading: Reading,
    limits: ReadLimits,
) -> _Opened:
    if format is None:
        try:
            content, encoding = to_utf8(content, reading.encoding)
        except ReadError as error:
            if error.code == "unsupported_format" and (named := stated or hint) in formats.BINARY_FORMATS:
                raise ReadError("unreadable_file", f"The file is not a valid {named} file.") from error
            raise
        content = formats.without_wrapping(content)
        reading = reading.model_copy(update={"encoding": encoding})
        format = formats.choose_text_format(content, stated, hint, reading.separator)
    if not content or content.isspace():
        raise ReadError("no_table_found", "The file is empty.")
    with blaming_the_file(f"{format} file"):
        return _parse(content, format, reading, limits)


def _parse(content: bytes, format: str, reading: Reading, limits: ReadLimits) -> _Opened:
    sheets: Iterable[Sheet]
    if format in _WORKBOOK_READERS:
        sheets = _WORKBOOK_READERS[format](content, reading.sheet, limits)
        return _Opened(list(filter(_has_cells, sheets)), format, reading)
    if format in _COLUMNAR_READERS:
        sheets = [_COLUMNAR_READERS[format](content, limits)]
    elif format in _PAGE_READERS:
        sheets = _PAGE_READERS[format](content, limits)
    elif format in ("json", "jsonl", "docling"):
        sheets, format = read_json(content, limits)
    else:
        sheet, separator = read_delimited(content, reading.separator, limits, is_tsv=format == "tsv")
        sheets, format = [sheet], "tsv" if separator == "\t" else "csv"
        reading = reading.model_copy(update={"separator": separator})
    found = list(filter(_has_cells, sheets))
    if len(found) > 1:
        # Each table has a grid of its own, so an address means nothing without the table's number.
        for number, unnamed in enumerate(found, 1):
            if not isinstance(unnamed, TextSheet):
                unnamed.sheet = unnamed.sheet or f"Table {number}"
    if reading.sheet is not None:
        names = chosen_sheets(filter(None, map(_name_of, found)), reading.sheet)
        found = [sheet for sheet in found if _name_of(sheet) in names]
    return _Opened(found, format, reading)
