import pytest

from tests.support.in_process_runs import read_arrow, run_here


@pytest.mark.parametrize(
    ("code", "values"),
    [
        ("df.loc[df.age.idxmax(), 'name']", ["Ann", "Cy", "Ed"]),
        ("df.name.iloc[df.age.values.argmax()]", ["Ann", "Cy", "Ed"]),
        ("df.nlargest(1, 'age').name.item()", ["Ann", "Cy", "Ed"]),
        ("df.sort_values('age', ascending=False).iloc[0]['name']", ["Ann", "Cy", "Ed"]),
        ("df.sort_values(by='age', ignore_index=True).name[5]", ["Ann", "Cy", "Ed"]),
        ("sorted(df.set_index('name').age.nlargest(2).index)", [["Ann", "Cy"], ["Ann", "Ed"], ["Cy", "Ed"]]),
        ("df.head(5).team.value_counts().idxmax()", ["blue", "red"]),
        ("df.head(5).team.value_counts().index[0]", ["blue", "red"]),
        ("df.head(5).team.value_counts().head(1).index.tolist()", [["blue"], ["red"]]),
        ("df.head(5).team.mode()[0]", ["blue", "red"]),
        ("df.groupby('team').pay.sum().idxmax()", ["blue", "red"]),
        ("df.loc[df.groupby('team').age.idxmax(), 'name'].iloc[-1]", ["Ann", "Cy"]),
        ("max(df.itertuples(), key=lambda row: row.age).name", ["Ann", "Cy", "Ed"]),
        ("ages = dict(zip(df.name, df.age))\nmin(ages, key=lambda name: -ages[name])", ["Ann", "Cy", "Ed"]),
        ("max(zip(df.age, df.name))[1]", ["Ann", "Cy", "Ed"]),
        ("sorted(zip(df.name, df.age), key=lambda pair: pair[1])[-1][0]", ["Ann", "Cy", "Ed"]),
        (
            "def top(p):\n    p.sort(reverse=True)\n    return p[0][1]\ntop([*zip(df.age, df.name)])",
            ["Ann", "Cy", "Ed"],
        ),
        ("from collections import Counter\nCounter(df.head(5).team).most_common(1)[0][0]", ["blue", "red"]),
    ],
)
def test_a_rank_cut_inside_a_tie_gives_its_rivals(staff, code, values):
    result = run_here(code, read_arrow(staff))
    assert sorted([result.value, *result.tied]) == values


@pytest.mark.parametrize(
    "code",
    [
        "df.loc[df.pay.idxmax(), 'name']",
        "df.loc[df.age.idxmax(), 'age']",
        "df.loc[df.age.idxmin(), 'name']",
        "df.nlargest(3, 'age').name.tolist()",
        "', '.join(df.nlargest(3, 'age').name)",
        "df.nlargest(1, 'age', keep='all').name.tolist()",
        "df.sort_values('age').head(2).name.tolist()",
        "df.sort_values('age')[['name', 'age']]",
        "df.sort_values(['age', 'pay']).name.iloc[-1]",
        "df.head(5).team.mode().tolist()",
        "df.head(5).team.value_counts().iloc[0]",
        "max(df.age)",
        "turns = iter(range(9))\nmax(df.name, key=lambda _: next(turns))",
        "max(df.age[0], df.age[2], 3)",
        "max([], default=len(df))",
        "max(zip(df.age, df.name))[0]",
        "max(df.itertuples(), key=lambda row: (row.age, row.pay)).name",
        "sorted(df.name, key=len)",
        "def max(x):\n    return len(x)\nmax(df)",
    ],
)
def test_a_tie_that_cannot_change_the_value_gives_none(staff, code):
    result = run_here(code, read_arrow(staff))
    assert (result.failure, result.tied) == (None, [])


@pytest.mark.anyio
async def test_rivals_and_evidence_reach_the_service(sandbox, staff):
    result = await sandbox.run("pandas", "df.loc[df.age.idxmax(), 'name']", [staff])
    assert (result.value, result.tied, result.used[0].rows) == ("Ann", ["Cy", "Ed"], [(0, 0)])
