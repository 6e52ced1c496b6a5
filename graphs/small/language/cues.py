"""What the wording of a question says about its answer and the work that it needs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile
from typing import Literal

from graphs.small.language import english
from graphs.small.language.lexicon import ABOUT_ANY_TABLE, SCALES
from graphs.words import FILLER, MONTHS, YEARS, names_in
from sandbox.records import ValueType
from tabular.words import fold, stem

Direction = Literal["largest", "smallest"]

YES_OR_NO_CELLS = frozenset({"yes", "no", "y", "n", "true", "false"})

_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL_NUMBERS)}
_NUMBER = re.compile(
    r"(?<![\w.])(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)(?:\s?(thousand|million|billion|k)\b)?"
)
_YEAR = re.compile(r"(?<![\w.,$€£])(\d{4})\b(?![.,]\d|'s)")
_AMOUNT = rf"(\d{{1,2}}|{'|'.join(_SMALL_NUMBERS[2:])})"
_SUPERLATIVE = rf"(?!{english.NOT_SUPERLATIVE}\b)\w\w+est"
_RANKING = rf"top|bottom|first|last|most|least|best|worst|{_SUPERLATIVE}"
_ITEM_COUNT = re.compile(
    rf"\b(?:top|bottom|highest|lowest|largest|smallest|which|what|list|name)\s+{_AMOUNT}\b(?![.,%]\d)"
    rf"|\b(?:the|are)\s+{_AMOUNT}\s+(?:{_RANKING}|(?:[a-z]+ )?[a-z]+s)\b"
    rf"|\bthe\s+(?:first|last|\w+est)\s+{_AMOUNT}\s+(?!years|months|weeks|days)"
)
_NARROWING = re.compile(r"(^|which |who |what(?:'s| is| was) .*)(of|among|from|for|in) (the )?$")
_YES_OR_NO = re.compile(
    r"^(is|are|was|were|do|does|did|has|have|had|can(?! you| we| i\b)|will|would(?! you))\b|true or false"
    r"|^(there (is|are|was|were)|all|no|none|every)\b"
)
_ASKS = re.compile(r"\b(what|which|who|whose|whom|when|where|how|list|name|give|show|report|identify)\b")
_COUNTING = re.compile(
    r"\bhow many\b|^count\b"
    r"|^(?:what(?:'s| is| was| are| were)|\w+ me) the (?:total )?(?:number|count) of\b|\bcu[aá]nt[oa]s\b"
    r"|\bwie viele\b|\bcombien\b"
)
_QUANTITY = re.compile(
    r"\bhow (much|old|tall|heavy)\b|^what (share|percent\w*|proportion|fraction) of"
    r"|^what(?:'s| is| was) the "
    r"(average|mean|median|sum|total|percentage|proportion|ratio|difference|standard deviation)\b"
)
_PER_GROUP = re.compile(r"\b(each|per|every|by (?:year|month|day|quarter)|breakdown|respectively|cada)\b")
_DIRECTIONS: dict[Direction, str] = {
    "largest": r"highest|largest|biggest|greatest|most(?! recent)|maximum|max|longest|tallest|heaviest"
    r"|deepest|widest|richest|wealthiest|hottest|mayor|m[aá]s alt[oa]",
    "smallest": r"lowest|smallest|least|fewest|minimum|min|shortest|lightest|cheapest|poorest|coldest"
    r"|rarest|menor|m[aá]s baj[oa]",
}
_OPERATIONS = {
    "mean": r"average|mean|avg|promedio",
    "median": r"median|mediana",
    "std": r"standard deviation|std",
    "count": r"number of|count|how often",
    "sum": r"total|sum|combined|altogether|overall|suma",
    "distinct": r"unique|distinct|different|distint[oa]s",
    "frequency": r"(?:most|least) (?:common|frequent|often|popular|represented|used|repeated)\w*|frequency"
    r"|rarest|m[aá]s (?:com[uú]n|frecuente)",
    "difference": r"difference|how (?:many|much) (?:more|less|fewer|higher|lower)|range of|diferencia",
    "share": r"percentage|percent|proportion|fraction|share|ratio|porcentaje",
}
_COMPARISONS = {
    ">=": r"at least|no (?:less|fewer) than|or (?:more|higher|above|greater|older|later)|or equal|since",
    "<=": r"at most|no more than|or (?:less|fewer|lower|below|younger|earlier)|up to|or equal",
    ">": r"(?:more|greater|higher|larger|bigger|older|taller|longer|heavier|faster|later) than|above|over"
    r"|(?:more|higher|greater) (?:\w+ ){1,4}than"
    r"|exceed\w*|after|m[aá]s de",
    "<": r"(?:less|fewer|lower|smaller|younger|shorter|lighter|slower|earlier) than|below|under|before"
    r"|(?:less|fewer|lower) (?:\w+ ){1,4}than"
    r"|menos de",
}
# Words that point at a column without naming it.
_RELATED = {
    r"young\w*|old|older|oldest|aged": "age year birth date",
    r"tall\w*|short\w*": "height length",
    r"heav\w+|light\w+|weigh\w*": "weight",
    r"fast\w*|slow\w*": "speed time",
    r"long|longer|longest": "length len duration distance",
    r"cheap\w*|expensive|costl\w+|costs?|paid": "price cost fare amount",
    r"rich\w*|wealth\w*|poor\w*": "worth wealth income",
    r"earn\w*|paid": "salary income wage",
    r"when|earliest|latest|recent\w*|newest": "date year time",
    r"who|whose": "name",
    r"where": "location city country venue",
    r"wom[ae]n|m[ae]n|females?|males?|genders?|sex": "sex gender",
}


@dataclass(frozen=True)
class Cues:
    types: tuple[ValueType, ...] = ()
    """The answer types that fit; empty when the wording doesn't tell."""
    item_count: int | None = None
    counting: bool = False
    """A count or an existence question, to which "nothing matches" is an answer."""
    direction: Direction | None = None
    words: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For "rank" and each operation that is asked for, the stems that ask. A header may explain them away."""
    comparisons: frozenset[str] = frozenset()
    negated: bool = False
    asks_which: bool = False
    """It asks for a thing by "who" or "which", rather than for a figure."""
    about_sequence: bool = False
    may_rank_by_count: bool = False
    denies: bool = False
    """It says that there is no such row."""
    existential: bool = False
    universal: bool = False
    either: bool = False
    about_gaps: bool = False
    numbers: tuple[float, ...] = ()
    """The figures in the question, apart from the count of items."""
    years: tuple[int, ...] = ()
    """Those of `numbers` that look like years and that the question takes to be on record."""
    ordered: bool = False
    """The order of the answer's items is part of what is asked."""
    month: int | None = None
    exclusive: bool = False
    """It says "only", which a program must show by looking at every other row."""
    names: tuple[str, ...] = ()
    """Quoted or capitalised phrases."""
    related: Mapping[str, str] = field(default_factory=dict)
    """Words that a header might use, each with the word of the question that implies it."""
    focus: tuple[str, ...] = ()
    """The words for the thing that is asked for, as "city" in "which city has most shops?"."""
    other_words: frozenset[str] = frozenset()
    """The stems that are neither cues nor filler, and so must be about the table."""

    @property
    def wants_table(self) -> bool:
        return self.types[:1] == ("table",)


