"""Chooses among the candidates, and says how far the choice can be trusted."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from graphs.agreement import Group, by_answer, confirms, is_percentage_of, whole
from graphs.candidate import ONE_READING, Assumption, Candidate, Check
from graphs.coding.forms import essence
from graphs.sameness import differing_parts, holds_figures_of
from graphs.values import value_text
from tabular.description import TableWarning

Status = Literal["verified", "unverified", "ambiguous", "unanswerable"]
Reason = Literal["not_in_table", "attempts_failed", "budget_spent"]
Weigh = Callable[[Group], float]

# A sound rival is set aside only when it is outvoted by this much.
DECISIVE_MAJORITY = 3
MAX_ALTERNATIVES = 4


@dataclass(frozen=True)
class Conclusion:
    status: Status
    chosen: Candidate | None
    checks: tuple[Check, ...] = ()
    reason: Reason | None = None
    alternatives: tuple[Candidate, ...] = ()
    is_settled: bool = False
    """More work could change neither the value nor the status."""
    reworded: str | None = None
    """The question that was answered, where it is not the one that was asked."""
    agreeing: tuple[Candidate, ...] = ()
    clarify: str | None = None
    """What a writer or a judge would ask back."""
    assumptions: tuple[Assumption, ...] = ()
    warnings: tuple[TableWarning, ...] = ()
    explanation: str | None = None

    def with_check(self, check: Check) -> "Conclusion":
        """For a check that is made after the graphs have run."""
        status = "unverified" if self.status == "verified" and not check.passed else self.status
        return replace(self, status=status, checks=(*self.checks, check))


def decide(candidates: Iterable[Candidate], weigh: Weigh | None = None) -> Conclusion:
    """The rule for the status. `weigh` gives each answer's odds, where more than votes is known."""
    groups = ranked(candidates, weigh)
    if not groups:
        return Conclusion("unanswerable", None, reason="attempts_failed")
    best, *others = groups
    chosen = _without_empty_sum(_speaker(best))
    rivals = [group for group in others if _contends(group, best, weigh)]
    confirming = next((other for other in best if confirms(other, chosen)), None)

    if chosen.lacking:
        settled = chosen.is_sound and not rivals and bool(confirming or chosen.approved)
        checks = (Check("in_table", False, chosen.lacking),)
        return Conclusion("unanswerable", chosen, checks, "not_in_table", is_settled=settled)

    chosen = chosen.with_checks(_agreement(chosen, confirming, rivals))
    if chosen.program is None:
        chosen = chosen.with_checks(Check.of("computed", "fault", "No program computed this value."))
    found = Conclusion(
        "verified", chosen, chosen.checks, is_settled=chosen.is_sound, agreeing=tuple(best[1:])
    )
    # Other figures for prose, another forecast or another labelling are no other reading of the question.
    readings = [_speaker(g) for g in rivals if not (g[0].lacking or chosen.is_open or _relabels(g, chosen))]
    if readings and any(member.program and member.is_sound for member in best):
        found = replace(found, is_settled=all(reading.approved for reading in (chosen, *readings)))
    elif any(check.name == ONE_READING for check in chosen.failed("limit")) and not chosen.is_open:
        readings = [member.other_reading for member in best if member.other_reading][:1]
    else:
        readings = []
    if not readings:
        return replace(found, status="unverified" if chosen.failed() else "verified")
    asked = (member.clarify for member in sorted([*best, *readings], key=lambda member: not member.approved))
    alternatives = (chosen, *readings)[:MAX_ALTERNATIVES]
    return replace(
        found, status="ambiguous", alternatives=alternatives, clarify=next(filter(None, asked), None)
    )


def _relabels(rival: Group, chosen: Candidate) -> bool:
    """Whether it differs by having labelled the texts anew, and not only in its form."""
    if not (chosen.run.labellings and rival[0].run.labellings):
        return False
    first, second = whole(chosen), whole(rival[0])
    return not (holds_figures_of(first, second) or holds_figures_of(second, first))


