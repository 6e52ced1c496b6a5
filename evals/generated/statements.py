"""Financial and operating statements: line items in sections, set against periods, with questions."""

import json
from collections.abc import Iterator
from html import escape
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

_SECTIONS = {
    "revenue": "Products; Services; Licensing; Advertising; Subscription fees; Freight; Rental income; Other",
    "expenses": "Salaries and benefits; Raw materials; Marketing and selling; Research and "
    "development; Depreciation and amortization; Rent and utilities; Repairs and "
    "maintenance; Energy; Special charges; Other",
    "assets": "Cash and cash equivalents; Short-term investments; Accounts receivable, net; "
    "Inventories; Prepaid expenses; Property and equipment; Goodwill; Intangible assets, "
    "net; Restricted cash",
    "liabilities": "Accounts payable; Accrued wages; Long-term debt; Lease obligations; Deferred income "
    "taxes; Current portion of debt; Pension obligations; Customer deposits",
}
_LONE_ITEMS = (
    "Net income; Operating income (loss); Income before income taxes; Income tax expense; "
    "Interest expense; Basic earnings per share; Diluted earnings per share; Average "
    "selling price per unit; Number of stores at end of period; Average number of "
    "employees; Full-time equivalent employees; Units shipped (thousands); Gross margin "
    "(%); Percent of total sales; Cost per order (cents); Net cash provided by operating "
    "activities; Net cash used in investing activities; Total debt; Dividends paid; "
    "Capital expenditures; Average order size; Tonnes of steel consumed; Highest share "
    "price; Lowest share price; Non-operating income"
).split("; ")
_SPANS = ("Year Ended December 31,", "Fiscal year", "As of June 30,", "For the years ended", "", "")
_PERIODS = (
    "in {}; in {}; in {}; for {}; during {}; for the year {}; in the year {}; in fiscal {}; as of {}; "
    "at the end of {}; for the year ended December 31, {}"
).split("; ")
_LOOKUPS = (
    "What was the {item} {when}?; What was the {item} {when}?; What were the {item} {when}?; "
    "What is the {item} reported {when}?; How much was the {item} {when}?; Show me the {item} {when}; "
    "What was the amount of {item} {when}?; What was the value of {item} {when}?; {item} {when}; "
    "How much {item} did the company have {when}?; Report the {item} {when}.; {when}, what was the {item}?; "
    "What was the company's total {item} {when}?; How much did the firm record as {item} {when}?"
).split("; ")
_SECTION_LOOKUPS = {
    "revenue": "How much did the company earn from {item} {when}?; What was the {item} revenue {when}?",
    "expenses": "How much was spent on {item} {when}?; What was the cost of {item} {when}?",
}
_CHANGES = {
    "change": "By how much did {item} change from {a} to {b}?; What was the change in {item} "
    "between {a} and {b}?",
    "rise": "By how much did {item} increase from {a} to {b}?; How much higher was {item} in {b} "
    "than in {a}?",
    "fall": "By how much did {item} fall from {a} to {b}?; What was the decrease in {item} from {a} to {b}?",
    "percent_change": "What was the percentage change in {item} from {a} to {b}?; By what percent did "
    "{item} grow between {a} and {b}?",
    "two_years": "What was the total {item} for {a} and {b} combined?; What is the sum of {item} in "
    "{a} and {b}?",
    "best_year": "In which year was {item} highest?; Which year had the largest {item}?",
}


class Line(NamedTuple):
    section: str
    label: str
    figures: dict[int, int]

    @property
    def name(self) -> str:
        name = self.label.split(" (")[0].split(", ")[0].lower()
        return f"other {self.section}" if name == "other" else name


