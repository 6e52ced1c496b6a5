"""Turns what a request sends into tables that graphs and runs can use."""

import asyncio
import base64
import json
import secrets
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from app.problems import ServiceError
from app.schemas.tables import Table, TableFields, TableInput
from app.store import ORIGINAL, Store, new_id
from graphs.known_table import KnownTable, TableContents
from sandbox.protocol import MAX_TABLES
from tabular.description import Reading
from tabular.parser_process import Parser
from tabular.table import Table as ReadTable
from tabular.table import column_names

OPEN_TABLES = 64


@dataclass(frozen=True)
class Upload:
    file: BinaryIO
    filename: str | None
    fields: TableFields
    format: str | None = None


Sent = Upload | TableInput


class Intake:
    def __init__(self, parser: Parser, scratch: Path) -> None:
        self._parser = parser
        self._scratch = scratch
        self.stored_contents = lru_cache(OPEN_TABLES)(TableContents)

    async def add(self, store: Store, upload: Upload) -> list[Table]:
        async with self._workspace() as workspace:
            found = await self._read(store, upload, workspace, expires_at=None)
            await asyncio.to_thread(_store_all, store, found)
        return [table for table, _ in found]

    @asynccontextmanager
    async def tables(
        self, store: Store, sent: Sequence[Sent], *, keep_until: datetime | None
    ) -> AsyncIterator[list[KnownTable]]:
        """Tables that aren't stored already are kept until `keep_until`, or only for the block."""
        async with self._workspace() as workspace:
            found: list[tuple[Table, Path]] = []
            for item in sent:
                found += await self._find(store, item, workspace, keep_until)
            if len(found) > MAX_TABLES:
                detail = (
                    f"The request holds {len(found)} tables, and the limit is {MAX_TABLES}. Name a sheet."
                )
                raise ServiceError("too_large", detail)
            if keep_until:
                fresh = [(table, folder) for table, folder in found if folder.is_relative_to(workspace)]
                await asyncio.to_thread(_store_all, store, fresh)
                found = [(table, store.table_folder(table.id)) for table, _ in found]
            known = [await self._open(table, folder, workspace) for table, folder in found]
            names = column_names([[table.name] for table in known])
            yield [replace(table, name=name) for table, name in zip(known, names, strict=True)]

    async def _open(self, table: Table, folder: Path, workspace: Path) -> KnownTable:
        load = TableContents if folder.is_relative_to(workspace) else self.stored_contents
        try:
            contents = await asyncio.to_thread(load, folder)
        except FileNotFoundError:
            raise ServiceError("not_found", f"The table {table.id} has been deleted.") from None
        return KnownTable(table.id, table.name, contents, table.caption, table.partial, table.metadata)

    async def _find(
        self, store: Store, item: Sent, workspace: Path, expires_at: datetime | None
    ) -> list[tuple[Table, Path]]:
        if isinstance(item, Upload) or item.id is None or item.reading:
            return await self._read(store, item, workspace, expires_at)
        table = await asyncio.to_thread(store.table, item.id)
        return [(table.model_copy(update=_overrides(item)), store.table_folder(item.id))]

    async def _read(
        self, store: Store, item: Sent, workspace: Path, expires_at: datetime | None
    ) -> list[tuple[Table, Path]]:
        folder = workspace / secrets.token_hex(8)
        original = folder / ORIGINAL
        filename, form, fields = await asyncio.to_thread(_write_original, store, item, original)
        reading = fields.reading or Reading()
        saved = await self._parser.parse(
            original, folder / "read", filename=filename, format=form, reading=reading
        )
        return await asyncio.to_thread(_describe, saved, original, fields, expires_at)

    @asynccontextmanager
    async def _workspace(self) -> AsyncIterator[Path]:
        workspace = self._scratch / secrets.token_hex(16)
        try:
            yield workspace
        finally:
            await asyncio.to_thread(shutil.rmtree, workspace, ignore_errors=True)


def _write_original(store: Store, item: Sent, path: Path) -> tuple[str | None, str | None, TableFields]:
    """Gives the file's name, its format and its fields."""
    path.parent.mkdir(parents=True)
    if isinstance(item, Upload):
        with path.open("wb") as target:
            shutil.copyfileobj(item.file, target)
        filename = (item.filename or "").replace("\\", "/").rpartition("/")[2][-200:]
        return filename or None, item.format, item.fields
    if item.id is not None and item.reading:
        stored = store.table(item.id)
        shutil.copyfile(store.table_folder(item.id) / ORIGINAL, path)
        reading = stored.reading.model_copy(update=item.reading.model_dump(exclude_unset=True))
        kept = stored.model_dump(include={"name", "caption", "metadata", "partial"})
        return (
            stored.source.file,
            item.format,
            TableFields.model_construct(**kept | _overrides(item), reading=reading),
        )
    try:
        if item.content_base64 is not None:
            path.write_bytes(base64.b64decode("".join(item.content_base64.split()), validate=True))
        elif item.content is not None:
            path.write_bytes(item.content.encode())
            # The text has been decoded already, so its encoding is no longer in question.
            reading = (item.reading or Reading()).model_copy(update={"encoding": "utf-8"})
            return None, item.format, item.model_copy(update={"reading": reading})
        else:
            _write_rows(item.columns or [], item.rows, path)
            return None, "json", item
    except (ValueError, RecursionError) as error:
        raise ServiceError("invalid_request", f"A table's content can't be decoded: {error}") from None
    return None, item.format, item


def _write_rows(columns: list[str], rows: object, path: Path) -> None:
    """Row by row, since one call of the encoder would hold the interpreter's lock throughout."""
    if not isinstance(rows, list):
        raise ServiceError("invalid_request", "rows: must be a list of rows")
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"columns": {encode(columns)}, "rows": [')
        for position, row in enumerate(rows):
            if not isinstance(row, list) or len(row) != len(columns):
                raise ServiceError(
                    "invalid_request", f"rows[{position}] must be a list of {len(columns)} values"
                )
            file.write("," * bool(position) + encode(row))
        file.write("]}")


def _overrides(fields: TableFields) -> dict[str, Any]:
    return fields.model_dump(include={"name", "caption", "metadata", "partial"}, exclude_none=True)


def _describe(
    folders: list[Path], original: Path, fields: TableFields, expires_at: datetime | None
) -> list[tuple[Table, Path]]:
    tables = []
    for folder in folders:
        try:
            (folder / ORIGINAL).hardlink_to(original)
        except OSError:
            shutil.copyfile(original, folder / ORIGINAL)
        described = dict(ReadTable.load(folder).description) | _overrides(fields)
        made = {"id": new_id("tbl"), "created_at": datetime.now(UTC), "expires_at": expires_at}
        tables.append(Table.model_validate(described | made))
    names = column_names([[table.name] for table in tables])
    return [
        (table.model_copy(update={"name": name}), folder)
        for table, name, folder in zip(tables, names, folders, strict=True)
    ]


def _store_all(store: Store, found: list[tuple[Table, Path]]) -> None:
    for table, folder in found:
        store.add_table(table, folder)
