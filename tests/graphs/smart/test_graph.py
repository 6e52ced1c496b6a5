import json

import pytest

from graphs.known_table import MAX_ROWS_BY_EYE
from graphs.question import EarlierTurn
from llms.budget import Budget
from llms.errors import BudgetSpent, ModelUnavailable
from llms.tokens import estimate_tokens
from tests.support.graph_runs import failed, known_table, nodes_of, prompt_of
from tests.support.pupils import task_of
from tests.support.scripted_server import Choice, ScriptedServer, Status, in_turn
from tests.support.traces import answer, compute, infer, select, sort, trace

pytestmark = pytest.mark.anyio

APPLES = "What were North Apples sales in 2025 H1?"
READ = select(["North > Apples"], ["2025 > H1"], 130)
LOOKUP = trace(READ, answer(130))
GROWTH = "By how much did North Apples grow from 2025 H1 to 2025 H2?"
BOTH = select(["North > Apples"], ["2025 > H1", "2025 > H2"], {"2025 > H1": 130, "2025 > H2": 150})
SLIP = trace(BOTH, compute("150 - 130", 25), answer(25))

INCOMES = """,less than a high school diploma,high school diploma/some postsecondary,university degree
Men employment income for those employed full year full time in reference year,36300,43200,58400
Women employment income for those employed all year,18400,26400,45300
Women employment income for those employed full year full time in reference year,21100,30200,50000
"""
FIGURE_12 = """\
STEP 1: SELECT(rows=["less than a high school diploma", "high school diploma/some postsecondary"], \
cols=["Women employment income for those employed full year full time in reference year"])
description: Get both incomes
formula: []
output: {"less than a high school diploma":21100, "high school diploma/some postsecondary":30200}

STEP 2: COMPUTE(expression="(30200 - 21100) / 21100 * 100")
description: Compute the percentage change
formula: (30200 - 21100) / 21100 * 100 = RESULT %
output: RESULT

STEP 3: ANSWER(value=RESULT%)
description: The percentage change
formula: []
output: RESULT%"""


async def test_the_papers_figure_12_is_corrected(ask, server, tmp_path):
    server.script(in_turn(FIGURE_12.replace("RESULT", "43.36"), FIGURE_12.replace("RESULT", "43.13")))
    question = "What is the percentage change in income of graduates versus non-completers among women?"
    candidate, _ = await ask(server, [known_table(tmp_path, INCOMES)], question)
    assert "Step 2" in prompt_of(server.requests[1])
    assert "43.36 % is wrong. The correct result is 43.13" in prompt_of(server.requests[1])
    assert candidate.value == pytest.approx((30200 - 21100) / 21100 * 100)
    assert "trace" not in failed(candidate)
    assert "21100" not in candidate.program.code


async def test_fast_is_one_call_with_the_papers_settings_and_an_exact_cell(ask, server, sales):
    server.kind = "llamacpp"  # It shows that its model doesn't think, which allows a low temperature.
    server.script(in_turn(LOOKUP))
    candidate, context = await ask(server, [sales], APPLES)
    [request] = server.requests
    assert request["temperature"] == 0.1
    assert prompt_of(request).count("203") == 1, "the table is shown once"
    assert "Total,,203,216,229,275" in prompt_of(request)
    assert nodes_of(context) == ["flatten", "reason", "verify"]
    assert (candidate.method, candidate.route, candidate.value, failed(candidate)) == (
        "smart",
        "trace",
        130,
        [],
    )
    assert [(used.rows, used.value_columns) for used in candidate.used] == [([(0, 0)], ["2025 H1"])]


def staged(flatten):
    def reply(body):
        if task_of(body).startswith("Each header"):
            return flatten(json.loads(prompt_of(body).split("paths: ")[1].splitlines()[0]))
        return "A briefing." if "Table overview" in task_of(body) else LOOKUP

    return reply


async def test_headers_are_flattened_once_per_table_and_understanding_guides(ask, server, sales):
    sales.contents.memo.clear()
    server.script(
        staged(lambda paths: f"Sure:\n```json\n{json.dumps([f'{b} of {a}' for a, b in paths])}\n```")
    )
    candidate, context = await ask(server, [sales], APPLES, effort="balanced", strategy="smart")
    assert nodes_of(context) == ["flatten", "understand", "reason", "verify"]
    assert len(server.requests) == 4
    assert "| Apples of North |" in prompt_of(server.requests[-1])
    assert "A briefing." in prompt_of(server.requests[-1])
    assert candidate.value == 130
    await ask(server, [sales], APPLES, effort="balanced", strategy="smart", options={"understanding": False})
    sales.contents.memo.clear()
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    "reply",
    ['["only one"]', "I can't.", '["a", "a", "b", "c"]', '["H1 2025", "H2 2025", "H1 2024", "H2 2024"]'],
)
async def test_a_flattening_that_is_not_one_to_one_is_joined_in_code(ask, server, sales, statement, reply):
    server.script(staged(lambda paths: reply))
    # Beside another table, the sheet is always shown again under its labels.
    await ask(server, [sales, statement], APPLES, options={"flattening": True})
    sales.contents.memo.clear()
    assert "| 2024 > H1 | 2024 > H2 |" in prompt_of(server.requests[-1])


