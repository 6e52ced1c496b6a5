import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabular.words import fold, fold_array


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("  São  Paulo (BR) ", "sao paulo br"),
        ("ΟΔΟΣ", "οδοσ"),
        ("A+, A-, C++ or C#?", "aplus aminus cplusplus or csharp"),
        ("R+D, e-mail, 50+", "r d e mail 50"),
    ],
)
def test_folding(text, folded):
    assert fold(text) == folded


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.text("aAbCé9 +-#'.,ΣςİßＡ東ガहि💍\ufe0f", max_size=12), min_size=20, max_size=40))
def test_cells_and_questions_are_folded_alike(texts):
    assert fold_array(pa.array(texts)).to_pylist() == [fold(text) for text in texts]
