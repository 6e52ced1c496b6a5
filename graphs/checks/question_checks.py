"""Does the program take up everything that the question says?"""

import math
from collections.abc import Iterator

from graphs.candidate import Check
from graphs.checks.absence import replaced_name
from graphs.checks.outcome import Outcome
from tabular.words import fold, stem

# One is allowed for what the rows are, which tables seldom say: "how many patients ...".
MAX_UNEXPLAINED_WORDS = 1
_OPPOSITE = {"largest": "smallest", "smallest": "largest"}
# What a cue asks for, and the operations that can provide it.
_PROVIDERS = {
    "mean": {"mean", "scale"},
    "median": {"median"},
    "frequency": {"count", "sum", "largest", "smallest"},
    "difference": {"subtract"},
}


def question_checks(outcome: Outcome) -> Iterator[Check]:
    for name, find, repairable in (
        ("filters_match", _stray_filters, True),
        ("named_values", _unused_values, True),
        ("named_numbers", _unused_numbers, True),
        ("named_columns", _unused_columns, True),
        ("operation", _wrong_operations, True),
        ("units", _unconverted_units, True),
        ("all_words", _unexplained, False),
        ("exact_names", _guessed_names, False),
        ("no_rival", _rivals, False),
    ):
        faults = list(find(outcome))
        yield Check(name, not faults, " ".join(faults[:2]) or None, repairable)


def _stray_filters(outcome: Outcome) -> Iterator[str]:
    absent = {fold(name) for name in outcome.study.absent_names}
    cues = outcome.study.cues
    counts_matches = cues.existential or (cues.counting and outcome.result.type == "number")
    for stray in outcome.stray_literals:
        if counts_matches and fold(str(stray.literal)) in absent:
            continue
        profiles = (known.contents.column_profiles.get(stray.column) for known in outcome.tables)
        examples = next(profile.frequent for profile in profiles if profile)[:6]
        yield f"No cell of {stray.column!r} is {stray.literal!r}. It holds values such as {examples}."


def _unused_values(outcome: Outcome) -> Iterator[str]:
    for links in outcome.links:
        for phrase in links.required:
            meanings = [link for link in links.values if link.phrase == phrase]
            if not outcome.uses(phrase) and not any(outcome.uses(fold(link.value)) for link in meanings):
                link = meanings[0]
                yield f"The question names {link.value!r} (in {link.column!r}), but the program omits it."


def _unused_numbers(outcome: Outcome) -> Iterator[str]:
    if not outcome.small_model and outcome.question.context:
        return
    titles = fold(" ".join(f"{known.name} {known.caption or ''}" for known in outcome.tables)).split()
    for number in outcome.study.cues.numbers:
        text = fold(f"{number:.15g}")
        # A percentage, a thousand or an inclusive bound may rightly be written another way.
        forms = [number * scale for scale in (1, 1e-2, 1e-3, 1e-6, 1e-9, 1e3, 1e6)] + [number - 1, number + 1]
        forms = [number] if outcome.small_model else forms
        in_code = any(math.isclose(abs(form), abs(own)) for form in forms for own in outcome.facts.numbers)
        if not (in_code or outcome.uses(text) or text in titles or _is_constant(outcome, number)):
            yield f"The question gives the number {number:.15g}, but the program doesn't use it."


def _is_constant(outcome: Outcome, number: float) -> bool:
    """Whether a whole column holds this number, so that filtering on it changes nothing."""
    return any(
        profile.minimum == profile.maximum == number
        for links in outcome.links
        for profile in outcome.table(links.table).contents.profile.columns
    )


def _unused_columns(outcome: Outcome) -> Iterator[str]:
    """A capable model is trusted to know when a word only describes the rows; the validator reviews it."""
    if not outcome.small_model:
        return
    for links in outcome.links:
        used = outcome.columns_by_table[links.table]
        for names in links.needed:
            if not names & used:
                yield f"The question names the column {min(names)!r}, but the program doesn't use it."
    if len(outcome.links) == 1 and (focus := outcome.links[0].focus):
        sources = {name for cells in outcome.result.used for name in cells.value_columns or cells.columns}
        if sources and not focus & sources and "count" not in outcome.facts.operations:
            yield f"The question asks for {min(focus)!r}, but the value comes from another column."


