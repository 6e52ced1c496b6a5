"""A table that has been read: typed frames, and the way back from each cell to the source."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
import pyarrow as pa

from tabular import storage
from tabular.addresses import Area, Positions, address, runs
from tabular.description import Column, Description, Reading, Source, TableWarning
from tabular.large import origins as large_origins
from tabular.large.frames import ParquetFrame

Frame = Literal["df", "totals"]
RowRole = Literal["data", "parent", "total"]
ROW_ROLES: tuple[RowRole, ...] = get_args(RowRole)


class CellSource(NamedTuple):
    sheet: str | None
    address: str
    text: str


class RowUnit(NamedTuple):
    unit: str | None
    scale: str | None


def column_names(paths: Sequence[Sequence[str]]) -> list[str]:
    """Each path joined by spaces, with ` 2`, ` 3` added to repeats. SQL ignores case, so this does too."""
    plain = [
        " ".join(" ".join(path).replace("\0", " ").split()) or f"column {position + 1}"
        for position, path in enumerate(paths)
    ]
    taken = {name.casefold() for name in plain}
    last_suffix: dict[str, int] = {}
    names = []
    for name in plain:
        key = name.casefold()
        if key not in last_suffix:
            last_suffix[key] = 1
            names.append(name)
            continue
        while f"{key} {last_suffix[key] + 1}" in taken:
            last_suffix[key] += 1
        last_suffix[key] += 1
        taken.add(f"{key} {last_suffix[key]}")
        names.append(f"{name} {last_suffix[key]}")
    return names


@dataclass(frozen=True, eq=False)
class Table:
    description: Description
    data: pa.Table
    totals: pa.Table
    source_columns: Sequence[int]
    """For each column, its column in the source grid."""
    origins: Mapping[Frame, pa.Table]
    """A row for each row of the frame. Only `row`, the row in the source grid, is always there.

    `role` indexes ROW_ROLES, and `parts.first` and `parts.last` bound the source rows that a parent or
    total stands for. `unit` and `scale` are per row. For the column at position N, `text.N` is
    the original text, and `row.N` and `column.N` place cells that came from elsewhere, such as
    filled-down labels.
    """
    raw: str | None = None
    """Its whole sheet, from `raw_cells`. It is saved as RAW_SHEET, and never loaded."""

    @classmethod
    def from_columns(
        cls,
        data: pa.Table,
        columns: Sequence[Column],
        *,
        name: str,
        source: Source,
        reading: Reading,
        source_rows: int | Positions = 1,
        source_columns: Sequence[int] | None = None,
        texts: Sequence[pa.Array | pa.ChunkedArray | None] | None = None,
        total_rows: Sequence[int] = (),
        doubtful_rows: Sequence[int] = (),
        header_rows: int = 1,
        caption: str | None = None,
        notes: Sequence[str] = (),
        warnings: Sequence[TableWarning] = (),
    ) -> Self:
        """A flat table, with no Python object per cell.

        Columns are named from their paths; `warnings` must use those names (see `column_names`).
        `source_rows` is the grid row of the first row of `data`, or that of every row, counted from 0.
        `texts` has the original text of each column whose values are not their own text.
        Rows at the positions `total_rows` move to `totals`; `doubtful_rows` stay, with the role `total`.
        """
        names = column_names([column.path for column in columns])
        named = [
            column.model_copy(update={"name": new, "path": column.path if any(column.path) else [new]})
            for column, new in zip(columns, names, strict=True)
        ]
        data = data.rename_columns(names).replace_schema_metadata(None)
        places = list(range(len(named)) if source_columns is None else source_columns)
        if isinstance(source_rows, int):
            source_rows = np.arange(source_rows, source_rows + data.num_rows, dtype=np.int64)
        fields = {"row": pa.array(source_rows, pa.int64())}
        fields |= {f"text.{index}": text for index, text in enumerate(texts or ()) if text is not None}
        if len(doubtful_rows):
            roles = np.zeros(data.num_rows, dtype=np.int8)
            roles[list(doubtful_rows)] = ROW_ROLES.index("total")
            fields["role"] = pa.array(roles)
        if source.range is None and places and len(source_rows):
            top = max(int(source_rows[0]) - header_rows, 0)
            area = Area(top, min(places), int(source_rows[-1]), max(places))
            source = source.model_copy(update={"range": str(area)})
        data, totals = split_rows(data, total_rows)
        data_origins, totals_origins = split_rows(pa.table(fields), total_rows)
        description = Description(
            name=name,
            caption=caption,
            notes=list(notes),
            row_count=data.num_rows,
            columns=named,
            header_rows=header_rows,
            row_header_columns=sum(column.role == "label" for column in named),
            source=source,
            reading=reading,
            warnings=list(warnings),
        )
        return cls(description, data, totals, places, {"df": data_origins, "totals": totals_origins})

    def frame(self, frame: Frame = "df") -> pa.Table:
        return self.data if frame == "df" else self.totals

    def source_row(self, row: int, frame: Frame = "df") -> int:
        """The row in the source grid, counted from 0."""
        return int(self.origins[frame]["row"][row].as_py())

    def cell(self, row: int, column: str, frame: Frame = "df") -> CellSource:
        """Where a cell came from, and its text there. A filled-down label points at the label."""
        origins, index = self.origins[frame], self._position(column)
        place = self.source_row(row, frame), self.source_columns[index]
        if f"row.{index}" in origins.schema.names:
            place = origins[f"row.{index}"][row].as_py(), origins[f"column.{index}"][row].as_py()
        has_text = f"text.{index}" in origins.schema.names
        shown = (origins[f"text.{index}"] if has_text else self.frame(frame).column(index))[row].as_py()
        return CellSource(self.description.source.sheet, address(*place), cell_text(shown))

    def ranges(
        self, rows: Sequence[tuple[int, int]] | None, columns: Sequence[str], frame: Frame = "df"
    ) -> list[tuple[str, list[str]]]:
        """A1 ranges that cover exactly these cells, in reading order, each with its columns' names.

        `rows` holds inclusive runs of row positions; None is every row. In a large table, the last of
        very many ranges covers all that remain.
        """
        origins = self.origins[frame]
        if isinstance(origins, ParquetFrame):
            own_runs = large_origins.source_runs(origins, rows)
        else:
            chosen = _positions(rows, origins.num_rows)
            own_runs = runs(origins["row"].to_numpy()[chosen])
        # Columns that share their runs of rows are put side by side once, however many the runs are.
        own: dict[int, list[str]] = defaultdict(list)
        moved: dict[tuple[int, int], dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for index in sorted({self._position(column) for column in columns}):
            name = self.description.columns[index].name
            if f"row.{index}" not in origins.schema.names:
                own[self.source_columns[index]].append(name)
                continue
            source_rows = origins[f"row.{index}"].to_numpy()[chosen]
            source_columns = origins[f"column.{index}"].to_numpy()[chosen]
            for place in np.unique(source_columns).tolist():
                for run in runs(source_rows[source_columns == place]):
                    moved[run][place].append(name)
        own_blocks = _side_by_side(own)
        blocks = dict.fromkeys(own_runs if own else (), own_blocks)
        for run, names in moved.items():
            for place, own_names in own.items() if run in blocks else ():
                names[place] += own_names
            blocks[run] = _side_by_side(names)
        return [
            (str(Area(top, left, bottom, right)), list(names))
            for top, bottom in sorted(blocks)
            for left, right, names in blocks[top, bottom]
        ]

    def row_path(self, row: int, frame: Frame = "df") -> list[str]:
        """The row's labels, outermost first; empty when the table has no label columns."""
        labels = []
        for index, column in enumerate(self.description.columns):
            if column.role == "label":
                value = self.frame(frame).column(index)[row].as_py()
                labels.append(
                    value if isinstance(value, str) else self.cell(row, column.name, frame).text.strip()
                )
        return [label for label in labels if label]

    def row_role(self, row: int, frame: Frame = "df") -> RowRole:
        """In `df`, `parent` is a row with rows nested under it, and `total` is a total in doubt."""
        origins = self.origins[frame]
        if frame == "totals":
            return "total"
        return ROW_ROLES[int(origins["role"][row].as_py())] if "role" in origins.schema.names else "data"

    def rows_with_role(self, role: RowRole) -> list[tuple[int, int]]:
        """Inclusive runs of row positions in `df`."""
        return runs(np.flatnonzero(self._roles() == ROW_ROLES.index(role)))

    @property
    def has_row_hierarchy(self) -> bool:
        """Whether some rows take a label from another row, by a merge, a section or indentation."""
        return any(name.startswith("row.") for name in self.origins["df"].schema.names)

    @property
    def has_mixed_levels(self) -> bool:
        """Whether a sum down a whole column of `df` would add a parent or a total to its parts."""
        return "role" in self.origins["df"].schema.names and self.mixes_levels(None)

    def mixes_levels(self, rows: Sequence[tuple[int, int]] | None) -> bool:
        """Whether these rows of `df` (inclusive runs; None is all) hold a parent or total and a part of it.

        Parents that stand side by side, without their parts, are one level.
        """
        origins = self.origins["df"]
        if isinstance(origins, ParquetFrame):
            return large_origins.mixes_roles(origins, rows)
        chosen = np.unique(_positions(rows, origins.num_rows))
        roles = self._roles()[chosen]
        if "parts.first" not in origins.schema.names:
            return bool(roles.any() and not roles.all())
        wholes = chosen[roles > 0]
        firsts, lasts = (origins[f"parts.{end}"].to_numpy()[wholes] for end in ("first", "last"))
        source_rows = origins["row"].to_numpy()[chosen]
        inside = source_rows.searchsorted(lasts, "right") - source_rows.searchsorted(firsts)
        own_rows = source_rows[roles > 0]
        return bool((inside > ((firsts <= own_rows) & (own_rows <= lasts))).any())

    def row_unit(self, row: int, frame: Frame = "df") -> RowUnit:
        """The unit and scale of this row's numbers where rows differ. None leaves it to the column."""
        origins = self.origins[frame]
        unit, scale = (
            origins[field][row].as_py() if field in origins.schema.names else None
            for field in ("unit", "scale")
        )
        return RowUnit(unit, scale)

    @property
    def is_large(self) -> bool:
        """`data` and its origins are then ParquetFrames, whose columns must be gone through in pieces."""
        return isinstance(self.data, ParquetFrame)

    @property
    def file_names(self) -> dict[Frame, str]:
        """Of each frame's values, in a folder that the table is saved to."""
        return {frame: names[0] for frame, names in _file_names(self.is_large).items()}

    def save(self, folder: Path) -> None:
        files: dict[str, pa.Table] = {}
        for frame, (values, origins) in _file_names(self.is_large).items():
            files |= {values: self.frame(frame), origins: self.origins[frame]}
        manifest = {
            "description": self.description.model_dump(mode="json"),
            "source_columns": list(self.source_columns),
            "large": self.is_large,
        }
        if self.raw:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / storage.RAW_SHEET).write_text(self.raw, encoding="utf-8")
        storage.write_folder(folder, manifest, files)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Maps the files into memory, or only opens those of a large table; nothing is copied."""
        manifest = storage.read_manifest(folder)
        names = _file_names(manifest.get("large", False))
        return cls(
            Description.model_validate(manifest["description"]),
            storage.open_frame(folder / names["df"][0]),
            storage.open_frame(folder / names["totals"][0]),
            manifest["source_columns"],
            {frame: storage.open_frame(folder / origins) for frame, (_, origins) in names.items()},
        )

    def _position(self, column: str) -> int:
        index: int = self.data.schema.get_field_index(column)
        if index < 0:
            raise KeyError(f"The table {self.description.name!r} has no column {column!r}.")
        return index

    def _roles(self) -> Positions:
        origins = self.origins["df"]
        if "role" not in origins.schema.names:
            return np.zeros(origins.num_rows, np.int64)
        return np.asarray(pa.chunked_array(origins["role"].iterchunks(), pa.int8()).to_numpy(), np.int64)


def _file_names(is_large: bool) -> dict[Frame, tuple[str, str]]:
    data = (storage.LARGE_DATA, storage.LARGE_ORIGINS) if is_large else ("data.arrow", "data.origins.arrow")
    return {"df": data, "totals": ("totals.arrow", "totals.origins.arrow")}


def split_rows(table: pa.Table, positions: Iterable[int]) -> tuple[pa.Table, pa.Table]:
    """The table without the rows at these positions, and those rows."""
    moved = runs(np.fromiter(positions, dtype=np.int64))
    if not moved:
        return table, table[:0]
    starts = [0, *(last + 1 for _, last in moved)]
    stops = [*(first for first, _ in moved), table.num_rows]
    kept = pa.concat_tables(table[start:stop] for start, stop in zip(starts, stops, strict=True))
    taken = pa.concat_tables(table[first : last + 1] for first, last in moved).combine_chunks()
    # One run at either end, the usual case in a large file, costs no copy.
    return (kept.combine_chunks() if len(moved) > 2 else kept), taken


def _positions(rows: Sequence[tuple[int, int]] | None, count: int) -> Positions:
    if rows is None:
        return np.arange(count, dtype=np.int64)
    firsts, lasts = np.asarray(rows, dtype=np.int64).reshape(-1, 2).T
    if (firsts < 0).any() or (lasts >= count).any() or (lasts < firsts).any():
        raise IndexError(f"A run of rows lies outside the frame's {count} rows.")
    lengths = lasts - firsts + 1
    offsets = np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths)
    return np.asarray(np.arange(len(offsets)) + offsets, dtype=np.int64)


def _side_by_side(names: Mapping[int, list[str]]) -> list[tuple[int, int, list[str]]]:
    return [
        (left, right, list(dict.fromkeys(name for place in range(left, right + 1) for name in names[place])))
        for left, right in runs(np.fromiter(names, dtype=np.int64))
    ]


def cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and value.tzinfo is None:
        return value.date().isoformat()
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
