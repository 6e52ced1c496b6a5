"""Layout rules, on grids drawn as text: `|` parts cells, `<` and `^` extend a merge, `*` is bold."""

import random

import pytest

from tabular.addresses import address
from tabular.description import Reading, Source
from tabular.errors import ReadError
from tabular.grid import EMPTY, Cell, Grid, Span
from tabular.layout.build import tables_from_grid


def draw(picture, **options):
    lines = [line.split("|") for line in picture.replace(" / ", "\n").split("\n")]
    width = max(map(len, lines))
    lines = [line + [""] * (width - len(line)) for line in lines]
    rows, spans = [], []
    for top, line in enumerate(lines):
        rows.append([])
        for left, text in enumerate(line):
            if text in ("<", "^"):
                rows[-1].append(EMPTY)
                continue
            plain = text.lstrip("*")
            rows[-1].append(Cell(plain.lstrip(">"), indent=4 * plain.count(">"), bold=plain != text))
            bottom, right = top, left
            while right + 1 < width and line[right + 1] == "<":
                right += 1
            while bottom + 1 < len(lines) and lines[bottom + 1][left] == "^":
                bottom += 1
            if (bottom, right) != (top, left):
                spans.append(Span(top, left, bottom, right))
    return Grid(rows, spans, **options)


def read_all(picture, reading=None, **options):
    return tables_from_grid(draw(picture, **options), name="t", source=Source(), reading=reading or Reading())


def read(picture, reading=None, **options):
    (table,) = read_all(picture, reading, **options)
    return table


def rows(table, frame="df"):
    return [list(row.values()) for row in table.frame(frame).to_pylist()]


def names(table):
    return [column.name for column in table.description.columns]


def codes(table):
    return [warning.code for warning in table.description.warnings]


@pytest.mark.parametrize(
    ("picture", "expected", "row_count"),
    [
        ("region|2022|2023 / N|15|18 / S|9|8", ["region", "2022", "2023"], 2),
        ("region|2022|2023 / N|1950|2011 / S|1999|2050", ["region", "2022", "2023"], 2),
        ("Quarter|1|2|3|4 / a|5|3|8|1 / b|2|9|4|4", ["Quarter", "1", "2", "3", "4"], 2),
        ("who|1880|1899|1913|19301 / a|5|6|7|9 / b|1|2|4|8", ["who", "1880", "1899", "1913", "19301"], 2),
        ("pot|$29 / book|$18 / forks|$20", ["column 1", "column 2"], 3),
        ("2008|4935 / 2009|3144 / 2010|3160", ["column 1", "column 2"], 3),
        ("a|A||a / x|1|2|3 / y|4|5|6", ["a", "A 2", "column 3", "a 3"], 2),
        ("name|score / a|3 / name|score / b|8", ["name", "score"], 2),
        (
            "|2024||2025| / R|Plan|Real|Plan|Real / N|1|2|3|5",
            ["R", "2024 Plan", "2024 Real", "2025 Plan", "2025 Real"],
            1,
        ),
        ("|A||B|| / R|x|y|x|y|Note / N|1|2|3|5|ok", ["R", "A x", "A y", "B x", "B y", "Note"], 1),
        ("R|A|A / R|x|y / N|1|2 / S|3|5", ["R", "A x", "A y"], 2),
        ("R|A|<|<|< / ^|B|<|C|< / ^|x|y|x|y / N|1|7|3|5", ["R", "A B x", "A B y", "A C x", "A C y"], 1),
        ("R|2024|<|2025|< / ^|1|2|1|2 / N|10|70|30|50", ["R", "2024 1", "2024 2", "2025 1", "2025 2"], 1),
        (
            "Who|Contact|< / ^|Town|Street / Ann|Rome|Via Po / Bob|Oslo|Storgata",
            ["Who", "Contact Town", "Contact Street"],
            2,
        ),
        ("item|mass|length / |kg|m / a|1|2 / b|3|5", ["item", "mass kg", "length m"], 2),
        ("Side|what|who / ^|paint|Ann / ^|build|Bob / ^|sell|Cy", ["Side", "what", "who"], 3),
        ("name|score", ["name", "score"], 0),
        ("fruit / apple / pear", ["fruit"], 2),
    ],
)
def test_headers(picture, expected, row_count):
    table = read(picture)
    assert (names(table), table.description.row_count) == (expected, row_count)


