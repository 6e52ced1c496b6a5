"""Collections: their tables, their definitions, and the programs that were marked right."""

import pytest

from app.problems import ServiceError
from app.schemas.answers import Feedback, TableReference
from app.schemas.collections import CollectionChanges, CollectionRequest
from app.schemas.tables import TableInput
from app.storage.records import ApprovedRecord, Scope
from app.teaching.definitions import bearing_on, definitions_in
from tests.support.graph_runs import prompt_of
from tests.support.pupils import asked, stages_asked
from tests.support.stores import answer_on, holds, upload
from tests.support.team import GLOSSARY, NET, PANDAS, failed, month, outcome

USED = "By the collection's definition: Net revenue = amount, excluding cancelled orders."
JULY_ROWS = month(7).partition("\n")[2]


def calls(answer):
    return answer["usage"]["llm_calls"]


def test_a_collection_holds_its_tenants_tables_by_id_and_by_filter(backend):
    north, south = backend.store("north"), backend.store("south")
    listed, tagged, other = (upload(north, text, metadata={"tag": text})[0].table.id for text in "abc")
    (theirs,) = upload(south, "b", metadata={"tag": "b"})
    made = north.collections.add(
        CollectionRequest(name="x", tables=[listed], metadata={"tag": "b"}, definitions="Zebra\0 = a horse")
    )

    def members():
        return {
            table.id
            for table in north.tables.uploaded(9, None, Scope(None, north.collections.record(made.id)))
        }

    assert members() == {listed, tagged}
    for refused in (
        lambda: south.collections.get(made.id),
        lambda: south.collections.delete(made.id),
        lambda: south.collections.change(made.id, CollectionChanges(name="y")),
        lambda: north.collections.change(made.id, CollectionChanges(name="y", tables=[theirs.table.id])),
        lambda: south.stacks.members(north.stacks.add([listed, other])),
        lambda: south.stacks.add([listed]),
    ):
        with pytest.raises(ServiceError, match="There is no"):
            refused()
    assert (north.collections.get(made.id), south.collections.page(9, None).collections) == (made, [])

    (heir,) = upload(north, "d", replaces={"tag": "a"})
    assert members() == {heir.table.id, tagged}
    changed = north.collections.change(made.id, CollectionChanges(metadata={}))
    assert (members(), changed.definitions) == ({heir.table.id}, made.definitions)
    second = north.collections.add(CollectionRequest(name="y"))
    page = north.collections.page(1, None)
    assert (page.collections, north.collections.page(1, page.next).collections) == ([second], [changed])
    north.collections.delete(made.id)
    assert not holds(backend, "Zebra") and north.tables.get(tagged)


def test_every_call_gets_the_definitions_and_the_answer_names_those_that_were_used(team, model):
    team.upload("june", month(6))
    team.upload("outside", month(5), {"team": True, "secret": 1})
    collection = team.collect(metadata={"file": "june"})
    team.script("read: {june}")
    answer = team.ask(collection=collection)
    assert (*outcome(answer), answer["collection"]) == ("verified", 123, collection)
    said = [each["text"] for each in answer["assumptions"]]
    assert said[0] == USED and "big order" not in str(said)
    prompts = list(map(prompt_of, model.requests))
    assert all("D1. Net revenue" in prompt and "outside" not in prompt for prompt in prompts)

    again = team.ask(collection=collection)
    assert (again["cached"], calls(again), again["assumptions"]) == (True, 0, answer["assumptions"])
    later = team.ask("And in all?", follows=answer["id"])
    assert (later["collection"], later["follows"]) == (collection, answer["id"])
    assert len(team.call("GET", "answers", params={"collection": collection})["answers"]) == 3
    team.call(
        "PATCH", f"collections/{collection}", {"definitions": "Net revenue = all but cancelled orders."}
    )
    assert not team.ask(collection=collection)["cached"]
    theirs = team.service.post(
        "/v1/answers", json={"question": NET, "collection": collection}, **team.service.south
    )
    assert theirs.status_code == 404


def test_a_right_program_answers_on_todays_table_with_no_call_until_it_drifts(team, model):
    team.upload("june", month(6))
    collection = team.collect()
    team.script("read: {june}")
    team.mark(team.ask(collection=collection), "right")
    assert team.call("GET", f"collections/{collection}")["approved"] == [NET]
    july = team.replace("june", "july", month(7, kept=200))
    answer = team.ask("what is the net  revenue", collection=collection)
    assert (*outcome(answer), calls(answer), answer["cached"]) == ("verified", 223, 0, False)
    assert (answer["evidence"][0]["table"], answer["assumptions"][0]["text"]) == (july, USED)
    sent = team.ask(collection=collection, tables=[{"content": month(9, kept=50)}])
    assert (*outcome(sent), calls(sent)) == ("verified", 73, 0)

    team.replace("july", "august", month(8, cancelled="Canceled"))
    team.script(
        "read: {august}",
        "df[df['status'] == 'done']['amount'].sum()",
        "SELECT SUM(amount) FROM df WHERE status = 'done'",
    )
    assert outcome(team.ask(collection=collection)) == ("verified", 123)
    assert PANDAS.splitlines()[1] in asked(model, "pandas")[0]


