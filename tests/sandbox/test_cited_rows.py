"""The rows that programs like a capable model's cite, through joins, groups and subqueries."""

import base64
import json
import random
import zlib

import numpy as np
import pyarrow as pa
import pytest

from sandbox import citations, row_runs
from sandbox.frames import Source
from sandbox.label_lines import with_labels
from sandbox.protocol import Opening
from sandbox.records import Limits
from sandbox.reply import parse_result, with_rows_unpacked
from tests.support.in_process_runs import run_here

_chance = random.Random(16)
ORDERS = [
    {
        "id": number,
        "customer": f"C{_chance.randrange(10)}",  # C0 and C1 are no known customers.
        "region": _chance.choice(["North", " north", "South", "East"]),
        "year": _chance.choice([2023, 2024]),
        "amount": _chance.randrange(10, 99),
    }
    for number in range(48)
]
CUSTOMERS = [
    {"customer": f"C{number}", "segment": ["Retail", "Trade"][number % 2], "rate": number + 1}
    for number in (7, 2, 11, 4, 3, 12, 5, 6, 9, 8)
]


def arrow_of(**tables):
    made = {name: pa.Table.from_pylist(rows) for name, rows in tables.items()}
    return {
        Source(name, frame): table if frame == "df" else table.slice(0, 0)
        for name, table in made.items()
        for frame in ("df", "totals")
    }


def orders(test):
    return {"orders": [place for place, row in enumerate(ORDERS) if test(row)]}


def joined(test):
    pairs = [
        (left, right)
        for left, order in enumerate(ORDERS)
        for right, customer in enumerate(CUSTOMERS)
        if order["customer"] == customer["customer"] and test(order | customer)
    ]
    return {"orders": sorted({p[0] for p in pairs}), "customers": sorted({p[1] for p in pairs})}


EVERY = orders(lambda row: True)
NORTH = orders(lambda row: row["region"] == "North")
ANY_NORTH = orders(lambda row: row["region"].strip().lower() == "north")
NORTH_2024 = orders(lambda row: (row["region"], row["year"]) == ("North", 2024))
NORTH_AND_EAST = orders(lambda row: row["region"] in ("North", "East"))
RETAIL = joined(lambda row: row["segment"] == "Retail")
MATCHED = joined(lambda row: True)
NORTH_MATCHED = joined(lambda row: row["region"] == "North")
STRANGERS = orders(lambda row: row["customer"] in ("C0", "C1")) | {"customers": list(range(10))}
ONE_CUSTOMER = joined(lambda row: row["rate"] == 5)

