"""Conditions in English, and the noun phrases that they make."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from evals.generated.conditions import Condition
from evals.generated.english_grammar import Predicate, is_countable, with_article
from evals.generated.phrasing import expand, noun_for
from evals.generated.tables import Column

AMOUNTS = {
    ">": "[more than|more than|over] {}",
    "<": "[less than|less than|under] {}",
    ">=": "[at least {}|at least {}|{} or more|no less than {}]",
    "<=": "[at most {}|at most {}|{} or less|no more than {}|up to {}]",
    "==": "[exactly |]{}",
    "between": "between {} and {}",
}
LEVELS = AMOUNTS | {
    ">": "[above|over|greater than|higher than|more than] {}",
    "<": "[below|under|less than|lower than] {}",
    ">=": "[at least {}|at least {}|{} or more|{} or higher|{} or above|greater than or equal to {}]",
    "<=": "[at most {}|{} or less|{} or lower|{} or below|no more than {}|less than or equal to {}]",
}
_TIMES = {
    "==": "[in|in|in|during] {}",
    "<": "[before|before|prior to|earlier than] {}",
    ">": "[after|after|later than] {}",
    ">=": "[in {} or later|in or after {}|from {} onwards]",
    "between": "[between {} and {} inclusive|from {} through {}]",
}


@dataclass(frozen=True)
class Wording:
    predicate: Predicate
    clause: str
    """To follow "where"."""
    adjective: str | None = None
    aside: str | None = None
    """Needs no noun: "in Sales", "excluding Sales"."""


def figure(number: float, unit: str, rng: Random) -> str:
    text = f"{number:,}" if abs(number) >= 1000 and rng.random() < 0.5 else str(number)
    for size, word in ((10**9, " billion"), (10**6, " million"), (1000, "k")):
        if number >= max(size, 10_000) and number % (size // 10) == 0:
            text = f"{number / size:g}{word}" if word != "k" or rng.random() < 0.25 else text
            break
    if not unit or rng.random() < 0.5:
        return text
    return unit + text if unit in "$€" else text + unit if unit in ("%", "°C") else f"{text} {unit}"


def word_condition(condition: Condition, rng: Random) -> Wording:
    column = condition.column
    noun = noun_for(column, rng)
    label = column.header if rng.random() < 0.3 else noun
    match column.kind:
        case "category":
            return _category(condition, noun, label, rng)
        case "number":
            return _number(condition, noun, label, rng)
        case "flag":
            return _flag(condition, rng)
    return _time(condition, noun, label, rng)


def category_value(column: Column, cell: str, rng: Random) -> str:
    return column.spoken(cell) if rng.random() < 0.8 else cell


def _category(condition: Condition, noun: str, label: str, rng: Random) -> Wording:
    attribute, negated = condition.column.attribute, condition.test == "!="
    value = " or ".join(category_value(condition.column, cell, rng) for cell in condition.values)
    quoted = f"'{value}'" if condition.test != "either" and rng.random() < 0.2 else value
    sign = expand("[is not|isn't|!=]" if negated else "[is|is|is|=]", rng)
    clause = f"{label} {sign} {quoted}"
    aside = f"{expand('[excluding|except|other than|apart from]', rng)} {value}" if negated else None
    if negated and rng.random() < 0.3:
        return Wording(Predicate(f"have {with_article(noun)} other than {value}"), clause, aside=aside)
    if not attribute.verbs or rng.random() < 0.06:
        return Wording(
            Predicate(f"have {expand('[the |]', rng)}{noun} {quoted}", negated), clause, aside=aside
        )
    if condition.test == "either" and rng.random() < 0.3:
        verb = rng.choice(attribute.verbs)
        return Wording(Predicate(verb.format(value if "the {}" in verb else f"either {value}")), clause)
    predicate = Predicate(rng.choice(attribute.verbs).format(value), negated)
    if negated:
        return Wording(predicate, clause, aside=aside)
    reduced = predicate.reduced() or ""
    aside = f"for {value}" if value[0].isupper() and rng.random() < 0.5 else f"for {noun} {value}"
    if reduced.startswith(("in ", "at ")):
        aside = reduced
    return Wording(predicate, clause, value if attribute.adjective else None, aside)


def _number(condition: Condition, noun: str, label: str, rng: Random) -> Wording:
    attribute, test = condition.column.attribute, condition.test
    # Both ends of a span are written alike.
    seed = rng.random()
    figures = [figure(value, attribute.unit, Random(seed)) for value in condition.values]
    amount, level = (expand(forms[test], rng).format(*figures) for forms in (AMOUNTS, LEVELS))
    clause = f"{'the number of ' + noun if attribute.counted else label} is {level}"
    if test != "between" and rng.random() < 0.4:
        clause = f"{label} {test.replace('==', '=')} {condition.values[0]}"
    if attribute.counted:
        amount = amount.replace("less", "fewer") if rng.random() < 0.7 else amount
        texts = [f"have {amount} {noun}"]
    else:
        link = "of " if test == "==" or level.startswith(("at ", "no ", "more")) or " or " in level else ""
        link = "" if "equal" in level else link
        texts = [f"have {with_article(noun) if is_countable(noun) else noun} {link}{level}"]
    verbs = [verb for verb in attribute.verbs if attribute.counted or verb.endswith("{}")]
    if verbs:
        texts.append(rng.choice(verbs).format(amount))
    if comparatives := {">": attribute.more, "<": attribute.less}.get(test):
        texts.append(f"are {rng.choice(comparatives)} than {figures[0]}")
    return Wording(Predicate(rng.choice(texts)), clause)


def _flag(condition: Condition, rng: Random) -> Wording:
    column, cell = condition.column, condition.values[0]
    is_set = cell == column.flag_cells[0]
    adjectives = column.attribute.high if is_set else column.attribute.low
    predicate = Predicate(rng.choice(column.attribute.verbs), not is_set)
    clause = f"{column.header} is {str(cell).lower()}"
    return Wording(predicate, clause, rng.choice(adjectives) if adjectives else None)


def _time(condition: Condition, noun: str, label: str, rng: Random) -> Wording:
    if condition.test == "month":
        month, *year = condition.values
        names = calendar.month_name if rng.random() < 0.85 else calendar.month_abbr
        when = " ".join(["in", names[month], *map(str, year)])
    else:
        when = expand(_TIMES[condition.test], rng).format(*condition.values)
    plain = when.replace("during", "in")
    if condition.column.kind == "year" and condition.test == "==":
        plain = str(condition.values[0])
    predicate = Predicate(rng.choice(condition.column.attribute.verbs).format(when))
    if rng.random() < 0.15 and not plain.isdigit():
        predicate = Predicate(f"have {with_article(noun)} {plain}")
    return Wording(predicate, f"{label} is {plain}", aside=when if condition.column.kind == "date" else None)


def noun_phrase(noun: str, wordings: Sequence[Wording], single: bool, person: bool, rng: Random) -> str:
    """Such as "remote employees in Sales" or "orders that are pending and were placed in 2021"."""
    if wordings and rng.random() < 0.06:
        return f"{noun} where {' and '.join(wording.clause for wording in wordings)}"
    before, after, clauses = "", [], []
    for wording in wordings:
        reduced = wording.predicate.reduced()
        if wording.adjective and not before and rng.random() < (0.5 if reduced else 0.85):
            before = wording.adjective + " "
        elif reduced and rng.random() < 0.88:
            after.append(reduced)
        else:
            clauses.append(wording.predicate.stated(single))
    # A second phrase straight after "not in Sales" could be read as negated too.
    after.sort(key=lambda phrase: (phrase.startswith(("not ", "without ")), phrase.startswith("with ")))
    clauses.sort(key=lambda clause: " not " in clause)
    joiner = " and " if after[1:] and after[0].startswith(("with", "not ")) else " "
    relative = f"{'who' if person else 'that'} {' and '.join(clauses)}" if clauses else ""
    phrases = joiner.join(after).replace(" and with ", " and ")
    return " ".join(filter(None, [before + noun, phrases, relative]))
