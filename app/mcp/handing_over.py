"""How the user gets a whole result, which is too large for a model: by a link, or as a file."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal
from urllib.parse import urlencode

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

from app.fingerprints import digest
from app.mcp.calls import Caller

Format = Literal["xlsx", "csv", "parquet"]


class Download(BaseModel):
    advice: str
    url: str | None = Field(None, description="Over HTTP, where to fetch it.")
    path: str | None = Field(None, description="Over stdio, where it was saved.")


def link(service_url: str, caller: Caller, answer_id: str, format: Format, part: str | None) -> Download:
    key = " It needs their API key, as `Authorization: Bearer KEY`." * ("authorization" in caller.headers)
    url = f"{service_url}/v1/answers/{answer_id}/download?{urlencode(_query(format, part))}"
    return Download(advice=f"Give the user this link.{key}", url=url)


class SavedResults:
    """A model chooses neither the folder nor the name, so it can't be talked into overwriting a file."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder and folder.resolve()

    async def save(self, caller: Caller, answer_id: str, format: Format, part: str | None) -> Download:
        name = f"{answer_id}-{digest(part)[:8]}" if part else answer_id
        try:
            self._folder = self._folder or Path(tempfile.mkdtemp(prefix="tablewright-results-"))
            target = self._folder / f"{name}.{format}"
            # The user may have worked on a copy that was saved before.
            if not target.exists():
                with _whole_or_not_at_all(target) as file:
                    await caller.download(f"answers/{answer_id}/download", _query(format, part), file)
        except OSError as error:
            raise ToolError(f"The result can't be saved: {error}") from None
        return Download(advice="Tell the user where the file is.", path=str(target))


@contextmanager
def _whole_or_not_at_all(target: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            yield file
        draft.replace(target)


def _query(format: Format, part: str | None) -> dict[str, str]:
    return {"format": format, **({"part": part} if part else {})}
