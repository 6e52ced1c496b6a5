"""Examples for the validator that need no table."""

from finetune.examples import Example
from graphs.validator.case import Case


def example(wrong, column="pay", origin=None, fails_checks=False):
    code = f"df[{column!r}].{'min' if wrong else 'max'}()"
    return Example(
        case=Case((column,), f"What is the highest {column}?", code, "7"),
        fault="logic" if wrong else None,
        reason="flipped." if wrong else None,
        origin=origin or ("changed" if wrong else "correct"),
        fails_checks=fails_checks,
        source="test",
        table=column,
    )


def pairs(*columns):
    return [example(wrong, column) for column in columns for wrong in (False, True)]
