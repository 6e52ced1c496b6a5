"""The way of a question above the methods: attempts side by side, the judge, objections and the critic."""

import subprocess
import sys
import threading

import pytest

from graphs.answering import answer_question
from graphs.question import Question
from graphs.switches import Switches
from llms.budget import Budget
from llms.errors import ModelUnavailable
from tests.support.graph_runs import failed, graph_context, known_table, nodes_of
from tests.support.pupils import asked, by_stage, stages_asked
from tests.support.scripted_server import Hang, Status
from tests.support.traces import answer, infer, select, trace

pytestmark = pytest.mark.anyio

FIRMS = "company,sector,staff\nInitech,Tech,280\nAcme,Tools,15\nGlobex,Tech,40\n"
REPORT = "Region,2024,,2025,\n,Plan,Actual,Plan,Actual\nNorth,10,11,12,14\nSouth,7,6,8,9\n"
QUESTION = "What is the total staff in the Tech sector?"
RIGHT = "df[df['sector'] == 'Tech']['staff'].sum()"
RIGHT_SQL = "SELECT SUM(staff) FROM df WHERE sector = 'Tech'"
WRONG_SQL = RIGHT_SQL.replace("SUM", "MAX")
ACTUAL = "df[df['Region'] == 'North']['2025 Actual'].item()"
READ = select(["North"], ["2025 Actual"], 14)


@pytest.fixture
def ask(server, sandbox, tmp_path):
    async def ask(question=None, content=FIRMS, fields=None, script=None, **replies):
        server.script(script or by_stage(**replies))
        async with graph_context(
            server, sandbox, [known_table(tmp_path, content)], **(fields or {})
        ) as context:
            conclusion = await answer_question(question or Question(QUESTION), context)
        ask.nodes = nodes_of(context)
        return conclusion

    return ask


def outcome(conclusion):
    return conclusion.status, conclusion.chosen.value


@pytest.mark.parametrize("effort", ["fast", "balanced"])
async def test_a_total_for_an_absent_name_is_not_0_though_its_writers_hold_to_it(ask, effort):
    pandas, sql = (code.replace("Tech", "Mining") for code in (RIGHT, RIGHT_SQL))
    question = Question(QUESTION.replace("Tech", "Mining"), effort=effort, strategy="agent")
    conclusion = await ask(question, pandas=pandas, sql=sql, validator="A: WRONG, there is no such sector")
    assert (*outcome(conclusion), conclusion.reason) == ("unanswerable", None, "not_in_table")


async def test_an_easy_question_is_two_calls_at_the_same_time(ask, server):
    both_asked, replies = threading.Barrier(2, timeout=20), by_stage(pandas=RIGHT, sql=RIGHT_SQL)
    conclusion = await ask(script=lambda body: (both_asked.wait(), replies(body))[1])
    assert outcome(conclusion) == ("verified", 320)
    assert sorted(stages_asked(server)) == ["pandas", "sql"]
    assert conclusion.chosen.program.code == RIGHT


async def test_fast_is_never_verified(ask, server):
    conclusion = await ask(Question(QUESTION, effort="fast"), pandas=RIGHT)
    assert (conclusion.status, failed(conclusion), len(server.requests)) == ("unverified", ["agreement"], 1)


async def test_the_judge_sees_both_programs_and_the_writer_mends_the_one_that_it_rejects(ask, server):
    verdict = "B takes the largest.\nA: RIGHT\nB: WRONG, add them up."
    conclusion = await ask(pandas=RIGHT, sql=[WRONG_SQL, RIGHT_SQL], validator=verdict)
    assert outcome(conclusion) == ("verified", 320)
    assert stages_asked(server)[2:] == ["validator", "sql"]
    assert all(shown in asked(server, "validator")[0] for shown in (RIGHT, WRONG_SQL, "320", "280"))
    assert "add them up" in asked(server, "sql")[1] and RIGHT not in asked(server, "sql")[1]


@pytest.mark.parametrize(
    "verdict",
    [
        "A: WRONG, it takes the largest.\nA correct program would add them up.\nB: RIGHT",
        "A: WRONG, add them; B: RIGHT",
        "A: right, but\n\n- **A** — Wrong: add them\n- **Answer B:** correct\nA is correct only for one.",
    ],
)
async def test_only_the_judges_verdicts_count_and_not_its_prose(ask, verdict):
    programs = [RIGHT.replace("sum", "max"), RIGHT]
    assert outcome(await ask(pandas=programs, sql=RIGHT_SQL, validator=verdict)) == ("verified", 320)


