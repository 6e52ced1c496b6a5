"""A small model's program is held to the words of its question."""

import json

import pytest

from graphs.answering import answer_question
from graphs.question import EarlierTurn, Question
from graphs.switches import Switches
from tests.support.graph_runs import failed, graph_context, known_table

pytestmark = pytest.mark.anyio

TOWNS = """town,country,founded,people,height (in),cost net,cost gross
Lyon,France,1990,500,70,1,2
Nice,France,1995,300,60,3,4
Turin,Italy,2001,500,65,5,6
Marseille,France,2003,100,50,7,8
"""


@pytest.fixture
def ask(small_server, sandbox, tmp_path):
    """The search is left out, so that only the checks stand between a program and `verified`."""

    async def ask(text, pandas, sql="?", content=TOWNS, **fields):
        small_server.script(lambda body: pandas if "pandas" in body["messages"][0]["content"] else sql)
        tables = [known_table(tmp_path, content, **fields)]
        async with graph_context(small_server, sandbox, tables, switches=Switches(search=False)) as context:
            return await answer_question(Question(text, strategy="agent"), context)

    return ask


async def test_a_month_with_no_rows_has_no_total(ask):
    code = "df[df['day'].dt.month == 9]['sales'].sum()"
    conclusion = await ask(
        "What were the total sales in September?", code, content="day,sales\n2024-01-05,3\n2024-02-07,4\n"
    )
    assert (conclusion.status, conclusion.reason) == ("unanswerable", "not_in_table")


@pytest.mark.parametrize(
    ("question", "pandas"),
    [
        ("What is the total people in Spain?", "df[df['country'] == 'Spain']['people'].sum()"),
        ("How many people live in Atlantis?", "df[df['town'] == 'Atlantis']['people'].sum()"),
        ("What is the people of Atlantis?", "df[df['town'] == 'Atlantis']['people'].iloc[0]"),
        ("Which towns are in Spain?", "df[df['country'] == 'Spain']['town'].tolist()"),
        (
            "What is the average people of towns founded in 2015?",
            "df[df['founded'] == 2015]['people'].mean()",
        ),
        ("Which town was founded in 2015?", "df[df['founded'] == 2003]['town'].iloc[0]"),
        ("What is the total people of towns founded in 1997?", "df[df['founded'] == 1997]['people'].sum()"),
        (
            "What is the people of Lyon and Graz together?",
            "df[df['town'].isin(['Lyon', 'Graz'])]['people'].sum()",
        ),
        ("What is the people of Milan?", "df[df['town'] == 'Turin']['people'].iloc[0]"),
        ("Who is the mayor of Lyon?", "NOT_IN_TABLE"),
    ],
)
async def test_what_the_table_lacks_is_unanswerable(ask, question, pandas):
    conclusion = await ask(question, pandas)
    assert (conclusion.status, conclusion.reason, conclusion.chosen.value) == (
        "unanswerable",
        "not_in_table",
        None,
    )


@pytest.mark.parametrize(
    ("question", "pandas", "sql", "value"),
    [
        (
            "Is there any town with over 900 people?",
            "(df['people'] > 900).any()",
            "SELECT COUNT(*) > 0 FROM df WHERE people > 900",
            False,
        ),
        (
            "What is the height of Nice in centimetres?",
            "df[df['town'] == 'nice']['height (in)'].iloc[0] * 2.54",
            "SELECT \"height (in)\" * 2.54 FROM df WHERE town = 'NICE'",
            152.4,
        ),
    ],
)
async def test_right_answers_are_verified(ask, question, pandas, sql, value):
    conclusion = await ask(question, pandas, sql)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", value)


@pytest.mark.parametrize(
    ("check", "question", "pandas"),
    [
        ("answer_type", "Is Lyon in France?", "df[df['town'] == 'Lyon']['country'].iloc[0]"),
        ("item_count", "What are the 3 highest heights?", "df['height (in)'].nlargest(2).tolist()"),
        ("named_values", "What is the total people in France?", "df['people'].sum()"),
        ("named_numbers", "How many towns have over 250 people?", "len(df[df['people'] > 400])"),
        ("operation", "Which town has the largest height?", "df.sort_values('height (in)')['town'].iloc[0]"),
        ("operation", "What is the average people?", "df['people'].sum()"),
        ("units", "What is the largest height in cm?", "df['height (in)'].max()"),
        ("filters_match", "How many towns are french?", "len(df[df['country'] == 'french'])"),
        (
            "exact_names",
            "What is the people of Marsielle?",
            "df[df['town'] == 'Marsielle']['people'].iloc[0]",
        ),
        ("exact_names", "What is the total people of Milan?", "df['people'].sum()"),
        ("filters_match", "How many towns are in Spain?", "len(df[df['country'] == 'Spain'])"),
        ("all_words", "¿Cuántas ciudades hay en Italy?", "len(df[df['country'] == 'Italy'])"),
        ("no_tie", "Which town has the most people?", "df.loc[df['people'].idxmax(), 'town']"),
        ("single_match", "Which town is in France?", "df[df['country'] == 'France']['town'].iloc[0]"),
        ("no_rival", "What is the total cost?", "df['cost net'].sum()"),
    ],
)
async def test_a_doubtful_program_fails_its_check(ask, check, question, pandas):
    conclusion = await ask(question, pandas)
    assert conclusion.status == "unverified"
    assert check in failed(conclusion)


