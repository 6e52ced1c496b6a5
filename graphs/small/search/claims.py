"""The queries that could settle a claim, or a question that is answered by yes or no."""

from collections.abc import Iterator

from graphs.small.search import terms
from graphs.small.search.conditions import bounds_at
from graphs.small.search.forms import ENDS, Forms
from graphs.small.search.matching import Query, Use
from graphs.small.search.selections import Selection
from graphs.small.search.terms import Groups, Rows, Term
from graphs.small.search.wording import COMPARING, RANKING, distance, places, span, start_of

MAX_FIGURES = 5
MAX_SUBJECTS = 6
DECIMALS = 6
_ZERO = terms.constant(0)
_DENIED = {">": "<=", "<": ">=", "==": "!="}


class ClaimForms(Forms):
    def queries(self) -> Iterator[Query]:
        selections = self.selector.selections
        for selection in selections:
            yield from self._existence(selection)
            if self.matching.source.frame == "df":
                yield from self._quantities(selection)
        if self.matching.source.frame == "df":
            for selection in [selection for selection in selections if selection.conditions][:MAX_SUBJECTS]:
                yield from self._extents(selection)
                yield from self._rankings(selection) if self.wording.cued(*RANKING, "than") else ()
            yield from self._comparisons()
            yield from self._both()

    def _query(self, term: Term, operations: tuple[str, ...], selection: Selection, *uses: Use) -> Query:
        return self.matching.query(term, operations, selection.use, *uses, guesses=selection.guesses)

    def _denial(self, selection: Selection) -> int:
        return self.wording.cued("not") & ~selection.own

    def _existence(self, selection: Selection) -> Iterator[Query]:
        if selection.conditions:
            found = terms.count(selection.rows)
            kinds = self.matching.use(
                0, *(f"exists where {condition.kind}" for condition in selection.conditions)
            )
            size = self.matching.use(0, f"exists on {min(len(selection.conditions), 4)}")
            yield self._query(terms.compare(found, ">", _ZERO), ("exists",), selection, kinds, size)
            if self._denial(selection):
                yield self._query(terms.compare(found, "==", _ZERO), ("none",), selection, kinds)

    def _stated_figures(self, taken: int, what: str) -> Iterator[tuple[str, float, int, Use]]:
        """Each figure that is still free, with how the claim compares something with it, and its decimals."""
        wording = self.wording
        for at in list(places(wording.numbers & ~taken))[:MAX_FIGURES]:
            number, words = wording.amount_at(at)
            around = (
                wording.number_kind(at),
                f"before {wording.before(words)}",
                f"after {wording.after(words)}",
            )
            following = (f"then {kind}" for kind in self.matching.kinds[at + 1 : at + 2])
            features = [f"{what} figure {name}" for name in (*around, *following)]
            decimals = len(wording.tokens[at].text.partition(".")[2])
            yield "==", number, decimals, self.matching.use(words, *features)
            for sign, cue in bounds_at(self.matching, words):
                if not cue & taken:
                    said = wording.tokens[start_of(cue)].label
                    yield (
                        sign,
                        number,
                        decimals,
                        self.matching.use(words | cue, *features, f"figure {sign} {said}"),
                    )

    def _quantities(self, selection: Selection) -> Iterator[Query]:
        rows, cued = selection.rows, self.wording.cued
        for sign, number, _, use in self._stated_figures(selection.own, "count"):
            if number.is_integer() and 0 <= number <= 2 * self.matching.source.row_count:
                figure = terms.constant(number)
                yield self._query(
                    terms.compare(terms.count(rows), sign, figure), ("counted",), selection, use
                )
                for field in self.outs[:3] if selection.size > 1 else ():
                    if field.repeats and self.matching.fits[field].words:
                        term = terms.compare(terms.count_distinct(rows, field), sign, figure)
                        yield self._query(
                            term, ("counted distinct",), selection, use, self.matching.column(field, "out")
                        )
        functions = [*self.functions, *ENDS * bool(cued(*RANKING))] if selection.size > 1 else []
        for sign, number, decimals, use in self._stated_figures(selection.own, "amount") if functions else ():
            for measure in self.measures:
                for function in functions:
                    value = terms.aggregate(rows, measure, function)
                    value = terms.rounded(value, decimals) if sign == "==" and function not in ENDS else value
                    uses = [use, self.measured(measure, f"claimed {function}")]
                    uses += (
                        [Use((self.matching.direction(measure, function),), 0)] if function in ENDS else []
                    )
                    operations = (
                        ("claimed rank", "claimed extreme") if function in ENDS else (f"claimed {function}",)
                    )
                    yield self._query(
                        terms.compare(value, sign, terms.constant(number)), operations, selection, *uses
                    )

    def _splits(self, selection: Selection) -> Iterator[tuple[Selection, int]]:
        """The rows that the claim ranges over, and the words of what it then says about them."""
        scopes = [self.selector.everything, *map(selection.without, selection.conditions)]
        scopes += [self.selector.everything.plus(one) for one in selection.conditions]
        for scope in {scope.conditions: scope for scope in scopes}.values():
            if len(scope.conditions) < len(selection.conditions) and scope.size:
                yield scope, selection.own & ~scope.own

    def _placing(self, name: str, cue: int, scope: Selection, said: int) -> Use:
        """Where the two halves stand around the cue tells which is which."""

        def side(words: int) -> str:
            return "none" if not words else "ahead" if words < cue & -cue else "behind"

        nearer = distance(cue, scope.own) < distance(cue, said)
        word = self.wording.tokens[start_of(cue)].label
        where = f"scope {side(scope.own)}, subject {side(said)}"
        kinds = (f"{name} within {condition.kind}" for condition in scope.conditions)
        return self.matching.use(0, f"{name} {where}", f"{name} {word} {where} {nearer}", *kinds)

    def _extents(self, selection: Selection) -> Iterator[Query]:
        """All, only, or most of some rows."""
        cued, found = self.wording.cued, terms.count(selection.rows)
        if only := cued("only") & ~selection.own:
            term = terms.compare(found, "==", terms.constant(1))
            yield self._query(
                term, ("just one",), selection, self.matching.use(0, f"one after {self.wording.after(only)}")
            )
        for scope, said in self._splits(selection):
            whole = terms.count(scope.rows)
            for sign, number, _, use in (
                self._stated_figures(selection.own, "among") if scope.conditions else ()
            ):
                if sign == "==" and 1 < number <= self.matching.source.row_count:
                    term = terms.both(
                        terms.compare(whole, sign, terms.constant(number)), _exists(selection.rows)
                    )
                    yield self._query(
                        term, ("among",), selection, use, self._placing("among", use.words, scope, said)
                    )
            if cue := cued("all", "only", "each", "both") & ~selection.own:
                yield self._query(
                    terms.compare(found, "==", whole),
                    ("all",),
                    selection,
                    self._placing("all", cue, scope, said),
                )
            if cue := cued("majority", "max") & ~selection.own:
                term = terms.compare(found, ">", terms.arithmetic(whole, "ratio", terms.constant(2)))
                yield self._query(term, ("most",), selection, self._placing("most", cue, scope, said))

    def _rankings(self, selection: Selection) -> Iterator[Query]:
        cue = self.wording.cued(*RANKING) or self.wording.cued("than")
        for scope, said in self._splits(selection):
            placing = self._placing("rank", cue, scope, said)
            for end in ENDS if scope.size > 1 else ():
                for start, _, stretch in (
                    found for found in self.stretches(selection) if found[1] - found[0] == 1
                ):
                    for key in (None, *self.keys):
                        best = terms.ranked(scope.rows, key, end, start, start + 1)
                        operations = ("claimed rank", "claimed row" if key else "claimed place")
                        term = terms.holds_rank(selection.rows, best, key)
                        yield self._query(
                            term, operations, selection, placing, stretch, self.ranked_by(key, end)
                        )
                subjects = [c for c in selection.conditions if c not in scope.conditions]
                if len(subjects) == 1 and subjects[0].kind == "equal" and subjects[0].field.repeats:
                    yield from self._group_rankings(
                        selection, Groups(scope.rows, subjects[0].field), end, placing
                    )

    def _group_rankings(
        self, selection: Selection, groups: Groups, end: str, placing: Use
    ) -> Iterator[Query]:
        for function, measure, own in self.figures(selection):
            if function in ("count", "sum", "mean"):
                best = terms.group_extreme(groups._replace(measure=measure, function=function), end)
                uses = [Use((self.matching.direction(measure, end, groups.field),), 0)]
                uses += [self.measured(measure, f"group {function}")] if measure else []
                # Two ways of adding the same figures may differ in the last bits.
                term = terms.compare(terms.rounded(own, DECIMALS), "==", terms.rounded(best, DECIMALS))
                yield self._query(
                    term, ("claimed rank", f"claimed group {function}"), selection, placing, *uses
                )

    def _comparisons(self) -> Iterator[Query]:
        wording, matching = self.wording, self.matching
        for one, other, both in self.paired():
            use, cue = self.pair_use(both), wording.cued(*COMPARING) & ~both.own
            denied = bool(self._denial(both))
            sides = [
                (
                    f"pair {function}",
                    measure,
                    left,
                    right,
                    [self.measured(measure, f"pair {function}")] if measure else [],
                )
                for (function, measure, left), (_, _, right) in zip(
                    self.figures(one), self.figures(other), strict=True
                )
                if function != "sum" or one.size + other.size > 2
            ]
            for key in (key for key in self.keys if key.kind == "date"):
                left, right = (terms.aggregate(side.rows, key, "first") for side in (one, other))
                sides.append(("pair date", key, left, right, [matching.column(key.field, "key")]))
            sides.append(("pair place", None, terms.first_place(one.rows), terms.first_place(other.rows), []))
            for name, measure, left, right, column in sides:
                for sign, end in ((">", "max"), ("<", "min")) if cue else ():
                    field = one.conditions[-1].field if name == "pair count" else None
                    direction = Use((matching.direction(measure, end, field),), self._denial(both))
                    term = terms.compare(left, _DENIED[sign] if denied else sign, right)
                    yield matching.query(
                        term, ("compares", name), use, direction, *column, guesses=both.guesses
                    )
                    for _, number, decimals, figure in self._margins(both, name):
                        margin = terms.arithmetic(
                            *((left, "minus", right) if sign == ">" else (right, "minus", left))
                        )
                        term = terms.compare(terms.rounded(margin, decimals), "==", terms.constant(number))
                        yield matching.query(
                            term, ("margin", name), use, direction, figure, *column, guesses=both.guesses
                        )
            for field in self.outs if wording.cued("same", "both", "distinct") else ():
                if field is not one.conditions[-1].field:
                    sign = "!=" if denied != bool(wording.cued("distinct")) else "=="
                    term = terms.compare(terms.cell(one.rows, field), sign, terms.cell(other.rows, field))
                    column_use = matching.column(field, "out")
                    yield matching.query(
                        term, ("alike",), use, column_use, Use((), self._denial(both)), guesses=both.guesses
                    )

    def _margins(self, both: Selection, name: str) -> Iterator[tuple[str, float, int, Use]]:
        figures = self._stated_figures(both.own, "margin") if name != "pair date" else ()
        return (figure for figure in figures if figure[0] == "==")

    def _both(self) -> Iterator[Query]:
        """Two things of which the claim says the same, or each its own."""
        for first, second in self.selector.pairs:
            pair = self.selector.everything.plus(first, second)
            rest = pair
            for more in self.selector.conditions:
                fits = more.field is not first.field and more.kind in ("equal", "bound", "flag")
                if fits and not more.own & rest.own and self.matching.gain(more.use) > 0:
                    rest = rest.plus(more)
            others = rest.conditions[2:]
            middle = span(0, start_of(second.own))
            shares = {"same": (others, others)}
            early, late = [c for c in others if c.own & middle], [c for c in others if not c.own & middle]
            if early and late:
                shares["own"] = (tuple(early), tuple(late))
            for name, (left, right) in shares.items():
                sides = [self.selector.everything.plus(*side) for side in ((first, *left), (second, *right))]
                term = terms.both(*(_exists(side.rows) for side in sides))
                everything = self.selector.everything.plus(*others, first, second)
                size = self.matching.use(0, f"both {name} on {min(len(others), 3)}")
                yield self.matching.query(
                    term, ("both",), self.pair_use(everything), size, guesses=everything.guesses
                )


def _exists(rows: Rows) -> Term:
    return terms.compare(terms.count(rows), ">", _ZERO)
