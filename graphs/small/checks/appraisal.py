"""Holds a small model's run against the words of its question, as well as against the facts."""

from dataclasses import fields, replace

from graphs.candidate import KEYWORDS, Candidate, Check, Feedback
from graphs.checks.appraisal import appraise
from graphs.checks.outcome import Outcome
from graphs.showing import findings_text
from graphs.small.checks.absence import what_is_lacking
from graphs.small.checks.outcome import ParsedOutcome
from graphs.small.checks.question_checks import question_checks


def appraise_by_words(run: Outcome) -> Candidate | Feedback:
    outcome = ParsedOutcome(**{field.name: getattr(run, field.name) for field in fields(run)})
    question = outcome.question
    if lacking := what_is_lacking(outcome):
        found_its_rows = outcome.result.used and all(cells.rows for cells in outcome.result.used)
        is_sure = question.absent_names or question.absent_years or found_its_rows
        check = Check.of("in_table", "fault", *["No row matches those conditions."] * (not is_sure))
        return Candidate(run.method, run.route, work=run.written, checks=(check,), lacking=lacking)
    found = appraise(outcome)
    if isinstance(found, Feedback) or found.lacking:
        return found

    # No judge will clear a doubt, so it goes back to the writer, and counts against this program alone.
    facts = [
        replace(check, severity="limit" if check.name in (KEYWORDS, "spellings") else "fault")
        if check.severity == "doubt" and check.name != "single_match"
        else check
        for check in found.checks
        if not _is_settled_by_words(check, outcome)
    ]
    from_context = ["The figures come from the context, not from the table."] * (not outcome.reads_table)
    found = replace(found, checks=tuple(facts), ordered=question.cues.ordered)
    found = found.with_checks(Check.of("uses_table", "limit", *from_context), *question_checks(outcome))
    if outcome.stray_literals and outcome.found_nothing and not outcome.counts_rows:
        return Feedback(run.written, findings_text(found.failed("fault"), schema_only=run.schema_only))
    return found


def _is_settled_by_words(check: Check, outcome: ParsedOutcome) -> bool:
    return (
        check.name == "has_figures"
        or (check.name == "figures" and outcome.searched)
        or (check.name == "single_match" and "first" in outcome.question.cues.words["rank"])
    )
