"""Runs and questions on a table that is too large for pandas."""

from dataclasses import replace

import pyarrow as pa
import pytest

from graphs.answering import answer_question
from graphs.coding.sql_ties import tie_breakers
from graphs.known_table import KnownTable, TableContents
from graphs.question import Question
from sandbox.frames import Source, Tables
from sandbox.large_tables import LargeTable
from sandbox.records import Limits
from sandbox.sql_run import run_sql
from tabular.limits import ReadLimits
from tabular.profile import profile_table
from tabular.read import read_tables
from tests.support.graph_runs import graph_context, known_table, prompt_of
from tests.support.pupils import by_stage, stage_of, task_of

pytestmark = pytest.mark.anyio

# East and West tie for the most rows.
REGIONS = ["East", "West", "East", "West", "North"]
SALES = "order,region,units,day\n" + "".join(
    f"ORD-{n},{REGIONS[n % 5]},{n % 11},2024-{n % 12 + 1:02}-05\n" for n in range(1000)
)
QUESTION = "What is the total units in the North region?"
NORTH = sum(n % 11 for n in range(4, 1000, 5))
PLAIN = "SELECT SUM(units) FROM df WHERE region = 'North'"
IN_STEPS = "WITH kept AS (SELECT units FROM df WHERE region = 'North') SELECT SUM(units) FROM kept"


def large_table(folder, content):
    (folder / "sales").write_bytes(content)
    (table,) = read_tables(folder / "sales", limits=ReadLimits(run_memory_mib=1 / 16), large_folder=folder)
    assert table.is_large
    table.save(folder)
    (folder / "profile.json").write_text(profile_table(table).model_dump_json())
    return KnownTable("id", "sales", TableContents(folder))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return large_table(tmp_path_factory.mktemp("large"), SALES.encode())


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return known_table(tmp_path_factory.mktemp("small"), SALES, name="sales")


@pytest.fixture
def answer(server, sandbox, large):
    async def ask(first, second, text=QUESTION, probe="?", **options):
        others = by_stage(probe=probe)

        def reply(body):
            if stage_of(body) != "sql":
                return others(body)
            return second if "named steps" in task_of(body) else first

        server.script(reply)
        async with graph_context(server, sandbox, [large]) as context:
            conclusion = await answer_question(Question(text, **options), context)
        assert "pandas" not in map(stage_of, server.requests)
        return conclusion, context.journal

    return ask


@pytest.mark.parametrize(
    "code",
    [
        "SELECT count(*) FROM df",
        "SELECT * FROM df WHERE \"order\" = 'ORD-997'",
        "SELECT avg(units) FROM sales WHERE day >= DATE '2024-12-01'",
        "SELECT region, sum(units), max(day)::TIMESTAMP FROM df GROUP BY ALL ORDER BY ALL",
        "SELECT count(*) FROM df a JOIN df b USING (units) WHERE a.region = 'North'",
        "SELECT units + 1, units, units FROM df WHERE day > '2024-11-30' ORDER BY \"order\" DESC LIMIT 2",
        "SELECT units FROM df WHERE region = 'Nowhere'",
        "SELECT unitz FROM df",
    ],
)
async def test_sql_gives_the_value_and_cells_that_it_gives_on_a_small_table(sandbox, large, small, code):
    found = await sandbox.run("sql", code, [large.files])
    assert found == await sandbox.run("sql", code, [small.files])
    assert found.used or "unitz" in code


def test_a_lookup_is_traced_even_with_no_time_for_a_second_scan(large):
    with large.files.data.open("rb", buffering=0) as file:
        tables = Tables({Source("sales", "df"): LargeTable(file)})
        found = run_sql("SELECT units FROM df WHERE \"order\" = 'ORD-997'", tables, Limits(seconds=0))
    assert (found.value, found.used[0].rows) == (997 % 11, [(997, 997)])


async def test_stored_types_are_widened_alike_in_every_piece(sandbox, tmp_path):
    columns = {
        "big": pa.array([1] * 2999 + [2**63], pa.uint64()),
        "part": pa.array([0.1] * 3000, pa.float32()),
    }
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), pa.table(columns).schema) as writer:
        writer.write_table(pa.table(columns))
    known = large_table(tmp_path, sink.getvalue().to_pybytes())
    found = await sandbox.run("sql", "SELECT sum(big), max(part) FROM df", [known.files])
    assert found.value["rows"] == [[2**63 + 2999, 0.1]]


async def test_pandas_is_refused_with_advice_but_rows_can_be_paged(sandbox, large, small):
    failure = (
        await sandbox.run("pandas", "len(df)", [small.files, replace(large.files, name="big")])
    ).failure
    assert failure.kind == "memory_limit" and "'big'" in failure.message and "sql" in failure.message
    for start, count in ((0, 2), (430, 300), (998, 100), (5000, 1)):
        wanted = (await sandbox.run("pandas", f"df.iloc[{start}:{start + count}]", [small.files])).value
        assert [(await sandbox.rows(t.files, start, count)).value for t in (large, small)] == [wanted] * 2


