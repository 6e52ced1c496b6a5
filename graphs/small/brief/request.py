"""Gets a one-line plan and a short program from a model of a few billion parameters."""

import asyncio
from dataclasses import replace

from graphs.asking import earlier_try
from graphs.coding.forms import Form
from graphs.coding.writer import Assignment, Draft
from graphs.context import Context
from graphs.known_table import KnownTable
from graphs.small.brief.describing import Description, describe, hints
from graphs.small.brief.examples import brief_start, table_turn
from graphs.small.guided.request import drafts_from, write_guided
from graphs.small.guided.view import view_for
from graphs.small.parsing import ParsedQuestion
from graphs.tokens import clip, table_room
from llms.records import Message, Request

MAX_REPLY_TOKENS = 160


async def write_briefly(context: Context, assignment: Assignment) -> list[Draft]:
    question = assignment.question
    assert isinstance(question, ParsedQuestion)
    view = await asyncio.to_thread(view_for, context.tables, question, schema_only=context.schema_only)
    if view.keys:  # That prompt shows two tables as one, which code joins.
        return await write_guided(context, assignment)
    known, tokens = context.table(view.tables[0]), await _room(context)

    def messages() -> list[Message]:
        shown = _described(context, known, tokens)
        lines = [clip(question.context or "", tokens)]
        for turn in question.earlier[-1:]:
            lines.append(f"Earlier question: {clip(turn.question, tokens // 4)}")
            lines.append(clip(turn.code or "", tokens // 4) * (not context.schema_only))
        lines += [*hints(known, question, shown, with_cells=not context.schema_only)]
        lines.append(f"Question: {question.text}")
        lines += [f"The answer is a {question.required_type}."] * bool(question.required_type)
        advice = [*assignment.notes[-2:], *map(earlier_try, assignment.feedback[-1:])]
        lines += [clip(note, tokens // 2) for note in advice]
        asked = Message("user", "\n".join(filter(None, lines)))
        return [*brief_start(assignment.form), *table_turn(shown.text), asked]

    request = Request(await asyncio.to_thread(messages), MAX_REPLY_TOKENS)
    real_names = tuple(replace(column, alias=column.name) for column in view.columns)
    return await drafts_from(context, assignment, replace(view, columns=real_names), request)


async def start_for(context: Context, known: KnownTable, form: Form) -> list[Message]:
    shown = await asyncio.to_thread(_described, context, known, await _room(context))
    return [*brief_start(form), *table_turn(shown.text)]


async def _room(context: Context) -> int:
    return table_room(await context.models.info("coder")) // 4


def _described(context: Context, known: KnownTable, tokens: int) -> Description:
    return describe(known, tokens, is_first=known is context.tables[0], with_cells=not context.schema_only)
