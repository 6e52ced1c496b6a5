"""How the search and a small model's attempt make one answer."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphs.answering import answer_question
from graphs.question import EarlierTurn, Question
from graphs.small.parsing import parse_question
from graphs.small.search.attempt import search_for
from graphs.switches import Switches
from tests.support.graph_runs import failed, graph_context, known_table, nodes_of

pytestmark = pytest.mark.anyio

SHOPS = """shop,town,staff,revenue,opened
Acorn,Leeds,4,1200,2019
Birch,York,9,3100,2021
Cedar,Leeds,6,2500,2020
Dogwood,Hull,2,700,2018
Elm,York,5,1900,2022
"""
STATEMENT = """Item,2023,2024
Fuel expense,410,455
Landing fees,120,131
Salaries,880,902
"""
IN_LEEDS = "df[df['town'] == 'Leeds']['revenue'].sum()"


@pytest.fixture
def ask(small_server, sandbox, tmp_path):
    async def ask(text, code, content=SHOPS, search=None, **fields):
        small_server.script(lambda body: code)
        tables = [known_table(tmp_path, content)]
        async with graph_context(small_server, sandbox, tables, switches=Switches(search=search)) as context:
            return await answer_question(Question(text, **fields), context), context

    return ask


async def test_one_call_that_agrees_with_the_search_verifies(ask, small_server):
    conclusion, _ = await ask("What is the total revenue in Leeds?", IN_LEEDS)
    assert (conclusion.status, conclusion.chosen.value, len(small_server.requests)) == ("verified", 3700, 1)
    assert "likely" in {check.name for check in conclusion.checks}


async def test_the_search_outweighs_a_wrong_program_and_is_not_verified_alone(ask):
    conclusion, _ = await ask("What is the total revenue in Leeds?", "df['revenue'].sum()")
    assert (conclusion.status, conclusion.chosen.value, conclusion.chosen.method) == (
        "unverified",
        3700,
        "search",
    )
    assert failed(conclusion) == ["agreement"]


async def test_a_program_answers_what_no_query_can(ask):
    code = "(df['revenue'] / df['staff']).max()"
    conclusion, _ = await ask("What is the highest revenue divided by staff?", code)
    values = [conclusion.chosen.value, *(other.value for other in conclusion.alternatives)]
    assert conclusion.status != "verified"
    assert pytest.approx(2500 / 6) in values


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("What is the total profit in Leeds?", IN_LEEDS),
        ("What is the total online revenue in Leeds?", IN_LEEDS),
        ("What is the total revenue in Leeds in 2031?", IN_LEEDS),
        ("What is the total revenue in Leeds in the second quarter?", IN_LEEDS),
        ("How many women are on the staff of Birch?", "df[df['shop'] == 'Birch']['staff'].iloc[0]"),
        ("What caused the revenue of Birch?", "df[df['shop'] == 'Birch']['revenue'].iloc[0]"),
        ("How many of Birch's staff are cashiers?", "df[df['shop'] == 'Birch']['staff'].iloc[0]"),
        ("What revenue did Birch sell to tourists?", "df[df['shop'] == 'Birch']['revenue'].iloc[0]"),
        ("What is the staff turnout of Birch?", "df[df['shop'] == 'Birch']['staff'].iloc[0]"),
        ("What will the total revenue in Leeds be?", IN_LEEDS),
        ("What is the total revenue in Bristol?", "df['revenue'].sum()"),
        ("What is the median revenue in York?", "df[df['town'] == 'York']['revenue'].sum()"),
        ("What is the total revenue outside Leeds?", IN_LEEDS),
        ("What is the revenue of Dogwod?", "df[df['shop'] == 'Dogwood']['revenue'].iloc[0]"),
        ("Why does Birch have the highest revenue?", "df.nlargest(1, 'revenue')['revenue'].iloc[0]"),
    ],
)
async def test_a_question_that_the_programs_bend_is_not_verified(ask, question, code):
    conclusion, _ = await ask(question, code)
    assert conclusion.status != "verified"


async def test_a_name_that_the_table_lacks_is_unanswerable(ask):
    conclusion, _ = await ask(
        "What is the revenue of Willow?", "df[df['shop'] == 'Willow']['revenue'].iloc[0]"
    )
    assert (conclusion.status, conclusion.reason) == ("unanswerable", "not_in_table")


async def test_an_absent_name_may_be_the_tables_owner_where_the_other_words_pick_a_cell(ask):
    content = "Measure,First half,Second half\nFuel expense,410,455\nLanding fees,120,131\n"
    code = "df[df['measure'] == 'Landing fees']['second_half'].iloc[0]"
    conclusion, _ = await ask("What were Zephyr's landing fees in the second half?", code, content)
    assert (conclusion.status, conclusion.chosen.value) == ("unverified", 131)
    assert "exact_names" in failed(conclusion)


@pytest.mark.parametrize(("asked", "held"), [("niger", "Nigeria"), ("nigeria", "Niger")])
async def test_a_name_that_begins_like_a_cell_is_not_verified(ask, asked, held):
    content = f"country,people\n{held},200\nChad,17\nMali,21\n"
    code = f"df[df['country'] == '{held}']['people'].iloc[0]"
    conclusion, _ = await ask(f"what is the people of {asked}?", code, content)
    assert conclusion.status != "verified"


@pytest.mark.parametrize(
    "days", [pa.array([0, 4_000_000], pa.date32()), pa.array([0, 2**31 - 1], pa.date32())]
)
async def test_dates_that_python_cant_hold_dont_stop_the_search(small_server, sandbox, tmp_path, days):
    pq.write_table(pa.table({"name": ["Al", "Bo"], "score": [3, 4], "day": days}), buffer := io.BytesIO())
    tables = [known_table(tmp_path, buffer.getvalue(), filename="odd.parquet")]
    async with graph_context(small_server, sandbox, tables) as context:
        found = await search_for(context, parse_question(Question("What is the score of Bo?"), tables))
    assert found.readings[0].value == 4


async def test_the_next_row_is_confirmed_by_a_shift(ask):
    code = "df['shop'].shift(-1)[df['shop'] == 'Birch'].iloc[0]"
    conclusion, _ = await ask("Which shop is listed after Birch?", code)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", "Cedar")


@pytest.mark.parametrize(
    "question", ["Which region had the most visitors in 2024?", "¿Cuál fue la recaudación de Ash en 2024?"]
)
async def test_a_value_of_another_kind_than_is_asked_for_is_not_verified(
    small_server, sandbox, tmp_path, question
):
    rows = [
        ("North region", "Ash", 9),
        ("North region", "Box", 1),
        ("South region", "Elm", 7),
        ("South region", "Fir", 6),
    ]
    cells = "".join(
        f"<tr>{f'<td rowspan=2>{region}</td>' * (at % 2 == 0)}<td>{park}</td>"
        f"<td>{n + 1}</td><td>{n}</td></tr>"
        for at, (region, park, n) in enumerate(rows)
    )
    head = "<tr><td rowspan=2></td><td rowspan=2>Park</td><td colspan=2>Visitors</td></tr>"
    page = f"<table>{head}<tr><td>2023</td><td>2024</td></tr>{cells}</table>"
    small_server.script(lambda body: "?")
    async with graph_context(
        small_server, sandbox, [known_table(tmp_path, page, filename="a.html")]
    ) as context:
        conclusion = await answer_question(Question(question), context)
    assert conclusion.status != "verified" or conclusion.chosen.value == "South region"


async def test_a_name_in_the_context_is_no_doubt(ask):
    question, about = "What were Zephyr's landing fees in 2024?", "From the annual report of Zephyr."
    conclusion, _ = await ask(question, "?", STATEMENT, context=about)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 131)


async def test_a_language_that_the_search_doesnt_know_is_left_to_the_model(ask):
    conclusion, _ = await ask("Mikä on kauppojen yhteenlaskettu liikevaihto?", "df['revenue'].sum()")
    assert (conclusion.status, conclusion.chosen.value) == ("unverified", 9400)


async def test_a_likely_value_that_pandas_misses_is_put_to_sql(small_server, sandbox, tmp_path):
    sql = "SELECT SUM(revenue) FROM df WHERE town = 'Leeds'"
    small_server.script(
        lambda body: sql if "SQL" in body["messages"][0]["content"] else "df['revenue'].sum()"
    )
    async with graph_context(small_server, sandbox, [known_table(tmp_path, SHOPS)]) as context:
        conclusion = await answer_question(Question("What is the total revenue in Leeds?"), context)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 3700)


async def test_a_statement_of_years_goes_to_smart(ask):
    conclusion, context = await ask("What were the landing fees in 2024?", "?", STATEMENT)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 131)
    assert "flatten" in nodes_of(context)


async def test_a_named_strategy_keeps_its_own_value_and_the_search_only_doubts_it(ask):
    code = "df[df['town'] == 'Leeds']['revenue'].max()"
    conclusion, context = await ask("What is the total revenue in Leeds?", code, strategy="agent")
    assert conclusion.chosen.value == 2500
    assert "likely" in failed(conclusion)
    assert "search" not in nodes_of(context)


@pytest.mark.parametrize(
    "fields", [{"search": False}, {"earlier": (EarlierTurn("And York?", "5000", None),)}]
)
async def test_it_is_left_out_by_its_switch_and_for_a_follow_up(ask, fields):
    conclusion, context = await ask("What is the total revenue in Leeds?", IN_LEEDS, **fields)
    assert conclusion.chosen.value == 3700
    assert "search" not in nodes_of(context)


async def test_a_capable_model_is_not_held_to_it(server, sandbox, tmp_path):
    server.script(lambda body: f"```python\n{IN_LEEDS}\n```")
    async with graph_context(server, sandbox, [known_table(tmp_path, SHOPS)]) as context:
        conclusion = await answer_question(
            Question("What is the total revenue in Leeds?", effort="fast"), context
        )
    assert conclusion.chosen.value == 3700
    assert "likely" not in {check.name for check in conclusion.checks}
    assert "search" not in nodes_of(context)


async def test_it_reads_a_table_that_is_not_the_first(small_server, sandbox, tmp_path):
    small_server.script(lambda body: IN_LEEDS)
    tables = [known_table(tmp_path, STATEMENT, name="costs"), known_table(tmp_path, SHOPS, name="shops")]
    async with graph_context(small_server, sandbox, tables) as context:
        conclusion = await answer_question(Question("What is the total revenue in Leeds?"), context)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 3700)
