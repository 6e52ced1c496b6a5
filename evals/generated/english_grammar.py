"""The little English grammar that questions need: plurals, articles, and the forms of a predicate."""

import re
from dataclasses import dataclass

_SINGULAR = {"are": "is", "were": "was", "have": "has", "do": "does", "go": "goes"}
_COUNTABLE = set(
    """age amount bill bonus budget charge cost count delay discount distance fare fee length level mark
    payment percentage population price rate rating reading runtime salary score size speed temperature term
    time value wait weight""".split()
)
_STANDS_AFTER_A_NOUN = re.compile(r"(in|at|on|from|to|by|for|about|behind|worth|\w+ed|\w+ing|[\w ]+ than) ")
_PARTICIPLES = ("paid ", "made ", "built ", "seen ", "kept ", "written ")


def plural(noun: str) -> str:
    head, of, rest = noun.partition(" of ")
    if re.search(r"[^aeiou]y$", head):
        return f"{head[:-1]}ies{of}{rest}"
    if head.endswith("sis"):
        return f"{head[:-2]}es{of}{rest}"
    return f"{head}{'es' if head.endswith(('s', 'x', 'ch', 'sh')) else 's'}{of}{rest}"


def is_countable(noun: str) -> bool:
    return noun.split()[-1] in _COUNTABLE


def with_article(phrase: str) -> str:
    return f"{'an' if re.match(r'(?i)[aeio]|un(?!it)', phrase) else 'a'} {phrase}"


@dataclass(frozen=True)
class Predicate:
    """Written in the plural: "are in Sales", "earn over 100", or for the past "sell/sold over 100 units"."""

    text: str
    negated: bool = False

    def _parts(self) -> tuple[str, str, str]:
        verb, _, rest = self.text.partition(" ")
        base, _, past = verb.partition("/")
        return base, past, rest

    def _auxiliary(self, single: bool) -> tuple[str, str]:
        base, past, rest = self._parts()
        if base in ("are", "were"):
            return _SINGULAR[base] if single else base, rest
        return "did" if past else "does" if single else "do", f"{base} {rest}"

    def stated(self, single: bool = False) -> str:
        if self.negated:
            return " not ".join(self._auxiliary(single))
        base, past, rest = self._parts()
        return f"{past or (_SINGULAR.get(base, plural(base)) if single else base)} {rest}"

    def asked(self, subject: str, single: bool = True) -> str:
        auxiliary, rest = self._auxiliary(single)
        return f"{auxiliary} {subject} {'not ' if self.negated else ''}{rest}"

    def reduced(self) -> str | None:
        """Without its verb, to follow a noun: "in Sales", "with a garage"."""
        base, _, rest = self._parts()
        if base == "have":
            return f"{'without' if self.negated else 'with'} {rest}"
        if base in ("are", "were") and (_STANDS_AFTER_A_NOUN.match(rest) or rest.startswith(_PARTICIPLES)):
            return f"not {rest}" if self.negated else rest
        return None
