"""Makes one question's examples: runs each program in the sandbox, and lets the gold answer label it."""

import asyncio
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from typing import Any, Literal

from evals.scoring.scorers import is_right
from finetune.changes import changes_of, inlined
from finetune.examples import UNEXPLAINED, Example, Fault
from finetune.labels import may_differ_in_form_only
from finetune.sources import Task, Written
from graphs.candidate import Feedback, Program
from graphs.checks.appraisal import appraise
from graphs.checks.outcome import Outcome
from graphs.coding.running import facts_of
from graphs.known_table import KnownTable
from graphs.links import link_question
from graphs.question import Question
from graphs.sameness import same_value
from graphs.small.parsing import parse_question
from graphs.small.search.ranking import Reading, rank
from graphs.small.search.scoring import fitted_weights
from graphs.validator.case import case_of
from sandbox.runner import Sandbox

MAX_CHANGES_TRIED = 12
MAX_CODE_CHARACTERS = 320
"""Of a query. Longer ones are rare, and cost as much to train on as several short ones."""
# An unlikely query that gives the gold answer mostly does so by luck, above all for a yes or a no.
LIKELY_ENOUGH, LIKELY_ENOUGH_FOR_A_CLAIM = 0.3, 0.8


@dataclass(frozen=True)
class _Run:
    outcome: Outcome
    right: bool
    fails_checks: bool

    @property
    def value(self) -> Any:
        return self.outcome.result.value


class ExampleMaker:
    def __init__(self, task: Task, known: KnownTable, sandbox: Sandbox, seed: int) -> None:
        self._task, self._known, self._sandbox = task, known, sandbox
        item = task.item
        self._asked = Question(item.question, item.task, context=item.full_context())
        self._question = link_question(self._asked, [known])
        self._rng = Random(f"{seed}:{item.id}")

    async def examples(self, changes: int, *, with_wrong_queries: bool) -> list[Example]:
        """A model's program, or else a correct one. A right one comes with up to `changes` wrong ones."""
        if self._task.written:
            return await self._from_a_model(self._task.written, changes)
        readings = [] if self._task.correct_code else await asyncio.to_thread(self._readings)
        code = self._task.correct_code or self._correct_query(readings)
        correct = await self._run(Program("pandas", code)) if code else None
        if not (correct and correct.right):
            return []
        wrong = []
        for reading in [r for r in readings if with_wrong_queries and not self._is_right(r.value)][:1]:
            run = await self._run(Program("pandas", inlined(reading.query.term.code)))
            if run and self._is_a_mistake(run):
                wrong.append(self._example(run, "search", self._explain(run, correct)))
        wrong += await self._changed(correct, changes - len(wrong))
        return [self._example(correct, "correct", None), *wrong]

    async def _from_a_model(self, written: Written, changes: int) -> list[Example]:
        run = await self._run(written.program)
        if run is None:
            return []
        # The service had the checks that suit this writer, and the scorer had the answer's named parts.
        run = replace(run, right=written.is_right, fails_checks=written.fails_checks)
        if not run.right:
            return [self._example(run, "model", self._explain(run))] if self._is_a_mistake(run) else []
        is_python = written.program.language == "pandas"
        return [self._example(run, "model", None), *await self._changed(run, changes if is_python else 0)]

    async def _changed(self, correct: _Run, count: int) -> list[Example]:
        found: list[Example] = []
        for change in islice(changes_of(correct.outcome.written, self._known, self._rng), MAX_CHANGES_TRIED):
            if len(found) >= count:
                break
            run = await self._run(Program("pandas", change.code))
            if run and self._is_a_mistake(run) and not same_value(run.value, correct.value):
                found.append(self._example(run, "changed", (change.fault, change.reason)))
        return found

    def _readings(self) -> list[Reading]:
        parsed = parse_question(self._asked, [self._known])
        ranking = rank(parsed, self._known, fitted_weights(), with_totals=False)
        readings = ranking.readings() if ranking else []
        return [reading for reading in readings if len(reading.query.term.code) <= MAX_CODE_CHARACTERS]

    def _correct_query(self, readings: list[Reading]) -> str | None:
        for reading in readings:
            least = LIKELY_ENOUGH_FOR_A_CLAIM if isinstance(reading.value, bool) else LIKELY_ENOUGH
            if reading.likelihood >= least and self._is_right(reading.value):
                return inlined(reading.query.term.code)
        return None

    def _is_right(self, value: Any) -> bool:
        return is_right(self._task.scorer, self._task.item, value)

    def _is_a_mistake(self, run: _Run) -> bool:
        return not (run.right or may_differ_in_form_only(run.value, self._task.item.answer))

    async def _run(self, program: Program) -> _Run | None:
        """None for a program that would never reach the validator, as it gives no value."""
        result = await self._sandbox.run(program.language, program.code, [self._known.files])
        if result.failure or result.value is None:
            return None
        facts = facts_of(program)
        outcome = Outcome(
            self._question, [self._known], "agent", program.language, program.code, program, facts, result
        )
        found = appraise(outcome)
        if isinstance(found, Feedback) or found.lacking:
            return None
        return _Run(outcome, self._is_right(result.value), bool(found.failed()))

    def _explain(self, run: _Run, correct: _Run | None = None) -> tuple[Fault, str]:
        """What can be told of a mistake that nobody made on purpose."""
        gold = correct.value if correct else self._task.item.answer
        if isinstance(gold, bool) != isinstance(run.value, bool):
            return "type", "the result is of the wrong kind."
        wanted, given = (len(value) if isinstance(value, list) else 1 for value in (gold, run.value))
        if wanted != given:
            return "count", "some items are missing." if given < wanted else "there are too many items."
        needed = {link.column for link in self._question.links[0].columns if link.named}
        if correct:
            needed = set().union(*correct.outcome.columns_by_table.values())
        if unread := needed.difference(*run.outcome.columns_by_table.values()):
            return "column", f"use {min(unread)!r}."
        return "logic", UNEXPLAINED

    def _example(
        self,
        run: _Run,
        origin: Literal["correct", "changed", "search", "model"],
        why: tuple[Fault, str] | None,
    ) -> Example:
        outcome, written = run.outcome, self._task.written
        assert outcome.result.type is not None
        return Example(
            case=case_of(self._question, [self._known], outcome.written, run.value, outcome.result.type),
            fault=why[0] if why else None,
            reason=why[1] if why else None,
            origin=origin,
            writer=written.writer if written else None,
            fails_checks=run.fails_checks,
            source=self._task.file.parent.name,
            table=self._task.table,
        )