@pytest.mark.parametrize(
    "picture",
    [
        "name|town|job / Ann|Rome|cook / Bob|Oslo|pilot / Cy|Bern|nurse",
        "name|a|b / Ann|absent|absent / Bob|1|2 / Cy|3|5",
        "name|age|town / Ann|| / Bob|30|Oslo / Cy|41|Bern / Di||",
        "name|age|town / Ann|22|Rome / Bob|| / Cy|41|Bern / Di|35|Riga",
        "nick|name|age / Al|Alan|30 / |Beth|41 / Cy|Cyril|25 / Di|Diana|33 / Ed|Edward|52",
        "team|name|age / A|Alan|30 / A|Beth|41 / |Cyril|25 / B|Diana|33 / |Edward|52",
        "code|name|age / |Alan|30 / x|Beth|41 / |Cyril|25",
        "a|b|c / yes|no|yes / no|no|no / yes|yes|no / no|no|no",
        "name||town / Ann|x|Rome / Bob|y|Oslo / Cy|z|Bern",
        "name|age / Ann|22 / | / Bob|30 / Cy|41 / | / Di|35 / Ed|29",
        "name|town / Ann|Rome / Bob|Oslo / | / Cy|Bern / Di|Riga",
        "film|gross / Alien|104 / Total Recall|61 / Heat|187",
        "club|goals / Ajax|1 / Bari|2 / All Saints|3 / Derby|7",
        "name|born|died / Ann|October 1679|May 1700 / Bob|9 July 1681|2 May 1733 / Cy|3 May 1683|9 May 1716",
    ],
)
def test_a_plain_table_keeps_every_row_as_it_is(picture):
    table = read(picture)
    lines = [line.split("|") for line in picture.split(" / ")[1:] if line.strip("|")]
    shown = [[table.cell(row, name).text for name in names(table)] for row in range(table.data.num_rows)]
    assert shown == lines
    assert not table.has_mixed_levels
    assert not {"ambiguous_header", "filled_labels", "blank_labels", "ambiguous_sections"} & set(codes(table))


def test_titles_and_footers_become_caption_and_notes():
    table = read(
        "Stock / Exported today /  / item|count / bolt|40 /  / nut|75 /  / Source: warehouse / † Estimated"
    )
    description = table.description
    assert (description.caption, description.source.range) == ("Stock", "A4:B7")
    assert description.notes == ["Exported today", "Source: warehouse", "† Estimated"]
    assert rows(table) == [["bolt", 40], ["nut", 75]]


@pytest.mark.parametrize(
    "top",
    [
        "Account|12345 / Currency|EUR / ",
        "Account:|main / Owner:|Ann",
        "Start|2025-01-01|Balance|1430",
        "Total income|<|235459|<",
    ],
)
def test_names_and_values_above_the_header_are_a_preamble(top):
    table = read(f"{top} / date|payee|in|out / 2025-01-02|Ann|5|7 / 2025-01-03|Bob|8|2")
    assert (names(table), table.description.row_count) == (["date", "payee", "in", "out"], 2)
    assert table.description.caption.startswith(top.split("|")[0])


@pytest.mark.parametrize(
    "picture",
    [
        "Staff / role|count / nurse|12 / porter|3 /  /  / Wards / ward|beds|floor / East|20|1 / West|16|2",
        "role|count / nurse|12 / porter|3 /  / ward|beds / East|20 / West|16",
        "role|count||ward|beds / nurse|12||East|20 / porter|3||West|16",
        "Staff|||Wards / role|count||ward|beds / nurse|12||East|20 / porter|3||West|16 / |||North|9",
        "2024|< / role|count / nurse|12 / porter|3 / 2025|< / role|count / nurse|14 / porter|2",
    ],
)
def test_two_tables_on_a_sheet(picture):
    first, second = read_all(picture)
    assert rows(first) == [["nurse", 12], ["porter", 3]]
    assert (second.description.name, second.description.header_rows) == ("t 2", 1)
    assert rows(read(picture, second.description.reading)) == rows(second)


