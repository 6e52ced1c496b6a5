import pytest

from graphs.question import Question
from graphs.smart.graph import smart_graph
from graphs.smart.options import SmartOptions
from graphs.switches import Switches
from tests.support.graph_runs import graph_context, known_table, run_alone

SALES = """<table><caption>Sales by region</caption>
<tr><th rowspan=2>Region</th><th rowspan=2>Product</th><th colspan=2>2024</th><th colspan=2>2025</th></tr>
<tr><th>H1</th><th>H2</th><th>H1</th><th>H2</th></tr>
<tr><td rowspan=2>North</td><td>Apples</td><td>110</td><td>120</td><td>130</td><td>150</td></tr>
<tr><td>Pears</td><td>21</td><td>22</td><td>23</td><td>40</td></tr>
<tr><td rowspan=2>South</td><td>Apples</td><td>31</td><td>32</td><td>33</td><td>40</td></tr>
<tr><td>Pears</td><td>41</td><td>42</td><td>43</td><td>45</td></tr>
<tr><td colspan=2>Total</td><td>203</td><td>216</td><td>229</td><td>275</td></tr></table>"""

STATEMENT = """<table>
<tr><th rowspan=2>(in millions)</th><th colspan=3>Year ended December 31</th></tr>
<tr><th>2023</th><th>2022</th><th>2021</th></tr>
<tr><td colspan=4>Operating revenue</td></tr>
<tr><td>Freight</td><td>$8,000</td><td>$6,400</td><td>$5,000</td></tr>
<tr><td>Warehousing</td><td>1,500</td><td>1,200</td><td>1,300</td></tr>
<tr><td>Other</td><td>500</td><td>400</td><td>350</td></tr>
<tr><td>Total operating revenue</td><td>10,000</td><td>8,000</td><td>6,650</td></tr>
<tr><td colspan=4>Operating expenses</td></tr>
<tr><td>Salaries and benefits</td><td>3,100</td><td>2,900</td><td>2,700</td></tr>
<tr><td>Ship fuel</td><td>2,200</td><td>2,600</td><td>1,400</td></tr>
<tr><td>Depreciation and amortization</td><td>700</td><td>650</td><td>610</td></tr>
<tr><td>Other</td><td>300</td><td>250</td><td>290</td></tr>
<tr><td>Total operating expenses</td><td>6,300</td><td>6,400</td><td>5,000</td></tr>
<tr><td>Net income (loss)</td><td>2,450</td><td>910</td><td>(120)</td></tr></table>"""


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    return known_table(tmp_path_factory.mktemp("sales"), SALES, name="sales", filename="sales.html")


@pytest.fixture(scope="module")
def statement(tmp_path_factory):
    return known_table(tmp_path_factory.mktemp("accounts"), STATEMENT, name="accounts", filename="a.html")


@pytest.fixture
def ask(sandbox):
    """Runs the graph alone, at `fast` unless told, and gives its candidate and context."""

    async def ask(
        server, tables, text, *, options=None, budget=None, schema_only=False, stopped_by=None, **fields
    ):
        switches = Switches(smart=SmartOptions(**options or {}))
        question = Question(text, **{"effort": "fast", **fields})
        async with graph_context(
            server, sandbox, tables, budget=budget, switches=switches, schema_only=schema_only
        ) as context:
            found = await run_alone(smart_graph, question, context)
        assert [type(stop) for stop in found["stops"]] == ([stopped_by] if stopped_by else [])
        # A revision takes its forerunner's place, so there are never two.
        [candidate] = found["candidates"] or [None]
        return candidate, context

    return ask
