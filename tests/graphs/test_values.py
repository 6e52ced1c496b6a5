"""When two values say the same, and how a value is worded."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphs.sameness import may_say_the_same, same_value
from graphs.values import value_text


def table(*rows, columns="abc"):
    return {"columns": list(columns)[: len(rows[0])], "rows": [list(row) for row in rows]}


def named(**parts):
    """A dict, as the sandbox gives it."""
    return table(*parts.items(), columns=["key", "value"])


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (0.1 + 0.2, 0.3, True),
        (["b", "A"], ["a", "b"], True),
        ([5], 5.0, True),
        ("2020-01-02T00:00:00", "2020-01-02", True),
        ("2019", 2019, True),
        ("007", 7, False),
        ("3.10", 3.1, False),
        (table([1], [2]), [2, 1], True),
        (table(["x", 1], ["y", 2]), table([2, "y"], [1, "x"]), True),
        (table(["x", 1], ["y", 2]), table(["x", 2], ["y", 1]), False),
        (table(["x", 1], ["y", 2]), [["y", 2], ["x", 1]], True),
        (table(["x", 1], ["y", 2]), named(y=2, x=1), True),
        (table(["x", 1], ["y", 2]), [1, 2], False),
        (named(rate=6.25), 6.25, True),
        (named(rate=6.25), 6.5, False),
        (named(r=0.5, p=0.01), table([0.01, 0.5], columns="pr"), True),
        (named(r=0.5, p=0.01), table([0.5, 0.01], columns="pr"), False),
        (named(r=0.5, p=0.01), table([0.5, 0.01]), True),
        (named(r=0.5, p=0.01), table([0.01, 0.5]), False),
        (named(r=0.5, p=0.01), named(corr=0.5, p_value=0.01), False),
        (named(North=1, South=2), named(East=1, South=2), False),
        (named(r=0.5, p=0.01), [0.5, 0.01], True),
        (named(r=0.5, p=0.01), [0.01, 0.5], False),
        (table([2, 1], columns="yx"), table(["x", 2], ["y", 1]), False),
        (table([2, 1], columns="yx"), table(["x", 1], ["y", 2]), True),
        (table([140, 4800]), [140, 4800], True),
        (table(["Ann", 3]), table(["Bo", 3]), False),
        (table(["Ann", 3]), named(Bo=3), False),
        (table(["Ann", 3]), "Ann", False),
        (True, 1, False),
        (2**53, 2**53 + 1, False),
        ([1, 1, 2], [1, 2, 2], False),
        (43.13, 43.1, False),
    ],
)
def test_values_are_compared_by_what_they_say(first, second, same):
    assert (same_value(first, second), same_value(second, first)) == (same, same)


cells = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.5, "a", "A", "1", [1], {"a": 1}])
rows = st.lists(st.tuples(cells, cells), min_size=1, max_size=3)
values = cells.filter(lambda cell: not isinstance(cell, dict)) | st.lists(cells, max_size=3)
values |= st.builds(lambda r, c: table(*r, columns=c), rows, st.sampled_from(["ab", "ba", ["key", "value"]]))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(values, values)
def test_sameness_is_reflexive_and_symmetric(first, second):
    assert same_value(first, first)
    assert same_value(first, second) == same_value(second, first)


@pytest.mark.parametrize(
    ("first", "second", "may"),
    [
        (-5, 5, True),
        (43.13, 43.1, True),
        (1.2, 1200, True),
        ("men", "male", True),
        (1000, 1001, False),
        (5, 7, False),
        (5, 540, False),
        (1010.5, 1000, False),
        (0, 0.1, False),
        (True, False, False),
        (2.5, 2.8, False),
    ],
)
def test_a_judge_cannot_make_different_figures_the_same(first, second, may):
    assert may_say_the_same(first, second) is may


def test_text_holds_only_the_value():
    assert [value_text(0.1 + 0.2), value_text([True, None])] == ["0.3", "Yes, (empty)"]
