import pytest

from graphs.question import Question
from graphs.small.parsing import parse_question
from graphs.small.search.ranking import rank
from graphs.small.search.scoring import fitted_weights


@pytest.fixture
def ranked():
    def ranked(text, known, task="answer"):
        return rank(parse_question(Question(text, task), [known]), known, fitted_weights(), with_totals=True)

    return ranked
