import json

import pytest

from tests.openapi.breaks import breaks
from tests.openapi.update import DOCUMENT, PROMISED
from tests.support.running_service import GENERATORS

pytestmark = pytest.mark.skipif(not GENERATORS.exists(), reason="needs `make generators`")


def test_no_promise_to_a_client_is_broken():
    assert breaks(json.loads(PROMISED.read_bytes()), json.loads(DOCUMENT.read_bytes())) == []


def test_a_break_is_told_from_an_addition():
    old, new = (json.loads(DOCUMENT.read_bytes()) for _ in range(2))
    schemas, listing = new["components"]["schemas"], new["paths"]["/v1/tables"]["get"]
    answer, request = (schemas[name]["properties"] for name in ("Answer", "AnswerRequest"))
    request["effort"]["enum"].append("extreme")
    request["question"]["maxLength"] = 10**6
    answer["mood"] = {"type": "string"}
    assert breaks(old, new) == []

    del new["paths"]["/v1/runs"], schemas["Usage"]["properties"]["seconds"], schemas["Run"]
    listing["operationId"], listing["responses"]["202"] = "tables", {}
    new["paths"]["/healthz"]["get"]["security"] = listing["security"]
    answer["status"]["enum"].append("likely")
    answer["question"]["type"] = "integer"
    answer["text"] = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    request["question"]["maxLength"] = 10
    schemas["TableInput"]["properties"]["metadata"]["anyOf"][0]["additionalProperties"] = False
    found = "\n".join(breaks(old, new)) + "\n"
    endings = [
        "/v1/runs post",
        "security",
        "seconds",
        "schemas Run",
        "operationId",
        "202",
        "status enum 4",
        "question type",
    ]
    endings += ["text anyOf 1", "question maxLength", "additionalProperties"]
    assert [ending for ending in endings if f"{ending}\n" not in found] == []
