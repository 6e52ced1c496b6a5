"""Common layouts as CSV and as xlsx, short and long, beside look-alikes that must be left alone."""

import csv
import io

import pytest

from tabular.readers import flat
from tests.support.table_files import Sheet, as_xlsx, read_all, rows_of, warnings_of

LONG = 600


def number_or_text(text):
    return int(text) if text.isdigit() else text or None


@pytest.fixture(params=["csv", "xlsx"])
def tables(request, tmp_path, monkeypatch):
    """Reads lines parted by ` / `, with cells parted by `|`. Over 230 lines take the flat path."""
    monkeypatch.setattr(flat, "LEAST_FLAT_CELLS", 0)

    def read(*parts):
        lines = [line.split("|") for part in parts for line in part.split(" / ")]
        lines = [line + [""] * (max(map(len, lines)) - len(line)) for line in lines]
        if request.param == "xlsx":
            return read_all(tmp_path, as_xlsx(Sheet([list(map(number_or_text, line)) for line in lines])))
        csv.writer(text := io.StringIO()).writerows(lines)
        return read_all(tmp_path, text.getvalue())

    return read


def names(table):
    return table.data.column_names


def total(table, position=-1):
    return sum(row[position] or 0 for row in rows_of(table))


def records(pattern, count):
    return [pattern.format(n=n, a=n * 7 % 31 + 20, b=n * 13 % 97 + 3, g="uvw"[n % 3]) for n in range(count)]


