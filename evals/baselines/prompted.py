"""The baselines that are one prompt: code, and chain of thought."""

import asyncio
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from evals.baselines.stated import final_answer
from evals.baselines.tables import PlainTable, question_text, table_text
from evals.questions import Inputs
from graphs.coding.ending import with_a_value
from graphs.replies import code_in
from graphs.sameness import same_value
from llms.budget import Budget
from llms.models import ModelClient
from llms.records import Message, Request
from llms.tokens import estimate_prompt_tokens
from sandbox.records import TableFiles
from sandbox.runner import Sandbox

FIRST_ROWS = 5
SELF_CONSISTENCY_SAMPLES = 5
# A small model that has lost its way writes until the context is full. Larger ones get no cap.
SMALL_MODEL_REPLY_TOKENS = 512

CODE_INSTRUCTIONS = """\
You answer questions about a table by writing pandas. The table is already loaded as `df`, and `pd` and \
`np` are imported. Reply with one block of Python whose last line is an expression that gives the answer: \
a boolean, a number, a string or a list. Don't print, and don't explain."""

PYTHON_INSTRUCTIONS = """\
You answer questions about a table by writing Python. The table is already loaded as the pandas frame \
`df`, and `pd` and `np` are imported; scipy, statsmodels and scikit-learn can be too. Reply with one block \
of Python whose last line is an expression that gives just the answer: a boolean, a number, a string, a \
list, or a dict of named values. Don't round unless asked."""

THOUGHT_INSTRUCTIONS = """\
You answer questions about a table. Reason step by step, then end with a line that starts with "Answer:" \
and holds only the answer: a number, a short text, true or false, or a JSON list."""

_EXAMPLE_TABLE = "Table (3 rows):\nferry,crossings,crew\nHeron,12,5\nPetrel,30,8\nTern,18,4\n"
THOUGHT_EXAMPLES = [
    Message("user", f"{_EXAMPLE_TABLE}Question: How many more crossings did Petrel make than Heron?"),
    Message("assistant", "Petrel made 30 crossings and Heron made 12. 30 - 12 = 18.\nAnswer: 18"),
    Message("user", f"{_EXAMPLE_TABLE}Is this claim true or false? Heron has the smallest crew."),
    Message("assistant", "The crews are 5, 8 and 4. The smallest is 4, which is Tern's.\nAnswer: false"),
]


@dataclass(frozen=True)
class Attempt:
    value: Any = None
    transcript: str = ""
    """What the model wrote, and what went wrong with it."""


@dataclass(frozen=True)
class CodePrompt:
    instructions: str
    whole_table_rows: int
    """A table of up to this many rows is shown whole."""
    repairs: int


CODE_PROMPTS = {
    "one-call": CodePrompt(CODE_INSTRUCTIONS, FIRST_ROWS, 0),
    "python": CodePrompt(PYTHON_INSTRUCTIONS, 200, 2),
}


async def write_code(
    models: ModelClient,
    sandbox: Sandbox,
    prompt: CodePrompt,
    inputs: Inputs,
    tables: list[PlainTable],
    budget: Budget,
) -> Attempt:
    headings = ["df", *(f"tables[{table.name!r}]" for table in tables[1:])]
    shown = [
        table_text(table, len(table.rows) if len(table.rows) <= prompt.whole_table_rows else FIRST_ROWS, name)
        for table, name in zip(tables, headings, strict=True)
    ]
    asked = "\n".join([*shown, question_text(inputs, tables)])
    messages = [Message("system", prompt.instructions), Message("user", asked)]
    room = SMALL_MODEL_REPLY_TOKENS if (await models.info("coder")).small else None
    with tempfile.TemporaryDirectory() as folder:
        files = await asyncio.to_thread(_write, tables, Path(folder))
        for _ in range(prompt.repairs + 1):
            [reply] = await models.complete("coder", Request(messages, max_tokens=room), budget)
            result = await sandbox.run("pandas", with_a_value(code_in(reply.text)), files)
            if not result.failure:
                return Attempt(result.value, reply.text)
            messages = [*messages, Message("assistant", reply.text), Message("user", result.failure.message)]
    return Attempt(None, "\n".join(message.content for message in messages[2:]))


def _write(tables: list[PlainTable], folder: Path) -> list[TableFiles]:
    files = [
        TableFiles(t.name, folder / f"{n}.arrow", folder / f"{n}-totals.arrow") for n, t in enumerate(tables)
    ]
    for table, paths in zip(tables, files, strict=True):
        for path, rows in ((paths.data, table.rows), (paths.totals, table.rows.slice(0, 0))):
            with pa.ipc.new_file(path, rows.schema) as writer:
                writer.write_table(rows.unify_dictionaries())
    return files


async def chain_of_thought(
    models: ModelClient, samples: int, inputs: Inputs, tables: list[PlainTable], budget: Budget
) -> Attempt:
    """With several samples the commonest answer wins, and the earliest of those that tie."""
    info = await models.info("reasoner")
    messages = await asyncio.to_thread(_fitting_messages, inputs, tables, info.context_tokens * 3 // 4)
    request = Request(
        messages,
        max_tokens=SMALL_MODEL_REPLY_TOKENS if info.small else None,
        n=samples,
        temperature=1.0 if samples > 1 else 0.0,
        seed=0 if samples > 1 else None,
    )
    replies = await models.complete("reasoner", request, budget)
    values = [value for reply in replies if (value := final_answer(reply.text)) is not None]
    winner = max(values, key=lambda value: sum(same_value(value, other) for other in values), default=None)
    return Attempt(winner, "\n---\n".join(reply.text for reply in replies))


def _fitting_messages(inputs: Inputs, tables: list[PlainTable], tokens: int) -> list[Message]:
    """As many of the first rows as fit."""
    rows = min(max(len(table.rows) for table in tables), tokens // len(tables[0].rows.columns))
    while True:
        shown = [table_text(table, rows, "Table") for table in tables]
        prompt = "\n".join([*shown, question_text(inputs, tables)])
        messages = [Message("system", THOUGHT_INSTRUCTIONS), *THOUGHT_EXAMPLES, Message("user", prompt)]
        needed = estimate_prompt_tokens(messages)
        if needed <= tokens or rows <= 1:
            return messages
        rows = max(1, rows * tokens // needed)
