import shutil

import pytest

from tests.app.test_quoted_cells import REPORT, evidence
from tests.support.pupils import by_stage
from tests.support.running_service import running_service
from tests.support.stores import FORMAT_1

ORDERS = "order,customer,amount\n" + "".join(f"A{n},C{n % 5},{n * 3}\n" for n in range(1500))
CUSTOMERS = "customer,segment\nC9,Retail\nC1,Retail\nC2,Trade\n"
BOTH = [{"name": "orders", "content": ORDERS}, {"name": "customers", "content": CUSTOMERS}]
RETAIL = "m = df.merge(tables['customers'], on='customer')\nm[m.segment == 'Retail'].amount.sum()"
RETAIL_ROWS = list(range(3, 1502, 5))


def ask(service, model, code, tables, question="How much?"):
    model.script(by_stage(pandas=f"```python\n{code}\n```"))
    answer = service.post("/v1/answers", json={"question": question, "tables": tables, "effort": "fast"})
    return answer.json()


def pages(service, answer, **query):
    found = [service.get(f"/v1/answers/{answer['id']}/evidence", params=query).json()]
    while cursor := found[-1]["next"]:
        found.append(
            service.get(f"/v1/answers/{answer['id']}/evidence", params=query | {"cursor": cursor}).json()
        )
    return found


def places(found):
    return [(row["table_name"], row["row"]) for page in found for row in page["rows"]]


def test_a_join_is_counted_inline_and_paged_exactly(service, model):
    answer = ask(service, model, RETAIL, BOTH)
    fields = ("table_name", "role", "range", "precision", "row_count", "cell_count")
    assert [tuple(item[name] for name in fields) for item in answer["evidence"]] == [
        ("orders", "value", "C3:C1498", "column", 300, 300),
        ("orders", "condition", "B3:B1498", "column", 300, 300),
        ("customers", "condition", "A3:B3", "cell", 1, 2),
    ]
    found = pages(service, answer)
    assert [(len(page["rows"]), page["row_count"], page["traced"]) for page in found] == [
        *[(100, 301, True)] * 3,
        (1, 301, True),
    ]
    assert places(found) == [*(("orders", row) for row in RETAIL_ROWS), ("customers", 3)]
    assert found[0]["rows"][0] == {
        "table": answer["tables"][0]["id"],
        "table_name": "orders",
        "sheet": None,
        "page": None,
        "row": 3,
        "cells": [
            {
                "address": "B3",
                "column": "customer",
                "text": "C1",
                "labels": ["A1", "C1"],
                "role": "condition",
            },
            {"address": "C3", "column": "amount", "text": "3", "labels": ["A1", "C1"], "role": "value"},
        ],
    }
    cells = [cell for page in found for row in page["rows"] for cell in row["cells"]]
    assert sum(int(cell["text"]) for cell in cells if cell["role"] == "value") == answer["value"]

    (own,) = pages(service, answer, table=answer["tables"][1]["id"])
    assert (places([own]), own["row_count"]) == ([("customers", 3)], 1)
    assert len(pages(service, answer, table=answer["tables"][0]["id"], limit=300)) == 1


def test_totals_take_their_place_and_a_row_that_is_cited_twice_comes_once(service, model):
    content = "Port,Crates,Staff\nLamu,10,1\nKilifi,20,2\nHoma,40,4\nTotal,70,7\n"
    code = "df.Crates.iloc[1:].sum() / totals.Crates.iloc[0] + df.at[2, 'Staff']"
    found = pages(service, ask(service, model, code, [{"content": content}]), limit=1)
    assert [[cell["address"] for cell in page["rows"][0]["cells"]] for page in found] == [
        ["B3"],
        ["B4", "C4"],
        ["B5"],
    ]


def test_untraced_rows_are_all_listed_and_said_to_be_so(service, model):
    answer = ask(service, model, "t = 0\nfor n in df['Crates']:\n    t += n\nt", [{"content": REPORT}])
    (page,) = pages(service, answer)
    assert [item["row_count"] for item in answer["evidence"]] == [None]
    assert ([row["row"] for row in page["rows"]], page["row_count"], page["traced"]) == (
        [2, 3, 4, 5],
        4,
        False,
    )


