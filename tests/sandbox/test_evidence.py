import datetime as dt
import random

import pyarrow as pa
import pytest

from sandbox.frames import Source
from sandbox.reply import with_rows_unpacked
from tests.support.in_process_runs import read_arrow, run_here

ALL = "name team pay age joined"
EVERY_ROW = [0, 1, 2, 3, 4, 5]
RED = [0, 2, 5]

# The program, then its one entry's rows, value columns and columns.
LOOKUPS = [
    ("df.loc[df['name'] == 'Cy', 'pay'].iloc[0]", [2], "pay", "name pay"),
    ("df[df['team'] == 'red']['pay'].values[1]", [2], "pay", "team pay"),
    ("df[df.team == 'red'].pay.tolist()[-1]", [5], "pay", "team pay"),
    ("df.loc[df['pay'].idxmax(), 'name']", [1], "name", "name pay"),
    ("df.loc[df['pay'].idxmax()]['name']", [1], "name", "name pay"),
    ("df.iloc[3].pay", [3], "pay", "pay"),
    ("df.loc[1:2, ['name', 'pay']].iloc[:, 1].iloc[0]", [1], "pay", "pay"),
    ("df[['pay', 'age']].sum(axis=1).iloc[4]", [4], "pay age", "pay age"),
    ("df.iloc[3, 2]", [3], "pay", "pay"),
    ("df.iat[-1, 0]", [5], "name", "name"),
    ("df['pay'][4]", [4], "pay", "pay"),
    ("df.nlargest(3, 'pay')['name'].tolist()", [1, 3, 5], "name", "name pay"),
    ("df.sort_values('pay').iloc[1]['name']", [4], "name", "name pay"),
    ("df.sort_values('pay').reset_index(drop=True).loc[1, 'name']", [4], "name", "name pay"),
    ("df.sort_values('pay').head(2)[['name', 'age']]", [0, 4], "name age", "name pay age"),
    ("df.set_index('name').loc['Di', 'pay']", [3], "pay", "name pay"),
    ("df.set_index('name')['pay'].idxmin()", [0], "name", "name pay"),
    ("df.query('pay > 55')['name'].item()", [1], "name", "name pay"),
    ("x = df.loc[0, 'age']\ndf.query('pay > @x + 10')['name'].item()", [1], "name", "name pay age"),
    ("int(df[df['name'].str.lower() == 'bo']['joined'].dt.year.iloc[0])", [1], "joined", "name joined"),
    ("m = df.name == 'Di'\nrow = df[m].iloc[0]\nprint(df)\nresult = row['pay']", [3], "pay", "name pay"),
    ("df['rate'] = df.pay / df.age\ndf.loc[2, 'rate']", [2], "pay age", "pay age"),
    ("df.assign(rate=df.pay / df.age).rate.iloc[2]", [2], "pay age", "pay age"),
    ("df.rename(columns={'pay': 'age', 'age': 'pay'}).loc[2, 'age']", [2], "pay", "pay"),
    ("d = df\nd['pay'] = d['age']\ndf.at[1, 'pay']", [1], "age", "age"),
    (
        "s = df[df.name == 'Ed']\nif s.empty:\n    result = 0\nelse:\n    result = s.pay.iloc[0]",
        [4],
        "pay",
        "name pay",
    ),
    ("s = df[df.name == 'Ed']\nf'{s.pay.iloc[0]:.1f}' if len(s) else None", [4], "pay", "name pay"),
    ("tables['staff'].at[1, 'pay']", [1], "pay", "pay"),
]
AGGREGATES = [
    ("df[df.team == 'red']['pay'].sum()", RED, "pay", "team pay"),
    ("round(df.loc[(df.team == 'red') & (df.age > 30), 'pay'].mean(), 2)", [0, 2], "pay", "team pay age"),
    ("len(df[df.team == 'red'])", RED, "", "team"),
    ("df[df.team == 'red'].shape[0]", RED, "", "team"),
    ("(df.team == 'red').sum()", RED, "team", "team"),
    ("(df.pay > df.pay.mean()).any()", [1, 3, 5], "pay", "pay"),
    ("s = df[df.name == 'Zed']\nif s.empty:\n    result = 0\nelse:\n    result = 1", [], "", "name"),
    (
        "g = df.groupby('team').pay.sum().reset_index()\ng[g.team == 'x'].pay.sum()",
        [],
        "pay",
        "team pay",
    ),
    ("df.drop(0, inplace=True)\ndf.name.iloc[0]", EVERY_ROW, "name", ALL),
    ("len(df)", EVERY_ROW, "", ""),
    ("df[df.name == 'Zed']['pay'].sum()", [], "pay", "name pay"),
    ("df.loc[df.name == 'Zed', 'pay'].mean()", [], "pay", "name pay"),
    ("(df.name == 'Zed').any()", [], "name", "name"),
    ("df[df.age > 30].groupby('team')['pay'].sum().idxmax()", [0, 2, 3, 4], "team pay", "team pay age"),
    ("df.groupby('team').agg(top=('pay', 'max'))", EVERY_ROW, "team pay", "team pay"),
    ("df.groupby('team').size().max()", EVERY_ROW, "team", "team"),
    ("df.groupby('age')['pay'].sum().reset_index().loc[0, 'pay']", [5], "pay", "pay age"),
    ("df.sort_values('pay', ignore_index=True).loc[0, 'name']", EVERY_ROW, "name", "name pay"),
    ("df.pay.shift(1).iloc[3]", EVERY_ROW, "pay", "pay"),
    ("names = df.name.tolist()\nnames.reverse()\nnames[0]", EVERY_ROW, "name", "name"),
    ("[n.upper() for n in df[df.team == 'red'].name]", RED, "name", "name team"),
    ("df.apply(lambda r: r['pay'] * r['age'], axis=1).max()", EVERY_ROW, ALL, ALL),
    ("total = 0\nfor x in df['pay']:\n    total += x\ntotal", None, "", "pay"),
    ("def f():\n    return later.pay.sum()\nlater = df.head(2)\nf()", None, "", ALL),
    ("eval('d' + 'f').pay.sum()", None, "", ALL),
]
SQL = [
    ("SELECT pay FROM df WHERE name = 'Cy'", [2], "pay", "name pay"),
    ("SELECT NAME FROM staff ORDER BY pay DESC LIMIT 2", [1, 3], "name", "name pay"),
    ("SELECT sum(s.pay) AS p FROM df s WHERE team = 'red' ORDER BY p", RED, "pay", "team pay"),
    ("SELECT count(*) FROM df", EVERY_ROW, "", ""),
    ("SELECT sum(pay) FROM df WHERE name = 'Zed'", [], "pay", "name pay"),
    ("SELECT name FROM df WHERE pay = (SELECT max(pay) FROM df)", [1], "name", "name pay"),
    ("SELECT team FROM df GROUP BY ALL ORDER BY team LIMIT 1", EVERY_ROW, "team", "team"),
    ("SELECT lag(pay) OVER () FROM df ORDER BY name DESC LIMIT 1", EVERY_ROW, "pay", "name pay"),
    ("SELECT #3 FROM df LIMIT 1", [0], "", ALL),
    ("SELECT d FROM df d LIMIT 1", EVERY_ROW, "", ALL),
    ("WITH r AS (SELECT pay FROM df WHERE age > 40) SELECT max(pay) FROM r", [0, 2, 4], "pay", "pay age"),
]
AWKWARD = [
    "df.dropna().pay.sum()",
    "df.drop_duplicates().shape[0]",
    "df.loc[lambda d: d.age > 40, 'pay'].sum()",
    "df.assign(x=lambda d: d.age * 2).x.sum()",
    "df.select_dtypes('number').sum().sum()",
    "df.sort_values('age', inplace=True)\ndf.pay.iloc[0]",
    "df.columns = list('abcde')\ndf['d'].sum()",
    "df.loc[df.age > 40, 'pay'] = 0\ndf.pay.sum()",
    "df['pay'] += df['age']\ndf.pay.sum()",
    "out = []\nout.append(df.age.sum())\nout",
    "box = [df]\nbox[0]['pay'] = box[0]['age']\ndf.pay.sum()",
    "df.T.iloc[3].sum()",
    "df.eval('pay + age').sum()",
    "df.pivot_table(index='team', values='age', aggfunc='sum')",
    "df.groupby('team').apply(lambda g: g.age.sum())",
    "df.groupby('team')[['pay', 'age']].sum()['age'].max()",
    "df.groupby([df.joined.dt.year, 'team']).pay.sum()",
    "df.merge(tables['teams'], on='team').query('floor > 1')['pay'].sum()",
    "pd.merge(df, tables['teams']).groupby('city').age.sum()",
    "df.merge(df, on='team')['age_y'].sum()",
    "sum(len(t.dropna()) + t.iloc[0, 0].count('x') for t in tables.values())",
    "df[df.team.isin(tables['teams'].query('floor == 1').team)].pay.sum()",
    "df.iloc[2].drop(['name', 'team', 'joined']).max()",
    "try:\n    result = df.age.sum()\nexcept KeyError:\n    result = 0",
    "'many' if df.age.sum() > 210 else 'few'",
    "getattr(df, 'age').sum()",
]
AWKWARD_SQL = [
    "SELECT sum(pay) FROM df NATURAL JOIN teams WHERE floor > 1",
    "SELECT sum(floor) FROM df JOIN teams USING (team)",
    "SELECT max(COLUMNS('a.*')) FROM df",
    "SELECT sum(d) FROM df t(a, b, c, d)",
    "SELECT sum(age) FROM query_table('staff')",
    "PIVOT (SELECT team, age FROM df) ON team USING sum(age)",
]