HEADERS = {
    "survey with codes": (
        'Start|Q1|Q2 / Start|How was it?|Your age / {"ImportId":"start"}|{"ImportId":"1"}|{"ImportId":"2"}',
        "2025-05-14 10:00:00|{a}|{b}",
        ["Start", "Q1 How was it?", "Q2 Your age"],
    ),
    "survey of words": (
        'Id|Q1|Q2 / Antwort|Ihre Stadt|Ihr Beruf / {"ImportId":"id"}|{"ImportId":"1"}|{"ImportId":"2"}',
        "R_{n}|Ort {g}|Beruf {g}",
        ["Id Antwort", "Q1 Ihre Stadt", "Q2 Ihr Beruf"],
    ),
    "survey without codes": (
        "ResponseId|Q1|Q2 / Response ID|Note du cours|Votre âge",
        "R_{n}|{a}|{b}",
        ["ResponseId", "Q1 Note du cours", "Q2 Votre âge"],
    ),
    "questions": (
        "V1|Q1|Q2 / Nombre|¿Cuántos años tiene?|Comentario",
        "p{n}|{a}|bien {g}",
        ["V1 Nombre", "Q1 ¿Cuántos años tiene?", "Q2 Comentario"],
    ),
    "choices under a question": (
        "Id|Day|Which?| / ||Bus|Bike",
        "{n}|2025-05-14|Bus|Bike",
        ["Id", "Day", "Which? Bus", "Which? Bike"],
    ),
    "units that are unknown": ("Depth|Salt|Flag / m|PSU|-", "{n}|{a}|{b}", ["Depth m", "Salt PSU", "Flag"]),
    "units half known": (
        "Part|Mass|Cost / text|kg|$/kg",
        "p{n}|{a}|{b}",
        ["Part text", "Mass kg", "Cost $/kg"],
    ),
    "tags": ("Area|Reached|Aim / #adm1+name|#reached|#targeted", "p{n}|{a}|{b}", ["Area", "Reached", "Aim"]),
    "units and a dash": ("Farm|Crates|Sales / |-|$", "p{n}|{a}|{b}", ["Farm", "Crates", "Sales $"]),
    "units after a dash": (
        "Hof|Kisten|Umsatz / -|Stk.|€",
        "p{n}|{a}|{b}",
        ["Hof", "Kisten Stk.", "Umsatz €"],
    ),
    "units named so": ("Part|Load|Span / Units|kN|mm", "p{n}|{a}|{b}", ["Part", "Load kN", "Span mm"]),
    "units in brackets": ("Probe|n|c / [-]|[-]|[mol/L]", "p{n}|{a}|{b}", ["Probe", "n", "c [mol/L]"]),
    "one unknown unit": ("Товар|Число|Цена / ||руб.", "т{n}|{a}|{b}", ["Товар", "Число", "Цена руб."]),
    "units over numbers alone": ("Time|Fx|Fy / s|kN|kN", "{n}|{a}|{b}", ["Time s", "Fx kN", "Fy kN"]),
    "a unit in two columns": ("Farm|Sales / |$", "p{n}|{a}", ["Farm", "Sales $"]),
    "pairs above": (
        "Register / Kept by|Ana Roe||Term|Spring / Who|Voice|Age|Town|Dues",
        "p{n}|{g}|{a}|{g}|{b}",
        ["Who", "Voice", "Age", "Town", "Dues"],
    ),
    "pairs that touch": (
        "Klasse|Blau|Lehrer|Roth / Name|Ort|Alter|Fach|Punkte",
        "p{n}|{g}|{a}|{g}|{b}",
        ["Name", "Ort", "Alter", "Fach", "Punkte"],
    ),
    "two lines of pairs": (
        "部门|销售||制表|王明 / 地区|华东||季度|春季 / 姓名|城市|年龄|岗位|工资",
        "p{n}|{g}|{a}|{g}|{b}",
        ["姓名", "城市", "年龄", "岗位", "工资"],
    ),
    "a colon in the corner": (
        "Name:|Hours||Pay| / |W1|W2|W1|W2",
        "p{n}|{a}|{b}|{a}|{b}",
        ["Name:", "Hours W1", "Hours W2", "Pay W1", "Pay W2"],
    ),
    "colons after groups": (
        "Lohnliste / |Stunden:||Lohn:| / Name|Tag|Nacht|Grund|Zulage",
        "p{n}|{a}|{b}|{a}|{b}",
        ["Name", "Stunden: Tag", "Stunden: Nacht", "Lohn: Grund", "Lohn: Zulage"],
    ),
    "colons within groups": (
        "Site:|Leeds / Staff|Shift: day||Shift: night| / Name|In|Out|In|Out",
        "p{n}|{a}|{b}|{a}|{b}",
        ["Staff Name", "Shift: day In", "Shift: day Out", "Shift: night In", "Shift: night Out"],
    ),
    "a pair over an empty corner": ("Owner:|Ann / |A|B|C", "p{n}|{a}|{b}|{a}", ["column 1", *"ABC"]),
    "pandas' index": ("Unnamed: 0|who|n|Unnamed: 3", "{n}|p{n}|{a}|", ["column 1", "who", "n"]),
    "pandas' title": ("Stock|Unnamed: 1|Unnamed: 2 / item|in|out", "p{n}|{a}|{b}", ["item", "in", "out"]),
    "pandas' groups": (
        "Unnamed: 0|Men|Unnamed: 2|Women|Unnamed: 4 / Town|old|young|old|young",
        "p{n}|{a}|{b}|{a}|{b}",
        ["Town", "Men old", "Men young", "Women old", "Women young"],
    ),
    "an empty column": ("Post|Pay||Field|Valid", "p{n}|{a}||{g}|1", ["Post", "Pay", "Field", "Valid"]),
    "two empty columns": (
        "Nom|Âge||Ville|Km||Rôle|Paie",
        "p{n}|{a}||v{g}|{b}||r{g}|{a}",
        ["Nom", "Âge", "Ville", "Km", "Rôle", "Paie"],
    ),
}


@pytest.mark.parametrize("count", [5, 240])
@pytest.mark.parametrize("kind", HEADERS)
def test_the_header_is_found_on_both_paths(tables, monkeypatch, kind, count):
    monkeypatch.setattr(flat, "MOST_LAYOUT_CELLS", 0)
    top, pattern, expected = HEADERS[kind]
    (table,) = tables(top, *records(pattern, count))
    # Plain words in pairs could as well be an upper level of the header.
    doubts = ["ambiguous_header"] * (kind in ("pairs above", "pairs that touch", "two lines of pairs"))
    assert (names(table), warnings_of(table)) == (expected, doubts)
    assert table.data.num_rows == count
    assert "mixed" not in [column.type for column in table.description.columns]


