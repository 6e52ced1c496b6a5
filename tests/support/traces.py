"""Writes the traces that a scripted model replies with."""

import json


def select(rows, columns, output):
    return f"SELECT(rows={json.dumps(rows)}, cols={json.dumps(columns)})", json.dumps(output)


def compute(expression, result):
    return f'COMPUTE(expression="{expression} = {result}")', str(result)


def sort(numbers, output=None):
    return f"SORT(list_of_numbers={numbers})", str(output or sorted(numbers))


def infer(conclusion):
    return "INFER(inputs=[STEP_1])", conclusion


def answer(value):
    return f"ANSWER(value={json.dumps(value)})", json.dumps(value)


def trace(*steps, start=1):
    return "\n\n".join(
        f"STEP {number}: {call}\ndescription: A step.\nformula: []\noutput: {output}"
        for number, (call, output) in enumerate(steps, start)
    )
