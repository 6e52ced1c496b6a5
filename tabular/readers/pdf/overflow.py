"""Puts back beside their rows the columns that a spreadsheet printed on later pages.

Nothing marks such a page but that its lines stand at the heights of an earlier page's rows.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tabular.readers.pdf.rules import merged_rules
from tabular.readers.pdf.shapes import Page, Rule, Text, in_lines, is_figure, is_number

_LEVEL = 0.6
_FULL_WIDTH = 0.72
"""Short of the margin, since a column is wider than its text."""
_ROWS_BEYOND_CHANCE = 10

Line = list[Text]


@dataclass
class _Printed:
    """A page as it was before any columns were put back on it."""

    page: Page
    lines: list[Line]

    @cached_property
    def rows(self) -> list[Line]:
        return [line for line in self.lines if len(line) > 1]

    @cached_property
    def kinds(self) -> list[tuple[bool, ...]]:
        return [tuple(is_number(text.text) for text in row) for row in self.rows]


def join_overflow(pages: Sequence[Page]) -> dict[int, str]:
    """Gives the doubt that this leaves on each page, by its number."""
    printed = [_Printed(page, in_lines(page.texts)) for page in pages if page.texts]
    doubts: dict[int, str] = {}
    at = 1
    while at < len(printed):
        # A spreadsheet prints all rows of the first columns, and then all rows of the next.
        height = 0 if _has_more_rows(printed[at - 1], printed[at]) else _height(printed, at)
        for count in range(height, 0, -1):
            left, right = printed[at - count : at], printed[at : at + count]
            if len(right) == count and all(map(_is_level, left, right)) and _lacks_room(left[0], right[0]):
                doubt = f"the columns on page {right[0].page.number} "
                if _is_plainly_the_rest(left, right):
                    _move([it.page for it in right], [it.page for it in left])
                    del printed[at : at + count]
                    at, doubt = at - 1, f"{doubt}were read as the rest of the rows"
                else:
                    doubt += "may be the rest of the rows"
                doubt += f" on page {left[0].page.number}"
                doubts |= {it.page.number: doubt for it in left + right}
                break
        else:
            # Pages with nothing in those columns are not printed, so the two runs may differ in length.
            first, lone = printed[at - height], printed[at]
            if height > 1 and not lone.rows and _is_level(first, lone) and _lacks_room(first, lone):
                doubts[first.page.number] = f"page {lone.page.number} may hold another of its columns"
        at += 1
    return doubts


def _has_more_rows(before: _Printed, page: _Printed) -> bool:
    if not (before.rows and page.rows):
        return False
    known = set(before.kinds)
    is_repeat = [text.text for text in before.rows[0]] == [text.text for text in page.rows[0]]
    return is_repeat or 2 * sum(kind in known for kind in page.kinds) > len(page.kinds)


def _height(printed: Sequence[_Printed], stop: int) -> int:
    """How many pages the table before this one has."""
    start = stop - 1
    while start and _has_more_rows(printed[start - 1], printed[start]):
        start -= 1
    return stop - start if printed[start].rows else 0


def _share_level(lines: Sequence[Line], others: Sequence[Line]) -> float:
    bottoms = sorted(text.bottom for line in others for text in line)

    def has_match(text: Text) -> bool:
        return bisect_left(bottoms, text.bottom - _LEVEL) < bisect_left(bottoms, text.bottom + _LEVEL)

    return sum(any(map(has_match, line)) for line in lines) / len(lines)


def _is_level(left: _Printed, right: _Printed) -> bool:
    """A wrapped cell adds lines at other heights, and an empty one leaves a row without any."""
    top, bottom = min(text.top for text in left.rows[0]), max(text.bottom for text in left.lines[-1])
    if max(text.bottom for text in right.lines[0]) < top or right.lines[-1][0].top > bottom:
        return False
    is_whole = _share_level(left.rows, right.lines) >= 0.9
    return is_whole or (not right.rows and _share_level(right.lines, left.rows) == 1)


def _lacks_room(left: _Printed, right: _Printed) -> bool:
    if len(left.rows) < 3 or len(right.lines) < 2:
        return False
    firsts = [line[0] for line in right.lines]
    if right.rows and [text.text for text in firsts[-3:]] == [row[0].text for row in left.rows[-3:]]:
        # With the labels printed again, each page is a whole table.
        return False
    if not right.rows and all(is_number(text.text) for text in firsts[1:]):
        return True
    edge, margin = max(row[-1].right for row in left.rows), min(row[0].left for row in left.rows)
    return edge + max(text.right for text in firsts) - margin > _FULL_WIDTH * left.page.width


def _is_plainly_the_rest(left: Sequence[_Printed], right: Sequence[_Printed]) -> bool:
    """Notes may spill over the page, and two short tables may be of one length."""
    if _share_level(left[0].rows, right[0].lines) < 0.5:
        return False
    has_no_labels = all(is_figure(line[0].text) for line in right[0].lines[1:])
    return not right[0].rows or has_no_labels or len(left[0].rows) >= _ROWS_BEYOND_CHANCE


def _move(sources: Sequence[Page], targets: Sequence[Page]) -> None:
    if all(page.down for page in (*sources, *targets)):
        shift = max(page.down[-1].at for page in targets) - min(page.down[0].at for page in sources)
    else:
        edge = max(text.right + 2 * text.size for page in targets for text in page.texts)
        shift = edge - min(text.left for page in sources for text in page.texts)
    for source, target in zip(sources, targets, strict=True):
        # Each text counts as drawn at the end of its row.
        rows = [line for line in in_lines(target.texts) if len(line) > 1]
        bottoms = [max(text.bottom for text in row) for row in rows]
        for text in source.texts:
            row = rows[min(bisect_left(bottoms, text.middle), len(rows) - 1)]
            left, right, order = text.left + shift, text.right + shift, max(it.order for it in row)
            target.texts.append(replace(text, left=left, right=right, page=target.number, order=order))
        target.texts.sort(key=lambda text: text.order)
        across = (Rule(at, start + shift, end + shift) for at, start, end in source.across)
        down = (Rule(at + shift, start, end) for at, start, end in source.down)
        target.across = merged_rules([*target.across, *across])
        target.down = merged_rules([*target.down, *down])
        source.texts, source.across, source.down = [], [], []
