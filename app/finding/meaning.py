"""What is embedded of a table, and how near a query's vector is to it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.finding.gist import Gist
from tabular.description import Description
from tabular.words import spaced

# Tables on unrelated subjects. Models differ in how alike they find any two texts, and these show how much.
YARDSTICK = [
    line.replace(" | ", "\n")
    for line in Path(__file__).with_name("yardstick.txt").read_text("utf-8").splitlines()
]
# Raise the number when a table's text is made another way: its vector is then made again.
VERSION = 1
MAX_QUERY_CHARACTERS = 1000
# Below this, a text is no nearer than an unrelated one may be by chance.
LEAST_NEARNESS = 3
_TITLE_CHARACTERS, _HEADER_CHARACTERS, _CELL_CHARACTERS, _ONE_CELL_CHARACTERS = 300, 300, 400, 60
_MADE_UP_HEADER = re.compile(r"(?:section|column) ?\d*")
_LETTER = re.compile(r"[^\W\d]")
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{2,}(?![^\W_])")

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Sense:
    """A query's vector."""

    model: str
    vector: Floats
    usual: float
    spread: float
    lacking: int = 0
    """How many of the tables to be searched have no vector yet."""

    @classmethod
    def of(cls, model: str, vector: Floats, yardstick: Floats) -> "Sense":
        likeness = yardstick @ vector
        return cls(model, vector, float(likeness.mean()), max(float(likeness.std()), 0.01))

    def nearness(self, vectors: Floats) -> Floats:
        """In standard deviations above an unrelated table."""
        # Not `@`, which would wake every core for so little work.
        return np.asarray((np.einsum("ij,j->i", vectors, self.vector) - self.usual) / self.spread)


def text_to_embed(table: Description, gist: Gist, *, with_cells: bool) -> str:
    """Words alone: figures and the shape would blur it. Without cells, it has no caption either."""
    name = " ".join(_WORD.findall(spaced(table.name)))
    title = " ".join(filter(None, [table.caption if with_cells else None, name]))
    levels = dict.fromkeys(text for column in table.columns for text in column.path)
    headers = (text.replace("_", " ") for text in levels if text and not _MADE_UP_HEADER.fullmatch(text))
    cells = (
        text[:_ONE_CELL_CHARACTERS]
        for text in (*gist.labels[:200], *gist.texts[:200])
        if _LETTER.search(text)
    )
    typical = (
        text for column in gist.columns if column.distinct <= len(column.typical) for text in column.typical
    )
    # A long table's first labels are mostly keys, and say less than its categories do.
    cells_first = (*typical, *cells) if len(gist.labels) > 100 else cells
    lines = [title[:_TITLE_CHARACTERS], ", ".join(headers)[:_HEADER_CHARACTERS]]
    return "\n".join(lines + [", ".join(dict.fromkeys(cells_first))[:_CELL_CHARACTERS]] * with_cells)