@pytest.mark.parametrize("strategy", ["auto", "critic"])
@pytest.mark.parametrize(
    "code",
    [
        "int(df['name'].iloc[0])",
        "df[df['name'] == 'Zebra']['name'].iloc[0]",
        "df[df['name'] == 'nobody']['pay'].count()",
        "df.loc[df['pay'].idxmax(), 'name']",
        "raise type(df['name'].iloc[0].split()[1], (Exception,), {})()",
    ],
)
async def test_schema_only_keeps_every_cell_from_the_model(small_server, sandbox, tmp_path, strategy, code):
    small_server.script(lambda body: code)
    content = "MARKER title\n\nname,pay\nZebra MARKER,7654321\nMARKER two,7654321\nTotal,15308642\n"
    earlier = (EarlierTurn("Who?", "Zebra MARKER", "df[df['name'] == 'Zebra MARKER']"),)
    question = Question("What is the pay of Zebra?", strategy=strategy, effort="thorough", earlier=earlier)
    async with graph_context(
        small_server, sandbox, [known_table(tmp_path, content)], schema_only=True
    ) as context:
        await answer_question(question, context)
    sent = json.dumps(small_server.requests).lower()
    assert small_server.requests
    assert not [secret for secret in ("marker", "7654321", "15308642") if secret in sent]


ORDERS = """day,customer,country,grade,status,revenue,refund
2021-01-15,Acme,USA,A,Shipped,1000,5
2021-03-20,Globex,Germany,A,Returned,320,
2023-02-11,Acme,USA,B,Pending,630,7
2023-03-09,Umbrella,France,B,Shipped,2250,1
2024-01-02,Globex,Germany,C#,Shipped,140,2
2024-03-18,Soylent,New York,B,Shipped,4800,3
"""


@pytest.mark.parametrize(
    ("question", "pandas", "sql"),
    [
        ("How many got an A+?", "(df['grade'] == 'A+').sum()", "COUNT(*) FROM df WHERE grade = 'A+'"),
        ("How many got C++?", "(df['grade'] == 'C++').sum()", "COUNT(*) FROM df WHERE grade = 'C++'"),
        (
            "How many are in York?",
            "(df['country'] == 'York').sum()",
            "COUNT(*) FROM df WHERE country = 'York'",
        ),
    ],
)
async def test_a_literal_is_never_mended_into_another_thing(ask, question, pandas, sql):
    assert (await ask(question, pandas, f"SELECT {sql}", ORDERS)).chosen.value == 0


@pytest.mark.parametrize(
    ("question", "pandas", "sql"),
    [
        (
            "Rank the customers by revenue, highest first.",
            "df.sort_values('revenue')['customer'].tolist()",
            "customer FROM df ORDER BY revenue DESC",
        ),
        (
            "What was the revenue in 2024?",
            "df[df['day'].dt.year == 2023]['revenue'].sum()",
            "SUM(revenue) FROM df WHERE year(day) = 2023",
        ),
        (
            "What was the revenue in 2022 and 2023?",
            "df[df['day'].dt.year.isin([2022, 2023])]['revenue'].sum()",
            "SUM(revenue) FROM df WHERE year(day) IN (2022, 2023)",
        ),
        (
            "What is the revenue from Spain?",
            "df.groupby('country')['revenue'].sum().get('Spain', 0)",
            "COALESCE(SUM(revenue), 0) FROM df WHERE lower(country) = 'spain'",
        ),
        (
            "What is the revenue from France and Spain?",
            "df[df['country'].str.lower().isin(['france', 'spain'])]['revenue'].sum()",
            "SUM(revenue) FROM df WHERE lower(country) IN ('france', 'spain')",
        ),
        ("What is the revenue from Spain?", "df['revenue'].sum()", "SUM(revenue) FROM df"),
        (
            "What is the revenue from France and Spain?",
            "df[df['country'] == 'France']['revenue'].sum()",
            "SUM(revenue) FROM df WHERE country = 'France'",
        ),
        (
            "what is the revenue of globix?",
            "df[df['customer'] == 'Globex']['revenue'].sum()",
            "SUM(revenue) FROM df WHERE customer = 'Globex'",
        ),
        (
            "What is the revenue of Globex?",
            "df[df['customer'] == 'Globex'].iloc[0]['revenue']",
            "revenue FROM df WHERE customer = 'Globex' LIMIT 1",
        ),
        (
            "What is the refund of the Returned order?",
            "df[df['status'] == 'Returned']['refund'].sum()",
            "COALESCE(SUM(refund), 0) FROM df WHERE status = 'Returned'",
        ),
        (
            "Which customer has the highest revenue?",
            "df.loc[df['customer'] == 'Soylent', 'customer'].iloc[0]",
            "customer FROM df WHERE customer = 'Soylent'",
        ),
        (
            "Who is the boss?",
            "df['customer'].iloc[0] if len(df) > 9 else 'NOT_IN_TABLE'",
            "CASE WHEN COUNT(*) < 9 THEN 'NOT_IN_TABLE' END FROM df",
        ),
    ],
)
async def test_a_shared_mistake_is_not_verified(ask, question, pandas, sql):
    assert (await ask(question, pandas, f"SELECT {sql}", ORDERS)).status != "verified"


@pytest.mark.parametrize(
    ("question", "fits"),
    [
        ("What is the total people by country?", False),
        ("Show people per country in all", False),
        ("How many people does each country have?", False),
        ("What is the average people per country?", True),
        ("What is the total people?", True),
    ],
)
async def test_one_figure_is_no_answer_for_each_group(ask, question, fits):
    conclusion = await ask(question, "df['people'].sum()", "SELECT SUM(people) FROM df")
    assert ("answer_type" not in failed(conclusion)) == fits


@pytest.mark.parametrize(("when", "passes"), [("in 2024", True), ("before 2024", False)])
async def test_a_captions_year_is_not_the_time_before_it(ask, when, passes):
    conclusion = await ask(
        f"What was the total people {when}?", "df['people'].sum()", caption="Towns in 2024"
    )
    assert ("named_numbers" not in failed(conclusion)) == passes
