"""Questions that find their own tables, and the routes that keep those tables current.

The model here never gives a choice of tables, so the rules that go by words decide.
"""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from tests.support.graph_runs import prompt_of
from tests.support.jobs import finished, submit
from tests.support.pupils import by_stage, stages_asked
from tests.support.running_service import running_service

NORTH = "What is the total revenue in the North region?"
HEADS = "region,manager\nNorth,Ada\nSouth,Bo\n"
WEATHER = "city,rainfall\nLima,2\nOslo,76\n"


def sales(first):
    return f"product,region,revenue\nKettle,North,{first}\nToaster,South,7\nBlender,North,10\n"


def revenue_in(region):
    return by_stage(
        pandas=f"df[df['region'] == '{region}']['revenue'].sum()",
        sql=f"SELECT SUM(revenue) FROM df WHERE region = '{region}'",
    )


@pytest.fixture(scope="module")
def _library(_model, tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("library"), llm_base_url=_model.base_url) as client:
        yield client


@pytest.fixture
def library(_library, model):
    model.script(revenue_in("North"))
    yield _library
    _library.delete("/v1/tables", params={"metadata": '{"mine": true}'}).raise_for_status()


def post(library, name, content, /, metadata=None, **fields):
    fields["metadata"] = json.dumps({"mine": True, "document": name} | (metadata or {}))
    return library.post("/v1/tables", files={"file": (f"{name}.csv", content)}, data=fields)


def add(library, *parts, **fields):
    return post(library, *parts, **fields).json()["tables"][0]["id"]


def ask(library, question=NORTH, **options):
    response = library.post("/v1/answers", json={"question": question, "search": True, **options})
    assert response.status_code == 200, response.text
    return response.json()


def outcome(answer):
    return answer["status"], answer["value"]


def doubt(answer):
    (check,) = (check for check in answer["checks"] if check["name"] == "right_table")
    said = [warning["message"] for warning in answer["warnings"] if warning["code"] == "uncertain_table"]
    assert said == ([] if check["passed"] else [check["detail"]])
    return check["detail"]


def test_every_way_of_asking_finds_the_table(library):
    add(library, "weather", WEATHER)
    id = add(library, "sales", sales(100), {"page": 4})
    request = {"question": NORTH, "search": True, "cache": False}
    stream = library.post("/v1/answers/stream", json=request).text
    events = [json.loads(line[6:]) for line in stream.splitlines() if line.startswith("data: ")]
    assert events[0]["node"] == "find_tables"
    form = {name: (None, str(value)) for name, value in request.items()}
    in_a_job = finished(library, submit(library, [request]))[0]["answer"]
    for answer in (ask(library), library.post("/v1/ask", files=form).json(), events[-1], in_a_job):
        assert (*outcome(answer), doubt(answer)) == ("verified", 110, None)
        assert answer["tables"] == [{"id": id, "name": "sales", "used": True, "stacked": []}]
        assert answer["steps"][0]["node"] == "find_tables"
        assert answer["evidence"][0]["metadata"]["page"] == 4


def test_a_look_alike_is_never_verified_until_the_question_tells_them_apart(library):
    add(library, "sales", sales(100), {"year": 1}, caption="Sales in 2023")
    assert outcome(ask(library)) == ("verified", 110)
    assert ask(library)["cached"]
    assert "'2024'" in doubt(ask(library, NORTH.replace("?", " in 2024?")))

    newer = add(library, "sales", sales(200), caption="Sales in 2024")
    for cached in (False, True):
        torn = ask(library)
        assert (*outcome(torn), torn["cached"]) == ("unverified", 210, cached)
        assert "'sales 2' (Sales in 2023)" in doubt(torn)
    assert [(table["name"], table["used"]) for table in torn["tables"]] == [
        ("sales", True),
        ("sales 2", False),
    ]
    rerun = {"tables": [{"id": table["id"]} for table in torn["tables"]], **torn["program"]}
    assert library.post("/v1/runs", json=rerun).json()["value"] == 210

    assert outcome(ask(library, NORTH.replace("?", " in 2023?"))) == ("verified", 110)
    assert outcome(ask(library, NORTH.replace("?", " in 2024?"))) == ("verified", 210)
    assert outcome(ask(library, search_metadata={"year": 1})) == ("verified", 110)
    library.delete(f"/v1/tables/{newer}")
    assert outcome(ask(library)) == ("verified", 110)


def test_a_copy_is_no_rival_but_a_name_or_a_month_that_is_missing_is_a_doubt(library):
    for _ in range(2):
        add(library, "sales", sales(100), {"company": "Globex"}, caption="April")
    assert outcome(ask(library)) == ("verified", 110)
    assert doubt(ask(library, "What is the revenue of Globex in the North region in April?")) is None
    assert "'Acme'" in doubt(ask(library, "What is the revenue of Acme in the North region?"))
    assert "'march'" in doubt(ask(library, "What is the revenue in the North region in march?"))
    assert "few of" in doubt(ask(library, "what do ferry and airport licences bring in the north?"))