def test_tables_of_text_are_parted_by_their_titles_or_warn():
    picture = "name|town / Ann|Rome / Bob|Oslo /  / Codes / code|meaning / A|active / B|blocked"
    assert [table.description.caption for table in read_all(f"Staff / {picture}")] == ["Staff", "Codes"]
    assert codes(read(picture)) == ["ambiguous_extent"]


def test_page_breaks_and_a_narrow_preamble_are_not_data():
    paged = read("Title / a|n / p|1 / q|2 / Page 1 of 2 /  / Title / a|n / r|3 / s|5")
    assert (paged.description.row_count, paged.description.notes) == (4, ["Page 1 of 2"])
    assert rows(read("Date|2025-01-31 / Owner|Ann /  / name|n / a|1 / b|2")) == [["a", 1], ["b", 2]]


def test_a_reading_still_fits_next_months_longer_file():
    month = "Staff / role|count / nurse|12 / porter|3{} /  / Wards / ward|beds / East|20 / West|16{}"
    readings = [table.description.reading for table in read_all(month.format("", ""))]
    longer = month.format(" / cook|4 / clerk|1", " / North|9")
    assert [read(longer, reading).description.row_count for reading in readings] == [4, 3]


def test_range_and_header_rows_overrule_what_is_detected():
    picture = "a|b|c / x|1|2 / y|3|4 / z|5|6"
    assert rows(read(picture, Reading(range="A1:B3"))) == [["x", 1], ["y", 3]]
    assert rows(read(picture, Reading(range="B3:C", header_rows=0))) == [[3, 4], [5, 6]]
    assert names(read(picture, Reading(header_rows=2))) == ["a x", "b 1", "c 2"]
    assert read_all(picture, Reading(range="F9:G12")) == []
    with pytest.raises(ReadError, match="only 4 rows"):
        read(picture, Reading(header_rows=9))


def test_merged_labels_fill_down_and_totals_move_out():
    table = read(
        "Region|Shop|n / North|Leeds|10 / ^|York|5 / ^|Subtotal|15 / South|Bath|8 / ^|Dover|2 / ^|Subtotal|10"
        " / Grand total|<|25"
    )
    assert rows(table) == [
        ["North", "Leeds", 10],
        ["North", "York", 5],
        ["South", "Bath", 8],
        ["South", "Dover", 2],
    ]
    assert table.row_path(1, "totals") == ["South", "Subtotal"]
    assert table.totals.num_rows == 3
    assert table.cell(1, "Region")[1:] == ("A2", "North")
    assert table.ranges([(1, 1)], ["Region", "n"]) == [("A2", ["Region"]), ("C3", ["n"])]


def test_blank_repeats_fill_down_and_say_when_that_is_a_guess():
    sure = read("region|quarter|n / N|Q1|1 / |Q2|7 / S|Q1|3 / |Q2|4")
    guess = read("region|shop|n / N|Leeds|1 / |York|7 / S|Bath|3 / |Dover|4")
    assert [row[0] for row in rows(sure)] == [row[0] for row in rows(guess)] == ["N", "N", "S", "S"]
    assert (codes(sure), codes(guess)) == ([], ["filled_labels"])


@pytest.mark.parametrize(
    "picture",
    [
        "Line|n / *Income / >Fees|50 / >Other|4 / *Costs / >Wages|30 / >Other|7",
        "Line|n / Income|< / Fees|50 / Other|4 / Costs|< / Wages|30 / Other|7",
        "Line||n / Income / |Fees|50 / |Other|4 / Costs / |Wages|30 / |Other|7",
        "Line|n / Income / Fees|50 / Other|4 / Costs / Wages|30 / Other|7",
        "Report|< / Income|< / Line|n / Fees|50 / Other|4 / Costs|< / Wages|30 / Other|7",
    ],
)
def test_sections_become_a_leading_column(picture):
    table = read(picture)
    assert rows(table) == [
        ["Income", "Fees", 50],
        ["Income", "Other", 4],
        ["Costs", "Wages", 30],
        ["Costs", "Other", 7],
    ]
    assert codes(table) == []


