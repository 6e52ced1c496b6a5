"""Gathers what a trace found into the bounded records of `RunResult.used`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sandbox.frames import Source, Tables
from sandbox.records import MAX_ROW_RUNS, CellsUsed

_MAX_ENTRIES = 50

Runs = tuple[tuple[int, int], ...] | None


@dataclass(frozen=True, eq=False)
class Citation:
    source: Source
    rows: "pd.Index[Any] | None"
    """Row positions in any order, or None where they are not known."""
    columns: frozenset[str] = frozenset()


def _runs(rows: "pd.Index[Any] | None", row_count: int) -> Runs:
    """None also where the runs are too many: widening them would cite rows that were not used."""
    if rows is None:
        return None
    if isinstance(rows, pd.RangeIndex) and abs(rows.step) == 1 and len(rows):
        return ((int(rows.min()), int(rows.max())),)
    cited = np.zeros(row_count + 2, dtype=bool)
    cited[1:-1][rows.to_numpy(dtype=np.intp)] = True
    edges = np.flatnonzero(cited[1:] != cited[:-1])
    if len(edges) > 2 * MAX_ROW_RUNS:
        return None
    return tuple((first, past - 1) for first, past in edges.reshape(-1, 2).tolist())


def cells_used(
    tables: Tables, read: Mapping[Source, set[str]], citations: Iterable[Citation]
) -> list[CellsUsed]:
    """`read` has every frame that was touched, with the columns that can affect the value."""
    groups: dict[tuple[Source, Runs], set[str]] = {}
    runs_of: dict[tuple[Source, int], Runs] = {}  # Thousands of columns can share one set of rows.
    for citation in list(citations):
        key = citation.source, id(citation.rows)
        if key not in runs_of:
            runs_of[key] = _runs(citation.rows, tables.arrow[citation.source].num_rows)
        groups.setdefault((citation.source, runs_of[key]), set()).update(citation.columns)
    used = []
    for source in dict.fromkeys([*(source for source, _ in groups), *read]):
        entries = {runs: names for (owner, runs), names in groups.items() if owner == source}
        valued = set().union(*entries.values())
        if not entries or len(entries) > _MAX_ENTRIES:
            entries = {None: valued}
        steering = read.get(source, set()) - valued
        order = tables.columns(source)
        for runs, names in entries.items():
            columns = [name for name in order if name in names or name in steering]
            rows = None if runs is None else list(runs)
            used.append(CellsUsed(*source, columns, rows, [name for name in columns if name in names]))
    return used


def everything_in(tables: Tables, sources: Iterable[Source]) -> list[CellsUsed]:
    return [CellsUsed(*source, tables.columns(source), None) for source in sources]
