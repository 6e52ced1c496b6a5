"""Where a gold answer can't be trusted to say whether a program is right."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from finetune.examples import Example
from graphs.words import figures_in
from tabular.words import contains_phrase, fold

SCALES = (100, 1e3, 1e6, 1e9)
ROUNDING = 0.005
TRUSTED_SHARE_OF_YES_OR_NO = 0.85


def may_differ_in_form_only(value: Any, gold: Any) -> bool:
    """By scale, sign, rounding or words around it. That is as often the gold's habit as a mistake."""
    value, gold = (each[0] if isinstance(each, list) and len(each) == 1 else each for each in (value, gold))
    if any(isinstance(each, bool) or not isinstance(each, str | int | float) for each in (value, gold)):
        return False
    if isinstance(value, str) and isinstance(gold, str):
        shorter, longer = sorted((fold(value), fold(gold)), key=len)
        return bool(shorter) and contains_phrase(longer, shorter)
    given, wanted = (list(figures_in(each)) if isinstance(each, str) else [each] for each in (value, gold))
    if len(given) != 1 or len(wanted) != 1:
        return False
    small, large = sorted((abs(given[0]), abs(wanted[0])))
    # Whole numbers are counts and years, which nobody rounds.
    tolerance = 1e-9 if small % 1 == large % 1 == 0 else ROUNDING
    return any(math.isclose(small * scale, large, rel_tol=tolerance) for scale in (1, *SCALES))


def without_lucky_guesses(examples: Sequence[Example]) -> list[Example]:
    """Any program gives the right yes or no half of the time, so only a reliable writer's count as right."""
    own = [example for example in examples if example.origin == "model" and example.is_yes_or_no]
    asked, right = Counter(e.writer for e in own), Counter(e.writer for e in own if not e.wrong)
    guessers = {writer for writer in asked if right[writer] < TRUSTED_SHARE_OF_YES_OR_NO * asked[writer]}
    return [e for e in examples if e.wrong or not (e.is_yes_or_no and e.writer in guessers)]
