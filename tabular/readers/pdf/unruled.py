"""Makes a table of texts by how they line up."""

from collections.abc import Sequence
from itertools import chain
from statistics import median

from tabular.limits import ReadLimits
from tabular.readers.pdf.columns import Column, columns_of, place_of
from tabular.readers.pdf.continuations import mend_wrapped_rows
from tabular.readers.pdf.flows import Strip
from tabular.readers.pdf.rows import set_rows
from tabular.readers.pdf.shapes import Draft, Placed, Text, extent, is_figure, joined
from tabular.readers.pdf.spans import widen_spans

_FIGURES_THAT_SHOW_AN_EDGE = 4


def unruled_table(bands: list[list[Text]], strip: Strip, limits: ReadLimits) -> Draft:
    texts = list(chain.from_iterable(bands))
    columns = columns_of(text for band in bands if len(band) > 1 for text in band)
    limits.check_shape(len(bands), len(columns), "grid_cells")
    draft = Draft(
        [Placed(text, 0, first, 0, last) for text in texts for first, last in [place_of(columns, text)]]
    )
    set_rows(draft.cells)
    _settle_collisions(draft)
    _note_doubts(draft, columns, strip)
    mend_wrapped_rows(draft, strip.across)
    widen_spans(draft, columns, strip.across)
    _doubt_the_names(draft)
    return draft


def _doubt_the_names(draft: Draft) -> None:
    """A header over nothing and figures under no header may be one column."""
    body = next((cell.row for cell in draft.cells if cell.column > 0 and is_figure(cell.text.text)), 0)
    header = [cell for cell in draft.cells if cell.row < body]
    full = {cell.column for cell in draft.cells if cell.row >= body}
    named = {column for cell in header for column in range(cell.column, cell.last_column + 1)}
    empty = [cell for cell in header if full.isdisjoint(range(cell.column, cell.last_column + 1))]
    if empty and full - named - {0}:
        draft.doubts.append(f'"{empty[0].text.text[:60]}" stands over nothing, and a column has no header')


def _settle_collisions(draft: Draft) -> None:
    draft.cells, rows = [], draft.rows()
    for row in rows:
        kept: list[Placed] = []
        for cell in sorted(row, key=lambda cell: cell.text.left):
            if not kept or cell.column > kept[-1].last_column:
                kept.append(cell)
            elif cell.column > kept[-1].column:
                kept[-1].last_column = cell.column - 1
                kept.append(cell)
            elif cell.last_column > kept[-1].last_column:
                cell.column = kept[-1].last_column + 1
                kept.append(cell)
            else:
                kept[-1].text = joined([kept[-1].text, cell.text])
                draft.doubts.append(f'"{kept[-1].text.text[:60]}" may be two cells')
        draft.cells += kept


def _strays(column: Column) -> list[Text]:
    """A figure well off the edge that the others keep to may stand for several columns."""
    figures = [text for text in column.texts if is_figure(text.text)]
    if len(figures) < _FIGURES_THAT_SHOW_AN_EDGE:
        return []
    offsets = []
    for side in ("left", "centre", "right"):
        edge = median(getattr(text, side) for text in figures)
        offsets.append([abs(getattr(text, side) - edge) / text.size for text in figures])
    if not any(sum(offset < 0.1 for offset in side) > 0.7 * len(figures) for side in offsets):
        return []
    return [text for text, *own in zip(figures, *offsets, strict=True) if min(own) > 1]


def _note_doubts(draft: Draft, columns: Sequence[Column], strip: Strip) -> None:
    for cell in draft.cells:
        if is_figure(cell.text.text) and cell.column > 0:
            if cell.last_column > cell.column:
                draft.doubts.append(f"{cell.text.text} stands between two columns")
            elif cell.last_row > cell.row:
                draft.doubts.append(f"{cell.text.text} stands between two rows")
    draft.doubts += (
        f"{text.text} is out of line with its column" for it in columns[1:] for text in _strays(it)
    )
    whole = extent([cell.text for cell in draft.cells])
    for text in strip.turned:
        is_near = text.bottom > whole.top - 2 * text.size and text.top < whole.bottom
        if is_near and text.is_in_column_with(whole):
            draft.doubts.append(f'the sideways text "{text.text[:60]}" was left out')