SUMS = "g = df.groupby('region')['amount'].sum()\n"
BOTH = "o, c = tables['orders'].copy(), tables['customers'].copy()\n"
LEFT = BOTH + "m = o.merge(c, on='customer', how='left', validate='many_to_one')\n"
PANDAS = [
    (
        "d = df.copy().drop_duplicates(subset='id')\n"
        "d['r'] = d['region'].astype(str).str.strip().str.lower()\n"
        "d['a'] = pd.to_numeric(d['amount'], errors='coerce')\n"
        "s = d.loc[d['r'].eq('north')].dropna(subset=['a'])\n"
        "{'total': round(float(s['a'].sum()), 2), 'orders': int(len(s))}",
        ANY_NORTH,
    ),
    (
        "def tidy(s):\n    return s.strip().lower()\n"
        "s = df[df.region.apply(tidy) == 'north']\nresult = float(s.amount.mean())",
        ANY_NORTH,
    ),
    ("s = df[df.region == 'North']\nnamed_parts({'n': len(s), 'first': s.head(9).amount.sum()})", NORTH),
    ("df.groupby('region').amount.sum()['North']", NORTH),
    (SUMS + "float(g.round(2).loc['North'])", NORTH),
    (SUMS + "g.get('North', 0) - g.get('East', 0)", NORTH_AND_EAST),
    (SUMS + "g[['North', 'East']]", NORTH_AND_EAST),
    (SUMS + "r = g.reset_index()\nr.loc[r.region == 'North', 'amount'].iloc[0]", NORTH),
    (SUMS + "(g / df.groupby('region').size())['North']", NORTH),
    ("df.groupby('region', sort=False).agg(t=('amount', 'sum'), n=('id', 'count')).loc['North', 't']", NORTH),
    ("df.groupby('region', as_index=False).amount.mean().query('region == \"North\"').amount.item()", NORTH),
    ("df.groupby('region').amount.agg(['min', 'max']).loc['North']", NORTH),
    ("df.groupby(['region', 'year']).amount.sum().loc[('North', 2024)]", NORTH_2024),
    ("df.groupby(['region', 'year']).amount.sum()['North']", NORTH),
    ("df.groupby('region').get_group('North').amount.sum()", NORTH),
    ("df.region.value_counts()['North']", NORTH),
    (SUMS + "g['North'] / g.sum()", EVERY),
    (SUMS + "g.idxmax()", EVERY),
    (SUMS + "g[g.idxmax()]", EVERY),
    (SUMS + "g.sort_values().index[-1]", EVERY),
    (SUMS + "g.nlargest(1)", EVERY),
    (SUMS + "g.reset_index().set_index('amount').sort_index().region.iloc[0]", EVERY),
    (SUMS + "g[g > 600].index.tolist()", EVERY),
    (SUMS + "(g > 600).sum()", EVERY),
    (SUMS + "g.rank()['North']", EVERY),
    (SUMS + "g.reset_index().sort_values('amount').iloc[0]['region']", EVERY),
    (SUMS + "df[df.region == g.idxmax()].year.mean()", EVERY),
    ("df.region.value_counts().index[0]", EVERY),
    ("df.region.value_counts().head(1)", EVERY),
    ("df.region.value_counts(normalize=True)['North']", EVERY),
    ("df.groupby('region').amount.agg('cumsum').iloc[-1]", EVERY),
    (BOTH + "o.merge(c, on='customer').amount.sum()", MATCHED),
    (BOTH + "len(pd.merge(o, c))", MATCHED),
    (BOTH + "o.merge(c[c.segment == 'Retail'], on='customer').amount.sum()", RETAIL),
    (LEFT + "round(float(m.loc[m['segment'].str.lower() == 'retail', 'amount'].sum()), 2)", RETAIL),
    (
        LEFT + "m['due'] = m.amount * m.rate\nm[m.region == 'North'].dropna(subset='rate').due.sum()",
        NORTH_MATCHED,
    ),
    (LEFT + "m.groupby('segment').amount.sum()['Retail']", RETAIL),
    (LEFT + "m[m.segment.isna()].amount.sum()", STRANGERS),
    (BOTH + "m = o.merge(c, how='outer', indicator=True)\nm[m._merge == 'both'].amount.sum()", MATCHED),
    (
        BOTH + "c = c.sort_values('rate').drop_duplicates('customer', keep='last')\n"
        "c = c.rename(columns={'rate': 'id'})\n"
        "m = o.merge(c, left_on='customer', right_on='customer', suffixes=('', '_c'))\n"
        "m[m.segment == 'Retail'].id_c.sum()",
        RETAIL,
    ),
    (
        BOTH + "o.join(c.set_index('customer'), on='customer').query('segment == \"Retail\"').amount.sum()",
        RETAIL,
    ),
    (
        BOTH + "g = o.groupby('customer', as_index=False).amount.sum().merge(c)\n"
        "g[g.segment == 'Retail'].amount.sum()",
        RETAIL,
    ),
    *(
        (
            BOTH + f"k = c.loc[c.segment == 'Retail', 'customer']\no[o.customer.isin({keys})].amount.sum()",
            RETAIL,
        )
        for keys in ("k", "set(k)", "k.unique()", "k.tolist()", "k.unique().tolist()", "k.values")
    ),
    (BOTH + "o[~o.customer.isin(c.customer)].amount.sum()", STRANGERS),
    (BOTH + "o.customer.isin(c.customer).sum()", MATCHED),
    *(
        (BOTH + f"o['s'] = o.customer.map({lookup})\no[o.s == 'Retail'].amount.sum()", RETAIL)
        for lookup in (
            "c.set_index('customer')['segment']",
            "c.set_index('customer')['segment'].to_dict()",
            "dict(zip(c.customer, c.segment))",
        )
    ),
    (
        BOTH + "n = o[o.region == 'North']\n"
        "(n.amount * n.customer.map(c.set_index('customer').rate)).dropna().sum()",
        NORTH_MATCHED,
    ),
    (BOTH + "who = c.loc[c.rate == 5, 'customer'].iloc[0]\no[o.customer == who].amount.sum()", ONE_CUSTOMER),
]
STATISTICS = [
    (
        "from scipy.stats import ttest_ind\n"
        "a, b = df[df.region == 'North'].amount.dropna(), df.loc[df.region == 'East', 'amount']\n"
        "t, p = ttest_ind(a, b, equal_var=False)\nnamed_parts({'t': float(t), 'p': float(p)})",
        NORTH_AND_EAST,
    ),
    ("from scipy import stats\nstats.shapiro(df[df.region == 'North'].amount).pvalue", NORTH),
    (
        "import statsmodels.formula.api as smf\n"
        "smf.ols('amount ~ id', data=df[df.region == 'North']).fit().params['id']",
        NORTH,
    ),
    (
        "from sklearn.linear_model import LinearRegression\n"
        "n, model = df[df.region == 'North'], LinearRegression()\nmodel.fit(n[['id']], n.amount)\n"
        "model.predict(df[df.region == 'East'][['id']]).mean()",
        NORTH_AND_EAST,
    ),
]
JOIN = "FROM orders o JOIN customers c ON o.customer = c.customer"
GROUPS = "WITH g AS (SELECT region, sum(amount) AS total FROM df GROUP BY region)"
SQL = [
    ("SELECT lower(trim(region)) AS r, sum(amount) FROM df WHERE r = 'north' GROUP BY r", ANY_NORTH),
    ("SELECT round(sum(amount) FILTER (WHERE region = 'North'), 2) FROM df", NORTH),
    ("SELECT sum(CASE WHEN region = 'North' THEN amount ELSE 0 END) FROM df WHERE year = 2024", NORTH_2024),
    (
        "SELECT avg(CASE WHEN region = 'North' THEN amount END) - count_if(region = 'East') FROM df",
        NORTH_AND_EAST,
    ),
    ("SELECT avg(CASE WHEN region = 'North' THEN amount ELSE 0 END) FROM df", EVERY),
    ("SELECT sum(amount) FILTER (WHERE region = 'North') / sum(amount) FROM df", EVERY),
    ("SELECT sum(amount) FILTER (WHERE region = 'North') / geomean(amount) FROM df", EVERY),
    ("WITH d AS (SELECT DISTINCT * FROM df) SELECT sum(amount) FROM d WHERE region = 'North'", NORTH),
    (
        "SELECT sum(a) FROM (SELECT amount, region FROM df WHERE year = 2024) t(a, r) WHERE r = 'North'",
        NORTH_2024,
    ),
    (
        "SELECT (SELECT sum(amount) FROM df WHERE region = 'North') "
        "- (SELECT max(amount) FROM df WHERE region = 'East')",
        NORTH_AND_EAST,
    ),
    (
        "SELECT amount FROM df WHERE region = 'North' UNION ALL SELECT amount FROM df WHERE region = 'East'",
        NORTH_AND_EAST,
    ),
    (f"{GROUPS} SELECT total FROM g WHERE region = 'North'", NORTH),
    (f"{GROUPS} SELECT region FROM g ORDER BY total DESC LIMIT 1", EVERY),
    (f"{GROUPS} SELECT region, total AS t FROM g WHERE t > 600 ORDER BY 1", EVERY),
    (f"{GROUPS} SELECT total / (SELECT sum(total) FROM g) FROM g WHERE region = 'North'", EVERY),
    (f"{GROUPS} SELECT avg(year) FROM df WHERE region = (SELECT arg_max(region, total) FROM g)", EVERY),
    ("SELECT r FROM (SELECT id, rank() OVER (ORDER BY amount) AS r FROM df) WHERE id = 3", EVERY),
    ("SELECT s FROM (SELECT id, sum(amount) OVER (ORDER BY id) AS s FROM df) WHERE id = 3", EVERY),
    (f"SELECT count(*) {JOIN}", MATCHED),
    (f"SELECT sum(o.amount) {JOIN} WHERE c.segment = 'Retail'", RETAIL),
    (f"SELECT sum(amount * rate) FILTER (WHERE region = 'North') {JOIN}", NORTH_MATCHED),
    (f"SELECT * {JOIN} WHERE rate = 5 ORDER BY id LIMIT 40", ONE_CUSTOMER),
    ("SELECT sum(amount) FROM df LEFT JOIN customers USING (customer) WHERE segment = 'Retail'", RETAIL),
    ("SELECT sum(amount) FROM df LEFT JOIN customers USING (customer) WHERE segment IS NULL", STRANGERS),
    ("SELECT sum(amount) FROM df ANTI JOIN customers USING (customer)", STRANGERS),
    ("SELECT sum(amount) FROM df WHERE customer NOT IN (SELECT customer FROM customers)", STRANGERS),
    (
        "SELECT sum(amount) FROM df "
        "WHERE customer IN (SELECT customer FROM customers WHERE segment = 'Retail')",
        RETAIL,
    ),
    (
        "SELECT sum(amount) FROM df o WHERE EXISTS "
        "(SELECT 1 FROM customers c WHERE c.customer = o.customer AND segment = 'Retail')",
        RETAIL,
    ),
    (
        "SELECT sum(amount) FROM df WHERE customer = (SELECT customer FROM customers WHERE rate = 5)",
        ONE_CUSTOMER,
    ),
    (
        "WITH ranked AS "
        "(SELECT *, row_number() OVER (PARTITION BY customer ORDER BY rate) AS n FROM customers), "
        "latest AS (SELECT customer, segment FROM ranked WHERE n = 1) "
        "SELECT sum(amount) FROM orders JOIN latest USING (customer) WHERE segment = 'Retail'",
        RETAIL,
    ),
    (
        "WITH g AS (SELECT customer, sum(amount) AS total FROM df GROUP BY ALL) "
        "SELECT sum(total) FROM g JOIN customers USING (customer) WHERE segment = 'Retail'",
        RETAIL,
    ),
]


