"""A stored table with everything that is worked out once for it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import regex

from graphs.words import FILLER, YEARS
from sandbox.records import TableFiles
from sandbox.row_runs import edges_of_runs, positions_of
from tabular.addresses import Positions
from tabular.column_links import ColumnIndex
from tabular.description import Column
from tabular.large.value_links import LargeValueIndex
from tabular.profile import ColumnProfile, Profile
from tabular.storage import RAW_SHEET
from tabular.table import Table
from tabular.value_links import ValueIndex

MAX_ROWS_BY_EYE = 100
"""No model is asked to read an answer off more rows than this."""
MIN_FREE_TEXTS = 5
MAX_CELLS_FOR_REPEATS = 10_000_000
_LOWER_CASE_WORD = regex.compile(r"(?<!\S)\p{Ll}[\p{L}'’]*(?![\w'\"])|\p{Lo}{2}")


def _is_prose(text: str, words: int) -> bool:
    """Names and titles are capitalised, and sentences mostly aren't. Scripts without case count by length."""
    is_shouted = text.isupper() and len(text.split()) >= 6
    count = len(_LOWER_CASE_WORD.findall(text))
    return text[:1] not in "[{" and (is_shouted or count >= 3 or (count >= words and " " in text))


class TableContents:
    """The cells, their profile and their indexes. The indexes are slow to build: use them off the loop."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.table = Table.load(folder)
        self.profile = Profile.model_validate_json((folder / "profile.json").read_bytes())
        self.columns: dict[str, Column] = {column.name: column for column in self.table.description.columns}
        self.column_profiles: dict[str, ColumnProfile] = {c.name: c for c in self.profile.columns}
        self.memo: dict[object, Any] = {}
        """For a method's own once-per-table work. The key must name the model where one was used."""

    @cached_property
    def raw_file(self) -> Path | None:
        path = self.folder / RAW_SHEET
        return path if path.exists() else None

    @cached_property
    def raw(self) -> dict[str, list[list[Any]]] | None:
        """See `tabular.raw_sheet`."""
        return json.loads(self.raw_file.read_bytes()) if self.raw_file else None

    @cached_property
    def value_index(self) -> ValueIndex:
        return LargeValueIndex(self.table, self.profile) if self.table.is_large else ValueIndex(self.table)

    @cached_property
    def row_names(self) -> list[str]:
        """The columns of short texts that mostly differ from row to row, and so can answer "which one?"."""
        return [
            name
            for name, profile in self.column_profiles.items()
            if self.columns[name].type == "text"
            and profile.distinct > 0.8 * self.profile.row_count
            and (profile.mean_length or 0) < 80
        ]

    @cached_property
    def free_text(self) -> list[str]:
        """The columns of sentences, such as messages and reviews, rather than of names or codes."""

        def is_unseen(profile: ColumnProfile) -> bool:
            """No prompt shows all its texts, so even short ones can only be guessed at."""
            return self.profile.row_count > MAX_ROWS_BY_EYE and profile.distinct > len(profile.frequent)

        return [
            name
            for name, profile in self.column_profiles.items()
            if self.columns[name].type == "text"
            and profile.distinct >= MIN_FREE_TEXTS
            and 2 * sum(_is_prose(text, 1 if is_unseen(profile) else 3) for text in profile.frequent)
            >= len(profile.frequent)
        ]

    @cached_property
    def repeated_rows(self) -> int:
        """Rows that repeat another whole, key and all. With no key, a repeat may well be another record."""
        data, profiles = self.table.data, self.column_profiles.values()
        count = data.num_rows
        if self.table.is_large or data.num_columns < 2 or count * data.num_columns > MAX_CELLS_FOR_REPEATS:
            return 0
        keys = [
            profile.name
            for profile in profiles
            if profile.distinct >= count / 2
            and not profile.missing
            and not pa.types.is_floating(data.schema.field(profile.name).type)
        ]
        try:
            most = max((pc.count_distinct(data[name]).as_py() for name in keys), default=count)
            distinct = count if most == count else data.group_by(data.column_names).aggregate([]).num_rows
        except pa.ArrowException:  # Lists can't be compared.
            return 0
        return int(count - distinct) if most >= 0.95 * distinct else 0

    @cached_property
    def years(self) -> set[int]:
        """Those that its dates, and its columns of nothing but years, hold."""
        years: set[int] = set()
        for name, profile in self.column_profiles.items():
            cells = self.table.data[name]
            if self.columns[name].type == "date" and pa.types.is_temporal(cells.type):
                for piece in cells.iterchunks():
                    years.update(pc.unique(pc.year(piece)).drop_null().to_pylist())
            elif (
                self.columns[name].type == "number" and profile.minimum in YEARS and profile.maximum in YEARS
            ):
                for piece in cells.iterchunks():
                    years.update(pc.unique(piece).drop_null().to_pylist())
        return years

    @cached_property
    def column_index(self) -> ColumnIndex:
        return ColumnIndex(list(self.columns), FILLER)


@dataclass(frozen=True)
class KnownTable:
    id: str
    name: str
    """Distinct among the tables of one request."""
    contents: TableContents
    caption: str | None = None
    partial: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)
    handicap: float = 0
    """For a table that was found rather than sent: how much worse it fitted the question than the best."""
    found_by: frozenset[str] | None = None
    """For such a table: the terms of the question that it holds."""
    members: tuple["KnownTable", ...] = ()
    """For a stack: the stored tables whose rows it holds, one under another."""

    @property
    def table(self) -> Table:
        return self.contents.table

    @property
    def files(self) -> TableFiles:
        folder, names = self.contents.folder, self.table.file_names
        return TableFiles(self.name, folder / names["df"], folder / names["totals"], self.contents.raw_file)


def cited_rows(runs: list[tuple[int, int]]) -> Positions:
    return positions_of(edges_of_runs(runs))


def any_large(tables: Iterable[KnownTable]) -> bool:
    """A program may read any table of its request, so one large table rules pandas out for all."""
    return any(known.table.is_large for known in tables)
