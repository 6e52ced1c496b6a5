"""Sets of rows as runs, and the packed form in which many runs leave a run's process."""

import base64
import zlib

import numpy as np
import numpy.typing as npt

MAX_ROW_RUNS = 500_000
"""For all of a run's evidence together. It holds any one choice of rows from a table of a million."""
MAX_PLAIN_RUNS = 200

Edges = npt.NDArray[np.int64]
"""Ascending: the first row of each run, then the row just past it."""
_STEP = np.dtype("<u4")


def edges_of(positions: npt.NDArray[np.int64]) -> Edges:
    """`positions` may repeat, and be in any order."""
    if not len(positions):
        return np.empty(0, np.int64)
    steps = np.diff(positions)
    if (steps < 0).any():
        positions = np.sort(positions)
        steps = np.diff(positions)
    breaks = np.flatnonzero(steps > 1)
    edges = np.empty(2 * len(breaks) + 2, np.int64)
    edges[0], edges[-1] = positions[0], positions[-1] + 1
    edges[1:-1:2], edges[2::2] = positions[breaks] + 1, positions[breaks + 1]
    return edges


def edges_of_runs(runs: list[tuple[int, int]]) -> Edges:
    edges = np.fromiter((end for run in runs for end in run), np.int64, 2 * len(runs))
    edges[1::2] += 1
    return edges


def runs_of(edges: Edges) -> list[tuple[int, int]]:
    """Both ends included."""
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist(), strict=True))


def united(sets: list[Edges]) -> Edges:
    if len(sets) == 1:
        return sets[0]
    every = np.concatenate([np.empty(0, np.int64), *sets])
    if not len(every):
        return every
    starts, stops = np.sort(every[::2]), np.sort(every[1::2])
    is_apart = starts[1:] > stops[:-1]
    return np.column_stack([starts[np.r_[True, is_apart]], stops[np.r_[is_apart, True]]]).ravel()


def size_of(edges: Edges) -> int:
    return int((edges[1::2] - edges[::2]).sum())


def holds(edges: Edges, positions: npt.NDArray[np.int64]) -> npt.NDArray[np.bool_]:
    return np.asarray(edges.searchsorted(positions, "right") % 2 == 1)


def positions_of(edges: Edges, start: int = 0, stop: int | None = None) -> npt.NDArray[np.int64]:
    """The rows in ascending order, or a slice of them."""
    ends = np.cumsum(edges[1::2] - edges[::2])
    size = size_of(edges)
    wanted = np.arange(start, size if stop is None else min(stop, size))
    run = ends.searchsorted(wanted, "right")
    return np.asarray(edges[1::2][run] - (ends[run] - wanted), np.int64)


def packed(edges: Edges) -> str:
    """The lengths of the gaps and runs in turn, deflated."""
    steps = np.diff(edges, prepend=0).astype(_STEP)
    return base64.b64encode(zlib.compress(steps.tobytes(), 1)).decode()


def unpacked(text: str, most_runs: int) -> Edges:
    """Raises ValueError for anything that `packed` would not have written, or for too many runs."""
    inflater, most_bytes = zlib.decompressobj(), 2 * _STEP.itemsize * max(most_runs, 0)
    try:
        data = inflater.decompress(base64.b64decode(text, validate=True), most_bytes + 1)
    except zlib.error as error:
        raise ValueError("the packed rows can't be read") from error
    if len(data) > most_bytes or not inflater.eof:
        raise ValueError("the packed rows are too many, or cut short")
    steps = np.frombuffer(data, _STEP)
    if len(steps) % 2 or not steps[1:].all():
        raise ValueError("the packed rows are not runs")
    return np.cumsum(steps, dtype=np.int64)
