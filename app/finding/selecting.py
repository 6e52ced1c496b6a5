"""Turns groups of stored tables into the references by which a question opens them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from app.finding.asking import Group
from app.schemas.tables import MAX_TABLES, TableInput
from app.stacks import stack_name
from app.storage.records import Selection
from tabular.table import column_names

if TYPE_CHECKING:
    from app.storage.store import Store

NOTHING_FITS = Selection(references=[], summary="No stored table holds what the question asks about.")


def selection_of(
    store: "Store", groups: Sequence[Group], doubt: str | None, quoted: Sequence[str] = ()
) -> Selection:
    if not groups:
        return NOTHING_FITS
    ids = [id_of(store, group) for group in groups]
    names = column_names([[stack_name([stored.table.name for stored in group.tables])] for group in groups])
    return Selection(
        references=[
            TableInput.model_construct(id=id, name=name) for id, name in zip(ids, names, strict=True)
        ],
        summary=f"Chose {', '.join(map(repr, names))}.",
        doubt=doubt,
        quoted=list(quoted),
        whole_kinds=[id for id, group in zip(ids, groups, strict=True) if group.is_whole_kind],
    )


def id_of(store: "Store", group: Group) -> str:
    """One of a kind is stacked too if others may follow, so that a program always finds the same columns."""
    tables = sorted((stored.table for stored in group.tables), key=lambda table: (table.name, table.id))
    if len(tables) == 1 and not group.is_whole_kind:
        return tables[0].id
    return store.stacks.add([table.id for table in tables])


def side_by_side(store: "Store", selection: Selection, cause: str) -> Selection:
    """For tables that turn out not to go one under another."""
    ids = list(
        dict.fromkeys(id for each in selection.references for id in store.stacks.or_itself(each.id or ""))
    )
    left_out = f"Only {MAX_TABLES} of the {len(ids)} tables were read, since {cause}." * (
        len(ids) > MAX_TABLES
    )
    changes = {
        "references": [TableInput(id=id) for id in ids[:MAX_TABLES]],
        "summary": f"The tables are read side by side, since {cause}.",
        "doubt": " ".join(filter(None, (selection.doubt, left_out))) or None,
        "whole_kinds": [],
    }
    return selection.model_copy(update=changes)
