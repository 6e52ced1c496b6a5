"""What stands before and after a number's digits: signs, brackets, units and footnote marks."""

import re
from functools import lru_cache
from typing import NamedTuple

_CODES = (
    "USD EUR GBP JPY CNY RMB CHF CAD AUD NZD INR SEK NOK DKK PLN CZK HUF RUB BRL MXN ZAR KRW HKD SGD TRY AED"
)
_CURRENCY = (
    r"(?:US|us|CA|AU|NZ|HK|NT|MX|[ACRS])? ?\$|[€£¥￥₹₩₽₺₪₫₱฿₴₦¢]|zł|Kč|kr\.?|Rs\.?|Fr\.|руб\.?|元|円|"
    + "|".join(_CODES.split())
)
_MEASURE = (
    r"[kcmµ]?m[²³]?|km/h|mph|[km]?g|lbs?|oz|t|(?:ft|mi)[²³]?|miles|ha|m[lL]|[kMG]?Wh?|[kMG]?Hz|[kKMGT]B|hp|dB|°[CF]?|"
    r"ms|sec|min|mins|h|hrs|hours|days|months|years|kcal|pp|bps|pts|k|K|M|bn|thousand|million|billion|"
    r"[万亿]元?|千円|百万円|人"
)
_MINUS = r"\-−–‐‑‒－"
_FOOTNOTE = r"(?:[*†‡§]+|\[\w{1,3}\]|\[note \d+\]|\([a-z]\)|⁽?[⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᴱᵖʳ]+⁾?)"
_PREFIX = re.compile(
    rf"(?P<before>[{_MINUS}+△(（]?) *(?P<unit>{_CURRENCY}|%)? *(?P<after>[{_MINUS}+(（]?) *",
)
_SUFFIX = re.compile(
    rf"(?:\.|[.,][-–])? *(?P<before>[)）{_MINUS}]?) *(?P<measure>{_MEASURE})?? *"
    rf"(?P<unit>{_CURRENCY}|[%％‰])? *"
    rf"(?P<after>[)）{_MINUS}]?)(?: *(?P<side>(?i:cr|dr)|D[bB])\.?)?(?: *{_FOOTNOTE})*(?P<flag> ?[eEr]| p)?"
)
_IS_CURRENCY = re.compile(_CURRENCY)
_SPACES = re.compile(r"\s+")


class Affixes(NamedTuple):
    negative: bool = False
    bracketed: bool = False
    unit: str | None = None
    """A currency, percent or per-mille sign."""
    measure: str | None = None
    """Such as kg or million. Numbers can be compared only if they all share it."""
    flagged: bool = False
    """Followed by a letter for "estimate", "revised" or "provisional"."""
    side: str | None = None
    """In accounts, "cr" for a credit or "dr" for a debit, which is negative."""


@lru_cache(maxsize=4096)
def read_affixes(prefix: str, suffix: str) -> Affixes | None:
    """None where the text around the digits makes the cell something other than a number."""
    before = _PREFIX.fullmatch(_SPACES.sub(" ", prefix))
    after = _SUFFIX.fullmatch(_SPACES.sub(" ", suffix))
    if before is None or after is None:
        return None
    signs = before["before"] + before["after"] + after["before"] + after["after"]
    signs = signs.replace("（", "(").replace("）", ")")
    bracketed = "(" in signs
    if signs.count("(") != signs.count(")") or signs.count("(") > 1:
        return None
    signs = signs.replace("(", "").replace(")", "")
    units = {unit.replace("％", "%").replace(" ", "") for unit in (before["unit"], after["unit"]) if unit}
    side = after["side"] and after["side"].lower().replace("b", "r")
    has_rival_units = len(units) > 1 and not all(map(is_currency, units))
    if len(signs) > 1 or (side and (signs or bracketed)) or has_rival_units:
        return None
    return Affixes(
        negative=signs != "+" and (bracketed or bool(signs) or side == "dr"),
        bracketed=bracketed,
        unit=max(sorted(units), key=len, default=None),
        measure=after["measure"],
        flagged=bool(after["flag"]),
        side=side,
    )


def is_currency(unit: str) -> bool:
    return _IS_CURRENCY.fullmatch(unit) is not None
