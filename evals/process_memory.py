"""Caps and measures the memory of a process and all its descendants, on Linux."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_SAMPLE_SECONDS = 0.1
_CGROUPS = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Cap:
    """A control group below this process's own, so every limit that holds for this process still does."""

    folder: Path
    is_unified: bool

    @contextmanager
    def holding_new_processes(self) -> Iterator[None]:
        """A process stays in the group that it was started in."""
        (self.folder / "cgroup.procs").write_text(str(os.getpid()))
        try:
            yield
        finally:
            (self.folder.parent / "cgroup.procs").write_text(str(os.getpid()))

    def kills(self) -> int:
        """How many processes the kernel has ended to keep to the cap."""
        events = (self.folder / ("memory.events" if self.is_unified else "memory.oom_control")).read_text()
        return int(dict(map(str.split, events.splitlines())).get("oom_kill", 0))


@contextmanager
def memory_cap(mib: int) -> Iterator[Cap | None]:
    """None where this process may not make a control group."""
    cap = _own_group()
    try:
        if cap:
            cap.folder.mkdir()
            limit, swap = (
                ("max", "swap.max") if cap.is_unified else ("limit_in_bytes", "memsw.limit_in_bytes")
            )
            (cap.folder / f"memory.{limit}").write_text(str(mib * 2**20))
            if (cap.folder / f"memory.{swap}").exists():
                (cap.folder / f"memory.{swap}").write_text("0" if cap.is_unified else str(mib * 2**20))
        is_made = True
    except OSError:
        is_made = False
    try:
        yield cap if is_made else None
    finally:
        if cap:
            with suppress(OSError):
                cap.folder.rmdir()


def _own_group() -> Cap | None:
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    paths = {kinds: path.lstrip("/") for _, kinds, path in (line.split(":", 2) for line in lines)}
    name = f"tablewright-eval-{os.getpid()}"
    if "memory" in paths:
        return Cap(_CGROUPS / "memory" / paths["memory"] / name, is_unified=False)
    own = _CGROUPS / paths.get("", "")
    return Cap(own / name, is_unified=True) if (own / "cgroup.procs").exists() else None


class PeakMemory:
    """Samples the resident memory of this process's descendants. Shared pages count in each that has them."""

    def __init__(self) -> None:
        self._all = self._first = 0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> "PeakMemory":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def take(self) -> tuple[int, int]:
        """In MiB since the last call: the peak of them all together, and that of this process's own child."""
        self._sample()
        peaks, self._all, self._first = (self._all // 2**20, self._first // 2**20), 0, 0
        return peaks

    def _watch(self) -> None:
        while not self._stop.wait(_SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        family = _children(os.getpid())
        self._first = max([self._first, *map(_resident, family)])
        for process in family:
            family += _children(process)
        self._all = max(self._all, sum(map(_resident, family)))


def _children(process: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):
        for task in Path(f"/proc/{process}/task").iterdir():
            with suppress(OSError):
                children += map(int, (task / "children").read_text().split())
    return children


def _resident(process: int) -> int:
    try:
        return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0
