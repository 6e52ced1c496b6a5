import json
import re
from collections import Counter

import pandas as pd
import pytest

from evals.errors import EvalError
from evals.generated.domains import load_domains
from evals.generated.english_grammar import Predicate
from evals.generated.kinds import KINDS
from evals.generated.phrasing import load_templates
from evals.generated.statements import write_statements
from evals.generated.writing import as_gold, write_questions
from evals.questions import load_items
from tabular.read import read_tables


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_questions(tmp_path_factory.mktemp("generated"), tables=48, per_table=16, seed=3)


@pytest.fixture(scope="module")
def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def frames(path):
    return {
        f"tables/{file.name}": read_tables(file)[0].data.to_pandas(date_as_object=False)
        for file in (path.parent / "tables").iterdir()
    }


def test_the_seed_decides_the_files(tmp_path):
    def files(name, seed):
        folder = write_questions(tmp_path / name, 3, 8, seed).parent
        return {file.name: file.read_bytes() for file in folder.rglob("*.*")}

    assert files("first", 1) == files("again", 1) != files("other", 2)


def test_the_evaluations_can_read_the_questions(path):
    items = load_items(path)
    assert len(items) == 48 * 16
    assert 0.1 < sum(item.unanswerable for item in items) / len(items) < 0.2
    assert not [item.question for item in items if re.search(r"[{}\[\]|\0]|  |\w/\w+ed\b", item.question)]


def test_programs_give_the_gold_on_the_table_as_it_is_read(lines, frames):
    for line in lines:
        if "program" in line:
            assert as_gold(eval(line["program"], {"df": frames[line["table"]]})) == line["answer"], line


def test_no_answer_rests_on_a_tie(lines, frames):
    """A tie would go to the other row once the table is upside down."""
    for line in lines:
        if "program" in line and line["type"] not in ("list_rows", "list_distinct", "count_per_group"):
            upside_down = frames[line["table"]].iloc[::-1].reset_index(drop=True)
            answer = as_gold(eval(line["program"], {"df": upside_down}))
            assert answer == (pytest.approx(line["answer"]) if isinstance(answer, float) else line["answer"])


def test_unanswerable_questions_ask_for_what_the_table_lacks(lines, frames):
    unanswerable = [line for line in lines if line["type"] == "unanswerable"]
    assert {"value" in line["lacks"] for line in unanswerable} == {True, False}
    for line in unanswerable:
        frame, lacks = frames[line["table"]], line["lacks"]
        assert line["answer"] is None and "program" not in line
        if "value" not in lacks:
            assert lacks["column"] not in frame
            continue
        cells, value = frame[lacks["column"]], str(lacks["value"]).lower()
        cells = cells.dt.year if pd.api.types.is_datetime64_any_dtype(cells) else cells
        assert value in line["question"].lower()
        assert value not in {str(cell).lower() for cell in cells}


def test_yes_and_no_are_about_even(lines):
    answers = Counter(line["answer"] for line in lines if isinstance(line["answer"], bool))
    assert 0.35 < answers[True] / answers.total() < 0.65
    assert {line["answer"] for line in lines if line["task"] == "verify"} == {True, False}


def test_every_kind_has_phrasings():
    assert load_templates("en", "answer").keys() == KINDS.keys()
    assert set(load_templates("en", "verify")) == {name for name, kind in KINDS.items() if kind.is_yes_no}


def test_no_word_stands_for_two_columns():
    for name, domain in load_domains().items():
        words = Counter(
            word
            for column in domain.columns
            for word in {*column.nouns, *column.short, *column.values, *column.high, *column.low}
        )
        assert max(words.values()) == 1, (name, words.most_common(1))


@pytest.mark.parametrize(
    ("text", "negated", "singular", "asked", "reduced"),
    [
        ("are in Sales", False, "is in Sales", "is Ana in Sales", "in Sales"),
        ("study Law", False, "studies Law", "does Ana study Law", None),
        ("sell/sold 5 units", True, "did not sell 5 units", "did Ana not sell 5 units", None),
        ("have a garage", True, "does not have a garage", "does Ana not have a garage", "without a garage"),
    ],
)
def test_the_forms_of_a_predicate(text, negated, singular, asked, reduced):
    predicate = Predicate(text, negated)
    assert (predicate.stated(True), predicate.asked("Ana"), predicate.reduced()) == (singular, asked, reduced)


def test_sizes_beyond_the_limits_are_refused(tmp_path):
    with pytest.raises(EvalError, match="1 to 200 questions"):
        write_questions(tmp_path, 1, 201, 0)


def test_a_statements_lookups_are_cells_of_the_year_that_is_asked(tmp_path):
    items = load_items(write_statements(tmp_path, 6, 10, seed=1))
    assert {"lookup", "unanswerable"} < {item.type for item in items}
    for item in (item for item in items if item.type == "lookup"):
        table = read_tables(tmp_path / item.table)[0]
        [column] = [
            name for name in table.data.column_names if name[-4:].isdecimal() and name[-4:] in item.question
        ]
        assert item.answer in table.data[column].to_pylist() + table.totals[column].to_pylist()
