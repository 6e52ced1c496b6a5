"""Does the program take up everything that the question says?"""

import math
import re
from collections.abc import Iterator

from graphs.candidate import Check
from graphs.checks.absence import replaced_name
from graphs.checks.outcome import Outcome
from graphs.coding.facts import Comparison
from graphs.cues import YEARS, is_condition, read_numbers
from tabular.words import fold, stem

# One is allowed for what the rows are, which tables seldom say: "how many patients ...".
MAX_UNEXPLAINED_WORDS = 1
MAX_ORDINAL = 10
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
    cues, strays = outcome.study.cues, outcome.stray_literals
    # Only a model that saw the values, and could read them, knows that "America" isn't there as "USA".
    informed = not (outcome.schema_only or outcome.small_model)
    counts_matches = cues.existential or (outcome.counts_rows and outcome.result.type == "number")
    absent = {fold(name) for name in outcome.study.absent_names} if informed and counts_matches else set()
    matching = {test.column for test in outcome.facts.comparisons if test not in strays}
    for stray in strays:
        is_spare_spelling = stray.column in matching and not outcome.asks_for(stray.literal)
        if not is_spare_spelling and fold(str(stray.literal)) not in absent:
            profiles = (known.contents.column_profiles.get(stray.column) for known in outcome.tables)
            examples = next(profile.frequent for profile in profiles if profile)[:6]
            yield f"No cell of {stray.column!r} is {stray.literal!r}. It holds values such as {examples}."
    if (
        outcome.schema_only
        and outcome.found_nothing
        and any(t.operator == "contains" for t in outcome.facts.comparisons)
    ):
        yield "No cell holds the text that the program looks for."
    for test in outcome.facts.comparisons:
        if test.operator == "==" and test.literal == outcome.result.value and _is_invented(outcome, test):
            yield f"The program merely looks {test.literal!r} up, which the question doesn't give."


def _is_invented(outcome: Outcome, test: Comparison) -> bool:
    linked = {link.value for links in outcome.links for link in links.values}
    return isinstance(test.literal, str) and test.literal not in linked and not outcome.asks_for(test.literal)


def _unused_values(outcome: Outcome) -> Iterator[str]:
    filtered = {test.column for test in outcome.facts.comparisons} if outcome.study.cues.negated else set()
    for links in outcome.links:
        for phrase in links.required:
            meanings = [link for link in links.values if link.phrase == phrase]
            if not outcome.uses(phrase) and not any(
                outcome.uses(fold(link.value)) or link.column in filtered for link in meanings
            ):
                link = meanings[0]
                yield f"The question names {link.value!r} (in {link.column!r}), but the program omits it."


def _unused_numbers(outcome: Outcome) -> Iterator[str]:
    facts, cues = outcome.facts, outcome.study.cues
    titles = " ".join(f"{known.name} {known.caption or ''}" for known in outcome.tables)
    given = {*read_numbers(fold(titles)), *read_numbers(outcome.question.context or "")}
    own = {abs(number) for number in facts.numbers}
    own |= {float(digits) for text in facts.strings for digits in re.findall(r"\d{1,15}", text)}
    for number in map(abs, cues.numbers):
        forms = [number]
        if not outcome.small_model:
            # A percentage, a thousand or a bound may rightly be written another way.
            forms += [number * scale for scale in (1e-2, 1e-3, 1e-6, 1e-9, 1e3, 1e6)]
            forms += [1 + number / 100, 1 - number / 100] + [number - 1, number + 1] * bool(cues.comparisons)
            forms += [number - 1] if number < MAX_ORDINAL and cues.words["rank"] else []
        in_code = any(math.isclose(form, used) for form in forms for used in own)
        is_forecast = number in YEARS and number not in cues.years and "scale" in facts.operations
        known = number in given or is_forecast or _is_constant(outcome, number)
        if not (in_code or known or outcome.uses(fold(f"{number:.15g}"))):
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
    if not outcome.small_model or outcome.compiled:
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
    explained = outcome.words_used | {
        stem(cause) for word, cause in cues.related.items() if word in outcome.words_used
    }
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
    if outcome.compiled and outcome.small_model:
        return
    cues, done = outcome.study.cues, outcome.facts.operations
    # The longest tenure is the earliest date.
    by_date = (
        not outcome.small_model
        and outcome.result.type != "date"
        and any(
            outcome.table(table).contents.columns[name].type == "date"
            for table, names in outcome.columns_by_table.items()
            for name in names
        )
    )
    # "The average wage" may be a column, and "the largest city" another.
    unexplained = {stem(word) for word in fold(outcome.question.text).split()} - outcome.words_used
    if cues.direction and outcome.question.task == "answer" and not by_date:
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
    literals = {fold(text) for text in outcome.facts.strings}
    for link in (link for links in outcome.links for link in links.values):
        value = fold(link.value)
        # A capable model that saw the cells may take "German" for "Germany", or "Woods" for "Tiger Woods".
        is_guess = outcome.small_model or link.value not in outcome.written
        is_slip = link.match == "spelling" and (is_guess or not value.startswith(link.phrase))
        if value in literals and (is_slip or (link.match == "part" and is_guess and not outcome.compiled)):
            yield f"No cell is {link.phrase!r}, which was taken to mean {link.value!r}."
    if not outcome.counts_rows:
        yield from (f"The table holds nothing for {year}." for year in outcome.study.absent_years)
    if name := replaced_name(outcome):
        yield f"{name!r} is not in the table, and the program looks up something else in its place."
    elif outcome.small_model or not (outcome.facts.comparisons or outcome.compiled or outcome.facts.numbers):
        for name in outcome.study.absent_names:
            if not outcome.uses(fold(name)) and (
                outcome.small_model or is_condition(name, outcome.question.text)
            ):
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
