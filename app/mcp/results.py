"""What the tools return: the API's replies, cut down to what fits a model's context."""

import json
from typing import Any, Self

from pydantic import BaseModel, Field

from app.schemas.answers import Answer, Program, Run
from app.schemas.evidence import Evidence
from app.schemas.tables import Table
from tabular.description import Column

MAX_VALUE_CHARACTERS = 20_000
MAX_CITATIONS = 12
MAX_QUOTE_CHARACTERS = 1000
MAX_CHART_CHARACTERS = 3000
MAX_COLUMNS = 200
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
        warnings = [warning.message for warning in table.warnings]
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
    range: str
    columns: list[str]
    role: str
    precision: str = Field(description="`cell`, or `column` where the range only holds what was used.")
    cell_count: int | None
    metadata: dict[str, Any]
    cells: dict[str, str] = Field(description="The cited cells' text by address, if they are few and short.")

    @classmethod
    def of(cls, item: Evidence) -> Self:
        cells = {cell.address: cell.text for cell in item.cells}
        return cls.model_validate(
            dict(item) | {"cells": cells if _size(cells) <= MAX_QUOTE_CHARACTERS else {}}
        )


class RunResult(BaseModel):
    value: Any
    type: str | None
    truncated: bool = Field(description="The value is only the start of what was computed.")
    evidence: list[Citation]
    evidence_left_out: int
    chart: dict[str, Any] | None = Field(description="A Vega-Lite spec.")

    @classmethod
    def of(cls, run: Run, **more: Any) -> Self:
        value = shortened(run.value)
        brief = {
            "value": value,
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


class AskResult(RunResult, _Verdict):
    unit: str | None
    reason: str | None
    doubts: list[str] = Field(description="The failed checks and the warnings.")
    alternatives: list[str]
    program: Program | None
    table_ids: list[str] = Field(description="In the order in which `program` expects them.")
    id: str = Field(description="For `follows`.")

    @classmethod
    def of_answer(cls, answer: Answer) -> Self:
        failed = [check.detail or check.name for check in answer.checks if not check.passed]
        return cls.of(
            answer,
            advice=_ADVICE.get(answer.reason or answer.status, _ADVICE["attempts_failed"]),
            text=shortened(answer.text),
            doubts=list(dict.fromkeys([*failed, *(warning.message for warning in answer.warnings)])),
            alternatives=[shortened(other.text) for other in answer.alternatives],
            table_ids=[table.id for table in answer.tables],
        )


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def shortened(value: Any) -> Any:
    """Whole items or rows, as many as fit."""
    if isinstance(value, str):
        return value[:MAX_VALUE_CHARACTERS]
    if isinstance(value, dict):
        return value | {"rows": shortened(value["rows"])}
    if isinstance(value, list):
        size = 0
        for count, item in enumerate(value):
            size += _size(item)
            if size > MAX_VALUE_CHARACTERS:
                return value[:count]
    return value
