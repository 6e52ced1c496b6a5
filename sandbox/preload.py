"""Loads, in the parent, all that a run may need: without Landlock a run cannot open any file."""

import contextlib
import importlib
import importlib.resources
import io
import pkgutil
import random
import sys
import sysconfig
import zoneinfo
from pathlib import Path

import pyarrow as pa

from sandbox import child, confinement, sql_run, statistics_libraries
from sandbox.frames import Source, Tables
from sandbox.protocol import Request
from sandbox.records import Language, Limits
from sandbox.words import words

_MODULES = words("""
    __future__ _strptime array ast base64 bisect calendar cmath collections collections.abc copy csv
    dataclasses datetime decimal difflib enum fractions functools hashlib heapq html html.parser io
    ipaddress itertools json locale math numbers operator pathlib pprint random re socket statistics string
    struct textwrap time typing unicodedata urllib.parse uuid warnings zoneinfo._zoneinfo encodings.ascii
    encodings.cp1252 encodings.idna encodings.latin_1 encodings.raw_unicode_escape encodings.unicode_escape
    encodings.utf_16 encodings.utf_16_le encodings.utf_32 encodings.utf_8_sig dateutil.easter
    dateutil.parser dateutil.relativedelta dateutil.rrule dateutil.tz numpy.char numpy.fft numpy.linalg
    numpy.ma numpy.polynomial numpy.random numpy.rec numpy.strings pandas.io.formats.csvs
    pandas.io.formats.format pandas.io.formats.html pandas.io.formats.info pandas.io.formats.string
    pyarrow.pandas_compat pyarrow.parquet
""")
# pandas imports many of its own modules only inside the function that needs them.
_WHOLE_PACKAGES = ("pandas.core", "pandas._libs", "pandas.tseries", "pandas.api")
_REHEARSALS: list[tuple[Language, str]] = [
    ("pandas", "df.loc[df['name'].str.contains('a'), 'amount'].sum()"),
    ("pandas", "df.groupby('name')['amount'].sum().idxmax()"),
    ("pandas", "print(df); df.sort_values('amount').head(2)"),
    ("pandas", "import unicodedata; '\\N{EURO SIGN}' + str(pd.to_datetime('1 May 2020', format='mixed'))"),
    ("sql", "SELECT name FROM df WHERE amount > 1 ORDER BY amount LIMIT 1"),
    ("sql", "SELECT name, sum(amount), now() FROM df GROUP BY name"),
]


def load_everything(memory_mib: int, *, with_statistics: bool) -> None:
    for name in sorted(_MODULES):
        importlib.import_module(name)
    for package in _WHOLE_PACKAGES:
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            if "numba" not in module.name:
                with contextlib.suppress(ImportError):
                    importlib.import_module(module.name)
    if with_statistics:
        statistics_libraries.load()
    _hold_time_zones()
    # A generator that is given no seed takes one from here, and `random` is seeded for each program.
    vars(importlib.import_module("numpy.random.bit_generator"))["randbits"] = random.getrandbits
    confinement.library_paths()
    sql_run.lock_down(memory_mib)
    _rehearse(_REHEARSALS)
    if with_statistics:
        _rehearse([("pandas", statistics_libraries.REHEARSAL)])
    else:
        statistics_libraries.end_runs_that_import_them()
    _hide_other_packages()


def _hide_other_packages() -> None:
    """An optional import must find nothing: libraries expect an ImportError, and not a refused file."""
    standard = Path(sysconfig.get_path("stdlib"))
    sys.path[:] = [str(standard), str(standard / "lib-dynload")]


def _hold_time_zones() -> None:
    """Serves zoneinfo from memory, where pandas also reads zones past zoneinfo's cache."""
    package = importlib.resources.files("tzdata")
    keys = package.joinpath("zones").read_text().split()
    zones = {key: package.joinpath(f"zoneinfo/{key}").read_bytes() for key in keys}

    def load(key: str) -> io.BytesIO:
        if key not in zones:
            raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
        return io.BytesIO(zones[key])

    zoneinfo.reset_tzpath([])
    vars(importlib.import_module("zoneinfo._common"))["load_tzdata"] = load


def _rehearse(programs: list[tuple[Language, str]]) -> None:
    """Fills the libraries' caches once, on made-up rows, so that no run has to."""
    rows = pa.table({"name": ["a", "b", "a"], "amount": [1, 3, 2]})
    for language, code in programs:
        tables = Tables({Source("rehearsal", "df"): rows, Source("rehearsal", "totals"): rows.slice(0, 0)})
        child.answer(Request(language, code, tables.names, Limits(), []), tables, lambda _: None)
