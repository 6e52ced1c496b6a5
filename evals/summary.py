"""The figures of one run, or of several pooled."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, median
from typing import Self

from pydantic import BaseModel

from evals.errors import EvalError
from evals.results import Cost, Options, Result, RunFolder
from evals.scoring.scorers import SCORERS, score, scorer_name

STATUSES = ("verified", "unverified", "ambiguous", "unanswerable", "failed request")
_KINDS = {bool: "boolean", int: "number", float: "number", str: "text", list: "list", dict: "table"}
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class ScoredRun:
    folder: RunFolder
    options: Options
    results: list[Result]

    @classmethod
    def load(cls, folder: RunFolder, scorer: str | None = None) -> Self:
        """The saved answers under today's rules."""
        options, results = folder.options(), folder.results()
        if not results:
            raise EvalError(f"{folder.path} holds no results yet.")
        options.scorer = scorer_name(options.questions, scorer or options.scorer)
        for result in results:
            result.verdict = score(options.scorer, result.item, result.answer, result.judgement)
        return cls(folder, options, results)


class Rate(BaseModel):
    """A proportion with its Wilson 95% interval."""

    count: int
    total: int
    rate: float
    low: float
    high: float

    @classmethod
    def of(cls, outcomes: Iterable[object]) -> Self:
        hits = [bool(outcome) for outcome in outcomes]
        count, total = sum(hits), len(hits)
        centre = (count + _Z**2 / 2) / (total + _Z**2)
        reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
        return cls(
            count=count,
            total=total,
            rate=count / total,
            low=max(0, centre - reach),
            high=min(1, centre + reach),
        )

    def __str__(self) -> str:
        return f"{self.rate:.1%} ({self.count}/{self.total}; {self.low:.0%} to {self.high:.0%})"


class StatusFigures(BaseModel):
    share: Rate
    precision: Rate


class MeanCost(BaseModel):
    """For a question that got an answer. There are no timings where any reply came from the cache."""

    llm_calls: float
    new_input_tokens: float
    cached_input_tokens: float
    output_tokens: float
    seconds: float | None
    median_seconds: float | None


class RunFigures(BaseModel):
    folder: str
    options: Options
    accuracy: Rate
    official: Rate | None


class Summary(BaseModel):
    runs: list[RunFigures]
    models: list[str]
    accuracy: Rate
    official: Rate | None
    """None unless every question has an official rule."""
    conventions: dict[str, int]
    judged: Rate | None
    judges: list[str]
    unclear_judgements: int
    rouge_l: float | None
    macro_f1: float | None
    by_type: dict[str, Rate]
    by_status: dict[str, StatusFigures]
    unanswerable_reasons: dict[str, int]
    per_question: MeanCost | None
    failed_requests: int
    programs_rerun: int
    program_mismatches: int
    notes: list[str]


def summarise(runs: Sequence[ScoredRun]) -> Summary:
    results = [result for run in runs for result in run.results]
    answers = [result.answer for result in results if result.answer]
    judgements = [result.judgement for result in results if result.judgement]
    overlaps = [result.verdict.rouge_l for result in results if result.verdict.rouge_l is not None]
    statuses = _grouped(results, status_of)
    return Summary(
        runs=[
            RunFigures(
                folder=run.folder.path.name,
                options=run.options,
                accuracy=_accuracy(run.results),
                official=_official(run.results),
            )
            for run in runs
        ],
        models=sorted({answer.usage.model for answer in answers}),
        accuracy=_accuracy(results),
        official=_official(results),
        conventions=Counter(name for result in results for name in result.verdict.conventions),
        judged=Rate.of(judgement.agrees for judgement in judgements) if judgements else None,
        judges=sorted({judgement.model for judgement in judgements}),
        unclear_judgements=sum(judgement.agrees is None for judgement in judgements),
        rouge_l=fmean(overlaps) if overlaps else None,
        macro_f1=_macro_f1(results),
        by_type={kind: _accuracy(group) for kind, group in _grouped(results, type_of).items()},
        by_status={
            status: StatusFigures(
                share=Rate.of(status_of(result) == status for result in results),
                precision=_accuracy(statuses[status]),
            )
            for status in STATUSES
            if status in statuses
        },
        unanswerable_reasons=Counter(answer.reason for answer in answers if answer.reason),
        per_question=_mean_cost([answer.usage for answer in answers]) if answers else None,
        failed_requests=len(results) - len(answers),
        programs_rerun=sum(result.rerun is not None for result in results),
        program_mismatches=sum(result.rerun in ("different", "failed") for result in results),
        notes=list(dict.fromkeys(note for run in runs for note in _notes(run))),
    )


def status_of(result: Result) -> str:
    return result.answer.status if result.answer else "failed request"


def type_of(result: Result) -> str:
    """The file's word for it, or else the gold's kind."""
    return result.item.type or _KINDS.get(type(result.item.answer), "empty")


def _grouped(results: Iterable[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return dict(sorted(groups.items(), key=lambda pair: (-len(pair[1]), pair[0])))


def _accuracy(results: Sequence[Result]) -> Rate:
    return Rate.of(result.verdict.right for result in results)


def _official(results: Sequence[Result]) -> Rate | None:
    verdicts = [result.verdict.official for result in results]
    return None if None in verdicts else Rate.of(verdicts)


def _macro_f1(results: Sequence[Result]) -> float | None:
    """Over true and false, where every item is a claim. No answer is a miss of the gold's label."""
    if not all(result.item.task == "verify" and isinstance(result.item.answer, bool) for result in results):
        return None
    scores = []
    for label in (True, False):
        golds = [result for result in results if result.item.answer is label]
        hits = sum(result.verdict.right for result in golds)
        false_alarms = sum(
            r.item.answer is not label and bool(r.answer and r.answer.value is label) for r in results
        )
        if golds or false_alarms:
            scores.append(2 * hits / (len(golds) + hits + false_alarms))
    return fmean(scores)


def _mean_cost(costs: Sequence[Cost]) -> MeanCost:
    seconds = None if any(cost.replayed_calls for cost in costs) else [cost.seconds for cost in costs]
    return MeanCost(
        llm_calls=fmean(cost.llm_calls for cost in costs),
        new_input_tokens=fmean(cost.input_tokens - cost.cached_input_tokens for cost in costs),
        cached_input_tokens=fmean(cost.cached_input_tokens for cost in costs),
        output_tokens=fmean(cost.output_tokens for cost in costs),
        seconds=fmean(seconds) if seconds else None,
        median_seconds=median(seconds) if seconds else None,
    )


def _notes(run: ScoredRun) -> list[str]:
    name, notes = run.options.scorer, []
    if SCORERS[name].official == "none":
        notes.append(f"The {name} scorer is ours: there is no official rule.")
    if SCORERS[name].official == "judge" and not all(result.judgement for result in run.results):
        notes.append(f"The official rule of {name} needs --judge. Answers not judged got the default scorer.")
    if any(result.answer and result.answer.usage.replayed_calls for result in run.results):
        notes.append("Some replies came from the reply cache, so there are no timings.")
    return notes
