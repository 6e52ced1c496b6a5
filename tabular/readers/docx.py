"""The tables of a Word document, as it reads with every tracked change accepted."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from lxml import etree

from tabular.description import PageStart, TableWarning
from tabular.errors import ReadError
from tabular.grid import Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.docx_text import Paragraph, W, WordText, children, is_on, number, setting
from tabular.readers.headings import LONGEST_NOTE, is_caption, is_title, name_sheets
from tabular.readers.sheets import GridBuilder, text_cell

_TWIPS_A_SPACE = 60
_RENDERED_BREAK = f"{W}lastRenderedPageBreak"
_PACKAGE = "{http://schemas.openxmlformats.org/package/2006/relationships}"


@dataclass(slots=True)
class _Found:
    rows: list[etree._Element]
    above: list[Paragraph]
    """Since the table before."""
    below: list[Paragraph] = field(default_factory=list)


def read_docx(content: bytes, limits: ReadLimits) -> list[Grid]:
    document, styles, footnotes = _parts(content, limits)
    text = WordText(styles, footnotes)
    found: list[_Found] = []
    passed: list[Paragraph] = []
    for item in _in_reading_order(document.find(f"{W}body")):
        if item.tag == f"{W}p":
            passed.append(text.paragraph(item))
        elif rows := _rows_of(item):
            if found and _continues(found[-1].rows, rows, passed, text):
                found[-1].rows += _without_repeats(found[-1].rows, rows, text)
                passed.clear()
                continue
            found.append(_Found(rows, passed))
            passed = found[-1].below
            limits.check("tables", len(found))
    pages, builder = _pages_of_rows(document), GridBuilder(limits)
    grids, headings = [], []
    for table in found:
        grid = _grid(table.rows, text, builder)
        if grid.rows:
            for row, element in enumerate(table.rows[: len(grid.rows)] if pages else [], 1):
                if not grid.pages or grid.pages[-1].page != pages[element]:
                    grid.pages.append(PageStart(page=pages[element], row=row))
            headings.append(_add_caption_and_notes(grid, table, is_last=table is found[-1]))
            grids.append(grid)
    if not grids and document.find(f".//{W}drawing") is not None:
        advice = "If one is there as a picture, run OCR on it, or send the workbook that it came from."
        raise ReadError("no_table_found", f"The Word file holds no table. {advice}")
    name_sheets(grids, headings)
    return grids


def _parts(content: bytes, limits: ReadLimits) -> list[etree._Element]:
    """The document, its styles and its footnotes. A part that is missing is empty."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        sizes = {entry.filename: entry.file_size for entry in package.infolist()}

        def part(name: str) -> etree._Element:
            return etree.fromstring(package.read(name) if name in sizes else b"<none/>", parser)

        limits.check("unzipped_bytes", sum(sizes.values()))
        links = part("_rels/.rels").iter(f"{_PACKAGE}Relationship")
        named = (link.get("Target") for link in links if link.get("Type", "").endswith("/officeDocument"))
        names = [next(named, "word/document.xml").lstrip("/"), "word/styles.xml", "word/footnotes.xml"]
        parts = list(map(part, names))
    if parts[0].find(f"{W}body") is None:
        advice = "Save it in Word as a Word Document (.docx), not as Strict Open XML."
        raise ReadError("unsupported_format", f"The file has no body that can be read. {advice}")
    # A text box is stored twice, for new programs and for old ones.
    etree.strip_elements(parts[0], "{*}Fallback", with_tail=False)
    return parts


def _in_reading_order(container: etree._Element) -> Iterator[etree._Element]:
    """Paragraphs and tables. A nested table follows the one that holds it."""
    for item in children(container, "p", "tbl"):
        if item.tag == f"{W}p":
            yield item
            for box in item.iter(f"{W}txbxContent"):
                if next(box.iterancestors(f"{W}p")) is item:
                    yield from _in_reading_order(box)
            continue
        rows = [list(children(row, "tc")) for row in _rows_of(item)]
        holders = sum(any(cell.find(f".//{W}tbl") is not None for cell in row) for row in rows)
        is_column = all(len(row) < 2 for row in rows)
        only_arranges = len(rows) < 2 if not holders else is_column or len(rows) - holders < 2
        # One row is a banner or text set in columns, unless it carries on the table before it.
        if not only_arranges or (not holders and not is_column and _follows_table(item)):
            yield item
            only_arranges = False
        for cell in (cell for row in rows for cell in row):
            if only_arranges or cell.find(f".//{W}tbl") is not None:
                yield from _in_reading_order(cell)


def _follows_table(table: etree._Element) -> bool:
    for sibling in table.itersiblings(f"{W}p", f"{W}tbl", preceding=True):
        if sibling.tag == f"{W}tbl":
            return _widths(_rows_of(sibling)) == _widths(_rows_of(table))
        if sibling.find(f".//{W}t") is not None:
            break
    return False


def _rows_of(table: etree._Element) -> list[etree._Element]:
    return [
        row
        for row in children(table, "tr")
        if row.find(f"{W}trPr/{W}del") is None and not is_on(row.find(f"{W}trPr/{W}hidden"))
    ]


def _widths(rows: list[etree._Element]) -> int:
    return max((sum(map(_width, children(row, "tc"))) for row in rows), default=0)


def _width(cell: etree._Element) -> int:
    return max(number(setting(cell, "tcPr", "gridSpan")), 1)


def _texts(row: etree._Element, text: WordText) -> list[str]:
    return [_cell(cell, text, is_header=False).text for cell in children(row, "tc")]


