"""Works out the likeliest queries, and how likely each of their values is to be the answer."""

import heapq
import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphs.known_table import KnownTable
from graphs.small.language.lexicon import ABOUT_ANY_TABLE
from graphs.small.parsing import ParsedQuestion
from graphs.small.search.claims import ClaimForms
from graphs.small.search.fields import Field, source_of
from graphs.small.search.matching import Matching, Query
from graphs.small.search.questions import QuestionForms
from graphs.small.search.scoring import Features, Weights, band
from graphs.small.search.tokens import keys_of
from graphs.small.search.wording import Wording, places, union
from graphs.words import YEARS
from tabular.table import Frame
from tabular.words import stem

MAX_ROWS = 1_000_000
MAX_WORDS = 70
MAX_WORKED = 150
# Fewer queries are worked out on a long table, down to this.
MIN_WORKED = 25
WORKED_ROWS = 2_000_000


class Worked(NamedTuple):
    query: Query
    value: Any
    features: tuple[Features, ...]
    score: float


@dataclass(frozen=True)
class Reading:
    query: Query
    """The likeliest of those that give the value."""
    value: Any
    likelihood: float


@dataclass(frozen=True)
class Ranking:
    wording: Wording
    worked: list[Worked]
    beyond: Features
    """For the chance that the table holds the answer, and none of these queries gives it."""
    lacking: Features
    """For the chance that the table doesn't hold it."""
    unknown: int
    """The words that are no cue, and stand in no header, cell or caption."""
    in_headers: int
    in_labels: int
    """The words that several headings of rows share, as "region" in "North region"."""
    kinds: list[str]
    """What each word is to the table."""
    displacing: int
    """The words that stand where a cell or header has another, as "Lane" where it has "Oak Court"."""

    def shares(self) -> list[float]:
        """The probability of each worked query, then of `beyond` and of `lacking`."""
        scores = [*(worked.score for worked in self.worked), self.beyond.score, self.lacking.score]
        top = max(scores)
        odds = [math.exp(score - top) for score in scores]
        total = sum(odds)
        return [odd / total for odd in odds]

    def readings(self) -> list[Reading]:
        """One for each value, the likeliest first."""
        found: dict[Hashable, Reading] = {}
        for worked, share in sorted(zip(self.worked, self.shares(), strict=False), key=lambda pair: -pair[1]):
            earlier = found.get(key := _identity(worked.value), Reading(worked.query, worked.value, 0.0))
            found[key] = Reading(earlier.query, earlier.value, earlier.likelihood + share)
        return sorted(found.values(), key=lambda reading: -reading.likelihood)


