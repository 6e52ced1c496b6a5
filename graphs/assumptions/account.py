"""Holds what a writer declared against what its run shows, and keeps the choices that change the value.

No model is called: each choice is tested by running the program again without it.
"""

import asyncio
import json
from dataclasses import dataclass, replace
from typing import Any

from rapidfuzz import fuzz

from graphs.assumptions.choice import Choice, counted
from graphs.assumptions.cleanings import cleaning_choices
from graphs.assumptions.data import data_choices
from graphs.assumptions.filters import filter_choices
from graphs.assumptions.sql_steps import skipped_in_casts, sql_choices
from graphs.candidate import KEYWORDS, Assumption, Candidate, Program
from graphs.coding.declarations import Declared, choices_in
from graphs.coding.running import facts_of, rewritten
from graphs.context import Context
from graphs.known_table import MAX_ROWS_BY_EYE
from graphs.links import LinkedQuestion
from graphs.sameness import may_say_the_same, same_value, whole_of
from graphs.tables import quoted
from graphs.words import figures_in
from sandbox.label_lines import labels_in, with_labels, without_labels
from sandbox.records import RunResult
from tabular.words import fold

MAX_TESTED = 10
MAX_OTHERWISE_CHARACTERS = 4000
# Even when the question's time is up, a choice is worth a short run.
MIN_SECONDS = 2
TWINS_LIKENESS = 60


@dataclass(frozen=True)
class _Tested:
    choice: Choice
    result: RunResult | None
    """Of the run without the choice, if that gave a value."""
    matters: bool

    @property
    def otherwise(self) -> Any:
        value = self.result.value if self.result and self.choice.has_otherwise else None
        return value if len(json.dumps(value)) <= MAX_OTHERWISE_CHARACTERS else None


async def assumptions_behind(
    context: Context, question: LinkedQuestion, chosen: Candidate, agreeing: tuple[Candidate, ...]
) -> list[Assumption]:
    if chosen.program is None:
        return []
    # What one attempt did in a way that can't be seen, another that reached its value may have made plain.
    others = [each for each in agreeing if each.route != chosen.route and each.run.type and not each.same_as]
    own, *more = await asyncio.gather(*(_account_of(context, question, c) for c in (chosen, *others[:1])))
    stated = [*_standing_notes(context, chosen), *own]
    for assumption in (each for account in more for each in account if each.otherwise is not None):
        if not any(_may_be_twins(assumption, each) for each in own):
            stated.append(assumption)
    return list({each.text: each for each in stated}.values())


def _may_be_twins(first: Assumption, second: Assumption) -> bool:
    """Two wordings of one choice lead to the same value without it, or are much alike."""
    is_alike = fuzz.token_set_ratio(fold(first.text), fold(second.text)) >= TWINS_LIKENESS
    return is_alike or (second.otherwise is not None and may_say_the_same(first.otherwise, second.otherwise))


async def _account_of(context: Context, question: LinkedQuestion, attempt: Candidate) -> list[Assumption]:
    assert attempt.program
    program = replace(attempt.program, code=without_labels(attempt.program.code))
    declared = [each for each in choices_in(attempt.work) if each.text or each.without]
    found = await asyncio.to_thread(_found_in, context, question, attempt, program)
    if program.language == "sql":
        found += await skipped_in_casts(context, program.code)
    written = await asyncio.to_thread(lambda: [_choice(context, question, attempt, d) for d in declared])
    said, seen = await asyncio.gather(_test(context, attempt, written), _test(context, attempt, found))

    assumptions, unsaid = [], [each for each in seen if each.matters]
    for words, own in zip(declared, said, strict=True):
        same = [each for each in unsaid if own.matters and _is_declared(each, words, own, attempt.work)]
        if any(
            each.choice.drops_rows and each.result and own.result and not _same(each.result, own.result)
            for each in same
        ):
            # Its `otherwise` undoes more than one thing, so only the run's own figure can be believed.
            own, same = replace(own, result=None), []
        unsaid = [each for each in unsaid if each not in same]
        if own.matters:
            assumptions.append(_in_words(own, same, f"{question.text} {question.context} {program.code}"))
    return [*assumptions, *(Assumption(each.choice.text, each.otherwise) for each in unsaid)]