def write_statements(folder: Path, tables: int, per_table: int, seed: int) -> Path:
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    with (folder / "questions.jsonl").open("w", encoding="utf-8") as out:
        for number in range(tables):
            chance, name = Random(f"{seed}:{number}"), f"tables/statement-{number}.html"
            latest = chance.randint(2005, 2025)
            years = sorted(range(latest - chance.randint(1, 4), latest + 1), reverse=chance.random() < 0.7)
            lines = list(_lines(chance, years))
            (folder / name).write_text(_page(chance, years, lines), "utf-8")
            for at in range(per_table):
                item = {"id": f"{number}-{at}", "table": name, **_question(chance, sorted(years), lines)}
                out.write(json.dumps(item) + "\n")
    return folder / "questions.jsonl"


def _lines(chance: Random, years: list[int]) -> Iterator[Line]:
    def figures() -> dict[int, int]:
        size = chance.choice((40, 400, 4000, 40_000))
        return dict(zip(years, chance.sample(range(size, size * 2), len(years)), strict=True))

    for section in chance.sample(sorted(_SECTIONS), chance.randint(0, 2)):
        labels = chance.sample(_SECTIONS[section].split("; "), chance.randint(3, 6))
        parts = [Line(section, label, figures()) for label in labels]
        yield from parts
        yield Line(section, f"Total {section}", {y: sum(part.figures[y] for part in parts) for y in years})
    yield from (Line("", label, figures()) for label in chance.sample(_LONE_ITEMS, chance.randint(3, 7)))


def _page(chance: Random, years: list[int], lines: list[Line]) -> str:
    span, sign, section = chance.choice(_SPANS), chance.choice(("", "$")), ""
    rows = [f'<td></td><td colspan="{len(years)}">{span}</td>'] * bool(span)
    rows.append("<td></td>" + "".join(f"<td>{year}</td>" for year in years))
    for line in lines:
        if line.section and line.section != section:
            rows.append(f"<td>{line.section.capitalize()}:</td>" + "<td></td>" * len(years))
        section = line.section
        figures = "".join(f"<td>{sign * bool(section)}{line.figures[year]:,}</td>" for year in years)
        rows.append(f"<td>{'&nbsp;' * 4 * bool(section)}{escape(line.label)}</td>{figures}")
    return "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in rows) + "</table>\n"


def _question(chance: Random, years: list[int], lines: list[Line]) -> dict[str, Any]:
    line, year, draw = chance.choice(lines), chance.choice(years), chance.random()
    if draw < 0.22:
        return _about_two_years(chance, years, line)
    answer: int | None = line.figures[year]
    if draw < 0.26:
        year, answer = years[-1] + chance.randint(1, 3), None
    elif draw < 0.32:
        held = {word for other in lines for word in other.name.split()}
        absent = [label for label in _SECTIONS["assets"].split("; ") if not held & set(label.lower().split())]
        line, answer = (Line("", chance.choice(absent), {}), None) if absent else (line, answer)
    is_part = line.section in _SECTION_LOOKUPS and line.section not in line.name and chance.random() < 0.5
    wordings = _SECTION_LOOKUPS[line.section].split("; ") if is_part else _LOOKUPS
    text = chance.choice(wordings).format(item=line.name, when=chance.choice(_PERIODS).format(year))
    text = text.replace("total total", "total")
    return {
        "question": text[0].upper() + text[1:],
        "answer": answer,
        "type": "lookup" if answer else "unanswerable",
    }


def _about_two_years(chance: Random, years: list[int], line: Line) -> dict[str, Any]:
    a, b = sorted(chance.sample(years, 2))
    before, after = line.figures[a], line.figures[b]
    answers = {
        "change": after - before,
        "rise" if after > before else "fall": abs(after - before),
        "percent_change": round((after - before) / before * 100, 6),
        "two_years": before + after,
        "best_year": max(years, key=line.figures.__getitem__),
    }
    kind = chance.choice(sorted(answers))
    text = chance.choice(_CHANGES[kind].split("; ")).format(item=line.name, a=a, b=b)
    return {"question": text, "answer": answers[kind], "type": kind}
