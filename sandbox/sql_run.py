"""Runs one read-only DuckDB statement."""

import contextlib
import functools
import time
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from sandbox.citations import Cited, cells_used
from sandbox.failures import Unusable
from sandbox.frames import Source, Tables
from sandbox.large_tables import LargeTable, Scan
from sandbox.records import Limits, RunResult
from sandbox.sql_rows import RowFinder, Rows
from sandbox.sql_trace import ROW_ID, Query
from sandbox.values import Renderer
from sandbox.widening import widen

_QUERIES = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # PIVOT is typed MULTI.
BATCH_ROWS = 2048


@functools.cache
def connection() -> duckdb.DuckDBPyConnection:
    """Opened in the parent, empty and with no threads, so that each fork has its own at no cost."""
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "python_enable_replacements": False,
            "threads": 1,
            "async_threads": 0,
            "temp_directory": "",
        }
    )
    database.execute("SET TimeZone = 'UTC'")
    database.execute("SET enable_external_access = false")
    return database


def lock_down(memory_mib: int) -> None:
    connection().execute(f"SET memory_limit = '{memory_mib:d}MiB'")
    connection().execute("SET allowed_configs = ['TimeZone']; SET lock_configuration = true")


def keep_time_like(shown: Iterable[pa.DataType]) -> None:
    """Days and hours are those of the columns' own zone, as in pandas. Where they have several, of UTC."""
    zones = {kind.tz for kind in shown if pa.types.is_timestamp(kind) and kind.tz}
    if len(zones) == 1 and (zone := zones.pop()) != "UTC":
        connection().execute("SET TimeZone = ?", [f"GMT{zone}" if zone[0] in "+-" else zone])


