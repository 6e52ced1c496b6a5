"""Turns a graph's conclusion into an Answer."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from app.charts.requests import ChartRequest
from app.charts.specs import Spec, chart_for
from app.evidence import evidence_for
from app.ids import new_id
from app.raw_evidence import raw_evidence
from app.rerunning.drift import DRIFT_CHECKS
from app.schemas.answers import (
    Alternative,
    Answer,
    Assumption,
    Check,
    LabelCount,
    Labelling,
    Part,
    Program,
    Step,
    TableReference,
    Usage,
)
from app.unread_parts import unread_parts
from graphs.assumptions.choice import listed
from graphs.candidate import Candidate
from graphs.candidate import Check as MadeCheck
from graphs.checks.table_checks import warnings_behind
from graphs.context import Context
from graphs.decide import Conclusion
from graphs.display import display
from graphs.known_table import KnownTable
from graphs.question import Question
from sandbox import records
from tabular.description import TableWarning

MAX_CHOICE_CHARACTERS = 100
_NO_VALUE = {
    "attempts_failed": "No attempt produced an answer.",
    "budget_spent": "The budget ran out before there was an answer.",
}
# Failed checks that are also said as warnings, since they mean that another answer may be as good.
_WARNING_CODES = {
    "no_tie": "tie",
    "single_match": "several_matches",
    "no_rival": "rival_reading",
    "right_table": "uncertain_table",
    "forecast": "forecast",
    **dict.fromkeys(DRIFT_CHECKS, "drift"),
}


def present(
    question: Question, conclusion: Conclusion, context: Context, model: str, chart: ChartRequest
) -> Answer:
    chosen = conclusion.chosen
    spec = chart_of(chosen.value, chosen.run, chart.wanted, chart.mark) if chosen else None
    if chosen and chosen.type and not spec and conclusion.reworded:
        # The words that were taken for a request may then have meant something else.
        detail = f"The value can't be charted. It answers: {conclusion.reworded}"
        conclusion = conclusion.with_check(MadeCheck("chart", False, detail))
    used = chosen.used if chosen else ()
    evidence = evidence_for(used, context.tables) + raw_evidence(
        chosen.run.raw_used if chosen else (), context.tables
    )
    read = {cells.table for cells in used} | {item.table_name for item in evidence}
    return Answer(
        id=new_id("ans"),
        question=question.text,
        status=conclusion.status,
        reason=conclusion.reason,
        type=chosen.type if chosen else None,
        value=chosen.value if chosen else None,
        unit=chosen.unit if chosen else None,
        column_units=list(chosen.column_units) if chosen else [],
        parts=parts_shown(chosen.parts) if chosen else [],
        row_count=_row_count(chosen) if chosen else None,
        text=_text(question, chosen) if chosen else _no_value(conclusion),
        explanation=conclusion.explanation,
        assumptions=[Assumption(text=each.text, otherwise=each.otherwise) for each in conclusion.assumptions]
        + _read_as_one(context.tables, read),
        clarify=_clarify(conclusion),
        labellings=[_labelling(job) for job in chosen.run.labellings] if chosen else [],
        evidence=evidence,
        program=_program(chosen) if chosen else None,
        checks=[Check(name=c.name, passed=c.passed, detail=c.detail) for c in conclusion.checks],
        steps=[Step(**asdict(step)) for step in context.journal.steps],
        strategy=chosen.method if chosen else question.strategy,
        alternatives=[
            Alternative(value=other.value, program=_program(other), text=_text(question, other))
            for other in conclusion.alternatives
        ],
        warnings=_warnings(conclusion, context),
        truncated=bool(chosen and chosen.truncated),
        chart=spec,
        tables=[reference_to(table, used=table.name in read) for table in context.tables],
        usage=Usage.of(context.budget, model),
    )


def reference_to(table: KnownTable, *, used: bool) -> TableReference:
    return TableReference(
        id=table.id, name=table.name, used=used, stacked=[each.id for each in table.members]
    )


def _read_as_one(tables: Sequence[KnownTable], read: set[str]) -> list[Assumption]:
    stacks = ([member.name for member in known.members] for known in tables if known.name in read)
    return [
        Assumption(text=f"{len(names)} tables were read as one: {listed(names)}.", otherwise=None)
        for names in stacks
        if len(names) > 1
    ]


def parts_shown(parts: Sequence[records.Part]) -> list[Part]:
    return [Part(**vars(part)) for part in parts] if len(parts) > 1 else []


def chart_of(value: Any, run: records.RunResult, wanted: bool | None, mark: str | None = None) -> Spec | None:
    """Named results, such as a mean and a p-value, seldom share an axis: they are drawn on request."""
    are_unlike = len(run.parts) > 1 and all(part.type not in ("list", "table") for part in run.parts)
    return None if run.truncated or (are_unlike and not wanted) else chart_for(value, wanted, mark)


def _text(question: Question, candidate: Candidate) -> str:
    if question.task == "verify" and candidate.type == "boolean":
        return str(candidate.value)
    is_forecast = any(check.name == "forecast" for check in candidate.checks)
    return candidate.lacking or "This is a forecast.\n" * is_forecast + display(candidate)


def _no_value(conclusion: Conclusion) -> str:
    causes = [check.detail or "" for check in conclusion.checks if check.name == "finished"]
    return " ".join([_NO_VALUE[conclusion.reason or "attempts_failed"], *causes])


def _row_count(chosen: Candidate) -> int | None:
    is_stated_list = chosen.program is None and chosen.type == "list"
    return len(chosen.value) if is_stated_list else chosen.run.row_count


def _clarify(conclusion: Conclusion) -> str | None:
    if conclusion.status != "ambiguous":
        return None
    values = (" ".join(display(other).split())[:MAX_CHOICE_CHARACTERS] for other in conclusion.alternatives)
    return conclusion.clarify or f"This could be {' or '.join(values)}. What exactly do you mean?"


def _labelling(job: records.Labelling) -> Labelling:
    counts = [LabelCount(label=label, rows=rows) for label, rows in job.rows_by_label.items()]
    return Labelling(instruction=job.instruction, column=job.column, text_count=job.text_count, counts=counts)


def _program(candidate: Candidate) -> Program | None:
    return Program(**asdict(candidate.program)) if candidate.program else None


def _warnings(conclusion: Conclusion, context: Context) -> list[TableWarning]:
    warnings = warnings_behind(conclusion.chosen.run, context.tables) if conclusion.chosen else []
    unread = {w.message: w for known in context.tables for w in unread_parts(known.table.description.source)}
    return [*warnings, *conclusion.warnings, *unread.values()] + [
        TableWarning(code=_WARNING_CODES[check.name], message=check.detail or "")
        for check in conclusion.checks
        if not check.passed and check.name in _WARNING_CODES
    ]
