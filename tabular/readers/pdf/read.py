"""From a PDF to its tables, or to advice on why it gave none."""

from collections.abc import Sequence

from tabular.description import TableWarning
from tabular.errors import ReadError
from tabular.grid import Grid
from tabular.limits import ReadLimits
from tabular.readers.headings import name_sheets
from tabular.readers.pdf.captions import caption_and_notes
from tabular.readers.pdf.finding import find_tables
from tabular.readers.pdf.furniture import remove_furniture
from tabular.readers.pdf.grids import grid_of
from tabular.readers.pdf.overflow import join_overflow
from tabular.readers.pdf.pages import read_pages
from tabular.readers.pdf.shapes import Page
from tabular.readers.sheets import GridBuilder

_OCR_ADVICE = (
    "Run OCR on it (OCRmyPDF or Docling) and send the result, or send the file that it was printed from."
)
_PAGES_NAMED = 10


def read_pdf(content: bytes, limits: ReadLimits) -> list[Grid]:
    pages = read_pages(content)
    letters = "".join(text.text for page in pages for text in page.texts)
    if 2 * letters.count("\ufffd") > len(letters):
        raise ReadError(
            "unsupported_format", f"The PDF's fonts don't say which letters they draw. {_OCR_ADVICE}"
        )
    scans = [page.number for page in pages if page.is_scan]
    if not letters or len(scans) == len(pages):
        raise ReadError("unsupported_format", f"The PDF is a scan, or has no text layer. {_OCR_ADVICE}")
    remove_furniture(pages)
    doubts = join_overflow(pages)
    found, builder = find_tables(pages, limits), GridBuilder(limits)
    if not found:
        advice = (
            f"{_unread(scans)} {_OCR_ADVICE}" if scans else f"If one is there as a picture: {_OCR_ADVICE}"
        )
        raise ReadError("no_table_found", f"The PDF's text holds no table. {advice}")
    for table in found:
        own = sorted(doubts.keys() & {cell.text.page for cell in table.draft.cells})
        table.draft.doubts[:0] = [doubts[page] for page in own]
    grids = [grid_of(table.draft, builder) for table in found]
    for grid, table, following in zip(grids, found, [*found[1:], None], strict=True):
        grid.caption, grid.notes = caption_and_notes(table, following)
        _tell_of_pictures(grid, pages, scans)
    name_sheets(grids, [grid.caption for grid in grids])
    return grids


def _unread(scans: Sequence[int]) -> str:
    numbers = ", ".join(map(str, scans[:_PAGES_NAMED])) + (" and more" if scans[_PAGES_NAMED:] else "")
    return (
        f"Pages {numbers} are pictures and were not read."
        if scans[1:]
        else f"Page {numbers} is a picture and was not read."
    )


def _tell_of_pictures(grid: Grid, pages: Sequence[Page], scans: Sequence[int]) -> None:
    """A scanned page puts a table in doubt only if the table could go on there."""
    first, last = grid.pages[0].page, grid.pages[-1].page
    if any(first - 1 <= number <= last + 1 for number in scans):
        message = (
            f"{_unread(scans)} Part of this table may be there. Run OCR on the PDF, and send the result."
        )
        grid.warnings.append(TableWarning(code="scanned_pages", message=message))
    elif scans:
        grid.notes.append(_unread(scans))
    if any(page.is_recognised for page in pages[first - 1 : last]):
        message = (
            "The table's text comes from OCR of a scan, so digits may be misread. Compare it with the page."
        )
        grid.warnings.append(TableWarning(code="recognised_text", message=message))
