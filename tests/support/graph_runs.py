"""Builds what a graph needs from real parts: tables read from text, the sandbox, and a model over HTTP."""

import uuid
from contextlib import asynccontextmanager

from graphs.answering import answer_question
from graphs.context import Context
from graphs.known_table import KnownTable, TableContents
from graphs.links import link_question
from graphs.question import Question
from graphs.state import run_graph
from llms.budget import Budget
from llms.models import Endpoint, Models
from tabular.profile import profile_table
from tabular.read import read_tables
from tests.support.pupils import by_stage

SMALL = {"kind": "llamacpp", "parameters": 1_700_000_000, "context_tokens": 8192}


def known_table(folder, content, *, name="table", filename="table.csv", **fields):
    """`content` is a file's text or bytes."""
    folder = folder / uuid.uuid4().hex
    folder.mkdir()
    path = folder / filename
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_tables(path)[0]
    table.save(folder / "table")
    (folder / "table" / "profile.json").write_text(profile_table(table).model_dump_json())
    fields.setdefault("caption", table.description.caption)
    return KnownTable(folder.name, name, TableContents(folder / "table"), **fields)


@asynccontextmanager
async def graph_context(server, sandbox, tables, *, budget=None, **fields):
    endpoint = Endpoint(base_url=server.base_url, model=server.model)
    models = Models(dict.fromkeys(("coder", "reasoner", "validator"), endpoint))
    try:
        yield Context(models, sandbox, budget or Budget(), tables, **fields)
    finally:
        await models.close()


def asker(server, sandbox, folder, content):
    """A function that answers a question about one table, with a script for each stage."""

    async def ask(question, *, content=content, fields=None, **replies):
        server.script(by_stage(**replies))
        asked = Question(question) if isinstance(question, str) else question
        tables = [known_table(folder, content)]
        async with graph_context(server, sandbox, tables, **(fields or {})) as context:
            return await answer_question(asked, context)

    return ask


def prompt_of(body):
    return "\n".join(message["content"] for message in body["messages"])


def nodes_of(context):
    return [step.node for step in context.journal.steps]


async def run_alone(graph, question, context, **inputs):
    """A method's graph by itself, for a capable model. Gives its `candidates` and its `stops`."""
    return await run_graph(graph, context, question=link_question(question, context.tables), **inputs)


def failed(judged):
    """The names of a conclusion's or a candidate's failed checks."""
    return [check.name for check in judged.checks if not check.passed]
