"""The search as an attempt at a question, and as a judge of the values that other attempts find."""

import asyncio
import math
import re
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa

from graphs.agreement import Group
from graphs.candidate import Candidate, Check, Program
from graphs.coding.running import summary_of, try_program
from graphs.context import Context
from graphs.known_table import KnownTable, any_large
from graphs.routing import is_hierarchical
from graphs.sameness import same_value
from graphs.small.parsing import ParsedQuestion
from graphs.small.search.doubts import MAX_UNKNOWN_WORDS, doubts_about, ignored_cues
from graphs.small.search.ranking import Ranking, Reading, rank
from graphs.small.search.scoring import fitted_weights
from graphs.state import Update
from graphs.values import value_text
from tabular.words import contains_phrase, fold

ROUTE = "query"
CHECK = "likely"
# The least probability at which a value may be verified. See docs/search.md for how it was chosen.
LIKELY = 0.6
# The chance that a value which no query gives is the answer, when the answer is beyond the queries.
GUESS = 0.1
SURELY_LACKING = 0.8
# The share of its probability that a query keeps when it ignores a cue. The rest goes to `beyond`.
KEPT_IF_CUE_IGNORED = 0.25
# How much likelier a value is for having been found by another method than the search.
ODDS_IF_CLEAN, ODDS_IF_DOUBTED, ODDS_IF_FAULTY = 15.0, 5.0, 1.5
_OWN_CHECKS = (CHECK, "whole_question")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


@dataclass(frozen=True)
class SearchResult:
    """What the search makes of one question."""

    ranking: Ranking
    readings: list[Reading]
    beyond: float
    lacking: float
    names_something_absent: bool

    @classmethod
    def of(cls, ranking: Ranking, names_something_absent: bool) -> Self:
        cues = ranking.wording.cues
        wants_groups = cues.wants_table and not cues.item_count
        readings = [
            replace(reading, likelihood=reading.likelihood * KEPT_IF_CUE_IGNORED)
            if ignored_cues(reading.query, ranking.wording)
            else reading
            for reading in ranking.readings()
            if not wants_groups or isinstance(reading.value, dict)
        ]
        readings.sort(key=lambda reading: -reading.likelihood)
        lacking = ranking.shares()[-1]
        beyond = max(1 - lacking - sum(reading.likelihood for reading in readings), 0.0)
        return cls(ranking, readings, beyond, lacking, names_something_absent)

    @property
    def picks_one_cell(self) -> bool:
        return any(
            best.query.operations == ("cell",) and best.query.term.compute()[1] == "one row"
            for best in self.readings[:1]
        )

    def unsure_of_lacking(self) -> Self:
        return replace(self, beyond=self.beyond + self.lacking, lacking=0.0)

    def likelihood(self, candidate: Candidate) -> float:
        if candidate.lacking:
            # A small model's filter may match nothing by its own fault, but an absent name is a fact.
            return 1.0 if self.names_something_absent else self.lacking
        return sum(
            reading.likelihood for reading in self.readings if same_value(reading.value, candidate.value)
        )

    def checked(self, candidate: Candidate) -> Candidate:
        if candidate.lacking or any(check.name == CHECK for check in candidate.checks):
            return candidate
        likelihood = self.likelihood(candidate)
        detail = f"The query search gives this value a probability of {min(likelihood, 0.99):.2f}."
        checks = [Check(CHECK, likelihood >= LIKELY, detail, "limit")]
        for reading in [r for r in self.readings if same_value(r.value, candidate.value)][:1]:
            doubts = " ".join(list(doubts_about(reading.query, self.ranking))[:2])
            checks.append(Check("whole_question", not doubts, doubts or None, "limit"))
        return candidate.with_checks(*checks)

    def weight(self, group: Group) -> float:
        """A value's probability, raised by the best attempt of each other method that gave it."""
        if group[0].lacking:
            return self.likelihood(group[0])
        odds: dict[str, float] = {}
        for candidate in (member for member in group if member.method != "search"):
            doubted = any(check.name not in _OWN_CHECKS for check in candidate.failed())
            sound = candidate.program and candidate.is_sound
            own = ODDS_IF_FAULTY if not sound else ODDS_IF_DOUBTED if doubted else ODDS_IF_CLEAN
            method = "trace" if candidate.route == "trace" else "code"
            odds[method] = max(odds.get(method, 0), own)
        is_too_little = self.ranking.wording.cues.wants_table and all(c.type != "table" for c in group)
        guessed = 0.0 if is_too_little else GUESS * self.beyond
        return (self.likelihood(group[0]) + guessed) * math.prod(odds.values())


