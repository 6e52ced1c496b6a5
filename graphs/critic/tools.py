"""The tool library: each tool turns the question and the critic's objections into n candidates."""

import asyncio
import json
import uuid
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, cast, get_args

from graphs.asking import Prompt, ask, earlier_try
from graphs.candidate import Candidate, Feedback
from graphs.coding.forms import Form, language_of
from graphs.coding.running import try_draft
from graphs.coding.writer import MAX_CODE_CHARACTERS, Assignment, Draft, runnable, write_programs
from graphs.context import Context
from graphs.critic import prompts
from graphs.critic.excerpts import Selection
from graphs.critic.plugins import Job, JobTable, PluginFault, installed, report
from graphs.critic.reading import Reader, stated_candidate
from graphs.critic.settings import NO_TOOL, Settings
from graphs.critic.subtable import selections
from graphs.links import LinkedQuestion
from graphs.replies import code_in
from graphs.state import STOPS
from graphs.stated import MAX_ANSWER_CHARACTERS
from graphs.values import value_text
from llms.errors import BudgetSpent, ModelUnavailable
from llms.records import Request

SMALL_MODEL_PLUGIN_TOKENS = 512


@dataclass
class ToolRun:
    """One tool's part in one round."""

    name: str
    context: Context
    question: LinkedQuestion
    settings: Settings
    objections: list[Feedback]
    """To the answers so far. Every tool hears them, since a misread question misleads them all."""
    last_failure: Feedback | None
    found: list[Candidate] = field(default_factory=list)
    failure: Feedback | None = None
    """A program that gave no value."""
    fault: str | None = None
    """Why a plug-in gave nothing. No model sees it."""
    stop: Exception | None = None

    async def run(self) -> None:
        try:
            async with self.context.budget.deadline():
                await self._propose()
        except STOPS as error:
            self.stop = error

    @property
    def summary(self) -> str:
        found = Counter(candidate.lacking or value_text(candidate.value)[:60] for candidate in self.found)
        nothing = self.failure.problem[:150] if self.failure else "no answer"
        given = ", ".join(f"{text} ({count})" for text, count in found.most_common(3)) or nothing
        return self.fault or f"{self.name}: {given.removesuffix('.')}."

    @property
    def _options(self) -> Request:
        return Request([], n=self.settings.n, temperature=self.settings.temperature)

    @property
    def _feedback(self) -> list[Feedback]:
        return [*self.objections[::-1], *filter(None, [self.last_failure])]

    async def _propose(self) -> None:
        reader, notes = (
            Reader(self.context, self.question, self.settings.examples),
            [*map(earlier_try, self._feedback)],
        )
        if self.name in get_args(Form):
            await self._write_code(cast(Form, self.name))
        elif self.name == NO_TOOL:
            self.found += await reader.read(Selection(), self.name, self._options, notes)
        elif self.name == "subtable":
            for selection, n in (await selections(reader, self._options, notes)).items():
                self.found += await reader.read(selection, self.name, replace(self._options, n=n), notes)
        else:
            await self._call_plugin()

    async def _write_code(self, form: Form) -> None:
        settings = self.settings
        examples = "\n".join(
            prompts.worked_examples(self.question.task, settings.examples, language_of(form))
        )
        notes = [examples] if examples else []
        assignment = Assignment(
            self.question, form, notes, self._feedback, False, settings.n, settings.temperature
        )
        await self._try_all(await write_programs(self.context, assignment))

    async def _try_all(self, drafts: list[Draft]) -> None:
        """A program that was written several times runs once, and votes each time."""
        counts = Counter(drafts)
        tries = (try_draft(self.context, self.question, draft, "critic", self.name) for draft in counts)
        for found, count in zip(await asyncio.gather(*tries), counts.values(), strict=True):
            if isinstance(found, Feedback):
                self.failure = found
            else:
                self.found += [replace(found, id=uuid.uuid4().hex) for _ in range(count)]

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
            if candidate := await asyncio.to_thread(stated_candidate, answer, self.question, self.name):
                self.found.append(candidate)
        await self._try_all([item for item in proposed if isinstance(item, Draft)])

    def _job(self) -> Job:
        suggestions = tuple(dict.fromkeys(feedback.problem for feedback in self._feedback))

        async def ask_model(instructions: str) -> list[str]:
            prompt = Prompt(instructions, suggestions, small_reply_tokens=SMALL_MODEL_PLUGIN_TOKENS)
            replies = await ask(self.context, "coder", self.question, prompt, self._options)
            return [reply.text for reply in replies if not reply.cut_off]

        tables = tuple(
            JobTable(known.name, known.caption, known.partial, known.table.data, known.table.totals)
            for known in self.context.tables
        )
        asked = self.question
        return Job(asked.text, asked.task, asked.context, tables, suggestions, self.settings.n, ask_model)


def _proposed(proposal: Any) -> Draft | str:
    """A plug-in's program, or its value in the words that a model would use."""
    fields = proposal if isinstance(proposal, Mapping) else {}
    if fields.get("language") in ("pandas", "sql") and isinstance(fields.get("code"), str):
        if len(fields["code"]) > MAX_CODE_CHARACTERS:
            raise PluginFault(f"a program is longer than {MAX_CODE_CHARACTERS} characters")
        code = code_in(fields["code"])
        return Draft(code, runnable(fields["language"], code))
    if isinstance(value := fields.get("value"), str | int | float | list):
        answer = value if isinstance(value, str) else json.dumps(value, allow_nan=False)
        if len(answer) > MAX_ANSWER_CHARACTERS:
            raise PluginFault(f"a value is longer than {MAX_ANSWER_CHARACTERS} characters")
        return answer
    raise PluginFault('a proposal needs "code" and a "language" of pandas or sql, or else a "value"')
