"""A new answer from a stored answer's program, on the tables that are sent."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from app.charts.requests import chart_request
from app.feedback import was_marked_wrong, with_feedback_checked, with_verdicts
from app.intake import Taken
from app.posing import Posed
from app.presentation import present
from app.problems import ServiceError
from app.quoting import needed_for
from app.rerunning.concluding import concluded, footing_on
from app.rerunning.places import filled, name_in_place, place_of
from app.schemas.answers import Answer, QuestionFields
from app.schemas.tables import TableInput
from app.service import Service
from app.storage.records import AnswerRecord
from app.storage.store import Store
from app.teaching.definitions import stating
from graphs.candidate import Check


async def rerun(service: Service, store: Store, answer_id: str, sent: Sequence[TableInput]) -> Answer:
    record = await asyncio.to_thread(store.answers.get, answer_id)
    if (program := record.answer.program) is None:
        raise ServiceError("conflict", f"This answer is {record.answer.status}, and has no program to run.")
    question, intake = record.question(), service.intake
    posed = Posed(QuestionFields(question=question.text), question, (), record.context, record.subject)
    keep_until = datetime.now(UTC) + timedelta(hours=service.settings.inline_retention_hours)
    async with (
        intake.tables(store, record.tables, keep_until=None) as own,
        intake.tables(store, sent, keep_until=keep_until) as new,
    ):
        footing = await footing_on(service.context([item.known for item in own]), question, program)
        if footing is None:
            raise ServiceError("conflict", "The answer's program no longer gives a value on its own tables.")
        references = await asyncio.to_thread(_references, store, record, own, new)
        trust = await asyncio.to_thread(_trust, store, record, own, posed)
    async with intake.tables(store, references, keep_until=None) as taken:
        tables = [item.known for item in taken]
        posed = await asyncio.to_thread(with_verdicts, posed, taken, store.answers)
        context = service.context(tables)
        footing = footing.renamed([table.name for table in record.answer.tables], tables)
        conclusion = await concluded(context, question, program, footing, trust, may_explain=False)
        if posed.marked_wrong:
            conclusion = await asyncio.to_thread(with_feedback_checked, conclusion, posed.marked_wrong)

        def stored() -> Answer:
            chart = chart_request(question.text, None, tables)
            answer = present(question, stating(conclusion, record.definitions), context, "none", chart)
            made = posed.record(answer, tables, set(), record.definitions)
            made.answer.collection, made.definitions_key = record.answer.collection, record.definitions_key
            store.answers.add(made)
            return made.answer

        return await asyncio.to_thread(stored)


def _references(store: Store, record: AnswerRecord, own: list[Taken], new: list[Taken]) -> list[TableInput]:
    """The program's tables. One whose place no table takes stays."""
    answer = record.answer
    assert answer.program
    needed, names = needed_for(answer), [item.known.name for item in own]
    places = [replace(place_of(item.known), is_needed=item.known.name in needed) for item in own]
    references = list(record.tables)
    for at, numbers in filled(places, [place_of(item.known) for item in new]).items():
        first, *_ = taking = [new[number].known for number in numbers]
        if places[at].is_stack:
            ids = [member.id for known in taking for member in known.members or [known]]
            references[at] = TableInput.model_construct(
                id=store.stacks.add(ids), name=places[at].name, partial=any(known.partial for known in taking)
            )
        else:
            references[at] = TableInput.model_construct(
                id=first.id,
                name=name_in_place(answer.program, names, at, first.name),
                caption=first.caption,
                partial=first.partial,
                metadata=first.metadata,
            )
    return references


def _trust(store: Store, record: AnswerRecord, own: list[Taken], posed: Posed) -> Check:
    answer = record.answer
    said = f"marked {answer.feedback.verdict}" if answer.feedback else answer.status
    said = "marked wrong" if was_marked_wrong(answer, with_verdicts(posed, own, store.answers)) else said
    collection = store.collections.find(answer.collection) if answer.collection else None
    if collection and collection.definitions_key != record.definitions_key:
        said = "given under definitions that have changed since"
    is_trusted = said in ("marked right", "verified")
    return Check("accepted", is_trusted, f"The program's earlier answer was {said}.", "limit")
