"""Reduces questions and headers to comparable words."""

import re
from functools import lru_cache

import Stemmer
from rapidfuzz.distance import OSA, Prefix

from graphs.small.language import english
from graphs.words import LANGUAGE, STOP_WORDS, SYNONYMS
from tabular.words import UNSPACED, fold

_YEAR = re.compile(r"(?:18|19|20)\d\d")
_SHORT_YEAR = re.compile(r"\b((?:19|20)\d\d)\s?[-–/]\s?(\d\d)\b(?![-/]\d)")
_CANONICAL = {word: line.split(", ")[0] for line in SYNONYMS.splitlines() for word in line.split(", ")}
_SYNONYM = re.compile(rf"\b(?:{'|'.join(sorted(_CANONICAL, key=len, reverse=True))})\b")


def is_year(word: str) -> bool:
    return _YEAR.fullmatch(word) is not None


@lru_cache(maxsize=20_000)
def words_of(text: str) -> tuple[str, ...]:
    text = _SHORT_YEAR.sub(lambda found: f"{found[1]} {found[1][:2]}{found[2]}", text)
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text).replace("%", " percent ").replace("n't", " not")
    text = re.sub(r"(?<=[a-z]{2})(?=\d)|(?<=\d{4})(?=[a-z])", " ", fold(text))
    text = _SYNONYM.sub(lambda found: _CANONICAL[found[0]], text)
    text = re.sub(rf"\b{english.NEGATING_PREFIX} ", english.NEGATING_PREFIX, text)
    words: list[str] = []
    for word in text.split():
        if UNSPACED.search(word):
            words += [word[start : start + 2] for start in range(max(len(word) - 1, 1))]
        elif word not in STOP_WORDS:
            words.append("not" if word in english.NEGATIONS else root_of(word))
    return tuple(words)


@lru_cache(maxsize=20_000)
def root_of(word: str) -> str:
    # A stemmer holds state while it works, so threads can't share one.
    return str(Stemmer.Stemmer(LANGUAGE, 0).stemWord(word))


def likeness(header: str, asked: str) -> float:
    """1 for the same word, less for a slip, an abbreviation or another form of it, else 0."""
    if header == asked:
        return 1.0
    if header[0] != asked[0] or not (header.isalpha() and asked.isalpha()):
        return 0.0
    shorter, common = min(len(header), len(asked)), Prefix.similarity(header, asked)
    if common >= 5 and common >= shorter - 2:
        return 0.8
    if shorter >= 5 and OSA.distance(header, asked, score_cutoff=1) <= 1:
        return 0.7
    return 0.5 if common == shorter >= 4 or common == len(header) == 3 else 0.0
