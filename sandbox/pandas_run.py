"""Runs a pandas program."""

import ast
import contextlib
import io
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sandbox import failures
from sandbox.failures import PROGRAM_FILE, Unusable
from sandbox.frames import Source, Tables
from sandbox.protocol import MAX_PRINTED_CHARS
from sandbox.records import CellsUsed, Limits, RunResult
from sandbox.values import Renderer


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: MAX_PRINTED_CHARS - self.tell()])
        return len(text)


class _Frames(Mapping[str, pd.DataFrame]):
    """`tables`, as the program sees it."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._given: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._given:
            if name not in self._tables.names:
                raise KeyError(f"There is no table {name!r}. The tables are {self._tables.names}.")
            self._given[name] = self._tables.frame(Source(name, "df"))
        return self._given[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables.names)

    def __len__(self) -> int:
        return len(self._tables.names)


class PandasRun:
    def __init__(self, code: str, tables: Tables, limits: Limits) -> None:
        self._code, self._tables, self._limits = code, tables, limits

    def result(self) -> RunResult:
        printed = _Printed()
        try:
            with contextlib.redirect_stdout(printed), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                warnings.simplefilter("error", pd.errors.ChainedAssignmentError)
                tree = ast.parse(self._code, PROGRAM_FILE)
                frames = _Frames(self._tables)
                names: dict[str, Any] = {"pd": pd, "np": np, "tables": frames}
                for name, source in self._tables.first_table().items():
                    if re.search(name, self._code):
                        names[name] = frames[source.table] if name == "df" else self._tables.frame(source)
                last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
                exec(compile(tree, PROGRAM_FILE, "exec"), names)
                value = (
                    eval(compile(ast.Expression(last.value), PROGRAM_FILE, "eval"), names) if last else None
                )
                if value is None and "result" in names:
                    value = names["result"]
                elif last is None:
                    raise Unusable("The code gave no value. End it with an expression, or assign to result.")
                used = [CellsUsed(*s, self._tables.columns(s), None) for s in self._tables.converted]
                result = replace(Renderer(self._limits, lambda _: False).render(value), used=used)
        except BaseException as error:
            result = RunResult(failure=failures.describe(error, self._limits))
        return replace(result, printed=printed.getvalue())

    def rivals(self, value: Any) -> list[Any]:
        return []
