"""Cuts a sheet into its tables, stacked or side by side. Each keeps the lines above and below it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tabular.addresses import runs
from tabular.layout.block import AMOUNTS, VALUES, Block
from tabular.layout.header import repeats_row
from tabular.layout.phrases import is_footnote, is_note, is_unit_phrase, total_kind

_LONGEST_PREAMBLE = 15
_MOST_CUTS = 3
_LONGEST_COINCIDENCE = 25  # Two lists that are longer seldom have the same length.


def split_tables(block: Block, cuts: int = _MOST_CUTS) -> list[Block]:
    """Every row of the block ends up in one of the parts."""
    parts = _side_by_side(block)
    if len(parts) == 1:
        parts = _stacked(parts[0])
    if len(parts) == 1 or not cuts:
        return parts
    return [table for part in parts for table in split_tables(part, cuts - 1)]


def _side_by_side(block: Block) -> list[Block]:
    used: set[int] = set()
    for row in block.rows:
        filled = block.filled(row)
        used.update(filled)
        # A title may be merged across several tables; a header may not.
        if len(filled) > 1 and block.grid.spans:
            used.update(column for column in block.columns if block.shows(row, column))
    strips = [strip for strip in map(block.trimmed, runs(np.fromiter(used, np.int64))) if strip.rows]
    parts = strips[:1]
    for strip in strips[1:]:
        left = parts.pop()
        is_apart, is_open = _stand_apart(left, strip), False
        if is_apart and _share_rows(left, strip):
            is_apart, is_open = _judge_shared_rows(left, strip)
        found = [left, strip] if is_apart else [block.trimmed((left.left, strip.right))]
        parts += [replace(part, is_extent_open=is_open or left.is_extent_open) for part in found]
    return parts if len(parts) > 1 else [replace(block, is_extent_open=parts[0].is_extent_open)]


def _share_rows(left: Block, right: Block) -> bool:
    """Whether the right side starts and ends with the left, and has no title or header words of its own."""
    rows, head = _wide_rows(left), right.rows[0]
    if head != rows[0] or set(left.texts(head)) & set(right.texts(head)) or set(right.rows) - set(left.rows):
        return False
    lacking = {row for row in set(rows) - set(right.rows) if not total_kind(left.texts(row)[0])}
    # Where fields are optional, the last record may lack them too.
    trailing = sum(row > right.rows[-1] for row in lacking)
    return trailing <= min(len(lacking) - trailing, 3) and not total_kind(right.texts(right.rows[-1])[0])


def _judge_shared_rows(left: Block, right: Block) -> tuple[bool, bool]:
    """Whether they are two tables, and whether that is a guess. A table of its own names each row once."""
    keys = [right.text(row, right.left) for row in right.rows[1:]]
    is_long, is_far = len(keys) > _LONGEST_COINCIDENCE, right.left - left.right > 2
    if is_long or len(set(keys)) < len(keys):
        return False, is_far and not is_long
    return is_far or [*left.column_shapes(1).values()] == [*right.column_shapes(1).values()], not is_far


def _stand_apart(left: Block, right: Block) -> bool:
    """Whether the blank columns between them part two tables, or only space out the columns of one."""
    left_rows, right_rows = _wide_rows(left), _wide_rows(right)
    if len(left_rows) < 2 or len(right_rows) < 2:
        return False
    if left.texts(left_rows[0]) == right.texts(right_rows[0]):
        return True
    left_shapes, right_shapes = left.part(left_rows).column_shapes(1), right.part(right_rows).column_shapes(1)
    keys = [right.text(row, right.left) for row in right_rows[1:]]
    if not all(any(character.isalnum() for character in key) for key in keys if key):
        return False
    has_labels = right_shapes.get(right.left) in ("text", "date", "year")
    if right_rows[0] > left_rows[-1] or left_rows[0] > right_rows[-1]:
        return True
    if has_labels and all(AMOUNTS & set(shapes.values()) for shapes in (left_shapes, right_shapes)):
        return True
    has_own_header = all(right.shape(right_rows[0], at) == "text" for at in right.filled(right_rows[0]))
    both_titled = left.rows[0] < left_rows[0] and right.rows[0] < right_rows[0]
    differ = left_rows[-1] != right_rows[-1] or right.left - left.right > 2
    is_keyed = has_labels or keys[:3] == ["1", "2", "3"][: len(keys)]
    return has_own_header and is_keyed and (both_titled or differ)


def _wide_rows(block: Block) -> list[int]:
    return [row for row in block.rows if len(block.filled(row)) > 1]


def _stacked(block: Block) -> list[Block]:
    rows = block.rows
    wide = [at for at, row in enumerate(rows) if len(block.filled(row)) > 1 or block.hangs_from_above(row)]
    # A table can only start where a blank row or a line of text breaks the run of wide rows.
    breaks = [
        index
        for index in range(1, len(wide))
        if rows[wide[index]] - rows[wide[index - 1]] > 1 and not block.hangs_from_above(rows[wide[index]])
    ]
    starts, first = [0], 0
    for index, end in pairwise([*breaks, len(wide)]):
        above = block.part([rows[at] for at in wide[first : min(index, first + 60)]])
        below = block.part([rows[at] for at in wide[index : min(end, index + 60)]])
        between = rows[wide[index - 1] + 1 : wide[index]]
        has_gap = rows[wide[index]] - rows[wide[index - 1]] > len(between) + 1
        if len(below.rows) < 2 and end < len(wide):
            # A header may stand over a section row or a blank one.
            below = block.part([rows[at] for at in wide[index : index + 6]])
        if not _starts_table(above, below, between, has_gap, block.line(rows[starts[-1]])):
            continue
        if not _is_preamble(above, below):
            starts.append(wide[index - 1] + 1 + _count_notes(block, rows[wide[index - 1]], between))
        first = index
    return [block.part(rows[start:stop]).trimmed() for start, stop in pairwise([*starts, len(rows)])]


def _starts_table(above: Block, below: Block, between: Sequence[int], has_gap: bool, title: str) -> bool:
    if len(below.rows) < 2:
        return False
    head = below.rows[0]
    titles = [row for row in between if not is_note(above.line(row)) and not is_unit_phrase(above.line(row))]
    is_titled = bool(titles) and (has_gap or any(above.is_wide(row, above.filled(row)[0]) for row in titles))
    if repeats_row(above, head, above.rows[0]):
        # Under the same title, or none, a header comes again at a page break.
        return is_titled and title not in map(above.line, titles) and len(above.rows) > 1
    if not has_gap and not is_titled:
        return False
    if is_titled and len(above.rows) > 1 and _shares_heading(above, head):
        return True
    if total_kind(below.texts(head)[0]) == "plain":
        return False
    old, new = above.column_shapes(1), below.column_shapes(1)
    heading, alike = below.contrast(head, new)
    old_extent, new_extent = _extent(above), _extent(below)
    is_wordy = VALUES.isdisjoint(old.values()) and old_extent == new_extent
    if len(above.rows) < 2 or (len(above.rows) == 2 and is_wordy and not (heading and titles)):
        # What stands above may be no more than the top of this table's header.
        return False
    if heading and not alike:
        is_full = len(below.filled(head)) >= len(new) - 1
        changes = old_extent != new_extent or any(old.get(at) != shape for at, shape in new.items())
        # One odd row after a blank one ("Ann, absent, absent") is still a row of the same table.
        names_all = heading == sum(shape in VALUES for shape in new.values())
        is_distinct = len(set(below.texts(head))) == len(below.texts(head))
        return bool(titles) or changes or (is_full and names_all and is_distinct)
    if alike or any(below.shape(head, column) != "text" for column in below.filled(head)):
        return has_gap and (new_extent[0] > old_extent[1] or new_extent[1] < old_extent[0])
    is_set_off = below.is_bold(head) and not below.is_bold(below.rows[1])
    loses_numbers = any(shape in VALUES and new.get(column) == "text" for column, shape in old.items())
    is_wider = new_extent[0] < old_extent[0] or new_extent[1] > old_extent[1]
    far = head - above.rows[-1] - len(between) > 2 or bool(titles)
    is_unbroken = above.rows[-1] - above.rows[0] < len(above.rows)
    are_both_titled = bool(titles) and title != above.line(above.rows[0]) and is_unbroken
    has_other_shape = loses_numbers or is_wider or (far and old_extent != new_extent)
    return is_set_off or (has_gap and (has_other_shape or (is_wordy and are_both_titled)))


def may_hold_another_table(body: Block) -> bool:
    """Where every cell is text, nothing tells a second header after a wide gap from one more row."""
    gaps = [(row, after) for row, after in pairwise(body.rows) if after - row > 1 and not body.grid.spans]
    if body.grid.single_table or not 0 < len(gaps) < 3 or VALUES & set(body.column_shapes().values()):
        return False
    return any(after - row > 2 or (body.left < body.right and body.is_lone(after)) for row, after in gaps)


def _shares_heading(table: Block, row: int) -> bool:
    """Whether the row has a word of the table's header in the same column, where no row of data has it."""
    header, *data = table.rows
    is_unlike_data = not table.contrast(header, table.column_shapes(1))[1]
    is_header = is_unlike_data or table.is_bold(header) or table.is_bold(row)
    return any(
        table.text(row, column) == table.text(header, column)
        and table.shape(row, column) == "text"
        and all(table.text(other, column) != table.text(row, column) for other in data)
        and (is_header or len(set(table.texts(row)) & set(table.texts(header))) > len(table.filled(row)) / 2)
        for column in table.filled(row)
    )


