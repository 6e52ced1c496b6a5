"""What a model on a CPU is asked, and how far its work is trusted."""

import pytest

from graphs.answering import answer_question, openings
from graphs.known_table import KnownTable, TableContents
from graphs.question import EarlierTurn, Question
from graphs.small.traces.excerpt import is_stated
from llms.budget import Budget
from tabular.limits import ReadLimits
from tabular.profile import profile_table
from tabular.read import read_tables
from tests.graphs.small.search.test_routing import IN_LEEDS, SHOPS
from tests.support.graph_runs import failed, graph_context, known_table, nodes_of, prompt_of
from tests.support.pupils import by_stage, stages_asked
from tests.support.scripted_server import ScriptedServer, in_turn

pytestmark = pytest.mark.anyio

TOTAL = "What is the total revenue in Leeds?"
PLANNED = f"# sum of 'revenue' where 'town' is 'Leeds'\n{IN_LEEDS}"
WIDE = ",".join(f"measure {n}" for n in range(300)) + "\n" + ",".join(map(str, range(300))) + "\n"


class LongCalls(Budget):
    def has_time_for(self, calls):
        return False


@pytest.fixture
def ask(sandbox, tmp_path):
    async def ask(text, script, *, table=SHOPS, parameters=4e9, reading=30, fields=None, **options):
        known = known_table(tmp_path, table) if isinstance(table, str) else table
        with ScriptedServer("llamacpp", parameters=int(parameters), speeds=(reading,)) as server:
            server.script(script if callable(script) else in_turn(script))
            async with graph_context(server, sandbox, [known], **options) as context:
                conclusion = await answer_question(Question(text, **fields or {}), context)
                return conclusion, server, context

    return ask


async def test_one_short_call_that_the_search_agrees_with_verifies(ask):
    conclusion, server, _ = await ask(TOTAL, PLANNED)
    [request] = server.requests
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 3700)
    assert request["messages"][-1]["content"] == f"Question: {TOTAL}"
    assert request["max_tokens"] == 160


async def test_the_same_model_gets_two_attempts_where_it_is_quick(ask):
    script = by_stage(pandas=IN_LEEDS, sql="SELECT SUM(revenue) FROM df WHERE town = 'Leeds'")
    conclusion, server, _ = await ask(TOTAL, script, reading=3000)
    assert (conclusion.status, sorted(stages_asked(server))) == ("verified", ["pandas", "sql"])


async def test_a_less_likely_query_confirms_the_models_reading(ask):
    code = "df['town'].nunique()"
    table = SHOPS.replace("shop,town", "town code,town")
    conclusion, server, _ = await ask("How many different towns are there?", code, table=table)
    assert (conclusion.status, conclusion.chosen.value, len(server.requests)) == ("verified", 3, 1)


async def test_a_program_that_fails_is_followed_by_sql_and_not_by_itself(ask):
    script = in_turn("df['sales'].sum()", "SELECT SUM(revenue) FROM df WHERE town = 'Leeds'")
    conclusion, server, _ = await ask(TOTAL, script)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 3700)
    assert ["DuckDB" in prompt_of(body) for body in server.requests] == [False, True]


async def test_two_programs_that_no_query_backs_are_not_verified(ask):
    script = in_turn("df['revenue'].sum()", "SELECT SUM(revenue) FROM df")
    conclusion, _, _ = await ask(TOTAL, script)
    assert conclusion.status != "verified"


async def test_a_repair_is_sampled_and_shows_the_error(ask):
    fields = {"strategy": "agent", "effort": "thorough"}
    _, server, _ = await ask(TOTAL, "df['sales'].sum()", fields=fields)
    first, second, *_ = (body for body in server.requests if "pandas code" in prompt_of(body))
    assert (first["temperature"], second["temperature"]) == (0, 0.5)
    assert "KeyError" in second["messages"][-1]["content"]


@pytest.mark.parametrize("parameters", [4e9, 27e9])
@pytest.mark.parametrize("table", [SHOPS, WIDE], ids=["narrow", "wide"])
async def test_what_is_read_ahead_is_the_start_of_the_first_prompt(sandbox, tmp_path, parameters, table):
    with ScriptedServer("llamacpp", parameters=int(parameters), speeds=(30,)) as server:
        server.script(lambda body: "len(df)")
        async with graph_context(server, sandbox, [known_table(tmp_path, table)]) as context:
            [ahead] = await openings(context)
            await answer_question(Question("How many rows are there?", effort="fast"), context)
    asked = [message["content"] for message in server.requests[0]["messages"]]
    assert [message.content for message in ahead.messages[:-1]] == asked[:-1]


async def test_a_quicker_model_is_shown_more_of_a_wide_table(ask):
    sizes = []
    for reading in (30, 120):
        _, server, _ = await ask(
            "What is measure 250?", "df['measure 250'].iloc[0]", table=WIDE, reading=reading
        )
        assert "'measure 250': 250" in server.requests[0]["messages"][-1]["content"]
        sizes.append(len(prompt_of(server.requests[0])))
    assert sizes[0] < sizes[1]


async def test_no_cell_is_shown_under_schema_only(ask):
    earlier = (EarlierTurn("And the largest?", "Birch", "df[df['shop'] == 'Birch']"),)
    _, server, _ = await ask(TOTAL, PLANNED, schema_only=True, fields={"earlier": earlier})
    shown = " ".join(message["content"] for body in server.requests for message in body["messages"][-3:])
    assert "'revenue': number" in shown
    assert not any(cell in shown for cell in ("Birch", "York", "Acorn", "1200"))


