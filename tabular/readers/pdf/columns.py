"""Finds the columns that a table's texts stand in."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from tabular.readers.pdf.shapes import Text, is_figure

_DATE_OR_TIME = re.compile(r"\d+[-/]\w+[-/]\d|\d+:\d\d")


@dataclass(slots=True)
class Column:
    left: float
    right: float
    texts: list[Text] = field(default_factory=list)
    """From the top."""

    def has_text_level_with(self, text: Text) -> bool:
        at = bisect_left(self.texts, text.top, key=lambda it: it.top)
        return any(text.is_level_with(other) for other in self.texts[max(at - 2, 0) : at + 2])

    def add(self, text: Text) -> None:
        self.left, self.right = min(self.left, text.left), max(self.right, text.right)
        insort(self.texts, text, key=lambda it: it.top)


def columns_of(texts: Iterable[Text]) -> list[Column]:
    """The fullest rows come first, so that a text which spans columns can't weld them together."""
    texts = list(texts)
    level = Counter(height for text in texts for height in _heights(text))

    def rank(text: Text) -> tuple[int, bool, float]:
        return -max(map(level.__getitem__, _heights(text))), not is_figure(text.text), text.right - text.left

    texts.sort(key=rank)
    columns = _gathered(texts)
    if welders := {text for column in columns for text in _welders(column)}:
        columns = _gathered([text for text in texts if text not in welders])
    for at in reversed(_pairs(columns)):
        _merge(columns, at)
    while (nearest := _next_to_merge(columns)) is not None:
        _merge(columns, nearest)
    return columns


def _merge(columns: list[Column], at: int) -> None:
    for text in columns.pop(at + 1).texts:
        columns[at].add(text)


def _pairs(columns: Sequence[Column]) -> list[int]:
    """Where headers and bodies alternate they pair in order, since a header may be nearer the wrong body."""
    links = [_heads(left, right) or _heads(right, left) for left, right in pairwise(columns)]
    pairs: list[int] = []
    for is_linked, group in groupby(range(len(links)), links.__getitem__):
        chain = list(group)
        if not is_linked or len(chain) == 1:
            continue
        if len(chain) % 2:
            pairs += chain[::2]
        else:
            # One is left over. Figures that are set to the right have their header to their left.
            pairs += (at for at in chain if _heads(*columns[at : at + 2]) and _are_set_right(columns[at + 1]))
    return pairs


def _heads(header: Column, body: Column) -> bool:
    return (
        header.texts[0].middle < body.texts[0].top
        and len(header.texts) <= len(body.texts)
        and not any(is_figure(text.text) or body.has_text_level_with(text) for text in header.texts)
    )


def _are_set_right(column: Column) -> bool:
    is_value = is_figure(column.texts[0].text) or bool(_DATE_OR_TIME.match(column.texts[0].text))
    return is_value and all(column.right - text.right < 1 for text in column.texts)


def _gathered(texts: Sequence[Text]) -> list[Column]:
    columns: list[Column] = []
    for text in texts:
        touched = _touched(columns, text)
        if not touched:
            columns.insert(touched.start, Column(text.left, text.right, [text]))
        elif len(touched) == 1:
            columns[touched.start].add(text)
    return columns


def _welders(column: Column) -> list[Text]:
    """The few texts that reach across a gap which other rows of the column have."""
    gaps = [
        (min(one.right, other.right), max(one.left, other.left))
        for one, other in pairwise(column.texts)
        if one.is_level_with(other) and not one.is_in_column_with(other)
    ]
    if not gaps:
        return []
    across = [text for text in column.texts if text.left < gaps[0][0] and text.right > gaps[0][1]]
    return across if len(across) <= len(gaps) else []


def _heights(text: Text) -> list[tuple[str, int]]:
    return [("top", round(text.top)), ("middle", round(text.middle)), ("bottom", round(text.bottom))]


def _touched(columns: Sequence[Column], text: Text) -> range:
    first = bisect_right(columns, text.left, key=lambda column: column.right)
    return range(first, bisect_left(columns, text.right, key=lambda column: column.left))


def _next_to_merge(columns: Sequence[Column]) -> int | None:
    """Neighbours that never share a row are one column: indented labels, or a header beside its figures."""
    gaps = sorted((right.left - left.right, at) for at, (left, right) in enumerate(pairwise(columns)))
    if len(columns) > 2 and columns[1].texts[-1].bottom < columns[2].texts[len(columns[2].texts) // 2].top:
        # A header beside the first column of figures is theirs, however near the labels come.
        gaps.sort(key=lambda gap: gap[1] == 0)
    return next(
        (at for _, at in gaps if not any(map(columns[at].has_text_level_with, columns[at + 1].texts))), None
    )


def place_of(columns: Sequence[Column], text: Text) -> tuple[int, int]:
    """The first and the last column that it reaches into."""
    if touched := _touched(columns, text):
        return touched[0], touched[-1]
    nearest = min(
        range(len(columns)), key=lambda at: abs(columns[at].left + columns[at].right - 2 * text.centre)
    )
    return nearest, nearest
