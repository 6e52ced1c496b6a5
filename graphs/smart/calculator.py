"""Reads and works out a trace's arithmetic. Nothing here is ever passed to eval."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from graphs.python_text import parse_expression
from graphs.smart.sheet import Sheet, figure_in
from graphs.smart.terms import Given, Operation, Ranked, Read, Term
from tabular.words import fold

MAX_EXPRESSION_CHARACTERS = 4000
MAX_DEPTH = 150

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
}
_OVER_LISTS = ("len", "sum", "min", "max")


def _equal(first: Any, second: Any) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return fold(str(first)) == fold(str(second))
    return math.isclose(first, second, rel_tol=1e-9)


def _unequal(first: Any, second: Any) -> bool:
    return not _equal(first, second)


def _figure(text: str, start: float, end: float) -> float:
    return float(text[int(start) : int(end)].replace(",", ""))


_ON_ANYTHING: dict[str, Callable[..., Any]] = {
    "==": _equal,
    "!=": _unequal,
    "len": lambda *items: float(len(items)),
    "figure": _figure,
    "list": lambda *items: list(items),
}
_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": math.pow,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "and": lambda *items: all(items),
    "or": lambda *items: any(items),
    "not": operator.not_,
    "negative": operator.neg,
    "abs": abs,
    "round": lambda number, places=0: round(number, int(places)),
    "sum": lambda *items: math.fsum(items),
    "min": lambda *items: min(items),
    "max": lambda *items: max(items),
}
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "^": "**"} | dict.fromkeys("$€£¥%"))
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')""")
_EQUALS = re.compile(r"""(?<![<>=!])[=≈](?!=)(?=(?:[^"]*"[^"]*")*[^"]*$)""")


class Miscalculation(ValueError):
    """The expression can't be read or has no value. The message is a hint for the model."""


def split_equation(text: str) -> tuple[str, str | None]:
    """The expression, and the result that is stated for it."""
    expression, *results = _EQUALS.split(text[:MAX_EXPRESSION_CHARACTERS])
    return expression.strip(), results[-1].strip() if results else None


def read_expression(text: str) -> Term:
    """Every operand comes back as `Given`, a reference such as STEP_2 as that text."""
    parts = _QUOTED.split(text)
    parts[::2] = [part.translate(_SIGNS) for part in parts[::2]]
    if not re.search(r"[a-z]\s*\(|\[", "".join(parts[::2])):
        parts[::2] = [re.sub(r"(?<=\d),(?=\d{3}\b)", "", part) for part in parts[::2]]
    source = " ".join("".join(parts).strip().splitlines())
    try:
        return _term(parse_expression(source), source.encode(), 0)
    except (ValueError, RecursionError, OverflowError):
        raise Miscalculation(
            f"{text[:200]!r} is not an expression. Use only numbers, + - * /, comparisons, brackets and "
            "len([...]), with no words or units."
        ) from None


def _term(node: ast.expr, source: bytes, depth: int) -> Term:
    def operation(name: str, *operands: ast.expr) -> Operation:
        return Operation(name, tuple(_term(operand, source, depth + 1) for operand in operands))

    written = source[node.col_offset : node.end_col_offset].decode()
    match node:
        case _ if depth > MAX_DEPTH:
            pass
        case ast.Constant(str() as text):
            return Given(text, text)
        case ast.Constant(int() | float() as number) if math.isfinite(number):
            return Given(number if isinstance(number, bool) else float(number), written)
        case ast.Name(name) if re.fullmatch(r"(?i)step_?\d+", name):
            return Given(name, name)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)) if math.isfinite(number):
            return Given(-float(number), written)
        case ast.UnaryOp(ast.UAdd(), operand):
            return _term(operand, source, depth + 1)
        case ast.UnaryOp(ast.USub() | ast.Not() as sign, operand):
            return operation("not" if isinstance(sign, ast.Not) else "negative", operand)
        case ast.BinOp(left, sign, right) if type(sign) in SYMBOLS:
            return operation(SYMBOLS[type(sign)], left, right)
        case ast.BoolOp(sign, operands):
            return operation(SYMBOLS[type(sign)], *operands)
        case ast.Compare(left, signs, rights) if all(type(sign) in SYMBOLS for sign in signs):
            links = zip(signs, [left, *rights], rights, strict=False)
            tests = tuple(operation(SYMBOLS[type(sign)], first, second) for sign, first, second in links)
            return tests[0] if len(tests) == 1 else Operation("and", tests)
        case ast.Call(ast.Name(name), [ast.List(items) | ast.Tuple(items)], []) if name in _OVER_LISTS:
            return operation(name, *items)
        case ast.Call(ast.Name(name), arguments, []) if name in (*_OVER_LISTS, "abs", "round"):
            return operation(name, *arguments)
    raise ValueError(written)


