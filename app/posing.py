"""Turns a request into a question, whose tables are sent, an earlier answer's, or to be found."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from app.finding.choosing import Choice
from app.fingerprints import digest
from app.intake import Sent
from app.problems import ServiceError
from app.quoting import only_listed
from app.schemas.answers import Answer, AnswerRequest, QuestionFields
from app.schemas.tables import MAX_CAPTION_CHARACTERS, MAX_NAME_CHARACTERS, TableInput
from app.storage.records import AnswerRecord, CollectionRecord, Scope, Selection
from graphs.known_table import KnownTable
from graphs.question import EarlierTurn, Question

if TYPE_CHECKING:
    from app.storage.store import Store

MAX_EARLIER_TURNS = 3


@dataclass(frozen=True)
class Posed:
    fields: QuestionFields
    question: Question
    sent: Sequence[Sent]
    surroundings: str | None
    """The asker's own context, to which the question's adds the definitions."""
    subject: str | None
    """Equal for the same question, whatever its tables, its model and its effort."""
    collection: CollectionRecord | None = None
    before: AnswerRecord | None = None
    """The answer that it follows."""
    scope: Scope | None = None
    """Set where its tables are to be found. The next three are known once they have been."""
    choice: Choice | Selection | None = None
    sought: str | None = None
    choice_key: str | None = None
    definitions: Sequence[str] = ()
    """Those that a model is shown."""
    content_keys: Mapping[str, str] = field(default_factory=dict)
    """By each table's name. This and the rest are known once the tables are open."""
    marked_wrong: tuple[Answer, ...] = ()

    def record(
        self, answer: Answer, tables: list[KnownTable], tables_read: set[str], definitions: Sequence[str] = ()
    ) -> AnswerRecord:
        """`tables_read` are those that any attempt read, and `definitions` those that were used."""
        read = {table.name for table in answer.tables if table.used} or self.content_keys.keys()
        selection = self.choice if isinstance(self.choice, Selection) else None
        origin = {
            "follows": self.fields.follows or None,
            "collection": self.collection and self.collection.id,
        }
        given = f"{self.question.text}\n{self.question.context or ''}"
        return AnswerRecord(
            answer=answer.model_copy(update=origin),
            earlier=list(self.question.earlier),
            context=self.surroundings,
            tables=[_reference(table) for table in tables],
            follows=self.fields.follows or None,
            sought=self.sought,
            subject=self.subject,
            rests_on=[key for name, key in self.content_keys.items() if name in read],
            sought_metadata=self.scope.metadata if self.scope else None,
            selection=selection,
            choice_key=self.choice_key if selection else None,
            only_listed=only_listed(answer, tables, tables_read, given) if self.fields.store else [],
            task=self.question.task,
            definitions=list(definitions),
            definitions_key=self.collection.definitions_key if self.collection else None,
        )


async def pose(store: "Store | None", fields: QuestionFields, sent: Sequence[Sent]) -> Posed:
    wanted = fields.search_metadata if isinstance(fields, AnswerRequest) else None
    earlier: list[EarlierTurn] = []
    surroundings, collection, before = fields.context, None, None
    if wanted and not (fields.search or fields.collection):
        raise ServiceError("invalid_request", "search_metadata: goes with `search: true` or a `collection`")
    if store and fields.collection is not None:
        collection = await asyncio.to_thread(store.collections.record, fields.collection)
    searches = bool(fields.search or collection) and not sent
    if store and fields.follows:
        before = await asyncio.to_thread(store.answers.get, fields.follows)
        earlier, its_own = [*before.earlier, before.as_turn()][-MAX_EARLIER_TURNS:], before.answer.collection
        if its_own and not collection:
            collection = await asyncio.to_thread(store.collections.find, its_own)
        if not sent:
            sent, surroundings = before.tables, surroundings or before.context
            wanted = before.sought_metadata if wanted is None else wanted
            # Tables that were sent stay. Those that were found are weighed again, and so is any doubt.
            was_found = before.sought is not None and bool(searches or collection or (sent and not its_own))
            searches = was_found or (collection is not None and collection.id != its_own)
    if not (sent or (store and searches)):
        raise ServiceError(
            "invalid_request",
            "Send at least one table, set `search` or `collection`, or name an earlier answer in `follows`.",
        )
    question = Question(
        fields.question,
        fields.task,
        fields.strategy,
        fields.effort,
        fields.answer_type,
        surroundings,
        tuple(earlier),
        fields.explain,
        found_its_tables=searches and collection is None,
        may_run_again=collection is not None,
    )
    scope = Scope(wanted, collection) if searches else None
    subject = _subject(question, collection)
    return Posed(fields, question, () if scope else sent, surroundings, subject, collection, before, scope)


def _subject(question: Question, collection: CollectionRecord | None) -> str:
    words = " ".join(question.text.casefold().split()).rstrip("?. ")
    turns = [turn.question for turn in question.earlier]
    return digest(words, question.task, question.context, turns, *([collection.id] if collection else []))


def _reference(table: KnownTable) -> TableInput:
    return TableInput(
        id=table.id,
        name=table.name[:MAX_NAME_CHARACTERS],
        caption=table.caption and table.caption[:MAX_CAPTION_CHARACTERS],
        partial=table.partial,
        metadata=table.metadata,
    )
