"""A question's words, and which of them point at which columns. A set of words is an integer's bits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, pairwise, takewhile

from graphs.small.language import lexicon
from graphs.small.language.cues import Cues
from graphs.small.search.fields import Field
from graphs.small.search.tokens import Token, keys_of, sense_of, tokens_of, with_cues
from graphs.words import YEARS
from tabular.column_links import word_likeness
from tabular.words import stem

ASKING = ("how many", "how much", "how", "who", "when", "where", "which", "what", "why", "list")
RANKING = ("max", "min", "top", "bottom", "extreme", "first", "last", "common", "majority")
COMPARING = ("more", "less", "compared", "above", "below", "after", "before")
MAX_FOCUS_WORDS = 3
SYNONYM, INITIALS, IMPLIED, CLIPPED = 0.9, 0.7, 0.6, 0.6


def places(words: int) -> Iterator[int]:
    while words:
        yield (words & -words).bit_length() - 1
        words &= words - 1


def union(sets: Iterable[int]) -> int:
    words = 0
    for more in sets:
        words |= more
    return words


def span(start: int, stop: int) -> int:
    return (1 << max(stop, 0)) - (1 << max(start, 0)) if stop > start else 0


def start_of(words: int) -> int:
    return (words & -words).bit_length() - 1


def distance(one: int, other: int) -> int:
    return min((abs(a - b) for a in places(one) for b in places(other)), default=99)


def _clips(header: str, first: str, second: str) -> bool:
    return any(
        first.startswith(header[:cut]) and second.startswith(header[cut:]) for cut in range(1, len(header))
    )


@dataclass(frozen=True)
class HeaderFit:
    words: int
    share: float
    """How much of the header the question holds."""
    strength: float
    """Of the best word's match."""
    missing: tuple[str, ...]
    unnamed_levels: int