@pytest.mark.parametrize(
    "change", ["value", "case", "definitions", "newer table", "wrong", "forget", "afresh"]
)
def test_a_right_program_is_not_reused_where_anything_could_change_its_meaning(team, model, change):
    team.upload("june", month(6))
    collection, question = team.collect(), "What is the net revenue of 2025?"
    team.script("read: {june}")
    first = team.ask(question, collection=collection)
    team.mark(first, "right")
    options = {"cache": False} if change == "afresh" else {"effort": "fast"}
    if change == "value":
        question = question.replace("2025", "2024")
    elif change == "case":
        question = question.replace("net", "NET")
    elif change == "definitions":
        team.call("PATCH", f"collections/{collection}", {"definitions": GLOSSARY + "\nAmounts include tax."})
    elif change == "newer table":
        team.upload("july", month(7))
    elif change == "wrong":
        team.script("read: {june}", f"{PANDAS} + 0")
        team.mark(team.ask(question, collection=collection, cache=False), "wrong")
    elif change == "forget":
        team.call("PATCH", f"collections/{collection}", {"forget": [question]})
    model.requests.clear()
    assert calls(team.ask(question, collection=collection, **options)) > 0
    assert ("approved program" in asked(model, "pandas")[0]) == (change not in ("wrong", "forget"))


@pytest.mark.parametrize(
    ("question", "code", "old", "new"),
    [
        ("Wie hoch war der Umsatz im Juni?", PANDAS, month(6), month(7)),
        ("What was it in June 2025?", PANDAS, *(month(n).replace(f"2025-0{n}-", "x") for n in (6, 7))),
        (
            "What was it lately?",
            "df[df['date'].dt.month == 6]['amount'].sum()",
            month(6),
            month(6) + JULY_ROWS,
        ),
    ],
)
def test_a_program_for_one_month_is_not_run_on_another(team, question, code, old, new):
    team.upload("orders_2025-06", old)
    collection = team.collect()
    team.script("read: 1", code)
    team.mark(team.ask(question, collection=collection, effort="fast"), "right")
    team.replace("orders_2025-06", "orders_2025-07", new)
    team.script("none")
    assert outcome(team.ask(question, collection=collection)) == ("unanswerable", None)


def test_a_program_for_all_the_months_takes_in_only_one_that_is_plainly_another_month(team):
    april, _ = (team.upload(f"orders_{n}", month(n)) for n in (4, 5))
    collection = team.collect()
    team.script("read: all like 1")
    team.mark(team.ask(collection=collection), "right")
    team.mark(team.ask(collection=collection, tables=[{"id": april}]), "right")
    assert outcome(team.ask(collection=collection)) == ("verified", 246)
    team.script("none")
    for name, content in [
        ("orders_6", month(6).replace("\n", ",x\n")),
        (
            "orders_6",
            month(6, kept=0.1).replace(",20\n", ",0.2\n").replace(",7\n", ",0.7\n").replace(",3\n", ",0.3\n"),
        ),
        ("budget_6", month(6)),
    ]:
        odd = team.upload(name, content)
        assert outcome(team.ask(collection=collection)) == ("unanswerable", None), content
        team.call("DELETE", f"tables/{odd}")


def test_a_program_stays_behind_the_filter_that_hides_its_table(team, model):
    for group in ("north", "south"):
        team.upload(group, month(6, kept=len(group)), {"group": group})
    collection = team.collect()
    team.script("read: 1", f"# Zenith's order is done\n{PANDAS}")
    team.mark(team.ask(collection=collection, search_metadata={"group": "north"}), "right")
    team.script("read: 1")
    answer = team.ask(collection=collection, search_metadata={"group": "south"})
    assert "Zenith" not in str([answer, model.requests])


def test_a_follow_up_keeps_its_tables_when_its_collection_is_gone(team):
    june = team.upload("june", month(6))
    collection = team.collect()
    team.script("read: 1")
    first = team.ask(collection=collection)
    assert team.ask("Again?", follows=first["id"], tables=[{"id": june}])["collection"] == collection
    team.call("DELETE", f"collections/{collection}")
    team.script("none")
    later = team.ask("And now?", follows=first["id"])
    assert (*outcome(later), later["collection"]) == ("verified", 123, None)


