"""The embedded model as the service sees it: a client that loads in the background and heals itself."""

import asyncio
import json
import logging
import os
import secrets
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from llms.budget import Budget
from llms.endpoint import Endpoint
from llms.errors import ModelUnavailable
from llms.records import ModelInfo, Reply, Request, Role

if TYPE_CHECKING:
    from llms.models import Models

HUB_SECONDS = 8.0
# Reading a full context on a small CPU takes minutes; the budget is what normally ends a call.
CALL_SECONDS = 1800.0
RESTART_DELAYS = (0.0, 1.0, 5.0, 30.0)
LOG_LINES_KEPT = 3
LOG_LINE_CHARACTERS = 200


def default_models_dir() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (cache if cache.is_absolute() else Path.home() / ".cache") / "tablewright" / "models"


def _log_or_print(text: str) -> None:
    logger = logging.getLogger(__name__)
    if logger.hasHandlers():
        logger.info("%s", text)
    else:
        print(text, file=sys.stderr, flush=True)


class EmbeddedModel:
    """`model` is a hub repository, a .gguf file, or None for the default. It serves every role."""

    def __init__(
        self,
        model: str | None = None,
        models_dir: Path | None = None,
        context_tokens: int = 8192,
        cache_mib: int = 2048,
        threads: int | None = None,
        report: Callable[[str], None] = _log_or_print,
        *,
        reply_cache: Path | None = None,
        small: bool | None = None,
        slow: bool | None = None,
        thinking: bool | None = None,
        timeout_seconds: float | None = None,
        adapter: Path | None = None,
        embeds: bool = False,
    ) -> None:
        if context_tokens < 1 or cache_mib < 0 or (threads is not None and threads < 1):
            raise ValueError(
                "the embedded model's context and threads must be above 0, and its cache 0 or more"
            )
        self.state = "the embedded model has not been started"
        self.name: str | None = None
        """The model in use, once it has loaded."""
        self.weights: str | None = None
        """Changes when its files do, though its name may stay."""
        self.pid: int | None = None
        self._model = model
        self._models_dir = (models_dir or default_models_dir()).expanduser()
        self._api_key = secrets.token_urlsafe(32)
        self._settings = {"context_tokens": context_tokens, "cache_mib": cache_mib, "threads": threads}
        self._adapter, self._embeds = adapter, embeds
        # In the name, so that what was cached for the base or another adapter isn't taken for this one's.
        self._name_ending = f"+lora-{sha256(adapter.read_bytes()).hexdigest()[:8]}" if adapter else ""
        self._report = report
        self._reply_cache = reply_cache
        self._small = small
        self._slow = slow
        self._thinking = bool(thinking)
        self._timeout_seconds = timeout_seconds or CALL_SECONDS
        self._chosen: tuple[str, str] | None = None
        self._client: Models | None = None
        self._endpoint: Endpoint | None = None
        self._supervisor: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._failures = 0

    async def start(self) -> None:
        if self._supervisor is None:
            self.state = "starting the embedded model"
            self._supervisor = asyncio.create_task(self._supervise())

    @property
    def has_given_up(self) -> bool:
        return self._supervisor is not None and self._supervisor.done()

    async def wait_until_loaded(self) -> Endpoint:
        """Raises ModelUnavailable if loading fails."""
        await self.start()
        await self._settled.wait()
        self._loaded()
        assert self._endpoint
        return self._endpoint

    async def ready(self) -> bool:
        return self._client is not None and await self._client.ready()

    async def info(self, role: Role) -> ModelInfo:
        return await self._loaded().info(role)

    async def complete(self, role: Role, request: Request, budget: Budget) -> list[Reply]:
        replies = await self._loaded().complete(role, request, budget)
        self._failures = 0
        return replies

    async def close(self) -> None:
        if self._supervisor:
            self._supervisor.cancel()
            await asyncio.wait([self._supervisor])
        self.state = "the embedded model is closed"
        self._settled.set()

    def _loaded(self) -> "Models":
        if self._client is None:
            raise ModelUnavailable(self.state)
        return self._client

    def _say(self, text: str) -> None:
        self.state = text
        self._report(text)

    async def _supervise(self) -> None:
        try:
            while True:
                try:
                    cause = await self._run_child()
                except (OSError, ModelUnavailable) as error:
                    cause = str(error)
                if self._chosen is None:
                    self._say(f"The embedded model could not start: {cause}")
                    return
                self._say(f"The embedded model stopped, and is being restarted: {cause}")
                await asyncio.sleep(RESTART_DELAYS[min(self._failures, len(RESTART_DELAYS) - 1)])
                self._failures += 1
        finally:
            self._settled.set()

    async def _run_child(self) -> str:
        """Run one child to its end, and return why it ended."""
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "llms.embedded.child"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=_child_environment(),
            start_new_session=True,  # Ctrl-C is for the service, which may want to finish its calls.
        )
        self.pid = child.pid
        assert child.stdin and child.stdout
        orders = {
            "parent": os.getpid(),
            "model": self._model,
            "models_dir": str(self._models_dir),
            "hub_seconds": HUB_SECONDS,
            "chosen": self._chosen,
            "settings": {
                **self._settings,
                "api_key": self._api_key,
                "embeds": self._embeds,
                "adapter": self._adapter and str(self._adapter),
            },
        }
        try:
            child.stdin.write(json.dumps(orders).encode() + b"\n")
            failure, log = await self._follow(child.stdout)
            status = await child.wait()
        finally:
            client, self._client, self.pid = self._client, None, None
            self._settled.clear()
            with suppress(ProcessLookupError):
                child.kill()
            child.stdin.close()
            await child.wait()
            if client:
                await client.close()
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return "; ".join([failure or f"its process {ending}", *log])

    async def _follow(self, output: asyncio.StreamReader) -> tuple[str | None, deque[str]]:
        failure = None
        log: deque[str] = deque(maxlen=LOG_LINES_KEPT)
        while self._client is None and not output.at_eof():
            try:
                line = (await output.readline()).decode(errors="replace").strip()
            except ValueError:  # A log line longer than the reader's buffer.
                continue
            match json.loads(line)["event"] if line.startswith('{"event"') else line:
                case {"say": text}:
                    self._say(text)
                case {"show": text}:
                    self.state = text
                case {"failed": text}:
                    failure = text
                case {"address": address, "name": name, "path": path, "weights": weights}:
                    await self._connect(address, name, path, weights)
                case str() if line:
                    log.append(line[:LOG_LINE_CHARACTERS])
        if self._client:
            # From here on the log may quote prompts, which must not reach a state that anyone can read.
            log.clear()
            while await output.read(65_536):
                pass
        return failure, log

    async def _connect(self, address: str, name: str, path: str, weights: str) -> None:
        endpoint = Endpoint(
            f"{address}/v1",
            name + self._name_ending,
            self._api_key,
            "llamacpp",
            small=self._small,
            slow=self._slow,
            thinking=self._thinking,
            timeout_seconds=self._timeout_seconds,
            max_parallel=1,
        )
        replies = self._reply_cache and self._reply_cache / weights
        self._endpoint, self.weights = endpoint, weights
        self._client = await asyncio.to_thread(_build_client, endpoint, replies)
        self.name, self._chosen = endpoint.model, (name, path)
        self._say(f"{self.name} is ready.")
        self._settled.set()


def _build_client(endpoint: Endpoint, reply_cache: Path | None) -> "Models":
    from llms.models import Models  # Takes seconds, and the child imports this package too.

    return Models({"coder": endpoint}, reply_cache)


def _child_environment() -> dict[str, str]:
    withheld = ("TABLEWRIGHT_", "OPENAI_", "LLAMA_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
    return {"HF_HUB_VERBOSITY": "error", **kept, "HF_HUB_DISABLE_TELEMETRY": "1"}
