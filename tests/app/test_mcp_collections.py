"""An agent teaches a collection, looks back at its answers, and runs one again."""

import pytest

from tests.app.test_mcp import added, failure, over_http, result
from tests.support.team import GLOSSARY, NET, PANDAS, month

pytestmark = pytest.mark.anyio


async def test_a_collection_is_saved_asked_and_taught(shared, team):
    months = [team.upload("june", month(6)), team.upload("july", month(7, kept=200))]
    team.script("read: all like 1")
    async with over_http(shared) as client, over_http(shared, "key-2") as stranger:
        made = await result(client, "save_collection", name="Orders", table_ids=months, definitions=GLOSSARY)
        within = {"collection_id": made["id"]}
        newest = (await result(client, "list_collections", limit=1))["collections"]
        assert newest == [made | {"contents": None}]
        assert "not_found" in await failure(stranger, "save_collection", **within, name="Mine")
        assert len((await result(client, "search_tables", **within))["tables"]) == 2

        answer = await result(client, "ask", question=NET, **within)
        [stack] = answer["table_ids"]
        assert (answer["value"], sorted(answer["stacked"][stack])) == (346, months)
        assert "`stacked`" in await failure(client, "describe_table", table_id=stack)
        assert (await result(client, "list_evidence", answer_id=answer["id"], table_id=stack))[
            "row_count"
        ] == 6
        assert (await result(client, "run_code", answer_id=answer["id"]))["value"] == 346

        await result(client, "give_feedback", answer_id=answer["id"], verdict="right")
        [listed] = (await result(client, "list_answers", **within, table_ids=months))["answers"]
        assert (listed["id"], listed["text"], listed["verdict"]) == (answer["id"], "346", "right")
        [read] = (await result(client, "list_collections", **within))["collections"]
        assert read["contents"]["approved"] == [NET]

        changes = {"add_definitions": "A year starts in April.", "forget": [NET], "table_ids": []}
        kept = (await result(client, "save_collection", **within, **changes))["contents"]
        assert (kept["table_ids"], kept["approved"]) == (months, [])
        assert kept["definitions"] == f"{GLOSSARY}\n\nA year starts in April."
        emptied = await result(client, "save_collection", **within, clear=["table_ids"])
        assert emptied["contents"] == kept | {"table_ids": []}


async def test_running_again_tells_of_drift(shared, team):
    june = team.ask(tables=[{"content": month(6)}])["id"]
    async with over_http(shared) as client:
        july = [await added(client, content=month(7, cancelled="Canceled"), metadata={"team": True})]
        again = await result(client, "rerun_answer", answer_id=june, table_ids=july)
        run = await result(client, "run_code", code=PANDAS, table_ids=july)
    assert (again["status"], again["value"], "tables differ" in again["advice"]) == ("unverified", 130, True)
    assert "'cancelled' no longer matches" in " ".join(again["doubts"])
    assert "'cancelled'" in run["doubts"][0]
