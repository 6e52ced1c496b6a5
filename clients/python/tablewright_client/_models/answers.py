"""Runs and answers."""

# ruff: noqa: RUF012  (pydantic copies each default)

from typing import TYPE_CHECKING, Any
from warnings import warn

from tablewright_client import _notebook, _wording
from tablewright_client._models.evidence import Evidence, Labelling
from tablewright_client._models.reply import Reply, data_frame
from tablewright_client._models.tables import TableReference, TableWarning

if TYPE_CHECKING:
    import pandas as pd

# The service writes a program's labels under this line.
_LABELS_HEADING = "\n\n# The labels that label_texts gives."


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
    warnings: list[TableWarning] = []

    @property
    def drift(self) -> list[str]:
        """The ways in which the tables are not what the program expects."""
        return [warning.message for warning in self.warnings if warning.code == "drift"]

    def part(self, name: str) -> Part:
        """The part of this name, in any case of letters."""
        exact = [part for part in self.parts if part.name == name]
        for part in exact or [part for part in self.parts if part.name.casefold() == name.casefold()]:
            return part
        raise KeyError(f"There is no part {name!r}. The parts are {[part.name for part in self.parts]}.")

    def to_pandas(self) -> "pd.DataFrame":
        """A table as it is; a list or a single value as the column `value`. Dates stay ISO 8601 text."""
        if self.truncated:
            warn(_wording.cut_notice(self, self._as_answer()), stacklevel=2)
        self._warn_of_what_a_frame_lacks()
        return _value_frame(self)

    def __repr__(self) -> str:
        return _wording.at_the_prompt(self, self._as_answer())

    def __str__(self) -> str:
        lines = [_wording.value_text(self), *(f"  {line}" for line in _wording.run_warnings(self))]
        return "\n".join(map(_wording.printable, lines))

    def _repr_html_(self) -> str:
        return _notebook.run_html(self)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        chart = _notebook.chart_bundle(self.chart, self._doubt()) if self.chart else {}
        return {"text/plain": repr(self), "text/html": self._repr_html_(), **chart}

    def _ipython_display_(self) -> None:
        _notebook.show(self._repr_mimebundle_())

    def _as_answer(self) -> "Answer | None":
        return None

    def _warning_texts(self) -> list[str]:
        return [warning.message for warning in self.warnings]

    def _doubt(self) -> str | None:
        return _wording.printable(" ".join(self._warning_texts())) or None

    def _warn_of_what_a_frame_lacks(self) -> None:
        if doubt := self._doubt():
            warn(f"A frame has no status, and this value is in doubt: {doubt}", stacklevel=3)
        if (answer := self._as_answer()) and answer.assumptions:
            said = _wording.printable(" ".join(_wording.assumptions(answer)))
            warn(f"A frame doesn't show what this value rests on. {said}", stacklevel=3)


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


class Usage(Reply):
    model: str
    llm_calls: int
    input_tokens: int
    cached_input_tokens: int = 0
    output_tokens: int
    replayed_calls: int = 0
    seconds: float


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
    tables: list[TableReference]
    usage: Usage
    cached: bool = False
    feedback: Feedback | None = None
    follows: str | None = None
    """The id of the answer that it follows."""
    collection: str | None = None
    """The id of the collection that it was asked in."""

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


class Rerun(Run):
    """What an answer's program gave when it was run again."""

    doubts: list[str] = []
    """Every reason not to trust the value, `drift` among them."""
    answer: Answer | None = None
    """The new answer, with its checks. None where the tables couldn't be compared with the earlier ones."""

    @property
    def verified(self) -> bool:
        return self.answer is not None and self.answer.verified

    def _warning_texts(self) -> list[str]:
        return self.doubts


def _value_frame(result: Run | Part) -> "pd.DataFrame":
    if result.type == "table":
        return data_frame(result.value["columns"], result.value["rows"])
    items = result.value if result.type == "list" else [] if result.value is None else [result.value]
    return data_frame(["value"], [[item] for item in items])
