from functools import cache

import pytest

from graphs.critic.graph import critic_graph
from graphs.critic.options import CriticOptions
from graphs.question import Question
from graphs.switches import Switches
from tests.support.critic_scripts import TOWNS, Run
from tests.support.graph_runs import graph_context, known_table, run_alone


@pytest.fixture(scope="session")
def table_of(tmp_path_factory):
    return cache(lambda content: known_table(tmp_path_factory.mktemp("critic"), content))


@pytest.fixture
def ask(server, sandbox, table_of):
    """Runs the graph alone. Keywords that aren't named here are CriticOptions; n is 1 unless given."""

    async def ask(
        question,
        script,
        *,
        table=TOWNS,
        earlier=(),
        budget=None,
        schema_only=False,
        stopped_by=None,
        options=None,
        **fields,
    ):
        server.script(script)
        tables = [table_of(table)]
        switches = Switches(critic=options or CriticOptions(**{"n": 1, **fields}))
        question = Question(question) if isinstance(question, str) else question
        async with graph_context(
            server, sandbox, tables, budget=budget, switches=switches, schema_only=schema_only
        ) as context:
            found = await run_alone(critic_graph, question, context, candidates=list(earlier))
        assert [type(stop) for stop in found["stops"]] == ([stopped_by] if stopped_by else [])
        return Run(context.journal, found["candidates"])

    return ask
