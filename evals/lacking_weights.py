"""Fits graphs/small/lacking/weights.json: which word of a question, if any, names what its table lacks.

It learns from evals/sets/teaching, and from benchmarks' questions, which their tables can all answer.
"""

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evals.local_tables import known_table
from evals.log_linear import Example, TableQuestions, examples_from, fit_and_save
from evals.questions import Item, load_items, sample
from evals.search_weights import answer_key, gold_keys
from graphs.question import Question
from graphs.small.lacking.suspects import Suspects
from graphs.small.lacking.suspicion import HOLDS_ALL, WEIGHTS_FILE
from graphs.small.parsing import parse_question
from graphs.small.search.attempt import is_a_report, rankings_for
from graphs.small.search.ranking import Ranking
from graphs.small.search.scoring import Features
from graphs.small.search.tokens import keys_of

TEACHING = Path(__file__).with_name("sets") / "teaching" / "questions.jsonl"
BENCHMARK_QUESTIONS = 450
# The worth of declining a question that has an answer, where the search would have got it wrong.
SPARED_A_MISTAKE = 0.3


def main(benchmarks: Sequence[Path], teaching: Path = TEACHING, tables: Path | None = None) -> None:
    """`tables` is a folder in which to keep the tables as they were read, for the next fit."""
    questions = {file: sample(load_items(file), BENCHMARK_QUESTIONS, 0) for file in benchmarks}
    with tempfile.TemporaryDirectory() as scratch:
        examples = examples_from(
            {teaching: load_items(teaching), **questions}, tables or Path(scratch), _examples
        )
    # So that no weight is about a benchmark's subjects.
    taught = {name for e in examples if e.benchmark == teaching.parent.name for name in e.names}
    fit_and_save(examples, examples, taught.__contains__, WEIGHTS_FILE)


def _examples(group: TableQuestions) -> list[Example]:
    file, store, items = group
    known, found = known_table(file, store, items[0]), []
    if items[0].answer is None:  # A benchmark's file names say nothing, and ours may state a year.
        known = replace(known, name=Path(items[0].table).stem)
    for item in items:
        parsed = parse_question(Question(item.question, item.task), [known])
        if rankings := rankings_for(parsed, known, with_totals=True):
            ranking = rankings.owned
            suspects = Suspects(ranking, parsed, known, is_report=is_a_report(known)).features_by_place()
            credit = _credit(item, ranking, list(suspects))
            if any(credit):
                outcomes = [(Features({}, names),) for names in (*suspects.values(), [HOLDS_ALL])]
                found += [Example.of(file.parent.name, item.table, outcomes, credit, [])] * bool(suspects)
    return found


def _credit(item: Item, ranking: Ranking, places: list[int]) -> list[float]:
    """For each suspect word, and then for the table's holding all that is needed."""
    if item.unanswerable:
        missing = keys_of(item.missing or item.question)
        return [*(float(ranking.wording.tokens[at].key in missing) for at in places), 0.0]
    mistaken = 1.0
    for best in ranking.readings()[:1]:
        is_right = answer_key(best.value) in set(gold_keys(item))
        mistaken -= best.likelihood if item.answer is None else is_right
    return [*[SPARED_A_MISTAKE * mistaken] * len(places), 1.0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path, nargs="*", help="Training splits, each in its own folder.")
    main(parser.parse_args().benchmarks)
