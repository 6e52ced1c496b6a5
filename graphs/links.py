"""Links a question's words to columns and cells, before any model is asked. Links are only ever hints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from graphs.known_table import KnownTable
from graphs.question import Question
from graphs.words import FILLER, is_calendar_name, names_in
from tabular.column_links import ColumnLink
from tabular.units import UnitGap, unit_gaps
from tabular.value_links import ValueLink
from tabular.words import fold, fold_all, header_words, stem

MAX_VALUE_LINKS = 24
MAX_NAMES = 12
MAX_SPELLING_SEARCHES = 12


@dataclass(frozen=True)
class TableLinks:
    table: str
    columns: tuple[ColumnLink, ...]
    """Best first."""
    values: tuple[ValueLink, ...]
    unit_gaps: tuple[UnitGap, ...]


@dataclass(frozen=True, kw_only=True)
class LinkedQuestion(Question):
    links: tuple[TableLinks, ...]
    """The likeliest table first."""
    absent_names: tuple[str, ...]
    """Names in the question that stand nowhere in the tables or their context."""

    def links_to(self, table: str) -> TableLinks:
        return next(links for links in self.links if links.table == table)

    @property
    def summary(self) -> str:
        best = self.links[0]
        parts = [f"Table {best.table!r}."]
        if best.columns:
            parts.append("Likely columns: " + ", ".join(link.column for link in best.columns[:4]) + ".")
        parts += [f"{link.phrase!r} is {link.value!r} in {link.column}." for link in best.values[:4]]
        parts += [str(gap) for gap in best.unit_gaps[:2]]
        parts += [f"Nothing matches {name!r}." for name in self.absent_names]
        return " ".join(parts)


def link_question(question: Question, tables: Sequence[KnownTable]) -> LinkedQuestion:
    """Slow the first time that a table is asked about: use it off the loop."""

    def fit(pair: tuple[KnownTable, TableLinks]) -> float:
        named = {link.phrase for link in pair[1].values if link.match == "exact"}
        return table_fit(question, *pair) + 2 * len(named)

    pairs = sorted(((known, link_table(question, known)) for known in tables), key=fit, reverse=True)
    links = tuple(links for _, links in pairs)
    return LinkedQuestion(**vars(question), links=links, absent_names=absent_names(question, tables, links))


def link_table(question: Question, known: KnownTable, related: Mapping[str, str] = {}) -> TableLinks:
    """`related` maps a word that a header might use to the question's word that implies it."""
    index = known.contents.column_index
    camel_words = [word for word in header_words([question.text])[0] if word not in FILLER]
    columns = index.link([*_telling_words(question.text), *camel_words], related)
    if question.earlier:
        seen = {link.column for link in columns}
        carried = index.link(_telling_words(question.earlier[-1].question))
        columns += [replace(link, named=False) for link in carried if link.column not in seen]
    values = _value_links(question.text, known, columns)
    gaps = unit_gaps(question.text, known.table.description.columns)
    return TableLinks(known.name, tuple(columns), tuple(values[:MAX_VALUE_LINKS]), tuple(gaps))


def table_fit(question: Question, known: KnownTable, links: TableLinks) -> float:
    """By its headers and its title."""
    title = {stem(word) for word in fold(f"{known.name} {known.caption or ''}").split()}
    return (
        len({word for link in links.columns if link.named for word in link.words})
        + 0.5 * len({word for link in links.columns for word in link.words})
        + len(title & set(map(stem, _telling_words(question.text))))
        - known.handicap
    )


def absent_names(
    question: Question, tables: Sequence[KnownTable], links: Sequence[TableLinks]
) -> tuple[str, ...]:
    linked = " ".join(link.phrase for found in links for link in found.values)
    known_words = {stem(word) for word in f"{surroundings(question, tables)} {linked}".split()}
    known_words |= {word for found in links for link in found.columns for word in link.words}
    return tuple(
        name
        for name in names_in(question.text)[:MAX_NAMES]
        if any(stem(word) not in known_words for word in _telling_words(name))
        and not is_calendar_name(fold(name))
    )


def surroundings(question: Question, tables: Sequence[KnownTable]) -> str:
    """All that is said of the tables outside their cells, folded."""
    texts = []
    for known in tables:
        description = known.table.description
        texts += [known.name, known.caption or "", *description.notes, *known.contents.columns]
        texts += [f"{column.unit or ''} {column.scale or ''}" for column in description.columns]
    return " ".join([*fold_all([*texts, question.context or ""]), *map(" ".join, header_words(texts))])


def is_unexplained(phrase: str, columns: Sequence[ColumnLink], values: Sequence[ValueLink]) -> bool:
    explained = {word for link in columns for word in link.words}
    explained |= {stem(word) for link in values for word in link.phrase.split()}
    return any(stem(word) not in explained for word in phrase.split())


def _telling_words(text: str) -> list[str]:
    return [word for word in fold(text).split() if word not in FILLER]


def _value_links(question: str, known: KnownTable, columns: list[ColumnLink]) -> list[ValueLink]:
    index, text = known.contents.value_index, fold(question)
    names = {fold(name): name for name in names_in(question)[:MAX_NAMES]}
    links = [
        link
        for link in index.exact(text)
        if link.phrase in names or (len(link.phrase) > 1 and not set(link.phrase.split()) <= FILLER)
    ]
    for folded, name in names.items():
        if folded and is_unexplained(folded, columns, links):
            initials = name.isupper() and " " not in name
            links += index.near(folded.replace(" ", "") if initials else folded, initials=initials)
    for word in [word for word in text.split() if len(word) > 6 and word.isalpha()][:MAX_SPELLING_SEARCHES]:
        if is_unexplained(word, columns, links):
            links += index.misspelt(word)
    return links
