"""One question set against one frame: the columns in play, and the features for each use of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from graphs.small.search.fields import Field, Measure, Source
from graphs.small.search.mentions import Mention, Mentions
from graphs.small.search.scoring import Features, Weights, band
from graphs.small.search.terms import Term
from graphs.small.search.wording import COMPARING, RANKING, Wording, places, start_of, union
from tabular.value_links import ValueLink

MAX_FIELDS = 14
MAX_MENTIONS = 100
MAX_CELLS = 20


class Use(NamedTuple):
    """A piece of a query: the features for it, and the words that it accounts for."""

    features: tuple[Features, ...]
    words: int


class Query(NamedTuple):
    term: Term
    operations: tuple[str, ...]
    features: tuple[Features, ...]
    score: float
    left_over: int
    """The words that no column, cell or number of it accounts for."""
    guesses: tuple[str, ...] = ()


class Matching:
    def __init__(
        self, wording: Wording, source: Source, links: Sequence[ValueLink], weights: Weights
    ) -> None:
        self.wording, self.source, self._weights = wording, source, weights
        self.fits = {field: wording.fit(field) for field in source.fields}
        part_fits = {part: wording.fit(part) for field in source.fields for part in field.parts}
        self.date_parts = [part for part, fit in part_fits.items() if fit.share == 1]
        self.fits |= {part: part_fits[part] for part in self.date_parts}
        self.in_headers = union(fit.words for fit in self.fits.values() if fit.strength > 0.85)
        finder = Mentions(wording, source, self.in_headers)
        mentions = [
            mention
            for field in source.fields
            if field.is_text
            for mention in (*finder.in_field(field), *finder.from_links(field, links))
        ]
        if len(mentions) > MAX_MENTIONS:
            mentions.sort(key=lambda found: (found.kind != "whole", -found.words.bit_count(), -found.share))
        self.mentions: list[Mention] = mentions[:MAX_MENTIONS]
        self._columns: dict[tuple[Field, str], Use] = {}
        self._left: dict[tuple[str, int], Features] = {}
        self._wholes: dict[tuple[tuple[str, ...], int], tuple[tuple[Features, ...], float]] = {}
        self._plain: dict[tuple[str, ...], Features] = {}

    def features(self, *names: str) -> Features:
        if names not in self._plain:
            self._plain[names] = Features(self._weights, names)
        return self._plain[names]

    @cached_property
    def fields(self) -> list[Field]:
        """All of a narrow table's, and the likeliest of a wide one's, in the table's order."""
        mentioned = {mention.field for mention in self.mentions if mention.kind == "whole"}

        def promise(field: Field) -> float:
            fit, names_rows = self.fits[field], {"names rows", "label role"} & set(field.traits)
            return (
                fit.share
                + (fit.words & self.wording.plain).bit_count()
                + (field in mentioned)
                + 2 * bool(names_rows)
            )

        chosen = set(sorted(self.source.fields, key=promise, reverse=True)[:MAX_FIELDS])
        return [field for field in self.source.fields if field in chosen]

    def gain(self, use: Use) -> float:
        """Its own score, and what leaving its words over would have cost."""
        left = sum(self._left_over("", at).score for at in places(use.words & self.wording.telling))
        return sum(features.score for features in use.features) - left

    def likeliest(self, role: str, fields: Iterable[Field], count: int) -> list[Field]:
        return sorted(fields, key=lambda field: -self.gain(self.column(field, role)))[:count]

    def column(self, field: Field, role: str) -> Use:
        """`role` is `out` for the value's column, `key` for a ranking's, `measure` or `test`."""
        if (field, role) not in self._columns:
            names = (f"{role}|{name}" for name in self._column_features(field, role))
            self._columns[field, role] = Use((self.features(*names),), self.fits[field].words)
        return self._columns[field, role]

    def _column_features(self, field: Field, role: str) -> Iterator[str]:
        wording, fit = self.wording, self.fits[field]
        plain = fit.words & wording.plain
        held = f"share {band(fit.share, 0.01, 0.3, 0.5, 0.75, 0.99)}"
        yield from (held, f"strength {band(fit.strength, 0.01, 0.55, 0.85, 0.99)}", *field.traits)
        header = list(
            dict.fromkeys(token.key for level in field.levels for token in level if token.number is None)
        )
        if fit.words:
            yield from (f"before {wording.before(fit.words)}", f"after {wording.after(fit.words)}")
            yield from ["only cues"] * (not plain)
            rivals = [
                other
                for other in self.fits.values()
                if other is not fit and other.words & fit.words == fit.words
            ]
            yield from ["outdone"] * any(
                other.words != fit.words or other.share > fit.share for other in rivals
            )
            yield from ["matched alike"] * any(
                (other.words, other.share) == (fit.words, fit.share) for other in rivals
            )
        if role == "test":
            return
        yield from (f"{wording.ask}|{trait}" for trait in field.traits)
        yield from (f"missing {word}" for word in fit.missing[:6])
        yield f"missing words {band(len(fit.missing), 1, 2, 4, 7)}"
        yield from (f"{wording.ask} misses {word}" for word in fit.missing[-2:])
        yield from ["unnamed level"] * min(fit.unnamed_levels, 3)
        yield f"{wording.ask}|{self.focus_kind(fit.words)}"
        if role == "out":
            yield from (f"{self.focus_kind(fit.words)}|{trait}" for trait in field.traits)
        if wording.cued("share"):
            yield f"percent asked|{'percent' in header or 'percent' in field.traits}"
        # What a header means is learnt word by word: that "who" finds a driver, and "won" a result.
        near = wording.focus if role == "out" else wording.cued(*RANKING, *COMPARING) | wording.plain
        asked = [
            wording.tokens[at].key for at in places(near & ~wording.numbers & ~self.in_cells & ~fit.words)
        ]
        yield from (f"{word}>{own}" for word in (wording.ask, *asked[:6]) for own in header[:4])
        if role == "out":
            yield from (f"{word}>>{trait}" for word in asked for trait in field.traits[:1])

    def focus_kind(self, words: int) -> str:
        focus = self.wording.focus
        if words & focus:
            return "focus head" if words >> focus.bit_length() - 1 & 1 else "in focus"
        where = "elsewhere" if words else "unnamed"
        return f"{where}, focus {'none' if not focus else 'taken' if focus & self.in_headers else 'free'}"

    def direction(self, measure: Measure | None, end: str, field: Field | None = None) -> Features:
        """Whether the ranking words mean this end: the best rank is the least, the oldest date the first."""
        wording = self.wording
        header = [token.key for level in measure.field.levels for token in level][:4] if measure else []
        taken = self.fits[measure.field].words if measure else 0
        kind = f"{measure.kind} {measure.field.traits[0]}" if measure else "count" if field else "place"
        about = [kind, *header] if measure or field else [kind, f"place {self.source.order}"]
        named = "named" if taken & wording.plain else "unnamed"
        cues = wording.cued(*RANKING, *COMPARING)
        names = [] if cues & ~taken else ["ranking word in header"]
        for at in places(cues & ~taken or cues):
            token = wording.tokens[at]
            names += [f"{end}|{word}|{thing}" for word in (token.label, f"'{token.text}") for thing in about]
            names += [f"ranks {named}|{token.label}|{kind}", f"{end}|{token.label}|{bool(measure or field)}"]
        return self.features(*dict.fromkeys(names))

    @cached_property
    def in_cells(self) -> int:
        return union(
            mention.words for mention in self.mentions if mention.kind == "whole" and not mention.guess
        )

    @cached_property
    def displacing(self) -> int:
        """The words beside a part of a cell or header that differ from the way that it goes on."""
        keys = [token.key for token in self.wording.tokens]
        named = self.in_cells | union(fit.words for fit in self.fits.values() if fit.share > 0.99)
        texts = [[token.key for token in level] for field in self.fields for level in field.levels] + [
            list(m.field.keys[code]) for m in self.mentions if m.field.texts for code in m.codes[:MAX_CELLS]
        ]
        held = {pair for text in texts for pair in pairwise(text)}
        opening, closing = {first for first, _ in held}, {second for _, second in held}
        found = 0
        for at, (first, second) in enumerate(pairwise(keys)):
            if (first, second) not in held and self.wording.plain >> at & 3 == 3:
                found |= (first in opening and not named >> at & 1) << at + 1
                found |= (second in closing and not named >> at + 1 & 1) << at
        return found & ~named

    @cached_property
    def kinds(self) -> list[str]:
        """What each word is to the table, which tells how much leaving it out matters."""
        wording = self.wording
        in_parts = union(mention.words for mention in self.mentions)
        in_named = union(fit.words for fit in self.fits.values() if fit.share > 0.85)
        in_loosely = union(fit.words for fit in self.fits.values())
        kinds = []
        for at, token in enumerate(wording.tokens):
            homes = (
                (self.in_cells, "cell"),
                (in_named, "header"),
                (self.in_headers, "in header"),
                (in_parts, "in cell"),
                (in_loosely, "like header"),
            )
            home = next((name for words, name in homes if words >> at & 1), "unknown")
            sort = "cue" if token.cue else "name" if token.capital else "word"
            sort = sort if token.number is None else wording.number_kind(at)
            kinds.append(f"{home} {sort}{' in caption' * (wording.in_caption >> at & 1)}")
        return kinds

    def word_features(self, at: int) -> list[str]:
        wording, kind = self.wording, self.kinds[at]
        token = wording.tokens[at]
        if token.cue:
            return [token.cue, f"{token.cue} {kind}", f"'{token.text}"]
        features = [kind, f"{kind}, in focus"] if wording.focus >> at & 1 else [kind]
        if kind.startswith("unknown") and token.number is None:
            features.append(f"'{token.key}")
        return features

    def _left_over(self, operation: str, at: int) -> Features:
        if (operation, at) not in self._left:
            names = self.word_features(at)
            if not operation and not self.wording.tokens[at].cue:
                names += [
                    f"{self.kinds[at]} after {self.wording.before(1 << at)}",
                    f"{self.kinds[at]}|{self.wording.is_claim}",
                ]
            self._left[operation, at] = self.features(*(f"{operation} left|{name}" for name in names))
        return self._left[operation, at]

    def _tally(self, left: int) -> Features:
        """The first word that is left over tells more than the fifth."""
        loose = left & self.wording.plain & ~self.wording.in_caption
        counts = {"cells": loose & self.in_cells, "headers": loose & self.in_headers, "words": loose}
        counts["numbers"] = loose & self.wording.numbers
        return self.features(*(f"{min(words.bit_count(), 3)} {name} left" for name, words in counts.items()))

    def _operation(self, operation: str) -> Features:
        wording = self.wording
        asked = (
            f"{wording.ask} {token.key}"
            for token in wording.tokens[start_of(wording.focus) :][: bool(wording.focus)]
        )
        return self.features(
            *(f"{operation}|{name}" for name in ("", wording.ask, self.source.frame, *asked))
        )

    def query(
        self, term: Term, operations: tuple[str, ...], *uses: Use, guesses: tuple[str, ...] = ()
    ) -> Query:
        features = tuple(features for use in uses for features in use.features)
        left = self.wording.telling & ~union(use.words for use in uses)
        if (operations, left) not in self._wholes:
            shared = [
                self._left_over(operation, at) for operation in ("", *operations) for at in places(left)
            ]
            shared += [*map(self._operation, operations), self._tally(left)]
            self._wholes[operations, left] = tuple(shared), sum(features.score for features in shared)
        whole, score = self._wholes[operations, left]
        return Query(
            term, operations, features + whole, score + sum([s.score for s in features]), left, guesses
        )

    def use(self, words: int, *names: str) -> Use:
        return Use((self.features(*names),), words)
