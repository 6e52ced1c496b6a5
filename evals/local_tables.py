"""A question's table as the graphs know it, without the service."""

from pathlib import Path

from evals.questions import Item
from graphs.known_table import KnownTable, TableContents
from tabular.profile import profile_table
from tabular.read import read_tables


def known_table(file: Path, store: Path, item: Item) -> KnownTable:
    """Of a file with several tables, the first. Its reading is kept in `store`."""
    folder = store / file.parent.name / Path(item.table).stem
    if not (folder / "profile.json").exists():
        table = read_tables(file.parent / item.table)[0]
        table.save(folder)
        (folder / "profile.json").write_text(profile_table(table).model_dump_json())
    contents = TableContents(folder)
    return KnownTable("", "table", contents, item.caption or contents.table.description.caption)
