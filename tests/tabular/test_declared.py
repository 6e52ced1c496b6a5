"""What a file itself declares: struck-out text, hidden parts, table objects and the parts of a package."""

import io
import zipfile

import pytest
import xlsxwriter
import xlwt
from odf import opendocument, style, table, text

from tabular.errors import ReadError
from tabular.readers import xlsx
from tests.support.table_files import (
    Sheet,
    as_xlsx,
    paths_of,
    read_all,
    read_one,
    rows_of,
    saved,
    warnings_of,
    zipped,
)

PRICES = [["Lamp", "Price", "Cost"], ["Heron", 45, 1], ["Wren", 120, 2], ["Finch", 80, 3]]


@pytest.fixture(params=["short", "long"])
def any_length(request, monkeypatch):
    if request.param == "long":
        monkeypatch.setattr(xlsx, "_LARGE_SHEET_BYTES", 0)


def page_with(price, head="", row=""):
    rows = f"<tr><td>Heron<td>45<tr {row}><td>Wren<td>{price}<tr><td>Finch<td>80"
    return f"{head}<table><tr><th>Lamp<th>Price{rows}</table>"


def workbook(*fills):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for fill in fills:
            fill(book, book.add_worksheet())
    return buffer.getvalue()


def write(sheet, rows, top=0, left=0):
    for number, row in enumerate(rows, top):
        sheet.write_row(number, left, row)


def marks_of(found):
    return [(warning.code, warning.columns, warning.rows) for warning in found.description.warnings]


@pytest.mark.parametrize(
    "price",
    [
        "<del>150</del> 120",
        "<s>150</s>120",
        "120 <strike><b>150</b></strike>",
        "<s>150</s><br><ins>120</ins>",
        "<span style='color:red; text-decoration: red line-through'>150</span>&nbsp;120",
        "<span class='a was'>150</span> 120",
        "<span class=line-through>150</span> 120",
        "<span class=key>000120</span>120",
        "<span style='visibility:hidden'>9</span>120",
        "1<span class=key> </span>20",
        "<span hidden>150</span>120",
        "<span class=narrow>1</span><span>20</span>",
    ],
)
def test_a_page_gives_the_figure_that_stands(tmp_path, price):
    css = "<style>/* x */ i, span.was{text-decoration:line-through}"
    css += ".key{display:none} @media print{.narrow{display:none}}</style>"
    found = read_one(tmp_path, page_with(price, css))
    assert (found.data["Price"].to_pylist(), warnings_of(found)) == ([45, 120, 80], [])


@pytest.mark.parametrize(
    "price", ["150<br>120", "<p>150</p><p>120</p>", "<span class=old>150</span> <b>120</b>"]
)
def test_two_figures_in_a_cell_are_never_one(tmp_path, price):
    assert read_one(tmp_path, page_with(price)).data["Price"].to_pylist() == ["45", "150\n120", "80"]


def test_a_thousands_space_may_have_an_element_of_its_own(tmp_path):
    assert read_one(tmp_path, page_with("1<span>&nbsp;</span>200")).data["Price"][1].as_py() == 1200


@pytest.mark.parametrize("price", ["~~150~~ 120", "<strike>150</strike> 120"])
def test_struck_out_markdown(tmp_path, price):
    assert rows_of(read_one(tmp_path, f"|Lamp|Price|\n|-|-|\n|Wren|{price}|\n|Heron|45|"))[0] == ["Wren", 120]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (page_with("<s>120</s>"), "struck_out"),
        (page_with("120", row="style='text-decoration:line-through'"), "struck_out"),
        (page_with("120", row="hidden"), "hidden_rows"),
    ],
)
def test_a_row_of_a_page_is_kept_and_marked(tmp_path, content, code):
    found = read_one(tmp_path, content)
    assert (found.data["Price"].to_pylist(), marks_of(found)) == ([45, 120, 80], [(code, [], [(1, 1)])])


