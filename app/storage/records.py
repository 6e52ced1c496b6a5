"""What the database holds as JSON. Fields may be added; any other change needs a new version and a reader."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from app.schemas.answers import Answer
from app.schemas.tables import Table, TableInput
from graphs.question import EarlierTurn
from sandbox.label_lines import without_labels
from tabular.description import Description

ORIGINAL = "original"


class Record(BaseModel):
    format_version: Literal[1] = 1


class Folder(Record):
    """Files that are written once, and never changed."""

    id: str
    sizes: dict[str, int]
    """By each file's path within the folder."""


class ReadingRecord(Record):
    description: Description
    """As it was read, before any request's name or caption."""


class TableRecord(Record):
    table: Table


class AnswerRecord(Record):
    answer: Answer
    earlier: list[EarlierTurn]
    """The turns that led to it, which a question that follows it is told of."""
    context: str | None
    tables: list[TableInput]
    """With the fields that the request gave them, for a question that follows."""
    follows: str | None = None
    sought: str | None = None
    """The words that its tables were found by, or None if they were sent."""
    sought_metadata: dict[str, Any] | None = None
    subject: str | None = None
    """Equal for answers to the same question, whatever their tables."""
    rests_on: list[str] = []
    """The content keys of the tables that it read, or of all if it read none."""

    def as_turn(self) -> EarlierTurn:
        answer = self.answer
        code = without_labels(answer.program.code) if answer.program else None
        assumptions = tuple(assumption.text for assumption in answer.assumptions)
        return EarlierTurn(answer.question, answer.text, code, assumptions, answer.clarify)


class RequestRecord(Record):
    request: dict[str, Any]


@dataclass(frozen=True)
class Arrival:
    """A file that is to be stored."""

    upload_key: str
    """Equal for files that are read alike."""
    describe: Callable[[list[Description]], list[Table]]
    """Gives the file's tables their ids, and the request's fields."""
    reread_from: str | None = None
    replaces: dict[str, Any] | None = None
    """The metadata of the tables that give way to it."""


@dataclass(frozen=True)
class StoredTable:
    table: Table
    folder: Folder
    original_id: str
    upload_key: str
    position: int
    """Among the tables of its file."""


@dataclass(frozen=True)
class Added:
    tables: list[StoredTable]
    replaced: list[str]