def run(code, arrow):
    result = run_here(code, arrow, "sql" if code.startswith(("SELECT", "WITH")) else "pandas")
    assert result.failure is None
    return result


def cited_rows(result):
    """By table. None for one that was not traced."""
    found = {}
    for cells in with_rows_unpacked(result.used):
        if cells.rows is None or found.get(cells.table, []) is None:
            found[cells.table] = None
        else:
            rows = {row for first, last in cells.rows for row in range(first, last + 1)}
            found[cells.table] = sorted(rows.union(found.get(cells.table, [])))
    return found


@pytest.fixture(scope="module")
def shop():
    return arrow_of(orders=ORDERS, customers=CUSTOMERS)


@pytest.mark.parametrize(("code", "expected"), PANDAS + STATISTICS + SQL)
def test_the_rows_that_mattered_are_cited(shop, code, expected):
    assert cited_rows(run(code, shop)) == expected


def random_programs(chance):
    """None of them chooses single rows by `amount` or `rate`, so those are the value's cells alone."""
    steps = [
        ".query('year == 2024')",
        ".sort_values('region')",
        ".sort_values('id', ascending=False, ignore_index=True)",
        ".iloc[3:]",
        ".reset_index(drop=True)",
        ".set_index('region', drop=False).rename_axis(None)",
        ".drop_duplicates(['customer', 'year'])",
        ".groupby('customer').tail(2)",
        ".groupby(['customer', 'region', 'year'], as_index=False)"
        ".agg(amount=('amount', 'sum'), id=('id', 'max'))",
    ]
    joins = [
        *(f"d = d.merge(c, on='customer', how='{how}')" for how in ("inner", "left", "right", "outer")),
        "d = c.merge(d, sort=True)",
        "d = d.merge(pd.concat([c, c.head(3)]))",
        "d = d.join(c.set_index('customer'), on='customer')",
        "d = d.assign(rate=d.customer.map(c.set_index('customer').rate), segment='Retail')",
    ]
    ends = [
        "d[d.segment == 'Retail'].amount.sum()",
        "(d.amount * d.rate).iloc[1:4].sum()",
        "d.groupby('region').rate.sum().iloc[-1]",
        "d.groupby('region', sort=False, dropna=False)[['amount', 'rate']].max().iloc[1].sum()",
        "d.groupby('year').amount.sum().sort_values().iloc[-1]",
        "d.groupby('region').amount.mean().reset_index().query('amount > 55').region.tolist()",
        "d.groupby(['year', 'region']).rate.sum()[2024].tolist()",
        "d[d.customer.isin(c.head(4).customer)].rate.sum()",
        "d.merge(d.groupby('year').amount.sum().rename('all'), on='year')['all'].iloc[0]",
    ]
    for _ in range(60):
        before, after = ("".join(chance.choices(steps[:stop], k=chance.randint(0, 2))) for stop in (None, -1))
        after *= chance.random() < 0.5
        yield f"{BOTH}d = o{before}\n{chance.choice(joins)}{after}\n{chance.choice(ends)}"


