"""Finds the cells that a question's words refer to."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tabular.table import Table
from tabular.words import UNSPACED, contains_phrase, fold_array, stem

MAX_VALUE_CHARACTERS = 160
MAX_INDEXED_VALUES = 6_000_000
MAX_FUZZY_VALUES = 200_000
MAX_PHRASE_WORDS = 20
MAX_LINKS_PER_PHRASE = 4

Match = Literal["exact", "initials", "part", "spelling"]

_NOT_IN_INITIALS = r"\b(of|the|and|for|de|inc|corp|corporation|co|ltd|llc|plc|gmbh|ag|sa)\b"


@dataclass(frozen=True)
class ValueLink:
    phrase: str
    """The question's words, folded."""
    column: str
    value: str
    match: Match


class ValueIndex:
    """The distinct short texts of a table. Built once, then searched for each question."""

    def __init__(self, table: Table, texts: Mapping[int, pa.Array] | None = None) -> None:
        """`texts` are the distinct ones of each column, by its position, where only some are to be held."""
        self._names: list[str] = table.data.column_names
        if texts is None:
            texts = {
                position: distinct_texts(table.data.column(position), table.totals.column(position))
                for position in text_columns(table)
            }
        # Columns of categories are the ones that questions name, so they get the room first.
        room = MAX_INDEXED_VALUES
        values, columns = [pa.array([], pa.large_string())], [pa.array([], pa.int64())]
        for position, own in sorted(texts.items(), key=lambda item: len(item[1])):
            kept = own[:room]
            room -= len(kept)
            values.append(kept)
            columns.append(pa.repeat(position, len(kept)))
        self._values = pa.concat_arrays(values)
        self._columns = pa.concat_arrays(columns)
        self._folded = fold_array(self._values)

    @cached_property
    def _spellings(self) -> list[str]:
        return list(self._folded[:MAX_FUZZY_VALUES].to_pylist())

    @cached_property
    def _initials(self) -> pa.Array:
        words = pc.replace_substring_regex(self._folded[:MAX_FUZZY_VALUES], _NOT_IN_INITIALS, "")
        return pc.replace_substring_regex(words, r"\s*(\S)\S*\s*", r"\1")

    def exact(self, question: str) -> list[ValueLink]:
        """Cells whose whole text stands in the folded question, leaving out those inside a longer one."""
        links = self.equal_to(phrases_of(question))
        remaining, kept = question, []
        for phrase in sorted({link.phrase for link in links}, key=lambda text: (-len(text), text)):
            if contains_phrase(remaining, phrase):
                kept += [link for link in links if link.phrase == phrase][:MAX_LINKS_PER_PHRASE]
                edge = "" if UNSPACED.search(phrase) else r"\b"
                remaining = re.sub(edge + re.escape(phrase) + edge, "|", remaining)
        return sorted(kept, key=lambda link: question.find(link.phrase))

    def equal_to(self, phrases: Mapping[str, str]) -> list[ValueLink]:
        found = pc.is_in(self._folded, pa.array(list(phrases), self._folded.type))
        return [
            self._link(phrases[self._folded[position].as_py()], position, "exact")
            for position in pc.indices_nonzero(found).to_pylist()
        ]

    def spellings_of(self, column: str, folded: str) -> list[str]:
        """The column's texts that fold to this one."""
        in_column = pc.equal(self._columns, self._names.index(column))
        return list(self._values.filter(pc.and_(in_column, pc.equal(self._folded, folded))).to_pylist())

    def near(self, phrase: str, *, initials: bool = False) -> list[ValueLink]:
        """Cells that a folded name may stand for: spelt out, contained in them, or one slip away."""
        if initials and (positions := _first_positions(pc.equal(self._initials, phrase))):
            return [self._link(phrase, position, "initials") for position in positions]
        if " " in phrase and (positions := self._abbreviations(phrase)):
            return [self._link(phrase, position, "initials") for position in positions]
        return self.containing(phrase) or self.misspelt(phrase)

    def containing(self, phrase: str) -> list[ValueLink]:
        positions = _first_positions(pc.match_substring_regex(self._folded, part_pattern(phrase)))
        return [self._link(phrase, position, "part") for position in positions]

    def _abbreviations(self, phrase: str) -> list[int]:
        letters = "".join(word[0] for word in re.sub(_NOT_IN_INITIALS, "", phrase).split())
        return _first_positions(pc.equal(self._values, letters.upper())) if len(letters) > 1 else []

    def misspelt(self, phrase: str) -> list[ValueLink]:
        if len(phrase) < 5:
            return []
        slips = 1 if len(phrase) < 12 else 2
        close = process.extract(
            phrase, self._spellings, scorer=OSA.distance, score_cutoff=slips, limit=MAX_LINKS_PER_PHRASE
        )
        return [
            self._link(phrase, position, "spelling")
            for text, _, position in close
            if text[0] == phrase[0] and _marks(text) == _marks(phrase)
        ]

    def _link(self, phrase: str, position: int, match: Match) -> ValueLink:
        column = self._names[self._columns[position].as_py()]
        return ValueLink(phrase, column, self._values[position].as_py(), match)


def text_columns(table: Table) -> list[int]:
    return [at for at, column in enumerate(table.description.columns) if column.type in ("text", "mixed")]


def part_pattern(phrase: str) -> str:
    edge = "" if UNSPACED.search(phrase) else "( |^|$)"
    return edge + phrase + edge


def _marks(text: str) -> list[str]:
    """Numbers and single letters tell neighbours apart ("plant a", "plant b"): they are never slips."""
    return re.findall(r"\d+|\b\w\b|\b[ivx]+\b", text)


def _first_positions(mask: pa.Array) -> list[int]:
    return list(pc.indices_nonzero(mask)[:MAX_LINKS_PER_PHRASE].to_pylist())


def distinct_texts(*parts: pa.ChunkedArray) -> pa.Array:
    kind = parts[0].type
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if not (pa.types.is_string(kind) or pa.types.is_large_string(kind)):
        return pa.array([], pa.large_string())
    texts = pa.concat_arrays([pc.unique(part).cast(pa.large_string()) for part in parts])
    if len(parts[-1]):
        texts = pc.unique(texts)
    return texts.filter(pc.less_equal(pc.utf8_length(texts), MAX_VALUE_CHARACTERS))


def phrases_of(question: str) -> dict[str, str]:
    """Every run of words that could be a cell, singular and plural, with the words as asked."""
    words = question.split()
    runs = _runs(words, " ")
    phrases = {variant: run for run in runs for variant in _number_variants(run)}
    phrases |= {run: run for run in runs}
    for word in filter(UNSPACED.search, words):
        phrases |= {run: run for run in _runs(word, "")}
    return phrases


def _runs(items: Sequence[str], joiner: str) -> list[str]:
    return [
        joiner.join(items[start:end])
        for start in range(len(items))
        for end in range(start + 1, min(start + MAX_PHRASE_WORDS, len(items)) + 1)
    ]


def _number_variants(run: str) -> Collection[str]:
    *head, last = run.split(" ")
    return {" ".join([*head, ending]) for ending in (stem(last), last + "s")} if len(last) > 3 else ()
