"""The tables among which a benchmark's questions must find their own."""

from dataclasses import dataclass
from pathlib import Path

from evals.questions import load_items, seeded_rank


@dataclass(frozen=True)
class Pool:
    captions: dict[Path, str | None]
    """By each table's file."""
    questions: list[tuple[str, Path]]

    @classmethod
    def of(cls, questions: Path) -> "Pool":
        items = [(item, questions.parent / item.table) for item in load_items(questions)]
        paths = sorted({path for _, path in items}, key=lambda path: seeded_rank(0, path.name))
        captions = {path: item.caption for item, path in items}
        return cls({path: captions[path] for path in paths}, [(item.question, path) for item, path in items])

    def asked(self, questions: Path) -> "Pool":
        """With other questions about the same tables."""
        paths = {path.name: path for path in self.captions}
        items = [(item.question, paths.get(Path(item.table).name)) for item in load_items(questions)]
        return Pool(self.captions, [(text, path) for text, path in items if path])

    def part(self, tables: slice) -> "Pool":
        captions = dict(list(self.captions.items())[tables])
        return Pool(captions, [(text, path) for text, path in self.questions if path in captions])

    def filled_from(self, other: "Pool", size: int) -> "Pool":
        """With tables that no question is about, up to `size` in all."""
        spare = [pair for pair in other.captions.items() if pair[0] not in self.captions]
        captions = self.captions | dict(spare[: max(0, size - len(self.captions))])
        # Mixed, since the newer of two equals comes first.
        mixed = sorted(captions, key=lambda path: seeded_rank(1, path.name))
        return Pool({path: captions[path] for path in mixed}, self.questions)
