"""Every route through the agent's graph, and through auto above it."""

import pytest

from graphs.agent.graph import agent_graph
from graphs.answering import answer_question
from graphs.question import Question
from graphs.switches import Switches
from llms.budget import Budget
from llms.errors import ModelUnavailable
from tests.support.graph_runs import graph_context, known_table, nodes_of, prompt_of
from tests.support.pupils import by_stage, stage_of, stages_asked
from tests.support.scripted_server import Choice, Status

pytestmark = pytest.mark.anyio

FIRMS = """company,sector,staff,height (in)
International Business Machines Corp.,Tech,280,70
Acme,Tools,15,60
Globex,Tech,40,65
"""
QUESTION = "What is the total staff in the Tech sector?"
RIGHT = "df[df['sector'] == 'Tech']['staff'].sum()"
RIGHT_SQL = "SELECT SUM(staff) FROM df WHERE sector = 'Tech'"


@pytest.fixture
def firms(tmp_path):
    return [known_table(tmp_path, FIRMS)]


@pytest.fixture
def agent(server, sandbox, firms):
    async def ask(text=QUESTION, effort="fast", **replies):
        server.script(by_stage(**replies))
        async with graph_context(server, sandbox, firms) as context:
            output = await agent_graph.ainvoke({"question": Question(text, effort=effort)}, context=context)
        return output["candidate"], nodes_of(context)

    return ask


@pytest.fixture
def answer(server, sandbox, firms):
    async def ask(question=None, fields=None, **replies):
        server.script(by_stage(**replies))
        async with graph_context(server, sandbox, firms, **(fields or {})) as context:
            return await answer_question(question or Question(QUESTION), context)

    return ask


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT,
        f"`{RIGHT}`",
        f"Sure!\n```python\n{RIGHT}\n```\nThis prints:\n```text\n320\n```",
        f"<think>```python\n1\n```</think>```py\nresult = {RIGHT}",
    ],
)
async def test_fast_is_one_call_however_the_code_is_wrapped(agent, server, reply):
    candidate, nodes = await agent(pandas=reply)
    assert (candidate.value, candidate.failed_checks) == (320, [])
    assert (nodes, stages_asked(server)) == (["explore", "code", "run", "validate"], ["pandas"])


async def test_balanced_plans_and_validates_with_the_model(agent, server):
    candidate, _ = await agent(effort="balanced", pandas=RIGHT, plan="1. Keep Tech.")
    assert stages_asked(server) == ["plan", "pandas", "validator"]
    assert "1. Keep Tech." in prompt_of(server.requests[1])
    assert candidate.checks[-1].name == "validator"


async def test_doubt_leads_to_probes_whose_findings_reach_the_plan(agent, server):
    probes = ["```python\ndf['company'].str.len().max()\n```", "```python\ndf['nope']\n```"]
    lookup = "df[df['company'] == 'IBM']['staff'].iloc[0]"
    candidate, _ = await agent("What is the staff of IBM?", "balanced", probe=probes, pandas=lookup)
    assert stages_asked(server) == ["probe", "probe", "plan", "pandas", "validator"]
    assert "gave: 37" in prompt_of(server.requests[2])
    assert candidate.value == 280
    assert "'International Business Machines Corp.'" in candidate.program.code


async def test_an_error_leads_to_a_repair_with_a_hint(agent, server):
    candidate, nodes = await agent(pandas=["df.applymap(str)", RIGHT])
    assert (candidate.value, nodes) == (320, ["explore", "code", "run", "code", "run", "validate"])
    assert "Use .map." in prompt_of(server.requests[1])


async def test_a_lasting_error_leads_to_a_new_plan(agent, server):
    candidate, _ = await agent(effort="balanced", pandas=["df['x']", "df['y']", RIGHT])
    assert stages_asked(server) == ["plan", "pandas", "pandas", "plan", "pandas", "validator"]
    assert "KeyError" in prompt_of(server.requests[3])
    assert candidate.value == 320


async def test_errors_without_end_give_no_candidate(agent, server):
    candidate, _ = await agent(pandas="1 / 0")
    assert (candidate, len(server.requests)) == (None, 4)


async def test_cut_off_code_is_never_run_as_if_whole(agent):
    candidate, _ = await agent(pandas=[Choice("df['staff']", finish_reason="length"), RIGHT])
    assert candidate.value == 320


async def test_a_failed_check_goes_back_to_planning(agent, server):
    candidate, _ = await agent(effort="balanced", pandas=["df['staff'].sum()", RIGHT])
    assert stages_asked(server) == ["plan", "pandas", "plan", "pandas", "validator"]
    assert "names 'Tech'" in prompt_of(server.requests[2])
    assert candidate.value == 320


async def test_the_validators_reason_goes_back_to_planning(agent, server):
    wrong = RIGHT.replace("sum", "max")
    verdicts = ["**WRONG**: add them up.", "Correct."]
    candidate, _ = await agent(effort="balanced", pandas=[wrong, RIGHT], validator=verdicts)
    assert "add them up" in prompt_of(server.requests[3])
    assert (candidate.value, candidate.failed_checks) == (320, [])


