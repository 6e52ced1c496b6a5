import asyncio
import gzip
import io
import uuid
from contextlib import aclosing

import pandas as pd
import pytest
import tablewright_client as tw
from tablewright_client import AsyncTablewright, Question, Source, Tablewright

from tests.support.client_replies import BY_REGION, NORTH, PROGRAMS, SALES, TABLE_ID, by_question
from tests.support.scripted_server import Hang


@pytest.fixture
def tag():
    return {"test": uuid.uuid4().hex}


def test_a_path_gives_a_verified_answer_with_its_cells(either):
    answer = either.ask(NORTH, Source(str(SALES), metadata={"page": 4}))
    assert (answer.value, answer.verified, str(answer)) == (2183, True, "$2,183 (verified)")
    cited = [(c.address, c.text) for item in answer.evidence if item.role == "value" for c in item.cells]
    assert cited == [("F2", "$420.00"), ("F5", "$531.00"), ("F9", "$1,232.00")]
    assert answer.evidence[0].metadata == {"page": 4}
    assert either.get_answer(answer.id) == answer


def test_answers_are_marked_and_listed(client, tag):
    [table] = client.upload(SALES, metadata=tag)
    first, second = client.ask(NORTH, table), client.ask(NORTH, table)
    marked = client.give_feedback(first, "right", "As in the ledger.")
    assert (marked.feedback.verdict, marked.feedback.comment) == ("right", "As in the ledger.")
    assert list(client.list_answers(table=table, page_size=1)) == [second, marked]
    assert list(client.list_answers(table=table, verdict="right")) == [marked]


def test_every_kind_of_source_gives_the_same_table(client, tmp_path):
    [stored] = client.upload(SALES)
    packed = tmp_path / "sales.csv.gz"
    packed.write_bytes(gzip.compress(SALES.read_bytes()))
    just_written = io.BytesIO()
    just_written.write(SALES.read_bytes())
    with SALES.open("rb") as binary, SALES.open() as text, gzip.open(packed) as unpacking:
        files = [binary, text, unpacking, just_written, packed, SALES.read_bytes()]
        sources = [stored, stored.id, SALES, Source.text(SALES.read_text()), *files]
        run = client.run("[int(table['units'].sum()) for table in tables.values()]", sources)
    assert run.value == [105] * len(sources)


def test_tables_keep_their_names_however_they_are_sent(client):
    frame = pd.DataFrame({"region": ["North"], "revenue": [1]})
    [stored] = client.upload(frame, name="stored")
    cases = [
        ({"orders": frame, "heads": frame}, ["orders", "heads"]),
        ({"a/b": frame, "file": SALES}, ["a/b", "file"]),
        ([SALES, stored, frame], ["sales", "stored", "table"]),
    ]
    for tables, names in cases:
        assert [table.name for table in client.ask(NORTH, tables, effort="fast").tables] == names


def test_a_file_too_large_for_json_is_asked_about_as_a_form(client, tmp_path):
    large = tmp_path / "large.csv"
    large.write_text("region,revenue\n" + "North,1\nSouth,2\n" * 70_000)
    assert client.ask(NORTH, large, effort="fast").value == 70_000
    with pytest.raises(tw.TooLarge, match=r"upload\(\) them first"):
        client.run("len(df)", large)


def test_a_follow_up_uses_the_earlier_tables(client, model):
    first = client.ask(NORTH, SALES, effort="fast")
    model.script(by_question({"And South?": ("df[df['region'] == 'South']['revenue'].sum()", "?")}))
    assert client.ask("And South?", follows=first, effort="fast").value == 817


def test_a_table_value_has_a_chart_and_becomes_a_frame(client):
    answer = client.ask(BY_REGION, SALES, chart=True, effort="fast")
    with pytest.warns(UserWarning, match="UNVERIFIED"):
        assert answer.to_pandas().set_index("region")["revenue"]["North"] == 2183
    chart = answer._repr_mimebundle_()["application/vnd.vegalite.v6+json"]
    assert chart["data"] == answer.chart["data"]
    assert "UNVERIFIED" in str(chart["title"])


def test_a_stream_gives_steps_and_then_the_answer(either):
    *steps, answer = either.stream(NORTH, SALES, effort="fast")
    assert (answer.value, answer.tables[0].name) == (2183, "sales")
    assert [step.node for step in steps] == [step.node for step in answer.steps] != []
    with pytest.raises(tw.NotFound):
        list(either.stream(NORTH, TABLE_ID))


def test_watching_also_says_what_is_going_on(either):
    *events, answer = either.watch(NORTH, SALES, effort="fast")
    assert [event for event in events if isinstance(event, tw.Step)] == answer.steps
    assert "Writing a program" in [str(event) for event in events if isinstance(event, tw.Progress)]


def test_closing_a_stream_cancels_the_question(client, model):
    model.script(lambda body: Hang())
    events = client.stream(NORTH, SALES)
    next(events)
    assert model.hanging.wait(30)
    events.close()
    assert model.client_left.wait(30)


