"""Notices which rows each join in a pandas program paired, and the joins that repeat rows."""

import ast
import contextlib
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from sandbox.observation import call_hook
from sandbox.records import Join

JOINER = "_tablewright_join"
_MAX_JOINS = 8
_MAX_PAIRED_JOINS = 16
_MAX_MULTIPLIED_ROWS = 2_000_000
_ROW_COLUMNS = ("_tablewright_left_row", "_tablewright_right_row")

Pairs = tuple[npt.NDArray[np.intp], ...]
"""For each side, the position of the row that went into each joined row; -1 where it had none."""


def site_of(method: ast.expr) -> int:
    """The same in every parse of the program."""
    return (method.end_lineno or 0) << 32 | (method.end_col_offset or 0)


def instrument(tree: ast.Module) -> None:
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        if isinstance(call.func, ast.Attribute) and call.func.attr in ("merge", "join"):
            call.func = call_hook(JOINER, site_of(call.func), call.func)


class Joins:
    def __init__(self) -> None:
        self.found: dict[int, Join] = {}
        self.pairs: dict[int, Pairs | None] = {}
        """By site. None for one that ran more than once."""

    def __call__(self, site: int, method: Any) -> Any:
        owner = getattr(method, "__self__", None)
        if not (isinstance(owner, pd.DataFrame) or method is pd.merge):
            return method

        def joined(*arguments: Any, **options: Any) -> Any:
            result = method(*arguments, **options)
            with contextlib.suppress(Exception):  # Counting rows must never fail the run.
                given = list(arguments) if owner is None else [owner, *arguments]
                self._note(site, method.__name__, given, options, len(result))
            return result

        return joined

    def _note(self, site: int, name: str, arguments: list[Any], options: dict[str, Any], size: int) -> None:
        keeps_pairs = site not in self.pairs and len(self.pairs) < _MAX_PAIRED_JOINS
        if keeps_pairs or site in self.pairs:
            self.pairs[site] = None
        seeks_repeats = site not in self.found and len(self.found) < _MAX_JOINS
        if not (keeps_pairs or seeks_repeats):
            return
        given = [*arguments, *(options.pop(side) for side in ("left", "right", "other") if side in options)]
        repeated = sides = [pd.DataFrame(side) for side in given[:2]]
        # Only keys that repeat on both sides give more rows than the two have, which needs no second join.
        if size <= max(sum(map(len, sides)), _MAX_MULTIPLIED_ROWS * keeps_pairs):
            pairs = _pairs(name, sides, given[2:], options)
            repeated = [side for side, rows in zip(sides, pairs, strict=True) if _repeats(rows)]
            if keeps_pairs and len(pairs[0]) == size:
                self.pairs[site] = pairs
        if repeated and seeks_repeats:
            columns = [str(column) for side in repeated for column in side.select_dtypes("number")]
            self.found[site] = Join(columns, many_to_many=len(repeated) == 2)


def _repeats(rows: npt.NDArray[np.intp]) -> bool:
    return bool(np.bincount(rows[rows >= 0]).max(initial=0) > 1)


def _pairs(name: str, sides: list[pd.DataFrame], arguments: list[Any], options: dict[str, Any]) -> Pairs:
    """Joins again, with each side's rows numbered, and with only its keys where they are named."""
    given = [options[option] for option in ("on", "left_on", "right_on") if options.get(option) is not None]
    keys = [key for each in given for key in (each if isinstance(each, list | tuple) else [each])]
    if keys and not arguments and all(isinstance(key, str) for key in keys):
        sides = [side.loc[:, side.columns.isin(keys)] for side in sides]
    numbered = zip(_ROW_COLUMNS, sides, strict=True)
    left, right = (side.assign(**{column: np.arange(len(side))}) for column, side in numbered)
    result = getattr(left, name)(right, *arguments, **options)
    return tuple(result[column].fillna(-1).to_numpy(np.intp) for column in _ROW_COLUMNS)
