"""The tables that this process has at hand: in memory and, when the storage is remote, on its disk."""

import asyncio
import secrets
import shutil
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from app.storage.files import Files, link_files
from app.storage.folders import Folders
from app.storage.records import Folder
from graphs.known_table import TableContents

MAX_LOADED = 64
MAX_COPIES = 4096


@dataclass
class _Entry:
    folder: Folder
    path: Path
    copied_bytes: int
    """0 for a folder that is read in place."""
    users: int = 0
    loading: asyncio.Task[TableContents] | None = None

    @property
    def idle(self) -> bool:
        return not self.users and (self.loading is None or self.loading.done())


class OpenTables:
    """The least recently used go first. A table in use always stays, even if that passes the limit."""

    def __init__(self, files: Files, folders: Folders, copies: Path, max_bytes: int) -> None:
        self._files = files
        self._folders = folders
        self._copies = copies
        self._max_bytes = max_bytes
        self._entries: OrderedDict[str, _Entry] = OrderedDict()

    @asynccontextmanager
    async def open(self, folder: Folder, just_saved: Path | None = None) -> AsyncIterator[TableContents]:
        """`just_saved` has the same files, which spares fetching them."""
        entry = self._entries.get(folder.id) or self._enter(folder)
        self._entries.move_to_end(folder.id)
        entry.users += 1
        try:
            if entry.loading is None:
                await self._trim()
            if entry.loading is None:
                entry.loading = asyncio.create_task(asyncio.to_thread(self._load, entry, just_saved))
            loading = entry.loading
            try:
                contents = await asyncio.shield(loading)
            except Exception:
                if entry.loading is loading:
                    entry.loading = None
                raise
            try:
                yield contents
            except Exception:
                await self._check_still_there(entry)
                raise
            await self._check_still_there(entry)
        finally:
            entry.users -= 1
            if entry.copied_bytes:
                await self._trim()

    async def drop_deleted(self) -> None:
        """Whichever process deleted them."""
        ids = list(self._entries)
        kept = await asyncio.to_thread(self._folders.kept, ids) if ids else set()
        deleted = (self._entries.get(id) for id in ids if id not in kept)
        await self._drop([entry for entry in deleted if entry and entry.idle])

    async def _check_still_there(self, entry: _Entry) -> None:
        """Files that were deleted under a program make it fail, or mislead, in ways that hide the cause."""

        def check() -> None:
            with self._folders.explaining_absence(entry.folder.id):
                for name in entry.folder.sizes:
                    (entry.path / name).stat()

        if not entry.copied_bytes:
            await asyncio.to_thread(check)

    def _enter(self, folder: Folder) -> _Entry:
        if path := self._files.in_place(folder.id):
            entry = _Entry(folder, path, 0)
        else:
            # A name of its own, since an earlier copy may still be on its way out.
            entry = _Entry(folder, self._copies / secrets.token_hex(16), sum(folder.sizes.values()))
        self._entries[folder.id] = entry
        return entry

    def _load(self, entry: _Entry, just_saved: Path | None) -> TableContents:
        with self._folders.explaining_absence(entry.folder.id):
            if entry.copied_bytes and not entry.path.exists():
                try:
                    if just_saved:
                        link_files(entry.folder, just_saved, entry.path)
                    else:
                        self._files.get(entry.folder, entry.path)
                except Exception:
                    shutil.rmtree(entry.path, ignore_errors=True)
                    raise
            return TableContents(entry.path)

    async def _trim(self) -> None:
        entries = list(self._entries.values())
        for entry in entries[:-MAX_LOADED]:
            if entry.idle:
                entry.loading = None
        spare_bytes = self._max_bytes - sum(entry.copied_bytes for entry in entries)
        leaving: list[_Entry] = []
        for entry in entries:
            crowded = spare_bytes < 0 or len(entries) - len(leaving) > MAX_COPIES
            if entry.idle and (crowded or not (entry.copied_bytes or entry.loading)):
                leaving.append(entry)
                spare_bytes += entry.copied_bytes
        await self._drop(leaving)

    async def _drop(self, leaving: list[_Entry]) -> None:
        for entry in leaving:
            del self._entries[entry.folder.id]
        if copies := [entry.path for entry in leaving if entry.copied_bytes]:
            await asyncio.shield(asyncio.to_thread(_remove_all, copies))


def _remove_all(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
