"""Finds the total rows of spooled cells, and writes the rest as Parquet."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tabular.addresses import Area, Positions, parse_range
from tabular.large.frames import ParquetFrame
from tabular.large.spool import Spool
from tabular.readers.flat_totals import LABEL_COLUMNS, Labelled, rows_labelled_total
from tabular.readers.sheets import described
from tabular.storage import LARGE_DATA, LARGE_ORIGINS
from tabular.table import ROW_ROLES, Table
from tabular.values.threads import for_each_column

ValuesOf = Callable[[int, int, pa.Array], pa.Array]
"""From a piece's number, a column's position in the table and its cells there, to their values."""


def labelled_rows(spool: Spool, places: Sequence[int]) -> Labelled:
    rows, is_plain, start = [], [], 0
    for number, height in enumerate(spool.heights):
        columns = [pa.chunked_array([spool.cells(number, place)]) for place in places[:LABEL_COLUMNS]]
        found = rows_labelled_total(columns, opens=number == 0, closes=number == len(spool) - 1)
        rows.append(found.rows + start)
        is_plain.append(found.is_plain)
        start += height
    return Labelled(np.concatenate(rows), np.concatenate(is_plain))


def write_rows(
    empty: Table,
    spool: Spool,
    *,
    values_of: ValuesOf = lambda number, index, cells: cells,
    with_text: Collection[int] = (),
    total_rows: Positions,
    doubtful_rows: Positions,
) -> Table:
    """Fills a table that has no rows yet. The columns in `with_text` keep their cells' original text."""
    places = empty.source_columns
    moved, doubtful = spool.by_piece(total_rows), spool.by_piece(doubtful_rows)

    def frames_of(number: int) -> tuple[pa.Table, pa.Table]:
        def read(index: int) -> tuple[pa.Array, pa.Array]:
            cells = spool.cells(number, places[index])
            return cells, values_of(number, index, cells)

        rows = spool.source_rows(number)
        cells, values = zip(*for_each_column(read, len(places), len(rows)), strict=True)
        origins = {"row": rows, **{f"text.{index}": cells[index] for index in with_text}}
        if len(doubtful_rows):
            origins["role"] = np.zeros(len(rows), np.int8)
            origins["role"][doubtful[number]] = ROW_ROLES.index("total")
        return pa.table(list(values), schema=empty.data.schema), pa.table(origins)

    paths = spool.folder / LARGE_DATA, spool.folder / LARGE_ORIGINS
    totals: tuple[list[pa.Table], list[pa.Table]] = [], []
    with ExitStack() as stack:
        writers: list[pq.ParquetWriter] = []
        for number in range(len(spool)):
            frames = frames_of(number)
            # A small dictionary is given up early in a column of many values, where building it is wasted.
            writers = writers or [
                stack.enter_context(pq.ParquetWriter(path, frame.schema, dictionary_pagesize_limit=2**18))
                for path, frame in zip(paths, frames, strict=True)
            ]
            kept = np.ones(frames[0].num_rows, np.bool_)
            kept[moved[number]] = False
            for writer, frame, taken in zip(writers, frames, totals, strict=True):
                taken.append(frame.take(moved[number]))
                if kept.any():
                    writer.write_table(frame if kept.all() else frame.filter(kept))
    data, origins = map(ParquetFrame.open, paths)
    own_totals, totals_origins = (pa.concat_tables(parts).combine_chunks() for parts in totals)

    top = max(int(spool.source_rows(0)[0]) - empty.description.header_rows, 0)
    area = Area(top, min(places), int(spool.source_rows(len(spool) - 1)[-1]), max(places))
    source = empty.description.source.model_copy(update={"range": str(area)})
    table = described(empty, row_count=data.num_rows, source=source)
    return replace(table, data=data, totals=own_totals, origins={"df": origins, "totals": totals_origins})


def at_source_rows(table: Table, source_rows: Positions, stated_range: str | None) -> Table:
    """For a table that was read from an extract, whose row N is the file's row `source_rows[N]`."""

    def moved(origins: pa.Table) -> pa.Table:
        return pa.table(
            {
                name: source_rows[cells.to_numpy()] if name.split(".")[0] in ("row", "parts") else cells
                for name, cells in zip(origins.column_names, origins.columns, strict=True)
            }
        )

    about = table.description
    area = parse_range(about.source.range or "A1")
    top, bottom = source_rows.take([area.top, area.bottom or 0], mode="clip").tolist()
    return described(
        replace(table, origins={frame: moved(origins) for frame, origins in table.origins.items()}),
        source=about.source.model_copy(update={"range": str(area._replace(top=top, bottom=bottom))}),
        reading=about.reading.model_copy(update={"range": stated_range}),
    )
