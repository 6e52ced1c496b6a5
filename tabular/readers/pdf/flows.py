"""Lays a document's pages, and the columns of text on them, end to end in one long strip."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from tabular.readers.pdf.line_by_line import rewrapped
from tabular.readers.pdf.ruled import ruled_tables
from tabular.readers.pdf.shapes import Draft, Page, Rule, Text, extent
from tabular.readers.pdf.wrapping import wrapped

_PROSE_WORDS = 4
_PROSE_LINES = 5
_TABLE_LINES = 3
_MOST_TEXTS_LOOKED_AT = 2_000


@dataclass(slots=True)
class Strip:
    texts: list[Text] = field(default_factory=list)
    across: list[Rule] = field(default_factory=list)
    ruled: dict[Text, Draft] = field(default_factory=dict)
    """A ruled table is one of the texts."""
    breaks: list[float] = field(default_factory=list)
    """The heights at which a page or a column begins."""
    turned: list[Text] = field(default_factory=list)


def strip_of(pages: Sequence[Page]) -> Strip:
    strip, bottom, count = Strip(), 0.0, 0
    for page in pages:
        texts, ruled = _with_tables_as_texts(page)
        turned = [text for text in texts if text.is_turned]
        for flow in _flows([text for text in texts if not text.is_turned], ruled):
            top, end = min(text.top for text in flow), max(text.bottom for text in flow)
            left, right = min(text.left for text in flow), max(text.right for text in flow)
            shift = bottom + flow[0].size / 2 - top
            strip.breaks.append(bottom)
            blocks = rewrapped(
                wrapped([text for text in flow if text not in ruled], page.across), page.across
            )
            for text in sorted([*blocks, *filter(ruled.__contains__, flow)], key=lambda text: text.order):
                count += 1
                moved = replace(text, top=text.top + shift, bottom=text.bottom + shift, order=count)
                strip.texts.append(moved)
                if text in ruled:
                    strip.ruled[moved] = ruled[text]
            strip.across += (
                rule._replace(at=rule.at + shift)
                for rule in page.across
                if top < rule.at < end and rule.start < right and rule.end > left
            )
            strip.turned += (replace(it, top=it.top + shift, bottom=it.bottom + shift) for it in turned)
            bottom = end + shift
    return strip


def _with_tables_as_texts(page: Page) -> tuple[list[Text], dict[Text, Draft]]:
    ruled: dict[Text, Draft] = {}
    taken: set[Text] = set()
    for draft, texts in ruled_tables(page):
        ruled[replace(extent(texts), text="", whole="", is_turned=False)] = draft
        taken.update(texts)
    texts = [*(text for text in page.texts if text not in taken), *ruled]
    return sorted(texts, key=lambda text: text.order), ruled


def _flows(texts: list[Text], ruled: dict[Text, Draft]) -> Iterator[list[Text]]:
    """A new column begins where drawing jumps up and to the right, from one body of text to another."""
    start = 0
    for at, (last, text) in enumerate(pairwise(texts), 1):
        if text.left < last.right or text.top > last.bottom - 2.5 * text.size:
            continue
        earlier = texts[max(start, at - _MOST_TEXTS_LOOKED_AT) : at][::-1]
        left = list(takewhile(lambda it: it.right <= text.left + text.size, earlier))[::-1]  # noqa: B023
        edge = max(it.right for it in left) - text.size
        right = list(takewhile(lambda it: it.left >= edge, texts[at : at + _MOST_TEXTS_LOOKED_AT]))  # noqa: B023
        is_whole_column = last.bottom - text.top > 15 * text.size and text.words >= _PROSE_WORDS
        if _is_body(left, ruled) and (is_whole_column or _is_body(right, ruled)):
            yield texts[start:at]
            start = at
    if texts:
        yield texts[start:]


def _is_body(texts: list[Text], ruled: dict[Text, Draft]) -> bool:
    """Prose or a table, as against one cell or one column of a table."""
    rows = {round(one.top) for one, other in pairwise(texts) if abs(one.top - other.top) < 1}
    prose = sum(
        one.words >= _PROSE_WORDS and 0 < other.top - one.top < 1.7 * one.size
        for one, other in pairwise(texts)
    )
    return len(rows) >= _TABLE_LINES or prose >= _PROSE_LINES - 1 or any(text in ruled for text in texts)
