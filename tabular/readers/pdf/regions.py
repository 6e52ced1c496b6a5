"""Tells which lines of a document are the rows of a table that no lines box in."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from statistics import median, median_low

from tabular.readers.headings import is_caption
from tabular.readers.pdf.columns import columns_of, place_of
from tabular.readers.pdf.flows import Strip
from tabular.readers.pdf.shapes import Text, gap_between, in_lines, is_figure, is_number, joined

Band = list[Text]
"""Texts that stand side by side, from the left."""

_BANDS_COMPARED = 12
_MOST_LINES_BETWEEN = 6
_WIDEST_GAP = 4.5
MARKER = re.compile(r"[^\w\s$€£#%]|[*†‡]+|[\ue000-\uf8ff]|o|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]|\[\d+\]")
_WORDS = r"(?:continued|cont'?d|cont\.|fortsetzung|suite|continuación)"
_CONTINUED = re.compile(rf"(?i)\({_WORDS}[^)]{{0,30}}\)|^{_WORDS}(?: on | from |\W*$)|[-–—,] ?{_WORDS}\W*$")


def regions_of(strip: Strip) -> Iterator[Text | list[Band]]:
    """In reading order: tables as their bands, and every other text by itself."""
    bands = _bands(strip)
    at = done = 0
    while at < len(bands):
        if not _is_row(bands[at]) or _is_list_item(bands[at]):
            at += 1
            continue
        start, end = at, at + 1
        while (following := _next_row(bands, start, end, strip)) is not None:
            end = following + 1
        while start > done and _is_outer_row(bands[start - 1], bands[start], bands[at:end], strip):
            start -= 1
        while end < len(bands) and _is_outer_row(bands[end], bands[end - 1], bands[at:end], strip):
            end += 1
        yield from chain.from_iterable(map(_as_prose, bands[done:start]))
        yield [band for band in bands[start:end] if _is_row(band) or not says_continued(band[0])]
        at = done = end
    yield from chain.from_iterable(map(_as_prose, bands[done:]))


def _bands(strip: Strip) -> list[Band]:
    """A ruled table has a band to itself. A label between two rows goes with the one it was drawn with."""
    texts = [text for text in strip.texts if text not in strip.ruled]
    reach: dict[Text, Text] = {}
    for text, following in zip(texts[-2::-1], texts[::-1], strict=False):
        top = reach.get(following, following).top
        if text.right <= following.left and 0 < text.top - top < 3 * text.size:
            reach[text] = replace(text, top=top)
    real = {reach.get(text, text): text for text in texts}
    bands = [[real[text] for text in line] for line in in_lines(real)]
    return sorted(
        [*bands, *([text] for text in strip.ruled)], key=lambda band: min(text.top for text in band)
    )


def _is_row(band: Band) -> bool:
    return min(text.right for text in band) <= band[-1].left


def _is_list_item(band: Band) -> bool:
    return len(band) == 2 and bool(MARKER.fullmatch(band[0].text)) and not is_number(band[1].text)


def _as_prose(band: Band) -> Band:
    return [joined(band)] if _is_list_item(band) else band


def says_continued(text: Text) -> bool:
    return text.lines == 1 and bool(_CONTINUED.search(text.text))


def _has_figures(band: Band) -> bool:
    return any(is_figure(text.text) for text in band[1:])


def _crosses_break(upper: Band, lower: Band, strip: Strip) -> bool:
    return bisect_left(strip.breaks, upper[0].middle) != bisect_left(strip.breaks, lower[0].middle)


def _usual_gap(bands: Sequence[Band], strip: Strip) -> float:
    gaps = [
        gap_between(upper, lower)
        for upper, lower in pairwise(bands)
        if _is_row(lower) and not _crosses_break(upper, lower, strip)
    ]
    return median_low(gaps) if gaps else 0


def _next_row(bands: list[Band], start: int, end: int, strip: Strip) -> int | None:
    """The next band with several texts, if it belongs to the table that has `start` to `end` so far."""
    ahead = range(end, min(end + _MOST_LINES_BETWEEN + 1, len(bands)))
    at = next((at for at in ahead if _is_row(bands[at])), None)
    if at is None:
        return None
    above = [band for band in bands[max(start, end - _BANDS_COMPARED) : end] if _is_row(band)] or [
        bands[start]
    ]
    size = median(text.size for text in above[-1])
    is_overleaf = _crosses_break(bands[end - 1], bands[at], strip)
    between = [band for band in bands[end:at] if not (is_overleaf and says_continued(band[0]))]
    gap = max(gap_between(*pair) for pair in pairwise(bands[end - 1 : at + 1]))
    if gap > _WIDEST_GAP * size or any(_parts_tables(band[0], above, size, strip) for band in between):
        return None
    if _is_list_item(bands[at]) and (len(above[-1]) > 2 or _has_figures(above[-1])):
        return None
    usual = _usual_gap(bands[max(start, end - _BANDS_COMPARED) : end + 3], strip)
    is_tight = gap <= 1.3 * usual + size / 2
    if _starts_anew(bands[at], bands[start], above) and _stands_apart(bands[at : at + 2], above):
        return None
    if is_tight and not between and not is_overleaf:
        return at
    below = [bands[at]]
    for upper, lower in pairwise(bands[at : at + _BANDS_COMPARED]):
        if not _is_row(lower) or gap_between(upper, lower) > max(1.3 * usual, gap / 2) + size / 2:
            break
        below.append(lower)
    if not any(map(_has_figures, above)) and end - start <= 4:
        # So far there is only a header.
        return at if is_tight or (gap <= 1.3 * usual + 1.5 * size and _share_columns(above, below)) else None
    if _starts_anew(bands[at], bands[start], above):
        is_named = any(band[0].bold for band in between)
        is_repeat = is_overleaf and _words(bands[at]) == _words(bands[start]) and not is_named
        if not is_repeat and (is_named or not is_tight or is_overleaf):
            return None
    return at if _share_columns(above, below) else None


def _words(band: Band) -> list[str]:
    return [text.text for text in band]


def _starts_anew(band: Band, first: Band, above: list[Band]) -> bool:
    """Whether it looks like a header."""
    if _words(band) == _words(first):
        return True
    named = [text for text in band[1:] if sum(map(str.isalnum, text.text)) > 2 and text.text.lower() != "n/a"]
    has_figures_above = sum(map(_has_figures, above)) > len(above) / 2
    return has_figures_above and not _has_figures(band) and len(named) > (len(band) - 1) / 2


def _stands_apart(bands: list[Band], above: list[Band]) -> bool:
    """Whether a header and the row under it have a column of figures where the rows above have none."""
    return any(
        is_figure(text.text)
        and any(map(text.is_in_column_with, bands[0][1:]))
        and not any(text.is_in_column_with(other) for band in above for other in band)
        for band in bands[1:]
        for text in band[1:]
    ) and bands[0][0].is_in_column_with(above[-1][0])


def _parts_tables(text: Text, above: list[Band], size: float, strip: Strip) -> bool:
    """A heading, a caption or a sentence, as against the name of a section."""
    if text in strip.ruled or text.size > 1.12 * size or is_caption(text.text):
        return True
    is_wide = text.right > min(band[1].left for band in above)
    return is_wide and text.words >= 5 and text.text.endswith(".") and not text.text[0].islower()


def _share_columns(above: list[Band], below: list[Band]) -> bool:
    upper, lower = (
        [text for band in [*filter(_has_figures, bands)] or bands for text in band]
        for bands in (above, below)
    )
    columns = columns_of([*upper, *lower])
    if len(columns) > max(len(columns_of(upper)), len(columns_of(lower))) + (
        len(below) > 1 and len(above) == 1
    ):
        return False
    places = [place_of(columns, text) for text in [*upper, *lower] if is_figure(text.text)]
    return all(first == last for first, last in places)


def _is_outer_row(band: Band, neighbour: Band, rows: list[Band], strip: Strip) -> bool:
    """A lone text over or under the columns of values: a header that spans them, or a sum."""
    text, size = band[0], neighbour[-1].size
    if _is_row(band) or text in strip.ruled or is_caption(text.text) or text.size > 1.12 * size:
        return False
    is_above = text.top < neighbour[0].top
    gap = gap_between(band, neighbour) if is_above else gap_between(neighbour, band)
    near = rows[:_BANDS_COMPARED] if is_above else rows[-_BANDS_COMPARED:]
    if gap > 1.3 * _usual_gap(near, strip) + size / 2 or not any(map(_is_row, near)):
        return False
    widest = max(near, key=lambda row: (_has_figures(row), len(row)))
    is_over_values = widest[0].right < text.left < widest[-1].right
    is_title = abs(2 * text.centre - widest[0].left - widest[-1].right) < size
    is_title = is_title and not any(abs(text.left - other.left) < 1 for other in widest)
    return is_over_values and not is_title and (is_above or is_figure(text.text))
