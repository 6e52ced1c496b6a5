"""Jobs and their results."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from tablewright_client import _wording
from tablewright_client._models.answers import Answer
from tablewright_client._models.reply import Problem, Reply, data_frame

if TYPE_CHECKING:
    import pandas as pd


class JobResult(Reply):
    """Has an `answer` or an `error`."""

    index: int
    answer: Answer | None = None
    error: Problem | None = None


class Job(Reply):
    id: str
    status: str
    """`queued`, `running`, `finished` or `cancelled`."""
    done: int
    total: int
    results: list[JobResult]
    next: str | None = None
    created_at: datetime

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each result, indexed by its question's place. A failure's `status` is `error`."""
        columns = ["index", "question", "status", "value", "unit", "text", "assumptions"]
        return data_frame(columns, list(map(_result_row, self.results))).set_index("index")

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.status}: {self.done:,} of {self.total:,} done>"

    __str__ = __repr__


def _result_row(result: JobResult) -> list[Any]:
    if answer := result.answer:
        assumed = [_wording.assumption_text(one, answer) for one in answer.assumptions]
        return [result.index, answer.question, answer.status, answer.value, answer.unit, answer.text, assumed]
    return [result.index, None, "error", None, None, result.error and result.error.detail, []]
