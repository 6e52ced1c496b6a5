"""How much memory another process holds."""

import ctypes
import resource
import sys
from pathlib import Path

_RUSAGE_INFO_V0, _RUSAGE_WORDS, _FOOTPRINT_WORD = 0, 12, 9

if sys.platform == "darwin":
    _SYSTEM = ctypes.CDLL("/usr/lib/libSystem.B.dylib")

    def held_bytes(pid: int) -> int:
        """0 if it has gone."""
        usage = (ctypes.c_uint64 * _RUSAGE_WORDS)()
        failed = _SYSTEM.proc_pid_rusage(pid, _RUSAGE_INFO_V0, usage)
        return 0 if failed else int(usage[_FOOTPRINT_WORD])

else:

    def held_bytes(pid: int) -> int:
        """0 if it has gone."""
        try:
            return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
        except OSError:
            return 0
