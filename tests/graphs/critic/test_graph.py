import pytest

from graphs.candidate import Check
from graphs.critic.options import PAPER, CriticOptions
from graphs.critic.prompts import REVIEWS
from graphs.known_table import MAX_ROWS_BY_EYE
from graphs.question import Question
from llms.budget import Budget
from llms.errors import BudgetSpent, ModelUnavailable
from tests.support.critic_scripts import (
    ACCEPT,
    LOOKUP,
    LOOKUP_PANDAS,
    LOOKUP_SQL,
    REVISE,
    ROUND,
    TOTAL,
    TOTAL_PANDAS,
    TOTAL_SQL,
    TOWNS,
    Script,
    computed,
    mended_from_cells,
)
from tests.support.graph_runs import failed, prompt_of
from tests.support.scripted_server import Choice, Hang, Status

pytestmark = pytest.mark.anyio

CODE = {"question_tools": ("pandas", "sql"), "first_answer": False}
PANDAS = {"question_tools": ("pandas",), "first_answer": False}
LONG = TOWNS + "".join(f"Place {number},West,{number}\n" for number in range(5000))


async def test_an_accepted_first_answer_ends_the_run_unverified(ask):
    script = Script(read="<think>Answer: East</think>Corve's row says so.\n**Answer:** South.", critic=ACCEPT)
    run = await ask(LOOKUP, script)
    assert run.path == "first_answer criticise"
    assert (run.chosen.value, run.chosen.program, run.status) == ("South", None, "unverified")
    assert "Corve,South,900" in script.prompts("critic")[0]
    assert "Corve's row says so" in script.prompts("critic")[0]


async def test_numerical_reasoning_goes_to_the_tools_without_asking_the_critic(ask):
    script = Script(
        read=("3500 + 1500 = 4000\nAnswer: 4,000", "Answer: 5,000 people"),
        select='Here it is:\n```json\n{"columns": ["Region", "people"], "rows_containing": ["North"]}\n```',
        pandas=f"Sure.\n```python\n{TOTAL_PANDAS}\n```\nThat adds them.",
        sql=f"```sql\n{TOTAL_SQL}",
        critic="It is right.\n\n**A:** right\n**B:** wrong, the sum is off.",
    )
    run = await ask(TOTAL, script)
    assert run.path == f"first_answer criticise {ROUND}"
    assert (run.chosen.value, run.chosen.route, run.status) == (5000, "pandas", "verified")
    assert "2 for 5000" in run.summaries
    assert failed(run.kept("stated")[0]) == ["critic"]
    [review] = script.prompts("critic")
    assert TOTAL_PANDAS in review and REVIEWS["pandas"] in review
    assert "Only 2 of 4 rows" in script.prompts("read")[1]
    assert not run.kept("subtable"), "a sum over some of the rows has no vote"


async def test_a_suggestion_reaches_every_tool_and_the_rejected_value_is_never_verified(ask):
    script = Script(
        pandas=(TOTAL_PANDAS.replace("sum()", "sum() * 2"), TOTAL_PANDAS),
        sql=(TOTAL_SQL.replace("(people)", "(people) * 2"), TOTAL_SQL),
        critic=("A: WRONG, Don't double it.", ACCEPT),
    )
    run = await ask(TOTAL, script, **CODE)
    assert run.path == f"{ROUND} {ROUND}"
    assert (run.chosen.value, run.status) == (5000, "verified")
    assert all("Don't double it" in script.prompts(tool)[1] for tool in ("pandas", "sql"))
    assert "sum() * 2" in script.prompts("pandas")[1]
    doubled = [candidate for candidate in run.candidates if candidate.value == 10000]
    assert len(doubled) == 2 and all("critic" in failed(candidate) for candidate in doubled)


async def test_an_answer_that_holds_twice_ends_the_run(ask):
    run = await ask(TOTAL, Script(pandas=TOTAL_PANDAS, sql=TOTAL_SQL, critic=REVISE), **CODE)
    assert run.path == f"{ROUND} {ROUND}"
    assert (run.chosen.value, run.status) == (5000, "unverified")


@pytest.mark.parametrize("rounds", [None, 1, 2])
async def test_rounds_are_limited(ask, rounds):
    programs = tuple(f"{TOTAL_PANDAS} + {number}" for number in range(1, 5))
    run = await ask(TOTAL, Script(pandas=programs, critic=REVISE), rounds=rounds, **PANDAS)
    assert run.path.count("refine") == (rounds or 3)
    assert run.chosen.value == 5000 + (rounds or 3)


@pytest.mark.parametrize(("reply", "path"), [("Answer: 5", "first_answer criticise"), ("", "first_answer")])
async def test_zero_rounds_leave_the_first_answer(ask, reply, path):
    run = await ask(TOTAL, Script(read=reply), rounds=0)
    assert run.path == path
    assert (run.chosen and run.chosen.value) == (5 if reply else None)


