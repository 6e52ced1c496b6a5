"""Splits questions, headers and cells into words that can be compared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from graphs.small.language import english, lexicon
from graphs.small.language.words import root_of
from graphs.words import MONTHS, SYNONYMS
from tabular.words import UNSPACED, fold

MAX_DIGITS = 15

_PIECE = re.compile(
    r"(?P<minus>(?<![^\s(])[-−])?(?P<digits>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]*\.?[0-9]+)"
    rf"(?P<ordinal>(?:{lexicon.ORDINAL_ENDINGS})\b)?"
    rf"|{UNSPACED.pattern}|[<>!]=|[%<>≤≥]|\b(?:[a-z]|ab)[-−](?!\w)"
    rf"|(?:(?!{UNSPACED.pattern})[^\W\d_])+(?:\+\+?|#)?",
    re.IGNORECASE,
)
_CUE_OF = {
    tuple(phrase.split()): cue for cue, listed in lexicon.CUES.items() for phrase in listed.split(", ")
}
_LONGEST_CUE = max(map(len, _CUE_OF))
_SENSE_OF = {
    root_of(word): root_of(line.split(", ")[0])
    for line in SYNONYMS.splitlines()
    for word in line.split(", ")
    if word.isalpha()
}


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    """Folded."""
    key: str
    """The same for every form of a word, and for every way to write a number."""
    number: float | None = None
    ordinal: bool = False
    capital: bool = False
    cue: str | None = None

    @property
    def idle(self) -> bool:
        return self.cue is None and lexicon.PLAIN_FORMS.get(self.text, self.text) in lexicon.IDLE

    @property
    def label(self) -> str:
        """What the weights know it by."""
        return self.cue or ("#" if self.number is not None else self.key)


def sense_of(key: str) -> str:
    """The same for the keys of synonyms."""
    return _SENSE_OF.get(key, key)


def tokens_of(text: str) -> list[Token]:
    return list(_tokens(re.sub(r"\s?n['’]t\b", " not", text)))


@lru_cache(maxsize=20_000)
def keys_of(text: str) -> tuple[str, ...]:
    return tuple(token.key for token in tokens_of(text))


def with_cues(tokens: list[Token]) -> list[Token]:
    texts = [token.text for token in tokens]
    cued: list[Token] = []
    while (at := len(cued)) < len(tokens):
        phrases = (tuple(texts[at : at + size]) for size in range(_LONGEST_CUE, 0, -1))
        if phrase := next((phrase for phrase in phrases if phrase in _CUE_OF), None):
            cued += [replace(token, cue=_CUE_OF[phrase]) for token in tokens[at : at + len(phrase)]]
        else:
            cued.append(replace(tokens[at], cue=_cue_by_ending(texts[at], texts[at + 1 : at + 4])))
    return cued


def _cue_by_ending(word: str, following: list[str]) -> str | None:
    if word.endswith(lexicon.SUPERLATIVE_ENDING) and not re.fullmatch(english.NOT_SUPERLATIVE, word):
        return "extreme" if len(word) > 5 else None
    compares = word.endswith(lexicon.COMPARATIVE_ENDING) and _CUE_OF.get(tuple(following[:1])) == "than"
    return "compared" if compares else None


def _tokens(text: str) -> Iterator[Token]:
    for piece in _PIECE.finditer(text):
        if not piece["digits"]:
            if token := _word(piece[0]):
                yield token
            continue
        digits = piece["digits"].replace(",", "")
        # In "no.7" and "1.2.3" the point is no decimal mark.
        if digits[0] == "." and text[: piece.start("digits")][-1:].isalnum():
            digits = digits[1:]
        whole, _, decimals = digits.partition(".")
        key = f"{whole.lstrip('0') or 0}.{decimals.rstrip('0')}".rstrip(".")
        # A longer one is a code, which a float would round to its neighbour.
        number = float(digits) * (-1 if piece["minus"] else 1) if len(whole) <= MAX_DIGITS else None
        yield Token(digits, key, number, bool(piece["ordinal"]))


@lru_cache(maxsize=50_000)
def _word(written: str) -> Token | None:
    text = "percent" if written == "%" else written if (written,) in _CUE_OF else fold(written)
    if not text:
        return None
    capital = written[0].isupper()
    number = lexicon.CARDINALS.get(text, lexicon.ORDINALS.get(text))
    if number is not None:
        return Token(text, str(number), float(number), text in lexicon.ORDINALS, capital)
    if text in lexicon.MONTH_NUMBERS:
        return Token(text, MONTHS[lexicon.MONTH_NUMBERS[text] - 1], capital=capital)
    return Token(text, root_of(lexicon.PLAIN_FORMS.get(text, text)), capital=capital)