class _Stream:
    """Handed a pyarrow table itself, DuckDB would scan it through pyarrow's threads, and a run has none."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__()

    def __arrow_c_schema__(self) -> object:
        return self._table.schema.__arrow_c_schema__()


def show(name: str, table: pa.Table | Scan) -> None:
    connection().register(name, table if isinstance(table, Scan) else _Stream(table))


def select_columns(table: pa.Table | LargeTable, columns: list[str]) -> pa.Table | Scan:
    if isinstance(table, LargeTable):
        return Scan(table, columns)
    if not columns:  # DuckDB needs a column to count the rows of.
        return pa.table({"": pa.nulls(table.num_rows)})
    return pa.table([widen(table.column(name)) for name in columns], names=columns)


def _fetch(statement: str, max_rows: int) -> pa.Table:
    """Stops at the first batch past `max_rows`."""
    database = connection()
    # The parser types a DELETE inside a WITH as a SELECT; the transaction refuses it.
    database.execute("BEGIN TRANSACTION READ ONLY")
    try:
        relation = database.sql(statement)
        if relation is None:
            raise Unusable("The statement gave no rows or columns. Write one SELECT.")
        batches, count = [], 0
        with relation.to_arrow_reader(BATCH_ROWS) as reader:
            for batch in reader:
                batches.append(batch)
                if (count := count + batch.num_rows) > max_rows:
                    break
            return with_plain_offsets(pa.Table.from_batches(batches, reader.schema))
    finally:
        database.execute("ROLLBACK")


def with_plain_offsets(table: pa.Table) -> pa.Table:
    """DuckDB knows an offset only as GMT+01:00, and Arrow only as +01:00."""
    for place, field in enumerate(table.schema):
        if pa.types.is_timestamp(kind := field.type) and (kind.tz or "").startswith(("GMT+", "GMT-")):
            plain = table.column(place).cast(pa.timestamp(kind.unit, kind.tz.removeprefix("GMT")))
            table = table.set_column(place, field.name, plain)
    return table


def sources_by_name(tables: Tables) -> dict[str, Source]:
    names = {name: Source(name, "df") for name in tables.names if name.lower() not in ("", "df", "totals")}
    return names | tables.first_table()


def run_sql(code: str, tables: Tables, limits: Limits) -> RunResult:
    try:
        return _run(code, tables, limits)
    finally:  # The parent rehearses on this connection, and its made-up rows must not reach a run.
        for name in sources_by_name(tables):
            connection().unregister(name)
        connection().execute("SET TimeZone = 'UTC'")


def _run(code: str, tables: Tables, limits: Limits) -> RunResult:
    database, started = connection(), time.monotonic()
    statements = database.extract_statements(code)
    if len(statements) != 1:
        raise Unusable(f"A SQL run takes exactly one statement, and this has {len(statements)}.")
    if statements[0].type not in _QUERIES:
        raise Unusable(f"A SQL run only reads: write a SELECT, not {statements[0].type.name}.")
    query = Query(database, code)
    sources = query.tables(sources_by_name(tables))
    if len({name.lower() for name in sources}) < len(sources):
        raise Unusable("Two tables' names differ only in letter case, which SQL ignores. Rename one.")
    # DuckDB is shown only the columns that will be cited, so no other column can affect the value.
    read = {source: query.columns(tables, source) for source in sources.values()}
    shown = {name: select_columns(tables.arrow[source], read[source]) for name, source in sources.items()}
    keep_time_like(tables.arrow[s].schema.field(name).type for s, names in read.items() for name in names)
    try:
        for name, table in shown.items():
            show(name, table)
        found, rows = _fetch_with_rows(query, code, shown, limits.output_items)
    except (duckdb.BinderException, duckdb.CatalogException):
        # Again with everything in sight, so that the error suggests the names that were meant.
        for name, source in sources_by_name(tables).items():
            if columns := tables.columns(source):
                table = tables.arrow[source]
                show(name, Scan(table, columns) if isinstance(table, LargeTable) else table)
        database.sql(code)
        raise

    # Tracing rows takes more queries, which must not cost the run its value.
    can_wait = time.monotonic() - started < limits.seconds / 5
    is_cut = found.num_rows > limits.output_items
    count = _row_count(code, shown) if can_wait and is_cut else None
    traced = [] if rows is None or is_cut else [Rows(query.simple_table() or "", rows, "value")]
    if can_wait and len(traced) < len(sources):
        traced = _trace_rows(query, shown, found, deadline=started + limits.seconds * 2 / 5) or traced
    citations = [
        citation
        for name, source in sources.items()
        for citation in _citations(source, query.value_columns(read[source]), traced, name.lower())
    ]
    used = cells_used(tables, {source: set(columns) for source, columns in read.items()}, citations)
    result = replace(_render(found, tables, read, limits), used=used)
    if result.truncated and result.row_count is not None:
        is_whole = found.num_rows <= limits.output_items
        result = replace(result, row_count=found.num_rows if is_whole else count)
    return result


def _row_count(code: str, shown: dict[str, pa.Table | Scan]) -> int | None:
    for name, table in shown.items():
        show(name, table)
    with contextlib.suppress(duckdb.Error, pa.ArrowException, MemoryError, OSError):
        return len(connection().sql(code))
    return None


def _fetch_with_rows(
    query: Query, code: str, shown: dict[str, pa.Table | Scan], max_rows: int
) -> tuple[pa.Table, "pd.Index[Any] | None"]:
    """There may be no time to scan a large table twice, so its rows are traced at once where they can be."""
    for name, table in shown.items():
        is_simple = name.lower() == query.simple_table() and not query.may_read_unnamed_columns()
        if isinstance(table, Scan) and is_simple and (statement := query.with_row_ids()):
            names = connection().sql(code).columns
            show(name, table.numbered(ROW_ID))
            with contextlib.suppress(duckdb.BinderException):  # As it will for an aggregate.
                *columns, rows = _fetch(statement, max_rows).columns
                return pa.table(columns, names=names), pd.Index(rows.to_numpy())
            show(name, table)
    return _fetch(code, max_rows), None


def _trace_rows(
    query: Query, shown: dict[str, pa.Table | Scan], found: pa.Table, deadline: float
) -> list[Rows]:
    for name, table in shown.items():
        show(name, table)
    tables = {name.lower(): table for name, table in shown.items()}
    with contextlib.suppress(Exception):  # A statement that defeats the tracer still has its value.
        return RowFinder(query, tables, found, show, connection().unregister, _fetch, deadline).rows()
    return []


def _citations(source: Source, values: frozenset[str], traced: list[Rows], name: str) -> list[Cited]:
    own = [rows for rows in traced if rows.table == name] or [Rows(name, None, "value")]
    return [
        Cited(
            source, rows.positions, values, "condition" if rows.role == "value" and not values else rows.role
        )
        for rows in own
    ]


def plain_cells(column: pa.ChunkedArray) -> list[Any]:
    cells: list[Any] = widen(column).to_pylist()
    return [_interval(cell) for cell in cells] if pa.types.is_interval(column.type) else cells


def _interval(span: Any) -> Any:
    if span is None:
        return None
    rest = pd.Timedelta(days=span.days, microseconds=span.nanoseconds // 1000)
    return f"{span.months} months {rest}".removesuffix(" 00:00:00") if span.months else rest


def _render(found: pa.Table, tables: Tables, read: dict[Source, list[str]], limits: Limits) -> RunResult:
    @functools.cache
    def has_time(_: Hashable) -> bool:
        return tables.has_time_of_day((source, name) for source, columns in read.items() for name in columns)

    renderer, columns = Renderer(limits, has_time), [plain_cells(column) for column in found.columns]
    if len(columns) > 1:
        return renderer.render_rows(found.schema.names, columns)
    return renderer.render(columns[0][0] if found.num_rows == 1 else columns[0])
