"""From a page's letters to the runs of words on each line. No run reaches from one cell into the next."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from tabular.readers.pdf.rules import rule_between
from tabular.readers.pdf.shapes import Rule, Text, is_number, joined
from tabular.readers.superscripts import raised_text

# Gaps, in ems.
_WITHIN_A_WORD = 0.15
_UNWRITTEN_SPACE = 0.55
_WRITTEN_SPACE = 0.8
_STRETCHED_BARE_GAP = 1.05
_STRETCHED_SPACE = 2.5

_PROSE_WORDS = 7

_LEADER = re.compile(r"(?:[.·_] ?){5,}|…{2,}")
_CURRENCY = re.compile(r"\(?[A-Z]{0,2}[$€£¥₹]\(?")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_PLAIN = _LIGATURES | dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff\x00")) | {0xAD: "-"}


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    size: float
    bold: bool
    order: int
    baseline: float


def runs_of(glyphs: Sequence[Glyph], page: int, across: Sequence[Rule], down: Sequence[Rule]) -> list[Text]:
    """In the order of drawing. `across` is unmerged, since a strike may lie close to an underline."""
    glyphs = _without_leaders(_without_overprints(glyphs))
    # Cells may be as close as words are. Where spaces are written, a gap without one ends the cell.
    spaces = sum(_is_space_between_words(*glyphs[at : at + 3]) for at in range(len(glyphs) - 2))
    unwritten = sum(
        _WITHIN_A_WORD < _gap(before, glyph) < _UNWRITTEN_SPACE
        for before, glyph in pairwise(glyphs)
        if before.text.isalpha() and glyph.text.isalpha()
    )
    widest_bare_gap = _WITHIN_A_WORD if 2 * spaces >= unwritten else _UNWRITTEN_SPACE
    runs: list[Text] = []
    for line in _lines(glyphs):
        found = [run for part in _parts(line, widest_bare_gap, down) if (run := _run(part, page, across))]
        if widest_bare_gap == _UNWRITTEN_SPACE or sum(it.text.isspace() for it in line) >= len(found) - 1:
            found = _unstretched(found)
        runs += _with_signs(found, down)
    return runs


def _gap(before: Glyph, glyph: Glyph) -> float:
    return (glyph.left - before.right) / max(before.size, glyph.size)


def _is_space_between_words(before: Glyph, space: Glyph, after: Glyph) -> bool:
    return space.text.isspace() and not before.text.isspace() and 0 < _gap(before, after) < _WRITTEN_SPACE


def _without_overprints(glyphs: Sequence[Glyph]) -> list[Glyph]:
    """Bold is faked by printing twice."""
    kept: list[Glyph] = []
    seen: dict[tuple[str, int], list[float]] = {}
    for glyph in glyphs:
        lefts = seen.setdefault((glyph.text, round(glyph.bottom / 2)), [])
        if glyph.size >= 1 and not any(abs(left - glyph.left) < glyph.size / 12 for left in lefts[-50:]):
            lefts.append(glyph.left)
            kept.append(glyph)
    return kept


def _without_leaders(glyphs: list[Glyph]) -> list[Glyph]:
    letters = "".join(glyph.text[:1] or "?" for glyph in glyphs)
    dots = {at for found in _LEADER.finditer(letters) for at in range(*found.span())}
    # Cells that each hold `..` for a missing value stand further apart than a leader's dots.
    for _, group in groupby(enumerate(sorted(dots)), lambda pair: pair[1] - pair[0]):
        places = [at for _, at in group]
        gaps = [_gap(glyphs[one], glyphs[other]) for one, other in pairwise(places)]
        if max(gaps) - min(gaps) > _WITHIN_A_WORD:
            dots.difference_update(places)
    return [glyph for at, glyph in enumerate(glyphs) if at not in dots]


def _lines(glyphs: Sequence[Glyph]) -> Iterator[list[Glyph]]:
    """Letters that were drawn one after another, from left to right."""
    line: list[Glyph] = []
    for glyph in glyphs:
        if line:
            last = line[-1]
            # A superscript is smaller and stands higher. Text of one size that does so is another cell.
            is_one_size = abs(glyph.size - last.size) < last.size / 10
            reach = max(glyph.size, last.size) * (0.25 if is_one_size else 0.7)
            if abs(glyph.bottom - last.bottom) > reach or glyph.left < last.left - last.size / 4:
                yield line
                line = []
        line.append(glyph)
    if line:
        yield line


def _parts(line: list[Glyph], widest_bare_gap: float, down: Sequence[Rule]) -> Iterator[list[Glyph]]:
    part: list[Glyph] = []
    has_space = False
    # Without written spaces, a justified line of prose stretches its gaps as far as a table's narrowest.
    gaps = sum(_WITHIN_A_WORD < _gap(*pair) < _STRETCHED_BARE_GAP for pair in pairwise(line))
    is_wordy = gaps >= _PROSE_WORDS and sum(glyph.text.islower() for glyph in line) > 0.6 * len(line)
    if is_wordy and widest_bare_gap == _UNWRITTEN_SPACE:
        widest_bare_gap = _STRETCHED_BARE_GAP
    for glyph in line:
        if glyph.text.isspace():
            has_space = True
            continue
        if part:
            last, gap = part[-1], _gap(part[-1], glyph)
            is_far = gap > (_WRITTEN_SPACE if has_space else widest_bare_gap)
            is_apart = has_space or gap > _WITHIN_A_WORD
            middle = glyph.bottom - glyph.size / 2
            if is_far or (gap > 0.05 and rule_between(down, last.right - 1, glyph.left + 1, middle)):
                yield part
                part = []
            elif is_apart:
                part.append(last._replace(text=" "))
        part.append(glyph)
        has_space = False
    if part:
        yield part


def _run(glyphs: list[Glyph], page: int, across: Sequence[Rule]) -> Text | None:
    size = max(glyph.size for glyph in glyphs)
    body = [glyph for glyph in glyphs if glyph.size > 0.87 * size]
    bottom = median(glyph.bottom for glyph in body)
    whole = "".join(glyph.text for glyph in glyphs)
    # A line through the text that ends with it strikes it out.
    baseline, left, right = median(glyph.baseline for glyph in body), glyphs[0].left, glyphs[-1].right
    low, high = baseline - 0.5 * size, baseline - 0.15 * size
    kept = [
        glyph
        for glyph in glyphs
        if not (rule := rule_between(across, low, high, (glyph.left + glyph.right) / 2))
        or rule.start < left - size / 2
        or rule.end > right + size / 2
    ]

    def is_mark(glyph: Glyph) -> bool:
        return glyph.size <= 0.87 * size and glyph.bottom < bottom - size / 6

    # It gives way to what replaces it. Where nothing does, it is kept and marked.
    is_struck = len(kept) < len(glyphs) and not any(it.text.isalnum() and not is_mark(it) for it in kept)
    text = ""
    for is_raised, group in groupby(glyphs if is_struck else kept, is_mark):
        piece = "".join(glyph.text for glyph in group)
        text += raised_text(text, piece) + " " * piece.endswith(" ") if is_raised else piece
    text, whole = (" ".join(each.translate(_PLAIN).split()) for each in (text, whole))
    bold = all(glyph.bold for glyph in body)
    box = left, bottom - size, right, bottom
    return Text(text, whole, *box, size, bold, page, glyphs[0].order, is_struck=is_struck) if text else None


def _unstretched(runs: list[Text]) -> list[Text]:
    """A justified line has words, and one wide gap between them all."""
    gaps = [(run.left - before.right) / run.size for before, run in pairwise(runs)]
    is_even = len(gaps) > 2 and max(gaps) - min(gaps) < 0.05 and _UNWRITTEN_SPACE < gaps[0] < _STRETCHED_SPACE
    are_words = sum(run.words == 1 and run.text.islower() for run in runs) > len(runs) / 2
    return [joined(runs)] if is_even and are_words else runs


def _with_signs(runs: list[Text], down: Sequence[Rule]) -> list[Text]:
    """Accounts set the currency at the left of the cell and the number at its right."""
    result: list[Text] = []
    for run in runs:
        is_amount = is_number(run.text) or run.text in "-–—"
        if (
            result
            and is_amount
            and _CURRENCY.fullmatch(result[-1].text)
            and not rule_between(down, result[-1].right, run.left, run.middle)
        ):
            run = joined([result.pop(), run])
        result.append(run)
    return result
