import pytest

from graphs.smart.calculator import Calculator, Miscalculation, read_expression, rounds_to, stated_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(12 - 2) * 3 / 2", 15),
        ("$1,200 × 2 − 400", 2000),
        ("len([100,200, 'a'])", 3),
        ("round(2 / 3, 2)", 0.67),
        ("1 < 2 < 2", False),
        ("0.1 + 0.2 == 0.3", True),
    ],
)
def test_expressions(text, value):
    assert Calculator(None).value(read_expression(text)) == value


@pytest.mark.parametrize(
    "text", ["9 ** 9 ** 9", "'a' * 9", "().__class__", "open('x')", "1e999", "max([])", "-" * 3000 + "1", ""]
)
def test_anything_else_is_refused(text):
    with pytest.raises(Miscalculation):
        Calculator(None).value(read_expression(text))


@pytest.mark.parametrize(
    ("exact", "stated", "agrees"),
    [
        (43.128, "43.13 %", True),
        (43.128, "43", True),
        (43.128, "43.12", True),
        (43.128, "43.10", False),
        (43.128, "43.36", False),
        (8, "7", False),
        (-1200, "($1,200) million", True),
    ],
)
def test_stated_rounding_is_allowed_for(exact, stated, agrees):
    assert rounds_to(exact, stated_number(stated)) is agrees
