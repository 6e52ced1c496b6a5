"""The child process: fetch, convert, load and serve. All slow work is here, where a signal can end it.

Its orders come as one line of JSON on standard input, which keeps the key out of the process list.
It answers with lines of JSON on standard output; other lines there are llama.cpp's log.
"""

import glob
import json
import os
import select
import sys
import threading
from hashlib import sha256
from pathlib import Path

from llms.embedded.server import ServerSettings, start_server
from llms.errors import ModelUnavailable

PARENT_CHECK_SECONDS = 0.5


def main() -> None:
    orders = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_exit_with_parent, args=(orders["parent"],), daemon=True)
    watcher.start()
    try:
        name, path = orders["chosen"] or _choose(orders["model"], orders["models_dir"], orders["hub_seconds"])
    except ModelUnavailable as error:
        _send(failed=str(error))
        return
    _send(say=f"Loading {name}.")
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    try:
        weights = _stamp(Path(path))
        server = start_server(ServerSettings(path=path, name=name, **orders["settings"]))
    except (RuntimeError, OSError):
        adapter = orders["settings"]["adapter"]
        hint = f"with the adapter {adapter}" if adapter else "(if the file is damaged, delete it)"
        _send(failed=f"llama.cpp could not load {path} {hint}")
        return
    _send(address=server.listening_address, name=name, path=path, weights=weights)
    watcher.join()


def _stamp(path: Path) -> str:
    """Of each part's size and time, since reading gigabytes would hold up every start."""
    parts = path.parent.glob(glob.escape(path.name).replace("-00001-of-", "-*-of-"))
    stats = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, sorted(parts))]
    return sha256(repr(stats).encode()).hexdigest()[:16]


def _choose(model: str | None, models_dir: str, hub_seconds: float) -> tuple[str, str]:
    from llms.embedded.hub import Fetcher  # Slow to import, and a restart has no need of it.

    fetcher = Fetcher(
        Path(models_dir), hub_seconds, say=lambda text: _send(say=text), show=lambda text: _send(show=text)
    )
    name, path = fetcher.choose(model)
    return name, str(path.absolute())


def _send(**event: str) -> None:
    # The first line break ends any line that the log has left open.
    os.write(sys.stdout.fileno(), f"\n{json.dumps({'event': event})}\n".encode())


def _exit_with_parent(parent: int) -> None:
    """The pipe closes however the parent dies, unless a fork of it holds the pipe: hence the second test."""
    while not select.select([sys.stdin], [], [], PARENT_CHECK_SECONDS)[0] and os.getppid() == parent:
        pass
    os._exit(0)


if __name__ == "__main__":
    main()
