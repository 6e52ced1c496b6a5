"""What the tools return: the API's replies, cut down to what fits a model's context."""

import json
from collections.abc import Iterator
from typing import Any, Self

from pydantic import BaseModel, Field

from app.schemas.answers import Answer, Assumption, Labelling, Part, Program, Run
from app.schemas.evidence import Evidence
from app.schemas.tables import Table
from app.unread_parts import unread_parts
from sandbox.label_lines import without_labels
from tabular.description import Column

MAX_VALUE_CHARACTERS = 20_000
MAX_CITATIONS = 12
MAX_QUOTE_CHARACTERS = 1000
MAX_CHART_CHARACTERS = 3000
MAX_COLUMNS = 200
MAX_ASSUMPTIONS = 20
MAX_STACKED_SHOWN = 50
MAX_EXPLANATION_CHARACTERS = 4000
LABELS_LEFT_OUT = "\n# Its labels are left out here. To run it with them, give run_code this answer's id."
_ADVICE = {
    "verified": "Computed from the table, checked, and confirmed by a second attempt.",
    "unverified": "Not confirmed, and may be wrong. Say so, or check it with run_code.",
    "ambiguous": "The question has several readings. Give the alternatives, or ask more exactly.",
    "not_in_table": "The tables don't hold the answer. Say so, and don't guess one.",
    "attempts_failed": "No answer was found. Put the question another way, or use run_code. Don't guess.",
    "budget_spent": "Time ran out before there was an answer. Ask again with more max_seconds. Don't guess.",
}


class TableBrief(BaseModel):
    id: str
    name: str
    summary: str
    row_count: int
    metadata: dict[str, Any]
    warnings: list[str]

    @classmethod
    def of(cls, table: Table, **more: Any) -> Self:
        warnings = [warning.message for warning in (*table.warnings, *unread_parts(table.source))]
        return cls.model_validate(dict(table) | {"warnings": warnings} | more)


class TableBriefs(BaseModel):
    tables: list[TableBrief]
    next: str | None = Field(None, description="The cursor of the next page.")


class TableDetails(TableBrief):
    caption: str | None
    notes: list[str]
    column_count: int
    columns: list[Column] = Field(description=f"The first {MAX_COLUMNS}.")
    first_rows: list[list[Any]]


class Citation(BaseModel):
    table: str
    table_name: str
    sheet: str | None
    page: int | None
    range: str
    columns: list[str]
    role: str
    precision: str = Field(description="`cell`, or `column` where the range only holds what was used.")
    cell_count: int | None
    row_count: int | None
    metadata: dict[str, Any]
    cells: dict[str, str] = Field(description="The cited cells' text by address, if they are few and short.")

    @classmethod
    def of(cls, item: Evidence) -> Self:
        cells = {cell.address: cell.text for cell in item.cells}
        return cls.model_validate(
            dict(item) | {"cells": cells if _size(cells) <= MAX_QUOTE_CHARACTERS else {}}
        )


class PartBrief(Part):
    truncated: bool = Field(description="The value is only the start of this part.")


class RunResult(BaseModel):
    value: Any
    type: str | None
    parts: list[PartBrief] = Field(description="The named results, if there are several.")
    row_count: int | None = Field(description="The rows or items of the whole value, before any cut.")
    truncated: bool = Field(description="The value is only the start of what was computed.")
    doubts: list[str] = Field(description="The failed checks and the warnings.")
    evidence: list[Citation]
    evidence_left_out: int
    chart: dict[str, Any] | None = Field(description="A Vega-Lite spec.")

    @classmethod
    def of(cls, run: Run, **more: Any) -> Self:
        value = shortened(run.value)
        brief = {
            "value": value,
            "parts": _parts(run.parts),
            "doubts": [warning.message for warning in run.warnings],
            "truncated": run.truncated or value != run.value,
            "chart": run.chart if _size(run.chart) <= MAX_CHART_CHARACTERS else None,
            "evidence": [Citation.of(item) for item in run.evidence[:MAX_CITATIONS]],
            "evidence_left_out": len(run.evidence[MAX_CITATIONS:]),
        }
        return cls.model_validate(dict(run) | brief | more)


