"""Assumptions, parts, labels and asking back, through the service."""

from tests.support.pupils import asked, by_stage
from tests.support.tickets import COUNT, COUNT_AGAIN, QUESTION, labels, tickets

SALES = "order,region,amount\n1,West,$1000\n2,West,$2000\n2,West,$2000\n3,North,$4000\n"


def ask(service, content, question, **fields):
    files = {"file": ("rows.csv", content.encode())}
    return service.post("/v1/ask", files=files, data={"question": question, **fields}).json()


def run_again(service, answer, code=None):
    tables = [{"id": table["id"], "name": table["name"]} for table in answer["tables"]]
    return service.post("/v1/runs", json={"tables": tables, "code": code or answer["program"]["code"]})


def test_parts_assumptions_and_an_explanation(service, model):
    pandas = "rows = df.drop_duplicates()\n{'total [$]': rows.amount.sum(), 'orders': len(rows)}"
    sql = "SELECT sum(amount) AS total, count(*) AS orders FROM (SELECT DISTINCT * FROM df)"
    model.script(by_stage(pandas=pandas, sql=sql, explanation="The 3 orders came to $7,000."))
    answer = ask(service, SALES, "Give the total and the number of orders.", explain="true")
    assert (answer["status"], answer["text"], answer["row_count"]) == (
        "verified",
        "total: $7,000\norders: 3",
        1,
    )
    assert answer["parts"] == [
        {"name": "total", "type": "number", "value": 7000, "unit": "$"},
        {"name": "orders", "type": "number", "value": 3, "unit": None},
    ]
    otherwise = {"columns": ["total", "orders"], "rows": [[9000, 4]]}
    assert answer["assumptions"] == [{"text": "1 repeated row was counted once.", "otherwise": otherwise}]
    assert (answer["explanation"], answer["clarify"]) == ("The 3 orders came to $7,000.", None)
    run = run_again(service, answer).json()
    assert (run["value"], run["parts"]) == (answer["value"], answer["parts"])
    assert service.get(f"/v1/answers/{answer['id']}").json() == answer


def test_a_reply_through_follows_settles_an_ambiguous_answer(service, model):
    west = "SELECT max(amount) FROM df WHERE region = 'West'"
    model.script(by_stage(pandas="df.amount.max()", sql=west))
    answer = ask(service, SALES, "What is our largest order?")
    assert answer["clarify"] == "This could be $4,000 or $2,000. What exactly do you mean?"
    model.script(by_stage(pandas="df[df.region == 'West'].amount.max()", sql=west))
    settled = service.post("/v1/answers", json={"question": "In the West.", "follows": answer["id"]}).json()
    assert (settled["status"], settled["value"], settled["clarify"]) == ("verified", 2000, None)
    assert answer["clarify"] in asked(model, "pandas")[-1]


def test_a_cut_value_says_how_long_it_was(service):
    tables = [{"content": "n\n1\n"}]
    for language, code in (
        ("pandas", "np.arange(df.n[0] * 25_000)"),
        ("sql", "SELECT range FROM df, range(25000)"),
    ):
        run = service.post("/v1/runs", json={"tables": tables, "language": language, "code": code}).json()
        assert (len(run["value"]), run["truncated"], run["row_count"]) == (10_000, True, 25_000)


def test_labels_are_kept_with_the_program_and_can_be_reviewed_and_corrected(service, model):
    model.script(by_stage(pandas=COUNT, sql=COUNT_AGAIN, labels=labels))
    answer = ask(service, tickets(30), QUESTION)
    assert answer["labellings"][0]["counts"] == [{"label": "no", "rows": 20}, {"label": "yes", "rows": 10}]
    model.requests.clear()
    assert run_again(service, answer).json()["value"] == answer["value"] == 10
    code = answer["program"]["code"]
    assert run_again(service, answer, code.replace('# ["no"', '# ["yes"', 1)).json()["value"] == 11
    assert "1 of the texts" in run_again(service, answer, code.rpartition("\n")[0]).json()["detail"]

    route = f"/v1/answers/{answer['id']}/labels"
    first = service.get(route, params={"label": "yes", "limit": 8}).json()
    last = service.get(route, params={"label": "yes", "cursor": first["next"]}).json()
    assert [row["address"] for row in first["rows"] + last["rows"]] == [f"B{n}" for n in range(2, 32, 3)]
    assert (first["row_count"], last["next"], first["rows"][0]["text"]) == (
        10,
        None,
        "My order never came to the door (ref 0)",
    )
    assert service.get(route, params={"label": "it's none"}).json() == {
        "rows": [],
        "row_count": 0,
        "next": None,
    }
    assert service.get(route, params={"cursor": "x"}).status_code == 422
    assert model.requests == []
