"""The queries that could answer a question with a value."""

from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import combinations
from operator import and_

from graphs.small.search import terms
from graphs.small.search.fields import Field, Measure
from graphs.small.search.forms import ENDS, MAX_PLACES, Forms
from graphs.small.search.matching import Query, Use
from graphs.small.search.selections import Selection
from graphs.small.search.terms import Groups, Term
from graphs.small.search.wording import COMPARING, RANKING, start_of, union

MAX_RANKED_SELECTIONS = 5


class QuestionForms(Forms):
    def queries(self) -> Iterator[Query]:
        selections = self.selector.selections
        for selection in selections:
            yield from self._lookups(selection)
            if self.matching.source.frame == "df":
                yield from self._counts(selection)
                yield from self._aggregates(selection) if selection.size > 1 else ()
        several = [
            selection for selection in selections if selection.size > 1 and self.matching.source.frame == "df"
        ]
        for selection in several[:MAX_RANKED_SELECTIONS]:
            offers = any(condition.kind == "either" for condition in selection.conditions)
            if offers or self.wording.cued(*RANKING, *COMPARING) & ~selection.own:
                yield from self._ranked_rows(selection)
                yield from self._ranked_groups(selection)
            yield from self._tables(selection)
        yield from self._between_rows()
        for selection in [selection for selection in selections if selection.size][:MAX_RANKED_SELECTIONS]:
            yield from self._between_columns(selection)
            yield from self._ranked_columns(selection) if self.wording.cued(*RANKING, *COMPARING) else ()

    def _query(self, term: Term, operations: tuple[str, ...], selection: Selection, *uses: Use) -> Query:
        kinds = sorted({condition.kind for condition in selection.conditions}) or ["nothing"]
        where = self.matching.use(0, *(f"{operations[-1]} where {kind}" for kind in kinds))
        return self.matching.query(term, operations, selection.use, where, *uses, guesses=selection.guesses)

    def _out(self, field: Field, selection: Selection, form: str, key: Measure | None = None) -> Use:
        column = self.matching.column(field, "out")
        names = [f"out is tested {c.kind}" for c in selection.conditions if c.field is field]
        names += ["out beside either"] * any(
            c.kind == "either" and c.field is not field for c in selection.conditions
        )
        names += [f"{form} out {name}" for name in (*field.traits, self.matching.focus_kind(column.words))]
        names += ["out words taken"] * bool(column.words and not column.words & ~selection.own)
        if key:
            shared = column.words & self.matching.fits[key.field].words & self.wording.plain
            names += [f"out is key {key.kind}|{self.wording.ask}"] * (key.field is field)
            names += ["out shares key's words"] * bool(shared and key.field is not field)
            names += ["key is tested"] * any(
                c.field is key.field and c.kind != "bound" for c in selection.conditions
            )
        return Use((*column.features, self.matching.features(*names)), column.words)

    def _outs_for(self, selection: Selection) -> list[Field]:
        offered = (c.field for c in selection.conditions if c.kind not in ("equal", "flag", "unspoken"))
        return list(dict.fromkeys([*self.outs, *offered]))

    def _lookups(self, selection: Selection) -> Iterator[Query]:
        for field in self._outs_for(selection) if selection.size else ():
            out = self._out(field, selection, "lookup")
            if selection.conditions or selection.size == 1 or not field.profile.distinct > 1:
                yield self._query(terms.cell(selection.rows, field), ("cell",), selection, out)
            if selection.size > 1:
                yield self._query(
                    terms.cells(selection.rows, field, distinct=True), ("cells",), selection, out
                )

    def _counts(self, selection: Selection) -> Iterator[Query]:
        if self.wording.ask in ("who", "when", "where"):
            return
        yield self._query(terms.count(selection.rows), ("count",), selection)
        for field in self.outs if selection.size > 1 else ():
            if (field.repeats and self.matching.fits[field].words) or self.wording.cued("distinct"):
                term = terms.count_distinct(selection.rows, field)
                yield self._query(term, ("distinct",), selection, self._out(field, selection, "distinct"))
        for part in selection.conditions if self.wording.cued("share") else ():
            whole = selection.without(part)
            order = self.matching.use(
                0, f"part is last {part.own == max(c.own for c in selection.conditions)}"
            )
            term = terms.arithmetic(terms.count(selection.rows), "share", terms.count(whole.rows))
            yield self._query(term, ("share", "share of rows"), selection, order)
            for measure in self.measures:
                sums = (terms.aggregate(rows.rows, measure, "sum") for rows in (selection, whole))
                term = terms.arithmetic(next(sums), "share", next(sums))
                yield self._query(
                    term, ("share", "share of sum"), selection, order, self.measured(measure, "share")
                )

    def _aggregates(self, selection: Selection) -> Iterator[Query]:
        for measure in self.measures:
            for function in self.functions:
                term = terms.aggregate(selection.rows, measure, function)
                yield self._query(term, (function,), selection, self.measured(measure, function))
            ends = [terms.aggregate(selection.rows, measure, end) for end in ENDS]
            for end, term in zip(ENDS, ends, strict=True) if self.wording.cued(*RANKING) else ():
                direction = Use((self.matching.direction(measure, end),), 0)
                yield self._query(
                    term, ("rank", "extreme"), selection, self.measured(measure, "extreme"), direction
                )
            if self.wording.cued("difference"):
                term = terms.arithmetic(ends[0], "minus", ends[1])
                yield self._query(term, ("difference", "range"), selection, self.measured(measure, "range"))

    def _ranked_rows(self, selection: Selection) -> Iterator[Query]:
        for start, stop, stretch in self.stretches(selection):
            for key in (None, *self.keys):
                for end in ENDS:
                    rows, by = terms.ranked(selection.rows, key, end, start, stop), self.ranked_by(key, end)
                    for field in self._outs_for(selection):
                        if key and key.field is field and key.kind == "number" and stop == 1:
                            continue  # The aggregates have it.
                        term = (
                            terms.cells(rows, field, distinct=False)
                            if stop - start > 1
                            else terms.cell(rows, field)
                        )
                        operations = ("rank", "rank rows" if key else "rank places")
                        yield self._query(
                            term, operations, selection, stretch, by, self._out(field, selection, "rank", key)
                        )

    def _groups(self, selection: Selection) -> Iterator[tuple[Groups, tuple[Use, ...]]]:
        for field in self._outs_for(selection):
            if field.repeats:
                out = self._out(field, selection, "group")
                yield Groups(selection.rows, field), (out,)
                for measure in self.measures[:3]:
                    for function in ("sum", "mean")[: 1 + bool(self.wording.cued("mean", "share"))]:
                        if measure.field is not field:
                            yield (
                                Groups(selection.rows, field, measure, function),
                                (out, self.measured(measure, f"group {function}")),
                            )

    def _ranked_groups(self, selection: Selection) -> Iterator[Query]:
        for start, stop, stretch in self.stretches(selection):
            for groups, uses in self._groups(selection):
                for end in ENDS:
                    direction = Use((self.matching.direction(groups.measure, end, groups.field),), 0)
                    term = terms.ranked_groups(groups, end, start, stop)
                    yield self._query(
                        term, ("rank", f"group {groups.function}"), selection, stretch, direction, *uses
                    )

    def _tables(self, selection: Selection) -> Iterator[Query]:
        for groups, uses in self._groups(selection):
            words = self.matching.fits[groups.field].words
            if words and self.wording.before(words) in ("each", "all", "by", "por"):
                by = self.matching.use(0, f"table after {self.wording.before(words)}")
                yield self._query(
                    terms.group_table(groups), ("table", f"table {groups.function}"), selection, by, *uses
                )

    @cached_property
    def _arithmetic(self) -> list[tuple[str, bool]]:
        """Each operation on two figures that the words allow, and whether it takes them in reverse."""
        cued = self.wording.cued
        asked = {
            "gap": cued("difference", "change", "fall", *COMPARING, "how"),
            "minus": cued("change", "minus"),
            "ratio": cued("ratio", "count", "share"),
            "share": cued("share"),
            "change": cued("change", "fall") or (cued("share") and cued("more", "less")),
        }
        names = [name for name, is_asked in asked.items() if is_asked]
        return [(name, reverse) for name in names for reverse in (False, True)[: 1 + (name != "gap")]]

    def _calculated(self, one: Term, other: Term, between: str) -> Iterator[tuple[Term, str, Use]]:
        for name, reverse in self._arithmetic:
            term = terms.arithmetic(other, name, one) if reverse else terms.arithmetic(one, name, other)
            yield (
                term,
                name,
                self.matching.use(0, f"{name} reversed {reverse}", f"{name} reversed {reverse} {between}"),
            )

    def _between_rows(self) -> Iterator[Query]:
        for one, other, both in self.paired() if self._arithmetic else ():
            use, joiner = self.pair_use(both), self.wording.before(other.conditions[-1].own)
            for (function, measure, left), (_, _, right) in zip(
                self.figures(one), self.figures(other), strict=True
            ):
                if function == "sum" and one.size == other.size == 1:
                    continue
                column = [self.measured(measure, f"pair {function}")] if measure else []
                for term, name, order in self._calculated(left, right, joiner):
                    yield self.matching.query(
                        term, (name, f"pair {function}"), use, order, *column, guesses=both.guesses
                    )

    def _between_columns(self, selection: Selection) -> Iterator[Query]:
        fits, function = self.matching.fits, "first" if selection.size == 1 else "sum"
        for pair in combinations(self.measures, 2):
            owns = [fits[one.field].words & ~fits[other.field].words for one, other in (pair, pair[::-1])]
            if not all(owns):
                continue
            ordered = pair if start_of(owns[0]) < start_of(owns[1]) else pair[::-1]
            left, right = (terms.aggregate(selection.rows, measure, function) for measure in ordered)
            uses = [self.measured(measure, "two columns") for measure in pair]
            joiner = self.wording.before(max(owns))
            uses.append(
                self.matching.use(
                    self.wording.cued("and", "than", "between"), f"columns by {joiner}", f"columns {function}"
                )
            )
            yield self._query(
                terms.arithmetic(left, "plus", right), ("plus", "two columns"), selection, *uses
            )
            for term, name, order in self._calculated(left, right, joiner):
                yield self._query(term, (name, "two columns"), selection, order, *uses)

    def _ranked_columns(self, selection: Selection) -> Iterator[Query]:
        """Which of the columns that differ in one level of their headers holds the most."""
        function = "first" if selection.size == 1 else "sum"
        for labelled, use in self._column_groups if self.wording.ask not in ("how many", "how much") else ():
            figures = {
                label: terms.aggregate(selection.rows, measure, function)
                for label, measure in labelled.items()
            }
            for end in ENDS:
                direction = Use((self.matching.direction(next(iter(labelled.values())), end),), 0)
                by = self.matching.use(0, f"rank columns by {function}")
                yield self._query(
                    terms.best_label(figures, end), ("rank", "rank columns"), selection, use, by, direction
                )

    @cached_property
    def _column_groups(self) -> list[tuple[dict[str, Measure], Use]]:
        matching = self.matching
        found: dict[frozenset[Measure], tuple[dict[str, Measure], Use]] = {}
        for anchor in self.measures[:3]:
            path = anchor.field.column.path
            for depth in range(len(path)):
                siblings = {
                    field.column.path[depth]: field.measures[0]
                    for field in matching.source.fields
                    if field.column.role == "data" and len(field.column.path) == len(path) and field.measures
                    if all(level == path[at] for at, level in enumerate(field.column.path) if at != depth)
                    if field.column.type in ("number", "mixed")
                }
                fits = [matching.fits[measure.field].words for measure in siblings.values()]
                shared = reduce(and_, fits, matching.wording.every)
                best = sorted(siblings, key=lambda label: -matching.fits[siblings[label].field].share)[:2]
                offered = {
                    label: siblings[label]
                    for label in best
                    if matching.fits[siblings[label].field].words & ~shared
                }
                for name, group in (("all", siblings), ("offered", offered)):
                    if 1 < len(group) <= MAX_PLACES:
                        named = union(matching.fits[measure.field].words for measure in group.values())
                        years = all(label[:4].isdecimal() for label in group)
                        own = matching.use(
                            named if name == "offered" else shared,
                            f"{name} columns|{bool(self.wording.cued('or'))}",
                            f"{name} columns of years {years}|{self.wording.ask}",
                            f"{name} columns at {depth == len(path) - 1} of {min(len(path), 3)}",
                        )
                        features = matching.column(anchor.field, "measure").features
                        found.setdefault(
                            frozenset(group.values()), (group, Use((*own.features, *features), own.words))
                        )
        return list(found.values())