async def test_a_header_over_every_column_moves_to_the_caption(ask, server, statement, sales):
    server.script(in_turn("NOT_IN_TABLE"))
    candidate, _ = await ask(server, [statement, sales], "What was the dividend in 2023?")
    assert "Every column is about: Year ended December 31." in prompt_of(server.requests[0])
    assert "| 2023 | 2022 | 2021 |" in prompt_of(server.requests[0])
    assert candidate.lacking


async def test_a_trace_may_name_a_column_as_the_shared_table_does(ask, server, statement):
    column = "Year ended December 31 2022"
    server.script(in_turn(trace(select(["Operating expenses > Ship fuel"], [column], 2600), answer(2600))))
    candidate, _ = await ask(server, [statement], "What did ship fuel cost in 2022?")
    [request] = server.requests
    assert column in request["messages"][1]["content"]
    assert (candidate.value, failed(candidate)) == (2600, [])


@pytest.mark.parametrize(
    "reply",
    [
        f"Here is my trace:\n```text\n{LOOKUP}\n```\nI hope that helps.",
        f"<think>STEP 1: ANSWER(value=7)</think>\n{LOOKUP}",
        LOOKUP.replace("STEP 1:", "**Step 1:**").replace("output:", "- **Output**:"),
        f"{trace(READ, answer(13))}\n\nWait, that is wrong.\n\n{LOOKUP}",
    ],
)
async def test_untidy_replies_need_no_revision(ask, server, sales, reply):
    server.script(in_turn(reply))
    candidate, _ = await ask(server, [sales], APPLES)
    assert (candidate.value, len(server.requests)) == (130, 1)


@pytest.mark.parametrize(
    ("reply", "hint"),
    [
        (Choice(LOOKUP[: LOOKUP.index("130)") + 2], "length"), "cut off"),
        ("It is 130.", "no steps"),
        (trace(select(["North > Apples"], ["2025 > H1"], 150), answer(150)), "the table has: 130"),
        (trace(select(["North > Apples"], ["2026 > H1"], 130), answer(130)), "No column is labelled"),
        (trace(READ, compute("130 + 977", 1107), answer(1107)), "977 is in no selected cell"),
        (trace(READ, infer("so it is 987"), answer(987)), "not the output of any earlier step"),
        (trace(BOTH, sort([150, 130], [130, 140]), answer(130)), "[130, 150]"),
        (trace(READ, compute("__import__('os').getpid()", 1), answer(1)), "is not an expression"),
        (trace(READ, compute("130 / 0", 1), answer(1)), "divides by zero"),
        (trace((BOTH[0], '{"2025 > H1": 150, "2025 > H2": 130}'), answer(150)), "the table has: 130"),
    ],
)
async def test_each_kind_of_fault_gets_its_hint(ask, server, sales, reply, hint):
    server.script(in_turn(reply, LOOKUP))
    candidate, _ = await ask(server, [sales], APPLES)
    assert hint in server.requests[1]["messages"][-1]["content"]
    assert (candidate.value, failed(candidate)) == (130, [])


async def test_a_revision_may_start_at_the_failing_step(ask, server, sales):
    server.script(in_turn(SLIP, trace(compute("150 - 130", 20), answer(20), start=2)))
    candidate, _ = await ask(server, [sales], GROWTH)
    assert (candidate.value, failed(candidate)) == (20, [])


async def test_revisions_end_and_the_service_keeps_its_own_arithmetic(ask, server, sales):
    server.script(in_turn(SLIP))
    candidate, _ = await ask(server, [sales], GROWTH)
    assert (len(server.requests), candidate.value, failed(candidate)) == (4, 20, ["trace"])


async def test_no_trace_gives_no_candidate(ask, server, sales):
    server.script(in_turn("Hello."))
    candidate, _ = await ask(server, [sales], APPLES, options={"revisions": 1})
    assert (candidate, len(server.requests)) == (None, 2)


async def test_without_validation_the_answer_is_as_stated(ask, server, sales):
    server.script(in_turn(SLIP))
    candidate, _ = await ask(server, [sales], GROWTH, options={"validation": False})
    assert (candidate.value, candidate.program, len(server.requests)) == (25, None, 1)