def marked_xlsx():
    def secret(book, sheet):
        sheet.name = "Secret"
        write(sheet, [["key", "n"], ["a", 1]])
        sheet.very_hidden()

    def prices(book, sheet):
        write(sheet, PRICES)
        sheet.activate()
        struck = book.add_format({"font_strikeout": True})
        sheet.write_rich_string(2, 1, "150", book.add_format({"bold": True}), " 120", struck)
        sheet.write(3, 1, 80, struck)
        sheet.set_row(1, options={"hidden": True})
        sheet.set_column(2, 2, options={"hidden": True})

    return workbook(secret, prices)


def marked_xls():
    book = xlwt.Workbook()
    secret, sheet = book.add_sheet("Secret"), book.add_sheet("Prices", cell_overwrite_ok=True)
    for page, rows in ((secret, [["key", "n"], ["a", 1]]), (sheet, PRICES)):
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                page.write(row, column, value)
    sheet.write_rich_text(2, 1, [("150", xlwt.easyfont("struck_out on")), (" 120", xlwt.easyfont("bold on"))])
    sheet.write(3, 1, 80, xlwt.easyxf("font: struck_out on"))
    secret.visibility = sheet.row(1).hidden = sheet.col(2).hidden = 1
    return saved(book)


def marked_ods():
    book = opendocument.OpenDocumentSpreadsheet()
    for name, family, properties in (
        ("run", "text", style.TextProperties(textlinethroughtype="none")),
        ("cell", "table-cell", style.TextProperties(textlinethroughstyle="solid")),
        ("unseen", "table", style.TableProperties(display="false")),
    ):
        book.automaticstyles.addElement(look := style.Style(name=name, family=family))
        look.addElement(properties)
    secret, sheet = table.Table(name="Secret", stylename="unseen"), table.Table(name="Prices")
    sheet.addElement(table.TableColumn(numbercolumnsrepeated=2))
    sheet.addElement(table.TableColumn(visibility="collapse"))
    for page, rows in ((secret, [["key", "n"], ["a", 1]]), (sheet, PRICES)):
        book.spreadsheet.addElement(page)
        for values in rows:
            page.addElement(row := table.TableRow(visibility="filter" if "Heron" in values else "visible"))
            for value in values:
                row.addElement(cell := table.TableCell(**{"stylename": "cell"} if value in (80, 120) else {}))
                cell.addElement(line := text.P())
                line.addText("150" if value == 120 else str(value))
                if value == 120:
                    line.addElement(text.Span(stylename="run", text=" 120"))
    return saved(book)


@pytest.mark.parametrize("make", [marked_xlsx, marked_xls, marked_ods])
def test_what_a_workbook_hides_or_strikes_out(tmp_path, make, any_length):
    found = read_one(tmp_path, make())
    assert (rows_of(found), found.description.source.hidden_sheets) == (PRICES[1:], ["Secret"])
    assert marks_of(found) == [
        ("hidden_rows", [], [(0, 0)]),
        ("hidden_columns", ["Cost"], []),
        ("struck_out", [], [(2, 2)]),
    ]
    assert [warning.message.split(": ")[1] for warning in found.description.warnings] == ["2.", "C.", "B4."]
    named = read_one(tmp_path, make(), sheet="Secret")
    assert (rows_of(named), warnings_of(named)) == ([["a", 1]], [])


def test_what_is_hidden_outside_a_table_is_no_doubt(tmp_path, any_length):
    def fill(book, sheet):
        write(sheet, PRICES)
        sheet.set_row(20, options={"hidden": True})
        sheet.set_column("E:XFD", options={"hidden": True})
        sheet.write_blank("A9", None, book.add_format({"font_strikeout": True}))

    assert warnings_of(read_one(tmp_path, workbook(fill))) == []


def test_a_workbook_with_only_hidden_data_says_so(tmp_path):
    def hidden(book, sheet):
        write(sheet, PRICES)
        sheet.hide()

    with pytest.raises(ReadError, match='hidden one: "Sheet2"'):
        read_all(tmp_path, workbook(lambda book, sheet: None, hidden))


def add_object(sheet, area, name, header, rows, **options):
    sheet.add_table(
        area, {"name": name, "columns": [{"header": text} for text in header], "data": rows, **options}
    )


