"""Everything that the code here tries to reach is made by the test itself."""

import socket
from pathlib import Path

import anyio
import pytest

from sandbox import seccomp
from sandbox.errors import IsolationError, SandboxError
from sandbox.runner import Sandbox

pytestmark = pytest.mark.anyio

ORDINARY_WORK = [
    ("df.joined.dt.tz_localize('UTC').dt.tz_convert('Asia/Kolkata').iloc[0]", "2020-01-05T05:30:00+05:30"),
    (
        "df.joined.dt.tz_localize('America/New_York').dt.tz_convert('UTC').dt.hour.tolist()",
        [5, 5, 5, 4, 4, 4],
    ),
    (
        "from zoneinfo import ZoneInfo\npd.Timestamp('2021-07-01', tz=ZoneInfo('Europe/Oslo')).tzname()",
        "CEST",
    ),
    ("pd.to_datetime(pd.Series(['3 May 2021', '2020/01/02']), format='mixed').min()", "2020-01-02"),
    ("import datetime\ndatetime.datetime.strptime('Mar 2020', '%b %Y').month", 3),
    ("df.joined.dt.strftime('%B').iloc[1] + df.joined.dt.day_name().iloc[0]", "FebruarySunday"),
    ("df.set_index('joined').pay.resample('YE').sum().tolist()", [60, 80, 70]),
    ("from dateutil.relativedelta import relativedelta as r\ndf.joined[0] + r(months=1)", "2020-02-05"),
    ("df.pivot_table(index='team', columns='age', values='pay', margins=True).loc['All', 'All']", 35),
    ("pd.crosstab(df.team, df.age).stack().max()", 2),
    ("df.melt('name', ['pay', 'age']).value.sum()", 420),
    ("df.name.str.extract(r'(\\w)$')[0].str.cat()", "noyido"),
    ("df.name.str.contains(r'^(?!A)', case=False).sum()", 5),
    (
        "df.name.str.normalize('NFKD').str.encode('ascii').str.decode('latin-1').str.split('n').explode().size",
        8,
    ),
    ("pd.qcut(df.pay, 2, labels=['low', 'high']).astype('category').cat.codes.sum()", 3),
    ("df.describe(include='all').loc['top', 'team']", "red"),
    ("df.info()\nprint(df, df.to_csv(), df.to_json(), df.to_html(), df.to_dict(), df.values)\n1", 1),
    ("df.pay.rolling(2).mean().ewm(span=2).mean().interpolate().rank().count()", 5),
    ("round(df[['pay', 'age']].corr(method='spearman').iloc[0, 0] + df.pay.quantile(0.5))", 36),
    ("np.polyfit([1, 2, 3], [2, 4, 6], 1).round(6)[0] + np.median(df.pay) + len(np.unique(df.age))", 41),
    ("df.query('pay > 30 and team == \"red\"').merge(df, on='team').shape[0]", 3),
    ("import io\npd.read_csv(io.StringIO('a,b\\n1,x')).a[0]", 1),
    ("df.convert_dtypes(dtype_backend='pyarrow').groupby('team').pay.sum().max()", 80),
    (
        "import bisect, calendar, collections, decimal, difflib, fractions, functools, itertools, json\n"
        "import math, operator, random, re, statistics, string, textwrap, typing, unicodedata, warnings\n"
        "statistics.median(df.pay) + len(calendar.month_name[5]) + len('\\N{EM DASH}')",
        39,
    ),
]


async def test_landlock_is_used_where_the_kernel_has_it(sandbox):
    if "landlock" not in sandbox.isolation:
        pytest.skip("this kernel has no Landlock")
    assert sandbox.isolation == ["landlock", "seccomp"]
    assert (await sandbox.run("pandas", "import graphlib, colorsys\n1", [])).value == 1


async def test_ordinary_work_needs_no_forbidden_call(each_mode, staff):
    for code, expected in ORDINARY_WORK:
        result = await each_mode.run("pandas", code, [staff])
        assert (result.failure, result.value) == (None, expected), code
    zoned = (
        "SELECT hour(timezone('Asia/Tokyo', joined::TIMESTAMPTZ)) FROM df WHERE regexp_matches(name, '^A')"
    )
    assert (await each_mode.run("sql", zoned, [staff])).value == 9


