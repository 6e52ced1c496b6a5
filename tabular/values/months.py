"""The names of the months, in lower case and without a closing point."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import product

from babel import localedata
from babel.dates import get_month_names

# Croatian is left out: its "listopad" is October, but November in Polish and Czech.
_LOCALES = "en en_GB de de_AT fr es it pt nl sv da nb fi pl cs sk hu ro tr el ru uk bg id".split()


def _names_in(locale: str) -> Iterator[tuple[str, int]]:
    for width, context in product(("wide", "abbreviated"), ("format", "stand-alone")):
        for number, name in get_month_names(width, context, locale).items():  # type: ignore[arg-type]
            name = name.lower().rstrip(".")
            yield name, number
            yield re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name)), number
    # Babel would keep all that it knows of each locale, a mebibyte or more.
    localedata.clear_caches()


# Excel has two short names of its own.
MONTHS = {"mrz": 3, "fév": 2} | dict(pair for locale in reversed(_LOCALES) for pair in _names_in(locale))
