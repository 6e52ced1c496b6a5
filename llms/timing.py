"""How fast a model is, by its server's own clock: a queue or a network must not make a GPU look slow."""

import random
import string
from typing import Any

from llms.connection import Connection
from llms.documents import field_at
from llms.endpoint import Kind
from llms.errors import ModelUnavailable
from llms.records import Speed

SLOW_BELOW_TOKENS_READ = 200
TIMED_KINDS = ("llamacpp", "ollama")
LOAD_SECONDS = 120.0
# A GPU takes more than 8 tokens at once with other kernels, and these have to be warm too.
WARMING_TOKENS = 9
READ_TOKENS, WRITTEN_TOKENS = 32, 4
CHEAP_PASS_SECONDS = 1.0


async def measure_speed(connection: Connection, kind: Kind, model: str) -> Speed | None:
    """None unless the server is llama.cpp or Ollama, and tells."""
    if kind not in TIMED_KINDS or not await warm_up(connection, kind, model):
        return None
    speed = await _timed_pass(connection, kind, model)
    if speed and READ_TOKENS / CHEAP_PASS_SECONDS < speed.reading < SLOW_BELOW_TOKENS_READ:
        # In so short a pass, one hiccup decides.
        again = await _timed_pass(connection, kind, model)
        return again if again and again.reading > speed.reading else speed
    return speed


async def warm_up(connection: Connection, kind: Kind, model: str) -> bool:
    """Loads the model, if need be, and touches its pages."""
    return await _generate(connection, kind, model, WARMING_TOKENS, 1) is not None


async def _timed_pass(connection: Connection, kind: Kind, model: str) -> Speed | None:
    reply = await _generate(connection, kind, model, READ_TOKENS, WRITTEN_TOKENS)
    if kind == "ollama":
        names, ticks = ("prompt_eval_count", "prompt_eval_duration", "eval_count", "eval_duration"), 1e9
    else:
        names, ticks = ("prompt_n", "prompt_ms", "predicted_n", "predicted_ms"), 1e3
        reply = field_at(reply, "timings")
    figures = [field_at(reply, name) for name in names]
    if not all(isinstance(figure, int | float) and figure > 0 for figure in figures):
        return None
    read, reading_ticks, written, writing_ticks = figures
    # The first token comes out of the reading.
    return Speed(read * ticks / reading_ticks, max(written - 1, 1) * ticks / writing_ticks)


async def _generate(connection: Connection, kind: Kind, model: str, read: int, written: int) -> Any:
    # Each letter is a token, and no cache has seen them in this order.
    body: dict[str, Any] = {"model": model, "prompt": " ".join(random.choices(string.ascii_letters, k=read))}
    if kind == "ollama":
        route = "api/generate"
        body |= {"raw": True, "stream": False, "options": {"num_predict": written, "temperature": 0}}
    else:
        route = "completion"
        body |= {"n_predict": written, "cache_prompt": False, "ignore_eos": True, "temperature": 0}
    try:
        status, reply = await connection.probe(f"{connection.root_url}/{route}", body, LOAD_SECONDS)
    except ModelUnavailable:
        return None
    return reply if status == 200 else None
