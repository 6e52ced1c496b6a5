"""The operations on answers that were given earlier: listing them, and marking them right or wrong."""

from typing import Any, Literal

from pydantic_core import to_json

from tablewright_client._calls import Call, Settings, fetch, id_of
from tablewright_client._models.answers import Answer
from tablewright_client._models.collections import Collection
from tablewright_client._models.reply import Reply
from tablewright_client._paging import every_item
from tablewright_client._plans import Flow, Plan
from tablewright_client._tables import StoredTables, stored_ids

Verdict = Literal["right", "wrong"]


class AnswerPage(Reply):
    answers: list[Answer]
    next: str | None = None


def list_answers(
    settings: Settings,
    *,
    table: StoredTables | None = None,
    collection: Collection | str | None = None,
    verdict: Verdict | None = None,
    page_size: int = 20,
) -> Flow[Answer]:
    """The stored answers, newest first, page by page. `table` may be several, to match any of them."""
    ids = None if table is None else stored_ids(table)
    if ids == []:  # To the service, this would mean every answer.
        return
    within = None if collection is None else id_of(collection)
    query: dict[str, Any] = {"table": ids, "collection": within, "verdict": verdict, "limit": page_size}
    yield from every_item(
        lambda cursor: fetch(settings, Call("GET", "v1/answers", query | {"cursor": cursor}), AnswerPage),
        lambda page: page.answers,
    )


def give_feedback(
    settings: Settings, answer: Answer | str, verdict: Verdict, comment: str | None = None
) -> Plan[Answer]:
    """Mark an answer. If it is wrong, the next try at its question is told so, and is shown `comment`.

    If it is right and was asked in a collection, the collection keeps its program.
    """
    body = to_json({"verdict": verdict, "comment": comment})
    call = Call("POST", f"v1/answers/{id_of(answer)}/feedback", json=body, repeatable=True)
    return fetch(settings, call, Answer)
