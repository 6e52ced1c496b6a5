"""The operations that fetch an answer's whole result, uncut."""

import io
import os
import secrets
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, get_args

import httpx2

from tablewright_client._calls import READING_SECONDS, Call, Settings, id_of, send, unexpected
from tablewright_client._models.answers import Answer
from tablewright_client._plans import Plan, computed

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["xlsx", "csv", "parquet"]


def download(
    settings: Settings,
    answer: Answer | str,
    path: str | os.PathLike[str],
    *,
    part: str | None = None,
    format: Format | None = None,
) -> Plan[Path]:
    """Save an answer's whole result, or the `part` of that name, and give the path.

    The path's suffix names the format: .xlsx, .csv or .parquet. A file that is there already is replaced
    only once the new one is whole.
    """
    target = Path(path)
    chosen = format or target.suffix.lower().removeprefix(".")
    if chosen not in get_args(Format):
        raise ValueError(f"{target.name!r} must end in .xlsx, .csv or .parquet, or `format` must name one.")
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder. Give the path of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent}.")
    unfinished = target.with_name(f".tablewright-{secrets.token_hex(8)}.part")
    try:
        with unfinished.open("xb") as file:
            yield from _fetch_into(file, settings, answer, chosen, part)
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
    return target


def download_frame(
    settings: Settings, answer: Answer | str, *, part: str | None = None
) -> Plan["pd.DataFrame"]:
    """An answer's whole result, or the `part` of that name, as a DataFrame. Needs pandas and pyarrow."""
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError as error:
        error.add_note("Install pyarrow, or save the result with download() and read that file.")
        raise

    def frame() -> "pd.DataFrame":
        import pandas as pd

        table = pq.ParquetFile(file).read()
        whole: pd.DataFrame = table.to_pandas(date_as_object=False)
        for place, column in enumerate(table.columns):
            # Beside a gap, pandas would make floats of integers, and large ones would lose digits.
            if column.null_count and pa.types.is_signed_integer(column.type):
                whole.isetitem(place, column.to_pandas(types_mapper=lambda _: pd.Int64Dtype()).array)
        return whole

    file = io.BytesIO()
    yield from _fetch_into(file, settings, answer, "parquet", part)
    if isinstance(answer, Answer):
        answer._warn_of_what_a_frame_lacks()
    return (yield from computed(frame))


def link_to(settings: Settings, answer: Answer) -> str:
    service = str(httpx2.URL(settings.url).copy_with(userinfo=b"")).rstrip("/")
    return f"{service}/{_route(answer)}?format=xlsx"


def _route(answer: Answer | str) -> str:
    return f"v1/answers/{id_of(answer)}/download"


def _fetch_into(
    file: IO[bytes], settings: Settings, answer: Answer | str, format: str, part: str | None
) -> Plan[None]:
    call = Call("GET", _route(answer), {"format": format, "part": part}, seconds=READING_SECONDS, into=file)
    response = yield from send(settings, call)
    # A proxy's sign-in page must not be saved as a workbook.
    if not response.headers.get("content-disposition", "").startswith("attachment"):
        raise unexpected(response, response.headers.get("content-type", ""))
