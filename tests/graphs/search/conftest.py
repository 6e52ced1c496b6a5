import pytest
from graphs.study import study_now

from graphs.question import Question
from graphs.small.search.ranking import rank
from graphs.small.search.scoring import fitted_weights


@pytest.fixture
def ranked():
    def ranked(text, known, task="answer"):
        return rank(text, known, study_now(Question(text, task), [known]), fitted_weights(), with_totals=True)

    return ranked
