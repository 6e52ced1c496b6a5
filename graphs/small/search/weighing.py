"""The search as a judge of the values that other attempts find."""

import math
from dataclasses import dataclass, replace
from typing import Self

from graphs.agreement import Group
from graphs.candidate import Candidate, Check
from graphs.replies import MODEL_FOUND_NOTHING
from graphs.sameness import same_value
from graphs.small.checks.absence import EMPTY_CELLS
from graphs.small.lacking.suspicion import Suspicion
from graphs.small.search.doubts import doubts_about, ignored_cues, loose_words
from graphs.small.search.ranking import Ranking, Reading
from graphs.small.traces.excerpt import READ_BY_MODEL

CHECK = "likely"
# The least probability at which a value may be verified. See docs/small-models.md.
LIKELY, LIKELY_IF_MID_SIZED = 0.6, 0.2
# The chance that a value which no query gives is the answer, when the answer is beyond the queries.
GUESS = 0.1
# The share of its probability that a query keeps when it ignores a cue. The rest goes to `beyond`.
KEPT_IF_CUE_IGNORED = 0.25
# How much likelier a value is for having been found by another method than the search.
ODDS_IF_CLEAN, ODDS_IF_DOUBTED, ODDS_IF_FAULTY = 15.0, 5.0, 1.5
ODDS_IF_WRITTEN_TWICE = 4.0
_OWN_CHECKS = (CHECK, "whole_question")
# Against a mid-sized model, these cry wolf. The search's probability does their work.
_WORD_CHECKS = ("named_numbers", "named_columns", "operation", "all_words")


@dataclass(frozen=True)
class SearchResult:
    """What the search makes of one question."""

    ranking: Ranking
    readings: list[Reading]
    beyond: float
    lacking: float
    names_something_absent: bool
    suspicion: Suspicion
    is_mid_sized: bool = False
    """Of the model whose values it judges, which then has more of a say than a small one."""

    @classmethod
    def of(cls, ranking: Ranking, names_something_absent: bool, suspicion: Suspicion) -> Self:
        cues = ranking.wording.cues
        wants_groups = cues.wants_table and not cues.item_count
        readings = [
            replace(reading, likelihood=reading.likelihood * KEPT_IF_CUE_IGNORED)
            if ignored_cues(reading.query, ranking.wording)
            else reading
            for reading in ranking.readings()
            if not wants_groups or isinstance(reading.value, dict)
        ]
        readings.sort(key=lambda reading: -reading.likelihood)
        lacking = ranking.shares()[-1]
        beyond = max(1 - lacking - sum(reading.likelihood for reading in readings), 0.0)
        return cls(ranking, readings, beyond, lacking, names_something_absent, suspicion)

    @property
    def picks_one_cell(self) -> bool:
        return any(
            best.query.operations == ("cell",) and best.query.term.compute()[1] == "one row"
            for best in self.readings[:1]
        )

    def unsure_of_lacking(self) -> Self:
        return replace(self, beyond=self.beyond + self.lacking, lacking=0.0)

    def reading_of(self, candidate: Candidate) -> Reading | None:
        return next((r for r in self.readings if same_value(r.value, candidate.value)), None)

    def likelihood(self, candidate: Candidate) -> float:
        if not candidate.lacking:
            return sum(r.likelihood for r in self.readings if same_value(r.value, candidate.value))
        # A weak model's filter may match nothing by its own fault, but an absent name is a fact.
        if self.names_something_absent:
            return 1.0
        if self.is_mid_sized and candidate.lacking == MODEL_FOUND_NOTHING:
            return ODDS_IF_CLEAN * max(self.lacking, self.suspicion.odds, GUESS * self.beyond)
        # Two signs that are weak alone: a suspect word, and an attempt that looked for something in vain.
        is_twofold = self.suspicion.is_notable and candidate.lacking != EMPTY_CELLS
        return max(self.lacking, ODDS_IF_CLEAN * self.suspicion.odds * is_twofold)

    def is_likely(self, candidate: Candidate) -> bool:
        is_written = candidate.method != "search" and candidate.route != "trace"
        is_read = any(check.name == READ_BY_MODEL and check.passed for check in candidate.checks)
        # Of yes and no, both are often that likely.
        counts = self.is_mid_sized and (is_written or is_read) and candidate.type != "boolean"
        least = LIKELY_IF_MID_SIZED if counts else LIKELY
        return self.likelihood(candidate) >= least

    def checked(self, candidate: Candidate) -> Candidate:
        if candidate.lacking:
            return candidate
        detail = (
            f"The query search gives this value a probability of {min(self.likelihood(candidate), 0.99):.2f}."
        )
        checks = [Check(CHECK, self.is_likely(candidate), detail, "limit")]
        doubts = [self.suspicion.reason] * self.suspicion.is_notable
        if reading := self.reading_of(candidate):
            doubts += doubts_about(reading.query, self.ranking)
            if not (self.is_mid_sized and self.suspicion.is_ruled_out):
                doubts += loose_words(reading.query, self.ranking)
        if reading or doubts:
            checks.append(Check.of("whole_question", "limit", *doubts[:2]))
        if self.is_mid_sized and candidate.method != "search":
            kept = tuple(check for check in candidate.checks if check.name not in _WORD_CHECKS)
            candidate = replace(candidate, checks=kept)
        return candidate.with_checks(*checks)

    def weight(self, group: Group) -> float:
        """A value's probability, raised by the best attempt of each other method that gave it."""
        if group[0].lacking:
            return max(map(self.likelihood, group))
        odds: dict[str, float] = {}
        written = set()
        for candidate in (member for member in group if member.method != "search"):
            doubted = any(check.name not in _OWN_CHECKS for check in candidate.failed())
            sound = candidate.program and candidate.is_sound
            own = ODDS_IF_FAULTY if not sound else ODDS_IF_DOUBTED if doubted else ODDS_IF_CLEAN
            method = "trace" if candidate.route == "trace" else "code"
            odds[method] = max(odds.get(method, 0), own)
            written |= {candidate.route} if sound and method == "code" else set()
        twice = ODDS_IF_WRITTEN_TWICE if self.is_mid_sized and len(written) > 1 else 1.0
        is_too_little = self.ranking.wording.cues.wants_table and all(c.type != "table" for c in group)
        guessed = 0.0 if is_too_little else GUESS * self.beyond
        return (self.likelihood(group[0]) + guessed) * math.prod(odds.values()) * twice
