import pytest

from llms.tokens import estimate_tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("", 0), ("the row", 2), ("1234567890", 10), ("销售额", 9), ("9f86d081", 8), ("\ud83d", 3)],
)
def test_estimates(text, tokens):
    assert estimate_tokens(text) == tokens