async def test_code_reaches_no_file_listener_or_process(each_mode, staff, tmp_path):
    file = tmp_path / "private.csv"
    file.write_text("a\nprivate")
    before = file.stat()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for attempt in [
            f"pd.read_csv({str(file)!r})",
            f"open({str(staff.data)!r}, 'rb').read()",
            f"df.to_csv({str(tmp_path / 'new.csv')!r})",
            f"os.open({str(file)!r}, os.O_RDONLY | os.O_TRUNC)",
            f"os.truncate({str(file)!r}, 0)",
            f"os.chmod({str(file)!r}, 0o777)",
            f"os.utime({str(file)!r}, (0, 0))",
            f"os.rename({str(file)!r}, {str(tmp_path / 'moved')!r})",
            f"os.listdir({str(tmp_path)!r})",
            f"socket.socket().connect({listener.getsockname()})",
            "os.fork()",
            "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
            "import threading; threading.Thread(target=int).start()",
        ]:
            result = await each_mode.run("pandas", f"import os, socket\n{attempt}\n1", [staff])
            assert result.failure and result.failure.kind == "code_failed", attempt
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert list(tmp_path.iterdir()) == [file]
    assert file.stat() == before


async def test_a_run_leaves_nothing_for_the_next(each_mode, staff):
    await each_mode.run("pandas", "pd.left = 1\ndf.loc[0, 'pay'] = 0\n1", [staff])
    assert (await each_mode.run("pandas", "[hasattr(pd, 'left'), df.pay[0]]", [staff])).value == [False, 10]
    assert (await each_mode.run("sql", "SELECT * FROM df", [])).failure.exception == "CatalogException"


async def test_sql_only_reads_its_tables(sandbox, staff, tmp_path):
    (tmp_path / "private.csv").write_text("a\nprivate")
    for code in [
        f"SELECT * FROM read_csv('{tmp_path}/private.csv')",
        f"COPY df TO '{tmp_path}/new.csv'",
        "SET enable_external_access = true",
        "DROP VIEW df",
        "WITH gone AS (DELETE FROM df RETURNING *) SELECT count(*) FROM gone",
        "SELECT 1; SELECT 2",
        "-- nothing",
    ]:
        assert (await sandbox.run("sql", code, [staff])).failure.kind == "code_failed", code


@pytest.mark.parametrize(
    "forged",
    [
        b"not json",
        b'{"value": NaN, "type": "number"}',
        b'{"value": "7", "type": "number"}',
        b'{"value": {"columns": ["a"], "rows": [[]]}, "type": "table"}',
        b'{"used": [{"table": "staff", "frame": "df", "columns": ["Ann"], "rows": null}]}',
        pytest.param(b"[" * 5000, id="deep"),
        pytest.param(b'{"value": "%s", "type": "text"}' % (b"x" * 60_000), id="large"),
    ],
)
async def test_a_forged_reply_is_refused(sandbox, staff, forged):
    code = (
        "import gc, os, socket\n"
        "(channel,) = [o.fileno() for o in gc.get_objects() if type(o) is socket.socket and o.fileno() > 0]\n"
        f"os.write(channel, {forged!r} + bytes([10]))"
    )
    assert "interfered" in (await sandbox.run("pandas", code, [staff])).failure.message


async def test_an_exception_named_by_the_code_is_reported_as_its_base(sandbox, staff):
    result = await sandbox.run("pandas", "raise type(df.name[0], (KeyError,), {})()", [staff])
    assert result.failure.exception == "KeyError"


async def test_a_failed_self_test_refuses_to_start_and_names_the_way_out():
    unconfined = Sandbox(modes=[[]])
    with pytest.raises(IsolationError, match=r"could read a file.*TABLEWRIGHT_ALLOW_UNISOLATED_CODE"):
        await unconfined.start()
    with pytest.raises(SandboxError):
        await unconfined.run("pandas", "1", [])


async def test_the_operator_can_opt_out_and_secrets_still_stay_behind(monkeypatch):
    monkeypatch.setenv("TABLEWRIGHT_LLM_API_KEY", "marker-secret")
    unconfined = Sandbox(allow_unisolated=True, modes=[])
    await unconfined.start()
    try:
        result = await unconfined.run("pandas", "import os\n[os.getppid(), len(os.environ)]", [])
        parent, variables = result.value
        assert (unconfined.isolation, variables) == ([], 0)
        environment = anyio.Path(f"/proc/{parent}/environ")
        if await environment.exists():
            assert b"marker-secret" not in await environment.read_bytes()
    finally:
        await unconfined.close()


@pytest.mark.parametrize(
    ("place", "header"),
    [(0, "/usr/include/x86_64-linux-gnu/asm/unistd_64.h"), (1, "/usr/include/asm-generic/unistd.h")],
)
def test_system_call_numbers_match_the_kernel_headers(place, header):
    if not Path(header).exists():
        pytest.skip("no kernel headers")
    lines = (line.split() for line in Path(header).read_text().splitlines())
    defined = {words[1]: words[2] for words in lines if len(words) == 3 and words[0] == "#define"}
    calls = seccomp._COMPUTING | seccomp._IMPORTING | {"madvise": seccomp._MADVISE, "openat": seccomp._OPENAT}
    for name, numbers in calls.items():
        if numbers[place] is not None:
            number = defined[f"__NR_{name}"]
            assert int(defined.get(number, number)) == numbers[place], name
