"""The three kinds of file, from an answer's value."""

import csv
import datetime as dt
import io
import zipfile
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from app.downloads.pieces import Piece
from app.downloads.preparing import FORMATS
from app.downloads.sheets import Sheet, sheet_of
from app.problems import ServiceError

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1", " =1", "\n=1", "＝1+1"]


def sheet(columns, units=(), title=None, kind="table"):
    rows = list(map(list, zip(*columns.values(), strict=True)))
    piece = Piece(title, kind, list(columns), rows, list(units), None, may_be_cut=False)
    return sheet_of(piece, piece.names, lambda: [rows])


@pytest.fixture
def written(tmp_path):
    def write(format, *sheets):
        FORMATS[format].write(list(sheets), file := io.BytesIO(), tmp_path)
        file.seek(0)
        return file

    yield write
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("cells", "unit", "value", "code"),
    [
        (["00123"], None, "00123", "@"),
        (["+49 30 1234"], None, "+49 30 1234", "@"),
        (["2024-01-05", "soon"], None, "2024-01-05", "@"),
        (["2024-02-30"], None, "2024-02-30", "@"),
        ([-5, None], None, -5, "0"),
        ([0.25, 3], None, 0.25, "General"),
        ([999_999_999_999_999], None, 999_999_999_999_999, "0"),
        ([1234567890123456789], None, "1234567890123456789", "@"),
        ([True, False], None, True, "General"),
        (["2024-01-05"], None, dt.datetime(2024, 1, 5), "yyyy-mm-dd"),
        (["2024-01-05", 7], None, dt.datetime(2024, 1, 5), "yyyy-mm-dd"),
        (["2024-01-05T09:30:00+05:30"], None, dt.datetime(2024, 1, 5, 9, 30), "yyyy-mm-dd hh:mm:ss"),
        (["1850-06-01"], None, "1850-06-01", "@"),
        ([12.5], "%", 0.125, "0.0%"),
        ([1.1, 100 / 3], "%", 0.011, "0.00%"),
        ([40], "%", 0.4, "0%"),
        ([1200], "$", 1200, '"$"#,##0'),
        ([9.5], "€", 9.5, '"€"#,##0.00'),
        ([3.2], "$ millions", 3.2, '"$"#,##0.0" millions"'),
        ([0.125], "kg", 0.125, '#,##0.000" kg"'),
        ([2], '";;;"', 2, '#,##0" ;;;"'),
        ([[1, "é"]], None, '[1, "é"]', "@"),
    ],
)
def test_an_excel_cell_has_its_type_and_format(written, cells, unit, value, code):
    cell = openpyxl.load_workbook(written("xlsx", sheet({"a": cells}, [unit]))).active["A2"]
    assert (cell.value, type(cell.value), cell.number_format) == (value, type(value), code)


def test_no_text_becomes_a_formula_or_breaks_the_workbook(written):
    markup = '<r><t>x</t></r></is></c><c r="B2"><f>1+1</f></c><c r="C2" t="inlineStr"><is><r><t>y</t></r>'
    texts = [*FORMULAS, "{=1+1}", "http://example.com", markup, "a\x00b\x07\r\nc", "_x0041_", "<&>"]
    file = written("xlsx", sheet({"=A1": texts}))
    assert b"<f>" not in zipfile.ZipFile(file).read("xl/worksheets/sheet1.xml")
    assert {cell.data_type for cell in openpyxl.load_workbook(file).active["A"]} == {"s"}
    file.seek(0)
    read = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0).to_python()
    assert read == [[text] for text in ("=A1", *texts)]


def test_sheets_get_titles_that_excel_takes(written):
    titles = ["a/b: [c]?", "x" * 40, "X" * 41, "'History'", "***"]
    book = openpyxl.load_workbook(written("xlsx", *(sheet({"a": [1]}, title=title) for title in titles)))
    assert book.sheetnames == ["a b   c", "x" * 28, f"{'X' * 28} 2", "History 2", "Result"]


@pytest.mark.parametrize(
    ("too_much", "message"),
    [
        (sheet({"a": ["x" * 32_767, "x" * 32_768]}), "row 3, column 1"),
        (sheet({"a": ["😀" * 16_384]}), "32,767 characters"),
        (sheet({str(n): [] for n in range(16_385)}), "16,385 columns"),
        (Sheet(None, [], 1_048_576, list), "1,048,576 rows"),
    ],
)
def test_what_excel_cannot_hold_is_refused_and_not_cut(written, too_much, message):
    with pytest.raises(ServiceError, match=f"{message}.*format=csv or format=parquet"):
        written("xlsx", too_much)


