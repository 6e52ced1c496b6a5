"""The report as one HTML page that loads nothing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from evals.results import Result
from evals.summary import STATUSES, ScoredRun, Summary, status_of
from evals.wording import headlines, options_text

MAX_CASES = 2000
MAX_FACT_CHARACTERS = 4000


@dataclass(frozen=True)
class Case:
    status: str
    question: str
    facts: dict[str, str]


def render_page(summary: Summary, runs: Sequence[ScoredRun]) -> str:
    # A wrong answer that was called verified is the worst kind, so those come first.
    results = sorted(
        ((run.options.benchmark, result) for run in runs for result in run.results),
        key=lambda pair: STATUSES.index(status_of(pair[1])),
    )
    environment = Environment(
        loader=PackageLoader("evals"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("report.html").render(
        title=", ".join(dict.fromkeys(run.options.benchmark for run in runs)),
        summary=summary,
        headlines=headlines(summary),
        precisions=[(name, status.precision) for name, status in summary.by_status.items()],
        shares=[(name, status.share) for name, status in summary.by_status.items()],
        runs=[
            (f"{run.options.benchmark}: {options_text(run.options)}", run.accuracy) for run in summary.runs
        ],
        sections={
            "Wrong answers": [_case(name, r) for name, r in results if not r.verdict.right],
            "Programs that gave another value or failed": [
                _case(name, r) for name, r in results if r.rerun_detail
            ],
            "Right by a convention of ours": [_case(name, r) for name, r in results if r.verdict.conventions],
        },
        max_cases=MAX_CASES,
        percent="{:.1%}".format,
    )


def _case(benchmark: str, result: Result) -> Case:
    item, answer = result.item, result.answer
    facts = {
        "Item": f"{benchmark}, {item.id}, {item.table}",
        "Gold": json.dumps(item.answer, ensure_ascii=False),
        "Error": result.error,
    }
    if answer:
        failed = [f"{check['name']}: {check['detail']}" for check in answer.checks if not check["passed"]]
        facts |= {
            "Value": json.dumps(answer.value, ensure_ascii=False),
            "Reason": answer.reason,
            "Conventions": ", ".join(result.verdict.conventions),
            "Program": answer.program["code"] if answer.program else None,
            "Run again": result.rerun_detail,
            "Failed checks": "\n".join(failed),
            "Transcript": getattr(answer, "transcript", None),
        }
    shown = {label: text[:MAX_FACT_CHARACTERS] for label, text in facts.items() if text}
    return Case(status_of(result), item.question, shown)
