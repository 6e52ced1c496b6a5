"""Tells when an answer would treat a filtered view as the whole table."""

from graphs.candidate import Check
from graphs.links import LinkedQuestion
from graphs.smart.terms import Operation, Ranked, addends, cells_of, walk
from graphs.smart.verifier import Review
from graphs.smart.view import View

_OVER_MANY = ("len", "min", "max", "list")


def unseen_rows(review: Review, view: View) -> list[Check]:
    """One cell may have been picked as the best of those in view, unless the question names its row."""
    is_partial = view.hides_rows and not {cell.row for cell in review.selected} <= view.complete_rows
    return [Check.of("all_rows", "limit", "The model read this from some of the rows only.")] * is_partial


def overreach(review: Review, view: View, question: LinkedQuestion) -> str | None:
    """Says why the answer can't stand, if rows or columns that the model never saw could change it."""
    if not (view.hides_rows or view.hides_columns):
        return None
    term = review.term
    cells = cells_of(term) if term else list(review.selected)
    # What an inference rests on is unknown, so it counts as a statement about everything selected.
    gathers = term is None or any(
        isinstance(part, Ranked)
        or (isinstance(part, Operation) and (part.operator in _OVER_MANY or len(addends(part)) > 1))
        for part in walk(term)
    )
    if not gathers:
        return None
    rows, columns = {cell.row for cell in cells}, {cell.column for cell in cells}
    across_a_row = len(rows) == 1 and len(columns) > 1 and term is not None
    if view.hides_rows and not across_a_row and not (rows and rows <= view.complete_rows):
        return f"The answer ranges over rows, and only {len(view.rows)} of {view.sheet.row_count} were shown."
    named = {link.column for link in question.links_to(view.sheet.known.name).columns if link.named}
    if view.hides_columns and len(columns) > 1 and len(rows) == 1 and not columns <= named:
        total = len(view.sheet.columns)
        return f"The answer ranges over columns, and only {len(view.columns)} of {total} were shown."
    return None
