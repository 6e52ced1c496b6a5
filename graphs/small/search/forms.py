"""What the queries for questions and for claims are built from."""

from collections.abc import Iterator
from functools import cached_property

from graphs.small.search import terms
from graphs.small.search.fields import Field, Measure
from graphs.small.search.matching import Matching, Use
from graphs.small.search.selections import Selection, Selector
from graphs.small.search.terms import Term
from graphs.small.search.wording import places

MAX_OUTS = 5
MAX_KEYS = 4
MAX_MEASURES = 4
MAX_PLACES = 50
ENDS = ("max", "min")


class Forms:
    """The columns, functions and pairs of rows that the words make likely."""

    def __init__(self, matching: Matching) -> None:
        self.matching, self.wording, self.selector = matching, matching.wording, Selector(matching)

    @cached_property
    def outs(self) -> list[Field]:
        return self.matching.likeliest("out", [*self.matching.fields, *self.matching.date_parts], MAX_OUTS)

    @cached_property
    def keys(self) -> list[Measure]:
        fields = self.matching.likeliest(
            "key", (field for field in self.matching.fields if field.measures), MAX_KEYS
        )
        return [field.measures[0] for field in fields] + self._lengths

    @cached_property
    def measures(self) -> list[Measure]:
        figures = (f for f in self.matching.fields if f.measures and f.column.type != "date")
        fields = self.matching.likeliest("measure", figures, MAX_MEASURES)
        return [field.measures[0] for field in fields] + self._lengths

    @cached_property
    def _lengths(self) -> list[Measure]:
        named = (
            f for f in self.matching.fields if f.is_text and self.matching.fits[f].words & self.wording.plain
        )
        asked = self.wording.cued("length") or "length" in self.wording.cues.related
        return [field.length for field in self.matching.likeliest("key", named, 1)] if asked else []

    def measured(self, measure: Measure, function: str) -> Use:
        column = self.matching.column(measure.field, "measure")
        about = (measure.kind, measure.field.traits[0], self.matching.focus_kind(column.words))
        words = column.words | self.wording.cued("length") * (measure.kind == "length")
        return Use(
            (*column.features, self.matching.features(*(f"{function} of {name}" for name in about))), words
        )

    def ranked_by(self, key: Measure | None, end: str) -> Use:
        direction = self.matching.direction(key, end)
        column = self.matching.column(key.field, "key") if key else Use((), 0)
        return Use((*column.features, direction), column.words)

    @cached_property
    def functions(self) -> list[str]:
        cued = self.wording.cued
        asked = {
            "sum": cued("sum", "count", "how many", "how much", "all", "what", "list")
            or self.wording.ask in ("bare", "claim"),
            "mean": cued("mean"),
            "median": cued("median"),
            "std": cued("spread"),
        }
        return [function for function, is_asked in asked.items() if is_asked]

    def stretches(self, selection: Selection) -> Iterator[tuple[int, int, Use]]:
        """The places of a ranking that may be asked for: the first, the third, or the top five."""
        wording, matching = self.wording, self.matching
        yield 0, 1, matching.use(0, f"one place|{bool(wording.cues.item_count)}")
        for at in places(wording.numbers & ~selection.own):
            token, words = wording.tokens[at], 1 << at
            if token.number in range(2, MAX_PLACES + 1):
                number, sort = int(token.number or 0), "nth place" if token.ordinal else "n places"
                around = (f"before {wording.before(words)}", f"after {wording.after(words)}", wording.ask)
                use = matching.use(
                    words, *(f"{sort}|{name}" for name in (*around, number == wording.cues.item_count))
                )
                yield (number - 1) * token.ordinal, number, use

    def figures(self, selection: Selection) -> Iterator[tuple[str, Measure | None, Term]]:
        """The single numbers that stand for some rows, when they are set against others."""
        yield "count", None, terms.count(selection.rows)
        for measure in self.measures:
            for function in ("first", *self.functions):
                yield function, measure, terms.aggregate(selection.rows, measure, function)

    def paired(self) -> Iterator[tuple[Selection, Selection, Selection]]:
        """Two sets of rows that the question sets side by side, and all the conditions of both."""
        for first, second in self.selector.pairs:
            for shared in self.selector.around(first, second):
                one, other = shared.plus(first), shared.plus(second)
                if one.size and other.size:
                    yield one, other, shared.plus(first, second)

    def pair_use(self, both: Selection) -> Use:
        features = tuple(features for condition in both.conditions for features in condition.use.features)
        first, second = both.conditions[-2:]
        joiner = self.wording.before(second.own)
        words = both.use.words | self.wording.cued("and", "or", "than", "between")
        return Use(
            (
                *features,
                self.matching.features(
                    f"pair by {joiner}|{self.wording.is_claim}", f"pair of {first.field.traits[1]}"
                ),
            ),
            words,
        )
