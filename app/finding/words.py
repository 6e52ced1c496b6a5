"""The words of the index. Tables and queries go through the same steps."""

import re
import string
import threading
import unicodedata
from collections.abc import Sequence

import Stemmer

from app.fingerprints import digest
from graphs.words import LANGUAGE, MONTHS, STOP_WORDS, SYNONYMS
from tabular.words import fold

MAX_WORD_CHARACTERS = 40

_STOP_WORDS = STOP_WORDS | set("i you your we me my our can could would please if".split())
_SYNONYMS = [
    *(line.split(", ") for line in SYNONYMS.splitlines()),
    *([month, month[:3]] for month in MONTHS),
]
# Questions use these whatever they are about, so that a table which holds one has shown little.
_COMMON = """more most less least fewer higher highest lower lowest larger largest smaller smallest greater
    greatest biggest best worst likely common commonly frequent often total sum average median count number
    amount value rate percent point difference change times group type kind category people report account
    represent made make play score record finish rank after before since only also both other same first
    last latest next previous year while within per out up down all any each every no not overall through
    over under top 1 2 3 4 5 6 10 terms following due use take said say rise rose fall fell drop reach
    receive come came list name give show tell find table dataset data column row unique distinct
    el la los las de del en y que un una es le les des du et der die das und von
    cual cuales cuanto cuantos cuantas quien donde hay fue por para con mas quel quelle quels combien
    qui est sont dans pour avec wie welche welcher viele hoch ist sind gesamte im ein eine fur mit"""

# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean joins its particles to words.
UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
# A letter that folding leaves alone, so that many texts can be folded as one.
_BETWEEN_TEXTS = "\ua66e"
_SEASON = re.compile(r"\b((?:19|20)\d\d)\s?[-–/]\s?((?:19|20)?\d\d)\b(?![-/]\d)")
_NUMBER_FORMS = (
    (re.compile(r",(?<=\d,)(?=\d{3}(?!\d))"), ""),
    (re.compile(r"\.(?<=\d\.)0+(?!\d)"), ""),
    (re.compile(r"\.(?<=\d\.)(\d*[1-9])0*"), r"d\1"),
    (re.compile("%"), " percent "),
)
_YEAR_IN_A_WORD = re.compile(r"(?<=[a-z])(?:19|20)\d\d(?!\d)|\b(?:19|20)\d\d(?=[a-z]\d?\b)")
_PHRASE = re.compile(rf"\b(?:{'|'.join(w for line in _SYNONYMS for w in line if ' ' in w)})\b")
_own = threading.local()


def words_in(texts: Sequence[str], *, characters_too: bool = False) -> list[list[str]]:
    """Each text's words, folded but not stemmed. A script without spaces gives its pairs of characters."""
    if not texts:
        return []

    def pairs(run: re.Match[str]) -> str:
        found = [run[0][start : start + 2] for start in range(len(run[0]) - 1)]
        return f" {' '.join([*found, *run[0]] if characters_too or not found else found)} "

    whole = f" {_BETWEEN_TEXTS} ".join(text.replace(_BETWEEN_TEXTS, " ") for text in texts)
    whole = _SEASON.sub(_both_years, whole)
    for pattern, replacement in _NUMBER_FORMS:
        whole = pattern.sub(replacement, whole)
    whole = _YEAR_IN_A_WORD.sub(r" \g<0> ", unicodedata.normalize("NFC", fold(whole)))
    whole = UNSPACED.sub(pairs, _PHRASE.sub(lambda phrase: phrase[0].replace(" ", ""), whole))
    return [
        [word[:MAX_WORD_CHARACTERS] for word in text.split() if word not in _STOP_WORDS]
        for text in whole.split(_BETWEEN_TEXTS)
    ]


def term_of(word: str) -> str:
    """One for all the forms of a word, and for its synonyms."""
    stem = _stem(word)
    return _FIRST_SYNONYM.get(word) or _FIRST_SYNONYM_BY_STEM.get(stem, stem)


def terms_in(text: str) -> set[str]:
    return set(map(term_of, words_in([text])[0]))


def near_misses(word: str) -> set[str]:
    """The terms of the words that are one slip away, with the same first letter."""
    cuts = [(word[:place], word[place:]) for place in range(1, len(word) + 1)]
    slips = {head + tail[1:] for head, tail in cuts}
    slips |= {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    slips |= {
        head + letter + tail[skip:]
        for head, tail in cuts
        for letter in string.ascii_lowercase
        for skip in (0, 1)
    }
    return set(map(term_of, slips))


def _both_years(season: re.Match[str]) -> str:
    """2013/14 is two years and the season that they make. 2013-04 is a month."""
    following = str(int(season[1]) + 1)
    return f"{season[1]} {following} {season[1]}season" if following.endswith(season[2]) else season[0]


def _stem(word: str) -> str:
    # A stemmer holds state while it works, so threads can't share one. Its cache would keep users' words.
    if not hasattr(_own, "stemmer"):
        _own.stemmer = Stemmer.Stemmer(LANGUAGE, 0)
    return str(_own.stemmer.stemWord(word)) if word.isalpha() else word


_FIRST_SYNONYM = {
    word.replace(" ", ""): _stem(line[0].replace(" ", "")) for line in _SYNONYMS for word in line
}
_FIRST_SYNONYM_BY_STEM = {_stem(word): first for word, first in _FIRST_SYNONYM.items() if len(word) > 3}
COMMON_TERMS = frozenset(terms_in(_COMMON))
VOCABULARY = digest(sorted(_STOP_WORDS), _SYNONYMS, Stemmer.version())
"""Changes when the same text would give other terms for a reason outside this file."""
