"""Notices the joins in a pandas program that repeat rows."""

import ast
import contextlib
from typing import Any

import numpy as np
import pandas as pd

from sandbox.observation import call_hook
from sandbox.records import Join

JOINER = "_tablewright_join"
_MAX_JOINS = 8
_ROW_COLUMNS = ("_tablewright_left_row", "_tablewright_right_row")


def instrument(tree: ast.Module) -> None:
    for site, call in enumerate([node for node in ast.walk(tree) if isinstance(node, ast.Call)]):
        if isinstance(call.func, ast.Attribute) and call.func.attr in ("merge", "join"):
            call.func = call_hook(JOINER, site, call.func)


class Joins:
    def __init__(self) -> None:
        self.found: dict[int, Join] = {}

    def __call__(self, site: int, method: Any) -> Any:
        owner = getattr(method, "__self__", None)
        if not (isinstance(owner, pd.DataFrame) or method is pd.merge):
            return method

        def joined(*arguments: Any, **options: Any) -> Any:
            result = method(*arguments, **options)
            if site not in self.found and len(self.found) < _MAX_JOINS:
                with contextlib.suppress(Exception):  # Counting rows must never fail the run.
                    given = list(arguments) if owner is None else [owner, *arguments]
                    if join := _repeats(method.__name__, given, options, len(result)):
                        self.found[site] = join
            return result

        return joined


def _repeats(name: str, arguments: list[Any], options: dict[str, Any], size: int) -> Join | None:
    """Joins again, with each side's rows numbered."""
    named = [options.pop(side) for side in ("left", "right", "other") if side in options]
    given = [*arguments, *named]
    sides = [pd.DataFrame(side) for side in given[:2]]
    repeated = sides
    # Only keys that repeat on both sides give more rows than the two have, so that costs no second join.
    if size <= sum(map(len, sides)):
        numbered = dict(zip(_ROW_COLUMNS, sides, strict=True))
        left, right = (side.assign(**{column: np.arange(len(side))}) for column, side in numbered.items())
        result = getattr(left, name)(right, *given[2:], **options)
        repeated = [side for column, side in numbered.items() if not result[column].dropna().is_unique]
    columns = [str(column) for side in repeated for column in side.select_dtypes("number")]
    return Join(columns, many_to_many=len(repeated) == 2) if repeated else None
