"""scipy, statsmodels and scikit-learn, which only the second warm parent holds.

Forking a process that has them would slow every run. So a run starts in the parent that has none, and ends
at its first import of one, whether its own or pandas'. The service then starts it again in the other.
"""

import contextlib
import importlib
import os
import pkgutil
import sys
import warnings

from sandbox.words import words

WANTED_EXIT_CODE = 75
PACKAGES = ("joblib", "threadpoolctl", "scipy", "patsy", "formulaic", "statsmodels", "sklearn")

# Tests, scripts, and the parts for other array libraries.
_SKIPPED = words("""
    __main__ _build_utils _precompute _test_common _testing _testutils conftest cupy dask estimator_checks
    examples externals make_tbls sandbox test test_util tests torch
""")
# Found by no walk, yet imported inside functions or by analysts.
_MODULES = words("""
    numpy.lib.recfunctions numpy.matlib statsmodels.sandbox.regression.gmm
    statsmodels.sandbox.regression.predstd statsmodels.sandbox.stats.multicomp statsmodels.sandbox.stats.runs
""")
REHEARSAL = """
import statsmodels.formula.api as smf
from scipy.stats import qmc
from sklearn.cluster import KMeans
qmc.Sobol(2).random(2)  # Reads a file of numbers, and keeps them.
KMeans(2).fit(df[['amount']])
smf.ols('amount ~ C(name)', df).fit().summary()
"""


class _EndRun:
    """An import hook. It exits rather than raises, so that no `except` can go on without the library."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in PACKAGES:
            os._exit(WANTED_EXIT_CODE)


def end_runs_that_import_them() -> None:
    sys.meta_path.insert(0, _EndRun())


def load() -> None:
    # A run can start no thread or process, so `n_jobs=-1` and `workers=-1` must come to one.
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"
    os.cpu_count = lambda: 1
    # It would read /proc to find the pools, which have one thread each and must keep it.
    importlib.import_module("threadpoolctl").ThreadpoolController._load_libraries = lambda _: None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in (*PACKAGES, *sorted(_MODULES)):
            _load_whole(name)


def _load_whole(name: str) -> None:
    for module in pkgutil.iter_modules(getattr(importlib.import_module(name), "__path__", [])):
        if module.name not in _SKIPPED:
            with contextlib.suppress(Exception):  # As for a script, or a module that needs matplotlib.
                _load_whole(f"{name}.{module.name}")
