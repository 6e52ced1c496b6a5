import pytest
from graphs.critic.rules import needs_all_rows
from graphs.critic.voting import tally

from graphs.candidate import Candidate, Check, Program
from graphs.critic.state import Ballot
from graphs.question import Question
from graphs.small.language.cues import read_cues
from graphs.stated import answer_in, items_in, says, typed


@pytest.mark.parametrize(
    ("reply", "types", "value"),
    [
        ("Answer: 1\nNo, wait.\nFinal answer: **$1,200.50**.\nI hope this answer is useful.", (), 1200.5),
        ("```text\nAnswer: 12.5%\n```", (), 12.5),
        ("So the answer is about 12 points.", ("number",), 12),
        ("Answer: (300)", (), -300),
        ("Answer: −4", (), -4),
        ("Answer: 20 Questions", ("text", "number"), "20 Questions"),
        ("Answer: 007", (), "007"),
        ("Answer: 1984", ("text",), "1984"),
        ("Answer: U.S.", (), "U.S."),
        ("Answer: March 3, 2020", (), "2020-03-03"),
        ("Answer:\nYes, it did.", ("boolean",), True),
        ("The claim is false.", ("boolean",), False),
        ("Answer: No", ("text", "number"), "No"),
        ("Answer: No. 5", (), "No. 5"),
        ("Adding them,\nwe get $\\boxed{42}$", (), 42),
        ('Answer: ["Paris, Texas", 2]', (), ["Paris, Texas", 2]),
        ('Answer: ["a\\ud800", "b"]', (), ["a?", "b"]),
        ("Answer: ['a', 'b']", (), ["a", "b"]),
        ("Answer: a, b, and c", ("list",), ["a", "b", "c"]),
        ("Answer:\n- a\n- b", (), ["a", "b"]),
    ],
)
def test_a_stated_answer_is_typed(reply, types, value):
    found = typed(items_in(answer_in(reply), types), types).value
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
    return Ballot(Candidate("critic", "subtable", typed((text,), ()).value, "number"), said=(text,))


def computed(value, *checks):
    return Ballot(Candidate("critic", "sql", value, "number", Program("sql", ""), checks=checks))


def test_rounded_votes_elect_the_computed_value_and_join_no_two_of_them():
    groups = tally(
        [stated("43.1"), computed(43.08), computed(43.13), stated("43.13"), stated("7"), stated("7")]
    )
    assert [[ballot.candidate.value for ballot in group] for group in groups] == [
        [43.13, 43.13, 43.1],
        [7, 7],
        [43.08],
    ]
    assert groups[0][0].candidate.program


def test_faulty_votes_lose_and_ties_go_to_a_program():
    faulty = computed(1, Check("filters", False))
    assert tally([faulty, faulty, stated("2"), computed(3)])[0][0].candidate.value == 3


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("How many towns are in the North?", True),
        ("Which town is the largest?", True),
        ("Are 3 towns in the North?", True),
        ("Is Alba the only northern town?", True),
        ("Which town is next to Alba?", True),
        ("Which region is Alba in?", False),
        ("Was Alba founded in 1850?", False),
    ],
)
def test_what_needs_all_rows(text, needed):
    assert needs_all_rows(Question(text), read_cues(text)) is needed
