import datetime as dt
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from tests.support.in_process_runs import read_arrow, run_here

BIG = 2**60 + 1


def table(columns, *rows):
    return {"columns": columns, "rows": list(rows)}


@pytest.fixture(scope="module")
def typed(write_table):
    return write_table(
        {
            "small": pa.array([100, 120], pa.int8()),
            "unsigned": pa.array([1, 2], pa.uint32()),
            "huge": pa.array([2**64 - 1, None], pa.uint64()),
            "single": pa.array([0.1, None], pa.float32()),
            "half": pa.array(np.array([0.1, 2], np.float16)),
            "kind": pa.array(["b", "a"]).dictionary_encode(),
            "day": [dt.date(2020, 1, 2), None],
            "moment": [dt.datetime(2020, 1, 2), dt.datetime(2020, 1, 2, 9, 30)],
            "zoned": pa.array([0, None], pa.timestamp("s", "Europe/Oslo")),
            "clock": [dt.time(9, 30), None],
            "span": [dt.timedelta(days=2), dt.timedelta(hours=-1)],
            "big": [BIG, None],
            "year": [2019, None],
            "flag": [True, None],
            "price": [Decimal("19.99"), Decimal("0.07")],
            "long": [Decimal("1234567890123456789"), Decimal("0.5")],
            "tags": [["x", "y"], None],
            "point": [{"x": BIG, "on": dt.date(2020, 1, 2)}, None],
            "blob": [b"text", b"\xff\x00"],
            "empty": pa.nulls(2),
        }
    )


FIRST_ROW = [
    *(100, 1, 2**64 - 1, 0.1, 0.1, "b", "2020-01-02", "2020-01-02T00:00:00"),
    *("1970-01-01T01:00:00+01:00", "09:30:00", "2 days", BIG, 2019, True, 19.99, 1234567890123456789),
    *(["x", "y"], {"x": BIG, "on": "2020-01-02"}, "text", None),
]


@pytest.mark.anyio
async def test_every_arrow_type_comes_back_as_it_went_in(each_mode, typed):
    first, second = (await each_mode.run("pandas", "df", [typed])).value["rows"]
    assert first == FIRST_ROW
    assert [cell for cell in second if cell is not None] == [
        *(120, 2, 2, "a", "2020-01-02T09:30:00", "-0 days 01:00:00", 0.07, 0.5, "/wA=")
    ]
    assert (await each_mode.run("sql", "FROM df", [typed])).value["rows"][0] == FIRST_ROW


@pytest.mark.anyio
async def test_mapped_columns_can_be_assigned_to(sandbox, staff):
    code = "df.loc[0, 'pay'] = 1\ndf.iat[1, 2] = 2\ndf.at[0, 'name'] = 'Al'\ndf.age += 1\n"
    code += "df.replace(30, 3, inplace=True)\n[*df.pay[:3], df.name[0], df.age[0]]"
    assert (await sandbox.run("pandas", code, [staff])).value == [1, 2, 3, "Al", 42]


@pytest.mark.parametrize(
    ("language", "code", "value"),
    [
        ("pandas", "(df.small * df.small).max()", 14400),
        ("pandas", "(df.unsigned - 5).min()", -4),
        ("pandas", "(df.kind + '!').max()", "b!"),
        ("pandas", "df.day.dt.year.max()", 2020),
        ("pandas", "df.day.max()", "2020-01-02"),
        ("pandas", "df.moment.min()", "2020-01-02T00:00:00"),
        ("pandas", "df.big.sum()", BIG),
        ("pandas", "df.price[1] * 1.0", 0.07),
        ("pandas", "len(df[~df.flag])", 0),
        ("pandas", "df.tags.explode().count()", 2),
        ("pandas", "type(df.index).__name__", "RangeIndex"),
        ("sql", "SELECT max(small * small) FROM df", 14400),
        ("sql", "SELECT min(unsigned - 5) FROM df", -4),
        ("sql", "SELECT max(day) + INTERVAL 1 DAY FROM df", "2020-01-03"),
        ("sql", "SELECT sum(price) FROM df", 20.06),
    ],
)
def test_columns_forgive_ordinary_code(typed, language, code, value):
    result = run_here(code, read_arrow(typed), language)
    assert (result.failure, result.value) == (None, value)


