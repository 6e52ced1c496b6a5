"""Has a model write programs: freely if it is capable, guided if it is small."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphs.candidate import Program
from graphs.coding.forms import Form, language_of
from graphs.coding.mending import Mender
from graphs.coding.prompts import INSTRUCTIONS, ON_LARGE_TABLES
from graphs.context import Context
from graphs.guided.request import guided_request
from graphs.guided.view import View, view_for
from graphs.known_table import any_large
from graphs.prompting import ask_about_tables
from graphs.question import Question
from graphs.replies import code_in, declares_lacking
from graphs.study import Study
from llms.records import Reply, Request
from sandbox.records import Language

MAX_CODE_CHARACTERS = 50_000
RETRY_TEMPERATURE = 0.5


@dataclass(frozen=True)
class Draft:
    written: str
    """As the model wrote it. Unlike the programs, it can always be shown to the model again."""
    program: Program | None
    """None when the model says that the table lacks the answer."""
    cut_off: bool = False
    mended: Program | None = None
    """With the table's own names in place of near misses, for when `program` fails or misses its cells."""


@dataclass(frozen=True)
class Setback:
    """An earlier program and what was wrong with it, in words that a model may see."""

    written: str
    problem: str


async def write_programs(
    context: Context,
    question: Question,
    study: Study,
    form: Form,
    *,
    guidance: str = "",
    setbacks: Sequence[Setback] = (),
    n: int = 1,
    temperature: float = 0.0,
) -> list[Draft]:
    """`guidance` is free text that helps: a plan, a probe's findings, a critic's suggestion."""
    model = await context.models.info("coder")
    options = Request([], n=n, temperature=temperature)
    view = None
    if model.small:
        view = await asyncio.to_thread(view_for, context.tables, study, schema_only=context.schema_only)
        # A small model echoes criticism and doesn't act on it, so its second try is a free one instead.
        options = replace(
            options, temperature=temperature or (RETRY_TEMPERATURE if len(setbacks) > 1 else 0.0)
        )
        constrained = model.supports_grammar and len(setbacks) != 1
        request = guided_request(view, question, study, form, guidance, options, constrained=constrained)
        replies = await context.complete("coder", request)
    else:
        retries = [f"This didn't work:\n```\n{s.written}\n```\n{s.problem}" for s in setbacks[-2:]]
        replies = await ask_about_tables(
            context,
            "coder",
            question,
            study,
            instructions=INSTRUCTIONS[form] + (ON_LARGE_TABLES if any_large(context.tables) else ""),
            addition="\n\n".join(filter(None, [guidance, *retries])),
            options=options,
        )
    return await asyncio.to_thread(
        lambda: [_draft(context, study, language_of(form), r, view) for r in replies]
    )


def _draft(context: Context, study: Study, language: Language, reply: Reply, view: View | None) -> Draft:
    written = code_in(reply.text)[:MAX_CODE_CHARACTERS]
    if declares_lacking(written):
        return Draft(written, None)
    program = Program(language, written)
    mender = Mender(context.tables, study, view.aliases if view else {}, blind=context.schema_only)
    try:
        mended = mender.mend(program)
        if view:
            return Draft(written, view.on_real_tables(mended), cut_off=reply.cut_off)
    except (RecursionError, UnicodeError):  # The run will say what is wrong with such code.
        mended = program
    return Draft(written, program, reply.cut_off, mended if mended != program else None)
