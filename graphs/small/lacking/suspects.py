"""The words of a question that may stand for something that the table lacks, and what speaks for each."""

import re
from collections.abc import Iterator
from functools import cached_property

from rapidfuzz.distance import OSA

from graphs.known_table import KnownTable
from graphs.small.language import lexicon
from graphs.small.parsing import ParsedQuestion
from graphs.small.search.doubts import MAX_UNKNOWN_WORDS
from graphs.small.search.fields import source_of
from graphs.small.search.ranking import Ranking
from graphs.small.search.scoring import band
from graphs.small.search.tokens import keys_of, sense_of
from graphs.small.search.wording import places, span
from tabular.words import stem

# Cues that may ask for a cause, a person, a time or a measure that no column gives.
_ASKING_BEYOND = ("why", "future", "who", "when", "where", "next", "previous", "last", "how", "how much")
_NEEDING_A_MEASURE = ("extreme", "max", "min", "compared")
_NEVER_LACKING = {*lexicon.NEVER_LACKING, *lexicon.ABOUT_ANY_TABLE, *lexicon.SCALES}
# A longer question has idle words by the dozen, and their odds would add up.
MAX_WORDS = 30
# In a report, a query this likely has found its cell without the name.
LIKELY_WITHOUT_NAME = 0.3
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_NAMED_SHARE = re.compile(r"(?:out|key|measure)\|share (\d)")


