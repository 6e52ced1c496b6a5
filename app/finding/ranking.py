"""A query, and how well a table's entry fits it. Nothing here depends on the database."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from app.finding.entry import IN_TITLE, MAX_PHRASE_WORDS, SPELLING, TERM, WHOLE_TEXT, Marks, marks_of
from app.finding.words import COMMON_TERMS, near_misses, term_of, words_in

MAX_QUERY_WORDS = 128
MAX_RESPELLED = 3
_COMMON_TERM_WEIGHT = 0.45
_NEAR_MISS_WEIGHT = 0.7
_MAY_BE_MISSPELT = re.compile("[a-z]{6,16}")
YEAR = re.compile(r"(?:18|19|20)\d\d")


class Signs(NamedTuple):
    """What speaks for a table, or against it."""

    bm25: float
    terms: float
    numbers: float
    same_spelling: float
    whole_texts: float
    missing_years: float
    size: float
    share_of_title: float


# From `python -m evals.finding.weights` on HiTab's training questions. The sum is then in log odds.
WEIGHTS = Signs(
    bm25=3.0,
    terms=1.85,
    numbers=2.21,
    same_spelling=1.1,
    whole_texts=1.09,
    missing_years=-3.07,
    size=-0.22,
    share_of_title=2.62,
)
WEIGHTS_BESIDE_MEANING = Signs(
    bm25=1.05,
    terms=1.66,
    numbers=2.76,
    same_spelling=0.98,
    whole_texts=1.57,
    missing_years=-1.28,
    size=0,
    share_of_title=0,
)
# The fit gives 1.15, but its questions were written with the table in view, and so borrow its words.
WEIGHT_OF_NEARNESS = 1.5


@dataclass(frozen=True)
class Query:
    words: list[str]
    weights: dict[str, float]
    """Of the terms that some table holds. The rarer, the more."""
    guessed: frozenset[str]
    """Those of them that stand in for a word which no table holds."""

    @classmethod
    def of(cls, text: str, tables: int, holding: Callable[[Collection[str]], Mapping[str, int]]) -> "Query":
        """`holding` counts the tables that hold each term, and leaves out a term that none does."""

        def weight(term: str, count: int) -> float:
            rarity = math.log(1 + (tables - count + 0.5) / (count + 0.5))
            return rarity * _COMMON_TERM_WEIGHT if term in COMMON_TERMS else rarity

        words = words_in([text])[0][:MAX_QUERY_WORDS]
        terms = {word: term_of(word) for word in words}
        known = holding(set(terms.values()))
        weights = {term: weight(term, known[term]) for term in sorted(known)}
        unknown = [word for word, term in terms.items() if term not in known and term not in COMMON_TERMS]
        for word in list(filter(_MAY_BE_MISSPELT.fullmatch, unknown))[:MAX_RESPELLED]:
            if near := holding(near_misses(word)):
                count, term = max((count, term) for term, count in near.items())
                weights.setdefault(term, _NEAR_MISS_WEIGHT * weight(term, count))
        return cls(words, weights, frozenset(weights.keys() - known.keys()))

    @cached_property
    def terms(self) -> list[str]:
        return list(map(term_of, self.words))

    def compare(
        self, bm25: float, marks: Marks, terms: int, title_terms: int
    ) -> tuple[Signs, frozenset[str], float]:
        """With the query's own terms that the table holds, and their share of its telling ones."""
        facts, wanted = self._facts
        present = marks.take(marks.searchsorted(wanted), mode="clip") == wanted
        held: dict[str, list[str]] = {TERM: [], SPELLING: [], IN_TITLE: [], WHOLE_TEXT: []}
        for place in present.nonzero()[0]:
            held[facts[place][0]].append(facts[place][1:])

        def weight(some: Collection[str]) -> float:
            return math.fsum(self.weights.get(term, 0) for term in some)

        # A long query's words repeat each other's news, so its sums count for less.
        scale = math.sqrt(max(weight(self.weights), 1))
        signs = Signs(
            bm25=bm25 / scale,
            terms=len(held[TERM]) / scale,
            numbers=weight([term for term in held[TERM] if term[0].isdigit()]) / scale,
            same_spelling=weight([term_of(word) for word in held[SPELLING]]) / scale,
            whole_texts=weight({term for text in held[WHOLE_TEXT] for term in text.split()}) / scale,
            missing_years=len(set(filter(YEAR.fullmatch, self.words)).difference(held[TERM])) / scale,
            size=math.log(1 + terms),
            share_of_title=len(held[IN_TITLE]) / (title_terms + 1),
        )
        share = len(self._telling.union(self.guessed).intersection(held[TERM])) / max(len(self._telling), 1)
        return signs, frozenset(held[TERM]) - self.guessed, share

    @cached_property
    def _telling(self) -> set[str]:
        return set(self.terms) - COMMON_TERMS or set(self.terms)

    @cached_property
    def _facts(self) -> tuple[list[str], Marks]:
        facts = {kind + term for kind in (TERM, IN_TITLE) for term in self.weights}
        facts |= {SPELLING + word for word in self.words}
        facts |= {
            WHOLE_TEXT + " ".join(self.terms[start : start + length])
            for start in range(len(self.terms))
            for length in range(1, MAX_PHRASE_WORDS + 1)
        }
        ordered = sorted(facts)
        return ordered, marks_of(ordered)


@dataclass(frozen=True)
class Match:
    table_id: str
    reading_id: str
    """Equal for identical uploads."""
    signs: Signs
    terms: frozenset[str]
    share: float = 1
    """Of the query's telling terms, that the table holds."""
    nearness: float | None = None
    """None in a search by words alone."""

    @property
    def weighed(self) -> tuple[float, ...]:
        """Beside meaning, a word or two that match by chance must count for little."""
        if self.nearness is None:
            return self.signs
        return (*(sign * self.share for sign in self.signs), self.nearness)

    @cached_property
    def log_odds(self) -> float:
        weights = WEIGHTS if self.nearness is None else (*WEIGHTS_BESIDE_MEANING, WEIGHT_OF_NEARNESS)
        return math.fsum(weight * sign for weight, sign in zip(weights, self.weighed, strict=True))

    @property
    def score(self) -> float:
        """In the same order as the log odds, and above 0."""
        odds = self.log_odds
        return max(round(max(odds, 0) + math.log1p(math.exp(-abs(odds))), 4), 0.0001)


@dataclass(frozen=True)
class Ranking:
    query: Query
    matches: list[Match]
    """Best first, and among equals the newest."""
