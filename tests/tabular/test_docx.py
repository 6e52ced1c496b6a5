"""Word files are written here as XML, since no library writes tracked changes or recorded page breaks."""

import io
import zipfile
from pathlib import Path

import pytest

from tabular.errors import ReadError
from tabular.grid import Grid, Span
from tabular.limits import ReadLimits
from tabular.read import read_tables
from tabular.readers.docx import read_docx

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PAGE_BREAK = '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'
NEW_PAGE = "<w:r><w:lastRenderedPageBreak/></w:r>"


def docx(body: str, **parts: str) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as package:
        package.writestr("[Content_Types].xml", "<Types/>")
        for name, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            package.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACE}>{xml}</w:{name}>")
    return content.getvalue()


def run(text: str, style: str = "") -> str:
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content: str, style: str = "") -> str:
    return f"<w:p><w:pPr>{style}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def cell(content: str, style: str = "") -> str:
    inner = content if content.startswith(("<w:p>", "<w:tbl>")) else paragraph(content)
    return f"<w:tc><w:tcPr>{style}</w:tcPr>{inner}</w:tc>"


def row(*cells: str, style: str = "") -> str:
    inner = "".join(each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{style}</w:trPr>{inner}</w:tr>"


def table(*rows: str) -> str:
    return f"<w:tbl>{''.join(rows)}</w:tbl>"


def read(body: str, **parts: str) -> list[Grid]:
    return read_docx(docx(body, **parts), ReadLimits())


def texts(grid: Grid) -> list[list[str]]:
    return [[each.text for each in cells] for cells in grid.rows]


HEADER = row("Seed", "Packets")
SEEDS = table(HEADER, row("Kale", "4"), row("Leek", "7"))
SEED_TEXTS = [["Seed", "Packets"], ["Kale", "4"], ["Leek", "7"]]


def test_a_word_file_becomes_typed_tables_named_by_their_headings(tmp_path: Path) -> None:
    heading = '<w:pStyle w:val="berschrift1"/>'
    styles = '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    body = paragraph("Spring", heading) + paragraph("Ordered in March.") + SEEDS
    path = tmp_path / "seeds.docx"
    path.write_bytes(docx(body + paragraph("Spring", heading) + SEEDS + "<w:p/>" + SEEDS, styles=styles))
    tables = read_tables(path)
    assert [each.description.name for each in tables] == ["Spring", "Spring 2", "Table 3"]
    assert tables[0].description.notes == ["Ordered in March."]
    assert tables[0].frame("df").column("Packets").to_pylist() == [4, 7]


def test_a_caption_below_names_the_table() -> None:
    assert read(SEEDS + paragraph("Table 1: Seeds"))[0].caption == "Table 1: Seeds"


def test_merged_cells_headers_and_indents() -> None:
    repeat = "<w:tblHeader/>"
    top = row(
        cell("Seed", '<w:vMerge w:val="restart"/>'), cell("Sold", '<w:gridSpan w:val="2"/>'), style=repeat
    )
    label = paragraph(run("Kale", "<w:b/>"), '<w:ind w:left="240"/>')
    late = row("5", "6", style='<w:gridBefore w:val="1"/>')
    (grid,) = read(
        table(top, row(cell("", "<w:vMerge/>"), "2023", "2024", style=repeat), row(label, "1", "2"), late)
    )
    assert texts(grid) == [["Seed", "Sold", ""], ["", "2023", "2024"], ["Kale", "1", "2"], ["", "5", "6"]]
    assert grid.spans == [Span(0, 0, 1, 0), Span(0, 1, 0, 2)]
    assert [cells[1].is_header for cells in grid.rows] == [True, True, False, False]
    assert (grid.rows[2][0].indent, grid.rows[2][0].bold) == (4, True)


@pytest.mark.parametrize(
    "content",
    [
        f"<w:del><w:r><w:delText>150</w:delText></w:r></w:del><w:ins>{run('120')}</w:ins>",
        f"<w:moveFrom>{run('150')}</w:moveFrom><w:moveTo>{run('120')}</w:moveTo>",
        run("150", "<w:strike/>") + run("120", '<w:strike w:val="0"/>'),
        run("150", "<w:vanish/>") + run("120"),
        run("150", '<w:rStyle w:val="Old"/>') + run("120"),
        run("120") + run("1", '<w:vertAlign w:val="superscript"/>'),
        f"<w:sdt><w:sdtContent>{run('12')}</w:sdtContent></w:sdt>{run('0')}",
        f"<w:r><w:instrText>=SUM(ABOVE)</w:instrText></w:r>{run('120')}",
    ],
    ids=["tracked", "moved", "struck", "hidden", "struck by style", "mark", "control", "field"],
)
def test_a_cell_holds_only_what_stands(content: str) -> None:
    styles = '<w:style w:styleId="Gone"><w:rPr><w:dstrike/></w:rPr></w:style>'
    styles += '<w:style w:styleId="Old"><w:basedOn w:val="Gone"/></w:style>'
    assert texts(read(table(HEADER, row("Kale", content)), styles=styles)[0])[1] == ["Kale", "120"]


def test_a_deleted_row_is_left_out() -> None:
    rows = HEADER, row("Kale", "4"), row("Beet", "2", style="<w:del/>"), row("Leek", "7", style="<w:ins/>")
    assert texts(read(table(*rows))[0]) == SEED_TEXTS


def test_a_footnote_becomes_a_note() -> None:
    cited = run("4") + '<w:r><w:footnoteReference w:id="2"/></w:r>'
    footnotes = f'<w:footnote w:id="2">{paragraph(" An estimate.")}</w:footnote>'
    (grid,) = read(table(HEADER, row("Kale", cited)), footnotes=footnotes)
    assert (texts(grid)[1], grid.notes) == (["Kale", "4"], ["An estimate."])


def test_a_layout_table_gives_way_to_the_table_in_it() -> None:
    banner = table(row("Acme Ltd", "March 2024"))
    (grid,) = read(banner + table(row(paragraph("Seed order") + SEEDS, "Thank you for your order.")))
    assert (grid.sheet, texts(grid)) == ("Seed order", SEED_TEXTS)


def test_a_table_inside_a_real_one_is_read_apart_with_a_warning() -> None:
    outer, inner = read(table(row("Shop", "Order"), row("Oslo", SEEDS), row("Bergen", "none")))
    assert texts(outer) == [["Shop", "Order"], ["Oslo", ""], ["Bergen", "none"]]
    assert ([warning.code for warning in outer.warnings], texts(inner)) == (["nested_table"], SEED_TEXTS)


@pytest.mark.parametrize("header", [HEADER, ""])
def test_a_table_split_at_a_page_break_is_one(header: str) -> None:
    (grid,) = read(SEEDS + PAGE_BREAK + table(header, row("Beet", "2")))
    assert texts(grid) == [*SEED_TEXTS, ["Beet", "2"]]


def test_another_header_after_a_page_break_starts_another_table() -> None:
    assert len(read(SEEDS + PAGE_BREAK + table(row("Tool", "Price"), row("Hoe", "12")))) == 2


def test_pages_are_given_only_where_word_recorded_them() -> None:
    overleaf = row(NEW_PAGE + run("Leek"), NEW_PAGE + run("7"))
    (grid,) = read(
        paragraph(NEW_PAGE + run("Seeds")) + table(HEADER, row("Kale", "4"), overleaf, row("Beet", "2"))
    )
    assert [(start.page, start.row) for start in grid.pages] == [(2, 1), (3, 3)]
    assert read(PAGE_BREAK + SEEDS)[0].pages == []


def test_a_picture_of_a_table_is_refused_with_advice() -> None:
    with pytest.raises(ReadError, match="run OCR"):
        read(paragraph("<w:r><w:drawing/></w:r>"))


@pytest.mark.parametrize(
    "limits", [ReadLimits(unzipped_bytes=100), ReadLimits(columns=1), ReadLimits(grid_cells=5)]
)
def test_limits_hold(limits: ReadLimits) -> None:
    with pytest.raises(ReadError) as raised:
        read_docx(docx(SEEDS), limits)
    assert raised.value.code == "too_large"


def test_a_cell_that_is_all_struck_out_is_kept_and_warns(tmp_path: Path) -> None:
    path = tmp_path / "seeds.docx"
    path.write_bytes(docx(table(HEADER, row("Kale", run("4", "<w:strike/>")), row("Leek", "7"))))
    (found,) = read_tables(path)
    assert found.frame("df").column("Packets").to_pylist() == [4, 7]
    assert [(warning.code, warning.rows) for warning in found.description.warnings] == [
        ("struck_out", [(0, 0)])
    ]
