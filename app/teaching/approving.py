"""Makes a collection's own the program of an answer that was marked right."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from app.finding.entry import layout_of
from app.intake import Taken
from app.quoting import needed_for
from app.rerunning.concluding import footing_on
from app.schemas.answers import Program
from app.stacks import stored_tables
from app.storage.records import AnswerRecord, ApprovedRecord, Scope, Slot
from app.teaching.binding import tables_like, timeless_title
from graphs.context import Context
from sandbox.label_lines import without_labels

if TYPE_CHECKING:
    from app.storage.store import Store


async def approval_of(
    store: "Store", record: AnswerRecord, scope: Scope, taken: Sequence[Taken], context: Context
) -> ApprovedRecord:
    """`taken` are the answer's tables."""
    answer, program = record.answer, record.answer.program
    assert program
    needed = needed_for(answer)
    own = [item for item in taken if item.known.name in needed]
    # A follow-up's meaning rests on an earlier answer's value, and labels need a model for each new text.
    stands_alone = own and not (record.earlier or answer.labellings)
    context = replace(context, tables=[item.known for item in own])
    return ApprovedRecord(
        question=" / ".join([*(turn.question for turn in record.earlier), answer.question]),
        program=Program(language=program.language, code=without_labels(program.code)),
        slots=await asyncio.to_thread(lambda: [_slot(store, record, scope, item) for item in own]),
        footing=await footing_on(context, record.question(), program) if stands_alone else None,
        definitions=record.definitions,
        definitions_key=record.definitions_key,
        answer_id=answer.id,
        value_key=record.value_key,
        was_found=record.sought is not None,
        sought_metadata=record.sought_metadata,
    )


def _slot(store: "Store", record: AnswerRecord, scope: Scope, item: Taken) -> Slot:
    known = item.known
    own = store.tables.get_all([member.id for member in stored_tables([known])])
    members = {stored.content_key: stored.table.name for stored in own}
    columns = [column.name for column in own[0].table.columns]
    offered = tables_like(store, scope, columns) if record.sought is not None else []
    # Ids sort by their time. Whoever gave the answer never saw the tables that came after it.
    seen = (stored for stored in offered if stored.table.id[4:] < record.answer.id[4:])
    return Slot(
        name=known.name,
        layout=layout_of(own[0].table),
        columns=columns,
        members=members,
        titles=sorted({timeless_title(stored.table) for stored in own}),
        passed_over=[stored.content_key for stored in seen if stored.content_key not in members],
        is_stack=bool(known.members),
        is_whole_kind=bool(record.selection and known.id in record.selection.whole_kinds),
    )
