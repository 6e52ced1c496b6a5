import io
import sys
from types import SimpleNamespace

import lxml.html
import pytest
from tablewright_client import Answer, Job, Rows, Tablewright

from graphs.display import shown
from tests.support.client_replies import ANSWER, EVIDENCE, EXPLAINED, FIGURES, JOB, LABELLED_CODE, replying

MARKUP = "<img src=x onerror=alert(1)>\x1b[2J"
CHART = {"mark": "bar", "title": "Revenue", "data": {"values": []}}


@pytest.fixture
def notebook(monkeypatch):
    outputs = []

    def display(bundle, raw, display_id=False):
        outputs.append(bundle)
        return SimpleNamespace(update=lambda new, raw: outputs.__setitem__(-1, new))

    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    )
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    return outputs


@pytest.mark.parametrize(
    "value",
    [
        {"type": "text"},
        {"parts": [{"name": MARKUP, "type": "text", "value": MARKUP}]},
        {"type": "table", "value": {"columns": [MARKUP], "rows": [[MARKUP]]}},
    ],
)
def test_text_stays_text_in_a_notebook_and_a_terminal(value):
    cell = {"address": MARKUP, "column": MARKUP, "text": MARKUP, "labels": [MARKUP]}
    hostile = {
        "status": MARKUP,
        "text": MARKUP,
        "evidence": [EVIDENCE | {"table_name": MARKUP, "cells": [cell]}],
        "program": {"language": MARKUP, "code": MARKUP},
        "checks": [{"name": MARKUP, "passed": False, "detail": MARKUP}],
        "explanation": MARKUP,
        "clarify": MARKUP,
        "assumptions": [{"text": MARKUP, "otherwise": MARKUP}],
        "labellings": [{"instruction": MARKUP, "text_count": 1, "counts": [{"label": MARKUP, "rows": 1}]}],
        "alternatives": [{"value": 1, "text": MARKUP}],
        "warnings": [{"code": "x", "message": MARKUP + "!"}],
    }
    answer = Answer(**ANSWER | hostile | value)
    assert "&lt;img" in answer._repr_html_()
    assert lxml.html.fromstring(answer._repr_html_()).findall(".//img") == []
    assert "\x1b" not in repr(answer) + str(answer)


def test_the_prompt_shows_the_status_the_doubts_and_the_source():
    doubts = {
        "status": "unverified",
        "checks": [{"name": "agreement", "passed": False, "detail": "Only one."}],
    }
    answer = Answer(
        **ANSWER | doubts | {"evidence": [EVIDENCE], "program": {"language": "sql", "code": "SELECT 1"}}
    )
    assert repr(answer).splitlines() == [
        "$2,183",
        "  UNVERIFIED: this is the best value found, and it may be wrong.",
        "  Failed check agreement: Only one.",
        "  From sales: F2",
        "  sql> SELECT 1",
    ]


def test_the_prompt_and_a_notebook_show_parts_assumptions_and_a_program_without_its_labels():
    answer = Answer(**ANSWER | EXPLAINED)
    lines = repr(answer).splitlines()
    assert lines[:5] == [
        "p-value: 0.003125",
        "total: 1,234,567 kg",
        "by region:",
        "region  order id  revenue",
        "North   100234    $123,191.50",
    ]
    assert lines[-2:] == [
        f"  pandas> {LABELLED_CODE}",
        "  pandas> # Its labels are left out here. list_labels gives them.",
    ]
    in_a_notebook = lxml.html.fromstring(answer._repr_html_()).text_content()
    for form in (repr(answer), in_a_notebook, str(answer)):
        assert "Assumed: 12 repeated rows were counted once. Otherwise: 127,508" in form
        assert "The North led." in form and "This is a forecast." in form
        assert "Toaster" not in form
    assert "$123,191.50" in in_a_notebook and "no 7, yes 3" in in_a_notebook
    assert "Toaster" in answer.program.code and "Toaster" not in repr(answer.program)


@pytest.mark.parametrize(("cells", "unit", "name"), FIGURES)
def test_numbers_are_written_as_the_service_writes_them(cells, unit, name):
    table = {"columns": [name], "rows": [[cell] for cell in cells]}
    answer = Answer(**ANSWER | {"type": "table", "value": table, "column_units": [unit]})
    assert repr(answer).splitlines()[:-1] == shown(table, column_units=[unit]).splitlines()


def test_a_part_is_found_by_its_name():
    answer = Answer(**ANSWER | EXPLAINED)
    assert answer.part("P-value").value == 0.00312456
    assert answer.part("by region").to_pandas()["revenue"].tolist() == [123191.5]
    with pytest.raises(KeyError, match="'p-value', 'total', 'by region'"):
        answer.part("W")


def test_a_frame_warns_of_the_cut_and_the_assumptions_and_a_jobs_frame_lists_them():
    with pytest.warns(UserWarning) as caught:
        Answer(**ANSWER | EXPLAINED).to_pandas()
    cut, assumed = (str(warning.message) for warning in caught)
    assert "129,600 rows" in cut and "download_frame" in cut and "Otherwise: 127,508" in assumed
    assert {warning.filename for warning in caught} == {__file__}
    job = Job(**JOB | {"results": [{"index": 0, "answer": ANSWER | EXPLAINED}]})
    assert job.to_pandas()["assumptions"][0][1] == "The year starts in April."


def test_a_notebook_gets_the_answer_and_then_its_chart(notebook):
    answer = Answer(**ANSWER | {"status": "ambiguous", "chart": CHART})
    answer._ipython_display_()
    text, chart = notebook
    assert "AMBIGUOUS" in text["text/html"]
    title = chart["application/vnd.vegalite.v6+json"]["title"]
    assert (title["text"], title["subtitle"][:9], answer.chart) == ("Revenue", "AMBIGUOUS", CHART)


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("number", 5, [[5]]),
        (None, None, []),
        ("list", [2**53 + 1, None], [[2**53 + 1], [None]]),
        ("table", {"columns": ["a", "a"], "rows": [["007", 1]]}, [["007", 1]]),
    ],
)
def test_any_value_becomes_a_frame_without_loss(kind, value, expected):
    assert Answer(**ANSWER | {"type": kind, "value": value}).to_pandas().to_numpy().tolist() == expected


def test_a_frame_of_a_cut_value_comes_with_a_warning():
    with pytest.warns(UserWarning, match="cut"):
        Answer(**ANSWER | {"truncated": True}).to_pandas()
    assert "80 more rows" in Rows(columns=["a"], rows=[[1]] * 100)._repr_html_()


def wait_for_a_job():
    running = JOB | {"status": "running", "total": 2, "next": "0"}
    replying(Tablewright, running, JOB | {"done": 2, "total": 2}).wait("job_1")


def test_the_bar_is_redrawn_in_a_terminal_and_absent_from_a_log(monkeypatch, capsys):
    wait_for_a_job()
    assert capsys.readouterr().err == ""
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    wait_for_a_job()
    _, first, last = terminal.getvalue().split("\r")
    assert first.startswith(f"[{'-' * 30}] 0/2") and last.startswith(f"[{'#' * 30}] 2/2")
    assert last.endswith("\n")


def test_the_bar_is_one_output_in_a_notebook(notebook):
    wait_for_a_job()
    [bar] = notebook
    assert bar["text/html"].startswith('<progress value="2" max="2">')
