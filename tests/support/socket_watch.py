"""Has a Python process note every address that it looks up or connects to, and refuse all but loopback."""

_HOOK = """
import os, sys

def watch(event, arguments, notes=os.environ.pop("SOCKET_NOTES", None)):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host, port = arguments[1][:2]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host, port = arguments[0], "lookup"
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    with open(notes, "a") as file:
        print(f"{host}:{port}", file=file)
    if host != "127.0.0.1":
        raise PermissionError("only loopback may be reached")

if watch.__defaults__[0]:
    sys.addaudithook(watch)
"""


def watching_sockets(folder):
    """The variables to start the process with, and the file of its notes."""
    (folder / "hook").mkdir()
    (folder / "hook" / "sitecustomize.py").write_text(_HOOK)
    notes = folder / "sockets"
    notes.touch()
    return {"PYTHONPATH": str(folder / "hook"), "SOCKET_NOTES": str(notes)}, notes
