"""Retries, errors and bad input, against a transport that gives scripted replies."""

import asyncio
import io
import json
import pickle

import httpx2
import pytest
import tablewright_client as tw
from tablewright_client import AsyncTablewright, Source, Tablewright

from tests.support.client_replies import ANSWER, EXPLAINED, JOB, NORTH, SALES, TABLE_ID, problem, replying

BAD_GATEWAY = httpx2.Response(502, html="<html><h1>502 Bad Gateway</h1></html>")
CUT = httpx2.ReadError("reset")
REFUSED = httpx2.ConnectError("refused")
CALLS = {
    "ask": lambda client: client.ask(NORTH, SALES),
    "upload": lambda client: client.upload(SALES),
    "delete": lambda client: client.delete_table(TABLE_ID),
    "get": lambda client: client.get_table(TABLE_ID),
    "run": lambda client: client.run("1", TABLE_ID),
    "submit": lambda client: client.submit([NORTH], TABLE_ID),
}
SAFE = {"get", "run", "submit"}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("time.sleep", taken.append)
    return taken


@pytest.mark.parametrize(
    ("fault", "repeated"),
    [
        (REFUSED, set(CALLS)),
        (problem(429, "overloaded"), set(CALLS)),
        (httpx2.Response(429, text="Slow down"), set(CALLS)),
        (problem(503, "model_unavailable"), SAFE | {"ask"}),
        (problem(503, "stopping"), SAFE | {"ask"}),
        (problem(503, "storage_unavailable"), SAFE),
        (BAD_GATEWAY, SAFE),
        (CUT, SAFE),
        (httpx2.ReadTimeout(""), SAFE),
        (problem(500, "internal"), set()),
        (problem(422, "invalid_request"), set()),
    ],
)
def test_only_what_cannot_have_been_stored_is_repeated(fault, repeated):
    for name, call in CALLS.items():
        client = replying(Tablewright, fault, retries=2)
        with pytest.raises(tw.TablewrightError):
            call(client)
        assert len(client.sent) == (3 if name in repeated else 1), name


@pytest.mark.parametrize(
    ("headers", "least"),
    [
        ({"retry_after": "7"}, 7),
        ({"retry_after": "Wed, 01 Jan 2025 00:00:30 GMT", "date": "Wed, 01 Jan 2025 00:00:00 GMT"}, 30),
        ({"retry_after": "Wed, 01 Jan 2025 00:00:30 GMT"}, 0),
        ({"retry_after": "soon"}, 0.5),
        ({"retry_after": "nan"}, 0.5),
        ({}, 0.5),
    ],
)
def test_retry_after_is_honoured(pauses, headers, least):
    assert replying(Tablewright, problem(429, "overloaded", **headers), ANSWER).ask(NORTH, TABLE_ID).verified
    [pause] = pauses
    assert least <= pause <= 1.25 * least


def test_a_very_long_wait_is_left_to_the_caller(pauses):
    with pytest.raises(tw.Overloaded) as caught:
        replying(Tablewright, problem(429, "overloaded", retry_after="3600")).ask(NORTH, TABLE_ID)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.retry_after, str(copy), pauses) == (3600, "The cause.", [])


@pytest.mark.parametrize("kind", [Tablewright, AsyncTablewright])
def test_files_are_sent_whole_again(kind):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    client = replying(kind, problem(429, "overloaded", retry_after="0"), ANSWER)
    asked = client.ask(NORTH, [SALES, Pipe(SALES.read_bytes())])
    assert (asyncio.run(asked) if kind is AsyncTablewright else asked).verified
    assert [request.content.count(SALES.read_bytes()) for request in client.sent] == [2, 2]


def test_a_job_keeps_its_key_through_retries():
    client = replying(Tablewright, CUT, JOB)
    client.submit([NORTH], TABLE_ID)
    client.submit([NORTH], TABLE_ID)
    first, retried, second = (request.headers["idempotency-key"] for request in client.sent)
    assert first == retried != second


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (BAD_GATEWAY, "502 Bad Gateway"),
        (httpx2.Response(200, html="<html>Sign in</html>"), "Sign in"),
        (httpx2.Response(404, json={"detail": "Not Found"}), "Not Found"),
        (httpx2.Response(307, headers={"location": "https://service.test/"}), "redirect to https"),
    ],
)
def test_a_reply_that_is_not_the_services_is_named_as_such(reply, said):
    for call in [*CALLS.values(), lambda client: list(client.stream(NORTH, TABLE_ID))]:
        with pytest.raises(tw.UnexpectedReply, match=said) as caught:
            call(replying(Tablewright, reply))
        assert caught.value.status == reply.status_code


