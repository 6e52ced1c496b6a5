"""The wire to one server: addresses, credentials, the one layer of retries, and what errors mean."""

import asyncio
import base64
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

from llms.completions import CompletionBody, starved_body, well_formed
from llms.endpoint import Endpoint, Kind
from llms.errors import ContextOverflow, ModelError, ModelUnavailable, OutOfCredit, Throttled
from llms.faults import Fault, read_fault
from llms.http_client import HttpClient, ReplyTooLarge, body_of
from llms.profiles import PROFILES, kind_at
from llms.records import Message

RETRIES = 2
PROBE_SECONDS = 5.0
QUOTED_CHARACTERS = 400
# Servers quote the ends of a key. Those of a short one would match ordinary words.
KEY_END_CHARACTERS, LONG_KEY_CHARACTERS = 4, 20

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


class Refused(ModelUnavailable):
    """The server found fault with the request, perhaps with a parameter that we can do without."""

    def __init__(self, error: ModelError, reason: str) -> None:
        super().__init__(str(error), error.cause, error.said)
        self.reason = reason


class TooLong(ContextOverflow):
    """The server's own verdict, perhaps with the length of its context."""

    def __init__(self, message: str, said: str, context_tokens: int | None) -> None:
        super().__init__(message, said=said)
        self.context_tokens = context_tokens


class _Chat(ChatOpenAI):
    """Hands the reply on whole: the stock class drops the reasoning fields, which show a starved model."""

    def _create_chat_result(self, response: Any, generation_info: Any = None) -> ChatResult:
        if isinstance(response, openai.BaseModel):
            response = response.model_dump(warnings=False, exclude_none=True)
        body = CompletionBody.model_validate(response)
        result = super()._create_chat_result({"choices": [{"message": {"role": "assistant"}}]})
        result.generations[0].generation_info = {"body": body}
        return result


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        url = urlsplit(endpoint.base_url)
        host = url.hostname or ""
        self.kind: Kind = kind_at(host) if endpoint.kind == "auto" else endpoint.kind
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        if not url.path.strip("/"):
            path = PROFILES[self.kind].path
        self.url = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
        self.root_url = self.url.removesuffix("/v1")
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

        self._http = HttpClient(self._credentials, use_proxies=host not in _LOOPBACK_HOSTS)
        client = openai.AsyncOpenAI(
            base_url=self.url,
            api_key="unused",
            default_query=self._query,
            http_client=self._http,
            max_retries=RETRIES,
            timeout=self._http.timeout,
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
        prompt = convert_to_messages([(m.role, well_formed(m.content)) for m in messages])
        try:
            with tracing_context(enabled=False):
                async with asyncio.timeout(self._timeout_seconds):
                    # As extra_body, the parameters go out as they are, with none renamed or dropped.
                    result = await self._chat.agenerate([prompt], model=model, extra_body=parameters)
        except TimeoutError:
            raise self.unavailable(f"timed out after {self._timeout_seconds:g} seconds") from None
        except openai.APIStatusError as error:
            fault = read_fault(error.status_code, body_of(error.response))
            if fault.cause == "starved":
                return starved_body(parameters.get("max_completion_tokens") or parameters["max_tokens"])
            raise self.error_for(fault, model) from None
        except ReplyTooLarge as error:
            raise self.unavailable(str(error)) from None
        except openai.APIConnectionError as error:
            raise self._unreachable(error.__cause__ or error) from None
        except (ValueError, RecursionError, openai.APIError):
            raise self.unavailable("sent a body that is not a chat completion") from None
        except RuntimeError as error:  # The client was closed between two retries.
            raise self._unreachable(error) from None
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
        except ReplyTooLarge as error:
            return 502, str(error)
        except (httpx2.HTTPError, RuntimeError) as error:
            raise self._unreachable(error) from None
        return response.status_code, body_of(response)

    async def close(self) -> None:
        await self._http.aclose()

    def unavailable(
        self, what: str, why: str = "", *, said: str = "", kind: type[ModelUnavailable] = ModelUnavailable
    ) -> ModelUnavailable:
        """Clients are told only `what`. `why` is for the operator, and can't quote a prompt as `said` can."""
        cause = f"the model server at {self.url} {self._quote(f'{what}: {why}' if why else what)}"
        return kind(f"the model server {self._quote(what)}", cause, self._quote(said))

    def error_for(self, fault: Fault, model: str) -> ModelError:
        status, said = fault.status, fault.said
        if status == 401:
            # Its own words are left out: servers quote a part of the key.
            return self.unavailable(
                f"{'refused the API key' if self._credentials else 'wants an API key'} (HTTP 401)"
            )
        if fault.cause == "overflow":
            return TooLong(f"the prompt is too long for {model}", self._quote(said), fault.context_tokens)
        if fault.cause == "no credit":
            what = f"has no credit or quota left (HTTP {status})"
            return self.unavailable(what, said=said, kind=OutOfCredit)
        what = {
            403: f"denies this API key the model {model!r}, or this prompt (HTTP 403)",
            404: f"has no model {model!r}, or the base URL is wrong (HTTP 404)",
        }.get(status, f"answered HTTP {status}")
        error = self.unavailable(what, said=said, kind=Throttled if status == 429 else ModelUnavailable)
        return Refused(error, f"{fault.parameter} {said}") if status in (400, 422) else error

    def _unreachable(self, error: BaseException) -> ModelUnavailable:
        return self.unavailable("can't be reached", str(error) or type(error).__name__)

    def _quote(self, text: str) -> str:
        for secret in self._secrets:
            # A placeholder key such as "x" must not blank out the letters of other words.
            text = re.sub(rf"(?<![A-Za-z]){re.escape(secret)}(?![A-Za-z])", "[key]", text)
        long_keys = [secret for secret in self._secrets if len(secret) >= LONG_KEY_CHARACTERS]
        ends = [
            end for key in long_keys for end in (key[: 2 * KEY_END_CHARACTERS], key[-KEY_END_CHARACTERS:])
        ]
        words = ("[key]" if any(end in word for end in ends) else word for word in text.split())
        return well_formed(" ".join(words)[:QUOTED_CHARACTERS])
