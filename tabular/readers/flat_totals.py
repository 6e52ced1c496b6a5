"""Finds the total rows of a table that is held by column."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tabular.addresses import Positions
from tabular.layout.phrases import total_kind
from tabular.layout.totals import rounding_steps
from tabular.values.buffers import bytes_of, strings_of
from tabular.values.masks import Mask, as_mask, is_among, matches
from tabular.values.threads import side_by_side

LABEL_COLUMNS = 3
# Only cells that hold one of these are shown to `total_kind`, which takes one text at a time.
_MAY_BE_TOTAL = (
    "(?i)tot|sum|som|gesamt|ergebnis|zusammen|i alt|yhteensä|kokku|razem|ogółem|łącznie|celkem|spolu|součet|"
    "összesen|ukupno|skupaj|iš viso|kopā|toplam|итог|всего|всього|разом|общо|σύνολο|[计計계总總総]"
)
_MOST_LABELS = 10_000
_MOST_SUMS = 1_000_000
_MOST_SUMS_TRIED = 50
_DIGIT_SAMPLE = 1000

Cells: TypeAlias = pa.Array | pa.ChunkedArray
Floats = npt.NDArray[np.float64]


class Labelled(NamedTuple):
    rows: Positions
    is_plain: Mask
    """The label is "Total" and no more, unlike "Total North" and "Total Recall"."""

    def with_sums(self, sums: Positions) -> "Labelled":
        """Sums without a label count as plain totals."""
        rows = np.union1d(self.rows, sums)
        return Labelled(rows, np.isin(rows, np.union1d(self.rows[self.is_plain], sums)))


def rows_labelled_total(
    columns: Sequence[pa.ChunkedArray], *, opens: bool = True, closes: bool = True
) -> Labelled:
    """Looser labels count in a table's first and last rows. A piece says whether it has those."""
    kinds: dict[str, list[Positions]] = {kind: [np.empty(0, np.int64)] for kind in ("plain", "qualified")}
    for column in columns[:LABEL_COLUMNS]:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if not (len(column) and (pa.types.is_string(column.type) or pa.types.is_large_string(column.type))):
            continue
        for end in [0] * opens + [len(column) - 1] * closes:
            if kind := total_kind(column[end].as_py() or ""):
                kinds["plain" if kind in ("plain", "average") else "qualified"].append(np.array([end]))
        suspect = _may_be_total(column)
        if suspect.any():
            texts, positions = column.filter(suspect), np.flatnonzero(suspect)
            labels = {text: total_kind(text) for text in texts.unique()[:_MOST_LABELS].to_pylist()}
            for wanted, found in kinds.items():
                found.append(positions[is_among(texts, frozenset(t for t in labels if labels[t] == wanted))])
    plain = np.concatenate(kinds["plain"])
    rows = np.union1d(plain, np.concatenate(kinds["qualified"]))
    return Labelled(rows, np.isin(rows, plain))


def _may_be_total(column: pa.ChunkedArray) -> Mask:
    def suspects(chunk: pa.Array) -> Mask:
        _, data = bytes_of(chunk)
        # Digits and signs spell no word, and the cells are searched far faster as one than each alone.
        joined = strings_of(np.array([0, len(data)], np.int64), data)
        is_suspect = data.max(initial=0) >= ord("A") and matches(joined, _MAY_BE_TOTAL)[0]
        return matches(chunk, _MAY_BE_TOTAL) if is_suspect else np.zeros(len(chunk), np.bool_)

    chunks = column.chunks
    return np.concatenate(side_by_side(suspects, chunks)) if len(chunks) > 1 else suspects(chunks[0])


def unlabelled_sums(
    names: Sequence[pa.ChunkedArray], numbers: Sequence[Cells], labelled: Positions
) -> Positions:
    """The rows that name nothing, or only their group, if such rows here mostly add up the rows beside them.

    `names` are the columns that say what a row is about, and `labelled` the rows that are called totals.
    """
    return unlabelled_sums_in_pieces([names], lambda: [[column] for column in numbers], labelled)


def unlabelled_sums_in_pieces(
    names: Iterable[Sequence[Cells]], numbers: Callable[[], Sequence[Iterable[Cells]]], labelled: Positions
) -> Positions:
    """`names` gives those columns a piece at a time, and `numbers` the pieces of each column."""
    found: list[list[Positions]] = [[labelled[:0]], [labelled[:0]]]
    count, before = 0, None
    for piece, after in pairwise(chain((own[:LABEL_COLUMNS] for own in names), [None])):
        if not piece:
            break
        for kept, mask in zip(found, _without_names(before, piece, after), strict=True):
            if sum(map(len, kept)) <= _MOST_SUMS:
                kept.append(np.flatnonzero(mask) + count)
        count, before = count + len(piece[0]), piece
    for candidates in map(np.concatenate, found):
        rows = np.setdiff1d(candidates, labelled, assume_unique=True)
        if not 0 < len(rows) <= _MOST_SUMS:
            continue
        tried, stop = rows[:_MOST_SUMS_TRIED], np.append(rows, count)[: _MOST_SUMS_TRIED + 1][-1]
        ends = np.union1d(tried, labelled[labelled < stop])
        sums = np.intersect1d(ends[adding_up([_up_to(stop, own) for own in numbers()], ends)], tried)
        # Payments of 50, 50 and 100 add up by chance, as do 1, 2, 3. So a lone sum must end the list.
        last = [deque(own, 1)[0][-1].as_py() for own in numbers()] if sums.tolist() == [count - 1] else []
        is_total = any(size >= 100 or (size >= 10 and size % 1) for size in map(abs, filter(None, last)))
        if 2 * len(sums) >= len(tried) and (len(sums) > 1 or is_total):
            return rows
    return labelled[:0]


