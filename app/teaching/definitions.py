"""A collection's definitions: which bear on a question, how a model is shown them, and which it used."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from app.finding.meaning import LEAST_NEARNESS
from app.finding.words import COMMON_TERMS, terms_in
from graphs.candidate import Assumption
from graphs.decide import Conclusion

# Up to this length they are all shown, and the model sees for itself which matter.
SHOWN_CHARACTERS, SHOWN_TO_A_WEAK_MODEL = 6000, 1200
MAX_DEFINITION_CHARACTERS = 1500
HEADING = (
    "The asker's definitions. Where one applies it is binding, and needs no `assume` mark. "
    "In a program, name those that it applies in a comment such as `uses: D1, D4`."
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)%\]][.;])(?<!\be\.g\.)(?<!\bi\.e\.)\s+(?=[^\Wa-z\d])|(?<=[。])")
_TERM = re.compile(r"(.{2,60}?)\s*(?:=|:|\s[-–—]\s|\s(?:means?|is|are)\s)")
_USES = re.compile(r"^\s*(?:#|--)\s*uses:(.*)\n?", re.IGNORECASE | re.MULTILINE)


def definitions_in(text: str) -> list[str]:
    """A line each. A line that goes on from the one before joins it, and a lone paragraph is split."""
    items: list[str] = []
    is_open = False
    for line in text.splitlines():
        words = " ".join(_BULLET.sub("", line, count=1).split() if _BULLET.match(line) else line.split())
        is_indented, is_new = line[:1].isspace(), bool(_BULLET.match(line)) or bool(_TERM.match(words))
        if (
            words
            and is_open
            and (is_indented or items[-1].endswith((",", ":")) or (words[0].islower() and not is_new))
        ):
            items[-1] += f" {words}"
        elif words:
            items.append(words)
        is_open = bool(words)
    pieces = [
        piece
        for item in items
        for piece in (
            _SENTENCE_END.split(item) if len(items) == 1 or len(item) > MAX_DEFINITION_CHARACTERS else [item]
        )
    ]
    size = MAX_DEFINITION_CHARACTERS
    return list(dict.fromkeys(piece[at : at + size] for piece in pieces for at in range(0, len(piece), size)))


def sharing_words(question: str, text: str) -> list[str]:
    """The best first."""
    items = definitions_in(text)
    scores = _scores(question, items)
    return sorted((item for item in items if scores[item]), key=lambda item: -scores[item])


def bearing_on(
    question: str, items: Sequence[str], nearness: Sequence[float] | None, *, is_weak: bool
) -> list[str]:
    """In their own order: those near the question, those that they rest on, and those that define no term."""
    room = SHOWN_TO_A_WEAK_MODEL if is_weak else SHOWN_CHARACTERS
    if not is_weak and sum(map(len, items)) <= room:
        return list(items)
    scores, near = _scores(question, items), dict(zip(items, nearness or (), strict=False))
    by_words = sorted((item for item in items if scores[item]), key=lambda item: -scores[item])
    by_meaning = sorted((item for item in near if near[item] >= LEAST_NEARNESS), key=lambda item: -near[item])
    terms = {item: _term_of(item) for item in items}
    named = [item for item in by_words if terms[item] and terms[item] <= terms_in(question)]
    first = named if is_weak else [*named, *by_meaning[:5], *by_words[:5]]
    rules = [] if is_weak else [item for item in items if not terms[item]]
    chosen: dict[str, None] = {}
    waiting = [*first, *rules[:10], *([] if is_weak else [*by_words, *by_meaning, *rules])]
    while waiting and room > 0:
        if (item := waiting.pop(0)) not in chosen and len(item) <= room:
            chosen[item], room, held = None, room - len(item), terms_in(item)
            waiting[:0] = [other for other in items if terms[other] and terms[other] <= held]
    return [item for item in items if item in chosen]


def as_context(definitions: Sequence[str], surroundings: str | None, *, is_weak: bool = False) -> str | None:
    """They come first, since a long context is cut at its end."""
    if not definitions:
        return surroundings
    lines = definitions if is_weak else [HEADING, *(f"D{n}. {text}" for n, text in enumerate(definitions, 1))]
    return "\n\n".join(filter(None, ["\n".join(lines), surroundings]))


def used_in(conclusion: Conclusion, question: str, definitions: Sequence[str]) -> list[str]:
    """Those that the programs name. Where none names any, those whose term stands in the question."""
    if conclusion.chosen is None or conclusion.chosen.type is None:
        return []
    marks = [mark for each in (conclusion.chosen, *conclusion.agreeing) for mark in _USES.findall(each.work)]
    if not marks:
        return [item for item in definitions if (term := _term_of(item)) and term <= terms_in(question)]
    numbers = set(map(int, re.findall(r"\bD(\d{1,4})\b", " ".join(marks), re.IGNORECASE)))
    return [item for number, item in enumerate(definitions, 1) if number in numbers]


def stating(conclusion: Conclusion, used: Sequence[str]) -> Conclusion:
    stated = (Assumption(f"By the collection's definition: {item}") for item in used)
    has_value = conclusion.chosen and conclusion.chosen.type
    return replace(conclusion, assumptions=(*stated, *conclusion.assumptions)) if has_value else conclusion


def without_marks(code: str) -> str:
    """The numbers in them held for one question only."""
    return _USES.sub("", code)


def _term_of(item: str) -> set[str]:
    found = _TERM.match(item)
    return terms_in(found[1]) if found else set()


def _scores(question: str, items: Sequence[str]) -> dict[str, float]:
    asked = terms_in(question) - COMMON_TERMS
    held = {item: terms_in(item) & asked for item in items}
    counts = Counter(term for terms in held.values() for term in terms)
    return {
        item: sum(math.log(1 + len(items) / counts[term]) * (1 + (term in _term_of(item))) for term in terms)
        for item, terms in held.items()
    }
