"""Answers what a table is asked about its rows' origins, where those are too many for memory."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from tabular.addresses import runs
from tabular.large.frames import ParquetColumn, ParquetFrame

MAX_RUNS = 1000

Runs = Sequence[tuple[int, int]]


def source_runs(origins: ParquetFrame, rows: Runs | None) -> list[tuple[int, int]]:
    """The source rows of these rows, as runs. Past MAX_RUNS, the last run covers all the rest."""
    stretches = list(_stretches(origins.column("row"), rows))
    found: list[tuple[int, int]] = []
    for stretch in stretches:
        ends = stretch[0].as_py(), stretch[-1].as_py()
        is_unbroken = ends[1] - ends[0] + 1 == len(stretch)
        for own in [[ends]] if is_unbroken else (runs(np.asarray(piece)) for piece in stretch.iterchunks()):
            if found and own[0][0] == found[-1][1] + 1:
                own[0] = found.pop()[0], own[0][1]
            found += own
            if len(found) > MAX_RUNS:
                return [*found[: MAX_RUNS - 1], (found[MAX_RUNS - 1][0], stretches[-1][-1].as_py())]
    return found


def mixes_roles(origins: ParquetFrame, rows: Runs | None) -> bool:
    """Whether these rows hold both data and a total in doubt."""
    seen: set[int] = set()
    for stretch in _stretches(origins.column("role"), rows) if "role" in origins.column_names else ():
        for piece in stretch.iterchunks():
            seen.update(pc.unique(piece).to_pylist())
            if len(seen) > 1:
                return True
    return False


def _stretches(column: ParquetColumn, rows: Runs | None) -> Iterator[ParquetColumn]:
    """In order, and with no row twice."""
    done = 0
    for first, last in sorted([(0, len(column) - 1)] if rows is None else rows):
        if not 0 <= first <= last < len(column):
            raise IndexError(f"A run of rows lies outside the frame's {len(column)} rows.")
        if last >= done:
            yield column[max(first, done) : last + 1]
            done = last + 1
