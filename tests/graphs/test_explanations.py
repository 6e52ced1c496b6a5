"""Several parts, prose with checked figures, and forecasts."""

import pytest

from graphs.display import display, shown
from graphs.explaining.figures import Figures
from graphs.question import Question
from graphs.sameness import same_value
from llms.budget import Budget
from tests.support.graph_runs import asker, failed, prompt_of
from tests.support.pupils import asked, stages_asked

pytestmark = pytest.mark.anyio

SALES = "month,product,revenue\nFeb,Desk,$7000\nFeb,Lamp,$1000.50\nMar,Desk,$4000\nMar,Lamp,$1200\n"
WHY = "Why did March drop?"
FIGURES = """\
# explain
# The change is March less February.
by = df.pivot(index='product', columns='month', values='revenue')
change = (by.Mar - by.Feb).rename('change')
{'Change [$]': change.sum(), 'By product': change}"""
AGAIN = """```python
signed = df.revenue.where(df.month == 'Mar', -df.revenue)
{'Change': signed.sum(), 'By product': signed.groupby(df['product']).sum().rename('change')}
```"""
OTHER_FIGURES = "-- explain\nSELECT month, sum(revenue) FROM df GROUP BY 1"
PROSE = "Revenue fell by $2,800.50, as Desk lost $3,000."


@pytest.fixture
def ask(server, sandbox, tmp_path):
    return asker(server, sandbox, tmp_path, SALES)


async def test_several_results_are_named_typed_and_make_one_row(ask):
    pandas = (
        "out = {'Fell': df.revenue.iloc[2] < 7000, 'Total [$]': df.revenue.sum(), 'Rows [€]': len(df)}\nout"
    )
    sql = "SELECT min(revenue) < 7000 AS Fell, sum(revenue) AS Total, count(*) AS Rows FROM df"
    conclusion = await ask("Did it fall? Give the total and the rows.", pandas=pandas, sql=sql)
    chosen = conclusion.chosen
    assert (conclusion.status, conclusion.explanation) == ("verified", None)
    assert chosen.value == {"columns": ["Fell", "Total", "Rows"], "rows": [[True, 13200.5, 4]]}
    assert [(part.type, part.unit) for part in chosen.parts] == [
        ("boolean", None),
        ("number", "$"),
        ("number", None),
    ]
    assert display(chosen) == "Fell: Yes\nTotal: $13,200.50\nRows: 4"


async def test_a_dict_of_data_stays_a_table(ask):
    chosen = (
        await ask(
            Question("Revenue by month?", effort="fast"), pandas="df.groupby('month').revenue.sum().to_dict()"
        )
    ).chosen
    assert (chosen.value["columns"], chosen.parts) == (["key", "value"], ())


async def test_a_table_is_shown_in_its_columns_units(ask):
    question = Question("Revenue by month?", effort="fast")
    chosen = (await ask(question, pandas="df.groupby('month').revenue.sum()")).chosen
    assert display(chosen) == "month | revenue\nFeb | $8,000.50\nMar | $5,200.00"
    chosen = (await ask(question, pandas="df.groupby('month').revenue.count()")).chosen
    assert chosen.column_units == (None, None)


@pytest.mark.parametrize(
    "code",
    [
        "(df.revenue > 1500).groupby(df.month).sum()",
        "df.set_index('product').revenue.rank()",
        "df.revenue.describe()",
    ],
)
async def test_a_column_that_only_keeps_its_name_loses_its_unit(ask, code):
    assert "$" not in display((await ask(Question("?", effort="fast"), pandas=code)).chosen)


async def test_a_declared_unit_is_held_against_the_cells_and_the_program(ask):
    code = "{'Total [$]': df.iloc[:, 1].sum(), 'Share [%]': df.iloc[0, 1] / df.iloc[:, 1].sum()}"
    content = "region,Revenue ($ millions)\nNorth,500\nSouth,1500\n"
    chosen = (await ask(Question("?", effort="fast"), pandas=code, content=content)).chosen
    assert display(chosen) == "Total: $2,000 million\nShare: 0.25"


async def test_a_part_that_is_typed_in_is_not_verified(ask):
    conclusion = await ask(Question("?", effort="fast"), pandas="{'Total': df.revenue.sum(), 'Growth': 12.5}")
    assert "computed" in failed(conclusion)


async def test_right_answers_that_differ_only_in_detail_are_one(ask):
    pandas = "{'Fell': df.revenue.iloc[2] < 7000, 'Total': df.revenue.sum(), 'Mean': df.revenue.mean()}"
    sql = "SELECT min(revenue) < 7000 AS fell, sum(revenue) AS total FROM df"
    conclusion = await ask("Did it fall? Give the total.", pandas=pandas, sql=sql)
    assert (conclusion.status, conclusion.chosen.value["rows"]) == ("verified", [[True, 13200.5]])
    conclusion = await ask(
        "?", pandas=pandas, sql=sql.replace("sum(", "max("), validator="A: RIGHT\nB: SAME AS A"
    )
    assert conclusion.status == "ambiguous"


def test_results_are_paired_by_their_names_before_their_places():
    def row(**parts):
        return {"columns": list(parts), "rows": [list(parts.values())]}

    assert not same_value(row(west_total=85, north_total=30), row(north=85, west=30))
    assert same_value(row(west_total=85, north_total=30), row(north=30, west=85))


