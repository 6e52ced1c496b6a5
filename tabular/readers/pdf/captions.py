"""A table's heading and notes, from the text above and below it."""

from math import inf
from statistics import median

from tabular.readers.headings import LONGEST_NOTE, is_caption, is_title
from tabular.readers.pdf.finding import Found
from tabular.readers.pdf.shapes import Text

_NEAR = 2.5
"""In ems."""
_MOST_NOTES = 8


def caption_and_notes(table: Found, following: Found | None) -> tuple[str | None, list[str]]:
    size = median(cell.text.size for cell in table.draft.cells)
    above = [text for text in table.above if text.page >= table.first.page - 1 and not text.is_struck]
    below = _touching(table.below, table.last, size)
    title = _title(above, size)
    if below and is_caption(below[0].text) and not (title and is_caption(title.text)):
        # Between two tables, a caption belongs to the nearer.
        to_next = following.first.top - below[0].bottom if following else inf
        title = below[0] if below[0].top - table.last.bottom < to_next else title
    # A lone paragraph between two tables introduces the second.
    below = [text for text in below if not (following and text is table.below[-1])]
    near = [text for text in above[-1:] if table.first.top - text.bottom < _NEAR * size] + below
    notes = [text for text in near if not (text is title or text.is_struck or _is_heading(text, size))]
    return title.text if title else None, [text.text for text in notes if len(text.text) <= LONGEST_NOTE]


def _is_heading(text: Text, size: float) -> bool:
    return is_caption(text.text) or (is_title(text.text) and (text.bold or text.size > 1.15 * size))


def _title(above: list[Text], size: float) -> Text | None:
    """A caption, else the nearest heading, else a short line."""
    size = max(size, median(text.size for text in above)) if len(above) > 4 else size
    captions = [text for text in above[-3:] if is_caption(text.text)]
    headings = [text for text in above if _is_heading(text, size) and not is_caption(text.text)]
    if captions and not (
        headings and headings[-1].size > 1.15 * size and headings[-1].top > captions[-1].top
    ):
        return captions[-1]
    lines = [text for text in above[-2:] if is_title(text.text) and not text.text[0].islower()]
    return next(reversed(headings or lines), None)


def _touching(below: list[Text], table: Text, size: float) -> list[Text]:
    """The first paragraph, and any small print after it."""
    found: list[Text] = []
    bottom = table.bottom
    for text in below[:_MOST_NOTES]:
        if text.top - bottom > _NEAR * size or (found and text.size > 0.95 * size):
            break
        found.append(text)
        bottom = text.bottom
    return found
