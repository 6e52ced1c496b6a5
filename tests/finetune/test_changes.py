from random import Random

import pytest

from finetune.changes import changes_of, inlined
from tests.support.graph_runs import known_table

STAFF = "name,team,age,pay\nAda,Red,36,90\nBo,Blue,41,70\nCy,Red,29,80\n"


@pytest.mark.parametrize(
    ("code", "changed", "fault"),
    [
        ("df['pay'].sum()", "df['age'].sum()", "column"),
        ("df['team'].value_counts().idxmax()", "df['team'].value_counts().max()", "type"),
        ("len(df[df['age'] > 30]) > 0", "len(df[df['age'] > 30])", "type"),
        ("df.nlargest(1, 'pay')['name']", "df.nsmallest(1, 'pay')['name']", "logic"),
        ("df.sort_values('pay', ascending=False)", "df.sort_values('pay', ascending=True)", "logic"),
        ("df.loc[df['team'] == 'Red', 'pay'].sum()", "df['pay'].sum()", "logic"),
        ("len(df[(df['age'] > 30) & (df['pay'] > 75)])", "len(df[df['pay'] > 75])", "logic"),
        ("df[df['name'].isin(['Ada', 'Bo'])]", "df[df['name'].isin(['Ada'])]", "count"),
        ("df['team'].unique().tolist()", "df['team'].tolist()", "count"),
    ],
)
def test_each_of_the_four_faults_is_made(tmp_path, code, changed, fault):
    changes = list(changes_of(code, known_table(tmp_path, STAFF), Random(0)))
    assert (changed, fault) in {(change.code, change.fault) for change in changes}
    assert code not in {change.code for change in changes}


LONG = """\
rows = df[df['age'] >= 30]
rows = rows.drop_duplicates('name')
best = rows.sort_values('pay').iloc[-1]
best['pay'] - rows['pay'].mean()"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (">= 30", "> 30"),
        ("rows = rows.drop_duplicates('name')\n", ""),
        (".sort_values('pay')", ""),
        ("iloc[-1]", "iloc[0]"),
        ("rows['pay'].mean", "df['pay'].mean"),
        ("'pay'", "'age'"),
    ],
)
def test_a_slip_is_written_into_a_long_program(tmp_path, before, after):
    changes = changes_of(LONG, known_table(tmp_path, STAFF), Random(0))
    assert LONG.replace(before, after) in {change.code for change in changes}


def test_code_that_is_not_python_has_no_changes(tmp_path):
    assert not list(changes_of("SELECT * FROM", known_table(tmp_path, STAFF), Random(0)))


def test_only_variables_that_are_used_once_are_inlined():
    assert inlined("rows = df[df['a'] > 1]\nlen(rows)") == "len(df[df['a'] > 1])"
    twice = "rows = df.head(2)\nrows['a'].max() - rows['a'].min()"
    assert inlined(twice) == twice
