"""Keeps one tenant's tables and answers in a folder. Every method blocks: call them off the event loop.

    tables/ID/      record.json, the original file, and the table as tabular/ saves it
    answers/ID.json

Each appears by one rename of something complete, so nothing half-written ever shows.
"""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from app.problems import ServiceError
from app.schemas.answers import Answer
from app.schemas.tables import Table, TableInput
from graphs.question import EarlierTurn

RECORD = "record.json"
ORIGINAL = "original"
_QUOTED_BY = "quoted-by"
_ID = re.compile(r"[a-z]{3}_[0-9a-f]{28}")


class TableRecord(BaseModel):
    format_version: Literal[1] = 1
    table: Table


class AnswerRecord(BaseModel):
    format_version: Literal[1] = 1
    answer: Answer
    earlier: list[EarlierTurn]
    """The turns that led to it, which a question that follows it is told of."""
    context: str | None
    tables: list[TableInput]
    """With the fields that the request gave them, for a question that follows."""


def new_id(prefix: Literal["tbl", "ans"]) -> str:
    """Sorts by the time of its making."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(7)}"


class Store:
    def __init__(self, folder: Path, scratch: Path) -> None:
        """`scratch` is on the same file system, and holds what is on its way in or out."""
        self._tables = folder / "tables"
        self._answers = folder / "answers"
        self._scratch = scratch

    def table_folder(self, table_id: str) -> Path:
        if not _ID.fullmatch(table_id):
            raise _not_found("table", table_id)
        return self._tables / table_id

    def add_table(self, table: Table, folder: Path) -> None:
        """Takes over a folder that holds the saved table and its original."""
        (folder / RECORD).write_text(TableRecord(table=table).model_dump_json(), encoding="utf-8")
        for path in folder.iterdir():
            _sync(path)
        _publish(folder, self.table_folder(table.id))

    def table(self, table_id: str) -> Table:
        try:
            record = (self.table_folder(table_id) / RECORD).read_bytes()
        except FileNotFoundError:
            raise _not_found("table", table_id) from None
        return TableRecord.model_validate_json(record).table

    def tables(self, before: str | None = None) -> Iterator[Table]:
        """Newest first."""
        for table_id in sorted((path.name for path in self._tables.glob("tbl_*")), reverse=True):
            if before is None or table_id < before:
                with suppress(ServiceError):
                    yield self.table(table_id)

    def delete_table(self, table_id: str) -> None:
        """The answers that quote it go first, so that none outlives it after a crash."""
        folder, leaving = self.table_folder(table_id), self._scratch / secrets.token_hex(16)
        for marker in (folder / _QUOTED_BY).glob("ans_*"):
            (self._answers / f"{marker.name}.json").unlink(missing_ok=True)
        try:
            folder.rename(leaving)
        except FileNotFoundError:
            raise _not_found("table", table_id) from None
        shutil.rmtree(leaving)

    def delete_expired(self) -> None:
        now = datetime.now(UTC)
        for table in self.tables():
            if table.expires_at and table.expires_at < now:
                with suppress(ServiceError):
                    self.delete_table(table.id)

    def add_answer(self, record: AnswerRecord) -> None:
        answer = record.answer
        for table in answer.tables:
            markers = self.table_folder(table.id) / _QUOTED_BY
            try:
                markers.mkdir(exist_ok=True)
            except FileNotFoundError:
                return  # The table was deleted meanwhile, which would have taken this answer with it.
            (markers / answer.id).touch()
        draft = self._scratch / answer.id
        draft.write_text(record.model_dump_json(), encoding="utf-8")
        _publish(draft, self._answers / f"{answer.id}.json")

    def answer(self, answer_id: str) -> AnswerRecord:
        if _ID.fullmatch(answer_id):
            with suppress(FileNotFoundError):
                return AnswerRecord.model_validate_json((self._answers / f"{answer_id}.json").read_bytes())
        raise _not_found("answer", answer_id)


def _publish(draft: Path, target: Path) -> None:
    _sync(draft)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.rename(target)
    _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _not_found(kind: str, wanted: str) -> ServiceError:
    return ServiceError("not_found", f"There is no {kind} with the id {wanted[:100]!r}.")
