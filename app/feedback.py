"""What a verdict of `wrong` does to later tries at the same question."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from app.intake import Taken
from app.posing import Posed
from app.schemas.answers import Answer
from app.storage.records import AnswerRecord
from graphs.candidate import Check
from graphs.decide import Conclusion
from graphs.question import Question, Rejection
from graphs.sameness import Result, same_value, whole_of

if TYPE_CHECKING:
    from app.storage.answers import Answers

CHECK = "feedback"
MAX_REJECTIONS_SHOWN = 3


def with_verdicts(posed: Posed, taken: Sequence[Taken], answers: "Answers") -> Posed:
    keys = {item.known.name: item.content_key for item in taken}
    wrong = _still_wrong(answers.judged(posed.subject, set(keys.values())))
    marked_wrong = tuple(record.answer for record in wrong)
    return replace(posed, question=_told_of(wrong, posed), content_keys=keys, marked_wrong=marked_wrong)


def rejections_on(posed: Posed, answers: "Answers") -> Question:
    """For the choice of its tables: whichever they read, since that may be what was wrong."""
    wanted = posed.scope.metadata if posed.scope else None
    # A comment that was made under another filter may speak of tables that this asker can't see.
    judged = [record for record in answers.judged(posed.subject, None) if record.sought_metadata == wanted]
    return _told_of(_still_wrong(judged), posed)


def _told_of(wrong: Sequence[AnswerRecord], posed: Posed) -> Question:
    rejections = tuple(
        Rejection(record.as_turn(), record.answer.feedback.comment if record.answer.feedback else None)
        for record in reversed(wrong[:MAX_REJECTIONS_SHOWN])
    )
    return replace(posed.question, rejections=rejections)


def was_marked_wrong(answer: Answer, posed: Posed) -> bool:
    """Itself, or another with its value. `posed` has its tables' verdicts."""
    return any(_same(answer, other, in_order=True) for other in posed.marked_wrong)


def with_feedback_checked(conclusion: Conclusion, marked_wrong: Sequence[Answer]) -> Conclusion:
    chosen = conclusion.chosen
    if chosen is None or chosen.lacking:
        return conclusion
    is_repeated = any(_same(chosen, answer, in_order=chosen.ordered) for answer in marked_wrong)
    detail = "An earlier answer to this question had the same value, and was marked wrong."
    return conclusion.with_check(Check(CHECK, not is_repeated, detail if is_repeated else None, "limit"))


def repeats_a_wrong_value(conclusion: Conclusion) -> bool:
    return any(check.name == CHECK and not check.passed for check in conclusion.checks)


def _still_wrong(judged: Sequence[AnswerRecord]) -> list[AnswerRecord]:
    """`judged` has the latest verdict first. One of `right` clears its value."""
    right, wrong = [], []
    for record in judged:
        answer = record.answer
        if answer.feedback and answer.feedback.verdict == "right":
            right.append(answer)
        elif not any(_same(answer, other, in_order=True) for other in right):
            wrong.append(record)
    return wrong


def _same(first: Result, second: Result, *, in_order: bool) -> bool:
    if min(len(first.parts), len(second.parts)) < 2:
        return same_value(first.value, second.value, in_order=in_order)
    return same_value(whole_of(first), whole_of(second), in_order=in_order)