def test_parents_stay_with_their_role():
    table = read(
        "place|n / Ontario|30 / >Hamilton|10 / >London|20 / Quebec|9 / >Laval|4 / >Hull|5 / Total|39"
    )
    assert [table.row_path(row) for row in (0, 1)] == [["Ontario"], ["Ontario", "Hamilton"]]
    assert table.rows_with_role("parent") == [(0, 0), (3, 3)]
    assert rows(table, "totals") == [[None, "Total", 39]]
    assert table.has_mixed_levels
    assert table.mixes_levels([(0, 1)])
    assert not table.mixes_levels([(0, 0), (3, 3)])
    assert not table.mixes_levels([(1, 2), (3, 3)])


@pytest.mark.parametrize(
    "label", ["Total", "TOTAL:", "Summe", "Totaal", "Итого", "合 计", "総計", "Total sales", "All shops"]
)
@pytest.mark.parametrize("first", [True, False])
def test_a_total_that_adds_up_within_rounding(label, first):
    parts, total = "a|33.3|5% / b|33.3|7% / c|33.3|9%", f"{label}|100.0|7%"
    table = read(
        f"shop|sales|margin / {total} / {parts}" if first else f"shop|sales|margin / {parts} / {total}"
    )
    assert (table.description.row_count, rows(table, "totals")) == (3, [[label, 100, 7]])


@pytest.mark.parametrize("last", ["Total|160", "Canada|717", "Average|239"])
def test_a_total_in_doubt_stays_with_its_role(last):
    table = read(f"name|n / a|460 / b|205 / c|52 / {last}")
    assert (table.description.row_count, table.row_role(3), table.has_mixed_levels) == (4, "total", True)
    assert not table.mixes_levels([(3, 3)])


def test_the_word_total_does_not_spoil_a_column_of_years():
    table = read("year|n / 2023|4 / 2024|5 / Total|9")
    assert (rows(table), table.row_path(0, "totals")) == ([[2023, 4], [2024, 5]], ["Total"])


def test_a_total_of_one_list_does_not_take_its_neighbours_row():
    table = read("asset|a|b|debt|c|d / cash|10|20|loan|1|2 / stock|30|40|tax|3|4 / Total|40|60|wages|90|80")
    assert (table.description.row_count, table.row_role(2)) == (3, "total")


def test_labels_merged_down_the_side_keep_their_rows_out_of_the_header():
    lines = ["Side|group|goal", "^|output|high", "^|^|low", *(f"^|^|{score}%" for score in range(90, 97))]
    assert read(" / ".join(lines)).description.row_count == 9


def test_a_total_column_has_its_role():
    table = read("team|gold|silver|Total / a|1|2|3 / b|4|1|5")
    assert [column.role for column in table.description.columns] == ["label", "data", "data", "total"]


def test_a_filing_with_signs_in_cells_of_their_own():
    table = read(
        "(in millions, except per share)||2024|<|<||2023|<|< / Revenue||$|1,200|||$|900|"
        " / Loss||(300|<|)||(20|<|)"
        " / Loss per share||$|(1.50|)||$|(0.10|)"
    )
    assert names(table)[1:] == ["2024", "2023"]
    assert rows(table) == [["Revenue", 1200, 900], ["Loss", -300, -20], ["Loss per share", -1.5, -0.1]]
    assert [table.cell(row, "2024").address for row in range(3)] == ["D2", "C3", "D4"]
    assert [table.row_unit(row) for row in (0, 2)] == [("$", "millions"), ("$", None)]


