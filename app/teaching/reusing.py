"""Answers a question from the program that was marked right for it, if today's tables still suit that."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from app.feedback import with_feedback_checked, with_verdicts
from app.intake import Taken
from app.posing import Posed
from app.problems import ServiceError
from app.rerunning.concluding import concluded
from app.rerunning.places import Place, filled, name_in_place, place_of
from app.storage.records import ApprovedRecord
from app.teaching.binding import has_most_of, may_be_seen
from app.teaching.definitions import as_context
from graphs.candidate import Check
from graphs.context import Context
from graphs.decide import Conclusion

if TYPE_CHECKING:
    from app.storage.store import Store

_TRUST = Check("accepted", True, "This program was marked right for the same question.")


def approved_for(store: "Store", posed: Posed) -> ApprovedRecord | None:
    """Only for the very same words, and under the same definitions."""
    if not (posed.collection and posed.subject and posed.fields.cache):
        return None
    for each in store.approved.get(posed.collection.id, [posed.subject]):
        # The subject ignores case, but "AA" and "Aa" may be two values.
        is_same = _words_of(each.question) == _words_of(posed.question.text)
        if is_same and each.footing and each.definitions_key == posed.collection.definitions_key:
            return each if may_be_seen(store, posed.scope, each) else None
    return None


def _words_of(question: str) -> list[str]:
    return (question[:1].casefold() + question[1:]).rstrip("?. ").split()


async def reused(
    store: "Store", posed: Posed, approved: ApprovedRecord, taken: Sequence[Taken], context: Context
) -> tuple[Posed, Conclusion, Context] | None:
    """None if a model has to look at the question again."""
    assert approved.footing
    own = taken if posed.choice else _in_its_places(approved, taken)
    if own is None:
        return None
    posed = await asyncio.to_thread(with_verdicts, posed, own, store.answers)
    context = replace(context, tables=[item.known for item in own])
    question = replace(posed.question, context=as_context(approved.definitions, posed.surroundings))
    footing = approved.footing.renamed([slot.name for slot in approved.slots], context.tables)
    conclusion = await concluded(context, question, approved.program, footing, _TRUST, may_explain=True)
    if posed.marked_wrong:
        conclusion = await asyncio.to_thread(with_feedback_checked, conclusion, posed.marked_wrong)
    news = [
        check for check in conclusion.checks if not check.passed and check.name not in approved.footing.failed
    ]
    if conclusion.chosen and not news:
        return posed, conclusion, context
    names = ", ".join(check.name for check in news)
    context.journal.add("rerun", f"The approved program is set aside, as these checks failed: {names}.")
    return None


def _in_its_places(approved: ApprovedRecord, sent: Sequence[Taken]) -> list[Taken] | None:
    """Each table that it needs must have been sent, and no other with much the same columns."""
    places = [Place(slot.name, slot.layout) for slot in approved.slots]
    offered = [place_of(item.known) for item in sent]
    alike = [
        number
        for number, item in enumerate(sent)
        if any(has_most_of(slot.columns, item.known.contents.columns) for slot in approved.slots)
    ]
    if len(alike) != len(places) or any(slot.is_stack for slot in approved.slots):
        return None
    try:
        taking = filled(places, [offered[number] for number in alike])
    except ServiceError:
        return None
    ordered = [sent[alike[taking[at][0]]] for at in range(len(places))]
    names = [place.name for place in places]
    return [
        replace(
            item, known=replace(item.known, name=name_in_place(approved.program, names, at, item.known.name))
        )
        for at, item in enumerate(ordered)
    ]
