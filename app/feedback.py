"""What a verdict of `wrong` does to later tries at the same question."""

from collections.abc import Sequence
from dataclasses import replace

from app.fingerprints import digest
from app.intake import Taken
from app.posing import Posed
from app.storage.records import AnswerRecord
from graphs.candidate import Check
from graphs.decide import Conclusion
from graphs.question import Question, Rejection
from graphs.sameness import same_value

MAX_REJECTIONS_SHOWN = 3


def subject_of(question: Question, taken: Sequence[Taken]) -> str:
    """Leaves out the model, the effort and our code: a value is no less wrong when those change."""
    words = " ".join(question.text.casefold().split()).rstrip("?. ")
    earlier = [turn.question for turn in question.earlier]
    return digest(words, question.task, question.context, earlier, sorted(t.content_key for t in taken))


def still_wrong(judged: Sequence[AnswerRecord]) -> list[AnswerRecord]:
    """`judged` is newest first. A later answer that was marked right clears its value."""
    right, wrong = [], []
    for record in judged:
        answer = record.answer
        if answer.feedback and answer.feedback.verdict == "right":
            right.append(answer.value)
        elif not any(same_value(answer.value, value) for value in right):
            wrong.append(record)
    return wrong


def told_of(posed: Posed, wrong: Sequence[AnswerRecord]) -> Posed:
    rejections = tuple(
        Rejection(record.as_turn(), record.answer.feedback.comment if record.answer.feedback else None)
        for record in reversed(wrong[:MAX_REJECTIONS_SHOWN])
    )
    values = tuple(record.answer.value for record in wrong if record.answer.value is not None)
    return replace(posed, question=replace(posed.question, rejections=rejections), wrong_values=values)


def with_feedback_checked(conclusion: Conclusion, wrong_values: Sequence[object]) -> Conclusion:
    chosen = conclusion.chosen
    if chosen is None or chosen.lacking:
        return conclusion
    is_repeated = any(same_value(chosen.value, value) for value in wrong_values)
    detail = "An earlier answer to this question had the same value, and was marked wrong."
    return conclusion.with_check(Check("feedback", not is_repeated, detail if is_repeated else None, "limit"))