def test_units_come_from_titles_headers_and_bands():
    table = read("Sales (in thousands) / shop|sales|Mass (kg)|Share (%) / a|1|2|3 / b|5|7|9")
    units = [(column.unit, column.scale) for column in table.description.columns[1:]]
    assert units == [(None, "thousands"), ("kg", None), ("%", None)]
    banded = read("|men|women / |number|< / a|100|200 / |percent|< / a|40|60")
    assert [banded.row_unit(row).unit for row in (0, 1)] == [None, "%"]
    assert read("Million Dollar Baby / week|gross / a|1 / b|5").description.columns[1].scale is None


def test_a_number_merged_down_a_workbook_is_counted_once():
    table = read("area|task|score / A|x|2 / ^|y|^ / B|z|3")
    assert ([row[2] for row in rows(table)], codes(table)) == ([2, None, 3], ["merged_values"])


@pytest.mark.parametrize("seed", range(8))
def test_no_cell_of_a_random_sheet_vanishes(seed):
    chance = random.Random(seed)
    for _ in range(60):
        serial = iter(range(1000))
        kinds = [
            "",
            "",
            "<",
            "^",
            "w{}x",
            "w{}x",
            ">w{}x",
            "*w{}x",
            "7{:03}",
            "7{:03}",
            "Total w{}x",
            "Note: w{}x",
        ]
        width = chance.randint(1, 6)
        lines = [
            "|".join(
                chance.choice(kinds).format(next(serial)) for _ in range(chance.choice([0, 1, width, width]))
            )
            for _ in range(chance.randint(1, 10))
        ]
        picture = "\n".join(lines)
        seen, words = set(), []
        for table in read_all(picture):
            description = table.description
            words += [description.caption or "", *description.notes]
            words += [level for column in description.columns for level in column.path]
            seen |= {
                table.cell(row, name, frame).address
                for frame in ("df", "totals")
                for row in range(table.frame(frame).num_rows)
                for name in names(table)
            }
        for row, cells in enumerate(draw(picture).rows):
            for column, cell in enumerate(cells):
                assert address(row, column) in seen or cell.text in " ".join(words), picture


@pytest.mark.parametrize("rule", ["-||-", "-----|---|====="])
def test_dashes_under_the_header_are_no_record(rule):
    assert rows(read(f"id|town|mass / {rule} / 1|Lima|5 / 2|Oslo|7")) == [[1, "Lima", 5], [2, "Oslo", 7]]


def test_a_plural_ending_is_no_unit():
    table = read("town|Member(s)|Time (s) / Lima|5|3 / Oslo|7|4")
    assert [column.unit for column in table.description.columns] == [None, None, "s"]


def paths(table):
    return ["/".join(table.row_path(row)) for row in range(table.data.num_rows)]


@pytest.mark.parametrize(
    ("picture", "last", "warnings"),
    [
        ("Women / >a|5 / >b|7 / Median|6 / Men / >a|2 / >b|8 / Median|5", "Men/Median", []),
        ("North||< / Men||< / >a|1|2 / South||< / Men||< / >a|3|5", "South/Men/a", []),
        ("Men|9 / Age / >young|4 / Women|8 / Age / >young|3", "Women/Age/young", ["ambiguous_sections"]),
        ("Goods / >a|1 / >b|2 / Goods / >a|3 / >b|5", "Goods/b", ["ambiguous_sections"]),
        ("Goods / >a|1 / Fees / >b|2 / Goods / >c|3", "Goods/c", []),
        ("Goods / >a|1 / Fees / >b|2 / Balance|9", "Balance", []),
        ("current $|< / a|1 / b|2 / constant 2012 $|< / >a|3 / >b|5", "constant 2012 $/b", []),
    ],
)
def test_blocks_with_the_same_labels_are_told_apart_or_warn(picture, last, warnings):
    table = read(f"{'what|n|m' if '||<' in picture else 'what|n'} / {picture}")
    assert (paths(table)[-1], codes(table)) == (last, warnings)


