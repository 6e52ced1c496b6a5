"""Turns section rows and indentation into each row's ancestors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tabular.layout.block import AMOUNTS, Block, Place
from tabular.layout.header import is_band, repeats_row
from tabular.layout.phrases import is_unit_phrase, total_kind
from tabular.layout.totals import is_total_label

DEEPEST_LEVEL = 12
_Kind = Literal["band", "section", "row"]


@dataclass(slots=True)
class Outline:
    rows: list[int] = field(default_factory=list)
    """The grid rows that hold data."""
    ancestors: list[tuple[Place, ...]] = field(default_factory=list)
    """For each of them, the labels that it stands under, outermost first."""
    is_guess: bool = False
    """Some headings are known by their position alone, or two blocks can't be told apart."""


@dataclass(slots=True)
class _Entry:
    place: Place
    kind: _Kind
    indent: int
    rank: int = 0
    """Among sections at one indent: 0 holds only deeper rows, 1 holds rows, and more hold sections."""
    opens_section: bool = False
    """Another section follows it at once."""


def read_outline(body: Block, header: Sequence[int], has_labels: bool) -> Outline:
    renamed = renamed_headers(body, header)
    body = body.part([*(header if renamed else ()), *_without_repeated_headers(body, header)])
    sections, is_guess = _find_sections(body, [*header, *renamed] if renamed else [])
    indents = _indents(body, sections) if has_labels else {}
    places = [(row, body.filled(row)[0] if row in sections else body.left) for row in body.rows]
    entries = [_Entry(place, sections.get(place[0], "row"), indents.get(place[0], 0)) for place in places]
    _rank_sections(entries)
    under: dict[int, tuple[Place, ...]] = {}
    stack: list[_Entry] = []
    for entry in entries:
        row = entry.place[0]
        if entry.kind == "band":
            stack = _above_band(body, stack, entry)
        while stack and entry.kind != "band" and not _holds(body, stack[-1], entry):
            stack.pop()
        under[row] = tuple(ancestor.place for ancestor in stack)
        if entry.kind == "row" and stack and _closes(body, entry, stack[-1]):
            stack.pop()
        elif len(stack) < DEEPEST_LEVEL and (entry.kind != "row" or (indents and body.text(*entry.place))):
            stack.append(entry)
    is_guess |= bool(sections) and _tell_repeats_apart(body, entries, under)
    # A section with nothing under it stays as a row, so that its text is not lost.
    used = {place[0] for row in body.rows if row not in sections for place in under[row]}
    rows = [row for row in body.rows if row not in sections or row not in used]
    return Outline(rows, [under[row] for row in rows], is_guess)


def _tell_repeats_apart(body: Block, entries: list[_Entry], under: dict[int, tuple[Place, ...]]) -> bool:
    """Puts a label that comes again after each of several headings under that heading. True if in doubt."""

    def path(entry: _Entry) -> tuple[str, ...]:
        return tuple(body.text(*place) for place in (*under[entry.place[0]], entry.place))

    counts = Counter(map(path, entries))
    rows = [entry for entry in entries if entry.kind == "row"]
    clashing = {at for row in rows if counts[path(row)] > 1 for at in (*under[row.place[0]], row.place)}
    latest: dict[int, _Entry] = {}
    copies: dict[tuple[str, ...], dict[Place, _Entry]] = {}
    for entry in (entry for entry in entries if entry.kind != "band"):
        depth = len(own := path(entry))
        latest = {level: heading for level, heading in latest.items() if level <= depth}
        if counts[own] == 1:
            latest[depth] = entry
        elif entry.place in clashing and depth in latest and "section" in (entry.kind, latest[depth].kind):
            copies.setdefault(own, {}).setdefault(latest[depth].place, entry)
    moves = {e.place: heading for found in copies.values() if len(found) > 1 for heading, e in found.items()}
    for entry in entries:
        places = (*under[entry.place[0]], entry.place)
        under[entry.place[0]] = tuple(at for own in places for at in (moves.get(own), own) if at)[:-1]
    blocks = {(path(row), under[row.place[0]]) for row in rows}
    is_nested = any(entry.kind == "section" and entry.place in moves for entry in entries)
    return is_nested or len(dict(blocks)) < len(blocks)


