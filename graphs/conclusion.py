"""Chooses among the candidates, and says how far the choice can be trusted."""

from dataclasses import dataclass
from typing import Literal

from graphs.candidate import Candidate, Check
from graphs.values import group_by_value, value_text

Status = Literal["verified", "unverified", "ambiguous", "unanswerable"]
Reason = Literal["not_in_table", "attempts_failed", "budget_spent"]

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


def is_sound(candidate: Candidate) -> bool:
    """Computed by the service, with no fault that another program could mend."""
    return candidate.type is not None and candidate.program is not None and not candidate.faults


def best_of(candidates: list[Candidate]) -> Candidate | None:
    """A sound value first; then a finding that the table lacks the answer; then the least faulty value."""
    groups = group_by_value(candidate for candidate in candidates if candidate.type)
    lacking = next((candidate for candidate in candidates if candidate.lacking), None)
    if not groups:
        return lacking
    best = _best_member(max(groups, key=_support))
    return lacking if lacking and not is_sound(best) else best


def conclude(
    candidates: list[Candidate], chosen: Candidate | None, *, out_of_budget: bool = False
) -> Conclusion:
    if chosen is None:
        return Conclusion("unanswerable", None, reason="budget_spent" if out_of_budget else "attempts_failed")
    if chosen.lacking:
        return Conclusion("unanswerable", chosen, (Check("in_table", False, chosen.lacking),), "not_in_table")

    sound = [candidate for candidate in candidates if is_sound(candidate) and candidate.id != chosen.id]
    agreeing, *rivals = group_by_value([chosen, *sound])
    contenders = [group for group in rivals if _programs(group) * DECISIVE_MAJORITY > _programs(agreeing)]
    doubted = sum(bool(candidate.lacking) for candidate in candidates) * DECISIVE_MAJORITY > len(agreeing)
    checks = [*chosen.checks, _agreement(chosen, agreeing, contenders, doubted)]
    if chosen.program is None:
        checks.append(Check("computed", False, "The model stated this value; no program computed it."))
    # The other attempt may have seen what this one couldn't, such as a tie.
    failed = {check.name for check in checks if not check.passed}
    for check in (check for other in agreeing[1:] for check in other.failed_checks):
        if check.name == "no_tie" and check.name not in failed:
            checks.append(check)
            failed.add(check.name)

    if contenders and is_sound(chosen) and not out_of_budget:
        readings = (chosen, *map(_best_member, contenders))
        return Conclusion("ambiguous", chosen, tuple(checks), alternatives=readings[:MAX_ALTERNATIVES])
    return Conclusion("unverified" if failed else "verified", chosen, tuple(checks))


def _agreement(
    chosen: Candidate, agreeing: list[Candidate], contenders: list[list[Candidate]], doubted: bool
) -> Check:
    if contenders:
        detail = f"Another attempt gave {value_text(contenders[0][0].value)[:200]}."
    elif doubted:
        detail = "Another attempt found that the table lacks the answer."
    elif other := next((other for other in agreeing if other.route != chosen.route), None):
        return Check("agreement", True, f"An independent attempt ({other.route}) gave the same value.")
    else:
        detail = "No independent attempt confirmed the value."
    return Check("agreement", False, detail)


def _programs(group: list[Candidate]) -> int:
    """A model that writes one program twice has not thereby confirmed it."""
    return len({candidate.program for candidate in group})


def _support(group: list[Candidate]) -> tuple[int, int, int, bool, int]:
    sound = [candidate for candidate in group if is_sound(candidate)]
    return (
        len({candidate.route for candidate in sound}),
        len(sound),
        -min(len(candidate.faults) for candidate in group),
        any(candidate.program for candidate in group),
        len(group),
    )


def _best_member(group: list[Candidate]) -> Candidate:
    return min(group, key=lambda candidate: (candidate.program is None, len(candidate.faults)))
