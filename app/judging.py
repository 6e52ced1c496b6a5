"""Takes a verdict on an answer. In a collection, one of `right` makes its program the collection's."""

import asyncio

from app.schemas.answers import Answer, Feedback
from app.service import Service
from app.storage.records import Scope
from app.storage.store import Store
from app.teaching.approving import approval_of


async def judge(service: Service, store: Store, answer_id: str, feedback: Feedback) -> Answer:
    record, approval = await asyncio.to_thread(store.answers.get, answer_id), None
    is_approved = feedback.verdict == "right" and record.answer.program
    collection_id = record.answer.collection if is_approved else None
    if collection_id and (collection := await asyncio.to_thread(store.collections.find, collection_id)):
        async with service.intake.tables(store, record.tables, keep_until=None) as taken:
            scope = Scope(record.sought_metadata, collection)
            approval = await approval_of(store, record, scope, taken, service.context([]))
    return await asyncio.to_thread(store.answers.judge, answer_id, feedback, approval)
