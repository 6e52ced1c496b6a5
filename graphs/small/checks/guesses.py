"""A small model repeats its guesses, so its program is trusted only as far as the words bear it out."""

from collections import Counter
from collections.abc import Iterator

from graphs.small.checks.names import is_invented
from graphs.small.checks.outcome import ParsedOutcome
from graphs.small.language.cues import YES_OR_NO_CELLS
from tabular.words import fold, stem

# One is allowed for what the rows are, which tables seldom say: "how many patients ...".
MAX_UNEXPLAINED_WORDS = 1


def guesses_in(outcome: ParsedOutcome) -> Iterator[str]:
    if outcome.searched:
        return
    yield from _guessed_columns(outcome)
    yield from _unexplained_words(outcome)
    if not outcome.compiled:
        yield from _guessed_conditions(outcome)
        yield from _ignored_cues(outcome)


def _guessed_columns(outcome: ParsedOutcome) -> Iterator[str]:
    for links in outcome.links:
        contents, used = outcome.table(links.table).contents, outcome.columns_by_table[links.table]
        pointed_at = {link.column for link in links.columns} | {link.column for link in links.values}
        pointed_at |= {*contents.row_names[:1], *(n for n in used if contents.columns[n].role == "label")}
        # A join's key is the service's choice.
        pointed_at |= {
            name for table, read in outcome.columns_by_table.items() if table != links.table for name in read
        }
        if guessed := used - pointed_at:
            yield f"Nothing in the question points at the column {min(guessed)!r}."
        sources = {name for cells in outcome.result.used for name in cells.value_columns}
        if outcome.question.cues.asks_which and not links.focus and not outcome.compiled:
            for name in sources & used:
                if contents.columns[name].type == "number" or any(
                    name in fitting for fitting in links.needed
                ):
                    yield f"The question asks which one, and {name!r} doesn't seem to name it."


def _unexplained_words(outcome: ParsedOutcome) -> Iterator[str]:
    cues = outcome.question.cues
    explained = outcome.words_used | {
        stem(cause) for word, cause in cues.related.items() if word in outcome.words_used
    }
    if outcome.facts.operations & {"largest", "smallest"}:
        explained |= cues.words["rank"]
    for links in outcome.links:
        known, used = outcome.table(links.table), outcome.columns_by_table[links.table]
        explained |= {word for link in links.columns if link.column in used for word in link.words}
        phrases = [link.phrase for link in links.values if link.value in outcome.facts.strings]
        explained |= {
            stem(word) for word in fold(" ".join([known.name, known.caption or "", *phrases])).split()
        }
    if len(left := cues.other_words - explained) > MAX_UNEXPLAINED_WORDS:
        yield f"The program doesn't account for these words of the question: {', '.join(sorted(left))}."


def _guessed_conditions(outcome: ParsedOutcome) -> Iterator[str]:
    cues, tests = outcome.question.cues, outcome.facts.comparisons
    for test in tests:
        implied = fold(str(test.literal)) in YES_OR_NO_CELLS or fold(test.column) in cues.related
        if is_invented(outcome, test) and not implied:
            yield f"Nothing in the question points at the value {test.literal!r}."
    equalities = Counter(test.column for test in tests if test.operator == "==")
    sets_apart = "subtract" in outcome.facts.operations or cues.comparisons
    compares_counts = "count" in outcome.facts.operations and cues.may_rank_by_count
    for column, count in equalities.items():
        if (
            count > 1
            and not compares_counts
            and (outcome.result.type == "boolean" or not (sets_apart or cues.either))
        ):
            yield f"The question gives several values of {column!r}, and how they go together is a guess."


def _ignored_cues(outcome: ParsedOutcome) -> Iterator[str]:
    cues, facts = outcome.question.cues, outcome.facts

    def asks(operation: str) -> bool:
        return bool(cues.words.get(operation, frozenset()) - outcome.words_used)

    signs = {test.operator for test in facts.comparisons}
    equals_a_number = any(test.literal in cues.numbers for test in facts.comparisons)
    is_boolean = outcome.result.type == "boolean"
    denies = "!=" in signs or cues.denies or 0 in facts.numbers or any(fold(s) == "no" for s in facts.strings)
    for ignored, what in (
        (asks("rank") and not facts.operations & {"largest", "smallest", "sort"}, "a ranking"),
        (asks("share") and "scale" not in facts.operations, "a share"),
        (
            cues.comparisons
            and not signs & {"<", "<=", ">", ">="}
            and (equals_a_number or not (is_boolean or cues.numbers)),
            "a comparison",
        ),
        (
            cues.negated and (not denies or (is_boolean and not cues.denies and "!=" not in signs)),
            "a negation",
        ),
        (cues.about_sequence and "shift" not in facts.operations, "the order of the rows"),
    ):
        if ignored:
            yield f"The question speaks of {what}, which the program doesn't show."