async def search_for(context: Context, parsed: ParsedQuestion) -> SearchResult | None:
    """None where the search doesn't apply: it reads one question against one table that fits in memory."""
    if parsed.earlier or parsed.spans_tables or any_large(context.tables):
        return None
    try:
        return await asyncio.to_thread(_search, context, parsed)
    except (pa.ArrowException, OverflowError) as error:  # Such as a time zone that doesn't exist.
        context.journal.add("search", f"Left out, as a column can't be read: {type(error).__name__}.")
        return None


def _search(context: Context, parsed: ParsedQuestion) -> SearchResult | None:
    known = context.table(parsed.links[0].table)

    is_first, around = known is context.tables[0], fold(parsed.context or "")
    introduced = [name for name in parsed.cues.names if contains_phrase(around, fold(name))]

    def search(owners: tuple[str, ...]) -> SearchResult | None:
        described = replace(known, caption=" ".join([known.caption or "", *introduced, *owners]))
        ranking = rank(parsed, described, fitted_weights(), with_totals=is_first)
        if ranking is None:
            return None
        is_absent = bool(parsed.absent_years or (parsed.absent_names and not owners))
        found = SearchResult.of(ranking, is_absent)
        # Unknown words say nothing of the table where the context explains them, or the language is foreign.
        if around or ranking.wording.ask == "bare" or ranking.unknown.bit_count() > MAX_UNKNOWN_WORDS:
            return found.unsure_of_lacking()
        return found

    # A table seldom says whose it is. Where the other words pick one cell, an absent name may be its owner's.
    owned = search(parsed.absent_names) if parsed.absent_names else None
    if owned and owned.picks_one_cell:
        return owned
    found = search(())
    # In a report, SMART tells an owner's name from a missing row's better than the search does.
    return found.unsure_of_lacking() if found and owned and is_a_report(known) else found


async def best_query(context: Context, parsed: ParsedQuestion, found: SearchResult) -> Update:
    """Runs the likeliest query in the sandbox like any program."""
    if found.lacking >= SURELY_LACKING and found.ranking.unknown:
        unknown = found.ranking.wording.text_of(found.ranking.unknown)
        reason = f"The table says nothing of these words of the question: {unknown}."
        return {"candidates": [Candidate("search", ROUTE, lacking=reason)], "summary": reason}
    if not found.readings:
        return {"candidates": [], "summary": "No query fits the question."}
    best, table = found.readings[0], parsed.links[0].table
    code = f"df = tables[{table!r}]\n" * (table != context.tables[0].name) + best.query.term.code
    tried = await try_program(context, parsed, Program("pandas", code), "search", ROUTE)
    others = "".join(
        f" Next, at {r.likelihood:.2f}: {value_text(r.value)[:80]}." for r in found.readings[1:2]
    )
    return {
        # Its program quotes cells, which no model may have seen.
        "candidates": [replace(tried, work="")] if isinstance(tried, Candidate) else [],
        "summary": f"{code}\n{summary_of(tried)[:200]}, at {best.likelihood:.2f}.{others}",
    }


def is_a_report(known: KnownTable) -> bool:
    """It has a hierarchy, or it sets labelled rows against years, as a financial statement does."""
    columns = known.table.description.columns
    dated = [column for column in columns if column.type != "text" and _YEAR.search(column.name)]
    return is_hierarchical(known) or 2 * len(dated) >= len(columns) > 1