class Wording:
    def __init__(self, text: str, cues: Cues, caption: str) -> None:
        self.cues, self._is_marked = cues, lexicon.OPENS_A_QUESTION in text
        self.tokens = with_cues(tokens_of(text))
        self.tokens[:1] = [replace(token, capital=False) for token in self.tokens[:1]]
        self.every = span(0, len(self.tokens))
        self.telling = self._where([not token.idle for token in self.tokens])
        self.plain = self._where([not token.idle and token.cue is None for token in self.tokens])
        captioned = set(keys_of(caption))
        self.in_caption = self._where([token.key in captioned for token in self.tokens])
        self.numbers = self._where([token.number is not None for token in self.tokens])
        self._by_cue: dict[str, int] = {}
        for at, token in enumerate(self.tokens):
            if token.cue:
                self._by_cue[token.cue] = self._by_cue.get(token.cue, 0) | 1 << at

    @staticmethod
    def _where(chosen: list[bool]) -> int:
        return sum(1 << at for at, is_chosen in enumerate(chosen) if is_chosen)

    def cued(self, *cues: str) -> int:
        return sum(self._by_cue.get(cue, 0) for cue in cues)

    def text_of(self, words: int) -> str:
        return ", ".join(dict.fromkeys(self.tokens[at].text for at in places(words)))

    def phrase_at(self, at: int) -> int:
        """All the words of the cue that stands here."""
        return self.cued(self.tokens[at].cue or "") & span(at - 2, at + 3)

    @cached_property
    def is_claim(self) -> bool:
        opens = bool(self.tokens) and self.tokens[0].text in lexicon.OPENS_YES_OR_NO
        opens |= self._is_marked and not self.cued(*ASKING)
        return self.cues.types == ("boolean",) or (opens and not self.cues.types)

    @cached_property
    def _asking_place(self) -> int:
        asking = self.cued("how many", "how much") or self.cued("which", "what") or self.cued(*ASKING)
        return 0 if self.cued(*ASKING[:-1]) & 1 else start_of(asking)

    @cached_property
    def ask(self) -> str:
        if self.is_claim:
            return "claim"
        if "boolean" in self.cues.types:
            return "choice"
        return self.tokens[self._asking_place].label if self._asking_place >= 0 else "bare"

    @cached_property
    def focus(self) -> int:
        """The words for the thing that is asked for."""
        following = range(self._asking_place + 1, len(self.tokens))
        nouns = self.plain & ~self.numbers
        if self.is_claim or self.ask in ("choice", "when", "where", "who"):
            return 0
        skipped = dropwhile(lambda at: not nouns >> at & 1 or self._is_name_of(at), following)
        return sum(1 << at for at in list(takewhile(lambda at: nouns >> at & 1, skipped))[:MAX_FOCUS_WORDS])

    def _is_name_of(self, at: int) -> bool:
        return " ".join(token.key for token in self.tokens[at : at + 2]) in lexicon.BEFORE_FOCUS

    def denies(self, at: int) -> str:
        """What is left of a word such as "unpaid" without its prefix."""
        text = self.tokens[at].text
        prefixes = (prefix for prefix in lexicon.DENYING_PREFIXES if text.startswith(prefix))
        return next((text.removeprefix(prefix) for prefix in prefixes if len(text) > len(prefix) + 3), "")

    def before(self, words: int) -> str:
        earlier = self.tokens[: start_of(words)][::-1]
        return next((token.label for token in earlier if token.text not in lexicon.ARTICLES), "^")

    def after(self, words: int) -> str:
        return next((token.label for token in self.tokens[words.bit_length() :]), "$")

    def with_twins(self, words: int) -> int:
        """A word that is said twice is accounted for once. A number is not."""
        keys = {self.tokens[at].key for at in places(words & ~self.numbers)}
        return words | self._where([token.key in keys for token in self.tokens])

    def amount_at(self, at: int) -> tuple[float, int]:
        """The number here, scaled by a word that follows, and the words that say it."""
        number = self.tokens[at].number or 0.0
        scale = next((lexicon.SCALES.get(token.text) for token in self.tokens[at + 1 : at + 2]), None)
        return (float(f"{number * scale:.15g}"), 3 << at) if scale else (number, 1 << at)

    def number_kind(self, at: int) -> str:
        token = self.tokens[at]
        if token.ordinal or token.text.isalpha():
            return "ordinal" if token.ordinal else "spelt"
        return "year" if token.number in YEARS else "small" if token.number in range(21) else "figure"

    def fit(self, field: Field) -> HeaderFit:
        run_together = "".join(token.text for level in field.levels for token in level)
        if whole := self._where([token.text == run_together for token in self.tokens]):
            keys = {token.key for level in field.levels for token in level}
            whole |= self._where([token.key in keys for token in self.tokens])
            return HeaderFit(whole, 1.0, 1.0, (), 0)
        words, strengths, missing, unnamed = 0, [], [], 0
        for level in field.levels:
            found = [self._match(token) for token in level]
            for token, (strength, matched) in zip(level, found, strict=True):
                words |= matched
                strengths.append(strength)
                missing += [] if matched else [token.key if token.number is None else "#"]
            unnamed += not any(matched for _, matched in found)
        share = sum(strengths) / len(strengths) if strengths else 0.0
        return HeaderFit(words, share, max(strengths, default=0.0), tuple(missing), unnamed)

    @cached_property
    def _matches(self) -> dict[str, tuple[float, int]]:
        return {}

    def _match(self, header: Token) -> tuple[float, int]:
        if header.text not in self._matches:
            strengths = [self._likeness(header, at) for at in range(len(self.tokens))]
            best = max(strengths, default=0.0)
            words = self._where([0 < strength == best for strength in strengths])
            shortened = self._shortenings(header.text) if best < 1 and not header.idle else ()
            self._matches[header.text] = max([(best, words), *shortened], key=lambda match: match[0])
        return self._matches[header.text]

    def _shortenings(self, header: str) -> Iterator[tuple[float, int]]:
        """Words that the header runs together ("ratecode"), gives the initials of, or clips ("tmax")."""
        telling = [at for at in places(self.telling & ~self.numbers) if self.tokens[at].cue not in ASKING]
        texts = [self.tokens[at].text for at in telling]
        for start, (first, second) in enumerate(pairwise(texts)):
            if first[0] != header[0] and second[0] != header[0]:
                continue
            words = 1 << telling[start] | 1 << telling[start + 1]
            if stem(first + second) == stem(header):
                yield 1.0, words
            elif (
                len(header) > 1 and "".join(text[0] for text in texts[start : start + len(header)]) == header
            ):
                yield INITIALS, sum(1 << at for at in telling[start : start + len(header)])
            elif 3 < len(header) < 8 and (_clips(header, first, second) or _clips(header, second, first)):
                yield CLIPPED, words

    def _likeness(self, header: Token, at: int) -> float:
        asked = self.tokens[at]
        if header.key == asked.key:
            return 1.0
        if asked.idle or asked.cue in ASKING:
            return 0.0
        if sense_of(header.key) == sense_of(asked.key):
            return SYNONYM
        if self.denies(at) and header.key in keys_of(self.denies(at)):
            return SYNONYM
        implied = IMPLIED * (self.cues.related.get(header.text) == asked.text)
        return max(word_likeness(stem(header.text), stem(asked.text)), implied)