async def test_without_grounding_a_misread_cell_is_stated_and_not_revised(ask, server, sales):
    server.script(in_turn(trace(select(["North > Apples"], ["2025 > H1"], 150), answer(150))))
    candidate, _ = await ask(server, [sales], APPLES, options={"grounding": False})
    assert (candidate.value, candidate.program, len(server.requests)) == (150, None, 1)


async def test_a_budget_spent_in_a_revision_leaves_the_best_so_far(ask, server, sales):
    server.script(in_turn(SLIP))
    candidate, _ = await ask(server, [sales], GROWTH, budget=Budget(max_llm_calls=1), stopped_by=BudgetSpent)
    assert candidate.value == 20


async def test_a_model_that_is_down_stops_the_run(ask, server, sales):
    server.script(in_turn(Status(401)))
    candidate, _ = await ask(server, [sales], APPLES, stopped_by=ModelUnavailable)
    assert candidate is None


async def test_schema_only_sends_nothing(ask, server, sales):
    candidate, _ = await ask(server, [sales], APPLES, schema_only=True)
    assert (candidate, server.requests) == (None, [])


NORTH = select(["North > Apples", "North > Pears"], ["2025 > H2"], [150, 40])
EVERY = select(["North > Apples", "North > Pears", "South > Apples", "South > Pears"], ["2025 > H2"], [])
YEARS = select(["South > Pears"], "ALL", [41, 42, 43, 45])
FORTIES = select(["North > Pears", "South > Apples"], ["2025 > H2"], [40, 40])


@pytest.mark.parametrize(
    ("steps", "value", "code"),
    [
        ([select(["Total"], ["2025 > H2"], 275), answer(275)], 275, "totals.loc["),
        ([NORTH, compute("150 + 40", 190), answer(190)], 190, "df['Region'] == 'North', '2025 H2'].sum()"),
        ([FORTIES, compute("40 - 40", 0), answer(0)], 0, "cell_1 - cell_2"),
        ([NORTH, sort([150, 40]), infer("Apples"), answer("North > Apples")], "Apples", "idxmax"),
        ([NORTH, infer("Pears sold less"), answer("Pears")], "Pears", "idxmin"),
        ([YEARS, sort([41, 42, 43, 45]), answer("2025 > H1")], "2025 H1", "nlargest(2)"),
        ([EVERY, sort([150, 40, 40, 45]), answer(150)], 150, "df['2025 H2']"),
        ([NORTH, compute("len([150, 40])", 2), answer(2)], 2, "len(df.loc["),
        ([NORTH, answer([150, 40])], [150, 40], "[cell_1, cell_2]"),
        (
            [NORTH, compute("40 / 150", 0.27), compute("0.27 * 100", 27), answer(27)],
            40 / 150 * 100,
            "value_1",
        ),
        ([NORTH, compute("150 - (40 - 1)", 111), answer(111)], 111, "cell_1 - (cell_2 - 1)"),
    ],
)
async def test_a_trace_compiles_to_pandas_over_the_real_cells(ask, server, sales, steps, value, code):
    server.script(in_turn(trace(*steps)))
    candidate, _ = await ask(server, [sales], "Tell me about sales.")
    assert (candidate.value, len(server.requests)) == (value, 1)
    assert code in candidate.program.code
    assert all(used.rows for used in candidate.used)


async def test_a_tie_fails_a_check(ask, server, sales):
    server.script(in_turn(trace(FORTIES, sort([40, 40]), answer("Pears"))))
    candidate, _ = await ask(server, [sales], "Which product sold the most?")
    assert "no_tie" in failed(candidate)


async def test_a_compared_claim_is_computed_and_an_inferred_one_is_not(ask, server, sales):
    claim = "North Apples sold more than 140 in 2025 H1."
    server.script(in_turn(trace(READ, compute("130 > 140", "false"), answer(False))))
    computed, _ = await ask(server, [sales], claim, task="verify")
    server.script(in_turn(trace(READ, infer("It did not."), answer("no"))))
    inferred, _ = await ask(server, [sales], claim, task="verify")
    assert (computed.value, computed.program.code.splitlines()[-1]) == (False, "cell_1 > 140")
    assert (inferred.value, inferred.type, inferred.program) == (False, "boolean", None)


async def test_operands_may_come_from_the_context_and_earlier_turns(ask, server, sales):
    server.script(in_turn(trace(READ, compute("130 * 1.7 - 88", 133), answer(133))))
    earlier = (EarlierTurn("What did the crates cost?", "88", None),)
    candidate, _ = await ask(
        server, [sales], "And the profit?", context="Each sells at 1.7.", earlier=earlier
    )
    assert (candidate.value, len(server.requests)) == (133, 1)
    assert "What did the crates cost?" in prompt_of(server.requests[0])