def _found_in(
    context: Context, question: LinkedQuestion, attempt: Candidate, program: Program
) -> list[Choice]:
    facts, tables = facts_of(program), context.tables
    return [
        *cleaning_choices(attempt, facts, tables),
        *(sql_choices(attempt, program.code, tables) if program.language == "sql" else ()),
        *data_choices(attempt, program, facts, tables),
        # Figures for prose each have rows of their own, and their names say which.
        *(() if attempt.wants_prose else filter_choices(attempt, program, facts, question, tables)),
    ]


def _choice(context: Context, question: LinkedQuestion, writer: Candidate, declared: Declared) -> Choice:
    assert writer.program
    without = rewritten(context, question, writer.work, writer.program, declared.without)
    return Choice(
        declared.text or f"One reading was taken. {declared.unsure}", without.code if without else None
    )


async def _test(context: Context, candidate: Candidate, choices: list[Choice]) -> list[_Tested]:
    """A choice that can't be tested is taken to matter."""
    program = candidate.program
    assert program
    labels, seconds = labels_in(program.code), max(context.budget.seconds_left, MIN_SECONDS)

    async def test(place: int, choice: Choice) -> _Tested:
        if place >= MAX_TESTED or not (choice.without or choice.undo):
            return _Tested(choice, None, True)
        code = with_labels(choice.without, labels) if choice.without else program.code
        result = await context.run(program.language, code, seconds=seconds, undo=choice.undo)
        if result.type is None or not result.reads_cells:
            return _Tested(choice, None, True)
        is_same = await asyncio.to_thread(_same, result, candidate.run, candidate.ordered)
        return _Tested(choice, result, not is_same)

    return await asyncio.gather(*(test(place, choice) for place, choice in enumerate(choices)))


def _same(first: RunResult, second: RunResult, in_order: bool = False) -> bool:
    return first.row_count == second.row_count and same_value(
        whole_of(first), whole_of(second), in_order=in_order
    )


def _is_declared(seen: _Tested, words: Declared, own: _Tested, written: str) -> bool:
    if seen.result and own.result and _same(seen.result, own.result):
        return True
    lines = [written.split("\n")[line - 1] for line in words.lines]
    code, sign = (
        "\n".join(line for line in lines if not line.lstrip().startswith(("#", "--"))),
        seen.choice.sign,
    )
    return bool(sign) and code.lower().count(sign.lower()) > words.replacement.lower().count(sign.lower())


def _in_words(own: _Tested, same: list[_Tested], given: str) -> Assumption:
    """The writer's words, which are in the asker's language, with the run's count."""
    text = own.choice.text
    if len(same) != 1:
        return Assumption(text, own.otherwise, is_declared=True)
    seen = same[0].choice
    stated = set(figures_in(text)) - set(figures_in(given.replace(text, "")))
    if stated - set(figures_in(seen.text)):
        text = seen.text
    elif seen.size and not stated:
        text = f"{text.rstrip('.')} ({seen.size})."
    return Assumption(text, own.otherwise if own.result else same[0].otherwise, text != seen.text)


def _standing_notes(context: Context, chosen: Candidate) -> list[Assumption]:
    notes = [check.detail for check in chosen.failed("limit") if check.name == "forecast" and check.detail]
    # In a short table, the model saw every text as it chose its words.
    is_long = any(context.table(cells.table).table.data.num_rows > MAX_ROWS_BY_EYE for cells in chosen.used)
    if is_long and any(check.name == KEYWORDS for check in chosen.checks):
        notes.append("Texts were picked by the words in them, and not by what they mean.")
    for job in chosen.run.labellings:
        where = f" of {quoted(job.column)}" if job.column else ""
        texts = counted(job.text_count, "different text")
        notes.append(f"A model read {texts}{where}, and labelled each by this instruction: {job.instruction}")
    return list(map(Assumption, notes))
