"""Opens a PDF, and gives each page's text and lines, turned so that most of the text is upright."""

import io
import logging
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pdfplumber
import pypdfium2  # type: ignore[import-untyped]
from pdfplumber.page import Page as PlumberPage

from tabular.errors import ReadError
from tabular.readers.pdf.rules import merged_rules, rule_between
from tabular.readers.pdf.runs import Glyph, runs_of
from tabular.readers.pdf.shapes import Page, Rule, Text

MOST_PAGES = 1_000
MOST_CHARACTERS_A_PAGE = 200_000
MOST_SHAPES_A_PAGE = 100_000
_THICKEST_RULE = 3.0
_USUAL_DESCENT = 0.2
_SCANNED_SHARE = 0.5
_MOST_CHARACTERS_ON_A_SCAN = 150
"""A scanner or an archive may stamp a line on it."""

Box = tuple[float, float, float, float]

# Its warnings quote the file.
logging.getLogger("pdfminer").setLevel(logging.CRITICAL)


def read_pages(content: bytes) -> list[Page]:
    with _opened(content) as document:
        _check(len(document), MOST_PAGES, "The PDF has", "pages. Split it")
        pages = []
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            for source in pdf.pages:
                pages.append(_page(source, document))
                source.close()
    return pages


def _opened(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            advice = "Open it with its password, and save or print a copy without one."
            raise ReadError("unsupported_format", f"The PDF is protected. {advice}") from error
        raise ReadError("unreadable_file", "The PDF is damaged or cut short.") from error


def _check(amount: int, most: int, subject: str, what: str) -> None:
    if amount > most:
        raise ReadError("too_large", f"{subject} more than {most:,} {what}.")


def _page(source: PlumberPage, document: pypdfium2.PdfDocument) -> Page:
    number, shapes = source.page_number, [*source.rects, *source.lines, *source.curves]
    _check(len(source.chars), MOST_CHARACTERS_A_PAGE, f"Page {number} has", "characters")
    _check(len(shapes), MOST_SHAPES_A_PAGE, f"Page {number} has", "lines and shapes. Leave that page out")
    by_turn: dict[int, list[tuple[int, dict[str, Any]]]] = {}
    for order, char in enumerate(source.chars):
        if (turn := _turn_of(char)) is not None:
            by_turn.setdefault(turn, []).append((order, char))
    main = Counter({turn: len(chars) for turn, chars in by_turn.items()}).most_common(1)
    upright = main[0][0] if main else 0
    left, top, right, bottom = _turned(source.bbox, upright)
    pieces, down = _rules(shapes, upright, top)
    texts: list[Text] = []
    for turn, chars in by_turn.items():
        glyphs = [_glyph(char, order, turn, top if turn == upright else 0) for order, char in chars]
        if turn == upright:
            texts += runs_of(glyphs, number, pieces, down)
        else:
            texts += (_stood_up(run, upright - turn, top) for run in runs_of(glyphs, number, [], []))
    strikes = {rule_between(pieces, it.top, it.bottom, it.centre) for it in texts if it.is_struck}
    across = merged_rules(piece for piece in pieces if piece not in strikes)
    pictured = sum(image["width"] * image["height"] for image in source.images)
    is_picture = pictured > _SCANNED_SHARE * source.width * source.height
    has_text = len(source.chars) > _MOST_CHARACTERS_ON_A_SCAN
    is_recognised = is_picture and _has_unseen_text(document[number - 1])
    is_scan = (is_picture and not has_text and not is_recognised) or bool(source.images and not texts)
    texts.sort(key=lambda text: text.order)
    return Page(number, right - left, bottom - top, texts, across, down, is_scan, is_recognised)


def _has_unseen_text(page: pypdfium2.PdfPage) -> bool:
    """OCR lays invisible text over the picture."""
    raw = pypdfium2.raw
    modes = map(raw.FPDFTextObj_GetTextRenderMode, page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT]))
    return raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes


def _turn_of(char: dict[str, Any]) -> int | None:
    """Quarter turns to the left. Slanting text is a watermark or a chart's label."""
    along, up = char["matrix"][:2]
    if min(abs(along), abs(up)) > max(abs(along), abs(up)) / 10:
        return None
    return (0 if along > 0 else 2) if abs(along) > abs(up) else (1 if up > 0 else 3)


def _turned(box: Box, turns: int) -> Box:
    """To the right, about the origin."""
    left, top, right, bottom = box
    for _ in range(turns % 4):
        left, top, right, bottom = -bottom, left, -top, right
    return left, top, right, bottom


def _box(item: dict[str, Any], turns: int) -> Box:
    return _turned((item["x0"], item["top"], item["x1"], item["bottom"]), turns)


def _glyph(char: dict[str, Any], order: int, turn: int, page_top: float) -> Glyph:
    left, top, right, bottom = _box(char, turn)
    is_bold = any(weight in str(char["fontname"]).lower() for weight in ("bold", "black", "heavy", "cmbx"))
    text = "\ufffd" if char["text"].startswith("(cid:") else char["text"]
    # How far a letter's box reaches under the baseline depends on the font.
    descent = _USUAL_DESCENT * (bottom - top) if turn else char["matrix"][5] - char["y0"]
    return Glyph(
        text, left, right, bottom - page_top, bottom - top, is_bold, order, bottom - page_top - descent
    )


def _stood_up(run: Text, turns: int, page_top: float) -> Text:
    left, top, right, bottom = _turned((run.left, run.top, run.right, run.bottom), turns)
    box = left, top - page_top, right, bottom - page_top
    return Text(run.text, run.whole, *box, run.size, run.bold, run.page, run.order, is_turned=True)


def _rules(shapes: list[dict[str, Any]], turns: int, page_top: float) -> tuple[list[Rule], list[Rule]]:
    across, down = [], []
    for left, top, right, bottom in (_turned(box, turns) for shape in shapes for box in _strokes(shape)):
        if bottom - top <= _THICKEST_RULE and right - left > bottom - top:
            across.append(Rule((top + bottom) / 2 - page_top, left, right))
        elif right - left <= _THICKEST_RULE:
            down.append(Rule((left + right) / 2, top - page_top, bottom - page_top))
    return sorted(across), merged_rules(down)


def _strokes(shape: dict[str, Any]) -> Iterator[Box]:
    """A thin filled shape is a line too. A wide one is shading."""
    if not shape["stroke"] or min(shape["width"], shape["height"]) <= _THICKEST_RULE:
        yield _box(shape, 0)
        return
    points = shape["pts"] + (shape["pts"][:1] if shape["object_type"] == "rect" else [])
    for (x0, y0), (x1, y1) in pairwise(points):
        if min(abs(x1 - x0), abs(y1 - y0)) < 1:
            yield min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
