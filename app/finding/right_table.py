"""Nobody vouches for a table that was found. Is it the one that the question means?

A capable model says so as it chooses. The rules here, which go by words, are for when none did.
"""

import re
from collections.abc import Iterator, Sequence

from app.finding.choosing import AS_GOOD_WITHIN, Choice, Considered, metadata_terms, might_continue
from app.finding.periods import parts_of_years, periods_in, relative_period
from app.finding.words import COMMON_TERMS, terms_in
from app.schemas.tables import Table
from app.storage.records import Selection
from graphs.candidate import Candidate, Check
from graphs.decide import Conclusion, decide
from graphs.known_table import KnownTable
from graphs.links import link_question
from graphs.question import Question

CHECK = "right_table"
LEAST_SHARE_OF_WORDS = 0.6
_MAX_CAPTION_CHARACTERS = 80
_CAPITALS = re.compile(r"(?<=\w )(?!I\b)[A-Z]+\b")


def nothing_found(cause: str) -> Conclusion:
    return decide([Candidate("search", "index", lacking=cause)])


def with_table_checked(
    conclusion: Conclusion, choice: Choice | Selection, tables: Sequence[KnownTable]
) -> Conclusion:
    """`tables` are the choice's own, opened."""
    if conclusion.chosen is None or conclusion.chosen.lacking:
        return conclusion
    names = {cells.table for cells in conclusion.chosen.used} or {tables[0].name}
    read = [known for known in tables if known.name in names]
    doubt = choice.doubt if isinstance(choice, Selection) else " ".join(doubts_about(choice, read))
    return conclusion.with_check(Check(CHECK, not doubt, doubt or None, "limit"))


def doubts_about(choice: Choice, read: list[KnownTable]) -> Iterator[str]:
    used = [one for one in choice.tables if any(known.id == one.table.id for known in read)]
    if rivals := [other for other in choice.tables if _is_a_rival(other, used)]:
        yield fits_as_well([other.table for other in rivals[:3]])
    yield from _unheld_words(choice, used, read)
    yield from _other_periods(choice.sought, read)


def fits_as_well(rivals: Sequence[Table]) -> str:
    labels = ", ".join(map(_label, rivals))
    return f"The question fits {labels} about as well. Name the table, or say more of which is meant."


def _unheld_words(choice: Choice, used: list[Considered], read: list[KnownTable]) -> Iterator[str]:
    # The index holds a sample of a long table's cells, and the links come from them all.
    linked = link_question(Question(choice.sought), read)
    in_cells = [link.phrase for links in linked.links for link in links.values if link.match == "exact"]
    held = terms_in(" ".join(in_cells)).union(*(one.words | metadata_terms(one.table) for one in used))
    named = dict.fromkeys([*periods_in(choice.sought), *linked.absent_names])
    missing = [name for name in named if terms_in(name) - held - COMMON_TERMS]
    if choice.question != choice.sought:
        # "And for IT?" adds no word to the search, which then finds the earlier turn's table again.
        missing += [name for name in _CAPITALS.findall(choice.question) if not terms_in(name)]
    # The earlier turns' words must not vouch for the new ones.
    wanted = (choice.words, choice.words & terms_in(choice.question))
    if missing:
        listed = ", ".join(map(repr, missing[:5]))
        yield f"What was read doesn't mention {listed}, so it may be the wrong table."
    elif any(len(held & words) < LEAST_SHARE_OF_WORDS * len(words) for words in wanted):
        yield "What was read holds few of the question's words, so it may be about something else."


def _other_periods(sought: str, read: list[KnownTable]) -> Iterator[str]:
    if (words := relative_period(sought)) and not any(map(_spans_periods, read)):
        yield f"The question says {words!r}, and what was read doesn't set periods apart."
    titled = parts_of_years(" ".join(f"{known.name} {known.caption or ''}" for known in read))
    for part, year in sorted(parts_of_years(sought) - titled):
        if any(part == own for own, _ in titled) and not any(map(_spans_periods, read)):
            yield f"What was read is about another year's {part} than {year}'s."


def _spans_periods(known: KnownTable) -> bool:
    contents = known.contents
    texts = [
        text
        for name, column in contents.columns.items()
        if column.type in ("text", "mixed")
        for text in contents.column_profiles[name].frequent
    ]
    return bool(contents.years) or len(set(periods_in("; ".join([*contents.columns, *texts])))) > 1


def _is_a_rival(other: Considered, used: list[Considered]) -> bool:
    if other in used:
        # Two look-alikes were read together, though nothing in the question asks for both.
        return any(
            one is not other and one.words == other.words and one.headers == other.headers for one in used
        )
    is_close = max(one.log_odds for one in used) - other.log_odds < AS_GOOD_WITHIN
    # Each table of a join holds only a part of the question, so its odds alone say too little.
    outdone = len(used) > 1 and len(other.words) < len({term for one in used for term in one.words})
    return (is_close and not outdone) or any(
        other.words >= one.words or might_continue(one, other) for one in used
    )


def _label(table: Table) -> str:
    caption = " ".join((table.caption or "").split())[:_MAX_CAPTION_CHARACTERS]
    return f"{table.name!r} ({caption})" if caption else repr(table.name)
