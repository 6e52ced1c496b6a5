"""The English phrases that fill the slots of phrasings_en.toml, which lists them."""

from random import Random

from evals.generated.conditions import Condition
from evals.generated.english_conditions import (
    AMOUNTS,
    LEVELS,
    category_value,
    figure,
    noun_phrase,
    word_condition,
)
from evals.generated.english_grammar import Predicate, is_countable, plural, with_article
from evals.generated.phrasing import SUBJECT, expand, noun_for
from evals.generated.queries import Query
from evals.generated.tables import Column

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 10: "ten"}
_ORDINALS = {2: "[second|second|2nd]", 3: "[third|third|3rd]"}
_STATISTICS = {
    "total": "[total|total|total|combined]",
    "average": "[average|average|average|mean]",
    "median": "median",
    "maximum": "[maximum|highest]",
    "minimum": "[minimum|lowest]",
}
_LENGTHS = ("time", "delay", "wait", "distance", "term", "period")


def english_slots(query: Query) -> dict[str, str]:
    """Only the slots that can be filled for this query."""
    things, rng = query.sheet.domain.things, query.rng
    thing = things[0] if rng.random() < 0.7 else rng.choice(things)
    slots = {"thing": thing, "things": plural(thing)}
    prefix = f"{thing} " if query.sheet.domain.naming == "code" and rng.random() < 0.6 else ""
    slots |= {slot: prefix + name for slot, name in zip("ab", query.names, strict=False)}
    slots |= _rows(query, slots) | _direction(query)
    if query.subject:
        slots |= _subject(query, query.subject, slots)
    if measure := query.measure:
        slots |= _number(query, measure, slots) if measure.kind == "number" else _time(query, measure)
    if query.size in _NUMBERS:
        slots["n"] = rng.choice([str(query.size), _NUMBERS[query.size]])
    if query.size in _ORDINALS:
        slots["nth"] = expand(_ORDINALS[query.size], rng)
    if query.comparison:
        sign, bound = query.comparison
        number = figure(bound, query.measure.attribute.unit if query.measure else "", rng)
        slots["level"] = expand(LEVELS[sign], rng).format(number)
        slots["amount"] = expand(AMOUNTS[sign], rng).format(number).replace("less", "fewer")
        if sign == ">":
            slots["exceeded"] = number
    return slots


def _rows(query: Query, known: dict[str, str]) -> dict[str, str]:
    rng, person = query.rng, query.sheet.domain.naming == "person"
    thing, things = known["thing"], known["things"]
    wordings = [word_condition(condition, rng) for condition in query.conditions]
    rows, row = (
        noun_phrase(things, wordings, False, person, rng),
        noun_phrase(thing, wordings, True, person, rng),
    )
    slots = {"rows": rows, "row": row, "which": f"{expand('[which|which|which|what]', rng)} {row}"}
    slots["who"] = "who" if person else expand("[which|which|what]", rng)
    if person:
        slots["people"] = "who"
    if not wordings:
        if person and rng.random() < 0.5:
            slots["which"] = "who"
        whole = expand(f"[|||||overall|across all {things}|in the [table|data|dataset]]", rng)
        return slots | {"scope": whole, "short": "", "lead": "", "all": ""}
    if len(wordings) == 1 and wordings[0].aside and rng.random() < 0.9:
        slots["short"] = wordings[0].aside
    elif rng.random() < 0.4:
        slots["short"] = "where " + " and ".join(wording.clause for wording in wordings)
    slots["scope"] = f"{expand('[for|for|among|across]', rng)} {rows}"
    if "short" in slots and rng.random() < 0.6:
        slots["scope"] = slots["short"]
    slots["lead"] = f"{expand('[among|among the|of the|for|looking only at|out of all]', rng)} {rows},"
    *others, last = wordings
    slots["those"] = noun_phrase(things, others, False, person, rng)
    slots["one"] = noun_phrase(thing, others, True, person, rng)
    slots["are"], slots["is"] = last.predicate.stated(), last.predicate.stated(single=True)
    if not others:
        slots["only"] = ""
    # "Are all of them not in Sales?" and "No one is not in Sales" can be read in two ways.
    if not last.predicate.negated:
        slots["plain"] = ""
        slots["are_all"] = last.predicate.asked(SUBJECT, single=False)
        slots["is_a"] = last.predicate.asked(SUBJECT)
    return slots


def _direction(query: Query) -> dict[str, str]:
    forms = {
        "most": ("most", "[fewest|fewest|fewest|fewest|least]"),
        "common": ("most [common|common|frequent]", "[least common|least frequent|rarest]"),
        "often": ("most [often|frequently]", "least [often|frequently]"),
        "top": ("top", "bottom"),
        "highest": ("highest", "lowest"),
        "higher": ("[higher|higher|greater]", "lower"),
        "max": ("[max|maximum]", "[min|minimum]"),
    }
    return {slot: expand(pair[not query.high], query.rng) for slot, pair in forms.items()}


