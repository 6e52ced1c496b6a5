"""A summary in words and tables, for the terminal and for the page."""

import json
from collections.abc import Mapping

from evals.results import Options
from evals.summary import Summary


def headlines(summary: Summary) -> dict[str, str]:
    lines = {"Accuracy (count; 95% interval)": str(summary.accuracy)}
    if summary.official:
        lines["Under the official rule alone"] = str(summary.official)
    if summary.conventions:
        lines["Right by a convention of ours"] = _counts(summary.conventions)
    if summary.judged:
        lines[f"Judged by {', '.join(summary.judges)}"] = str(summary.judged)
    if summary.unclear_judgements:
        lines["Unclear judgements, counted as wrong"] = str(summary.unclear_judgements)
    if summary.rouge_l is not None:
        lines["ROUGE-L"] = f"{summary.rouge_l:.3f}"
    if summary.macro_f1 is not None:
        lines["Macro F1"] = f"{summary.macro_f1:.3f}"
    if cost := summary.per_question:
        timing = "" if cost.seconds is None else f"; {cost.seconds:.1f} s (median {cost.median_seconds:.1f})"
        lines["Per question"] = (
            f"{cost.llm_calls:.1f} calls; {cost.new_input_tokens:.0f} new, "
            f"{cost.cached_input_tokens:.0f} cached and {cost.output_tokens:.0f} output tokens{timing}"
        )
    if summary.unanswerable_reasons:
        lines["Reasons for no value"] = _counts(summary.unanswerable_reasons)
    lines["Failed requests"] = str(summary.failed_requests)
    if summary.programs_rerun:
        lines["Programs that gave another value or failed"] = (
            f"{summary.program_mismatches} of {summary.programs_rerun}"
        )
    lines["Model"] = ", ".join(summary.models) or "none answered"
    return lines


def tables(summary: Summary) -> list[list[list[str]]]:
    """Each begins with its header."""
    return [
        [
            ["Status", "Share", "Precision"],
            *([name, str(status.share), str(status.precision)] for name, status in summary.by_status.items()),
        ],
        [["Answer type", "Accuracy"], *([name, str(rate)] for name, rate in summary.by_type.items())],
        [
            ["Questions", "Options", "Accuracy", "Official rule"],
            *(
                [
                    run.options.benchmark,
                    options_text(run.options),
                    str(run.accuracy),
                    str(run.official or "none"),
                ]
                for run in summary.runs
            ),
        ],
    ]


def options_text(options: Options) -> str:
    parts = [options.method, f"scorer {options.scorer}"]
    if options.sample:
        parts.append(f"sample of {options.sample}, seed {options.seed}")
    if options.shuffle_columns:
        parts.append("columns shuffled")
    if options.max_seconds:
        parts.append(f"at most {options.max_seconds:g} s")
    for method, switches in options.switches.items():
        parts += [f"{method}.{name}={json.dumps(value)}" for name, value in switches.items()]
    return "; ".join([*parts, *(f"{name}={value}" for name, value in options.settings.items())])


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items())
