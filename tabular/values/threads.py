"""Works on long columns side by side. Arrow and NumPy let go of the interpreter while they do."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_LEAST_ROWS = 100_000
# Each thread holds working copies of a column.
_MOST_THREADS = 4

Result = TypeVar("Result")


def for_each_column(work: Callable[[int], Result], count: int, rows: int) -> list[Result]:
    if rows < _LEAST_ROWS:
        return list(map(work, range(count)))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, range(count)))
