"""Are the things that the program looks up the ones that the question names? Each function yields faults."""

from collections.abc import Iterator

from rapidfuzz import fuzz

from graphs.coding.facts import Comparison
from graphs.small.checks.absence import replaced_name
from graphs.small.checks.outcome import ParsedOutcome
from tabular.words import fold

LOOK_ALIKE_SCORE = 80


def stray_filters(outcome: ParsedOutcome) -> Iterator[str]:
    strays = outcome.stray_literals
    matching = {test.column for test in outcome.facts.comparisons if test not in strays}
    for stray in strays:
        is_spare_spelling = stray.column in matching and not outcome.asks_for(stray.literal)
        if not is_spare_spelling:
            yield outcome.describe_stray(stray)
    if (
        outcome.schema_only
        and outcome.found_nothing
        and any(t.operator == "contains" for t in outcome.facts.comparisons)
    ):
        yield "No cell holds the text that the program looks for."
    for test in outcome.facts.comparisons:
        if test.operator == "==" and test.literal == outcome.result.value and is_invented(outcome, test):
            yield f"The program merely looks {test.literal!r} up, which the question doesn't give."


def is_invented(outcome: ParsedOutcome, test: Comparison) -> bool:
    linked = {link.value for links in outcome.links for link in links.values}
    return isinstance(test.literal, str) and test.literal not in linked and not outcome.asks_for(test.literal)


def unused_values(outcome: ParsedOutcome) -> Iterator[str]:
    filtered = {test.column for test in outcome.facts.comparisons} if outcome.question.cues.negated else set()
    for links in outcome.links:
        for phrase in links.required:
            meanings = [link for link in links.values if link.phrase == phrase]
            if not outcome.uses(phrase) and not any(
                outcome.uses(fold(link.value)) or link.column in filtered for link in meanings
            ):
                link = meanings[0]
                yield f"The question names {link.value!r} (in {link.column!r}), but the program omits it."


def guessed_names(outcome: ParsedOutcome) -> Iterator[str]:
    literals = {fold(text) for text in outcome.facts.strings}
    for link in (link for links in outcome.links for link in links.values):
        is_guess = link.match == "spelling" or (link.match == "part" and not outcome.compiled)
        if is_guess and fold(link.value) in literals:
            yield f"No cell is {link.phrase!r}, which was taken to mean {link.value!r}."
    if not outcome.counts_rows:
        yield from (f"The table holds nothing for {year}." for year in outcome.question.absent_years)
    invented = [fold(str(test.literal)) for test in outcome.facts.comparisons if is_invented(outcome, test)]
    for word in outcome.question.cues.other_words - outcome.words_used:
        for text in invented:
            if fuzz.ratio(word, text) >= LOOK_ALIKE_SCORE and not (
                text.startswith(word) or word.startswith(text)
            ):
                yield f"The question says {word!r}, and the program looks up {text!r}."
    if name := replaced_name(outcome):
        yield f"{name!r} is not in the table, and the program looks up something else in its place."
    for name in outcome.question.absent_names:
        if not outcome.uses(fold(name)):
            yield f"{name!r} is not in the table, and the program ignores it."


def rivals(outcome: ParsedOutcome) -> Iterator[str]:
    """Columns and cells that the question's words fit just as well as the ones that were used."""
    for links in outcome.links:
        used, columns = outcome.columns_by_table[links.table], outcome.table(links.table).contents.columns
        filtered = {comparison.column for comparison in outcome.facts.comparisons}
        for chosen in () if outcome.searched else links.columns:
            if chosen.column not in used or chosen.named or chosen.column in filtered or not chosen.sure:
                continue
            for other in links.columns:
                alike = (
                    other.words == chosen.words and columns[other.column].type == columns[chosen.column].type
                )
                if alike and other.column not in used and other.score >= chosen.score * 0.95:
                    if columns[chosen.column].role != "total":
                        yield f"The question fits the column {other.column!r} as well as {chosen.column!r}."
                    break
        for phrase in links.required:
            values = {link.value for link in links.values if link.phrase == phrase and link.match != "exact"}
            taken, left = values & outcome.facts.strings, values - outcome.facts.strings
            if taken and left:
                yield f"{phrase!r} could be {min(left)!r} as well as {min(taken)!r}."
