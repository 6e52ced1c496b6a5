"""A trace of steps, and a parser that takes one from an untidy reply."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graphs.python_text import parse_expression

MAX_STEPS = 200
MAX_FIELD_CHARACTERS = 20_000

_HEAD = re.compile(
    r"^[ \t>#*`_-]*(?:step[ _]*)?(\d{1,3})[ \t*`_]*[:.)-][ \t*`_]*(select|compute|sort|infer|answer)"
    r"[*` \t]*(?=\(|:|$)",
    re.IGNORECASE | re.MULTILINE,
)
_FIELD = re.compile(
    r"^[ \t>*`_-]*(description|formula|output)[*`_ \t]*:[*`_ \t]*", re.IGNORECASE | re.MULTILINE
)
_BRACKETS_AND_STRINGS = re.compile(r"""(?<!\\)"(?:[^"\\\n]|\\.)*"|(?<![\w\\])'(?:[^'\\\n]|\\.)*'|[][(){}]""")
_WORDS = {"true": True, "false": False, "null": None, "none": None, "nan": None}


@dataclass(frozen=True)
class Step:
    number: int
    action: str
    """SELECT, COMPUTE, SORT, INFER or ANSWER."""
    arguments: str
    description: str = ""
    formula: str = ""
    output: str = ""

    def __str__(self) -> str:
        fields = {"description": self.description, "formula": self.formula, "output": self.output}
        lines = [f"{name}: {text}" for name, text in fields.items() if text]
        return "\n".join([f"STEP {self.number}: {self.action}({self.arguments})", *lines])

    def argument(self, *names: str) -> str | None:
        """The text of the argument with one of these names."""
        found = re.search(rf"(?:^|,)\s*(?:{'|'.join(names)})\s*[=:]\s*", self.arguments, re.IGNORECASE)
        if not found:
            return None
        rest = self.arguments[found.end() :]
        if rest.startswith(("[", "{")):
            return _bracketed(rest) or rest
        return re.split(r",\s*(?:rows?|cols?|columns?|order|reverse)\s*=", rest)[0].strip()


def write_trace(steps: Sequence[Step]) -> str:
    return "\n".join(map(str, steps))


def read_trace(reply: str, earlier: Sequence[Step] = ()) -> list[Step]:
    """The last finished trace in the reply. One that starts part-way keeps the `earlier` steps before it."""
    heads = list(_HEAD.finditer(reply))[-MAX_STEPS:]
    runs: list[list[Step]] = []
    for head, end in zip(heads, [*(head.start() for head in heads[1:]), len(reply)], strict=False):
        step = _step(int(head[1]), head[2].upper(), reply[head.end() : end][:MAX_FIELD_CHARACTERS])
        if step is None:
            continue
        if not runs or step.number < runs[-1][-1].number or runs[-1][-1].action == "ANSWER":
            runs.append([])
        runs[-1].append(step)
    if not runs:
        return []
    last = max((index for index, run in enumerate(runs) if run[-1].action == "ANSWER"), default=len(runs) - 1)
    steps = list(earlier)
    for run in runs[: last + 1]:
        steps = [step for step in steps if step.number < run[0].number and step.action != "ANSWER"] + run
    return steps


def _step(number: int, action: str, body: str) -> Step | None:
    before, *fields = _FIELD.split(body)
    before = before.strip()
    if before.startswith("("):
        line = before.splitlines()[0]
        closed = _bracketed(before) or (line[: line.rfind(")") + 1] if ")" in line else None)
        if closed is None:
            return None
        arguments = closed[1:-1]
    else:
        arguments = before.lstrip(": ").partition("\n")[0]
    named = {name.lower(): _first_value(text) for name, text in zip(fields[::2], fields[1::2], strict=True)}
    return Step(number, action, arguments.strip(), **named)


def _first_value(text: str) -> str:
    """One line, or as many as an open bracket takes: what follows is prose or a fence."""
    text = text.strip()
    line = text.partition("\n")[0]
    whole = _bracketed(text) if text.startswith(("[", "{")) else None
    return (whole if whole and len(whole) > len(line) else line).strip("`* \t\r")


def _bracketed(text: str) -> str | None:
    """From the bracket that opens the text to the one that closes it."""
    depth = 0
    for token in _BRACKETS_AND_STRINGS.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            return text[: token.end()]
    return None


def read_literal(text: str) -> Any:
    """A list, dictionary or quoted text, written as JSON or Python; anything else stays the text it is.

    Numbers stay text too, since how many decimals they state matters.
    """
    text = text.strip()
    if not text.startswith(("[", "{", '"', "'")):
        return text
    try:
        return _literal(parse_expression(text), text.encode().splitlines())
    except (ValueError, RecursionError):
        if text.startswith("[") and text.endswith("]") and not re.search(r"[][{}]", text[1:-1]):
            return [item.strip(" \n\"'") for item in re.split(r",(?!\d{3}\b)", text[1:-1]) if item.strip()]
        return text


def _literal(node: ast.expr, lines: list[bytes]) -> Any:
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return [_literal(item, lines) for item in node.elts]
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {str(_literal(key, lines)): _literal(value, lines) for key, value in pairs if key}
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value.encode(errors="replace").decode()
    written = lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode(errors="replace")
    return _WORDS.get(written.lower(), written)
