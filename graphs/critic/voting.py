"""The vote across all tools."""

from graphs.critic.state import Ballot
from graphs.critic.stated import says
from graphs.values import same_value


def tally(ballots: list[Ballot]) -> list[list[Ballot]]:
    """The ballots by answer, the winner first. Each group begins with the ballot that speaks for it."""
    groups: list[list[Ballot]] = []
    # Exact values found the groups, and rounded ones join them: 43.1 must not tie 43.13 to 43.08.
    for ballot in sorted(ballots, key=_vagueness):
        fitting = [group for group in groups if agree(group[0], ballot)]
        if fitting:
            max(fitting, key=lambda group: (_equal(group[0], ballot), _support(group))).append(ballot)
        else:
            groups.append([ballot])
    return [sorted(group, key=_weakness) for group in sorted(groups, key=_support, reverse=True)]


def agree(first: Ballot, second: Ballot) -> bool:
    if first.candidate.lacking or second.candidate.lacking:
        return bool(first.candidate.lacking and second.candidate.lacking)
    exact, rounded = sorted((first, second), key=_vagueness)
    return _equal(first, second) or bool(rounded.said and says(rounded.said, exact.candidate.value))


def _equal(first: Ballot, second: Ballot) -> bool:
    return same_value(first.candidate.value, second.candidate.value)


def _vagueness(ballot: Ballot) -> tuple[bool, int]:
    return bool(ballot.said), -sum(len(item.partition(".")[2]) for item in ballot.said)


def _support(group: list[Ballot]) -> tuple[int, int, int, int, bool]:
    """A majority of the faultless; ties go to what programs, and then what more tools, agree on."""
    faultless = [ballot.candidate for ballot in group if not (ballot.candidate.faults or ballot.problem)]
    return (
        len(faultless),
        sum(candidate.program is not None for candidate in faultless),
        len({candidate.route for candidate in faultless}),
        len(group),
        any(ballot.candidate.program for ballot in group),
    )


def _weakness(ballot: Ballot) -> tuple[bool, int, int, bool]:
    candidate = ballot.candidate
    return candidate.program is None, len(candidate.faults), len(candidate.failed_checks), ballot.work is None
