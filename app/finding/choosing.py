"""Chooses a question's tables by its words, where no capable model does."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from app.finding.gist import MAX_LABELS
from app.finding.meaning import LEAST_NEARNESS, Sense
from app.finding.periods import periods_in, without_periods_of
from app.finding.ranking import YEAR, Match, Query, Ranking
from app.finding.words import COMMON_TERMS, UNSPACED, terms_in
from app.schemas.answers import MAX_QUESTION_CHARACTERS
from app.schemas.tables import Table, TableInput
from app.storage.records import AnswerRecord, Scope
from graphs.known_table import KnownTable
from tabular.storage import LARGE_DATA
from tabular.table import column_names
from tabular.words import counted, header_words

if TYPE_CHECKING:
    from app.storage.tables import Tables

MAX_PLAUSIBLE = 5
MAX_PARTNERS = 3
MAX_CANDIDATES = 30
# In log odds behind the best table.
PLAUSIBLE_WITHIN = 6.0
AS_GOOD_WITHIN = 3.5
# What a word of the question adds that only the metadata holds. It is a guess: no benchmark has metadata.
ODDS_OF_A_TAG = 4.0
_KEY_COLUMNS = 3
_FRAGMENT = re.compile(r"(?:and|also|now|same|what about|how about)\b|\S+(?: \S+){0,2}$", re.IGNORECASE)


@dataclass(frozen=True)
class Considered:
    table: Table
    log_odds: float
    words: frozenset[str]
    """The telling terms of the question that it or its metadata holds."""
    is_large: bool = False

    @property
    def headers(self) -> set[str]:
        return {column.name for column in self.table.columns}


@dataclass(frozen=True)
class Choice:
    question: str
    sought: str
    """The question, and what carries over from the turns before it."""
    words: frozenset[str]
    """All the question's telling terms."""
    tables: list[Considered]
    """The best first. Their names differ."""

    @property
    def references(self) -> list[TableInput]:
        return [TableInput.model_construct(id=one.table.id, name=one.table.name) for one in self.tables]

    @property
    def summary(self) -> str:
        if not self.tables:
            return "No uploaded table holds the question's words, or comes near its meaning."
        return f"Found {counted(len(self.tables), 'table')} that may hold the answer."

    @property
    def basis(self) -> object:
        """All that an answer takes from it, beyond the tables themselves."""
        best = self.tables[0].log_odds
        fits = [(round(best - one.log_odds, 2), sorted(one.words)) for one in self.tables]
        return self.sought, sorted(self.words), fits

    def ranked(self, opened: Sequence[KnownTable]) -> list[KnownTable]:
        best = self.tables[0].log_odds
        return [
            replace(known, handicap=best - one.log_odds, found_by=one.words)
            for known, one in zip(opened, self.tables, strict=True)
        ]


def sought_for(
    tables: "Tables", question: str, scope: Scope, earlier: AnswerRecord | None, *, anew: bool
) -> tuple[str, Scope]:
    """`earlier` is the answer that it follows. Unless `anew`, only that answer's tables are looked at."""
    if earlier is None:
        return question, scope
    before = without_periods_of(question, earlier.sought or "")
    if anew and _changes_subject(tables.ranking(question, scope), earlier):
        # "And for Globex?" has another subject, at the same time.
        before = " ".join(periods_in(before)) if _FRAGMENT.match(question) else ""
    sought = f"{question}\n{before}".strip()[:MAX_QUESTION_CHARACTERS]
    return sought, scope if anew else replace(scope, among=sorted(earlier.table_ids))


def choose_tables(tables: "Tables", question: str, sought: str, scope: Scope, sense: Sense | None) -> Choice:
    ranking = tables.ranking(sought, scope, sense)
    words = _telling_terms(ranking.query)
    if words or scope.among is not None:
        candidates = _candidates(tables, ranking.matches, words)
    else:  # "How many rows are there?" fits any table.
        candidates = [Considered(table, 0, words) for table in tables.uploaded(MAX_PLAUSIBLE, None, scope)]
    chosen = _shortlist(candidates)
    names = column_names([[one.table.name] for one in chosen])
    named = [
        replace(c, table=c.table.model_copy(update={"name": n})) for c, n in zip(chosen, names, strict=True)
    ]
    return Choice(question, sought, words, named)