async def test_the_majority_is_taken_across_tools(ask):
    wrong = f"{TOTAL_PANDAS} + 1"
    script = Script(pandas=[wrong, wrong, TOTAL_PANDAS], sql=[TOTAL_SQL, "SELEC", TOTAL_SQL], critic=ACCEPT)
    run = await ask(TOTAL, script, n=3, **CODE)
    assert run.chosen.value == 5000
    assert "3 for 5000" in run.summaries
    assert len(run.candidates) == 5


async def test_failing_programs_get_their_errors_back(ask):
    script = Script(pandas=("df.nonsense()", Choice("df[", "length"), TOTAL_PANDAS), critic=ACCEPT)
    run = await ask(TOTAL, script, **PANDAS)
    assert run.path == f"refine vote refine vote {ROUND}"
    assert "nonsense" in script.prompts("pandas")[1] and "cut off" in script.prompts("pandas")[2]
    assert run.chosen.value == 5000


async def test_when_every_tool_fails_the_first_answer_is_left(ask):
    run = await ask(TOTAL, Script(read="Answer: 5000", pandas="df["), question_tools=("pandas",), rounds=2)
    assert run.path == "first_answer criticise refine vote refine vote"
    assert (run.chosen.value, run.status) == (5000, "unverified")


@pytest.mark.parametrize("reply", [Choice("The row says\nAnswer: Sou", "length"), "It is hard\nto say."])
async def test_a_reply_with_no_whole_answer_goes_to_the_tools(ask, reply):
    run = await ask(LOOKUP, Script(read=reply, sql=LOOKUP_SQL, critic=ACCEPT), question_tools=("sql",))
    assert run.path == f"first_answer {ROUND}"
    assert run.chosen.value == "South" and not run.kept("stated")


async def test_a_critic_with_no_verdict_vouches_for_nothing(ask):
    critic = Choice("I would accept this if", "length")
    script = Script(read="Answer: South", pandas=LOOKUP_PANDAS, sql=LOOKUP_SQL, critic=critic)
    run = await ask(LOOKUP, script, question_tools=("pandas", "sql"))
    assert run.path == f"first_answer criticise {ROUND}"
    assert (run.chosen.value, run.status) == ("South", "unverified")


async def test_a_stated_absence_is_put_to_the_tools(ask):
    script = Script(read="Answer: NOT_IN_TABLE", pandas="NOT_IN_TABLE", sql="NOT_IN_TABLE", critic=ACCEPT)
    run = await ask("Who is the mayor of Alba?", script, question_tools=("pandas", "sql"))
    assert run.path == f"first_answer criticise {ROUND}"
    assert run.status == "unanswerable" and run.chosen.lacking


async def test_a_claim_uses_its_own_tools_and_the_context(ask):
    claim = Question("Corve is in the South", task="verify", context="Figures are from the census.")
    script = Script(
        read="Answer: False",
        sql="SELECT region = 'South' FROM df WHERE town = 'Corve'",
        critic=(REVISE, ACCEPT),
    )
    run = await ask(claim, script, claim_tools=("sql",), question_tools=("pandas",))
    assert run.chosen.value is True and run.kept("stated")[0].value is False
    assert all("census" in prompt for kind in ("read", "sql", "critic") for prompt in script.prompts(kind))


async def test_thorough_confirms_even_a_plain_first_answer(ask):
    script = Script(read="Answer: South", pandas=LOOKUP_PANDAS, sql=LOOKUP_SQL, critic=ACCEPT)
    run = await ask(Question(LOOKUP, effort="thorough"), script, question_tools=("pandas", "sql"))
    assert run.status == "verified"


async def test_the_papers_settings(ask):
    script = Script(
        read=("Answer: 4000", ["Answer: 5000"] * 5),
        select=['{"columns": ["region", "people"]}'] * 5,
        pandas=[TOTAL_PANDAS] * 5,
        critic=ACCEPT,
    )
    run = await ask(TOTAL, script, options=PAPER)
    assert "10 for 5000" in run.summaries
    for kind in ("read", "select", "pandas"):
        body = script.bodies[kind][-1]
        assert (body["n"], body["temperature"], prompt_of(body).count("Question: ")) == (5, 1.0, 3)


async def test_without_criticism_the_tools_are_called_once(ask):
    run = await ask(TOTAL, Script(sql=TOTAL_SQL), criticism=False, question_tools=("sql",))
    assert (run.path, run.chosen.value) == ("refine vote", 5000)


async def test_without_tools_the_model_answers_again(ask):
    script = Script(read=("Answer: East", "Answer: South"), critic=(REVISE, ACCEPT))
    run = await ask(LOOKUP, script, question_tools=())
    assert (run.path, run.chosen.value) == (f"first_answer criticise {ROUND}", "South")
    assert "look at the region again" in script.prompts("read")[1]


def test_an_unknown_tool_is_refused_by_name():
    with pytest.raises(ValueError, match="no tool is called 'python'; there are pandas"):
        CriticOptions(claim_tools=("python",))


