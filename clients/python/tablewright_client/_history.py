"""The operations on answers that were given earlier: listing them, and marking them right or wrong."""

from typing import Any, Literal

from pydantic_core import to_json

from tablewright_client._calls import Call, Settings, fetch, id_of
from tablewright_client._models import Answer, Reply, Table, TableReference
from tablewright_client._paging import every_item
from tablewright_client._plans import Flow, Plan

Verdict = Literal["right", "wrong"]


class AnswerPage(Reply):
    answers: list[Answer]
    next: str | None = None


def list_answers(
    settings: Settings,
    *,
    table: Table | TableReference | str | None = None,
    verdict: Verdict | None = None,
    page_size: int = 20,
) -> Flow[Answer]:
    """The stored answers, newest first. Pages are fetched as they are needed."""
    query: dict[str, Any] = {"table": table and id_of(table), "verdict": verdict, "limit": page_size}
    yield from every_item(
        lambda cursor: fetch(settings, Call("GET", "v1/answers", query | {"cursor": cursor}), AnswerPage),
        lambda page: page.answers,
    )


def give_feedback(
    settings: Settings, answer: Answer | str, verdict: Verdict, comment: str | None = None
) -> Plan[Answer]:
    """Mark an answer. If it is wrong, the next try at its question is told so, and is shown `comment`."""
    body = to_json({"verdict": verdict, "comment": comment})
    call = Call("POST", f"v1/answers/{id_of(answer)}/feedback", json=body, repeatable=True)
    return fetch(settings, call, Answer)
