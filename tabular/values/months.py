"""The names of the months, in lower case and without a closing point."""

import unicodedata

from babel.dates import get_month_names

# Croatian is left out: its "listopad" is October, but November in Polish and Czech.
_LOCALES = "en en_GB de de_AT fr es it pt nl sv da nb fi pl cs sk hu ro tr el ru uk bg id".split()


def _spellings(name: str) -> set[str]:
    name = name.lower().rstrip(".")
    return {
        name,
        "".join(part for part in unicodedata.normalize("NFD", name) if not unicodedata.combining(part)),
    }


# Excel has two short names of its own.
MONTHS = {"mrz": 3, "fév": 2} | {
    spelling: number
    for locale in reversed(_LOCALES)
    for width in ("wide", "abbreviated")
    for context in ("format", "stand-alone")
    for number, name in get_month_names(width, context, locale).items()
    for spelling in _spellings(name)
}
