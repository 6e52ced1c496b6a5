"""The tables of an HTML page. Nothing that the page links to is fetched."""

import re
from collections.abc import Iterator

from lxml import etree

from tabular.errors import ReadError
from tabular.grid import Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.rich_text import Run, rich_cell
from tabular.readers.sheets import GridBuilder, text_cell

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "figcaption"})
_GAPS = dict.fromkeys(_HEADINGS | {"br", "p", "div", "li", "td", "th", "hr", "dd", "dt"}, "\n")
_UNSEEN = frozenset({"script", "style", "template", "noscript", "head"})
_GONE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)", re.IGNORECASE)
_STRUCK = re.compile(r"text-decoration[^;]*line-through", re.IGNORECASE)
# Wikipedia, Tailwind and Bootstrap define these in style sheets that a saved page only links to.
_KNOWN_HIDDEN, _KNOWN_STRUCK = {".sortkey"}, {".line-through", ".text-decoration-line-through"}
_CLASS_SELECTOR = re.compile(r"\s*(?:(?:table|t[rdh])\s+)*(\w*\.[\w-]+)\s*")
_DIGIT = re.compile(r"\d")
# A space between figures of different looks groups no thousands.
_TWO_FIGURES = re.compile(r"(?<=\d)(?:\0+[ \xa0][\0 \xa0]*|[ \xa0]+\0[\0 \xa0]*)(?=\d{3})")
_BOLD = re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)", re.IGNORECASE)
_RAISED = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_LEFT_SPACE = re.compile(
    r"(?:padding-left|margin-left|text-indent|padding\s*:\s*(?:[\w.]+\s+){3})"
    r"\s*:?\s*(-?\d{1,4}(?:\.\d+)?)(r?em|pt|px|in)"
)
_PIXELS = {"px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "in": 96}
_PIXELS_A_SPACE = 4
_COLLAPSIBLE = re.compile(r"[ \t\r\n\f]+")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u00ad\ufeff"))
_LONGEST_NOTE = 500


def read_html(content: bytes, limits: ReadLimits) -> Iterator[Grid]:
    if b"urn:schemas-microsoft-com:office:spreadsheet" in content[:4096] and b"<Workbook" in content[:4096]:
        raise ReadError("unsupported_format", "The file is an Excel 2003 XML workbook. Save it as xlsx.")
    if not re.search(rb"<table[\s>]", content, re.IGNORECASE):
        # A chunk cut from the middle of a page may hold rows without their table.
        content = b"<table>" + content
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True)
    page = etree.fromstring(content, parser)
    if page is None:
        return
    _apply_classes(page)
    builder = GridBuilder(limits)
    for table in page.iter("table"):
        if _only_arranges(table):
            continue
        _place_cells(_rows_of(table), builder)
        grid = builder.finish(single_table=True)
        grid.caption, grid.notes = _caption_and_notes(table)
        yield grid


def _apply_classes(page: etree._Element) -> None:
    """Marks the elements that a class hides or strikes out."""
    hidden, struck = set(_KNOWN_HIDDEN), set(_KNOWN_STRUCK)
    css = " ".join(sheet.text or "" for sheet in page.iter("style") if "print" not in sheet.get("media", ""))
    # Rules under @media hold only on some screens.
    for rule in re.sub(r"(?s)/\*.*?(?:\*/|$)|<!--|@[^{};]*+(?:;|\{(?:[^{}]|\{[^{}]*\})*+\})", "", css).split(
        "}"
    ):
        selectors, _, body = rule.partition("{")
        names = {found[1] for found in map(_CLASS_SELECTOR.fullmatch, selectors.split(",")) if found}
        hidden |= names if _HIDDEN.search(body) else set()
        struck |= names if _STRUCK.search(body) else set()
    for node in page.iterfind(".//*[@class]"):
        names = {f"{tag}.{name}" for name in node.get("class").split() for tag in ("", node.tag)}
        if names & hidden and "display" not in node.get("style", ""):
            node.set("hidden", "")
        if names & struck:
            node.set("style", f"text-decoration:line-through;{node.get('style', '')}")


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
            builder.grid.hidden_rows += [top] * (_is_hidden(row) or _is_hidden(row.getparent()))
            for element in row.iterchildren("td", "th"):
                if _GONE.search(element.get("style", "")):
                    continue
                while free_from.get(left, 0) > top:
                    left += 1
                width = _count(element.get("colspan")) or 1
                height = min(_count(element.get("rowspan")) or end, end - top)
                builder.limits.check("span_cells", width * height)
                if height > 1:
                    free_from.update(dict.fromkeys(range(left, left + width), top + height))
                builder.grid.hidden_columns += [left] * _is_hidden(element)
                builder.put(top, left, _cell(element, in_head or element.tag == "th"))
                builder.merge(top, left, top + height - 1, left + width - 1)
                left += width
            top += 1


def _count(attribute: str | None) -> int:
    found = re.match(r"\s*\+?([0-9]{1,12})", attribute or "")
    return int(found[1]) if found else 1


def _cell(element: etree._Element, is_header: bool) -> Cell:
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
    spaces, is_struck = max(round(indent / _PIXELS_A_SPACE), 0), _is_struck(element.getparent())
    return rich_cell(
        list(_runs(element, is_struck)),
        lambda text: text_cell(_tidy(text), indent=spaces, bold=bold, is_header=is_header),
    )


def _is_hidden(node: etree._Element) -> bool:
    return node.get("hidden") is not None or bool(_HIDDEN.search(node.get("style", "")))


def _is_struck(node: etree._Element) -> bool:
    return node.tag in ("s", "del", "strike") or bool(_STRUCK.search(node.get("style", "")))


def _runs(element: etree._Element, is_struck: bool = False) -> Iterator[Run]:
    """A null character stands for the edge of an inline element that holds a figure."""
    if not len(element):
        yield Run(_COLLAPSIBLE.sub(" ", element.text or ""), False, is_struck or _is_struck(element))
        return
    struck = [is_struck]
    walker = etree.iterwalk(element, events=("start", "end"))
    for event, node in walker:
        is_inner = node is not element
        gap = _GAPS.get(node.tag, "\0" * bool(_DIGIT.search(node.text or ""))) if is_inner else ""
        if event == "end":
            struck.pop()
            yield Run(gap + _COLLAPSIBLE.sub(" ", node.tail or "") * is_inner, False, struck[-1])
            continue
        struck.append(struck[-1] or _is_struck(node))
        if is_inner and (node.tag in _UNSEEN or _is_hidden(node)):
            walker.skip_subtree()
        elif is_inner and (node.tag == "sup" or _RAISED.search(node.get("style", ""))):
            walker.skip_subtree()
            yield Run(_COLLAPSIBLE.sub(" ", "".join(node.itertext())), True, struck[-1])
        else:
            yield Run(gap + _COLLAPSIBLE.sub(" ", node.text or ""), False, struck[-1])


def _tidy(text: str) -> str:
    """Collapses white space as a browser does. No-break spaces in front stay, as indentation."""
    text = _TWO_FIGURES.sub("\n", text).translate(_INVISIBLE)
    lines = (re.sub(" +", " ", line).strip(" ") for line in text.split("\n"))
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
    return " ".join(rich_cell(list(_runs(element)), lambda text: Cell(_tidy(text))).text.split())
