"""The messages of each stage, within a budget of tokens: fixed parts, then the table, then the question."""

from collections.abc import Sequence

from graphs.question import Question
from graphs.schema import clip
from graphs.smart import prompts
from graphs.smart.trace import Step, write_trace
from graphs.smart.verifier import Fault
from graphs.smart.view import View
from llms.records import Message


def understanding_messages(view: View, question: Question, tokens: int) -> list[Message]:
    columns = [view.labels.columns[name] for name in view.columns]
    rows = [view.labels.rows[row] for row in view.rows if row.path]
    lines = [
        *_surroundings(view, tokens),
        f"Column headers: {prompts.listed(columns, tokens // 3)}",
        f"Row headers: {prompts.listed(rows, tokens // 3)}",
        prompts.asked(question, tokens // 3),
    ]
    return [Message("system", prompts.UNDERSTAND), Message("user", "\n".join(lines))]


def reasoning_messages(view: View, question: Question, guidance: str, tokens: int) -> list[Message]:
    parts = ["\n".join([*_surroundings(view, tokens), view.markdown])]
    if view.hides_rows or view.hides_columns:
        parts.append(
            prompts.FILTERED.format(
                rows=len(view.rows),
                all_rows=view.sheet.row_count,
                columns=len(view.columns),
                all_columns=len(view.sheet.columns),
            )
        )
    parts.append(prompts.asked(question, tokens // 2))
    if guidance:
        parts.append(f"Guidance:\n{clip(guidance, tokens // 4)}")
    return [Message("system", prompts.REASON), Message("user", "\n\n".join(parts))]


def revision_messages(steps: Sequence[Step], fault: Fault, tokens: int) -> list[Message]:
    """To follow the reasoning messages. Steps after the failing one are written anew, so they aren't sent."""
    kept = write_trace([step for step in steps if step.number <= fault.step]) or "(no steps)"
    return [
        Message("assistant", clip(kept, tokens // 2)),
        Message(
            "user", prompts.REVISE.format(fault=clip(str(fault), max(tokens // 8, 200)), step=fault.step)
        ),
    ]


def _surroundings(view: View, tokens: int) -> list[str]:
    known = view.sheet.known
    columns = [known.contents.columns[name] for name in view.columns]
    measures = {c.name: " ".join(filter(None, (c.scale, c.unit))) for c in columns if c.scale or c.unit}
    units = [f"{view.labels.columns[name]}: {unit}" for name, unit in measures.items()]
    if len(measures) == len(columns) and len(set(measures.values())) == 1:
        units = list(set(measures.values()))
    row_units = {
        row: " ".join(filter(None, known.table.row_unit(row.position, row.frame))) for row in view.rows
    }
    if len(set(row_units.values())) > 1:
        units += [f"{view.labels.rows[row]}: {unit}" for row, unit in row_units.items() if unit]
    else:
        units += filter(None, set(row_units.values()))
    fields = {
        "Caption": view.labels.caption,
        "Notes": " ".join(known.table.description.notes),
        "Units": "; ".join(units),
    }
    return [f"{name}: {clip(text, tokens // 12)}" for name, text in fields.items() if text]