async def test_a_year_in_the_question_does_not_overrule_the_trace(ask, server, sales):
    server.script(in_turn(LOOKUP))
    candidate, _ = await ask(server, [sales], "For my 2019 forecast's review: North Apples in 2025 H1?")
    assert (candidate.value, failed(candidate)) == (130, [])


@pytest.mark.parametrize(("row", "value"), [("North > Apples", 130), ("Total", 229)])
async def test_a_later_table_is_read_by_name(ask, server, sales, statement, row, value):
    server.script(in_turn(trace(select([row], ["2025 > H1"], value), answer(value))))
    candidate, _ = await ask(server, [statement, sales], f"What were the sales of {row} in 2025 H1?")
    assert candidate.value == value
    assert "tables['sales']" in candidate.program.code


async def test_figures_in_a_mixed_column_and_repeated_labels(ask, server, tmp_path):
    table = known_table(tmp_path, 'Item,Size\nbolt,"1,200"\nbolt,"1,500"\nnut,large\npin,small\ncog,tiny\n')
    server.script(
        in_turn(
            trace(
                select(["bolt", "bolt #2"], ["Size"], [1200, 1500]), compute("1500 - 1200", 300), answer(300)
            )
        )
    )
    candidate, _ = await ask(server, [table], "How much do the bolts differ in size?")
    assert (candidate.value, failed(candidate)) == (300, [])
    assert ".iloc[1]" in candidate.program.code


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    rows = (f"shop{n},{'Lyon' if n % 2000 == 1999 else 'Paris'},{n + 1000}" for n in range(4000))
    return known_table(tmp_path_factory.mktemp("stores"), "Store,City,Sales\n" + "\n".join(rows))


@pytest.fixture
def tight_server():
    with ScriptedServer(kind="vllm", context_tokens=4096) as server:
        yield server


async def test_a_large_table_is_filtered_to_the_rows_that_matter(ask, tight_server, stores):
    both = select(["shop1999", "shop3999"], ["Sales"], [2999, 4999])
    tight_server.script(in_turn(trace(both, compute("2999 + 4999", 7998), answer(7998))))
    candidate, _ = await ask(tight_server, [stores], "What are the total sales in Lyon?")
    assert estimate_tokens(prompt_of(tight_server.requests[0])) < 3000
    assert (candidate.value, candidate.program.code) == (7998, "df.loc[df['City'] == 'Lyon', 'Sales'].sum()")


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        ("What are the total sales in Paris?", [compute("1000 + 1001", 2001), answer(2001)]),
        ("How many stores are there?", [compute("len([1000, 1001])", 2), answer(2)]),
        ("What are the highest sales?", [sort([1000, 1001]), answer(1001)]),
        ("Is any store above 3000?", [infer("None is."), answer(False)]),
        ("Which store sold 4321?", [answer("NOT_IN_TABLE")]),
    ],
)
async def test_a_filtered_view_is_never_taken_for_the_whole(ask, tight_server, stores, question, steps):
    tight_server.script(in_turn(trace(select(["shop0", "shop1"], ["Sales"], [1000, 1001]), *steps)))
    candidate, _ = await ask(tight_server, [stores], question)
    assert (candidate, len(tight_server.requests)) == (None, 1)


async def test_the_model_sees_few_rows_however_many_would_fit_and_is_told_so(ask, server, stores):
    server.script(in_turn(trace(select(["shop3500"], ["Sales"], 4500), answer(4500))))
    candidate, _ = await ask(server, [stores], "What did shop3500 sell?")
    [prompt] = map(prompt_of, server.requests)
    assert prompt.count("\n| shop") == MAX_ROWS_BY_EYE
    assert f"only part of the table: {MAX_ROWS_BY_EYE} of its 4000 rows" in prompt
    assert candidate.value == 4500


async def test_an_overflow_is_met_by_filtering_harder(ask, server, stores):
    reply = trace(select(["shop3500"], ["Sales"], 4500), answer(4500))
    overflow = Status(400, {"error": {"message": "too long", "code": "context_length_exceeded"}})
    server.script(lambda body: overflow if len(prompt_of(body)) > 4500 else reply)
    candidate, _ = await ask(server, [stores], "What did shop3500 sell?", options={"understanding": True})
    assert len(server.requests) > 2
    assert candidate.value == 4500


async def test_without_filtering_a_large_table_gets_no_answer(ask, server, stores):
    candidate, _ = await ask(server, [stores], "What did shop3500 sell?", options={"filtering": False})
    assert (candidate, server.requests) == (None, [])
