"""The likeliest ways to read a question: an operation over certain cells."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from graphs.small.language import english
from graphs.small.language.cues import Cues
from graphs.small.language.words import is_year, words_of
from graphs.small.traces.matching import Match, Matcher
from graphs.smart.sheet import Cell

MAX_READINGS = 12


@dataclass(frozen=True)
class Reading:
    operation: str
    """One of `value`, `values`, `fall`, `difference`, `gap`, `change`, `decline`, `ratio`, `share`, `sum`,
    `mean`, `largest`, `smallest`, `maximum`, `minimum`, or a comparison's sign."""
    cells: tuple[Cell, ...]
    score: float
    places: tuple[int, ...] = (0,)
    """For `largest` and `smallest`: the places that are asked for, counted from that end."""
    figure: float | None = None
    """What a claim compares its one cell with."""


def readings_for(matcher: Matcher, cues: Cues) -> list[Reading]:
    """Best first; empty where the question needs something that these operations can't do."""
    if not matcher.cells:
        return []
    if cues.types == ("boolean",):
        return _claims(matcher, cues)[:MAX_READINGS]
    for read in (_choices, _extremes, _calculations, _aggregates):
        if readings := read(matcher, cues):
            return readings[:MAX_READINGS]
    return _lookups(matcher)[:MAX_READINGS]


def _as(operation: str, matches: Iterable[Match]) -> list[Reading]:
    return [Reading(operation, cells, score) for cells, score in matches]


def _is_explained(matcher: Matcher, pattern: str) -> bool:
    """Whether the cue is a header's own word, as in "average fare" or "largest city"."""
    cued = {word for found in re.finditer(pattern, matcher.query.text) for word in words_of(found[0])}
    return cued <= set(matcher.matched(matcher.cells[0].cells[0]))


def _direction(matcher: Matcher, start: int = 0) -> str | None:
    text, headers = matcher.query.text, matcher.matched(matcher.cells[0].cells[0])
    found = [
        (set(words_of(cue[0])) <= set(headers), cue.start() < start, cue.start(), name)
        for name, pattern in (("largest", english.LARGER), ("smallest", english.SMALLER))
        for cue in re.finditer(pattern, text)
    ]
    return min(found)[-1] if found else None


def _toward(matcher: Matcher, direction: str, match: Match) -> str:
    """The largest fall is the smallest change."""
    falls = matcher.query.wants_fall and any((matcher.sheet.number(cell) or 0) < 0 for cell in match.cells)
    return {"largest": "smallest", "smallest": "largest"}[direction] if falls else direction


def _choices(matcher: Matcher, cues: Cues) -> list[Reading]:
    """Which of two things that the question offers, A or B, is the larger."""
    query = matcher.query
    clause = re.split(r"[?:]\s*(?=\w)", query.text)[-1]
    ors = list(re.finditer(english.CHOICE, clause))
    asking = re.search(english.ASKS_FOR_A_NAME, query.text)
    direction = _direction(matcher, asking.start() if asking else 0)
    if query.wants_figure or not ors or not direction:
        return []
    pairs: list[Match] = []
    for found in ors[-3:]:
        before = re.split(r",(?!\d)", clause[: found.start()])[-1]
        offered = before != clause[: found.start()] or clause != query.text
        if offered or not query.says(english.SUPERLATIVE):
            pairs += matcher.pairs((before, clause[found.end() :]))
    best = {match.cells: match for match in sorted(pairs, key=lambda match: match.score)}
    ordered = sorted(best.values(), key=lambda match: -match.score)
    return [Reading(_toward(matcher, direction, match), *match) for match in ordered[:MAX_READINGS]]


