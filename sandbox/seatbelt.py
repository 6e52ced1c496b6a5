"""macOS: a Seatbelt profile that denies by default."""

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


@functools.cache
def _system() -> ctypes.CDLL:
    return ctypes.CDLL("/usr/lib/libSystem.B.dylib")


def enforce() -> None:
    error = ctypes.c_char_p()
    if _system().sandbox_init(_PROFILE, ctypes.c_uint64(0), ctypes.byref(error)) != 0:
        raise OSError(f"sandbox_init: {(error.value or b'failed').decode(errors='replace')}")