class Calculator:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        # By identity, and holding the term so that its id stays its own: steps build on one another.
        self._known: dict[int, tuple[Term, Any]] = {}

    def value(self, term: Term) -> Any:
        if id(term) not in self._known:
            self._known[id(term)] = term, self._work_out(term)
        return self._known[id(term)][1]

    def _work_out(self, term: Term) -> Any:
        match term:
            case Given(value):
                return value
            case Read(cell):
                number, value = self._sheet.number(cell), self._sheet.value(cell)
                if number is not None:
                    return number
                return value if isinstance(value, bool) else self._sheet.text(cell)
            case Ranked(among, place, names):
                order = sorted(range(len(among)), key=lambda index: self.value(among[index]))
                return self.value((names or among)[order[place]])
            case Operation(name, operands):
                return _apply(name, [self.value(operand) for operand in operands])


def _apply(name: str, values: list[Any]) -> Any:
    if name in _ON_ANYTHING:
        return _ON_ANYTHING[name](*values)
    if words := [value for value in values if not isinstance(value, int | float)]:
        raise Miscalculation(f"{words[0]!r} is not a number.")
    try:
        result = _ON_NUMBERS[name](*values)
    except ZeroDivisionError:
        raise Miscalculation("It divides by zero.") from None
    except (OverflowError, ValueError, TypeError):
        result = math.nan
    if not math.isfinite(result):
        raise Miscalculation(f"{name} has no value for {values[:4]}.")
    return result


def stated_number(text: str) -> Given | None:
    """The figure that a text states, with any unit after it, such as `43.13 %` or `$1,200 million`."""
    found = re.fullmatch(r"[~≈\s]*(.*?\d\s*%?\)?)(?:\s+[^\d]*|[^\w]*)", text.strip()[:100], re.DOTALL)
    if not found:
        return None
    number = figure_in(found[1])
    if number is None and re.fullmatch(r"-?\d(?:\.\d+)?[eE][-+]?\d\d?", found[1]):
        number = float(found[1])
    return None if number is None else Given(number, found[1])


def rounds_to(exact: float, stated: Given) -> bool:
    """Whether the stated figure is the exact one, rounded or cut to the decimals that it shows."""
    if isinstance(stated.value, str):
        return False
    decimals = re.search(r"\.(\d+)", stated.written)
    exponent = re.search(r"\d[eE]([-+]?\d\d?)\b", stated.written)
    unit = 10.0 ** ((int(exponent[1]) if exponent else 0) - (len(decimals[1]) if decimals else 0))
    gap = abs(exact - stated.value)
    was_cut = abs(stated.value) < abs(exact) and exact * stated.value > 0 and gap < unit * 0.999
    return gap <= unit * 0.5001 or was_cut or math.isclose(exact, stated.value, rel_tol=1e-9)


def figures_within(text: str) -> dict[float, tuple[int, int]]:
    """The unsigned numbers in a text, such as `1,200 km`, each with where it stands."""
    digits = re.finditer(r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?", text, re.ASCII)
    return {float(found[0].replace(",", "")): found.span() for found in digits}
