"""The tools' calls to the HTTP API, whether that is in this process or elsewhere."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import httpx2
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import ValidationError

from app.problems import Problem


@dataclass(frozen=True)
class Caller:
    client: httpx2.AsyncClient
    headers: Mapping[str, str]

    async def call(self, method: str, path: str, **request: Any) -> Any:
        """The reply's JSON. Raises ToolError, whose text the calling model reads."""
        with _telling_the_model():
            response = await self.client.request(method, f"v1/{path}", headers=self.headers, **request)
        if not response.is_success:
            raise _refusal(response)
        try:
            return response.json()
        except ValueError:
            raise _foreign(response) from None

    async def download(self, path: str, query: Mapping[str, str], file: IO[bytes]) -> None:
        with _telling_the_model():
            async with self.client.stream(
                "GET", f"v1/{path}", params=query, headers=self.headers
            ) as response:
                if not response.is_success:
                    await response.aread()
                    raise _refusal(response)
                if not response.headers.get("content-disposition", "").startswith("attachment"):
                    raise _foreign(response)
                async for chunk in response.aiter_bytes():
                    file.write(chunk)


@contextmanager
def _telling_the_model() -> Iterator[None]:
    try:
        yield
    except httpx2.TransportError as error:
        raise ToolError(f"The service can't be reached: {error or type(error).__name__}") from None
    except ValueError as error:  # NaN, or half of a character.
        raise ToolError(f"invalid_request: {error}") from None


def _refusal(response: httpx2.Response) -> ToolError:
    try:
        problem = Problem.model_validate_json(response.content)
    except ValidationError:
        return _foreign(response)
    wait = response.headers.get("retry-after")
    return ToolError(f"{problem.code}: {problem.detail}" + (f" Try again in {wait} s." if wait else ""))


def _foreign(response: httpx2.Response) -> ToolError:
    return ToolError(f"The reply (HTTP {response.status_code}) is not from Tablewright.")