@pytest.mark.parametrize(
    "first", ["Ann|absent|absent", "Ann|-|-", "Ann|ill|7", "|4|9", "#1 fan|#2|#3", "Why?|none yet|none yet"]
)
def test_an_odd_first_record_stays_a_record(tables, first):
    (table,) = tables("who|a|b", first, *records("p{n}|{a}|{b}", 5))
    assert (names(table), table.data.num_rows) == (["who", "a", "b"], 6)


@pytest.mark.parametrize(
    ("top", "pattern", "count"),
    [
        ("who|a|b / Ann|absent|ill", "p{n}|{a}|{b}", 6),
        ("姓名|年龄|工资 / Name|Age|Pay", "p{n}|{a}|{b}", 5),
        ("Coach|Ana||Term|Spring / Who|Post|Team|Town|Role", "p{n}|{g}|{g}|{g}|{g}", 6),
    ],
)
def test_a_second_row_that_may_be_either_warns(tables, top, pattern, count):
    (table,) = tables(top, *records(pattern, 5))
    assert (table.data.num_rows, "ambiguous_header" in warnings_of(table)) == (count, True)


def test_a_row_of_units_gives_the_units(tables):
    (table,) = tables("Farm|Crates|Mass|Sales / |-|kg|€", *records("p{n}|{a}|{a}|{b}", 4))
    assert [column.unit for column in table.description.columns] == [None, None, "kg", "€"]


@pytest.mark.parametrize(
    ("pattern", "count", "found", "warnings"),
    [
        ("p{n}|u|{a}||m{n}|{b}", 30, 1, []),
        ("p{n}|u|{a}||m{n}|{b}", 4, 1, ["ambiguous_extent"]),
        ("p{n}|{b}|{a}||m{n}|{b}|{a}", 4, 2, ["ambiguous_extent"]),
    ],
)
def test_sides_of_one_length_whose_rows_have_names_of_their_own(tables, pattern, count, found, warnings):
    header = "who|a|b||what|c|d".split("|")[: pattern.count("|") + 1]
    read = tables("|".join(header), *records(pattern, count))
    assert [warnings_of(table) for table in read] == [warnings] * found


@pytest.mark.parametrize(
    "picture",
    [
        "who|n||what|m / a|1||u|5 / b|2||u|7 / c|3||v|8 / d|4",
        "day|paid||day|payee|got / Mon|1||Mon|u|5 / Mon|2||Mon|u|7",
        "Staff|||Wards / who|n||what|m / a|1||u|5 / b|2||u|7",
    ],
)
def test_lists_of_their_own_stay_apart(tables, picture):
    assert [warnings_of(table) for table in tables(picture)] == [[], []]


@pytest.mark.parametrize(
    ("picture", "expected", "moved"),
    [
        ("team|who|n / N|a|124 / N|b|81 / ||205 / S|c|55 / S|d|43 / ||98", 303, 2),
        ("team|who|n / N|a|124 / N|b|81 / ||205 /  / S|c|55 / S|d|43 / ||98 /  / ||303", 303, 3),
        ("team|who|n / N|a|124 / N|b|81 / ||205 / S|c|55 / S|d|43 / ||98 / Summe||303", 303, 3),
        ("team|who|n / N|a|124 / N|b|81 / N||205 / S|c|55 / S|d|43 / S||98 / ||303", 303, 3),
        ("team|who|n / N|a|124 / |b|81 / ||205 / S|a|55 / |b|43 / ||98", 303, 2),
        ("team|who|n / N||205 / |a|124 / |b|81 / S||98 / |a|55 / |b|43", 303, 2),
        ("who|n / a|4 / b|3 / |7 / c|9 / |9 / d|2 / e|6 / |8", 24, 3),
        ("who|note|n / a||124 / b|late|81 / c||30 / d||12 / ||247", 247, 1),
        ("day|n / 2025-01-02|124 / 2025-01-03|81 / |205 / 2025-02-02|55 / 2025-02-03|43 / |98", 303, 2),
        ("no|who|n / 1|a|124 / 2|b|81 / ||205 / 3|c|55 / 4|d|43 / ||98", 303, 2),
        ("who|n / a|124 / b|81 / |77 / c|55 / |43", 380, 0),
        ("who|n / a|1 / b|2 / |3 / c|9 / d|5", 20, 0),
        ("who|town|n / a|u|100 / b|v|200 / c||300 / d|u|150", 750, 0),
        ("who|n / a|100 / b|200 / |300 / c|10 / |77 / d|55 / |43", 785, 0),
    ],
)
def test_sums_without_a_label_leave_the_data(tables, picture, expected, moved):
    (table,) = tables(picture)
    assert (total(table), table.totals.num_rows) == (expected, moved)
    assert all(row[0] for row in rows_of(table)) or not moved


