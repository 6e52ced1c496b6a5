"""Every choice that changes a value is stated, with what the value would otherwise be."""

import pytest

from graphs.answering import answer_question
from graphs.coding.declarations import choices_in
from graphs.question import EarlierTurn, Question
from tests.support.graph_runs import asker, failed, graph_context, known_table
from tests.support.pupils import asked, by_stage, stages_asked

pytestmark = pytest.mark.anyio

ORDERS = """\
order,region,amount,status,lead
1,West,10,paid,3
2,West,20,paid,4
2,West,20,paid,4
3,west,40,paid,pending
4,North,80,void,<5
5,North,-999,paid,6
"""
CLEAN = "order,region,amount,day\n1,West,10,2024-02-01\n2,West,20,2024-06-01\n3,North,40,2025-02-01\n"
TOTAL = "What is the total amount?"
DECLARED = """\
# assume: Doppelte Zeilen zählen einmal.
rows = df.drop_duplicates()
# otherwise: rows = df
rows.amount.sum()"""
YEAR = """\
# assume: The year is the calendar year.
# unsure: Do you mean the calendar year or the fiscal year?
rows = df[df.day.dt.year == 2024]
# otherwise: rows = df[df.day >= '{}']
rows.amount.sum()"""
YEAR_SQL = "-- unsure: Calendar or fiscal?\nSELECT sum(amount) FROM df WHERE year(day) = 2024"


@pytest.fixture
def ask(server, sandbox, tmp_path):
    return asker(server, sandbox, tmp_path, ORDERS)


def assumed(conclusion):
    return [(each.text, each.otherwise) for each in conclusion.assumptions]


async def only(ask, code, question=TOTAL, **more):
    """From one attempt, in either language."""
    reply = f"```sql\n{code}\n```" if "SELECT" in code else code
    return await ask(Question(question, effort="fast"), pandas=reply, **more)


async def test_an_undeclared_drop_of_repeats_is_stated_at_no_further_call(ask, server):
    sql = "SELECT sum(amount) FROM (SELECT DISTINCT * FROM df)"
    conclusion = await ask(TOTAL, pandas="df.drop_duplicates().amount.sum()", sql=sql)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", -849)
    assert assumed(conclusion) == [("1 repeated row was counted once.", -829)]
    assert sorted(stages_asked(server)) == ["pandas", "sql"]
    assert "repeat an earlier one in every column: 1." in server.requests[0]["messages"][1]["content"]


async def test_a_declared_choice_keeps_its_words_and_gains_the_run_s_count(ask):
    assert assumed(await only(ask, DECLARED)) == [("Doppelte Zeilen zählen einmal (1 row).", -829)]


async def test_a_choice_that_is_declared_with_no_otherwise_gets_the_run_s(ask):
    conclusion = await only(ask, DECLARED.replace("# otherwise: rows = df\n", ""))
    assert assumed(conclusion) == [("Doppelte Zeilen zählen einmal (1 row).", -829)]


async def test_a_declared_count_that_the_run_denies_gives_way(ask):
    conclusion = await only(ask, DECLARED.replace("Doppelte", "17 doppelte"))
    assert assumed(conclusion) == [("1 repeated row was counted once.", -829)]


async def test_a_choice_that_changes_nothing_is_left_out(ask):
    assert assumed(await only(ask, DECLARED, content=CLEAN)) == []
    code = "df[df.region.str.lower() == 'north'].drop_duplicates().dropna().amount.sum()"
    assert assumed(await only(ask, code)) == []


async def test_a_choice_that_can_t_be_tested_is_kept(ask):
    conclusion = await only(ask, "# assume: Amounts are in euros.\ndf.amount.sum()", content=CLEAN)
    assert assumed(conclusion) == [("Amounts are in euros.", None)]


async def test_a_declaration_does_not_hide_another_step_on_its_line(ask):
    code = """\
# assume: Sales are the paid orders.
rows = df.drop_duplicates().query("status == 'paid'")
# otherwise: rows = df.drop_duplicates()
rows.amount.sum()"""
    assert assumed(await only(ask, code)) == [
        ("Sales are the paid orders.", -849),
        ("1 repeated row was counted once.", -909),
    ]


async def test_what_only_the_second_attempt_put_in_words_is_stated(ask):
    sql = (
        "-- assume: Amounts are in tens.\nSELECT sum(amount * 10)\n-- otherwise: SELECT sum(amount)\nFROM df"
    )
    conclusion = await ask(TOTAL, pandas="(df.amount * 10).sum()", sql=sql, content=CLEAN)
    assert assumed(conclusion) == [("Amounts are in tens.", 70)]


KEPT = "1 repeated row was kept, and counted each time."
MERGED = 'In "region", spellings were taken as one: "West" and "west".'