class Suspects:
    """`ranking` must have been made with the question's absent names in the caption, as if they owned it."""

    def __init__(self, ranking: Ranking, question: ParsedQuestion, known: KnownTable, *, is_report: bool):
        self._ranking, self._question, self._known, self._is_report = ranking, question, known, is_report
        self._wording, self._tokens, self._kinds = ranking.wording, ranking.wording.tokens, ranking.kinds
        best = next(iter(ranking.readings()), None)
        signs = [name for features in best.query.features for name in features.names] if best else []
        self._likelihood = best.likelihood if best else 0.0
        self._left = best.query.left_over if best else self._wording.telling
        self._operation = best.query.operations[-1] if best else ""
        self._rows = best.query.term.compute()[1] if best else ""
        self._conditions = min(sum(sign.startswith("test|share") for sign in signs), 2)
        # How fully the question names each column that the value comes from, from 0 to 5.
        naming = [int(found[1]) for sign in signs if (found := _NAMED_SHARE.fullmatch(sign))]
        self._best_named, self._guesses_a_column = max(naming, default=-1), 0 in naming

    @property
    def can_be_judged(self) -> bool:
        """What the table lacks makes a claim false, and a context or another table may explain any word."""
        contents = self._known.contents
        # The search doesn't read lists, for one, and so takes their words for unknown.
        is_all_read = len(source_of(contents, "df").fields) == len(contents.columns)
        is_alone = len(self._question.links) == 1 and not self._question.context
        is_plain = not (self._wording.is_claim or self._is_foreign or len(self._tokens) > MAX_WORDS)
        return is_all_read and is_alone and is_plain

    def features_by_place(self) -> dict[int, list[str]]:
        if not self.can_be_judged:
            return {}
        if self._question.absent_names:
            # If the name is the owner's, the table is a part of something larger, which explains the rest.
            return {at: list(self._of_word(at)) for at in places(self._names) if self._may_name_a_row(at)}
        found = {}
        for at in places(
            self._wording.telling & (self._left | self._ranking.unknown | self._ranking.displacing)
        ):
            if self._tokens[at].cue in (*_ASKING_BEYOND, *_NEEDING_A_MEASURE):
                if not (self._date_ranges and self._tokens[at].text in lexicon.RANKS_BY_AGE):
                    found[at] = list(self._of_cue(at))
            elif self._is_telling(at):
                found[at] = list(self._of_word(at))
        return found

    def phrase_at(self, at: int) -> str:
        """With the unknown words beside it."""
        run = self._run_around(at, self._names or self._ranking.unknown)
        return " ".join(self._tokens[place].text for place in places(run))

    @cached_property
    def _is_foreign(self) -> bool:
        strange = [token for at, token in enumerate(self._tokens) if self._is_unknown(at)]
        has_no_cue = self._wording.ask == "bare" and self._ranking.unknown.bit_count() > MAX_UNKNOWN_WORDS
        return has_no_cue or any(
            not token.capital and (token.text in lexicon.NOT_ENGLISH or not token.text.isascii())
            for token in strange
        )

    @cached_property
    def _names(self) -> int:
        keys = {key for name in self._question.absent_names for key in keys_of(name)}
        return sum(1 << at for at, token in enumerate(self._tokens) if token.key in keys and not token.cue)

    def _is_unknown(self, at: int) -> bool:
        return self._kinds[at].startswith("unknown")

    def _displaces(self, at: int) -> bool:
        return bool(self._ranking.displacing >> at & 1)

    def _is_telling(self, at: int) -> bool:
        token = self._tokens[at]
        is_held = not (self._is_unknown(at) or self._displaces(at) or token.number)
        # A table that states no time is taken to be about the time that is asked for.
        is_idle_year = self._kinds[at].startswith("unknown year") and not self._has_times
        is_decade = token.number is not None and self._word(at + 1) == "s"
        return not (token.cue or is_held or is_idle_year or is_decade or self._is_explained(at))

    def _is_explained(self, at: int) -> bool:
        """By arithmetic or the calendar, by the table's title, or as a header's word in another spelling."""
        token, earlier = self._tokens[at], self._tokens[max(at - 1, 0)]
        if token.ordinal or token.number in range(1, 5):  # As in "90th percentile" and "Q1".
            token = earlier if earlier.text == "q" else self._tokens[min(at + 1, len(self._tokens) - 1)]
        words = {token.text, stem(token.text)}
        if words & _NEVER_LACKING or (self._date_ranges and words & lexicon.FROM_DATES):
            return True
        titles = keys_of(f"{self._known.name} {self._known.caption or ''}")
        if sense_of(token.key) in map(sense_of, titles) and not self._wording.in_caption >> at & 1:
            return True
        return any(
            _abbreviates(header, token.text) or _is_slip(header, token.text) for header in self._header_words
        )

    @cached_property
    def _header_words(self) -> set[str]:
        fields = source_of(self._known.contents, "df").fields
        return {token.text for field in fields for level in field.levels for token in level}

    def _may_name_a_row(self, at: int) -> bool:
        """Not where the question is whole without the name, which then says whose table it is, or of what."""
        if self._is_explained(at):
            return False
        name = list(places(self._run_around(at, self._names)))
        if any(self._displaces(place) and self._is_unknown(place) for place in name):
            return self._is_unknown(at) or self._displaces(at)
        is_a_kind = self._wording.focus >> at & 1 or (
            self._word(name[0] - 1) == "the" and self._is_last(name)
        )
        is_whole = self._conditions or (self._is_report and self._likelihood > LIKELY_WITHOUT_NAME)
        return self._is_unknown(at) and not (is_a_kind or is_whole)

    def _is_last(self, name: list[int]) -> bool:
        """In its phrase: "the Sharks", and not "the Arctic region"."""
        return not self._wording.plain >> name[-1] + 1 & 1

    @staticmethod
    def _run_around(at: int, words: int) -> int:
        start, stop = at, at + 1
        while start and words >> start - 1 & 1:
            start -= 1
        while words >> stop & 1:
            stop += 1
        return span(start, stop)

    @cached_property
    def _date_ranges(self) -> list[tuple[str, str]]:
        contents = self._known.contents
        dated = (
            contents.column_profiles[n] for n, column in contents.columns.items() if column.type == "date"
        )
        return [(str(profile.minimum), str(profile.maximum)) for profile in dated]

    @cached_property
    def _has_times(self) -> bool:
        known = self._known
        texts = [known.name, known.caption or "", *known.contents.columns]
        # A year in the text of a later column is a row's detail, and not the time that the table is about.
        texts += [key for field in source_of(known.contents, "df").fields[:2] for key in field.codes_by_key]
        return bool(self._date_ranges or known.contents.years or _YEAR.search(" ".join(texts)))

    @cached_property
    def _of_question(self) -> list[str]:
        """How sure the search is comes first."""
        unknown = sum(self._is_unknown(at) for at in places(self._wording.plain & ~self._wording.in_caption))
        return [
            f"likely {band(self._likelihood, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9)}",
            f"lacking {band(self._ranking.shares()[-1], 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)}",
            f"unknown {min(unknown, 6)}",
            f"length {band(len(self._tokens), 6, 10, 15, 22)}",
            f"from {self._rows}",
            f"conditions {self._conditions}",
        ]

    def _of_cue(self, at: int) -> Iterator[str]:
        token = self._tokens[at]
        signs = [
            "",
            *self._of_question[:2],
            f"guesses {self._guesses_a_column}",
            f"named {self._best_named}",
            f"dated {bool(self._date_ranges)}",
            f"timed {self._has_times}",
            f"'{token.text}",
            f"'{token.text} then {self._word(at + 1)}",
            f"'{token.text} named {self._best_named > 0}",
        ]
        return (f"cue {token.cue}|{sign}" for sign in signs)

    def _of_word(self, at: int) -> Iterator[str]:
        token, kind = self._tokens[at], self._kinds[at]
        if self._names:
            home, kind = "absent", kind.replace("in caption", "absent")
        else:
            home = "unknown" if self._is_unknown(at) else "known"
        if month := lexicon.MONTH_NUMBERS.get(token.text):
            kind = f"{kind.split()[0]} month"
            yield f"month dated {bool(self._date_ranges)} held {self._holds_month(month)}"
        yield from ["absent year"] * (token.number in self._question.absent_years)
        yield ""
        yield from (f"{kind}|{sign}" for sign in self._in_its_place(at))
        yield from (f"{home}|{sign}" for sign in (*self._of_question, *self._as_a_word(at)))

    def _in_its_place(self, at: int) -> Iterator[str]:
        in_focus, unknown = bool(self._wording.focus >> at & 1), self._ranking.unknown
        left_kinds = {self._kinds[place].split()[0] for place in places(self._left & self._wording.telling)}
        yield from ("", self._of_question[0], f"timed {self._has_times}", f"displaces {self._displaces(at)}")
        yield f"focus {in_focus} {self._wording.ask}"
        yield f"focus {in_focus} guesses {self._guesses_a_column}"
        yield f"focus {in_focus} by {self._operation}"
        yield f"conditions {self._conditions} from {self._rows}"
        yield f"report {self._is_report} from {self._rows}"
        yield f"cell left {'cell' in left_kinds} header left {'header' in left_kinds}"
        yield from (f"after {self._word(at - 1)}", f"then {self._word(at + 1)}")
        yield f"under {self._word(self._before_articles(at))}"
        yield f"between {self._sort(at - 1)} and {self._sort(at + 1)}"
        yield f"run {unknown << 1 >> at & 5}"
        for side, place in (("left", at - 1), ("right", at + 1)):
            if 0 <= place < len(self._tokens):
                yield f"{side} {self._sort(place)} unused {self._left >> place & 1}"
        if self._tokens[at].number is None:
            yield f"size {band(len(self._tokens[at].text), 3, 5, 7, 9)}"

    def _as_a_word(self, at: int) -> Iterator[str]:
        token, before = self._tokens[at], self._word(at - 1)
        yield f"between {before} and {self._word(at + 1)}"
        yield f"displaces {self._displaces(at)} {self._of_question[0]}"
        yield f"named {self._best_named} focus {self._wording.focus >> at & 1}"
        if token.number is None:
            text, root = token.text, stem(token.text)
            yield from (
                f"'{token.key}",
                f"ends {text[-2:]}",
                f"ends {text[-3:]}",
                f"ends {text[-1]} after {before}",
            )
            yield f"general {root in lexicon.ABOUT_ANY_TABLE} narrowing {root in lexicon.NARROWING}"
            yield f"irregular {text in lexicon.PLAIN_FORMS}"

    def _holds_month(self, month: int) -> bool:
        return any(
            first[:4] != last[:4] or first[5:7] <= f"{month:02}" <= last[5:7]
            for first, last in self._date_ranges
        )

    def _before_articles(self, at: int) -> int:
        earlier = range(at - 1, -1, -1)
        return next((place for place in earlier if self._tokens[place].text not in lexicon.ARTICLES), -1)

    def _sort(self, at: int) -> str:
        if not 0 <= at < len(self._tokens):
            return "edge"
        if self._tokens[at].idle:
            return "idle"
        return (
            "cue"
            if self._tokens[at].cue and self._is_unknown(at)
            else self._kinds[at].removesuffix(" in caption")
        )

    def _word(self, at: int) -> str:
        """A function word or cue as itself, and any other by its sort."""
        is_function = 0 <= at < len(self._tokens) and (self._tokens[at].idle or self._tokens[at].cue)
        return self._tokens[at].label if is_function else self._sort(at)


def _is_slip(header: str, word: str) -> bool:
    return len(header) > 5 and word.isalpha() and OSA.distance(header, word, score_cutoff=1) <= 1


def _abbreviates(short: str, word: str) -> bool:
    """As "dept" does "department", and "qty" "quantity"."""
    letters = iter(word)
    is_short = 3 <= len(short) <= min(4, len(word) - 3) and short[0] == word[0] and short[-1] == word[-1]
    return is_short and all(letter in letters for letter in short)
