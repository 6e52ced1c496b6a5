"""Turns a checked trace into pandas that reads the real cells."""

from collections import Counter
from collections.abc import Sequence

from graphs.candidate import Program
from graphs.smart.lookups import Lookups
from graphs.smart.sheet import Cell, Row, Sheet
from graphs.smart.terms import Given, Operation, Ranked, Read, Term, addends

_ATOM = 9
_PRECEDENCE = {"or": 1, "and": 2, "not": 3, "+": 5, "-": 5, "*": 6, "/": 6, "negative": 7, "**": 8}
_PRECEDENCE |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 4)


def compile_term(term: Term, sheet: Sheet, lookups: Lookups) -> Program:
    """Raises Unreachable if a program can't read one of the cells."""
    return Program("pandas", _Compiler(sheet, lookups).program(term))


class _Compiler:
    def __init__(self, sheet: Sheet, lookups: Lookups) -> None:
        self._sheet, self._lookups = sheet, lookups
        self._names: dict[str, str] = {}
        """For each line's code, the name that it is assigned to."""
        self._counts: Counter[str] = Counter()
        self._steps: dict[int, str] = {}

    def program(self, term: Term) -> str:
        last = self._lookups.cell(term.cell) if isinstance(term, Read) else self._inline(term)[0]
        return "\n".join([*(f"{name} = {code}" for code, name in self._names.items()), last])

    def _named(self, kind: str, code: str) -> str:
        if code not in self._names:
            self._counts[kind] += 1
            self._names[code] = f"{kind}_{self._counts[kind]}"
        return self._names[code]

    def _code(self, term: Term, within: int = 0) -> str:
        """In brackets where it binds more loosely than `within`."""
        if isinstance(term, Operation) and term.step:
            if id(term) not in self._steps:
                self._steps[id(term)] = self._named("value", self._inline(term)[0])
            return self._steps[id(term)]
        code, precedence = self._inline(term)
        return f"({code})" if precedence < within else code

    def _inline(self, term: Term) -> tuple[str, int]:
        match term:
            case Given(float() as number):
                code = repr(int(number) if number.is_integer() else number)
                return code, _PRECEDENCE["negative"] if number < 0 else _ATOM
            case Given(value):
                return repr(value), _ATOM
            case Read(cell):
                return self._named("cell", self._lookups.cell(cell)), _ATOM
            case Ranked():
                return self._ranked(term), _ATOM
            case Operation():
                return self._operation(term)

    def _operation(self, term: Operation) -> tuple[str, int]:
        name, operands = term.operator, term.operands
        if name in ("+", "sum") and (series := self._series(addends(term))):
            return f"{series}.sum()", _ATOM
        if name in ("min", "max") and (series := self._series(operands)):
            return f"{series}.{name}()", _ATOM
        if name == "len" and (series := self._series(operands, of_numbers=False)):
            return f"len({series})", _ATOM
        if name == "figure":
            return "float(str({})[{}:{}].replace(',', ''))".format(*map(self._code, operands)), _ATOM
        if name in ("==", "!="):
            return self._equality(name, *operands)
        if name not in _PRECEDENCE:
            items = ", ".join(map(self._code, operands))
            shape = {"list": "[{}]", "abs": "abs({})", "round": "round({})"}.get(name, name + "([{}])")
            return shape.format(items), _ATOM
        own = _PRECEDENCE[name]
        if name in ("not", "negative"):
            return ("not " if name == "not" else "-") + self._code(operands[0], own), own
        first = self._code(operands[0], own + (name == "**" or own == _PRECEDENCE["<"]))
        return f" {name} ".join([first, *(self._code(operand, own + 1) for operand in operands[1:])]), own

    def _equality(self, name: str, first: Term, second: Term) -> tuple[str, int]:
        sides = (first, second)
        texts = [s for s in sides if isinstance(s, Read) and self._sheet.number(s.cell) is None]
        if texts or any(isinstance(side, Given) and isinstance(side.value, str) for side in sides):
            return f" {name} ".join(f"str({self._code(side)}).casefold()" for side in sides), _PRECEDENCE[
                name
            ]
        # Arithmetic on decimals leaves stray last digits, which would make equal figures differ.
        codes = [f"round({self._code(s)}, 9)" if isinstance(s, Operation) else self._code(s) for s in sides]
        return f" {name} ".join(codes), _PRECEDENCE[name]

    def _ranked(self, term: Ranked) -> str:
        among, place, names = term.among, term.place, term.names
        series = self._series(among)
        naming = _down_one_column(names)
        if names and not (series and naming and not self._has_gaps(names)):
            pairs = ", ".join(f"{self._key(n)}: {self._code(v)}" for n, v in zip(names, among, strict=True))
            series, naming = f"pd.Series({{{pairs}}})", None
        series = self._named("compared", series or f"pd.Series([{', '.join(map(self._code, among))}])")
        if place in (0, -1):
            picked = f"{series}.{'idx' if names else ''}{'max' if place else 'min'}()"
        else:
            taken = f"nlargest({-place})" if place < 0 else f"nsmallest({place + 1})"
            picked = f"{series}.{taken}.{'index' if names else 'iloc'}[-1]"
        if naming:
            return f"{self._lookups.frame(naming[0][0].frame)}.loc[{picked}, {naming[1]!r}]"
        return picked

    def _key(self, name: Term) -> str:
        if not isinstance(name, Read):
            return self._code(name)
        return repr(self._sheet.text(name.cell) or " ".join(name.cell.row.path[-1:]))

    def _has_gaps(self, names: Sequence[Term]) -> bool:
        return any(isinstance(name, Read) and self._sheet.value(name.cell) is None for name in names)

    def _series(self, terms: Sequence[Term], *, of_numbers: bool = True) -> str | None:
        found = _down_one_column(terms)
        if not found or (of_numbers and self._sheet.known.contents.columns[found[1]].type != "number"):
            return None
        return self._lookups.column(*found)


def _down_one_column(terms: Sequence[Term]) -> tuple[list[Row], str] | None:
    """The rows and the column, where the terms are distinct cells of one column of one frame."""
    cells: list[Cell] = [term.cell for term in terms if isinstance(term, Read)]
    if len(set(cells)) < len(terms) or len({(cell.row.frame, cell.column) for cell in cells}) != 1:
        return None
    return [cell.row for cell in cells], cells[0].column