def test_changing_the_figures_of_uncited_rows_never_changes_the_value(shop):
    chance, narrowed = random.Random(7), 0
    fixed = [code for code, _ in PANDAS + SQL if "rate" not in code]
    for code in [*fixed, *random_programs(chance)]:
        before = run_here(code, shop, "sql" if code.startswith(("SELECT", "WITH")) else "pandas")
        if before.failure:
            continue
        cited, changed = cited_rows(before), {}
        for name, rows, figure in (("orders", ORDERS, "amount"), ("customers", CUSTOMERS, "rate")):
            kept = cited.get(name, [])
            changed[name] = [
                row if kept is None or place in kept else row | {figure: chance.randrange(-5000, 5000)}
                for place, row in enumerate(rows)
            ]
        assert run(code, arrow_of(**changed)).value == before.value, code
        narrowed += changed["orders"] != ORDERS
    assert narrowed > 80


@pytest.mark.parametrize(
    "code",
    [
        LEFT + "m[m.segment == 'Retail'].amount.sum()",
        BOTH + "o[o.customer.isin(c[c.segment == 'Retail'].customer)].amount.sum()",
        f"SELECT sum(amount) {JOIN} WHERE segment = 'Retail'",
    ],
)
def test_a_table_that_is_joined_for_a_filter_only_chose_rows(shop, code):
    assert [
        (each.table, each.value_columns, each.columns, each.only_chose) for each in run(code, shop).used
    ] == [
        ("orders", ["amount"], ["customer", "amount"], False),
        ("customers", [], ["customer", "segment"], True),
    ]


