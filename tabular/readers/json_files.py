"""JSON and JSON Lines, in the shapes that APIs and data frame libraries write."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from tabular.errors import ReadError
from tabular.grid import EMPTY, Cell, Grid
from tabular.limits import ReadLimits
from tabular.readers.arrow_files import as_records
from tabular.readers.docling import is_docling, read_docling
from tabular.readers.sheets import GridBuilder, Records, Sheet, text_cell
from tabular.values.numbers import LARGEST_EXACT_INTEGER

_LARGE_FILE_BYTES = 2**22
_BLOCK_BYTES = 2**22
_BETWEEN_VALUES = re.compile(r"[\s,\x1e]*")
_LONE_SURROGATE = re.compile(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F]\w\w)")
_ROW_KEYS = ("rows", "data", "values")
_NAME_KEYS = ("columns", "header", "headers", "fields")


def read_json(content: bytes, limits: ReadLimits) -> tuple[list[Sheet], str]:
    """The tables, and which of json, jsonl and docling the file turned out to be."""
    if len(content) > _LARGE_FILE_BYTES and (records := _lines_with_arrow(content, limits)):
        return [records], "jsonl"
    values = _parse(content.decode(), limits)
    document: Any = values[0] if len(values) == 1 else values
    _check_depth(document, limits)
    if is_docling(document):
        return list(read_docling(document, limits)), "docling"
    sheets = list(_tables_in(document, [], limits))
    if not sheets and isinstance(document, dict) and document:
        sheets = [_from_objects([document], None, limits)]
    return sheets, "json" if len(values) == 1 else "jsonl"


def _parse(text: str, limits: ReadLimits) -> list[Any]:
    # Half of a surrogate pair is valid JSON, but no character.
    text = _LONE_SURROGATE.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    decoder, values = json.JSONDecoder(strict=False), []
    position = len(text) - len(text.lstrip())
    try:
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
            if gap := _BETWEEN_VALUES.match(text, position):
                position = gap.end()
    except json.JSONDecodeError as error:
        detail = f"The JSON is not valid at line {error.lineno:,}, column {error.colno:,}: {error.msg}."
        raise ReadError("unreadable_file", detail) from error
    except RecursionError:
        limits.check("json_depth", limits.json_depth + 1)
    return values


def _check_depth(document: Any, limits: ReadLimits) -> None:
    level, depth = [document], 0
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        limits.check("json_depth", depth)
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]


def _tables_in(value: Any, keys: list[str], limits: ReadLimits) -> Iterator[Sheet]:
    sheet = ".".join(keys) or None
    if isinstance(value, list):
        items = [item for item in value if item is not None]
        if items and all(isinstance(item, dict) for item in items):
            if all(_named_rows(item) for item in items):
                for number, item in enumerate(items, 1):
                    yield from _tables_in(item, [*keys, str(item.get("name", number))], limits)
            else:
                yield _from_objects([item or {} for item in value], sheet, limits)
        elif items and all(isinstance(item, list) for item in items):
            yield _as_grid(items, sheet, limits)
        elif items and not keys:
            yield _records([["value"]], [value], sheet)
    elif isinstance(value, dict) and value:
        if table := _table_of_object(value, sheet, limits):
            yield table
        else:
            for key, child in value.items():
                if isinstance(child, list) or _holds_rows(child):
                    yield from _tables_in(child, [*keys, key], limits)


def _holds_rows(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_rows, value.values())) or _is_by_column(value)
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value[:10])


def _is_by_column(value: dict[str, Any]) -> bool:
    lists = list(value.values())
    return (
        bool(lists)
        and all(isinstance(item, list) and len(item) == len(lists[0]) > 0 for item in lists)
        and not all(map(_holds_rows, lists))
    )


def _named_rows(value: dict[str, Any]) -> tuple[list[Any], list[Any]] | None:
    names = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), list)), None)
    rows = next((value[key] for key in _ROW_KEYS if isinstance(value.get(key), list)), None)
    if not names or rows is None or not all(isinstance(row, list) for row in rows):
        return None
    return names, rows


def _table_of_object(value: dict[str, Any], sheet: str | None, limits: ReadLimits) -> Records | None:
    if named := _named_rows(value):
        return _from_rows(*named, value.get("index"), sheet, limits)
    if (
        isinstance(value.get("schema"), dict)
        and "fields" in value["schema"]
        and _holds_rows(value.get("data"))
    ):
        return _from_objects([row for row in value["data"] if isinstance(row, dict)], sheet, limits)
    children = list(value.values())
    if _is_by_column(value):
        limits.check_shape(len(children[0]), len(children))
        return _records([[key] for key in value], children, sheet)
    if not all(isinstance(child, dict) and child for child in children) or any(map(_holds_rows, children)):
        return None
    inner_keys = list(dict.fromkeys(key for child in children for key in child))
    if _outer_keys_name_columns(value, inner_keys):
        limits.check_shape(len(inner_keys), len(children))
        columns = [[child.get(key) for key in inner_keys] for child in children]
        row_keys, records = inner_keys, _records([[key] for key in value], columns, sheet)
    else:
        row_keys, records = list(value), _from_objects(children, sheet, limits)
    if row_keys != [str(number) for number in range(len(row_keys))]:
        records.paths.insert(0, ["key"])
        records.columns.insert(0, _as_column(row_keys))
    return records


def _outer_keys_name_columns(value: dict[str, Any], inner_keys: list[str]) -> bool:
    """In an object of objects, a column is the direction in which the values are of one type."""
    if all(key.isdigit() for key in inner_keys) and "0" in inner_keys:
        return True
    kinds = [
        {isinstance(item, str) for item in child.values() if item is not None} for child in value.values()
    ]
    return all(len(kind) <= 1 for kind in kinds) and len(set().union(*kinds)) > 1


def _from_rows(
    names: list[Any], rows: list[Any], index: Any, sheet: str | None, limits: ReadLimits
) -> Records:
    limits.check_shape(len(rows), len(names))
    for number, row in enumerate(rows, 1):
        if len(row) > len(names):
            detail = f"Row {number:,} has {len(row):,} values, but {len(names):,} columns are named."
            raise ReadError("unreadable_file", detail)
    paths = list(map(_path, names))
    columns = [[row[place] if place < len(row) else None for row in rows] for place in range(len(names))]
    if (
        isinstance(index, list)
        and len(index) == len(rows)
        and not all(isinstance(label, int) for label in index)
    ):
        paths, columns = [["index"], *paths], [index, *columns]
    return _records(paths, columns, sheet)


def _path(name: Any) -> list[str]:
    if isinstance(name, dict):
        name = name.get("path") or name.get("name") or name.get("label") or name.get("id")
    return [_text(level) for level in (name if isinstance(name, list) else [name]) if level not in (None, "")]


def _from_objects(objects: Sequence[dict[str, Any]], sheet: str | None, limits: ReadLimits) -> Records:
    columns: dict[tuple[str, ...], list[Any]] = {}

    def place(row: int, path: tuple[str, ...], fields: dict[str, Any]) -> None:
        for key, value in fields.items():
            inner = (*path, key)
            if isinstance(value, dict) and value:
                place(row, inner, value)
                continue
            if inner not in columns:
                limits.check_shape(len(objects), len(columns) + 1)
                columns[inner] = [None] * len(objects)
            columns[inner][row] = None if value == {} else value

    for row, fields in enumerate(objects):
        place(row, (), fields)
    # A null in place of a nested object is no column of its own.
    parents = {path[:depth] for path in columns for depth in range(1, len(path))}
    kept = [path for path in columns if path not in parents or any(v is not None for v in columns[path])]
    first_seen = {key: order for order, key in enumerate(dict.fromkeys(path[0] for path in columns))}
    kept.sort(key=lambda path: first_seen[path[0]])
    return _records([list(path) for path in kept], [columns[path] for path in kept], sheet)


def _records(paths: list[list[str]], columns: Sequence[list[Any]], sheet: str | None) -> Records:
    return Records(paths, list(map(_as_column, columns)), sheet, text_may_hold_values=True)


def _as_column(values: list[Any]) -> pa.ChunkedArray:
    values = [None if isinstance(value, float) and math.isnan(value) else value for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({int}, {float}, {int, float}, {bool}, {str}, {list}):
        try:
            array = pa.array(values)
            if not (pa.types.is_list(array.type) and pa.types.is_nested(array.type.value_type)):
                return pa.chunked_array([array])
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
            pass  # No one type holds these exactly, so they are kept as text.
    texts = [None if value is None else _text(value) for value in values]
    return pa.chunked_array([texts], pa.string())


def _text(value: Any) -> str:
    if isinstance(value, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", repr(value)):
        # Among strings, a number's point must not look like a thousands mark.
        return f"{value!r}0"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_grid(rows: list[list[Any]], sheet: str | None, limits: ReadLimits) -> Grid:
    builder = GridBuilder(limits)
    for number, row in enumerate(rows):
        builder.put_row(number, list(map(_cell, row)))
    return builder.finish(sheet, single_table=True)


def _cell(value: Any) -> Cell:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return EMPTY
    return Cell(json.dumps(value), value) if isinstance(value, int | float) else text_cell(_text(value))


def _lines_with_arrow(content: bytes, limits: ReadLimits) -> Records | None:
    """None unless the file is JSON Lines with one type to each key, which needs no object per cell."""
    head = content[: content.rfind(b"\n", 0, _BLOCK_BYTES) + 1]
    if not re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", head):
        return None
    options = arrow_json.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES)
    try:
        schema = arrow_json.read_json(pa.BufferReader(head), options).schema
        # Arrow would read dates by rules of its own, and drop their offsets.
        as_written = pa.schema(_dates_as_text(pa.struct(schema)))
        parsing = arrow_json.ParseOptions(explicit_schema=as_written, unexpected_field_behavior="error")
        records = as_records(arrow_json.read_json(pa.BufferReader(content), options, parsing), limits)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    records.text_may_hold_values = True
    return None if any(map(_may_have_lost_digits, records.columns)) else records


def _dates_as_text(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_dates_as_text(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_dates_as_text(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _may_have_lost_digits(column: pa.ChunkedArray) -> bool:
    return pa.types.is_floating(column.type) and (pc.max(pc.abs(column)).as_py() or 0) > LARGEST_EXACT_INTEGER
