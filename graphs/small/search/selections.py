"""The likeliest sets of rows: conditions negated, joined, or set against other rows, and then combined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations
from operator import and_

import numpy as np

from graphs.small.search.conditions import SIGNS_OF_CUE, Condition, stated_conditions
from graphs.small.search.dates import date_conditions
from graphs.small.search.matching import Matching, Use
from graphs.small.search.scoring import band
from graphs.small.search.terms import COMPARISONS, Rows, Test, rows_where
from graphs.small.search.wording import COMPARING, places, span, start_of

MAX_STATED = 20
MAX_ANCHORS = 3
MAX_CONDITIONS = 24
MAX_COMBINED = 5
MAX_PAIRS = 3
BEAM = 10


@dataclass(frozen=True, eq=False)
class Selection:
    matching: Matching
    conditions: tuple[Condition, ...]

    @cached_property
    def rows(self) -> Rows:
        return rows_where(self.matching.source, [condition.test for condition in self.conditions])

    @cached_property
    def size(self) -> int:
        """Most selections are only tried, so their positions are not kept for this."""
        masks = [condition.test.mask for condition in self.conditions]
        return int(np.count_nonzero(reduce(and_, masks))) if masks else self.matching.source.row_count

    @cached_property
    def own(self) -> int:
        return sum(condition.own for condition in self.conditions)

    @cached_property
    def use(self) -> Use:
        words = 0
        for condition in self.conditions:
            words |= condition.use.words
        claims = self.matching.wording.is_claim
        names = [f"{len(self.conditions)} conditions|{claims}", f"together empty {not self.size}|{claims}"]
        names += ["one column twice"] * (
            len({condition.field for condition in self.conditions}) < len(self.conditions)
        )
        return Use(
            (*(s for c in self.conditions for s in c.use.features), self.matching.features(*names)), words
        )

    @cached_property
    def gain(self) -> float:
        return self.matching.gain(self.use)

    @property
    def guesses(self) -> tuple[str, ...]:
        return tuple(condition.guess for condition in self.conditions if condition.guess)

    def admits(self, more: Condition) -> bool:
        """No word states two conditions, and no cell equals two things."""
        return not more.own & self.own and not any(
            other is more
            or (
                other.field is more.field
                and {other.kind, more.kind} <= {"equal", "unspoken"}
                and not (other.test.mask & more.test.mask).any()
            )
            for other in self.conditions
        )

    def plus(self, *more: Condition) -> "Selection":
        return Selection(self.matching, (*self.conditions, *more))

    def without(self, condition: Condition) -> "Selection":
        return Selection(self.matching, tuple(other for other in self.conditions if other is not condition))


class Selector:
    def __init__(self, matching: Matching) -> None:
        self.matching = matching
        self.everything = Selection(matching, ())
        self._stated = self._best([*stated_conditions(matching), *date_conditions(matching)], MAX_STATED)
        self._equal = [condition for condition in self._stated if condition.kind == "equal"]

    def _best(self, conditions: Sequence[Condition], count: int) -> list[Condition]:
        return sorted(conditions, key=lambda condition: -self.matching.gain(condition.use))[:count]

    @cached_property
    def pairs(self) -> list[tuple[Condition, Condition]]:
        """Two things in one column that the question names, in its order."""
        found = [
            (one, other) if one.own < other.own else (other, one)
            for one, other in combinations(self._equal, 2)
            if one.field is other.field and not one.own & other.own and one.size and other.size
            if not np.array_equal(one.test.mask, other.test.mask)
        ]
        return sorted(found, key=lambda pair: -self.everything.plus(*pair).gain)[:MAX_PAIRS]

    @cached_property
    def conditions(self) -> list[Condition]:
        anchors = [condition for condition in self._equal if condition.size][:MAX_ANCHORS]
        derived = [related for anchor in anchors for related in self._related(anchor)]
        eithers = list(self._eithers())
        derived += [negated for base in (*self._stated[:BEAM], *eithers) for negated in self._negated(base)]
        return self._best([*self._stated, *derived, *eithers], MAX_CONDITIONS)

    @cached_property
    def selections(self) -> list[Selection]:
        """Best first. The whole frame is always among them."""
        kept: list[Selection] = []
        newest, seen = [self.everything], set()
        for _ in range(MAX_COMBINED):
            grown = []
            for selection in newest:
                for more in self.conditions:
                    members = frozenset((*selection.conditions, more))
                    if members not in seen and selection.admits(more):
                        seen.add(members)
                        grown.append(selection.plus(more))
            kept = sorted([*kept, *grown], key=lambda selection: -selection.gain)[:BEAM]
            newest = [selection for selection in kept if selection in grown][: BEAM // 2]
        return sorted([*kept, self.everything], key=lambda selection: -selection.gain)

    def around(self, *taken: Condition) -> list[Selection]:
        """The likeliest further conditions for rows that are named already, and none at all."""
        start = self.everything.plus(*taken)
        others = (c for c in self._stated if start.admits(c) and c.field is not taken[0].field and c.size)
        return [self.everything, *(self.everything.plus(other) for other in list(others)[:2])]

    def _derived(self, base: Condition, test: Test, kind: str, words: int, *features: str) -> Condition:
        size = int(np.count_nonzero(test.mask))
        around = (kind, f"{kind} rows {band(size, 1, 2)}", f"{kind} of {band(base.size, 2)}", *features)
        use = Use((*base.use.features, self.matching.features(*around)), base.use.words | words)
        return replace(base, test=test, kind=kind, own=base.own | words, use=use)

    def _negated(self, base: Condition) -> Iterator[Condition]:
        wording, start = self.matching.wording, start_of(base.own)
        denials = wording.cued("not", "except") & ~base.own & span(0, start)
        if base.kind in ("equal", "either", "bound") and denials:
            at = denials.bit_length() - 1
            features = (
                f"not '{wording.tokens[at].text}",
                f"not from {band(start - at, 2, 4, 7)}|{wording.is_claim}",
            )
            yield self._derived(
                base, Test(~base.test.mask, f"~({base.test.code})"), "not", wording.phrase_at(at), *features
            )

    def _eithers(self) -> Iterator[Condition]:
        wording = self.matching.wording
        for pair in self.pairs:
            members = list(pair)
            for more in self._equal:
                is_new = all(
                    not more.own & m.own and not (more.test.mask & m.test.mask).any() for m in members
                )
                members += [more] * (
                    more.field is pair[0].field and is_new and self.matching.gain(more.use) > 0
                )
            for chosen in [members[:2], members] if len(members) > 2 else [members]:
                mask = np.logical_or.reduce([member.test.mask for member in chosen])
                test = Test(mask, " | ".join(f"({member.test.code})" for member in chosen))
                together = self.everything.plus(*chosen)
                between = span(pair[0].own.bit_length(), start_of(pair[1].own))
                joiner = between & wording.cued("or", "and")
                said = wording.tokens[start_of(joiner)].label if joiner else "nothing"
                features = self.matching.features(
                    f"either by {said}|{wording.ask}", f"either across {band(between.bit_count(), 2, 4)}"
                )
                use = Use(
                    (*(s for member in chosen for s in member.use.features), features),
                    together.use.words | joiner,
                )
                yield Condition(pair[0].field, test, "either", together.own, use, " ".join(together.guesses))

    def _related(self, anchor: Condition) -> Iterator[Condition]:
        """The rows next to a named one, beyond it in some column, or sharing a cell with it."""
        matching, wording, frame = self.matching, self.matching.wording, self.matching.source.frame
        cues = wording.cued(*COMPARING, "next", "previous", "same") & ~anchor.own
        earlier = cues & span(0, start_of(anchor.own))
        for at in [earlier.bit_length() - 1] if earlier else list(places(cues))[:1]:
            cue, words = wording.tokens[at].label, wording.phrase_at(at) | wording.cued("than")
            words |= wording.cued("next", "previous") & ~anchor.own
            where = f"from {band(start_of(anchor.own) - at, 0, 3, 6)}"
            if cue == "same":
                named = [f for f in matching.fields if f is not anchor.field and f.repeats]
                for field in matching.likeliest("key", named, 2):
                    mask = np.isin(field.codes, field.codes[anchor.test.mask]) & ~anchor.test.mask
                    column, named_rows = field.code(frame), anchor.test.code
                    code = f"{column}.isin({column}[{named_rows}]) & ~({named_rows})"
                    found = self._derived(anchor, Test(mask, code), "same", words, f"same {where}")
                    yield _with(found, matching.column(field, "key"))
                continue
            if cue not in ("more", "less", "compared"):
                yield from self._neighbours(anchor, cue, words, where)
            measured = [
                f for f in matching.fields if f.measures and f is not anchor.field and cue in SIGNS_OF_CUE
            ]
            for field in matching.likeliest("key", measured, 2):
                measure = field.measures[0]
                own = measure.numbers[anchor.test.mask]
                for sign, end in ((">", "max"), ("<", "min")) if not np.isnan(own).all() else ():
                    mask = COMPARISONS[sign](
                        measure.numbers, np.nanmax(own) if end == "max" else np.nanmin(own)
                    )
                    code = f"{measure.code(frame)} {sign} {measure.code(frame)}[{anchor.test.code}].{end}()"
                    found = self._derived(
                        anchor, Test(mask, code), "beyond", words, f"beyond {where}", f"beyond {cue}"
                    )
                    yield _with(
                        found, matching.column(field, "key"), Use((matching.direction(measure, end),), 0)
                    )

    def _neighbours(self, anchor: Condition, cue: str, words: int, where: str) -> Iterator[Condition]:
        source, wording = self.matching.source, self.matching.wording
        own, index = np.flatnonzero(anchor.test.mask), np.arange(source.row_count)
        for side, end, edge, step, sign in (("down", "max", own[-1], 1, ">"), ("up", "min", own[0], -1, "<")):
            place = f"{source.frame}[{anchor.test.code}].index.{end}()"
            for kind, test in (
                (
                    "adjacent",
                    Test(
                        index == edge + step, f"{source.frame}.index == {place} {'+' if step > 0 else '-'} 1"
                    ),
                ),
                ("onward", Test(COMPARISONS[sign](index, edge), f"{source.frame}.index {sign} {place}")),
            ):
                features = [
                    f"{side} {cue}",
                    f"{side} {cue} {source.order}",
                    f"{kind} {where}",
                    f"{kind}|{wording.ask}",
                ]
                features += [f"{kind} {cue}", f"{kind} by {anchor.field.traits[0]}"]
                if test.mask.any():
                    yield self._derived(anchor, test, kind, words, *features)


def _with(condition: Condition, *uses: Use) -> Condition:
    features = (*condition.use.features, *(features for use in uses for features in use.features))
    return replace(condition, use=Use(features, condition.use.words | uses[0].words))
