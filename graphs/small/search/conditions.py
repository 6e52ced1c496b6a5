"""The conditions on rows that a question's words could state."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np

from graphs.small.language import english
from graphs.small.search.fields import Field, Measure
from graphs.small.search.matching import Matching, Use
from graphs.small.search.mentions import Mention
from graphs.small.search.scoring import band
from graphs.small.search.terms import COMPARISONS, Test, all_of, literal
from graphs.small.search.tokens import keys_of
from graphs.small.search.wording import COMPARING, distance, places, span, start_of
from graphs.words import YEARS

MAX_LISTED_VALUES = 40
MAX_NUMBERS = 8
MAX_CHOICES = 4
NEAR = 3

SIGNS_OF_CUE = {
    "more": (">",),
    "less": ("<",),
    "after": (">",),
    "before": ("<",),
    "at least": (">=",),
    "at most": ("<=",),
    "above": (">", "<"),
    "below": ("<", ">"),
    "compared": (">", "<"),
    "top": ("<=",),
    "first": ("<=",),
}


@dataclass(frozen=True, eq=False)
class Condition:
    field: Field
    test: Test
    kind: str
    """`equal`, `either`, `not`, `bound`, `flag`, `unspoken`, or how it relates to other rows."""
    own: int
    """The words that state it, which no other condition may take."""
    use: Use
    guess: str = ""
    """Says which word was taken for another, if any was."""

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.test.mask))


def stated_conditions(matching: Matching) -> list[Condition]:
    found = [condition for mention in matching.mentions for condition in _from_mention(matching, mention)]
    for field in matching.fields:
        for at in list(places(matching.wording.numbers))[:MAX_NUMBERS]:
            found += _from_number(matching, field, at)
        found += _from_header(matching, field)
        found += _unspoken(matching, field)
    return [*found, *_between_columns(matching)]


def condition(matching: Matching, field: Field, test: Test, kind: str, own: int, *features: str) -> Condition:
    """The first of `features` says what sort of condition it is, and is crossed with its surroundings."""
    wording, fit, sort = matching.wording, matching.fits[field], features[0]
    size, rows = int(np.count_nonzero(test.mask)), matching.source.row_count
    apart = distance(own, fit.words & ~own)
    around = [f"rows {'all' if size == rows else band(size, 1, 2, max(rows / 2, 3))}|{wording.is_claim}"]
    around += [f"header {band(apart, 2, 4, 99)} {band(fit.share, 0.75)}", field.traits[0]]
    if own:
        around += [f"before {wording.before(own)}", f"after {wording.after(own)}"]
        around += ["all in caption"] * (not own & wording.telling & ~wording.in_caption)
        around += ["in focus"] * bool(own & wording.focus)
    column = matching.column(field, "test")
    named = fit.words if apart <= NEAR or fit.share > 0.75 else 0
    own_signs = matching.features(*features, *(f"{sort}|{name}" for name in around))
    return Condition(
        field, test, kind, own, Use((own_signs, *column.features), wording.with_twins(own) | named)
    )


def equal_to(field: Field, codes: tuple[int, ...], rows: str) -> Test:
    values = [field.value(code) for code in codes]
    test = f" == {literal(values[0])}" if len(values) == 1 else f".isin([{', '.join(map(literal, values))}])"
    return Test(
        field.codes == codes[0] if len(codes) == 1 else np.isin(field.codes, codes), field.code(rows) + test
    )


def _from_mention(matching: Matching, mention: Mention) -> Iterator[Condition]:
    wording, field, words, frame = matching.wording, mention.field, mention.words, matching.source.frame
    said = " ".join(wording.tokens[at].text for at in places(words))
    test = equal_to(field, mention.codes, frame) if len(mention.codes) <= MAX_LISTED_VALUES else None
    is_cut = mention.kind == "part" and field.has_long_texts
    if (len(mention.codes) > 2 or is_cut) and (holding := _containing(field, mention.codes, said, frame)):
        test = holding
    if test is None:
        return
    plain = words & wording.plain
    made_of = "cues" if not plain else "numbers" if not plain & ~wording.numbers else "words"
    sort = mention.kind
    features = [
        sort,
        f"{sort} of {made_of}",
        f"{sort} {made_of} {min((words & wording.telling).bit_count(), 4)}",
    ]
    features += [
        f"{sort} share {band(mention.share, 0.15, 0.3, 0.5, 0.7)}",
        f"{sort} cells {band(len(mention.codes), 2, 4)}",
    ]
    features += [f"{sort} {mention.guess}"] * bool(mention.guess)
    features += [f"{sort} in headers"] * (not words & wording.telling & ~matching.in_headers)
    features += [f"{sort} capital"] * any(wording.tokens[at].capital for at in places(words))
    features += [f"{sort} label"] * (field.column.role == "label")
    features += [f"{sort} '{wording.tokens[start_of(words)].label}"] * (words.bit_count() == 1)
    inside = (other for other in matching.mentions if other.words & words == words and other.words != words)
    features += [f"{sort} inside {kind}" for kind in {other.kind for other in inside}]
    neighbours = (words << 1 | words >> 1) & ~words & wording.every
    features += [f"{sort} beside {matching.kinds[at]}" for at in places(neighbours & wording.plain)]
    if sort != "whole" and field.keys and len(mention.codes) == 1:
        asked = {token.key for token in wording.tokens}
        stray = {key for key in field.keys[mention.codes[0]] if key not in asked}
        features += [f"{sort} stray negation"] * bool(
            stray & english.NEGATIONS or english.NEGATING_PREFIX in stray
        )
        features += [f"{sort} stray number"] * any(key[0].isdigit() for key in stray)
        features += [f"{sort} stray total"] * ("total" in stray)
    found = condition(matching, field, test, "equal", words, *features)
    spellings = {
        " ".join(str(field.value(code)).casefold().split()) for code in mention.codes[:MAX_LISTED_VALUES]
    }
    if sort == "whole" and len(spellings) > 1:
        found = replace(found, guess=f"{said!r} was taken to mean all of: {'; '.join(sorted(spellings))}.")
    # "Niger" begins like "Nigeria", as "German" does like "Germany".
    if mention.guess in ("slip", "form"):
        found = replace(
            found, guess=f"No cell is {said!r}, which was taken to mean {field.value(mention.codes[0])!r}."
        )
    yield found
    yield from _own_row(matching, found)


def _containing(field: Field, codes: tuple[int, ...], said: str, rows: str) -> Test | None:
    """The same rows by a pattern, which reads better than a long list, where it finds exactly those."""
    pattern = rf"\b{re.escape(said).replace(chr(92) + ' ', ' ')}\b"
    found = re.compile(pattern, re.IGNORECASE | re.ASCII)
    holding = tuple(code for code, text in enumerate(field.texts) if found.search(text))
    # Only the start of a long text is indexed, so there the pattern may rightly find more.
    if not (said.isascii() and (holding == codes or (field.has_long_texts and set(codes) < set(holding)))):
        return None
    return Test(
        np.isin(field.codes, holding), f"{field.code(rows)}.str.contains({pattern!r}, case=False, na=False)"
    )


def _own_row(matching: Matching, found: Condition) -> Iterator[Condition]:
    """A label that heads other rows may have figures of its own, in the row with no label below it."""
    labels = [field for field in matching.source.fields if field.column.role == "label"]
    if found.field in labels[:-1] and found.size > 1:
        below = labels[labels.index(found.field) + 1]
        for name, mask, ending in (
            ("own row", below.codes < 0, "isna"),
            ("rows below", below.codes >= 0, "notna"),
        ):
            test = all_of([found.test, Test(mask, f"{below.code(matching.source.frame)}.{ending}()")])
            if 0 < test.mask.sum() < found.size:
                yield replace(
                    found, test=test, use=Use((*found.use.features, matching.features(name)), found.use.words)
                )


def compared(measure: Measure, sign: str, number: float, rows: str) -> Test:
    return Test(COMPARISONS[sign](measure.numbers, number), f"{measure.code(rows)} {sign} {literal(number)}")


def bounds_at(matching: Matching, words: int) -> Iterator[tuple[str, int]]:
    """Each comparison that the words around a figure could state, with those words."""
    wording, start, stop = matching.wording, start_of(words), words.bit_length()
    cues = wording.cued(*SIGNS_OF_CUE)
    than = wording.cued("than") & span(start - 2, start)
    earlier = cues & span(start - (7 if than else 4), start) & ~words
    if not wording.numbers & span(earlier.bit_length(), start) or than:
        for at in list(places(earlier))[-1:]:
            for sign in SIGNS_OF_CUE[wording.tokens[at].label]:
                yield sign, wording.phrase_at(at) | than
    for at in list(places(wording.cued("at least", "at most") & span(stop, stop + 3)))[:1]:
        yield SIGNS_OF_CUE[wording.tokens[at].label][0], wording.phrase_at(at)


def _from_number(matching: Matching, field: Field, at: int) -> Iterator[Condition]:
    wording, frame = matching.wording, matching.source.frame
    number, words = wording.amount_at(at)
    is_named = bool(matching.fits[field].words & ~words & wording.telling)
    measures = [
        m for m in field.measures if m.kind != "clock" and (field.column.type != "date" or m.kind == "year")
    ]
    if wording.cued("length") and field.is_text:
        measures = [field.length]
    for measure in measures:
        low, high = measure.bounds
        is_years = low in YEARS and high in YEARS
        if measure.kind in ("year", "text year") and number not in YEARS:
            continue
        in_range = low <= number <= high
        if not (in_range or is_named or (is_years and number in YEARS)):
            continue
        about = f"{wording.number_kind(at)}|{measure.kind} {is_years}"
        test = compared(measure, "==", number, frame)
        # In text, a mention has found the number already.
        if not field.is_text and (is_named or is_years or test.mask.any()):
            header = (
                f"number {wording.number_kind(at)}>{token.key}"
                for level in field.levels[-1:]
                for token in level
            )
            yield condition(matching, field, test, "equal", words, "number", f"number {about}", *header)
        for sign, cue in bounds_at(matching, words):
            said = wording.tokens[start_of(cue)]
            header = (f"{sign} '{said.text}>{token.key}" for level in field.levels[-1:] for token in level)
            features = (f"bound {about}", f"bound in range {in_range}", f"{sign} {said.label}|{measure.kind}")
            test = compared(measure, sign, number, frame)
            yield condition(
                matching,
                field,
                test,
                "bound",
                words | cue,
                "bound",
                f"{sign} '{said.text}",
                *features,
                *header,
            )
        opens = wording.cued("between") & span(at - 3, at)
        for other in list(places(wording.numbers & span(words.bit_length(), at + 4)))[: bool(opens)]:
            upper, more = wording.amount_at(other)
            test = Test(
                (measure.numbers >= number) & (measure.numbers <= upper),
                f"{measure.code(frame)}.between({literal(number)}, {literal(upper)})",
            )
            own = opens | span(at, more.bit_length())
            yield condition(
                matching, field, test, "bound", own, "range", f"range {about}", f"bound in range {in_range}"
            )


def _from_header(matching: Matching, field: Field) -> Iterator[Condition]:
    """A column's name alone may choose rows: those who survived, have no wins, or lack an email."""
    wording, frame, words = matching.wording, matching.source.frame, matching.fits[field].words
    if not words & wording.plain:
        return
    denial = wording.cued("not", "blank", "except") & span(start_of(words) - 4, words.bit_length() + 2)
    own_keys = {token.key for level in field.levels for token in level}
    denial |= sum(1 << at for at in places(words) if own_keys.intersection(keys_of(wording.denies(at))))
    tests: list[tuple[str, Test]] = []
    if field.flag:
        value = field.flag[bool(denial)]
        mask = field.codes == field.code_of(value) if field.is_text else field.measures[0].numbers == value
        tests.append(("flag", Test(mask & (field.codes >= 0), f"{field.code(frame)} == {value!r}")))
    elif field.column.type == "number" and field.measures[0].bounds[0] == 0:
        tests.append(("any amount", compared(field.measures[0], "==" if denial else ">", 0, frame)))
    if field.profile.missing:
        ending = ".isna()" if denial else ".notna()"
        tests.append(("filled", Test((field.codes < 0) == bool(denial), field.code(frame) + ending)))
    for sort, test in tests:
        found = condition(
            matching, field, test, "flag", words | denial, sort, f"{sort} denied {bool(denial)}"
        )
        yield replace(found, own=denial | words & ~wording.numbers)


