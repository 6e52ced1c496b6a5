"""Linking a question to a table, and describing the table within a budget."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphs.answering import answer_question
from graphs.links import link_question
from graphs.question import Question
from graphs.tokens import table_room
from llms.records import ModelInfo
from llms.tokens import estimate_tokens
from tests.support.graph_runs import graph_context, known_table, prompt_of

pytestmark = pytest.mark.anyio

FIRMS = """companyName,HQ city,weight_lbs,qty,region
International Business Machines Corp.,São Paulo,10,1,東京都
Mercedes-Benz Group,New York,20,2,Austria
Plant A,York,30,3,Australia
"""


@pytest.mark.parametrize(
    ("question", "values", "absent"),
    [
        ("Where is IBM?", [("International Business Machines Corp.", "initials")], ()),
        ("which firm is in sao paulo", [("São Paulo", "exact")], ()),
        ("Who is in NEW YORK?", [("New York", "exact")], ()),
        ("Where is Mercedes?", [("Mercedes-Benz Group", "part")], ()),
        ("who is in austarlia", [("Australia", "spelling")], ()),
        ("東京都の会社は?", [("東京都", "exact")], ()),
        ("Where is Plant B?", [], ("Plant B",)),
        ("Who is in 'Atlantis'?", [], ("Atlantis",)),
    ],
)
def test_words_are_linked_to_cells(tmp_path, question, values, absent):
    linked = link_question(Question(question), [known_table(tmp_path, FIRMS)])
    assert [(link.value, link.match) for link in linked.links[0].values] == values
    assert linked.absent_names == absent


@pytest.mark.parametrize(
    ("question", "column"),
    [
        ("List the companies", "companyName"),
        ("What is the total quantity?", "qty"),
        ("How many regoins?", "region"),
    ],
)
def test_words_are_linked_to_columns(tmp_path, question, column):
    linked = link_question(Question(question), [known_table(tmp_path, FIRMS)])
    assert linked.links[0].columns[0].column == column


def test_another_unit_is_noticed(tmp_path):
    linked = link_question(Question("Which weighs over 5kg?"), [known_table(tmp_path, FIRMS)])
    [gap] = linked.links[0].unit_gaps
    assert (gap.column, gap.factor) == ("weight_lbs", 0.45359237)


def test_the_likeliest_table_comes_first(tmp_path):
    tables = [
        known_table(tmp_path, "day,rain\nMon,3\n", name="weather"),
        known_table(tmp_path, FIRMS, name="firms"),
    ]
    assert (link_question(Question("What is the qty in Austria?"), tables)).links[0].table == "firms"


@pytest.mark.parametrize(("rows", "columns"), [(5_000_000, 2), (3, 5000)], ids=["long", "wide"])
async def test_prompts_stay_in_budget_and_keep_the_column_asked_for(server, sandbox, tmp_path, rows, columns):
    names = [f"reading of sensor {n}" for n in range(columns - 1)] + ["turbidity"]
    file = io.BytesIO()
    pq.write_table(pa.table({name: np.arange(rows, dtype=np.int32) % 7 for name in names}), file)
    server.script(lambda body: "df['turbidity'].min()")
    known = known_table(tmp_path, file.getvalue(), filename="big.parquet")
    async with graph_context(server, sandbox, [known]) as context:
        question = Question("What is the lowest turbidity?", effort="fast", context="A glossary. " * 8000)
        conclusion = await answer_question(question, context)
    [body] = server.requests
    assert conclusion.chosen.value == 0
    assert estimate_tokens(prompt_of(body)) < 2 * table_room(
        ModelInfo("", server.context_tokens, False, False)
    )
    assert '"turbidity": number' in prompt_of(body)


@pytest.fixture
def prompt(server, sandbox, tmp_path):
    async def prompt(text, *contents):
        server.script(lambda body: "len(df)")
        tables = [known_table(tmp_path, content, name=f"t{n}") for n, content in enumerate(contents)]
        async with graph_context(server, sandbox, tables) as context:
            await answer_question(Question(text, effort="fast"), context)
        return prompt_of(server.requests[-1])

    return prompt


async def test_a_link_is_shown_only_where_the_model_cannot_see_the_cell(prompt):
    assert "matching words" not in await prompt("Where is IBM?", FIRMS)
    long = "firm,qty\n" + "".join(f"Firm {n},{n}\n" for n in range(200)) + "Zebra Works,1\n"
    assert '"firm" holds "Zebra Works"' in await prompt("What is the qty of Zebra?", long)


async def test_every_table_is_in_the_first_prompt_however_unrelated_it_seems(prompt):
    shown = await prompt("What is the qty?", FIRMS, *(f"topic{n},count\na,1\n" for n in range(80)))
    assert all(f"topic{n}," in shown for n in range(80))
