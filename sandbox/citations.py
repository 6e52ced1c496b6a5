"""Gathers what a trace found into the bounded records of `RunResult.used`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from sandbox import row_runs
from sandbox.frames import Source, Tables
from sandbox.records import CellsUsed
from sandbox.row_runs import MAX_PLAIN_RUNS, MAX_ROW_RUNS, Edges

_MAX_ENTRIES = 50

Role = Literal["value", "condition", "aside"]
"""An `aside` gave a filter something to compare with. It is cited only if nothing else in its frame is."""


@dataclass(frozen=True, eq=False)
class Cited:
    source: Source
    rows: "pd.Index[Any] | None"
    """Row positions in any order, or None where they are not known."""
    columns: frozenset[str] = frozenset()
    role: Role = "value"


@dataclass
class _Entry:
    edges: Edges | None
    values: set[str] = field(default_factory=set)
    conditions: set[str] = field(default_factory=set)
    only_chose: bool = True

    @property
    def run_count(self) -> int:
        return 0 if self.edges is None else len(self.edges) // 2


def _edges(rows: "pd.Index[Any] | None") -> Edges | None:
    if rows is None:
        return None
    if isinstance(rows, pd.RangeIndex) and abs(rows.step) == 1 and len(rows):
        return np.array([rows.min(), rows.max() + 1], np.int64)
    return row_runs.edges_of(rows.to_numpy(dtype=np.int64))


def _entries(citations: list[Cited]) -> list[_Entry]:
    """One for each different set of a frame's rows."""
    entries: dict[bytes | None, _Entry] = {}
    by_identity: dict[int, _Entry] = {}  # Thousands of columns can share one set of rows.
    for citation in [each for each in citations if each.role != "aside"] or citations:
        if id(citation.rows) not in by_identity:
            edges = _edges(citation.rows)
            key = None if edges is None else edges.tobytes()
            by_identity[id(citation.rows)] = entries.setdefault(key, _Entry(edges))
        entry = by_identity[id(citation.rows)]
        (entry.values if citation.role == "value" else entry.conditions).update(citation.columns)
        entry.only_chose &= citation.role != "value"
    return list(entries.values()) or [_Entry(None)]


def _as_one(entries: list[_Entry]) -> _Entry:
    sets = [each.edges for each in entries if each.edges is not None]
    return _Entry(
        row_runs.united(sets) if len(sets) == len(entries) else None,
        set().union(*(each.values for each in entries)),
        set().union(*(each.conditions for each in entries)),
        all(each.only_chose for each in entries),
    )


def _fit(frames: dict[Source, list[_Entry]]) -> None:
    """Past the limit, the most scattered frame's entries become one, and then that is left untraced."""

    def run_count(source: Source) -> int:
        return sum(entry.run_count for entry in frames[source])

    while sum(map(run_count, frames)) > MAX_ROW_RUNS:
        entries = frames[max(frames, key=run_count)]
        if len(entries) > 1:
            entries[:] = [_as_one(entries)]
        else:
            entries[0].edges = None


def cells_used(
    tables: Tables, read: Mapping[Source, set[str]], citations: Iterable[Cited]
) -> list[CellsUsed]:
    """`read` has every frame that was touched, with the columns that can affect the value."""
    by_source: dict[Source, list[Cited]] = {}
    for citation in sorted(citations, key=lambda each: each.role != "value"):
        by_source.setdefault(citation.source, []).append(citation)
    frames = {source: _entries(by_source.get(source, [])) for source in [*(by_source | dict(read))]}
    for entries in frames.values():
        if len(entries) > _MAX_ENTRIES:
            entries[:] = [_as_one(entries)]
    _fit(frames)
    # Where nothing else was read, as in a count of joined rows, the value is the rows that were chosen.
    has_value = not all(entry.only_chose for entries in frames.values() for entry in entries)
    used = []
    for source, entries in frames.items():
        steering = read.get(source, set()).difference(*(entry.values for entry in entries))
        for entry in entries:
            names = entry.values | entry.conditions | steering
            columns = [name for name in tables.columns(source) if name in names]
            values = [name for name in columns if name in entry.values]
            rows, packed = _sent_form(entry)
            used.append(CellsUsed(*source, columns, rows, values, entry.only_chose and has_value, packed))
    return used


def _sent_form(entry: _Entry) -> tuple[list[tuple[int, int]] | None, str | None]:
    if entry.edges is None:
        return None, None
    if entry.run_count > MAX_PLAIN_RUNS:
        return None, row_runs.packed(entry.edges)
    return row_runs.runs_of(entry.edges), None


def everything_in(tables: Tables, sources: Iterable[Source]) -> list[CellsUsed]:
    return [CellsUsed(*source, tables.columns(source), None) for source in sources]
