"""Tells footnote marks from the raised text that belongs to a cell, such as m² and 1st."""

import re

_FOOTNOTE = re.compile(r"\[.{1,20}\]|(?:\(?(?:\d{1,3}|[a-zA-Z]|[*†‡§¶#]+)\)?[,; ]*)+")
_UNIT = re.compile(r"(?:^|[^A-Za-z])(?:[kcmdµ]?m|ft|mi|in|yd|s|[Rrχ])$")
_POWER_OF_TEN = re.compile(r"[x×·*] ?10$")
_RAISED = str.maketrans("23", "²³")


def raised_text(before: str, raised: str) -> str:
    """What a superscript adds to the text before it: nothing, if it only points to a note."""
    mark = raised.strip()
    if _POWER_OF_TEN.search(before) and re.fullmatch(r"[-−]?\d+", mark):
        return f"^{mark}"
    if mark in ("2", "3") and _UNIT.search(before):
        return mark.translate(_RAISED)
    if re.fullmatch(r"\d\d", mark) and re.search(r"[$€£] ?\d[\d,]{0,4}\.?$", before):  # A shop's cents.
        return mark if before.endswith(".") else f".{mark}"
    is_word = re.fullmatch("[A-Za-z]{2,}", mark)
    if before.strip() and not is_word and _FOOTNOTE.fullmatch(mark[:24]):
        return ""
    # A mark in front must not run into the digits that follow it.
    return f"{raised} " if mark.isdigit() else raised
