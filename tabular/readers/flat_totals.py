"""Finds the total rows of a table that is held by column."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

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
_MOST_SUMS_TRIED = 50
_DIGIT_SAMPLE = 1000

Floats = npt.NDArray[np.float64]


class Labelled(NamedTuple):
    rows: Positions
    is_plain: Mask
    """The label is "Total" and no more, unlike "Total North" and "Total Recall"."""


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
    names: Sequence[pa.ChunkedArray], numbers: Sequence[pa.Array | pa.ChunkedArray], labelled: Positions
) -> Positions:
    """The rows that name nothing, or only their group, if such rows here mostly add up the rows beside them.

    `names` are the columns that say what a row is about, and `labelled` the rows that are called totals.
    """
    names = names[:LABEL_COLUMNS]
    blanks = np.array([as_mask(pc.equal(pc.binary_length(texts), 0)) for texts in names])
    if not blanks.any():
        return labelled[:0]
    same = np.array([np.append(False, as_mask(pc.equal(texts[1:], texts[:-1]))) for texts in names])
    nameless = blanks.all(axis=0)
    of_group = (blanks & ~np.roll(blanks, 1, axis=1)).any(axis=0) | nameless
    of_group &= (blanks | same).all(axis=0) | (blanks | np.roll(same, -1, axis=1)).all(axis=0)
    for candidates in (of_group, nameless):
        rows = np.setdiff1d(np.flatnonzero(candidates), labelled, assume_unique=True)
        tried, stop = rows[:_MOST_SUMS_TRIED], np.append(rows, len(names[0]))[: _MOST_SUMS_TRIED + 1][-1]
        ends = np.union1d(tried, labelled[labelled < stop]) if len(tried) else tried
        sums = np.intersect1d(ends[adding_up([[column[:stop]] for column in numbers], ends)], tried)
        # Payments of 50, 50 and 100 add up by chance, as do 1, 2, 3. So a lone sum must end the list.
        figures = [abs(column[int(at)].as_py() or 0) for at in sums[:1] for column in numbers]
        is_telling = any(figure >= 100 or (figure >= 10 and figure % 1) for figure in figures)
        is_total = is_telling and sums[0] == len(names[0]) - 1
        if 2 * len(sums) >= len(tried) and (len(sums) > 1 or is_total):
            return rows
    return labelled[:0]


def adding_up(columns: Sequence[Iterable[pa.Array | pa.ChunkedArray]], labelled: Positions) -> Mask:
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
    pieces: Iterable[pa.Array | pa.ChunkedArray], labelled: Positions
) -> tuple[Floats, Floats, Positions, float] | None:
    """The labelled rows' values, the sums and lengths of the runs around them, and the last digit's worth."""
    claimed, edges, sample = [], [np.zeros(1)], np.empty(0)
    start, total = 0, 0.0
    for piece in pieces:
        if not (pa.types.is_integer(piece.type) or pa.types.is_floating(piece.type)):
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