@pytest.mark.parametrize(
    ("code", "kind", "value"),
    [
        ("df.pay.gt(5).all()", "boolean", True),
        ("result = df.pay.mean()\nprint(result)", "number", 35),
        ("result = 1\n2", "number", 2),
        ("np.float32(0.1)", "number", 0.1),
        ("np.array(3)", "number", 3),
        ("float('inf')", None, None),
        ("pd.NaT", None, None),
        ("df.joined.values[0]", "date", "2020-01-05"),
        ("df.joined[3] - df.joined[0]", "text", "91 days"),
        ("df.joined.dt.to_period('Q')[0]", "text", "2020Q1"),
        ("df[df.pay > 45].name", "list", ["Bo", "Di"]),
        ("df.team.unique()", "list", ["red", "blue", "green"]),
        ("set(df.team)", "list", ["blue", "green", "red"]),
        ("df.shape", "list", [6, 5]),
        ("df.columns[:2]", "list", ["name", "team"]),
        ("np.eye(2)", "list", [[1, 0], [0, 1]]),
        ("(n for n in df.name[:1])", "list", ["Ann"]),
        ("df.head(1)[['name', 'pay']].to_dict('records')", "list", [{"name": "Ann", "pay": 10}]),
        ("{'a': np.int64(1)}", "table", table(["key", "value"], ["a", 1])),
        ("df.groupby('age').pay.sum().head(1)", "table", table(["age", "pay"], [23, 40])),
        ("pd.Series([7, 7]).value_counts()", "table", table(["index", "count"], [7, 2])),
        ("df.loc[[3], ['name', 'pay']]", "table", table(["name", "pay"], ["Di", 50])),
        ("df.loc[3, ['name', 'pay']]", "table", table(["index", "value"], ["name", "Di"], ["pay", 50])),
        (
            "df.groupby(['team', 'age']).agg({'pay': ['min']}).head(1)",
            "table",
            table(["team", "age", "pay min"], ["blue", 29, 60]),
        ),
        ("SELECT pay FROM totals", "number", 210),
        ("SELECT joined FROM staff WHERE pay = 10;", "date", "2020-01-05"),
        ("SELECT city FROM teams ORDER BY floor", "list", ["Oslo", "Rome", "Lima"]),
        ("SELECT name FROM df WHERE false", "list", []),
        ("SELECT name, name FROM df LIMIT 1", "table", table(["name", "name"], ["Ann", "Ann"])),
        ("SELECT 1 / 0", None, None),
        ("SELECT INTERVAL 14 MONTHS", "text", "14 months 0 days"),
    ],
)
def test_a_value_takes_a_plain_form(staff, teams, code, kind, value):
    result = run_here(code, read_arrow(staff, teams), "sql" if code.startswith("SELECT") else "pandas")
    assert (result.failure, result.type, result.value) == (None, kind, value)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("", "no value"),
        ("x = df.pay.sum()", "no value"),
        ("print(df.pay.sum())", "no value"),
        ("10**5000", "300 digits"),
        ("df.pay.sum", "function or method"),
        ("df.groupby('team')", "groupby"),
        ("df.name.str", "StringMethods object"),
        ("x = []\nx.append(x)\nx", "nested"),
    ],
)
def test_what_is_not_data_is_refused_with_a_reason(staff, code, complaint):
    assert complaint in run_here(code, read_arrow(staff)).failure.message


def test_a_wide_table_is_traced_to_the_columns_used(write_table):
    arrow = read_arrow(write_table({f"c{n}": [n, n + 1] for n in range(5000)}))
    for language, code in [
        ("pandas", "df[df.c7 > 7].c4999.sum()"),
        ("sql", "SELECT c4999 FROM df WHERE c7 > 7"),
    ]:
        result = run_here(code, arrow, language)
        assert (result.value, result.used[0].columns, result.used[0].rows) == (
            5000,
            ["c7", "c4999"],
            [(1, 1)],
        )
