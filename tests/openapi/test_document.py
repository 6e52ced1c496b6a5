import json
import re

import pytest
from jsonschema import Draft202012Validator

from app.openapi.walking import FORM, operations, resolved
from tests.app.test_answers import NORTH, SALES
from tests.openapi.update import DOCUMENT
from tests.support.pupils import by_stage


@pytest.fixture(scope="module")
def document(shared):
    return shared.get("/openapi.json").json()


def fields(document):
    for model, schema in document["components"]["schemas"].items():
        for name, field in schema.get("properties", {}).items():
            yield f"{model}.{name}", field


def bodies(document, operation):
    for part in (operation.get("requestBody", {}), *operation["responses"].values()):
        yield from resolved(document, part).get("content", {}).values()


def test_the_committed_document_is_the_one_that_is_served(document):
    assert json.loads(DOCUMENT.read_bytes()) == document, "Run `make openapi`."


def test_everything_has_a_description_and_an_example(document):
    schemas = document["components"]["schemas"]
    lacking = [name for name, schema in schemas.items() if not schema.get("description")]
    lacking += [name for name, f in fields(document) if not (f.get("description") and f.get("examples"))]
    for _, operation in operations(document):
        name, replies = operation["operationId"], operation["responses"]
        shown = [operation.get("requestBody", {}), *(replies[s] for s in replies if s.startswith("2"))]
        examples = [
            b.get("example") or b.get("examples") or b["schema"].get("format") == "binary"
            for s in shown
            for b in s.get("content", {}).values()
        ]
        lacking += [name] * (not operation.get("description") or not all(examples))
        lacking += [
            f"{name}.{one['name']}"
            for one in operation.get("parameters", ())
            if not (one.get("description") and one["schema"].get("examples"))
        ]
    assert lacking == []


def test_every_example_fits_its_schema(document):
    pairs = [(field, value) for _, field in fields(document) for value in field.get("examples", ())]
    for _, operation in operations(document):
        schemas = [one["schema"] for one in operation.get("parameters", ())]
        pairs += [(schema, value) for schema in schemas for value in schema.get("examples", ())]
        for body in bodies(document, operation):
            values = [one["value"] for one in body.get("examples", {}).values()]
            pairs += [(body["schema"], one) for one in [*values, body.get("example")] if one is not None]
    assert len(pairs) > 200
    for schema, value in pairs:
        Draft202012Validator(schema | {"components": document["components"]}).validate(value)


def test_every_example_request_works(document, shared, model):
    model.script(by_stage(**NORTH))
    table = shared.post("/v1/tables", files={"file": ("sales.csv", SALES)}).json()["tables"][0]["id"]
    asked = {"question": "What did the North take, to be marked?", "tables": [{"id": table}]}
    answer = shared.post("/v1/answers", json=asked).json()["id"]
    collection = shared.post("/v1/collections", json={"name": "Examples"}).json()["id"]
    placeholder = document["components"]["schemas"]["Table"]["properties"]["id"]["examples"][0]
    for path, operation in operations(document):
        for kind, body in operation.get("requestBody", {}).get("content", {}).items():
            for example in body["examples"].values():
                value = json.loads(json.dumps(example["value"]).replace(placeholder, table))
                if kind == FORM:
                    del value["file"]
                    reply = shared.post(path, data=value, files={"file": ("sales.csv", SALES)})
                elif operation["operationId"] == "updateCollection":
                    reply = shared.patch(path.format(id=collection), json=value)
                else:
                    reply = shared.post(path.format(id=answer), json=value)
                assert reply.is_success and "event: error" not in reply.text, reply.text
                if reply.status_code == 202:
                    shared.delete(f"/v1/jobs/{reply.json()['id']}")


def test_keys_and_errors_are_declared_wherever_they_apply(document):
    for path, operation in operations(document):
        guarded = operation.get("security") == [{"key": []}] and "401" in operation["responses"]
        assert guarded == path.startswith(("/v1/", "/metrics")), path
        assert ("429" in operation["responses"]) == path.startswith("/v1/"), path


def test_replies_have_no_closed_set_of_values_but_status(document):
    sent = ("AnswerRequest", "AskForm", "FeedbackRequest", "RunRequest")
    closed = [name for name, field in fields(document) if '"enum"' in json.dumps(field)]
    assert [name for name in closed if not name.startswith(sent)] == ["Answer.status", "Job.status"]


def test_a_streams_events_have_the_declared_types(document, shared, model):
    def fits(schema, value):
        return Draft202012Validator(schema | {"components": document["components"]}).is_valid(value)

    model.script(by_stage(**NORTH))
    kinds, seen = document["components"]["schemas"]["StreamEvent"]["oneOf"], set()
    for table in ({"content": SALES}, {"id": "tbl_0"}):
        asked = {"question": "What did the North take, as a stream?", "tables": [table]}
        text = shared.post("/v1/answers/stream?progress=true", json=asked).text
        for name, data in re.findall(r"event: (.+)\ndata: (.+)", text):
            [kind] = (kind for kind in kinds if fits(kind, {"event": name, "data": data}))
            assert fits(kind["properties"]["data"]["contentSchema"], json.loads(data))
            seen.add(name)
    assert len(seen) == len(kinds)
