"""PDFs are written here operator by operator, so each test says exactly what is on the page."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

from tabular.errors import ReadError
from tabular.grid import Grid, Span
from tabular.limits import ReadLimits
from tabular.read import read_tables
from tabular.readers.pdf import read_pdf
from tabular.readers.pdf.pages import MOST_PAGES

Rows = Sequence[Sequence[str]]
Draw = Callable[[Rows, float], str]

PRICES = [
    ["Product", "Price", "Stock"],
    ["Oak desk", "420", "3"],
    ["Chair", "180", "12"],
    ["Lamp", "45", "7"],
]
CITIES = [["City", "People", "Area"], ["Oslo", "709,000", "454"], ["Bergen", "291,000", "465"]]
SENTENCE = "Costs rose by 4.5% in 2019, as the 3 new sites opened late in the year."
PICTURE = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"
LETTER = 6
"""The width of every letter of 10-point Courier."""


def pdf(*pages: str, page_keys: str = "", trailer: str = "", regular: str = "Courier") -> bytes:
    fonts = "".join(
        f"/{key} <</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>"
        for key, name in (("R", regular), ("B", "Courier-Bold"))
    )
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        keys = f"/MediaBox[0 0 595 842]/Resources<</Font<<{fonts}>>>>/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R{keys}{page_keys}>>")
        objects.append(f"<</Length {len(page)}>>\nstream\n{page}\nendstream")
    body, index = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{index}{end}".encode("cp1252")


def text(x: float, y: float, words: str, size: float = 10, font: str = "R") -> str:
    escaped = words.replace("(", r"\(").replace(")", r"\)")
    return f"BT /{font} {size} Tf {x} {842 - y} Td ({escaped}) Tj ET\n" if words else ""


def line(x0: float, y0: float, x1: float, y1: float) -> str:
    return f"{x0} {842 - y0} m {x1} {842 - y1} l S\n"


def table(rows: Rows, top: float = 150, left: float = 60, width: float = 100) -> str:
    """Labels at the left, and the rest at the right of their cells."""
    return "".join(
        text(left + (width * (at + 1) - 8 - LETTER * len(cell) if at else 4), top + 16 * number + 12, cell)
        for number, row in enumerate(rows)
        for at, cell in enumerate(row)
    )


def across(rows: Rows, top: float = 150) -> str:
    ys = [top + 16 * number for number in range(len(rows) + 1)]
    return "".join(line(60, y, 60 + 100 * len(rows[0]), y) for y in ys)


def down(rows: Rows, top: float = 150) -> str:
    return "".join(line(x, top, x, top + 16 * len(rows)) for x in range(60, 61 + 100 * len(rows[0]), 100))


def ruled(rows: Rows, top: float = 150) -> str:
    return table(rows, top) + across(rows, top) + down(rows, top)


def prose(x: float, top: float, count: int) -> str:
    lines = ["the board met in May and was", "told that costs rose 4% in a", "year when all 3 sites opened"]
    return "".join(text(x, top + 12 * number, lines[number % 3]) for number in range(count))


def read(*pages: str, page_keys: str = "") -> list[Grid]:
    return read_pdf(pdf(*pages, page_keys=page_keys), ReadLimits())


def texts(grid: Grid) -> list[list[str]]:
    return [[cell.text for cell in row] for row in grid.rows]


def refusal(content: bytes) -> ReadError:
    with pytest.raises(ReadError) as raised:
        read_pdf(content, ReadLimits())
    return raised.value


@pytest.mark.parametrize(
    "rules",
    [
        "",
        across(PRICES),
        down(PRICES),
        across(PRICES) + down(PRICES),
        down(PRICES) + line(60, 150, 360, 150) + line(60, 166, 360, 166) + line(60, 214, 360, 214),
        across(PRICES) + line(60, 150, 60, 214) + line(160, 150, 160, 214) + line(360, 150, 360, 214),
    ],
    ids=["none", "across", "down", "all", "no rules between rows", "one missing between columns"],
)
def test_a_table_among_prose_is_read_and_named_however_it_is_ruled(rules: str) -> None:
    around = text(60, 110, "Price list", 14, "B") + text(60, 135, SENTENCE)
    (grid,) = read(around + table(PRICES) + rules + text(60, 235, SENTENCE))
    assert texts(grid) == PRICES
    assert (grid.sheet, grid.caption, grid.notes) == ("Price list", "Price list", [SENTENCE, SENTENCE])
    assert grid.warnings == []


def test_a_pdf_becomes_typed_tables_that_know_their_pages(tmp_path: Path) -> None:
    path = tmp_path / "report.pdf"
    path.write_bytes(pdf(prose(60, 150, 5), text(60, 140, "Table 1: Prices") + ruled(PRICES)))
    (found,) = read_tables(path)
    assert found.frame("df").column("Price").to_pylist() == [420, 180, 45]
    assert [(start.page, start.row) for start in found.description.source.pages] == [(2, 1)]


def test_the_order_of_drawing_does_not_matter() -> None:
    cells = table(PRICES).splitlines(keepends=True)
    by_column = "".join(cell for start in range(3) for cell in cells[start::3])
    assert texts(read(by_column)[0]) == texts(read("".join(reversed(cells)))[0]) == PRICES


def test_cells_as_close_as_words_stay_apart() -> None:
    rows = [
        ["Year of sale", "North", "South"],
        ["in the first", "1,200", "3,400"],
        ["in the other", "5,600", "7,800"],
    ]
    page = "".join(
        text(x, 150 + 14 * at, cell)
        for at, row in enumerate(rows)
        for x, cell in zip((60, 135, 168), row, strict=True)
    )
    assert texts(read(page)[0]) == rows


def test_columns_made_of_spaces_are_read() -> None:
    lines = [f"{row[0]:<12}{row[1]:>6}{row[2]:>7}" for row in PRICES]
    assert texts(read("".join(text(60, 150 + 12 * at, each) for at, each in enumerate(lines)))[0]) == PRICES


@pytest.mark.parametrize("figure_at", [178, 184, 190], ids=["top", "middle", "bottom"])
def test_a_wrapped_label_is_one_cell(figure_at: int) -> None:
    page = table([["Item", "Cost"]], width=150) + text(64, 178, "Rent of the main") + text(64, 190, "office")
    page += text(334, figure_at, "900") + table([["Heat", "120"], ["Light", "80"]], 194, width=150)
    assert texts(read(page)[0])[1:3] == [["Rent of the main office", "900"], ["Heat", "120"]]


def test_wrapped_cells_are_found_on_a_page_drawn_line_by_line() -> None:
    page = table([["Item", "Cost"], ["Heat", "120"], ["Light", "80"]], 118, width=150)
    page += text(64, 178, "rent of the main") + text(334, 184, "900") + text(64, 190, "office")
    assert texts(read(page)[0])[2:] == [["Light", "80"], ["rent of the main office", "900"]]


def test_names_that_repeat_under_no_header_of_their_own_warn() -> None:
    rows = [
        ["Shop", "Sold", "Left", "Sold", "Left"],
        ["Oslo", "1", "2", "3", "4"],
        ["Bergen", "5", "6", "7", "8"],
    ]
    (grid,) = read(text(250, 146, "North") + table(rows))
    assert 'which header each "Sold" stands under' in grid.warnings[0].message


def test_a_financial_statement_keeps_its_headers_indents_and_amounts() -> None:
    page = (
        text(280, 140, "Year ended")
        + line(220, 143, 400, 143)
        + text(266, 156, "2019")
        + text(366, 156, "2018")
    )
    page += text(60, 172, "Revenues:", font="B") + text(72, 188, "Passenger") + text(126, 184, "(1)", 6)
    page += text(220, 188, "$") + text(254, 188, "39,625") + text(320, 188, "$") + text(354, 188, "37,706")
    page += text(72, 204, "Cargo ..........") + text(254, 204, "(1,179)") + text(384, 204, "-")
    (grid,) = read(page)
    assert texts(grid) == [
        ["", "Year ended", ""],
        ["", "2019", "2018"],
        ["Revenues:", "", ""],
        ["Passenger", "$ 39,625", "$ 37,706"],
        ["Cargo", "(1,179)", "-"],
    ]
    assert grid.spans == [Span(0, 1, 0, 2), Span(0, 0, 1, 0)]
    assert [(row[0].indent, row[0].bold) for row in grid.rows[2:]] == [(0, True), (5, False), (5, False)]
    assert grid.rows[3][0].original == "Passenger(1)"


def test_a_label_between_two_rows_spans_them() -> None:
    page = table([["Region", "Year", "Sales"]]) + text(64, 186, "North")
    page += table([["", "2023", "10"], ["", "2024", "12"], ["South", "2023", "7"]], 166)
    (grid,) = read(page)
    assert texts(grid)[1:] == [["North", "2023", "10"], ["", "2024", "12"], ["South", "2023", "7"]]
    assert grid.spans == [Span(1, 0, 2, 0)]


def test_a_missing_rule_merges_cells() -> None:
    rows = [["", "Sales", ""], ["Shop", "2023", "2024"], ["Oslo", "1", "2"]]
    rules = across(rows) + "".join(line(x, 166 if x == 260 else 150, x, 198) for x in (60, 160, 260, 360))
    assert read(table(rows) + rules)[0].spans == [Span(0, 1, 0, 2)]


def test_struck_out_text_is_left_out_and_underlined_text_is_not() -> None:
    page = table([["Item", "Price"], ["Desk", "150 120"], ["Lamp", "45"]])
    (grid,) = read(page + line(210, 175, 228, 175) + line(240, 195, 252, 195))
    assert texts(grid)[1:] == [["Desk", "120"], ["Lamp", "45"]]


def test_tables_on_one_page_are_told_apart_and_get_distinct_names() -> None:
    page = text(60, 140, "Figures", font="B") + table(PRICES) + text(60, 240, "Figures", font="B")
    grids = read(page + table(CITIES, 250) + table(PRICES, 325))
    assert list(map(texts, grids)) == [PRICES, CITIES, PRICES]
    assert [grid.sheet for grid in grids] == ["Figures", "Figures 2", "Table 3"]


def test_tables_side_by_side_are_two() -> None:
    grids = read(table(PRICES, width=70) + table(CITIES, left=330, width=70))
    assert list(map(texts, grids)) == [PRICES, CITIES]


def test_a_table_in_one_of_two_columns_leaves_the_other_alone() -> None:
    (grid,) = read(prose(60, 100, 4) + table(PRICES, width=70) + prose(60, 240, 6) + prose(320, 100, 18))
    assert texts(grid) == PRICES


@pytest.mark.parametrize(
    "page",
    [
        prose(60, 150, 12) + prose(320, 150, 12),
        "".join(prose(60, y, 1) + prose(320, y, 1) for y in range(150, 300, 12)),
        "".join(
            text(60, 150 + 14 * at, f"{at}.") + text(90, 150 + 14 * at, "Pay the rent") for at in (1, 2, 3)
        ),
    ],
    ids=["two columns", "two columns drawn across", "a list"],
)
def test_prose_is_no_table(page: str) -> None:
    assert refusal(pdf(page)).code == "no_table_found"


@pytest.mark.parametrize("draw", [table, ruled])
@pytest.mark.parametrize("repeats_header", [True, False])
def test_a_table_over_three_pages_is_one(draw: Draw, repeats_header: bool) -> None:
    rows = [[f"Item {number}", str(number * 7), str(number)] for number in range(81)]
    pages = []
    for number in range(3):
        header = PRICES[:1] if repeats_header or not number else []
        around = (
            text(60, 40, "Acme Ltd") + text(300, 40, "Stock 2024") + text(280, 810, f"Page {number + 1} of 3")
        )
        pages.append(around + draw([*header, *rows[40 * number : 40 * number + 40]], 80))
    (grid,) = read(*pages)
    assert texts(grid) == [PRICES[0], *rows]
    assert [(start.page, start.row) for start in grid.pages] == [(1, 1), (2, 42), (3, 82)]
    assert grid.warnings == []


@pytest.mark.parametrize("draw", [table, ruled])
def test_another_header_or_a_heading_overleaf_starts_another_table(draw: Draw) -> None:
    grids = read(
        draw(PRICES, 700), draw(CITIES, 120), text(60, 110, "Last year", font="B") + draw(CITIES, 120)
    )
    assert list(map(texts, grids)) == [PRICES, CITIES, CITIES]


def test_a_table_marked_as_continued_is_joined() -> None:
    more = [PRICES[0], ["Rug", "99", "1"]]
    (grid,) = read(ruled(PRICES, 700), text(60, 140, "Table 1 (continued)", font="B") + ruled(more))
    assert texts(grid) == [*PRICES, more[1]]


def test_figures_with_no_header_after_a_table_put_both_in_doubt() -> None:
    grids = read(table(PRICES) + text(60, 235, SENTENCE) + table(PRICES[1:], 250))
    assert [[warning.code for warning in grid.warnings] for grid in grids] == [["doubtful_layout"]] * 2


@pytest.mark.parametrize(
    ("odd", "doubt"),
    [
        (text(222, 226, "1,234,567,890,123,456"), "stands between two columns"),
        (text(222, 226, "12 34"), '"12 34" is several numbers'),
    ],
)
def test_a_figure_that_fits_no_cell_warns(odd: str, doubt: str) -> None:
    (grid,) = read(table(PRICES) + text(64, 226, "Rug") + odd)
    assert doubt in grid.warnings[0].message


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_rotated_page_is_read(turn: int) -> None:
    assert texts(read(ruled(PRICES), page_keys=f"/Rotate {turn}")[0]) == PRICES


def test_a_table_set_sideways_is_read_and_a_watermark_is_not() -> None:
    watermark = "BT /R 60 Tf 0.7 0.7 -0.7 0.7 100 100 Tm (DRAFT) Tj ET\n"
    assert texts(read(f"q 0 1 -1 0 842 0 cm\n{table(PRICES, 400)}Q\n{watermark}")[0]) == PRICES


def test_a_scan_is_refused_with_advice() -> None:
    error = refusal(pdf(PICTURE, PICTURE + text(60, 820, "Scanned by a phone")))
    assert (error.code, "Run OCR" in error.detail) == ("unsupported_format", True)


def test_a_scanned_page_warns_beside_a_table_and_is_a_note_elsewhere() -> None:
    near, far = read(PICTURE, table(PRICES), prose(60, 150, 5), table(CITIES))
    assert [warning.code for warning in near.warnings] == ["scanned_pages"]
    assert (far.warnings, far.notes[-1]) == ([], "Page 1 is a picture and was not read.")


def test_text_from_ocr_warns() -> None:
    (grid,) = read(f"{PICTURE}3 Tr\n{table(PRICES)}")
    assert (texts(grid), [warning.code for warning in grid.warnings]) == (PRICES, ["recognised_text"])


def test_a_protected_pdf_is_refused_with_advice() -> None:
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"
    error = refusal(pdf(table(PRICES), trailer=lock))
    assert (error.code, "password" in error.detail) == ("unsupported_format", True)


def test_a_damaged_pdf_is_refused() -> None:
    assert refusal(pdf(table(PRICES))[:60]).code == "unreadable_file"


def test_limits_hold() -> None:
    assert "more than 1,000 pages" in refusal(pdf(*[""] * (MOST_PAGES + 1))).detail
    with pytest.raises(ReadError, match="more than 1 tables"):
        read_pdf(pdf(ruled(PRICES) + ruled(CITIES, 300) + ruled(PRICES, 400)), ReadLimits(tables=1))


def spreadsheet(rows: Rows) -> str:
    """Words at the left of their cells and numbers at the right, so a header is nearest the wrong column."""
    return "".join(
        text(60 * at + (118 - LETTER * len(cell) if cell[:1].isdigit() else 60), 150 + 15 * number, cell)
        for number, row in enumerate(rows)
        for at, cell in enumerate(row)
    )


@pytest.mark.parametrize(
    "header",
    [
        ["Shop", "Jan", "Feb", "Mar"],
        ["Shop", "Units", "Price", "Revenues"],
        ["", "Jan", "Feb", "Mar"],
        ["Shop", "Jan", "Feb", "Mar", "Notes"],
    ],
    ids=["short", "one long", "no corner", "an empty column"],
)
@pytest.mark.parametrize("first", [0, 1], ids=["labels", "no labels"])
def test_headers_at_the_left_keep_their_numbers_at_the_right(header: list[str], first: int) -> None:
    body = [[f"p{at}", f"1{at}1", f"1{at}2", f"1{at}3", ""][: len(header)] for at in range(4)]
    rows = [row[first:] for row in [header, *body]]
    (grid,) = read(spreadsheet(rows))
    assert (texts(grid), grid.warnings) == (rows, [])


@pytest.mark.parametrize(
    "rows",
    [
        [["Shop", "Qty", "City"], ["a", "12", "Oslo"], ["b", "140", "Rome"]],
        [["Shop", "On", "Note", "Qty"], ["a", "1/2/24", "", "12"], ["b", "3/4/24", "", "14"]],
    ],
    ids=["a number beside a word", "a date beside an empty column"],
)
def test_a_spreadsheet_value_stays_out_of_the_next_cell(rows: Rows) -> None:
    assert texts(read(spreadsheet(rows))[0]) == rows


def test_a_header_between_the_labels_and_the_figures_is_the_figures() -> None:
    page = table([["", "2023", "2024"]]) + text(170, 178, "Gross") + text(334, 178, "Net")
    (grid,) = read(page + table([["Oslo", "10", "20"], ["Bergen", "30", "40"]], 182))
    assert texts(grid)[1] == ["", "Gross", "Net"]


def test_a_header_over_nothing_and_figures_under_no_header_warn() -> None:
    rows = [["Shop", "Jan", "City", ""], ["a", "", "Oslo", "12"], ["b", "", "Rome", "14"]]
    assert '"Jan" stands over nothing' in read(spreadsheet(rows))[0].warnings[0].message


@pytest.mark.parametrize("descent", [0, -200, -400])
def test_a_strike_is_told_from_an_underline_in_any_font(descent: int) -> None:
    page = table([["Item", "Price"], ["Desk", "150120"], ["Lamp", "97"]])
    page += line(216, 175.2, 234, 175.2) + line(240, 192, 246, 192) + line(246, 194.8, 252, 194.8)
    font = f"Own/FirstChar 0/Widths[{'600 ' * 128}]/FontDescriptor<</Descent {descent}/FontBBox[0 0 1 1]>>"
    (grid,) = read_pdf(pdf(page, regular=font), ReadLimits())
    assert (texts(grid)[1:], grid.struck) == ([["Desk", "120"], ["Lamp", "7"]], [])


@pytest.mark.parametrize("draw", [table, ruled])
def test_a_cell_or_row_that_is_all_struck_out_is_kept_and_warns(draw: Draw, tmp_path: Path) -> None:
    page = draw(PRICES, 150) + line(234, 175, 252, 175)
    page += line(64, 207, 88, 207) + line(240, 207, 252, 207) + line(346, 207, 352, 207)
    (grid,) = read(page)
    assert (texts(grid), grid.struck) == (PRICES, [(1, 1), (3, 0), (3, 1), (3, 2)])
    (tmp_path / "a.pdf").write_bytes(pdf(page))
    assert "struck_out" in [it.code for it in read_tables(tmp_path / "a.pdf")[0].description.warnings]


def test_a_struck_line_of_a_cell_gives_way_to_the_next() -> None:
    rules = "".join(line(60, y, 260, y) for y in (150, 166, 198, 214))
    rules += "".join(line(x, 150, x, 214) for x in (60, 160, 260))
    page = table([["Item", "Price"], ["Desk", "150"], ["", "120"], ["Lamp", "45"]]) + line(234, 175, 252, 175)
    (grid,) = read(page + rules)
    assert (texts(grid)[1], grid.struck) == (["Desk", "120"], [])


@pytest.mark.parametrize("between", ["", "Amounts in dollars"])
def test_a_header_with_other_columns_starts_another_table(between: str) -> None:
    costs = [["Dept", "Cost"], ["North", "5"], ["South", "7"]]
    page = table(PRICES) + text(64, 226, between) + table(costs, 230 if between else 214, width=125)
    assert list(map(texts, read(page))) == [PRICES, costs]


@pytest.mark.parametrize("names", [["2023", "2024"], ["2023/24", "2024/25"], ["Sales 2023", "Sales 2024"]])
@pytest.mark.parametrize("top", [90, 105], ids=["near", "far"])
def test_a_year_names_a_table_and_is_no_page_number(names: list[str], top: int) -> None:
    grids = read(*(text(60, 70, name, 14, "B") + table(PRICES, top) for name in names))
    assert [grid.sheet for grid in grids] == names


@pytest.mark.parametrize(
    ("header", "warns"),
    [
        (text(222, 146, "Sales"), True),
        (text(281, 146, "Sales"), False),
        (text(222, 146, "Sales") + line(200, 149, 356, 149), False),
    ],
    ids=["over one of two", "centred", "underlined"],
)
def test_a_header_whose_reach_is_a_weak_guess_warns(header: str, warns: bool) -> None:
    (grid,) = read(header + table([["Shop", "Q1", "Q2"], ["Oslo", "10", "20"], ["Bergen", "30", "40"]]))
    assert ['which columns "Sales"' in warning.message for warning in grid.warnings] == [True] * warns


def wide(count: int, more: int) -> list[list[str]]:
    """Five columns fill the page."""
    header = ["Shop", *"Jan Feb Mar Apr May Jun Jul".split()[: 4 + more]]
    return [header, *([f"Shop {n}", *(str(100 * at + n) for at in range(1, 5 + more))] for n in range(count))]


@pytest.mark.parametrize("draw", [table, ruled])
@pytest.mark.parametrize(("count", "more"), [(3, 1), (3, 3), (45, 1), (45, 2)])
def test_columns_printed_on_later_pages_rejoin_their_rows(draw: Draw, count: int, more: int) -> None:
    rows = wide(count, more)
    parts = [rows[:40], rows[40:]] if rows[40:] else [rows]
    (grid,) = read(
        *(draw([row[side] for row in part], 80) for side in (slice(5), slice(5, 8)) for part in parts)
    )
    assert texts(grid) == rows
    assert f"page {len(parts) + 1} were read as the rest of the rows on page 1" in grid.warnings[0].message


@pytest.mark.parametrize("count", [12, 45])
def test_a_sparse_column_overleaf_warns(count: int) -> None:
    rows = wide(count, 0)
    pages = [table(part, 80) for part in (rows[:40], rows[40:]) if part]
    (grid,) = read(*pages, table([["Remark"], [""], ["Shut"]], 80))
    assert (texts(grid), [warning.code for warning in grid.warnings]) == (rows, ["doubtful_layout"])


def test_a_page_with_its_own_labels_or_length_is_its_own_table() -> None:
    rows = wide(12, 2)
    parts = [[row[:5] for row in rows], [[row[0], *row[5:]] for row in rows], CITIES]
    grids = read(*(table(part, 80) for part in parts))
    assert [(texts(grid), grid.warnings) for grid in grids] == [(part, []) for part in parts]
