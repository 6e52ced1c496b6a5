import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finetune.figures import EVERY_WRITER, Scored, Thresholds, figures_of, threshold_for
from finetune.packing import packs_of
from graphs.validator.say import Say
from tests.support.validator_examples import example


def scored(writer, wrong, doubts, origin="model"):
    return [Scored(example(wrong, origin=origin, writer=writer), doubt) for doubt in doubts]


def spread(count):
    return [0.6 + step / 1000 for step in range(count)]


@pytest.mark.parametrize("count", [49, 98, 99, 200])
def test_the_threshold_keeps_the_false_alarms_on_a_program_that_it_did_not_see(count):
    doubts = spread(count + 1)
    alarms = sum(new > threshold_for([d for d in doubts if d != new], 0.02) for new in doubts)
    assert alarms == int(0.02 * len(doubts))


def test_too_few_programs_give_no_threshold_and_an_approval_is_never_an_alarm():
    assert threshold_for(spread(48), 0.02) is None
    assert threshold_for([0.01] * 49, 0.02) == 0.5


def test_a_say_is_earned_on_one_writers_own_programs_alone():
    validation = [
        *scored("measured", False, spread(49)) + scored("measured", True, [0.9] * 3 + [0.1] * 7),
        *scored("few right", False, spread(48)) + scored("few right", True, [0.9] * 10),
        *scored("few wrong", False, spread(49)) + scored("few wrong", True, [0.9] * 9),
        *scored("missed", False, spread(49)) + scored("missed", True, [0.9] * 2 + [0.1] * 8),
        *scored("all doubted", False, [1.0] * 49) + scored("all doubted", True, [1.0] * 10),
        *scored(None, False, spread(49), "correct") + scored(None, True, [0.9] * 10, "changed"),
    ]
    thresholds = Thresholds.measured_on(validation, 0.02)
    assert thresholds.earned == {"measured": Say(max(spread(49)), len(example(False).case.code))}
    assert thresholds.general < 1


def test_rates_are_given_by_writer_with_real_mistakes_apart_from_changes():
    test = (
        scored("a", False, [0.1, 0.8]) + scored("a", True, [0.1, 0.9]) + scored("a", True, [0.7], "changed")
    )
    a, b, both = figures_of("Tuned", test + scored("b", False, [0.8]), Thresholds(0.5, {"b": Say(0.85, 99)}))
    assert (a.false_alarms.count, a.caught.count, a.caught.total, a.caught_changes.count) == (1, 1, 2, 1)
    assert (a.auc, b.false_alarms.count, b.caught) == (0.625, 0, None)
    assert (both.writer, both.false_alarms.total) == (EVERY_WRITER, 3)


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
