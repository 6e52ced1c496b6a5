"""The approved programs that a question is shown as examples."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from app.finding.entry import layout_of
from app.finding.meaning import LEAST_NEARNESS
from app.finding.meanings import Meanings
from app.finding.words import COMMON_TERMS, terms_in
from app.posing import Posed
from app.stacks import stored_tables
from app.teaching.binding import may_be_seen
from app.teaching.definitions import without_marks
from graphs.known_table import KnownTable
from graphs.question import Example

if TYPE_CHECKING:
    from app.storage.store import Store

MAX_EXAMPLES = 3


async def examples_for(
    store: "Store", meanings: Meanings, posed: Posed, tables: Sequence[KnownTable]
) -> tuple[Example, ...]:
    """Of programs that read tables with these columns."""
    assert posed.collection
    collection_id, question = posed.collection.id, posed.question.text
    layouts = {layout_of(known.table.description) for known in stored_tables(tables)}
    questions = await asyncio.to_thread(store.approved.questions, collection_id, layouts)
    asked = terms_in(question) - COMMON_TERMS
    shared = await asyncio.to_thread(
        lambda: {key: len(terms_in(text) & asked) for key, text in questions.items()}
    )
    near = dict(
        zip(questions, await meanings.nearness(store, question, list(questions.values())) or (), strict=False)
    )
    similar = [key for key in questions if shared[key] or near.get(key, 0) >= 2 * LEAST_NEARNESS]
    best = sorted(similar, key=lambda key: -(shared[key] + near.get(key, 0)))[:MAX_EXAMPLES]
    programs = await asyncio.to_thread(store.approved.get, collection_id, best)
    programs = await asyncio.to_thread(lambda: [p for p in programs if may_be_seen(store, posed.scope, p)])
    return tuple(
        Example(each.question, without_marks(each.program.code), tuple(slot.name for slot in each.slots))
        for each in programs
    )
