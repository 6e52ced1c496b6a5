import pytest

from sandbox.records import Join
from tests.support.in_process_runs import read_arrow, run_here

TEAMS = "teams = df.drop_duplicates('team')[['team', 'age']].rename(columns={'age': 'floor'})\n"


@pytest.mark.parametrize(
    ("code", "joins"),
    [
        ("len(df[['team', 'pay']].merge(teams))", [Join(["floor"], many_to_many=False)]),
        ("len(pd.merge(left=teams, right=df[['team', 'pay']], on='team'))", [Join(["floor"], False)]),
        ("len(df[['team', 'pay']].join(teams.set_index('team').floor, on='team'))", [Join(["floor"], False)]),
        ("len(df[['team', 'pay']].merge(df[['team', 'age']], 'left'))", [Join(["pay", "age"], True)]),
        ("len(teams.merge(teams, on='team'))", []),
        ("', '.join(df.name)", []),
    ],
)
def test_a_join_that_repeats_rows_is_reported(staff, code, joins):
    result = run_here(TEAMS + code, read_arrow(staff))
    assert (result.failure, result.joins) == (None, joins)
