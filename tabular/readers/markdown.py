"""The tables of a Markdown text, which may also hold HTML tables."""

import re

from markdown_it import MarkdownIt

from tabular.grid import Grid
from tabular.limits import ReadLimits
from tabular.readers.html import read_html

_PIPE = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| \t]+")
_ANGLED_WORD = re.compile(
    r"<(?!/?(?:a|b|i|u|s|p|em|br|hr|h\d|ul|ol|li|del|div|img|sub|sup|span|font|code|small|strong|center|"
    r"strike|ins|table|caption|thead|tbody|tfoot|colgroup|col|t[rdh]|html|body|script|style)\b|!--|https?:)",
    re.IGNORECASE,
)


def read_markdown(content: bytes, limits: ReadLimits) -> list[Grid]:
    limits.check("grid_cells", content.count(b"|") // 2)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse("\n".join(_mended_lines(content.decode())))
    for token in tokens:
        for child in token.children or ():
            # In a cell, <unknown> and List<int> are text, not tags.
            if child.type == "html_inline" and _ANGLED_WORD.match(child.content):
                child.type = "text"
    return list(read_html(parser.renderer.render(tokens, parser.options, {}).encode(), limits))


def _mended_lines(text: str) -> list[str]:
    """Mends what would make the parser drop cells or miss a table.

    It cuts each row to the header's width, takes a sentence right under a table as a row, and sees no
    table in a chunk that was cut below the rule.
    """
    lines: list[str] = []
    block: list[str] = []
    for line in [*re.split(r"\r\n?|\n", text), ""]:
        if _PIPE.search(line) and not line.lstrip().startswith((">", "<", "#")):
            block.append(line.strip())
        else:
            lines += [*_mended_table(block), line]
            block = []
    return lines


def _mended_table(lines: list[str]) -> list[str]:
    rules = [number for number, line in enumerate(lines[:10]) if _RULE.fullmatch(line)]
    if not rules and (len(lines) < 2 or not all(line.startswith("|") for line in lines)):
        return lines
    rows = [_PIPE.split(re.sub(r"^\||(?<!\\)\|$", "", line)) for line in lines]
    width = max(map(len, rows))
    if rules:
        del rows[rules[0]]
    if not rules or rules[0] == 0:
        rows.insert(0, [])
    rows.insert(1, ["-"] * width)
    return ["", *(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows), ""]