class _Verdict(BaseModel):
    """A base of its own, so that a model reads these fields first."""

    status: str = Field(description="`verified`, `unverified`, `ambiguous` or `unanswerable`.")
    advice: str
    text: str
    assumptions: list[Assumption] = Field(description="Choices that change the value. Pass them on.")
    clarify: str | None = Field(description="A question for the user. Ask their reply with `follows`.")
    explanation: str | None = Field(description="Prose whose figures were checked.")


class AskResult(RunResult, _Verdict):
    unit: str | None
    column_units: list[str | None]
    labellings: list[Labelling] = Field(description="Free text that a model labelled. See list_labels.")
    reason: str | None
    alternatives: list[str]
    program: Program | None
    table_ids: list[str] = Field(description="In the order in which `program` expects them.")
    stacked: dict[str, list[str]] = Field(description="The first members of each that is several as one.")
    collection_id: str | None
    id: str = Field(description="For `follows`, and for any tool's `answer_id`.")

    @classmethod
    def of_answer(cls, answer: Answer) -> Self:
        failed = [check.detail or check.name for check in answer.checks if not check.passed]
        return cls.of(
            answer,
            advice=" ".join(_advice(answer)),
            assumptions=list(map(_assumption, answer.assumptions[:MAX_ASSUMPTIONS])),
            clarify=shortened(answer.clarify, MAX_QUOTE_CHARACTERS),
            explanation=shortened(answer.explanation, MAX_EXPLANATION_CHARACTERS),
            column_units=answer.column_units[:MAX_COLUMNS],
            program=answer.program and _shown(answer.program),
            text=shortened(answer.text),
            doubts=list(dict.fromkeys([*failed, *(warning.message for warning in answer.warnings)])),
            alternatives=[shortened(other.text) for other in answer.alternatives],
            table_ids=[table.id for table in answer.tables],
            stacked={table.id: table.stacked[:MAX_STACKED_SHOWN] for table in answer.tables if table.stacked},
            collection_id=answer.collection,
        )


def _advice(answer: Answer) -> Iterator[str]:
    if answer.clarify:
        yield (
            "The question has several readings. Put `clarify` to the user, and don't choose for them. "
            "Then ask their reply as the question, with this `id` as `follows`."
        )
    else:
        yield _ADVICE.get(answer.reason or answer.status, _ADVICE["attempts_failed"])
    if any(warning.code == "drift" for warning in answer.warnings):
        yield "These tables differ from the program's own: tell the user the `doubts`, or ask anew."
    if answer.assumptions:
        yield "Pass the `assumptions` on with the value."
    if any(warning.code == "forecast" for warning in answer.warnings):
        yield "Say that this is a forecast, and give its interval."
    if answer.truncated or shortened(answer.value) != answer.value:
        yield "This is only the start of the value: download_answer gets the user all of it."


def _assumption(assumption: Assumption) -> Assumption:
    """A part of the other value could be taken for all of it, so a large one is left out."""
    fits = _size(assumption.otherwise) <= MAX_QUOTE_CHARACTERS
    return Assumption(
        text=assumption.text[:MAX_QUOTE_CHARACTERS], otherwise=assumption.otherwise if fits else None
    )


def _parts(parts: list[Part]) -> list[PartBrief]:
    room = MAX_VALUE_CHARACTERS // max(sum(part.type in ("list", "table", "text") for part in parts), 1)
    values = [shortened(part.value, room) for part in parts]
    return [
        PartBrief.model_validate(dict(part) | {"value": value, "truncated": value != part.value})
        for part, value in zip(parts, values, strict=True)
    ]


def _shown(program: Program) -> Program:
    code = without_labels(program.code)
    return (
        program if code == program.code else Program(language=program.language, code=code + LABELS_LEFT_OUT)
    )


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def shortened(value: Any, limit: int = MAX_VALUE_CHARACTERS) -> Any:
    """Whole items or rows, as many as fit."""
    if isinstance(value, str):
        return value[:limit]
    if isinstance(value, dict):
        return value | {"rows": shortened(value["rows"], limit)}
    if isinstance(value, list):
        size = 0
        for count, item in enumerate(value):
            size += _size(item)
            if size > limit:
                return value[:count]
    return value
