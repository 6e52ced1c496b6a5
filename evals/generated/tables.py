"""One random table of a domain: its rows, the columns that it shows, and the style of its headers."""

import datetime
import re
from dataclasses import dataclass
from random import Random
from typing import Any

import pandas as pd

from evals.generated.domains import Attribute, Domain

_FIRST_NAMES = """Ana Ben Chloe Dev Elena Farid Grace Hugo Ines Jamal Keiko Liam Maya Nico Olga Pablo Quinn
Rosa Sam Tariq Uma Victor Wen Ximena Yusuf Zoe Amir Bianca Carlos Dora Emeka Freya Goran Hana Ivan Julia
""".split()
_STARTS = "Al Bel Cor Dal Es Fen Gar Hal Is Jor Kel Lor Mar Nor Or Pel Quen Ros Sal Tor Val Wen".split()
_ENDS = "ada bury dane enko feld gate ick lo mont nes ova quist rin sey ton vik wick zar".split()
_TITLE_STARTS = "Silent Broken Golden Hidden Distant Paper Winter Crimson Hollow Electric Quiet Salt".split()
_TITLE_ENDS = "Harbor Orchard Signal Lantern Compass Meadow Engine Mirror Voyage Garden Tide Bridge".split()
_FLAG_CELLS: dict[str, list[tuple[Any, Any]]] = {
    "en": [(True, False), (True, False), ("yes", "no"), ("Yes", "No"), (1, 0)],
    "es": [(True, False), ("sí", "no"), ("Sí", "No"), (1, 0)],
}


@dataclass(frozen=True, eq=False)
class Column:
    attribute: Attribute
    header: str
    noun: str
    """The one of the attribute's nouns that the header was made from."""
    cells: list[Any]
    flag_cells: tuple[Any, Any]
    """How true and false are written."""

    @property
    def kind(self) -> str:
        return self.attribute.kind

    def code(self, frame: str = "df") -> str:
        return f"{frame}[{self.header!r}]"

    def years(self) -> list[int]:
        return [cell.year for cell in self.cells] if self.kind == "date" else self.cells

    def spoken(self, cell: str) -> str:
        """A category's cell as it is written in the middle of a sentence."""
        return next(value for value in self.attribute.values if value.lower() == cell.lower())


@dataclass(frozen=True)
class Sheet:
    domain: Domain
    names: Column
    shown: list[Column]
    hidden: list[Column]
    """Filled in like the others, so that questions about them are made in the same way."""
    frame: pd.DataFrame
    """Shown and hidden columns."""

    def csv(self) -> str:
        return self.frame[[column.header for column in self.shown]].to_csv(index=False, lineterminator="\n")


def make_sheet(domain: Domain, rng: Random) -> Sheet:
    size = round(rng.triangular(8, 60, 10))
    style = rng.choice(["title", "title", "sentence", "snake", "snake", "camel", "pascal", "upper"])
    abbreviated, with_units = rng.random() < 0.25, rng.random() < 0.3
    flag_cells = rng.choice(_FLAG_CELLS[domain.language])
    columns = []
    for attribute in domain.columns:
        noun = attribute.nouns[0] if rng.random() < 0.6 else rng.choice(attribute.nouns)
        words = noun.partition(" ")[2] if domain.language == "es" else noun
        if abbreviated and attribute.short:
            words = rng.choice(attribute.short)
        header = _styled(words, attribute.unit if with_units else "", style)
        cells = _names(domain, size, rng) if attribute.kind == "name" else _cells(attribute, size, rng)
        if attribute.kind == "flag":
            cells = [flag_cells[0] if cell else flag_cells[1] for cell in cells]
        columns.append(Column(attribute, header, noun, cells, flag_cells))
    names, *others = columns
    rng.shuffle(others)
    # Most kinds of question need a number and a category.
    kept = [next(column for column in others if column.kind == kind) for kind in ("number", "category")]
    others = [column for column in others if column not in kept]
    extra = rng.randint(1, min(6, len(others) - 1))
    shown = kept + others[:extra]
    rng.shuffle(shown)
    shown.insert(0 if rng.random() < 0.7 else rng.randint(0, len(shown)), names)
    frame = pd.DataFrame({column.header: column.cells for column in columns})
    return Sheet(domain, names, shown, others[extra:], frame)


def invent_name(domain: Domain, rng: Random) -> str:
    word = rng.choice(_STARTS) + rng.choice(_ENDS)
    affix = rng.choice(domain.affixes or [""])
    match domain.naming:
        case "person":
            return f"{rng.choice(_FIRST_NAMES)} {word}"
        case "code":
            return f"{affix}{rng.randint(1000, 9999)}"
        case "title":
            return f"{rng.choice(['', 'The '])}{rng.choice(_TITLE_STARTS)} {rng.choice(_TITLE_ENDS)}"
    return f"{affix} {word}" if domain.language == "es" else f"{word} {affix}".strip()


def distinctive_part(name: str) -> str:
    """Names that agree in this would be taken for each other."""
    return name.removeprefix("The ")


def _names(domain: Domain, size: int, rng: Random) -> list[str]:
    if domain.naming == "code":
        domain = domain.model_copy(update={"affixes": (rng.choice(domain.affixes),)})
    names: dict[str, str] = {}
    while len(names) < size:
        name = invent_name(domain, rng)
        names[distinctive_part(name)] = name
    return sorted(names.values()) if rng.random() < 0.3 else list(names.values())


def _cells(attribute: Attribute, size: int, rng: Random) -> list[Any]:
    low, high = attribute.span
    match attribute.kind:
        case "category":
            # One value at least is left out, for questions about what isn't there.
            values = rng.sample(attribute.values, rng.randint(3, len(attribute.values) - 1))
            if rng.random() < 0.8:
                values = [value[0].upper() + value[1:] for value in values]
            return rng.choices(values, [rng.uniform(1, 3) for _ in values], k=size)
        case "flag":
            share = rng.uniform(0.3, 0.7)
            return [rng.random() < share for _ in range(size)]
        case "year":
            first = rng.randint(int(low), int(high) - 5)
            last = rng.randint(first + 4, int(high))
            return [rng.randint(first, last) for _ in range(size)]
        case "date":
            years = rng.choice([1, 2, 3, 4])
            start = datetime.datetime(rng.randint(int(low), int(high) - years + 1), 1, 1)
            return [start + datetime.timedelta(days=rng.randrange(365 * years)) for _ in range(size)]
    steps = [round(rng.triangular(low, high, low + (high - low) / 4) / attribute.step) for _ in range(size)]
    if attribute.step >= 1:
        return [count * int(attribute.step) for count in steps]
    return [round(count * attribute.step, 2) for count in steps]


def _styled(text: str, unit: str, style: str) -> str:
    words = text.split()
    capitals = [word[0].upper() + word[1:] for word in words]
    if style in ("title", "sentence"):
        header = " ".join(capitals if style == "title" else capitals[:1] + words[1:])
        return f"{header} ({unit})" if unit else header
    if unit:
        suffix = re.sub(r"\W", "", {"$": "usd", "€": "eur", "%": "pct"}.get(unit, unit))
        words, capitals = [*words, suffix], [*capitals, suffix.capitalize()]
    if style in ("snake", "upper"):
        return "_".join(words).lower() if style == "snake" else "_".join(words).upper()
    return "".join(capitals if style == "pascal" else [words[0].lower(), *capitals[1:]])
