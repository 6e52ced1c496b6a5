"""Asks a model about the tables, with a prompt that fits its context."""

import asyncio
from dataclasses import replace

from graphs.context import Context
from graphs.question import Question
from graphs.schema import DATA_NOTICE, clip, describe_question, describe_tables, schema_budget
from graphs.study import Study
from llms.errors import ContextOverflow
from llms.records import Message, Reply, Request, Role

SHRINKS = 3
SMALL_MODEL_SCHEMA_TOKENS = 500


async def ask_about_tables(
    context: Context,
    role: Role,
    question: Question,
    study: Study,
    *,
    instructions: str,
    addition: str = "",
    options: Request,
) -> list[Reply]:
    """Sends `instructions`, the tables, the question and `addition`, in the order that caches best.

    `options` gives everything but the messages. A prompt that the server finds too long is halved.
    """
    model = await context.models.info(role)
    tokens = SMALL_MODEL_SCHEMA_TOKENS if model.small else schema_budget(model)

    def request() -> Request:
        private = context.schema_only
        parts = (
            describe_tables(context.tables, study, tokens, schema_only=private),
            describe_question(question, study, tokens * 3 // 4, schema_only=private),
            clip(addition, max(tokens // 2, 300)),
        )
        user = Message("user", "\n\n".join(filter(None, parts)))
        return replace(options, messages=[Message("system", f"{instructions}\n{DATA_NOTICE}"), user])

    for _ in range(SHRINKS):
        try:
            return await context.complete(role, await asyncio.to_thread(request))
        except ContextOverflow:
            tokens //= 2
    return await context.complete(role, await asyncio.to_thread(request))
