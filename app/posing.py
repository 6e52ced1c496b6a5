"""Turns a request into a question and the tables that it is about: sent, found, or an earlier answer's."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from app.charts.requests import chart_request
from app.finding.choosing import Choice, choose_tables
from app.intake import Sent
from app.problems import ServiceError
from app.schemas.answers import Answer, AnswerRequest, QuestionFields
from app.schemas.tables import MAX_CAPTION_CHARACTERS, MAX_NAME_CHARACTERS, TableInput
from app.storage.records import AnswerRecord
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
    choice: Choice | None
    """Set where the tables were found by a search."""
    subject: str | None = None
    """This and the rest are for feedback, and are known once the tables are open."""
    content_keys: Mapping[str, str] = field(default_factory=dict)
    """By each table's name."""
    marked_wrong: tuple[Answer, ...] = ()

    def record(self, answer: Answer, tables: list[KnownTable]) -> AnswerRecord:
        read = {table.name for table in answer.tables if table.used} or self.content_keys.keys()
        return AnswerRecord(
            answer=answer,
            earlier=list(self.question.earlier),
            context=self.question.context,
            tables=[_reference(table) for table in tables],
            follows=self.fields.follows or None,
            sought=self.choice.sought if self.choice else None,
            subject=self.subject,
            rests_on=[key for name, key in self.content_keys.items() if name in read],
            sought_metadata=self.choice.metadata if self.choice else None,
        )


async def pose(store: "Store | None", fields: QuestionFields, sent: Sequence[Sent]) -> Posed:
    wanted = fields.search_metadata if isinstance(fields, AnswerRequest) else None
    if wanted and not fields.search:
        raise ServiceError("invalid_request", "search_metadata: goes with `search: true`")
    earlier: list[EarlierTurn] = []
    surroundings, record, choice = fields.context, None, None
    searches = fields.search and not sent
    if store and fields.follows:
        record = await asyncio.to_thread(store.answers.get, fields.follows)
        earlier = [*record.earlier, record.as_turn()][-MAX_EARLIER_TURNS:]
        if not sent:
            sent, surroundings = record.tables, surroundings or record.context
            # Tables that were sent stay. Those that were found are weighed again, and so is any doubt.
            searches = record.sought is not None and (searches or bool(sent))
    if store and searches:
        text = chart_request(fields.question, fields.chart, ()).question
        choice = await asyncio.to_thread(
            choose_tables, store.tables, text, wanted, record, anew=fields.search
        )
        sent = choice.references
    elif not sent:
        raise ServiceError(
            "invalid_request",
            "Send at least one table, set `search`, or name an earlier answer in `follows`.",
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
    )
    return Posed(fields, question, sent, choice)


def _reference(table: KnownTable) -> TableInput:
    return TableInput(
        id=table.id,
        name=table.name[:MAX_NAME_CHARACTERS],
        caption=table.caption and table.caption[:MAX_CAPTION_CHARACTERS],
        partial=table.partial,
        metadata=table.metadata,
    )