@pytest.fixture(scope="module")
def arrow(staff, teams):
    return read_arrow(staff, teams)


def rows_of(cells):
    return (
        None if cells.rows is None else [row for first, last in cells.rows for row in range(first, last + 1)]
    )


def outline(cells):
    return rows_of(cells), " ".join(cells.value_columns), " ".join(cells.columns)


def with_cell_changed(arrow, source, column, row, chance):
    cells = arrow[source].column(column).to_pylist()
    if isinstance(cells[row], dt.date):
        cells[row] += dt.timedelta(days=chance.randint(400, 900))
    elif cells[row] is not None:
        cells[row] += "x" if isinstance(cells[row], str) else chance.randint(100, 200)
    field = arrow[source].field(column)
    place = arrow[source].column_names.index(column)
    return arrow | {source: arrow[source].set_column(place, field, pa.array(cells, field.type))}


@pytest.mark.parametrize(("code", "rows", "value_columns", "columns"), LOOKUPS + AGGREGATES + SQL)
def test_a_value_is_traced_to_its_cells(arrow, code, rows, value_columns, columns):
    result = run_here(code, arrow, "sql" if code.startswith(("SELECT", "WITH")) else "pandas")
    assert result.failure is None
    assert (result.used[0].table, result.used[0].frame) == ("staff", "df")
    assert outline(result.used[0]) == (rows, value_columns, columns)
    assert len(result.used) == 1 or code.startswith("eval")