@pytest.mark.anyio
@pytest.mark.parametrize("way", ["closing a stream", "cancelling a task"])
async def test_asynchronous_work_is_cancelled(client, model, way):
    model.script(lambda body: Hang())
    async with AsyncTablewright.like(client) as asynchronous:
        if way == "closing a stream":
            async with aclosing(asynchronous.stream(NORTH, SALES)) as events:
                await anext(events)
                assert await asyncio.to_thread(model.hanging.wait, 30)
        else:
            task = asyncio.create_task(asynchronous.ask(NORTH, SALES))
            assert await asyncio.to_thread(model.hanging.wait, 30)
            task.cancel()
        assert await asyncio.to_thread(model.client_left.wait, 30)


def test_tables_are_listed_in_pages_replaced_and_deleted(either, tag):
    old = [either.upload(b"a,b\nx,1\n", metadata=tag | {"part": n})[0] for n in range(3)]
    assert list(either.list_tables(tag, page_size=2)) == old[::-1]
    new = either.upload(b"a,b\nx,2\n", replace=tag | {"part": 0}, metadata={"version": 2})
    assert (new.replaced, new[0].metadata) == ([old[0].id], tag | {"part": 0, "version": 2})
    assert either.get_table(new[0].id) == new[0]
    either.delete_table(old[1])
    with pytest.raises(tw.InvalidRequest):
        either.delete_tables({})
    assert sorted(either.delete_tables(tag)) == [old[2].id, new[0].id]
    assert list(either.list_tables(tag)) == []


def test_a_table_is_found_by_search(client, tag):
    [sales] = client.upload(SALES, metadata=tag)
    client.upload(b"bird,wingspan\nwren,15\n", metadata=tag)
    [found] = client.search_tables(NORTH, metadata=tag)
    assert (found.id, found.score > 0, "revenue" in found.summary) == (sales.id, True, True)
    assert client.search_tables(" ") == []
    answer = client.ask(NORTH, search=True, search_metadata=tag)
    assert (answer.value, [table.id for table in answer.tables if table.used]) == (2183, [sales.id])


def test_rows_are_gathered_from_their_pages(client):
    [table] = client.upload(pd.DataFrame({"n": range(2100)}))
    assert client.rows(table).to_pandas()["n"].tolist() == list(range(2100))
    assert len(client.rows(table.id, limit=1001).rows) == 1001


def test_a_job_gives_every_result_in_order(either, capsys, monkeypatch):
    monkeypatch.setattr("tablewright_client._jobs.RESULTS_IN_A_PAGE", 2)
    questions = [NORTH, Question(NORTH, TABLE_ID), Question(BY_REGION, chart=False)]
    submit = {"effort": "fast", "idempotency_key": uuid.uuid4().hex}
    job = either.wait(either.submit(questions, SALES, **submit), progress=True)
    assert job.to_pandas()["status"].tolist() == ["unverified", "error", "unverified"]
    assert (job.results[0].answer.value, job.results[1].error.code) == (2183, "not_found")
    assert "3/3" in capsys.readouterr().err.splitlines()[-1]
    assert either.get_job(job.id) == job
    assert either.submit(questions, SALES, **submit).id == job.id
    with pytest.raises(tw.Conflict):
        either.submit(list(PROGRAMS), SALES, **submit)


def test_a_job_outlasts_a_wait_and_can_be_cancelled(client, model):
    model.script(lambda body: Hang())
    job = client.submit([NORTH], SALES)
    with pytest.raises(TimeoutError, match=job.id):
        client.wait(job, timeout=0.05)
    assert client.cancel_job(job).status == client.wait(job).status == "cancelled"


def test_problems_are_typed(client, url, monkeypatch):
    with pytest.raises(tw.CodeFailed, match="missing") as caught:
        client.run("df['missing']", SALES)
    assert (caught.value.status, caught.value.code) == (422, "code_failed")
    assert caught.value.request_id
    with pytest.raises(tw.UnsupportedFormat, match="picture"):
        client.upload(b"\x89PNG\r\n")
    with pytest.raises(tw.InvalidRequest, match="effort"):
        client.ask(NORTH, SALES, effort="heroic")
    with Tablewright(url, "wrong") as stranger, pytest.raises(tw.Unauthorized):
        stranger.get_table(TABLE_ID)
    monkeypatch.setenv("TABLEWRIGHT_URL", url)
    monkeypatch.setenv("TABLEWRIGHT_API_KEY", "key-1\n")
    with Tablewright() as from_environment, pytest.raises(tw.NotFound):
        from_environment.get_table(TABLE_ID)


def test_a_silent_service_times_out(url, model):
    model.script(lambda body: Hang())
    with Tablewright(url, "key-1", timeout=0.2) as client, pytest.raises(tw.TimedOut):
        client.ask(NORTH, SALES)
