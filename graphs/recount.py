"""Has the figures behind prose or a forecast computed a second time.

Two attempts at "why did March drop?" pick different figures, and neither is wrong. So the second is told
what the first one's figures are called, and how they are defined, but not its code or its values.
"""

from graphs.candidate import Candidate
from graphs.coding.declarations import plan_in
from graphs.tables import quoted
from graphs.tokens import clip
from sandbox.records import Part

PLAN_TOKENS = 600


def _title(part: Part) -> str:
    return f"{part.name} [{part.unit}]" if part.unit and not part.name.endswith("]") else part.name


def wanted_text(lead: Candidate, *, schema_only: bool) -> str:
    plan = clip("\n".join(plan_in(lead.work)), PLAN_TOKENS)
    if schema_only:  # A result's names can be made from cells.
        return f"Someone has chosen the results that answer this. Compute just those of their plan:\n{plan}"
    parts = [(_title(part), part.type, part.value) for part in lead.parts] or [("", lead.type, lead.value)]
    lines = ["Someone has chosen the results that answer this. Compute just these, under these names:"]
    for name, kind, value in parts:
        columns = f" with the columns {', '.join(map(quoted, value['columns']))}" if kind == "table" else ""
        lines.append(f"- {quoted(name) + ': ' if name else ''}a {kind or 'value'}{columns}")
    lines += ["Keep to their definitions, but write code of your own:", plan] * bool(plan)
    for job in lead.run.labellings:
        labels = ", ".join(map(quoted, sorted(job.rows_by_label)))
        lines.append(f"They labelled texts as {labels}, by the instruction {quoted(job.instruction)}.")
    return "\n".join(lines)
