"""An allow-list of system calls, as a classic BPF program. Any other call fails with EPERM.

The program is assembled here because libseccomp is missing from slim images and has no official wheel.
"""

import ctypes
import errno
import os
import platform
import struct
import sys

from capacity.libc import prctl

# Numbers on (x86_64, aarch64).
_COMPUTING = {
    "read": (0, 63),
    "write": (1, 64),
    "close": (3, 57),
    "fstat": (5, 80),
    "lseek": (8, 62),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "writev": (20, 66),
    "sched_yield": (24, 124),
    "mremap": (25, 216),
    "nanosleep": (35, 101),
    "getpid": (39, 172),
    "exit": (60, 93),
    "gettimeofday": (96, 169),
    "getrusage": (98, 165),
    "sigaltstack": (131, 132),
    "gettid": (186, 178),
    "futex": (202, 98),
    "restart_syscall": (219, 128),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "clock_nanosleep": (230, 115),
    "exit_group": (231, 94),
    "getcpu": (309, 168),
    "getrandom": (318, 278),
}
# What `import` needs, besides openat. Landlock decides which files it reaches.
_IMPORTING = {
    "stat": (4, None),
    "pread64": (17, 67),
    "getdents64": (217, 61),
    "newfstatat": (262, 79),
}
_MADVISE = (28, 233)
_OPENAT = (257, 56)
_ADVICE_PAST_31 = 0xFFFFFFE0  # Includes the advice with which root can poison a page.
_OPEN_TO_CHANGE = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# A machine's place in the pairs above, and its AUDIT_ARCH value.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _THIRD_ARGUMENT_AT = 0, 4, 32
_ALLOW, _REFUSE, _KILL = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
_PR_SET_SECCOMP, _MODE_FILTER = 22, 2


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("steps", ctypes.c_char_p))


def _step(operation: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", operation, skip_if_true, skip_if_false, operand)


def _allow_without(number: int, bits: int) -> list[bytes]:
    return [
        _step(_JUMP_IF_EQUAL, number, 0, 4),
        _step(_LOAD, _THIRD_ARGUMENT_AT),
        _step(_JUMP_IF_ANY_BIT, bits, 0, 1),
        _step(_RETURN, _REFUSE),
        _step(_RETURN, _ALLOW),
    ]


def assemble(machine: str, *, may_read_files: bool) -> list[bytes]:
    place, architecture = _MACHINES[machine]
    steps = [
        _step(_LOAD, _ARCHITECTURE_AT),
        _step(_JUMP_IF_EQUAL, architecture, 1, 0),
        _step(_RETURN, _KILL),
        _step(_LOAD, _NUMBER_AT),
    ]
    for numbers in [*_COMPUTING.values(), *(_IMPORTING.values() if may_read_files else ())]:
        if (number := numbers[place]) is not None:
            steps += [_step(_JUMP_IF_EQUAL, number, 0, 1), _step(_RETURN, _ALLOW)]
    steps += _allow_without(_MADVISE[place], _ADVICE_PAST_31)
    if may_read_files:
        steps += _allow_without(_OPENAT[place], _OPEN_TO_CHANGE)
    return [*steps, _step(_RETURN, _REFUSE)]


def enforce(*, may_read_files: bool) -> None:
    machine = platform.machine()
    if machine not in _MACHINES or sys.maxsize < 2**32:
        raise OSError(f"there is a filter for 64-bit x86_64 and aarch64 only, and this is {machine}")
    steps = assemble(machine, may_read_files=may_read_files)
    program = _Program(len(steps), b"".join(steps))
    prctl(_PR_SET_SECCOMP, _MODE_FILTER, ctypes.addressof(program))