async def test_earlier_candidates_are_criticised_first_and_vote(ask):
    wrong, right = computed("pandas", 5940), computed("sql", 5000, TOTAL_SQL)
    script = Script(pandas=TOTAL_PANDAS, critic=("A: WRONG, it adds every region.\nB: RIGHT", ACCEPT))
    run = await ask(TOTAL, script, earlier=[wrong, right], question_tools=("pandas",))
    assert run.path == f"criticise {ROUND}"
    assert (run.chosen.id, run.status) == (right.id, "verified")
    assert [failed(c) for c in run.candidates if c.id == wrong.id] == [["critic"]]
    assert wrong.program.code in script.prompts("pandas")[0]
    first, second = script.prompts("critic")
    assert "5940" in first and TOTAL_SQL in first, "one call sees every answer"
    assert "5940" not in second, "what was rejected is not judged again"


async def test_earlier_candidates_stand_when_the_tools_fail(ask):
    faulty = computed("pandas", 1, "df", Check("filters", False, "It ignores the region."))
    script = Script(pandas="df[", critic=ACCEPT)
    run = await ask(TOTAL, script, earlier=[faulty, computed("sql", 5000)], rounds=1, **PANDAS)
    assert run.chosen.value == 5000
    assert "It ignores the region" in script.prompts("pandas")[0]


async def test_a_long_table_is_never_summed_by_eye(ask, server):
    script = Script(
        select='{"columns": ["people"], "rows_containing": ["North"]}',
        read="Answer: 5000",
        sql=TOTAL_SQL,
        critic=ACCEPT,
    )
    run = await ask(TOTAL, script, table=LONG, question_tools=("subtable", "sql"))
    assert run.path == f"first_answer {ROUND}"
    assert [candidate.route for candidate in run.candidates] == ["sql"]
    assert max(len(prompt_of(body)) for body in server.requests) < 5000


@pytest.mark.parametrize(
    "selection", ['{"columns": ["town", "region"], "rows_containing": "corve"}', "{oops"]
)
async def test_a_lookup_in_a_long_table_is_read_from_its_rows(ask, selection):
    script = Script(select=selection, read="Answer: South", critic=ACCEPT)
    run = await ask(LOOKUP, script, table=LONG, question_tools=("subtable",))
    assert (run.chosen.value, failed(run.kept("subtable")[0])) == ("South", ["all_rows"])
    assert "Only 1 of 5004 rows" in script.prompts("read")[0]
    assert "town | region\nCorve | South" in script.prompts("critic")[0]


@pytest.mark.parametrize("answer", ["5000", "2", "NEEDS_ALL_ROWS", "NOT_IN_TABLE"])
async def test_some_rows_give_no_total(ask, answer):
    selection = '{"columns": ["region", "people"], "rows_containing": ["North"]}'
    script = Script(select=selection, read=f"Answer: {answer}")
    run = await ask("Hoeveel inwoners samen?", script, table=LONG, question_tools=("subtable",))
    assert len(script.bodies["read"]) == 1
    assert (run.path, run.candidates) == ("first_answer refine vote", [])


async def test_an_unavailable_model_in_one_tool_loses_nothing_from_another(ask):
    script = Script(pandas=Status(401), sql=Hang(0.1, TOTAL_SQL))
    run = await ask(TOTAL, script, stopped_by=ModelUnavailable, **CODE)
    assert run.values == [5000]


@pytest.mark.parametrize("calls", [1, 2])
async def test_a_spent_budget_loses_no_candidate(ask, calls):
    script = Script(pandas=TOTAL_PANDAS, sql=TOTAL_SQL)
    run = await ask(TOTAL, script, budget=Budget(max_llm_calls=calls), stopped_by=BudgetSpent, **CODE)
    assert run.values == [5000] * calls


@pytest.mark.parametrize("with_earlier", [False, True])
async def test_schema_only_shows_no_cell_to_a_model(ask, server, with_earlier):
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
    assert "(withheld)" in script.prompts("pandas")[2]
    assert "qzx" not in str(server.requests).lower()


async def test_schema_only_with_no_code_tool_asks_nothing(ask):
    run = await ask(LOOKUP, Script(), schema_only=True, question_tools=("subtable",))
    assert (run.path, run.chosen) == ("", None)


@pytest.mark.parametrize(("rows", "is_read"), [(MAX_ROWS_BY_EYE, True), (MAX_ROWS_BY_EYE + 1, False)])
async def test_nobody_reads_a_long_table_by_eye_though_it_would_fit(ask, rows, is_read):
    table = "\n".join(LONG.splitlines()[: rows + 1])
    script = Script(select='{"columns": ["region", "people"]}', read="Answer: 5000", critic=ACCEPT)
    run = await ask(TOTAL, script, table=table, question_tools=("subtable",))
    assert (len(script.bodies["read"]), bool(run.candidates)) == (2 * is_read, is_read)
