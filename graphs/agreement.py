"""Sorts candidates by what they say, and tells which of them confirm each other."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args

from graphs.candidate import ONE_READING, Candidate
from graphs.coding.forms import Form, essence
from graphs.sameness import same_value, whole_of
from graphs.stated import says

Group = list[Candidate]
"""Candidates that say the same. The first speaks for them."""


def by_answer(candidates: Iterable[Candidate]) -> list[Group]:
    groups: list[Group] = []
    # Exact values found the groups, and rounded ones join them: 43.1 must not tie 43.13 to 43.08.
    for candidate in sorted((each for each in candidates if not each.is_withdrawn), key=_vagueness):
        named = [group for group in groups if candidate.same_as in {member.id for member in group}]
        if fitting := named or [group for group in groups if agree(group[0], candidate)]:
            max(fitting, key=lambda g: (same_value(g[0].value, candidate.value), len(g))).append(candidate)
        else:
            groups.append([candidate])
    return [
        sorted(_with_shared_guess(group), key=lambda member: _weakness(member, group)) for group in groups
    ]


def agree(first: Candidate, second: Candidate) -> bool:
    if first.lacking or second.lacking:
        return bool(first.lacking and second.lacking)
    if (first.truncated or second.truncated) and first.run.row_count != second.run.row_count:
        return False
    exact, rounded = sorted((first, second), key=_vagueness)
    return (
        same_value(whole(first), whole(second), in_order=first.ordered or second.ordered)
        or is_percentage_of(first, second)
        or is_percentage_of(second, first)
        or bool(rounded.said and says(rounded.said, exact.value))
    )


def whole(candidate: Candidate) -> Any:
    return whole_of(candidate.run) if candidate.parts else candidate.value


def is_percentage_of(percentage: Candidate, fraction: Candidate) -> bool:
    is_pair = (percentage.proportion, fraction.proportion) == ("percent", "fraction")
    return is_pair and same_value(percentage.value, fraction.value * 100.0)


def confirms(other: Candidate, chosen: Candidate) -> bool:
    """For two that say the same: whether `other` got there by a way of its own that was checked."""
    # SQL gives a list of one item as that item, so a type alone is not held against it.
    if other.route == chosen.route or any(check.name != "answer_type" for check in other.failed("fault")):
        return False
    if other.program is None:
        return bool(other.lacking) or any(check.name == "trace" for check in other.checks)
    # A model that writes the same program when asked for another form has not made another attempt. But
    # where there is only one way, a judge's word makes up for it.
    both_written = {other.route, chosen.route} <= set(get_args(Form))
    both_written = both_written and not (other.approved and other.has_one_way)
    return not (both_written and chosen.program and essence(other.program) == essence(chosen.program))


def _with_shared_guess(group: Group) -> Group:
    """Where two writers each had to guess what was meant, a judge would only make the same guess again."""
    guesses = {m.route: check for m in group for check in m.failed("doubt") if check.name == ONE_READING}
    limits = [replace(check, severity="limit") for check in guesses.values()]
    return [member.with_checks(limits[0]) for member in group] if len(limits) > 1 else group


def _vagueness(candidate: Candidate) -> tuple[bool, bool, int]:
    decimals = sum(len(item.partition(".")[2]) for item in candidate.said)
    return candidate.same_as is not None, bool(candidate.said), -decimals


def _weakness(candidate: Candidate, group: Group) -> tuple[bool, int, bool, bool, int]:
    return (
        candidate.program is None and not candidate.lacking,
        len(candidate.failed("fault")),
        candidate.same_as is not None,
        any(is_percentage_of(other, candidate) for other in group),
        len(candidate.failed()),
    )
