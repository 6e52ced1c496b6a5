"""Finds a program that sorts free text by keywords. Two attempts can guess the same wrong ones."""

import re
from collections.abc import Iterator

from graphs.candidate import KEYWORDS, Check
from graphs.checks.lookups import guesses_among
from graphs.checks.outcome import Outcome
from tabular.words import fold

_REGEX_SYNTAX = re.compile(r"\\[A-Za-z]|\[[^\]]*\]|\(\?P?<\w+>|\(\?[a-z]+")
_WORD = re.compile(r"[^\W\d_]{3,}|[^\W\d_\x00-\u0e00]+")
_QUOTED = re.compile(r"""["“«`]([^"”»`]+)["”»`]|(?<!\w)['‘]([^'’]+)['’]""")
# So that "delivered" is found in "delivery".
_SHARED_START = 5


def keyword_checks(outcome: Outcome) -> Iterator[Check]:
    facts, question = outcome.facts, outcome.question
    free = {
        name
        for table, columns in outcome.columns_by_table.items()
        for name in columns.intersection(outcome.table(table).contents.free_text)
    }
    if not free:
        return
    known = {name for table in outcome.tables for name in table.contents.columns}
    searches = [search for search in facts.searches if search.column in free or search.column not in known]
    searches = guesses_among(searches, outcome, free)
    patterns = {search.pattern for search in searches if search.pattern is not None}
    if any(search.pattern is None for search in searches):
        patterns |= facts.listed_strings - known
    words = {word for pattern in patterns for word in _WORD.findall(fold(_REGEX_SYNTAX.sub(" ", pattern)))}
    quoted = fold(" ".join(map("".join, _QUOTED.findall(question.text))))
    if all(word in quoted for word in words):
        return
    column = min(free & {search.column for search in searches} or free)
    yield Check.of(
        KEYWORDS,
        "doubt",
        f"It searches the free text of {column!r} for keywords. That is right only if the question asks for "
        "those very words. If it asks what the texts mean or are about, they must be labelled.",
    )
    given = fold(" ".join([question.text, question.context or "", *(t.question for t in question.earlier)]))
    if guessed := sorted(word for word in words if word[:_SHARED_START] not in given):
        yield Check.of(
            "meaning", "limit", f"The keywords are the model's own guess: {', '.join(guessed[:8])}."
        )
