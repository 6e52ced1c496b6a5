"""Makes an answer's file: from its stored value, or where that was cut, by running its program again."""

import asyncio
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Literal, NamedTuple

from app.downloads import xlsx_file
from app.downloads.completing import completed
from app.downloads.csv_file import write_csv
from app.downloads.parquet_file import write_parquet
from app.downloads.pieces import Piece, pieces_of
from app.downloads.sheets import Sheet, sheet_of
from app.problems import ServiceError
from app.service import Service
from app.storage.records import AnswerRecord
from app.storage.store import Store
from graphs.showing import describe_failure
from sandbox.protocol import Wanted
from sandbox.spool import MalformedBatch, Spool, SpoolFull

FormatName = Literal["xlsx", "csv", "parquet"]


class Format(NamedTuple):
    media_type: str
    write: Callable[[list[Sheet], IO[bytes], Path], None]


FORMATS: dict[FormatName, Format] = {
    "xlsx": Format("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", xlsx_file.write_xlsx),
    "csv": Format("text/csv", write_csv),
    "parquet": Format("application/vnd.apache.parquet", write_parquet),
}
# A long file takes minutes, and must not hold the threads that every other request needs.
_LONG_WRITING = ThreadPoolExecutor(2, "download")


async def prepare(
    service: Service, store: Store, record: AnswerRecord, format: FormatName, part: str | None
) -> IO[bytes]:
    """The file has no name on disk, so it goes when it is closed, or when the process ends."""
    pieces = pieces_of(record.answer, part, several=format == "xlsx")
    if format == "xlsx":
        for piece in pieces:
            xlsx_file.check_size(piece.row_count or 0, len(piece.names))
    cut, scratch = [piece for piece in pieces if piece.may_be_cut], service.data.scratch
    # If the request is cancelled, closing these files ends the thread that is using them.
    with tempfile.TemporaryFile(dir=scratch) as rows, ExitStack() as unless_finished:
        file = unless_finished.enter_context(tempfile.TemporaryFile(dir=scratch))
        spool = Spool(rows, service.settings.max_download_mib * 2**20)
        if cut:
            await _run_again(service, store, record, cut, spool)

        def write() -> None:
            numbers = iter(range(len(cut)))
            sheets = [completed(p, spool, next(numbers)) if p.may_be_cut else _as_stored(p) for p in pieces]
            FORMATS[format].write(sheets, file, scratch)

        try:
            await asyncio.get_running_loop().run_in_executor(_LONG_WRITING if cut else None, write)
        except MalformedBatch:
            raise ServiceError("code_failed", "The code interfered with the reply of its run.") from None
        unless_finished.pop_all()
    return file


def _as_stored(piece: Piece) -> Sheet:
    return sheet_of(piece, piece.names, lambda: [piece.rows])


async def _run_again(
    service: Service, store: Store, record: AnswerRecord, pieces: list[Piece], spool: Spool
) -> None:
    program, settings = record.answer.program, service.settings
    if program is None:
        raise ServiceError("conflict", "The answer's value was cut, and it has no program to give the rest.")
    language: Literal["pandas", "sql"] = "sql" if program.language == "sql" else "pandas"
    wanted = [Wanted(piece.part, piece.type == "table") for piece in pieces]
    async with service.intake.tables(store, record.tables, keep_until=None) as taken:
        tables = [item.known.files for item in taken]
        try:
            failure = await service.sandbox.export(
                language, program.code, tables, wanted, spool, seconds=settings.download_seconds
            )
        except SpoolFull:
            raise ServiceError(
                "too_large",
                f"The result is over the limit of {settings.max_download_mib:,} MiB "
                "(TABLEWRIGHT_MAX_DOWNLOAD_MIB). Ask for fewer rows or columns.",
            ) from None
    if failure:
        hint = " The limit is TABLEWRIGHT_DOWNLOAD_SECONDS." if failure.kind == "time_limit" else ""
        raise ServiceError(failure.kind, describe_failure(failure) + hint)
