"""Compares the short texts of a trace with labels and cells."""

import re
import unicodedata

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_DIGITS = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?", re.ASCII)


def fold(text: str) -> str:
    """Lower case, without accents or punctuation. Arrow's folding costs milliseconds for each single text."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).lower()
    return " ".join("".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in plain).split())


def figures_within(text: str) -> dict[float, tuple[int, int]]:
    """The unsigned numbers in a text, such as `1,200 km`, each with where it stands."""
    return {float(found[0].replace(",", "")): found.span() for found in _DIGITS.finditer(text)}
