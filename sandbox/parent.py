"""The sandbox's warm parent. Its arguments are a run's memory in MiB, and perhaps `statistics`."""

import os
import sys

from capacity.parent import serve
from sandbox import child, preload

if __name__ == "__main__":
    memory_mib = int(sys.argv[2])
    preload.load_everything(memory_mib, with_statistics="statistics" in sys.argv[3:])
    os.environ.clear()
    # macOS does not reliably enforce RLIMIT_AS, so there the parent watches.
    serve(child.serve, memory_mib * 2**20 if sys.platform == "darwin" else None)