def ranked(candidates: Iterable[Candidate], weigh: Weigh | None = None) -> list[Group]:
    """The answers, best first. Of two that stand alike the earlier leads, unless a judge rejected both."""
    groups = by_answer(candidates)
    rejected = [group for group in groups if all(member.approved is False for member in group)]
    groups = [group for group in groups if group not in rejected] + rejected[::-1]
    return sorted(groups, key=lambda group: (weigh(group) if weigh else 0, _standing(group)), reverse=True)


def _standing(group: Group) -> tuple[bool, bool, bool, bool, int, int, int]:
    """A stated value comes last, whoever approves of it."""
    grounded = [member for member in group if member.program or member.lacking]
    sound = [member for member in group if member.is_sound]
    return (
        bool(grounded),
        any(member.approved and member.is_sound for member in grounded),
        any(member.is_sound and not member.lacking for member in grounded),
        any(member.is_sound for member in grounded),
        # Each of the critic's samples is a vote, but a writer that says it twice is one.
        len({member.id if member.method == "critic" else member.route for member in sound}),
        len({member.route for member in sound}),
        -min(len(member.failed("fault")) for member in group),
    )


def _speaker(group: Group) -> Candidate:
    """A doubt or a tie is about the answer, so what one attempt met holds for all that gave it."""
    shared = [
        c
        for member in group
        for c in member.failed()
        if c.severity == "doubt" or c.name in ("no_tie", "forecast", ONE_READING)
    ]
    chosen = group[0].with_checks(*shared)
    return replace(chosen, unit="%") if any(is_percentage_of(chosen, other) for other in group) else chosen


def _without_empty_sum(chosen: Candidate) -> Candidate:
    """The total for something that no cell names is missing, and not 0, until a judge says otherwise."""
    doubts = {check.name: check.detail for check in chosen.failed("doubt")}
    if chosen.value != 0 or not {"filters_match", "has_figures"} <= doubts.keys():
        return chosen
    return replace(chosen, value=None, type=None, program=None, used=(), lacking=doubts["filters_match"])


def _contends(rival: Group, best: Group, weigh: Weigh | None) -> bool:
    sound = [member for member in rival if member.is_sound and (member.program or member.lacking)]
    measure = weigh if weigh and not rival[0].lacking else _votes
    is_approved = any(member.approved for member in sound)
    return bool(sound) and (is_approved or measure(sound) * DECISIVE_MAJORITY > measure(best))


def _votes(group: Group) -> float:
    """A model that writes one program twice has not thereby confirmed it."""
    return len(
        {essence(member.program) if member.program else member.route for member in group if not member.said}
    )


def _agreement(chosen: Candidate, confirming: Candidate | None, rivals: list[Group]) -> Check:
    if rivals and rivals[0][0].lacking:
        return Check.of("agreement", "doubt", "Another attempt found that the table lacks the answer.")
    if rivals:
        rival = rivals[0][0]
        differing = differing_parts(whole(chosen), whole(rival))
        other = "; ".join(f"{value_text(pair[1])} for {name}" for name, pair in differing.items())
        other = (other or value_text(rival.value))[:200]
        if _relabels(rivals[0], chosen):  # No judge could say which labelling is the better.
            return Check.of(
                "agreement", "limit", f"Another attempt labelled the texts anew, and gave {other}."
            )
        return Check.of("agreement", "doubt", f"Another attempt gave {other}.")
    if confirming is None:
        return Check.of("agreement", "doubt", "No independent attempt confirmed the value.")
    same = "the same value"
    if confirming.same_as or is_percentage_of(chosen, confirming):
        same = f"the same in another form: {value_text(confirming.value)[:200]}"
    way = (
        confirming.route
        if confirming.route != "sql" or not confirming.program
        else confirming.program.language
    )
    return Check("agreement", True, f"An independent attempt ({way}) gave {same}.")
