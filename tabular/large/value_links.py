"""Links words to the cells of a large table. Columns of many values are searched on disk, not held."""

import functools
import re
from collections.abc import Callable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from tabular.profile import MOST_COUNTED_VALUES, Profile, is_text
from tabular.table import Table
from tabular.value_links import (
    MAX_LINKS_PER_PHRASE,
    ValueIndex,
    ValueLink,
    distinct_texts,
    part_pattern,
    text_columns,
)
from tabular.values.buffers import bytes_of
from tabular.words import fold, fold_array

MAX_HELD_VALUES = 500_000
_MOST_FOUND = 1000
_REMEMBERED_SEARCHES = 256
# `fold` spells out the signs of "C++", "C#" and "A-".
_SPELT_SIGNS = re.compile("(?:plus|sharp|minus)+")


class LargeValueIndex(ValueIndex):
    """Whole cells and parts of cells are found in every column; slips and initials only in those held."""

    def __init__(self, table: Table, profile: Profile) -> None:
        self._table = table
        self._searched: list[str] = []
        self._equal_cells = functools.lru_cache(_REMEMBERED_SEARCHES)(self._search_whole)
        self._cells_with = functools.lru_cache(_REMEMBERED_SEARCHES)(self._search_part)
        held, room = {}, MAX_HELD_VALUES
        for position in sorted(text_columns(table), key=lambda at: profile.columns[at].distinct):
            column, count = table.data.column(position), profile.columns[position].distinct
            if not is_text(column.type):
                continue
            texts = pa.array([], pa.large_string())
            if count <= min(room, MOST_COUNTED_VALUES):
                room -= count
                for piece in column.iterchunks(encoded=True):
                    texts = pc.unique(pa.concat_arrays([texts, distinct_texts(piece.dictionary, texts[:0])]))
            else:
                self._searched.append(column.name)
            held[position] = distinct_texts(texts, table.totals.column(position))
        super().__init__(table, held)

    def equal_to(self, phrases: Mapping[str, str]) -> list[ValueLink]:
        found = (cell for name in self._searched for cell in self._equal_cells(name, frozenset(phrases)))
        links = [
            ValueLink(phrases[fold(text)], name, text, "exact")
            for name, text in found
            if fold(text) in phrases
        ]
        return super().equal_to(phrases) + links

    def spellings_of(self, column: str, folded: str) -> list[str]:
        found = self._equal_cells(column, frozenset([folded])) if column in self._searched else []
        return list(dict.fromkeys([*super().spellings_of(column, folded), *(text for _, text in found)]))

    def containing(self, phrase: str) -> list[ValueLink]:
        links = super().containing(phrase)
        for column in self._searched:
            links = links or [
                ValueLink(phrase, name, text, "part") for name, text in self._cells_with(column, phrase)
            ]
        return links

    def _search_whole(self, name: str, phrases: frozenset[str]) -> list[tuple[str, str]]:
        words = {word for phrase in phrases for word in phrase.split()}
        words |= {part for word in words for part in _as_written(word)}
        only_these_words = f"^(?:{'|'.join([*sorted(words), '[^a-z0-9]'])})*$"
        wanted = pa.array(sorted(phrases), pa.large_string())
        return self._search(name, only_these_words, lambda folded: pc.is_in(folded, wanted), _MOST_FOUND)

    def _search_part(self, name: str, phrase: str) -> list[tuple[str, str]]:
        longest = max((part for word in phrase.split() for part in _as_written(word)), key=len, default="")
        pattern = part_pattern(phrase)
        return self._search(
            name, longest, lambda folded: pc.match_substring_regex(folded, pattern), MAX_LINKS_PER_PHRASE
        )

    def _search(
        self, name: str, sieve: str, fits: Callable[[pa.Array], pa.Array], most: int
    ) -> list[tuple[str, str]]:
        """Folding is slow, so of the plain ASCII cells only those that match `sieve` are folded."""
        found: dict[str, None] = {}
        for piece in self._table.data.column(name).iterchunks():
            suspect = pc.match_substring_regex(piece, sieve, ignore_case=True)
            if bytes_of(piece)[1].max(initial=0) >= 0x80:
                suspect = pc.or_(suspect, pc.invert(pc.string_is_ascii(piece)))
            texts = distinct_texts(piece.filter(suspect), piece[:0])
            if len(texts):
                found |= dict.fromkeys(texts.filter(fits(fold_array(texts)))[:most].to_pylist())
            if len(found) >= most:
                break
        return [(name, text) for text in list(found)[:most]]


def _as_written(word: str) -> list[str]:
    """The stretches of a folded word that stand unchanged in any ASCII cell that folds to it."""
    return [*filter(None, _SPELT_SIGNS.split(word))]