@pytest.mark.parametrize(
    ("code", "text", "otherwise"),
    [
        ("df.amount.sum()", KEPT, -849),
        ("SELECT sum(amount) FROM df", KEPT, -849),
        ("twice = df.duplicated()\ndf[~twice].amount.sum()", "1 repeated row was counted once.", -829),
        (
            "len(df.drop_duplicates('order'))",
            'Of rows with the same "order", one was kept, so 1 row was left out.',
            6,
        ),
        (
            'SELECT sum(amount) FROM (SELECT *, row_number() OVER (PARTITION BY "order") AS n FROM df) '
            "WHERE n = 1",
            'Of rows with the same "order", one was kept.',
            -829,
        ),
        ("df.query('amount > 0').amount.sum()", 'Only rows with "amount" over 0 were used.', -829),
        (
            "df[df.amount.between(0, 50)].amount.min()",
            'Only rows with "amount" of at least 0 and of at most 50 were used.',
            -999,
        ),
        ("SELECT sum(amount) FROM df WHERE region ILIKE 'west'", MERGED, 50),
        ("SELECT sum(amount) FROM (SELECT DISTINCT * FROM df)", "Repeated rows were counted once.", -829),
        (
            'SELECT sum(amount) FROM (SELECT * FROM df QUALIFY row_number() OVER (PARTITION BY "order") = 1)',
            'Of rows with the same "order", one was kept.',
            -829,
        ),
        ("df[df.region.str.lower() == 'west'].amount.sum()", MERGED, 50),
        ("SELECT sum(amount) FROM df WHERE lower(trim(region)) = 'west'", MERGED, 50),
        ("df[df.amount != -999].amount.sum()", 'Rows whose "amount" is "-999" were left out.', -829),
        ("ok = df.amount > 0\ndf.loc[ok, 'amount'].sum()", 'Only rows with "amount" over 0 were used.', -829),
        ("df[~df.status.isin(['void'])].amount.sum()", 'Rows whose "status" is "void" were left out.', -829),
        (
            "SELECT sum(amount) FROM df WHERE status <> 'void'",
            'Rows whose "status" is "void" were left out.',
            -829,
        ),
        (
            "SELECT sum(amount) FROM df WHERE status NOT IN ('void') AND amount < 1000",
            'Rows whose "status" is "void" were left out.',
            -829,
        ),
        (
            "pd.to_numeric(df.lead, errors='coerce').max()",
            '2 cells of "lead" with no number ("pending" and "<5") were taken as missing.',
            None,
        ),
        (
            "SELECT max(TRY_CAST(lead AS DOUBLE)) FROM df",
            '2 cells of "lead" ("<5" and "pending") couldn\'t be read, and were taken as missing.',
            None,
        ),
    ],
)
async def test_an_undeclared_step_is_stated(ask, code, text, otherwise):
    assert (text, otherwise) in assumed(await only(ask, code))


@pytest.mark.parametrize(
    "code", ["df.amount.diff().dropna().mean()", "# assume: none\ndf.amount.shift().fillna(0).min()"]
)
async def test_clean_data_gets_no_assumption(ask, code):
    assert assumed(await only(ask, code, content=CLEAN)) == []


async def test_an_otherwise_that_undoes_two_things_gives_way_to_the_run_s_own(ask):
    code = DECLARED.replace("df.drop", "df[df.region == 'West'].drop")
    assert assumed(await only(ask, code, "Total in the West?")) == [
        ("Doppelte Zeilen zählen einmal.", None),
        ("1 repeated row was counted once.", 50),
    ]


async def test_a_condition_that_the_question_never_names_is_stated_on_a_long_table(ask):
    content = "id,status,amount\n" + "".join(f"{n},{'paid' if n else 'void'},2\n" for n in range(120))
    code = "df[df.status == 'paid'].amount.sum()"
    assert assumed(await only(ask, code, content=content)) == [
        ('Only rows whose "status" is "paid" were used.', 240)
    ]
    assert assumed(await only(ask, code, "What was paid?", content=content)) == []


async def test_a_key_that_a_lookup_table_holds_twice_is_stated(server, sandbox, tmp_path):
    orders = known_table(tmp_path, "customer,amount\na,1\na,2\na,4\nb,8\nb,16\n", name="orders")
    people = known_table(
        tmp_path, "customer,kind\na,shop\na,shop\nb,farm\nc,farm\nd,farm\ne,farm\n", name="people"
    )
    for kind, count in (("shop", 1), ("farm", 0)):
        code = f"p = tables['people']\ndf[df.customer.isin(p[p.kind == '{kind}'].customer)].amount.sum()"
        server.script(by_stage(pandas=code))
        async with graph_context(server, sandbox, [orders, people]) as context:
            conclusion = await answer_question(Question(f"Total for {kind}?", effort="fast"), context)
        text = '"people" has more than one row for 1 value of "customer". '
        text += 'Their rows of "orders" were counted only once.'
        assert assumed(conclusion) == [(text, None)] * count


