"""SMART's task at each stage."""

from graphs.replies import IF_UNSURE, NOT_IN_TABLE

FLATTEN = """\
Each header above is a path, outermost level first. Turn each path into one short, natural phrase that keeps \
the meaning of all its levels. Keep names, figures and units as they are spelt, and add only the small words \
that make the phrase read well. No two phrases may be the same.
Reply with one JSON list of phrases and nothing else: one for each path, in the same order. For \
[["Exports", "Grain", "tonnes"], ["2019", "Staff", "Part-time"]] you would reply ["Grain exports in tonnes", \
"Part-time staff in 2019"]."""

UNDERSTAND = """\
Someone is about to answer the question. Brief them in four short parts, without answering it.
1. Table overview: what the table is about.
2. Header analysis: what the row and column headers mean, what is measured and in which unit, and how the \
headers relate (time order, groups, parts of a whole). Point out totals, averages and percentages, since \
they can spare a calculation.
3. Question analysis: what is asked, and which rows and columns hold it. Say whether it can be read off or \
must be calculated; a share that the table already gives needs no calculation.
4. Expected answer type: such as a name, a count, a percentage, a list, or true or false."""

REASON = f"""\
Answer with a trace of numbered steps and nothing else, or with {NOT_IN_TABLE}. A step is one of:
- SELECT(rows=[...], cols=[...]) reads cells; ALL takes every row or column, total rows too. {{naming}}
- COMPUTE(expression="... = result") uses + - * / **, comparisons, and, or, abs, round, len([...]) on plain \
numbers from earlier steps, the question or the context.
- SORT(list_of_numbers=[...]) outputs them ascending. Use it for any ranking.
- INFER(inputs=[STEP_1]) concludes in words, with no arithmetic.
- ANSWER(value=...) ends with what an earlier step gave: a number, a quoted label, true, false or a list.
For example:
STEP 1: SELECT(rows=["Fruit > Pears"], cols=["2018", "2019"])
description: The harvest in both years.
output: [80, 92]
STEP 2: COMPUTE(expression="(92 - 80) / 80 * 100 = 15")
output: 15
STEP 3: ANSWER(value=15)
{IF_UNSURE} in a last line that starts `unsure:`."""

NAMES_IN_THE_TABLE = 'Name a row by its labels, joined with " > ".'
NAMES_IN_THE_VIEW = "Name them as in the last table above, whose first cells label its rows."

REVISE = """\
The earlier try was checked, and this is the first step that fails.
{fault}
Keep the steps before it. Write the trace again from step {step} to the ANSWER."""

CUT_OFF = "Your reply was cut off, so use fewer and shorter steps."

FILTERED = """\
This is only part of the table: {rows} of its {all_rows} rows and {columns} of its {all_columns} columns, \
chosen for the question. Don't count, add up or rank what you see as if it were everything."""
