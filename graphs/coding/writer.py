"""Has a model write programs."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from graphs.asking import Prompt, ask, earlier_try
from graphs.candidate import Feedback, Program
from graphs.coding import prompts
from graphs.coding.ending import with_a_value, with_named_parts
from graphs.coding.forms import Form, language_of
from graphs.coding.mending import with_real_texts
from graphs.context import Context
from graphs.known_table import any_large
from graphs.labelling import may_label
from graphs.links import LinkedQuestion
from graphs.replies import declares_lacking, tagged_code_in
from graphs.showing import raw_sheets_shown
from llms.records import Reply, Request
from sandbox.records import Language
from tabular.value_links import Match

MAX_CODE_CHARACTERS = 50_000
RETRY_TEMPERATURE = 0.5

_LOOK = re.compile(r"\s*(?:#|--)[ \t]*look[ \t]*(?:[:.].*)?$", re.IGNORECASE | re.MULTILINE)
_LANGUAGES: dict[str, Language] = {"python": "pandas", "py": "pandas", "sql": "sql", "duckdb": "sql"}


@dataclass(frozen=True)
class Assignment:
    question: LinkedQuestion
    form: Form
    notes: Sequence[str] = ()
    """Free text that helps: findings, a plan, a critic's suggestions."""
    feedback: Sequence[Feedback] = ()
    may_look: bool = False
    n: int = 1
    temperature: float = 0.0


@dataclass(frozen=True)
class Draft:
    written: str
    """As the model wrote it. Unlike the programs, it can always be shown to the model again."""
    program: Program | None
    """None when the model says that the table lacks the answer."""
    cut_off: bool = False
    mended: Program | None = None
    """With the cells' own texts in place of near misses, for when `program` misses its cells."""
    is_look: bool = False
    """It is to show the model something, and is no answer."""


async def write_programs(context: Context, assignment: Assignment) -> list[Draft]:
    if context.aids.write_programs:
        return await context.aids.write_programs(context, assignment)
    notes = [*assignment.notes, *map(earlier_try, assignment.feedback[-2:])]
    options = Request([], n=assignment.n, temperature=assignment.temperature)
    replies = await ask(
        context, "coder", assignment.question, Prompt(_task(context, assignment), notes), options
    )
    return await asyncio.to_thread(lambda: [_draft(context, assignment, reply) for reply in replies])


def runnable(language: Language, code: str) -> Program:
    return Program(language, with_named_parts(with_a_value(code)) if language == "pandas" else code)


def _task(context: Context, assignment: Assignment) -> str:
    lines = [prompts.TASKS[assignment.form]]
    if any_large(context.tables):
        lines.append(prompts.ON_LARGE_TABLES)
    elif assignment.form == "sql":
        lines.append(prompts.OR_PYTHON)
    if not any_large(context.tables) and may_label(context) and _has_free_text(context):
        lines.append(prompts.MAY_LABEL)
    if raw_sheets_shown(context):
        lines.append(prompts.MAY_READ_RAW)
    if assignment.may_look:
        lines.append(prompts.MAY_LOOK.format("#" if assignment.form == "pandas" else "--"))
    if assignment.feedback:
        lines.append(prompts.ANSWER_OBJECTION)
    return "\n".join(lines)


def _has_free_text(context: Context) -> bool:
    return any(known.contents.free_text for known in context.tables)


def mended(context: Context, question: LinkedQuestion, program: Program) -> Program:
    # A model that saw no cells could only use the question's words for them.
    guesses = get_args(Match) if context.schema_only else ()
    return with_real_texts(program, context.tables, question, guesses)


def _draft(context: Context, assignment: Assignment, reply: Reply) -> Draft:
    tag, written = tagged_code_in(reply.text)
    written = written[:MAX_CODE_CHARACTERS]
    if declares_lacking(written):
        return Draft(written, None)
    language = _LANGUAGES.get(tag, language_of(assignment.form))
    if _LOOK.match(written):
        return Draft(written, Program(language, written), is_look=True)
    program = runnable(language, written)
    real = mended(context, assignment.question, program)
    return Draft(written, program, reply.cut_off, real if real != program else None)