@pytest.mark.parametrize("strategy", ["auto", "agent", "smart", "critic"])
async def test_two_forms_of_sql_verify_a_value_under_every_strategy(answer, server, strategy):
    conclusion, journal = await answer(PLAIN, IN_STEPS, strategy=strategy)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", NORTH)
    written = [task_of(body) for body in server.requests if stage_of(body) == "sql"]
    assert {"named steps" in task for task in written} == {False, True}
    assert "too large for pandas and for SMART" in journal.steps[1].summary


@pytest.mark.parametrize(
    "query",
    [
        "SELECT approx_count_distinct(units) FROM {}",
        "SELECT reservoir_quantile(units, 0.5) FROM {}",
        "SELECT max(units) FROM {} USING SAMPLE 900 ROWS",
        "SELECT max(units) FROM (SELECT units FROM {} LIMIT 100)",
        "SELECT any_value(units) FROM {}",
        "SELECT first(units) FROM {}",
    ],
)
async def test_an_estimate_or_an_arbitrary_pick_is_never_verified(answer, query):
    in_steps = "WITH kept AS (SELECT units FROM df) " + query.format("kept")
    conclusion, _ = await answer(query.format("df"), in_steps, "Give a figure for the units.")
    assert {"exact", "ties_checked"} & {check.name for check in conclusion.checks if not check.passed}


@pytest.mark.parametrize("zone", ["Europe/Paris", "+01:00"])
async def test_sql_takes_nan_for_missing_and_days_in_the_columns_zone(sandbox, tmp_path, zone):
    late = 23 * 3600 + 1800
    table = pa.table(
        {"amount": [1.0, float("nan")] * 2000, "at": pa.array([late] * 4000, pa.timestamp("s", zone))}
    )
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    content = sink.getvalue().to_pybytes()
    for known in (large_table(tmp_path, content), known_table(tmp_path, content, filename="t.arrow")):
        found = await sandbox.run(
            "sql", 'SELECT count(*), max(day("at")) FROM df WHERE amount > 0', [known.files]
        )
        assert found.value["rows"] == [[2000, 2]]
        latest = await sandbox.run("sql", 'SELECT max("at") FROM df', [known.files])
        assert latest.value == "1970-01-02T00:30:00+01:00"


@pytest.mark.parametrize(
    "again",
    [
        "-- again\nselect sum(\"units\") AS total from df where region = 'North'",
        "SELECT SUM(t.units) FROM df t WHERE t.region = 'North'",
    ],
)
async def test_the_same_query_twice_confirms_nothing(answer, again):
    conclusion, _ = await answer(PLAIN, again)
    assert (conclusion.status, conclusion.chosen.value) == ("unverified", NORTH)


async def test_a_probe_is_sql_too(answer):
    _, journal = await answer(PLAIN, IN_STEPS, probe="SELECT max(region) FROM df", effort="thorough")
    assert any("It gave:\nWest" in step.summary for step in journal.steps if step.node == "explore")


@pytest.mark.parametrize(
    ("ranking", "failed"),
    [
        ("SELECT region FROM {} GROUP BY region ORDER BY count(*) DESC LIMIT 1", ["no_tie"]),
        ("SELECT mode(region) FROM {}", ["ties_checked"]),
    ],
)
async def test_a_tie_is_never_verified(answer, ranking, failed):
    in_steps = "WITH kept AS (SELECT region FROM df) " + ranking.format("kept")
    conclusion, _ = await answer(ranking.format("df"), in_steps, "Which region is the most common?")
    assert conclusion.status != "verified"
    assert set(failed) <= {check.name for check in conclusion.checks if not check.passed}


@pytest.mark.parametrize(
    ("code", "values"),
    [
        ("SELECT (SELECT region FROM df ORDER BY units DESC LIMIT 1) = 'East'", [True, False]),
        ("FROM (SELECT units, region FROM df) ORDER BY units LIMIT 1", [[[0, "East"]], [[0, "West"]]]),
        ("SELECT units FROM df ORDER BY units DESC LIMIT 1", [10, 10]),
        ("SELECT region FROM df ORDER BY ALL LIMIT 1", []),
    ],
)
async def test_ties_are_broken_both_ways_wherever_a_ranking_is_cut(sandbox, large, code, values):
    found = [(await sandbox.run("sql", program, [large.files])).value for program in tie_breakers(code)]
    assert [value["rows"] if isinstance(value, dict) else value for value in found] == values


async def test_an_absent_name_is_shown_to_the_writers_who_find_it_unanswerable(server, sandbox, large):
    def reply(body):
        if "No cell of 'region' is 'Atlantis'" in prompt_of(body):
            return "NOT_IN_TABLE"
        return (IN_STEPS if "named steps" in task_of(body) else PLAIN).replace("North", "Atlantis")

    server.script(reply)
    async with graph_context(server, sandbox, [large]) as context:
        conclusion = await answer_question(Question("What is the total units in Atlantis?"), context)
    assert (conclusion.status, conclusion.reason) == ("unanswerable", "not_in_table")
