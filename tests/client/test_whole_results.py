import asyncio

import httpx2
import openpyxl
import pandas as pd
import pytest
import tablewright_client as tw

from tests.support import tickets
from tests.support.client_replies import BY_REGION, NORTH, SALES, by_question, problem, replying
from tests.support.pupils import by_stage

ATTACHED = {"content-disposition": 'attachment; filename="answer.csv"'}
PAIRS = "List each pair of parcels."


class CutOff(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __iter__(self):
        yield b"the start of a much longer file"
        raise httpx2.ReadError("cut")

    async def __aiter__(self):
        for chunk in self:
            yield chunk


@pytest.fixture(params=[tw.Tablewright, tw.AsyncTablewright])
def download(request):
    def downloaded(path, *streams, retries):
        waiting = list(streams)
        transport = httpx2.MockTransport(
            lambda _: httpx2.Response(200, headers=ATTACHED, stream=waiting.pop(0))
        )
        client = request.param("http://service.test", retries=retries, http_options={"transport": transport})
        result = client.download("ans_1", path)
        return asyncio.run(result) if asyncio.iscoroutine(result) else result

    return downloaded


def test_a_cut_download_leaves_the_old_file_and_a_second_try_starts_afresh(download, tmp_path):
    path = tmp_path / "out.CSV"
    path.write_text("old")
    with pytest.raises(tw.ConnectionFailed):
        download(path, CutOff(), retries=0)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    assert download(path, CutOff(), httpx2.ByteStream(b"a\n1\n"), retries=1) == path
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "a\n1\n")


@pytest.mark.parametrize(
    ("name", "reply", "error"),
    [
        ("a.xlsx", httpx2.Response(200, html="<h1>Sign in</h1>"), tw.UnexpectedReply),
        ("a.xlsx", problem(404, "not_found"), tw.NotFound),
        ("a.xls", None, ValueError),
        ("absent/a.csv", None, FileNotFoundError),
    ],
)
def test_a_failed_download_leaves_nothing(tmp_path, name, reply, error):
    with pytest.raises(error):
        replying(tw.Tablewright, reply).download("ans_1", tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_the_suffix_names_the_format(either, tmp_path):
    answer = either.ask(BY_REGION, SALES)
    sheet = openpyxl.load_workbook(either.download(answer, tmp_path / "regions.xlsx")).active
    assert ("North", 2183) in sheet.values
    assert "North,2183" in either.download(answer, tmp_path / "regions.txt", format="csv").read_text("utf-8")


def test_a_cut_value_comes_whole_as_a_frame(either, model):
    model.script(by_question({PAIRS: ("df.merge(df, how='cross')", "?")}))
    codes = [f"{n:05}" for n in range(120)]
    parcels = pd.DataFrame({"code": codes, "grams": pd.array([2**53 + 1, None] * 60, dtype="Int64")})
    answer = either.ask(PAIRS, parcels, effort="fast")
    assert (answer.truncated, answer.row_count) == (True, 14_400)
    with pytest.warns(UserWarning, match="in doubt"):
        frame = either.download_frame(answer)
    assert frame.shape == (14_400, 4)
    assert (frame.iloc[0].tolist(), frame.iloc[-1, 0]) == (["00000", 2**53 + 1] * 2, "00119")


def test_the_labels_are_fetched_page_after_page_and_the_program_runs_again(either, model):
    model.script(by_stage(pandas=tickets.COUNT, labels=tickets.labels))
    answer = either.ask(tickets.QUESTION, tw.Source.text(tickets.tickets(9)), effort="fast")
    rows = either.list_labels(answer, label="yes", page_size=2)
    assert [row.address for row in rows] == ["B2", "B5", "B8"]
    with pytest.warns(UserWarning, match="earlier answer was unverified"):
        assert (either.rerun(answer).value, "never came" in answer.program.shown_code) == (3, False)


def test_the_cited_rows_are_fetched_page_after_page(either):
    answer = either.ask(NORTH, SALES)
    rows = list(either.list_evidence(answer, table=answer.tables[0], page_size=2))
    assert [row.row for row in rows] == [2, 5, 9]
    assert [cell.text for cell in rows[2].cells if cell.role == "value"] == ["$1,232.00"]
    page = either.evidence_page(answer, limit=2)
    assert (len(page.rows), page.row_count, page.traced) == (2, 3, True)
