"""Takes running heads, footers and page numbers off the pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from tabular.readers.pdf.shapes import Page, Text, gap_between, in_lines

_MARGIN_SHARE = 0.14
_OUTERMOST_POINTS = 30
_MOST_LINES = 3
_PAGE_NUMBER = re.compile(r"(?i)(?:page|seite|página|pagina|p\.) ?\d+(?: ?(?:of|/|von|de|sur|di) ?\d+)?")

Line = list[Text]


def remove_furniture(pages: Sequence[Page]) -> None:
    alike: dict[tuple[str, int], list[Line]] = defaultdict(list)
    unwanted: set[Text] = set()
    for page in pages:
        for line, gap in _outer_lines(page):
            words, size = _words(line), median(text.size for text in page.texts)
            is_at_edge = min(line[0].top, page.height - line[0].bottom) < _OUTERMOST_POINTS
            is_number = words.strip("-–— ").isdigit() and gap > 2.5 * size
            if is_number or _PAGE_NUMBER.fullmatch(words) or (is_at_edge and line[0].size < 0.9 * size):
                unwanted.update(line)
            elif gap > 0.8 * size:
                alike[re.sub(r"\d+", "#", words), round(line[0].top / 10)].append(line)
    for lines in alike.values():
        for before, line in zip(lines, lines[1:], strict=False):
            if _differ_by_page_at_most(before, line):
                unwanted.update(line)
                # A title that each page repeats still names what is on the first.
                if not (before is lines[0] and len(before) == 1 and before[0].bold):
                    unwanted.update(before)
    for page in pages:
        page.texts = [text for text in page.texts if text not in unwanted]


def _words(line: Line) -> str:
    return " ".join(text.text for text in line)


def _outer_lines(page: Page) -> Iterator[tuple[Line, float]]:
    """Those in the top and bottom margins, each with the widest gap between it and the body."""
    lines = in_lines(text for text in page.texts if not text.is_turned)
    for inwards in (lines, lines[::-1]):
        outer: list[tuple[Line, float]] = []
        for line, inner in zip(inwards[:_MOST_LINES], inwards[1:], strict=False):
            edge = line[0].top if inwards is lines else page.height - line[0].bottom
            if edge > _MARGIN_SHARE * page.height or _share_columns(line, inner):
                break
            gap = max(gap_between(line, inner), gap_between(inner, line))
            outer = [(each, max(gap, own)) for each, own in outer] + [(line, gap)]
        yield from outer


def _share_columns(line: Line, inner: Line) -> bool:
    """As the rows of a table do."""
    aligned = sum(any(text.is_in_column_with(other) for other in inner) for text in line)
    is_near = max(gap_between(line, inner), gap_between(inner, line)) < 2.5 * line[0].size
    return aligned >= 2 and len(inner) >= 2 and is_near and abs(line[0].size - inner[0].size) < 2.5


def _differ_by_page_at_most(before: Line, line: Line) -> bool:
    old, new = (map(int, re.findall(r"\d{1,9}", _words(each))) for each in (before, line))
    step = line[0].page - before[0].page
    return step > 0 and all(after - first in (0, step) for first, after in zip(old, new, strict=False))
