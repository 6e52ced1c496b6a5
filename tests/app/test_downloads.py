"""Answers are made here by running a program, so that no test depends on how a model is asked."""

import asyncio
import datetime as dt
import io
from dataclasses import asdict
from types import SimpleNamespace

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from app.admission import Limits as Admission
from app.downloads.preparing import prepare
from app.intake import Upload
from app.problems import ServiceError
from app.schemas.answers import Answer, Part, Program
from app.schemas.tables import TableFields, TableInput
from app.service import Service
from app.settings import Settings
from sandbox.protocol import Wanted
from sandbox.records import Limits, TableFiles
from sandbox.runner import Sandbox
from sandbox.spool import Spool
from tests.support.pupils import by_stage
from tests.support.running_service import wait_for
from tests.support.stores import opened

pytestmark = pytest.mark.anyio

ROWS = 12_000
ORDERS = "code,phone,day,price,share\n" + "".join(
    f"{n:05},+49 30 {n},2024-01-{n % 28 + 1:02},${n}.50,{n % 50}.5%\n" for n in range(ROWS)
)
FORGER = (
    "import gc, os, socket\n"
    "(channel,) = [o.fileno() for o in gc.get_objects() if type(o) is socket.socket and o.fileno() > 0]\n"
    "os.write(channel, {!r} + b'\\n{{}}\\n')"
)


@pytest.fixture(scope="module")
async def desk(tmp_path_factory):
    """A service whose answers are cut at 20 rows."""
    folder = tmp_path_factory.mktemp("downloads")
    service = Service(Settings(data_dir=folder, max_download_mib=30))
    service.sandbox = Sandbox(Limits(output_items=20, output_bytes=200_000))
    service.data.open()
    await service._parser.start()
    await service.sandbox.start()
    with opened({"data_dir": folder / "store"}) as backend:
        store = backend.store("default")
        added = await service.intake.add(store, Upload(io.BytesIO(ORDERS.encode()), "o.csv", TableFields()))
        tables = [TableInput(id=added.tables[0].id)]

        async def answer(code, language="pandas", **changes):
            async with service.intake.tables(store, tables, keep_until=None) as (taken,):
                run = await service.sandbox.run(language, code, [taken.known.files])
            assert run.failure is None
            fields = {name: getattr(run, name) for name in ("value", "type", "truncated", "row_count")}
            parts = [Part(**asdict(part)) for part in run.parts]
            fields |= {"program": Program(language=language, code=code), "parts": parts, "unit": None}
            return Answer.model_construct(**fields | {"status": "verified"} | changes)

        async def file(answer, format="parquet", part=None):
            record = SimpleNamespace(answer=answer, tables=tables)
            with await prepare(service, store, record, format, part) as made:
                made.seek(0)
                return io.BytesIO(made.read())

        yield SimpleNamespace(answer=answer, file=file, service=service)
    assert list(service.data.scratch.iterdir()) == []
    await service.sandbox.close()
    await service._parser.close()
    service.data.close()


def cells(file):
    return {sheet.title: list(map(list, sheet.values)) for sheet in openpyxl.load_workbook(file)}


def ask(client, model, pandas, sql, question="List every order."):
    model.script(by_stage(pandas=f"```python\n{pandas}\n```", sql=sql))
    fields = {"question": question, "cache": "false"}
    return client.post("/v1/ask", files={"file": ("orders.csv", ORDERS)}, data=fields).json()


def test_a_cut_answer_is_downloaded_whole_with_typed_cells_by_its_tenant_alone(shared, model):
    answer = ask(shared, model, "df", "SELECT * FROM df", 'List "every"\r\n../órder')
    assert (answer["truncated"], len(answer["value"]["rows"])) == (True, 10_000)
    address = f"/v1/answers/{answer['id']}/download"
    response = shared.get(address)
    assert response.headers["content-type"].endswith("spreadsheetml.sheet")
    assert response.headers["content-disposition"] == (
        f"attachment; filename=\"{answer['id']}.xlsx\"; filename*=UTF-8''List-every-%C3%B3rder.xlsx"
    )
    sheet = openpyxl.load_workbook(io.BytesIO(response.content)).active
    assert sheet.max_row == ROWS + 1
    assert [(cell.value, cell.number_format) for cell in sheet[125]] == [
        ("00123", "@"),
        ("+49 30 123", "@"),
        (dt.datetime(2024, 1, 12), "yyyy-mm-dd"),
        (123.5, '"$"#,##0.00'),
        (0.235, "0.0%"),
    ]
    as_csv = shared.get(address, params={"format": "csv"})
    assert as_csv.headers["content-type"] == "text/csv; charset=utf-8"
    assert as_csv.text.splitlines()[ROWS] == "11999,'+49 30 11999,2024-01-16,11999.5,49.5"
    assert shared.get(address, **shared.south).status_code == 404
    assert shared.get(address, params={"format": "pdf"}).json()["code"] == "invalid_request"
    assert [path for path in shared.data.glob("scratch/*/*") if path.name.startswith("tmp")] == []


