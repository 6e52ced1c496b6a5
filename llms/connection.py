"""The wire to one server: addresses, credentials, the one layer of retries, and what errors mean."""

import asyncio
import base64
import json
import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2
import openai
from langchain_core.messages import convert_to_messages
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from langsmith import tracing_context
from pydantic import SecretStr

from llms.completions import CompletionBody
from llms.endpoint import Endpoint, Kind
from llms.errors import ContextOverflow, ModelError, ModelUnavailable
from llms.records import Message

RETRIES = 2
CONNECT_SECONDS = 10.0
PROBE_SECONDS = 5.0
QUOTED_CHARACTERS = 400

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn")
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
# The SDK adds headers from OPENAI_* variables, which are meant for another host, and facts about this one.
_HEADERS_SENT = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length"}
_HEADERS_SENT.add("x-stainless-raw-response")  # The SDK reads this one back from the request.
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|maximum model length"
    r"|(?:prompt|input) is too long"
    r"|(?:exceed|longer than|greater than).{0,40}context (?:length|size|window|limit)",
    re.IGNORECASE,
)
_CONTEXT_LENGTH = re.compile(r'(?:"n_ctx": |maximum (?:context|model) length (?:is|of) )(\d+)')


class Refused(ModelUnavailable):
    """The server found fault with the request, perhaps with a parameter that we can do without."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class _Chat(ChatOpenAI):
    """Hands the reply on whole: the stock class drops the reasoning fields, which show a starved model."""

    def _create_chat_result(self, response: Any, generation_info: Any = None) -> ChatResult:
        fields = response.model_dump(warnings=False) if isinstance(response, openai.BaseModel) else response
        body = CompletionBody.model_validate(fields)
        result = super()._create_chat_result({"choices": [{"message": {"role": "assistant"}}]})
        result.generations[0].generation_info = {"body": body}
        return result


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        url = urlsplit(endpoint.base_url)
        host = url.hostname or ""
        self.kind: Kind = endpoint.kind
        if self.kind == "auto" and host.endswith(_AZURE_HOSTS):
            self.kind = "azure"
        elif self.kind == "auto" and host.endswith(".openai.com"):
            self.kind = "openai"
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        if not url.path.strip("/"):
            path = "/openai/v1" if self.kind == "azure" else "/v1"
        self.url = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
        self.root_url = self.url.removesuffix("/v1")
        self.revealed_context_tokens: int | None = None
        """The context length that the server named when a prompt overflowed."""
        self._query = dict(parse_qsl(url.query))
        self._timeout_seconds = endpoint.timeout_seconds

        key = (endpoint.api_key or "").strip()
        self._secrets = [secret for secret in (key, unquote(url.password or "")) if secret]
        self._credentials: dict[str, str] = {}
        if key:
            self._credentials = (
                {"api-key": key} if self.kind == "azure" else {"authorization": f"Bearer {key}"}
            )
        elif url.username:
            login = unquote(f"{url.username}:{url.password or ''}").encode()
            self._credentials = {"authorization": f"Basic {base64.b64encode(login).decode()}"}

        timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
        self._http = httpx2.AsyncClient(
            timeout=timeout,
            # `max_parallel` bounds the calls. A pool's own limit would make a health check wait behind them.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
            trust_env=host not in _LOOPBACK_HOSTS,
            event_hooks={"request": [self._set_headers]},
        )
        client = openai.AsyncOpenAI(
            base_url=self.url,
            api_key="unused",
            default_query=self._query,
            http_client=self._http,
            max_retries=RETRIES,
            timeout=timeout,
        )
        self._chat = _Chat(
            base_url=self.url,
            api_key=SecretStr("unused"),
            # Filled only so that no blocking client is built.
            client=client.chat.completions,
            async_client=client.chat.completions,
            root_async_client=client,
            openai_proxy=None,
            http_socket_options=(),
            use_responses_api=False,
            disable_streaming=True,
            cache=False,
        )

    async def chat(self, model: str, messages: list[Message], parameters: dict[str, Any]) -> CompletionBody:
        # JSON can't carry half a surrogate pair, which a broken file can.
        prompt = convert_to_messages(
            [(m.role, m.content.encode(errors="replace").decode()) for m in messages]
        )
        try:
            with tracing_context(enabled=False):
                async with asyncio.timeout(self._timeout_seconds):
                    # As extra_body, the parameters go out as they are, with none renamed or dropped.
                    result = await self._chat.agenerate([prompt], model=model, extra_body=parameters)
        except TimeoutError:
            raise self.unavailable(f"timed out after {self._timeout_seconds:g} seconds") from None
        except openai.APIStatusError as error:
            raise self.status_error(error.status_code, error.body, model) from None
        except openai.APIConnectionError as error:
            raise self._unreachable(error.__cause__ or error) from None
        except RuntimeError as error:  # The client was closed between two retries.
            raise self._unreachable(error) from None
        except (ValueError, openai.APIError):
            raise self.unavailable("sent a body that is not a chat completion") from None
        body: CompletionBody = (result.generations[0][0].generation_info or {})["body"]
        return body

    async def probe(
        self, url: str, post: dict[str, Any] | None = None, seconds: float = PROBE_SECONDS
    ) -> tuple[int, Any]:
        """The status and JSON of a route that may not exist. A server that stays silent counts as a 504."""
        try:
            async with asyncio.timeout(min(seconds, self._timeout_seconds)):
                response = await self._http.request(
                    "POST" if post else "GET", url, json=post, params=self._query
                )
        except TimeoutError:
            return 504, "timed out"
        except (httpx2.HTTPError, RuntimeError) as error:
            raise self._unreachable(error) from None
        try:
            return response.status_code, response.json()
        except ValueError:
            return response.status_code, response.text

    async def close(self) -> None:
        await self._http.aclose()

    def unavailable(self, cause: str) -> ModelUnavailable:
        return ModelUnavailable(f"the model server at {self.url} {self._quote(cause)}")

    def status_error(self, status: int, body: object, model: str | None) -> ModelError:
        details = body.get("error", body) if isinstance(body, dict) else body
        whole = details if isinstance(details, str) else json.dumps(details)
        said = str(details.get("message", whole)) if isinstance(details, dict) else whole
        if status in (401, 403):
            # Its own words are left out: servers quote a part of the key.
            problem = "refused the API key" if self._credentials else "wants an API key"
            return self.unavailable(f"{problem} (HTTP {status})")
        if status == 413 or (status != 429 and _OVERFLOW.search(whole)):
            if length := _CONTEXT_LENGTH.search(whole):
                self.revealed_context_tokens = int(length[1])
            return ContextOverflow(f"the prompt is too long for {model}: {self._quote(said)}")
        if status == 404:
            return self.unavailable(f"has no model {model!r}, or the base URL is wrong (HTTP 404: {said})")
        error = self.unavailable(f"answered HTTP {status}: {said}")
        if status in (400, 422):
            parameter = details.get("param") if isinstance(details, dict) else None
            return Refused(str(error), f"{parameter or ''} {said}")
        return error

    def _unreachable(self, error: BaseException) -> ModelUnavailable:
        return self.unavailable(f"can't be reached: {str(error) or type(error).__name__}")

    def _quote(self, text: str) -> str:
        for secret in self._secrets:
            # A placeholder key such as "x" must not blank out the letters of other words.
            text = re.sub(rf"(?<![A-Za-z]){re.escape(secret)}(?![A-Za-z])", "[key]", text)
        return " ".join(text.split())[:QUOTED_CHARACTERS]

    async def _set_headers(self, request: httpx2.Request) -> None:
        for name in set(request.headers) - _HEADERS_SENT:
            del request.headers[name]
        request.headers.update({"user-agent": "tablewright", **self._credentials})
