"""The words by which tables name their totals, notes and units."""

import re
from collections.abc import Sequence
from typing import Literal

from tabular.table import RowUnit

TotalKind = Literal["plain", "qualified", "loose", "average"]

_LONGEST_LABEL = 120
_TOTAL = (
    r"(?:grand ?|sub ?|sous )?tota(?:l|ls|le|les|li|is|ux|al|lt)|sum|summe|summa|somme|suma|soma|somma"
    r"|(?:gesamt|zwischen|end)(?:summe|ergebnis|betrag)|gesamt|insgesamt|zusammen|(?:eind|sub)totaal|delsumma"
    r"|i alt|yhteensä|kokku|razem|ogółem|łącznie|celkem|spolu|součet|összesen|ukupno|skupaj|iš viso|kopā"
    r"|(?:genel |ara )?toplam|итого|итог|всего|всього|разом|общо|σύνολο"
)
_EASTERN_TOTAL = (
    "合计|合計|总计|總計|総計|小计|小計|共计|共計|总和|總和|总额|總額|総額|总数|總數|総数|합계|총계|소계"
)
_PLAIN_TOTAL = re.compile(
    rf"(?:{_TOTAL})(?: (?:général|general|geral|generale|complessivo|amount|total))?|{_EASTERN_TOTAL}|計|计"
)
_QUALIFIED_TOTAL = re.compile(rf"^(?:{_TOTAL})\b|\b(?:{_TOTAL})$|{_EASTERN_TOTAL}|^gesamt|.計$")
_LOOSE_TOTAL = re.compile(
    r"^(?:all|overall|both|combined|career|ensemble|alle|tous|toutes|todos|todas|tutti)\b"
    r"|^(?:全体|全部)|\btotals?\b"
)
_AVERAGE = re.compile(
    r"average|avg|mean|median|durchschnitt|mittelwert|moyenne|promedio|média|gemiddelde|平均值?"
)
_ASIDE = re.compile(r"[(\[（][^()\[\]（）]*[)\]）]")
_NOT_A_WORD = re.compile(r"[\W\d_]+")
_BETWEEN_IDEOGRAPHS = re.compile(r"(?<=[一-鿿]) (?=[一-鿿])")

_NOTE = re.compile(
    r"(?:(?:data )?sources?|(?:foot)?notes?|n\.?b|remarks?|legend|key|abbreviations?"
    r"|quellen?|anmerkung(?:en)?|hinweise?"
    r"|stand|fuentes?|fontes?|fonti|notas?|bron|källa|kilde|lähde|źródło|zdroj|источник|примечание"
    r"|(?:prepared|approved|compiled|checked|reviewed) by|(?:last )?updated"
    r"|注|註|备注|備考|備註|说明|来源|资料来源|数据来源|資料|出典|出所|制表人?)(?:\(s\))? ?\d{0,2} ?[:：]"
    r"|[*†‡§※©¹²³]|copyright\b|\(\d+ rows?(?: affected)?\)$|page \d+ ?(?:of|/)|end of (?:report|table|file)"
    r"|(?:generated|exported|printed|downloaded|retrieved) (?:on|by|at|from|\d)",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"(?:[(\[]\w{1,2}[)\]]|\d{1,2}[.)/]?|[a-z][.)]|#|\.{2,3}) +\S+ \S+ \S")

_SCALES = {
    "thousands": r"thousands?|['’]000s?|000s|(?<=[$€£])000|tsd|tausend|teur|keur|milliers|千円|千元|千人",
    "ten thousands": "万元|万円|万人",
    "millions": r"millions?|mio|millionen|millones|milioni|milhões|miljoen|meur|mln|(?<=[$€£])m[mn]?|百万",
    "hundred millions": "亿元|億円",
    "billions": r"billions?|bn|mrd|milliarden|milliards?|十億",
}
_SCALE = re.compile("|".join(f"((?<![a-z百十])(?:{words})(?![a-z]))" for words in _SCALES.values()))
# A scale is announced ("in millions", "($m)"); "Million Dollar Baby" and "cases per million" announce none.
_BEFORE_SCALE = re.compile(r"(?:^|[(\[（,;:：$€£¥]|\b(?:in|en|em|usd|eur|gbp|chf|dollars)) ?$")
_AFTER_SCALE = re.compile(
    r"\.? ?(?:$|[)\]）,;:$€£¥円元]|(?:of|de|d'|except|usd|eur|gbp|chf|euros?|dollars|t)\b)"
)
_MEASURE = (
    r"%|‰|[$€£¥]|usd|eur|gbp|chf|jpy|cny|[kmµ]?g|t|[kcm]?m[²³23]?|m?l|m?s|min|h|°[cf]|[kmg]wh?|km/h|m/s|mph|ha"
    r"|lbs?|ft|hz|[kmh]?pa|ppm|mg/d?l|pcs|tonnes|tons|acres|hectares|years|months|days|hours|minutes|dollars|euros"
    r"|cents|grams|miles|gallons|litres|liters"
)
_PERCENT = r"%|per ?cent(?:age)?|prozent|pourcentage"
_SIGN_IN_BRACKETS = re.compile(
    rf"(?:(?!(?<=[a-z])\(s\))[(\[（] ?(?:in )?({_MEASURE}|{_PERCENT}) ?[)\]）]"
    rf"|(?:^(?:in )?|, (?:in )?| in )({_MEASURE}|{_PERCENT}))$",
    re.IGNORECASE,
)
_UNIT_WORD = re.compile(
    rf"{_MEASURE}|{_PERCENT}|{'|'.join(_SCALES.values())}|[$€£](?:m|bn|000|millions?|thousands?|billions?)"
    r"|numbers?|no\.|count|rate|ratio|index|proportion|points|persons|units?|distribution"
)
_UNIT_FILLER = re.compile(r"in|of|per|constant|current|chained|fy|us|u\.s\.|[\d,]+")
_CURRENCY = re.compile(r"[$€£¥]|\b(?:USD|EUR|GBP|CHF|JPY|CNY)\b")
_FOOTNOTE_MARK = re.compile(r"(?<!\w)\([a-z]\)")
_QUANTITY = re.compile(
    r"^(?:(?:total|weighted|average)[ -])*(?:(?:number|no\.) of|shares (?:used|outstanding))\b|\bheadcount\b"
    r"|\bfull-?time equivalent|(?<!\bof )\b(?:miles|gallons|tonnes|tons)$"
)
_UNSCALED = re.compile(r"\bper\b|%|percent|\bmargin\b|\bratio\b|\brate\b|\beps\b", re.IGNORECASE)


