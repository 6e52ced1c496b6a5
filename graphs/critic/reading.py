"""Has the model read an answer off the rows: the whole table's, or a sub-table's."""

import asyncio
from dataclasses import dataclass, replace

from graphs.candidate import Candidate, Check
from graphs.checks.value_checks import shape_checks
from graphs.coding.attempt import feedback
from graphs.context import Context
from graphs.critic import prompts
from graphs.critic.excerpts import Excerpt, Selection, excerpt_of
from graphs.critic.rules import needs_all_rows
from graphs.critic.state import Ballot
from graphs.critic.stated import answer_in, figures_in, items_in, typed
from graphs.question import Question
from graphs.replies import MODEL_FOUND_NOTHING, declares_lacking
from graphs.schema import DATA_NOTICE, clip, describe_question, schema_budget
from graphs.study import Study
from llms.errors import ContextOverflow
from llms.records import Message, ModelInfo, Reply, Request
from tabular.words import fold

SMALL_MODEL_ROW_TOKENS = 320
SMALL_MODEL_QUESTION_TOKENS = 300
SMALL_MODEL_ADVICE_TOKENS = 60
SMALL_MODEL_REPLY_TOKENS = 40
ADVICE_TOKENS = 600


@dataclass(frozen=True)
class Reader:
    context: Context
    question: Question
    study: Study
    examples: int

    async def read(
        self, selection: Selection, route: str, options: Request, advice: str = ""
    ) -> list[Ballot]:
        """`options` gives n and the temperature. No ballots come of rows that don't fit or don't suffice."""
        model = await self.context.models.info("reasoner")
        tokens = SMALL_MODEL_ROW_TOKENS if model.small else schema_budget(model)
        excerpt = await asyncio.to_thread(excerpt_of, self.context.tables, selection, tokens)
        if excerpt is None or (not excerpt.has_all_rows and needs_all_rows(self.question, self.study.cues)):
            return []
        request = await asyncio.to_thread(self._request, model, excerpt, options, advice)
        try:
            replies = await self.context.complete("reasoner", request)
        except ContextOverflow:
            return []
        whole = excerpt.has_all_rows and not selection.columns
        ballots = await asyncio.to_thread(lambda: [self._ballot(r, excerpt, route, whole) for r in replies])
        return [ballot for ballot in ballots if ballot]

    def _request(self, model: ModelInfo, excerpt: Excerpt, options: Request, advice: str) -> Request:
        task, small = self.question.task, model.small
        instructions = prompts.SMALL_READ[task] if small else prompts.READ
        messages = [Message("system", f"{instructions}\n{DATA_NOTICE}")]
        for position, example in enumerate(prompts.EXAMPLES[task][: self.examples]):
            rows = "" if position else f"{prompts.EXAMPLE_ROWS}\n\n"
            reasoning = "" if small else f"{example.reasoning}\n"
            messages.append(Message("user", rows + example.question))
            messages.append(Message("assistant", f"{reasoning}Answer: {example.answer}"))
        # The rows are there to be read, so notes on which words match them would only cost time.
        unlinked = replace(self.study, tables=(), absent_names=(), absent_years=())
        tokens = SMALL_MODEL_QUESTION_TOKENS if small else schema_budget(model) * 3 // 4
        asked = describe_question(self.question, unlinked, tokens, schema_only=False)
        advice = clip(advice, SMALL_MODEL_ADVICE_TOKENS if small else ADVICE_TOKENS)
        messages.append(Message("user", "\n\n".join(filter(None, [excerpt.text, asked, advice]))))
        if not small:
            return replace(options, messages=messages)
        value = '("true" | "false")' if self.study.cues.types == ("boolean",) else "[^\\n]+"
        grammar = f'root ::= "Answer: " {value}'
        return replace(options, messages=messages, max_tokens=SMALL_MODEL_REPLY_TOKENS, grammar=grammar)

    def _ballot(self, reply: Reply, excerpt: Excerpt, route: str, whole: bool) -> Ballot | None:
        answer = None if reply.cut_off else answer_in(reply.text)
        if answer is None or prompts.NEEDS_ALL_ROWS in answer:
            return None
        if declares_lacking(answer):
            # What a part lacks, the table may hold.
            lacking = MODEL_FOUND_NOTHING
            return Ballot(Candidate("critic", route, lacking=lacking), reply.text) if whole else None
        ballot = stated_ballot(answer, self.study, route)
        if ballot is None:
            return None
        candidate = ballot.candidate
        # Words that are neither marked as the answer nor found in the table are just talk.
        if (
            candidate.type == "text"
            and answer in reply.text[: len(answer) + 4]
            and fold(answer) not in fold(excerpt.cells)
        ):
            return None
        if not excerpt.has_all_rows:
            # The wording gave no sign of a count or a sum, but a figure that stands in no cell is one.
            shown = figures_in(f"{excerpt.cells}\n{self.question.context or ''}")
            if not figures_in(" ".join(ballot.said)) <= shown:
                return None
            detail = "The model read this from some of the rows only."
            candidate = candidate.with_checks(Check("all_rows", False, detail, repairable=False))
        return replace(ballot, candidate=candidate, work=reply.text, rows=excerpt.text)


def stated_ballot(answer: str, study: Study, route: str) -> Ballot | None:
    items = items_in(answer, study.cues.types)
    if not items:
        return None
    stated = typed(items, study.cues.types)
    checks = tuple(shape_checks(study.cues, stated.value, stated.type))
    candidate = Candidate("critic", route, stated.value, stated.type, checks=checks, unit=stated.unit)
    return Ballot(candidate, problem=feedback(candidate.faults, schema_only=False), said=items)