def metadata_terms(table: Table) -> set[str]:
    return terms_in(json.dumps(list(table.metadata.values()), ensure_ascii=False))


def might_continue(one: Considered, other: Considered) -> bool:
    """Whether `other` has the same headers, and doesn't say what else it is about, like a second page."""
    if one.headers != other.headers:
        return False
    if one.words - other.words <= terms_in(" ".join(periods_in(one.table.summary))):
        return not periods_in(f"{other.table.summary} {list(other.table.metadata.values())}")
    return bool(one.table.caption) and not other.table.caption


def _telling_terms(query: Query) -> frozenset[str]:
    """A pair of characters that no table holds most likely spans two words."""
    terms = frozenset(query.terms) - COMMON_TERMS
    known = frozenset(term for term in terms if term in query.weights or not UNSPACED.match(term))
    return known or terms


def _changes_subject(alone: Ranking, earlier: AnswerRecord) -> bool:
    """Whether another table holds more of the new question, years apart, than those that were read."""
    words = {term for term in _telling_terms(alone.query) if not YEAR.fullmatch(term)}
    read = {t.id for t in earlier.answer.tables if t.used} or {t.id for t in earlier.answer.tables[:1]}
    held = {term for match in alone.matches if match.table_id in read for term in match.terms}
    return not read or any(len(match.terms & words) > 2 * len(held & words) for match in alone.matches)


def _candidates(tables: "Tables", matches: list[Match], words: frozenset[str]) -> list[Considered]:
    """Best first, with what their metadata adds, and with one of each set of identical uploads."""
    holding = [
        match
        for match in matches
        if match.terms & (words or match.terms) or (match.nearness or 0) >= LEAST_NEARNESS
    ]
    best = (holding or matches)[:MAX_CANDIDATES]
    weighed = []
    for match, stored in zip(best, tables.get_all([match.table_id for match in best]), strict=True):
        tagged = (metadata_terms(stored.table) & words) - match.terms
        # The index has only the start of a long table, so the words may yet stand in it.
        if holding or tagged or stored.table.row_count > MAX_LABELS:
            odds, held = match.log_odds + ODDS_OF_A_TAG * len(tagged), (match.terms & words) | tagged
            weighed.append(
                (match.reading_id, Considered(stored.table, odds, held, LARGE_DATA in stored.folder.sizes))
            )
    distinct: dict[str, Considered] = {}
    for reading_id, one in sorted(weighed, key=lambda pair: -pair[1].log_odds):
        distinct.setdefault(reading_id, one)
    return list(distinct.values())


def _shortlist(candidates: list[Considered]) -> list[Considered]:
    """Those that may be the one, and then those that hold words which the best lacks, and may join it."""
    if not candidates:
        return []
    best = candidates[0]

    def is_rival(one: Considered) -> bool:
        is_close = best.log_odds - one.log_odds < AS_GOOD_WITHIN
        return is_close or one.words >= best.words or might_continue(best, one)

    def is_plausible(one: Considered) -> bool:
        """A large table is slow to fetch, and turns every program into SQL."""
        return best.log_odds - one.log_odds < PLAUSIBLE_WITHIN and not one.is_large

    near = [one for one in candidates if is_rival(one) or is_plausible(one)]
    chosen = sorted(near, key=lambda one: not is_rival(one))[:MAX_PLAUSIBLE]
    most = len(chosen) + MAX_PARTNERS
    for other in candidates:
        adds_words = len(chosen) < most and other not in chosen and other.words - best.words
        if adds_words and any(
            _may_join(other.table, one.table) or _may_join(one.table, other.table) for one in chosen
        ):
            chosen.append(other)
    return chosen


def _may_join(one: Table, many: Table) -> bool:
    """Whether one of the first columns of `one` has a name that a column of `many` repeats."""
    keys = [c.name for c in one.columns[:_KEY_COLUMNS] if not re.fullmatch(r"column \d+", c.name)]
    names = [set(words) for words in header_words([column.name for column in many.columns])]
    return any(key and set(key) <= name for key in header_words(keys) for name in names)
