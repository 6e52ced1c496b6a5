import pytest

from graphs.candidate import Candidate, Check, Program
from graphs.critic.reading import stated_candidate
from graphs.decide import ranked
from graphs.question import Question
from graphs.stated import answer_in, items_in, says, typed


@pytest.mark.parametrize(
    ("reply", "kind", "value"),
    [
        ("Answer: 1\nNo, wait.\nFinal answer: **$1,200.50**.\nI hope this answer is useful.", None, 1200.5),
        ("```text\nAnswer: 12.5%\n```", None, 12.5),
        ("So the answer is about 12 points.", "number", 12),
        ("Answer: (300)", None, -300),
        ("Answer: −4", None, -4),
        ("Answer: 20 Questions", None, "20 Questions"),
        ("Answer: 007", None, "007"),
        ("Answer: 1984", "text", "1984"),
        ("Answer: U.S.", None, "U.S."),
        ("Answer: March 3, 2020", None, "2020-03-03"),
        ("Answer:\nYes, it did.", "boolean", True),
        ("The claim is false.", "boolean", False),
        ("Answer: No", "text", "No"),
        ("Answer: No. 5", None, "No. 5"),
        ("Adding them,\nwe get $\\boxed{42}$", None, 42),
        ('Answer: ["Paris, Texas", 2]', None, ["Paris, Texas", 2]),
        ('Answer: ["a\\ud800", "b"]', None, ["a?", "b"]),
        ("Answer: ['a', 'b']", None, ["a", "b"]),
        ("Answer: a, b, and c", "list", ["a", "b", "c"]),
        ("Answer:\n- a\n- b", None, ["a", "b"]),
    ],
)
def test_a_stated_answer_is_typed(reply, kind, value):
    found = typed(items_in(answer_in(reply), kind), kind).value
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    "reply", ["", "Answer:", "First the rows.\nThen the columns.", "Answer: " + "9" * 5000]
)
def test_no_answer_is_invented(reply):
    assert answer_in(reply) is None


@pytest.mark.parametrize(
    ("said", "value", "agrees"),
    [
        ("43.1", 43.13, True),
        ("43", 43.13, True),
        ("43.10", 43.13, False),
        ("43.36", 43.13, False),
        ("3", 3.4, False),
        ("0.0", 0.04, False),
        ("-5", 5, False),
        ("12.5%", 0.125, True),
        ("12.5 percent", 12.5, True),
        ("12.5", 0.125, False),
        ("1,200", 1200, True),
        ("1.2 million", 1_234_567, True),
        ("yes", True, True),
        ("1", True, False),
        ("no", 0, False),
        ("A+", "A-", False),
        ("ford-cosworth", "Ford - Cosworth", True),
        ("3 March 2020", "2020-03-03", True),
        ("b, a", ["A", "B"], True),
        ("a, a", ["a", "b"], False),
    ],
)
def test_words_are_compared_as_far_as_they_go(said, value, agrees):
    assert says((said,), value) is agrees


def stated(text):
    return stated_candidate(text, Question("?"), "subtable")


def computed(value, *checks):
    return Candidate("critic", "sql", value, "number", Program("sql", ""), checks=checks)


def votes(*candidates):
    return [[candidate.value for candidate in group] for group in ranked(candidates)]


def test_rounded_votes_elect_the_computed_value_and_join_no_two_of_them():
    exact = computed(43.13)
    candidates = [stated("43.1"), computed(43.08), exact, stated("43.13"), stated("7"), stated("7")]
    assert votes(*candidates) == [[43.13, 43.13, 43.1], [43.08], [7, 7]]
    assert ranked(candidates)[0][0] is exact


def test_faulty_votes_lose_and_a_stated_value_comes_last():
    faulty = [computed(1, Check("filters", False)) for _ in range(2)]
    assert votes(*faulty, stated("2"), computed(3)) == [[3], [1, 1], [2]]
