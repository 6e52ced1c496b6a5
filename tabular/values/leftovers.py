"""Accounts for the cells of a column that were given no value."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.description import TableWarning
from tabular.values import marks
from tabular.values.cells import Cells, Piece
from tabular.values.masks import Mask, as_mask, is_among, matches

# How much of a column may be emptied, with a warning, so that the rest can be computed with. A stray
# that holds digits ("12-15", "<5") says more than a word does, so fewer of them are given up.
_MOST_STRAY_WORDS = 0.05
_MOST_STRAY_FIGURES = 0.01
_LETTERED_CODE = r"^(?:[A-Za-z]+[-_]?[0-9]+|[0-9]+[A-Z])$"
_EXAMINED_FOR_EXAMPLES = 100


@dataclass(slots=True)
class Leftovers:
    read: int = 0
    strays: int = 0
    stray_figures: int = 0
    has_codes: bool = False
    lost: int = 0
    first_lost: list[str | None] = field(default_factory=list)

    def add(self, piece: Piece, values: pa.Array) -> None:
        self.read += len(values) - values.null_count
        if not piece.stored and values.null_count == piece.texts.null_count:
            return
        lost = piece.errors()
        left = np.flatnonzero(as_mask(pc.and_(values.is_null(), piece.texts.is_valid())) & ~lost)
        if len(left):
            texts = piece.texts.take(left)
            lower = pc.replace_substring_regex(pc.utf8_lower(texts), "[\u00a0 ]+", " ")
            unread = ~is_among(lower, marks.NO_VALUE | marks.SUPPRESSED)
            strays = texts.filter(unread & ~is_among(lower, marks.WITHHELD))
            if len(strays):
                self.strays += len(strays)
                self.stray_figures += int(matches(strays, "[0-9]").sum())
                self.has_codes |= bool(matches(strays, _LETTERED_CODE).any())
            lost[left[unread]] = True
        self.lose(piece, lost)

    def lose(self, piece: Piece, lost: Mask) -> None:
        positions = np.flatnonzero(lost)
        if len(positions):
            self.lost += len(positions)
            shown = positions[: _EXAMINED_FOR_EXAMPLES - len(self.first_lost)]
            self.first_lost += piece.texts.take(shown).to_pylist()

    @property
    def may_be_given_up(self) -> bool:
        """False if they are too many, or say too much."""
        total = self.read + self.strays
        return (
            self.read > 0
            and self.strays <= _MOST_STRAY_WORDS * total
            and self.stray_figures <= _MOST_STRAY_FIGURES * total
            and not self.has_codes
        )

    def warnings(self, column: Cells) -> list[TableWarning]:
        if not self.lost:
            return []
        texts = list(dict.fromkeys(self.first_lost))[:3]
        examples = ", ".join(f'"{text[:40]}"' if text else "a formula with no saved result" for text in texts)
        count = "1 cell" if self.lost == 1 else f"{self.lost:,} cells"
        message = f'In "{column.name}", {count} could not be read and became empty: {examples}.'
        return [column.warning("unreadable_cells", message)]