async def test_more_votes_do_not_set_aside_a_reading_that_the_judge_approved(ask):
    programs = [RIGHT, *(f"{RIGHT} + 0 * {n}" for n in range(20))]
    conclusion = await ask(Question(QUESTION, effort="thorough"), pandas=programs, sql=WRONG_SQL)
    assert conclusion.status == "ambiguous"


async def test_the_judge_can_prefer_the_second_attempt(ask):
    programs = [RIGHT.replace("sum", "max"), "1 / 0"]
    question = Question(QUESTION, strategy="agent")
    conclusion = await ask(question, pandas=programs, sql=RIGHT_SQL, validator="A: WRONG, add.\nB: RIGHT")
    assert (outcome(conclusion), failed(conclusion)) == (("unverified", 320), ["agreement"])


async def test_a_writer_that_holds_to_its_program_is_heard_by_the_critic(ask, server):
    defended = f"-- The largest is what was asked.\n{WRONG_SQL}"
    verdicts = ["A: RIGHT\nB: WRONG, add them up.", "A: RIGHT\nB: RIGHT"]
    conclusion = await ask(pandas=RIGHT, sql=[WRONG_SQL, defended], validator=verdicts)
    assert "The largest is what was asked" in asked(server, "validator")[1]
    assert (conclusion.status, [c.value for c in conclusion.alternatives]) == ("ambiguous", [320, 280])
    assert ask.nodes[-2:] == ["choose_tools", "criticise"]


async def test_two_fair_readings_are_ambiguous_at_once(ask, server):
    conclusion = await ask(pandas=RIGHT, sql=WRONG_SQL, validator="A: RIGHT\nB: RIGHT")
    assert (conclusion.status, len(server.requests)) == ("ambiguous", 3)


@pytest.mark.parametrize(
    ("sql", "status"), [(RIGHT_SQL.replace("SUM", "-SUM"), "verified"), (WRONG_SQL, "ambiguous")]
)
async def test_the_judge_may_find_that_two_forms_say_the_same_but_not_two_figures(ask, server, sql, status):
    conclusion = await ask(pandas=RIGHT, sql=sql, validator="A: RIGHT\nB: SAME AS A")
    assert (outcome(conclusion), len(server.requests)) == ((status, 320), 3)


async def test_the_form_that_the_judge_prefers_is_returned(ask):
    both = "df.nlargest(1, 'staff')[['company', 'staff']]"
    name = "SELECT company FROM df ORDER BY staff DESC LIMIT 1"
    conclusion = await ask(pandas=both, sql=name, validator="A: SAME AS B\nB: RIGHT")
    assert outcome(conclusion) == ("verified", "Initech")


@pytest.mark.parametrize("verdict", ["Hard to say.", "A is not RIGHT.", "A: SAME AS B\nB: SAME AS A"])
async def test_a_judge_with_no_verdict_vouches_for_nothing(ask, verdict):
    conclusion = await ask(
        Question(QUESTION, strategy="agent"), pandas=RIGHT, sql=WRONG_SQL, validator=verdict
    )
    assert outcome(conclusion) == ("unverified", 320)


@pytest.mark.parametrize(
    ("verdict", "status"), [("A: RIGHT", "verified"), ("A: UNSURE, it may mean the mean", "unverified")]
)
async def test_a_writers_own_doubt_calls_the_judge_who_may_share_it(ask, server, verdict, status):
    conclusion = await ask(pandas=RIGHT, sql=f"-- unsure: per firm?\n{RIGHT_SQL}", validator=verdict)
    assert (outcome(conclusion), len(server.requests)) == ((status, 320), 3)
    assert "unsure: per firm?" in asked(server, "validator")[0]
    assert failed(conclusion) == ["one_reading"] * (status == "unverified")


async def test_a_guess_that_both_writers_own_up_to_is_unverified_with_no_judge(ask, server):
    guess = trace(READ, answer(14)) + "\nunsure: it may mean the plan"
    conclusion = await ask(
        Question("North in 2025?"), REPORT, pandas=f"# unsure: the plan?\n{ACTUAL}", trace=guess
    )
    assert (outcome(conclusion), failed(conclusion), len(server.requests)) == (
        ("unverified", 14),
        ["one_reading"],
        2,
    )


async def test_where_one_attempt_fails_the_critics_tools_confirm_the_other(ask):
    conclusion = await ask(pandas=RIGHT, sql=["SELEC"] * 4 + [RIGHT_SQL])
    assert outcome(conclusion) == ("verified", 320) and "refine" in ask.nodes


async def test_without_the_validator_a_disagreement_goes_to_the_critic(ask):
    await ask(fields={"switches": Switches(agent={"validator": False})}, pandas=RIGHT, sql=WRONG_SQL)
    assert ask.nodes[-2:] == ["choose_tools", "criticise"] and ask.nodes.count("validate") == 2