def read_numbers(text: str) -> list[float]:
    """As they are written, with no scale multiplied in."""
    return [float(digits.replace(",", "")) for digits, _ in _NUMBER.findall(text)]


def is_cue(phrase: str) -> bool:
    """Whether the words ask for an operation, even if some cell holds them too."""
    return any(re.fullmatch(pattern, phrase) for pattern in (*_OPERATIONS.values(), *_DIRECTIONS.values()))


def read_cues(question: str) -> Cues:
    # What to do about ties says nothing of what is asked.
    text = re.sub(r"(?<=[.?] )(if|in case)\b.*\b(ties?|same)\b.*", "", question.lower()).strip()

    def says(pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", text) is not None

    def stems(pattern: str) -> frozenset[str]:
        phrases = re.findall(rf"(?<!\bat )\b(?:{pattern})\b", text)
        return frozenset(stem(word) for word in fold(" ".join(phrases)).split() if word not in FILLER)

    last_clause = re.split(r",\s+", text.split("?")[0])[-1]
    ends_so = _YES_OR_NO.search(last_clause) and not last_clause.startswith(("all ", "no ", "every "))
    yes_or_no = bool(_YES_OR_NO.search(text) or (ends_so and not _ASKS.search(text)))
    counting = bool(_COUNTING.search(text))
    count = None if yes_or_no or counting or _QUANTITY.search(text) else _ITEM_COUNT.search(text)
    amount = next(group for group in count.groups() if group) if count else None
    rest = text[: count.start()] + " " + text[count.end() :] if count else text
    per_group = bool(_PER_GROUP.search(text))
    # "Which of the top 3 ..." and "the top 2 in each ..." give a count that isn't the answer's.
    narrows = count and (says(r"(in|for|from|of) (each|every)") or _NARROWING.search(text[: count.start()]))
    item_count = int(_NUMBER_WORDS.get(amount, amount)) if amount and not narrows else None

    focus = () if yes_or_no else _focus(text)

    types: tuple[ValueType, ...] = ()
    if yes_or_no:
        # "Did Spain or France win?" opens like a yes-or-no question and isn't one.
        offers_choice = says("or") and not says("any|there|true or false|or (more|less|equal)|all|every")
        types = ("boolean", "text", "number") if offers_choice else ("boolean",)
    elif item_count and item_count > 1:
        types = ("table",) if says("(?:and|with) their") else ("list", "table")
    elif counting or _QUANTITY.search(text):
        types = ("number", "table", "list") if per_group or says(r"and|(?<!ed )by") else ("number",)
    elif re.search(r"^(\w+ )?(what|which|who|whom|when|where)\b|, (\w+ )?(what|which|who)\b", text):
        types = ("text", "number", "date", "list", "table")

    return Cues(
        types=types,
        item_count=item_count,
        counting=counting or yes_or_no,
        direction=_direction(text),
        words={name: stems(pattern) for name, pattern in _OPERATIONS.items() if says(pattern)}
        | {"rank": stems("|".join([*_DIRECTIONS.values(), _RANKING]))},
        comparisons=frozenset(sign for sign, pattern in _COMPARISONS.items() if says(pattern)),
        negated=says(r"not|no|none|never|without|\w+n't|except|other than|excluding|besides|non|sin"),
        existential=says(
            r"any\w*|there (is|are|was|were|been)|(is|are|was|were) there|ever|listed|one of|among the"
        ),
        asks_which=bool(re.match(r"(\w+ )?(who|whom|which(?! (is|are) the))\b", text)),
        about_sequence=says(
            r"next|previous|consecutive\w*|in a row|what other|(after|before|above|below)(?! \W?\d)"
        ),
        may_rank_by_count=says(
            r"most(?! recent)|least|fewest|more|less|top|bottom|majority|main|m[aá]s|menos"
        ),
        denies=says(r"there (is|are|was|were|be) no(?! more| less| fewer)|^no|^none|never"),
        universal=says(r"all|every\w*|always|each|todos|todas"),
        either=says("or|either"),
        about_gaps=says(r"missing|empty|null|blank|unknown|nan"),
        numbers=tuple(
            dict.fromkeys(
                float(digits.replace(",", "")) * SCALES.get(scale, 1)
                for digits, scale in _NUMBER.findall(rest)
            )
        ),
        month=next((n for n, name in enumerate(MONTHS, 1) if says(f"(?:in|of|during|for) {name}")), None),
        years=()
        if says("if|will|would|between")
        else tuple(int(y) for y in _YEAR.findall(rest) if int(y) in YEARS),
        ordered=says(r"rank|sort\w*|order(ed)? (by|of|from)|in order|ascending|descending|\w+est (first|to)"),
        exclusive=says("only|sole"),
        names=names_in(question),
        focus=focus,
        related={
            word: found[0]
            for cue, words in _RELATED.items()
            if (found := re.search(rf"\b(?:{cue})\b", text))
            for word in words.split()
        },
        other_words=_other_words(text),
    )


_ASKING = re.compile(
    r"\b(?:what|which|whose|list|name|identify|report|give|show|find|provide"
    r"|how many(?= unique| distinct| different))\b"
)
_BEFORE_FOCUS = re.compile(
    rf"s|is|are|was|were|the|me|of|a|an|out|\d+|{'|'.join(_SMALL_NUMBERS)}|{_RANKING}|maximum|minimum|numbers?"
    r"|common|frequent\w*|often|popular|unique|distinct|different|average|mean|median|total|recorded|recent\w*"
)
_AFTER_FOCUS = FILLER | {"among", "amongst", "across", "between", "based", "per", "during", "within", "after"}


def _focus(text: str) -> tuple[str, ...]:
    asking = _ASKING.search(text)
    if asking is None:
        return ("name",) if re.match(r"who\b", text) else ("date",) if text.startswith("when") else ()
    words = list(dropwhile(_BEFORE_FOCUS.fullmatch, fold(text[asking.end() :]).split()))
    if words[:2] in (["name", "of"], ["names", "of"]):
        return ("name",)
    return tuple(takewhile(lambda word: word == "name" or word not in _AFTER_FOCUS, words))[:4]


def _other_words(text: str) -> frozenset[str]:
    cues = "|".join(
        [
            *_OPERATIONS.values(),
            *_COMPARISONS.values(),
            *_DIRECTIONS.values(),
            *_SMALL_NUMBERS,
            *MONTHS,
            "top|bottom",
        ]
    )
    # "More cats than dogs" is a cue with nouns inside it, so only the cue's ends are dropped.
    plain = re.sub(rf"\b(?:more|less|fewer|{cues})\b", " ", text)
    words = {stem(word) for word in fold(plain).split() if word not in FILLER and not word.isdigit()}
    return frozenset(word for word in words if word not in ABOUT_ANY_TABLE and len(word) > 1)


def _direction(text: str) -> Direction | None:
    text = re.sub(r"\bat (least|most)\b", "", text)
    # In "the lowest maximum temperature" the second word belongs to the column.
    text = re.sub(r"\b(\w+est) (maximum|minimum|max|min)\b", r"\1", text)
    found = [name for name, pattern in _DIRECTIONS.items() if re.search(rf"\b(?:{pattern})\b", text)]
    # With these, larger may be better or worse, and earlier or later, depending on the column.
    if re.search(
        r"\b(rank\w*|\w*(?:est|top) (?:place|position)|recent"
        r"|(?:old|young|earli|lat|fast|un\w+)est)\b",
        text,
    ):
        return None
    if not found and re.search(r"\bbottom\b", text):
        return "smallest"
    if not found and re.search(r"\btop\b", text) and not re.search(r"\w{3}est\b|\bworst\b", text):
        return "largest"
    return found[0] if len(found) == 1 else None
