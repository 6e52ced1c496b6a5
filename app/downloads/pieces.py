"""Which of an answer's results go into a file, and what the answer itself holds of them."""

from dataclasses import dataclass
from typing import Any

from app.problems import ServiceError
from app.schemas.answers import Answer, Part

_MANY = ("table", "list")


@dataclass(frozen=True)
class Piece:
    title: str | None
    type: str | None
    names: list[str]
    rows: list[list[Any]]
    units: list[str | None]
    part: int | None
    """Its place among the answer's parts."""
    may_be_cut: bool
    row_count: int | None = None
    """Before any cut, where the answer says."""


def pieces_of(answer: Answer, part: str | None, *, several: bool) -> list[Piece]:
    """`several` says that the file can hold more than one table."""
    names = [each.name for each in answer.parts]
    if part is not None:
        if part not in names:
            known = f"Its parts are {', '.join(map(repr, names))}." if names else "It has no parts."
            raise ServiceError("invalid_request", f"part: The answer has none named {part!r}. {known}")
        return [_part(answer, names.index(part))]
    if answer.value is None:
        raise ServiceError("conflict", f"The answer has no value to download. Its status is {answer.status}.")
    main = _main_part(answer)
    if main is None:
        return [_value(answer, None, None)]
    if not several:
        return [_part(answer, main)]
    others = [place for place, each in enumerate(answer.parts) if each.type in _MANY and place != main]
    figures = [each for each in answer.parts if each.type not in _MANY]
    sheets = [_part(answer, place) for place in (main, *others)]
    return [*sheets, _figures(figures)] if figures and answer.parts[main].type in _MANY else sheets


def _main_part(answer: Answer) -> int | None:
    """The part that is the answer's value. None where that is a row of them all."""
    kinds = [each.type for each in answer.parts]
    if len(kinds) == 1:
        return 0
    return next((kinds.index(kind) for kind in _MANY if kind in kinds), None)


def _value(answer: Answer, title: str | None, place: int | None) -> Piece:
    names, rows = _laid_out(answer.type, answer.value, title)
    if answer.type != "table":
        units = [answer.unit or (None if place is None else answer.parts[place].unit)]
    elif place is not None:
        units = answer.column_units or _last_column_in(answer.parts[place].unit, names)
    else:
        units = answer.column_units or [each.unit for each in answer.parts]
    return Piece(title, answer.type, names, rows, units, place, answer.truncated, answer.row_count)


def _part(answer: Answer, place: int) -> Piece:
    part = answer.parts[place]
    if place == _main_part(answer):
        return _value(answer, part.name, place)
    names, rows = _laid_out(part.type, part.value, part.name)
    may_be_cut = answer.truncated and part.type in (*_MANY, "text")
    return Piece(part.name, part.type, names, rows, _last_column_in(part.unit, names), place, may_be_cut)


def _last_column_in(unit: str | None, names: list[str]) -> list[str | None]:
    """The columns before it may be keys, such as a year."""
    return [*[None] * (len(names) - 1), unit]


def _figures(parts: list[Part]) -> Piece:
    names, row = [each.name for each in parts], [each.value for each in parts]
    return Piece("Figures", "table", names, [row], [each.unit for each in parts], None, may_be_cut=False)


def _laid_out(kind: str | None, value: Any, title: str | None) -> tuple[list[str], list[list[Any]]]:
    if kind == "table":
        return value["columns"], value["rows"]
    return [title or "value"], [[item] for item in (value if kind == "list" else [value])]
