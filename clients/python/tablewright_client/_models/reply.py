"""What every reply shares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    import pandas as pd


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow")


class Problem(Reply):
    type: str = "about:blank"
    title: str = ""
    status: int
    code: str
    detail: str


def data_frame(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> "pd.DataFrame":
    import pandas as pd

    def column(values: list[Any]) -> "pd.Series[Any]":
        # Beside a gap or a fraction, pandas would make floats of integers, and large ones would lose digits.
        is_large = any(isinstance(value, int) and abs(value) > 2**53 for value in values)
        is_whole = all(isinstance(value, int) for value in values)
        return pd.Series(values, dtype=object if is_large and not is_whole else None)

    frame = pd.DataFrame({place: column([row[place] for row in rows]) for place in range(len(columns))})
    return frame.set_axis(list(columns), axis="columns")
