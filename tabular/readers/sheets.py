"""What readers hand over, and the bookkeeping that they share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from tabular.description import TableWarning
from tabular.errors import ReadError
from tabular.grid import EMPTY, Cell, Grid, Span
from tabular.limits import ReadLimits
from tabular.table import Table

_SPACES_A_TAB = 4
_MOST_HIDDEN_SHEETS_NAMED = 100


@dataclass(slots=True)
class TextSheet:
    """A large sheet of text, held by column. Empty cells are empty strings."""

    columns: list[pa.ChunkedArray]
    warnings: list[TableWarning] = field(default_factory=list)


@dataclass(slots=True)
class Records:
    """A table whose format names its columns and types its values."""

    paths: list[list[str]]
    columns: list[pa.ChunkedArray]
    sheet: str | None = None
    text_may_hold_values: bool = False
    """JSON has no dates and no money, so its strings stand in for them."""
    first_row: int = 1
    """Counted from 0, as in a sheet that has the header above the file's first record."""


Sheet = Grid | TextSheet | Records


def text_cell(raw: str, *, indent: int = 0, bold: bool = False, is_header: bool = False) -> Cell:
    """White space before the text becomes indentation."""
    text = raw.strip()
    if not text:
        return Cell("", is_header=True) if is_header else EMPTY
    leading = raw[: len(raw) - len(raw.lstrip())].expandtabs(_SPACES_A_TAB)
    return Cell(text, indent=indent + len(leading), bold=bold, is_header=is_header)


class GridBuilder:
    """Collects the cells of a file's sheets, one sheet after another, within the limits."""

    def __init__(self, limits: ReadLimits) -> None:
        self.limits = limits
        self._cells_before = 0
        self._hidden_sheets: list[str] = []
        self._start()

    def _start(self) -> None:
        self._rows: list[list[Cell]] = []
        self._width = 0
        self.grid = Grid(self._rows, hidden_sheets=self._hidden_sheets)

    def sheets(self, is_hidden: Mapping[str, bool], wanted: str | None) -> Iterator[str]:
        """The sheets to read: the one that is wanted, or else all that are not hidden."""
        self._hidden_sheets += [name for name in is_hidden if is_hidden[name]][:_MOST_HIDDEN_SHEETS_NAMED]
        names = [name for name in chosen_sheets(is_hidden, wanted) if wanted or not is_hidden[name]]
        self.limits.check("tables", len(names))
        yield from names
        if self._hidden_sheets and not (wanted or self._cells_before):
            hidden = ", ".join(f'"{name}"' for name in self._hidden_sheets)
            raise ReadError("no_table_found", f"The visible sheets are empty. Name a hidden one: {hidden}.")

    def reserve(self, height: int, width: int) -> None:
        """Refuses a sheet of this size before any work is spent on it."""
        self.limits.check("columns", width)
        self.limits.check("grid_cells", self._cells_before + height * width)

    def put(self, row: int, column: int, cell: Cell) -> None:
        if not (cell.text or cell.is_error or cell.is_header):
            return
        self._grow(row + 1, column + 1)
        cells = self._rows[row]
        cells.extend([EMPTY] * (column + 1 - len(cells)))
        cells[column] = cell
        if cell.is_struck:
            self.grid.struck.append((row, column))

    def put_row(self, row: int, cells: list[Cell]) -> None:
        while cells and cells[-1] is EMPTY:
            cells.pop()
        if cells:
            self._grow(row + 1, len(cells))
            self._rows[row] = cells

    def merge(self, top: int, left: int, bottom: int, right: int) -> None:
        if bottom >= top >= 0 and right >= left >= 0 and (bottom, right) != (top, left):
            self.grid.spans.append(Span(top, left, bottom, right))

    def finish(self, sheet: str | None = None, *, single_table: bool = False) -> Grid:
        for cells in self._rows:
            cells.extend([EMPTY] * (self._width - len(cells)))
        grid = replace(self.grid, spans=self._settled_spans(), sheet=sheet, single_table=single_table)
        self._cells_before += len(grid.rows) * len(grid.rows[0]) if grid.rows else 0
        self._start()
        return grid

    def _grow(self, height: int, width: int) -> None:
        if height > len(self._rows) or width > self._width:
            self._width = max(self._width, width)
            self.reserve(max(height, len(self._rows)), self._width)
            self._rows.extend([] for _ in range(height - len(self._rows)))

    def _settled_spans(self) -> list[Span]:
        """Spans cut to the cells in use. One that overlaps an earlier one is left out."""
        settled = []
        covered: set[tuple[int, int]] = set()
        spent = 0
        for span in self.grid.spans if self.grid.rows else ():
            rows = range(span.top, min(span.bottom + 1, len(self.grid.rows)))
            columns = range(span.left, min(span.right + 1, len(self.grid.rows[0])))
            self.limits.check("span_cells", len(rows) * len(columns))
            spent += len(rows) * len(columns)
            self.limits.check("grid_cells", spent)
            places = [(row, column) for row in rows for column in columns]
            if len(places) < 2 or not covered.isdisjoint(places):
                continue
            covered.update(places)
            settled.append(Span(span.top, span.left, rows[-1], columns[-1]))
            # Spreadsheets keep what a merge hides, though nobody sees it.
            for row, column in places[1:]:
                self.grid.rows[row][column] = EMPTY
        return settled


def described(table: Table, **changes: object) -> Table:
    return replace(table, description=table.description.model_copy(update=changes))


def chosen_sheets(names: Iterable[str], wanted: str | None) -> Sequence[str]:
    names = list(names)
    if wanted is None:
        return names
    found = [name for name in names if name == wanted] or [
        name for name in names if name.strip().casefold() == wanted.strip().casefold()
    ]
    if not found:
        known = ", ".join(f'"{name}"' for name in names[:20])
        hint = f"Its sheets are {known}." if names else "Its format has no sheets."
        raise ReadError("invalid_request", f'The file has no sheet "{wanted}". {hint}')
    return found