async def test_a_filter_that_was_asked_for_is_no_assumption(ask):
    code = "df[(df.status != 'void') & (df.amount > 30)].amount.sum()"
    assert assumed(await only(ask, code, "Add up the amounts over 30 that aren't void.")) == []


async def test_cells_that_the_reader_emptied_are_stated_only_where_they_were_needed(ask):
    content = "id,group,size\n" + "".join(f"{n},a,{n}\n" for n in range(40)) + "40,b,pending\n41,b,2\n"
    [(text, _)] = assumed(await only(ask, "df[df.group == 'b']['size'].sum()", content=content))
    assert '"pending"' in text
    assert assumed(await only(ask, "df[df.group == 'a']['size'].sum()", content=content)) == []


async def test_a_filter_that_misses_a_spelling_goes_to_the_judge(ask):
    pandas, sql = "df[df.region == 'West'].amount.sum()", "SELECT sum(amount) FROM df WHERE region = 'West'"
    conclusion = await ask(
        Question(TOTAL, strategy="agent"), pandas=pandas, sql=sql, validator="A: WRONG, case"
    )
    assert conclusion.status == "unverified" and "spellings" in failed(conclusion)


async def test_a_far_outlier_in_a_sum_is_a_warning(ask):
    content = "id,amount\n" + "".join(f"{n},{100 + n}\n" for n in range(30)) + "30,42000\n"
    [warning] = (await only(ask, "df.amount.sum()", content=content)).warnings
    assert (warning.code, warning.message[:29]) == ("outlier", 'Cell B32 of "amount" is 42000')
    assert (await only(ask, "df.amount.max()", content=content)).warnings == ()


async def test_readings_that_differ_are_ambiguous_and_ask_back(ask, server):
    conclusion = await ask(TOTAL, pandas=YEAR.format("2024-04-01"), sql=YEAR_SQL, content=CLEAN)
    assert (conclusion.status, [each.value for each in conclusion.alternatives]) == ("ambiguous", [30, 60])
    assert conclusion.clarify in ("Do you mean the calendar year or the fiscal year?", "Calendar or fiscal?")
    assert assumed(conclusion) == [("The year is the calendar year.", 60)]
    assert len(server.requests) == 2


async def test_a_doubt_between_readings_that_give_the_same_costs_nothing(ask, server):
    sql = YEAR_SQL.partition("\n")[2]
    pandas = YEAR.replace("df.day >= '{}'", "df.day < '2025-01-01'")
    conclusion = await ask(TOTAL, pandas=pandas, sql=sql, content=CLEAN)
    assert (conclusion.status, assumed(conclusion), len(server.requests)) == ("verified", [], 2)


async def test_a_judge_who_finds_two_answers_right_words_the_question(ask):
    verdict = "A: RIGHT\nB: RIGHT\nASK: Do you want the West alone?"
    sql = "SELECT sum(amount) FROM df WHERE region = 'West'"
    conclusion = await ask(TOTAL, pandas="df.amount.sum()", sql=sql, validator=verdict, content=CLEAN)
    assert (conclusion.status, conclusion.clarify) == ("ambiguous", "Do you want the West alone?")


async def test_a_reply_is_shown_with_what_was_asked_back(ask, server):
    turn = EarlierTurn(TOTAL, "30", "df.amount.sum()", ("Calendar year.",), "Calendar or fiscal?")
    await ask(Question("Fiscal.", effort="fast", earlier=(turn,)), pandas="df.amount.sum()")
    [prompt] = asked(server, "pandas")
    assert "It assumed: Calendar year." in prompt and "(Calendar or fiscal?)" in prompt


@pytest.mark.parametrize(
    ("written", "without"),
    [
        ("a = f(df)  # assume: X.\n# otherwise: a = df\na", "a = df\na"),
        ("# assume: X.\na = f(df)  # otherwise: a = df\na", "a = df\na"),
        (
            "if b:\n    # assume: X.\n    a = f(\n        df)\n    # otherwise: a = df\na",
            "if b:\n    a = df\na",
        ),
        ("# assume: X.\n# otherwise: a = df\na = f(df)\na", "a = df\na"),
        (
            "# unsure: Y?\nb = 1\n# assume: X.\na = f(b)\n# otherwise: a = b\na",
            "# unsure: Y?\nb = 1\na = b\na",
        ),
        ("# assume: X.\n# otherwise: a = df\nimport re\na = f(df)\na", None),
        ("# assume: X.\na = f(df)\n# otherwise: b = df\n# otherwise: a = b\na", "b = df\na = b\na"),
    ],
)
def test_a_declaration_is_read_however_it_is_laid_out(written, without):
    [declared] = choices_in(written)
    assert (declared.text, declared.without) == ("X.", without)
