"""Runs a pandas program: once for its value and evidence, and again wherever a tie could change the value."""

import ast
import contextlib
import functools
import io
import itertools
import random
import re
import time
import warnings
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import replace
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from sandbox import cleaning, failures, joins, ties
from sandbox.citations import everything_in
from sandbox.failures import PROGRAM_FILE, Unusable
from sandbox.frames import Source, Tables
from sandbox.labels import Labeller, LabelsNeeded
from sandbox.observation import OBSERVER, Observations, Seen, outline
from sandbox.parts import NamedParts
from sandbox.protocol import LABEL_TEXTS, MAX_PRINTED_CHARS, MAX_RIVALS, NAMED_PARTS
from sandbox.raw_sheets import RawSheets
from sandbox.records import CellsUsed, Failure, Limits, RunResult
from sandbox.syntax import is_print, is_reflective
from sandbox.tracer import Tracer
from sandbox.values import Renderer

_MAX_TIE_SITES = 4
_TIE_SECONDS = 1.0
"""Once the search for rivals has taken this long, each place with a tie is tried only one way."""


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: MAX_PRINTED_CHARS - self.tell()])
        return len(text)


class _Frames(Mapping[str, pd.DataFrame]):
    """`tables`, as one evaluation of the program sees it. A frame is made when it is first asked for."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._made: dict[Source, pd.DataFrame] = {}
        self.given: dict[Source, Seen] = {}
        self.sheets = RawSheets(tables.names, tables.raw_sheets)

    def frame(self, source: Source) -> pd.DataFrame:
        if source not in self._made:
            self._made[source] = self._tables.frame(source)
            self.given[source] = outline(self._made[source])
        return self._made[source]

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise KeyError(f"There is no table {name!r}. The tables are {self._tables.names}.")
        return self.frame(Source(name, "df"))

    def __contains__(self, name: object) -> bool:
        return name in self._tables.names

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables.names)

    def __len__(self) -> int:
        return len(self._tables.names)


def _compile(tree: ast.Module) -> tuple[CodeType, CodeType | None]:
    """The statements, and apart from them the last expression."""
    match tree.body:
        case [*statements, ast.Expr(last)]:
            body = compile(ast.Module(statements, []), PROGRAM_FILE, "exec")
            return body, compile(ast.Expression(last), PROGRAM_FILE, "eval")
    return compile(tree, PROGRAM_FILE, "exec"), None


def _unwatched(_: int, value: Any) -> Any:
    return value


def _fingerprint(result: RunResult) -> str:
    return "".join(map(ties.fingerprint, [part.value for part in result.parts] or [result.value]))


class _Program:
    def __init__(self, code: str) -> None:
        self._code = code
        self.tree = ast.parse(code, PROGRAM_FILE)
        self.is_reflective = is_reflective(self.tree)
        self.cleaning_sites = cleaning.sites_in(self.tree)
        self.seen: Observations | None = Observations(self.tree)
        try:
            twin = ast.parse(code, PROGRAM_FILE)
            self.seen.instrument(twin)
            ties.instrument(twin, original=self.tree)
            joins.instrument(twin)
            cleaning.instrument(twin, self.cleaning_sites)
            self._body, self._last = _compile(twin)
        except (RecursionError, SyntaxError):  # Instrumenting doubles the depth; the code may still be fine.
            self.seen = None
            self._body, self._last = _compile(self.tree)

    def evaluate(
        self, frames: _Frames, first_table: dict[str, Source], hooks: dict[str, Any]
    ) -> tuple[Any, bool]:
        """The value, and whether it was found in `result`. Hooks that aren't given do nothing."""
        names = {"__name__": "__main__", "pd": pd, "np": np, "tables": frames, NAMED_PARTS: NamedParts}
        names |= dict.fromkeys((OBSERVER, joins.JOINER, cleaning.CLEANER), _unwatched)
        names |= {ties.RANKER: ties.Ranks(), LABEL_TEXTS: Labeller(self._code), **hooks}
        names |= {"sheets": frames.sheets, "sheet": next(iter(frames.sheets.values()), None)}
        for name, source in first_table.items():
            if self.is_reflective or re.search(rf"\b{name}\b", self._code):
                names[name] = frames.frame(source)
        # A program that samples gives the same value each time that it is run.
        random.seed(0)
        np.random.seed(0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", pd.errors.ChainedAssignmentError)  # type: ignore[attr-defined]
            exec(self._body, names)
            value = eval(self._last, names) if self._last else None
        if value is None and "result" in names:
            return names["result"], True
        if self._last is None or is_print(getattr(self.tree.body[-1], "value", self.tree)):
            raise Unusable(
                "The code gave no value. End it with an expression (not print), or assign to result."
            )
        return value, False


class PandasRun:
    def __init__(self, code: str, tables: Tables, limits: Limits, undo: Collection[int] = ()) -> None:
        self._code, self._tables, self._limits, self._undo = code, tables, limits, undo
        self._ranks = ties.Ranks()
        self._used: list[CellsUsed] = []

    @functools.cached_property
    def _program(self) -> _Program:
        return _Program(self._code)

    def result(self) -> RunResult:
        printed, frames, joined = _Printed(), _Frames(self._tables), joins.Joins()
        try:
            with contextlib.redirect_stdout(printed):
                labeller = Labeller(self._code)
                cleanings = cleaning.Cleanings(self._program.cleaning_sites, self._undo)
                hooks = {
                    OBSERVER: self._program.seen,
                    ties.RANKER: self._ranks,
                    joins.JOINER: joined,
                    cleaning.CLEANER: cleanings,
                    LABEL_TEXTS: labeller,
                }
                value, in_result = self._program.evaluate(frames, self._tables.first_table(), hooks)
                # A generator reads its frames only now, so it must be drawn before they are traced.
                if is_drawn := isinstance(value, Iterator):
                    value = list(itertools.islice(value, self._limits.output_items + 1))
                self._used = self._trace(frames, joined, in_result)
                result = replace(
                    self._render(value),
                    used=self._used,
                    joins=list(joined.found.values()),
                    cleanings=list(cleanings.found.values()),
                    raw_used=frames.sheets.ranges_read(),
                    labellings=labeller.summaries(),
                )
                if is_drawn and result.truncated:
                    result = replace(result, row_count=None)
        except LabelsNeeded as need:
            result = RunResult(failure=Failure("code_failed", str(need)), unlabelled=need.unlabelled)
        except BaseException as error:
            result = RunResult(failure=failures.describe(error, self._limits))
        return replace(result, printed=printed.getvalue())

    def value(self) -> Any:
        """The program's own object, with nothing watched, traced or cut."""
        with contextlib.redirect_stdout(_Printed()):
            return self._program.evaluate(_Frames(self._tables), self._tables.first_table(), {})[0]

    def _trace(self, frames: _Frames, joined: joins.Joins, in_result: bool) -> list[CellsUsed]:
        program = self._program
        if program.seen and not program.is_reflective:
            with contextlib.suppress(Exception):  # A program that defeats the tracer still has its value.
                return Tracer(self._tables, program.seen, frames.given, joined).trace(
                    program.tree, value_is_result=in_result
                )
        return everything_in(self._tables, frames.given)

    def _render(self, value: Any) -> RunResult:
        if isinstance(value, NamedParts):
            return value.render(self._render)
        cited = [(Source(each.table, each.frame), name) for each in self._used for name in each.columns]

        @functools.cache
        def has_time(column: Hashable) -> bool:
            valued = {name for each in self._used for name in each.value_columns}
            own = [pair for pair in cited if pair[1] == column]
            return self._tables.has_time_of_day(own or [pair for pair in cited if pair[1] in valued] or cited)

        # value_counts() over unnamed whole numbers has labels that look like row numbers.
        is_tally = isinstance(value, pd.Series) and value.name in ("count", "proportion")
        labelled = is_tally and all(name != value.name for _, name in cited)
        return Renderer(self._limits, has_time).render(value, labelled=labelled)

    def rivals(self, result: RunResult) -> list[Any]:
        """The values that the program gives when its ties fall otherwise."""
        found, started = {_fingerprint(result): result.value}, time.monotonic()
        for site, size in list(self._ranks.largest_tie.items())[-_MAX_TIE_SITES:]:
            turns = dict.fromkeys(turn % size for turn in (1, -1, *range(2, MAX_RIVALS + 1)))
            for turn in filter(None, turns):
                with contextlib.suppress(BaseException), contextlib.redirect_stdout(_Printed()):
                    hooks = {ties.RANKER: ties.Ranks(site, turn)}
                    other, _ = self._program.evaluate(
                        _Frames(self._tables), self._tables.first_table(), hooks
                    )
                    if not (rival := self._render(other)).truncated:
                        found.setdefault(_fingerprint(rival), rival.value)
                if len(found) > MAX_RIVALS or time.monotonic() - started > _TIE_SECONDS:
                    break
        return list(found.values())[1 : MAX_RIVALS + 1]