def test_a_calculation_cites_each_cell_apart(arrow):
    used = run_here("df.at[3, 'pay'] - df.at[2, 'age'] + totals.pay.iloc[0]", arrow).used
    assert [(each.frame, *outline(each)) for each in used] == [
        ("df", [3], "pay", "pay"),
        ("df", [2], "age", "age"),
        ("totals", [0], "pay", "pay"),
    ]


def test_one_missing_operand_shows_as_an_entry_with_no_rows(arrow):
    used = run_here("df[df.name == 'Bo'].pay.sum() - df[df.name == 'Zed'].pay.sum()", arrow).used
    assert [rows_of(each) for each in used] == [[1], []]


def test_a_join_cites_both_tables(arrow):
    used = run_here("df[df.age > 40].merge(tables['teams'], on='team')['city'].tolist()", arrow).used
    assert {each.table: each.columns for each in used} == {
        "staff": ["team", "age"],
        "teams": ["team", "city"],
    }


@pytest.mark.parametrize(
    ("language", "code"),
    [("pandas", "42"), ("pandas", "df = pd.DataFrame({'pay': [1]})\ndf.pay.sum()"), ("sql", "SELECT 42")],
)
def test_a_program_that_ignores_the_table_cites_nothing(arrow, language, code):
    result = run_here(code, arrow, language)
    assert (result.failure, result.used) == (None, [])