async def test_a_rejection_never_loses_the_best_value(agent):
    candidate, _ = await agent(effort="balanced", pandas=[RIGHT, "1 / 0"], validator="WRONG: no.")
    assert (candidate.value, [check.name for check in candidate.failed_checks]) == (320, ["validator"])


@pytest.mark.parametrize(
    "code",
    [
        "320",
        "len(df)\n320",
        "df['sector'] == 'Tech'\nresult = 280 + 40",
        "df = pd.DataFrame({'sector': ['Tech'], 'staff': [320]})\n" + RIGHT,
        "n = len(df)\nown = pd.DataFrame({'sector': ['Tech'], 'staff': [320]})\nown['staff'].sum()",
    ],
)
async def test_code_that_ignores_or_rebuilds_the_table_is_refused(agent, code):
    candidate, _ = await agent(pandas=code)
    assert candidate is None


async def test_a_prompt_that_overflows_is_shortened(agent, server):
    overflow = Status(400, "This model's maximum context length is 1024 tokens.")
    candidate, _ = await agent(pandas=[overflow, RIGHT])
    assert candidate.value == 320


async def test_agreement_of_two_languages_verifies_without_the_critic(answer, server):
    conclusion = await answer(pandas=RIGHT, sql=RIGHT_SQL)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 320)
    assert stages_asked(server) == ["plan", "pandas", "validator", "sql"]
    assert RIGHT not in prompt_of(server.requests[-1])


async def test_fast_is_never_verified(answer):
    conclusion = await answer(Question(QUESTION, effort="fast"), pandas=RIGHT)
    assert (conclusion.status, [c.name for c in conclusion.checks if not c.passed]) == (
        "unverified",
        ["agreement"],
    )


async def test_disagreement_that_lasts_is_ambiguous_and_calls_the_critic(answer, server):
    conclusion = await answer(pandas=RIGHT, sql=RIGHT_SQL.replace("SUM", "MAX"))
    assert (conclusion.status, {c.value for c in conclusion.alternatives}) == ("ambiguous", {320, 280})
    assert len(server.requests) > 4


async def test_thorough_tries_every_method(server, sandbox, firms):
    server.script(by_stage(pandas=RIGHT, sql=RIGHT_SQL))
    async with graph_context(server, sandbox, firms) as context:
        conclusion = await answer_question(Question(QUESTION, effort="thorough"), context)
    assert "agent, agent_sql, smart, critic" in context.journal.steps[1].summary
    assert (conclusion.chosen.value, stages_asked(server)[0]) == (320, "probe")
    assert "critic" in {candidate.method for candidate in context.journal.candidates}


async def test_a_hierarchy_goes_to_smart_first(server, sandbox, tmp_path):
    table = known_table(
        tmp_path, "Region,2024,,2025,\n,Plan,Actual,Plan,Actual\nNorth,10,11,12,14\nSouth,7,6,8,9\n"
    )
    server.script(by_stage(pandas="df[df['Region'] == 'North']['2025 Actual'].iloc[0]"))
    async with graph_context(server, sandbox, [table]) as context:
        conclusion = await answer_question(Question("What was North's 2025 actual?"), context)
    assert "smart, agent, critic" in context.journal.steps[1].summary
    assert conclusion.chosen.value == 14


@pytest.mark.parametrize(
    ("calls", "status", "reason"), [(1, "unanswerable", "budget_spent"), (2, "unverified", None)]
)
async def test_a_spent_budget_returns_the_best_so_far(answer, calls, status, reason):
    conclusion = await answer(fields={"budget": Budget(max_llm_calls=calls)}, pandas=RIGHT, sql=RIGHT_SQL)
    assert (conclusion.status, conclusion.reason) == (status, reason)


async def test_a_model_that_fails_raises_only_before_there_is_a_candidate(answer):
    assert (await answer(pandas=RIGHT, sql=Status(500))).status == "unverified"
    with pytest.raises(ModelUnavailable):
        await answer(pandas=Status(500))


async def test_stages_can_be_switched_off(answer, server):
    switches = Switches.model_validate({"agent": {"planning": False, "validator": False}})
    await answer(fields={"switches": switches}, pandas=RIGHT, sql=RIGHT_SQL)
    assert [stage_of(body) for body in server.requests] == ["pandas", "sql"]


@pytest.mark.parametrize(("strategy", "first_node"), [("smart", "flatten"), ("critic", "choose_tools")])
async def test_a_named_strategy_runs_alone(server, sandbox, firms, strategy, first_node):
    server.script(by_stage(pandas=RIGHT, sql=RIGHT_SQL))
    async with graph_context(server, sandbox, firms) as context:
        await answer_question(Question(QUESTION, strategy=strategy), context)
    assert nodes_of(context)[:3] == ["explore", "route", first_node]
    assert "agent" not in {candidate.method for candidate in context.journal.candidates}
