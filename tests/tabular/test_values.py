import random
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from tabular.description import Reading
from tabular.grid import Cell
from tabular.values.column import read_column, read_columns, read_text_column
from tabular.values.kinds import cell_kind


def cells(texts):
    return [Cell(text) for text in texts.split("|")]


def read(texts, name="x", **reading):
    return read_column(cells(texts), name, Reading(**reading))


def codes(column):
    return [warning.code for warning in column.warnings]


@pytest.mark.parametrize(
    ("texts", "values", "unit"),
    [
        ("1|-2||+3", [1, -2, None, 3], None),
        ("1,234|12", [1234, 12], None),
        ("3.142|0.125|2", [3.142, 0.125, 2], None),
        ("1.234,5|987", [1234.5, 987], None),
        ("1.234.567|1.000", [1234567, 1000], None),
        ("1 234,5 €|5,- €|1\u202f000 €", [1234.5, 5, 1000], "€"),
        ("CHF 1'234.50|CHF 7", [1234.5, 7], "CHF"),
        ("₹1,23,456|₹12,34,567.5", [123456, 1234567.5], "₹"),
        ("($300)|$(1.50)|-$2|$-3|$ -", [-300, -1.5, -2, -3, None], "$"),
        ("12.50-|−4|–5|△6", [-12.5, -4, -5, -6], None),
        ("12.5%|(4)%|( 1.5 % )|n/a", [12.5, -4, -1.5, None], "%"),
        ("1,180*|12[1]|7†|3.5 E|8²|9 (a)", [1180, 12, 7, 3.5, 8, 9], None),
        (".5|1e-05|2.5E+3", [0.5, 1e-5, 2500], None),
        ("１２３|٤٥", [123, 45], None),
        ("12 kg|5kg", [12, 5], "kg"),
        ("$1.5 million|$2 million", [1.5, 2], "$ million"),
        ("4|..|x|F|—|NA", [4, None, None, None, None, None], None),
        ("9007199254740991|1", [9007199254740991, 1], None),
    ],
)
def test_numbers_read_as_shown(texts, values, unit):
    column = read(texts)
    assert (column.type, column.array.to_pylist(), column.unit, codes(column)) == ("number", values, unit, [])


@pytest.mark.parametrize(
    "texts",
    [
        *("00501|10115", "9007199254740993|1", "NA|None|US", "-|-", "+4915112345678|+4915112345679"),
        *("1|2|DNF", "12E3|45E1", "1.2.10|1.2.11", "10-5-12|9-3-11", "(1)|(2)|(3)", "1999–|2004–", "3k|2M"),
        *("12E|14E", "March 2025|April 2025", "2025-02-30|2025-02-31", "yes|no", "1 2|3 4", "1,2,3|4,5,6"),
        "|".join([*map(str, range(300)), "C536379"]),
    ],
)
def test_what_is_no_quantity_keeps_its_cells(texts):
    column = read(texts)
    assert column.type in ("text", "mixed")
    assert (column.array.to_pylist(), codes(column)) == (texts.split("|"), [])


def test_a_rare_stray_is_emptied_and_counted():
    column = read("|".join(["5"] * 60 + ["pending", "#REF!"]), name="Qty")
    assert column.array.to_pylist() == [5] * 60 + [None, None]
    (warning,) = column.warnings
    assert (warning.code, warning.columns) == ("unreadable_cells", ["Qty"])
    assert "2 cells" in warning.message and "pending" in warning.message


def test_units_that_differ_are_kept_for_each_cell():
    column = read("$5|4%|3")
    assert (column.unit, column.cell_units, codes(column)) == (None, ["$", "%", None], [])
    assert codes(read("$5|€4")) == ["mixed_units"]