def test_scattered_rows_are_kept_exactly():
    numbers = pa.table({"n": range(5000)})
    arrow = {Source("t", "df"): numbers, Source("t", "totals"): numbers.slice(0, 0)}
    (cells,) = with_rows_unpacked(run_here("df[df.n % 2 == 0].n.sum()", arrow).used)
    assert rows_of(cells) == list(range(0, 5000, 2))
    assert run_here("df[df.n >= 7].n.sum()", arrow).used[0].rows == [(7, 4999)]


def test_a_program_too_deep_to_instrument_still_runs(arrow):
    result = run_here(" + ".join(["df.at[0, 'pay']"] * 400), arrow)
    assert (result.value, result.used[0].columns) == (4000, ALL.split())


@pytest.mark.parametrize("code", [code for code, *_ in LOOKUPS if not code.startswith("df.set_index")])
def test_changing_a_cited_cell_changes_a_lookup(arrow, code):
    chance, before = random.Random(code), run_here(code, arrow)
    (cells,) = before.used
    for column in cells.value_columns:
        changed = with_cell_changed(
            arrow, Source("staff", "df"), column, chance.choice(rows_of(cells)), chance
        )
        assert run_here(code, changed).value != before.value


@pytest.mark.parametrize(
    ("language", "code"),
    [("pandas", code) for code in [case[0] for case in LOOKUPS + AGGREGATES] + AWKWARD]
    + [("sql", code) for code in [case[0] for case in SQL] + AWKWARD_SQL],
)
def test_changing_an_uncited_column_never_changes_the_value(arrow, language, code):
    chance, before = random.Random(code), run_here(code, arrow, language)
    assert before.failure is None
    cited = {((each.table, each.frame), column) for each in before.used for column in each.columns}
    changed = arrow
    for source, table in arrow.items():
        for column in table.column_names:
            for row in range(table.num_rows if (source, column) not in cited else 0):
                changed = with_cell_changed(changed, source, column, row, chance)
    assert run_here(code, changed, language).value == before.value


def test_random_chains_of_steps_never_cite_the_wrong_row(arrow):
    steps = [
        ".sort_values('pay')",
        ".sort_values('age', ignore_index=True)",
        ".reset_index(drop=True)",
        ".iloc[::-1]",
        ".iloc[1:]",
        ".query('age > 25')",
        ".set_index('age', drop=False).rename_axis(None)",
        ".set_index('team', drop=False)",
        ".drop_duplicates('age')",
        ".sample(frac=1)",
        ".sort_index()",
        ".shift(-1).dropna()",
        ".tail(4)",
    ]
    ends = [".name.iloc[-1]", ".iloc[0]['name']", "['name'].values[0]", ".iat[0, 0]", ".name.tolist()[0]"]
    chance, names, exact = random.Random(4), arrow[Source("staff", "df")]["name"].to_pylist(), 0
    for _ in range(150):
        code = "df" + "".join(chance.choices(steps, k=chance.randint(1, 4))) + chance.choice(ends)
        result = run_here(code, arrow)
        if result.failure is None:
            rows = rows_of(result.used[0])
            assert rows is None or names.index(result.value) in rows, code
            exact += rows == [names.index(result.value)]
    assert exact > 50
