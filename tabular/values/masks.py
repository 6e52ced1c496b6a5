"""Yes-or-no facts about each cell of an Arrow column, as NumPy arrays in which null is no."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

Mask = npt.NDArray[np.bool_]


def as_mask(flags: pa.Array) -> Mask:
    flags = flags.combine_chunks() if isinstance(flags, pa.ChunkedArray) else flags
    return np.asarray((flags.fill_null(False) if flags.null_count else flags).to_numpy(False, writable=True))


def matches(texts: pa.Array, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(texts, pattern))


def is_among(texts: pa.Array, words: frozenset[str]) -> Mask:
    return as_mask(pc.is_in(texts, value_set=pa.array(words, texts.type)))
