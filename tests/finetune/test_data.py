import json

import pytest

from evals.results import Options, RunFolder
from finetune.data import make_examples, save_examples
from finetune.errors import FinetuneError
from finetune.examples import SPLITS, check_replaceable, read_examples
from finetune.labels import may_differ_in_form_only, without_lucky_guesses
from tests.support.eval_records import given, item, result
from tests.support.validator_examples import example, pairs

QUESTION = "What is the total pay in team Red?"
RIGHT = "df[df['team'] == 'Red']['pay'].sum()"


def make(sources=(), held_out=(), generated=0, changes=2):
    return make_examples(sources, held_out, generated=generated, most=None, changes=changes, seed=0)


def everything(splits):
    return [example for examples in splits.values() for example in examples]


def questions_in(folder, **fields):
    folder.mkdir()
    # The bonus equals the pay, so a program that swaps the two is still right.
    (folder / "staff.csv").write_text("name,team,pay,bonus\nAda,Red,90,90\nBo,Blue,75,75\nCy,Red,80,80\n")
    line = {"id": "1", "table": "staff.csv", "question": QUESTION, "answer": 170, **fields}
    (folder / "questions.jsonl").write_text(json.dumps(line) + "\n")
    return folder


def test_generated_examples_are_seeded_and_split_by_table():
    splits = make(generated=32)
    tables = [{example.table for example in examples} for examples in splits.values()]
    assert sum(map(len, tables)) == len(set().union(*tables)) == 8
    assert all(tables)
    assert {example.wrong for example in splits["train"]} == {True, False}
    assert everything(make(generated=4)) == everything(make(generated=4))


@pytest.mark.parametrize("fields", [{}, {"program": RIGHT}])
def test_a_change_that_keeps_the_gold_answer_is_dropped(tmp_path, fields):
    examples = everything(make([questions_in(tmp_path / "q", **fields)], changes=8))
    assert [example.case.code for example in examples if not example.wrong] == [RIGHT]
    wrong = [example for example in examples if example.wrong]
    assert len(wrong) > 2
    assert all(example.case.result != "170" and example.reason for example in wrong)


def test_a_given_program_that_misses_the_gold_answer_makes_no_example(tmp_path):
    source = questions_in(tmp_path / "q", program="df['pay'].max()")
    assert everything(make([source])) == []


def test_a_copy_of_a_held_out_table_is_not_trained_on(tmp_path):
    splits = make([questions_in(tmp_path / "a")], [questions_in(tmp_path / "b")])
    assert everything(splits)
    assert splits["train"] == []


def test_a_run_gives_the_models_own_programs_labelled_by_the_gold_answer(tmp_path):
    questions = questions_in(tmp_path / "q") / "questions.jsonl"
    run = RunFolder(tmp_path / "run")
    with run.locked():
        run.begin(Options(questions=questions, questions_sha256="", scorer="default"))
    for strategy, code, value in (
        ("agent", f"# Add up.\n{RIGHT}", 170),
        ("agent", "df['pay'].sum()", 245),
        ("agent", f"-{RIGHT}", -170),
        ("search", "len(df)", 3),
    ):
        program = {"language": "pandas", "code": code}
        checks = [{"name": "no_tie" if value == 245 else "agreement", "passed": False}]
        answer = given(value).model_copy(update={"program": program, "strategy": strategy, "checks": checks})
        run.add(result(item(170, table="staff.csv", question=QUESTION), answer))
    right, changed, wrong = everything(make([run.path], changes=1))
    assert [(e.origin, e.case.result, e.reason, e.fails_checks) for e in (right, wrong)] == [
        ("model", "170", None, False),
        ("model", "245", "use 'team'.", True),
    ]
    assert (right.case.code, changed.origin, changed.wrong) == (RIGHT, "changed", True)
    assert right.writer == changed.writer == wrong.writer == "m"


@pytest.mark.parametrize(
    ("value", "gold", "in_doubt"),
    [
        (12.5, 0.125, True),
        (-3, ["3"], True),
        (41.666, "41.7%", True),
        ("Ada (UK)", ["ada"], True),
        (1998, 1999, False),
        (0, 5, False),
        ("Ada", "Adam", False),
        (True, 1, False),
        (["Ada", "Bo"], ["Ada"], False),
    ],
)
def test_a_miss_that_may_be_the_golds_habit_is_no_mistake(value, gold, in_doubt):
    assert may_differ_in_form_only(value, gold) == in_doubt


def test_a_right_yes_or_no_counts_only_from_a_writer_that_does_not_guess():
    def answers(writer, *wrong):
        return [example(each, origin="model", writer=writer, result="True") for each in wrong]

    sure, number = answers("sure", False, False), example(False, origin="model", writer="guesser")
    kept = without_lucky_guesses([*sure, *answers("guesser", False, True), number])
    assert kept == [*sure, *answers("guesser", True), number]


def test_errors_name_the_cause(tmp_path):
    with pytest.raises(FinetuneError, match="holds neither"):
        make([tmp_path])
    with pytest.raises(FinetuneError, match="tablewright-finetune data"):
        read_examples(tmp_path, "train")
    (tmp_path / "train.jsonl").write_text("\n{}\n")
    with pytest.raises(FinetuneError, match="line 2"):
        read_examples(tmp_path, "train")
    source = questions_in(tmp_path / "q")
    (source / "staff.csv").write_bytes(b"")
    with pytest.raises(FinetuneError, match=r"staff\.csv"):
        make([source])


def test_nothing_but_examples_is_replaced_and_only_by_usable_ones(tmp_path):
    save_examples(dict.fromkeys(SPLITS, pairs("pay")), tmp_path)
    check_replaceable(tmp_path)
    with pytest.raises(FinetuneError, match="test split needs both"):
        save_examples({"train": pairs("age"), "validation": pairs("age"), "test": []}, tmp_path)
    assert read_examples(tmp_path, "train") == pairs("pay")
    (tmp_path / "test.jsonl").write_text('{"case": {"columns": ["of the last release"]}, "fault": null}\n')
    check_replaceable(tmp_path)
    (tmp_path / "test.jsonl").write_text('{"id": "1", "question": "Mine?"}\n')
    with pytest.raises(FinetuneError, match="something else"):
        check_replaceable(tmp_path)
