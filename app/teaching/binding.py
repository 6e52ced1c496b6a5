"""Which of today's tables an approved program is to run on, where that needs no judgement."""

from typing import TYPE_CHECKING

from app.finding.asking import Group
from app.finding.candidates import kind_in
from app.rerunning.places import name_in_place
from app.schemas.tables import TableInput
from app.stacks import MAX_STACKED
from app.storage.records import ApprovedRecord, Scope, Selection, Slot

if TYPE_CHECKING:
    from app.storage.store import Store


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


def _today(store: "Store", scope: Scope, slot: Slot) -> Group | None:
    """A table that has come beside the program's own may be the one that is meant now: a model must say."""
    kind = kind_in(store.tables, scope, slot.layout)
    if not 0 < len(kind) <= MAX_STACKED:
        return None
    if slot.is_whole_kind:
        return Group(kind)
    kept = [stored for stored in kind if stored.content_key in slot.members]
    new = [stored for stored in kind if stored not in kept and stored.content_key not in slot.passed_over]
    gone = [name for key, name in slot.members.items() if all(stored.content_key != key for stored in kept)]
    is_the_only_heir = len(slot.members) == len(gone) == len(new) == 1 and not slot.passed_over
    if is_the_only_heir or sorted(gone) == sorted(stored.table.name for stored in new):
        return Group([*kept, *new])
    return None
