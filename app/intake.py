"""Turns what a request sends into tables that graphs and runs can use."""

import asyncio
import base64
import json
import secrets
import shutil
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

from app.finding.gist import gist_of
from app.fingerprints import code_digest, digest, file_digest
from app.ids import STACK, new_id, not_found
from app.problems import ServiceError
from app.schemas.tables import Table, TableFields, TableInput, Tables
from app.stacks import stack_name, stack_of
from app.storage.records import ORIGINAL, Arrival, Folder, StoredTable
from graphs.known_table import KnownTable, TableContents
from sandbox.protocol import MAX_TABLES
from tabular.description import Description, Reading
from tabular.parser_process import Parser
from tabular.stacking import Unstackable
from tabular.table import Table as ReadTable
from tabular.table import column_names

if TYPE_CHECKING:  # `tablewright ask` has no store, and doesn't wait for the database's libraries.
    from app.storage.store import Store

Result = TypeVar("Result")


@dataclass(frozen=True)
class Upload:
    file: BinaryIO
    filename: str | None
    fields: TableFields
    format: str | None = None


Sent = Upload | TableInput


@dataclass(frozen=True)
class Taken:
    known: KnownTable
    content_key: str
    """Equal for the same table of the same bytes, read the same way."""


@dataclass(frozen=True)
class _Found:
    """In the store, or in the request's workspace, or both."""

    table: Table
    content_key: str
    stored: Folder | None
    saved: Path | None


@dataclass(frozen=True)
class _Stack:
    id: str
    name: str
    members: list[_Found]
    partial: bool


class CannotStack(ServiceError):
    def __init__(self, cause: str) -> None:
        super().__init__("invalid_request", f"These tables can't be read as one: {cause}.")
        self.cause = cause


class Intake:
    def __init__(self, parser: Parser, scratch: Path) -> None:
        self._parser = parser
        self._scratch = scratch
        self._reader_version = digest(code_digest("tabular"), parser.limits.large_bytes)

    async def add(self, store: "Store", upload: Upload, replaces: dict[str, Any] | None = None) -> Tables:
        """The tables that have the metadata `replaces` go when the new ones come, and only then."""
        describe = partial(_describe, None)
        async with self._workspace() as workspace:
            found, replaced = await self._read(
                store, upload, workspace, describe, keep=True, replaces=replaces
            )
        if replaced:
            await store.open_tables.drop_deleted()
        return Tables(tables=[item.table for item in found], replaced=replaced)

    @asynccontextmanager
    async def tables(
        self, store: "Store | None", sent: Sequence[Sent], *, keep_until: datetime | None
    ) -> AsyncIterator[list[Taken]]:
        """Tables that aren't stored already are kept until `keep_until`, or only for the block."""
        found: list[_Found | _Stack] = []

        def describe(fields: TableFields, descriptions: list[Description]) -> list[Table]:
            _check_count(len(found) + len(descriptions))
            return _describe(keep_until, fields, descriptions)

        async with self._workspace() as workspace, AsyncExitStack() as opened:
            for item in sent:
                if (
                    isinstance(item, TableInput)
                    and item.id
                    and item.id.startswith(STACK)
                    and not item.reading
                ):
                    found.append(await asyncio.to_thread(_stack, _required(store, item.id), item.id, item))
                elif isinstance(item, Upload) or item.id is None or item.reading:
                    read, _ = await self._read(store, item, workspace, describe, keep=keep_until is not None)
                    found += read
                else:
                    stored = await asyncio.to_thread(_required(store, item.id).tables.get, item.id)
                    found.append(
                        _in_store(replace(stored, table=stored.table.model_copy(update=_overrides(item))))
                    )
            _check_count(len(found))
            own = [[one.name if isinstance(one, _Stack) else one.table.name] for one in found]
            within = [[each.table.name] for one in found if isinstance(one, _Stack) for each in one.members]
            names = column_names(own + within)
            names_within = iter(names[len(own) :])

            async def take(one: _Found, name: str) -> Taken:
                if store and one.stored:
                    contents = await opened.enter_async_context(store.open_tables.open(one.stored, one.saved))
                else:
                    assert one.saved is not None
                    contents = await asyncio.to_thread(TableContents, one.saved)
                table = one.table
                known = KnownTable(table.id, name, contents, table.caption, table.partial, table.metadata)
                return Taken(known, one.content_key)

            taken = []
            for one, name in zip(found, names, strict=False):
                if isinstance(one, _Stack):
                    members = [await take(each, next(names_within)) for each in one.members]
                    folder = workspace / secrets.token_hex(8)
                    taken.append(await _to_the_end(partial(_stacked, one, name, members, folder)))
                else:
                    taken.append(await take(one, name))
            yield taken

    async def _read(
        self,
        store: "Store | None",
        item: Sent,
        workspace: Path,
        describe: Callable[[TableFields, list[Description]], list[Table]],
        *,
        keep: bool,
        replaces: dict[str, Any] | None = None,
    ) -> tuple[list[_Found], list[str]]:
        """With the ids of the tables that were replaced."""
        folder = workspace / secrets.token_hex(8)
        original = folder / "sent" / ORIGINAL
        filename, form, fields = await _to_the_end(partial(_write_original, store, item, original))
        reading = fields.reading or Reading()
        content = await asyncio.to_thread(file_digest, original)
        key = digest(content, filename, form, reading.model_dump(), self._reader_version)
        arrival = Arrival(
            key, partial(describe, fields), None if isinstance(item, Upload) else item.id, replaces
        )
        if store and keep and (again := await asyncio.to_thread(store.tables.add_again, arrival)):
            return [_in_store(stored) for stored in again.tables], again.replaced

        saved = await self._parser.parse(
            original, folder / "read", filename=filename, format=form, reading=reading
        )
        descriptions = await asyncio.to_thread(lambda: [ReadTable.load(path).description for path in saved])
        if store and keep:
            gists = await _to_the_end(lambda: list(map(gist_of, saved)))
            added = await _to_the_end(
                partial(store.tables.add, arrival, original.parent, saved, descriptions, gists)
            )
            return [
                _in_store(stored, path) for stored, path in zip(added.tables, saved, strict=True)
            ], added.replaced
        tables = arrival.describe(descriptions)
        return [_Found(table, digest(key, n), None, saved[n]) for n, table in enumerate(tables)], []

    @asynccontextmanager
    async def _workspace(self) -> AsyncIterator[Path]:
        workspace = self._scratch / secrets.token_hex(16)
        try:
            yield workspace
        finally:
            if workspace.exists():  # Stored tables need none, and a thread costs more than the look.
                await asyncio.shield(asyncio.to_thread(shutil.rmtree, workspace, ignore_errors=True))