def _without_names(
    before: Sequence[Cells] | None, piece: Sequence[Cells], after: Sequence[Cells] | None
) -> tuple[Mask, Mask]:
    """The piece's rows that name at most their group, and those that name nothing."""
    if not any(_blanks(cells).any() for cells in piece):
        return np.zeros(0, np.bool_), np.zeros(0, np.bool_)
    # A row is compared with its neighbours, which may be in other pieces.
    names = [
        pa.chunked_array(
            [*_chunks((before or piece)[at][-1:]), *_chunks(own), *_chunks((after or piece)[at][:1])]
        )
        for at, own in enumerate(piece)
    ]
    blanks = np.array(list(map(_blanks, names)))
    same = np.array([as_mask(pc.equal(cells[1:], cells[:-1]).fill_null(False)) for cells in names])
    same[:, 0] &= before is not None
    same[:, -1] &= after is not None
    above, own = blanks[:, :-2], blanks[:, 1:-1]
    nameless = np.asarray(own.all(axis=0))
    of_group = (own & ~above).any(axis=0) | nameless
    return of_group & ((own | same[:, :-1]).all(axis=0) | (own | same[:, 1:]).all(axis=0)), nameless


def _chunks(cells: Cells) -> list[pa.Array]:
    cells = cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
    return list(cells.chunks) if isinstance(cells, pa.ChunkedArray) else [cells]


def _blanks(cells: Cells) -> Mask:
    is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
    return as_mask(pc.equal(pc.binary_length(cells), 0).fill_null(True) if is_text else cells.is_null())


def _up_to(stop: int, pieces: Iterable[Cells]) -> Iterator[Cells]:
    for piece in pieces:
        yield piece[:stop]
        if (stop := stop - len(piece)) <= 0:
            break


def adding_up(columns: Sequence[Iterable[Cells]], labelled: Positions) -> Mask:
    """Which of the labelled rows are, in most columns, the sum of a run of rows beside them or of all.

    Each column is given as its pieces.
    """
    votes, voters = np.zeros((3, len(labelled)), np.int64), np.zeros(len(labelled), np.int64)
    for pieces in columns if len(labelled) else ():
        if (found := _sums_between(pieces, labelled)) is None:
            continue
        claimed, sums, counts, unit = found
        candidates = ((sums[:-1], counts[:-1]), (sums[1:], counts[1:]), (sums.sum(), counts.sum()))
        for tally, (parts, count) in zip(votes, candidates, strict=True):
            # Rounding errors cancel, so they grow with the square root of the count.
            slack = np.minimum(unit * np.sqrt(count), np.abs(claimed) / 100) + np.abs(parts) * 1e-9
            tally += (np.abs(claimed - parts) <= slack) & (count > 1) & (claimed != 0)
        voters += ~np.isnan(claimed) & (claimed != 0)
    return np.asarray((voters > 0) & (2 * votes.max(axis=0, initial=0) >= voters))


def _sums_between(
    pieces: Iterable[Cells], labelled: Positions
) -> tuple[Floats, Floats, Positions, float] | None:
    """The labelled rows' values, the sums and lengths of the runs around them, and the last digit's worth."""
    claimed, edges, sample = [], [np.zeros(1)], np.empty(0)
    start, total = 0, 0.0
    for piece in pieces:
        kind = piece.type
        if not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
            return None
        values = np.array(piece.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        own = labelled[slice(*labelled.searchsorted([start, start + len(values)]))] - start
        claimed.append(values[own])
        values[own] = 0
        running = total + np.nan_to_num(values, posinf=0, neginf=0).cumsum()
        edges.append(running[own])
        if len(sample) < _DIGIT_SAMPLE:
            sample = np.concatenate((sample, values[np.isfinite(values)][: _DIGIT_SAMPLE - len(sample)]))
        start, total = start + len(values), running[-1]
    sums = np.diff(np.concatenate(edges), append=total)
    counts = np.diff(labelled, prepend=-1, append=start) - 1
    return np.concatenate(claimed), sums, counts, float(rounding_steps(sample[:, None])[0])
