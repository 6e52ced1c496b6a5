"""Where folders of files are kept, and the default: the data folder."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from app.storage.records import Folder


class Files(Protocol):
    def check(self) -> None:
        """Raises ServiceError or OSError unless files can be kept."""

    def exists(self) -> bool:
        """Whether the folder or the bucket is there. Changes nothing."""

    def put(self, folder: Folder, source: Path) -> None:
        """Once this returns, the files outlive a crash. `source` is left as it was."""

    def get(self, folder: Folder, target: Path) -> None:
        """Raises FileNotFoundError if the folder is gone."""

    def remove(self, folder_id: str) -> None:
        """Whatever there is of it, which may be nothing, or a part."""

    def in_place(self, folder_id: str) -> Path | None:
        """Where it can be read without a copy."""


class LocalFiles:
    def __init__(self, root: Path) -> None:
        self._root = root

    def check(self) -> None:
        self._root.mkdir(exist_ok=True)
        _sync(self._root.parent)

    def exists(self) -> bool:
        return self._root.is_dir()

    def put(self, folder: Folder, source: Path) -> None:
        target = self.in_place(folder.id)
        link_files(folder, source, target)
        for path in (*target.rglob("*"), target, target.parent, self._root):
            _sync(path)

    def get(self, folder: Folder, target: Path) -> None:
        link_files(folder, self.in_place(folder.id), target)

    def remove(self, folder_id: str) -> None:
        # Another process may be removing it too.
        while (folder := self.in_place(folder_id)).exists():
            with suppress(FileNotFoundError):
                shutil.rmtree(folder)

    def in_place(self, folder_id: str) -> Path:
        return self._root / folder_id[-2:] / folder_id


def link_files(folder: Folder, source: Path, target: Path) -> None:
    for name in folder.sizes:
        link_file(source / name, target / name)


def link_file(source: Path, target: Path) -> None:
    """Copies where the file system can't link."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
