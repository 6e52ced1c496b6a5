"""The rows behind a stored answer, a page at a time. They are found by running its program again."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, cast

from app.answer_cache import reads_the_clock
from app.cited_rows import ROLES, CitedRows, Role, cited_rows_of, page_of, row_count, rows_by_frame
from app.evidence import MAX_NAMED_COLUMNS
from app.fingerprints import digest
from app.problems import ServiceError
from app.quoted_cells import MAX_CELL_CHARACTERS, row_labels
from app.raw_evidence import raw_rows
from app.schemas.answers import Answer
from app.schemas.evidence import EvidenceCell, EvidencePage, EvidenceRow
from app.service import Service
from app.stacks import stored_tables
from app.storage.store import Store
from graphs.known_table import KnownTable
from graphs.showing import describe_failure
from sandbox import row_runs
from sandbox.records import Language
from tabular.table import Frame

MAX_PAGE_CELLS = 20_000
MAX_CURSOR_CHARACTERS = 64
_REMEMBERED_ANSWERS = 64
_REMEMBERED_BYTES = 32 * 2**20
_CURSOR = re.compile(r"([0-9]{1,3})-([0-9]{1,12})-([0-9]{1,12})-[0-9a-f]{8}")


class Place(NamedTuple):
    """Where a page starts: a table, by its place among those listed, and how many of its rows are done."""

    table: int = 0
    df: int = 0
    totals: int = 0


@dataclass(frozen=True)
class _Listed:
    known: KnownTable
    cited: list[CitedRows]


class _Row(NamedTuple):
    source_row: int
    frame: Frame
    position: int
    roles: dict[str, Role]


class _Remembered:
    """The rows of the answers that were paged last. It holds no cell."""

    def __init__(self) -> None:
        self._answers: OrderedDict[str, list[CitedRows]] = OrderedDict()

    def get(self, answer_id: str) -> list[CitedRows] | None:
        if answer_id in self._answers:
            self._answers.move_to_end(answer_id)
        return self._answers.get(answer_id)

    def put(self, answer_id: str, cited: list[CitedRows]) -> None:
        self._answers[answer_id] = cited
        while len(self._answers) > _REMEMBERED_ANSWERS or self._bytes() > _REMEMBERED_BYTES:
            self._answers.popitem(last=False)

    def _bytes(self) -> int:
        every = (each for cited in self._answers.values() for each in cited)
        return sum(each.edges.nbytes + sum(map(len, each.columns.values())) * 64 for each in every)


_remembered = _Remembered()


async def evidence_page(
    service: Service, store: Store, answer_id: str, limit: int, cursor: str | None, table_id: str | None
) -> EvidencePage:
    # Always from the tenant's own store, so what is remembered serves no other, and no deleted answer.
    record = await asyncio.to_thread(store.answers.get, answer_id)
    answer = record.answer
    ids = {
        id for table in answer.tables for id in (table.id, *table.stacked) if table_id in (None, table.id, id)
    }
    if table_id is not None and not ids:
        raise ServiceError("invalid_request", "table: must be the id of one of the answer's `tables`.")
    start = Place() if cursor is None else _place_of(cursor, answer_id, table_id)
    if answer.program is None:
        return EvidencePage(rows=[], row_count=0, traced=True, next=None)
    async with service.intake.tables(store, record.tables, keep_until=None) as taken:
        tables = [item.known for item in taken]
        if (cited := _remembered.get(answer_id)) is None:
            _remembered.put(answer_id, cited := await _traced(service, answer, tables))
        listed = [each for each in _by_table(cited, stored_tables(tables)) if each.known.id in ids]
        rows, following = await asyncio.to_thread(_page, listed, start, limit)
        count = await asyncio.to_thread(lambda: sum(row_count(each.cited) for each in listed))
        wanted = [known for known in tables if known.id in ids]
        raw = await asyncio.to_thread(raw_rows, answer.evidence, wanted)
    if following is None:  # The rows of raw sheets come last, as if of one more table.
        done = start.df if start.table == len(listed) else 0
        more = raw[done : done + limit - len(rows)]
        rows, done = rows + more, done + len(more)
        following = Place(len(listed), done) if done < len(raw) else None
    return EvidencePage(
        rows=rows,
        row_count=count + len(raw),
        traced=all(one.traced for each in listed for one in each.cited),
        next=None if following is None else _cursor(following, answer_id, table_id),
    )


async def _traced(service: Service, answer: Answer, tables: list[KnownTable]) -> list[CitedRows]:
    assert answer.program
    language, code = cast(Language, answer.program.language), answer.program.code
    result = await service.sandbox.run(language, code, [table.files for table in tables])
    if result.failure:
        detail = f"The answer's program was run again to find its rows. {describe_failure(result.failure)}"
        raise ServiceError(result.failure.kind, detail)
    used = result.used
    if reads_the_clock(code) and result.value != answer.value:  # Today's rows are not those of the answer.
        used = [replace(cells, rows=None) for cells in used]
    return await asyncio.to_thread(cited_rows_of, used, tables)


def _by_table(cited: Sequence[CitedRows], tables: Sequence[KnownTable]) -> list[_Listed]:
    """A table that was sent twice has two names."""
    listed: dict[str, _Listed] = {}
    for known in tables:
        if own := [each for each in cited if each.table_name == known.name]:
            listed.setdefault(known.id, _Listed(known, [])).cited.extend(own)
    return list(listed.values())


def _cursor(place: Place, answer_id: str, table_id: str | None) -> str:
    return "-".join([*map(str, place), digest(list(place), answer_id, table_id)[:8]])


def _place_of(cursor: str, answer_id: str, table_id: str | None) -> Place:
    found = _CURSOR.fullmatch(cursor)
    if found and _cursor(place := Place(*map(int, found.groups())), answer_id, table_id) == cursor:
        return place
    detail = "cursor: must be the `next` of an earlier page of this answer, asked for with the same `table`."
    raise ServiceError("invalid_request", detail)


def _page(listed: list[_Listed], start: Place, limit: int) -> tuple[list[EvidenceRow], Place | None]:
    chosen: dict[int, list[_Row]] = {}
    following, cells = None, 0
    for count, (place, row) in enumerate(islice(_rows_from(listed, start, limit + 1), limit + 1)):
        cells += len(row.roles)
        if count == limit or cells > MAX_PAGE_CELLS:
            following = place
            break
        chosen.setdefault(place.table, []).append(row)
    return [row for table, rows in chosen.items() for row in _quoted(listed[table].known, rows)], following


def _rows_from(listed: list[_Listed], start: Place, count: int) -> Iterator[tuple[Place, _Row]]:
    """Each with its own place. Only the first `count` are in order."""
    for number in range(start.table, len(listed)):
        done: dict[Frame, int] = {"df": 0, "totals": 0}
        if number == start.table:
            done = {"df": start.df, "totals": start.totals}
        table, cited = listed[number].known.table, listed[number].cited
        rows = []
        for frame, edges in rows_by_frame(cited).items():
            positions = row_runs.positions_of(edges, done[frame], done[frame] + count)
            holders = {each: row_runs.holds(each.edges, positions) for each in cited if each.frame == frame}
            roles: dict[tuple[CitedRows, ...], dict[str, Role]] = {}
            for at, position in enumerate(positions.tolist()):
                if (citing := tuple(each for each, held in holders.items() if held[at])) not in roles:
                    roles[citing] = _roles(citing)
                rows.append(_Row(table.source_row(position, frame), frame, position, roles[citing]))
        for row in sorted(rows, key=lambda row: row.source_row):
            yield Place(number, done["df"], done["totals"]), row
            done[row.frame] += 1


def _roles(citing: Sequence[CitedRows]) -> dict[str, Role]:
    """The value's columns first. A cell with both roles is the value's."""
    roles: dict[str, Role] = {}
    for role in ROLES:
        for name in (name for each in citing for name in each.columns[role]):
            roles.setdefault(name, role)
    return dict(islice(roles.items(), MAX_NAMED_COLUMNS))


def _quoted(known: KnownTable, rows: list[_Row]) -> list[EvidenceRow]:
    table, sheet = known.table, known.table.description.source.sheet
    labels = [row_labels(known, row.position, row.frame) for row in rows]
    cells: list[list[EvidenceCell]] = [[] for _ in rows]
    names = {name for row in rows for name in row.roles}
    # A column at a time, as a large table is stored.
    for name in filter(names.__contains__, known.contents.columns):
        for row, own_labels, own in zip(rows, labels, cells, strict=True):
            if role := row.roles.get(name):
                _, address, text = table.cell(row.position, name, row.frame)
                text = text[:MAX_CELL_CHARACTERS]
                own.append(
                    EvidenceCell(address=address, column=name, text=text, labels=own_labels, role=role)
                )
    return [
        EvidenceRow(
            table=known.id,
            table_name=known.name,
            sheet=sheet,
            page=page_of(table, row.source_row),
            row=row.source_row + 1,
            cells=own,
        )
        for row, own in zip(rows, cells, strict=True)
    ]
