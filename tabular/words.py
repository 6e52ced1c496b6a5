"""One spelling for text, so that a question's words can be compared with headers and cells."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=\d)")
_TAG = re.compile(r"(?<=.)<[a-z/][^<>]*>")
# Scripts that are written without spaces between words.
UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


def fold_array(texts: pa.Array) -> pa.Array:
    """Lower case, no accents, and one space for every run of punctuation."""
    plain = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"[\x{0300}-\x{036f}]", "")
    spaced = pc.replace_substring_regex(pc.utf8_lower(plain), r"[^\pL\pN\pM]+|\x{fe0f}", " ")
    return pc.utf8_trim_whitespace(spaced)


def fold_all(texts: Sequence[str]) -> list[str]:
    return list(fold_array(pa.array(texts, pa.string())).to_pylist())


def fold(text: str) -> str:
    return fold_all([text])[0]


def header_words(names: Sequence[str]) -> list[list[str]]:
    """The words of each name, with camelCase taken apart and <tags> left out."""
    return [
        folded.split() for folded in fold_all([_CASE_CHANGE.sub(" ", _TAG.sub(" ", name)) for name in names])
    ]


def stem(word: str) -> str:
    """Drops a plural ending. Crude, but applied to both sides of every comparison."""
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if len(word) > 4 and word.endswith(("sses", "shes", "ches", "xes", "uses", "oes")):
        return word[:-2]
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return word[:-1]
    return word


def contains_phrase(text: str, phrase: str) -> bool:
    """Whether folded `text` holds folded `phrase` as whole words."""
    return phrase in text if UNSPACED.search(phrase) else f" {phrase} " in f" {text} "
