"""The service's replies. Fields and values that are newer than this client are kept."""

import warnings
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

from tablewright_client import _notebook, _wording

if TYPE_CHECKING:
    import pandas as pd


# The service writes a program's labels under this line.
_LABELS_HEADING = "\n\n# The labels that label_texts gives."


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow")


class Problem(Reply):
    type: str = "about:blank"
    title: str = ""
    status: int
    code: str
    detail: str


class Column(Reply):
    name: str
    path: list[str]
    type: str
    unit: str | None = None
    scale: str | None = None
    role: str = "data"


class PageStart(Reply):
    page: int
    row: int


class Origin(Reply):
    """Where in its file a table was found."""

    file: str | None = None
    sheet: str | None = None
    range: str | None = None
    format: str | None = None
    pages: list[PageStart] = []
    hidden_sheets: list[str] = []
    """The workbook's hidden sheets, which are read only when named."""
    skipped_files: list[str] = []
    """The zip's files that gave no table, each with the reason."""


class TableWarning(Reply):
    code: str
    message: str
    columns: list[str] = []
    rows: list[tuple[int, int]] = []


class Table(Reply):
    id: str
    name: str
    caption: str | None = None
    summary: str = ""
    """Short text to embed in an index of your own."""
    score: float | None = None
    """Set only in the results of a search."""
    notes: list[str] = []
    row_count: int
    columns: list[Column]
    header_rows: int
    row_header_columns: int
    source: Origin
    reading: dict[str, Any]
    warnings: list[TableWarning] = []
    metadata: dict[str, Any] = {}
    partial: bool = False
    created_at: datetime
    expires_at: datetime | None = None

    def __repr__(self) -> str:
        return f"<Table {self.id} {self.name!r}: {self.row_count:,} rows, {len(self.columns):,} columns>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return _notebook.table_html(self)


class Uploaded(list[Table]):
    """A file's tables. `replaced` has the ids of those that they took the place of."""

    def __init__(self, tables: Iterable[Table] = (), replaced: Iterable[str] = ()) -> None:
        super().__init__(tables)
        self.replaced = list(replaced)


class Rows(Reply):
    columns: list[str]
    rows: list[list[Any]]

    def to_pandas(self) -> "pd.DataFrame":
        return _data_frame(self.columns, self.rows)

    def _repr_html_(self) -> str:
        return _notebook.grid_html(self.columns, self.rows)


class Cell(Reply):
    address: str
    column: str
    text: str
    labels: list[str] = []


class Evidence(Reply):
    table: str
    table_name: str
    sheet: str | None = None
    page: int | None = None
    """Of a document: where the range begins, from 1."""
    range: str
    columns: list[str]
    precision: str
    role: str
    metadata: dict[str, Any] = {}
    cells: list[Cell] = []
    cell_count: int | None = None
    """How many cells are cited, which may be more than `cells` lists."""
    row_count: int | None = None
    """How many rows are cited. `list_evidence` gives them."""


class RowCell(Cell):
    role: str


class CitedRow(Reply):
    table: str
    table_name: str
    sheet: str | None = None
    page: int | None = None
    row: int
    """Its number in the source, from 1."""
    cells: list[RowCell]


class EvidencePage(Reply):
    rows: list[CitedRow]
    row_count: int
    traced: bool
    """False where the rows that mattered are only among these."""
    next: str | None = None


class LabelledRow(Reply):
    instruction: str
    address: str | None = None
    table: str | None = None
    text: str
    label: str


class LabelPage(Reply):
    rows: list[LabelledRow]
    row_count: int
    next: str | None = None


class Part(Reply):
    """One of several named results."""

    name: str
    type: str | None = None
    value: Any
    unit: str | None = None

    def to_pandas(self) -> "pd.DataFrame":
        """As for an Answer. `download_frame(answer, part=name)` gives a long part uncut."""
        return _value_frame(self)


class Run(Reply):
    value: Any
    type: str | None = None
    evidence: list[Evidence]
    truncated: bool = False
    chart: dict[str, Any] | None = None
    """A Vega-Lite spec, with its data."""
    parts: list[Part] = []
    row_count: int | None = None
    """The rows of a table or the items of a list, before any cut."""

    def part(self, name: str) -> Part:
        """The part of this name, in any case of letters."""
        exact = [part for part in self.parts if part.name == name]
        for part in exact or [part for part in self.parts if part.name.casefold() == name.casefold()]:
            return part
        raise KeyError(f"There is no part {name!r}. The parts are {[part.name for part in self.parts]}.")

    def to_pandas(self) -> "pd.DataFrame":
        """A table as it is; a list or a single value as the column `value`. Dates stay ISO 8601 text."""
        if self.truncated:
            warnings.warn(_wording.cut_notice(self, self._as_answer()), stacklevel=2)
        self._warn_of_what_a_frame_lacks()
        return _value_frame(self)

    def __repr__(self) -> str:
        return _wording.at_the_prompt(self, self._as_answer())

    def __str__(self) -> str:
        return _wording.printable(_wording.value_text(self))

    def _repr_html_(self) -> str:
        return _notebook.run_html(self)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        chart = _notebook.chart_bundle(self.chart, self._doubt()) if self.chart else {}
        return {"text/plain": repr(self), "text/html": self._repr_html_(), **chart}

    def _ipython_display_(self) -> None:
        _notebook.show(self._repr_mimebundle_())

    def _as_answer(self) -> "Answer | None":
        return None

    def _doubt(self) -> str | None:
        return None

    def _warn_of_what_a_frame_lacks(self) -> None:
        if doubt := self._doubt():
            warnings.warn(f"A frame has no status, and this value is in doubt: {doubt}", stacklevel=3)
        if (answer := self._as_answer()) and answer.assumptions:
            said = _wording.printable(" ".join(_wording.assumptions(answer)))
            warnings.warn(f"A frame doesn't show what this value rests on. {said}", stacklevel=3)