def test_a_download_waits_at_the_gate_of_runs():
    limits = Admission(Settings())
    assert limits.gate("GET", "/v1/answers/ans_1/download") is limits.gate("POST", "/v1/runs")


@pytest.mark.parametrize(
    ("language", "code", "count", "last"),
    [
        ("pandas", "df.code", ROWS, {"value": "11999"}),
        ("pandas", "(n * n for n in range(50))", 50, {"value": 2401}),
        ("pandas", "set(df.share)", 50, {"value": 49.5}),
        ("pandas", "dict(zip(df.code, df.price))", ROWS, {"key": "11999", "value": 11999.5}),
        ("pandas", "df.groupby('day').size()", 28, {"day": dt.date(2024, 1, 28), "value": 428}),
        ("pandas", "pd.Series(range(30)).value_counts()", 30, {"index": 29, "count": 1}),
        ("pandas", "np.arange(60).reshape(30, 2)", 30, {"value 1": 58, "value 2": 59}),
        ("pandas", "df.sample(frac=1).head(99).index * 0", 99, {"value": 0}),
        (
            "pandas",
            "df.day + pd.to_timedelta(df.index // 30 % 2, 'h')",
            ROWS,
            {"value": "2024-01-16 01:00:00"},
        ),
        ("pandas", "from scipy import stats\nstats.rankdata(df.price)", ROWS, {"value": ROWS}),
        ("pandas", "['x' * 300_000] * 40", 40, {"value": "x" * 300_000}),
        ("pandas", "'ab' * 200_000", 1, {"value": "ab" * 200_000}),
        ("pandas", "pd.DataFrame({'a': [list(range(21))]})", 1, {"a": str(list(range(21)))}),
        ("sql", "SELECT code, share FROM df WHERE price > 100", 11_900, {"code": "11999", "share": 49.5}),
        ("sql", "SELECT code, count(*) * 0 AS n FROM df GROUP BY code", ROWS, {"n": 0}),
        ("sql", "SELECT day FROM df ORDER BY day", ROWS, {"value": dt.date(2024, 1, 28)}),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_any_cut_value_comes_whole(desk, language, code, count, last):
    answer = await desk.answer(code, language)
    rows = pq.read_table(await desk.file(answer)).to_pylist()
    assert (answer.truncated, len(rows)) == (True, count)
    assert {name: str(rows[-1][name]) for name in last} == {name: str(cell) for name, cell in last.items()}


async def test_a_large_table_is_downloaded_through_sql(desk, tmp_path):
    table = pa.table({"n": range(9000), "team": ["red", "blue", "green"] * 3000})
    files = TableFiles("big", tmp_path / "data.parquet", tmp_path / "totals")
    pq.write_table(table, files.data, row_group_size=1000)
    with pa.ipc.new_file(files.totals, table.schema):
        pass
    code, spool = "SELECT * FROM df WHERE team <> 'red'", Spool(io.BytesIO(), 2**20)
    sandbox = desk.service.sandbox
    assert await sandbox.export("sql", code, [files], [Wanted(None, True)], spool, seconds=30) is None
    rows = [row for batch in spool.batches(0) for row in batch.rows]
    assert rows == [[n, ["blue", "green"][n % 3 - 1]] for n in range(9000) if n % 3]
    assert rows[:20] == (await sandbox.run("sql", code, [files])).value["rows"]


async def test_a_value_that_was_not_cut_is_the_stored_one(desk):
    now = await desk.answer("import time\ntime.time_ns()")
    assert cells(await desk.file(now, "xlsx")) == {"Result": [["value"], [str(now.value)]]}
    stated = await desk.answer("12.5", program=None, unit="%")
    assert cells(await desk.file(stated, "xlsx")) == {"Result": [["value"], [0.125]]}
    empty = await desk.answer("df.head(0)")
    assert (await desk.file(empty, "csv")).read().decode("utf-8-sig") == "code,phone,day,price,share\r\n"
    assert pq.read_table(await desk.file(empty)).shape == (0, 5)


async def test_parts_get_a_sheet_each_or_are_picked_by_name(desk):
    answer = await desk.answer(
        "named_parts({'Mean [%]': 2.5, 'Codes': df.code[:30], 'Days': df.groupby('day').size(), 'Top': 'a'})"
    )
    book = cells(await desk.file(answer, "xlsx"))
    assert [(title, len(rows)) for title, rows in book.items()] == [
        ("Days", 29),
        ("Codes", 31),
        ("Figures", 2),
    ]
    assert book["Figures"] == [["Mean", "Top"], [0.025, "a"]]
    assert pq.read_table(await desk.file(answer)).shape == (28, 2)
    assert pq.read_table(await desk.file(answer, part="Codes"))["Codes"][29].as_py() == "00029"
    assert cells(await desk.file(answer, "xlsx", "Mean")) == {"Mean": [["Mean"], [0.025]]}
    with pytest.raises(ServiceError, match=r"none named 'Sum'. Its parts are 'Mean', 'Codes'"):
        await desk.file(answer, part="Sum")
    figures = await desk.answer("named_parts({'W': 0.9, 'Share [%]': 5})")
    assert cells(await desk.file(figures, "xlsx")) == {"Result": [["W", "Share"], [0.9, 0.05]]}


@pytest.mark.parametrize(
    ("language", "code", "changes", "error", "message"),
    [
        ("pandas", "float('nan')", {}, "conflict", "no value"),
        ("pandas", "df", {"program": None}, "conflict", "no program"),
        ("pandas", "df.assign(at=pd.Timestamp.now())", {}, "conflict", "first rows differ"),
        ("sql", "SELECT code FROM df ORDER BY md5(code || now())", {}, "conflict", "first rows differ"),
        ("pandas", "df", {"row_count": 11_000}, "conflict", "12,000 rows, and the answer had 11,000"),
        ("pandas", "import itertools\nitertools.repeat('x' * 999)", {}, "too_large", "30 MiB"),
        ("pandas", "[1] * 30 + ['x' * 2**23]", {}, "code_failed", "more than 8 MiB"),
        ("pandas", "(1 // (40 - n) for n in range(50))", {}, "code_failed", "ZeroDivisionError"),
    ],
)
async def test_a_file_that_would_not_be_the_answer_is_refused(desk, language, code, changes, error, message):
    with pytest.raises(ServiceError, match=message) as raised:
        await desk.file(await desk.answer(code, language, **changes), "csv")
    assert raised.value.code == error


async def test_too_many_rows_for_excel_are_refused_before_any_run(desk):
    answer = await desk.answer("range(1_048_576)", program=None)
    with pytest.raises(ServiceError, match=r"1,048,576 rows.*format=csv"):
        await desk.file(answer, "xlsx")


async def test_a_download_that_is_given_up_leaves_no_file(desk):
    def files():
        return list(desk.service.data.scratch.iterdir())

    download = asyncio.create_task(desk.file(await desk.answer("range(300_000)"), "xlsx"))
    await asyncio.to_thread(wait_for, files)
    download.cancel()
    with pytest.raises(asyncio.CancelledError):
        await download
    assert await asyncio.to_thread(wait_for, lambda: files() == [])


async def test_a_run_past_the_time_limit_names_the_setting(desk, monkeypatch):
    endless = await desk.answer("df", program=Program(language="pandas", code="while True: pass"))
    monkeypatch.setattr(desk.service, "settings", Settings(download_seconds=0.2))
    with pytest.raises(ServiceError, match="TABLEWRIGHT_DOWNLOAD_SECONDS"):
        await desk.file(endless)


@pytest.mark.parametrize(
    "forged",
    [
        b"not json",
        b"[1, [], []]",
        b'[0, ["a"], [[1, 2]]]',
        b'[0, ["a"], [[NaN]]]',
        b'[0, ["a"], [[1e999]]]',
        b"[0, [1], [[1]]]",
        b'[0, ["a"], [[1]]]\n[0, ["a", "b"], [[1, 2]]]',
        pytest.param(b'[0, ["a"], ' + b"[" * 5000, id="deep"),
    ],
)
async def test_forged_rows_are_refused(desk, forged):
    answer = await desk.answer("range(30)", program=Program(language="pandas", code=FORGER.format(forged)))
    with pytest.raises(ServiceError, match="interfered"):
        await desk.file(answer)
