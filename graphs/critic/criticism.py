"""Judges an answer: by rules first, and then by a model with the prompt for the answer's tool."""

import asyncio
import re
from dataclasses import dataclass

from graphs.candidate import Check
from graphs.context import Context
from graphs.critic import prompts
from graphs.critic.plugins import installed
from graphs.critic.rules import is_numerical
from graphs.critic.settings import Settings
from graphs.critic.state import Ballot
from graphs.prompting import SMALL_MODEL_SCHEMA_TOKENS, ask_about_tables
from graphs.question import Question
from graphs.schema import DATA_NOTICE, clip, describe_question, schema_budget
from graphs.study import Study
from graphs.values import value_text
from llms.errors import ContextOverflow
from llms.records import Message, ModelInfo, Reply, Request

CHECK = "critic"
SUGGESTION_TOKENS = 250
REVIEW_TOKENS = 400
VALUE_TOKENS = 200
SMALL_VERDICT_TOKENS = 40

_SMALL_GRAMMAR = 'root ::= "Verdict: " ("ACCEPT" | "REVISE " [^\\n]+)'
_LABELLED = re.compile(r"\bverdict[\W_]*(accept|revise)(?:e?d)?(?![a-z])", re.IGNORECASE)
_BARE = re.compile(r"^[^\w\n]*(ACCEPT|REVISE|(?i:accept|revise)(?=[^\w\n]*$))(?![A-Za-z])", re.MULTILINE)


@dataclass(frozen=True)
class Verdict:
    accepted: bool
    reason: str
    check: Check | None = None
    suggestion: str | None = None
    """For the next round, in words that a model may see."""


def _rejection(reason: str, suggestion: str | None = None) -> Verdict:
    return Verdict(False, reason, Check(CHECK, False, reason), suggestion)


@dataclass(frozen=True)
class Critic:
    context: Context
    question: Question
    study: Study
    settings: Settings

    async def judge(self, ballot: Ballot, *, is_first_answer: bool = False) -> Verdict:
        candidate = ballot.candidate
        if past := next((check for check in candidate.checks if check.name == CHECK), None):
            return Verdict(past.passed, past.detail or "", suggestion=ballot.problem)
        if candidate.lacking:
            doubted = is_first_answer or bool(ballot.problem)
            return Verdict(not doubted, candidate.lacking, suggestion=ballot.problem)
        if candidate.faults:
            return _rejection(
                f"Sent back, since the check {candidate.faults[0].name} failed.", ballot.problem
            )
        if is_first_answer:
            if candidate.type == "number" or is_numerical(self.question, self.study.cues):
                return _rejection("Numerical reasoning goes to a tool.")
            if not (self.settings.model_critic and self.settings.first_answer_stands):
                return Verdict(False, "The first answer must be confirmed.")
        if not self.settings.model_critic or (self.context.schema_only and ballot.work is None):
            return Verdict(True, "No rule objects.")

        model = await self.context.models.info("reasoner")
        try:
            reply = await self._ask(model, ballot)
        except ContextOverflow:
            reply = Reply("")
        return _verdict(reply, f"Judged by {model.name}", is_first_answer)

    async def _ask(self, model: ModelInfo, ballot: Ballot) -> Reply:
        context, candidate = self.context, ballot.candidate
        tokens = SMALL_MODEL_SCHEMA_TOKENS if model.small else schema_budget(model)
        instructions = prompts.critic_instructions(_review(ballot), self.settings.examples)
        cap, grammar = (SMALL_VERDICT_TOKENS, _SMALL_GRAMMAR) if model.small else (None, None)

        def shown() -> str:
            value = "withheld" if context.schema_only else clip(value_text(candidate.value), VALUE_TOKENS)
            work = f"The work:\n```\n{clip(ballot.work, tokens // 4)}\n```" if ballot.work else ""
            part = f"The part:\n{clip(ballot.rows, tokens // 5)}" if ballot.rows and not saw_all else ""
            return "\n".join(filter(None, [f"The answer, a {candidate.type}: {value}", work, part]))

        def about_its_rows() -> Request:
            asked = describe_question(self.question, self.study, tokens * 3 // 4, schema_only=False)
            user = Message("user", f"{ballot.rows}\n\n{asked}\n\n{shown()}")
            return Request([Message("system", f"{instructions}\n{DATA_NOTICE}"), user], cap, grammar=grammar)

        saw_all = candidate.route == "stated" and ballot.rows
        if saw_all:
            return (await context.complete("reasoner", await asyncio.to_thread(about_its_rows)))[0]
        [reply] = await ask_about_tables(
            context,
            "reasoner",
            self.question,
            self.study,
            instructions=instructions,
            addition=await asyncio.to_thread(shown),
            options=Request([], cap, grammar=grammar),
        )
        return reply


def _review(ballot: Ballot) -> str:
    candidate = ballot.candidate
    if candidate.route in prompts.REVIEWS:
        return prompts.REVIEWS[candidate.route]
    plugin = installed().plugins.get(candidate.route)
    general = prompts.REVIEWS[candidate.program.language] if candidate.program else prompts.OTHER_REVIEW
    return f"{general} {clip(plugin.review, REVIEW_TOKENS)}" if plugin and plugin.review else general


def _verdict(reply: Reply, judge: str, is_first_answer: bool) -> Verdict:
    found = list(_LABELLED.finditer(reply.text)) or list(_BARE.finditer(reply.text))
    if not found:
        # With no suggestion, another round would learn nothing; but the tools are still to be tried.
        reason = f"{judge}, which gave no verdict."
        return Verdict(not is_first_answer, reason, Check(CHECK, False, reason, repairable=False))
    last = found[-1]
    if last[1].upper() == "ACCEPT":
        return Verdict(True, f"{judge}: accepted.", Check(CHECK, True, f"{judge}."))
    after, before = (
        text.strip(" \n*_`:.,-–—") for text in (reply.text[last.end() :], reply.text[: last.start()])
    )
    suggestion = clip(after or before, SUGGESTION_TOKENS) or None
    return _rejection(f"{judge}: {suggestion or 'to be revised'}.", suggestion)
