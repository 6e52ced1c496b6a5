import json
import re

import pytest
import vl_convert
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from app.charts.requests import ChartRequest, chart_request
from app.charts.specs import chart_for
from tests.app.test_answers import request
from tests.support.graph_runs import known_table, prompt_of
from tests.support.pupils import by_stage


def table(columns, *rows):
    return {"columns": columns.split(","), "rows": [list(row) for row in rows]}


PORTS = table("port,crates", ("Lamu", 3), ("Kilifi", 9), ("Malindi", 4))
YEARS = table("year,crates", (2023, 3), (2024, 9), (2025, 4))
DAYS = table("day,crates", ("2025-01-01", 3), ("2025-01-02T08:00:00", 9), ("2025-02-01", None))
TWO_WAYS = table(
    "port,year,crates", ("Lamu", 2024, 1), ("Lamu", 2025, 2), ("Kilifi", 2024, 3), ("Kilifi", 2025, 4)
)
UNLIKE = table("port,crates,fees", ("Lamu", 3, 9000), ("Kilifi", 9, 12000))
RECORDS = table(
    "port,ship,flag,crates", ("Lamu", "A", "KE", 3), ("Lamu", "B", "TZ", 9), ("Kilifi", "C", "KE", 4)
)
REPEATS = table("port,crates", ("Lamu", 3), ("Lamu", 9), ("Kilifi", 4))


@pytest.mark.parametrize(
    ("value", "unasked", "asked"),
    [
        (PORTS, "bar", "bar"),
        (YEARS, "line", "line"),
        (DAYS, "line", "line"),
        (table("year,crates", (2024, 9), (2025, 4), (2023, 3)), "bar", "bar"),
        (table("2023,2024,2025", (3, 9, 4)), "line", "line"),
        (table("count,price,weight", (3, 9, 4)), None, "bar"),
        (table("depth,tons", (1.5, 3), (2.5, 9), (0.5, 4)), "point", "point"),
        (table("2000,2019,2020", (1, 20, 21)), "bar", "bar"),
        (table("month,crates", ("2024-11", 1), ("2024-12", 2), ("2025-01", 3)), "line", "line"),
        (table("month,crates", ("2020-01", 1), ("2020-02", 2), ("2023-12", 3)), "bar", "bar"),
        (table("fees 2020,staff 2020,margin 2020", (900, 12, 4)), None, "bar"),
        (table("port,zip", ("Lamu", 80500), ("Kilifi", 80108), ("Malindi", 80200)), None, "bar"),
        (TWO_WAYS, "bar", "bar"),
        (UNLIKE, "bar", "bar"),
        (RECORDS, None, "bar"),
        (REPEATS, None, "point"),
        (table("port,crates", ("Lamu", 3), ("Kilifi", 9)), None, "bar"),
        ([3, 9, 4], None, "bar"),
        (table("port,open", ("Lamu", True), ("Kilifi", False), ("Malindi", True)), None, None),
        (table("port,crates", *((f"p{n}", n) for n in range(501))), None, None),
        (table("port,crates"), None, None),
        (["Lamu", "Kilifi"], None, None),
        (7, None, None),
    ],
)
def test_the_mark_suits_the_value(value, unasked, asked):
    marks = [(chart := chart_for(value, wanted)) and chart["mark"]["type"] for wanted in (None, True, False)]
    assert marks == [unasked, asked, None], chart


def test_a_chart_holds_the_value_in_its_own_order():
    values = chart_for(PORTS, None)["data"]["values"]
    assert [[point["label"], point["value"]] for point in values] == PORTS["rows"]


def test_a_pie_is_only_for_parts_of_a_whole():
    assert chart_for(PORTS, True, "arc")["mark"]["type"] == "arc"
    assert chart_for(table("port,change", ("Lamu", 3), ("Kilifi", -9)), True, "arc")["mark"]["type"] == "bar"


def test_a_total_is_no_slice_and_a_scatter_sets_numbers_against_numbers():
    assert chart_for(table("port,crates", ("Lamu", 3), ("Total", 3)), True, "arc")["mark"]["type"] == "bar"
    points = chart_for(UNLIKE, True, "point")["data"]["values"]
    assert [(point["label"], point["value"]) for point in points] == [(3, 9000), (9, 12000)]


def test_times_are_drawn_where_they_were_whatever_the_readers_zone():
    chart = chart_for(DAYS, None)
    assert chart["encoding"]["x"]["scale"] == {"type": "utc"}
    assert chart["data"]["values"][1]["label"] == "2025-01-02T08:00:00Z"


def test_series_are_never_stacked_and_unlike_ones_get_their_own_axes():
    assert chart_for(TWO_WAYS, None)["encoding"]["yOffset"]["field"] == "series"
    assert chart_for(UNLIKE, None)["resolve"] == {"scale": {"x": "independent"}}


