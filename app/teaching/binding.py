"""Which of today's tables an approved program is to run on, where that needs no judgement."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from app.finding.asking import Group
from app.finding.candidates import kind_in
from app.finding.entry import layout_of
from app.finding.periods import month_names
from app.fingerprints import digest
from app.rerunning.places import name_in_place
from app.schemas.tables import Table, TableInput
from app.stacks import MAX_STACKED
from app.storage.records import ApprovedRecord, Scope, Selection, Slot, StoredTable
from tabular.words import fold

if TYPE_CHECKING:
    from app.storage.store import Store

MAX_COMPARED = 1000


def bound(store: "Store", scope: Scope, program: ApprovedRecord) -> Selection | None:
    references, whole_kinds = [], []
    names = [slot.name for slot in program.slots]
    for at, slot in enumerate(program.slots):
        if (group := _today(store, scope, slot)) is None:
            return None
        ids = [stored.table.id for stored in sorted(group.tables, key=lambda s: (s.table.name, s.table.id))]
        id = store.stacks.add(ids) if slot.is_stack else ids[0]
        own = slot.name if slot.is_stack else group.tables[0].table.name
        references.append(
            TableInput.model_construct(id=id, name=name_in_place(program.program, names, at, own))
        )
        whole_kinds += [id] * slot.is_whole_kind
    return Selection(references=references, summary="", whole_kinds=whole_kinds)


def may_be_seen(store: "Store", scope: Scope | None, program: ApprovedRecord) -> bool:
    """A program may quote its tables, and a filter may be what keeps an asker from them."""
    if not (scope and scope.metadata) or scope.metadata == program.sought_metadata:
        return True
    kinds = ((slot, kind_in(store.tables, scope, slot.layout)) for slot in program.slots)
    return bool(program.slots) and all(
        slot.members.keys() <= {s.content_key for s in kind} for slot, kind in kinds
    )


def has_most_of(columns: Sequence[str], others: Iterable[str]) -> bool:
    """Then it may be the same export, with a column added, dropped or renamed."""
    return 2 * len(set(map(fold, columns)) & set(map(fold, others))) > len(columns)


def tables_like(store: "Store", scope: Scope, columns: Sequence[str]) -> list[StoredTable]:
    newest = store.tables.within(scope, limit=MAX_COMPARED)
    return [each for each in newest if has_most_of(columns, (column.name for column in each.table.columns))]


def timeless_title(table: Table) -> str:
    words = re.findall(r"[^\W\d_]+", f"{table.name} {table.caption or ''}".casefold())
    return digest([word for word in words if word not in month_names()])[:16]


def _today(store: "Store", scope: Scope, slot: Slot) -> Group | None:
    """A table that has come beside the program's own may be the one that is meant now: a model must say."""
    kind = kind_in(store.tables, scope, slot.layout)
    known = {*slot.members, *slot.passed_over}
    changed = (
        each for each in tables_like(store, scope, slot.columns) if layout_of(each.table) != slot.layout
    )
    if not 0 < len(kind) <= MAX_STACKED or any(each.content_key not in known for each in changed):
        return None
    new = [stored for stored in kind if stored.content_key not in known]
    if slot.is_whole_kind:
        return Group(kind) if all(timeless_title(stored.table) in slot.titles for stored in new) else None
    kept = [stored for stored in kind if stored.content_key in slot.members]
    gone = [name for key, name in slot.members.items() if all(stored.content_key != key for stored in kept)]
    is_the_only_heir = len(slot.members) == len(gone) == len(kind) == len(new) == 1
    if is_the_only_heir or sorted(gone) == sorted(stored.table.name for stored in new):
        return Group([*kept, *new])
    return None
