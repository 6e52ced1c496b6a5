"""What tables can be about, and the words that people use for their columns. The data is in domains.toml."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

Choices = Annotated[tuple[str, ...], BeforeValidator(lambda text: text.split("|"))]
ColumnKind = Literal["name", "category", "number", "date", "year", "flag"]
Language = Literal["en", "es"]
Naming = Literal["person", "code", "place", "title", "brand"]


class Attribute(BaseModel):
    """A column that a table of the domain may have."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: ColumnKind
    nouns: Choices
    """Any of them may be the header, the first most often. Spanish ones start with their article."""
    short: Choices = ()
    """Abbreviated headers."""
    verbs: Choices = ()
    """Plural predicates with `{}` for the value; `sell/sold` is a verb that is used in the past."""
    values: Choices = ()
    """As written in the middle of a sentence."""
    adjective: bool = False
    """Whether a category's value can stand before the noun, as in "cancelled orders"."""
    span: tuple[float, float] = (0, 0)
    step: float = 1
    unit: str = ""
    adds: bool = False
    """Whether a total means anything."""
    counted: bool = False
    """Whether the nouns are plurals that take "how many"."""
    high: Choices = ()
    """Superlatives for the largest number or latest date, or adjectives for a flag that is set."""
    low: Choices = ()
    more: Choices = ()
    less: Choices = ()


class Domain(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    language: Language = "en"
    things: Choices
    """Words for one row."""
    naming: Naming
    affixes: Choices = ()
    """The starts of codes, or the ends of other names."""
    columns: tuple[Attribute, ...]
    """The first one names the rows."""


@cache
def load_domains() -> dict[str, Domain]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Domain.model_validate(entry) for name, entry in entries.items()}