def test_table_objects_that_touch(tmp_path, any_length):
    def fill(book, sheet):
        write(sheet, [["Stock", None, "Staff list"]])
        add_object(sheet, "A2:B5", "Herbs", ["Herb", "Pots"], [["Sage", 30], ["Mint", 45], ["Dill", 12]])
        add_object(sheet, "C2:D4", "Table2", ["Name", "2024"], [["Ann", 2020], ["Bo", 2021]])
        add_object(sheet, "A6:B7", "Tools", ["Tool", "Count"], [["Hoe", 2]])
        write(sheet, [["Counted in May"]], 7)
        write(sheet, PRICES, 11)

    tables = read_all(tmp_path, content := workbook(fill))
    about = [found.description for found in tables]
    assert [(own.name, own.source.range, own.caption, own.notes, own.warnings) for own in about] == [
        ("Herbs", "A2:B5", "Stock", [], []),
        ("upload 2", "C2:D4", "Staff list", [], []),
        ("Tools", "A6:B7", None, ["Counted in May"], []),
        ("upload 4", "A12:C15", None, [], []),
    ]
    assert (paths_of(tables[1]), rows_of(tables[1])) == ([["Name"], ["2024"]], [["Ann", 2020], ["Bo", 2021]])
    for found in tables:
        again = read_one(tmp_path, content, **found.description.reading.model_dump())
        assert again.data.equals(found.data) and found.description.reading.range is None


def test_a_declared_totals_row_needs_no_label_and_no_sum(tmp_path):
    def fill(book, sheet):
        add_object(sheet, "A1:C5", "Lamps", PRICES[0], PRICES[1:], total_row=True)
        write(sheet, [[None, 81.7, 3]], 4)

    found = read_one(tmp_path, workbook(fill))
    assert (rows_of(found), rows_of(found, "totals")) == (PRICES[1:], [[None, 81.7, 3]])
    assert (found.description.row_count, found.cell(0, "Price", "totals")[1]) == (3, "B5")


def test_an_object_without_a_header_row(tmp_path):
    rows = [["Ann", "Oslo"], ["Bo", "Rome"]]
    content = workbook(lambda book, sheet: add_object(sheet, "B2:C3", "People", "ab", rows, header_row=False))
    assert rows_of(read_one(tmp_path, content)) == rows


def test_a_record_just_below_an_object_is_a_doubt(tmp_path):
    def fill(book, sheet):
        add_object(sheet, "A1:C3", "Lamps", PRICES[0], PRICES[1:3])
        write(sheet, PRICES[3:], 3)

    assert warnings_of(read_one(tmp_path, workbook(fill))) == ["ambiguous_extent"]
    assert rows_of(read_one(tmp_path, workbook(fill), range="A1:C4")) == PRICES[1:]


def test_the_workbook_part_may_have_any_name(tmp_path, any_length):
    with zipfile.ZipFile(io.BytesIO(as_xlsx(Sheet(PRICES)))) as archive:
        parts = {
            name.replace("workbook", "report"): archive.read(name).replace(b"workbook.xml", b"report.xml")
            for name in archive.namelist()
        }
    assert rows_of(read_one(tmp_path, zipped(parts))) == PRICES[1:]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": ""}), "as docx"),
        (zipped({"[Content_Types].xml": "presentationml.presentation.main+xml", "ppt/a.xml": ""}), "as PDF"),
        (zipped({"Index/Document.iwa": "", "preview.jpg": ""}), "Numbers"),
        (marked_xls().replace("Workbook".encode("utf-16-le"), "WordDocu".encode("utf-16-le")), "as docx"),
        (b"7z\xbc\xaf\x27\x1c", "Use zip"),
    ],
    ids=["odt", "pptx", "numbers", "doc", "7z"],
)
def test_another_format_is_refused_with_advice(tmp_path, content, advice):
    with pytest.raises(ReadError, match=advice) as raised:
        read_all(tmp_path, content)
    assert raised.value.code == "unsupported_format"
