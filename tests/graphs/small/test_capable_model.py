"""The aids that an operator can switch on for a capable model."""

import pytest

from graphs.answering import answer_question
from graphs.question import Question
from graphs.switches import Switches
from tests.graphs.small.search.test_routing import IN_LEEDS, SHOPS
from tests.support.graph_runs import failed, graph_context, known_table, nodes_of
from tests.support.pupils import by_stage, stages_asked

pytestmark = pytest.mark.anyio

TOTAL = "What is the total revenue in Leeds?"
SEARCH, GUIDED = {"search": True}, {"smart": {"guided": True}}


@pytest.fixture
def ask(server, sandbox, tmp_path):
    async def ask(text, script, switches, table=None, **fields):
        server.script(script)
        tables = [table or known_table(tmp_path, SHOPS)]
        async with graph_context(server, sandbox, tables, switches=Switches(**switches)) as context:
            return await answer_question(Question(text, **fields), context), context

    return ask


async def test_the_search_confirms_the_one_attempt_of_fast(ask, server):
    conclusion, context = await ask(TOTAL, by_stage(pandas=IN_LEEDS), SEARCH, effort="fast")
    assert (conclusion.status, conclusion.chosen.value, conclusion.chosen.method) == (
        "verified",
        3700,
        "agent",
    )
    assert "search" in nodes_of(context)
    assert stages_asked(server) == ["pandas"]


@pytest.mark.parametrize(
    ("question", "code", "value"),
    [
        (TOTAL, "df['revenue'].sum()", 9400),
        ("What is the total profit margin in Bristol?", IN_LEEDS, 3700),
        ("Was ist der höchste Umsatz pro Kopf?", "(df['revenue'] // df['staff']).max()", 416),
    ],
)
async def test_a_search_that_finds_something_else_changes_nothing(ask, question, code, value):
    conclusion, _ = await ask(question, by_stage(pandas=code), SEARCH, effort="fast")
    assert (conclusion.status, conclusion.chosen.value, conclusion.alternatives) == ("unverified", value, ())
    assert failed(conclusion) == ["agreement"]


async def test_the_search_never_fails_what_two_attempts_agree_on(ask):
    script = by_stage(pandas="df['revenue'].sum()", sql="SELECT SUM(revenue) FROM df")
    conclusion, _ = await ask(TOTAL, script, SEARCH)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 9400)


@pytest.mark.parametrize(("reply", "reason"), [("NOT_IN_TABLE", "not_in_table"), ("df[", "attempts_failed")])
async def test_the_search_gives_no_value_where_the_model_gave_none(ask, reply, reason):
    conclusion, _ = await ask(TOTAL, by_stage(pandas=reply), SEARCH, effort="fast")
    assert (conclusion.status, conclusion.reason) == ("unanswerable", reason)


async def test_guided_smart_has_the_model_pick_a_reading(ask, server, sales):
    question, script = "What were the sales of pears in H1 of 2025?", by_stage(other="value: South; H1")
    conclusion, _ = await ask(question, script, GUIDED, sales, strategy="smart", effort="fast")
    assert (conclusion.chosen.value, conclusion.chosen.route) == (43, "trace")
    assert conclusion.chosen.program and "clear_reading" in failed(conclusion)
    assert stages_asked(server) == ["other"]


async def test_guided_smart_confirms_a_program_on_a_report_without_a_call(ask, server, sales):
    code = "df.loc[(df['Region'] == 'South') & (df['Product'] == 'Pears'), '2024 H2'].item()"
    conclusion, _ = await ask(
        "What were the sales of South Pears in 2024 H2?", by_stage(pandas=code), GUIDED, sales
    )
    assert (conclusion.status, conclusion.chosen.value, stages_asked(server)) == ("verified", 42, ["pandas"])
