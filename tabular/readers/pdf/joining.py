"""Joins the parts of a table that runs over several pages."""

from dataclasses import replace

from tabular.readers.pdf.continuations import merge_rows, renumbered
from tabular.readers.pdf.rules import SNAP
from tabular.readers.pdf.shapes import Draft, Placed, has_figures, is_number

_MOST_HEADER_ROWS = 12
_ROWS_COMPARED = 5
_ROWS_THAT_SHOW_A_WIDTH = 100

Row = list[Placed]


def repeats_header(table: Draft, part: Draft) -> bool:
    return _words(table.first_rows(1)[0]) == _words(part.first_rows(1)[0]) and table.width == part.width


def append_if_continued(table: Draft, part: Draft) -> bool:
    """`part` is the first thing on the page after the one on which `table` ends."""
    if repeats_header(table, part):
        upper, lower = table.first_rows(_MOST_HEADER_ROWS), part.first_rows(2)
        # Under the same top row, other headers make it another table.
        if (
            len(upper) > 1 < len(lower)
            and _is_header(lower[1], upper)
            and _words(upper[1]) != _words(lower[1])
        ):
            return False
    elif _is_header(part.first_rows(1)[0], table.last_rows(_ROWS_COMPARED)) or not _align(table, part):
        return False
    height = table.cells[-1].row + 1
    table.cells += (replace(it, row=it.row + height, last_row=it.last_row + height) for it in part.cells)
    table.doubts += part.doubts
    table.cut_pages |= part.cut_pages
    return True


def _words(row: Row) -> list[str]:
    return [cell.text.text for cell in row]


def _is_header(row: Row, above: list[Row]) -> bool:
    """Whether it has words where the rows above have figures, or is bold where they are not."""
    last = [cell for row in above[-_ROWS_COMPARED:] for cell in row if cell.row > 0]
    numeric = {cell.column for cell in last if cell.column > 0 and is_number(cell.text.text)}
    named = [cell for cell in row if cell.column in numeric and sum(map(str.isalnum, cell.text.text)) > 3]
    is_bold = (
        len(row) > 1 and all(cell.text.bold for cell in row) and not any(cell.text.bold for cell in last)
    )
    return not has_figures(row) and (is_bold or (len(row) > 1 and len(named) > len(numeric) / 2))


def _align(table: Draft, part: Draft) -> bool:
    """Numbers both parts' columns alike, if they are the same. Facing pages have different margins."""
    if not (table.edges and part.edges):
        return not (table.edges or part.edges) and table.width == part.width and _are_shifted(table, part)
    own = [edge - part.edges[0] + table.edges[0] for edge in part.edges]
    # A merged cell may hide an edge on one of the pages.
    finer = max(table.edges, own, key=len)
    places = [[_nearest(finer, edge) for edge in edges] for edges in (table.edges, own)]
    if any(None in found or found[-1] != len(finer) - 1 for found in places):
        return False
    for draft, found in zip((table, part), places, strict=True):
        for cell in draft.cells if len(found) < len(finer) else ():
            cell.column, cell.last_column = found[cell.column] or 0, (found[cell.last_column + 1] or 1) - 1
    table.edges = finer
    return True


def _nearest(edges: list[float], edge: float) -> int | None:
    return next((at for at, other in enumerate(edges) if abs(other - edge) <= SNAP), None)


def _are_shifted(table: Draft, part: Draft) -> bool:
    old, new = (
        max(rows, key=len) for rows in (table.last_rows(_ROWS_COMPARED), part.first_rows(_ROWS_COMPARED))
    )
    shift = new[0].text.left - old[0].text.left
    return len(old) == len(new) and all(
        one.text.left + shift < other.text.right and other.text.left < one.text.right + shift
        for one, other in zip(old, new, strict=True)
    )


def mend_page_breaks(draft: Draft) -> None:
    """Drops repeated headers, and puts together a row that a break cut in two."""
    rows = [row for row in draft.rows() if row]
    kept: list[Row] = []
    page, repeated, is_page_top = _page(rows[0]), 0, False
    for at, row in enumerate(rows):
        if _page(row) != page:
            page, repeated, is_page_top = _page(row), 0, True
        may_repeat = is_page_top and repeated < min(len(kept), _MOST_HEADER_ROWS)
        # A first row of data that comes again is data.
        if (
            may_repeat
            and _words(row) == _words(kept[repeated])
            and not (has_figures(row) and _is_data(row, rows))
        ):
            repeated += 1
            continue
        if is_page_top and _was_cut(kept[-_ROWS_THAT_SHOW_A_WIDTH:], row, rows[at + 1 : at + 2], draft):
            merge_rows(kept[-1], row)
        else:
            kept.append(row)
        is_page_top = False
    draft.cells = renumbered(kept)


def _page(row: Row) -> int:
    return min(cell.text.page for cell in row)


def _is_data(row: Row, rows: list[Row]) -> bool:
    return row[0].column == 0 and _words(row) != _words(rows[0])


def _was_cut(before: list[Row], lower: Row, following: list[Row], draft: Draft) -> bool:
    upper = before[-1]
    above = {cell.column: cell for cell in upper}
    pairs = [(above[cell.column], cell) for cell in lower if cell.column in above]
    if (has_figures(upper) and has_figures(lower)) or any(
        is_number(it.text.text) for pair in pairs for it in pair
    ):
        return False
    if len(pairs) < len(lower) and len(pairs) < len(upper):
        return False
    if not pairs or any(
        old.last_column != new.last_column or old.text.bold != new.text.bold for old, new in pairs
    ):
        return False
    old, new = pairs[0][0].text, pairs[0][1].text
    if _page(upper) in draft.cut_pages and len(pairs) < draft.width:
        return True
    # The line before the break is full, and the one after it neither starts a sentence nor heads a section.
    column = pairs[0][0].column
    near = (cell for row in [*before, lower] for cell in row if cell.column == cell.last_column == column)
    right = max([old.right, *(cell.text.right for cell in near)])
    first_word = (new.right - new.left) * new.lines * (len(new.text.split()[0]) + 1) / len(new.text)
    heads_section = not has_figures(lower) and any(
        row[0].text.start > max(old.start, new.start) + 2 and row[0].column == column for row in following
    )
    is_cut = old.words > 2 and old.right + first_word > right and not (new.text[0].isupper() or heads_section)
    if is_cut and not old.text[0].isupper():
        draft.doubts.append(f'"{new.text[:60]}" on page {new.page} was read as the end of the row before it')
    return is_cut
