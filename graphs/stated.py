"""Reads the value that a model states in words, and compares it with others."""

import json
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pyarrow as pa

from graphs.sameness import same_value
from sandbox.records import ValueType
from tabular.description import Reading
from tabular.values.column import read_text_column

MAX_ANSWER_CHARACTERS = 4000
MAX_ITEMS = 100
MAX_FIGURE_CHARACTERS = 100
MAX_BARE_ANSWER_WORDS = 6

_MARKER = re.compile(r"\banswer[*_\s]*(?:[:：]|is\b:?)[*_]*", re.IGNORECASE)
_MARKER_LINE = re.compile(r"^[^\w\n]*(?:final )?answer[*_ ]*[:：][*_]*", re.IGNORECASE | re.MULTILINE)
_FENCE = re.compile(r"```\w*")
_BOXED = re.compile(r"\\boxed\{(?:\\text\{)?([^{}]*)\}")
_TRUTH = re.compile(
    r"(?:the (?:claim|statement) is )?(?:(true|yes|correct|supported)|false|no|incorrect|refuted)"
    r"(?:$|\.(?! ?\d)|\s*[,;:(–—-])",
    re.IGNORECASE,
)
_LEADING_FIGURE = re.compile(r"(?:about |approximately |[~≈] ?)?(\S*\d\S*(?: (?:%|\w+ion|thousand)\b)?)\D*")
_DIGITS = re.compile(r"\d[\d,]*(?:\.(\d+))?|\.(\d+)")
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}


@dataclass(frozen=True)
class Stated:
    value: Any
    type: ValueType
    unit: str | None = None


def answer_in(reply: str) -> str | None:
    """What follows the last "Answer:"; failing that, a reply of a few words, whole."""
    reply = _FENCE.sub("", reply).strip()
    if markers := list(_MARKER_LINE.finditer(reply)) or list(_MARKER.finditer(reply)):
        lines = reply[markers[-1].end() :].strip().splitlines() or [""]
        bullets = [line[2:] for line in lines if line.startswith(("- ", "* "))]
        if lines[0].startswith(("- ", "* ")):
            return json.dumps([_bare(line) for line in bullets])
        answer = " ".join(lines).partition("]")[0] + "]" if lines[0] == "[" else lines[0]
    elif _BOXED.search(reply) or ("\n" not in reply and len(reply.split()) <= MAX_BARE_ANSWER_WORDS):
        answer = reply
    else:
        return None
    answer = _bare((_BOXED.findall(answer) or [answer])[-1])
    return answer if 0 < len(answer) <= MAX_ANSWER_CHARACTERS else None


def _bare(text: str) -> str:
    text = text.strip(" \t*`")
    # The stop of "U.S." belongs to the name.
    return (text if re.search(r"\.\w\.$", text) else text.removesuffix(".")).strip(' *`"“”')


def items_in(answer: str, kind: ValueType | None) -> tuple[str, ...]:
    """`kind` is the type that the caller asked for, if any."""
    items = answer.split(" | ")
    if answer.startswith("[") and answer.endswith("]"):
        try:
            # Figures stay as written, since "2.50" says more than 2.5.
            items = [str(item) for item in json.loads(answer, parse_float=str, parse_int=str)]
        except (ValueError, RecursionError):
            items = [item.strip(" '") for item in answer[1:-1].split(", ")]
    elif len(items) == 1 and kind == "list":
        items = re.split(r"[,;] (?:and )?", answer)
    return tuple(filter(None, map(_bare, map(well_formed, items)))) if len(items) <= MAX_ITEMS else ()


def well_formed(text: str) -> str:
    """JSON can spell half of a character, which Arrow refuses."""
    return text.encode(errors="replace").decode()


def typed(items: tuple[str, ...], kind: ValueType | None) -> Stated:
    if len(items) == 1 and kind != "list":
        return _typed_item(items[0], kind)
    return Stated([_typed_item(item, "list").value for item in items], "list")


def _typed_item(text: str, kind: ValueType | None) -> Stated:
    if kind == "text":
        return Stated(text, "text")
    if kind in (None, "boolean") and (truth := _truth(text)) is not None:
        return Stated(truth, "boolean")
    read = _as_cell(text)
    return (_figure(text) if read.type == "text" and kind == "number" else None) or read


def _truth(text: str) -> bool | None:
    found = _TRUTH.match(text)
    return bool(found[1]) if found else None


@lru_cache(maxsize=1024)
def _as_cell(text: str) -> Stated:
    """Signs, separators and dates are read as they are in a table, so that the two agree."""
    column = read_text_column(pa.array([text], pa.string()), "answer", Reading())
    value = column.array[0].as_py()
    if column.type == "number" and value is not None and math.isfinite(value):
        return Stated(value, "number", column.unit)
    if column.type == "date" and value is not None:
        return Stated(value.isoformat(), "date")
    return Stated(text, "text")


def _figure(text: str) -> Stated | None:
    """The number in "12", "$1,200" or "about 12 points"."""
    if len(text) > MAX_FIGURE_CHARACTERS:
        return None
    leading = _LEADING_FIGURE.fullmatch(text.replace(" percent", "%"))
    readings = map(_as_cell, [text, leading[1]] if leading else [text])
    return next((read for read in readings if read.type == "number"), None)


def says(items: tuple[str, ...], value: Any) -> bool:
    """Whether the words stand for this value, in any order and as far as they are rounded."""
    if isinstance(value, dict):
        value = [cell for row in value["rows"][: MAX_ITEMS + 1] for cell in row]
    left = list(value) if isinstance(value, list) else [value]
    if len(items) == 1 and len(left) > 1:
        items = items_in(items[0], "list")
    if len(items) != len(left):
        return False
    for item in items:
        read = _Item(item)
        position = next((position for position, other in enumerate(left) if read.is_for(other)), None)
        if position is None:
            return False
        del left[position]
    return True


class _Item:
    def __init__(self, text: str) -> None:
        self.text = text
        self.cell = _as_cell(text)
        self.figure = _figure(text)

    def is_for(self, value: Any) -> bool:
        if isinstance(value, bool):
            return _truth(self.text) is value
        if isinstance(value, int | float):
            return self._rounds(value)
        return isinstance(value, str) and (
            _squeezed(self.text) == _squeezed(value) or same_value(self.cell.value, value)
        )

    def _rounds(self, number: float) -> bool:
        digits = _DIGITS.search(self.text)
        if self.figure is None or digits is None:
            return False
        stated, unit = self.figure.value, self.figure.unit or ""
        decimals = len(digits[1] or digits[2] or "")
        # 43 may be 43.13, but 3 is not 3.4 and 0.0 is not 0.04.
        slack = 0.5 * 10**-decimals if stated and (decimals or abs(stated) >= 10) else 0
        forms = [number, *(number / scale for word, scale in _SCALES.items() if word in unit)]
        forms += [number * 100] if "%" in unit else []
        return any(same_value(stated, form) or abs(stated - form) <= slack * (1 + 1e-9) for form in forms)


def _squeezed(text: str) -> str:
    return re.sub(r"[\s,\"'’]|\.$", "", text).replace("–", "-").casefold()
