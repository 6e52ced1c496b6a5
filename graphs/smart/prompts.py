"""What a capable model is told at each stage, and the messages that carry it."""

import json

from graphs.question import Question
from graphs.replies import NOT_IN_TABLE
from graphs.schema import DATA_NOTICE, clip

FLATTEN = f"""\
A table's headers have several levels. You are given each header as a path, outermost level first. Turn \
each path into one short, natural phrase that keeps the meaning of all its levels. Keep the names, figures \
and units as they are spelt, and add only the small words that make the phrase read well. No two phrases \
may be the same.
Reply with one JSON list of phrases and nothing else: one phrase for each path, in the same order.
For [["Exports", "Grain", "tonnes"], ["2019", "Staff", "Part-time"]] you would reply ["Grain exports in \
tonnes", "Part-time staff in 2019"].
{DATA_NOTICE}"""

UNDERSTAND = f"""\
Someone is about to answer a question from a table. You see its caption and headers, but not its cells. \
Brief them in four short parts, without answering the question.
1. Table overview: what the table is about.
2. Header analysis: what the row and column headers mean, what is measured and in which unit, and how the \
headers relate (time order, groups, parts of a whole). Point out totals, averages and percentages, since \
they can spare a calculation.
3. Question analysis: what is asked, and which rows and columns hold it. Say whether it can be read off or \
must be calculated; a share that the table already gives needs no calculation.
4. Expected answer type: such as a name, a count, a percentage, a list, or true or false.
{DATA_NOTICE}"""

REASON = f"""\
You answer a question about a table by writing a trace of numbered steps. The table's first line labels \
its columns, and the first cell of every other line labels that row. Each step does one of five things:
- SELECT(rows=["label", ...], cols=["label", ...]) reads cells. Copy the labels exactly; rows=ALL or \
cols=ALL takes every one. The output is the value, or a dictionary from label to value.
- COMPUTE(expression="<expression> = <result>") does one calculation or comparison. The expression holds \
only numbers, + - * / **, brackets, < <= > >= == !=, and, or, and the functions abs, round and len([...]), \
which counts. No units, words or thousands separators; text may be compared in single quotes. Each number \
must come from a selected cell, an earlier step, the question or the context, or be a plain constant such \
as 100.
- SORT(list_of_numbers=[...]) outputs the numbers in ascending order. Use it for any ranking.
- INFER(inputs=[STEP_1, ...]) draws a conclusion from earlier steps in words, with no arithmetic.
- ANSWER(value=...) ends the trace with the bare answer: a number, a label or cell text in quotes, true or \
false, or a list of these. It must be something that an earlier step gave.

Write every step in this form, and nothing outside the steps:
STEP 1: SELECT(rows=["Pears"], cols=["2018", "2019"])
description: Read the pear harvest in both years.
formula: []
output: {{"2018": 80, "2019": 92}}

STEP 2: COMPUTE(expression="(92 - 80) / 80 * 100 = 15")
description: The growth, in percent.
formula: ["(92 - 80) / 80 * 100 = 15"]
output: 15

STEP 3: ANSWER(value=15)
description: The harvest grew by 15%.
formula: []
output: 15

Use a total that the table gives rather than adding up its parts, and never add a total to its own parts. \
Don't multiply in a scale such as "millions". Decide a claim or a yes-or-no question with a COMPUTE that \
compares, where you can. If the table lacks what is asked about (a name, a year, a measure), don't settle \
for something near it: reply with the single word {NOT_IN_TABLE}. A count of things that aren't there is \
simply 0.
{DATA_NOTICE}"""

REVISE = """\
The trace was checked, and this is the first step that fails.
{fault}
Keep the steps before it. Write the trace again from step {step} to the ANSWER, in the same form."""

CUT_OFF = "Your reply was cut off, so use fewer and shorter steps."

FILTERED = """\
This is only part of the table: {rows} of its {all_rows} rows and {columns} of its {all_columns} columns, \
chosen for the question. Don't count, add up or rank what you see as if it were everything."""


def listed(labels: list[str], tokens: int) -> str:
    return clip(json.dumps(labels, ensure_ascii=False), tokens)


def asked(question: Question, tokens: int) -> str:
    lines = [f"Context:\n{clip(question.context, tokens * 3 // 4)}\n"] if question.context else []
    for turn in question.earlier[-3:]:
        lines.append(f"Earlier question: {clip(turn.question, tokens // 24)}")
        lines.append(f"Its answer: {clip(turn.answer, tokens // 24)}")
    if question.task == "verify":
        return "\n".join([*lines, f"Claim to decide as true or false: {question.text}"])
    lines.append(f"Question: {question.text}")
    if question.answer_type:
        lines.append(f"The answer must be of type {question.answer_type}.")
    return "\n".join(lines)
