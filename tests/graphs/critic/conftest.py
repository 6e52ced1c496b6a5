from functools import cache

import pytest

from graphs.critic.graph import critic_graph
from graphs.critic.options import CriticOptions
from graphs.decide import conclude
from graphs.question import Question
from graphs.switches import Switches
from tests.support.critic_scripts import TOWNS, Run
from tests.support.graph_runs import graph_context, known_table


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
        on=server,
        budget=None,
        schema_only=False,
        raises=(),
        options=None,
        **fields,
    ):
        on.script(script)
        tables = [table_of(table)]
        switches = Switches(critic=options or CriticOptions(**{"n": 1, **fields}))
        question = Question(question) if isinstance(question, str) else question
        async with graph_context(
            on, sandbox, tables, budget=budget, switches=switches, schema_only=schema_only
        ) as context:
            running = critic_graph.ainvoke({"question": question, "earlier": list(earlier)}, context=context)
            if raises:
                with pytest.raises(raises):
                    await running
                return Run(context.journal, None, None)
            chosen = (await running)["candidate"]
        return Run(context.journal, chosen, conclude(context.journal.candidates, chosen).status)

    return ask
