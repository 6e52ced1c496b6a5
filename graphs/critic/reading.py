"""Has the model read an answer off the rows: the whole table's, or a sub-table's."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphs.asking import Prompt, ask
from graphs.candidate import Candidate, Check
from graphs.checks.appraisal import type_checks
from graphs.context import Context
from graphs.critic import prompts
from graphs.critic.excerpts import Excerpt, Selection, excerpt_of
from graphs.links import LinkedQuestion
from graphs.question import Question
from graphs.replies import MODEL_FOUND_NOTHING, declares_lacking
from graphs.showing import is_shown_whole
from graphs.stated import answer_in, items_in, typed
from graphs.tokens import table_room
from graphs.words import figures_in
from llms.errors import ContextOverflow
from llms.records import Reply, Request
from tabular.words import fold


@dataclass(frozen=True)
class Reader:
    context: Context
    question: LinkedQuestion
    examples: int

    async def read(
        self, selection: Selection, route: str, options: Request, notes: Sequence[str] = ()
    ) -> list[Candidate]:
        """`options` gives n and the temperature. Nothing comes of rows that don't fit or don't suffice."""
        context, question = self.context, self.question
        tokens = table_room(await context.models.info("reasoner"))
        excerpt = await asyncio.to_thread(excerpt_of, context.tables, selection, tokens // 2)
        if excerpt is None:
            return []
        is_whole = excerpt.has_all_rows and not selection.columns
        is_in_view = is_whole and await asyncio.to_thread(
            lambda: all(is_shown_whole(context, known, tokens) for known in context.tables)
        )
        task = "\n".join([prompts.READ, *prompts.worked_examples(question.task, self.examples, "reading")])
        value = '("true" | "false")' if question.required_type == "boolean" else "[^\\n]+"
        rows = "" if is_in_view else f"The rows to read:\n{excerpt.text}"
        try:
            prompt = Prompt(task, notes, rows, grammar=f'root ::= "Answer: " {value}')
            replies = await ask(context, "reasoner", question, prompt, options)
        except ContextOverflow:
            return []
        read = await asyncio.to_thread(
            lambda: [self._candidate(r, excerpt, route, is_whole) for r in replies]
        )
        return [candidate for candidate in read if candidate]

    def _candidate(self, reply: Reply, excerpt: Excerpt, route: str, is_whole: bool) -> Candidate | None:
        answer = None if reply.cut_off else answer_in(reply.text)
        if answer is None or prompts.NEEDS_ALL_ROWS in answer:
            return None
        if declares_lacking(answer):
            # What a part lacks, the table may hold.
            return (
                Candidate("critic", route, work=reply.text, lacking=MODEL_FOUND_NOTHING) if is_whole else None
            )
        candidate = stated_candidate(answer, self.question, route)
        if candidate is None:
            return None
        # Words that are neither marked as the answer nor found in the table are just talk.
        is_unmarked = answer in reply.text[: len(answer) + 4]
        if candidate.type == "text" and is_unmarked and fold(answer) not in fold(excerpt.cells):
            return None
        if not excerpt.has_all_rows:
            # A figure that stands in no cell was counted or added up, over too few rows.
            shown = figures_in(f"{excerpt.cells}\n{self.question.context or ''}")
            if not set(figures_in(" ".join(candidate.said))) <= set(shown):
                return None
            partly = Check.of("all_rows", "limit", "The model read this from some of the rows only.")
            candidate = candidate.with_checks(partly)
        return replace(candidate, work=reply.text if is_whole else f"{excerpt.text}\n\n{reply.text}")


def stated_candidate(answer: str, question: Question, route: str) -> Candidate | None:
    items = items_in(answer, question.required_type)
    if not items:
        return None
    stated = typed(items, question.required_type)
    checks = tuple(type_checks(question, stated.type))
    return Candidate(
        "critic", route, stated.value, stated.type, None, answer, items, checks=checks, unit=stated.unit
    )