def rank(
    parsed: ParsedQuestion, known: KnownTable, weights: Weights, *, with_totals: bool, most: int = MAX_WORKED
) -> Ranking | None:
    """None where the table or the question is too long to search."""
    rows = known.table.data.num_rows
    wording = Wording(parsed.text, parsed.cues, f"{known.caption or ''} {known.name}")
    if not (0 < rows <= MAX_ROWS and 0 < len(wording.tokens) <= MAX_WORDS):
        return None
    frames: list[Frame] = ["df", "totals"] if with_totals and known.table.totals.num_rows else ["df"]
    links = parsed.links_to(known.name).values
    matchings = [Matching(wording, source_of(known.contents, frame), links, weights) for frame in frames]
    queries = (query for matching in matchings for query in _queries(matching))
    best = heapq.nlargest(
        max(min(most, WORKED_ROWS // rows), MIN_WORKED), queries, key=lambda query: query.score
    )
    worked = [found for query in best if (found := _work_out(query, matchings[0]))]
    unknown = sum(
        1 << at
        for at in places(wording.plain & ~wording.in_caption & ~wording.numbers)
        if all(matching.kinds[at].startswith("unknown") for matching in matchings)
        if stem(wording.tokens[at].text) not in ABOUT_ANY_TABLE
    )
    shared = (m for m in matchings[0].mentions if len(m.codes) > 1)
    in_labels = union(mention.words for mention in shared if _heads_rows(mention.field, known))
    beyond, lacking = (_no_query(matchings, name) for name in ("beyond", "lacking"))
    kinds = [_knowing(matchings, at).kinds[at] for at in range(len(wording.tokens))]
    displacing = union(matching.displacing for matching in matchings)
    return Ranking(
        wording, worked, beyond, lacking, unknown, matchings[0].in_headers, in_labels, kinds, displacing
    )


def _knowing(matchings: list[Matching], at: int) -> Matching:
    """The first frame that holds this word, if any does."""
    return next((m for m in matchings if not m.kinds[at].startswith("unknown")), matchings[0])


def _heads_rows(field: Field, known: KnownTable) -> bool:
    labels = [name for name, column in known.contents.columns.items() if column.role == "label"]
    return field.name in labels[:-1]


def _queries(matching: Matching) -> Iterator[Query]:
    if matching.wording.is_claim or matching.wording.ask == "choice":
        yield from ClaimForms(matching).queries()
    if not matching.wording.is_claim:
        yield from QuestionForms(matching).queries()


def _work_out(query: Query, matching: Matching) -> Worked | None:
    value, note = query.term.compute()
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    operation, kind, ask = query.operations[-1], _kind(value, matching.wording), matching.wording.ask
    names = [
        f"{operation} gives {kind}",
        f"{ask} gets {kind}",
        f"{operation} from {note}",
        f"{ask} from {note}",
    ]
    if isinstance(value, bool):
        loose = query.left_over & matching.wording.plain & ~matching.wording.in_caption
        names += [f"{operation} gives {kind} from {note}", f"{kind} with {min(loose.bit_count(), 3)} left"]
    elif matching.wording.cues.item_count:
        names.append(
            f"items as asked {isinstance(value, list) and len(value) == matching.wording.cues.item_count}"
        )
    elif matching.wording.focus:
        head = matching.wording.tokens[matching.wording.focus.bit_length() - 1]
        names += [f"plural {head.text.endswith('s')} gets {kind}|{ask}", f"'{head.key} gets {kind}"]
    if not isinstance(value, bool | list | dict):
        keys = keys_of(f"{value:.12g}" if isinstance(value, float) else str(value)[:200])
        if keys and set(keys) <= {token.key for token in matching.wording.tokens}:
            names.append(f"value is given|{bool(matching.wording.cued('or'))} {isinstance(value, str)}")
    features = matching.features(*names)
    return Worked(query, value, (*query.features, features), query.score + features.score)


def _kind(value: Any, wording: Wording) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict | list):
        return "table" if isinstance(value, dict) else f"list {band(len(value), 4, 9)}"
    if isinstance(value, str):
        return "sign" if not any(map(str.isalnum, value)) else "digits" if value[:1].isdigit() else "text"
    if value in (0, 1, 100):
        return str(int(value))
    if value < 0 or value in YEARS:
        return "negative" if value < 0 else "year"
    size = "small" if value < 100 else "large"
    form = "whole" if value == int(value) else "fraction"
    return f"{size} {form}{' for percent' * bool(wording.cued('share'))}"


def _no_query(matchings: list[Matching], name: str) -> Features:
    """Every query pays for the words that it leaves over, so these rest on the words too."""
    wording = matchings[0].wording
    names = ["", wording.ask, matchings[0].source.frame + f" {len(wording.tokens) // 6}"]
    for at in places(wording.telling):
        matching = _knowing(matchings, at)
        features = matching.word_features(at)
        # A cue that a cell or a header holds may be no cue at all.
        if wording.tokens[at].cue and matching.kinds[at].startswith(("cell", "header")):
            features = [matching.kinds[at]]
        names += [*features, f"{features[0]}|{wording.is_claim}"]
        if matching.kinds[at].startswith("unknown") and not wording.tokens[at].cue:
            names += [f"{features[0]} after {wording.before(1 << at)}", f"{features[0]}|{wording.ask}"]
    return matchings[0].features(*(f"{name}|{sign}" for sign in names))


def _identity(value: Any) -> Hashable:
    if isinstance(value, dict):
        return repr(value["rows"])
    if isinstance(value, list):
        return frozenset(Counter(map(_identity, value)).items())
    if isinstance(value, bool):
        return value, "truth"  # True would otherwise equal 1.
    return float(f"{value:.12g}") if isinstance(value, float) else value
