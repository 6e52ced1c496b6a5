"""Finds the tables for a question that came with none: by a search, and then by a model or by words."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from app.charts.requests import chart_request
from app.feedback import rejections_on
from app.finding.asking import Group, Reply, model_choice
from app.finding.candidates import MAX_DESCRIBED, Candidates, candidates_among, kind_in
from app.finding.choosing import Choice, choose_tables, sought_for
from app.finding.entry import layout_of
from app.finding.meanings import Meanings
from app.finding.right_table import fits_as_well
from app.finding.selecting import NOTHING_FITS, selection_of
from app.fingerprints import digest
from app.posing import Posed
from app.stacks import MAX_STACKED
from app.storage.records import Scope, Selection
from app.teaching.definitions import sharing_words
from graphs.context import Context
from llms.errors import BudgetSpent, ContextOverflow

if TYPE_CHECKING:
    from app.storage.store import Store

# One to choose, and two for the attempts.
MIN_CALLS = 3
MAX_EXPANDING_DEFINITIONS = 3
_UNSURE = "What was read comes near to what the question asks about, but it may be the wrong table."
_TAKEN_TOGETHER = (
    "The question singles out none of the tables that have these columns, so all were read as one."
)


@dataclass(frozen=True)
class Finder:
    store: "Store"
    meanings: Meanings
    posed: Posed
    scope: Scope

    async def by_words(self) -> Posed:
        """For a model that is too weak or too slow to choose, or that gave no choice."""
        posed, tables = self.posed, self.store.tables
        anew = posed.fields.search or bool(posed.collection)
        sought, scope = await asyncio.to_thread(
            sought_for, tables, self._text, self.scope, posed.before, anew=anew
        )
        sense = await self.meanings.sense_of(self.store, sought)
        choice = await asyncio.to_thread(choose_tables, tables, self._text, sought, scope, sense)
        together = await asyncio.to_thread(self._parts_of_a_whole, choice) if scope.collection else None
        return replace(posed, choice=together or choice, sought=sought)

    async def by_model(self, context: Context, cache_key: str | None, cache_seconds: float) -> Posed:
        """`cache_key` stands for the service and its models, where an earlier choice may serve again."""
        posed = replace(self.posed, sought=self._text)
        candidates = await self._candidates(self._queries())
        if not candidates.shown:
            return replace(posed, choice=NOTHING_FITS)
        question = await asyncio.to_thread(rejections_on, posed, self.store.answers)
        key = cache_key and digest(cache_key, asdict(question), self._what_is_offered(candidates))
        if key and posed.fields.cache:
            earlier = await asyncio.to_thread(self.store.answers.selection, key, cache_seconds)
            if earlier:
                return replace(posed, choice=earlier, choice_key=key)
        if context.budget.calls_left < MIN_CALLS:
            return await self.by_words()
        choose = partial(
            model_choice, context, question, set(self._earlier_ids), may_stack=bool(self.scope.collection)
        )
        try:
            has_more = len(candidates.described) == MAX_DESCRIBED
            reply = await choose(candidates, may_search=has_more)
            if reply and reply.search and has_more and context.budget.calls_left >= MIN_CALLS:
                key = None  # It knows nothing of the tables that this search finds.
                reply = await choose(await self._candidates([reply.search]), may_search=False)
        except (BudgetSpent, ContextOverflow):
            reply = None
        if reply is None:
            return await self.by_words()
        kinds = {layout_of(group.tables[0].table) for group in reply.groups if group.is_whole_kind}
        key = key if kinds <= candidates.kinds.keys() else None
        return replace(posed, choice=await asyncio.to_thread(self._selected, reply), choice_key=key)

    def _what_is_offered(self, candidates: Candidates) -> object:
        ids = [[each.table.id for each in some] for some in (candidates.shown, *candidates.kinds.values())]
        return ids, self._earlier_ids, self.scope.metadata, self.scope.collection and self.scope.collection.id

    @property
    def _text(self) -> str:
        return chart_request(self.posed.fields.question, self.posed.fields.chart, ()).question

    @property
    def _earlier_ids(self) -> list[str]:
        earlier = self.posed.before.answer.tables if self.posed.before else []
        return [id for table in earlier for id in table.stacked or [table.id]]

    def _queries(self) -> list[str]:
        """The question alone, with the turns before it, and with the definitions of its terms."""
        text, collection = self._text, self.scope.collection
        additions = [
            [turn.question for turn in reversed(self.posed.question.earlier)],
            sharing_words(text, collection.definitions)[:MAX_EXPANDING_DEFINITIONS] if collection else [],
        ]
        return [text, *("\n".join([text, *more]) for more in additions if more)]

    async def _candidates(self, queries: Sequence[str]) -> Candidates:
        tables, senses = (
            self.store.tables,
            [await self.meanings.sense_of(self.store, each) for each in queries],
        )

        def gather() -> Candidates:
            rankings = [
                tables.ranking(text, self.scope, sense) for text, sense in zip(queries, senses, strict=True)
            ]
            return candidates_among(tables, self.scope, rankings, self._earlier_ids)

        return await asyncio.to_thread(gather)

    def _selected(self, reply: Reply) -> Selection:
        groups, doubts = [], [_UNSURE] * reply.is_unsure
        for group in reply.groups:
            if group.is_whole_kind:
                kind = kind_in(self.store.tables, self.scope, layout_of(group.tables[0].table))
                if len(kind) > MAX_STACKED:
                    doubts.append(
                        f"Over {MAX_STACKED} tables have these columns, and only the newest were read."
                    )
                group = Group(kind[:MAX_STACKED], is_whole_kind=True)
            groups.append(group)
        read = {stored.table.id for group in groups for stored in group.tables}
        rivals = [stored.table for stored in reply.rivals if stored.table.id not in read][:3]
        doubts += [fits_as_well(rivals)] if rivals else []
        return selection_of(self.store, groups, " ".join(doubts) or None, [table.id for table in rivals])

    def _parts_of_a_whole(self, choice: Choice) -> Selection | None:
        """In a collection, tables with the same columns that the question's words don't tell apart."""
        if not choice.tables:
            return None
        best = choice.tables[0]
        kind = kind_in(self.store.tables, self.scope, layout_of(best.table))
        alike = [one for one in choice.tables if one.headers == best.headers]
        if len(alike) < 2 or len(kind) > MAX_STACKED or any(one.words != best.words for one in choice.tables):
            return None
        return selection_of(self.store, [Group(kind, is_whole_kind=True)], _TAKEN_TOGETHER)