def test_csv_is_marked_as_utf8_and_keeps_numbers_as_numbers(written):
    columns = {"né": ['a,"b"\nc'], "n": [-5], "t": ["-5"], "b": [True], "at": ["2024-01-05T09:30:00"]}
    expected = '\ufeffné,n,t,b,at,gap\r\n"a,""b""\nc",-5,-5,TRUE,2024-01-05 09:30:00,\r\n'
    assert written("csv", sheet(columns | {"gap": [None]})).read() == expected.encode()


def test_csv_text_cannot_start_a_formula(written):
    text = written("csv", sheet({"=A1": FORMULAS})).read().decode("utf-8-sig")
    cells = [cell for (cell,) in csv.reader(io.StringIO(text))]
    assert [(cell[0], cell.replace("'", "")) for cell in cells] == [
        ("'", each.replace("'", "")) for each in ("=A1", *FORMULAS)
    ]


def test_csv_text_starts_no_formula_where_lines_are_split_at_semicolons(written):
    texts = ["a;=1+1", 'a;"=1+1', "a; @SUM(1)", "a\n-2+3", "a\t+A1", "a; b - c"]
    text = written("csv", sheet({"n": [1] * 6, "t": texts})).read().decode("utf-8-sig")
    assert [row[1] for row in csv.reader(io.StringIO(text))][1:] == (
        ["a;'=1+1", "a;'\"=1+1", "a;' @SUM(1)", "a\n'-2+3", "a\t'+A1", "a; b - c"]
    )
    split = [cell for row in csv.reader(io.StringIO(text), delimiter=";") for cell in row]
    assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in split)


@pytest.mark.parametrize(
    ("cells", "kind", "first"),
    [
        (["=00123", None], pa.string(), "=00123"),
        ([2**63 - 1, None], pa.int64(), 2**63 - 1),
        ([2**64], pa.decimal128(38), Decimal(2**64)),
        ([10**40], pa.string(), str(10**40)),
        ([2**53 + 1, 0.5], pa.string(), str(2**53 + 1)),
        ([1, 0.5], pa.float64(), 1),
        ([False, None], pa.bool_(), False),
        ([True, "a", 1], pa.string(), "true"),
        (["1850-06-01"], pa.date32(), dt.date(1850, 6, 1)),
        (["2024-01-05", "2024-01-05T09:30:00.25"], pa.timestamp("us"), dt.datetime(2024, 1, 5)),
        (["2024-01-05T01:00:00+01:00"], pa.timestamp("us", "+01:00"), dt.datetime(2024, 1, 5, tzinfo=dt.UTC)),
        (
            ["2024-01-05T01:00:00+01:00", "2024-07-05T01:00:00+02:00"],
            pa.timestamp("us", "UTC"),
            dt.datetime(2024, 1, 5, tzinfo=dt.UTC),
        ),
        ([None], pa.string(), None),
    ],
)
def test_a_parquet_column_has_a_type_that_holds_every_cell(written, cells, kind, first):
    column = pq.read_table(written("parquet", sheet({"a": cells})))["a"]
    assert (column.type, column[0].as_py(), len(column)) == (kind, first, len(cells))


def test_parquet_has_units_and_no_name_twice(written):
    piece = Piece(None, "table", ["a", "a", "a 2"], [[1, 2, 3]], ["%", None, None], None, may_be_cut=False)
    table = pq.read_table(written("parquet", sheet_of(piece, piece.names, lambda: [piece.rows])))
    assert table.to_pylist() == [{"a": 1, "a 2": 2, "a 2 2": 3}]
    assert table.schema.field("a").metadata == {b"unit": b"%"}


def test_a_list_of_rows_is_spread_over_columns(written):
    even, ragged = ({"value": [[1, "a"], last]} for last in ([2, "b"], [2]))
    assert written("csv", sheet(even, kind="list")).read().endswith(b"value 1,value 2\r\n1,a\r\n2,b\r\n")
    assert written("csv", sheet(ragged, kind="list")).read().endswith(b'"[1, ""a""]"\r\n[2]\r\n')
