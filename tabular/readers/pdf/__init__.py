"""The tables of a PDF that has a text layer."""

from tabular.grid import Grid
from tabular.limits import ReadLimits


def read_pdf(content: bytes, limits: ReadLimits) -> list[Grid]:
    return []
