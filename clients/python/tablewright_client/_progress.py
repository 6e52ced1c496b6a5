"""A job's progress bar."""

import sys
import time
from typing import Any

from tablewright_client._models.jobs import Job
from tablewright_client._notebook import display, in_notebook

WIDTH = 30


class ProgressBar:
    """Redrawn in place in a terminal or a notebook. Elsewhere it is a line for each change, if `wanted`."""

    def __init__(self, wanted: bool | None) -> None:
        self._in_notebook = in_notebook()
        self._in_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._wanted = self._in_notebook or self._in_terminal if wanted is None else wanted
        self._started = time.monotonic()
        self._shown: tuple[int, str] | None = None
        self._output: Any = None

    def update(self, job: Job) -> None:
        if not self._wanted:
            return
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        filled = WIDTH * job.done // max(job.total, 1)
        words = f"{job.done:,}/{job.total:,} {minutes}:{seconds:02}"
        line = f"[{'#' * filled:-<{WIDTH}}] {words} {job.status}"
        if self._in_notebook:
            html = f'<progress value="{job.done}" max="{job.total}"></progress> {words}'
            bundle = {"text/plain": line, "text/html": html}
            if self._output is None:
                self._output = display(bundle, display_id=True)
            else:
                self._output.update(bundle, raw=True)
        elif self._in_terminal:
            print(f"\r{line}  ", end="", file=sys.stderr, flush=True)
        elif self._shown != (job.done, job.status):
            print(line, file=sys.stderr, flush=True)
        self._shown = (job.done, job.status)

    def close(self) -> None:
        if self._shown and self._in_terminal and not self._in_notebook:
            print(file=sys.stderr)
