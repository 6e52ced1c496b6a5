"""TableCritic, with the settings and the aids that a small model gets."""

import pytest

from graphs.critic.graph import critic_graph
from graphs.critic.options import CriticOptions
from graphs.question import Question
from graphs.small.answering import with_aids
from graphs.small.defaults import switches_for
from graphs.small.parsing import parse_question
from graphs.state import run_graph
from graphs.switches import Switches
from tests.support.critic_scripts import (
    LOOKUP,
    REVISE,
    ROUND,
    TOTAL,
    TOTAL_PANDAS,
    TOTAL_SQL,
    TOWNS,
    Run,
    Script,
    computed,
    mended_from_cells,
)
from tests.support.graph_runs import graph_context, known_table

pytestmark = pytest.mark.anyio


@pytest.fixture
def ask(small_server, sandbox, tmp_path):
    async def ask(question, script, *, table=TOWNS, earlier=(), schema_only=False, **options):
        small_server.script(script)
        tables, switches = [known_table(tmp_path, table)], Switches(critic=CriticOptions(**options))
        parsed = parse_question(Question(question) if isinstance(question, str) else question, tables)
        async with graph_context(
            small_server, sandbox, tables, switches=switches, schema_only=schema_only
        ) as context:
            context = await switches_for(await with_aids(context), parsed, has_earlier=bool(earlier))
            found = await run_graph(critic_graph, context, question=parsed, candidates=list(earlier))
        assert found["stops"] == []
        return Run(context.journal, found["candidates"])

    return ask


async def test_a_small_model_gets_two_short_shaped_calls(ask, small_server):
    script = Script(
        pandas="len(df[(df['town'] == 'Corve') & (df['region'] == 'South')]) > 0",
        sql="SELECT COUNT(*) > 0 FROM df WHERE town = 'Corve' AND region = 'South'",
    )
    claim = Question("Corve lies in the South region", task="verify")
    run = await ask(claim, script)
    assert (run.path, run.chosen.value, run.status) == (ROUND, True, "verified")
    assert len(small_server.requests) == 2


async def test_a_small_model_settles_a_disagreement_with_one_sample_of_each_code_tool(ask, small_server):
    earlier = [computed("pandas", 5940), computed("sql", 5000)]
    script = Script(pandas=TOTAL_PANDAS, sql=TOTAL_SQL)
    run = await ask(TOTAL, script, earlier=earlier)
    assert (run.path, run.chosen.value) == (f"criticise {ROUND}", 5000)
    assert [body["temperature"] > 0 for body in small_server.requests] == [True] * 2


async def test_the_sub_table_tool_can_be_switched_on_and_the_links_choose_its_rows(ask):
    script = Script(read="Answer: South", select="")
    run = await ask(LOOKUP, script, question_tools=("subtable",))
    assert "Corve | South" in script.prompts("read")[0] and script.bodies["read"][0]["grammar"]
    assert run.values == ["South"]


@pytest.mark.parametrize("with_earlier", [False, True])
async def test_schema_only_shows_no_cell_to_a_model(ask, small_server, with_earlier):
    table, earlier = "town,region\nCorve QZX,South QZX\nDunn,East QZX\n", mended_from_cells()
    script = Script(
        pandas=("int(df['region'].iloc[0])",) * 2 + ("df[df['town'] == 'corve']['region'].iloc[0]",),
        sql=("SELECT region FROM df WHERE town LIKE 'Corve%'",) * 2 + ("SELECT CAST(region AS INT) FROM df",),
        critic=REVISE,
    )
    settings = {"n": 2, "rounds": 3, "model_critic": True, "first_answer": True, "schema_only": True}
    run = await ask(LOOKUP, script, table=table, earlier=earlier * with_earlier, **settings)
    assert "South QZX" in run.values
    assert script.bodies["critic"]
    # A small model is told of no error at all.
    assert "withheld" not in script.prompts("pandas")[2]
    assert "qzx" not in str(small_server.requests).lower()
