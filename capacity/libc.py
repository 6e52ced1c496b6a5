"""The two C library calls that confinement needs and `os` lacks."""

import ctypes
import os

_LIBC = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: int) -> int:
    result: int = getattr(_LIBC, name)(*map(ctypes.c_long, arguments))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}({arguments[0]}): {os.strerror(number)}")
    return result


def prctl(option: int, first: int, second: int = 0) -> int:
    return _call("prctl", option, first, second, 0, 0)


def syscall(number: int, *arguments: int) -> int:
    return _call("syscall", number, *arguments)
