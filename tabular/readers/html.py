"""The tables of an HTML page. Nothing that the page links to is fetched."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from tabular.errors import ReadError
from tabular.grid import Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.sheets import GridBuilder, text_cell
from tabular.readers.superscripts import raised_text

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "figcaption"})
_GAPS = dict.fromkeys(_HEADINGS | {"br", "p", "div", "li", "td", "th", "hr", "dd", "dt"}, "\n")
_UNSEEN = frozenset({"script", "style", "template", "noscript", "head"})
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_BOLD = re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)", re.IGNORECASE)
_RAISED = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_LEFT_SPACE = re.compile(
    r"(?:padding-left|margin-left|text-indent|padding\s*:\s*(?:[\w.]+\s+){3})"
    r"\s*:?\s*(-?\d{1,4}(?:\.\d+)?)(r?em|pt|px|in)"
)
_PIXELS = {"px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "in": 96}
_PIXELS_A_SPACE = 4
_COLLAPSIBLE = re.compile(r"[ \t\r\n\f]+")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u00ad\ufeff"))
_LONGEST_NOTE = 500


def read_html(content: bytes, limits: ReadLimits) -> Iterator[Grid]:
    if b"urn:schemas-microsoft-com:office:spreadsheet" in content[:4096] and b"<Workbook" in content[:4096]:
        raise ReadError("unsupported_format", "The file is an Excel 2003 XML workbook. Save it as xlsx.")
    if not re.search(rb"<table[\s>]", content, re.IGNORECASE):
        # A chunk cut from the middle of a page may hold rows without their table.
        content = b"<table>" + content
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True)
    page = etree.fromstring(content, parser)
    builder = GridBuilder(limits)
    for table in page.iter("table") if page is not None else ():
        if _only_arranges(table):
            continue
        _place_cells(_rows_of(table), builder)
        grid = builder.finish(single_table=True)
        grid.caption, grid.notes = _caption_and_notes(table)
        yield grid


def _only_arranges(table: etree._Element) -> bool:
    """Whether the table is a page's scaffolding around other tables."""
    rows = [row for group in _rows_of(table) for row in group]
    holders = sum(row.find(".//table") is not None for row in rows)
    return holders > 0 and (len(rows) - holders < 2 or all(len(row) < 2 for row in rows))


def _rows_of(table: etree._Element) -> list[list[etree._Element]]:
    """The rows in groups, in the order shown: a footer may be written before the body."""
    groups: dict[etree._Element, list[etree._Element]] = {}
    for row in table.iter("tr"):
        if next(row.iterancestors("table")) is table:
            groups.setdefault(row.getparent(), []).append(row)
    if list(groups) == [table] or table not in groups:
        order = {"thead": 0, "tfoot": 2}
        return [groups[parent] for parent in sorted(groups, key=lambda parent: order.get(parent.tag, 1))]
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
    return [sorted(rows, key=lambda row: row.getparent().tag == "tfoot")]


def _place_cells(groups: list[list[etree._Element]], builder: GridBuilder) -> None:
    top = 0
    for rows in groups:
        # For each column, the first row that no cell from above reaches.
        free_from: dict[int, int] = {}
        end = top + len(rows)
        for row in rows:
            left = 0
            in_head = row.getparent().tag == "thead"
            for element in row.iterchildren("td", "th"):
                if _HIDDEN.search(element.get("style", "")):
                    continue
                while free_from.get(left, 0) > top:
                    left += 1
                width = _count(element.get("colspan")) or 1
                height = min(_count(element.get("rowspan")) or end, end - top)
                builder.limits.check("span_cells", width * height)
                if height > 1:
                    free_from.update(dict.fromkeys(range(left, left + width), top + height))
                builder.put(top, left, _cell(element, in_head or element.tag == "th"))
                builder.merge(top, left, top + height - 1, left + width - 1)
                left += width
            top += 1


def _count(attribute: str | None) -> int:
    found = re.match(r"\s*\+?([0-9]{1,12})", attribute or "")
    return int(found[1]) if found else 1


def _cell(element: etree._Element, is_header: bool) -> Cell:
    shown, whole = _texts(element)
    indent, bold = 0.0, False
    # Styles count only on the elements that wrap all of the cell's text.
    wrapper = element
    while True:
        style = wrapper.get("style", "")
        indent += sum(float(size) * _PIXELS[unit] for size, unit in _LEFT_SPACE.findall(style))
        bold = bold or wrapper.tag in ("b", "strong") or bool(_BOLD.search(style))
        if len(wrapper) != 1 or (wrapper.text or "").strip() or (wrapper[0].tail or "").strip():
            break
        wrapper = wrapper[0]
    cell = text_cell(shown, indent=max(round(indent / _PIXELS_A_SPACE), 0), bold=bold, is_header=is_header)
    return cell if whole == shown else replace(cell, original=whole.strip())


def _texts(element: etree._Element) -> tuple[str, str]:
    """The text without footnote marks, and with them."""
    if not len(element):
        text = _tidy(_COLLAPSIBLE.sub(" ", element.text or ""))
        return text, text
    shown: list[str] = []
    whole: list[str] = []

    def add(text: str) -> None:
        shown.append(text)
        whole.append(text)

    walker = etree.iterwalk(element, events=("start", "end"))
    for event, node in walker:
        style = node.get("style", "")
        is_inner = node is not element
        if event == "end":
            if is_inner:
                add(_GAPS.get(node.tag, "") + _COLLAPSIBLE.sub(" ", node.tail or ""))
        elif is_inner and (node.tag in _UNSEEN or _HIDDEN.search(style) or node.get("hidden") is not None):
            walker.skip_subtree()
        elif is_inner and (node.tag == "sup" or _RAISED.search(style)):
            walker.skip_subtree()
            raised = _COLLAPSIBLE.sub(" ", "".join(node.itertext()))
            shown.append(raised_text("".join(shown), raised))
            whole.append(raised)
        else:
            add(_GAPS.get(node.tag, "") + _COLLAPSIBLE.sub(" ", node.text or ""))
    return _tidy("".join(shown)), _tidy("".join(whole))


def _tidy(text: str) -> str:
    """Collapses white space as a browser does. No-break spaces in front stay, as indentation."""
    lines = (re.sub(" +", " ", line).strip(" ") for line in text.translate(_INVISIBLE).split("\n"))
    text = "\n".join(line for line in lines if line.strip())
    body = text.lstrip()
    return text[: len(text) - len(body)] + body.replace("\u00a0", " ")


def _caption_and_notes(table: etree._Element) -> tuple[str | None, list[str]]:
    """A table's caption or the heading above it, and the short paragraphs that touch it."""
    anchor = table
    while anchor.getparent() is not None and anchor.getparent().tag == "div" and len(anchor.getparent()) == 1:
        anchor = anchor.getparent()
    title = table.find("caption")
    for sibling in anchor.itersiblings(preceding=True) if title is None else ():
        if sibling.tag in _HEADINGS:
            title = sibling
        if title is not None or sibling.tag == "table":
            break
    before, after = anchor.getprevious(), anchor.getnext()
    # A paragraph between two tables introduces the second.
    if after is not None and after.getnext() is not None and after.getnext().tag == "table":
        after = None
    notes = [_line(node) for node in (before, after) if node is not None and node.tag == "p"]
    caption = _line(title) if title is not None else ""
    return caption or None, [note for note in notes if 0 < len(note) <= _LONGEST_NOTE]


def _line(element: etree._Element) -> str:
    return " ".join(_texts(element)[0].split())
