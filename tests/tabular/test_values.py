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


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        *(("x", texts) for texts in ("3.1|3.2|3.10", "1.8|1.9|1.10|2", "3.1|3.10|n/a", "11.2021|12.2021")),
        *(("x", texts) for texts in ("01.2020", "2020.09|2020.10", "12.19|01.20", "28.02|07.03")),
        *(
            ("Version", "2.10|2.20"),
            ("Item no.", "1.30|4.5"),
            ("ICD code", "001.1|250.4"),
            ("MM.YY", "10.20"),
        ),
        ("x", "|".join(["1.1"] * 500 + ["1.10"])),
    ],
)
def test_codes_and_periods_stay_as_written(name, texts):
    column = read(texts, name, separator=";")
    assert (column.type, column.array.to_pylist()) == ("text", texts.split("|"))


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        *(
            ("x", texts)
            for texts in ("1.5|1.50", "1.1|1.10|2.75", "3.10|3.11|3.12", "1.1|1.10|1.05", "3.2015")
        ),
        *(("x", texts) for texts in ("2020.25|2020.5", "10.50|11.25", "00.34|17.76", "-1.1|1.1|1.10")),
        *(("Item price", "3.1|3.10"), ("ID", "1.0|2.0"), ("NO", "2.50|3.10")),
    ],
)
def test_amounts_that_look_like_codes_are_numbers(name, texts):
    assert read(texts, name).array.to_pylist() == list(map(float, texts.split("|")))


@pytest.mark.parametrize(
    ("texts", "values", "unit"),
    [
        ("1,200.00 Dr|300.50 Cr|0.00", [-1200, 300.5, 0], None),
        ("₹5DR|₹7 CR.|₹1 Db", [-5, 7, -1], "₹"),
        ("£40.00|£15.00 CR", [40, -15], "£"),
        ("₹5 Cr|₹12 Cr", [5, 12], "₹ Cr"),
        ("$ -188 ( 188 )|$ 45|-1.5 ( 1.5 )", [-188, 45, -1.5], "$"),
        ("5.2% ( 5.2 % )|-3% ( 3 % )|-2 ( 2 ) %", [5.2, -3, -2], "%"),
        ("80 ft²|95 ft²", [80, 95], "ft²"),
    ],
)
def test_signs_as_accounts_write_them(texts, values, unit):
    column = read(texts)
    assert (column.array.to_pylist(), column.unit, codes(column)) == (values, unit, [])


@pytest.mark.parametrize("texts", ["-12 ( 34 )|-5 ( 5 )", "5 ( 5 )|7 ( 7 )", "₹1.2 Cr|₹95,000", "-5 Dr|3 Cr"])
def test_a_second_figure_or_a_second_sign_is_not_dropped(texts):
    assert read(texts).array.to_pylist() == texts.split("|")


@pytest.mark.parametrize(
    ("name", "texts", "values", "warnings"),
    [
        ("Day (YY/MM/DD)", "24/11/05|24/12/06", "2024-11-05|2024-12-06", []),
        ("Datum ÅÅ-MM-DD", "05-11-24", "2005-11-24", []),
        ("Paid DD.MM.YYYY", "03.04.2025", "2025-04-03", []),
        ("JJ/MM/AA", "03/04/25", "2025-04-03", []),
        ("due_mm/dd/yy", "03/04/25", "2025-03-04", []),
        ("D.M.YY", "5.3.25", "2025-03-05", []),
        ("created_at", "45658", "2025-01-01", []),
        ("YYYYMMDD", "20250314", "2025-03-14", []),
        ("Date (DDMMYY)", "140325|10425", "2025-03-14|2025-04-01", []),
        ("x", "99-03-04|01-05-06", "1999-03-04|2001-05-06", []),
        ("x", "24-11-05|24-11-12|24-11-19", "2024-11-05|2024-11-12|2024-11-19", ["ambiguous_date"]),
        ("x", "15/06/19|15/06/21|15/06/23", "2019-06-15|2021-06-15|2023-06-15", ["ambiguous_date"]),
        ("x", "31-12-19|31-12-23", "2019-12-31|2023-12-31", []),
        ("Born", "19/05/48|02/01/99|30/04/05", "1948-05-19|1999-01-02|2005-04-30", []),
        ("DateOfBirth", "19-May-48", "1948-05-19", []),
        ("Expires", "19/05/33", "2033-05-19", []),
        ("order_date", "45658|n/a|2025-01-05", "2025-01-01|None|2025-01-05", []),
        ("Buchungsdatum", "45658,5|45659", "2025-01-01 12:00:00|2025-01-02 00:00:00", []),
        ("DOB", "18264", "1950-01-01", []),
        (
            "x",
            "3 Ağustos 2025|3. října 2025|3 лютого 2025|3-Mrz-25",
            "2025-08-03|2025-10-03|2025-02-03|2025-03-03",
            [],
        ),
    ],
)
def test_the_header_and_the_spread_of_dates_say_how_to_read_them(name, texts, values, warnings):
    column = read(texts, name)
    assert ("|".join(map(str, column.array.to_pylist())), codes(column)) == (values, warnings)


def test_a_declared_format_comes_before_the_other_columns_and_its_own_cells():
    assert read("03/04/2025", "MM/DD/YYYY", day_first=True).array[0].as_py() == date(2025, 3, 4)
    assert read("03/25/2025|03/04/2025", "DD/MM/YYYY").type == "mixed"


@pytest.mark.parametrize(
    ("name", "texts"),
    [("Sales to date", "45658"), ("Date", "1999|2004"), ("Date", "45658|12"), ("Pay", "45658")],
)
def test_other_numbers_are_no_serials(name, texts):
    assert read(texts, name).type == "number"


def test_a_serial_that_a_workbook_stores_as_a_number_is_a_date():
    column = read_column([Cell("45658", 45658), Cell("2 Jan", date(2025, 1, 2))], "Date", Reading())
    assert column.array.to_pylist() == [date(2025, 1, 1), date(2025, 1, 2)]
