"""Writes one sheet of cells in each format, and reads files back for comparison."""

import csv
import datetime
import gzip
import html
import io
import json
import zipfile
from dataclasses import dataclass, field

import openpyxl
import xlwt
from odf import opendocument, table, text

from tabular.description import Reading
from tabular.limits import ReadLimits
from tabular.read import read_tables


@dataclass
class Sheet:
    rows: list
    spans: list = field(default_factory=list)
    """(top, left, bottom, right), both ends included."""
    header_rows: int = 1

    def uncovered(self):
        """Each row's cells that no span hides, as (column, value, height, width)."""
        sizes = {(top, left): (bottom - top + 1, right - left + 1) for top, left, bottom, right in self.spans}
        inside = {
            (top + down, left + across)
            for (top, left), (height, width) in sizes.items()
            for down in range(height)
            for across in range(width)
        }
        hidden = inside - set(sizes)
        return [
            [(c, value, *sizes.get((r, c), (1, 1))) for c, value in enumerate(row) if (r, c) not in hidden]
            for r, row in enumerate(self.rows)
        ]


def shown(value):
    return "" if value is None else str(value)


def saved(book):
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def as_csv(sheet, separator=",", encoding="utf-8"):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(sheet.rows)
    return buffer.getvalue().encode(encoding)


def as_html(sheet):
    rows = (
        "".join(f"<td rowspan={h} colspan={w}>{html.escape(shown(value))}" for _, value, h, w in row)
        for row in sheet.uncovered()
    )
    return f"<table><tr>{'<tr>'.join(rows)}</table>".encode()


def as_markdown(sheet):
    lines = [
        "| " + " | ".join(shown(value).replace("|", r"\|") for value in row) + " |" for row in sheet.rows
    ]
    lines.insert(1, "|---" * len(sheet.rows[0]) + "|")
    return "\n".join(lines).encode()


def as_docling(sheet):
    cells = [
        {
            "text": shown(value),
            "start_row_offset_idx": top,
            "end_row_offset_idx": top + height,
            "start_col_offset_idx": left,
            "end_col_offset_idx": left + width,
            "column_header": top < sheet.header_rows,
        }
        for top, row in enumerate(sheet.uncovered())
        for left, value, height, width in row
    ]
    return json.dumps(
        {"schema_name": "DoclingDocument", "tables": [{"data": {"table_cells": cells}}]}
    ).encode()


def as_xlsx(sheet):
    book = openpyxl.Workbook()
    for row in sheet.rows:
        book.active.append(row)
    for top, left, bottom, right in sheet.spans:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book)


def as_xls(sheet):
    book = xlwt.Workbook()
    page = book.add_sheet("Sheet")
    dated = xlwt.easyxf(num_format_str="YYYY-MM-DD")
    for top, row in enumerate(sheet.uncovered()):
        for left, value, height, width in row:
            style = [dated] if isinstance(value, datetime.date) else []
            page.write_merge(top, top + height - 1, left, left + width - 1, value, *style)
    return saved(book)


def as_ods(sheet):
    book, page = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Sheet")
    for row in sheet.uncovered():
        line, cells = table.TableRow(), {left: rest for left, *rest in row}
        for left in range(len(sheet.rows[0])):
            line.addElement(ods_cell(*cells[left]) if left in cells else table.CoveredTableCell())
        page.addElement(line)
    book.spreadsheet.addElement(page)
    return saved(book)


def ods_cell(value, height, width):
    typed = {}
    if isinstance(value, int | float):
        typed = {"valuetype": "float", "value": value}
    elif isinstance(value, datetime.date):
        typed = {"valuetype": "date", "datevalue": value.isoformat()}
    cell = table.TableCell(numberrowsspanned=height, numbercolumnsspanned=width, **typed)
    cell.addElement(text.P(text=shown(value)))
    return cell


WRITERS = {
    "csv": as_csv,
    "csv.gz": lambda sheet: gzip.compress(as_csv(sheet, "|"), mtime=0),
    "tsv": lambda sheet: as_csv(sheet, "\t", "utf-16"),
    "html": as_html,
    "md": as_markdown,
    "json": as_docling,
    "xlsx": as_xlsx,
    "xls": as_xls,
    "ods": as_ods,
}


def read_all(folder, content, name="upload", limits=None, format=None, **reading):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_tables(path, format=format, reading=Reading(**reading), limits=limits or ReadLimits())


def read_one(folder, content, name="upload", **options):
    (found,) = read_all(folder, content, name, **options)
    return found


def rows_of(found, frame="df"):
    return [list(row.values()) for row in found.frame(frame).to_pylist()]


def paths_of(found):
    return [column.path for column in found.description.columns]


def warnings_of(found):
    return [warning.code for warning in found.description.warnings]
