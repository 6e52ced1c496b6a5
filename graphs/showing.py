"""Turns tables, questions and results into text for a model: the one place that withholds cells from it."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace

from graphs.candidate import BY_A_MODEL, Candidate, Check, Feedback
from graphs.context import Context
from graphs.known_table import KnownTable, any_large
from graphs.links import LinkedQuestion
from graphs.raw_sheets import in_doubt, raw_text
from graphs.sameness import whole_of
from graphs.tables import describe_table, quoted, shown_values, whole_text
from graphs.tokens import clip
from graphs.values import MAX_TEXT_ITEMS, value_text
from sandbox.records import Failure, RunResult

MAX_PROBLEM_CHARACTERS = 600
MAX_HINTS = 8
VALUE_TOKENS, PRINTED_TOKENS = 400, 1500
_AFTER_ASKING_BACK = "If what follows says which, answer the earlier question in that reading."
_AFTER_REJECTION = (
    "Follow whatever they say the question means, and look for a mistake in the earlier answer. "
    "If you find none, compute the same value again. Never bend a program to reach or avoid a figure."
)
_AFTER_EXAMPLES = (
    "Follow the examples' method where it applies. Take values and periods from the question below, "
    "and names and spellings from today's tables."
)
_AFTER_A_SEARCH = (
    "A search found these tables, and the asker may have meant another. "
    "If they hold only something like what is asked about, say that you are unsure. "
    "Where a column stands in for a term that people define in several ways, mark that as a choice."
)
_FOR_LATER = (
    "A program may be run again on later versions of these tables. So filter on each period and value that "
    "the question names, even if all rows meet it, and work out a latest date from the data."
)
_JUDGED_BY = re.compile(r"Judged by \S+, (?:prompted|tuned \([^)]*\)): ")


def tables_text(context: Context, question: LinkedQuestion, tokens: int) -> str:
    share = _share(context, tokens)
    described = [
        describe_table(
            known,
            question.links_to(known.name),
            share,
            is_first=known is context.tables[0],
            with_cells=not context.schema_only,
        )
        for known in context.tables
    ]
    doubted = raw_sheets_shown(context)
    return "\n\n".join(
        [
            *described,
            *(raw_text(k, tokens // 2 // len(doubted), is_first=k is context.tables[0]) for k in doubted),
        ]
    )


def raw_sheets_shown(context: Context) -> list[KnownTable]:
    """A weak model can't use them, and no program can beside a large table."""
    is_possible = not (context.schema_only or context.aids.write_programs or any_large(context.tables))
    return in_doubt(context.tables) if is_possible else []


