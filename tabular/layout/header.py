"""Counts a table's header rows, and gives each column its path through them."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tabular.description import TableWarning
from tabular.layout.block import AMOUNTS, VALUES, Block, Place
from tabular.layout.phrases import is_unit_phrase, total_kind
from tabular.values.kinds import text_kind

_DEEPEST_GUESS = 12
_TALLEST_HEADER_CELL = 7
_LONGEST_UNIT = 12
_TAG = re.compile(r'\{".*\}|#[a-z][\w+ ]*')
_QUESTION = re.compile(r"[^\W\d] ?[?？]$")
_NO_UNIT = re.compile(r"[(\[]?(?:[-–—/]*|n/a|units?:?)[)\]]?", re.IGNORECASE)
_BIN = re.compile(r"[<>≤≥] ?\d+|\d+ ?(?:[-–] ?\d+|\+)")


class HeaderCount(NamedTuple):
    rows: int
    warning: TableWarning | None = None


def repeats_row(block: Block, row: int, other: int) -> bool:
    return block.filled(row) == block.filled(other) and block.texts(row) == block.texts(other)


def count_header_rows(block: Block) -> HeaderCount:
    rows = block.rows
    if len(rows) == 1:
        return HeaderCount(int(any(block.shape(rows[0], at) == "text" for at in block.filled(rows[0]))))
    first = _judge_first_row(block)
    if not first.rows:
        return first
    # Survey tools and data portals end the header with a row of codes for machines.
    tagged = [at for at, row in enumerate(rows[1:4], 1) if _is_tags(block, row)]
    count, warning = tagged[0] + 1 if len(tagged) == 1 else 1, first.warning
    while count < min(len(rows) - 1, _DEEPEST_GUESS) and _continues_header(block, count):
        count += 1
    if count == 1 and len(rows) > 2 and _is_second_level_over_text(block):
        return HeaderCount(2, _doubt("The first two rows were both read as the header"))
    words = _words_over_values(block, 1) if count == 1 and len(rows) > 3 else ""
    if words and not words.islower():
        return HeaderCount(2, _doubt("The second row, with words over the values, was read as header too"))
    is_gapped = 2 < len(block.filled(rows[0])) < len(block.filled(rows[1])) and block.is_pairs(rows[0])
    is_over_text = is_gapped and VALUES.isdisjoint(block.column_shapes(1).values())
    if words or (count == 1 and (is_over_text or _fills_the_gaps(block))):
        warning = _doubt("The second row, which could be a header, was read as data")
    return HeaderCount(count, warning)


def _fills_the_gaps(block: Block) -> bool:
    """Whether the second row has words where the first has none, and over a column of values."""
    top, second = block.rows[:2]
    filled = block.filled(second)
    return (
        len(block.rows) > 3
        and any(not block.shows(top, at) for at in filled[1:])
        and all(block.shape(second, at) == "text" for at in filled)
        and block.contrast(second, block.column_shapes(2))[0] > 0
        and _is_unique(block, 1)
    )


def _is_tags(block: Block, row: int) -> bool:
    return len(block.filled(row)) > 1 and all(map(_TAG.fullmatch, block.texts(row)))


def _words_over_values(block: Block, position: int) -> str:
    """What the row says over the columns of values, if it has words of its own for each of several."""
    row, shapes = block.rows[position], block.column_shapes(position + 1)
    cells = [block.text(row, at) for at, shape in shapes.items() if shape in VALUES]
    words = [text for text in cells if not (text and _NO_UNIT.fullmatch(text))]
    is_wordy = all(text_kind(w) == "text" and 9 * sum(map(str.isdigit, w)) < len(w) for w in words)
    return " ".join(words) if is_wordy and len(set(words)) > 1 and _is_unique(block, position) else ""


def _squashed(text: str) -> str:
    return "".join(text.replace("_", " ").lower().split())


def _doubt(choice: str) -> TableWarning:
    message = f"{choice}, but the layout leaves it open. Set header_rows to be sure."
    return TableWarning(code="ambiguous_header", message=message)


def _judge_first_row(block: Block) -> HeaderCount:
    row, second = block.rows[:2]
    filled, shapes = block.filled(row), block.column_shapes(1)
    heading, alike = block.contrast(row, shapes)
    is_styled = block.is_marked_header(row) or (block.is_bold(row) and not block.is_bold(second))
    has_empty_corner = filled[0] > block.left and shapes.get(block.left) is not None
    has_groups = any(block.is_wide(row, at) and not block.is_wide(second, at) for at in filled)
    if not alike or heading or is_styled or has_empty_corner or has_groups:
        return HeaderCount(1)
    numbers = [block.text(row, at) for at in filled if block.shape(row, at) in ("number", "year")]
    years = [block.text(row, at) for at in filled if block.shape(row, at) == "year" != shapes.get(at)]
    if len(years) > 2 * alike and years == sorted(set(years)):
        # One year with a footnote mark, such as 19301, looks like a number.
        return HeaderCount(1)
    if any(column not in shapes for column in filled if block.shape(row, column) == "text"):
        return HeaderCount(1)
    if len(numbers) == alike > 2 and "number" not in shapes.values() and "figure" in shapes.values():
        return HeaderCount(1, _doubt("The first row, unlike the figures below it, was read as the header"))
    if len(numbers) > 1 and all(text.isascii() and text.isdigit() and len(text) < 10 for text in numbers):
        steps = {int(after) - int(before) for before, after in pairwise(numbers)}
        are_years = all(block.shape(row, at) != "number" for at in filled)
        if steps <= {1, -1} and len(steps) == 1 and (are_years or len(numbers) > 2):
            return HeaderCount(1)
        if min(steps) > 0 and (len(steps) == 1 or all(int(text) % 5 == 0 for text in numbers)):
            if len(numbers) > 2 or are_years:
                return HeaderCount(1, _doubt("The first row, all numbers in order, was read as the header"))
            if steps == {1}:
                return HeaderCount(0, _doubt("The first row was read as data"))
    if len(filled) > 2 and all(_BIN.fullmatch(text) for text in block.texts(row)[1:]):
        is_header = "number" in shapes.values()
        choice = "the header" if is_header else "data"
        return HeaderCount(int(is_header), _doubt(f"The first row, all ranges, was read as {choice}"))
    return HeaderCount(0)


def _continues_header(block: Block, position: int) -> bool:
    row, above = block.rows[position], block.rows[position - 1]
    filled = block.filled(row)
    # Over a single column, a unit that no other follows belongs to the header.
    is_narrow = len(block.columns) == 2 and not block.hangs_from_above(row)
    later_bands = (is_band(block, at) for at in block.rows[position + 1 :])
    if is_band(block, row) and (not is_narrow or any(later_bands)):
        return position + 2 < len(block.rows) and _continues_past_band(block, position)
    if len(filled) == 1 and filled[0] == block.left and block.left < block.right:
        return False
    if repeats_row(block, row, block.rows[0]):
        return False
    if any(block.span(row, column).bottom - row >= _TALLEST_HEADER_CELL for column in filled):
        return False
    if block.hangs_from_above(row):
        return not _is_data_under_stub(block, position)
    shapes = block.column_shapes(position + 1)
    heading, alike = block.contrast(row, shapes)
    if block.is_marked_header(row) and block.is_marked_header(above) and (not alike or len(filled) > 2):
        return not all(block.is_marked_header(later) for later in block.rows[position:][:20])
    has_stub = filled[0] == block.left
    groups = [column for column in block.filled(above) if _is_divided(block, above, column, row)]
    if alike:
        return bool(groups or not has_stub) and (heading > alike or _numbers_head_groups(block, position))
    typed = [column for column, shape in shapes.items() if shape in VALUES]
    if groups:
        leaves_gaps = any(not block.shows(row, at) for at in block.filled(above) if at not in groups)
        is_all_groups = len(groups) > 1 or len(groups) == len(block.filled(above))
        is_set_off = block.is_bold(row) and not block.is_bold(block.rows[position + 1])
        return bool(heading) or is_set_off or ((leaves_gaps or is_all_groups) and _is_unique(block, position))
    stub = block.text(row, block.left)
    is_named = all(block.shows(at, block.left) for at in block.rows[position + 1 :][:3])
    if is_named and not has_stub and block.left in typed and min(len(typed), len(filled)) > 1:
        return True  # It has none of the ids, dates and numbers that each record has.
    if not heading:
        return False
    units = [text for text in block.texts(row)[has_stub:] if not _NO_UNIT.fullmatch(text)]
    are_short = len(units) <= heading and all(len(text) <= _LONGEST_UNIT for text in units)
    are_units = bool(units) and sum(map(is_unit_phrase, units)) >= len(units) / (2 if are_short else 1)
    if are_units and (block.left not in typed or is_unit_phrase(stub)):
        return True
    if not _is_unique(block, position):
        return False
    if is_named and are_short and _NO_UNIT.fullmatch(stub):
        return True
    # A row of descriptions: it restates a name, asks questions, or has a word where each record has a key.
    restates = any(_squashed(block.text(row, at)) == _squashed(block.text(above, at)) for at in filled)
    asks = heading == len(typed) and any(_QUESTION.search(block.text(row, at)) for at in typed)
    if asks or ((restates or block.left in typed) and _words_over_values(block, position)):
        return not total_kind(stub)
    upper = [block.shows(above, column) for column in typed]
    is_unfinished = not all(upper) or any(before == after for before, after in pairwise(upper))
    # Elsewhere "x" marks a missing value; beside other names it is one.
    letters = sum(block.text(row, at) in ("x", "X") for at in typed)
    names_all = heading + letters >= sum(shapes[column] in AMOUNTS for column in typed)
    echoes = any(block.text(row, column) == block.text(above, column) for column in filled)
    if is_unfinished and (names_all or not has_stub or echoes):
        return len(set(block.texts(row)[has_stub:])) > 1 or len(typed) == 1 or not has_stub
    is_set_off = block.is_bold(row) and block.is_bold(above) and not block.is_bold(block.rows[position + 1])
    return names_all and (is_set_off or echoes or (is_named and not has_stub))


def is_band(block: Block, row: int) -> bool:
    """Whether the row is one text across all the columns of values, such as "percent"."""
    filled = block.filled(row)
    if len(filled) != 1 or filled[0] == block.left:
        return False
    span = block.span(row, filled[0])
    reaches_edge = all(block.span(row, at).top < row for at in range(span.right + 1, block.right + 1))
    if not reaches_edge or any(block.shows(row, at) for at in range(block.left + 1, span.left)):
        return False
    if span.right < block.right or span.left == span.right:
        return span.left == block.left + 1 and is_unit_phrase(block.text(row, span.left))
    return span.left == block.left + 1 or not block.hangs_from_above(row)


def _continues_past_band(block: Block, position: int) -> bool:
    following = block.rows[position + 1]
    if len(block.filled(following)) < 2:
        return is_band(block, following) and block.hangs_from_above(following)
    heading, alike = block.contrast(following, block.column_shapes(position + 2))
    return block.hangs_from_above(following) or (heading > 0 and not alike)


def _is_data_under_stub(block: Block, position: int) -> bool:
    """A label that is merged down the side of a table must not take the data into the header."""
    row, above = block.rows[position], block.rows[position - 1]
    filled = block.filled(row)
    heading, alike = block.contrast(row, block.column_shapes(position + 1))
    if any(_is_divided(block, above, column, row) for column in block.columns) or heading > alike:
        return False
    stub = [column for column in block.columns if block.span(row, column).top < row]
    if stub[-1] > filled[0] and not alike:
        return False
    ends_here = all(block.span(row, column).bottom == row for column in stub)
    return alike > 0 or not ends_here or len(block.rows) < position + 3


def _is_divided(block: Block, row: int, column: int, below: int) -> bool:
    span = block.span(row, column)
    return sum(bool(block.text(below, at)) for at in range(span.left, span.right + 1)) > 1


def _numbers_head_groups(block: Block, position: int) -> bool:
    """Whether the row's numbers are labels, as in 1, 2, 3, 4 under each year."""
    row = block.rows[position]
    texts = [block.text(row, at) for at in block.filled(row) if block.shape(row, at) in VALUES]
    if len(texts) < 2 or not all(text.isascii() and text.isdigit() and len(text) < 5 for text in texts):
        return False
    counts_up = all(int(after) in (int(before) + 1, int(texts[0])) for before, after in pairwise(texts))
    has_label = block.text(row, block.left) and block.shows(block.rows[position - 1], block.left)
    return counts_up and len(set(texts)) > 1 and not has_label


