"""llama.cpp's server, set up for one user on a CPU. This runs in the child process."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ADAPTER_DATE = "26 Jul 2024"
"""Llama's chat template states today's date unless given one, and an adapter should meet one prompt only."""
HEADER_BYTES = 2**20
_RECURRENT_KEYS = (b".ssm.", b".wkv.", b".shortconv.")


@dataclass(frozen=True)
class ServerSettings:
    path: str
    name: str
    api_key: str
    context_tokens: int = 8192
    cache_mib: int = 2048
    threads: int | None = None
    port: int = 0
    adapter: str | None = None
    """A LoRA adapter in GGUF."""
    embeds: bool = False
    """It gives vectors, and writes no text."""


def server_parameters(settings: ServerSettings) -> Any:
    import xllamacpp  # A 100 MB library, which only the child needs.

    parameters = xllamacpp.CommonParams()
    parameters.model.path = settings.path
    parameters.model_alias = {settings.name}
    if settings.adapter:
        parameters.lora_adapters = [xllamacpp.CommonAdapterLoraInfo(settings.adapter, 1.0)]
    parameters.hostnames = ["127.0.0.1"]
    parameters.port = settings.port
    parameters.api_keys = [settings.api_key]
    parameters.ui = False
    parameters.endpoint_slots = False
    parameters.offline = True
    parameters.verbosity = 1
    parameters.n_ctx = settings.context_tokens
    # One slot has the whole context. Prompts that leave it wait in the cache and are copied back.
    parameters.n_parallel = 1
    parameters.cache_ram_mib = settings.cache_mib
    if threads := settings.threads or allotted_cores():
        parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = threads
    if settings.embeds:
        parameters.embedding = True
        parameters.n_batch = parameters.n_ubatch = settings.context_tokens  # A text is read in one piece.
        return parameters
    # A client's departure is noticed between batches, so short ones make cancelling prompt.
    parameters.n_batch = parameters.n_ubatch = 128
    # Hybrid models such as Qwen3.5 can go back only to a checkpoint. These keep one at the start of the
    # table's message and of the question's, beside the two that llama.cpp makes near a prompt's end.
    parameters.checkpoint_min_step = 0
    parameters.n_ctx_checkpoints = 6
    if all(device["name"] in ("CPU", "BLAS") for device in xllamacpp.get_device_info()):
        # On a CPU, flash attention reads a little faster and writes far slower.
        parameters.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    if not keeps_a_running_state(settings.path):
        # Code repeats names and values from its prompt, so guess that a repeat goes on, and check the guess.
        # The CPU kernels work on four tokens at once: the sampled one and three guesses.
        kinds = xllamacpp.common_speculative_type
        parameters.speculative.types = [kinds.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        parameters.speculative.ngram_simple.size_n = 3
        parameters.speculative.ngram_simple.size_m = 3
    parameters.enable_reasoning = 0
    dated = {"date_string": json.dumps(ADAPTER_DATE)} if settings.adapter else {}
    parameters.default_template_kwargs = {"enable_thinking": "false", **dated}
    parameters.sampling.penalty_repeat = 1.0
    return parameters


def keeps_a_running_state(path: str) -> bool:
    """A recurrent or hybrid model, whose whole state llama.cpp would save before each guess."""
    with Path(path).open("rb") as file:
        # Parsing the header takes seconds, for its vocabulary. The network's own keys come before that.
        head = file.read(HEADER_BYTES).partition(b"tokenizer.ggml.")[0]
    return any(key in head for key in _RECURRENT_KEYS)


def allotted_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int | None:
    """A container's share of the machine, or None if it has all of it.

    llama.cpp would start a thread per core of the host, and they would use up the share in waiting.
    """
    machine = os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else machine
    with suppress(OSError, ValueError):  # No such file, or a quota of "max".
        quota, period = map(int, quota_file.read_text().split())
        cores = min(cores, max(1, quota // period))
    return cores if cores < machine else None


def start_server(settings: ServerSettings) -> Any:
    """Load the model and listen. The server runs for as long as the result is held."""
    import xllamacpp

    return xllamacpp.Server(server_parameters(settings))
