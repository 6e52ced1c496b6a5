"""The tables of a PDF that has a text layer.

A PDF holds letters and lines at places, and no tables. `pages` and `runs` make pieces of text of them.
`ruled` reads what lines box in. The rest goes through `flows`, `wrapping`, `regions` and `unruled`, which
go by alignment and by the order of drawing. `finding`, `joining` and `grids` finish both kinds.
"""

from tabular.readers.pdf.read import read_pdf

__all__ = ["read_pdf"]
