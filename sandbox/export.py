"""Sends a program's whole result from its run, in batches of rows, with cells as an answer gives them."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from sandbox import failures, sql_run
from sandbox.failures import Unusable
from sandbox.frames import Tables
from sandbox.pandas_run import PandasRun
from sandbox.parts import NamedParts
from sandbox.protocol import MAX_BATCH_BYTES, Batch, Request, Wanted, encoded
from sandbox.records import RunResult
from sandbox.sql_trace import Query
from sandbox.values import Renderer, names_and_rows

_BATCH_CELLS = 20_000
_Rows = tuple[list[str], Iterable[Sequence[Any]]]


def export(request: Request, tables: Tables, write: Callable[[bytes], None]) -> None:
    """After the batches comes a `RunResult`, which has no value and says whether they are all there."""
    renderer = Renderer(replace(request.limits, output_items=sys.maxsize - 1), has_time=lambda _: False)
    try:
        for piece, (names, rows) in enumerate(_results(request, tables)):
            plain = ([renderer.cell(cell) for cell in row] for row in rows)
            size = max(1, _BATCH_CELLS // max(1, len(names)))
            write(encoded(Batch(piece, names, [])))  # A result may have no rows.
            while batch := list(itertools.islice(plain, size)):
                _write_in_fitting_lines(Batch(piece, names, batch), write)
        result = RunResult()
    except BaseException as error:
        result = RunResult(failure=failures.describe(error, request.limits))
    write(encoded(result))


def _write_in_fitting_lines(batch: Batch, write: Callable[[bytes], None]) -> None:
    if len(line := encoded(batch)) <= MAX_BATCH_BYTES:
        write(line)
    elif half := len(batch.rows) // 2:
        _write_in_fitting_lines(batch._replace(rows=batch.rows[:half]), write)
        _write_in_fitting_lines(batch._replace(rows=batch.rows[half:]), write)
    else:
        raise Unusable(f"One row of the result takes more than {MAX_BATCH_BYTES // 2**20} MiB.")


def _results(request: Request, tables: Tables) -> Iterator[_Rows]:
    if request.language == "sql":
        yield _query(request.code, tables)
        return
    value = PandasRun(request.code, tables, request.limits).value()
    for wanted in itertools.starmap(Wanted, request.export):
        yield names_and_rows(_chosen(value, wanted.part), labelled=wanted.is_table)


def _chosen(value: Any, part: int | None) -> Any:
    if not isinstance(value, NamedParts):
        return value
    results = list(value.results.values())
    return pd.DataFrame([results], dtype=object) if part is None else results[part]


def _query(code: str, tables: Tables) -> _Rows:
    """Shows DuckDB the tables just as the answer's run did, so that the rows come in the same order."""
    database = sql_run.connection()
    query, kinds = Query(database, code), []
    for name, source in query.tables(sql_run.sources_by_name(tables)).items():
        table, columns = tables.arrow[source], query.columns(tables, source)
        sql_run.show(name, sql_run.select_columns(table, columns))
        kinds += [table.schema.field(column).type for column in columns]
    sql_run.keep_time_like(kinds)
    database.execute("BEGIN TRANSACTION READ ONLY")
    reader = database.sql(code).to_arrow_reader(sql_run.BATCH_ROWS)
    pieces = (sql_run.with_plain_offsets(pa.Table.from_batches([batch])) for batch in reader)
    rows = (row for piece in pieces for row in zip(*map(sql_run.plain_cells, piece.columns), strict=True))
    return reader.schema.names, rows