def _extremes(matcher: Matcher, cues: Cues) -> list[Reading]:
    query = matcher.query
    if asked := re.search(english.ASKS_FOR_AN_EXTREME, query.text):
        direction = _direction(matcher, asked.start())
        # "The highest price" is a figure where a header says "price"; "the largest city" is a name.
        following = words_of(query.text[asked.end() :])[:1]
        measured = set(following) & set(matcher.matched(matcher.cells[0].cells[0]))
        if direction and (measured or query.wants_figure) and not _is_explained(matcher, asked[1]):
            return _as("maximum" if direction == "largest" else "minimum", matcher.groups())
    asking = re.search(english.ASKS_FOR_A_NAME, query.text)
    direction = _direction(matcher, asking.start() if asking else 0)
    if query.wants_figure or not direction:
        return []
    if not asking and (not query.says(english.SUPERLATIVE) or _is_explained(matcher, english.SUPERLATIVE)):
        return []
    if (
        not query.says(english.SUPERLATIVE)
        and query.says(english.THAN)
        and matcher.has(matcher.cells[0].cells[0], "kind")
    ):
        return []
    ordinal = re.search(rf"\b({'|'.join(english.ORDINALS)})[ -]{english.SUPERLATIVE}", query.text)
    places = (english.ORDINALS[ordinal[1]],) if ordinal else tuple(range(cues.item_count or 1))
    groups = [match for match in matcher.groups() if len(match.cells) > max(places)][:MAX_READINGS]
    return [Reading(_toward(matcher, direction, match), *match, places) for match in groups]


def _calculations(matcher: Matcher, cues: Cues) -> list[Reading]:
    query, best = matcher.query, matcher.cells[0].cells[0]
    if query.wants_name:
        return []
    if not _is_explained(matcher, english.RATIO) and (ratios := _as("ratio", matcher.pairs())):
        return ratios
    # A header such as "2010 to 2020" holds the change over those years already.
    spans_years = matcher.has(best, "same years") and sum(map(is_year, set(query.words))) > 1
    is_given = matcher.has(best, "change asked") or (spans_years and not query.says(english.DIFFERENCE))
    if (query.says(english.DIFFERENCE) or query.wants_change) and not is_given:
        pairs = matcher.pairs()[:MAX_READINGS]
        compares = query.says(english.DIFFERENCE)
        if pairs and (compares or _years(matcher, pairs[0].cells)):
            return [_difference(matcher, match) for match in pairs]
        if (
            not compares
            and not _is_explained(matcher, english.CHANGE)
            and (before := _year_before(matcher, best))
        ):
            return [_difference(matcher, Match((best, before), matcher.cells[0].score))]
    if not _is_explained(matcher, english.SUM):
        return _as("sum", matcher.pairs())
    if query.says(english.EACH):
        return _as("values", matcher.pairs())
    return _shares(matcher)


def _years(matcher: Matcher, cells: tuple[Cell, ...]) -> list[str] | None:
    """The year of each cell, where their years tell them apart."""
    paths = [(*cell.row.path, *matcher.sheet.columns.get(cell.column, ())) for cell in cells]
    years = [max((w for level in path for w in words_of(level) if is_year(w)), default="") for path in paths]
    return years if all(years) and len(set(years)) == len(years) else None


