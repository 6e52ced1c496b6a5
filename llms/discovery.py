"""Ask a server what it is and what it serves."""

import re
from dataclasses import dataclass, replace
from typing import Any

from llms.connection import Connection
from llms.documents import count_at, field_at, items_at
from llms.endpoint import Kind
from llms.errors import ModelUnavailable
from llms.faults import read_fault
from llms.profiles import PROFILES
from llms.records import Speed
from llms.timing import TIMED_KINDS, measure_speed, warm_up

NAMES_SHOWN = 8
# Below this, "1M" in a name is a context length.
FEWEST_PARAMETERS = 50e6

_CONTEXT_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:[._]\d+)?)([bmt])(?![a-z\d])", re.IGNORECASE)
_SIZE_UNITS = {"m": 1e6, "b": 1e9, "t": 1e12}


@dataclass(frozen=True)
class Facts:
    """None stands for what the server doesn't tell."""

    kind: Kind
    name: str
    listed: bool
    """The server lists its models."""
    vouched_for: bool
    """Its list shows that this model will answer."""
    context_tokens: int | None = None
    parameters: float | None = None
    thinks: bool | None = None
    speed: Speed | None = None
    provisional: bool = False
    """The server may tell more once it has answered a call."""


async def discover(connection: Connection, model: str | None) -> Facts:
    status, listing = await connection.probe(f"{connection.url}/models")
    if status == 503 or (model is None and status not in (200, 404, 405)):
        raise _unlisted(connection, status, listing)
    entries = {entry["id"]: entry for entry in items_at(listing, "data") if isinstance(entry.get("id"), str)}
    kind = connection.kind
    if kind == "auto" and entries:
        kind = await _recognise(connection, entries)

    name = model or _only_model(connection, entries)
    listed_name = f"{name}:latest" if kind == "ollama" and name not in entries else name
    if entries and listed_name not in entries and PROFILES[kind].lists_every_model:
        raise connection.unavailable(f"has no model {name!r}", f"it has {_names(entries)}")
    entry = entries.get(listed_name, {})
    if kind == "llamacpp" and len(entries) == 1:
        (entry,) = entries.values()  # Its one model answers to any name.
    entry = entries.get(str(entry.get("parent")), entry)  # An adapter has its base model's limits.

    facts = Facts(
        kind,
        name,
        listed=bool(entries),
        vouched_for=bool(entry) and PROFILES[kind].listed_is_usable,
        context_tokens=next(filter(None, (count_at(entry, field) for field in _CONTEXT_FIELDS)), None),
        parameters=count_at(entry, "meta", "n_params") or parameters_in_name(str(entry.get("root") or name)),
        provisional=status >= 500 or status == 429,
    )
    if kind == "llamacpp":
        return await _ask_llamacpp(connection, facts)
    if kind == "ollama":
        return await _ask_ollama(connection, facts)
    if kind == "lmstudio":
        return await _ask_lmstudio(connection, facts)
    return facts


async def try_out(connection: Connection, facts: Facts, timed: bool) -> Facts:
    """Adds what only a running model shows. It may have to load first."""
    if timed:
        facts = replace(facts, speed=await measure_speed(connection, facts.kind, facts.name))
    if facts.kind == "ollama":
        # Until it has loaded for us, its context may be another client's, or more than the model can take.
        if not timed:
            await warm_up(connection, facts.kind, facts.name)
        facts = await _ask_ollama(connection, facts)
    timing_failed = timed and facts.kind in TIMED_KINDS and facts.speed is None
    return replace(facts, provisional=facts.provisional or timing_failed)


def parameters_in_name(name: str) -> float | None:
    sizes = [
        int(experts or 1) * float(number.replace("_", ".")) * _SIZE_UNITS[unit.lower()]
        for experts, number, unit in _SIZE_IN_NAME.findall(name)
    ]
    return max((size for size in sizes if size >= FEWEST_PARAMETERS), default=None)


async def _recognise(connection: Connection, entries: dict[str, Any]) -> Kind:
    owners = [entry.get("owned_by") for entry in entries.values()]
    for kind, profile in PROFILES.items():
        if profile.owner and profile.owner in owners:
            return kind
    _, version = await connection.probe(f"{connection.root_url}/api/version")
    if field_at(version, "version"):
        # Other programs have a route of that name, but not this one as well.
        _, running = await connection.probe(f"{connection.root_url}/api/ps")
        if isinstance(field_at(running, "models"), list):
            return "ollama"
    return "auto"


async def _ask_llamacpp(connection: Connection, facts: Facts) -> Facts:
    _, properties = await connection.probe(f"{connection.root_url}/props")
    template = field_at(properties, "chat_template")
    return replace(
        facts,
        context_tokens=count_at(properties, "default_generation_settings", "n_ctx"),
        thinks=False if template and not re.search("think|reason|thought", str(template), re.I) else None,
    )


async def _ask_ollama(connection: Connection, facts: Facts) -> Facts:
    _, card = await connection.probe(f"{connection.root_url}/api/show", {"model": facts.name})
    _, running = await connection.probe(f"{connection.root_url}/api/ps")
    # The card gives the length that the model was trained on; only a loaded model shows the one in force.
    names = (facts.name, f"{facts.name}:latest")
    loaded = next((entry for entry in items_at(running, "models") if entry.get("name") in names), None)
    configured = re.search(r"^num_ctx\s+(\d+)", str(field_at(card, "parameters")), re.MULTILINE)
    context_tokens = count_at(loaded, "context_length") or (int(configured[1]) if configured else None)
    capabilities = field_at(card, "capabilities")
    return replace(
        facts,
        context_tokens=context_tokens,
        parameters=count_at(card, "model_info", "general.parameter_count") or facts.parameters,
        thinks="thinking" in capabilities if isinstance(capabilities, list) else None,
        provisional=context_tokens is None,
    )


async def _ask_lmstudio(connection: Connection, facts: Facts) -> Facts:
    _, listing = await connection.probe(f"{connection.root_url}/api/v0/models")
    entry = next((entry for entry in items_at(listing, "data") if entry.get("id") == facts.name), None)
    context_tokens = count_at(entry, "loaded_context_length")
    return replace(facts, context_tokens=context_tokens, provisional=context_tokens is None)


def _only_model(connection: Connection, entries: dict[str, Any]) -> str:
    if len(entries) == 1:
        return next(iter(entries))
    offer = f"offers {_names(entries)}" if entries else "lists no models"
    raise connection.unavailable("needs a model's name (set TABLEWRIGHT_LLM_MODEL)", f"it {offer}")


def _unlisted(connection: Connection, status: int, body: Any) -> ModelUnavailable:
    what = f"doesn't list its models (HTTP {status})"
    if status == 401:
        return connection.unavailable(f"{what}: the API key is missing or wrong")
    return connection.unavailable(what, read_fault(status, body).said)


def _names(entries: dict[str, Any]) -> str:
    more = len(entries) - NAMES_SHOWN
    return ", ".join(list(entries)[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