def _is_unique(block: Block, position: int) -> bool:
    """Whether the row's cells seldom come again below, as a header's do not."""
    row = block.rows[position]
    filled = block.filled(row)
    below = [at for at in block.rows[position + 1 : position + 60] if not repeats_row(block, at, row)]
    again = sum(any(block.text(at, column) == block.text(row, column) for at in below) for column in filled)
    return again <= len(filled) // 4


def _is_second_level_over_text(block: Block) -> bool:
    """Merged headers that were saved without their merges, over columns whose cells give no hint."""
    top, second = block.rows[:2]
    filled = block.filled(second)
    if block.grid.spans or any(block.shape(second, column) != "text" for column in filled):
        return False
    upper = [block.text(top, column) for column in block.columns]
    gaps = [column for column in block.columns if not block.text(top, column)]
    groups = sum(bool(before) and not after for before, after in pairwise(upper))
    return (
        len(gaps) >= max(2, len(upper) * 0.4)
        and (groups > 1 or len(filled) < len(upper) or not upper[0])
        and set(gaps) <= set(filled)
        and _is_unique(block, 1)
    )


def header_paths(block: Block, header: Sequence[int], columns: Sequence[Sequence[int]]) -> list[list[str]]:
    """A path for each column, where a column is one or more neighbouring columns of the grid."""
    header = [row for row in header if row == header[0] or not _is_tags(block, row)]
    levels = [
        [next((block.owner(row, at) for at in group if block.shows(row, at)), None) for group in columns]
        for row in header
    ]
    has_merges = any(block.is_wide(row, column) for row in header for column in block.filled(row))
    if not has_merges:
        _spread_over_blanks(block, levels)
    paths: list[list[str]] = [[] for _ in columns]
    for row, level in zip(header, levels, strict=True):
        for path, group, place in zip(paths, columns, level, strict=True):
            places = dict.fromkeys([place, *((row, at) for at in group if block.text(row, at))])
            text = " ".join(block.text(*at) for at in places if at)
            is_filler = path and _NO_UNIT.fullmatch(text) and (path is paths[0] or not text.isalpha())
            if text and (has_merges or not is_filler) and _squashed(text) not in map(_squashed, path[-1:]):
                path.append(text)
    return paths


def _spread_over_blanks(block: Block, levels: list[list[Place | None]]) -> None:
    """Saved without its merge, a group's name stands over its first column only."""
    for depth, level in enumerate(levels[:-1]):
        lower = [
            tuple(block.text(*place) for deeper in levels[depth + 1 :] if (place := deeper[index]))
            for index in range(len(level))
        ]
        starts = [index for index, place in enumerate(level) if place and lower[index]]
        previous: list[tuple[str, ...]] = []
        for start in starts:
            end = start + 1
            while (
                end < len(level)
                and level[end] is None
                and lower[end]
                and all(upper[end] == upper[start] for upper in levels[:depth])
            ):
                end += 1
            # After 2024 (Plan, Actual) and 2025 (Plan, Actual), a last column of notes belongs to neither.
            if len(previous) > 1 and lower[start : start + len(previous)] == previous and start == starts[-1]:
                end = min(end, start + len(previous))
            level[start:end] = [level[start]] * (end - start)
            previous = lower[start:end]
