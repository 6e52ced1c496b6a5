"""The path for small models: what they are shown, and how their code is mended."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphs.answering import answer_question
from graphs.question import Question
from graphs.small.guided.examples import LESSONS
from graphs.tokens import table_room
from llms.records import ModelInfo
from llms.tokens import estimate_tokens
from tests.support.graph_runs import graph_context, known_table, prompt_of

pytestmark = pytest.mark.anyio

STAFF = """Full Name 🙂,Team,What is your age?,Height (in),Hired,Remote,order
Ann O'Neil,R&D {west},41,70,2019-03-01,true,1
Bo Li,Sales,29,64,2021-07-15,false,2
Cy Roe,Sales,35,,2020-01-09,true,3
Di Fox,,52,66,2021-11-30,false,4
"""
TEAMS = "Team,floor\nSales,2\nR&D {west},5\n"


async def test_aliases_are_mapped_back_and_two_tables_are_joined(small_server, sandbox, tmp_path):
    tables = [known_table(tmp_path, TEAMS, name="teams"), known_table(tmp_path, STAFF, name="staff")]
    replies = {
        "pandas": "df[df['floor'] == 2]['age'].mean()",
        "SQL": "SELECT AVG(age) FROM df WHERE floor = 2",
    }
    small_server.script(
        lambda body: replies["pandas" if "pandas" in body["messages"][0]["content"] else "SQL"]
    )
    async with graph_context(small_server, sandbox, tables) as context:
        conclusion = await answer_question(Question("What is the average age on floor 2?"), context)
    assert [check for check in conclusion.checks if not check.passed] == []
    assert (conclusion.status, conclusion.chosen.value, len(small_server.requests)) == ("verified", 32, 2)
    assert "'What is your age?'" in conclusion.chosen.program.code


async def test_questions_of_one_kind_share_a_prefix(small_server, sandbox, tmp_path):
    small_server.script(lambda body: "len(df)")
    for content in (STAFF, TEAMS):
        async with graph_context(small_server, sandbox, [known_table(tmp_path, content)]) as context:
            await answer_question(Question("How many rows are there?", effort="fast"), context)
    first, second = (body["messages"] for body in small_server.requests)
    assert first[:-1] == second[:-1]
    assert "floor (number)" in prompt_of(small_server.requests[1])


async def test_every_worked_example_gives_one_value_in_both_languages(sandbox, tmp_path):
    books = "title,author,genre,pages,price,published,signed\n" + "".join(
        f"{'Dune' if n == 0 else f'Book {n}'},{author},{'Crime' if n % 3 else 'Poetry'},{100 + n * n},"
        f"{n + 2}.5,{1990 + n}-01-02,{str(n % 2 == 0).lower()}\n"
        for n, author in enumerate(["Lem"] * 5 + ["Ba"] * 4 + ["Ka"] * 3 + ["Oz"] * 2 + ["Yu"])
    )
    pets = "name,kind,town,age,weight,adopted\n" + "".join(
        f"Pet {n},{'dog' if n % 2 else 'cat'},{town},{n + 1},{30 - n},{int(n != 5)}\n"
        for n, town in enumerate(["Oslo"] * 4 + ["Rome"] * 3 + ["Lima"] * 2 + ["Pune"])
    )
    files = {True: known_table(tmp_path, books).files, False: known_table(tmp_path, pets).files}
    for lesson in (lesson for lessons in LESSONS.values() for lesson in lessons):
        for example in lesson.examples:
            table = [files["title" in lesson.columns]]
            pandas, sql = [
                await sandbox.run(name, getattr(example, name), table) for name in ("pandas", "sql")
            ]
            assert pandas.value is not None, example
            assert pandas.value == sql.value, example


@pytest.mark.parametrize(
    ("question", "code", "doubt"),
    [
        ("What is the highest age?", "df['height'].max()", "column 'Height (in)'"),
        ("Which vegan has the lowest age?", "df['age'].min()", "which one"),
        ("How many teams are there?", "len(df[df['team'] == 'Sales'])", "value 'Sales'"),
        (
            "Who is listed after Bo Li?",
            "df[df['full_name'] == 'Bo Li']['full_name'].iloc[0]",
            "order of the rows",
        ),
        ("What share is in Sales?", "len(df[df['team'] == 'Sales'])", "a share"),
        ("Are any bald vegans in Sales?", "len(df[df['team'] == 'Sales']) > 0", "bald, vegan"),
    ],
)
async def test_a_small_models_guess_is_never_verified(small_server, sandbox, tmp_path, question, code, doubt):
    small_server.script(lambda body: code)
    async with graph_context(small_server, sandbox, [known_table(tmp_path, STAFF)]) as context:
        conclusion = await answer_question(Question(question, strategy="agent", effort="fast"), context)
    assert doubt in next(check.detail or "" for check in conclusion.checks if check.name == "all_words")


@pytest.mark.parametrize(("rows", "columns"), [(5_000_000, 2), (3, 5000)], ids=["long", "wide"])
async def test_prompts_stay_in_budget_and_keep_the_column_asked_for(
    small_server, sandbox, tmp_path, rows, columns
):
    names = [f"reading of sensor {n}" for n in range(columns - 1)] + ["turbidity"]
    file = io.BytesIO()
    pq.write_table(pa.table({name: np.arange(rows, dtype=np.int32) % 7 for name in names}), file)
    small_server.script(lambda body: "df['turbidity'].min()")
    known = known_table(tmp_path, file.getvalue(), filename="big.parquet")
    async with graph_context(small_server, sandbox, [known]) as context:
        question = Question("What is the lowest turbidity?", effort="fast", context="A glossary. " * 8000)
        conclusion = await answer_question(question, context)
    [body] = small_server.requests
    assert conclusion.chosen.value == 0
    assert estimate_tokens(prompt_of(body)) < 2 * table_room(
        ModelInfo("", small_server.context_tokens, False, False)
    )
    assert "turbidity (number)" in prompt_of(body)
