"""Finds a request for a chart in a question's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphs.known_table import KnownTable
from tabular.words import fold

_KIND = r"(?:(?P<kind>bar|column|line|scatter|pie)[ -]?)?"
_CHART = rf"(?:an? )?{_KIND}(?P<word>chart|graph|plot)"
_POLITE = r"(?:(?:please|can you|could you),? )"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"^{_POLITE}*(?:draw|make|create|show|give|build|plot)(?: me)? {_CHART} (?:of|for|with|showing) ",
        rf"^(?=(?:an? )?(?:bar|column|line|scatter|pie)){_CHART} (?:of|for|with|showing) ",
        # "Plot A has what area?" is no order, and nor are "Plot 7 is the largest" and "Plot B's yield".
        rf"^(?:{_POLITE}+|(?![^?]*\?))(?P<word>plot|chart|graph|visuali[sz]e) "
        r"(?!of\b|\S+ (?:is|has|was|had)\b|\S+['’]s\b)",
        rf",? (?:as|in) (?=an? ){_CHART}(?:,? please)?(?=[.?!]*$)",
    )
]
_MARKS = {"column": "bar", "scatter": "point", "pie": "arc"}


@dataclass(frozen=True)
class ChartRequest:
    question: str
    """Without the request, which no column answers, and which would mislead a search or a small model."""
    wanted: bool | None
    """None leaves it to whether a chart would help."""
    mark: str | None = None


def chart_request(question: str, option: bool | None, tables: Sequence[KnownTable]) -> ChartRequest:
    """Where a table holds the word, as in "chart position" or "graph database", the question stays whole."""
    rest, mark, opening = question, None, ""
    for form in _FORMS if option is not False else ():
        if found := form.search(rest):
            kind = (found.groupdict().get("kind") or "").lower()
            mark = _MARKS.get(kind, kind) or mark
            if any(_mentions(table, found["word"].lower()) for table in tables):
                return ChartRequest(question, True if mark else option, mark)
            rest = rest[: found.start()] + rest[found.end() :]
            opening = "Show " if found.start() == 0 else opening
    if rest == question or not rest.strip():
        return ChartRequest(question, option)
    return ChartRequest(opening + rest, True, mark)


def _mentions(known: KnownTable, word: str) -> bool:
    forms = (word, f"{word}s")
    titles = fold(" ".join([known.name, known.caption or "", *known.contents.columns])).split()
    return any(form in titles or known.contents.value_index.containing(form) for form in forms)
