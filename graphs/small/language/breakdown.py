"""Tells a request for a figure for each group, which takes the table's headers as well as the wording."""

import re

from graphs.known_table import KnownTable
from graphs.small.language.cues import Cues
from tabular.words import fold, header_words, stem

MAX_NAME_WORDS = 4
_PERIODS = {"year", "quarter", "month", "week", "day"}
_GROUPING = re.compile(
    r"(?=\b(?P<lead>(?:broken down|grouped|split) by|(?<!ed )by|per|"
    r"(?:for|of|in|at|from|by|did|does|do) each|por)"
    r" (?P<name>.+?)(?: (?:in|for|during|on|at|from|of|with|where|and|have|has|had|en)\b|$))"
)
_CHOOSING = re.compile(r"\b(?:who|which|when|where|sort\w*|order(?:ed)? by|rank\w*|list|names?)\b")


def asks_for_breakdown(question: str, cues: Cues, known: KnownTable) -> bool:
    """True of "revenue by region", and not of "the largest by area" or "the mean revenue per shop"."""
    text = fold(question)
    if "boolean" in cues.types or cues.item_count or cues.direction or _CHOOSING.search(text):
        return False
    for found in _GROUPING.finditer(text):
        words = found["name"].split()
        if len(words) > MAX_NAME_WORDS or (found["lead"] == "per" and _is_a_rate(words[0], cues, known)):
            continue
        if _names_groups(words, known):
            return True
    return False


def _is_a_rate(unit: str, cues: Cues, known: KnownTable) -> bool:
    titles = fold(" ".join([known.caption or "", *known.contents.columns]))
    in_cells = known.contents.value_index.containing(f"per {unit}")
    return bool({"mean", "share"} & cues.words.keys() or in_cells) or f"per {unit}" in titles


def _names_groups(words: list[str], known: KnownTable) -> bool:
    contents, wanted = known.contents, {stem(word) for word in words}
    for (name, column), header in zip(
        contents.columns.items(), header_words(list(contents.columns)), strict=True
    ):
        is_period = words[0] in _PERIODS and len(words) == 1
        named = wanted == {stem(word) for word in header} or (is_period and column.type == "date")
        groups = column.type in ("text", "date", "boolean") or is_period
        if named and groups and contents.column_profiles[name].distinct > 1:
            return True
    return False
