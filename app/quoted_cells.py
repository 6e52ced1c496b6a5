"""The text of the cells that a run used, so that a citation can be read without the file."""

from app.cited_rows import CitedRows
from app.schemas.evidence import CitedCell
from graphs.known_table import KnownTable
from sandbox import row_runs
from tabular.table import Frame

MAX_QUOTED_CELLS = 100
MAX_CELL_CHARACTERS = 500
# Each cell of a large table may cost a read from disk.
MAX_LARGE_CELLS = 10


def quoted_cells(known: KnownTable, cited: CitedRows, columns: list[str], limit: int) -> list[CitedCell]:
    """All or none, since the first few of many may leave out the one that mattered.

    A label that was filled down is quoted once.
    """
    table = known.table
    limit = min(limit, MAX_LARGE_CELLS) if table.is_large else limit
    if not (cited.traced and 0 < row_runs.size_of(cited.edges) * len(columns) <= limit):
        return []
    quoted: dict[str, CitedCell] = {}
    for row in row_runs.positions_of(cited.edges).tolist():
        labels = row_labels(known, row, cited.frame)
        for column in columns:
            _, address, text = table.cell(row, column, cited.frame)
            cell = CitedCell(address=address, column=column, text=text[:MAX_CELL_CHARACTERS], labels=labels)
            quoted.setdefault(address, cell)
    return list(quoted.values())


def row_labels(known: KnownTable, row: int, frame: Frame) -> list[str]:
    table = known.table
    labels = table.row_path(row, frame) or [
        table.cell(row, name, frame).text for name in known.contents.row_names[:1]
    ]
    return [label[:MAX_CELL_CHARACTERS] for label in labels if label]
