"""A weak model isn't left to guess at what its table lacks."""

import pytest

from graphs.answering import answer_question
from graphs.question import Question
from tests.graphs.small.search.test_routing import IN_LEEDS, SHOPS, STATEMENT
from tests.support.graph_runs import graph_context, known_table

pytestmark = pytest.mark.anyio


@pytest.fixture
def ask(small_server, sandbox, tmp_path):
    async def ask(text, content=SHOPS, name="table", **fields):
        small_server.script(lambda body: IN_LEEDS)
        async with graph_context(
            small_server, sandbox, [known_table(tmp_path, content, name=name)]
        ) as context:
            return await answer_question(Question(text, **fields), context)

    return ask


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("What is the monthly rent of Birch?", "monthly rent"),
        ("total revenue of the shops with parking", "parking"),
        ("What is the revenue of Juniper?", "juniper"),
        ("Why is revenue low at Dogwood?", "why"),
    ],
)
async def test_the_answer_names_what_is_lacking_and_costs_no_call(ask, small_server, question, words):
    conclusion = await ask(question)
    assert (conclusion.status, conclusion.reason, small_server.requests) == (
        "unanswerable",
        "not_in_table",
        [],
    )
    assert repr(words) in conclusion.chosen.lacking


@pytest.mark.parametrize(
    ("question", "fields"),
    [
        ("How much revenue did the Leeds shops bring in altogether?", {}),
        ("What is the total turnover in Leeds?", {}),
        ("Wie hoch ist der Umsatz in Leeds?", {}),
        ("Какова выручка в Leeds?", {}),
        ("What are the total footings in Leeds?", {"context": "Footings are the revenue column."}),
    ],
)
async def test_other_words_for_what_it_holds_are_no_obstacle(ask, question, fields):
    assert (await ask(question, **fields)).chosen.value == 3700


async def test_a_name_may_be_the_tables_owner(ask):
    conclusion = await ask("What was Norvale Transit's fuel expense in 2024?", STATEMENT)
    assert (conclusion.status, conclusion.chosen.value) == ("unverified", 455)


STAFF = """name,dept,salary,hire_date,dob
Ann Lee,HR,52000,2019-03-02,1985-02-01
Bo Chan,IT,71000,2021-07-12,1990-06-11
Cy Diaz,IT,68000,2020-01-20,1979-09-21
"""


@pytest.mark.parametrize(
    "question",
    [
        "What is the variance of salary?",
        "What is the 90th percentile of salary?",
        "Who is the oldest employee?",
        "What is the total salray?",
        "How many people were hired in Q1?",
        "What is the average wage by department?",
        "Hi, could you please tell me the average salary? Thanks!",
    ],
)
async def test_what_can_be_worked_out_is_not_lacking(ask, small_server, question):
    await ask(question, STAFF, name="staff")
    assert small_server.requests


async def test_the_effort_thorough_gets_a_guess_that_says_so(ask):
    conclusion = await ask("total revenue in Leeds of the shops with parking", effort="thorough")
    assert (conclusion.status, conclusion.chosen.value) == ("unverified", 3700)


async def test_a_column_made_of_the_questions_own_word_is_lacking(small_server, sandbox, tmp_path):
    small_server.script(lambda body: "df.nlargest(1, 'profit')['shop'].iloc[0]")
    async with graph_context(small_server, sandbox, [known_table(tmp_path, SHOPS)]) as context:
        conclusion = await answer_question(
            Question("Which shop made the most profit?", effort="thorough"), context
        )
    assert (conclusion.status, conclusion.chosen.lacking) == (
        "unanswerable",
        "The table doesn't mention 'profit'.",
    )