def test_where_nothing_matches_no_program_is_written(library, model):
    add(library, "sales", sales(100) + "Total,,117\n")
    for answer in (ask(library, "What is the total rainfall?"), ask(library, search_metadata={"page": 9})):
        assert (answer["status"], answer["reason"], answer["tables"]) == ("unanswerable", "not_in_table", [])
        assert library.get(f"/v1/answers/{answer['id']}").json() == answer
    assert stages_asked(model) == ["choice"]


def test_a_follow_up_keeps_the_subject_and_the_doubt_or_moves_on(library, model):
    add(library, "weather", WEATHER)
    add(library, "sales", sales(100), caption="Sales in 2023")
    add(library, "sales", sales(200), caption="Sales in 2024")
    sure, torn = ask(library, NORTH.replace("?", " in 2023?")), ask(library)
    assert outcome(ask(library, "And in 2024?", follows=sure["id"])) == ("verified", 210)
    model.script(revenue_in("South"))
    for search in (True, False):
        same = ask(library, "And in the South?", follows=sure["id"], search=search)
        assert (*outcome(same), same["tables"][0]) == ("verified", 7, sure["tables"][0])
        assert "about as well" in doubt(ask(library, "And in the South?", follows=torn["id"], search=search))
    model.script(by_stage(pandas="df[df['city'] == 'Oslo']['rainfall'].iloc[0]"))
    assert ask(library, "What is the rainfall in Oslo?", follows=sure["id"], effort="fast")["value"] == 76


def test_a_capable_model_can_join_found_tables(library, model):
    add(library, "weather", WEATHER)
    add(library, "heads", HEADS)
    add(library, "sales", sales(100))
    joined = "tables['sales'].merge(tables['heads'], on='region')"
    sql = "SELECT SUM(revenue) FROM sales JOIN heads USING (region) WHERE manager = 'Ada'"
    model.script(by_stage(pandas=f"j = {joined}\nj[j['manager'] == 'Ada']['revenue'].sum()", sql=sql))
    answer = ask(library, "What is the total revenue of the manager Ada?")
    assert outcome(answer) == ("verified", 110)
    assert {(table["name"], table["used"]) for table in answer["tables"]} == {
        ("sales", True),
        ("heads", True),
    }
    assert not any("rainfall" in prompt_of(body) for body in model.requests[1:])


def test_tables_that_are_sent_are_used_as_they_are(library):
    add(library, "sales", sales(100))
    answer = ask(library, tables=[{"content": sales(500)}])
    assert outcome(answer) == ("verified", 510)
    assert outcome(ask(library, follows=answer["id"])) == ("verified", 510)
    assert "find_tables" not in [step["node"] for step in answer["steps"]]
    alone = {"question": NORTH, "search_metadata": {"a": 1}}
    assert "search: true" in library.post("/v1/answers", json=alone).json()["detail"]


def test_a_document_is_replaced_only_by_one_that_can_be_read(library):
    def found(**params):
        return library.get("/v1/tables", params=params).json()["tables"]

    document = '{"document": "sales"}'
    old, other = add(library, "sales", sales(100)), add(library, "weather", WEATHER)
    assert post(library, "sales", b"PK\x03\x04broken", replace=document).status_code == 422
    for filter in ("{}", "[]", "null", "{"):
        assert post(library, "sales", sales(1), replace=filter).status_code == 422
        assert library.delete("/v1/tables", params={"metadata": filter}).status_code == 422
    assert (
        library.delete("/v1/tables").status_code == library.delete("/v1/tables?metadata=").status_code == 422
    )
    assert [(table["id"], table["score"]) for table in found()] == [(other, None), (old, None)]

    same = post(library, "sales", sales(100), replace=document, name="takings", caption="Spring").json()
    assert same["replaced"] == [old]
    assert same["tables"][0]["summary"].startswith("Spring\nTable takings: 3 rows")
    assert ask(library)["value"] == 110
    new = add(library, "sales", sales(300), replace=document)
    assert ask(library)["value"] == 310
    assert [(table["id"], table["score"] > 0) for table in found(q="kettles", limit=5)] == [(new, True)]
    assert library.get("/v1/tables", params={"q": "kettles", "cursor": new}).status_code == 422
    assert library.delete("/v1/tables", params={"metadata": document, "q": "x"}).status_code == 422
    assert library.delete("/v1/tables", params={"metadata": document}).json() == {"deleted": [new]}
    assert found(q="kettles") == []


