"""Tells the lines above and below a table from the table itself."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from tabular.layout.block import VALUES, Block
from tabular.layout.header import repeats_row
from tabular.layout.phrases import is_footnote, is_note, is_unit_phrase, total_kind

_LONGEST_PREAMBLE = 30
_WORDS_IN_A_SENTENCE = 7


def count_lines_above(block: Block) -> int:
    """How many rows at the top are titles or a preamble."""
    rows = block.rows
    if not any(len(block.filled(row)) > 1 for row in rows):
        has_title = len(rows) > 3 and rows[1] - rows[0] > 1 and rows[2] - rows[1] == rows[3] - rows[2] == 1
        return int(has_title and block.shape(rows[1], block.filled(rows[1])[0]) == "text")
    count = 0
    while _is_title(block, count):
        count += 1
    for position in range(count, min(count + _LONGEST_PREAMBLE, len(rows) - 2)):
        if not _could_be_preamble(block, rows[position], rows[position + 1]):
            break
        if _ends_preamble(block, count, position + 1):
            return position + 1
    return count


def _is_title(block: Block, position: int) -> bool:
    row = block.rows[position]
    filled = block.filled(row)
    if len(filled) > 1 or position + 1 == len(block.rows):
        return False
    span, following = block.span(row, filled[0]), block.rows[position + 1]
    if span.bottom >= following:
        return False
    if following > span.bottom + 1 and not block.grid.single_table:
        return True
    table = block.part([at for at in block.rows[position + 1 : position + 20] if len(block.filled(at)) > 1])
    table = table.trimmed()
    if not table.rows or span.left <= table.left:
        return True
    is_beside_table = span.left > table.right
    text = block.text(row, filled[0])
    return is_beside_table or (span.left == span.right and (is_note(text) or _is_unit_line(table, text)))


def _is_unit_line(table: Block, text: str) -> bool:
    return text.lower().startswith(("unit:", "units:", "单位", "単位", "(単位", "（単位")) or (
        is_unit_phrase(text) and table.contrast(table.rows[0], table.column_shapes(1))[0] > 0
    )


def _could_be_preamble(block: Block, row: int, following: int) -> bool:
    filled = block.filled(row)
    if len(filled) == 1:
        return not block.hangs_from_above(row)
    if block.shape(row, filled[0]) != "text" or block.is_marked_header(row):
        return False
    if any(block.span(row, column).bottom > row for column in filled):
        return False
    has_colon = any(":" in text or "：" in text for text in block.texts(row))
    has_value = any(block.shape(row, column) in ("number", "date") for column in filled)
    if len(filled) == 2 or has_colon or has_value or (len(filled) == 4 and block.is_wide(row, filled[-1])):
        return True
    # A header whose names are wrapped over two rows may stand in pairs too, but is styled alike in both.
    is_distinct = len(set(block.texts(following))) == len(block.texts(following))
    return block.is_pairs(row) and is_distinct and not (block.is_bold(row) and block.is_bold(following))


def _ends_preamble(block: Block, first: int, position: int) -> bool:
    """Whether a full header stands at this position, wider than every row above it."""
    rows = block.rows
    head, above = rows[position], [row for row in rows[first:position] if len(block.filled(row)) > 1]
    filled = block.filled(head)
    if len(filled) < 2 or not above or (above[-1] == head - 1 and _heads_groups(block, head - 1, head)):
        return False
    has_gap = any(rows[at + 1] - rows[at] > 1 for at in range(first, position) if rows[at] >= above[-1])
    has_colons = all(any(text.endswith((":", "：")) for text in block.texts(row)) for row in above)
    too_wide = [row for row in above if len(block.filled(row)) >= len(filled)]
    is_form = len(filled) > 3 and all(block.is_form_line(row) for row in too_wide)
    is_set_apart = has_gap and (has_colons or block.is_form_line(above[0]))
    if too_wide and not is_set_apart and not is_form:
        return False
    shapes = block.column_shapes(position + 1)
    heading, alike = block.contrast(head, shapes)
    if alike or any(block.shape(head, column) in ("number", "figure") for column in filled):
        return False
    if too_wide and is_form and (heading < 2 or len(set(block.texts(head))) < len(filled)):
        return False
    if has_gap or has_colons:
        return bool(heading) or (len(filled) >= len(shapes) and (has_colons or not too_wide))
    heading += block.is_bold(head) and not block.is_bold(rows[position + 1])
    starts_alike = max(block.filled(row)[0] for row in above) <= filled[0] <= min(shapes, default=0)
    return bool(heading) and starts_alike and all(_is_key_and_value(block, row, len(filled)) for row in above)


def may_be_header(block: Block, row: int, head: int) -> bool:
    """Whether only its shape says that a line holds names and values, and no upper level of the header."""
    filled, is_styled = block.filled(row), block.is_bold(head) and not block.is_bold(row)
    is_words = all(block.shape(row, column) == "text" for column in filled) and ":" not in block.line(row)
    return len(filled) > 2 and row == head - 1 and is_words and not is_styled


def _heads_groups(block: Block, row: int, head: int) -> bool:
    """Whether the header needs the row above it: to tell its names apart, or to name its first column."""
    upper, lower = block.filled(row), block.filled(head)
    if block.is_pairs(row) and (len(upper) > 2 or not block.is_wide(row, upper[1])):
        return False
    names = {(bisect_right(upper, column), block.text(head, column)) for column in lower}
    has_groups = all(at + 1 in lower and at + 1 not in upper for at in upper[1:])
    completes = (upper[0] == block.left) != (lower[0] == block.left) and not block.is_pairs(row)
    return len(set(block.texts(head))) < len(names) == len(lower) or (has_groups and completes)


def _is_key_and_value(block: Block, row: int, width: int) -> bool:
    """Sets "Period, March" apart from the upper level of a header, whose cells stand over their groups."""
    filled = block.filled(row)
    if any(block.shape(row, column) == "number" for column in filled) or ":" in block.line(row):
        return True
    if len(filled) == 2:
        return filled[1] == filled[0] + 1 and not block.is_wide(row, filled[1]) and width > 2
    return block.shape(row, filled[1]) == "date" or len(filled) == 4 or block.is_pairs(row)


def page_lines(body: Block, header: Sequence[int], titles: Sequence[str]) -> list[int]:
    """The rows inside a table that belong to its pages: "Page 1 of 2", a note, or the title again."""
    if body.left == body.right:
        return []
    found = []
    for row, following in pairwise(body.rows):
        if body.is_lone(row):
            text = body.line(row)
            opens_page = body.is_lone(following) or any(repeats_row(body, following, at) for at in header)
            heads_rows = text.endswith((":", "：")) or not text[:1].isalpha()
            if (text in titles and opens_page) or (is_note(text) and not heads_rows):
                found.append(row)
    return found


def count_lines_below(body: Block) -> int:
    """How many rows at the bottom of a table's body are notes."""
    rows = body.rows
    first = len(rows)
    while first > 1 and _could_be_note(body, rows[first - 1]):
        first -= 1
    data = body.part(rows[:first])
    for position in range(first, len(rows)):
        if _starts_notes(data, rows[position], rows[position] - rows[position - 1] > 1):
            return len(rows) - position
    return 0


