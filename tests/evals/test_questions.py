import pandas as pd
import pytest

from evals.errors import EvalError
from evals.questions import by_table, load_items, sample
from evals.shuffling import write_shuffled
from tests.support.eval_records import item


def test_samples_are_nested_and_keep_a_tables_questions_together():
    items = [item(1, id=n, table=f"{n % 7}.csv") for n in range(100)]
    assert sample(items, 10, 3) == sample(items[::-1], 40, 3)[:10] != sample(items, 10, 4)
    tables = [asked.table for asked in by_table(sample(items, 40, 3))]
    assert len(tables) == 40 and tables == sorted(tables, key=tables.index)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([{"answer": 1}, {}], "line 2: answer: Field required"),
        ([{"answer": 1, "id": "a"}, {"answer": 1, "id": "a"}], "'a' is used twice"),
        ([{"answer": 1, "table": "gone.csv"}], "no table file"),
        ([], "holds no questions"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(write_questions, items, message):
    with pytest.raises(EvalError, match=message):
        load_items(write_questions(*items))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_shuffling_moves_whole_columns(tmp_path, suffix):
    frame = pd.DataFrame({"a": ["x,\ny", "z"], "b": [1, 2]})
    source, target = tmp_path / f"t.{suffix}", tmp_path / f"u.{suffix}"
    getattr(frame, f"to_{suffix}")(source, index=False)
    for seed in range(4):
        write_shuffled(source, target, seed)
        assert getattr(pd, f"read_{suffix}")(target).equals(frame[["b", "a"]])


def test_layouts_that_shuffling_would_break_are_refused(tmp_path):
    with pytest.raises(EvalError, match="takes CSV, TSV and Parquet"):
        write_shuffled(tmp_path / "t.html", tmp_path / "u.html", 0)
