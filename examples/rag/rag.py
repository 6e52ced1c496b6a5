"""Answers questions about a folder of documents: tables by computing, and prose by quoting.

python examples/rag/rag.py "How many repairs were for a blender?" "Why did the Bristol shop close?"
"""

import argparse
import hashlib
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

from tablewright_client import Answer, NoTableFound, RequestError, Table, Tablewright, TablewrightError

WITH_TABLES = {".md", ".html", ".csv", ".xlsx", ".docx", ".pdf"}
WITH_PROSE = {".md", ".html", ".txt"}
ASKS_FOR_A_FIGURE = re.compile(r"\b(total|sum|average|most|least|highest|lowest)\b", re.IGNORECASE)
COMMON_WORDS = set(
    "a an and are at by can did do does for from had has have how i in is it many much of on or our "
    "the there to was we were what when where which who why with".split()
)


@dataclass(frozen=True)
class Entry:
    """A passage, or the summary of a table."""

    document: str
    text: str
    is_table: bool = False


class Index:
    """SQLite's full-text search, standing where your vector store would."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._database = sqlite3.connect(":memory:")
        self._database.execute("CREATE VIRTUAL TABLE entries USING fts5(text, tokenize=porter)")
        rows = enumerate(entry.text for entry in entries)
        self._database.executemany("INSERT INTO entries(rowid, text) VALUES (?, ?)", rows)

    def search(self, question: str, limit: int = 3) -> list[Entry]:
        words = set(re.findall(r"\w+", question.lower())) - COMMON_WORDS
        query = " OR ".join(f'"{word}"' for word in words) or '""'
        found = self._database.execute("SELECT rowid FROM entries(?) ORDER BY rank LIMIT ?", (query, limit))
        return [self._entries[row] for (row,) in found]

    def close(self) -> None:
        self._database.close()


class Paragraphs(HTMLParser):
    """The text of a page's paragraphs and list items, outside its tables."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.found: list[str] = []
        self._reading, self._tables_open = False, 0
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._tables_open += tag == "table"
        if tag in ("p", "li") and not self._tables_open:
            self._reading = True
            self.found.append("")

    def handle_endtag(self, tag: str) -> None:
        self._tables_open -= tag == "table"
        self._reading &= tag not in ("p", "li")

    def handle_data(self, data: str) -> None:
        if self._reading and not self._tables_open:
            self.found[-1] += data


def passages(path: Path) -> list[str]:
    """Without tables, whose figures should be computed and not quoted, and without headings."""
    text = path.read_text(encoding="utf-8", errors="replace")
    if path.suffix.lower() == ".html":
        blocks = Paragraphs(text).found
    else:
        blocks = re.split(r"\n\s*\n", re.sub(r"(?m)^(#.*|.*\|.*)$", "", text))
    return [" ".join(block.split()) for block in blocks if len(block.split()) > 3]


def ingest(client: Tablewright, folder: Path, collection: dict[str, str]) -> list[Entry]:
    """Brings the service's tables in line with the folder. Their metadata records what was sent."""
    stored: dict[str, list[Table]] = {}
    for table in client.list_tables(collection):
        stored.setdefault(table.metadata["document"], []).append(table)

    entries = []
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder).as_posix()
        if not name.isprintable():
            print(f"{name!a} is left out: its name isn't readable text.", file=sys.stderr)
            continue
        if path.suffix.lower() in WITH_PROSE:
            entries += [Entry(name, text) for text in passages(path)]
        if path.suffix.lower() in WITH_TABLES:
            tables = current_tables(client, path, collection | {"document": name}, stored.pop(name, []))
            entries += [Entry(name, table.summary, is_table=True) for table in tables]
    for gone in stored:
        client.delete_tables(collection | {"document": gone})
    return entries


def current_tables(
    client: Tablewright, path: Path, document: dict[str, str], old: list[Table]
) -> list[Table]:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if old and old[0].metadata["digest"] == digest:
        return old
    try:
        return client.upload(path, replace=document, metadata={"digest": digest})
    except RequestError as error:
        if not isinstance(error, NoTableFound):
            print(f"{document['document']} is left out: {error}", file=sys.stderr)
        # A failed upload replaces nothing, and the old figures are no longer the document's.
        client.delete_tables(document)
        return []


def respond(client: Tablewright, index: Index, collection: dict[str, str], question: str) -> str:
    """A table's summary that matches best, or a request for a figure, sends the question to the tables."""
    found = index.search(question)
    tables = [entry for entry in found if entry.is_table]
    if tables and (found[0].is_table or ASKS_FOR_A_FIGURE.search(question)):
        # The service picks the table, since it also says when another fits as well, such as last year's.
        answer = client.ask(question, search=True, search_metadata=collection)
        if answer.status != "unanswerable":
            return "\n  ".join([str(answer), *doubts(answer), *citations(answer)])
    for passage in (entry for entry in found if not entry.is_table):
        return f'The closest passage: "{passage.text}"\n  {passage.document}'
    return "No answer was found in the documents."


def doubts(answer: Answer) -> Iterator[str]:
    yield from (f"Doubt: {check.detail or check.name}" for check in answer.checks if not check.passed)
    yield from (f"Possible answer: {other.text}" for other in answer.alternatives)


def citations(answer: Answer) -> Iterator[str]:
    for item in answer.evidence:
        if item.role == "value":
            place = ", ".join(filter(None, [item.metadata["document"], item.sheet, item.range]))
            texts = "; ".join(cell.text for cell in item.cells)
            yield f"{place}: {texts}" if texts else place


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Answers questions about a folder of documents.")
    parser.add_argument("questions", nargs="+")
    parser.add_argument("--folder", type=Path, default=Path(__file__).with_name("documents"))
    options = parser.parse_args(arguments)
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    collection = {"collection": str(options.folder.resolve())}
    try:
        with Tablewright() as client, closing(Index(ingest(client, options.folder, collection))) as index:
            for question in options.questions:
                print(question, respond(client, index, collection, question), sep="\n", end="\n\n")
    except TablewrightError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
