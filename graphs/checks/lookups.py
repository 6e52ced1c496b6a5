"""Tells a look-up of a row label, a name or a title from a search for what free text means."""

import re

import pyarrow.compute as pc

from graphs.checks.outcome import Outcome
from graphs.coding.facts import Search
from graphs.known_table import MAX_ROWS_BY_EYE, KnownTable
from tabular.words import fold

MAX_TEXTS_OF_A_NAME = 3
MIN_WORDS_IF_UNSEEN = 3
"""Two words, such as "too late", can be a guess that makes up most of a short message."""
_TALLIES = {"sum", "mean", "median", "count", "any", "distinct", "group"}
_ESCAPES_AND_ANCHORS = re.compile(r"\(\?i\)|\\b|\\(?=\W)|^\^|\$$")


def guesses_among(searches: list[Search], outcome: Outcome, free: set[str]) -> list[Search]:
    """The searches that pick texts of the `free` columns by a word which may stand for their meaning."""
    tables = [outcome.table(name) for name in outcome.columns_by_table]
    if any(known.table.is_large for known in tables):
        return searches
    # Only then were all the texts before the model as it chose its words.
    is_seen = not outcome.schema_only and all(k.table.data.num_rows <= MAX_ROWS_BY_EYE for k in tables)
    picks_rows = is_seen and not outcome.facts.operations & _TALLIES
    read = set().union(*outcome.columns_by_table.values())
    guesses, picked = [], set()
    for search in searches:
        columns = free & {search.column} or free
        if picks_rows and _only_label_the_value(columns, outcome, tables):
            continue
        for phrase in _phrases(search.pattern):
            found = _texts_holding(phrase, columns, tables)
            if not found and search.column not in free and _texts_holding(phrase, read - free, tables):
                continue
            if not _is_name(phrase, found, is_seen):
                guesses.append(search)
                picked.add(frozenset(found))
    finds_one_text = len(picked) == 1 and len(picked.pop()) == 1
    is_lookup = picks_rows and finds_one_text and outcome.result.type not in ("list", "table")
    return [] if is_lookup else guesses


def _only_label_the_value(columns: set[str], outcome: Outcome, tables: list[KnownTable]) -> bool:
    """As a report's row labels and section headings do, when a figure is read from beside them."""
    described = [column for known in tables for column in known.contents.columns.values()]
    types = {part.type for part in outcome.result.parts} or {outcome.result.type}
    return (
        types <= {"number", "boolean"}
        and any(read - columns for read in outcome.columns_by_table.values())
        and all(column.role == "label" for column in described if column.name in columns)
    )


def _phrases(pattern: str | None) -> list[str]:
    """A model's pattern is never run here. Whatever syntax is left finds no text, and so stays a guess."""
    return [_ESCAPES_AND_ANCHORS.sub("", one).strip() for one in re.split(r"[|%]", pattern or "")]


def _texts_holding(phrase: str, columns: set[str], tables: list[KnownTable]) -> set[str]:
    """Stops once they are too many for a name."""
    found: set[str] = set()
    for known in tables:
        for name in columns.intersection(known.contents.columns) if phrase else ():
            if known.contents.columns[name].type != "text":
                continue
            for frame in (known.table.data, known.table.totals):
                texts = pc.unique(frame[name]).cast("large_string")
                holding = texts.filter(pc.match_substring(texts, phrase, ignore_case=True))
                found.update(holding[: MAX_TEXTS_OF_A_NAME + 1].to_pylist())
    return found


def _is_name(phrase: str, found: set[str], is_seen: bool) -> bool:
    """A name is most of each cell that holds it, or opens it: "Ann Lind (captain)", "Ullevi, Gothenburg"."""
    name = fold(phrase)
    length = len(name.split())

    def is_named(text: str) -> bool:
        is_most = 2 * length >= len(text.split())
        opens = is_seen and text.startswith(name) and (length > 1 or len(found) == 1)
        return opens or (is_most and (is_seen or length >= MIN_WORDS_IF_UNSEEN))

    return 0 < len(found) <= MAX_TEXTS_OF_A_NAME and all(is_named(fold(text)) for text in found)
