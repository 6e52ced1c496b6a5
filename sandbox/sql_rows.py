"""Runs the probes of a statement, to find the rows of each table that its value rests on."""

import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from sandbox.citations import Role
from sandbox.large_tables import Scan
from sandbox.sql_probes import Manner, Plan, Probe, TooIntricate, manners_for
from sandbox.sql_trace import ROW_ID, Query

MAX_PROBED_ROWS = 1_000_000
"""That one probe may give, beyond as many as the tables in memory have."""
_FAILURES = (duckdb.Error, pa.ArrowException, MemoryError, OSError)


class Rows(NamedTuple):
    table: str
    """In lower case."""
    positions: "pd.Index[Any] | None"
    role: Role


@dataclass(frozen=True)
class RowFinder:
    query: Query
    tables: Mapping[str, pa.Table | Scan]
    """By name, in lower case. They are in sight already."""
    result: pa.Table
    show: Callable[[str, pa.Table | Scan], None]
    hide: Callable[[str], object]
    fetch: Callable[[str, int], pa.Table]
    deadline: float
    """No probe starts after it."""

    def rows(self) -> list[Rows]:
        """A table that is left out was not traced."""
        found: list[Rows] = []
        for manner in manners_for(self.query) if self.query.is_traceable() else ():
            with contextlib.suppress(TooIntricate, RecursionError, *_FAILURES):
                found = self._rows_by(manner)
                if all(each.positions is not None for each in found):
                    break
        return found

    def _rows_by(self, manner: Manner) -> list[Rows]:
        has_large = any(isinstance(table, Scan) for table in self.tables.values())
        plan = Plan(self.query, set(self.tables), manner, lists_ids=not has_large)
        cited = {each.table for probe in plan.probes if probe.role != "aside" for each in probe.ids}
        wanted = [
            probe for probe in plan.probes if probe.role != "aside" or {i.table for i in probe.ids} - cited
        ]
        with contextlib.ExitStack() as shown:
            for view in plan.views if any(probe.statement for probe in wanted) else ():
                self.show(view.column, _numbered(self.tables[view.table], view.column))
                shown.callback(self.hide, view.column)
            return [rows for probe in wanted for rows in self._rows_of(probe)]

    def _rows_of(self, probe: Probe) -> list[Rows]:
        every = [
            Rows(each.table, pd.RangeIndex(self.tables[each.table].num_rows), probe.role)
            for each in probe.ids
        ]
        if probe.statement is None:
            return every
        found = None
        if time.monotonic() < self.deadline:
            with contextlib.suppress(*_FAILURES):
                found = self._run(probe.statement, probe.repeats_result)
        if found is None:
            return [rows._replace(positions=None) for rows in every]
        columns = found.columns[found.num_columns - len(every) :]
        return [
            # That a row has no match is shown only by all the others.
            rows if len(ids) == ids.null_count > 0 else rows._replace(positions=_index(ids))
            for rows, ids in zip(every, columns, strict=True)
        ]

    def _run(self, statement: str, repeats_result: bool) -> pa.Table | None:
        most = MAX_PROBED_ROWS + sum(
            each.num_rows for each in self.tables.values() if not isinstance(each, Scan)
        )
        most = self.result.num_rows if repeats_result else most
        found = self.fetch(statement, most)
        if found.num_rows > most:
            return None
        if not repeats_result:
            return found
        # A tie under LIMIT may fall differently the second time.
        own = [
            each for name, each in zip(found.schema.names, found.columns, strict=True) if ROW_ID not in name
        ]
        is_same = len(own) == self.result.num_columns and all(
            map(pa.ChunkedArray.equals, self.result.columns, own)
        )
        return found if is_same else None


def _numbered(table: pa.Table | Scan, name: str) -> pa.Table | Scan:
    if isinstance(table, Scan):
        return table.numbered(name)
    return table.append_column(name, pa.array(np.arange(table.num_rows)))


def _index(ids: pa.ChunkedArray) -> "pd.Index[Any]":
    return pd.Index(np.asarray(ids.drop_null(), np.int64))