def total_kind(label: str) -> TotalKind | None:
    """`plain` is "Total", `qualified` is "Total assets", and `loose` is "All regions"."""
    if len(label) > _LONGEST_LABEL:
        return None
    words = _BETWEEN_IDEOGRAPHS.sub("", _NOT_A_WORD.sub(" ", _ASIDE.sub(" ", label.lower())).strip())
    if _PLAIN_TOTAL.fullmatch(words):
        return "plain"
    if _QUALIFIED_TOTAL.search(words):
        return "qualified"
    if _AVERAGE.fullmatch(words):
        return "average"
    return "loose" if words.count(" ") < 8 and _LOOSE_TOTAL.search(words) else None


def is_note(text: str) -> bool:
    """Whether a line announces itself as a note, as "Source: ..." and "* Provisional" do."""
    return bool(_NOTE.match(text.lstrip()))


def is_footnote(text: str) -> bool:
    """Whether a line starts as "(1) Includes ..." does. A numbered item of a list starts so too."""
    return bool(_FOOTNOTE.match(text.lstrip()))


def is_unit_phrase(text: str) -> bool:
    """Whether the text says nothing but a unit: "kg", "(in millions)", "2012 constant dollars"."""
    if len(text) > _LONGEST_LABEL:
        return False
    words = text.lower().partition(", except")[0].strip("()[]（）: ").split()
    named = [word for word in words if not _UNIT_FILLER.fullmatch(word) or _UNIT_WORD.fullmatch(word)]
    return bool(named) and all(_UNIT_WORD.fullmatch(word) for word in named)


def stated_unit(text: str) -> RowUnit:
    """The unit and scale that a header, label or title announces."""
    text = " ".join(text[-400:].split())
    scale = _stated_scale(text.lower())
    if found := _SIGN_IN_BRACKETS.search(text):
        sign = found[1] or found[2]
        # A lone letter heads a column of games or losses far more often than one of grams or litres.
        if found[1] or not (sign.isalpha() and (len(sign) == 1 or sign.lower() in ("pa", "min", "ft"))):
            return RowUnit("%" if re.fullmatch(_PERCENT, sign.lower()) else sign, scale)
    if scale and (currency := _CURRENCY.search(text)):
        return RowUnit(currency[0], scale)
    return RowUnit("dollars" if scale and "dollars" in text.lower() else None, scale)


def escapes_scale(label: str) -> bool:
    """Rates and amounts per share are not in the table's millions."""
    return bool(_UNSCALED.search(label))


def counts_things(path: Sequence[str]) -> bool:
    """Whether a label says that its numbers are no money: "Number of stores", "Seat miles"."""
    return any(_QUANTITY.search(_ASIDE.sub("", label.lower()).strip(": ")) for label in path)


def without_footnote_marks(paths: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Where "(a)" or "(b)" marks a footnote, so does "(g)", which elsewhere means grams."""
    if not any("(a)" in text or "(b)" in text for path in paths for text in path):
        return paths
    return [[_FOOTNOTE_MARK.sub("", text) for text in path] for path in paths]


def _stated_scale(text: str) -> str | None:
    for found in _SCALE.finditer(text):
        announced = _BEFORE_SCALE.search(text[: found.start()]) and _AFTER_SCALE.match(text, found.end())
        if announced and found.lastindex:
            return list(_SCALES)[found.lastindex - 1]
    return None