def test_new_fields_values_and_codes_are_tolerated():
    answer = replying(Tablewright, ANSWER | {"status": "estimated", "margin": 3}).ask(NORTH, TABLE_ID)
    assert (answer.verified, answer.margin) == (False, 3)
    for status, branch in [(402, tw.RequestError), (503, tw.Unavailable), (501, tw.ServiceError)]:
        with pytest.raises(branch) as caught:
            replying(Tablewright, problem(status, "new")).get_table(TABLE_ID)
        assert (caught.type, caught.value.code) == (branch, "new")


def events(text):
    return httpx2.Response(200, text=text, headers={"content-type": "text/event-stream"})


def test_a_stream_skips_new_events_and_takes_a_long_answer():
    answer = json.dumps(ANSWER | {"value": "a\u2028b" * 500_000}, ensure_ascii=False)
    reply = events(f": ping\n\nevent: new\ndata: 1\n\nevent: answer\ndata: {answer}\n\n")
    [got] = replying(Tablewright, reply).stream(NORTH, TABLE_ID)
    assert len(got.value) == 1_500_000


def test_a_stream_that_is_cut_off_is_an_error():
    client = replying(Tablewright, events('event: step\ndata: {"node":"a","summary":"b","seconds":1}\n\n'))
    with pytest.raises(tw.ConnectionFailed, match="ended before its answer"):
        list(client.stream(NORTH, TABLE_ID))
    assert len(client.sent) == 1


@pytest.mark.parametrize("text", ["a,b\n1,2\n", "missing.csv", "tbl_typo", "", "x" * 5000, "a\0b"])
def test_a_str_is_never_taken_for_content(text):
    with pytest.raises(FileNotFoundError, match=r"Source\.text"):
        Source(text)


def test_a_str_that_is_both_an_id_and_a_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Source(TABLE_ID).id == TABLE_ID
    (tmp_path / TABLE_ID).touch()
    with pytest.raises(ValueError, match="both"):
        Source(TABLE_ID)
    assert Source(tmp_path / TABLE_ID).id is None


@pytest.mark.parametrize(
    ("call", "error", "said"),
    [
        (lambda c: c.ask(SALES, NORTH), TypeError, "question comes first"),
        (lambda c: c.ask(NORTH, [{"a": 1}]), TypeError, "not dict"),
        (lambda c: c.ask(NORTH, SALES, efort="fast"), TypeError, "'efort' is not one of"),
        (lambda c: c.ask(NORTH, SALES, metadata={}), TypeError, "in a Source"),
        (lambda c: c.ask(NORTH, SALES.parent), IsADirectoryError, "examples"),
        (lambda c: c.upload(TABLE_ID), ValueError, "stored already"),
        (lambda c: c.submit(NORTH, TABLE_ID), TypeError, "list of questions"),
        (lambda c: c.delete_table(""), ValueError, "not an id"),
        (lambda c: c.delete_table("../jobs/job_1"), ValueError, "not an id"),
        (lambda c: c.rerun(tw.Answer(**ANSWER)), ValueError, "no program"),
        (lambda c: c.rerun(tw.Answer(**ANSWER | EXPLAINED), []), ValueError, "no tables"),
        (lambda c: c.ask(NORTH, collection=""), ValueError, "not an id"),
        (lambda c: c.search_tables(NORTH, collection=""), ValueError, "not an id"),
        (lambda c: c.submit([NORTH] * 300, bytes(2**20)), ValueError, r"upload\(\) them"),
        (lambda c: Tablewright("service.test:8000"), ValueError, "must start with"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(call, error, said):
    client = replying(Tablewright, ANSWER)
    with pytest.raises(error, match=said):
        call(client)
    assert client.sent == []


def test_a_prefix_is_kept_and_secrets_are_not_shown():
    def refuse(request):
        assert request.url.path == f"/qa/v1/tables/{TABLE_ID}"
        raise REFUSED

    options = {"transport": httpx2.MockTransport(refuse)}
    client = Tablewright("http://me:secret@service.test/qa", "secret", http_options=options)
    with pytest.raises(tw.ConnectionFailed, match=r"service\.test/qa") as caught:
        client.get_table(TABLE_ID)
    assert "secret" not in f"{caught.value} {client}"


def test_metadata_that_would_escape_the_next_replace_is_refused(client):
    with pytest.raises(ValueError, match="another 'document'"):
        client.upload(b"a,b\n1,2\n", replace={"document": "x"}, metadata={"document": "x.csv"})
