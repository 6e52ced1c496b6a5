"""Our rules, for files that come with none."""

import math
import re
from decimal import Decimal
from typing import Any

from rapidfuzz.distance import LCSseq

from evals.questions import Item
from evals.scoring.text import as_boolean, as_text, full_date, is_number, iso_date, items_of, shown_number

# A gold of 2.5 is more likely exact than rounded, so 2.54 must not pass for it.
MIN_ROUNDED_DECIMALS = 2


def cell_text(value: Any, item: Item) -> bool:
    """For a gold that is a cell's text: the same number with the same sign, or else the same words."""
    givens, golds = items_of(value), items_of(item.answer)
    return len(givens) == len(golds) and all(map(_same_cell, givens, golds))


def general(value: Any, item: Item) -> bool:
    """Items in any order, each used once. A table's items are its rows."""
    givens, golds = _entries(value), _entries(item.answer)
    if len(givens) != len(golds):
        return False
    # Exact matches go first, so that a rounded gold doesn't take the item that another gold needs.
    for same in (_same_cell, _same_when_rounded):
        unmatched = []
        for gold in golds:
            fits = (
                n for n, given in enumerate(givens) if len(given) == len(gold) and all(map(same, given, gold))
            )
            if (position := next(fits, None)) is None:
                unmatched.append(gold)
            else:
                del givens[position]
        golds = unmatched
    return not golds


def _entries(value: Any) -> list[list[Any]]:
    return [items_of(entry) for entry in items_of(value.get("rows") if isinstance(value, dict) else value)]


def _same_cell(given: Any, gold: Any) -> bool:
    if isinstance(given, bool) or isinstance(gold, bool):
        return as_boolean(given) == as_boolean(gold)
    if _words(given) == _words(gold):
        return True
    number, gold_number = shown_number(given), shown_number(gold)
    if number is not None and gold_number is not None:
        # Codes and long ids differ where floats can't tell.
        is_code = any(re.fullmatch(r"0\d+|\d{13,}", as_text(side)) for side in (given, gold))
        return not is_code and math.isclose(number, gold_number, rel_tol=1e-12, abs_tol=1e-12)
    day = iso_date(given)
    return day is not None and day == full_date(as_text(gold))


def _same_when_rounded(given: Any, gold: Any) -> bool:
    number, gold_number = shown_number(given), shown_number(gold)
    if number is not None and gold_number is not None:
        written = f"{Decimal(repr(gold)):f}" if is_number(gold) else gold
        decimals = len(match[1]) if (match := re.search(r"\.(\d+)", written)) else 0
        if decimals >= MIN_ROUNDED_DECIMALS:
            return abs(number - gold_number) <= 0.5 * 10.0**-decimals + 1e-12 * abs(gold_number)
    return _same_cell(given, gold)


def _words(value: Any) -> list[str]:
    return as_text(value).casefold().split()


def rouge_l(value: Any, item: Item) -> float:
    """F1 of the longest common subsequence of words, without stemming."""
    given, gold = (re.findall(r"[^\W_]+", as_text(side).casefold()) for side in (value, item.answer))
    return 2 * LCSseq.similarity(given, gold) / (len(given) + len(gold)) if given and gold else 0.0