class Program(Reply):
    language: str
    code: str
    """Whole, so that it runs again. It may end in thousands of lines of labels."""

    @property
    def shown_code(self) -> str:
        """For reading: a comment stands in place of any labels."""
        code, heading, _ = self.code.partition(_LABELS_HEADING)
        return f"{code}\n# Its labels are left out here. list_labels gives them." if heading else code

    def __repr_args__(self) -> list[tuple[str, str]]:
        return [("language", self.language), ("code", self.shown_code)]


class Check(Reply):
    name: str
    passed: bool
    detail: str | None = None


class Progress(Reply):
    """What a question is busy with now."""

    stage: str
    activity: str
    detail: str | None = None
    share: float | None = None
    nodes: list[str] = []

    def __str__(self) -> str:
        return _wording.printable(": ".join(filter(None, [self.activity, self.detail])))


class Step(Reply):
    node: str
    summary: str
    seconds: float

    def __str__(self) -> str:
        return _wording.printable(f"{self.node}: {self.summary}")


class Alternative(Reply):
    value: Any
    program: Program | None = None
    text: str


class Assumption(Reply):
    """A choice that changes the value."""

    text: str
    otherwise: Any = None
    """The value without it, if that is known."""

    def __str__(self) -> str:
        return _wording.printable(_wording.assumption_text(self, None))


class LabelCount(Reply):
    label: str
    rows: int


class Labelling(Reply):
    """Texts that a model sorted by their meaning. `list_labels` gives each row."""

    instruction: str
    column: str | None = None
    text_count: int
    counts: list[LabelCount]


class Usage(Reply):
    model: str
    llm_calls: int
    input_tokens: int
    cached_input_tokens: int = 0
    output_tokens: int
    replayed_calls: int = 0
    seconds: float


class TableReference(Reply):
    id: str
    name: str
    used: bool


class Feedback(Reply):
    verdict: str
    """`right` or `wrong`."""
    comment: str | None = None


class Answer(Run):
    id: str
    question: str
    status: str
    """`verified`, `unverified`, `ambiguous` or `unanswerable`."""
    reason: str | None = None
    unit: str | None = None
    column_units: list[str | None] = []
    text: str
    explanation: str | None = None
    assumptions: list[Assumption] = []
    clarify: str | None = None
    """With `ambiguous`, a question for the user. Ask their reply with `follows`."""
    labellings: list[Labelling] = []
    program: Program | None = None
    checks: list[Check]
    steps: list[Step]
    strategy: str
    alternatives: list[Alternative]
    warnings: list[TableWarning]
    tables: list[TableReference]
    usage: Usage
    cached: bool = False
    feedback: Feedback | None = None

    @property
    def verified(self) -> bool:
        return self.status == "verified"

    def __str__(self) -> str:
        return _wording.printed(self)

    def _repr_html_(self) -> str:
        return _notebook.answer_html(self)

    def _as_answer(self) -> "Answer":
        return self

    def _doubt(self) -> str | None:
        return None if self.verified else _wording.verdict(self)


class JobResult(Reply):
    """Has an `answer` or an `error`."""

    index: int
    answer: Answer | None = None
    error: Problem | None = None


class Job(Reply):
    id: str
    status: str
    """`queued`, `running`, `finished` or `cancelled`."""
    done: int
    total: int
    results: list[JobResult]
    next: str | None = None
    created_at: datetime

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each result, indexed by its question's place. A failure's `status` is `error`."""
        columns = ["index", "question", "status", "value", "unit", "text", "assumptions"]
        return _data_frame(columns, list(map(_result_row, self.results))).set_index("index")

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.status}: {self.done:,} of {self.total:,} done>"

    __str__ = __repr__


def _result_row(result: JobResult) -> list[Any]:
    if answer := result.answer:
        assumed = [_wording.assumption_text(one, answer) for one in answer.assumptions]
        return [result.index, answer.question, answer.status, answer.value, answer.unit, answer.text, assumed]
    return [result.index, None, "error", None, None, result.error and result.error.detail, []]


def _value_frame(result: Run | Part) -> "pd.DataFrame":
    if result.type == "table":
        return _data_frame(result.value["columns"], result.value["rows"])
    items = result.value if result.type == "list" else [] if result.value is None else [result.value]
    return _data_frame(["value"], [[item] for item in items])


def _data_frame(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> "pd.DataFrame":
    import pandas as pd

    def column(values: list[Any]) -> "pd.Series[Any]":
        # Beside a gap or a fraction, pandas would make floats of integers, and large ones would lose digits.
        is_large = any(isinstance(value, int) and abs(value) > 2**53 for value in values)
        is_whole = all(isinstance(value, int) for value in values)
        return pd.Series(values, dtype=object if is_large and not is_whole else None)

    frame = pd.DataFrame({place: column([row[place] for row in rows]) for place in range(len(columns))})
    return frame.set_axis(list(columns), axis="columns")
