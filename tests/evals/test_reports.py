import json
from pathlib import Path

import lxml.html
import pytest
from typer.testing import CliRunner

from evals.cli import cli
from evals.errors import EvalError
from evals.results import Options, RunFolder
from evals.summary import Rate, ScoredRun, summarise
from tests.support.eval_records import given, item, result

OPTIONS = Options(questions=Path("mine/dev.jsonl"), questions_sha256="0", scorer="default", sample=5)


def saved(path, *results):
    path.mkdir()
    folder = RunFolder(path)
    folder.begin(OPTIONS)
    folder.rewrite(list(results))
    return folder


def invoke(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize(("count", "total", "interval"), [(45, 100, (0.3561, 0.5476)), (0, 10, (0, 0.2775))])
def test_wilson_interval(count, total, interval):
    rate = Rate.of(n < count for n in range(total))
    assert (rate.low, rate.high) == pytest.approx(interval, abs=1e-4)


def test_pooled_report(tmp_path):
    markup = "<script>alert(1)</script>[/bold]"
    first = saved(
        tmp_path / "a",
        result(item(1), given(1, "verified", cached_input_tokens=90), rerun="same"),
        result(
            item(markup, question=markup, type=markup), given(markup + "!", "verified"), rerun="different"
        ),
    )
    second = saved(tmp_path / "b", result(item(2), given(2)), result(item(2), None, error=markup))
    assert "50.0% (2/4" in invoke("report", first.path, second.path, "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["by_status"]["verified"]["precision"]["rate"] == 0.5
    assert summary["by_status"]["unverified"]["share"]["rate"] == 0.25
    assert (summary["by_type"]["number"]["count"], summary["by_type"]["number"]["total"]) == (2, 3)
    assert (summary["failed_requests"], summary["program_mismatches"], summary["programs_rerun"]) == (1, 1, 2)
    assert (summary["per_question"]["new_input_tokens"], summary["per_question"]["seconds"]) == (70, 3)
    page = lxml.html.parse(tmp_path / "report.html").getroot()
    assert not page.xpath("//script | //*[@src or @href]")
    assert markup in page.xpath("//summary")[0].text_content() and page.xpath("//svg")


def test_one_replayed_call_withholds_all_timings(tmp_path):
    folder = saved(tmp_path / "a", result(item(1), given(1)), result(item(1), given(1, replayed_calls=1)))
    cost = summarise([ScoredRun.load(folder)]).per_question
    assert (cost.seconds, cost.median_seconds, cost.llm_calls) == (None, None, 2)


def test_saved_answers_are_scored_again(tmp_path):
    folder = saved(tmp_path / "a", result(item("Reply", type="category"), given("reply")))
    assert summarise([ScoredRun.load(folder)]).accuracy.count == 1
    assert summarise([ScoredRun.load(folder, "databench")]).accuracy.count == 0


def test_macro_f1_counts_no_answer_as_a_miss(tmp_path):
    pairs = [(True, True), (True, None), (False, True), (False, False)]
    folder = saved(
        tmp_path / "a", *(result(item(gold, task="verify"), given(value)) for gold, value in pairs)
    )
    assert summarise([ScoredRun.load(folder)]).macro_f1 == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_resuming_takes_a_larger_sample_and_no_other_change(tmp_path):
    folder = saved(tmp_path / "a", result(item("a\u2028b"), given(1)))
    with (folder.path / "results.jsonl").open("a") as file:
        file.write('{"cut short')
    folder.begin(OPTIONS.model_copy(update={"sample": 9}))
    folder.add(result(item(2), given(2)))
    assert [saved.item.answer for saved in folder.results()] == ["a\u2028b", 2]
    for change in ({"sample": 5}, {"seed": 1}, {"model": "other"}, {"switches": {"agent": {"plans": 1}}}):
        with pytest.raises(EvalError, match=f"{min(change)} was"):
            folder.check(OPTIONS.model_copy(update={"sample": 9, **change}))
    with folder.locked(), pytest.raises(EvalError, match="Another run"), RunFolder(folder.path).locked():
        pass


def test_judgements_are_made_once_and_reported_beside_the_score(tmp_path, model):
    replies = {"Ann Lee": "Yes.", "Bo": "no", "?": "Notably hard"}
    model.script(lambda body: replies[json.loads(body["messages"][-1]["content"])["given"]])
    folder = saved(tmp_path / "a", *(result(item("Ann"), given(value)) for value in [*replies, None]))
    for _ in range(2):
        printed = invoke("report", folder.path, "--judge")
        assert "Judged by scripted: 25.0% (1/4" in printed and "counted as wrong: 1" in printed
        assert "interval): 0.0%" in printed
    assert len(model.requests) == 3
