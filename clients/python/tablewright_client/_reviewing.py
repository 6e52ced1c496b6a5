"""The operations that go through the rows behind an answer: those that it cites, and those it labelled."""

from tablewright_client._calls import Call, Settings, fetch, id_of
from tablewright_client._models.answers import Answer
from tablewright_client._models.evidence import CitedRow, EvidencePage, LabelledRow, LabelPage
from tablewright_client._models.tables import Table, TableReference
from tablewright_client._paging import every_item
from tablewright_client._plans import Flow, Plan

ROWS_IN_A_PAGE = 200


def evidence_page(
    settings: Settings,
    answer: Answer | str,
    *,
    table: Table | TableReference | str | None = None,
    limit: int | None = None,
    cursor: str | None = None,
) -> Plan[EvidencePage]:
    """One page of the rows that an answer cites. `cursor` is the `next` of the page before."""
    query = {"table": table and id_of(table), "limit": limit, "cursor": cursor}
    return fetch(settings, Call("GET", f"v1/answers/{id_of(answer)}/evidence", query), EvidencePage)


def list_evidence(
    settings: Settings,
    answer: Answer | str,
    *,
    table: Table | TableReference | str | None = None,
    page_size: int = ROWS_IN_A_PAGE,
) -> Flow[CitedRow]:
    """Every row that an answer cites, or those of one `table`. Pages are fetched as they are needed."""
    yield from every_item(
        lambda cursor: evidence_page(settings, answer, table=table, limit=page_size, cursor=cursor),
        lambda page: page.rows,
    )


def label_page(
    settings: Settings,
    answer: Answer | str,
    *,
    label: str | None = None,
    limit: int | None = None,
    cursor: str | None = None,
) -> Plan[LabelPage]:
    """One page of the rows that a model labelled. `cursor` is the `next` of the page before."""
    query = {"label": label, "limit": limit, "cursor": cursor}
    return fetch(settings, Call("GET", f"v1/answers/{id_of(answer)}/labels", query), LabelPage)


def list_labels(
    settings: Settings, answer: Answer | str, *, label: str | None = None, page_size: int = ROWS_IN_A_PAGE
) -> Flow[LabelledRow]:
    """Every row that a model labelled, or those with one `label`. Pages are fetched as they are needed."""
    yield from every_item(
        lambda cursor: label_page(settings, answer, label=label, limit=page_size, cursor=cursor),
        lambda page: page.rows,
    )
