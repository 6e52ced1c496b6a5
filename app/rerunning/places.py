"""Which of the tables that are sent takes the place of which of a program's own."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.finding.entry import layout_of
from app.problems import ServiceError
from app.quoting import is_named_by
from app.schemas.answers import Program
from graphs.known_table import KnownTable


@dataclass(frozen=True)
class Place:
    name: str
    layout: str
    is_needed: bool = True
    is_stack: bool = False


def place_of(known: KnownTable) -> Place:
    layout = layout_of((known.members or [known])[0].table.description)
    return Place(known.name, layout, is_stack=bool(known.members))


def name_in_place(program: Program, names: Sequence[str], at: int, own: str) -> str:
    """A table keeps its own name, unless the program must find it under the earlier one's."""
    is_taken = own.casefold() in (name.casefold() for name in names) or is_named_by(
        program.code, program.language, own
    )
    return names[at] if is_taken or is_named_by(program.code, program.language, names[at]) else own


def filled(places: Sequence[Place], sent: Sequence[Place]) -> dict[int, list[int]]:
    """For each place, the tables that take it: by their name, else by their columns, else in order."""
    taken: dict[int, list[int]] = {}
    left = list(range(len(sent)))

    def free() -> list[int]:
        return [at for at, place in enumerate(places) if at not in taken or place.is_stack]

    def take(number: int, fitting: list[int]) -> None:
        if len(fitting) == 1:
            taken.setdefault(fitting[0], []).append(number)
            left.remove(number)

    # July may have been listed beside June. Sent alone, it is meant for June's place, not for its own.
    are_named = {place.name for place in places if place.is_needed} <= {one.name for one in sent}
    for number in list(left):
        named = [at for at in free() if places[at].name == sent[number].name]
        take(number, [at for at in named if are_named or places[at].is_needed])
    for number in list(left):
        alike = [at for at in free() if places[at].layout == sent[number].layout]
        is_one_for_one = len(alike) == sum(sent[other].layout == sent[number].layout for other in left)
        take(number, alike[:1] if is_one_for_one else [at for at in alike if places[at].is_needed])
    empty = [at for at in range(len(places)) if at not in taken]
    wanting = empty if len(empty) == len(left) else [at for at in empty if places[at].is_needed]
    is_clear = not left or len(left) == len(wanting)
    taken |= {at: [number] for at, number in zip(wanting, left, strict=False)}
    needed = {at for at, place in enumerate(places) if place.is_needed}
    # If the program read none of those that were sent, it would give the old value as if it were new.
    if not is_clear or (sent and needed and not needed & taken.keys()):
        stray = sent[left[0] if left else 0]
        names = ", ".join(repr(place.name) for place in places)
        raise ServiceError(
            "invalid_request",
            f"tables: it is unclear whose place {stray.name!r} takes. The program's tables are "
            f"{names}: give each table that you send one of these as its `name`.",
        )
    return taken