def _subject(query: Query, column: Column, known: dict[str, str]) -> dict[str, str]:
    rng, attribute = query.rng, column.attribute
    noun = noun_for(column, rng)
    slots = {"g": f"number of {noun}" if attribute.counted else noun, "gs": plural(noun)}
    verb = rng.choice(attribute.verbs) if attribute.verbs else None
    # These are asked of a row that the template names.
    if column.kind == "number" and (how_much := _how_much(column, noun, verb)):
        slots["ask"] = f"{how_much[0]} {how_much[1].asked(SUBJECT)}"
    elif column.kind in ("date", "year") and verb:
        when = "when" if column.kind == "date" else expand("[when|in which year|what year]", rng)
        slots["ask"] = f"{when} {Predicate(verb.format('')).asked(SUBJECT)}"
    elif (
        column.kind == "category" and verb and verb.endswith("{}") and not verb.endswith(("are {}", "the {}"))
    ):
        slots["ask"] = f"{expand('[which|what]', rng)} {noun} {Predicate(verb.format('')).asked(SUBJECT)}"
    seed, person = rng.random(), query.sheet.domain.naming == "person"
    for slot, cell in zip("ab", query.groups, strict=False):
        # The two sides are worded alike.
        alike = Random(seed)
        wording = word_condition(Condition(column, "==", (cell,)), alike)
        slots[f"{slot}_rows"] = noun_phrase(known["things"], [wording], False, person, alike)
        slots[slot] = category_value(column, cell, alike)
    return slots


def _how_much(column: Column, noun: str, verb: str | None) -> tuple[str, Predicate, str] | None:
    """Such as "how many units", "sell" and the whole predicate that they came from."""
    verb = verb or (f"have {{}} {noun}" if column.attribute.counted else None)
    if not verb:
        return None
    action, _, what = verb.partition("{}")
    return f"how {'many' if column.attribute.counted else 'much'}{what}", Predicate(action.strip()), verb


def _number(query: Query, column: Column, known: dict[str, str]) -> dict[str, str]:
    rng, attribute, high = query.rng, column.attribute, query.high
    noun = noun_for(column, rng)
    x = f"number of {noun}" if attribute.counted else noun
    extreme = ("[highest|highest|highest|greatest]", "lowest")
    if noun.endswith(_LENGTHS):
        extreme = ("[longest|longest|highest]", "[shortest|shortest|lowest]")
    elif noun.endswith(("size", "area", "space")):
        extreme = ("[largest|biggest]", "smallest")
    elif attribute.adds:
        extreme = ("[highest|highest|largest|biggest|greatest]", "[lowest|lowest|smallest]")
    slots = {"x": x, "bare": noun, "highest": expand(extreme[not high], rng)}
    slots["label"] = column.header if rng.random() < 0.3 else noun
    slots["xs"] = plural(noun) if is_countable(noun) else f"{noun} {expand('[values|figures]', rng)}"
    slots["highest_x"], slots["higher_x"] = f"{slots['highest']} {x}", f"{with_article(known['higher'])} {x}"
    more = "more" if high else "fewer" if attribute.counted else "less"
    if attribute.counted:
        slots["counted"], slots["xs"] = noun, f"counts of {noun}"
        if rng.random() < 0.75:
            slots["highest_x"], slots["higher_x"] = f"{known['most']} {noun}", f"{more} {noun}"
    if superlatives := attribute.high if high else attribute.low:
        slots["best"] = rng.choice(superlatives)
    if comparatives := attribute.more if high else attribute.less:
        slots["better"] = rng.choice(comparatives)
    if query.statistic:
        slots["stat"] = expand(_STATISTICS[query.statistic], rng)
        slots["stat_x"] = f"{slots['stat']} {x}"
        slots[query.statistic] = ""
    if query.statistic in ("total", "average"):
        adverbs = "[in total|in total|altogether]" if query.statistic == "total" else "on average"
        slots["overall"] = expand(adverbs, rng)
    if asking := _how_much(column, noun, rng.choice(attribute.verbs) if attribute.verbs else None):
        how_much, action, verb = asking
        most = known["most"] if attribute.counted or high else "least"
        leads, beats = Predicate(verb.format(f"the {most}")), Predicate(verb.format(more))
        how_much_more = how_much.replace("many", "many more").replace("much", "much more")
        slots |= {
            "leads": leads.stated(single=True),
            "lead_plural": leads.stated(),
            "does_lead": leads.asked(SUBJECT),
            "beats": beats.stated(single=True),
            "beat": beats.stated(),
            "does_beat": beats.asked(SUBJECT),
            "do_beat": beats.asked(SUBJECT, single=False),
            "how_much_do": f"{how_much} {action.asked(SUBJECT, single=False)}",
            "how_much_more": f"{how_much_more} {action.asked(SUBJECT)}",
        }
        if query.size in _ORDINALS:
            place = expand(_ORDINALS[query.size], rng)
            slots["comes_nth"] = Predicate(verb.format(f"the {place} {most}")).stated(single=True)
    return slots


def _time(query: Query, column: Column) -> dict[str, str]:
    rng, attribute = query.rng, column.attribute
    verb = rng.choice(attribute.verbs)
    adverb = expand("[last|most recently|most recently]" if query.high else "[first|first|earliest]", rng)
    slots = {
        "x": noun_for(column, rng),
        "highest": expand("[latest|most recent]" if query.high else "earliest", rng),
        "first": expand("[last|latest|most recent]" if query.high else "[first|earliest]", rng),
        "leads": Predicate(verb.format(adverb)).stated(single=True),
        "when": f"when {Predicate(verb.format('')).asked(SUBJECT)}",
    }
    if superlatives := attribute.high if query.high else attribute.low:
        slots["best"] = rng.choice(superlatives)
    return slots
