"""The stretches of a question that may name cells of text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler

from graphs.small.language.words import likeness
from graphs.small.search.fields import Field, Source
from graphs.small.search.tokens import keys_of, sense_of
from graphs.small.search.wording import Wording, places, span
from tabular.value_links import ValueLink

MAX_SCATTERED = 3
MAX_REPEATS = 3
LONG_RUN = 5
LOOK_ALIKE = 0.88


@dataclass(frozen=True)
class Mention:
    field: Field
    codes: tuple[int, ...]
    words: int
    kind: str
    """`whole` cells, a `part` of them, or words `scattered` through one."""
    share: float
    """How much of the shortest such cell the words are."""
    guess: str = ""
    """`synonym`, `form` or `slip`, where some word isn't the cell's own."""


class Mentions:
    def __init__(self, wording: Wording, source: Source, in_headers: int) -> None:
        self._wording = wording
        self._keys = [token.key for token in wording.tokens]
        self._guesses: dict[int, str] = {}
        known = set(source.vocabulary)
        for at in places(wording.plain & ~wording.numbers & ~in_headers):
            if self._keys[at] not in known:
                self._guess(at, source.vocabulary)

    def _guess(self, at: int, vocabulary: list[str]) -> None:
        key = self._keys[at]
        if (sense := sense_of(key)) != key and sense in vocabulary:
            self._keys[at], self._guesses[at] = sense, "synonym"
        elif len(key) > 3 and (
            near := process.extractOne(
                key, vocabulary, scorer=JaroWinkler.similarity, score_cutoff=LOOK_ALIKE
            )
        ):
            is_form = likeness(near[0], key) and (key.startswith(near[0]) or near[0].startswith(key))
            self._keys[at], self._guesses[at] = near[0], "form" if is_form else "slip"

    def in_field(self, field: Field) -> Iterator[Mention]:
        hits: dict[int, int] = defaultdict(int)
        for at in places(self._wording.telling):
            for code in field.codes_by_key.get(self._keys[at], ()):
                hits[code] |= 1 << at
        holders: dict[int, set[int]] = defaultdict(set)
        scattered = []
        for code, words in hits.items():
            runs = self._runs(field.keys[code], words)
            for run in runs:
                holders[run].add(code)
            if all(words & ~run & self._wording.plain for run in runs):
                scattered.append((code, words))
        for run, codes in holders.items():
            size = run.bit_count()
            longer = (more for other, more in holders.items() if other & run == run)
            every = codes.union(*longer)
            if whole := [code for code in codes if len(field.keys[code]) == size]:
                yield self._mention(field, whole, run, "whole", 1.0)
            if len(whole) < len(every):
                share = size / min(len(field.keys[code]) for code in every if code not in whole)
                yield self._mention(field, list(every), run, "part", share)
        shares = {
            (code, words): len({self._keys[at] for at in places(words)}) / len(set(field.keys[code]))
            for code, words in scattered
        }
        fullest = sorted(shares, key=lambda found: -found[1].bit_count() - shares[found])
        for code, words in fullest[:MAX_SCATTERED]:
            yield self._mention(field, [code], words, "scattered", shares[code, words])

    def _runs(self, cell: Sequence[str], words: int) -> set[int]:
        """The longest stretches of the question that stand in the cell word for word."""
        keys = self._keys
        runs: set[int] = set()
        for at in places(words):
            if any(run >> at & 1 and run.bit_count() > LONG_RUN for run in runs):
                continue
            for own in islice((own for own, key in enumerate(cell) if key == keys[at]), MAX_REPEATS):
                left = right = 0
                while min(at, own) > left and keys[at - left - 1] == cell[own - left - 1]:
                    left += 1
                while min(len(keys) - at, len(cell) - own) > right and keys[at + right] == cell[own + right]:
                    right += 1
                run = span(at - left, at + right)
                if left + right < len(cell):
                    # "The" or "of" at the edge of a part matches by chance.
                    telling = run & self._wording.telling
                    run &= span((telling & -telling).bit_length() - 1, telling.bit_length())
                runs.add(run)
        return {run for run in runs if not any(other != run and other & run == run for other in runs)}

    def _mention(self, field: Field, codes: list[int], words: int, kind: str, share: float) -> Mention:
        guess = max(
            (self._guesses.get(at, "") for at in places(words)), key=["", "form", "synonym", "slip"].index
        )
        return Mention(field, tuple(sorted(codes)), words, kind, share, guess)

    def from_links(self, field: Field, links: Sequence[ValueLink]) -> Iterator[Mention]:
        """What the parsed found beyond this: initials, and cells of columns too large to search here."""
        asked = [token.key for token in self._wording.tokens]
        for link in links:
            if link.column != field.name or (field.texts and link.match != "initials"):
                continue
            keys = list(keys_of(link.phrase))
            start = next(
                (at for at in range(len(asked)) if keys and asked[at : at + len(keys)] == keys), None
            )
            if start is not None and (code := field.code_of(link.value)) >= 0:
                guess = {"initials": "synonym", "spelling": "slip"}.get(link.match, "")
                kind, share = ("part", 0.5) if link.match == "part" else ("whole", 1.0)
                yield Mention(field, (code,), span(start, start + len(keys)), kind, share, guess)
