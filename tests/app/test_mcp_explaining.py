"""What a calling model gets of an answer's assumptions, parts, rows and whole result."""

import anyio
import pytest

from app.mcp.pages import CitedRows
from app.mcp.results import AskResult
from app.schemas.answers import Answer
from tests.app.test_answers import NORTH, QUESTION, SALES
from tests.app.test_mcp import added, failure, over_http, over_stdio, result
from tests.support import tickets
from tests.support.client_replies import EXPLAINED, LABELLED_CODE, whole_answer
from tests.support.pupils import by_stage

pytestmark = pytest.mark.anyio
PAIRS = {"pandas": "df[['order']].merge(pd.DataFrame({'n': range(1200)}), how='cross')"}


async def asked_for_pairs(client, model):
    model.script(by_stage(**PAIRS))
    id = await added(client, content=SALES)
    return await result(
        client, "ask", question="Pair each order with 0 to 1199.", table_ids=[id], effort="fast"
    )


def test_the_model_is_told_what_to_pass_on_and_gets_no_labels_in_the_program():
    fields = EXPLAINED | {"status": "ambiguous", "clarify": "Which year?"}
    told = AskResult.of_answer(Answer.model_validate(whole_answer(fields))).model_dump()
    assert list(told)[:6] == ["status", "advice", "text", "assumptions", "clarify", "explanation"]
    for name in ("assumptions", "clarify", "explanation", "labellings", "row_count", "column_units"):
        assert told[name] == fields[name]
    assert [part["value"] for part in told["parts"][:2]] == [0.00312456, 1234567]
    for words in ("Put `clarify` to the user", "`follows`", "`assumptions`", "forecast", "download_answer"):
        assert words in told["advice"]
    code, note = told["program"]["code"].splitlines()
    assert (code, "labels are left out" in note) == (LABELLED_CODE, True)


def test_long_parts_and_wide_rows_are_cut_openly():
    long = list(range(10_000))
    fields = {
        "parts": [{"name": f"list {n}", "type": "list", "value": long, "unit": None} for n in range(50)],
        "assumptions": [{"text": "All were kept.", "otherwise": long}],
    }
    told = AskResult.of_answer(Answer.model_validate(whole_answer(fields)))
    assert len(told.model_dump_json()) < 40_000
    assert (told.parts[49].truncated, told.assumptions[0].otherwise) == (True, None)

    cells = [{"address": "A2", "column": "note", "role": "value", "text": "x" * 500}] * 300
    row = {"table": "t", "table_name": "t", "sheet": None, "row": 2, "cells": cells}
    page = CitedRows.of({"rows": [row] * 50, "row_count": 50, "traced": True, "next": None})
    assert (len(page.rows), page.rows[0].cells_left_out) == (50, 299)
    assert len(page.model_dump_json()) < 25_000


async def test_the_cited_rows_are_paged_and_an_answers_program_runs_by_its_id(shared, model):
    model.script(by_stage(**NORTH))
    async with over_http(shared) as client, over_http(shared, "key-2") as stranger:
        id = await added(client, content=SALES)
        answer = {"answer_id": (await result(client, "ask", question=QUESTION, table_ids=[id]))["id"]}
        first = await result(client, "list_evidence", **answer, limit=2)
        last = await result(client, "list_evidence", **answer, limit=2, cursor=first["next"])
        assert [row["row"] for row in first["rows"] + last["rows"]] == [2, 5, 9]
        assert (first["row_count"], last["next"]) == (3, None)
        assert ["F9", "revenue", "value", "$1,232.00"] in last["rows"][0]["cells"]

        assert (await result(client, "run_code", **answer))["value"] == 2183
        assert "rerun_answer" in await failure(client, "run_code", **answer, table_ids=[id])
        assert "or an answer_id" in await failure(client, "run_code", table_ids=[id])
        for tool in ("run_code", "rerun_answer", "list_evidence", "list_labels", "download_answer"):
            assert "not_found" in await failure(stranger, tool, **answer)


async def test_labels_are_paged_and_a_program_runs_with_those_it_was_shown_without(shared, model):
    model.script(by_stage(pandas=tickets.COUNT, labels=tickets.labels))
    async with over_http(shared) as client:
        ids = [await added(client, content=tickets.tickets(30))]
        answer = await result(client, "ask", question=tickets.QUESTION, table_ids=ids, effort="fast")
        page = await result(client, "list_labels", answer_id=answer["id"], label="yes", limit=2)
        assert (page["row_count"], page["instructions"]) == (10, ["Is it about delivery?"])
        assert [row["address"] for row in page["rows"]] == ["B2", "B5"]

        code = answer["program"]["code"]
        assert "never came" not in code
        assert "answer_id" in await failure(client, "run_code", table_ids=ids, code=code)
        assert (await result(client, "run_code", answer_id=answer["id"]))["value"] == 10
        edit = code.replace("== 'yes'", "== 'no'")
        assert (await result(client, "run_code", answer_id=answer["id"], code=edit))["value"] == 20


async def test_over_http_the_whole_result_is_a_link(shared, model):
    async with over_http(shared) as client:
        answer = await asked_for_pairs(client, model)
        assert (answer["truncated"], answer["row_count"]) == (True, 12_000)
        download = await result(client, "download_answer", answer_id=answer["id"], format="csv")
        assert "no such part" in await failure(client, "download_answer", answer_id=answer["id"], part="W")
    assert download["url"] == str(shared.base_url.join(f"/v1/answers/{answer['id']}/download?format=csv"))
    assert shared.get(download["url"]).text.splitlines()[12_000:] == ["1010,1199"]


async def test_stdio_reads_only_the_chosen_folder_and_overwrites_no_saved_result(shared, model, tmp_path):
    readable, saved = tmp_path / "open", tmp_path / "saved"
    for folder in (readable, saved):
        folder.mkdir()
    for name in ("open/sales.csv", "private.csv"):
        (tmp_path / name).write_text(SALES)
    (readable / "link.csv").symlink_to(tmp_path / "private.csv")
    folders = ["--folder", str(readable), "--save-to", str(saved)]
    async with over_stdio(*folders, url=shared.base_url, api_key="key-2") as client:
        id = await added(client, path="sales.csv")
        assert shared.get(f"/v1/tables/{id}", **shared.south).json()["name"] == "sales"
        for outside in ("../private.csv", str(tmp_path / "private.csv"), "link.csv"):
            assert "no such file" in await failure(client, "add_table", path=outside)

        wanted = {"answer_id": (await asked_for_pairs(client, model))["id"], "format": "csv"}
        path = anyio.Path((await result(client, "download_answer", **wanted))["path"])
        assert [one.name async for one in anyio.Path(saved).iterdir()] == [f"{wanted['answer_id']}.csv"]
        assert (await path.read_text()).splitlines()[12_000:] == ["1010,1199"]
        await path.write_text("my own notes")
        await result(client, "download_answer", **wanted)
        assert await path.read_text() == "my own notes"
