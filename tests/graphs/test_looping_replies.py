"""A model that loops. At these lengths a parser that isn't linear would take hours, holding every thread."""

import pytest

from graphs.replies import code_in, declares_lacking
from graphs.smart.trace import read_literal, read_trace
from graphs.stated import answer_in
from graphs.validator.prompted import _VERDICT
from llms.completions import split_thinking

LOOPS = [("```", " "), ("", "\n"), ("", "; "), ("A", ":"), ("answer", " "), ("1: SELECT([", '\\"'), ("", "`")]


@pytest.mark.parametrize(("start", "loop"), LOOPS)
def test_what_follows_a_loop_is_still_found(start, loop):
    junk = f"{start}{loop * 300_000}x!\n"
    assert code_in(f"{junk}```python\nlen(df)\n```") == "len(df)"
    assert declares_lacking(f"{junk}NOT_IN_TABLE")
    assert answer_in(f"{junk}Answer: 7") == "7"
    assert read_literal(read_trace(f"{junk}STEP 2: ANSWER([7])")[-1].arguments) == ["7"]
    assert _VERDICT.findall(f"{junk}A: RIGHT") == [("A", "RIGHT", "", "")]
    assert split_thinking(f"{junk}</think>7")[1] == "7"


def test_a_fence_may_end_its_line_as_windows_does():
    assert code_in("```python\r\nlen(df)\r\n```") == "len(df)"
