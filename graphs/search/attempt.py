"""The search as an attempt at a question, and as a judge of the values that other attempts find."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, replace

from graphs.candidate import Candidate, Check, Program
from graphs.coding.attempt import try_program
from graphs.context import Context
from graphs.language import lexicon
from graphs.question import Question
from graphs.search.ranking import Ranking, Reading, rank
from graphs.search.scoring import fitted_weights
from graphs.search.wording import places
from graphs.study import Study
from graphs.values import same_value, value_text
from tabular.words import stem

ROUTE = "query"
CHECK = "likely"
# The least probability at which a value may be verified. See docs/search.md for how it was chosen.
LIKELY = 0.7
# The chance that a value which no query gives is the answer, when the answer is beyond the queries.
GUESS = 0.1
SURELY_LACKING = 0.8
MAX_UNKNOWN_WORDS = 2

# A cue that no header, cell or condition accounts for needs one of these operations.
_PROVIDERS: dict[tuple[str, ...], set[str]] = {
    ("streak", "future", "why", "at least", "at most", "except"): set(),
    ("not",): {"none"},
    ("mean",): {"mean"},
    ("median",): {"median"},
    ("spread",): {"std"},
    ("minus", "difference"): {"minus", "gap", "range", "margin", "change"},
    ("ratio",): {"ratio"},
    ("max", "min", "extreme"): {"rank", "range", "most"},
    ("more", "less"): {"rank", "gap", "compares", "margin", "change", "ratio"},
}


@dataclass(frozen=True)
class Survey:
    """What the search makes of one question."""

    ranking: Ranking
    readings: list[Reading]
    beyond: float
    lacking: float

    def likelihood(self, candidate: Candidate) -> float:
        if candidate.lacking:
            return self.lacking
        return sum(
            reading.likelihood for reading in self.readings if same_value(reading.value, candidate.value)
        )

    def checked(self, candidate: Candidate) -> Candidate:
        if candidate.lacking or any(check.name == CHECK for check in candidate.checks):
            return candidate
        likelihood = self.likelihood(candidate)
        detail = f"The query search gives this value a probability of {min(likelihood, 0.99):.2f}."
        return candidate.with_checks(Check(CHECK, likelihood >= LIKELY, detail, repairable=False))

    def weighed(self, candidate: Candidate) -> Candidate:
        return replace(self.checked(candidate), prior=self.likelihood(candidate) + GUESS * self.beyond)


async def survey_of(context: Context, question: Question, study: Study) -> Survey | None:
    """None where the search doesn't apply."""
    known = context.table(study.tables[0].table)

    def search() -> Survey | None:
        ranking = rank(question.text, known, study, fitted_weights(), with_totals=known is context.tables[0])
        return Survey(ranking, ranking.readings(), *ranking.shares()[-2:]) if ranking else None

    # It reads one question against one table.
    return None if question.earlier or study.spans_tables else await asyncio.to_thread(search)


async def best_query(context: Context, question: Question, study: Study, survey: Survey) -> Candidate | None:
    """Runs the likeliest query in the sandbox like any program, and enters it in the journal."""
    if survey.lacking >= SURELY_LACKING and (unknown := survey.ranking.unknown_words):
        reason = f"Nothing in the table is about {' '.join(unknown[:4])!r}."
        context.journal.step("search", reason)
        return context.journal.keep(Candidate("search", ROUTE, lacking=reason))
    if not survey.readings:
        context.journal.step("search", "No query fits the question.")
        return None
    best, table = survey.readings[0], study.tables[0].table
    code = f"df = tables[{table!r}]\n" * (table != context.tables[0].name) + best.query.term.code
    attempt = await try_program(context, question, study, Program("pandas", code), "search", ROUTE)
    others = "".join(
        f" Next, at {r.likelihood:.2f}: {value_text(r.value)[:80]}." for r in survey.readings[1:2]
    )
    context.journal.step("search", f"{code}\n{attempt.summary[:200]}, at {best.likelihood:.2f}.{others}")
    if attempt.candidate is None:
        return None
    doubts = list(_doubts(best, survey.ranking))
    own = Check("whole_question", not doubts, " ".join(doubts[:2]) or None, repairable=False)
    return context.journal.keep(attempt.candidate.with_checks(own))


def _doubts(reading: Reading, ranking: Ranking) -> Iterator[str]:
    """What no probability makes up for."""
    yield from reading.query.guesses
    wording = ranking.wording
    done = {word for operation in reading.query.operations for word in operation.split()}
    for cues, providers in _PROVIDERS.items():
        for at in places(reading.query.left_over & wording.cued(*cues) & ~wording.in_caption):
            if not done & providers:
                yield f"The query doesn't take up {wording.tokens[at].text!r}."
    unknown = [word for word in ranking.unknown_words if stem(word) not in lexicon.ABOUT_ANY_TABLE]
    if len(unknown) > MAX_UNKNOWN_WORDS:
        yield f"The table says nothing of these words of the question: {', '.join(unknown)}."
