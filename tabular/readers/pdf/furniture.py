"""Takes running heads, footers and page numbers off the pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from statistics import median
from typing import NamedTuple

from tabular.readers.pdf.shapes import Page, Text, gap_between, in_lines

_MARGIN_SHARE = 0.14
_OUTERMOST_POINTS = 30
_MOST_LINES = 3
_LINES_COMPARED = 5
_YEARS = range(1900, 2100)
_BARE_NUMBER = re.compile(r"[-–— ]*(?:\d+|[ivx]+)[-–— ]*")
_PAGE_NUMBER = re.compile(r"(?i)(?:page|seite|página|pagina|p\.) ?\d+(?: ?(?:of|/|von|de|sur|di) ?\d+)?")

Line = list[Text]


class _Outer(NamedTuple):
    line: Line
    gap: float
    """The widest between it and the body."""
    is_row: bool


def remove_furniture(pages: Sequence[Page]) -> None:
    alike: dict[str, list[_Outer]] = defaultdict(list)
    unwanted: set[Text] = set()
    for page in filter(lambda page: page.texts, pages):
        size = median(text.size for text in page.texts)
        for outer in _outer_lines(page):
            line, words = outer.line, _words(outer.line)
            is_at_edge = min(line[0].top, page.height - line[0].bottom) < _OUTERMOST_POINTS
            is_number = len(line) == 1 and _BARE_NUMBER.fullmatch(words) and outer.gap > 2.5 * size
            is_number = is_number and line[0].size < 1.15 * size
            if is_number or _PAGE_NUMBER.fullmatch(words) or (is_at_edge and line[0].size < 0.9 * size):
                unwanted.update(line)
            elif outer.gap > 0.8 * size:
                alike[re.sub(r"\d+", "#", words)].append(outer)
    for group in alike.values():
        # A running head may line up with a table by chance, but hardly on every page.
        lines = [] if all(outer.is_row for outer in group) else [outer.line for outer in group]
        for before, line in pairwise(lines):
            if abs(before[0].top - line[0].top) < line[0].size / 2 and _differ_by_page_at_most(before, line):
                unwanted.update(line)
                # A title that each page repeats still names what is on the first.
                if not (before is lines[0] and len(before) == 1 and before[0].bold):
                    unwanted.update(before)
    for page in pages:
        page.texts = [text for text in page.texts if text not in unwanted]


def _words(line: Line) -> str:
    return " ".join(text.text for text in line)


def _gap(one: Line, other: Line) -> float:
    return max(gap_between(one, other), gap_between(other, one))


def _outer_lines(page: Page) -> Iterator[_Outer]:
    """Those in the top and bottom margins."""
    lines = in_lines(text for text in page.texts if not text.is_turned)
    for inwards in (lines, lines[::-1]):
        found: list[_Outer] = []
        for at, (line, inner) in enumerate(pairwise(inwards[: _MOST_LINES + 1])):
            edge = line[0].top if inwards is lines else page.height - line[0].bottom
            if edge > _MARGIN_SHARE * page.height:
                break
            gap, is_row = _gap(line, inner), _is_row(line, inwards[at + 1 : at + 1 + _LINES_COMPARED])
            found = [outer._replace(gap=max(gap, outer.gap)) for outer in found] + [_Outer(line, gap, is_row)]
            if is_row:
                break
        yield from found


def _is_row(line: Line, inner: list[Line]) -> bool:
    """Whether it shares its columns with the lines next to it, or their spacing."""
    if len(line) < 2 or _gap(line, inner[0]) > 2.5 * line[0].size:
        return False
    near = [text for each in inner if len(each) > 1 for text in each]
    flush = sum(
        any(
            min(abs(text.left - it.left), abs(text.right - it.right), abs(text.centre - it.centre)) < 2
            for it in near
        )
        for text in line
    )
    is_over = sum(any(map(text.is_in_column_with, near)) for text in line) >= 2
    usual = max(starmap(_gap, pairwise(inner)), default=line[0].size)
    return flush > 0.7 * len(line) or (is_over and _gap(line, inner[0]) < usual + line[0].size / 2)


def _differ_by_page_at_most(before: Line, line: Line) -> bool:
    old, new = (map(int, re.findall(r"\d{1,9}", _words(each))) for each in (before, line))
    step = line[0].page - before[0].page
    return step > 0 and all(
        after == first or (after - first == step and not (len(line) == 1 and first in _YEARS))
        for first, after in zip(old, new, strict=False)
    )
