"""The steps with which a run's process gives up its rights. None of them can be undone."""

import functools
import math
import resource
import sys
import sysconfig
from pathlib import Path

from capacity.libc import prctl
from capacity.parent import lower_limit
from sandbox import landlock, seatbelt, seccomp, statistics_libraries
from sandbox.records import Limits

_PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38
_IMPORTABLE = ("pandas", "numpy", "pyarrow", "dateutil", *statistics_libraries.PACKAGES)
_NOT_STANDARD = {"site-packages", "dist-packages"}


@functools.cache
def library_paths() -> tuple[list[Path], list[Path]]:
    """Where files may be read, and where names may only be listed, so that `import` works."""
    standard = Path(sysconfig.get_path("stdlib"))
    # The standard library's folder can hold site-packages, and with it anything that the operator installed.
    readable = [path for path in standard.iterdir() if path.name not in _NOT_STANDARD and path.exists()]
    for name in _IMPORTABLE:
        # Only the packages that this parent holds. A lone module's folder would be all of site-packages.
        readable += map(Path, getattr(sys.modules.get(name), "__path__", []))
    return readable, [standard]


def confine(isolation: list[str], limits: Limits) -> None:
    # The service keeps the time. This ends a busy process should the service be unable to.
    lower_limit(resource.RLIMIT_CPU, math.ceil(limits.seconds) + 2)
    if sys.platform == "linux":
        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        lower_limit(resource.RLIMIT_AS, held + limits.memory_mib * 2**20)
        prctl(_PR_SET_DUMPABLE, 0)
        prctl(_PR_SET_NO_NEW_PRIVS, 1)
    if isolation and sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) > 1:
        raise OSError("a second thread is running, which the kernel would leave unconfined")
    if "landlock" in isolation:
        landlock.enforce(*library_paths())
    if "seccomp" in isolation:
        seccomp.enforce(may_read_files="landlock" in isolation)
    if "seatbelt" in isolation:
        seatbelt.enforce()
