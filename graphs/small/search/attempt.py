"""The search as an attempt at a question."""

import asyncio
import re
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from graphs.candidate import Candidate, Program
from graphs.coding.running import summary_of, try_program
from graphs.context import Context
from graphs.known_table import KnownTable, any_large
from graphs.routing import is_hierarchical
from graphs.small.lacking.suspects import Suspects
from graphs.small.lacking.suspicion import suspicion_of
from graphs.small.parsing import ParsedQuestion
from graphs.small.search.doubts import MAX_UNKNOWN_WORDS
from graphs.small.search.ranking import Ranking, Reading, rank
from graphs.small.search.scoring import fitted_weights
from graphs.small.search.weighing import SearchResult
from graphs.state import Update
from graphs.values import value_text
from tabular.words import contains_phrase, fold

ROUTE = "query"
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


async def search_for(context: Context, parsed: ParsedQuestion) -> SearchResult | None:
    """None where the search doesn't apply: it reads one question against one table that fits in memory."""
    if parsed.earlier or parsed.spans_tables or any_large(context.tables):
        return None
    try:
        return await asyncio.to_thread(_search, context, parsed)
    except (pa.ArrowException, OverflowError) as error:  # Such as a time zone that doesn't exist.
        context.journal.add("search", f"Left out, as a column can't be read: {type(error).__name__}.")
        return None


class Rankings(NamedTuple):
    plain: Ranking
    owned: Ranking
    """As if the names that the table lacks were its owner's, since a table seldom says whose it is."""


def rankings_for(parsed: ParsedQuestion, known: KnownTable, *, with_totals: bool) -> Rankings | None:
    around = fold(parsed.context or "")
    introduced = [name for name in parsed.cues.names if contains_phrase(around, fold(name))]

    def ranking(owners: tuple[str, ...]) -> Ranking | None:
        described = replace(known, caption=" ".join([known.caption or "", *introduced, *owners]))
        return rank(parsed, described, fitted_weights(), with_totals=with_totals)

    plain = ranking(())
    if plain is None:
        return None
    return Rankings(plain, (ranking(parsed.absent_names) if parsed.absent_names else None) or plain)


def _search(context: Context, parsed: ParsedQuestion) -> SearchResult | None:
    known = context.table(parsed.links[0].table)
    rankings = rankings_for(parsed, known, with_totals=known is context.tables[0])
    if rankings is None:
        return None
    suspicion = suspicion_of(Suspects(rankings.owned, parsed, known, is_report=is_a_report(known)))

    def result(ranking: Ranking, is_absent: bool) -> SearchResult:
        found = SearchResult.of(ranking, is_absent or bool(parsed.absent_years), suspicion)
        # Unknown words say nothing of the table where the context explains them, or the language is foreign.
        is_foreign = ranking.wording.ask == "bare" or ranking.unknown.bit_count() > MAX_UNKNOWN_WORDS
        return found.unsure_of_lacking() if parsed.context or is_foreign else found

    if not parsed.absent_names:
        return result(rankings.plain, False)
    if (owned := result(rankings.owned, False)).picks_one_cell:
        return owned
    found = result(rankings.plain, True)
    # In a report, SMART tells an owner's name from a missing row's better than the search does.
    return found.unsure_of_lacking() if is_a_report(known) else found


async def best_query(context: Context, parsed: ParsedQuestion, found: SearchResult) -> Update:
    if not found.readings:
        return {"candidates": [], "summary": "No query fits the question."}
    update = await run_query(context, parsed, found.readings[0])
    for reading in found.readings[1:2]:
        update["summary"] += f" Next, at {reading.likelihood:.2f}: {value_text(reading.value)[:80]}."
    return update


async def run_query(context: Context, parsed: ParsedQuestion, reading: Reading) -> Update:
    """In the sandbox, like any program."""
    table = parsed.links[0].table
    code = f"df = tables[{table!r}]\n" * (table != context.tables[0].name) + reading.query.term.code
    tried = await try_program(context, parsed, Program("pandas", code), "search", ROUTE)
    return {
        # Its program quotes cells, which no model may have seen.
        "candidates": [replace(tried, work="")] if isinstance(tried, Candidate) else [],
        "summary": f"{code}\n{summary_of(tried)[:200]}, at {reading.likelihood:.2f}.",
    }


def is_a_report(known: KnownTable) -> bool:
    """It has a hierarchy, or it sets labelled rows against years, as a financial statement does."""
    columns = known.table.description.columns
    dated = [column for column in columns if column.type != "text" and _YEAR.search(column.name)]
    return is_hierarchical(known) or 2 * len(dated) >= len(columns) > 1
