"""A value in exact words, for prompts and steps, and in its parts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sandbox.protocol import MAX_PARTS
from sandbox.records import Part, RunResult, ValueType

MAX_TEXT_ITEMS = 50
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?")
_TYPES: dict[type, ValueType] = {bool: "boolean", int: "number", float: "number", str: "text", list: "list"}


def parts_of_row(result: RunResult, units: Sequence[str | None] = ()) -> list[Part]:
    """SQL gives several results as a table of one row."""
    if result.type != "table" or len(result.value["rows"]) != 1 or result.truncated:
        return []
    names, [row] = result.value["columns"], result.value["rows"]
    if not 1 < len(names) <= MAX_PARTS or names == ["key", "value"] or dict in map(type, row):
        return []
    parts = []
    for name, cell, unit in zip(names, row, units or [None] * len(row), strict=True):
        is_date = isinstance(cell, str) and _MOMENT.fullmatch(cell)
        kind = "date" if is_date else _TYPES.get(type(cell))
        parts.append(Part(name.removesuffix(f" [{unit}]"), kind, cell, unit))
    bare = [part.name for part in parts]
    return [
        replace(p, name=name) if bare.count(p.name) > 1 else p for p, name in zip(parts, names, strict=True)
    ]


def value_text(value: Any) -> str:
    if isinstance(value, dict) and "rows" in value:
        lines = [value["columns"], *value["rows"][:MAX_TEXT_ITEMS]]
        more = "\n…" if len(value["rows"]) > MAX_TEXT_ITEMS else ""
        return "\n".join(" | ".join(value_text(cell) for cell in line) for line in lines) + more
    if isinstance(value, list):
        more = ", …" if len(value) > MAX_TEXT_ITEMS else ""
        return ", ".join(value_text(item) for item in value[:MAX_TEXT_ITEMS]) + more or "(none)"
    if value is None:
        return "(empty)"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value)