def renamed_headers(body: Block, header: Sequence[int]) -> list[int]:
    """The rows that repeat the header but for its first cell, as "2023, High, Low" does "2024, High, Low"."""
    corner, *names = body.texts(header[0]) if len(header) == 1 and body.filled(header[0]) else [""]
    if len(names) < 2 or body.column_shapes().get(body.right) not in AMOUNTS:
        return []
    rows = [row for row in body.rows if body.text(row, body.right) == names[-1]]
    rows = [row for row in rows if body.texts(row)[1:] == names and body.texts(row)[0] != corner]
    return [row for row in rows if body.shape(row, body.right) not in AMOUNTS]


def is_first_section(body: Block, row: int) -> bool:
    """Whether a line above the header is merged and styled as the body's sections are."""

    def look(at: int) -> tuple[bool, int, bool]:
        return body.filled(at) == [body.left], body.span(at, body.left).right, body.cell(at, body.left).bold

    if body.left == body.right or not body.rows or look(row)[:2] != (True, body.right):
        return False
    is_unit = is_unit_phrase(body.line(row)) or ":" in body.line(row)
    return not is_unit and look(body.rows[0]) != look(row) and any(look(at) == look(row) for at in body.rows)


def _without_repeated_headers(body: Block, header: Sequence[int]) -> list[int]:
    if body.left == body.right:
        return list(body.rows)
    firsts = {body.cell(row, body.filled(row)[0]).text for row in header if body.filled(row)}
    return [
        row
        for row in body.rows
        if body.cell(row, body.filled(row)[0]).text not in firsts
        or not any(repeats_row(body, row, other) for other in header)
    ]


def _find_sections(body: Block, known: Sequence[int]) -> tuple[dict[int, _Kind], bool]:
    sections: dict[int, _Kind] = dict.fromkeys(known, "section")
    if body.left == body.right:
        return sections, False
    has_amounts = not AMOUNTS.isdisjoint(body.column_shapes().values())
    plain: list[int] = []
    for row, following in zip(body.rows, body.rows[1:], strict=False):
        filled = body.filled(row)
        column = filled[0]
        if len(filled) > 1:
            if body.is_banner(row):
                sections[row] = "section"
        elif column > body.left:
            is_unit = has_amounts and is_unit_phrase(body.text(row, column))
            is_free = body.span(row, body.left).top == row or row == body.rows[0]
            is_text = body.shape(row, column) in ("text", "year", "date")
            if (is_band(body, row) and is_text and (is_free or is_unit)) or (is_unit and body.is_lone(row)):
                sections[row] = "band"
        elif body.is_lone(row) and body.span(row, column).bottom < following:
            if _is_set_off(body, row, following):
                sections[row] = "section"
            elif "text" in (body.shape(row, column), body.shape(following, column)):
                plain.append(row)
    if plain and (verdict := _judge_plain_sections(body, plain, sections, has_amounts)):
        return sections | dict.fromkeys(plain, "section"), verdict == "likely"
    return sections, False


def _is_set_off(body: Block, row: int, following: int) -> bool:
    cell, below = body.cell(row, body.left), body.cell(following, body.left)
    span, after = body.span(row, body.left), body.left + 1
    is_merged = span.right > body.span(following, body.left).right or span.right >= body.right
    return (
        is_merged
        or (body.is_wide(row, after) and (body.is_lone(following) or not body.is_wide(following, after)))
        or (bool(below.text) and below.indent > cell.indent + 1)
        or (cell.bold and (not below.bold or body.is_lone(following)))
        or (cell.is_header and not below.is_header)
        or cell.text.rstrip().endswith((":", "："))
        or (not below.text and len(body.filled(following)) > 1 and _stands_alone(body, following))
    )


