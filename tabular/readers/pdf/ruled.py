"""Reads the tables whose every cell is boxed in by lines."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from tabular.readers.pdf.rules import SNAP, rule_between
from tabular.readers.pdf.shapes import Draft, Page, Placed, Rule, Text, in_lines, is_figure, is_number, joined

MOST_RULES = 2_000
"""In each direction. A page with more is a drawing, and is read by alignment alone."""
_MOST_BOXES = 100_000

_Area = tuple[int, int, int, int]


def ruled_tables(page: Page) -> Iterator[tuple[Draft, list[Text]]]:
    """Each with the texts that it took. A table that is only partly ruled is left alone."""
    free = page.texts
    for across, down in _networks(page.across, page.down):
        xs, ys = _edges(down, across), _edges(across, down)
        if len(xs) < 3 or len(ys) < 2 or len(xs) * len(ys) > _MOST_BOXES:
            continue
        inside = [text for text in free if xs[0] < text.centre < xs[-1] and ys[0] < text.middle < ys[-1]]
        taken = set(inside)
        boxes = _boxes(inside, xs, ys, across, down)
        if not boxes or _lacks_rules(boxes) or _goes_on_outside(taken, free, xs, ys):
            continue
        draft = _draft(boxes, xs, ys, down)
        if not rule_between(across, ys[-1] - SNAP, ys[-1] + SNAP, (xs[0] + xs[1]) / 2):
            draft.cut_pages.add(page.number)
        free = [text for text in free if text not in taken]
        yield draft, inside


def _networks(across: list[Rule], down: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """Sets of lines that touch, the smallest first, so that a frame doesn't claim the table inside it."""
    if not across or not down or max(len(across), len(down)) > MOST_RULES:
        return []
    (y, left, right), (x, top, bottom) = np.array(across).T[:, :, None], np.array(down).T[:, None, :]
    touch = (left - SNAP <= x) & (x <= right + SNAP) & (top - SNAP <= y) & (y <= bottom + SNAP)
    unseen, networks = touch.any(axis=1), []
    while unseen.any():
        rows = np.arange(len(across)) == unseen.argmax()
        while ((grown := touch[:, touch[rows].any(axis=0)].any(axis=1)) != rows).any():
            rows = grown
        unseen &= ~rows
        columns = np.flatnonzero(touch[rows].any(axis=0))
        networks.append(([across[at] for at in np.flatnonzero(rows)], [down[at] for at in columns]))
    return sorted(networks, key=lambda network: network[0][-1].at - network[0][0].at)


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """Where a table has no outer border, the lines that cross it show its ends."""
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < edges[0] - 2 * SNAP) + edges + [end] * (end > edges[-1] + 2 * SNAP)


def _boxes(
    texts: Sequence[Text], xs: list[float], ys: list[float], across: list[Rule], down: list[Rule]
) -> dict[_Area, list[Text]]:
    def reach(rules: list[Rule], edges: list[float], place: float, passing: float) -> tuple[int, int]:
        first = last = bisect_left(edges, place) - 1
        while first > 0 and not rule_between(rules, edges[first], edges[first] + 0.1, passing):
            first -= 1
        while last < len(edges) - 2 and not rule_between(
            rules, edges[last + 1], edges[last + 1] + 0.1, passing
        ):
            last += 1
        return first, last

    boxes: dict[_Area, list[Text]] = defaultdict(list)
    for text in texts:
        # Text that is too long for its cell runs out at the right.
        x = max(min(text.centre, text.left + text.size), xs[0] + 0.1)
        (top, bottom), (left, right) = reach(across, ys, text.middle, x), reach(down, xs, x, text.middle)
        boxes[top, left, bottom, right].append(text)
    return boxes


def _lacks_rules(boxes: dict[_Area, list[Text]]) -> bool:
    """Whether boxes hold several rows or columns."""
    stacks: dict[int, int] = defaultdict(int)
    crowded = 0
    for (top, *_), texts in boxes.items():
        lines = in_lines(texts)
        figures = sum(len(line) == 1 and is_figure(line[0].text) and line[0].text[0] != "(" for line in lines)
        stacks[top] += figures > 1
        crowded += sum(len(line) > 1 and is_number(line[-1].text) for line in lines)
        if figures > 2 and figures > len(lines) / 2:
            return True
    rows = len({area[0] for area in boxes})
    return crowded > max(1, rows / 3) or sum(map(bool, stacks.values())) > rows / 3


def _goes_on_outside(inside: set[Text], texts: Sequence[Text], xs: list[float], ys: list[float]) -> bool:
    """Whether the labels stand beside the lines, or the header above them."""
    beside = sum(
        (one in inside) != (other in inside) and one.is_level_with(other) for one, other in pairwise(texts)
    )
    above = [
        text for text in texts if xs[0] < text.centre < xs[-1] and 0 < ys[0] - text.middle < 1.3 * text.size
    ]
    return beside > max(1, len(ys) / 3) or len(above) >= max(2, len(xs) - 2)


def _draft(boxes: dict[_Area, list[Text]], xs: list[float], ys: list[float], down: list[Rule]) -> Draft:
    """Rows in which no text starts are left out."""
    counts = Counter(area[0] for area in boxes)
    rows, draft = sorted(counts), Draft([], edges=xs)
    for (top, left, bottom, right), texts in sorted(boxes.items(), key=lambda item: item[0]):
        parts = texts if texts[0].is_turned else [text for line in in_lines(texts) for text in line]
        is_lone_label = counts[top] == 1 and left == 0 and right < len(xs) - 3 and top == bottom
        if is_lone_label and not rule_between(
            down, xs[right + 1] + 1, xs[-1] - 1, (ys[top] + ys[top + 1]) / 2
        ):
            # One empty box beside a label marks it as the name of a section.
            right = len(xs) - 2
        draft.cells.append(
            Placed(joined(parts), bisect_left(rows, top), left, bisect_left(rows, bottom + 1) - 1, right)
        )
        if any(len(line) > 1 and all(is_figure(text.text) for text in line[-2:]) for line in in_lines(texts)):
            draft.doubts.append(f'"{draft.cells[-1].text.text[:60]}" may be two cells')
    return draft
