from hypothesis import given, settings
from hypothesis import strategies as st

from finetune.figures import REAL, compare, right_programs_for_threshold, threshold_for
from finetune.packing import packs_of
from tests.support.validator_examples import example


def test_the_threshold_allows_the_share_of_false_alarms_and_no_more():
    doubts, right = [0.6 + step / 100 for step in range(40)], [example(False)] * 40
    assert sum(doubt > threshold_for(right, doubts, 0.05) for doubt in doubts) == 2
    assert sum(doubt > threshold_for(right, doubts, 0) for doubt in doubts) == 0
    checked = [example(False, fails_checks=True), *right[1:]]
    assert sum(doubt > threshold_for(checked, doubts, 0.05) for doubt in doubts) == 1
    assert threshold_for(right[:2], [0.01, 0.02], 0.05) == 0.5
    assert threshold_for(right[:1], [1.0], 0.05) < 1


def test_a_models_own_programs_choose_the_threshold_when_there_are_enough():
    made, real = [example(False), example(True)], [example(False, origin="model")]
    assert len(right_programs_for_threshold(made + real * 3)) == 4
    assert right_programs_for_threshold(made + real * 40) == real * 40


def test_rates_are_given_for_the_checks_the_model_and_both():
    examples = [
        example(wrong, origin="model", fails_checks=checked)
        for wrong, checked in ((False, False), (False, False), (True, True), (True, False))
    ]
    figures = compare(examples, {"Tuned": ([0.1, 0.8, 0.1, 0.9], 0.5)})
    assert [(f.programs, f.false_alarms.count, f.caught.count, f.auc) for f in figures[:3]] == [
        (REAL, 0, 1, None),
        (REAL, 1, 1, 0.625),
        (REAL, 1, 2, None),
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), max_size=12))
def test_packs_hold_every_example_whole_and_in_order(examples):
    packs = list(packs_of(examples, size=10))
    assert [[pack.tokens[at] for at in path] for pack in packs for path in pack.paths] == examples
    for pack in packs:
        assert len(pack.tokens) <= 20
        assert all([pack.positions[at] for at in path] == list(range(len(path))) for path in pack.paths)


def test_a_shared_start_is_held_once():
    [pack] = packs_of([[1, 2, 3], [1, 2, 4]])
    assert (pack.tokens, pack.paths) == ([1, 2, 3, 4], [[0, 1, 2], [0, 1, 3]])
