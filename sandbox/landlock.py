"""Landlock: the process may read the given paths and do nothing else with any file or TCP port."""

import ctypes
import os
import struct
from collections.abc import Iterable
from pathlib import Path

from capacity.libc import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # The same on every architecture.
_ASK_VERSION = _PATH_BENEATH = 1
_READ_FILE, _READ_DIRECTORY = 1 << 2, 1 << 3
_FILE_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16}


def enforce(readable: Iterable[Path], listable: Iterable[Path]) -> None:
    version = syscall(_CREATE_RULESET, 0, 0, _ASK_VERSION)
    file_rights = (1 << _FILE_RIGHTS_BY_VERSION[min(version, 5)]) - 1
    tcp_rights = 0b11 if version >= 4 else 0
    scopes = 0b11 if version >= 6 else 0  # Signals and abstract sockets.
    handled = (ctypes.c_uint64 * 3)(file_rights, tcp_rights, scopes)
    ruleset = syscall(_CREATE_RULESET, ctypes.addressof(handled), ctypes.sizeof(handled), 0)
    grants = [(path, _READ_FILE | (_READ_DIRECTORY if path.is_dir() else 0)) for path in readable]
    for path, rights in grants + [(path, _READ_DIRECTORY) for path in listable]:
        descriptor = os.open(path, os.O_PATH)
        rule = ctypes.create_string_buffer(struct.pack("=Qi", rights, descriptor))
        syscall(_ADD_RULE, ruleset, _PATH_BENEATH, ctypes.addressof(rule), 0)
        os.close(descriptor)
    syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