@pytest.mark.parametrize(
    ("texts", "reading", "values", "warned"),
    [
        ("1.234|2.500", {"separator": ";"}, [1234, 2500], True),
        ("1,234|2,500", {"separator": ";"}, [1.234, 2.5], True),
        ("1.234|2.500", {"separator": ","}, [1.234, 2.5], False),
        ("1.234|987", {}, [1.234, 987], True),
        ("1.234 €|2.500 €", {}, [1.234, 2.5], True),
        ("1.234|2.500", {"separator": ";", "decimal_mark": "."}, [1.234, 2.5], False),
        ("1.234|0.500", {"separator": ";"}, [1.234, 0.5], False),
    ],
)
def test_an_open_decimal_mark_is_warned_of_only_where_it_is_in_doubt(texts, reading, values, warned):
    column = read(texts, name="Price", **reading)
    assert (column.array.to_pylist(), codes(column)) == (values, ["ambiguous_number"] * warned)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        ("03/04/2025|25/04/2025", [date(2025, 4, 3), date(2025, 4, 25)]),
        ("3/4/25|4/25/99", [date(2025, 3, 4), date(1999, 4, 25)]),
        ("03.04.2025|n/a", [date(2025, 4, 3), None]),
        ("3rd March 2025|Mon, Mar 3, 2025|03-Mar-25|march 3 , 2025", [date(2025, 3, 3)] * 4),
        ("3. März 2025|3 de marzo de 2025|2025年3月3日|2025/3/3", [date(2025, 3, 3)] * 4),
        (
            "1/13/2025 12:04 AM|1/2/2025 3:04:05 pm",
            [datetime(2025, 1, 13, 0, 4), datetime(2025, 1, 2, 15, 4, 5)],
        ),
        ("2025-01-31T10:00:00Z|2025-01-31T11:00+01:00", [datetime(2025, 1, 31, 10, tzinfo=UTC)] * 2),
    ],
)
def test_dates(texts, values):
    column = read(texts)
    assert (column.type, column.array.to_pylist(), codes(column)) == ("date", values, [])


def test_a_shared_offset_keeps_the_local_day():
    assert read("2025-02-01T00:30:00+01:00").array[0].as_py().day == 1


def test_open_dates_are_warned_of_until_the_order_is_given():
    assert codes(read("03/04/2025|05/06/2025")) == ["ambiguous_date"]
    assert codes(read("25/04/48")) == ["ambiguous_century"]
    told = read("03/04/2025|05/06/2025", day_first=True)
    assert (told.array[0].as_py(), codes(told)) == (date(2025, 4, 3), [])


def test_columns_settle_each_other():
    columns = list(map(cells, ["1.234|2.500", "0,5|1,25", "03/04/2025|05/06/2025", "25/04/2025|"]))
    typed, reading = read_columns(columns, list("abcd"), Reading())
    assert (typed[0].array.to_pylist(), typed[2].array[0].as_py()) == ([1234, 2500], date(2025, 4, 3))
    assert (reading.decimal_mark, reading.day_first) == (",", True)
    assert not any(column.warnings for column in typed)


def test_stored_values_mix_with_text():
    column = read_column([Cell("1.23", 1.234), Cell("2,5"), Cell("", is_error=True)], "x", Reading())
    assert (column.array.to_pylist(), codes(column)) == ([1.234, 2.5, None], ["unreadable_cells"])
    assert read("true|FALSE|").array.to_pylist() == [True, False, None]


@pytest.mark.parametrize(("group", "mark"), [("", "."), (",", "."), (".", ","), (" ", ","), ("’", ".")])
@pytest.mark.parametrize("decimals", [0, 2, 3])
def test_long_columns_of_any_locale_survive(group, mark, decimals):
    generator = random.Random(1)
    values = [round(generator.uniform(-1, 1) * 10 ** generator.randint(0, 9), decimals) for _ in range(600)]
    texts = [f"{value:,.{decimals}f}".translate({ord(","): group, ord("."): mark}) for value in values]
    column = read_text_column(pa.array(["skipped", *texts, "", None])[1:], "x", Reading())
    assert column.array.to_pylist() == [*values, None, None]


@pytest.mark.parametrize("last", ["007", "9007199254740993", "1-2-3-4"])
def test_the_last_cell_of_a_long_column_counts(last):
    column = read_text_column(pa.array([*map(str, range(500)), last]), "x", Reading())
    assert column.array[-1].as_py() == last or codes(column) == ["unreadable_cells"]


def test_cell_kinds():
    kinds = list(map(cell_kind, cells("|n/a|$1,200|2024|3 May 2024|3 Mat 2024|Q1")))
    assert kinds == ["empty", "missing", "number", "year", "date", "text", "text"]
