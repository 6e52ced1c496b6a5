"""Gets one line of code from a small model."""

import asyncio
from dataclasses import replace

from graphs.asking import send
from graphs.candidate import Program
from graphs.coding.forms import Form, language_of
from graphs.coding.mending import with_real_texts
from graphs.coding.writer import RETRY_TEMPERATURE, Assignment, Draft, runnable
from graphs.context import Context
from graphs.known_table import KnownTable
from graphs.replies import code_in, declares_lacking
from graphs.small.guided.column_names import ColumnNames
from graphs.small.guided.examples import LESSONS, Kind
from graphs.small.guided.sql_steps import example_in_steps
from graphs.small.guided.view import View, ViewColumn, view_for
from graphs.small.language.cues import Cues
from graphs.small.parsing import ParsedQuestion
from graphs.tokens import clip
from llms.records import Message, Reply, Request
from tabular.value_links import Match

MAX_REPLY_TOKENS = 120
MAX_ADVICE_TOKENS = 150
MAX_CONTEXT_TOKENS = 200

_INSTRUCTIONS: dict[Form, str] = {
    "pandas": "Answer each question about the DataFrame df with one line of pandas.",
    "sql": "Answer each question about the table df with one line of SQL.",
    "sql_steps": "Answer each question about the table df with one line of SQL that picks its rows first.",
}


async def write_guided(context: Context, assignment: Assignment) -> list[Draft]:
    question = assignment.question
    assert isinstance(question, ParsedQuestion)
    view = await asyncio.to_thread(view_for, context.tables, question, schema_only=context.schema_only)
    messages = _messages(view, question, assignment.form, "\n\n".join(assignment.notes[::-1]))
    return await drafts_from(context, assignment, view, Request(messages, MAX_REPLY_TOKENS, stop=("\n\n",)))


async def drafts_from(context: Context, assignment: Assignment, view: View, request: Request) -> list[Draft]:
    """For a prompt that calls the view's table `df`."""
    question = assignment.question
    assert isinstance(question, ParsedQuestion)
    # A weak model seldom acts on criticism, so at 0 another try would be the same program.
    temperature = assignment.temperature or (RETRY_TEMPERATURE if assignment.feedback else 0.0)
    request = replace(request, temperature=temperature, n=assignment.n)

    def draft(reply: Reply) -> Draft:
        written = code_in(reply.text)
        if declares_lacking(written):
            return Draft(written, None)
        program = runnable(language_of(assignment.form), written)
        return Draft(written, on_real_cells(program, view, context.tables, question), reply.cut_off)

    replies = await send(context, "coder", request)
    return await asyncio.to_thread(lambda: [draft(reply) for reply in replies])


def on_real_cells(
    program: Program, view: View, tables: list[KnownTable], question: ParsedQuestion
) -> Program:
    guesses: set[Match] = {"initials", "part", "spelling"} if view.schema_only else {"initials"}
    # Whether there is a Mario must not be answered for Maria.
    if not question.cues.counting:
        guesses.add("spelling")
    renamed = ColumnNames(tables, view.aliases).put_into(program)
    return view.on_real_tables(with_real_texts(renamed, tables, question, guesses))


def guided_start(kind: Kind, form: Form) -> list[Message]:
    messages = [Message("system", _INSTRUCTIONS[form])]
    for lesson in LESSONS[kind]:
        for position, example in enumerate(lesson.examples):
            columns = "" if position else f"Columns: {lesson.columns}\n"
            messages.append(Message("user", columns + example.question))
            code = getattr(example, language_of(form))
            messages.append(Message("assistant", example_in_steps(code) if form == "sql_steps" else code))
    return messages


def _messages(view: View, question: ParsedQuestion, form: Form, guidance: str) -> list[Message]:
    lines = ["Columns: " + ", ".join(_describe(view, column) for column in view.columns)]
    lines += [clip(question.context, MAX_CONTEXT_TOKENS)] if question.context else []
    lines += [f"Before: {clip(turn.question, MAX_ADVICE_TOKENS)}" for turn in question.earlier[-1:]]
    lines.append(question.text)
    lines += [clip(guidance, MAX_ADVICE_TOKENS)] if guidance else []
    return [*guided_start(_kind(question.cues), form), Message("user", "\n".join(lines))]


def _kind(cues: Cues) -> Kind:
    first = cues.types[0] if cues.types else None
    return first if first in ("boolean", "number", "list") else "item"


def _describe(view: View, column: ViewColumn) -> str:
    linked = [
        link.phrase if view.schema_only else link.value for link in view.values if link.column == column.name
    ]
    if column.type == "boolean":
        holds = "True/False"
    elif column.is_flag:
        holds = "0/1"
    elif column.type in ("number", "date"):
        holds = column.type
    elif column.choices and (column.linked or linked or len(column.choices) <= 2):
        holds = ", ".join(map(repr, column.choices))
    elif shown := linked[:3] or (
        [column.example] if column.example and (column.linked or column.names_rows) else []
    ):
        holds = ", ".join(map(repr, shown)) + ", ..."
    else:
        holds = "text"
    return f"{column.alias} ({holds})"