def _could_be_note(body: Block, row: int) -> bool:
    filled, texts = body.filled(row), body.texts(row)
    if body.left == body.right:
        return is_note(texts[0]) and ":" in texts[0]
    if len(filled) == 1:
        return not body.hangs_from_above(row)
    if body.is_banner(row):
        return len(texts[0].split()) > 1
    is_pair = len(filled) == 2 and len(body.columns) > 2 and body.shape(row, filled[1]) == "text"
    is_labelled = is_note(texts[0]) and (":" in texts[0] or "：" in texts[0])
    return is_labelled or (is_pair and (is_note(f"{texts[0]}:") or len(texts[0]) <= 3))


def _starts_notes(data: Block, row: int, follows_gap: bool) -> bool:
    filled = data.filled(row)
    column, text = filled[0], data.line(row)
    if is_note(text) or (len(filled) == 2 and is_note(f"{data.text(row, column)}:")):
        return not text.startswith("*") or follows_gap or len(text.split()) > 2 or data.is_wide(row, column)
    if len(filled) == 2:
        return follows_gap and is_footnote(text)
    if data.shape(row, column) != "text" and not (follows_gap and data.shape(row, column) == "date"):
        return False
    if len(filled) > 2 or data.span(row, column).right >= max(data.right, column + 1):
        return True
    recent = data.rows[-200:]
    if total_kind(text) == "plain":
        return False
    if follows_gap and recent[-1] - recent[0] < 1.2 * len(recent):
        return len(text.split()) > 2 or not any(data.is_lone(at) for at in recent)
    if data.shape(row, column) == "text" and data.part(recent).column_shapes().get(column) in VALUES:
        return len(text.split()) > 2
    longest = max(len(data.text(at, column)) for at in recent)
    is_sentence = len(text.split()) >= _WORDS_IN_A_SENTENCE or is_footnote(text)
    return is_sentence and len(text) > 1.5 * longest
