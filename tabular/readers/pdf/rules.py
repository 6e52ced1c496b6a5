"""The straight lines of a page."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from tabular.readers.pdf.shapes import Rule

SNAP = 3.0
"""Lines this close are one: a double border, or the borders of two neighbouring cells."""
_SHORTEST = 4.0


def merged_rules(pieces: Iterable[Rule]) -> list[Rule]:
    """Sorted. Most programs draw each cell's border by itself."""
    groups: list[list[Rule]] = []
    for piece in sorted(piece for piece in pieces if piece.end - piece.start >= 1):
        if groups and piece.at - groups[-1][-1].at <= SNAP and piece.at - groups[-1][0].at <= 2 * SNAP:
            groups[-1].append(piece)
        else:
            groups.append([piece])
    rules: list[Rule] = []
    for group in groups:
        at = (group[0].at + group[-1].at) / 2
        for piece in sorted(group, key=lambda piece: piece.start):
            if rules and rules[-1].at == at and piece.start <= rules[-1].end + SNAP:
                rules[-1] = Rule(at, rules[-1].start, max(rules[-1].end, piece.end))
            else:
                rules.append(Rule(at, piece.start, piece.end))
    return [rule for rule in rules if rule.end - rule.start >= _SHORTEST]


def rule_between(rules: Sequence[Rule], low: float, high: float, passing: float) -> Rule | None:
    """The first that lies from `low` to `high` and runs past the place `passing`."""
    near = rules[bisect_left(rules, (low,)) : bisect_right(rules, (high,))]
    return next((rule for rule in near if rule.start <= passing <= rule.end), None)
