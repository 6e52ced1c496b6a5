"""What the database holds as JSON. Fields may be added; any other change needs a new version and a reader."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from app.fingerprints import digest
from app.rerunning.footing import Footing
from app.schemas.answers import Answer, Program
from app.schemas.tables import Table, TableInput
from graphs.question import EarlierTurn, Question, Task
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


class CollectionRecord(Record):
    id: str
    name: str
    metadata: dict[str, Any]
    definitions: str
    created_at: datetime

    @property
    def definitions_key(self) -> str:
        return digest(self.definitions.split())


class Selection(BaseModel):
    """The tables that were chosen for a question."""

    references: list[TableInput]
    summary: str
    doubt: str | None = None
    quoted: list[str] = []
    """The ids of other tables, which the doubt names."""
    whole_kinds: list[str] = []
    """The stacks that are meant to hold every table with their columns, later ones too."""

    @property
    def basis(self) -> object:
        """All that an answer takes from it, beyond the tables themselves."""
        return self.doubt


class Slot(BaseModel):
    """A table that an approved program reads."""

    name: str
    layout: str
    columns: list[str]
    members: dict[str, str]
    """The names of the stored tables that it was, by their content keys."""
    titles: list[str]
    """Digests of their names and captions, apart from any period."""
    passed_over: list[str]
    """The content keys of tables much like them, which were there to be chosen and weren't."""
    is_stack: bool
    is_whole_kind: bool


class ApprovedRecord(Record):
    question: str
    program: Program
    slots: list[Slot]
    footing: Footing | None
    """None for one that can serve only as an example."""
    definitions: list[str]
    definitions_key: str | None
    answer_id: str
    value_key: str
    """A digest of that answer's value and tables."""
    was_found: bool
    """Its tables were chosen among the collection's, and not sent."""
    sought_metadata: dict[str, Any] | None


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
    selection: Selection | None = None
    choice_key: str | None = None
    only_listed: list[str] = []
    """The ids of its tables that it neither read nor quotes."""
    task: Task = "answer"
    definitions: list[str] = []
    """Those of its collection that it used."""
    definitions_key: str | None = None
    """A digest of them all, as they were."""

    @model_validator(mode="after")
    def _says_what_it_follows(self) -> Self:
        """Earlier releases kept that beside the answer only."""
        self.answer.follows = self.follows
        return self

    @property
    def table_ids(self) -> set[str]:
        """Of the stored tables that it lists or names."""
        listed = {id for table in self.answer.tables for id in table.stacked or [table.id]}
        return listed.union(self.selection.quoted if self.selection else ())

    @property
    def value_key(self) -> str:
        return digest(self.answer.text, self.rests_on)

    def question(self) -> Question:
        context = "\n".join([*self.definitions, self.context or ""]).strip() or None
        return Question(self.answer.question, self.task, context=context, earlier=tuple(self.earlier))

    def without(self, table_ids: Collection[str]) -> "AnswerRecord":
        """Once tables that it only listed are deleted."""
        answer = self.answer.model_copy(
            update={"tables": [t for t in self.answer.tables if t.id not in table_ids]}
        )
        tables = [table for table in self.tables if table.id not in table_ids]
        selection = self.selection and self.selection.model_copy(update={"references": tables})
        return self.model_copy(update={"answer": answer, "tables": tables, "selection": selection})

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

    @property
    def content_key(self) -> str:
        """Equal for the same table of the same bytes, read the same way."""
        return digest(self.upload_key, self.position)


@dataclass(frozen=True)
class Scope:
    """Which uploaded tables may be found. Each field that is set narrows it."""

    metadata: dict[str, Any] | None = None
    collection: CollectionRecord | None = None
    among: Collection[str] | None = None


ALL_TABLES = Scope()


@dataclass(frozen=True)
class Added:
    tables: list[StoredTable]
    replaced: list[str]
