"""What a query leaves out of its question that no probability makes up for."""

from collections.abc import Iterator

from graphs.small.language import lexicon
from graphs.small.search.matching import Query
from graphs.small.search.ranking import Ranking
from graphs.small.search.wording import Wording, places
from graphs.words import MONTHS
from tabular.words import stem

MAX_UNKNOWN_WORDS = 3

# A cue that no header, cell or condition accounts for needs one of these operations.
_PROVIDERS: dict[tuple[str, ...], set[str]] = {
    ("streak", "future", "why", "at least", "at most", "except"): set(),
    ("not",): {"none"},
    ("mean",): {"mean"},
    ("median",): {"median"},
    ("spread",): {"std"},
    ("minus", "difference"): {"minus", "gap", "range", "margin", "change"},
    ("ratio",): {"ratio"},
    ("max", "min", "extreme"): {"rank", "range", "most"},
    ("more", "less"): {"rank", "gap", "compares", "margin", "change", "ratio"},
}
# After these, an unknown word is more likely a verb than a quality of the next word.
_BEFORE_A_VERB = ("who", "when", "where", "not", "and", "any")


def ignored_cues(query: Query, wording: Wording) -> list[str]:
    done = {word for operation in query.operations for word in operation.split()}
    return [
        wording.tokens[at].text
        for cues, providers in _PROVIDERS.items()
        if not done & providers
        for at in places(query.left_over & wording.cued(*cues) & ~wording.in_caption)
    ]


def doubts_about(query: Query, ranking: Ranking) -> Iterator[str]:
    wording = ranking.wording
    yield from query.guesses
    yield from (f"The query doesn't take up {word!r}." for word in ignored_cues(query, wording))
    for at in places(query.left_over & wording.numbers & ~wording.in_caption & ~ranking.in_headers):
        if wording.tokens[at].text.isalpha() and wording.tokens[at].number != 1:
            yield f"The query doesn't take up {wording.tokens[at].text!r}."


def loose_words(query: Query, ranking: Ranking) -> Iterator[str]:
    """Doubts that come of words which the table doesn't hold."""
    wording, unknown = ranking.wording, ranking.unknown & query.left_over
    if _misses_the_focus(query, ranking):
        yield f"The question asks for {wording.text_of(wording.focus)!r}, and this may be something else."
    if unknown.bit_count() > MAX_UNKNOWN_WORDS:
        yield f"The table says nothing of these words of the question: {wording.text_of(unknown)}."
    for at in places(unknown):
        if _may_be_a_condition(wording, at, query.left_over & ranking.in_headers):
            yield f"{wording.tokens[at].text!r} may be a condition, and the table says nothing of it."


def _misses_the_focus(query: Query, ranking: Ranking) -> bool:
    """A figure is looked up for a word that the table lacks, or a district is given for "which region"."""
    wording, focus = ranking.wording, ranking.wording.focus
    if not focus or focus & ~query.left_over:
        return False
    if wording.ask == "what" and query.operations == ("cell",) and not focus & ~ranking.unknown:
        return not isinstance(query.term.compute()[0], str)
    return wording.ask == "which" and bool(focus & -focus & ranking.in_labels)


def _may_be_a_condition(wording: Wording, at: int, unused_headers: int) -> bool:
    """As in "sales in bristol", "from supplier astrel" and "the online orders"."""
    text = wording.tokens[at].text
    if stem(text) in lexicon.NARROWING or text in MONTHS:
        return True
    if at == 0:
        return False
    earlier = wording.tokens[at - 1]
    if earlier.text in lexicon.BEFORE_A_CONDITION or unused_headers >> at - 1 & 1:
        return True
    if _is_a_noun_that_narrows(wording, at):
        return True
    opens_a_noun = earlier.text in (*lexicon.ARTICLES, "of") or earlier.cue not in (None, *_BEFORE_A_VERB)
    describes = (wording.plain & ~wording.numbers) >> at + 1 & 1
    return bool(opens_a_noun and describes and not wording.tokens[at + 1].text.endswith(lexicon.PAST_ENDING))


def _is_a_noun_that_narrows(wording: Wording, at: int) -> bool:
    """As in "loans that were audiobooks", "sold to students" and "what was the winter snowfall"."""
    text, before = wording.tokens[at].text, wording.before(1 << at)
    if text.endswith(lexicon.VERB_ENDINGS) or text in lexicon.PLAIN_FORMS:
        return False
    ends_the_focus = wording.focus.bit_length() - 1 == at and wording.focus.bit_count() > 1
    return (
        (before == lexicon.COPULA and not wording.focus >> at & 1)
        or (before in lexicon.BEFORE_A_PLURAL and stem(text) != text)
        or (ends_the_focus and wording.ask in ("what", "how many", "how much"))
    )