def _share(context: Context, tokens: int) -> int:
    return (tokens // 2 if raw_sheets_shown(context) else tokens) // max(len(context.tables), 1)


def is_shown_whole(context: Context, known: KnownTable, tokens: int) -> bool:
    """Whether `tables_text` holds every row of this table."""
    share, is_first = _share(context, tokens), known is context.tables[0]
    return not context.schema_only and whole_text(known, share, is_first=is_first) is not None


def question_text(context: Context, question: LinkedQuestion, tokens: int) -> str:
    """`tokens` is the room for the tables, of which this takes up to three quarters as much again."""
    lines = [f"Context:\n{clip(question.context, tokens // 2)}\n"] if question.context else []
    lines += _examples(context, question, tokens) + [_AFTER_A_SEARCH] * question.found_its_tables
    for turn in question.earlier:
        lines.append(f"Earlier question: {clip(turn.question, tokens // 24)}")
        if not context.schema_only:
            lines += [f"Its program:\n{clip(turn.code, tokens // 16)}"] if turn.code else []
            lines.append(f"Its answer: {clip(turn.answer, tokens // 24)}")
            lines += [f"It assumed: {clip(' '.join(turn.assumptions), tokens // 24)}"] * bool(
                turn.assumptions
            )
        if turn.clarify:
            asked = f" ({clip(turn.clarify, tokens // 24)})" * (not context.schema_only)
            lines.append(f"The asker was asked which reading they meant{asked}. {_AFTER_ASKING_BACK}")
    lines += _rejections(context, question, tokens)
    if hints := _hints(context, question, tokens):
        lines.append("Found by matching words (may be beside the point):")
        lines.append(clip("\n".join(f"- {hint}" for hint in hints), tokens // 4))
    if question.task == "verify":
        return "\n".join([*lines, f"Claim to decide as true or false: {question.text}"])
    lines.append(f"Question: {question.text}")
    if question.answer_type:
        lines.append(f"The answer must be of type {question.answer_type}.")
    return "\n".join([*lines, question.wanted] if question.wanted else lines)


def _examples(context: Context, question: LinkedQuestion, tokens: int) -> list[str]:
    """A program may hold cells."""
    lines = []
    for each in () if context.schema_only else question.examples:
        lines.append(f"Example question: {clip(each.question, tokens // 48)}")
        names = ", ".join(map(quoted, each.tables))
        lines.append(f"Its approved program, on {names}:\n```\n{clip(each.code, tokens // 16)}\n```")
    return [*lines, *[_AFTER_EXAMPLES] * bool(lines), *[_FOR_LATER] * question.may_run_again]


def _rejections(context: Context, question: LinkedQuestion, tokens: int) -> list[str]:
    lines = []
    for each in question.rejections:
        lines.append("The asker marked an earlier answer to the question below as wrong.")
        if not context.schema_only:
            lines += [f"Its program:\n{clip(each.turn.code, tokens // 16)}"] if each.turn.code else []
            lines.append(f"Its answer: {clip(each.turn.answer, tokens // 24)}")
        lines += [f"Their comment: {clip(each.comment, tokens // 8)}"] if each.comment else []
    return [*lines, _AFTER_REJECTION] if lines else []


def _hints(context: Context, question: LinkedQuestion, tokens: int) -> list[str]:
    """Only what the model can't see for itself."""
    hints = []
    for known in (known for known in context.tables if not is_shown_whole(context, known, tokens)):
        where = f" of {quoted(known.name)}" if len(context.tables) > 1 else ""
        for link in question.links_to(known.name).values:
            if context.schema_only:
                hints.append(f"{quoted(link.phrase)} may be a value in {quoted(link.column)}{where}.")
            elif link.value not in shown_values(known, link.column) and (
                link.match == "exact" or link.phrase[1:]
            ):
                hints.append(f"{quoted(link.column)}{where} holds {quoted(link.value)}.")
    absent = [f"No cell or header holds {quoted(name)}." for name in question.absent_names]
    return hints[:MAX_HINTS] + absent * context.schema_only


def describe_failure(failure: Failure) -> str:
    named = failure.exception is None or failure.exception in failure.message
    message = failure.message if named else f"{failure.exception}: {failure.message}"
    return message[:MAX_PROBLEM_CHARACTERS] + (f" (line {failure.line})" if failure.line else "")


def run_text(result: RunResult, *, schema_only: bool) -> str:
    """What a run printed, and then its error or its value."""
    if schema_only:
        return describe_failure(replace(result.failure, message="(withheld)")) if result.failure else ""
    lines = (
        [f"It printed:\n{clip(result.printed.rstrip(), PRINTED_TOKENS)}"] if result.printed.strip() else []
    )
    if result.failure:
        lines.append(describe_failure(result.failure))
    elif result.value is not None:
        items = result.value if result.type == "list" else None
        text = json.dumps(items, ensure_ascii=False) if items else value_text(whole_of(result))
        count = f" {result.row_count:,} rows" if (result.row_count or 0) > MAX_TEXT_ITEMS else ""
        lines.append(f"It gave{count}:\n{clip(text, PRINTED_TOKENS)}")
    return "\n".join(lines)


def answer_text(candidate: Candidate, *, schema_only: bool) -> str:
    if candidate.lacking:
        return "the table lacks what is asked about"
    if len(candidate.parts) > 1:
        kind = "figures for prose that is written later" if candidate.wants_prose else "several results"
        share = VALUE_TOKENS * 3 // len(candidate.parts)
        parts = (
            f"- {part.name}: {clip(value_text(part.value), share)} {part.unit or ''}"
            for part in candidate.parts
        )
        return f"{kind}, which are withheld" if schema_only else "\n".join([f"{kind}:", *parts])
    items = candidate.value["rows"] if candidate.type == "table" else candidate.value
    kind = f"a {candidate.type}" + (f" of {len(items)}" if isinstance(items, list) else "")
    if schema_only:
        return f"{kind}, which is withheld"
    opening = f"{kind}:\n" if candidate.type == "table" else f"{kind}: "
    return opening + clip(value_text(candidate.value), VALUE_TOKENS)


def findings_text(checks: Iterable[Check], *, schema_only: bool) -> str:
    """A model's opinion holds no more than it saw, but the details of a fact can quote cells."""
    findings = (
        check.detail
        if check.detail and (check.name in BY_A_MODEL or not schema_only)
        else f"The check {check.name} failed."
        for check in checks
    )
    return " ".join(dict.fromkeys(findings))[: 2 * MAX_PROBLEM_CHARACTERS]


def feedback_on(candidate: Candidate, *, schema_only: bool) -> Feedback:
    """What its writer is told of its faults and doubts."""
    problem = findings_text(candidate.failed("fault", "doubt"), schema_only=schema_only)
    problem = _JUDGED_BY.sub("A reviewer, who may be mistaken, objects: ", problem)
    answer = answer_text(candidate, schema_only=schema_only)
    return Feedback(candidate.work, f"Its answer was {answer}\n{problem}")
