"""What the words of a question say that a program must do. A small model is held to it."""

import re
from dataclasses import dataclass, replace

from graphs.known_table import KnownTable
from graphs.links import (
    MAX_NAMES,
    MAX_VALUE_LINKS,
    LinkedQuestion,
    TableLinks,
    absent_names,
    is_unexplained,
    link_table,
    surroundings,
    table_fit,
)
from graphs.question import Question
from graphs.small.language.breakdown import asks_for_breakdown
from graphs.small.language.cues import Cues, is_cue, read_cues
from graphs.words import FILLER
from tabular.column_links import ColumnLink
from tabular.value_links import ValueLink
from tabular.words import contains_phrase, fold, fold_all, stem

MAX_WORD_SEARCHES = 3


@dataclass(frozen=True)
class ParsedLinks(TableLinks):
    required: tuple[str, ...]
    """The phrases of `values` that surely name a cell, so that a right program must use them."""
    needed: tuple[frozenset[str], ...]
    """For each column that the question names outright, the columns that would do."""
    focus: frozenset[str]
    """The columns that the answer should come from; empty where the wording doesn't tell."""
    score: float


@dataclass(frozen=True, kw_only=True)
class ParsedQuestion(LinkedQuestion):
    links: tuple[ParsedLinks, ...]
    cues: Cues
    absent_years: tuple[int, ...]
    """Years in the question that the tables, which do speak of years, don't cover."""

    def links_to(self, table: str) -> ParsedLinks:
        return next(links for links in self.links if links.table == table)

    @property
    def spans_tables(self) -> bool:
        """Whether the second likeliest table holds something of the question that the first doesn't."""

        def words(links: ParsedLinks) -> set[str]:
            return {word for link in links.columns if link.named for word in link.words} | set(links.required)

        return len(self.links) > 1 and bool(words(self.links[1]) - words(self.links[0]))


def parse_question(question: Question, tables: list[KnownTable]) -> ParsedQuestion:
    cues = read_cues(question.text)
    if question.task == "verify":
        cues = replace(cues, types=("boolean",), item_count=None, counting=True)
    elif question.answer_type:
        cues = replace(cues, types=(question.answer_type,))
    cues = replace(cues, names=cues.names[:MAX_NAMES])
    links = sorted((_link(question, cues, table) for table in tables), key=lambda found: -found.score)
    best = next(table for table in tables if table.name == links[0].table)
    if not question.answer_type and asks_for_breakdown(question.text, cues, best):
        cues = replace(cues, types=("table", "list"))
    return ParsedQuestion(
        **vars(question),
        links=tuple(links),
        absent_names=absent_names(question, tables, links),
        cues=cues,
        absent_years=_absent_years(cues, tables, surroundings(question, tables)),
    )


def _link(question: Question, cues: Cues, known: KnownTable) -> ParsedLinks:
    links = link_table(question, known, cues.related)
    columns, values = list(links.columns), list(links.values)
    if cues.existential and not (values or cues.numbers):
        words = [word for word in fold(question.text).split() if len(word) > 4 and word not in FILLER]
        for word in words[-MAX_WORD_SEARCHES:]:
            if is_unexplained(word, columns, values):
                values += known.contents.value_index.near(word)
    names = fold_all(cues.names)
    required = tuple(
        dict.fromkeys(link.phrase for link in values if _surely_names_a_cell(link, names, known, columns))
    )
    return ParsedLinks(
        known.name,
        links.columns,
        tuple(values[:MAX_VALUE_LINKS]),
        links.unit_gaps,
        required,
        needed=_needed_columns(known, columns, required),
        focus=_focus_columns(known, cues, columns, required),
        score=table_fit(question, known, links) + 2 * len(required),
    )


def _needed_columns(
    known: KnownTable, columns: list[ColumnLink], required: tuple[str, ...]
) -> tuple[frozenset[str], ...]:
    """Leaves out a name inside a longer one ("group" in "sub group"), and one for what a row is."""
    in_values = {stem(word) for phrase in required for word in phrase.split()}
    named = [link for link in columns if link.named and link.sure and not link.words <= in_values]
    return tuple(
        dict.fromkeys(
            frozenset(other.column for other in columns if other.words >= link.words)
            for link in named
            if link.column not in known.contents.row_names
            and not any(link.words < other.words for other in columns)
        )
    )


def _focus_columns(
    known: KnownTable, cues: Cues, columns: list[ColumnLink], required: tuple[str, ...]
) -> frozenset[str]:
    words = [word for word in cues.focus if not any(word in phrase.split() for phrase in required)]
    implied = {word: cause for word, cause in cues.related.items() if cause in words}
    found = [
        link
        for link in known.contents.column_index.link(words, implied)
        if link.sure or link.words <= {stem(cause) for cause in implied.values()}
    ]
    # The last noun is the thing itself: "food groups" are groups.
    head = next((stem(word) for word in words[::-1] if any(stem(word) in link.words for link in found)), "")
    found = [link for link in found if head in link.words]
    if not found:
        return frozenset(known.contents.row_names[:1] if words == ["name"] else ())
    # The rest of the question breaks ties, as "source of wealth" would between two sources.
    likely = {link.column for link in found if link.score >= 0.7 * found[0].score}
    scores = {link.column: link.score for link in columns if link.column in likely}
    return frozenset(name for name in scores if scores[name] >= 0.7 * max(scores.values()))


def _surely_names_a_cell(
    link: ValueLink, names: list[str], known: KnownTable, columns: list[ColumnLink]
) -> bool:
    stems = {stem(word) for word in link.phrase.split() if word not in FILLER}
    if known.contents.column_profiles[link.column].distinct < 2:
        return False
    if any(stems <= column.words for column in columns if column.named):
        return False
    if link.phrase in names:
        return link.match != "part" or (known.contents.column_profiles[link.column].mean_length or 0) < 40
    if link.match != "exact" or not any(character.isalpha() for character in link.phrase):
        return False
    in_caption = contains_phrase(fold(known.caption or ""), link.phrase)
    few_kinds = known.contents.column_profiles[link.column].distinct <= 50
    in_headers = any(stems <= column.words for column in columns)
    return not in_caption and not in_headers and (len(stems) > 1 or few_kinds) and not is_cue(link.phrase)


def _absent_years(cues: Cues, tables: list[KnownTable], around: str) -> tuple[int, ...]:
    if not cues.years or cues.comparisons:
        return ()
    headers = " ".join(name for known in tables for name in known.contents.columns)
    held = {year for known in tables for year in known.contents.years}
    if not (held or re.search(r"\b(?:19|20)\d\d\b", headers)):
        return ()

    def stands_somewhere(year: int) -> bool:
        return any(
            known.contents.value_index.near(str(year))
            or any(str(year) in column.frequent for column in known.contents.profile.columns)
            for known in tables
        )

    return tuple(y for y in cues.years if y not in held and str(y) not in around and not stands_somewhere(y))