def test_labels_are_traced_item_by_item(shop):
    labels = {"Where?": {"North": "up", " north": "up", "South": "down", "East": "down"}}
    for code in (
        "df[label_texts(df.region, 'Where?', ['up', 'down']) == 'up'].amount.sum()",
        "(label_texts(df.region, 'Where?', labels=['up', 'down']) == 'up').sum()",
    ):
        assert cited_rows(run(with_labels(code, labels), shop)) == ANY_NORTH


@pytest.mark.parametrize(
    "code",
    [
        "SELECT sum(amount) FROM df WHERE random() < 0.5",
        "SELECT sum(amount) FROM df USING SAMPLE 5",
        "WITH df AS (SELECT * FROM df WHERE year = 2024) SELECT sum(amount) FROM df WHERE id > 4",
        "SELECT (SELECT sum(amount) FROM df b WHERE b.region = a.region) FROM df a WHERE id = 1",
    ],
)
def test_rows_that_a_second_query_could_miss_are_left_untraced(shop, code):
    assert cited_rows(run(code, shop)) == {"orders": None}


@pytest.mark.anyio
@pytest.mark.parametrize("language", ["pandas", "sql"])
async def test_fifty_thousand_runs_cross_from_the_sandbox(sandbox, write_table, language):
    code = {"pandas": "df[df.n % 2 == 1].n.sum()", "sql": "SELECT sum(n) FROM df WHERE n % 2 = 1"}[language]
    (cells,) = (await sandbox.run(language, code, [write_table({"n": range(100_000)})])).used
    assert (cells.rows, cells.packed_rows) == ([(n, n) for n in range(1, 100_000, 2)], None)


def test_past_the_limit_sets_are_united_and_then_left_untraced(monkeypatch):
    monkeypatch.setattr(citations, "MAX_ROW_RUNS", 300)
    numbers = arrow_of(t=[{"n": n} for n in range(1000)])
    (both,) = run("df[df.n % 4 == 0].n.sum() - df[df.n % 4 == 1].n.sum()", numbers).used
    assert with_rows_unpacked([both])[0].rows == [(n, n + 1) for n in range(0, 1000, 4)]
    assert cited_rows(run("df[df.n % 2 == 0].n.sum()", numbers)) == {"t": None}


def deflated(*steps):
    return base64.b64encode(zlib.compress(np.array(steps, "<u4").tobytes())).decode()


@pytest.mark.parametrize(
    "fields",
    [
        {"packed_rows": "not base64"},
        {"packed_rows": "AAAA"},
        {"packed_rows": deflated(1, 2, 3)},
        {"packed_rows": deflated(1, 0)},
        {"packed_rows": deflated(1, 2)[:-4]},
        {"packed_rows": row_runs.packed(np.arange(2 * row_runs.MAX_ROW_RUNS + 2))},
        {"rows": [[4, 6], [5, 9]]},
    ],
    ids=range(7),
)
def test_rows_that_are_not_runs_or_are_too_many_are_refused(fields):
    cells = {"table": "t", "frame": "df", "columns": ["n"], "rows": None} | fields
    with pytest.raises(ValueError, match=r"packed rows|base64|do not exist"):
        parse_result(json.dumps({"used": [cells]}).encode(), Opening({"t": ["n"]}), Limits())
