"""Examples for the validator that need no table."""

from finetune.examples import Example
from graphs.validator.case import Case


def example(wrong, column="pay", origin=None, fails_checks=False, writer=None, result="7"):
    code = f"df[{column!r}].{'min' if wrong else 'max'}()"
    return Example(
        case=Case(f"Columns: {column}", f"What is the highest {column}?", (), code, result),
        fault="logic" if wrong else None,
        reason="flipped." if wrong else None,
        origin=origin or ("changed" if wrong else "correct"),
        writer=writer,
        fails_checks=fails_checks,
        source="test",
        table=column,
    )


def pairs(*columns):
    return [example(wrong, column) for column in columns for wrong in (False, True)]