def _unexplained(outcome: Outcome) -> Iterator[str]:
    """A small model repeats its guesses, so its program is trusted only as far as the words bear it out."""
    if not outcome.small_model:
        return
    cues = outcome.study.cues
    explained = outcome.words_used | {stem(cause) for word, cause in cues.related.items() if word in outcome.words_used}
    if outcome.facts.operations & {"largest", "smallest"}:
        explained |= cues.words["rank"]
    for links in outcome.links:
        known, used = outcome.table(links.table), outcome.columns_by_table[links.table]
        explained |= {word for link in links.columns if link.column in used for word in link.words}
        explained |= {
            stem(w)
            for link in links.values
            if link.value in outcome.facts.strings
            for w in link.phrase.split()
        }
        explained |= {stem(word) for word in fold(f"{known.name} {known.caption or ''}").split()}
        pointed_at = {link.column for link in (*links.columns, *links.values)} | {
            *known.contents.row_names[:1]
        }
        pointed_at |= {name for name in used if known.contents.columns[name].role == "label"}
        if guessed := used - pointed_at:
            yield f"Nothing in the question points at the column {min(guessed)!r}."
    if len(left := cues.other_words - explained) > MAX_UNEXPLAINED_WORDS:
        yield f"The program doesn't account for these words of the question: {', '.join(sorted(left))}."


def _wrong_operations(outcome: Outcome) -> Iterator[str]:
    cues, done = outcome.study.cues, outcome.facts.operations
    # "The average wage" may be a column, and "the largest city" another.
    unexplained = {stem(word) for word in fold(outcome.question.text).split()} - outcome.words_used
    if cues.direction and outcome.question.task == "answer":
        if _OPPOSITE[cues.direction] in done and cues.direction not in done and "subtract" not in done:
            yield f"The question asks for the {cues.direction}, but the program takes the other end."
        elif (
            outcome.small_model
            and not done & {"largest", "smallest", "sort"}
            and cues.words["rank"] & unexplained
        ):
            yield f"The question asks for the {cues.direction}, but the program ranks nothing."
    if cues.exclusive and outcome.small_model and outcome.result.type == "boolean" and "distinct" not in done:
        yield 'The question says "only", but the program doesn\'t rule out other rows.'
    for operation, providers in _PROVIDERS.items():
        asked = cues.words.get(operation, frozenset()) & unexplained
        if asked and not done & providers and (outcome.small_model or done):
            yield f"The question asks for the {operation}, which the program doesn't compute."


def _unconverted_units(outcome: Outcome) -> Iterator[str]:
    converts = "scale" in outcome.facts.operations or outcome.facts.numbers - set(
        outcome.study.cues.numbers
    ) - {0, 1}
    for links in outcome.links:
        for gap in links.unit_gaps:
            matters = outcome.study.cues.numbers or outcome.result.type in ("number", "list")
            if gap.column in outcome.columns_by_table[links.table] and matters and not converts:
                yield str(gap)


def _guessed_names(outcome: Outcome) -> Iterator[str]:
    for links in outcome.links:
        for link in links.values:
            if link.match == "spelling" and link.value in outcome.facts.strings:
                yield f"{link.phrase!r} is not in the table, and was read as a slip for {link.value!r}."
    if name := replaced_name(outcome):
        yield f"{name!r} is not in the table, and the program looks up something else in its place."
    elif outcome.small_model:
        for name in outcome.study.absent_names:
            if not outcome.uses(fold(name)):
                yield f"{name!r} is not in the table, and the program ignores it."


def _rivals(outcome: Outcome) -> Iterator[str]:
    """Columns and cells that the question's words fit just as well as the ones that were used."""
    for links in outcome.links:
        used, columns = outcome.columns_by_table[links.table], outcome.table(links.table).contents.columns
        filtered = {comparison.column for comparison in outcome.facts.comparisons}
        for chosen in links.columns:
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
