"""Reads what a run's process wrote. The code ran in that process, so every byte may be the code's."""

import json
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pydantic import JsonValue, TypeAdapter

from sandbox.protocol import (
    EXCEPTION_NAMES,
    MAX_CLEANINGS,
    MAX_INSTRUCTION_CHARS,
    MAX_LABEL_CHARS,
    MAX_LABELLED_CHARS,
    MAX_LABELLED_TEXTS,
    MAX_LABELLINGS,
    MAX_LABELS,
    MAX_MESSAGE_CHARS,
    MAX_PARTS,
    MAX_PRINTED_CHARS,
    MAX_RAW_RANGES,
    MAX_RIVALS,
    Opening,
)
from sandbox.records import CellsUsed, Limits, RunResult, Unlabelled
from sandbox.row_runs import MAX_PLAIN_RUNS, MAX_ROW_RUNS, runs_of, unpacked

_OPENING = TypeAdapter(Opening)
_RESULT = TypeAdapter(RunResult)
_RIVALS = TypeAdapter(list[JsonValue])
_PYTHON_TYPES: dict[str | None, tuple[type, ...]] = {
    None: (type(None),),
    "boolean": (bool,),
    "number": (int, float),
    "text": (str,),
    "date": (str,),
    "list": (list,),
    "table": (dict,),
}


def parse_opening(line: bytes) -> Opening:
    return _OPENING.validate_json(line)


def parse_result(line: bytes, opening: Opening, limits: Limits) -> RunResult:
    """Raises ValueError for anything that an honest process would not have written."""
    result = _RESULT.validate_json(line, strict=True)
    printed = result.printed[:MAX_PRINTED_CHARS]
    if failure := result.failure:
        exception = failure.exception if failure.exception in EXCEPTION_NAMES else None
        failure = replace(failure, message=failure.message[:MAX_MESSAGE_CHARS], exception=exception)
        if result.unlabelled and not _may_be_labelled(result.unlabelled):
            raise ValueError("the texts to be labelled are past the limits")
        return RunResult(failure=failure, printed=printed, unlabelled=result.unlabelled)
    for value, kind in [(result.value, result.type), *((part.value, part.type) for part in result.parts)]:
        if type(value) not in _PYTHON_TYPES[kind]:
            raise ValueError("the value is not of its stated type")
        if kind == "table" and not _is_table(value):
            raise ValueError("the table is malformed")
        _check_size(value, limits)
    if (
        len(result.parts) > MAX_PARTS
        or len(result.cleanings) > MAX_CLEANINGS
        or len(result.labellings) > MAX_LABELLINGS
        or len(result.raw_used) > MAX_RAW_RANGES
    ):
        raise ValueError("the run reports too much")
    if not all(
        each.table in opening.columns
        and 0 <= each.top <= each.bottom < 2**24
        and 0 <= each.left <= each.right < 2**16
        for each in result.raw_used
    ):
        raise ValueError("the evidence names raw cells that do not exist")
    known = {table: set(columns) for table, columns in opening.columns.items()}
    if not all(_is_real(cells, known) for cells in result.used):
        raise ValueError("the evidence names cells that do not exist")
    return replace(result, used=with_rows_unpacked(result.used), printed=printed, tied=[], unlabelled=None)


def with_rows_unpacked(used: list[CellsUsed]) -> list[CellsUsed]:
    found, runs_left = [], MAX_ROW_RUNS
    for cells in used:
        if cells.packed_rows is not None:
            cells = replace(cells, rows=runs_of(unpacked(cells.packed_rows, runs_left)), packed_rows=None)
        if (runs_left := runs_left - len(cells.rows or ())) < 0:
            raise ValueError("the evidence has too many runs of rows")
        found.append(cells)
    return found


def parse_rivals(line: bytes, limits: Limits) -> list[Any]:
    rivals = _RIVALS.validate_json(line)[:MAX_RIVALS]
    for rival in rivals:
        _check_size(rival, limits)
    return rivals


def _may_be_labelled(wanted: Unlabelled) -> bool:
    return (
        len(wanted.texts) in (0, wanted.count)
        and len(wanted.texts) <= MAX_LABELLED_TEXTS
        and sum(map(len, wanted.texts)) <= min(wanted.characters, MAX_LABELLED_CHARS)
        and len(wanted.instruction) <= MAX_INSTRUCTION_CHARS
        and 0 < len(wanted.labels) <= MAX_LABELS
        and max(map(len, wanted.labels)) <= MAX_LABEL_CHARS
    )


def _check_size(value: Any, limits: Limits) -> None:
    if len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) > limits.output_bytes:
        raise ValueError("the value is past the output limit")
    items = value.get("rows") if isinstance(value, dict) else value
    if isinstance(items, list) and len(items) > limits.output_items:
        raise ValueError("the value has too many items")


def _is_table(value: dict[str, Any]) -> bool:
    columns, rows = value.get("columns"), value.get("rows")
    return (
        len(value) == 2
        and isinstance(columns, list)
        and isinstance(rows, list)
        and all(isinstance(name, str) for name in columns)
        and all(isinstance(row, list) and len(row) == len(columns) for row in rows)
    )


def _is_real(cells: CellsUsed, known: dict[str, set[str]]) -> bool:
    runs = cells.rows or []
    return (
        cells.table in known
        and set(cells.value_columns) <= set(cells.columns) <= known[cells.table]
        and len(runs) <= MAX_PLAIN_RUNS
        and all(0 <= first <= last < 2**62 for first, last in runs)
        and all(before[1] < after[0] for before, after in pairwise(runs))
    )
