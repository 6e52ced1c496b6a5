import pytest

from graphs.question import Question
from graphs.search.ranking import rank
from graphs.search.scoring import fitted_weights
from graphs.study import study_now


@pytest.fixture
def ranked():
    def ranked(text, known, task="answer"):
        return rank(text, known, study_now(Question(text, task), [known]), fitted_weights(), with_totals=True)

    return ranked