def test_a_column_of_withheld_figures_labels_nothing():
    table = read("who|men|all / a|91|94 / b|F|5 / c|F|7 / d|F|9")
    assert paths(table) == ["a", "b", "c", "d"]


def test_a_rows_own_label_overrules_the_tables_money():
    table = read(
        "($ in millions)|2024|2023 / Revenue (a)|90|80 / Seat miles (millions)|7|6 / Number of stores|12|11"
        " / Sale of miles|4|3 / Yield (cents) (g)|15|14"
    )
    money = ("$", "millions")
    expected = [money, (None, "millions"), (None, None), money, ("cents", None)]
    assert [table.row_unit(row) for row in range(5)] == expected


def test_a_column_that_counts_is_not_in_the_tables_money():
    table = read("Sales ($ millions) / region|Revenue|Number of stores / N|9|40 / S|7|31")
    assert [(c.unit, c.scale) for c in table.description.columns[1:]] == [("$", "millions"), (None, None)]


def test_merges_that_differ_from_row_to_row_make_a_form():
    form = "Item|Pump|<|<|Owner|Ann / Site|Leeds|Floor|East|<|< / Use|Cooling|<|Maker|Acme|< / By|Bob|<|<|<|<"
    table = "item|note|<|n / a|ok|<|1 / b|late|<|2 / c|ok|<|4 / Total|<|<|7"
    assert ("irregular_layout" in codes(read(form)), codes(read(table))) == (True, [])


def test_a_bold_header_over_two_rows_is_no_line_of_names_and_values():
    table = read(
        "*Order|*Client||*Unit|*Total / *Day|*Name|*Qty|*Price|*Cost / Mon|Ann|2|5|10 / Tue|Bo|1|4|4"
    )
    assert names(table) == ["Order Day", "Client Name", "Client Qty", "Unit Price", "Total Cost"]


def test_panels_stacked_without_a_gap_make_a_form():
    costs = "Costs|item|plan|real / ^|wages|5|6 / ^|rent|7|9 / ^|fuel|2|4"
    assert "irregular_layout" in codes(read(f"{costs} / Rivals|firm|price|share / ^|Acme|8|3 / ^|Bolt|6|1"))


@pytest.mark.parametrize(("first", "unit"), [("Cost (a)", None), ("Cost", "g")])
def test_a_letter_among_footnote_marks_is_no_unit(first, unit):
    assert read(f"item|{first}|Yield (g) / p|1|2 / q|5|7").description.columns[2].unit == unit


@pytest.mark.parametrize(
    ("picture", "ranges"),
    [
        ("Sales / ||(in millions) / Region|Income|Cost / N|10|5 / S|20|7", ["A3:C5"]),
        ("Item||Sales / Name|Kind|Q1|Q2 / a|x|1|2 / b|y|4|5 / c|y|7|5", ["A1:D5"]),
        ("Name|City||Name|City / a|x||c|z / b|y||d|w", ["A1:B3", "D1:E3"]),
        ("a|b / 1|2 / 3|4 / |||c|d / |||5|6 / |||7|8", ["A1:B3", "D4:E6"]),
        ("Account:|Main / Balance:|12 /  / a|b|c|d / x|1|2|3 / y|3|4|5", ["A4:D6"]),
        ("id|name|n / 1|a|2 / 2|b|3 / 3|c|4 / All figures are provisional", ["A1:C4"]),
    ],
)
def test_a_table_ends_where_its_cells_do(picture, ranges):
    assert [table.description.source.range for table in read_all(picture)] == ranges


def test_a_source_line_belongs_to_the_table_above_it():
    upper, lower = read_all("A / a|b|c / x|1|2 / y|3|4 / Source: us /  / B / d|e|f / x|1|2 / y|3|4")
    assert (upper.description.notes, lower.description.caption) == (["Source: us"], "B")


def test_a_total_that_names_its_section_ends_it():
    table = read("Line|n / Current assets: / Cash|10 / Stock|20 / Total current assets|30 / Goodwill|7")
    assert [table.row_path(row) for row in (1, 2)] == [["Current assets:", "Stock"], ["Goodwill"]]