def _unspoken(matching: Matching, field: Field) -> Iterator[Condition]:
    """Where a question says nothing of a level of row labels, it mostly means the row for all of them."""
    if field.column.role == "label":
        totals = [code for code, text in enumerate(field.texts) if re.search(english.TOTAL, text.lower())]
        for code in totals[:MAX_CHOICES]:
            test = equal_to(field, (code,), matching.source.frame)
            yield condition(
                matching, field, test, "unspoken", 0, "unspoken total", f"unspoken of {len(totals) > 1}"
            )


def _between_columns(matching: Matching) -> Iterator[Condition]:
    wording, frame = matching.wording, matching.source.frame
    cues = wording.cued(*COMPARING, "same")
    named = (
        [f for f in matching.fields if f.measures and matching.fits[f].words & wording.plain] if cues else []
    )
    for left, right in permutations(matching.likeliest("measure", named, MAX_CHOICES), 2):
        first, second = (
            matching.fits[one].words & ~matching.fits[other].words
            for one, other in ((left, right), (right, left))
        )
        if not 0 < first < second or left.measures[0].kind != right.measures[0].kind:
            continue
        for at in list(places(cues & span(0, start_of(second))))[-1:]:
            sign = SIGNS_OF_CUE.get(wording.tokens[at].label, ("==",))[0]
            test = Test(
                COMPARISONS[sign](left.measures[0].numbers, right.measures[0].numbers),
                f"{left.measures[0].code(frame)} {sign} {right.measures[0].code(frame)}",
            )
            own = wording.phrase_at(at) | wording.cued("than") | matching.fits[right].words
            found = condition(
                matching, left, test, "bound", own, "columns", f"columns {sign} {wording.before(second)}"
            )
            yield replace(
                found,
                use=Use(
                    (*found.use.features, *matching.column(right, "test").features), found.use.words | first
                ),
            )
