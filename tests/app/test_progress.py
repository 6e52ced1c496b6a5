"""What users are told while they wait: in the stream, on the command line and in the log."""

import asyncio
import io
import logging
from contextlib import ExitStack, aclosing

import pytest
from rich.console import Console

from app import terminal
from app.activity import Activity
from app.live_line import LiveLine
from app.model_loading import loading
from app.observing.slow_questions import SlowQuestions
from app.routes.answers import stream_answer
from app.schemas.answers import AnswerRequest, QuestionFields
from app.service import Service
from app.settings import Settings
from llms.errors import ModelUnavailable
from tabular.description import Reading
from tests.app.test_answers import NORTH, QUESTION, SALES, events, request
from tests.support.held_download import MODEL, held_download
from tests.support.pupils import by_stage
from tests.support.running_service import wait_for

DOWNLOADING = f"Downloading {MODEL}: 0% of 1 MB"


@pytest.fixture
def download(monkeypatch, tmp_path):
    """Settings for a model that turns out to be unusable, and the event that ends its download."""
    with held_download({"tiny.gguf": b"not a model"}, monkeypatch, tmp_path) as release:
        yield Settings(llm_model=MODEL, models_dir=tmp_path / "models", data_dir=tmp_path / "data"), release


def test_a_stream_that_asks_for_progress_hears_of_each_step_before_it_ends(service, model):
    model.script(by_stage(**NORTH))
    *news, (_, answer) = events(service.post("/v1/answers/stream?progress=true", json=request()))
    assert [data for kind, data in news if kind == "step"] == answer["steps"] != []
    assert news[0][1]["activity"] == "Reading the table"
    started = set()
    for kind, data in news:
        if kind == "progress":
            started.update(data["nodes"])
        else:
            assert data["node"] in started
    assert any("Writing a program" in data.get("activity", "") for _, data in news)


def test_steps_side_by_side_are_told_together_and_an_unknown_one_in_general_words():
    told = []
    activity = Activity(told.append)
    with ExitStack() as first:
        first.enter_context(activity.step("code"))
        with activity.step("code"), activity.step("validate"):
            first.close()
    with activity.step("brand_new"):
        pass
    assert [(progress.activity, progress.nodes) for progress in told] == [
        ("Writing a program", ["code"]),
        ("Writing a program", ["code", "code"]),
        ("Writing a program, and checking the answer", ["code", "code", "validate"]),
        ("Writing a program, and checking the answer", ["code", "validate"]),
        ("Writing a program", ["code"]),
        ("Working on the question", ["brand_new"]),
    ]


@pytest.mark.anyio
async def test_only_a_stream_with_progress_waits_out_a_download(download, monkeypatch):
    settings, release = download
    monkeypatch.setattr("app.routes.answers.LOADING_WAIT_SECONDS", 0.001)
    question = AnswerRequest(**request(store=False))
    async with (
        asyncio.timeout(60),
        Service(settings).running() as service,
        aclosing(stream_answer(question, service, None, progress=True)) as waiting,
    ):
        async for event in waiting:
            if str(event.data) == DOWNLOADING:
                break
        assert (event.event, event.data.stage, event.data.share) == ("progress", "model", 0)
        assert await loading(service.models) == event.data

        [refusal] = [event.data async for event in stream_answer(question, service, None)]
        assert (refusal.code, DOWNLOADING in refusal.detail) == ("model_unavailable", True)

        release.set()
        *_, last = [event async for event in waiting]
        assert (last.event, "not a GGUF file" in last.data.detail) == ("error", True)
        assert await loading(service.models) is None


@pytest.mark.anyio
async def test_ask_keeps_a_downloads_share_to_its_live_line(download, tmp_path):
    settings, release = download
    (tmp_path / "sales.csv").write_text(SALES)
    line = LiveLine(Console(file=(output := io.StringIO())))
    fields = QuestionFields(question=QUESTION, store=False)
    asking = asyncio.create_task(terminal.ask(settings, [tmp_path / "sales.csv"], Reading(), fields, line))
    await asyncio.to_thread(wait_for, lambda: line.activity == DOWNLOADING or asking.done())
    release.set()
    with pytest.raises(ModelUnavailable, match="not a GGUF file"):
        await asking
    assert "This happens once." in output.getvalue()
    assert "%" not in output.getvalue()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_line_is_redrawn_on_a_terminal_and_is_plain_lines_elsewhere(is_terminal, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    output = io.StringIO()
    line = LiveLine(Console(file=output, force_terminal=is_terminal), quiet_seconds=0.01)
    with line.showing():
        line.activity = "Loading [red]a\x1b]0;title"
        wait_for(lambda: output.getvalue().count("Loading [red]a\ufffd]0;title") > 1)
    assert " s so far)" in output.getvalue()
    assert ("\r" in output.getvalue(), "\x1b" in output.getvalue()) == (is_terminal, is_terminal)


@pytest.mark.anyio
async def test_slow_questions_share_one_line_of_the_log(caplog):
    caplog.set_level(logging.INFO, "tablewright.answers")
    slow, activity = SlowQuestions(seconds=0.2), Activity()
    with activity.step("code"), ExitStack() as questions:
        for _ in range(100):
            questions.enter_context(slow.watching(activity))
        await asyncio.to_thread(wait_for, lambda: caplog.records)
    assert len(caplog.records) < 100
    assert caplog.records[0].fields["activity"] == "Writing a program"
