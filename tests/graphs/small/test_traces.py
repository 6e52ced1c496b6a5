"""Guided SMART: the model picks a reading, and code writes the trace."""

import pytest

from graphs.question import EarlierTurn, Question
from graphs.small.answering import with_aids
from graphs.small.defaults import switches_for
from graphs.small.parsing import parse_question
from graphs.smart.graph import smart_graph
from graphs.smart.options import SmartOptions
from graphs.state import run_graph
from graphs.switches import Switches
from tests.support.graph_runs import failed, graph_context, known_table, nodes_of, prompt_of
from tests.support.scripted_server import Choice, in_turn
from tests.support.traces import answer, select, trace

pytestmark = pytest.mark.anyio


def first_option(body):
    return body["messages"][-1]["content"].splitlines()[0]


@pytest.fixture
def ask(sandbox):
    """Runs the graph alone, at `fast` unless told, and gives its candidate and context."""

    async def ask(server, tables, text, *, options=None, **fields):
        switches = Switches(smart=SmartOptions(**options or {}))
        parsed = parse_question(Question(text, **{"effort": "fast", **fields}), tables)
        async with graph_context(server, sandbox, tables, switches=switches) as context:
            context = await switches_for(await with_aids(context), parsed, has_earlier=False)
            found = await run_graph(smart_graph, context, question=parsed)
        assert found["stops"] == []
        [candidate] = found["candidates"] or [None]
        return candidate, context

    return ask


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How much was spent on fuel in 2022?", 2600),
        ("What were the operating expenses in 2021?", 5000),
        ("What was the net income in 2021?", -120),
        ("What was other operating revenue in 2023?", 500),
        ("How much did freight revenue increase from 2021 to 2023?", 3000),
        ("What was the percentage change in freight revenue between 2022 and 2023?", 25),
        ("By how much did fuel costs fall in 2023?", 400),
        ("How much more was spent on salaries than on fuel in 2023?", 900),
        ("What percentage of operating revenue came from warehousing in 2023?", 15),
        ("What was the ratio of freight to warehousing in 2022?", 6400 / 1200),
        ("What were freight and warehousing combined in 2021?", 6300),
        ("In which year was ship fuel highest?", "2022"),
        ("Which operating expense was the largest in 2022?", "Salaries and benefits"),
        ("Which was lower in 2021, warehousing or ship fuel?", "Warehousing"),
        ("Was freight higher than warehousing in 2022?", True),
        ("Was ship fuel 2,600 in 2023?", False),
    ],
)
async def test_code_reads_a_statement_and_does_the_arithmetic(ask, small_server, statement, question, value):
    small_server.script(first_option)
    candidate, context = await ask(small_server, [statement], question, effort="balanced", strategy="smart")
    assert candidate.value == value
    assert candidate.program and "trace" not in failed(candidate)
    assert nodes_of(context) == ["flatten", "reason", "verify"]
    assert len(small_server.requests) <= 1


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("value: South; H1", 43),
        ("```\nvalue: South; H1\n```", 43),
        ("The answer is value: South; H1.", 43),
        (Choice("val", "length"), None),
        ("No idea.", None),
    ],
)
async def test_the_model_picks_among_rivals_and_a_check_says_so(ask, small_server, sales, reply, value):
    small_server.script(in_turn(reply))
    candidate, _ = await ask(small_server, [sales], "What were the sales of pears in H1 of 2025?")
    [request] = small_server.requests
    assert '"value: South; H1"' in request["grammar"]
    assert "43" not in prompt_of(request)
    assert candidate.value == (value or 23)
    assert "clear_reading" in failed(candidate)


async def test_a_clear_reading_needs_no_call(ask, small_server, sales):
    candidate, _ = await ask(small_server, [sales], "What were the sales of South Pears in 2024 H2?")
    assert (candidate.value, failed(candidate), small_server.requests) == (42, [], [])


@pytest.mark.parametrize(
    "question",
    [
        "What was ship fuel in 2015?",
        "What was the revenue of Atlantis in 2022?",
        "What was the dividend in 2022?",
    ],
)
async def test_what_the_table_lacks_is_not_answered(ask, small_server, statement, question):
    small_server.script(first_option)
    candidate, _ = await ask(small_server, [statement], question)
    assert candidate.lacking or "known_names" in failed(candidate)


async def test_an_unknown_row_name_is_lacking(ask, small_server, sales):
    candidate, _ = await ask(small_server, [sales], "What were the sales of Plums in 2024 H2?")
    assert "Plums" in candidate.lacking


async def test_the_owners_name_fails_a_check_but_is_answered(ask, small_server, statement):
    candidate, _ = await ask(small_server, [statement], "How much did Norline spend on ship fuel in 2023?")
    assert candidate.value == 2200
    assert "known_names" in failed(candidate)


async def test_a_follow_up_keeps_the_earlier_row(ask, small_server, statement):
    earlier = (EarlierTurn("What was warehousing in 2023?", "1500", None),)
    candidate, _ = await ask(small_server, [statement], "And in 2021?", earlier=earlier)
    assert candidate.value == 1300


async def test_a_total_that_the_table_lacks_is_summed(ask, small_server, tmp_path):
    table = known_table(tmp_path, "Team,Goals,Cards\nAjax,3,1\nBrest,4,2\nCadiz,8,0\n")
    candidate, _ = await ask(small_server, [table], "What is the total of goals?")
    assert (candidate.value, candidate.program.code) == (15, "df['Goals'].sum()")


async def test_a_claim_beyond_the_operations_gets_no_candidate(ask, small_server, sales):
    candidate, _ = await ask(small_server, [sales], "Every region sells fruit.", task="verify")
    assert candidate is None


async def test_the_switches_can_force_the_models_stages(ask, small_server, sales):
    small_server.script(in_turn("A briefing."))
    options = {"flattening": True, "understanding": True}
    _, context = await ask(small_server, [sales], "What were South Pears in 2024 H2?", options=options)
    assert nodes_of(context) == ["flatten", "understand", "reason", "verify"]
    assert len(small_server.requests) == 3


async def test_a_neighbouring_year_is_no_answer_in_a_trace_that_the_model_wrote(ask, small_server, sales):
    small_server.script(in_turn(trace(select(["North > Apples"], ["2025 > H1"], 130), answer(130))))
    question = "What were North Apples sales in 2019 H1?"
    candidate, _ = await ask(small_server, [sales], question, options={"guided": False})
    assert "2019" in candidate.lacking
