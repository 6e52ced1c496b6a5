"""Compare the embedded server's settings in one run: python tests/llms/benchmark_embedded.py MODEL.gguf"""

import multiprocessing
import os
import random
import sys

import httpx2
import xllamacpp

from llms.embedded.server import ServerSettings, server_parameters

WORDS = [
    "the",
    "table",
    "has",
    "many",
    "rows",
    "and",
    "each",
    "column",
    "holds",
    "one",
    "kind",
    "of",
    "value",
]
EXAMPLE = (
    "\nQ: mean total amount of shipped orders in France?\n"
    'A: df[(df["customer_country"] == "France") & (df["order_status"] == "shipped")]["total_amount"].mean()'
)
PREFIX = " ".join(random.Random(1).choices(WORDS, k=500)) + EXAMPLE
QUESTION = "Q: median total amount of shipped orders in Spain?\nA:"


def measure(path, variant):
    parameters = server_parameters(ServerSettings(path, "benchmark", "key"))
    if variant != "as shipped":
        parameters.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NONE]
    if variant == "no guessing, flash attention":
        parameters.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_ENABLED
    server = xllamacpp.Server(parameters)

    def ask(prefix, max_tokens):
        messages = [{"role": "system", "content": prefix}, {"role": "user", "content": QUESTION}]
        response = httpx2.post(
            f"{server.listening_address}/v1/chat/completions",
            json={"messages": messages, "max_tokens": max_tokens, "temperature": 0},
            headers={"authorization": "Bearer key"},
            timeout=None,
        )
        return response.json()["timings"]

    first = ask(PREFIX, 40)
    ask("Something else entirely.", 1)
    again = ask(PREFIX, 1)
    print(
        f"{variant}: reads {first['prompt_per_second']:.1f} and writes {first['predicted_per_second']:.1f} "
        f"tokens a second; after another prompt, rereads {again['prompt_n']} of {first['prompt_n']} tokens",
        flush=True,
    )
    os._exit(0)


if __name__ == "__main__":
    for name in ("as shipped", "no guessing", "no guessing, flash attention"):
        process = multiprocessing.get_context("spawn").Process(target=measure, args=(sys.argv[1], name))
        process.start()
        process.join()
