"""Notices ties where a program ranks, and can break the ties at one such place differently.

Only one place is changed at a time: in `value_counts().idxmax()` two changes could undo each other.
"""

import ast
import contextlib
import functools
import itertools
import operator
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sandbox.observation import OBSERVER, call_hook
from sandbox.words import words

RANKER = "_tablewright_rank"

_PICKS = words("idxmax idxmin argmax argmin nlargest nsmallest most_common")
_ORDERS = words("sort_values value_counts mode sort")
_CUTS = words("head tail iloc iat first last nth drop_duplicates first_valid_index take next")
_MAX_GROUPS = 2_000

Alternative = tuple[int, Callable[[int], Any]]
"""The size of the largest tie, and the call's result with each tie turned by some number of places."""


def _cuts(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(_, name) | ast.Name(name):
            return name in _CUTS
        case ast.Subscript(_, key):
            parts = key.elts if isinstance(key, ast.Tuple) else [key]
            return any(not isinstance(getattr(part, "value", None), str) for part in parts)
    return isinstance(node, ast.Break)


def instrument(tree: ast.Module, *, original: ast.Module) -> None:
    """Routes each ranking call in `tree` through RANKER. An order that nothing cuts needs no second look."""
    is_cut = any(map(_cuts, ast.walk(original)))
    watched = _PICKS | _ORDERS if is_cut else _PICKS
    builtins = ("max", "min", "sorted") if is_cut else ("max", "min")
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for site, call in enumerate(calls):
        # Naming which of the tied to keep is the program's own way to break ties.
        decided = any(keyword.arg in ("inplace", "keep") for keyword in call.keywords)
        is_method = isinstance(call.func, ast.Attribute) and call.func.attr in watched and not decided
        may_tie = len(call.args) == 1 or call.keywords
        if is_method or (may_tie and _function_name(call.func) in builtins):
            call.func = call_hook(RANKER, site, call.func)


def _function_name(function: ast.expr) -> str | None:
    match function:
        case ast.Name(name):
            return name
        case ast.Call(ast.Name(hook), [_, ast.Name(name)]) if hook == OBSERVER:
            return name
    return None


class Ranks:
    def __init__(self, site: int | None = None, turn: int = 0) -> None:
        """With a `site`, the ties there are turned by `turn` places."""
        self._site, self._turn = site, turn
        self.largest_tie: dict[int, int] = {}

    def __call__(self, site: int, method: Any) -> Any:
        owner = getattr(method, "__self__", None)
        if self._site not in (None, site):
            return method
        if method in (max, min, sorted) or type(owner) in (list, Counter):
            return functools.partial(self._in_python, site, method)
        if not isinstance(owner, pd.Series | pd.DataFrame | pd.api.typing.SeriesGroupBy | np.ndarray):
            return method

        def ranked(*arguments: Any, **options: Any) -> Any:
            result = method(*arguments, **options)
            with contextlib.suppress(Exception):  # Looking for ties must never fail the run.
                size, turned = _alternative(owner, method, arguments, options, result)
                if size > 1:
                    self.largest_tie[site] = max(size, self.largest_tie.get(site, 0))
                    return turned(self._turn) if self._turn else result
            return result

        return ranked

    def _in_python(self, site: int, function: Any, *arguments: Any, **options: Any) -> Any:
        """Python's own rankings keep the first of equals, or with pairs go on to compare the names."""
        owner = function.__self__
        if isinstance(owner, Counter):
            pairs, cut = function(), (*arguments, *options.values(), None)[0]
            return self._turned(site, pairs, [count for _, count in pairs])[:cut]
        if isinstance(owner, list):
            owner[:] = self._in_python(site, sorted, owner, **options)
            return None
        items, key = list(arguments[0] if len(arguments) == 1 else arguments), options.get("key")
        if not items or not (key or _is_named_figure(items[0])):
            return function(items, **options)  # Equal items are alike, in whichever order.
        keys = list(map(key, items)) if key else items
        order = function(range(len(items)), **options | {"key": keys.__getitem__})
        ranks = keys if key else [item[:1] for item in items]
        if function is sorted:
            return self._turned(site, [items[at] for at in order], [ranks[at] for at in order])
        equals = [item for at, item in enumerate(items) if at != order and ranks[at] == ranks[order]]
        return self._turned(site, [items[order], *equals], [0] * (1 + len(equals)))[0]

    def _turned(self, site: int, ranking: list[Any], ranks: list[Any]) -> list[Any]:
        by_rank = itertools.groupby(zip(ranks, ranking, strict=True), operator.itemgetter(0))
        runs = [[item for _, item in run] for _, run in by_rank]
        if (size := max(map(len, runs), default=0)) > 1:
            self.largest_tie[site] = max(size, self.largest_tie.get(site, 0))
        return [run[(at + self._turn) % len(run)] for run in runs for at in range(len(run))]


def _is_named_figure(item: Any) -> bool:
    """Such a pair ranks by its figure. A longer tuple says how its ties fall."""
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], str)


