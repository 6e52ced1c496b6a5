"""Items, answers and results for the tests of evaluations."""

from evals.questions import Item
from evals.results import GivenAnswer, Result
from evals.scoring.scorers import score


def item(gold, **fields):
    return Item(**{"id": "q", "table": "t.csv", "question": "What?", "answer": gold, **fields})


def given(value, status="unverified", **usage):
    cost = {"model": "m", "llm_calls": 2, "input_tokens": 100, "output_tokens": 10, "seconds": 3, **usage}
    return GivenAnswer(status=status, value=value, usage=cost)


def result(asked, answer, **fields):
    return Result(item=asked, answer=answer, verdict=score("default", asked, answer), **fields)