def test_vega_lite_draws_every_label_and_number_whatever_the_names():
    odd = table('a.b[0] \\,x" + nosuch() + "\\', ("<b>1</b>", 3), ("datum.x", 9), ("'", 4))
    keys = table("name,constructor,n", ("constructor", 1, 2), ("__proto__", 2, 3), ("toString", 3, 4))
    ids = table("id,crates", *((2**60 + n, n) for n in (1, 2, 3)))
    assert len({point["label"] for point in chart_for(ids, None)["data"]["values"]}) == 3
    for value, mark in [(v, None) for v in (odd, keys, ids, YEARS, TWO_WAYS, UNLIKE, REPEATS)] + [
        (odd, "arc")
    ]:
        chart = chart_for(value, True, mark)
        drawn = vl_convert.vegalite_to_svg(chart, allowed_base_urls=[])
        assert len(re.findall(r'aria-roledescription="(?:bar|point|arc mark)"', drawn)) == len(
            chart["data"]["values"]
        )
        assert "<b>" not in drawn


CELLS = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False, allow_infinity=False))


@seed(8)
@settings(max_examples=200, deadline=None, database=None)
@given(st.data(), st.lists(st.sampled_from(["a", "year", "id", "", "2024"]), min_size=1, max_size=4))
def test_any_table_gives_a_chart_of_its_own_numbers_or_none(data, names):
    kinds = [data.draw(st.sampled_from([CELLS, st.text(max_size=2), st.integers(2020, 2024)])) for _ in names]
    rows = data.draw(st.lists(st.tuples(*kinds), max_size=6))
    chart = chart_for(
        {"columns": names, "rows": rows}, True, data.draw(st.sampled_from([None, "arc", "line"]))
    )
    json.dumps(chart, allow_nan=False)
    numbers = {point["value"] for point in chart["data"]["values"]} if chart else set()
    assert numbers <= {cell for row in rows for cell in row}


@pytest.mark.parametrize(
    ("asked", "question", "mark"),
    [
        ("Plot revenue by region", "Show revenue by region", None),
        ("Can you draw a pie chart of revenue by region?", "Show revenue by region?", "arc"),
        ("Line graph of revenue per month", "Show revenue per month", "line"),
        ("What is the revenue of each region, as a bar chart?", "What is the revenue of each region?", "bar"),
        ("Plot revenue per month as a line chart.", "Show revenue per month.", "line"),
    ],
)
def test_a_request_for_a_chart_is_taken_out_of_the_question(asked, question, mark):
    found = chart_request(asked, None, [])
    assert (found.question, found.wanted, found.mark) == (question, True, mark)
    assert chart_request(asked, False, []).question == asked


@pytest.mark.parametrize(
    "asked",
    [
        "Chart position of Blue Sky?",
        "List the reports with a bar chart",
        "Plot B's yield",
        "Plot of the longest film?",
        "Which song is first on the chart?",
        "How many songs were on a chart?",
        "Plot 7 covers what area?",
        "Plot B is the largest.",
    ],
)
def test_a_question_about_charts_or_plots_is_left_whole(asked):
    found = chart_request(asked, None, [])
    assert (found.question, found.wanted) == (asked, None)


def test_an_answer_and_its_program_give_the_same_chart(service, model):
    sql = "SELECT region, SUM(revenue) FROM df GROUP BY region"
    model.script(by_stage(pandas="df.groupby('region')['revenue'].sum()", sql=sql))
    question = "Plot the total revenue of each region"
    answer = service.post("/v1/answers", json=request(question)).json()

    assert (answer["status"], answer["question"]) == ("verified", question)
    drawn = {point["label"]: point["value"] for point in answer["chart"]["data"]["values"]}
    assert drawn == {"East": 555, "North": 2183, "South": 817, "West": 702}
    assert all(question in prompt_of(body) for body in model.requests)
    run = {"tables": [{"id": answer["tables"][0]["id"]}], **answer["program"]}
    assert service.post("/v1/runs", json=run).json()["chart"] == answer["chart"]
    assert service.post("/v1/runs", json=run | {"chart": False}).json()["chart"] is None


@pytest.mark.parametrize(
    "content",
    ["name,kind,year\nAda,Graph,2012\nBo,Rows,2014\n", "name,graph,year\nAda,yes,2012\nBo,no,2014\n"],
)
def test_a_word_that_the_table_holds_is_no_request(tmp_path, content):
    question = "Graph databases released after 2010"
    assert chart_request(question, None, [known_table(tmp_path, content)]) == ChartRequest(question, None)


def test_words_that_seem_to_ask_for_a_chart_never_fail_a_capable_models_answer(service, model):
    model.script(by_stage(pandas="df['revenue'].sum()", sql="SELECT SUM(revenue) FROM df"))
    answer = service.post("/v1/answers", json=request("Plot the total revenue")).json()
    assert (answer["status"], answer["type"], answer["chart"]) == ("verified", "number", None)
