"""A long sheet is read by column, and must give what reading it cell by cell gives."""

import datetime
import io

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tabular.readers import flat, long_rows, xlsx
from tabular.readers.number_formats import Style, shown_numbers, stored_cell
from tests.support.table_files import read_one

ROWS = 300
DAY = datetime.datetime(2025, 1, 1)
COLUMNS = {
    "whole": (lambda n: n * 7 - 50, "General"),
    "thirds": (lambda n: (n - 9) / 3 * 10.0 ** (n % 20 - 9), "General"),
    "late fraction": (lambda n: 0.5 if n == 200 else n, "General"),
    "huge": (lambda n: 2.0**60 if n == 200 else n, "General"),
    "money": (lambda n: n * 10.25 - 99, '"$"#,##0.00'),
    "percent": (lambda n: n / 700, "0.0%"),
    "code": (lambda n: n, "00000"),
    "text code": (lambda n: f"{n:04}", "General"),
    "day": (lambda n: DAY + datetime.timedelta(n), "yyyy-mm-dd"),
    "moment": (lambda n: DAY + datetime.timedelta(hours=n * 6), "yyyy-mm-dd hh:mm"),
    "late moment": (lambda n: DAY + datetime.timedelta(n + (n == 200) / 2), "yyyy-mm-dd hh:mm"),
    "time": (lambda n: datetime.time(n % 24, 30), "hh:mm"),
    "flag": (lambda n: None if n % 7 == 3 else n % 2 == 0, "General"),
    "strays": (lambda n: {150: "n/a", 160: "soon", 170: "1,234.5", 180: None}.get(n, n), "General"),
    "half words": (lambda n: "many" if n % 2 else n, "General"),
    "padded words": (lambda n: f"a & b {n} ", "General"),
    "currencies": (lambda n: n, lambda n: "0 [$€-407]" if n == 200 else '"$"0'),
    "errors": (lambda n: "=1/0" if n == 200 else n, "General"),
}


def orders(totals):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:D1", "Orders")
        for place, (name, (value_of, code)) in enumerate(COLUMNS.items(), 1):
            sheet.write(2, place, name)
            for n in range(ROWS):
                style = book.add_format({"num_format": code(n) if callable(code) else code})
                sheet.write(n + 3, place, value_of(n), style, *["#DIV/0!"] * (value_of(n) == "=1/0"))
        if totals:
            sheet.write_row(ROWS + 3, 1, ["Total"])
            sheet.write(ROWS + 3, 3, sum(range(ROWS)) - 199.5)
    return buffer.getvalue()


@pytest.mark.parametrize("totals", [False, True])
def test_a_long_sheet_reads_as_a_short_one(tmp_path, monkeypatch, totals):
    monkeypatch.setattr(flat, "LEAST_FLAT_CELLS", 0)
    monkeypatch.setattr(flat, "MOST_LAYOUT_CELLS", 0)
    short = read_one(tmp_path, orders(totals))
    monkeypatch.setattr(xlsx, "_LARGE_SHEET_BYTES", 0)
    monkeypatch.setattr(xlsx, "_place_with_styles", None)
    monkeypatch.setattr(long_rows, "_EXAMINED_ALIKE", 50)
    long = read_one(tmp_path, orders(totals))
    assert long.description == short.description
    for name in COLUMNS:
        assert long.data[name].equals(short.data[name]), name
        assert [long.cell(n, name) for n in range(ROWS)] == [short.cell(n, name) for n in range(ROWS)]
    assert long.totals.equals(short.totals)
    assert [long.data[name][7].as_py() for name in ("money", "percent", "code")] == [-27.25, 1, "00007"]


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=1), st.sampled_from(["General", "0%", "$#,##0.00", "0.00E+00"])
)
def test_numbers_are_shown_alike_together_and_alone(numbers, code):
    cells = [stored_cell(number, Style(code)) for number in numbers]
    texts, values = shown_numbers(numbers, code)
    assert texts.to_pylist() == [cell.text for cell in cells]
    assert values.to_pylist() == [cell.value for cell in cells]
