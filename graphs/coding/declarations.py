"""What a program's writer says in its comments: its choices, its doubts, and the kind of answer."""

import re
from dataclasses import dataclass, replace

MAX_DECLARED = 6
MAX_TEXT_CHARACTERS = 300

_MARK = re.compile(r"(?:^|(?<=\s))(?:#|--)[ \t]*(assume|unsure|otherwise):[ \t]?(.*)", re.IGNORECASE)
_COMMENT_LINE = re.compile(r"\s*(?:#|--)[ \t]*(.*)")
_EXPLAIN = re.compile(r"^[ \t]*(?:#|--)[ \t]*(?:explain[ \t]*(?:[:.].*)?|Explain\.?)\r?$", re.MULTILINE)
_FORECAST = re.compile(r"^[ \t]*(?:#|--)[ \t]*forecast method:[ \t]*(.*)", re.IGNORECASE | re.MULTILINE)
_FORECASTS = re.compile(r"\.(?:get_)?forecast\(")
_NO_CHOICE = ("", "none", "nothing", "n/a", "-")
_ASSIGNS = re.compile(r"\s*([^=#]+?)\s*=(?!=)")


@dataclass(frozen=True)
class Declared:
    """One choice."""

    text: str = ""
    unsure: str = ""
    """What its writer would ask back."""
    lines: range = range(0)
    """Those that make the choice, counted from 1."""
    replacement: str = ""
    without: str | None = None
    """The whole program, with the replacement in the place of those lines."""


def choices_in(written: str) -> list[Declared]:
    lines = written.split("\n")
    marks = [(place, found) for place, line in enumerate(lines) if (found := _MARK.search(line))]
    blocks: list[list[tuple[int, re.Match[str]]]] = []
    for place, mark in marks:
        kind, kinds = mark[1].lower(), [found[1].lower() for _, found in blocks[-1]] if blocks else []
        is_next = bool(blocks) and place == blocks[-1][-1][0] + 1
        is_open = bool(kinds) and "otherwise" not in kinds
        # A block holds one `assume` and one `unsure`, in either order, and ends with its `otherwise`.
        fits = is_open or (is_next and kind != "assume")
        if fits and (kind == "otherwise" or kind not in kinds):
            blocks[-1].append((place, mark))
        elif kind != "otherwise":
            blocks.append([(place, mark)])
    choices = (_declared(lines, block) for block in blocks[:MAX_DECLARED])
    return [each for each in choices if each.unsure or each.text.strip(" .").casefold() not in _NO_CHOICE]


def _declared(lines: list[str], block: list[tuple[int, re.Match[str]]]) -> Declared:
    said = {mark[1].lower(): mark[2].strip()[:MAX_TEXT_CHARACTERS] for _, mark in block}
    declared = Declared(said.get("assume", ""), said.get("unsure", ""))
    instead = [(place, mark[2].rstrip()) for place, mark in block if mark[1].lower() == "otherwise"]
    if not instead:
        below = (place for place in range(block[-1][0], len(lines)) if _is_code(lines[place]))
        return next((replace(declared, lines=range(place + 1, place + 2)) for place in below), declared)
    replacement = [instead[0][1].strip().strip("`"), *(text for _, text in instead[1:])]
    first = next((place for place, mark in block if mark[1].lower() == "assume"), block[0][0])
    last = instead[-1][0]
    code = [place for place in range(first, last + 1) if _is_code(lines[place])]
    if not code:
        # Both comments stand above the code. A wrong guess at its line would hide the choice.
        code = [place for place in range(last, len(lines)) if _is_code(lines[place])][:1]
        targets = {
            found and found[1] for found in map(_ASSIGNS.match, [replacement[0], *(lines[p] for p in code)])
        }
        if not code or len(targets) > 1 or None in targets:
            return declared
        last = code[0]
    indent = lines[code[0]].removesuffix(lines[code[0]].lstrip())
    changed = [*lines[:first], *(indent + line for line in replacement), *lines[last + 1 :]]
    return replace(
        declared,
        lines=range(first + 1, last + 2),
        replacement="\n".join(replacement),
        without="\n".join(changed),
    )


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT_LINE.match(line)


def asks_for_prose(written: str) -> bool:
    return _EXPLAIN.search(written) is not None


def forecast_in(written: str) -> str | None:
    """The forecast's method, which is empty if its writer named none. None if it is no forecast."""
    if found := _FORECAST.search(written):
        return found[1].strip()[:MAX_TEXT_CHARACTERS]
    return "" if _FORECASTS.search(written) else None


def plan_in(written: str) -> list[str]:
    """The comments that have a line to themselves and hold no code."""
    found = map(_COMMENT_LINE.match, written.split("\n"))
    return [line[1] for line in found if line and not line[1].lower().startswith(("otherwise:", "explain"))]
