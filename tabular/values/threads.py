"""Works on long columns or blocks side by side. Arrow and NumPy let go of the interpreter while they do."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

_LEAST_ROWS = 100_000
# Each thread holds working copies of a column.
_MOST_THREADS = 4

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))


def for_each_column(work: Callable[[int], Result], count: int, rows: int) -> list[Result]:
    def work_and_release(index: int) -> Result:
        result = work(index)
        # A thread's allocator would keep its working copies, which the others can't reuse.
        pa.default_memory_pool().release_unused()
        return result

    return [*map(work, range(count))] if rows < _LEAST_ROWS else side_by_side(work_and_release, range(count))
