"""Linking a question to a table, and describing the table within a budget."""

import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from graphs.schema import schema_budget
from graphs.study import study_of

from graphs.answering import answer_question
from graphs.question import Question
from graphs.small.language.cues import read_cues
from graphs.values import same_value, value_text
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
async def test_words_are_linked_to_cells(tmp_path, question, values, absent):
    study = await study_of(Question(question), [known_table(tmp_path, FIRMS)])
    assert [(link.value, link.match) for link in study.tables[0].values] == values
    assert study.absent_names == absent


@pytest.mark.parametrize(
    ("question", "column"),
    [
        ("List the companies", "companyName"),
        ("What is the total quantity?", "qty"),
        ("Which is heaviest?", "weight_lbs"),
        ("How many regoins?", "region"),
    ],
)
async def test_words_are_linked_to_columns(tmp_path, question, column):
    study = await study_of(Question(question), [known_table(tmp_path, FIRMS)])
    assert study.tables[0].columns[0].column == column


async def test_another_unit_is_noticed(tmp_path):
    study = await study_of(Question("Which weighs over 5kg?"), [known_table(tmp_path, FIRMS)])
    [gap] = study.tables[0].unit_gaps
    assert (gap.column, gap.factor) == ("weight_lbs", 0.45359237)


async def test_the_likeliest_table_comes_first(tmp_path):
    tables = [
        known_table(tmp_path, "day,rain\nMon,3\n", name="weather"),
        known_table(tmp_path, FIRMS, name="firms"),
    ]
    assert (await study_of(Question("What is the qty in Austria?"), tables)).tables[0].table == "firms"


@pytest.mark.parametrize(
    ("question", "first_type", "count", "direction", "numbers"),
    [
        ("What are the top three prices?", "list", 3, "largest", ()),
        ("List the 4 lowest maximum temperatures of 2020.", "list", 4, "smallest", (2020,)),
        ("How many have at least 1,500 staff?", "number", None, None, (1500,)),
        ("Is any price above $2.5 million?", "boolean", None, None, (2.5e6,)),
        ("Which fund pays the most interest?", "text", None, "largest", ()),
        ("Which team had the highest rank?", "text", None, None, ()),
        ("Wer hat gewonnen?", None, None, None, ()),
    ],
)
def test_cues(question, first_type, count, direction, numbers):
    cues = read_cues(question)
    assert (next(iter(cues.types), None), cues.item_count) == (first_type, count)
    assert (cues.direction, cues.numbers) == (direction, numbers)


def table(*rows):
    return {"columns": list("ab")[: len(rows[0])], "rows": [list(row) for row in rows]}


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (0.1 + 0.2, 0.3, True),
        (["b", "A"], ["a", "b"], True),
        ([5], 5.0, True),
        ("2020-01-02T00:00:00", "2020-01-02", True),
        (table([1], [2]), [2, 1], True),
        (table(["x", 1], ["y", 2]), table(["y", 2], ["x", 1]), True),
        (table(["x", 1], ["y", 2]), table(["x", 2], ["y", 1]), False),
        (True, 1, False),
        (2**53, 2**53 + 1, False),
        ([1, 1, 2], [1, 2, 2], False),
        (43.13, 43.1, False),
    ],
)
def test_values_are_compared_by_meaning(first, second, same):
    assert same_value(first, second) is same


def test_text_holds_only_the_value():
    assert value_text(-300, "$ millions") == "-$300 millions"
    assert [value_text(12.5, "%"), value_text(0.1 + 0.2), value_text([True, None])] == [
        "12.5%",
        "0.3",
        "Yes, (empty)",
    ]


@pytest.mark.parametrize("size", ["server", "small_server"])
@pytest.mark.parametrize(("rows", "columns"), [(5_000_000, 2), (3, 5000)], ids=["long", "wide"])
async def test_prompts_stay_in_budget_and_keep_the_column_asked_for(
    request, sandbox, tmp_path, size, rows, columns
):
    server = request.getfixturevalue(size)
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
    assert estimate_tokens(prompt_of(body)) < 2 * schema_budget(
        ModelInfo("", server.context_tokens, False, False)
    )
    assert re.search(r'turbidity("| \(number)', prompt_of(body))


@pytest.mark.parametrize("question", ["¿Cuál es el precio en Sevilla?", "Hola, ¿Cuántos hay en Sevilla?"])
def test_the_first_word_after_an_opening_mark_is_no_name(question):
    assert read_cues(question).names == ("Sevilla",)


def test_a_closing_remark_makes_no_yes_or_no_question():
    assert "boolean" not in read_cues("total revenue in the south, all statuses").types
