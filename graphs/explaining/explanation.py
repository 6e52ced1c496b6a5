"""Has a model put an answer into prose. Where it can't, or won't keep to the figures, code does."""

import asyncio
from collections.abc import Sequence
from typing import Any

from graphs.asking import Prompt, ask
from graphs.assumptions.choice import listed
from graphs.candidate import BY_A_MODEL, Assumption, Candidate
from graphs.coding.running import facts_of
from graphs.context import Context
from graphs.decide import Conclusion
from graphs.display import display, shown
from graphs.explaining.figures import Figures
from graphs.links import LinkedQuestion
from graphs.sameness import differing_parts
from graphs.state import STOPS
from graphs.tokens import clip
from graphs.values import MAX_TEXT_ITEMS
from llms.records import Request
from sandbox.records import Part

REPLY_TOKENS = 700
MAX_CHARACTERS = 3000

_TASK = """\
Write what the asker will read beside these results, in the language of the question and with its way of \
writing numbers. If the question asks for a length or a form, keep to it. Otherwise say briefly what the \
answer is and how it was worked out, as a short list if there are many findings. Lead with what matters \
most, use plain words, and mention no code. Pass on any assumption or doubt that bears on it, and claim no \
cause that the results don't show.
Use only figures that stand in the results, the assumptions or the question, and write them in digits. You \
may round one, but don't rescale it, and work out none of your own. Reply with the text alone."""


async def explanation_of(
    context: Context, question: LinkedQuestion, conclusion: Conclusion
) -> tuple[str, str]:
    """The explanation, and a summary of how it came about."""
    chosen = conclusion.chosen
    assert chosen
    plain = await asyncio.to_thread(_in_plain_words, chosen, conclusion.assumptions)
    if context.schema_only or context.aids.write_programs or chosen.program is None:
        return plain, "Code wrote the explanation."
    notes, figures = await asyncio.to_thread(_material, context, question, conclusion, chosen)
    try:
        async with context.budget.deadline():
            for _ in range(2):
                [reply] = await ask(
                    context, "reasoner", question, Prompt(_TASK, notes), Request([], REPLY_TOKENS)
                )
                prose = reply.text.strip()
                if reply.cut_off or len(prose) > MAX_CHARACTERS:
                    notes = [*notes, "An earlier try was too long."]
                elif unfounded := await asyncio.to_thread(figures.unfounded, prose):
                    notes = [*notes, f"An earlier try:\n{prose}\nNo result holds {', '.join(unfounded)}."]
                else:
                    return prose, "The model wrote the explanation, and each figure in it was checked."
    except STOPS as error:
        return plain, f"Code wrote the explanation, since the model couldn't: {error}"
    return plain, "Code wrote the explanation, since the model's was too long or held unfounded figures."


def _material(
    context: Context, question: LinkedQuestion, conclusion: Conclusion, chosen: Candidate
) -> tuple[list[str], Figures]:
    """What the model is shown, and the figures that it may use."""
    assert chosen.program
    assumed = [_assumed(each, chosen) for each in conclusion.assumptions]
    doubts = [check.detail for check in conclusion.checks if not check.passed and check.detail]
    doubts += [warning.message for warning in conclusion.warnings]
    results = display(chosen)
    notes = [f"The program that was run:\n```\n{chosen.work}\n```"]
    for title, lines in (("Assumptions", assumed), ("Doubts", doubts), ("Results", [results])):
        notes += ["\n".join([f"{title}:", *lines])] * bool(lines)

    facts = facts_of(chosen.program)
    # A sentence that is written into the program is the model's, and so are its figures.
    typed = {text for text in facts.strings if len(text.split()) > 3}
    parts = [
        p
        for p in chosen.parts or [Part("", chosen.type, chosen.value, chosen.unit)]
        if str(p.value) not in typed
    ]
    texts = [*(f"{p.name}: {shown(p.value, p.unit)}" for p in parts), *filter(None, chosen.column_units)]
    texts += [question.text, question.context or "", *(each.message for each in conclusion.warnings)]
    texts += [check.detail or "" for check in conclusion.checks if check.name not in BY_A_MODEL]
    texts += [each.text for each in conclusion.assumptions if not each.is_declared]
    texts += facts.strings - typed
    texts += [text for turn in question.earlier for text in (turn.question, turn.answer)]
    texts += [name for cells in chosen.used for name in (cells.table, *cells.columns)]
    bare = [_as_shown(part.value) for part in parts if part.unit in (None, "%")]
    others = [each.otherwise for each in conclusion.assumptions]
    bare += others if chosen.unit in (None, "%") else []
    counts = [len(part.value) for part in parts if part.type == "list"] + [chosen.run.row_count or 0]
    counts += [step.count for step in chosen.run.cleanings]
    counts += [context.table(cells.table).table.data.num_rows for cells in chosen.used]
    computed = [*(_as_shown(part.value) for part in parts), *others, *counts]
    return notes, Figures(computed, texts, may_be_shares=bare, constants=facts.numbers)


def _has_items(value: Any) -> bool:
    return isinstance(value, list | dict)


def _as_shown(value: Any) -> Any:
    """Among thousands of rows that the model never saw, any figure would find a match."""
    return (
        (value["rows"] if isinstance(value, dict) else value)[:MAX_TEXT_ITEMS] if _has_items(value) else value
    )


def _assumed(assumption: Assumption, chosen: Candidate) -> str:
    if assumption.otherwise is None:
        return assumption.text
    differing = differing_parts(chosen.value, assumption.otherwise)
    changes = "; ".join(f"{name}: {shown(pair[1])}" for name, pair in differing.items())
    return f"{assumption.text} Otherwise: {clip(changes or shown(assumption.otherwise, chosen.unit), 200)}"


def _in_plain_words(chosen: Candidate, assumptions: Sequence[Assumption]) -> str:
    figures = [part for part in chosen.parts if not _has_items(part.value)]
    if len(chosen.parts) > 1 and figures:
        answer = (
            "; ".join(f"{part.name}: {shown(part.value, part.unit, [part.name])}" for part in figures) + "."
        )
    elif chosen.type == "table":
        answer = f"The answer is a table with the columns {listed(chosen.value['columns'] or ['none'])}."
    else:
        answer = f"The answer is {display(chosen)}."
    sentences = [answer[:MAX_CHARACTERS]]
    for table in dict.fromkeys(cells.table for cells in chosen.used):
        used = [cells for cells in chosen.used if cells.table == table]
        read = [name for cells in used for name in cells.value_columns]
        steering = [name for cells in used for name in cells.columns if name not in read]
        source = f"It comes from {listed(read) if read else 'the rows'} of {listed([table])}"
        sentences.append(source + (f", chosen or grouped by {listed(steering)}." if steering else "."))
    return " ".join([*sentences, *(each.text for each in assumptions)])