def _alternative(
    owner: Any, method: Any, arguments: tuple[Any, ...], options: dict[str, Any], result: Any
) -> Alternative:
    name = method.__name__
    if isinstance(owner, pd.api.typing.SeriesGroupBy):
        return _in_groups(owner, name, result)
    if name in ("idxmax", "idxmin", "argmax", "argmin") and owner.ndim == 1:
        values = pd.Series(owner)
        best = values.max() if name.endswith("max") else values.min()
        places = np.flatnonzero((values == best).to_numpy(dtype=bool, na_value=False))
        tied = values.index[places] if name.startswith("idx") else places
        return len(tied), lambda turn: tied[turn % len(tied)]
    if name == "mode" and owner.ndim == 1:
        return len(result), lambda turn: result.iloc[np.roll(result.index, -turn)].reset_index(drop=True)
    if name in ("nlargest", "nsmallest"):
        ranking = method(*arguments, **options, keep="all")
        by = options.get("columns", arguments[-1] if arguments else None)
        size, turned = _in_order(ranking, ranking if owner.ndim == 1 else ranking[by])
        return size, lambda turn: turned(turn).iloc[: len(result)]
    if name == "value_counts":
        return _in_order(result, result)
    if name == "sort_values" and "axis" not in options:
        keys = result if owner.ndim == 1 else result[options.get("by", arguments[0] if arguments else None)]
        if key := options.get("key"):
            keys = pd.DataFrame(keys).apply(key)
        size, turned = _in_order(result, keys)
        return size, (lambda turn: turned(turn).set_axis(result.index)) if options.get(
            "ignore_index"
        ) else turned
    return 0, lambda _: result


def _in_order(ranking: Any, keys: Any) -> Alternative:
    """Ties are runs of equal keys. Missing keys rank nowhere, so they are not tied."""
    tied = np.ones(max(len(keys) - 1, 0), dtype=bool)
    for _, column in pd.DataFrame(keys).items():
        tied &= pd.Series(column.array[1:] == column.array[:-1]).to_numpy(dtype=bool, na_value=False)
    if not tied.any():
        return 0, lambda _: ranking
    starts = np.flatnonzero(np.concatenate([[True], ~tied]))
    sizes = np.diff(starts, append=len(keys))

    def turned(turn: int) -> Any:
        start = np.repeat(starts, sizes)
        return ranking.iloc[start + (np.arange(len(keys)) - start + turn) % np.repeat(sizes, sizes)]

    return int(sizes.max()), turned


def _in_groups(groups: Any, name: str, result: Any) -> Alternative:
    if name not in ("idxmax", "idxmin") or groups.ngroups > _MAX_GROUPS:
        return 0, lambda _: result
    is_best = (groups.obj == groups.transform(name.removeprefix("idx"))).to_numpy(dtype=bool, na_value=False)
    group_of_best = groups.ngroup().to_numpy()[is_best].astype(np.intp)
    labels = groups.obj.index[is_best][np.argsort(group_of_best, kind="stable")]
    sizes = np.bincount(group_of_best)
    starts = np.cumsum(sizes) - sizes
    return int(sizes.max()), lambda turn: pd.Series(
        labels[starts + turn % sizes], result.index, name=result.name
    )


def fingerprint(value: Any) -> str:
    """Equal for the same items in another order, and for sums that differ only by the order of adding."""
    if isinstance(value, dict) and "rows" in value:
        return repr(sorted(repr([fingerprint(cell) for cell in row]) for row in value["rows"]))
    if isinstance(value, list):
        return repr(sorted(map(fingerprint, value)))
    if isinstance(value, str):
        return repr(sorted(part.strip() for part in value.split(",")))
    return f"{value:.12g}" if isinstance(value, float) else repr(value)