async def _to_the_end(work: Callable[[], Result]) -> Result:
    """A thread can't be cancelled, and its workspace must not be removed from under it."""
    thread = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(thread)
    except asyncio.CancelledError:
        while not thread.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([thread])
        raise


def _in_store(stored: StoredTable, saved: Path | None = None) -> _Found:
    return _Found(stored.table, stored.content_key, stored.folder, saved)


def _stack(store: "Store", stack_id: str, fields: TableFields) -> _Stack:
    members = store.tables.get_all(store.stacks.members(stack_id))
    name = fields.name or stack_name([each.table.name for each in members])
    return _Stack(stack_id, name, list(map(_in_store, members)), bool(fields.partial))


def _stacked(stack: _Stack, name: str, members: list[Taken], folder: Path) -> Taken:
    sources = column_names([[each.table.name] for each in stack.members])
    try:
        known = stack_of(
            stack.id, name, dict(zip(sources, (each.known for each in members), strict=True)), folder
        )
    except Unstackable as error:
        raise CannotStack(str(error)) from None
    known = replace(known, partial=known.partial or stack.partial)
    return Taken(known, digest([each.content_key for each in members]))


def _required(store: "Store | None", table_id: str) -> "Store":
    if store is None:
        raise not_found("table", table_id)
    return store


def _check_count(tables: int) -> None:
    if tables > MAX_TABLES:
        detail = f"The request holds {tables} tables, and the limit is {MAX_TABLES}. Name a sheet."
        raise ServiceError("too_large", detail)


def _write_original(
    store: "Store | None", item: Sent, path: Path
) -> tuple[str | None, str | None, TableFields]:
    """Gives the file's name, its format and its fields."""
    path.parent.mkdir(parents=True)
    if isinstance(item, Upload):
        with path.open("wb") as target:
            shutil.copyfileobj(item.file, target)
        return _filename(item), item.format, item.fields
    if item.id is not None and item.reading:
        tables = _required(store, item.id).tables
        source = tables.get(item.id)
        tables.get_original(source, path.parent)
        stored = source.table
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
            return _filename(item), item.format, item.model_copy(update={"reading": reading})
        else:
            _write_rows(item.columns or [], item.rows, path)
            return _filename(item), "json", item
    except (ValueError, RecursionError) as error:
        raise ServiceError("invalid_request", f"A table's content can't be decoded: {error}") from None
    return _filename(item), item.format, item


def _filename(item: Sent) -> str:
    return (item.filename or "").replace("\\", "/").rpartition("/")[2][-200:] or "table"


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
    expires_at: datetime | None, fields: TableFields, descriptions: list[Description]
) -> list[Table]:
    made = _overrides(fields) | {"created_at": datetime.now(UTC), "expires_at": expires_at}
    tables = [Table.model_validate(dict(read) | made | {"id": new_id("tbl")}) for read in descriptions]
    names = column_names([[table.name] for table in tables])
    return [table.model_copy(update={"name": name}) for table, name in zip(tables, names, strict=True)]
