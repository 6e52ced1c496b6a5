"""The data folder: the default home of the store, and scratch space that no crash leaves behind for long."""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from app.settings import StartError


class DataFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().absolute()
        self.process_id = secrets.token_hex(8)
        self.scratch = self.root / "scratch" / self.process_id
        self.dead_processes: list[str] = []
        """Those that were found to have left scratch space behind."""
        self._lock = _lock_of(self.scratch)

    def open(self) -> None:
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.scratch.parent.mkdir(exist_ok=True)
            self._lock.acquire()
            self.scratch.mkdir()
        except OSError as error:
            raise StartError(f"The data folder (TABLEWRIGHT_DATA_DIR) can't be written: {error}") from error
        # Other processes may share the folder. A scratch folder whose lock is free has lost its owner.
        for folder in self.scratch.parent.glob("*/"):
            if folder.is_dir() and folder != self.scratch:
                with suppress(Timeout), _lock_of(folder).acquire(timeout=0):
                    _remove(folder)
                    self.dead_processes.append(folder.name)

    def close(self) -> None:
        _remove(self.scratch)
        self._lock.release()


def _lock_of(scratch: Path) -> FileLock:
    return FileLock(scratch.with_suffix(".lock"), thread_local=False)


def _remove(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.with_suffix(".lock").unlink(missing_ok=True)