def test_a_form_narrows_its_search_and_refuses_fields_of_a_file_that_it_lacks(library):
    def form(**fields):
        parts = {"question": NORTH, "search": "true", **fields}
        return library.post("/v1/ask", files={name: (None, value) for name, value in parts.items()}).json()

    assert form(search_metadata='{"page": 9}')["reason"] == "not_in_table"
    assert "send `search_metadata`" in form(metadata='{"page": 9}')["detail"]


@pytest.mark.parametrize(
    ("captions", "earlier", "asked"),
    [
        (["Acme sales 2024", "Globex sales 2019"], "of Acme in 2024", "And for Globex?"),
        (["Sales March 2024", "Sales April 2019"], "in March 2024", "And in April?"),
        (["Sales in 2023", "Sales in 2024"], "in 2024", "And the year before?"),
        (["IT sales", "HR sales"], "for HR", "And for IT?"),
        (["Acme sales"], "of Acme", "and for globex?"),
        (["Sales in 2023", "Sales in 2024"], None, "before 2024"),
        (["Sales in 2023", "Sales in 2024"], None, "since 2023"),
        (["Orders of 2024", None], None, "in 2024"),
        (["Sales, Q1 2024, prepared in 2025"], None, "in Q1 2025"),
    ],
)
def test_a_table_of_another_time_subject_or_page_is_doubted(library, captions, earlier, asked):
    for place, caption in enumerate(captions):
        add(library, f"file{place}", sales(100 * place), **({"caption": caption} if caption else {}))
    if earlier:
        first = ask(library, NORTH.replace("?", f" {earlier}?"))
        assert first["status"] == "verified"
        assert doubt(ask(library, asked, follows=first["id"]))
    else:
        assert doubt(ask(library, NORTH.replace("?", f" {asked}?")))


def test_metadata_tells_look_alikes_apart_and_a_passing_mention_does_not(library):
    add(library, "a", sales(100), {"year": 2023})
    add(library, "b", sales(200), {"year": 2024})
    assert outcome(ask(library, NORTH.replace("?", " in 2023?"))) == ("verified", 110)
    add(library, "c", sales(300), {"year": 2025}, caption="Regions as redrawn in 2023")
    assert "about as well" in doubt(ask(library, NORTH.replace("?", " in 2023?")))


def test_a_word_beyond_the_index_or_no_word_at_all_still_finds_the_only_table(library, model):
    add(library, "people", "name,score\n" + "".join(f"w{n}x,{n}\n" for n in range(5000)) + "Zanzibar,77\n")
    lookup = "df[df['name'] == 'Zanzibar']['score'].iloc[0]"
    model.script(by_stage(pandas=lookup, sql="SELECT score FROM df WHERE name = 'Zanzibar'"))
    assert outcome(ask(library, "What is the score of Zanzibar?")) == ("verified", 77)
    model.script(by_stage(pandas="len(df)", sql="SELECT COUNT(*) FROM df"))
    assert outcome(ask(library, "How many rows are there?")) == ("verified", 5001)


def test_a_question_is_answered_from_the_tables_of_any_of_a_users_groups(library):
    add(library, "a", sales(100), {"groups": ["hr", "board"]})
    add(library, "b", sales(200), {"groups": ["sales"]})
    for groups, expected in [
        (["it", "hr"], ("verified", 110)),
        (["sales"], ("verified", 210)),
        ([], ("unanswerable", None)),
    ]:
        assert outcome(ask(library, search_metadata={"groups": {"$in": groups}})) == expected


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"groups": {"$in": "hr"}}, "takes an array"),
        ({"groups": {"$in": ["hr"], "$nin": ["it"]}}, "stands alone"),
        ({str(n): {"$in": [1]} for n in range(17)}, "at most 16 keys"),
    ],
)
def test_a_malformed_any_of_is_refused_wherever_a_filter_goes(library, wanted, cause):
    question, text = {"question": NORTH, "search": True}, json.dumps(wanted)
    for response in (
        library.get("/v1/tables", params={"metadata": text}),
        library.delete("/v1/tables", params={"metadata": text}),
        library.post("/v1/answers", json=question | {"search_metadata": wanted}),
    ):
        assert response.json()["code"] == "invalid_request" and cause in response.json()["detail"]


def test_replace_refuses_any_of_and_deletes_nothing(library):
    id = add(library, "a", sales(100))
    response = post(library, "b", sales(200), replace='{"document": {"$in": ["a"]}}')
    assert "exact values" in response.json()["detail"]
    assert library.get(f"/v1/tables/{id}").status_code == 200


def test_the_longest_query_and_filter_fit_in_a_request(library):
    wanted = {"q": "𠮷" * 4000, "metadata": json.dumps({"a": "𠮷" * 16_000}, ensure_ascii=False)}
    with closing(HTTPConnection(library.base_url.host, library.base_url.port)) as connection:
        connection.request("GET", f"/v1/tables?{urlencode(wanted)}")
        assert json.load(connection.getresponse())["tables"] == []
