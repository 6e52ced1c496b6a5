"""Replies as plain text for a model that called a tool.

The status comes first, and each field stays on its line, so that no cell can pass for a status.
"""

import json
from collections.abc import Iterator, Sequence

from tablewright_client._models.answers import Answer
from tablewright_client._models.evidence import CitedRow, EvidencePage, LabelPage
from tablewright_client._wording import (
    assumptions,
    citations,
    doubts,
    labellings,
    main_part,
    printable,
    shortened,
    table_title,
    value_text,
    verdict,
)

MAX_VALUE_CHARACTERS = 8000
MAX_LINE_CHARACTERS = 1000
MAX_EXPLANATION_CHARACTERS = 4000
MAX_LINES_OF_A_KIND = 12
MIN_PART_CHARACTERS = 100


def for_a_model(answer: Answer, reference: str | None = None, link: str | None = None) -> str:
    """`reference` is what the model may send back for this answer, and `link` leads to the whole result."""
    lines = [verdict(answer)]
    if answer.value is None:
        lines.append(f"Reason: {shortened(answer.text, MAX_LINE_CHARACTERS)}")
    else:
        lines += [*_value(answer), *_size(answer, link)]
    if answer.explanation:
        lines.append(f"Explanation: {shortened(answer.explanation, MAX_EXPLANATION_CHARACTERS)}")
    if answer.value is not None:
        sources = [f"Source: {line}" for line in citations(answer, with_metadata=True)]
        for kind in (assumptions(answer), doubts(answer), labellings(answer), sources):
            lines += _bounded(kind)
    if answer.clarify:
        lines.append(f"Question for the user: {shortened(answer.clarify, MAX_LINE_CHARACTERS)}")
    if reference:
        lines.append(f"Reference: {reference}")
    return "\n".join(map(printable, [*lines, *_advice(answer, can_follow=bool(reference))]))


def _value(answer: Answer) -> Iterator[str]:
    label = "Answer" if answer.verified else "Unconfirmed value"
    if answer.parts:
        sizes = [len(value_text(part)) for part in answer.parts]
        long = [size for size in sizes if size > MIN_PART_CHARACTERS]
        share = max(MAX_VALUE_CHARACTERS // max(len(long), 1), MIN_PART_CHARACTERS)
        for part in answer.parts:
            name = shortened(part.name + (f" ({part.unit})" if part.unit else ""), MIN_PART_CHARACTERS)
            yield f"{label}, {name}: {shortened(value_text(part), share)}"
    else:
        whole = value_text(answer) if answer.type in ("list", "table") else answer.text
        yield f"{label}: {shortened(whole, MAX_VALUE_CHARACTERS)}"
        if answer.unit and answer.unit not in whole:
            yield f"Unit: {answer.unit}"
    if answer.type == "table" and _has_rows(answer):
        units = zip(answer.value["columns"], answer.column_units, strict=False)
        if known := {column: unit for column, unit in units if unit}:
            yield f"Units: {shortened(json.dumps(known, ensure_ascii=False), MAX_LINE_CHARACTERS)}"


def _size(answer: Answer, link: str | None) -> Iterator[str]:
    if answer.truncated:
        yield "The value was cut to the size limit."
    # A service that gives no row count has no downloads either.
    if _has_rows(answer) and answer.row_count is not None:
        yield f"Rows in the whole result: {answer.row_count}"
        if link:
            yield f"The whole result, for the user to download: {link}"


def _has_rows(answer: Answer) -> bool:
    """Not where the value is only the parts' single values, side by side."""
    return bool(main_part(answer)) if answer.parts else answer.type in ("list", "table")


def _bounded(lines: Sequence[str]) -> list[str]:
    kept = [shortened(line, MAX_LINE_CHARACTERS) for line in lines[:MAX_LINES_OF_A_KIND]]
    return kept + ([f"… and {len(lines) - len(kept)} more like these"] if len(lines) > len(kept) else [])


def _advice(answer: Answer, can_follow: bool) -> Iterator[str]:
    if answer.value is None:
        yield "Say that there is no answer. Do not guess one."
    elif not answer.verified:
        yield "If you pass this on, say that it is not verified."
    if answer.assumptions:
        yield "Pass the assumptions on with the value."
    if any(warning.code == "forecast" for warning in answer.warnings):
        yield "Say that this is a forecast, and give its interval."
    if answer.clarify:
        then = (
            "send their reply as the question, with the reference as `follows`"
            if can_follow
            else "ask again, with their reply worked into the question"
        )
        yield f"Put the question to the user, and do not choose for them. Then {then}."


def page_for_a_model(page: EvidencePage | LabelPage) -> str:
    if isinstance(page, EvidencePage):
        lines = [f"Cited rows: {len(page.rows)} of {page.row_count}"]
        if not page.traced:
            lines.append("The rows could not all be traced, so not every row here need have mattered.")
        rows = list(map(_cited, page.rows))
    else:
        lines = [f"Rows that a model labelled: {len(page.rows)} of {page.row_count}"]
        lines += _bounded([f"Instruction: {one}" for one in dict.fromkeys(r.instruction for r in page.rows)])
        rows = [f"Row {row.address or '(no cell)'}, labelled {row.label}: {row.text}" for row in page.rows]
    lines += [shortened(row, MAX_LINE_CHARACTERS) for row in rows]
    lines += [f"Next cursor: {page.next}"] if page.next else []
    return "\n".join(map(printable, lines))


def _cited(row: CitedRow) -> str:
    cells = "; ".join(f"{cell.address} {cell.column} = {cell.text}" for cell in row.cells)
    return f"Row {row.row} of {table_title(row)}: {cells}"