@pytest.mark.parametrize(
    ("second", "status"), [("df.groupby('sector')['staff'].sum()['Tech']", "verified"), (RIGHT, "unverified")]
)
async def test_the_second_attempt_may_be_python_but_not_the_same_program(ask, second, status):
    conclusion = await ask(
        Question(QUESTION, strategy="agent"), pandas=RIGHT, sql=f"```python\n# Again.\n{second}\n```"
    )
    assert outcome(conclusion) == (status, 320)


async def test_two_findings_that_the_table_lacks_it_need_no_judge(ask, server):
    conclusion = await ask(pandas="NOT_IN_TABLE: no bonus", sql="NOT_IN_TABLE")
    assert (conclusion.status, conclusion.reason, len(server.requests)) == ("unanswerable", "not_in_table", 2)


@pytest.mark.parametrize(
    ("verdict", "status"),
    [("A: WRONG, no\nB: RIGHT", "unanswerable"), ("A: RIGHT\nB: WRONG, it is there", "verified")],
)
async def test_the_judge_settles_whether_the_table_lacks_it(ask, verdict, status):
    conclusion = await ask(pandas=[RIGHT, "NOT_IN_TABLE"], sql=["NOT_IN_TABLE", RIGHT_SQL], validator=verdict)
    assert conclusion.status == status


async def test_a_reports_second_attempt_is_smart_which_reads_the_shared_table(ask, server):
    conclusion = await ask(
        Question("North's 2025 actual?"), REPORT, pandas=ACTUAL, trace=trace(READ, answer(14))
    )
    assert (outcome(conclusion), sorted(stages_asked(server))) == (("verified", 14), ["pandas", "trace"])
    assert "South" not in asked(server, "trace")[0]


async def test_a_stated_value_never_wins_over_a_computed_one(ask):
    stated = trace(READ, infer("It is high."), answer("high"))
    verdict = "A: WRONG, no.\nB: RIGHT"
    conclusion = await ask(
        Question("North's 2025 actual?"), REPORT, pandas=ACTUAL, trace=stated, validator=verdict
    )
    assert outcome(conclusion) == ("unverified", 14)


async def test_thorough_tries_every_method_and_all_calls_share_their_start(ask, server):
    question = Question("North's 2025 actual?", effort="thorough")
    sql = "SELECT \"2025 Actual\" FROM df WHERE Region = 'North'"
    conclusion = await ask(question, REPORT, pandas=ACTUAL, sql=sql, trace=trace(READ, answer(14)))
    assert outcome(conclusion) == ("verified", 14)
    assert {"plan", "validate", "flatten", "understand", "verify", "criticise", "refine"} <= set(ask.nodes)
    await ask(Question("And South's plan for 2024?"), REPORT, pandas=ACTUAL, trace="NOT_IN_TABLE")
    assert len({str(body["messages"][:-1]) for body in server.requests}) == 1


@pytest.mark.parametrize(("strategy", "first_node"), [("smart", "flatten"), ("critic", "choose_tools")])
async def test_a_named_strategy_runs_alone(ask, strategy, first_node):
    await ask(Question(QUESTION, strategy=strategy), pandas=RIGHT, sql=RIGHT_SQL)
    assert ask.nodes[:3] == ["explore", "route", first_node] and "code" not in ask.nodes


@pytest.mark.parametrize("calls", [1, 2])
async def test_a_spent_budget_returns_the_best_so_far(ask, calls):
    conclusion = await ask(fields={"budget": Budget(max_llm_calls=calls)}, pandas=RIGHT, sql=WRONG_SQL)
    assert (conclusion.status, "finished" in failed(conclusion)) == ("unverified", True)
    assert conclusion.chosen.value in (320, 280)


async def test_an_attempt_that_runs_out_of_time_does_not_cost_the_other(ask):
    conclusion = await ask(fields={"budget": Budget(max_seconds=4)}, pandas=RIGHT, sql=Hang())
    assert (outcome(conclusion), failed(conclusion)) == (("unverified", 320), ["agreement", "finished"])


async def test_a_budget_that_allows_nothing_says_so(ask):
    conclusion = await ask(fields={"budget": Budget(max_tokens=5)}, pandas=RIGHT)
    assert (conclusion.status, conclusion.reason) == ("unanswerable", "budget_spent")


async def test_a_model_that_fails_raises_only_before_there_is_a_candidate(ask):
    assert (await ask(pandas=RIGHT, sql=Status(500))).status == "unverified"
    with pytest.raises(ModelUnavailable):
        await ask(pandas=Status(500), sql=Status(500))


def test_the_service_loads_without_what_serves_small_models():
    code = "import sys, app.api; sys.exit('graphs.small' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