async def test_the_model_reads_a_report_where_two_cells_fit(ask, sales):
    question = "What were the sales of pears in H1 of 2025?"
    reply = "South > Pears | 2025 > H1\nAnswer: 43"
    conclusion, server, _ = await ask(question, reply, table=sales, fields={"strategy": "smart"})
    assert (conclusion.chosen.value, conclusion.chosen.route) == (43, "trace")
    assert "| South > Pears |" in server.requests[0]["messages"][-1]["content"]


async def test_a_figure_that_the_model_makes_up_is_never_the_answer(ask, sales):
    question, fields = "What were the sales of pears in H1 of 2025?", {"strategy": "smart"}
    conclusion, _, _ = await ask(question, "Answer: 98765", table=sales, fields=fields)
    assert conclusion.chosen.value != 98765
    assert "clear_reading" in failed(conclusion)


async def test_the_search_spares_a_slow_capable_model_its_second_attempt(ask):
    conclusion, server, _ = await ask(TOTAL, by_stage(pandas=IN_LEEDS), parameters=27e9)
    assert (conclusion.status, stages_asked(server)) == ("verified", ["pandas"])
    assert server.requests[0]["max_tokens"] == 600


async def test_the_search_never_outweighs_a_slow_capable_model(ask):
    script = by_stage(pandas="df['revenue'].sum()", sql="SELECT SUM(revenue) FROM df")
    conclusion, server, _ = await ask("What is the total takings?", script, parameters=27e9)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 9400)
    conclusion, server, _ = await ask(TOTAL, script, parameters=27e9)
    assert (conclusion.chosen.value, stages_asked(server)) == (9400, ["pandas", "sql"])


async def test_the_critic_is_not_started_when_it_could_not_finish(ask):
    conclusion, _, context = await ask(TOTAL, by_stage(pandas="df["), parameters=27e9, budget=LongCalls())
    assert "choose_tools" not in nodes_of(context)
    assert (conclusion.reason, failed(conclusion)) == ("budget_spent", ["finished"])


async def test_a_settled_answer_loses_nothing_by_the_critics_lack_of_time(ask):
    script = by_stage(pandas=IN_LEEDS, sql="SELECT SUM(revenue) FROM df WHERE town = 'Leeds'")
    options = {"fields": {"effort": "thorough"}, "reading": 3000, "budget": LongCalls()}
    conclusion, _, context = await ask(TOTAL, script, **options)
    assert (conclusion.status, "choose_tools" in nodes_of(context)) == ("verified", False)


async def test_a_columns_real_name_is_not_taken_for_anothers_alias(ask):
    table = "product,in_stock,stock\nPen,1,40\nInk,0,0\nPad,1,25\n"
    conclusion, _, _ = await ask("What is the total stock?", "df['stock'].sum()", table=table)
    assert conclusion.chosen.value == 65


async def test_a_large_table_is_described_from_its_first_rows(ask, tmp_path):
    (tmp_path / "file").write_text("region,units\n" + "North,2\nSouth,3\n" * 800)
    [table] = read_tables(tmp_path / "file", limits=ReadLimits(run_memory_mib=1 / 64), large_folder=tmp_path)
    table.save(tmp_path)
    (tmp_path / "profile.json").write_text(profile_table(table).model_dump_json())
    known, code = KnownTable("id", "sales", TableContents(tmp_path)), "SELECT SUM(units) FROM df"
    conclusion, server, _ = await ask("What is the total of units?", code, table=known)
    assert (table.is_large, conclusion.chosen.value) == (True, 4000)
    assert "'units': 2, 3" in prompt_of(server.requests[0])


@pytest.mark.parametrize(
    ("question", "code", "table"),
    [
        ("Which county is Acorn in?", "df.loc[df['shop'] == 'Acorn', 'town'].iloc[0]", SHOPS),
        ("Is the average revenue in Hull above 1000?", "df['revenue'].mean() > 1000", SHOPS),
        ("What is the average price?", "df['net price'].mean()", "net price,gross price\n2,3\n9,12\n4,5\n"),
    ],
)
async def test_a_guess_that_some_query_shares_is_not_verified(ask, question, code, table):
    conclusion, _, _ = await ask(question, code, table=table)
    assert conclusion.status != "verified"


async def test_a_cell_that_the_model_picks_among_equals_is_not_verified(ask, sales):
    question = "What were the sales of pears in H1 of 2025?"
    conclusion, _, _ = await ask(question, "South > Pears | 2025 > H1\nAnswer: 43", table=sales)
    assert conclusion.status != "verified"


async def test_a_query_that_ignores_a_condition_confirms_no_capable_model(ask):
    script = by_stage(pandas="df['revenue'].sum()", sql="NOT_IN_TABLE")
    _, server, _ = await ask("total revenue of the shops with parking", script, parameters=27e9)
    assert stages_asked(server)[:2] == ["pandas", "sql"]


@pytest.mark.parametrize(("parameters", "calls"), [(3.1e9, 0), (4e9, 1)])
async def test_a_larger_model_gets_to_say_what_is_lacking(ask, parameters, calls):
    question, reply = "total revenue of the shops with parking", "# no column says so\nNOT_IN_TABLE"
    conclusion, server, _ = await ask(question, reply, parameters=parameters)
    assert (conclusion.reason, len(server.requests)) == ("not_in_table", calls)


@pytest.mark.parametrize(
    ("value", "reply", "stated"),
    [(550, "960 - 410", True), (-5, "5", True), (43.4, "43", False), ("14th", "14th", True), (7, "", False)],
)
def test_what_the_model_read_is_worked_out_and_compared_exactly(value, reply, stated):
    assert is_stated(value, f"a | b\nAnswer: {reply}", None) == stated