def _stands_alone(body: Block, row: int) -> bool:
    """Whether the first column holds nothing but headings, with the rows' own labels in the next."""
    sample = [at for at in body.rows[:60] if body.text(at, body.left)]
    return all(len(body.filled(at)) == 1 or total_kind(body.text(at, body.left)) for at in sample)


def _judge_plain_sections(
    body: Block, plain: list[int], known: dict[int, _Kind], has_amounts: bool
) -> Literal["sure", "likely"] | None:
    """Whether unstyled rows with a label alone are headings, or records whose values are missing."""
    headings = {*plain, *known}
    if body.rows[0] not in headings:
        return None
    members: dict[int, list[str]] = {}
    for row in body.rows:
        if row in headings:
            current = members[row] = []
        else:
            current.append(body.text(row, body.left))
    groups = [members[row] for row in plain]
    counts = Counter(label for labels in members.values() for label in set(labels))
    shares_labels = sum(any(counts[label] > 1 for label in labels) for labels in groups)
    is_closed = sum(any(is_total_label(label) for label in labels[1:]) for labels in groups)
    is_distinct = all(len(set(labels)) == len(labels) for labels in groups)
    filled = sum(map(bool, groups))
    if filled < 0.6 * len(groups):
        return None
    if (shares_labels == filled > 1 and is_distinct) or is_closed >= 0.75 * filled:
        return "sure"
    if len(members) > 1 and has_amounts and is_distinct and all(len(labels) > 1 for labels in groups):
        return "likely"
    return None


def _indents(body: Block, sections: dict[int, _Kind]) -> dict[int, int]:
    """Each row's indent, or nothing where indents carry no meaning."""
    indents = {row: body.cell(*body.owner(row, body.left)).indent for row in body.rows}
    labelled = [row for row in body.rows if body.shows(row, body.left) and sections.get(row) != "band"]
    depths = [indents[row] for row in labelled]
    # One space is a slip of the finger, or follows a comma.
    if not depths or max(depths) - min(depths) < 2:
        return {}
    if not any(body.shape(row, body.left) == "text" for row in labelled[:200]):
        # Numbers are padded to line up.
        return {}
    for before, row, after in zip(labelled, labelled[1:], [*labelled[2:], None], strict=False):
        is_deepest = indents[row] > indents[before] and (after is None or indents[after] < indents[row])
        # Filings indent a total further than the items that it adds up.
        if is_deepest and before not in sections and is_total_label(body.text(row, body.left)):
            indents[row] = indents[before]
    return indents


def _rank_sections(entries: list[_Entry]) -> None:
    for entry, following in zip(reversed(entries[:-1]), reversed(entries[1:]), strict=True):
        entry.opens_section = following.kind == "section"
        if entry.kind == "section" and following.indent <= entry.indent:
            is_nested = following.kind == "section" and following.indent == entry.indent
            entry.rank = following.rank + 1 if is_nested else 1


def _holds(body: Block, outer: _Entry, inner: _Entry) -> bool:
    if outer.kind == "band" or inner.indent > outer.indent:
        return True
    if inner.kind == "section" and all(is_unit_phrase(body.text(*each.place)) for each in (outer, inner)):
        return False
    # A heading over indented sections is the peer of one over plain rows, not its child.
    rank = max(inner.rank, 1) if inner.kind == "section" and inner.opens_section else inner.rank
    return inner.indent == outer.indent and outer.rank > rank


def _above_band(body: Block, stack: list[_Entry], band: _Entry) -> list[_Entry]:
    """A band ends everything but a heading that stands right above it."""
    is_under_heading = stack and stack[-1].kind != "row" and stack[-1].place[0] == band.place[0] - 1
    return stack[-1:] if is_under_heading else []


def _closes(body: Block, entry: _Entry, section: _Entry) -> bool:
    """ "Total current assets" ends the section "Current assets", where no indent shows its end."""
    if section.kind != "section" or not section.rank or entry.place[0] == section.place[0] + 1:
        return False
    label = body.text(*entry.place)
    name = body.text(*section.place).rstrip(":： ")
    return name.lower() in label.lower() and total_kind(label) == "qualified"
