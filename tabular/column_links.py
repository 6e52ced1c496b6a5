"""Ranks a table's columns by how well their names match a question's words."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import OSA, Prefix

from tabular.words import UNSPACED, header_words, stem

SURE = 0.8
IMPLIED = 0.75


@dataclass(frozen=True)
class ColumnLink:
    column: str
    score: float
    words: frozenset[str]
    """The question's words that matched, as stems."""
    named: bool
    """The question holds every telling word of the name."""
    sure: bool
    """At least one word matched, give or take its ending, and wasn't merely implied."""


class ColumnIndex:
    def __init__(self, names: Sequence[str], filler: Collection[str]) -> None:
        """`filler` holds words that say nothing of a column, such as articles."""
        spelt = header_words(names)
        words = [[stem(word) for word in name if word not in filler] or name for name in spelt]
        counts = Counter(word for name in words for word in set(name))
        # A word that most of many headers share, such as a type suffix, tells none of them apart.
        shared = {word for word, count in counts.items() if len(names) >= 8 and count > 0.8 * len(names)}
        self.words = {
            name: [word for word in own if word not in shared] or own
            for name, own in zip(names, words, strict=True)
        }
        self.spelt = {
            name: [word for word in own if stem(word) not in shared] or own
            for name, own in zip(names, spelt, strict=True)
        }
        self._weights = {word: math.log(1 + len(names) / count) for word, count in counts.items()}

    def link(self, question_words: Sequence[str], related: Mapping[str, str] = {}) -> list[ColumnLink]:
        """Best first. `related` maps a word that is only implied, such as "age", to its cause, "youngest"."""
        asked = {stem(word): {stem(word)} for word in question_words}
        joined = "".join(question_words)
        # Headers run words together, as in "ratecode".
        pairs = {stem(a + b): {stem(a), stem(b)} for a, b in pairwise(question_words)}
        matches: dict[str, tuple[float, set[str]]] = {}
        for word in self._weights:
            likeness, other = max(((word_likeness(word, other), other) for other in asked), default=(0.0, ""))
            if word in pairs and likeness < 1:
                matches[word] = (1.0, pairs[word])
            elif UNSPACED.search(word) and word in joined:
                matches[word] = (1.0, {word})
            elif likeness < IMPLIED and word in related:
                matches[word] = (IMPLIED, {stem(related[word])})
            elif likeness:
                matches[word] = (likeness, asked[other])
        links = []
        for name, words in self.words.items():
            hits = {word: matches[word] for word in words if word in matches}
            # A lone digit, as in "speed 2", matches by chance.
            if any(len(word) > 1 or len(words) == 1 or not word.isdigit() for word in hits):
                weight = sum(self._weights[word] * likeness for word, (likeness, _) in hits.items())
                share = weight / sum(self._weights[word] for word in set(words))
                asked_as = frozenset(word for _, others in hits.values() for word in others)
                sure = {word for word, (likeness, _) in hits.items() if likeness >= SURE}
                score = weight * (0.5 + share)
                links.append(ColumnLink(name, score, asked_as, sure == set(words), bool(sure)))
        return sorted(links, key=lambda link: -link.score)


def word_likeness(header: str, asked: str) -> float:
    if header == asked:
        return 1.0
    if not (header.isalpha() and asked.isalpha()):
        return 0.0
    shorter = min(len(header), len(asked))
    common = Prefix.similarity(header, asked)
    if common >= 4 and common >= shorter - 2:
        return SURE
    if shorter >= 5 and OSA.distance(header, asked, score_cutoff=1) <= 1:
        return 0.7
    if common == len(header) >= 3 or (len(asked) >= 4 and header.endswith(asked)):
        return 0.5
    if 2 <= len(header) <= 4 and common and len(asked) > len(header) and _abbreviates(header, asked):
        return 0.3
    return 0.0


def _abbreviates(short: str, word: str) -> bool:
    """As "qty" does "quantity": the same letters in order, with the vowels gone."""
    letters = iter(word)
    return not set(short[1:]) & set("aeiou") and all(letter in letters for letter in short)
