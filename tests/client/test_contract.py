"""Fails when the client falls behind the service."""

import inspect
import types
import typing

import httpx2
import pytest
import tablewright_client as tw
from jsonschema_rs import validator_for
from pydantic import TypeAdapter
from tablewright_client._collections import CollectionPage
from tablewright_client._models.reply import Reply
from tablewright_client._tables import Deleted, RowPage, TablePage

from app.problems import STATUS_BY_CODE
from tests.support.client_replies import TABLE_ID, problem, replying

REPLIES = {"Answer": tw.Answer, "Run": tw.Run, "Job": tw.Job, "Deleted": Deleted, "RowPage": RowPage}
REPLIES |= {"Tables": TablePage, "TablePage": TablePage, "Progress": tw.Progress}
REPLIES |= {"EvidencePage": tw.EvidencePage, "LabelPage": tw.LabelPage, "CollectionPage": CollectionPage}


@pytest.fixture(scope="module")
def schemas(url):
    return httpx2.get(f"{url}/openapi.json", trust_env=False).json()["components"]["schemas"]


def model_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Reply):
        return annotation
    return next(filter(None, map(model_in, typing.get_args(annotation))), None)


def schema_name_in(field):
    if "$ref" in field:
        return field["$ref"].rpartition("/")[2]
    inner = [*field.get("anyOf", []), *([field["items"]] if "items" in field else [])]
    return next(filter(None, map(schema_name_in, inner)), None)


def gaps(schemas, name, model):
    fields = schemas[name]["properties"]
    for key, ours in model.model_fields.items():
        if ours.is_required() and key not in schemas[name].get("required", []):
            yield f"{name}.{key} is required only by the client"
    for key, theirs in fields.items():
        if (ours := model.model_fields.get(key)) is None:
            yield f"{name}.{key} is missing"
            continue
        may_be_null = {"type": "null"} in theirs.get("anyOf", [])
        if may_be_null and not validator_for(TypeAdapter(ours.annotation).json_schema()).is_valid(None):
            yield f"{name}.{key} may be null"
        if (inner := schema_name_in(theirs)) and (inner_model := model_in(ours.annotation)):
            yield from gaps(schemas, inner, inner_model)


def test_the_models_have_every_field_of_the_replies(schemas):
    assert [gap for name, model in REPLIES.items() for gap in gaps(schemas, name, model)] == []


def test_a_new_field_deep_in_a_reply_would_be_noticed(schemas):
    evidence = schemas["Evidence"] | {"properties": schemas["Evidence"]["properties"] | {"colour": {}}}
    assert list(gaps(schemas | {"Evidence": evidence}, "Job", tw.Job)) == ["Evidence.colour is missing"]


def test_every_option_and_table_field_can_be_sent(schemas):
    options = schemas["AnswerRequest"]["properties"]
    assert tw.Options.__annotations__.keys() == options.keys() - {"question", "tables"}
    for name in ("strategy", "effort", "task", "answer_type"):
        ours, _ = typing.get_args(tw.Options.__annotations__[name])
        assert set(typing.get_args(ours)) == set(options[name].get("anyOf", [options[name]])[0]["enum"])
    contents = {"id", "content", "content_base64", "filename", "columns", "rows"}
    assert tw.TableFields.__annotations__.keys() == schemas["TableInput"]["properties"].keys() - contents
    requests = {"RunRequest": "run", "RerunRequest": "rerun"}
    requests |= {"CollectionRequest": "create_collection", "CollectionChanges": "update_collection"}
    for request, method in requests.items():
        ours = inspect.signature(getattr(tw.Tablewright, method)).parameters
        assert schemas[request]["properties"].keys() <= ours.keys()


def test_every_problem_code_has_an_exception_of_its_own():
    raised = set()
    for code, status in STATUS_BY_CODE.items():
        with pytest.raises(tw.ServiceError) as caught:
            replying(tw.Tablewright, problem(status, code), retries=0).get_table(TABLE_ID)
        assert isinstance(caught.value, tw.Unavailable) == (status in (429, 503))
        assert caught.type.__name__ in tw.__all__
        raised.add(caught.type)
    assert len(raised - {tw.ServiceError, tw.RequestError, tw.Unavailable}) == len(STATUS_BY_CODE)


def test_the_export_list_is_whole():
    public = [n for n, v in vars(tw).items() if not n.startswith("_") and not isinstance(v, types.ModuleType)]
    assert sorted(public) == sorted(tw.__all__)


def test_both_clients_have_the_same_documented_methods():
    def methods(kind):
        found = {name: getattr(kind, name) for name in vars(kind) if name[0] != "_" and "close" not in name}
        return {name: (inspect.signature(method), method.__doc__) for name, method in found.items()}

    assert methods(tw.Tablewright) == methods(tw.AsyncTablewright)
    assert all(doc for _, doc in methods(tw.Tablewright).values())
