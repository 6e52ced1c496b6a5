"""Finds a document's tables, each with the text around it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from tabular.limits import ReadLimits
from tabular.readers.headings import is_caption
from tabular.readers.pdf.flows import strip_of
from tabular.readers.pdf.joining import append_if_continued, mend_page_breaks, repeats_header
from tabular.readers.pdf.regions import MARKER, regions_of, says_continued
from tabular.readers.pdf.shapes import Draft, Page, Text, extent, has_figures, in_lines, is_number, joined
from tabular.readers.pdf.unruled import unruled_table

_PROSE_WORDS = 7
_SECTION_NUMBER = re.compile(r"[A-Z\d]{1,2}(?:\.\d{1,2})*\.?")


@dataclass(slots=True)
class Found:
    draft: Draft
    first: Text
    last: Text
    """These two cover its first part and its last, in the strip."""
    above: list[Text]
    """Since the table before."""
    below: list[Text] = field(default_factory=list)


def find_tables(pages: Sequence[Page], limits: ReadLimits) -> list[Found]:
    strip = strip_of(pages)
    found: list[Found] = []
    passed: list[Text] = []
    for item in regions_of(strip):
        if isinstance(item, Text) and item not in strip.ruled:
            passed.append(item)
            continue
        if isinstance(item, Text):
            draft, cover = strip.ruled[item], item
        else:
            texts = [text for band in item for text in band]
            draft, cover = unruled_table(item, strip, limits), extent(texts)
        if found and _may_continue(found[-1], passed, draft) and append_if_continued(found[-1].draft, draft):
            found[-1].last = cover
            passed[:] = [text for text in passed if not says_continued(text)]
            continue
        if found and not _is_table(found[-1].draft):
            passed = _given_up(found.pop())
        if found:
            _doubt_the_division(found[-1], passed, draft)
        found.append(Found(draft, cover, cover, passed))
        passed = found[-1].below
        limits.check("tables", len(found) - 1)
    if found and not _is_table(found[-1].draft):
        _given_up(found.pop())
    for table in found:
        mend_page_breaks(table.draft)
    return found


def _given_up(table: Found) -> list[Text]:
    """Its lines join the text around it, where one may be a numbered heading."""
    if not table.draft.edges:
        table.above += map(joined, in_lines(cell.text for cell in table.draft.cells))
    table.above += table.below
    return table.above


def _last_page(draft: Draft) -> int:
    return draft.cells[-1].text.page


def _may_continue(table: Found, between: list[Text], part: Draft) -> bool:
    """Small print at the foot of the page may come between, and any text there if the header is repeated."""
    page, size = part.cells[0].text.page, median(cell.text.size for cell in part.cells)
    if page != _last_page(table.draft) + 1:
        return False
    rest = [text for text in between if not says_continued(text)]
    if any(
        text.page == page or text.bold or text.size > 1.1 * size or is_caption(text.text) for text in rest
    ):
        return False
    return all(text.size < 0.95 * size for text in rest) or (
        len(rest) <= 2 and repeats_header(table.draft, part)
    )


def _doubt_the_division(table: Found, between: list[Text], part: Draft) -> None:
    """Figures with no header, soon after a table, may be the rest of it."""
    first = part.rows()[0]
    is_soon = len(between) <= 3 and first[0].text.page <= _last_page(table.draft) + 1
    is_alike = abs(table.draft.width - part.width) <= 1 and not any(is_caption(it.text) for it in between)
    if (
        is_soon
        and is_alike
        and has_figures(first)
        and first[0].column == 0
        and part.width > 2 - (not between)
    ):
        table.draft.doubts.append(f'it may go on at "{first[0].text.text[:60]}" on page {first[0].text.page}')
        part.doubts.append("it may be the rest of the table before it")


def _is_table(draft: Draft) -> bool:
    """As against a list, a numbered heading, prose in columns or a chart's grid."""
    rows = [row for row in draft.rows() if len(row) > 1]
    if len(rows) < 2:
        return False
    if draft.edges:
        return True
    columns: dict[int, list[Text]] = {}
    for cell in (cell for row in rows for cell in row):
        columns.setdefault(cell.column, []).append(cell.text)
    is_full = sum(map(len, rows)) > 0.6 * len(rows) * len(columns) and len(rows) > 0.7 * len(draft.rows())
    with_figures = sum(map(has_figures, rows))
    if with_figures > 1 or (with_figures and is_full):
        return True
    if all(MARKER.fullmatch(row[0].text.text) or _SECTION_NUMBER.fullmatch(row[0].text.text) for row in rows):
        return False
    is_prose = all(median(text.words for text in texts) >= _PROSE_WORDS for texts in columns.values())
    has_numbers = any(is_number(cell.text.text) for row in rows for cell in row[1:])
    is_neat = is_full and all(map(_are_flush, columns.values()))
    return not is_prose and (is_neat or (has_numbers and is_full)) and (len(rows) > 2 or has_numbers)


def _are_flush(texts: list[Text]) -> bool:
    """A header may be centred over a column that is not."""
    edges = Counter(
        (side, round(getattr(text, side) / 2)) for text in texts for side in ("left", "centre", "right")
    )
    return max(edges.values()) >= 0.6 * len(texts)