def test_monthly_files_are_one_table_whose_cells_are_cited_in_their_own_files(team, model):
    ids = [team.upload(f"orders_{n}", month(n, kept=100 * n)) for n in (4, 5)]
    collection = team.collect()
    team.script("read: all like {orders_4}")
    answer = team.ask(collection=collection)
    assert outcome(answer) == ("verified", 946)
    assert "source" in prompt_of(model.requests[-1]) and "read as one" in answer["assumptions"][-1]["text"]
    ((name, stacked),) = ((table["name"], table["stacked"]) for table in answer["tables"])
    assert (name, stacked) == ("orders", ids)
    cited = {(item["table"], item["range"]) for item in answer["evidence"] if item["role"] == "value"}
    assert cited == {(id, cells) for id in ids for cells in ("D2:D3", "D5")}
    rows = team.call("GET", f"answers/{answer['id']}/evidence", params={"table": ids[1]})["rows"]
    assert [row["cells"][-1]["text"] for row in rows] == ["500", "20", "3"]
    by_source = {
        "tables": [{"id": answer["tables"][0]["id"]}],
        "code": "df.groupby('source')['amount'].sum()",
    }
    assert team.call("POST", "runs", by_source)["value"]["rows"] == [["orders_4", 430], ["orders_5", 530]]
    assert team.ask(collection=collection)["evidence"] == answer["evidence"]

    team.mark(answer, "right")
    team.upload("orders_6", month(6))
    grown = team.ask(collection=collection)
    assert (*outcome(grown), calls(grown)) == ("verified", 1069, 0)
    assert outcome(team.rerun(grown, month(1), month(2))) == ("verified", 246)
    team.call("DELETE", f"tables/{ids[0]}")
    assert team.service.get(f"/v1/answers/{answer['id']}").status_code == 404
    assert team.service.post("/v1/runs", json=by_source).status_code == 404


def test_files_that_overlap_or_differ_in_their_unit_are_never_added_up_as_sound(team, model):
    team.upload("half", month(4))
    team.upload("whole", month(4) + month(5).partition("\n")[2])
    collection = team.collect()
    team.script("read: {half}+{whole}")
    assert "4 of its rows stand in more than one" in failed(team.ask(collection=collection))["reading"]
    team.replace("whole", "euros", month(5).replace(",100", ",€100").replace(",20\n", ",€20\n"))
    team.script("read: {half}+{euros}")
    assert [table["name"] for table in team.ask(collection=collection)["tables"]] == ["euros", "half"]


def test_without_a_choice_alike_files_are_read_as_one_and_doubted(team, model):
    for number in (4, 5):
        team.upload(f"orders_{number}", month(number))
    answer = team.ask("What is the amount of the orders?", collection=team.collect())
    assert (*outcome(answer), list(failed(answer))) == ("unverified", 246, ["right_table"])
    assert stages_asked(model)[0] == "choice"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Terms. FY = April, e.g. FY25. Net = a - b.", ["Terms.", "FY = April, e.g. FY25.", "Net = a - b."]),
        (
            "- Net: gross\n  less tax. Not fees.\n\n2) churn = lost\nlapsed = idle",
            ["Net: gross less tax. Not fees.", "churn = lost", "lapsed = idle"],
        ),
        (
            "Active means a customer\nwho has ordered.\nJoin on id.",
            ["Active means a customer who has ordered.", "Join on id."],
        ),
    ],
)
def test_definitions_are_told_apart(text, expected):
    assert definitions_in(text) == expected


def test_of_a_long_glossary_a_question_gets_its_terms_and_those_that_they_rest_on():
    others = [f"Gauge{n}x = {'reading of the dial ' * 5}" for n in range(300)]
    own = ["Margin = takings less outlay.", "Takings = sales less refunds.", "Orders join clients on id."]
    items = [*others[:150], *own, *others[150:]]
    assert bearing_on("What was the margin?", items, None, is_weak=False) == own
    assert bearing_on("What was the margin?", items, None, is_weak=True) == own[:2]
    nearness = [9 * (item == own[0]) for item in items]
    assert bearing_on("Wie hoch war die Marge?", items, nearness, is_weak=False) == own


def test_a_program_and_an_answer_outlast_a_table_that_they_do_not_rest_on(backend):
    store = backend.store("north")
    (read,), (listed,) = upload(store, "a"), upload(store, "b", caption="Quagga counts")
    collection = store.collections.add(CollectionRequest(name="x")).id
    record = answer_on(read).model_copy(update={"subject": "s", "only_listed": [listed.table.id]})
    record.tables = [TableInput(id=one.table.id, caption=one.table.caption) for one in (read, listed)]
    record.answer.tables.append(TableReference(id=listed.table.id, name="b", used=False))
    record.answer.collection = collection
    store.answers.add(record)
    fields = dict.fromkeys(("footing", "definitions_key", "sought_metadata")) | {
        "slots": [],
        "definitions": [],
    }
    program = ApprovedRecord(
        question="Why\0?", program=record.answer.program, answer_id="", value_key="", was_found=True, **fields
    )
    store.answers.judge(record.answer.id, Feedback(verdict="right", comment=None), program)

    store.tables.delete(listed.table.id)
    assert [table.id for table in store.answers.get(record.answer.id).answer.tables] == [read.table.id]
    assert not holds(backend, "Quagga")
    store.tables.delete(read.table.id)
    assert store.answers.page(9, None, None, None).answers == []
    assert store.approved.get(collection, ["s"]) == [program]
    assert backend.store("south").approved.get(collection, ["s"]) == []
