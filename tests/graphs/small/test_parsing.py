"""What is read from the words of a question for a small model."""

import pytest

from graphs.question import Question
from graphs.small.language.cues import read_cues
from graphs.small.parsing import parse_question
from tests.support.graph_runs import known_table


@pytest.mark.parametrize(
    ("question", "first_type", "count", "direction", "numbers"),
    [
        ("What are the top three prices?", "list", 3, "largest", ()),
        ("List the 4 lowest maximum temperatures of 2020.", "list", 4, "smallest", (2020,)),
        ("How many have at least 1,500 staff?", "number", None, None, (1500,)),
        ("Is any price above $2.5 million?", "boolean", None, None, (2.5e6,)),
        ("Which fund pays the most interest?", "text", None, "largest", ()),
        ("Which team had the highest rank?", "text", None, None, ()),
        ("Wer hat gewonnen?", None, None, None, ()),
    ],
)
def test_cues(question, first_type, count, direction, numbers):
    cues = read_cues(question)
    assert (next(iter(cues.types), None), cues.item_count) == (first_type, count)
    assert (cues.direction, cues.numbers) == (direction, numbers)


@pytest.mark.parametrize("question", ["¿Cuál es el precio en Sevilla?", "Hola, ¿Cuántos hay en Sevilla?"])
def test_the_first_word_after_an_opening_mark_is_no_name(question):
    assert read_cues(question).names == ("Sevilla",)


def test_a_closing_remark_makes_no_yes_or_no_question():
    assert "boolean" not in read_cues("total revenue in the south, all statuses").types


def test_an_adjective_is_linked_to_the_column_that_it_measures(tmp_path):
    firms = known_table(tmp_path, "companyName,weight_lbs,qty\nPlant A,30,3\nPlant B,20,2\n")
    assert parse_question(Question("Which is heaviest?"), [firms]).links[0].columns[0].column == "weight_lbs"
