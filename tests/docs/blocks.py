"""The code blocks of the docs."""

from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted(["README.md", "clients/python/README.md", *(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))])
# Their commands start servers, train, or need benchmarks and keys. Only their flags are checked.
FOR_OPERATORS = [
    f"docs/{name}.md" for name in "accuracy compose evaluation models operations production validator".split()
]


@dataclass
class Block:
    language: str
    code: str
    runs: bool
    """False after a line `<!-- not run: REASON -->`."""


def blocks(page):
    text = (ROOT / page).read_text()
    lines = ["", *text.splitlines()]
    return [
        Block(token.info, token.content, page not in FOR_OPERATORS and "not run:" not in lines[token.map[0]])
        for token in MarkdownIt().parse(text)
        if token.type == "fence"
    ]


def runnable(page, language):
    return [block.code for block in blocks(page) if block.runs and block.language == language]