@pytest.mark.parametrize("code", ["len(df[df.amount < 0])", "'NOT_IN_TABLE'"])
def test_no_row_is_listed_where_none_matched_or_there_is_no_program(service, model, code):
    answer = ask(service, model, code, BOTH[:1])
    assert (answer["program"] is None) == ("NOT" in code)
    assert pages(service, answer) == [{"rows": [], "row_count": 0, "traced": True, "next": None}]


def test_a_page_of_wide_rows_ends_early(service, model):
    rows = [[row * column for column in range(210)] for row in range(150)]
    table = {"columns": [f"m{column}" for column in range(210)], "rows": rows}
    found = pages(service, ask(service, model, "int(df.sum().sum())", [table]), limit=1000)
    assert [(len(page["rows"]), len(page["rows"][0]["cells"])) for page in found] == [(100, 200), (50, 200)]


def test_bad_requests_name_their_fault(service, model):
    answer, other = (ask(service, model, RETAIL, BOTH) for _ in range(2))
    path = f"/v1/answers/{answer['id']}/evidence"
    cursor, others = (pages(service, each)[0]["next"] for each in (answer, other))
    for name, query in [
        ("cursor", {"cursor": "next"}),
        ("cursor", {"cursor": ""}),
        ("cursor", {"cursor": others}),
        ("cursor", {"cursor": cursor.replace("-100-", "-101-")}),
        ("cursor", {"cursor": cursor, "table": answer["tables"][0]["id"]}),
        ("table", {"table": other["tables"][0]["id"]}),
        ("limit", {"limit": 0}),
        ("limit", {"limit": 1001}),
    ]:
        reply = service.get(path, params=query)
        assert (reply.status_code, reply.json()["detail"].partition(":")[0]) == (422, name)


def test_a_cached_answer_is_paged_for_its_own_tenant_until_its_table_goes(shared, model):
    first, again = (ask(shared, model, RETAIL, BOTH, "How much did retail buy?") for _ in range(2))
    path = f"/v1/answers/{again['id']}/evidence"
    assert again["cached"]
    assert places(pages(shared, again)) == places(pages(shared, first))
    assert shared.get(path).json()["rows"][0]["table"] == again["tables"][0]["id"]
    assert shared.get(path, **shared.south).status_code == 404
    shared.delete(f"/v1/tables/{again['tables'][0]['id']}")
    assert shared.get(path).status_code == 404


def test_answers_from_the_first_release_are_paged(tmp_path, model):
    shutil.copytree(FORMAT_1, tmp_path / "data")
    with running_service(tmp_path, llm_base_url=model.base_url) as service:
        answer = service.get(f"/v1/answers/{min(FORMAT_1.glob('tenants/*/answers/*')).stem}").json()
        (page,) = pages(service, answer)
    cells = [cell["address"] for row in page["rows"] for cell in row["cells"] if cell["role"] == "value"]
    assert cells == [item["range"] for item in answer["evidence"] if item["role"] == "value"] != []


def test_a_block_counts_a_cell_once_however_often_it_is_cited(service):
    code = "df[df.amount % 50 == 0].amount.sum() - df[df.amount % 25 == 0].amount.head(45).sum()"
    (block,) = evidence(service, ORDERS, code)
    assert (block["precision"], block["row_count"], block["cell_count"]) == ("column", 52, 52)


def test_a_large_table_is_traced_and_paged(tmp_path, model):
    content = "order,customer,amount,note\n" + "".join(
        f"A{n},C{n % 5},{n},{'x' * 800}\n" for n in range(90_000)
    )
    with running_service(tmp_path, llm_base_url=model.base_url, run_memory_mib=256) as service:
        (table,) = service.post("/v1/tables", files={"file": ("orders.csv", content)}).json()["tables"]
        tables = [{"id": table["id"]}]
        assert "too large for pandas" in service.post("/v1/runs", json={"tables": tables, "code": "1"}).text
        model.script(by_stage(sql="SELECT sum(amount) FROM df WHERE customer = 'C1'"))
        request = {"question": "How much?", "tables": tables, "effort": "fast"}
        answer = service.post("/v1/answers", json=request).json()
        page = service.get(f"/v1/answers/{answer['id']}/evidence").json()
    assert [item["row_count"] for item in answer["evidence"]] == [18_000, 18_000]
    assert ([row["row"] for row in page["rows"]], page["row_count"]) == (RETAIL_ROWS[:100], 18_000)