@pytest.mark.parametrize("group", [10, 200, LONG])
@pytest.mark.parametrize("most_layout_cells", [0, flat.MOST_LAYOUT_CELLS])
def test_sums_without_a_label_in_a_long_sheet(tables, monkeypatch, group, most_layout_cells):
    monkeypatch.setattr(flat, "MOST_LAYOUT_CELLS", most_layout_cells)
    lines, amounts = ["team|client|billed"], [n * 37 % 900 + 11 for n in range(LONG)]
    for start in range(0, LONG, group):
        part = amounts[start : start + group]
        lines += [*(f"t{start}|c{n}|{amount}" for n, amount in enumerate(part)), f"||{sum(part)}"]
    (table,) = tables(*lines)
    assert (total(table), table.totals.num_rows) == (sum(amounts), LONG // group)


def test_a_long_list_with_missing_names_keeps_them(tables):
    (table,) = tables("who|a|b", *(f"{f'p{n}' if n % 9 else ''}|{n % 4 + 1}|{n % 5}" for n in range(1, LONG)))
    assert (table.data.num_rows, table.has_mixed_levels) == (LONG - 1, False)


@pytest.mark.parametrize(
    "picture",
    [
        "2024|High|Low / Q1|9|7 / Q2|8|5 / 2023|High|Low / Q1|6|4 / Q2|7|3",
        "|High|Low / 2024 / Q1|9|7 / Q2|8|5 / 2023 / Q1|6|4 / Q2|7|3",
    ],
)
def test_each_block_keeps_its_year(tables, picture):
    (table,) = tables(picture)
    assert names(table) == ["section", "column 1", "High", "Low"]
    assert rows_of(table)[1:3] == [["2024", "Q2", 8, 5], ["2023", "Q1", 6, 4]]
    assert table.cell(0, "section").text == "2024"


def test_a_year_without_values_heads_nothing(tables):
    (table,) = tables("year|n / 2010 / 2011|4 / 2012|5 / 2013 / 2014|6 / 2015|9")
    assert (names(table), table.data.num_rows) == (["year", "n"], 6)


@pytest.mark.parametrize(
    "picture",
    [
        "Name|Ann Roe|Born|1990-04-02 / Town|Leeds|Children|2 / Grade|7|Hired|2020-01-05 / Desk|East|Pay|410",
        "Name:|Ann Roe / Town:|Leeds / Desk:|East / Pay:|410",
    ],
)
def test_a_form_warns(tables, picture):
    assert any("irregular_layout" in warnings_of(table) for table in tables(picture))


@pytest.mark.parametrize(("second", "is_doubted"), [("name|city|amount", True), ("Di|Bonn|4", False)])
def test_words_under_a_sparse_header_and_over_one_column_of_numbers_are_doubted(tables, second, is_doubted):
    (table,) = tables("Details||Values", second, "Ada|Lima|5 / Bo|Oslo|7 / Cy|Rome|9")
    assert ("ambiguous_header" in warnings_of(table)) == is_doubted
