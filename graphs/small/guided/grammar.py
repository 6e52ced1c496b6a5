"""A grammar of the programs that could answer this question on this table.

It always yields something, even for a question that it can't express, so its programs are checked like any.
"""

from itertools import count

from graphs.coding.forms import Form, language_of
from graphs.small.guided.conditions import Conditions, Test, write_literal
from graphs.small.guided.gbnf import Grammar
from graphs.small.guided.queries import Outline, OutlineSearch
from graphs.small.guided.shapes import COUNT, Shape
from graphs.small.guided.sql_steps import select
from graphs.small.guided.view import View, ViewColumn
from graphs.small.language.cues import Cues
from graphs.words import YEARS

MAX_CLAIMS = 16

_ENDS = {
    "largest": {"top": "nlargest", "idx": "idxmax", "end": "max", "order": "DESC"},
    "smallest": {"top": "nsmallest", "idx": "idxmin", "end": "min", "order": "ASC"},
}

Groups = list[list[Test]]


def grammar_for(view: View, cues: Cues, conditions: Conditions, form: Form) -> str | None:
    return _Builder(view, cues, conditions, form).build()


class _Builder:
    def __init__(self, view: View, cues: Cues, conditions: Conditions, form: Form) -> None:
        self.view, self.cues, self.conditions, self.language = view, cues, conditions, language_of(form)
        self.sql, self._in_steps = form != "pandas", form == "sql_steps"
        self.search = OutlineSearch(view, cues, conditions)
        self.grammar = Grammar()
        self._numbers = count()
        self._slots: dict[tuple[str, ...], str] = {}

    def build(self) -> str | None:
        cues = self.cues
        ends = [_ENDS[cues.direction]] if cues.direction else list(_ENDS.values())
        for slot in ("top", "idx", "end", "order"):
            self.grammar.rule(slot, (end[slot].upper() if self.sql else end[slot] for end in ends))
        counts = [cues.item_count] if cues.item_count else self.conditions.numbers
        self.grammar.rule("n", (str(int(number)) for number in counts if 1 < number <= 1000))
        programs = self._booleans() if not cues.types or "boolean" in cues.types else []
        if cues.types != ("boolean",):
            programs += self._values()
        self.grammar.rule("root", programs)
        return str(self.grammar) if self.grammar.has("root") else None

    def _either(self, templates: list[str]) -> str:
        key = tuple(templates)
        if key not in self._slots:
            self._slots[key] = self.grammar.rule(f"r{next(self._numbers)}", templates)
        return self._slots[key]

    def _name(self, column: ViewColumn) -> str:
        return column.alias if self.sql else f"'{column.alias}'"

    def _mask(self, groups: Groups) -> str:
        slots = [self._either([test.write(self.language) for test in tests]) for tests in groups]
        slots = slots if self.sql or len(slots) == 1 else [f"({slot})" for slot in slots]
        joiners = ([" AND ", " OR "] if self.sql else [" & ", " | "])[: 2 if self.cues.either else 1]
        orders = [slots, slots[::-1]] if len(slots) == 2 else [slots]
        return self._either([joiner.join(order) for order in orders for joiner in joiners])

    def _rows(self, groups: Groups) -> str:
        if not groups:
            return "df"
        return f"df WHERE {self._mask(groups)}" if self.sql else f"df[{self._mask(groups)}]"

    def _select(self, columns: str, rows: str, rest: str = "") -> str:
        return select(columns, rows, rest, in_steps=self._in_steps)

    def _with(self, groups: Groups, implied: ViewColumn | None) -> Groups:
        tests = [test for test in self.conditions.optional if test.column is implied]
        return [*groups, tests] if tests else groups

    def _write(self, queries: list[Outline], groups: Groups) -> str:
        """One slot for all of them. Those that differ only in their output share a template."""
        outputs: dict[tuple[Shape, ViewColumn | None, ViewColumn | None], list[str]] = {}
        for query in queries:
            names = outputs.setdefault((query.shape, query.key, query.implied), [])
            names += [self._name(query.out)] if query.out else []
        by_rows: dict[ViewColumn | None, list[str]] = {}
        for (shape, key, implied), names in outputs.items():
            columns, _, rest = shape.sql.partition(" FROM ROWS")
            template = self._select(columns, "ROWS", rest) if self.sql else shape.pandas
            template = template.replace("KEY", self._name(key) if key else "").replace(
                "OUT", self._either(names)
            )
            by_rows.setdefault(implied, []).append(template)
        return self._either(
            [
                template.replace("ROWS", self._rows(self._with(groups, implied)))
                for implied, templates in by_rows.items()
                for template in templates
            ]
        )

    def _join(self, left: str, operator: str, right: str) -> str:
        return f"SELECT ({left}) {operator} {right}" if self.sql else f"{left} {operator} {right}"

    def _values(self) -> list[str]:
        cues, required = self.cues, self.conditions.required
        if "difference" in self.search.asked and self.conditions.pair:
            first, second = self._each_of_pair()
            return [self._between(first, "-", second), self._between(second, "-", first)]
        if by_order := self._neighbours() or self._first_or_last():
            return by_order
        results = {"number", "item", "list", "table"}
        if cues.item_count and cues.item_count > 1:
            results = {"list"}
        elif cues.wants_table:
            results = {"table"}
        elif cues.types:
            results = {kind if kind in results else "item" for kind in cues.types}
            results -= set() if cues.per_group else {"table"}
        queries = self.search.fitting(results, required)
        for gap in self.view.unit_gaps if not self.conditions.numbers else ():
            held = [
                q
                for q in queries
                if q.out and q.out.name == gap.column and q.shape.result in ("number", "item")
            ]
            if held:
                conversion = f"{gap.factor}" + (f" + {gap.offset}" if gap.offset else "")
                return [self._join(self._write(held, required), "*", conversion)]
        programs = [self._write(queries, required)]
        if "share" in self.search.asked:
            for groups in self._filters(required):
                mask = self._mask(groups)
                programs.append(
                    self._select(f"100 * COUNT_IF({mask}) / COUNT(*)", "df")
                    if self.sql
                    else f"({mask}).mean() * 100"
                )
        return programs

    def _neighbours(self) -> list[str]:
        """A cell of the row next to a named one. SQL knows no order of rows."""
        cues, view = self.cues, self.view
        if self.sql or not (cues.step and view.required) or cues.counting or self.search.asked:
            return []
        named = {test.column.name for tests in self.conditions.required for test in tests}
        outs = [self._name(column) for column in view.columns if column.name in (view.focus or named)]
        return [
            f"df[{self._either(outs)}].shift({-cues.step})[{self._mask(self.conditions.required)}].iloc[0]"
        ]

    def _first_or_last(self) -> list[str]:
        """A cell of the first or last row: by date if there is one, as a table may run newest first."""
        cues, view, required = self.cues, self.view, self.conditions.required
        if self.sql or cues.place is None or cues.counting or cues.item_count or cues.direction:
            return []
        if self.search.asked != {"rank"} or any(cues.words["rank"] & {*p.split()} for p in view.required):
            return []
        tested = {tests[0].column.name for tests in required if len(tests) == 1}
        free = [column for column in view.columns if column.name not in tested]
        outs = [column for column in free if column.name in view.focus]
        if any(column.type == "number" and column.linked and column not in outs for column in free):
            return []  # "First by points" is a ranking.
        rows, out = self._rows(required), self._either([self._name(column) for column in outs or free])
        dates = [
            c
            for c in view.columns
            if c.type == "date" or (c.profile.minimum in YEARS and c.profile.maximum in YEARS)
        ]
        top = _ENDS["largest" if cues.place else "smallest"]["top"]
        by_date = [f"{rows}.{top}(1, {self._name(date)})[{out}].iloc[0]" for date in dates]
        return by_date or [f"{rows}[{out}].iloc[{cues.place}]"]

    def _filters(self, required: Groups) -> list[Groups]:
        """The ways to filter that take up most of the columns named: as required, or with one test more."""
        implied = dict.fromkeys(test.column for test in self.conditions.optional)
        options = [groups for column in (None, *implied) if (groups := self._with(required, column))]

        def unused(groups: Groups) -> int:
            used = {test.column.name for tests in groups for test in tests}
            return sum(not names & used for names in self.view.needed)

        return [groups for groups in options if unused(groups) == min(map(unused, options))]

    def _between(self, left: str, operator: str, right: str) -> str:
        return self._join(left, operator, f"({right})" if self.sql else right)

    def _each_of_pair(self) -> tuple[str, str]:
        rest = [tests for tests in self.conditions.required if tests[0].operator != "in"]
        first, second = (
            self._write(self.search.fitting({"number"}, groups, ignoring="difference"), groups)
            for groups in ([*rest, [test]] for test in self.conditions.pair or ())
        )
        return first, second

    def _booleans(self) -> list[str]:
        cues, required, search = self.cues, self.conditions.required, self.search
        signs = self._either(sorted(cues.comparisons) or ["=" if self.sql else "==", ">", "<"])
        if self.conditions.pair and (cues.comparisons or search.asked - {"sum"}):
            first, second = self._each_of_pair()
            return [self._between(first, signs, second)]
        if cues.universal:
            return self._universal()
        computes = bool(search.asked & {"rank", "mean", "median", "distinct", "frequency"})
        programs = self._existential() if cues.existential or not computes else []
        if computes and not (cues.existential and programs and "distinct" not in search.asked):
            programs += self._claims()
            if not required and cues.comparisons:
                side = self._write(search.fitting({"number"}, []), [])
                programs.append(self._between(side, signs, side))
        elif not cues.existential and search.hinted & {"sum", "count"}:
            programs += self._claims()
        return programs

    def _existential(self) -> list[str]:
        ends = [" > 0", " = 0" if self.sql else " == 0"][
            : 2 if self.cues.negated or not self.cues.types else 1
        ]
        ends = ends[-1:] if self.cues.denies else ends
        required = self.conditions.required
        programs = [
            self._select(f"COUNT(*){end}", self._rows(groups))
            if self.sql
            else f"len({self._rows(groups)}){end}"
            for groups in self._filters(required)
            for end in ends
        ]
        # "Are there more than 5 shops?" gives a number that is no column's.
        if required and not any(test.column.linked for test in required[-1]):
            counted = self._write([Outline(COUNT, None, None, None)], required[:-1])
            programs += [
                self._compared(counted, test)
                for test in required[-1]
                if type(test.literal) is float and test.literal not in self.cues.years
            ]
        return programs

    def _universal(self) -> list[str]:
        required = self.conditions.required
        named = [column for column in self.view.columns if column.linked] or self.view.columns
        column, rows = self._either([self._name(column) for column in named]), self._rows(required)
        if "distinct" in self.search.asked:
            unique = self._select(f"COUNT(DISTINCT {column}) = COUNT(*)", rows)
            return [unique if self.sql else f"{rows}[{column}].is_unique"]
        filled = (
            self._select(f"COUNT({column}) = COUNT(*)", "df") if self.sql else f"df[{column}].notna().all()"
        )
        return ([] if required else [filled]) + [
            self._select(f"BOOL_AND(COALESCE({test.write('sql')}, FALSE))", self._rows(rest))
            if self.sql
            else f"({test.subject('pandas', self._rows(rest))}{test.predicate('pandas')}).all()"
            for rest, test in self._splits()
        ]

    def _splits(self) -> list[tuple[Groups, Test]]:
        """Each test that could be what is claimed, with those that then choose the rows."""
        required = self.conditions.required
        splits = [
            (required[:at] + required[at + 1 :], test) for at, tests in enumerate(required) for test in tests
        ]
        return (splits + [(required, test) for test in self.conditions.optional])[:MAX_CLAIMS]

    def _claims(self) -> list[str]:
        """A single value, compared with one that the question gives."""
        programs = []
        for rest, test in self._splits():
            if test.operator not in ("in", "contains") and isinstance(test.literal, str | int | float):
                value = self._write(self.search.fitting({"number", "item"}, rest, test), rest)
                if part := test.date_part:
                    value = f"SELECT {part.upper()}(({value}))" if self.sql else f"{value}.{part}"
                programs.append(self._compared(value, test))
        return programs

    def _compared(self, value: str, test: Test) -> str:
        assert isinstance(test.literal, str | int | float)
        operator = "=" if self.sql and test.operator == "==" else test.operator
        return self._join(value, operator, write_literal(test.literal, self.language))
