"""Runs one question through PandasAI 3. It runs in PandasAI's environment, so it imports nothing of ours.

Lines of JSON go to the parent: `ready`, a `prompt` for each model call, and then the `value`.
"""

import importlib
import json
import os
import sys
from typing import Any

import pandas as pd
import pandasai  # type: ignore[import-not-found]


def plain(value: Any) -> Any:
    """pandas knows how to write its own and NumPy's types."""
    if isinstance(value, pd.DataFrame):
        split = json.loads(value.to_json(orient="split", date_format="iso", double_precision=15))
        return {"columns": [str(name) for name in split["columns"]], "rows": split["data"]}
    if isinstance(value, float) and pd.notna(value):
        return float(value)
    series = value if isinstance(value, pd.Series) else pd.Series([value])
    items = json.loads(series.to_json(orient="records", date_format="iso", double_precision=15))
    return items if series is value else items[0]


def main() -> None:
    # Whatever the generated code prints must stay out of the parent's channel.
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    def send(**message: Any) -> None:
        channel.write(json.dumps(message) + "\n")

    class Relay(pandasai.llm.base.LLM):  # type: ignore[misc]
        type = "relay"

        def call(self, instruction: Any, context: Any = None) -> Any:
            send(prompt=instruction.to_string())
            return json.loads(sys.stdin.readline())

    orders = json.loads(sys.stdin.readline())
    pandasai.config.set({"llm": Relay(), "save_logs": False})
    agent = pandasai.Agent([pandasai.DataFrame(pd.read_parquet(path)) for path in orders["tables"]])
    # PandasAI would import this at its first execution, and the seconds would count against it.
    importlib.import_module("matplotlib.pyplot")
    send(ready=True)
    try:
        response = agent.chat(orders["question"])
        failed = response.type in ("error", "chart")
        send(value=None if failed else plain(response.value), note=str(response.error or ""))
    except Exception as error:
        send(value=None, note=f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
