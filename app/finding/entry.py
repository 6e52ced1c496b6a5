"""What the index holds of one table."""

import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from app.finding.gist import Gist
from app.finding.words import VOCABULARY, term_of, words_in
from app.fingerprints import digest
from tabular.description import Description
from tabular.words import spaced

MAX_TERMS = 6_000
MAX_HEADER_CHARACTERS = 50_000
MAX_NOTE_CHARACTERS = 4_000
MAX_PHRASE_WORDS = 6
FULL_WEIGHT = 1000
# Raise the number when an entry or a summary is made another way: stored ones are then made again.
VERSION = digest(3, VOCABULARY)[:16]

# BM25F. A field's usual length is fixed, so that an entry never depends on the other tables.
_WEIGHT_AND_USUAL_LENGTH = {
    "title": (3.0, 12),
    "headers": (2.0, 20),
    "labels": (2.0, 40),
    "texts": (1.5, 20),
    "numbers": (0.7, 60),
}
_LENGTH_MATTERS = 0.6
_SATURATION = 2.0

# What a mark says that the table holds.
TERM, SPELLING, IN_TITLE, WHOLE_TEXT = "t", "s", "c", "w"
MARK = np.dtype("<u4")
Marks = NDArray[np.uint32]


@dataclass(frozen=True)
class Entry:
    weights: dict[str, int]
    """By term, from 1 to FULL_WEIGHT. They choose the candidates."""
    marks: Marks
    """Sorted hashes, which put the candidates in order."""
    title_terms: int
    layout: str


def entry_for(table: Description, gist: Gist) -> Entry:
    """Where there are too many terms, the earlier fields keep theirs."""
    counts: dict[str, float] = {}
    facts: set[str] = set()
    title: set[str] = set()
    terms: dict[str, str] = {}
    for field, texts in _fields(table, gist).items():
        weight, usual = _WEIGHT_AND_USUAL_LENGTH[field]
        worded = words_in(texts, characters_too=True)
        found = Counter(word for words in worded for word in words)
        weight /= 1 - _LENGTH_MATTERS + _LENGTH_MATTERS * found.total() / usual
        for word, times in found.items():
            if word in terms or len(terms) < MAX_TERMS:
                term = terms[word] = terms.get(word) or term_of(word)
                counts[term] = counts.get(term, 0) + times * weight
        if field == "title":
            title = set(counts)
        elif field != "numbers":
            short = (words for words in worded if 0 < len(words) <= MAX_PHRASE_WORDS)
            facts.update(WHOLE_TEXT + " ".join([terms.get(word, "") for word in words]) for words in short)
    for kind, held in ((TERM, counts), (SPELLING, terms), (IN_TITLE, title)):
        facts.update(kind + text for text in held)
    weights = {term: max(1, round(FULL_WEIGHT * n / (n + _SATURATION))) for term, n in counts.items()}
    return Entry(weights, np.unique(marks_of(facts)), len(title), layout_of(table))


def layout_of(table: Description) -> str:
    """Equal for tables that have the same columns, in any order."""
    return digest(sorted(column.name for column in table.columns))[:24]


def marks_of(facts: Iterable[str]) -> Marks:
    return np.fromiter((zlib.crc32(fact.encode()) for fact in facts), MARK)


def _fields(table: Description, gist: Gist) -> dict[str, list[str]]:
    names = [table.name, PurePosixPath(table.source.file or "").stem, table.source.sheet or ""]
    headers = [text for column in table.columns for text in (*column.path, column.unit, column.scale) if text]
    return {
        "title": [*_both_ways(names), (table.caption or "")[:MAX_NOTE_CHARACTERS]],
        "headers": _both_ways(_within(dict.fromkeys(headers), MAX_HEADER_CHARACTERS)),
        "labels": gist.labels,
        "texts": [*_within(table.notes, MAX_NOTE_CHARACTERS), *gist.texts],
        "numbers": gist.numbers,
    }


def _both_ways(names: list[str]) -> list[str]:
    """`unitPrice` is found as it is, and as two words."""
    return list(dict.fromkeys([*names, *map(spaced, names)]))


def _within(texts: Iterable[str], characters: int) -> list[str]:
    kept = []
    for text in texts:
        if characters <= 0:
            break
        kept.append(text[:characters])
        characters -= len(text) + 1
    return kept