def _extent(block: Block) -> tuple[int, int]:
    lines = [filled for row in block.rows if (filled := block.filled(row))] or [[block.left]]
    return min(line[0] for line in lines), max(line[-1] for line in lines)


def _is_preamble(above: Block, below: Block) -> bool:
    """A few pairs such as "Account, 12345" over a wider table describe that table."""
    if len(above.rows) > _LONGEST_PREAMBLE or any(len(above.filled(row)) > 2 for row in above.rows):
        return False
    if all(above.texts(row)[0].endswith((":", "：")) for row in above.rows if above.filled(row)):
        return True
    values = [above.shape(row, above.filled(row)[-1]) for row in above.rows if above.filled(row)]
    is_table = values[0] in ("text", "year") and len(set(values[1:])) == 1 and values[-1] in VALUES
    is_list = len(values) > 4 and set(values) == {"text"}
    return len(below.filled(below.rows[0])) > 2 and not (is_table or is_list or above.is_bold(above.rows[0]))


def _count_notes(block: Block, last_row: int, between: Sequence[int]) -> int:
    """How many of the lines between two tables belong to the upper one."""
    count = 0
    while count < len(between) - 1 and between[count] == last_row + count + 1:
        count += 1
    follows_gap = count < len(between) and between[count] > last_row + count + 1
    count = count if follows_gap else 0
    for position, row in enumerate(between, 1):
        if is_note(block.line(row)) or (position < len(between) and is_footnote(block.line(row))):
            count = max(count, position)
    return count
