import datetime
import decimal

import numpy as np
import pyarrow as pa
import pytest

from tabular.description import Column, Reading, Source
from tabular.profile import Profile, profile_table
from tabular.table import Table


def profile_of(values):
    column = Column(name="x", path=["x"], type="mixed")
    table = Table.from_columns(
        pa.table({"x": values}), [column], name="t", source=Source(), reading=Reading()
    )
    profile = profile_table(table)
    assert Profile.model_validate_json(profile.model_dump_json()) == profile
    return profile.columns[0]


def test_text():
    found = profile_of(["b", "a", "cc", "cc", None, "d" * 294])
    assert (found.missing, found.distinct, found.mean_length, found.minimum) == (1, 4, 60, None)
    assert found.frequent == ["cc", "b", "a", "d" * 200]


@pytest.mark.parametrize(
    ("values", "missing", "minimum", "maximum", "frequent"),
    [
        ([2.0, float("nan"), 0.5, float("inf")], 1, 0.5, None, ["2", "0.5", "inf"]),
        ([2**60, 1], 0, 1, 2**60, [str(2**60), "1"]),
        ([decimal.Decimal("1.50")], 0, 1.5, 1.5, ["1.50"]),
        ([datetime.date(2025, 1, 31), None], 1, "2025-01-31", "2025-01-31", ["2025-01-31"]),
        ([True, False, False], 0, None, None, ["false", "true"]),
        ([["a"], ["a"], []], 0, None, None, ['["a"]', "[]"]),
        (pa.array(["p", None, "p"]).dictionary_encode(), 1, None, None, ["p"]),
        (pa.array([], pa.int64()), 0, None, None, []),
    ],
)
def test_each_type(values, missing, minimum, maximum, frequent):
    found = profile_of(values)
    assert (found.missing, found.minimum, found.maximum, found.frequent) == (
        missing,
        minimum,
        maximum,
        frequent,
    )


@pytest.mark.parametrize("kind", [pa.int64(), pa.float64(), pa.string()])
def test_a_large_column_is_estimated_closely(kind):
    values = np.concatenate([np.arange(100_000), np.full(50_000, 7)])
    found = profile_of(pa.array(values).cast(kind))
    assert found.distinct == pytest.approx(100_000, rel=0.1)
    assert (found.frequent[0], len(found.frequent)) == ("7", 12)
