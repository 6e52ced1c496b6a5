"""Values that a model states in words."""

import json
import re
from typing import Any

from evals.scoring.text import as_boolean, shown_number

_ANSWER_LINE = re.compile(r"\banswer(?: is\b:?|\**:)[\s*]*(.+)", re.IGNORECASE)


def final_answer(reply: str) -> Any:
    """What follows the last "Answer:", or else the last line. None for an empty reply."""
    lines = _ANSWER_LINE.findall(reply) or reply.strip().splitlines()
    return stated_value(lines[-1]) if lines else None


def stated_value(text: str) -> Any:
    """Typed as the service's values are, so that no baseline loses for its wording alone."""
    text = text.strip(" \t\n*`").removesuffix(".").strip("*`")
    if (truth := as_boolean(text)) is not None:
        return truth
    if (number := shown_number(text)) is not None and not re.fullmatch(r"0\d+|\d{16,}", text):
        return int(number) if number.is_integer() else number
    try:
        parsed = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return parsed if isinstance(parsed, list | str) else text
