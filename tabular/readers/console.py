"""Tables as database shells print them: MySQL, psql, SQLite, DuckDB, sqlcmd and their like."""

import re
from itertools import pairwise

_BAR = re.compile("[|│┃║┆]")
_RULE = re.compile(r"(?=.*[-=─━═╌]{2})[-=+| \u2500-\u257f]+")
_ROW_COUNT = re.compile(
    r"\(\d+ [^()|]+\)|\d+ rows?(?: in set.*| selected.*| +\d+ columns?)?|Time: [\d.,]+ ms.*|\w+(?:>|=[#>]) *"
)
_TYPE = re.compile(
    r"---|varchar|str|u?int\d+|[fiu]\d\d?|double|float|bool(?:ean)?|date|(?:decimal|timestamp).*"
)
_HEAD_BYTES, _HEAD_LINES = 2**16, 12


def console_rows(content: bytes) -> list[list[str]] | None:
    """The cells without rules and row counts. None for a text that is no such table."""
    head = content[:_HEAD_BYTES].decode(errors="ignore").splitlines()[:_HEAD_LINES]
    last = content[-_HEAD_BYTES:].decode(errors="ignore").strip().rpartition("\n")[2]
    is_counted = _ROW_COUNT.fullmatch(last)
    rules = (b for a, b in pairwise(head) if _underlines(b, a) or (is_counted and _is_rule(b)))
    rule = next(rules, None)
    if rule is None:
        return None
    rows: list[list[str]] = []
    for line, below in pairwise([*re.split(r"\r\n?|\n", content.decode()), ""]):
        if _is_rule(line):
            rule = line
        elif _ROW_COUNT.fullmatch(line.strip("│ ")):
            rows.append([])
        else:
            # A header may come before its table's first rule.
            cells = [cell.strip() for cell in _cells(line, below if _is_rule(below) else rule)]
            is_under_header = rule.startswith("┌") and rows and any(rows[-1][1:])
            if not (is_under_header and all(map(_TYPE.fullmatch, cells))):
                rows.append(["" if cell == "NULL" else cell for cell in cells])
    return rows


def _is_rule(line: str) -> bool:
    """Unlike a row whose cells are dashes."""
    return bool(_RULE.fullmatch(line)) and not (_BAR.search(line) and "- " in line)


def _underlines(rule: str, line: str) -> bool:
    """Whether the rule's joints lie under the line's bars, or its gaps under the line's own."""
    if not _RULE.fullmatch(rule) or _RULE.fullmatch(line) or not line.strip():
        return False
    if _BAR.search(line):
        return re.search("[+\u2500-\u257f]", rule) is not None
    gaps = [line[gap.end() - 1 : gap.end()] for gap in re.finditer("- +(?=-)", rule)]
    return set(gaps) == {" "} and "\t" not in line


def _cells(line: str, rule: str) -> list[str]:
    runs = [run.start() for run in re.finditer("[-=─━═╌]+", rule)]
    if " " in rule.strip() and any(line[at - 1 : at].strip() for at in runs[1:]):
        return [line]
    if " " not in rule.strip():
        cells = re.split("[|]" if rule.isascii() else "[│┃║┆]", line.strip())
        cells = cells if rule.strip()[0] in "-─" else cells[1:-1] or [line]
        # A bar in a cell's text would make one cell too many.
        if len(cells) <= len(runs):
            return cells
    return [line[start : stop - 1] for start, stop in pairwise([*runs, len(line.rstrip("|│ ")) + 1])]
