"""Steps that drop, fill, blank or merge data are noticed, and can be left undone."""

import pyarrow as pa
import pytest

from sandbox.frames import Source
from tests.support.in_process_runs import run_here

ROWS = pa.table(
    {
        "order": [1, 2, 2, 3, 4, 5],
        "region": ["West", "West", "West", "west ", "North", "North"],
        "amount": [10, 20, 20, 40, None, -999],
        "lead": ["3", "4", "4", "pending", "<5", "6"],
    }
)
ARROW = {Source("t", "df"): ROWS, Source("t", "totals"): ROWS[:0]}
WEST = "df[df.region.str.strip().str.lower() == 'west'].amount.sum()"


@pytest.mark.parametrize(
    ("code", "kind", "count", "value", "undone"),
    [
        ("df.drop_duplicates().order.sum()", "repeats", 1, 15, 17),
        ("df.drop_duplicates('order', inplace=True)\ndf.order.sum()", "repeats", 1, 15, 17),
        ("df[~df.duplicated()].order.sum()", "repeats", 1, 15, 17),
        ("df.groupby('order').amount.first().sum()", "repeats", 1, -929, -909),
        ("df.dropna().order.sum()", "gaps", 1, 13, 17),
        ("df.amount.fillna(9).sum()", "filled", 1, -900, -909),
        ("df.amount.replace(-999, np.nan).sum()", "blanked", 1, 90, -909),
        ("pd.to_numeric(df.lead, errors='coerce').sum()", "unread", 2, 17, 43),
        (WEST, "spellings", 1, 90, 50),
        ("df[df.region.isin(['West', 'west '])].amount.sum()", "spellings", 1, 90, 50),
        ("df[df.region.str.contains('west', case=False)].amount.sum()", "spellings", 1, 90, 50),
        ("df.region.replace({'west ': 'West'}).nunique()", "spellings", 1, 2, 3),
    ],
)
def test_a_step_is_noticed_and_undone(code, kind, count, value, undone):
    result = run_here(code, ARROW)
    [step] = result.cleanings
    assert (step.kind, step.count, result.value) == (kind, count, value)
    assert run_here(code, ARROW, undo=[step.site]).value == undone


@pytest.mark.parametrize(
    "code",
    [
        "df.duplicated().sum()",
        "df.order.dropna().sum()",
        "df.head(2).order.sum()",
        "df[df.region.isin(['West', 'North'])].order.sum()",
        "df.region.map({'West': 1, 'North': 1}).sum()",
        "len([name.lower() for name in df.region])",
    ],
)
def test_a_step_that_cleans_nothing_is_not_noticed(code):
    result = run_here(code, ARROW)
    assert (result.failure, result.cleanings) == (None, [])


def test_the_cells_are_named():
    assert run_here(WEST, ARROW).cleanings[0].examples == [["West", "west"]]
    [step] = run_here("pd.to_numeric(df.lead, errors='coerce').sum()", ARROW).cleanings
    assert (step.columns, step.examples) == (["lead"], [["pending", "<5"]])


def test_chained_assignment_is_still_refused():
    result = run_here("df['amount'].fillna(0, inplace=True)\ndf.amount.mean()", ARROW)
    assert result.failure.exception == "ChainedAssignmentError"
