"""Finds the data in what scipy and statsmodels give, without importing either."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_LIBRARIES = ("scipy", "statsmodels", "sklearn")
_FIGURES = (int, float, str, np.generic, np.ndarray, list, tuple, pd.Series, pd.DataFrame)
# Attributes of the results that are neither named tuples nor data classes.
_ATTRIBUTES = {
    "BinomTestResult": ("statistic", "pvalue", "k", "n"),
    "DecomposeResult": ("observed", "trend", "seasonal", "resid"),
    "TukeyHSDResult": ("statistic", "pvalue"),
}


def is_from_library(value: Any) -> bool:
    return str(type(value).__module__).startswith(_LIBRARIES)


def unwrapped(value: Any, *, nested: bool = False) -> Any:
    """A test's result becomes a table of one row, or if `nested` a dict. Other values stay as they are."""
    if isinstance(value, np.matrix):  # Its rows are matrices again, without end.
        return np.asarray(value)
    if not is_from_library(value):
        return value
    if hasattr(value, "toarray"):
        return value.toarray()
    if hasattr(value, "summary_frame"):
        return value.summary_frame()
    if type(value).__name__ in ("Summary", "SimpleTable"):
        return str(value)
    if not (fields := _fields(value)):
        return value
    if all(isinstance(field, pd.Series) for field in fields.values()):
        return pd.DataFrame(fields)
    if nested:
        return fields
    return pd.DataFrame({name: pd.Series([field], dtype=object) for name, field in fields.items()})


def _fields(value: Any) -> dict[str, Any]:
    kind = type(value).__name__
    if isinstance(value, Mapping):
        found = dict(value)
    elif hasattr(value, "_asdict"):
        found = value._asdict()
    elif dataclasses.is_dataclass(value):
        found = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif kind in _ATTRIBUTES:
        found = {name: getattr(value, name) for name in _ATTRIBUTES[kind]}
    elif kind in ("Holder", "HolderTuple", "_Bunch"):
        found = {name: field for name, field in vars(value).items() if name != "tuple"}
    else:
        found = {}
    return {
        name: field for name, field in found.items() if isinstance(field, _FIGURES) and str(name)[:1] != "_"
    }
