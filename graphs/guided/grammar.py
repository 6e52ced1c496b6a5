"""A grammar of the programs that could answer this question on this table.

It always yields something, even for a question that it can't express, so its programs are checked like any.
"""

from graphs.cues import Cues
from graphs.guided.conditions import Conditions, Test, write_literal
from graphs.guided.gbnf import Grammar
from graphs.guided.shapes import SHAPES, Shape
from graphs.guided.view import View, ViewColumn
from sandbox.records import Language

_ENDS = {
    "largest": {"top": "nlargest", "idx": "idxmax", "end": "max", "order": "DESC"},
    "smallest": {"top": "nsmallest", "idx": "idxmin", "end": "min", "order": "ASC"},
}
# Operations that a program does only when the question asks, and must do when it does.
_EXPLICIT = ("mean", "median", "std", "difference")


def grammar_for(view: View, cues: Cues, conditions: Conditions, language: Language) -> str | None:
    return _Builder(view, cues, conditions, language).build()


class _Builder:
    def __init__(self, view: View, cues: Cues, conditions: Conditions, language: Language) -> None:
        self.view, self.cues, self.conditions, self.language = view, cues, conditions, language
        self.sql = language == "sql"
        self.grammar = Grammar()
        headers = {word for column in view.columns for word in column.words if column.linked}
        self.asked = {operation for operation, words in cues.words.items() if words - headers}
        self.hinted = {operation for operation, words in cues.words.items() if words}

    def build(self) -> str | None:
        self._slots()
        types = self.cues.types
        programs = self._booleans() if not types or "boolean" in types else []
        if types != ("boolean",):
            programs += self._values()
        self.grammar.rule("root", programs)
        return str(self.grammar) if self.grammar.has("root") else None

    def _slots(self) -> None:
        def offer(slot: str, columns: list[ViewColumn]) -> None:
            self.grammar.rule(slot, (c.alias if self.sql else f"'{c.alias}'" for c in columns))

        def likely(columns: list[ViewColumn]) -> list[ViewColumn]:
            return [column for column in columns if column.linked] or columns

        settled = {tests[0].column.name for tests in self.conditions.required if _settles_a_column(tests)}
        columns = [column for column in self.view.columns if column.name not in settled]
        offer("any", columns or list(self.view.columns))
        offer("num", likely([column for column in columns if column.type == "number"]))
        offer("key", [column for column in columns if column.type in ("number", "date")])
        offer("group", columns)
        ends = [_ENDS[self.cues.direction]] if self.cues.direction else list(_ENDS.values())
        for slot in ("top", "idx", "end", "order"):
            self.grammar.rule(slot, (end[slot].upper() if self.sql else end[slot] for end in ends))
        counts = [self.cues.item_count] if self.cues.item_count else self.conditions.numbers
        self.grammar.rule("n", (str(int(count)) for count in counts if 1 < count <= 1000))
        self.grammar.rule("maybe", (test.write(self.language) for test in self.conditions.optional))

    def _mask(self, name: str, groups: list[list[Test]]) -> str:
        """Every required test, and at most one more."""
        slots = [
            self.grammar.rule(f"{name}-{position}", (test.write(self.language) for test in tests))
            for position, tests in enumerate(groups)
        ]
        orders = [slots, slots[::-1]] if len(slots) == 2 else [slots]
        sequences = [
            seq for order in orders for seq in (order, [*order, "{maybe}"], ["{maybe}", *order]) if seq
        ]
        joiners = [" AND ", " OR "] if self.sql else [" & ", " | "]
        return self.grammar.rule(
            f"{name}-mask",
            (
                joiner.join(part if self.sql or len(parts) == 1 else f"({part})" for part in parts)
                for parts in sequences
                for joiner in joiners[: 2 if self.cues.either else 1]
            ),
        )

    def _rows(self, name: str, groups: list[list[Test]]) -> tuple[str, str]:
        """Slots for the rows, and for rows that are certainly filtered."""
        mask = self._mask(name, groups)
        filtered = self.grammar.rule(f"{name}-some", [f"df WHERE {mask}" if self.sql else f"df[{mask}]"])
        return self.grammar.rule(name, [filtered] if groups else [filtered, "df"]), filtered

    def _write(self, shape: Shape, rows: tuple[str, str]) -> str:
        needs_filter = shape.does == {"lookup"}
        return (shape.sql if self.sql else shape.pandas).replace("ROWS", rows[needs_filter])

    def _fitting(self, results: set[str]) -> list[Shape]:
        """The shapes that do what the question asks for. Each cue narrows them, unless it would leave none."""
        shapes = [shape for shape in SHAPES if shape.result in results]

        def narrow(operation: str, wanted: bool) -> None:
            shapes[:] = [shape for shape in shapes if (operation in shape.does) == wanted] or shapes

        for operation in (*_EXPLICIT, "frequency", "rank", "distinct"):
            if operation in self.asked:
                narrow(operation, True)
            elif operation in (*_EXPLICIT, "rank") and operation not in self.hinted and self.cues.types:
                narrow(operation, False)
        if self.cues.types and not self.cues.counting and "count" not in self.hinted:
            narrow("count", False)
        return shapes

    def _values(self) -> list[str]:
        cues, conditions = self.cues, self.conditions
        results = {"number", "item", "list", "table"}
        if cues.item_count and cues.item_count > 1:
            results = {"list"}
        elif cues.types:
            results = {kind if kind in results else "item" for kind in cues.types}
            results |= {"item"} if "number" in results else set()
            results -= set() if cues.per_group else {"table"}
        rows = self._rows("rows", conditions.required)
        if cues.types == ("number",):
            numeric = [
                s
                for s in self._fitting(results)
                if s.result == "number" or s.does <= {"lookup", "rank", "extreme"}
            ]
            programs = [self._write(shape, rows) for shape in numeric]
            programs = [
                p if "nunique" in p or "DISTINCT" in p else p.replace("{any}", "{num}") for p in programs
            ]
        else:
            programs = [self._write(shape, rows) for shape in self._fitting(results)]
        if "share" in self.asked:
            mask = "{rows-mask}"
            programs.append(
                f"SELECT 100 * COUNT_IF({mask}) / COUNT(*) FROM df" if self.sql else f"({mask}).mean() * 100"
            )
        if "difference" in self.asked and conditions.pair:
            first, second = self._each_of_pair()
            programs = [self._combine(first, "-", second), self._combine(second, "-", first)]
        return [*programs, *self._converted(programs)] if not conditions.numbers else programs

    def _converted(self, programs: list[str]) -> list[str]:
        for gap in self.view.unit_gaps[:1]:
            column = self.view.column(gap.column)
            name = column.alias if self.sql else f"'{column.alias}'"
            scalars = [p for p in programs if "tolist" not in p and "{n}" not in p and "{group}" not in p]
            outputs = [
                p.replace("{any}" if "{any}" in p else "{num}" if "{num}" in p else "{key}", name)
                for p in scalars
            ]
            held = self.grammar.rule("held", (p for p in outputs if name in p))
            conversion = f" * {gap.factor}" + (f" + {gap.offset}" if gap.offset else "")
            if self.grammar.has("held"):
                programs.clear()
                return [f"SELECT ({held}){conversion}" if self.sql else held + conversion]
        return []

    def _scalar(self, name: str, groups: list[list[Test]], *, numeric: bool) -> str:
        rows = self._rows(f"{name}-rows", groups)
        shapes = self._fitting({"number", "item"})
        if numeric:
            shapes = [s for s in shapes if s.result == "number" or "{group}" not in s.pandas]
        return self.grammar.rule(name, (self._write(shape, rows) for shape in shapes))

    def _each_of_pair(self) -> tuple[str, str]:
        rest = self.conditions.required[:-1] if self.conditions.required[-1][0].operator == "in" else []
        first, second = (
            self._scalar(f"side-{side}", [*rest, [test]], numeric=True)
            for side, test in enumerate(self.conditions.pair or ())
        )
        return first, second

    def _combine(self, left: str, operator: str, right: str) -> str:
        return f"SELECT ({left}) {operator} ({right})" if self.sql else f"{left} {operator} {right}"

    def _booleans(self) -> list[str]:
        cues, required = self.cues, self.conditions.required
        signs = self.grammar.rule("sign", sorted(cues.comparisons) or ["=" if self.sql else "==", ">", "<"])
        if self.conditions.pair and (cues.comparisons or self.hinted - {"sum"}):
            first, second = self._each_of_pair()
            return [self._combine(first, signs, second)]
        programs = []
        if not self.asked & {"rank", "mean", "median", "distinct"} or not required:
            programs += self._quantified()
        for position, tests in enumerate(required):
            rest = required[:position] + required[position + 1 :]
            if self.hinted - {"sum"} or rest:
                programs += self._claims(f"claim-{position}", rest, tests)
        if self.hinted - {"sum"}:
            programs += self._claims("claim", required, self.conditions.optional)
        if not required and (cues.comparisons or self.hinted):
            scalar = self._scalar("side", [], numeric=True)
            programs.append(self._combine(scalar, signs, scalar))
        return programs

    def _quantified(self) -> list[str]:
        """Some row, no row or every row passes a test."""
        required, cues = self.conditions.required, self.cues
        rows, filtered = self._rows("found", required)
        outcomes = [" > 0", " = 0" if self.sql else " == 0"][: 2 if cues.negated or not cues.types else 1]
        some = [
            f"SELECT COUNT(*){end} FROM {filtered}" if self.sql else f"len({filtered}){end}"
            for end in outcomes
        ]
        if not cues.universal and cues.types:
            return (
                some + self._claims("how-many", required[:-1], required[-1], counts=True)
                if required
                else some
            )
        unique = "SELECT COUNT(DISTINCT {any}) = COUNT(*) FROM ROWS" if self.sql else "ROWS[{any}].is_unique"
        if "distinct" in self.asked:
            return [unique.replace("ROWS", rows)]
        filled = "SELECT COUNT({any}) = COUNT(*) FROM ROWS" if self.sql else "ROWS[{any}].notna().all()"
        every = [] if required else [filled.replace("ROWS", rows)]
        splits = [(required[:p] + required[p + 1 :], tests) for p, tests in enumerate(required)]
        for position, (rest, tests) in enumerate([*splits, (required, self.conditions.optional)]):
            among, _ = self._rows(f"among-{position}", rest)
            every += [
                f"SELECT BOOL_AND(COALESCE({test.write('sql')}, FALSE)) FROM {among}"
                if self.sql
                else f"({test.subject('pandas', among)}{test.predicate('pandas')}).all()"
                for test in tests
            ]
        return every + ([] if cues.types else some)

    def _claims(
        self, name: str, groups: list[list[Test]], tests: list[Test], *, counts: bool = False
    ) -> list[str]:
        """A single value, compared with one that the question gives."""
        rows = self._rows(f"{name}-rows", groups)
        shapes = [SHAPES[0]] if counts else self._fitting({"number", "item"})
        programs = []
        for test in tests:
            if test.operator in ("in", "contains") or not isinstance(test.literal, str | int | float):
                continue
            column = test.column.alias if self.sql else f"'{test.column.alias}'"
            is_number = not isinstance(test.literal, str | bool)
            for shape in shapes:
                program = self._write(shape, rows)
                if "count" in shape.does:
                    if not is_number or (counts and test.column.named):
                        continue
                elif (output := next(s for s in ("{any}", "{group}", "{num}", "{key}") if s in program)) and (
                    shape.result == "item" and "extreme" not in shape.does or is_number
                ):
                    program = program.replace(output, column)
                else:
                    continue
                value = f"({program})" if self.sql else program
                if test.of_year and "count" not in shape.does:
                    value = f"YEAR({value})" if self.sql else f"{value}.year"
                operator = "=" if self.sql and test.operator == "==" else test.operator
                claim = f"{value} {operator} {write_literal(test.literal, self.language)}"
                programs.append(f"SELECT {claim}" if self.sql else claim)
        return programs


def _settles_a_column(tests: list[Test]) -> bool:
    """A column that is filtered to one value is never the answer."""
    return len(tests) == 1 and tests[0].operator == "==" and not tests[0].of_year
