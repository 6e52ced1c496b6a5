"""Puts together the lines of each wrapped cell or paragraph, which are drawn one after another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf

from tabular.readers.pdf.rules import rule_between
from tabular.readers.pdf.shapes import Rule, Text, is_figure, joined

_WIDEST_PITCH = 1.7
_WIDEST_PLAIN_PITCH = 1.36
"""In ems. Lines further apart need another sign that they are one cell."""
_SAME_PITCH = 0.5
_PROSE_WORDS = 8
_TALLEST_CELL = 15


def wrapped(runs: Sequence[Text], across: Sequence[Rule]) -> list[Text]:
    chains = list(_without_columns(list(_chains(runs, across))))
    leadings: dict[int, float] = {}
    for one, other in (pair for chain in chains for pair in pairwise(chain)):
        if _look_alike(one, other):
            leadings[round(one.size)] = min(other.top - one.top, leadings.get(round(one.size), inf))
    row_pitches = _row_pitches(runs, {run for chain in chains if len(chain) > 1 for run in chain})
    blocks: list[list[Text]] = []
    for at, chain in enumerate(chains):
        before = chains[at - 1][-1] if at and chains[at - 1][-1].right <= chain[0].left else None
        after = chains[at + 1][0] if at + 1 < len(chains) else None
        after = after if after and after.left >= chain[-1].right else None
        blocks.append([chain[0]])
        for upper, lower in pairwise(chain):
            size = round(upper.size)
            is_wrap = _by_pitch(upper, lower, leadings.get(size, inf), row_pitches.get(size, inf))
            if is_wrap is None:
                is_prose = upper.words >= _PROSE_WORDS and not after and _look_alike(upper, lower)
                is_wrap = is_prose or _shares_a_row(upper, lower, before, after)
            if is_wrap and not (is_figure(upper.text) and is_figure(lower.text) and len(chain) > 2):
                blocks[-1].append(lower)
            else:
                blocks.append([lower])
    return list(map(joined, blocks))


def _by_pitch(upper: Text, lower: Text, leading: float, row_pitch: float) -> bool | None:
    """Rows are further apart than the lines of a cell, unless cells have no padding. Then it is open."""
    pitch = lower.top - upper.top
    is_closest, is_as_rows = pitch < leading + 2 * _SAME_PITCH, abs(pitch - row_pitch) <= _SAME_PITCH
    if is_as_rows and not is_closest:
        return False
    is_plain = pitch < _WIDEST_PLAIN_PITCH * upper.size or (upper.words > 3 and upper.left == lower.left)
    return (is_closest and pitch < row_pitch - _SAME_PITCH and is_plain and _look_alike(upper, lower)) or None


def _look_alike(upper: Text, lower: Text) -> bool:
    return upper.bold == lower.bold and abs(upper.size - lower.size) < upper.size / 15


def _chains(runs: Sequence[Text], across: Sequence[Rule]) -> Iterator[list[Text]]:
    """Runs that were drawn in turn, each just under the last."""
    chain: list[Text] = []
    wall = -inf
    for run in runs:
        if chain and not (run.left >= wall and _is_next_line(chain[-1], run, across)):
            yield chain
            # No line of a cell reaches under the cell to its left.
            is_beside = chain[-1].right <= run.left and run.top < chain[-1].bottom + run.size
            wall = chain[-1].right if is_beside else -inf
            chain = []
        chain.append(run)
    if chain:
        yield chain


def _without_columns(chains: list[list[Text]]) -> Iterator[list[Text]]:
    """Where a table is drawn column by column, the lines of a chain are rows."""
    figures = {
        round(run.top) for chain in chains for run in chain if is_figure(run.text) and run.text[0] != "("
    }
    alike = Counter((round(chain[0].top), len(chain)) for chain in chains)
    has_rows = sum(len(chain) == 1 for chain in chains) > len(chains) / 2
    for chain in chains:
        are_names = len(chain) > 2 and not any(run.text[0].islower() for run in chain)
        is_column = are_names and not has_rows and alike[round(chain[0].top), len(chain)] > 1
        if is_column or (
            len(chain) > 2 and sum(round(run.top) in figures for run in chain) > max(len(chain) / 2, 2)
        ):
            yield from ([run] for run in chain)
        else:
            yield chain


def _is_next_line(upper: Text, lower: Text, across: Sequence[Rule]) -> bool:
    return (
        0.8 * upper.size < lower.top - upper.top < _WIDEST_PITCH * upper.size
        and abs(upper.size - lower.size) < upper.size / 4
        and upper.left < lower.right + upper.size
        and lower.left < max(upper.right, upper.left + 2 * upper.size)
        and not rule_between(across, upper.middle, lower.middle, lower.centre)
    )


def _row_pitches(runs: Sequence[Text], chained: set[Text]) -> dict[int, float]:
    """For each size of type, how close two rows come. Cells of a row are drawn in turn, and level."""
    pairs = [
        (one, other)
        for one, other in pairwise(runs)
        if abs(one.top - other.top) < 1 and one.right <= other.left
    ]
    # Lines of two wrapped cells are level by chance.
    level = [one for one, other in pairs if not (one in chained and other in chained)]
    figures = [run for run in level if is_figure(run.text)]
    pitches: dict[int, float] = {}
    for one, other in [*pairwise(level), *pairwise(figures)]:
        if (pitch := other.top - one.top) > 0.8 * one.size:
            pitches[round(one.size)] = min(pitch, pitches.get(round(one.size), inf))
    return pitches


def _shares_a_row(upper: Text, lower: Text, before: Text | None, after: Text | None) -> bool:
    """Whether the cells drawn just before and after show that both lines are in one row."""
    slack = upper.size / 4
    if is_figure(upper.text) and not lower.text.startswith(("(", "[")):
        return False
    if after and after.top < lower.top - slack:
        # Far above, it starts the next column of a table that is drawn column by column.
        return after.top > lower.top - _TALLEST_CELL * upper.size
    if before and before.top > upper.top - _TALLEST_CELL * upper.size:
        return before.top > lower.top - slack or (after is None and upper.bold == lower.bold)
    return False
