"""The Spanish phrases that fill the slots of phrasings_es.toml.

Rows are masculine and conditions are prepositional phrases, so that little has to agree.
"""

from random import Random

from evals.generated.conditions import Condition
from evals.generated.phrasing import expand, noun_for
from evals.generated.queries import Query

_MONTHS = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre".split()
_LEVELS = {
    ">": "[superior a|mayor que|por encima de] {}",
    "<": "[inferior a|menor que|por debajo de] {}",
    ">=": "[de al menos {}|de {} o más|igual o superior a {}]",
    "<=": "[de como máximo {}|de {} o menos|igual o inferior a {}]",
    "==": "[igual a|de] {}",
    "between": "entre {} y {}",
}
_TIMES = {
    "==": "en {}",
    "<": "anterior a {}",
    ">": "posterior a {}",
    ">=": "a partir de {}",
    "between": "entre {} y {}, ambos incluidos,",
}
_VERBS = {"con": "tienen", "sin": "no tienen"}


def spanish_slots(query: Query) -> dict[str, str]:
    rng = query.rng
    thing = rng.choice(query.sheet.domain.things)
    things = thing + ("s" if thing.endswith("o") else "es")
    phrases = [_phrase(condition, rng) for condition in query.conditions]
    slots = {
        "things": things,
        "row": _described(thing, phrases),
        "rows": _described(things, phrases),
        "mayor": "mayor" if query.high else "menor",
        "mas": "más" if query.high else "menos",
        "n": str(query.size),
    }
    slots |= dict(zip("ab", query.names or query.groups, strict=False))
    if phrases:
        *others, last = phrases
        preposition, _, rest = last.partition(" ")
        slots["those"] = _described(things, others)
        slots["are"] = f"{_VERBS[preposition]} {rest}" if preposition in _VERBS else f"son {last}"
    else:
        slots["all"] = ""
    for slot, column in (("x", query.measure), ("g", query.subject)):
        if column:
            noun = noun_for(column, rng)
            slots[f"el_{slot}"], slots[slot] = noun, noun.partition(" ")[2]
    if query.measure:
        attribute = query.measure.attribute
        for slot, words in (
            ("best", attribute.high if query.high else attribute.low),
            ("gana", attribute.verbs),
        ):
            if words:
                slots[slot] = rng.choice(words)
    if query.statistic in ("total", "average"):
        slots["stat"] = "total" if query.statistic == "total" else "promedio"
    if query.comparison:
        slots["level"] = _level(query.comparison[0], query.comparison[1:], rng)
    return slots


def contracted(text: str) -> str:
    return text.replace(" de el ", " del ").replace(" a el ", " al ").replace(",?", "?").replace(",.", ".")


def _described(noun: str, phrases: list[str]) -> str:
    ordered = sorted(phrases, key=lambda phrase: not phrase.startswith("de"))
    joiner = " " if ordered[1:] and ordered[0].startswith("de") and not ordered[1].startswith("de") else " y "
    return f"{noun} {joiner.join(ordered)}".strip()


def _level(test: str, values: tuple[float, ...], rng: Random) -> str:
    return expand(_LEVELS[test], rng).format(*(str(value).replace(".", ",") for value in values))


def _phrase(condition: Condition, rng: Random) -> str:
    column, test, values = condition.column, condition.test, condition.values
    noun = noun_for(column, rng).partition(" ")[2]
    if column.kind == "flag":
        return f"{'con' if values[0] == column.flag_cells[0] else 'sin'} {noun}"
    if column.kind == "category":
        value = " o ".join(column.spoken(cell) for cell in values)
        if test == "!=":
            return f"con {noun} diferente de {value}"
        return rng.choice(column.attribute.verbs).format(value)
    if column.kind == "number":
        return f"con {noun} {_level(test, values, rng)}"
    if test == "month":
        return f"con {noun} en " + " de ".join([_MONTHS[values[0] - 1], *map(str, values[1:])])
    if column.kind == "year" and test == "==":
        return f"con {noun} {values[0]}"
    return f"con {noun} {_TIMES[test].format(*values)}"
