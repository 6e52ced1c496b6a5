"""The queries that fit a question: a shape, its columns, and perhaps an implied condition."""

from collections.abc import Callable
from dataclasses import dataclass

from graphs.small.guided.conditions import Conditions, Test
from graphs.small.guided.shapes import SHAPES, Kind, Shape
from graphs.small.guided.view import View, ViewColumn
from graphs.small.language.cues import Cues

# A program does these only when the question asks, and must when it does.
_EXPLICIT = ("mean", "median", "std", "difference", "rank")


@dataclass(frozen=True)
class Outline:
    shape: Shape
    out: ViewColumn | None
    key: ViewColumn | None
    implied: ViewColumn | None
    """The column of one of the optional conditions."""

    def does(self, operation: str) -> bool:
        return operation in self.shape.does.split()


class OutlineSearch:
    def __init__(self, view: View, cues: Cues, conditions: Conditions) -> None:
        self._view, self._cues, self._conditions = view, cues, conditions
        headers = {word for column in view.columns if column.named for word in column.words}
        self.hinted = {operation for operation, words in cues.words.items() if words}
        self.asked = {operation for operation, words in cues.words.items() if words - headers}
        """Those of `hinted` that no header explains, as "average wage" would explain "average"."""

    def fitting(
        self, results: set[str], required: list[list[Test]], claim: Test | None = None, ignoring: str = ""
    ) -> list[Outline]:
        """With `claim`, queries for a value to compare with it. No cue narrows them down to none."""
        queries = self._all(results, required, claim)

        def prefer(fits: Callable[[Outline], object]) -> None:
            queries[:] = [query for query in queries if fits(query)] or queries

        def settle(operation: str, wanted: bool) -> None:
            prefer(lambda query: query.does(operation) == wanted)

        cues, view = self._cues, self._view
        for operation in ("frequency", *_EXPLICIT, "distinct"):
            if operation == ignoring:
                settle(operation, False)
            elif operation in self.asked:
                settle(operation, True)
            elif operation in _EXPLICIT and operation not in self.hinted and cues.types:
                settle(operation, False)
        if not cues.types:
            return queries
        if not cues.counting and "count" not in self.hinted:
            settle("count", False)
        if not (self.hinted & {"frequency", "count"} or cues.may_rank_by_count):
            prefer(lambda query: not query.does("frequency") or query.shape.result == "table")
        if (
            cues.focus_is_attribute
            and not cues.focus_is_ranked
            and not self.hinted & {"frequency", "sum", "mean"}
        ):
            prefer(lambda query: query.shape.out != "repeating")
        if "distinct" not in self.hinted and cues.counting:
            prefer(lambda query: not query.does("distinct") or (query.out and query.out.named))
        if cues.counting and cues.types[0] == "number":
            # "How many trips" counts rows, although "trip distance" shares a word with it.
            prefer(
                lambda query: (
                    query.out is None
                    or query.out.wholly_linked
                    or query.does("count")
                    or query.does("lookup")
                )
            )
        if cues.focus_is_ranked and not view.focus:
            prefer(
                lambda query: (
                    not (query.key and query.out)
                    or query.out is query.key
                    or query.out.type == "text"
                    or query.shape.out != "any"
                )
            )
        if view.focus and not claim:
            prefer(lambda query: query.out is None or query.out.name in view.focus)
            if not cues.focus_is_ranked and not {*cues.related, *cues.words["rank"]} & {
                *cues.focus,
                "first",
                "last",
            }:
                prefer(
                    lambda query: (
                        not query.does("extreme") and (query.key is None or query.key is not query.out)
                    )
                )

        tested = {test.column.name for tests in required for test in tests} | (
            {claim.column.name} if claim else set()
        )

        def unused(query: Outline) -> int:
            used = tested | {column.name for column in (query.out, query.key, query.implied) if column}
            return sum(not names & used for names in view.needed)

        fewest = min(map(unused, queries), default=0)
        prefer(lambda query: unused(query) == fewest)
        # Where the words account for a whole query, no query that guesses at a column is offered beside it.
        if view.needed or required or any(column.linked for column in view.columns):
            prefer(
                lambda query: (
                    all(c.linked or c.names_rows for c in (query.out, query.key) if c)
                    and (query.out or "count" in self.hinted or cues.counting)
                )
            )
        if any(query.key and query.key.linked for query in queries):
            prefer(lambda query: query.key is None or query.key.linked)
        if any(query.shape.out != "any" and query.out and query.out.linked for query in queries):
            prefer(lambda query: query.shape.out == "any" or query.out is None or query.out.linked)
        return queries

    def _all(self, results: set[str], required: list[list[Test]], claim: Test | None) -> list[Outline]:
        settled = {tests[0].column.name for tests in required if _settles_a_column(tests)}
        columns = [column for column in self._view.columns if column.name not in settled]
        implied = list({test.column.name: test.column for test in self._conditions.optional}.values())
        return [
            query
            for shape in SHAPES
            if shape.result in results or (shape.result == "item" and "number" in results)
            for out in _of_kind(columns, shape.out)
            for key in _of_kind(columns, shape.key)
            for condition in (None, *implied)
            if self._makes_sense(query := Outline(shape, out, key, condition), results, bool(required), claim)
        ]

    def _makes_sense(self, query: Outline, results: set[str], filtered: bool, claim: Test | None) -> bool:
        shape, out = query.shape, query.out
        if query.implied and query.implied in (out, query.key, claim and claim.column):
            return False
        if out and out is query.key and (shape.result, shape.does) != ("list", "rank"):
            return False
        if shape.does == "lookup" and not (filtered or query.implied):
            return False
        if shape.result not in results and (out is None or out.type != "number" or shape.out == "repeating"):
            return False
        if claim is None:
            return True
        if query.does("count"):
            return type(claim.literal) is float and not claim.date_part
        return out is claim.column


def _of_kind(columns: list[ViewColumn], kind: Kind | None) -> list[ViewColumn | None]:
    if kind is None:
        return [None]
    types = {"number": ("number",), "sortable": ("number", "date")}.get(kind)
    fitting = [column for column in columns if types is None or column.type in types]
    return [column for column in fitting if kind != "repeating" or column.repeats]


def _settles_a_column(tests: list[Test]) -> bool:
    """A column that is filtered to one value is never the answer."""
    return len(tests) == 1 and tests[0].operator == "==" and not tests[0].date_part