def _year_before(matcher: Matcher, cell: Cell) -> Cell | None:
    """The same figure a year earlier, for a question about the growth in one year."""
    sheet, years = matcher.sheet, _years(matcher, (cell,))
    if not years or years[0] not in matcher.query.words or matcher.is_percent(cell):
        return None

    def earlier(path: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(level.replace(years[0], str(int(years[0]) - 1)) for level in path)

    columns = [
        name for name, path in sheet.columns.items() if path == earlier(sheet.columns.get(cell.column, ()))
    ]
    rows = [row for row in sheet.rows if row.path == earlier(cell.row.path)]
    others = [Cell(cell.row, name) for name in columns] + [Cell(row, cell.column) for row in rows]
    found = [other for other in others if other != cell and sheet.number(other) is not None]
    return found[0] if len(found) == 1 and sheet.number(cell) is not None else None


def _difference(matcher: Matcher, match: Match) -> Reading:
    query, (first, second) = matcher.query, match.cells
    years = _years(matcher, match.cells)
    over_time = years is not None and not query.says(english.THAN)
    if years and over_time and years[0] < years[1]:
        first, second = second, first
    falls = query.wants_fall if over_time else query.says(english.SMALLER) and query.says(english.THAN)
    if query.wants_percent and not query.says(english.POINTS) and not matcher.is_percent(first):
        return Reading("decline" if falls else "change", (first, second), match.score)
    if not (query.says(english.THAN) or (over_time and not query.says(english.DIFFERENCE))):
        return Reading("gap", (first, second), match.score)
    return Reading("difference", (second, first) if falls else (first, second), match.score)


def _shares(matcher: Matcher) -> list[Reading]:
    """A percentage that is asked for where the table gives only amounts and their total."""
    sheet, best = matcher.sheet, matcher.cells[0].cells[0]
    if not matcher.query.wants_percent or matcher.query.wants_change or sheet.number(best) is None:
        return []
    if matcher.is_percent(best) or re.search(english.PERCENT, (sheet.known.caption or "").lower()):
        return []
    readings = []
    for (part,), score in matcher.cells:
        wholes = [
            Cell(row, part.column) for row in sheet.rows if _is_whole_of(row.role, row.path, part.row.path)
        ]
        wholes += [Cell(part.row, name) for name, h in matcher.columns.headings.items() if h.role == "total"]
        for whole in wholes[:4]:
            size, amount = sheet.number(whole), sheet.number(part)
            if size and amount is not None and abs(amount) < abs(size) and _is_an_amount(size):
                nearest = score + len(whole.row.path) / 10
                readings += (
                    [Reading("share", (part, whole), nearest)] if matcher.own_words(part, whole) else []
                )
    return sorted(readings, key=lambda reading: -reading.score)


def _is_an_amount(total: float) -> bool:
    """Rather than a rate, or the 100 that percentages add up to."""
    return abs(total) > 101 or (total.is_integer() and abs(total) < 99)


def _is_whole_of(role: str, path: tuple[str, ...], part: tuple[str, ...]) -> bool:
    over = path if role == "parent" else path[:-1]
    return role != "data" and path != part and part[: len(over)] == over


def _aggregates(matcher: Matcher, cues: Cues) -> list[Reading]:
    """A total or a mean that the table doesn't give, over rows or columns that the question doesn't name."""
    best = matcher.cells[0].cells[0]
    cue = "mean" if "mean" in cues.words else "sum" if "sum" in cues.words else None
    captioned = set(words_of(f"{matcher.sheet.known.caption or ''} {' '.join(matcher.columns.shared)}"))
    asked = set(words_of(" ".join(cues.words.get(cue or "", ()))))
    if not cue or asked & (captioned | set(matcher.matched(best))):
        return []
    row, column = matcher.row_fits[best.row], matcher.column_fits[best.column]
    has_total = "total" in row.features or best.row.role != "data"
    if not row.matched and column.matched and (cue == "mean" or not has_total):
        cells = [Cell(other, best.column) for other in matcher.sheet.rows if other.role == "data"]
        figures = tuple(cell for cell in cells if matcher.sheet.number(cell) is not None)
        is_flat = len({len(cell.row.path) for cell in figures}) == 1
        if len(figures) > 1 and is_flat and (cue == "mean" or not matcher.is_percent(best)):
            return [Reading(cue, figures, matcher.cells[0].score)]
    return []


def _lookups(matcher: Matcher) -> list[Reading]:
    best, *others = _as("value", matcher.cells[:MAX_READINGS])
    readings = [best, *(other for other in others if matcher.sheet.text(other.cells[0]).strip())]
    # "By how much did it fall?" asks for the size of a negative change; "increase (decrease)" doesn't.
    falls = matcher.query.wants_fall and not matcher.query.says(english.RISE)
    return [
        replace(reading, operation="fall")
        if falls and (matcher.sheet.number(reading.cells[0]) or 0) < 0
        else reading
        for reading in readings
    ]


def _claims(matcher: Matcher, cues: Cues) -> list[Reading]:
    query, best = matcher.query, matcher.cells[0].cells[0]
    if (
        query.says(english.DENIAL)
        or cues.universal
        or (query.wants_change and not matcher.has(best, "change asked"))
    ):
        return []
    headers = matcher.matched(best)
    figures = [n for n in cues.numbers if not set(words_of(f"{n:.15g}")) <= set(headers)]
    direction = _direction(matcher)
    if direction and query.says(english.THAN) and (pairs := matcher.pairs(_around_than(query.text))):
        named = {word for cell in pairs[0].cells for word in matcher.matched(cell)}
        if all(set(words_of(f"{n:.15g}")) <= named for n in cues.numbers):
            return _as(">" if direction == "largest" else "<", pairs)
    if len(figures) != 1 or len(cues.comparisons) > 1 or query.says(english.SUPERLATIVE):
        return []
    sign = next(iter(cues.comparisons), "==")
    cells = [match for match in matcher.cells if matcher.sheet.number(match.cells[0]) is not None]
    return [replace(reading, figure=figures[0]) for reading in _as(sign, cells)]


def _around_than(text: str) -> tuple[str, str]:
    before, *after = re.split(english.THAN, text)
    return before, " ".join(after)