async def test_figures_for_prose_are_computed_again_by_name_and_not_voted_on(ask, server):
    conclusion = await ask(WHY, pandas=FIGURES, sql=[OTHER_FIGURES, AGAIN], explanation=PROSE)
    assert (conclusion.status, conclusion.explanation) == ("verified", PROSE)
    assert conclusion.chosen.value["rows"] == [["Desk", -3000], ["Lamp", 199.5]]
    assert sorted(stages_asked(server)) == ["explanation", "pandas", "sql", "sql"]
    recount = asked(server, "sql")[1]
    assert '"By product": a table' in recount and "March less February" in recount
    assert "pivot" not in recount and "2800" not in recount


async def test_a_part_beside_the_main_one_must_be_confirmed_too(ask):
    slip = AGAIN.replace("signed.sum()", "signed.mean()")
    conclusion = await ask(WHY, pandas=FIGURES, sql=[OTHER_FIGURES, slip], explanation=PROSE)
    assert (conclusion.status, conclusion.alternatives) == ("unverified", ())
    assert "-700.125 for change." in next(c.detail for c in conclusion.checks if c.name == "agreement")


async def test_an_unfounded_figure_is_sent_back_once_and_never_passed_on(ask, server):
    question = Question("What is the total revenue?", effort="fast", explain=True)
    wrong, right = "It is $13,900.", "It is about $13,200."
    conclusion = await ask(question, pandas="df.revenue.sum()", explanation=[wrong, right])
    assert conclusion.explanation == right
    assert "No result holds 13,900." in asked(server, "explanation")[1]
    conclusion = await ask(question, pandas="df.revenue.sum()", explanation=wrong)
    assert conclusion.explanation == 'The answer is $13,200.50. It comes from "revenue" of "table".'


@pytest.mark.parametrize("fields", [{"schema_only": True}, {"budget": Budget(max_llm_calls=1)}])
async def test_code_explains_where_a_model_may_not(ask, server, fields):
    question = Question("What is the total revenue?", effort="fast", explain=True)
    conclusion = await ask(question, pandas="df.revenue.sum()", fields=fields)
    assert conclusion.explanation.startswith("The answer is $13,200.50.")
    assert not any("13,200" in prompt_of(body) for body in server.requests)


async def test_a_forecast_needs_its_interval_and_says_what_it_is(ask, server):
    bare = "# forecast method: the mean so far\ndf.revenue.mean()"
    whole = bare.replace("df.", "m = df.") + "\n{'April': m, 'low': m - df.revenue.std(), 'high': m * 2}"
    conclusion = await ask(Question("What will April bring?", effort="fast"), pandas=[bare, whole])
    assert "bounds of its interval" in asked(server, "pandas")[1]
    assert [part.name for part in conclusion.chosen.parts] == ["April", "low", "high"]
    assert "forecast" in failed(conclusion)
    assert (
        conclusion.assumptions[0].text
        == "This is a forecast, and no recorded figure. Its method: the mean so far."
    )


@pytest.mark.parametrize(
    ("prose", "unfounded"),
    [
        ("Revenue was $49,848, down 29.1% (p = 2.84e-11).", []),
        ("Der Umsatz lag am 03.05.2025 bei 49.848,30 €, also 29,1 % tiefer.", []),
        ("Le total est de 49\u202f848,3, soit environ 50 000.", []),
        ("In 2025 120 orders came, or 37.5% of them.", []),
        ("1. Orders: ١٢٠", []),
        ("Revenue was $49,884, down 29.7%.", ["49,884", "29.7%"]),
        ("There were 121 orders, and p = 2.84e-10.", ["121", "2.84e-10"]),
        ("It fell by 3 points, to $40,000.5.", ["40,000.5"]),
        ("It was $120 million, up 120% or 3%.", ["120", "120%", "3%"]),
        ("About 30 were late, or 0.4 of them.", ["30", "0.4"]),
    ],
)
def test_figures_in_prose_are_held_against_the_results(prose, unfounded):
    figures = Figures(
        [49848.3, {"rows": [["2025-05-03", -29.134, 120]]}, 2.8423e-11], [], may_be_shares=[-29.134, 0.375]
    )
    assert figures.unfounded(prose) == unfounded


@pytest.mark.parametrize(
    ("value", "unit", "name", "text"),
    [
        (123191, None, "", "123,191"),
        (1403.7708928571437, None, "", "1,403.77"),
        (-1234.5, "$", "", "-$1,234.50"),
        (1234.5, "$ millions", "", "$1,234.5 million"),
        (3, "kg thousands", "", "3 thousand kg"),
        (12.5, "%", "", "12.5%"),
        (99.9991234, "%", "", "99.999%"),
        (0.744312345, None, "", "0.7443"),
        (6.5771234e-27, None, "", "6.577e-27"),
        (72.7312, None, "", "72.7312"),
        (0.1 + 0.2, None, "", "0.3"),
        (2019, None, "", "2019"),
        (2019, "$", "", "$2,019"),
        (104233, None, "orderId", "104233"),
        ([1500, 25000], None, "", "1,500; 25,000"),
        (["a", None], None, "", "a, (empty)"),
    ],
)
def test_a_value_is_shown_as_a_person_would_write_it(value, unit, name, text):
    assert shown(value, unit, [name]) == text


def test_two_tiny_figures_are_not_the_same_for_being_tiny():
    assert not same_value(6.58e-27, 3.1e-13)
    assert same_value(1e-17, 0.0) and same_value(1e-17, -2e-17)
