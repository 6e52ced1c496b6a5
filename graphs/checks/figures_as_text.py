"""Finds a program that orders or adds figures which are stored as text, where "9" comes after "10"."""

import re
from collections.abc import Iterator

from graphs.checks.outcome import Outcome
from graphs.known_table import KnownTable

_FIGURE = re.compile(r"\s*[-+(]?[$€£¥]?\s?-?\d[\d,.]*\s?[%€)]?\s*")
_CONVERTS = re.compile(r"astype|to_numeric|\bfloat\b|\bint\b|cast\s*\(|::|\blen\b|\blength\b", re.IGNORECASE)


def figures_as_text(outcome: Outcome) -> Iterator[str]:
    """pandas and SQL go wrong alike here, so that their agreement shows nothing."""
    facts = outcome.facts
    if _CONVERTS.search(outcome.written):
        return
    filters = {comparison.column for comparison in facts.comparisons}
    ordered = {one.column for one in facts.comparisons if one.operator in ("<", "<=", ">", ">=")}
    ranks = "count" not in facts.operations and facts.operations & {"largest", "smallest", "sort", "sum"}
    for table, read in outcome.columns_by_table.items():
        known = outcome.table(table)
        rest = read - filters
        # With a column of real numbers at hand, the text is only a label, such as a postcode.
        is_measure = ranks and all(known.contents.columns[name].type == "text" for name in rest)
        for name in sorted((read & ordered) | (rest if is_measure else set())):
            if _holds_figures(known, name):
                yield f"The column {name!r} holds figures as text. Convert them to numbers first."


def _holds_figures(known: KnownTable, name: str) -> bool:
    """Digits of one length, such as years and codes, are in the same order either way."""
    profile = known.contents.column_profiles[name]
    figures = [cell for cell in profile.frequent if _FIGURE.fullmatch(cell)]
    if known.contents.columns[name].type != "text" or len(figures) <= 0.7 * len(profile.frequent):
        return False
    shapes = {re.sub(r"\d", "0", cell) for cell in profile.frequent}
    return len(shapes) > 1 or profile.mean_length != len(figures[0]) or figures[0].startswith(("-", "("))
