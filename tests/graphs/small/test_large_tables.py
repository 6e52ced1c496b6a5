"""A small model's SQL on a table that is too large for pandas."""

import pytest

from graphs.answering import answer_question
from graphs.candidate import Program
from graphs.question import Question
from graphs.small.guided.examples import LESSONS
from graphs.small.guided.sql_steps import example_in_steps
from graphs.small.guided.view import view_for
from graphs.small.parsing import parse_question
from tests.graphs.test_large_tables import IN_STEPS, NORTH, PLAIN, QUESTION, SALES, large_table
from tests.support.graph_runs import graph_context, prompt_of

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return large_table(tmp_path_factory.mktemp("large"), SALES.encode())


def guide(tables, text):
    parsed = parse_question(Question(text), tables)
    return parsed, view_for(tables, parsed, schema_only=False)


async def test_a_small_model_writes_both_forms(small_server, sandbox, large):
    starred = IN_STEPS.replace("SELECT units", "SELECT *")
    small_server.script(lambda body: starred if "WITH kept" in prompt_of(body) else PLAIN)
    async with graph_context(small_server, sandbox, [large]) as context:
        conclusion = await answer_question(Question(QUESTION), context)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", NORTH)
    assert len(small_server.requests) == 2
    assert conclusion.chosen.used[0].columns == ["region", "units"]


async def test_a_step_that_keeps_every_column_reads_only_those_that_it_needs(sandbox, large):
    _, view = guide([large], QUESTION)
    program = view.on_real_tables(Program("sql", IN_STEPS.replace("SELECT units", "SELECT *")))
    assert (await sandbox.run("sql", program.code, [large.files])).used[0].columns == ["region", "units"]


async def test_an_absent_name_is_unanswerable(small_server, sandbox, large):
    small_server.script(lambda body: PLAIN.replace("North", "Atlantis"))
    async with graph_context(small_server, sandbox, [large]) as context:
        conclusion = await answer_question(Question("What is the total units in Atlantis?"), context)
    assert (conclusion.status, conclusion.reason) == ("unanswerable", "not_in_table")


def test_the_label_of_a_total_row_is_not_offered_as_a_filter(tmp_path):
    total = f"Total,,{sum(n % 11 for n in range(1000))},\n"
    parsed, view = guide([large_table(tmp_path, (SALES + total).encode())], QUESTION)
    assert [link.value for link in parsed.links[0].values] == ["Total", "North"]
    assert [link.value for link in view.values] == ["North"]


def test_every_worked_example_has_a_form_in_steps():
    for example in (e for lessons in LESSONS.values() for lesson in lessons for e in lesson.examples):
        assert example_in_steps(example.sql).count("FROM kept") == 1
    assert example_in_steps("SELECT (SELECT a FROM df WHERE YEAR(b) = 1 ORDER BY c LIMIT 1) = 2") == (
        "SELECT (WITH kept AS (SELECT * FROM df WHERE YEAR(b) = 1) SELECT a FROM kept ORDER BY c LIMIT 1) = 2"
    )