def _continues(
    before: list[etree._Element], rows: list[etree._Element], between: list[Paragraph], text: WordText
) -> bool:
    """Whether someone split one table in two at a page break."""
    if not between or any(each.text.strip() and "continued" not in each.text.lower() for each in between):
        return False
    if _widths(before) != _widths(rows) or not (
        any(each.breaks_page for each in between) or rows[0].find(f".//{_RENDERED_BREAK}") is not None
    ):
        return False
    first, header, last = (_texts(row, text) for row in (rows[0], before[0], before[-1]))
    has_figures = [[any(map(str.isdigit, cell)) for cell in row] for row in (first, last, header)]
    return first == header or has_figures[0] == has_figures[1] != has_figures[2]


def _without_repeats(
    before: list[etree._Element], rows: list[etree._Element], text: WordText
) -> list[etree._Element]:
    for count, (old, new) in enumerate(zip(before, rows, strict=False)):
        if _texts(old, text) != _texts(new, text):
            return rows[count:]
    return rows[len(before) :]


def _pages_of_rows(document: etree._Element) -> dict[etree._Element, int]:
    """Word marks where each page began when it last saved. Without such marks, no page is known."""
    if document.find(f".//{_RENDERED_BREAK}") is None:
        return {}
    pages: dict[etree._Element, int] = {}
    page = 1
    for item in document.iter(f"{W}tr", _RENDERED_BREAK):
        if item.tag == _RENDERED_BREAK:
            page += next(item.iterancestors(f"{W}tr"), None) is None
        elif (outer := next(item.iterancestors(f"{W}tr"), None)) is not None:
            pages[item] = pages[outer]
        else:
            first = next(item.iter(f"{W}t", _RENDERED_BREAK), None)
            pages[item] = page + (first is not None and first.tag == _RENDERED_BREAK)
            # Every cell of a row may carry the same break.
            page += max(
                (len(cell.findall(f".//{_RENDERED_BREAK}")) for cell in children(item, "tc")), default=0
            )
    return pages


def _grid(rows: list[etree._Element], text: WordText, builder: GridBuilder) -> Grid:
    merged: list[list[int]] = []
    open_above: dict[int, list[int]] = {}
    in_header = True
    text.start_table()
    for top, row in enumerate(rows):
        # Some programs mark every row as one to repeat.
        in_header = in_header and is_on(row.find(f"{W}trPr/{W}tblHeader"))
        is_header = in_header and not is_on(rows[-1].find(f"{W}trPr/{W}tblHeader"))
        left = max(number(setting(row, "trPr", "gridBefore")), 0)
        open_here: dict[int, list[int]] = {}
        for element in children(row, "tc"):
            right = left + _width(element) - 1
            builder.limits.check("columns", right + 1)
            if _goes_on(element, "vMerge") and left in open_above:
                open_here[left] = open_above[left]
                open_here[left][2] = top
            elif _goes_on(element, "hMerge") and open_here:
                merged[-1][3] = right
            else:
                builder.put(top, left, _cell(element, text, is_header))
                merged.append(open_here.setdefault(left, [top, left, top, right]))
            left = right + 1
        open_above = open_here
    for span in merged:
        builder.merge(*span)
    grid = builder.finish(single_table=True)
    grid.notes = list(text.cited_footnotes.values())
    if any(row.find(f"{W}tc/{W}tbl") is not None for row in rows):
        message = "Some cells hold a table. Each is read as a table of its own, and is missing from this one."
        grid.warnings.append(TableWarning(code="nested_table", message=message))
    return grid


def _goes_on(cell: etree._Element, merge: str) -> bool:
    mark = cell.find(f"{W}tcPr/{W}{merge}")
    return mark is not None and mark.get(f"{W}val") != "restart"


def _cell(element: etree._Element, text: WordText, is_header: bool) -> Cell:
    """Struck-out text gives way to what replaces it. Where nothing does, it is kept and marked."""
    cell = _cell_of([text.paragraph(each) for each in children(element, "p")], is_header)
    if any(map(str.isalnum, cell.text)):
        return cell
    whole = _cell_of([text.paragraph(each, with_struck=True) for each in children(element, "p")], is_header)
    return cell if whole.text == cell.text else replace(whole, is_struck=True)


def _cell_of(paragraphs: list[Paragraph], is_header: bool) -> Cell:
    filled = [each for each in paragraphs if each.text.strip()]
    shown = "\n".join(each.text for each in filled)
    whole = "\n".join(each.whole for each in paragraphs).strip()
    indent = filled[0].indent // _TWIPS_A_SPACE if filled else 0
    cell = text_cell(shown, indent=indent, bold=all(each.bold for each in filled), is_header=is_header)
    return cell if whole.split() == shown.split() else replace(cell, original=whole)


def _add_caption_and_notes(grid: Grid, table: _Found, *, is_last: bool) -> str | None:
    """Returns the heading."""
    above, below = ([each for each in side if each.line] for side in (table.above, table.below))
    titles = [each for each in above if each.is_heading] + [
        each for each in above[-2:] if is_caption(each.line) or each.is_caption
    ]
    # A caption right after the table before, with nothing above that one, is that table's.
    if not titles and below and (below[0].is_caption or is_caption(below[0].line)) and (is_last or below[1:]):
        titles = below[:1]
    titles = titles or [each for each in above[-3:] if is_title(each.line)][-1:]
    title = titles[-1] if titles else None
    grid.caption = title.line if title else None
    # A lone paragraph between two tables introduces the second.
    near = above[-1:] + (below[:1] if is_last or below[1:] else [])
    notes = [each for each in near if each is not title and not (each.is_heading or each.is_caption)]
    grid.notes[:0] = [each.line for each in notes if len(each.line) <= LONGEST_NOTE]
    return grid.caption
