"""The tool library: each tool turns the question and the critic's advice into n ballots."""

import asyncio
import json
import uuid
from collections import Counter
from collections.abc import Awaitable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, TypeVar, cast, get_args

from graphs.candidate import Program
from graphs.coding.attempt import try_draft
from graphs.coding.forms import Form, language_of
from graphs.coding.writer import MAX_CODE_CHARACTERS, Draft, Setback, write_programs
from graphs.context import Context
from graphs.critic import prompts
from graphs.critic.excerpts import Selection
from graphs.critic.plugins import Job, JobTable, PluginFault, installed, report
from graphs.critic.reading import Reader, stated_ballot
from graphs.critic.settings import NO_TOOL, Settings
from graphs.critic.state import Advice, Ballot
from graphs.critic.stated import MAX_ANSWER_CHARACTERS
from graphs.critic.subtable import selections
from graphs.prompting import ask_about_tables
from graphs.question import Question
from graphs.replies import code_in
from graphs.study import Study
from graphs.values import value_text
from llms.errors import BudgetSpent, ModelUnavailable
from llms.records import Request

_T = TypeVar("_T")


async def all_of(work: Iterable[Awaitable[_T]]) -> list[_T]:
    """In parallel. An error is raised as it is, once the others have finished and kept what they found."""
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


@dataclass
class ToolRun:
    """One tool's part in one round."""

    name: str
    context: Context
    question: Question
    study: Study
    settings: Settings
    advice: Advice
    ballots: list[Ballot] = field(default_factory=list)
    setback: Setback | None = None
    """A program that gave no value."""
    fault: str | None = None
    """Why a plug-in gave nothing. No model sees it."""

    async def run(self) -> None:
        if self.name in get_args(Form):
            await self._write_code(cast(Form, self.name))
        elif self.name == NO_TOOL:
            await self._read(Selection(), self.settings.n)
        elif self.name == "subtable":
            chosen = await selections(self._reader, self._options, "\n".join(self._suggestions))
            await all_of(self._read(selection, n) for selection, n in chosen.items())
        else:
            await self._call_plugin()

    @property
    def summary(self) -> str:
        found = Counter(b.candidate.lacking or value_text(b.candidate.value)[:60] for b in self.ballots)
        nothing = self.setback.problem[:150] if self.setback else "no answer"
        given = ", ".join(f"{text} ({count})" for text, count in found.most_common(3)) or nothing
        return self.fault or f"{self.name}: {given.removesuffix('.')}."

    @property
    def _options(self) -> Request:
        return Request([], n=self.settings.n, temperature=self.settings.temperature)

    @property
    def _reader(self) -> Reader:
        return Reader(self.context, self.question, self.study, self.settings.examples)

    @property
    def _suggestions(self) -> list[str]:
        own = self.advice.setbacks.get(self.name)
        return list(dict.fromkeys([*([own.problem] if own else []), *self.advice.suggestions]))

    def _cast(self, ballot: Ballot) -> None:
        self.context.journal.keep(ballot.candidate)
        self.ballots.append(ballot)

    async def _read(self, selection: Selection, n: int) -> None:
        options, advice = replace(self._options, n=n), "\n".join(self._suggestions)
        for ballot in await self._reader.read(selection, self.name, options, advice):
            self._cast(ballot)

    async def _write_code(self, form: Form) -> None:
        own = self.advice.setbacks.get(self.name)
        notes = [text for text in self.advice.suggestions if not own or text != own.problem]
        # A small model has worked examples in any case.
        if not (await self.context.models.info("coder")).small:
            notes = [f"A reviewer of an earlier attempt said: {text}" for text in notes]
            notes.append(
                prompts.worked_examples(self.question.task, self.settings.examples, language_of(form))
            )
        drafts = await write_programs(
            self.context,
            self.question,
            self.study,
            form,
            guidance="\n".join(filter(None, notes)),
            setbacks=[own] if own else [],
            n=self.settings.n,
            temperature=self.settings.temperature,
        )
        await self._try_all(drafts)

    async def _try_all(self, drafts: list[Draft]) -> None:
        await all_of(self._try(draft, count) for draft, count in Counter(drafts).items())
        # Programs finish in any order, and a tie must not depend on which came first.
        written = [draft.written for draft in drafts]
        self.ballots.sort(key=lambda ballot: written.index(ballot.work) if ballot.work in written else -1)

    async def _try(self, draft: Draft, count: int) -> None:
        """A program that was written several times runs once, and votes each time."""
        attempt = await try_draft(self.context, self.question, self.study, draft, "critic", self.name)
        if attempt.candidate is None:
            self.setback = attempt.setback
            return
        for _ in range(count):
            self._cast(
                Ballot(replace(attempt.candidate, id=uuid.uuid4().hex), draft.written, attempt.problem)
            )

    async def _call_plugin(self) -> None:
        tool, seconds = installed().plugins[self.name].tool, self.context.switches.critic.plugin_seconds
        try:
            async with asyncio.timeout(seconds):
                proposals = await tool.propose(self._job())
            proposed = [_proposed(proposal) for proposal in islice(proposals or (), self.settings.n)]
        except (BudgetSpent, ModelUnavailable):
            raise
        except (Exception, SystemExit) as error:
            self.fault = report(self.name, "failed", error)
            return
        for answer in (item for item in proposed if isinstance(item, str)):
            if ballot := await asyncio.to_thread(stated_ballot, answer, self.study, self.name):
                self._cast(ballot)
        await self._try_all([item for item in proposed if isinstance(item, Draft)])

    def _job(self) -> Job:
        async def ask(instructions: str) -> list[str]:
            replies = await ask_about_tables(
                self.context,
                "coder",
                self.question,
                self.study,
                instructions=instructions,
                addition="\n".join(self._suggestions),
                options=self._options,
            )
            return [reply.text for reply in replies if not reply.cut_off]

        tables = tuple(
            JobTable(known.name, known.caption, known.partial, known.table.data, known.table.totals)
            for known in self.context.tables
        )
        asked = self.question
        return Job(
            asked.text, asked.task, asked.context, tables, tuple(self._suggestions), self.settings.n, ask
        )


def _proposed(proposal: Any) -> Draft | str:
    """A plug-in's program, or its value in the words that a model would use."""
    fields = proposal if isinstance(proposal, Mapping) else {}
    if fields.get("language") in ("pandas", "sql") and isinstance(fields.get("code"), str):
        if len(fields["code"]) > MAX_CODE_CHARACTERS:
            raise PluginFault(f"a program is longer than {MAX_CODE_CHARACTERS} characters")
        code = code_in(fields["code"])
        return Draft(code, Program(fields["language"], code))
    if isinstance(value := fields.get("value"), str | int | float | list):
        answer = value if isinstance(value, str) else json.dumps(value, allow_nan=False)
        if len(answer) > MAX_ANSWER_CHARACTERS:
            raise PluginFault(f"a value is longer than {MAX_ANSWER_CHARACTERS} characters")
        return answer
    raise PluginFault('a proposal needs "code" and a "language" of pandas or sql, or else a "value"')
