"""Turns a graph's conclusion into an Answer."""

from dataclasses import asdict

from app.charts.requests import ChartRequest
from app.charts.specs import chart_for
from app.evidence import evidence_for
from app.ids import new_id
from app.schemas.answers import Alternative, Answer, Check, Program, Step, TableReference, Usage
from graphs.candidate import Candidate
from graphs.candidate import Check as MadeCheck
from graphs.checks.table_checks import warnings_on
from graphs.context import Context
from graphs.decide import Conclusion
from graphs.question import Question
from graphs.values import value_text
from tabular.description import TableWarning

_NO_VALUE = {
    "attempts_failed": "No attempt produced an answer.",
    "budget_spent": "The budget ran out before there was an answer.",
}
# Failed checks that are also said as warnings, since they mean that another answer is as good.
_WARNING_CODES = {
    "no_tie": "tie",
    "single_match": "several_matches",
    "no_rival": "rival_reading",
    "right_table": "uncertain_table",
}


def present(
    question: Question, conclusion: Conclusion, context: Context, model: str, chart: ChartRequest
) -> Answer:
    chosen = conclusion.chosen
    spec = chart_for(chosen.value, chart.wanted, chart.mark) if chosen and not chosen.truncated else None
    if chosen and chosen.type and not spec and conclusion.reworded:
        # The words that were taken for a request may then have meant something else.
        detail = f"The value can't be charted. It answers: {conclusion.reworded}"
        conclusion = conclusion.with_check(MadeCheck("chart", False, detail))
    used = chosen.used if chosen else ()
    return Answer(
        id=new_id("ans"),
        question=question.text,
        status=conclusion.status,
        reason=conclusion.reason,
        type=chosen.type if chosen else None,
        value=chosen.value if chosen else None,
        unit=chosen.unit if chosen else None,
        text=_text(question, chosen) if chosen else _NO_VALUE[conclusion.reason or "attempts_failed"],
        evidence=evidence_for(used, context.tables),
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
        tables=[
            TableReference(
                id=table.id, name=table.name, used=any(cells.table == table.name for cells in used)
            )
            for table in context.tables
        ],
        usage=Usage.of(context.budget, model),
    )


def _text(question: Question, candidate: Candidate) -> str:
    if question.task == "verify" and candidate.type == "boolean":
        return str(candidate.value)
    return candidate.lacking or value_text(candidate.value, candidate.unit)


def _program(candidate: Candidate) -> Program | None:
    return Program(**asdict(candidate.program)) if candidate.program else None


def _warnings(conclusion: Conclusion, context: Context) -> list[TableWarning]:
    warnings: list[TableWarning] = []
    for cells in conclusion.chosen.used if conclusion.chosen else ():
        warnings += [
            w for w in warnings_on(context.table(cells.table), set(cells.columns)) if w not in warnings
        ]
    return warnings + [
        TableWarning(code=_WARNING_CODES[check.name], message=check.detail or "")
        for check in conclusion.checks
        if not check.passed and check.name in _WARNING_CODES
    ]
