"""macOS: a Seatbelt profile that denies by default, and a reading of a process's memory."""

import ctypes
import functools

# As under seccomp alone, everything is loaded beforehand and no file can be opened. "deny default" does not
# cover looking at other processes, which would show the service's environment, so that is denied by name.
_PROFILE = b"""
(version 1)
(deny default)
(deny process-info*)
(deny sysctl-read)
(allow process-info-pidinfo (target self))
(allow sysctl-read (sysctl-name-prefix "hw."))
"""
_RUSAGE_INFO_V0, _RUSAGE_WORDS, _FOOTPRINT_WORD = 0, 12, 9


@functools.cache
def _system() -> ctypes.CDLL:
    return ctypes.CDLL("/usr/lib/libSystem.B.dylib")


def enforce() -> None:
    error = ctypes.c_char_p()
    if _system().sandbox_init(_PROFILE, ctypes.c_uint64(0), ctypes.byref(error)) != 0:
        raise OSError(f"sandbox_init: {(error.value or b'failed').decode(errors='replace')}")


def memory_footprint(pid: int) -> int:
    """Bytes that the process holds, or 0 if it has gone. macOS does not reliably enforce RLIMIT_AS."""
    usage = (ctypes.c_uint64 * _RUSAGE_WORDS)()
    failed = _system().proc_pid_rusage(pid, _RUSAGE_INFO_V0, usage)
    return 0 if failed else int(usage[_FOOTPRINT_WORD])
