"""Makes a cell from runs of text, some of them raised or struck out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tabular.grid import Cell
from tabular.readers.superscripts import raised_text


class Run(NamedTuple):
    text: str
    """A null character in it marks an edge for `make`, and is no text."""
    is_raised: bool = False
    is_struck: bool = False


def rich_cell(runs: Sequence[Run], make: Callable[[str], Cell]) -> Cell:
    """Struck-out text gives way to what replaces it. Where nothing does, it is kept and marked."""
    if not any(run.is_raised or run.is_struck for run in runs):
        return make("".join(run.text for run in runs))
    is_replaced = any(
        mark.isalnum() for run in runs if not (run.is_struck or run.is_raised) for mark in run.text
    )
    shown, is_cut = "", False
    for text, is_raised, is_struck in runs:
        if is_struck and is_replaced:
            is_cut = True
        else:
            # The space after what was struck out is no indent.
            text = text.lstrip("\0 \xa0") if is_cut and not shown.strip("\0 \xa0") else text
            shown += raised_text(shown.replace("\0", ""), text) if is_raised else text
    cell, whole = make(shown), "".join(run.text for run in runs)
    if not is_replaced and any(run.is_struck and run.text.strip() for run in runs):
        cell = replace(cell, is_struck=True)
    return cell if whole == shown else replace(cell, original=make(whole).text)
